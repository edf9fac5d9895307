/* Formulas, through muparser. One thread uses a formula at a time. */
#pragma once

#include "config/value.h"

enum { HB_FORMULA_LENGTH = 1000 };

typedef struct hb_formula hb_formula;

typedef struct {
    const char *name;
    double value;
    bool used;
} hb_constant;

/* Compiles the scalar `value` of `key`. `variables` and `constants` each end with a NULL name; a
 * name that no formula can spell does no harm. Sets `used` on the constants that appear. */
hb_status hb_formula_new(const char *key, const hb_value *value, const char *const *variables,
                         hb_constant *constants, hb_formula **formula, hb_error *err);
/* A copy for another thread; the original may be in use meanwhile. */
hb_formula *hb_formula_copy(const hb_formula *formula);
void hb_formula_free(hb_formula *formula); /* Accepts NULL. */
G_DEFINE_AUTOPTR_CLEANUP_FUNC(hb_formula, hb_formula_free)

bool hb_formula_uses(const hb_formula *formula, size_t variable);
/* Sets out[i], for i < count, with variable v at columns[v][i]. The column of an unused variable
 * may be NULL, and `out` may be a column. Results can be infinite or NaN. */
void hb_formula_evaluate(hb_formula *formula, size_t count, const double *const *columns,
                         double *out);

/* Whether every formula knows the name already: pi, or a function. */
bool hb_formula_reserves(const char *name);
/* The names of the functions, joined by commas. */
char *hb_formula_functions(void);
