/* Rows of a table, as the data settings read them: measurements, or places to predict at. */
#pragma once

#include "base/frame.h"
#include "config/config.h"
#include "io/image.h"
#include "io/table.h"

typedef struct {
    hb_table *table;  /* NULL for simulated data, and for a picture. */
    hb_image picture; /* The size and depth of that, without its values; else zeros. */
    size_t listed;    /* Rows before any was left out. */
    size_t count;
    size_t *rows; /* Which of the listed rows each is; NULL if all are kept in order. */
    hb_frame coordinates, covariates, rays;
    double *values, *errors; /* Either may be NULL. */
} hb_sites;

/* Reads data.file, leaving out rows that are incomplete or mere copies; `notes` says how many. */
hb_status hb_sites_read_data(hb_config *config, GPtrArray *notes, hb_sites *sites, hb_error *err);
/* Reads output.predict. Its coordinates are those of data.coordinates, or else the first
 * `dimension` of `names`. It has covariates, errors and values only if the table has their columns,
 * and a value may be NaN. */
hb_status hb_sites_read_targets(hb_config *config, const char *const *names, size_t dimension,
                                GPtrArray *notes, hb_sites *sites, hb_error *err);

/* Evaluates the covariates and errors again, at the parameters' present values. */
hb_status hb_sites_refresh(hb_config *config, hb_sites *sites, hb_error *err);
/* data.value, data.coordinates or forward.rays, if its formula names that parameter; else NULL. */
const char *hb_setting_that_uses(hb_config *config, const hb_sites *sites, const char *parameter);

/* Keeps one of each set of rows that measure the same thing, unless some such rows differ in value,
 * and one of each set whose sites differ only by rounding. K is forward.matrix, or NULL. */
void hb_sites_drop_copies(hb_sites *sites, const hb_matrix *K, GPtrArray *notes);
/* Keeps only the sites chosen[0..count-1], in that order. */
void hb_sites_select(hb_sites *sites, size_t count, const size_t *chosen);
/* Which of the listed rows site i is, and where that lies in the table. */
size_t hb_sites_row(const hb_sites *sites, size_t i);
hb_place hb_sites_place(const hb_sites *sites, size_t i);
void hb_sites_clear(hb_sites *sites);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(hb_sites, hb_sites_clear)
