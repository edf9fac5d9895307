/* f and g at any t = log lambda, from their values at a few nodes.
 *
 *     f = sum z^2 lambda / (lambda + s^2)    is rising and concave in lambda,
 *     g = sum log(1 + s^2 / lambda)          is falling and convex in t,
 *
 * so chords and secants enclose both everywhere, past the outer nodes too. Where nodes are close,
 * polynomials through the nearest do far better, as both functions are analytic in the strip |Im t|
 * < pi. */
#pragma once

#include <glib.h>

typedef struct {
    double t, log_f, g;
} hb_node;

typedef struct {
    GArray *nodes;      /* Of hb_node, by rising t. */
    double freedom;     /* m: no slope of g is steeper. */
    double log_f_limit; /* As lambda grows. */
} hb_surrogate;

typedef struct {
    double log_f, g;             /* The best guess. */
    double log_f_low, g_low;     /* The least that they may be, which favours this t the most. */
    double log_f_error, g_error; /* How far the guess may be off. */
} hb_guess;

hb_surrogate hb_surrogate_new(double freedom, double f_limit);
void hb_surrogate_clear(hb_surrogate *surrogate);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(hb_surrogate, hb_surrogate_clear)

void hb_surrogate_add(hb_surrogate *surrogate, double t, double f, double g);
/* The number of nodes at or below t, which numbers the gaps between them. */
size_t hb_surrogate_gap(const hb_surrogate *surrogate, double t);
/* Needs at least one node. */
hb_guess hb_surrogate_guess(const hb_surrogate *surrogate, double t);
