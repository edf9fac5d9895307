/* Runs the chains of a walk side by side, and summarises the field as it goes:
 *
 *     while (!hb_chains_done(chains))
 *         HB_TRY(hb_chains_advance(chains, threads, err));    (here they can be saved)
 *     hb_chains_findings(chains);
 *
 * No bit of the findings depends on the threads, or on stopping and restoring. */
#pragma once

#include "sampler/sampler.h"
#include "sampler/walk.h"
#include "summary/field.h"

typedef struct {
    hb_sampling sampling;
    double credibility;
    size_t field_draws; /* Whole draws to keep: at most chains x draws. */
} hb_chain_plan;

typedef struct hb_chains hb_chains;

/* Roughly the memory of the chains and their findings, with that many at work at once. It leaves
 * out the problem, and the matrices and factors of the walk. */
double hb_chains_bytes(const hb_problem *problem, const hb_chain_plan *plan, int threads);

/* The walk must outlive the chains. */
hb_chains *hb_chains_new(const hb_walk *walk, const hb_chain_plan *plan);
void hb_chains_free(hb_chains *chains); /* Accepts NULL. */
G_DEFINE_AUTOPTR_CLEANUP_FUNC(hb_chains, hb_chains_free)

bool hb_chains_done(const hb_chains *chains);
double hb_chains_share_done(const hb_chains *chains);
/* Takes every chain a few iterations on: one, on a large problem. After a failure the chains are
 * good only to be freed. */
hb_status hb_chains_advance(hb_chains *chains, int threads, hb_error *err);

typedef struct {
    double *draws[HB_PRECISIONS]; /* log sigma and log delta, one chain after another. */
    hb_field_summary summary;     /* The rows of all views, then the p coefficients. */
    double *field_draws;          /* A block, evenly spaced through the chains. */
    double rhat, ess;             /* The worst, in bulk or tail, over a spread of nodes; or NaN. */
    double effort;                /* Steps of conjugate gradients, leaps or bounces an iteration. */
} hb_chain_findings;

/* The chains must be done. */
hb_chain_findings hb_chains_findings(const hb_chains *chains);
void hb_chain_findings_clear(hb_chain_findings *findings);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(hb_chain_findings, hb_chain_findings_clear)
