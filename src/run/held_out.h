/* Data predicted without themselves, with the hyperparameters held. A linear Gaussian problem, the
 * model's own or its stand-in, gives each eta a normal law; the likelihood does the rest. */
#pragma once

#include "run/job.h"

typedef struct {
    double ratios[HB_MAX_THETA]; /* theta, with sigma and delta at 1. */
    double sigma, delta;
} hb_held_theta;

/* A normal law for each datum's eta; NaN where there is none. */
typedef struct {
    double *means, *sds;
} hb_eta_laws;

hb_eta_laws hb_eta_laws_new(size_t count);
void hb_eta_laws_clear(hb_eta_laws *laws);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(hb_eta_laws, hb_eta_laws_clear)

bool hb_has_correlated_noise(const hb_job *job);
/* Why no datum can be predicted from the others, whatever the back end; or NULL. */
const char *hb_held_out_obstacle(const hb_job *job);
/* Of the solvers that have moments, that for one problem at one theta; and what it will take. */
hb_choice hb_held_out_solver(const hb_job *job, const hb_problem *problem);
/* Sets the laws of the data out[0..outs-1], given those that are kept, if they can be solved. */
hb_status hb_withhold(const hb_job *job, const hb_held_theta *theta, size_t keeps,
                      const size_t *kept, size_t outs, const size_t *out, hb_eta_laws *laws,
                      hb_error *err);
/* Each datum's, given all the others: the stand-in's cavities. Leaves *laws all zeros if they
 * cannot be had, or would take longer than the run. */
hb_status hb_withhold_each(const hb_job *job, const hb_held_theta *theta, hb_eta_laws *laws,
                           hb_error *err);

/* The data against those laws. All is NaN for a datum that has none. */
typedef struct {
    double *scores; /* Standard normal, if the model is right. */
    /* Under Student's noise, each miss over the sd that it would have, were the noise the normal
     * one that it is fitted to; else NULL. */
    double *misses;
    double *log_densities; /* Their sum is the elpd. */
    size_t count;          /* Of the scores that are numbers. */
    double rmse, coverage, elpd;
} hb_scoring;

hb_status hb_score_data(const hb_job *job, const hb_held_theta *theta, const hb_eta_laws *laws,
                        hb_scoring *scoring, hb_error *err);
/* Each datum against its law given the others, for a Gaussian problem whose summary did not find
 * that: its data fill a grid, or their noise is correlated. Leaves *scoring all zeros if that
 * cannot be had, or is too dear. */
hb_status hb_score_each(const hb_job *job, const hb_held_theta *theta, hb_scoring *scoring,
                        hb_error *err);
void hb_scoring_clear(hb_scoring *scoring);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(hb_scoring, hb_scoring_clear)
