/* The Matern correlation 2^(1 - nu) z^nu K_nu(z) / Gamma(nu) for any order, from a table. */
#pragma once

#include <stddef.h>

enum { HB_MOST_NU = 1000 };

typedef struct hb_matern hb_matern;

/* Needs 0 < nu <= HB_MOST_NU. The table is one of GLib's atomic reference-counted boxes. */
hb_matern *hb_matern_new(double nu);
double hb_matern_order(const hb_matern *matern);
/* Replaces each z >= 0 by minus the logarithm of the correlation, to within 1e-12. */
void hb_matern_exponents(const hb_matern *matern, size_t count, double *z);
