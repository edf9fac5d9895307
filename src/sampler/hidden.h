/* Under u = max(w, 0) the data do not see how far w lies below 0. So that part of w can be scaled
 * together with tau, at no cost in the likelihood, while the rest is held. */
#pragma once

#include "base/random.h"
#include "latent/density.h"

/* Moves v and *delta in that way. It leaves them alone unless w is any vector at the nodes. */
void hb_rescale_hidden(const hb_transport *transport, double *v, double *delta, hb_rng *rng);
