/* The prior's modes precondition a blur well, but not at its fringe: the nodes that the data see
 * less of than most, past a picture's frame or under a mask. There the posterior precision is
 * inverted directly, and the two preconditioners are added (Schwarz's method). */
#pragma once

#include "base/cholesky.h"
#include "model/problem.h"

typedef struct hb_fringe hb_fringe;

/* Whether the problem has one whose matrices are sparse and small. */
bool hb_has_fringe(const hb_problem *problem);
/* *fringe is NULL if not. The problem must outlive it. */
hb_status hb_fringe_new(const hb_problem *problem, hb_fringe **fringe, hb_error *err);
void hb_fringe_free(hb_fringe *fringe); /* Accepts NULL. */
G_DEFINE_AUTOPTR_CLEANUP_FUNC(hb_fringe, hb_fringe_free)
double hb_fringe_bytes(const hb_fringe *fringe); /* Of a factor, and of making it. */

/* Factors B, the fringe's block of sigma G^T G + delta C0^-1. *factor is NULL if rounding leaves B
 * indefinite. */
hb_status hb_fringe_factor(const hb_fringe *fringe, double sigma, double delta,
                           hb_cholesky **factor, hb_error *err);
/* out += R^+ B^-1 R^+T in, for vectors of the prior's modes. */
void hb_fringe_add(const hb_fringe *fringe, const hb_cholesky *factor, const double *in,
                   double *out);
/* Roughly what a solve costs under the problem's Gaussian prior, as an operator's cost counts. */
double hb_cg_draw_cost(const hb_problem *problem, bool at_worst);
