/* A Gaussian law in numbers, at delta = 1: w = R xi + (any flat combination), xi being white, so
 * that C0 = R R^T. R is zero along the flat directions. It never changes once it is shared, and is
 * reference-counted. */
#pragma once

#include "domain/grid.h"
#include "kernel/kernel.h"
#include "linalg/semidefinite.h"
#include "prior/scale_mixture.h"

typedef struct hb_gaussian hb_gaussian;

struct hb_gaussian {
    size_t size, rank; /* Of w, and of R. */
    size_t flat_count;
    double *flat; /* A block of orthonormal vectors. */

    /* What it can give; any may be NULL. A root that is a filter also gives the spectrum. */
    hb_operator *root;
    hb_kernel *kernel; /* In place of a root: see model/covariance.h. */
    hb_precision (*precision)(const hb_gaussian *gaussian);

    /* With a `law`, the Gaussian only stands in for a prior of the differences D w: see
     * prior/differences.h. */
    const hb_scale_mixture *law;
    hb_matrix *D;
    double share;

    /* Private. */
    hb_precision factored;
    hb_gaussian *leading;
};

/* From the variance of each mode: not negative, and infinite for a flat one. */
hb_gaussian *hb_gaussian_from_modes(const hb_grid *grid, const double *variances);
/* Likewise for independent unknowns, which need no transform. */
hb_gaussian *hb_gaussian_independent(size_t size, const double *variances);
/* From a matrix read at `place`, which must be symmetric and positive semidefinite. */
hb_status hb_gaussian_from_covariance(const hb_matrix *covariance, hb_place place,
                                      hb_gaussian **gaussian, hb_error *err);
hb_status hb_gaussian_from_precision(const hb_matrix *precision, hb_place place,
                                     hb_gaussian **gaussian, hb_error *err);
/* These two take ownership. The root's columns are independent. */
hb_gaussian *hb_gaussian_from_root(hb_matrix *root);
hb_gaussian *hb_gaussian_from_kernel(hb_kernel *kernel);
/* The law of w followed by `count` independent standard normals, given a root. They may take either
 * sign, and each adds a row to D whose weight stays 1. */
hb_gaussian *hb_gaussian_extended(const hb_gaussian *gaussian, size_t count);
/* The law that was extended; or else the same one. */
const hb_gaussian *hb_gaussian_leading(const hb_gaussian *gaussian);
/* With hb_operator_stand_in for a root. */
hb_gaussian *hb_gaussian_stand_in(size_t size, size_t rank);

/* The diagonal of H C0 H^T, given a root. */
void hb_gaussian_variances(const hb_gaussian *gaussian, const hb_operator *H, double *variances);

hb_gaussian *hb_gaussian_keep(const hb_gaussian *gaussian);
void hb_gaussian_release(hb_gaussian *gaussian); /* Accepts NULL. */
G_DEFINE_AUTOPTR_CLEANUP_FUNC(hb_gaussian, hb_gaussian_release)
