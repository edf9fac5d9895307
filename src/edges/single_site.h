/* Sweeps over the unknowns of an hb_local, one at a time. They keep t up to date, so that an update
 * costs the length of a column. One thread uses a sweeper at a time. */
#pragma once

#include "edges/local.h"

typedef struct {
    const hb_local *local;
    double *x;       /* Borrowed; a zero follows the unknowns. */
    double *weights; /* Of the edges, and then a zero: the prior is -sum weights (D x)^2 / 2. */
    double sigma;
    float *t; /* Over `unit`. */
    double unit;

    /* Private. */
    double *levels, *places;
    float *gathered;
    size_t room, witness;
} hb_sweeper;

hb_sweeper hb_sweeper_new(const hb_graph *graph);
void hb_sweeper_clear(hb_sweeper *sweeper);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(hb_sweeper, hb_sweeper_clear)

/* Finds t afresh, which also undoes the roundings of single precision. */
void hb_sweeper_start(hb_sweeper *sweeper, const hb_local *local, double *x);
/* Of some t in its unit, up to a function of sigma. */
double hb_sweeper_log_likelihood(const hb_sweeper *sweeper, const float *t);
/* t += G change, for such a t. */
void hb_sweeper_add(const hb_sweeper *sweeper, const double *change, float *t);

/* Keeps the law of x given the weights. Under counts, proposals are best where x is near
 * `reference`, which must not depend on it. */
void hb_sweep(hb_sweeper *sweeper, bool overrelaxed, const double *reference, hb_rng *rng);
/* Keeps the law of x given delta and nu, under a Cauchy or horseshoe prior, by moving unknowns
 * across the jumps beside them. The weights must be drawn next. */
void hb_sweep_jumps(hb_sweeper *sweeper, double delta, const double *nu, hb_rng *rng);
/* Sweeps there and back, to raise the log density plus pull . x over x >= floor; `pull` may be
 * NULL. Returns the sum of the squared steps, in conditional standard deviations. */
double hb_sweep_uphill(hb_sweeper *sweeper, const double *pull);
