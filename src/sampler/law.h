/* A density on an interval, tabulated where its mass is: for quadrature, probabilities and draws.
 *
 * The integrand has three channels, all as logarithms: the density, and the density times each of
 * two positive functions, such as squares whose means are wanted. A region is dropped only if it is
 * negligible in every channel. */
#pragma once

#include <glib.h>

enum { HB_CHANNELS = 3 };

typedef void hb_integrand(void *context, double x, double logs[HB_CHANNELS]);

typedef struct {
    double x;
    double logs[HB_CHANNELS];
    double densities[HB_CHANNELS]; /* Each channel over its integral. */
    double rule;                   /* Its weight in Simpson's rule. */
    double below;                  /* The probability of a smaller x. */
    unsigned call;                 /* Which call of the integrand gave it, from 0. */
    gboolean final;                /* For the middle of a segment: that it needs no splitting. */
} hb_knot;

typedef struct {
    size_t count; /* Odd: the ends and middles of segments. A single knot is a point mass. */
    hb_knot *knots;
    double log_masses[HB_CHANNELS]; /* The integrals; for a point mass, the values. */
} hb_law;

/* Starts from segments between `seeds`, which it sorts and clamps to [lower, upper], and splits
 * them until each errs by about `tolerance` of the mass. Every mode must show as a peak among the
 * seeds and their midpoints, however narrow it is. lower >= upper gives a point mass at lower. */
hb_law hb_law_tabulate(hb_integrand *integrand, void *context, double lower, double upper,
                       size_t seed_count, double *seeds, double tolerance);
/* Likewise, but only so finely that no bump with more than `share` of the mass falls between knots.
 */
hb_law hb_law_sketch(hb_integrand *integrand, void *context, double lower, double upper,
                     size_t seed_count, double *seeds, double share);
void hb_law_clear(hb_law *law);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(hb_law, hb_law_clear)

/* Knot i's share of one channel's integral. */
double hb_law_weight(const hb_law *law, size_t i, int channel);
double hb_law_probability(const hb_law *law, double x); /* Of a value up to x. */
/* The x below which lies probability p. It is `along` of the way from knot `cell` to the next. */
typedef struct {
    double x, along;
    size_t cell;
} hb_quantile;
hb_quantile hb_law_quantile(const hb_law *law, double p);
/* How far along a cell the share `part` of its mass is reached. */
double hb_law_along(const hb_law *law, size_t cell, double part);
