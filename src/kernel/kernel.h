/* Covariance kernels k(x, y); docs/kernels.md lists them. A kernel does not change once it is made,
 * and any number of threads may evaluate it at once. */
#pragma once

#include <stdbool.h>

#include "base/error.h"
#include "base/frame.h"

typedef struct {
    size_t count, dimension;
    const double *const *axes; /* Coordinate d of point i is axes[d][i]. */
    size_t first;              /* The row of point 0 in a kernel that is a matrix. */
} hb_points;

/* Rows first .. first + count - 1 of a frame of coordinates; `axes` is their storage. */
hb_points hb_points_of(const hb_frame *sites, size_t first, size_t count, const double **axes);

enum { HB_KERNEL_VALUE_COST = 150 }; /* Of one value of a usual kernel, as an operator's cost. */

typedef enum { HB_NO_REPAIR, HB_CLIP, HB_FLIP, HB_SHIFT, HB_REPAIR_COUNT } hb_repair;

extern const char *const hb_repair_names[HB_REPAIR_COUNT];

typedef struct {
    bool is_complex;
    bool must_check; /* It is not known to be symmetric and positive semidefinite. */
    bool asymmetric; /* k(x, y) may differ from the conjugate of k(y, x). */
    bool drifts;     /* k(x, y) may depend on more than x - y. */
    bool varies;     /* It depends on a learned parameter. */
    size_t nodes;    /* If it holds a matrix, its size: k exists at those nodes only. Else 0. */
    hb_repair repair;
} hb_kernel_traits;

typedef struct hb_kernel hb_kernel;

/* The same kernel with its formulas evaluated at theta. */
hb_status hb_kernel_at(const hb_kernel *kernel, const double *theta, hb_kernel **moved,
                       hb_error *err);
void hb_kernel_free(hb_kernel *kernel); /* Accepts NULL. */
G_DEFINE_AUTOPTR_CLEANUP_FUNC(hb_kernel, hb_kernel_free)

hb_kernel_traits hb_kernel_traits_of(const hb_kernel *kernel);
hb_place hb_kernel_place(const hb_kernel *kernel);
/* Rejects points where the kernel is not defined. The calls below need points that pass. */
hb_status hb_kernel_admits(const hb_kernel *kernel, const hb_points *points, hb_error *err);

/* These give the real part of a complex kernel. A formula's values can be infinite or NaN. */

/* out[j * count + i] = k(x_i, x_j), in both triangles, white noise included. */
void hb_kernel_gram(const hb_kernel *kernel, const hb_points *points, double *out);
/* out[j * a->count + i] = k(a_i, b_j), without white noise. It is fastest when `a` is long. */
void hb_kernel_cross(const hb_kernel *kernel, const hb_points *a, const hb_points *b, double *out);
/* The diagonal of the Gram matrix. */
void hb_kernel_diagonal(const hb_kernel *kernel, const hb_points *points, double *out);
/* The imaginary part of a complex kernel's Gram matrix. */
void hb_kernel_gram_imaginary(const hb_kernel *kernel, const hb_points *points, double *out);
