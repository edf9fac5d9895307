/* What every test program shares. Tests run from the project's root, each in its own process. */
#pragma once

#include <check.h>
#include <glib.h>
#include <math.h>
#include <string.h>

#include "base/error.h"

/* Sanitizers slow a run fivefold, and learn nothing from its later draws. So under them a long test
 * against a law runs each case briefly, and only one in full. The plain build judges every case. */
#ifdef __SANITIZE_ADDRESS__
enum { SANITIZED = 1 };
#else
enum { SANITIZED = 0 };
#endif
#define is_judged(index, under_sanitizers) (!SANITIZED || (index) == (under_sanitizers))

/* Each test file defines this, and adds its tests with tcase_add_test or tcase_add_loop_test. */
void add_tests(TCase *tests);

/* The path of `name` in a scratch folder that is removed when the test ends. */
const char *scratch_path(const char *name);
/* Writes `text` to a scratch file and returns its path. */
const char *scratch_file(const char *name, const char *text);

/* Asserts that a call succeeds; the variable `err` must be in scope. */
#define assert_ok(call) ck_assert_msg((call) == HB_OK, "%s: %s", err.where, err.cause)

#define assert_contains(text, part) \
    ck_assert_msg(strstr((text), (part)), "\"%s\" lacks \"%s\"", (text), (part))

/* Asserts |got - want| <= tolerance |want|. */
#define assert_relative(got, want, tolerance) \
    ck_assert_double_eq_tol((got), (want), (tolerance)*fabs(want) + 1e-300)
