/* The law of the data. */
#pragma once

#include "setup/setup.h"

/* Once the data are read, unless they are simulated: which distribution they have. */
hb_status hb_setup_distribution(hb_setup *setup, hb_error *err);
/* Once there are a prior and sites: the link, what the sites still lack, and the covariance.
 * Refuses data that the likelihood cannot give. */
hb_status hb_setup_likelihood(hb_setup *setup, hb_error *err);
/* Fixes sigma where there is no precision, and learns Student's degrees if they have a hyperprior.
 */
hb_status hb_setup_dispersion(hb_setup *setup, hb_error *err);
