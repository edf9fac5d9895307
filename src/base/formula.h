/* Formulas in some variables and in the model's parameters, through muparser. A formula never
 * changes and is reference-counted, and any number of threads may evaluate it at once. */
#pragma once

#include <stdbool.h>

#include "base/error.h"

enum { HB_FORMULA_LENGTH = 1000 };

typedef struct hb_formula hb_formula;

typedef struct {
    const char *name;
    double value; /* If it is learned, its prior's median. */
    size_t entry; /* Of theta, if it is learned; else 0. */
    bool used;
} hb_constant;

/* `variables` and `constants` each end with a NULL name; a name that no formula can spell does no
 * harm. Sets `used` on the constants that appear. The text and the quote's strings outlive it. */
hb_status hb_formula_new(const char *text, const hb_quote *quote, const char *const *variables,
                         hb_constant *constants, hb_formula **formula, hb_error *err);
hb_formula *hb_formula_keep(const hb_formula *formula); /* These two accept NULL. */
void hb_formula_release(hb_formula *formula);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(hb_formula, hb_formula_release)

const hb_quote *hb_formula_quote(const hb_formula *formula);
bool hb_formula_uses(const hb_formula *formula, size_t variable);
/* The name of a learned parameter that it depends on; NULL if there is none, or no formula. */
const char *hb_formula_learned(const hb_formula *formula);
/* Sets out[i], for i < count, with variable v at columns[v][i]. The column of an unused variable
 * may be NULL, and `out` may be a column. A NULL theta stands for the priors' medians. Results can
 * be infinite or NaN. */
void hb_formula_evaluate(const hb_formula *formula, const double *theta, size_t count,
                         const double *const *columns, double *out);

/* Whether every formula knows the name already: pi, or a function. */
bool hb_formula_reserves(const char *name);
/* The names of the functions, joined by commas. */
char *hb_formula_functions(void);
