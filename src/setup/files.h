/* Settings that name a file of numbers, other than the data's. */
#pragma once

#include "setup/setup.h"

/* Symmetric to the six digits that files are often saved with. The config owns *matrix. */
hb_status hb_read_symmetric(hb_config *config, const char *key, const hb_matrix **matrix,
                            hb_error *err);
/* Whether the setting names a PNG or a raster. */
bool hb_names_picture(hb_config *config, const char *key);
/* The file of `key`: one of those, or else a matrix, whose rows then rise in y and whose depth is
 * 0. */
hb_status hb_read_picture(hb_config *config, const char *key, hb_image *image, hb_error *err);
/* Refuses a picture for not being of the grid's size. */
hb_status hb_reject_misfit(const hb_setup *setup, const hb_image *picture, const hb_grid *grid,
                           hb_error *err);
/* Refuses a placed picture that lies elsewhere than the grid, less any margin. */
hb_status hb_check_placed(const hb_setup *setup, const char *key, const hb_image *picture,
                          const hb_grid *grid, hb_error *err);
/* A value at each of a domain's nodes, from a table or a picture. The caller frees *values, even
 * after a failure. */
hb_status hb_read_field(const hb_setup *setup, const char *key, const hb_domain *domain,
                        double **values, hb_error *err);
/* If the places are the grid's nodes, once each: a new array of which is at each node. Else NULL.
 */
size_t *hb_order_on_grid(const hb_grid *grid, const hb_frame *places);
