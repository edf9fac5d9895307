/* Columns of labels: covariates that are factors, data.groups and noise.by. */
#pragma once

#include "setup/setup.h"

/* Finds them in the data's table. */
hb_status hb_find_labels(hb_setup *setup, hb_error *err);
bool hb_is_factor(const hb_setup *setup, const hb_value *covariate);
bool hb_is_label_column(const hb_setup *setup, size_t column);
/* A new array, true for each of the table's rows that lacks one; NULL if none is needed. */
bool *hb_rows_without_labels(const hb_setup *setup);

/* Settles the levels from the rows that were kept, and gives the sites their indicator covariates,
 * groups and noise levels. */
hb_status hb_label_data(hb_setup *setup, hb_error *err);
/* The same for other sites, as far as their table has the columns. */
hb_status hb_label_sites(hb_setup *setup, const hb_table *table, hb_sites *sites, hb_error *err);
/* The level of each datum, as a new array, in the column that the setting `key` names and that has
 * no part in the model. A datum without one has the number of levels. */
hb_status hb_read_levels(const hb_setup *setup, const char *key, double **codes, size_t *levels,
                         hb_error *err);
