/* The likelihood of w, matrix-free, with the flat coefficients integrated out:
 *
 *     sigma^(freedom / 2) exp(-sigma |d - J w|^2 / 2),
 *     J = P whiten H,    d = P whiten (y - offset),
 *
 * P projecting out the whitened X. All calls are thread-safe. */
#pragma once

#include "base/random.h"
#include "model/problem.h"

enum { HB_DIAGONAL_PROBES = 128 };

typedef struct {
    const hb_problem *problem;
    size_t rows, freedom;
    double *d;
    double log_constant; /* Of that likelihood. */

    /* The whitened X is Q R, and the whitened y - offset is Q c + d. d follows the vectors of Q,
     * and c is a further column of R. */
    size_t flat_count;
    double *Q, *R;
    hb_operator *G, *B; /* As in model/problem.h, once they are added. */
} hb_whitened;

hb_whitened hb_whitened_of(const hb_problem *problem);
void hb_whitened_add_maps(hb_whitened *data);
void hb_whitened_clear(hb_whitened *data);

/* out = J in, or J^T in; J being P G, for G either of those two. */
void hb_whitened_apply(const hb_whitened *data, const hb_operator *G, bool transposed,
                       const double *in, double *out);
/* out = weight J^T J in, likewise. */
void hb_whitened_normal(const hb_whitened *data, const hb_operator *G, double weight,
                        const double *in, double *out);
/* out = J^T (sigma (d - J x) + sqrt(sigma) z), likewise, z being white noise: the data's share of
 * the residual at x of the perturbed equations whose solution is a posterior draw. */
void hb_whitened_perturbed(const hb_whitened *data, const hb_operator *G, double sigma,
                           const double *x, hb_rng *rng, double *out);
/* A new array: the diagonal of J^T J, likewise, to about a tenth, from fixed random probes. */
double *hb_whitened_diagonal(const hb_whitened *data, const hb_operator *G);
/* Draws all the problem's flat coefficients given w. */
void hb_whitened_draw_flat(const hb_whitened *data, const double *w, double sigma, hb_rng *rng,
                           double *beta);
