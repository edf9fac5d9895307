/* From settings to a model. Each step reads its part of the config, and records there any default
 * that it works out. build.c takes the steps in order; designs and `hibis kernel` take only some.
 */
#pragma once

#include "config/config.h"
#include "config/settings.h"
#include "io/image.h"
#include "io/table.h"
#include "model/model.h"
#include "result/result.h"

/* The channels of a colour picture whose data.channel is not given; else all zeros. */
typedef struct {
    int count, lead; /* How many vary, and which most. That one is the data. */
    bool varies[HB_COLOURS];
    double least[HB_COLOURS];
} hb_colours;

typedef struct {
    hb_config *config;
    hb_result *result; /* Gains the notes and warnings. */
    hb_ledger *ledger; /* Or NULL. */
    int threads;       /* For its grids. */
    hb_model *model;

    hb_table *table, *target_table; /* Of data.file and output.predict; else NULL. */
    GArray *factors;                /* Of hb_factor: the covariates that are labels. */
    hb_factor noise_factor;         /* Of noise.by; else its name is NULL. */
    GPtrArray *matrices;            /* Those that the model borrows and the config does not own. */
    GPtrArray *open_keys;           /* If the prior is open, the settings made for it; else NULL. */
    bool stated_parameters;         /* Whether the config itself names any to be learned. */
    bool transform_is_positive;     /* Whether there is one, and it is never below 0. */
    bool has_columns;     /* Whether the data are the rows of a table, and not an array. */
    bool named_by_design; /* Whether data.coordinates came from a points.csv's header. */

    hb_frame candidates;  /* A design's sites, which the default domain holds; may be empty. */
    hb_frame outline;     /* The corners of domain.region, as setup/region.c lists them. */
    GArray *region;       /* Of size_t: the nodes within it; or NULL. */
    bool wants_few_nodes; /* For a design whose work grows as the cube of their number. */
    size_t unknowns;      /* The nodes; until there is a domain, 0 unless a matrix tells. */
    hb_grid *data_grid;   /* The grid that the data lie on in order, gaps aside; else NULL. */
    hb_grid *source_grid; /* The one that they are simulated on: the field's, or a finer one. */
    hb_image
        data_picture; /* If data.file is a PNG or a blurred list: its size, and a PNG's depth. */
    hb_image picture; /* The same, if a picture showed the field. */
    bool on_pixels;   /* Whether the domain is a raster's, whose centres the nodes must keep to. */
    hb_colours colours;
    double measured_noise; /* The sd that noise.flat_patches found, or 0. */
    size_t margin[2];      /* Nodes of the grid past each side of it, along x and y. */

    /* Of a simulation: u at the nodes, else NULL; and theta, with NaN where it has no truth. */
    double *truth, true_values[HB_MAX_THETA];
} hb_setup;

hb_setup hb_setup_new(hb_config *config, hb_result *result, hb_ledger *ledger, int threads);
void hb_setup_clear(hb_setup *setup);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(hb_setup, hb_setup_clear)

/* What any command takes. */
#define HB_START_SECONDS 0.02
#define HB_START_BYTES 3e7
/* What a run keeps for each node or datum, solver aside. */
enum { HB_BYTES_A_NODE = 220 };

/* Refuses, at the setting `key`, to go on if `what` would take more memory than there is. */
hb_status hb_setup_afford(const hb_setup *setup, const char *key, double bytes, const char *what,
                          hb_error *err);
/* Adds a fact that the user should know to an array of strings. */
void hb_note(GPtrArray *notes, const char *format, ...) G_GNUC_PRINTF(2, 3);
/* The first of the NULL-terminated keys that the config has, or NULL. */
const char *hb_first_given(const hb_config *config, const char *const *keys);
hb_place hb_file_of(hb_config *config, const char *key);
/* The file and line of site i, of those that were read from the table. */
hb_place hb_site_place(const hb_table *table, const hb_sites *sites, size_t i);
/* A setting with one entry, or one an axis. */
hb_status hb_per_axis(hb_config *config, const char *key, size_t dimension, const hb_value **value,
                      hb_error *err);
/* Gives such a setting these numbers, unless it is given. */
void hb_default_axes(hb_config *config, const char *key, size_t dimension, const double *values);
/* A new grid, refused at `key` if it would not fit in memory. */
hb_status hb_setup_grid(const hb_setup *setup, const char *key, size_t dimension,
                        const hb_grid_axis *axes, hb_grid **grid, hb_error *err);
