/* A picture's noise, measured where the scene is flattest: Ponomarenko et al. (2007). White noise
 * is independent from one cosine of an 8 x 8 patch to another, so choosing the patches by their
 * coarse cosines leaves the variance of their fine ones unbiased. */
#pragma once

#include "setup/setup.h"

/* Once the data lie on their grid: settles noise.flat_patches and, under it, the noise. */
hb_status hb_setup_flat_patches(hb_setup *setup, hb_error *err);
