/* What the user gave for one part of a model, and its values on a domain. */
#pragma once

#include "base/formula.h"
#include "base/ledger.h"
#include "domain/domain.h"

/* Where a part is evaluated. */
typedef struct {
    const hb_domain *domain;
    const double *theta; /* NULL for the priors' medians. */
    hb_ledger *ledger;   /* Or NULL. */
} hb_context;

typedef struct {
    hb_quote quote; /* Its key is NULL if nothing was given. */
    hb_formula *formula;
    const hb_matrix *matrix; /* Or the numbers in `file`, which outlive the model. */
    hb_place file;
    bool is_picture; /* Whether that is an image, whose values have no unit. */
} hb_given;

void hb_given_clear(hb_given *given);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(hb_given, hb_given_clear)

/* The variables of a formula in A. */
extern const char *const hb_spectral_variables[];

typedef enum { HB_ANY_FINITE, HB_VARIANCE, HB_PRECISION, HB_POSITIVE } hb_spectrum_rule;

/* These fill a new array, which the caller frees even after a failure. */

/* A formula in A, on each mode. */
hb_status hb_given_spectrum(const hb_given *given, const hb_context *context, hb_spectrum_rule rule,
                            double **values, hb_error *err);
/* The modes' variances, under such a covariance or precision. */
hb_status hb_given_variances(const hb_given *given, const hb_context *context,
                             hb_spectrum_rule rule, double **values, hb_error *err);

/* A new NULL-terminated array: the variables of a formula for a field. */
char **hb_field_variables(const hb_domain *domain);
/* A field at some places: that formula, or a matrix whose entries are its values at the nodes. */
hb_status hb_given_field(const hb_given *given, const hb_context *context, const hb_frame *places,
                         double **values, hb_error *err);
