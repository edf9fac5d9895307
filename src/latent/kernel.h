/* The law of a kernel's field at the data's sites, in triangular form: exactly, by Cholesky's
 * factor, or by Vecchia's conditionals. A nugget of 10^-10 keeps a smooth kernel definite. */
#pragma once

#include "model/problem.h"

/* The distinct sites in max-min order, and their earlier neighbours. */
typedef struct hb_graph hb_graph;

typedef struct {
    const hb_problem *problem;
    hb_operator *select; /* From the values that it has, to those at the problem's sites. */
    hb_operator *root;   /* Of their covariance. */
    double nugget;

    /* Only of the exact form: the covariance, by columns. */
    double *gram;

    /* Only of Vecchia's. The precision is U^T U, and a row of U ends with its diagonal. */
    hb_graph *graph;
    const hb_matrix *U;
    hb_operator *precision;
    double log_determinant;
} hb_kernel_factor;

/* It shares the graph of `like`, which may be NULL. The problem must outlive it. The caller frees
 * *factor, even after a failure. */
hb_status hb_kernel_factor_new(const hb_problem *problem, bool conditional,
                               const hb_kernel_factor *like, hb_kernel_factor **factor,
                               hb_error *err);
void hb_kernel_factor_free(hb_kernel_factor *k); /* Accepts NULL. */

/* The law of the field at the sites of some predictor, which has that number, given its values: the
 * map to its means, from those values or, in the exact form, from their white coordinates; and its
 * sds at delta = 1. */
hb_operator *hb_kriging(const hb_kernel_factor *k, const hb_frame *sites, size_t predictor,
                        double *sds);

/* x = U^-1 x or U^-T x, for a matrix of U's form. */
void hb_triangular_solve(const hb_matrix *U, bool transposed, double *x);

size_t hb_graph_neighbours(size_t sites);
/* Roughly, on n sites, for a factor and for hb_kriging at each place. */
double hb_kernel_factor_seconds(double n, bool conditional);
double hb_kriging_seconds(double n, bool conditional);
