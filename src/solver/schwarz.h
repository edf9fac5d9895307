/* The prior's modes precondition a blur well, but not at its border: the nodes that the data see
 * less of than most, past a picture's frame or under a mask. There the posterior precision is
 * inverted directly, and the two preconditioners are added (additive Schwarz). */
#pragma once

#include "base/cholesky.h"
#include "model/problem.h"

typedef struct hb_schwarz hb_schwarz;

/* Roughly the entries of its sparse matrices; 0 if there is no such border, or they are too many.
 */
size_t hb_schwarz_entries(const hb_problem *problem);
/* *schwarz is NULL if that is 0. The problem must outlive it. */
hb_status hb_schwarz_new(const hb_problem *problem, hb_schwarz **schwarz, hb_error *err);
void hb_schwarz_free(hb_schwarz *schwarz); /* Accepts NULL. */
G_DEFINE_AUTOPTR_CLEANUP_FUNC(hb_schwarz, hb_schwarz_free)

/* Factors B, the border's block of sigma G^T G + delta C0^-1. *factor is NULL if rounding leaves B
 * indefinite. */
hb_status hb_schwarz_factor(const hb_schwarz *schwarz, double sigma, double delta,
                            hb_cholesky **factor, hb_error *err);
/* out += R^+ B^-1 R^+T in, for vectors of the prior's modes. */
void hb_schwarz_add(const hb_schwarz *schwarz, const hb_cholesky *factor, const double *in,
                    double *out);
