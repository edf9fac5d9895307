/* What the digits of a matrix's entries say about how it was rounded when it was saved. */
#pragma once

#include "base/matrix.h"

/* The largest relative errors of numbers written with six digits, the fewest that are forgiven, and
 * with nine. */
#define HB_SIX_DIGITS 5e-6
#define HB_NINE_DIGITS 5e-9

/* A new array: how far each stored entry, none of them zero, may have moved relative to itself.
 * Sets *finest to the error of the longest entry, or to infinity if all look exact. */
double *hb_rounding_errors(const hb_matrix *Q, double *finest);
