/* The law of a field at a place, given noisy values at m neighbours:
 *
 *     mean = weights . values,    weights = (K + noise)^-1 k,    variance = k0 - weights . k.
 *
 * The small factorisations share vector lanes. No result depends on its lane or on the others. */
#pragma once

#include <stdint.h>

#include "kernel/kernel.h"

/* So much noise that a value counts for nothing. */
#define HB_SILENCE 1e60

typedef struct {
    const hb_kernel *kernel;
    hb_points sites;
    const double *noise; /* A site's noise has the variance lambda noise[i]. */
    double lambda;
    size_t m; /* One less than a multiple of 4. */
} hb_evidence;

/* Place i has the neighbours i * m to i * m + m - 1, which are among the sites. For the places
 * which[0..count-1], or if that is NULL the first ones, it fills m weights and a variance each.
 * They are NaN if the kernel is not positive definite. */
void hb_conditionals(const hb_evidence *evidence, const hb_points *places,
                     const uint32_t *neighbours, size_t count, const uint32_t *which,
                     double *weights, double *variances);
/* The fault of such a kernel. */
hb_status hb_not_definite(hb_error *err);
/* Roughly, for one of them. */
double hb_conditional_seconds(size_t m);
