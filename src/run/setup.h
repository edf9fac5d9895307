/* From settings to a problem in numbers. hb_setup_problem calls the other functions here, which
 * each read one section of the config, and record there any default that they work out. */
#pragma once

#include "model/problem.h"
#include "run/result.h"
#include "run/sites.h"

typedef struct {
    hb_config *config;
    hb_result *result; /* Gains the notes, warnings, coordinates and names. */
    hb_problem *problem;

    hb_sites data, targets;
    hb_grid *data_grid;   /* The grid that the data lie on in order, gaps aside; else NULL. */
    hb_grid *source_grid; /* The grid that they are simulated on: the field's, or a finer one. */
    hb_matrix *forward_matrix, *prior_matrix; /* As read; else NULL. */
    size_t unknowns, trend_terms;
    double *truth;        /* At the nodes; else NULL. */
    double true_value[2]; /* The sigma and delta of a simulation; else NaN. */
} hb_setup;

/* Fills a setup of which only `config` and `result` are set. The caller clears it, even after a
 * failure. */
hb_status hb_setup_problem(hb_setup *setup, hb_error *err);
void hb_setup_clear(hb_setup *setup);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(hb_setup, hb_setup_clear)

/* What a run keeps for each node or datum, back end aside. */
enum { HB_BYTES_A_NODE = 220 };

/* Refuses, at the setting `key`, to go on if `what` would take more memory than there is. */
hb_status hb_setup_afford(const hb_setup *setup, const char *key, double bytes, const char *what,
                          hb_error *err);

/* domain.c: the grids, and the coordinates of data that lie on one. */
hb_status hb_setup_domain(hb_setup *setup, hb_error *err);
/* Whether the sites of output.predict are places in the field, and not only of a measurement. */
bool hb_targets_in_domain(const hb_setup *setup);
/* A grid's nodes, as columns x, y and z; without a grid, the `index` of that many. */
hb_frame hb_node_frame(const hb_grid *grid, size_t count);
/* Interpolation from a grid to the coordinates in a frame. */
hb_matrix *hb_interpolation_to(const hb_grid *grid, const hb_frame *coordinates);

/* formulas.c: settings that are formulas in A, or in the coordinates. */
typedef enum { HB_ANY_FINITE, HB_VARIANCE, HB_PRECISION, HB_POSITIVE } hb_spectrum_rule;

/* The caller frees *values, even after a failure. */
hb_status hb_evaluate_spectrum(hb_config *config, const char *key, const hb_grid *grid,
                               hb_spectrum_rule rule, double **values, hb_error *err);
hb_status hb_evaluate_variances(hb_config *config, const char *key, const hb_grid *grid,
                                hb_spectrum_rule rule, double **variances, hb_error *err);
hb_status hb_evaluate_field(hb_config *config, const char *key, const hb_grid *grid,
                            const hb_frame *coordinates, double **values, hb_error *err);

/* matrices.c: settings that name a matrix file. */
hb_status hb_setup_matrices(hb_setup *setup, hb_error *err);
const char *hb_prior_matrix_key(const hb_config *config); /* NULL if the prior is no matrix. */
hb_place hb_file_of(hb_config *config, const char *key);
/* Symmetric to the six digits that files are often saved with. The caller frees *matrix. */
hb_status hb_read_symmetric(hb_config *config, const char *key, hb_matrix **matrix, hb_error *err);
/* The rows that belong to the sites that were kept. */
hb_matrix *hb_rows_of_sites(const hb_matrix *a, const hb_sites *sites);

/* forward.c, prior.c and noise.c: those parts, on any grid. */
/* K followed by observation at `sites`, which are the data or the targets. */
hb_status hb_setup_forward(const hb_setup *setup, const hb_grid *grid, const hb_sites *sites,
                           hb_operator **map, hb_error *err);
hb_status hb_setup_prior(const hb_setup *setup, const hb_grid *grid, hb_prior **prior,
                         hb_error *err);
/* For the data or, if `grid` is finer than theirs, for all its nodes. */
hb_status hb_setup_noise(const hb_setup *setup, const hb_grid *grid, hb_noise **noise,
                         hb_error *err);

/* simulate.c: the truth, and the data's values. */
hb_status hb_setup_simulation(hb_setup *setup, hb_error *err);

/* views.c: the mean and the flat directions, as the data, the field and the predictions see them.
 */
hb_status hb_setup_views(hb_setup *setup, hb_error *err);
/* The known part of the prior's mean at some places. The caller frees *values. */
hb_status hb_setup_mean(const hb_setup *setup, const hb_frame *coordinates, double **values,
                        hb_error *err);

/* hyperpriors.c: those given, and those that the data's size suggests. */
void hb_setup_given_hyperpriors(hb_setup *setup);
hb_status hb_setup_default_hyperpriors(hb_setup *setup, hb_error *err);
