/* From settings to a problem in numbers. hb_setup_problem calls the other functions here, which
 * each read one section of the config, and record there any default that they work out. */
#pragma once

#include "io/image.h"
#include "model/learned.h"
#include "model/problem.h"
#include "result/result.h"
#include "setup/sites.h"

/* What the costly steps of setting up take. A rehearsal, which is all that `hibis check` needs,
 * skips each one that is slow, and goes on with a stand-in of the same shape. */
typedef struct {
    bool rehearsal;
    double seconds, bytes; /* Of all the steps. */
    const char *skipped;   /* The first that was, or NULL. */
} hb_ledger;

/* Books a step, and returns whether to take it. `ledger` may be NULL. */
bool hb_undertake(hb_ledger *ledger, const char *step, double seconds, double bytes);

typedef struct {
    hb_config *config;
    hb_result *result;   /* Gains the notes and warnings. */
    hb_problem *problem; /* With learned parameters at their priors' medians. */

    hb_ledger *ledger; /* Or NULL. */
    int threads;       /* For its grids; 0 counts as 1. */
    hb_sites data, targets;
    const hb_frame *candidates; /* A design's sites, which the default domain holds; or NULL. */
    bool wants_few_nodes;       /* For a design whose work grows as the cube of their number. */
    bool named_by_design;       /* Whether data.coordinates came from a points.csv's header. */
    bool on_sphere;       /* The grid is then only that of the output, in longitude and latitude. */
    hb_grid *data_grid;   /* The grid that the data lie on in order, gaps aside; else NULL. */
    hb_grid *source_grid; /* The grid that they are simulated on: the field's, or a finer one. */
    const hb_matrix *forward_matrix, *prior_matrix; /* The config's; else NULL. */
    size_t unknowns;
    hb_frame nodes;      /* Their coordinates; without a domain, `index`. */
    bool data_in_domain; /* Whether the data's coordinates are the nodes'. */
    hb_image picture;    /* If a PNG showed the field: its depth and size. */
    size_t margin[2];    /* Nodes of the grid past each side of a picture, along x and y. */

    /* The flat directions of the field: the trend's terms, then the prior's own. */
    size_t trend_terms, direction_count;
    double *directions;          /* A block. */
    char **coefficient_names;    /* Of those that are reported; NULL ends them. */
    size_t *coefficient_columns; /* Which flat coefficient each is. */

    size_t learned_count;
    hb_learned learned[HB_MAX_LEARNED];

    /* Of a simulation: u at the nodes, else NULL; sigma, delta and the learned values, else NaN. */
    double *truth, true_values[HB_PRECISIONS + HB_MAX_LEARNED];
} hb_setup;

/* Records a design's domain in the config; for a simulation, also chooses the sites to observe. */
typedef hb_status hb_site_chooser(const hb_setup *setup, hb_sites *sites, hb_error *err);

/* Fills a setup of which only `config`, `result` and `ledger` are set, but for the default
 * hyperpriors. The caller clears it, even after a failure. */
hb_status hb_setup_problem(hb_setup *setup, hb_site_chooser *choose, hb_error *err);
/* Its first step: reads data.file, unless the data are to be simulated. */
hb_status hb_setup_read_data(hb_setup *setup, hb_error *err);
/* A new problem at other values of the learned parameters; without `whole` it has no views but the
 * data's. One thread at a time. The caller frees *problem, even after a failure. */
hb_status hb_setup_again(hb_setup *setup, const double *values, bool whole, hb_problem **problem,
                         hb_error *err);
void hb_setup_clear(hb_setup *setup);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(hb_setup, hb_setup_clear)

/* What any command takes. */
#define HB_START_SECONDS 0.02
#define HB_START_BYTES 3e7
/* What a run keeps for each node or datum, back end aside. */
enum { HB_BYTES_A_NODE = 220 };

/* Refuses, at the setting `key`, to go on if `what` would take more memory than there is. */
hb_status hb_setup_afford(const hb_setup *setup, const char *key, double bytes, const char *what,
                          hb_error *err);

/* Adds a fact that the user should know to an array of strings. */
void hb_note(GPtrArray *notes, const char *format, ...) G_GNUC_PRINTF(2, 3);
/* The first of the NULL-terminated keys that the config has, or NULL. */
const char *hb_first_given(const hb_config *config, const char *const *keys);

/* domain.c: the field's grid, and where the data lie. */
hb_status hb_setup_domain(hb_setup *setup, hb_error *err);
/* If the domain is the default one around scattered sites, with a margin that only keeps the
 * boundary away: a new array of the other nodes (size_t). Else NULL. */
GArray *hb_nodes_within_margin(const hb_setup *setup);
/* A setting with one entry, or one an axis. */
hb_status hb_per_axis(hb_config *config, const char *key, size_t dimension, const hb_value **value,
                      hb_error *err);
