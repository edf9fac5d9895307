/* Conjugate gradients on a block of vectors side by side, so that the operator sees blocks; and
 * from their coefficients, Lanczos's estimate of a log determinant. */
#pragma once

#include <stdbool.h>
#include <stddef.h>

/* A positive definite A, and a preconditioner M. */
typedef struct {
    size_t size, most_steps;
    const void *context;
    void (*multiply)(const void *context, size_t count, const double *in, double *out);
    void (*precondition)(const void *context, const double *in, double *out); /* NULL for none. */
} hb_krylov;

/* The search for one x lowers energy - 2 r^T x + x^T A x. It ends when what is left to gain is
 * thought to be below `share` of the result, or below `least`. */
typedef struct {
    double energy, share, least;
    /* Gets z^T log(M^-1/2 A M^-1/2) z, for r = M^1/2 z. Over probes z whose squares add up to I on
     * average, the sum of these estimates log det A - log det M (Ubaru, Chen and Saad, 2017). */
    double log_form;
} hb_descent;

/* Sets x = A^-1 r, and overwrites r. Returns false if the steps ran out. Vectors that need more
 * steps should come first. */
bool hb_krylov_solve(const hb_krylov *A, size_t count, double *r, double *x, hb_descent *descents);
