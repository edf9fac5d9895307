/* One run: prepared and checked in full, then carried out. */
#pragma once

#include "run/quantities.h"
#include "sampler/sampler.h"
#include "setup/setup.h"
#include "solver/choice.h"
#include "summary/tally.h"

/* Of output.validate_by; all zeros without it. Level l is withheld in the fold l mod `folds`. */
typedef struct {
    double *level_of; /* Each datum. */
    size_t levels, folds;
} hb_validation;

typedef struct {
    hb_setup setup;
    hb_ledger ledger;
    hb_result *result; /* Until the job has run, only its description of the problem is filled. */
    const hb_sampler *sampler;
    const hb_solver_type *solver;
    bool names_backend;      /* Whether the user did. */
    double choosing_seconds; /* Roughly what the choice of a default prior takes. */
    hb_models models;
    struct hb_ordering *ordering; /* That Vecchia's solvers share. */
    hb_solver *lender; /* The latest from which solvers for one lambda borrowed, or NULL. */
    hb_sampling sampling;
    double start_point[HB_MAX_THETA];
    size_t field_draws, thinning; /* As in hb_tally. */
    hb_thresholds thresholds;
    hb_quantities *quantities; /* May be NULL. */
    hb_validation validation;
    /* Each datum's normal score, Phi^-1 of its place in its distribution given the other data; or
     * NULL. It is all that the checks of the fit need from a likelihood. */
    double *scores;
    double *misses, *log_densities; /* As in hb_scoring. */
    hb_config
        *open_config; /* The config as it was given, if it leaves the noise open; else NULL. */
    int threads;
    bool borrows; /* Its setup. */
    double seconds,
        bytes; /* Roughly its time on one thread, and the most memory that it will use. */
} hb_job;

/* Reads all input and refuses whatever cannot run. The config must outlive the job; afterwards it
 * holds every default. */
hb_status hb_job_prepare(hb_config *config, int threads, hb_job **prepared, hb_error *err);
/* The same, but quick however large the problem (see hb_ledger). The job cannot be run. */
hb_status hb_job_rehearse(hb_config *config, int threads, hb_job **rehearsed, hb_error *err);
/* A job that finds only the parameters. The setup has data and all its model's parts, and must
 * outlive it. */
hb_status hb_job_on(const hb_setup *setup, hb_job **prepared, hb_error *err);
/* Fills job->result and frees the problem; call it once. `progress` may be NULL. */
hb_status hb_job_run(hb_job *job, const hb_progress *progress, hb_error *err);
/* The first step of that: the model as it was prepared, and no other. */
hb_status hb_job_infer(hb_job *job, const hb_progress *progress, hb_error *err);
void hb_job_free(hb_job *job); /* Accepts NULL. */
G_DEFINE_AUTOPTR_CLEANUP_FUNC(hb_job, hb_job_free)