/* A new grid, refused at `key` if it would not fit in memory. */
hb_status hb_setup_grid(const hb_setup *setup, const char *key, size_t dimension,
                        const hb_grid_axis *axes, hb_grid **grid, hb_error *err);
/* The setting that gives K a row for each datum, and none for other sites; or NULL. */
const char *hb_own_rows_key(const hb_setup *setup);
/* Whether the sites of output.predict are places in the field, and not only of a measurement. */
bool hb_targets_in_domain(const hb_setup *setup);
/* A grid's nodes, as columns x, y and z; without a grid, the `index` of that many. */
hb_frame hb_node_frame(const hb_grid *grid, size_t count);
/* Interpolation from a grid to the coordinates in a frame. */
hb_matrix *hb_interpolation_to(const hb_grid *grid, const hb_frame *coordinates);

/* scattered.c: how sites with coordinates lie in the field's grid. */
hb_status hb_check_inside(const hb_grid *grid, const hb_sites *sites, hb_error *err);
void hb_remark_on_outsiders(const hb_setup *setup); /* For a prior that allows them. */
void hb_recognise_grid(hb_setup *setup); /* Sets data_grid if the data's sites are its nodes. */

/* listed.c: data that come in the order of a grid's nodes or of K's rows, and their grids. */
hb_status hb_setup_listed(hb_setup *setup, hb_error *err);

/* suspects.c: codes for a missing value, coordinates that were not named, and stray sites. */
void hb_setup_suspects(const hb_setup *setup);

/* points_table.c: for a data.file that is a design's points.csv, with values added; they do nothing
 * to any other. The first records its coordinates in the config, and returns whether it must be
 * read again. The second is for data without coordinates: each is one of `listed` rows, by its
 * `candidate`. */
bool hb_name_design_coordinates(hb_setup *setup);
hb_status hb_number_design_rows(hb_setup *setup, size_t listed, hb_error *err);
/* Whether it is one. The default domain and mean then stay those that the points were chosen in. */
bool hb_data_are_designed(const hb_setup *setup);

/* sphere.c: what differs on the sphere, where w holds the coefficients of harmonics. */
bool hb_wants_sphere(hb_config *config);
hb_status hb_setup_sphere(hb_setup *setup, hb_error *err);
int hb_sphere_degree(const hb_setup *setup); /* Of the highest harmonics. */
/* The harmonics at places in longitude and latitude, after forward.operator if `forward`. */
hb_status hb_sphere_map(const hb_setup *setup, const hb_frame *places, bool forward,
                        hb_operator **map, hb_error *err);
/* The places as unit vectors x, y and z. */
hb_frame hb_sphere_vectors(const hb_frame *places);
/* What a formula may use: lon, in its usual spelling, lat, x, y and z. */
hb_frame hb_sphere_variables(const hb_frame *places);
/* The coefficients of a field given at the nodes. Rejects a grid too coarse for the degree. */
hb_status hb_sphere_analyse(const hb_setup *setup, const double *field, double **coefficients,
                            hb_error *err);

/* formulas.c: settings that are formulas in A, or in the coordinates. The caller frees *values,
 * even after a failure. */
typedef enum { HB_ANY_FINITE, HB_VARIANCE, HB_PRECISION, HB_POSITIVE } hb_spectrum_rule;

/* A value for each mode of the grid or, on the sphere, for each harmonic. */
hb_status hb_evaluate_spectrum(const hb_setup *setup, const char *key, const hb_grid *grid,
                               hb_spectrum_rule rule, double **values, hb_error *err);
hb_status hb_evaluate_variances(const hb_setup *setup, const char *key, const hb_grid *grid,
                                hb_spectrum_rule rule, double **values, hb_error *err);
hb_status hb_evaluate_field(const hb_setup *setup, const char *key, const hb_frame *places,
                            double **values, hb_error *err);

/* matrices.c: settings that name a matrix file. */
hb_status hb_setup_matrices(hb_setup *setup, hb_error *err);
const char *hb_prior_matrix_key(const hb_config *config); /* NULL if the prior is no matrix. */
hb_place hb_file_of(hb_config *config, const char *key);
/* Symmetric to the six digits that files are often saved with. The config owns *matrix. */
hb_status hb_read_symmetric(hb_config *config, const char *key, const hb_matrix **matrix,
                            hb_error *err);
/* The file of `key`, a PNG or else a matrix, whose rows then rise in y and whose depth is 0. */
hb_status hb_read_picture(hb_config *config, const char *key, hb_image *image, hb_error *err);
/* The rows that belong to the sites that were kept. */
hb_matrix *hb_rows_of_sites(const hb_matrix *a, const hb_sites *sites);

/* forward.c: K on any grid, followed by observation at `sites`, which are the data or the targets.
 */
