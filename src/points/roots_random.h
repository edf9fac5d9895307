/* Point processes in the complex plane that are roots of random problems. Each function fills
 * z[0..count-1], in no particular order. CN is the complex normal law of variance 1. */
#pragma once

#include "base/random.h"
#include "points/roots.h"

/* Callers keep `count` between 1 and these. The matrices then take 600 MB at most. */
enum { HB_MOST_EIGENVALUES = 5000, HB_MOST_ZEROS = 10000 };

/* pi (3 - sqrt 5): the turn from one point of a Fibonacci spiral to the next. */
#define HB_GOLDEN_ANGLE 2.39996322972865332

/* The eigenvalues of a matrix of CN entries. They fill the disc of radius sqrt(count). */
hb_status hb_ginibre_eigenvalues(size_t count, hb_rng *rng, double complex *z, hb_error *err);
/* The eigenvalues of A^-1 B, for two such matrices. */
hb_status hb_spherical_eigenvalues(size_t count, hb_rng *rng, double complex *z, hb_error *err);
/* The zeros of sum_m sqrt(C(count, m)) CN z^m. */
hb_status hb_elliptic_zeros(size_t count, hb_rng *rng, double complex *z, hb_error *err);
