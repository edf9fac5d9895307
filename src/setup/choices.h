/* Which row of each method table a config chooses. */
#pragma once

#include "setup/setup.h"

const hb_domain_type *hb_chosen_shape(hb_config *config);
const hb_distribution *hb_chosen_distribution(hb_config *config);
const hb_link *hb_chosen_link(hb_config *config);
const hb_setting *hb_chosen_map(const hb_config *config); /* NULL for the identity. */
const hb_setting *hb_chosen_prior(const hb_config *config);

bool hb_wants_sphere(hb_config *config);
bool hb_prior_is_kernel(const hb_config *config);
bool hb_prior_is_formula(const hb_config *config);   /* In A. */
bool hb_is_file(hb_config *config, const char *key); /* Whether it is given, and is a path. */
bool hb_prior_has_files(hb_config *config);          /* For its mean or scale. */
/* Whether the config leaves the prior to be chosen from the data. */
bool hb_prior_is_open(hb_config *config);
/* Whether the kernel exists only at the nodes: it is a matrix, or is repaired. */
bool hb_kernel_needs_nodes(hb_config *config);
/* Whether the data's coordinates are places in the field, and not labels or an integral's s. */
bool hb_data_in_domain(const hb_config *config);
/* Whether those of output.predict are. */
bool hb_targets_in_domain(const hb_config *config);

/* Each of these gives the setting that makes it so, or NULL. */
const char *hb_non_gaussian_key(hb_config *config);
/* Whether prior.nonnegative is set, and the data are not just values at scattered sites. */
bool hb_bounds_the_nodes(hb_config *config);
const char *hb_prior_matrix_key(const hb_config *config);
const char *hb_own_rows_key(const hb_config *config); /* K has a row for each datum alone. */
const char *hb_rays_key(const hb_config *config);

/* Resolves domain.boundary. It must come before a default prior in A is resolved, as zero edges go
 * only with the user's own, and then not when `imaging`. */
void hb_default_edges(hb_config *config, bool imaging);

/* The setting, as a formula in these variables. The caller clears *given. */
hb_status hb_given_formula(hb_config *config, const char *key, const char *const *variables,
                           hb_given *given, hb_error *err);
/* Whether each datum's log-likelihood is wanted, whatever it costs. */
bool hb_always_wants_likelihood(hb_config *config);
bool hb_affords_likelihood(hb_config *config, size_t data); /* Or the data are few. */