hb_status hb_setup_forward(const hb_setup *setup, const hb_grid *grid, const hb_sites *sites,
                           hb_operator **map, hb_error *err);

/* pictures.c: data, truths and masks that are images. */
/* Finds setup->picture, and the defaults that suit pictures, rays and positivity. */
hb_status hb_setup_imaging(hb_setup *setup, hb_error *err);
/* Leaves out the data that data.mask hides. */
hb_status hb_setup_mask(hb_setup *setup, hb_error *err);
/* Lays data that are a picture of the field on their grid, within its margin. */
hb_status hb_place_picture(hb_setup *setup, hb_error *err);
/* The caller frees *truth. */
hb_status hb_truth_from_picture(const hb_setup *setup, const hb_grid *grid, double **truth,
                                hb_error *err);

/* rays.c: forward.rays and forward.radon. */
const char *hb_rays_key(const hb_config *config); /* NULL if K is neither. */
hb_status hb_rays_dimension(hb_config *config, size_t *dimension, hb_error *err);
/* The offset and angle of each of forward.radon's beams. */
hb_status hb_setup_beams(const hb_setup *setup, hb_frame *beams, hb_error *err);
/* Refuses forward.rays that K cannot be made from, before anything of the grid's size is. */
hb_status hb_check_listed_rays(const hb_setup *setup, hb_error *err);
/* K, with a row a datum. */
hb_status hb_setup_rays(const hb_setup *setup, hb_matrix **matrix, hb_error *err);

/* blur.c: forward.psf, and how much it brings in from past a picture's frame. */
hb_status hb_setup_margin(hb_setup *setup, hb_error *err); /* Before hb_setup_imaging. */
/* On the field's grid, followed by `sampling`, which may be NULL and which it takes over. */
hb_status hb_setup_blur(const hb_setup *setup, hb_matrix *sampling, hb_operator **map,
                        hb_error *err);

/* prior.c: the prior on any grid. A kernel is left as one if it can be and `as_root` is false. */
bool hb_prior_is_kernel(const hb_config *config);
bool hb_kernel_needs_nodes(hb_config *config);      /* It is a matrix, repaired or nonnegative. */
const char *hb_non_gaussian_key(hb_config *config); /* The setting that makes it so, or NULL. */
hb_status hb_setup_prior(const hb_setup *setup, const hb_grid *grid, bool as_root,
                         hb_gaussian **prior, hb_error *err);
/* prior.kernel, or its default, for points with that many coordinates. */
hb_status hb_prior_kernel(hb_config *config, size_t dimension, hb_kernel **kernel, hb_error *err);
/* The known part of its mean at some places. The caller frees *values. */
hb_status hb_setup_mean(const hb_setup *setup, const hb_frame *places, double **values,
                        hb_error *err);

/* noise.c: for the data or, if `grid` is finer than theirs, for all its nodes. */
hb_status hb_setup_noise(const hb_setup *setup, const hb_grid *grid, hb_noise **noise,
                         hb_error *err);

/* flats.c: the trend, and the flat directions of the field. */
void hb_setup_trend(hb_setup *setup);
hb_status hb_setup_flats(hb_setup *setup, hb_error *err);
void hb_fill_trend(const hb_setup *setup, const hb_frame *places, double *block);
/* Refuses flat directions that the data cannot tell apart, or cannot see. */
hb_status hb_check_identified(const hb_setup *setup, const hb_problem *problem, hb_error *err);

/* views.c: how the data, and what is wanted, depend on the unknowns of a problem with a prior. */
hb_status hb_setup_data_view(const hb_setup *setup, hb_problem *problem, hb_error *err);
hb_status hb_setup_wanted_views(const hb_setup *setup, hb_problem *problem, hb_error *err);
/* One view: of measurements at `sites` or, if that is NULL, of u itself at `places`. */
hb_status hb_setup_view(const hb_setup *setup, const hb_sites *sites, const hb_frame *places,
                        hb_view *view, hb_error *err);

/* simulate.c: the truth, and the data's values. */
hb_status hb_setup_simulation(hb_setup *setup, hb_error *err);

/* hyperpriors.c: those given, and those that the data's size suggests. */
void hb_setup_given_hyperpriors(hb_setup *setup);
bool hb_hyperprior_is_unset(const hb_precision_prior *prior); /* It awaits its default. */
hb_status hb_setup_default_hyperpriors(hb_setup *setup, hb_error *err);

/* parameters.c: a kernel's default length, before the prior; and the learned list, at the end. */
hb_status hb_setup_default_length(hb_setup *setup, hb_error *err);
hb_status hb_setup_learned(hb_setup *setup, hb_error *err);
/* Gives parameters.length a prior whose median is a fifth of the largest distance between places.
 * Returns false if they all coincide; the median is then 1. */
bool hb_resolve_length(hb_config *config, const hb_frame *places);
