/* Small random problems, as the files that a user would write, from the table of combinations. */
#pragma once

#include "support/combinations.h"
#include "support/program.h"

enum { MOST_GROUPS = 24, MOST_CHOICES = 128 };

typedef struct {
    const choice *chosen[MOST_GROUPS]; /* By group; NULL while it is open. */
    guint32 seed;                      /* Of its sizes and numbers. */
} test_case;

size_t group_of(const choice *c);
const choice *choice_named(const char *word);
/* Makes the choices that the blank-separated words name. */
void choose(test_case *c, const char *words);
/* Whether clauses like those of an exclusion hold. */
bool holds(const test_case *c, const char *when);
/* Whether an exclusion holds, other than `allowed`, which may be NULL. */
bool is_excluded(const test_case *c, const exclusion *allowed);
/* Makes the open choices at random so that none does, each being its group's plainest with about
 * that probability. Returns false, and changes nothing, if it finds no way. */
bool complete_case(test_case *c, const exclusion *allowed, double plain, GRand *random);

/* Writes case.cfg and its files into the scratch folder. */
void write_case_files(const test_case *c);
/* Its choices in words; the text lasts. */
const char *case_label(const test_case *c);
/* Gives case.cfg to its command, with more options, and replaces the folder `out`. */
program_run launch_case(const test_case *c, const char *out, const char *options);
/* The same, asserting that it succeeds. */
program_run run_case(const test_case *c, const char *out, const char *options);
