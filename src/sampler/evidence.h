/* The evidence of a model that has a stand-in, by importance sampling: theta from a proposal, and
 * the field from the stand-in's posterior there. */
#pragma once

#include "sampler/proposal.h"
#include "sampler/sampler.h"
#include "sampler/stand_in.h"

/* Sets posterior->log_evidence if its standard error is small, for a small share of the work that
 * the chains took. The flat coefficients count as in a linear Gaussian problem. */
hb_status hb_fit_evidence(const hb_fit *fit, const hb_proposal *proposal,
                          const hb_sampling *sampling, hb_posterior *posterior, hb_error *err);
