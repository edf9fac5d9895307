/* The eigenvectors of the candidates' covariance L, from which the point processes draw. */
#pragma once

#include "design/conditional.h"

typedef struct {
    size_t size, rank;
    size_t infinite; /* How many of the leading eigenvalues are. */
    double *values;  /* Descending; those up to 10 size epsilon times the largest are left out. */
    double *vectors; /* An orthonormal block. */
} hb_spectrum;

/* With `with_open`, the open directions are eigenvectors of infinite eigenvalue and the rest is L
 * projected away from them, which is the limit of a wider and wider prior; without, they are
 * dropped. A low rank r takes size r numbers and size r^2 operations; past 0.6 size, L is stored
 * and diagonalised whole. Refuses at `place` an indefinite L, and one too large for the memory. The
 * caller clears *spectrum whatever the status. */
hb_status hb_spectrum_of(const hb_conditional *law, bool with_open, hb_place place,
                         hb_spectrum *spectrum, hb_error *err);
void hb_spectrum_clear(hb_spectrum *spectrum);

/* L is rough if its rank is above this share of the candidates. Refuses too many for such an L. */
#define HB_MOST_FACTORED 0.6
hb_status hb_spectrum_check_rough(size_t candidates, hb_place place, hb_error *err);
