/* Data, truths and masks that are images. */
#pragma once

#include "setup/setup.h"

/* Finds setup->picture, and the defaults that suit pictures, rays and positivity. */
hb_status hb_setup_imaging(hb_setup *setup, hb_error *err);
/* Gives a point-spread function the centre that scipy.ndimage.convolve would on the picture. */
void hb_centre_psf(const hb_setup *setup, hb_image *psf);
/* Takes the values that data.channel asks for, or sets setup->colours; and frees the rest. */
double *hb_take_channel(hb_setup *setup, hb_image *image);
/* Leaves out the data that data.mask hides, and reads data.error if that is a picture. */
hb_status hb_setup_overlays(hb_setup *setup, hb_error *err);
/* Lays data that are a picture of the field on their grid, within its margin. */
hb_status hb_place_picture(hb_setup *setup, hb_error *err);
