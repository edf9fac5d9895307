/* The entries of A^-1 that lie in the pattern of A's Cholesky factor, for the price of two or three
 * factorisations (Takahashi, Fagan and Chin, 1973). */
#pragma once

#include "base/cholesky.h"

typedef struct hb_selected_inverse hb_selected_inverse;

/* Works in the factor's own memory. So the factor must outlive the result, and it solves nothing
 * until it is factored into again. */
hb_selected_inverse *hb_selected_inverse_new(hb_cholesky *factor);
void hb_selected_inverse_free(hb_selected_inverse *inverse); /* Accepts NULL. */
G_DEFINE_AUTOPTR_CLEANUP_FUNC(hb_selected_inverse, hb_selected_inverse_free)

/* t^T A^-1 t. Every pair of t's columns must be in the pattern of A. */
double hb_selected_inverse_form(const hb_selected_inverse *inverse, hb_row t);
