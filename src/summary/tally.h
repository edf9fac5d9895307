/* Summarises the field from the draws of chains as they run, where the solver has no moments. */
#pragma once

#include "sampler/sampler.h"
#include "summary/field.h"

typedef struct {
    hb_sampling plan;
    size_t nodes, targets;
    double credibility;
    size_t field_draws; /* Whole draws to keep: at most chains x draws. */
    int threads;
    size_t thinning; /* Draws that are passed over before each that it takes. */
    hb_thresholds thresholds;
    size_t first_datum,
        data; /* The targets that are the fit, if some draws of it are to be kept. */

    /* Set by hb_tally_begin, and kept in the checkpoint. */
    double *kept; /* Those draws: a block, spread through the chains. */
    double *traces, *exceedances, *fits;
    size_t *length; /* The draws taken of each chain. */
    struct hb_sketch *sketches;
} hb_tally;

/* Roughly the memory of the chains and their tally, without the problem and its solver. */
double hb_tally_bytes(const hb_tally *tally, const hb_problem *problem);
/* The tally and the checkpoint must outlive the sink. */
hb_field_sink hb_tally_begin(hb_tally *tally, hb_checkpoint *checkpoint);
/* Of the rows of all predictors, then the p coefficients. Also finds the worst R-hat, and ESS in
 * bulk or tail, over a spread of nodes; or NaN. */
hb_field_summary hb_tally_summarise(const hb_tally *tally, double *rhat, double *ess);
/* How many draws of the fit it has of each chain; one of those, and when the chain made it. */
size_t hb_tally_fits(const hb_tally *tally);
const double *hb_tally_fit(const hb_tally *tally, size_t chain, size_t slot, size_t *iteration);
