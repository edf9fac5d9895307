/* Summaries and convergence diagnostics of one parameter's chains, after Vehtari, Gelman, Simpson,
 * Carpenter and Buerkner (2021). `values` holds one chain after another, each `draws` long. Any
 * number of threads may call these functions at once. */
#pragma once

#include <stdbool.h>
#include <stddef.h>

typedef struct {
    double mean, sd, q05, q50, q95;
    double mcse_mean;   /* Monte Carlo standard error of the mean. */
    double ess_bulk;    /* Effective sample size of the rank-normalised split chains. */
    double ess_tail;    /* The lesser of those of the indicators of q05 and q95. */
    double rhat;        /* The greater of the bulk and the folded rank-normalised split R-hat. */
    double lag1, lag20; /* As hb_autocorrelation gives them. */
} hb_diagnostics;

/* Equal to ArviZ's to rounding; ArviZ 1 needs prob=0.95 to take the same tails. Unlike ArviZ it
 * gives one chain an R-hat, from its two halves, and does not depend on the scale of the values.
 * MCSE, ESS and R-hat are NaN for fewer than 4 draws or if all are equal, and R-hat is infinite if
 * each chain is stuck at its own value. Everything is NaN if some value is not finite. */
hb_diagnostics hb_diagnose(size_t chains, size_t draws, const double *values);

/* Sets out[0..lags] to the mean of the chains' own autocorrelations, which is NaN from lag `draws`
 * on, and at every lag if some chain is constant. */
void hb_autocorrelation(size_t chains, size_t draws, const double *values, size_t lags,
                        double *out);

/* The limits that Vehtari et al. (2021) advise. */
#define HB_MOST_RHAT 1.01
#define HB_LEAST_ESS 400.0

typedef struct {
    double ess, rhat; /* The former is the lesser of those in bulk and tail. */
} hb_mixing;

hb_mixing hb_mixing_of(hb_diagnostics diagnostics);
/* R-hat exceeds 1 by about 4 / ESS by chance, and the worst `of_many` quantities by more. */
double hb_most_rhat(double ess, bool of_many);
/* How many times longer the chains must be to reach an ESS and that R-hat; 2 if it is not known. */
double hb_mixing_shortfall(hb_mixing mixing, double ess, bool of_many);
