/* What the readers of datasets share. */
#pragma once

#include "io/dataset.h"

enum { HB_MOST_VALUES = 1 << 28 }; /* In all of a dataset's columns. */

typedef struct hb_source hb_source;

typedef struct {
    const char *name;
    const char *signature; /* A regular expression for its first bytes. */
    hb_status (*read)(const hb_source *source, hb_dataset *dataset, hb_error *err);
    const char *ending;             /* These are for GDAL: how such a file is named, */
    const char *driver, *enrolment; /* its driver, and the function that registers that. */
} hb_file_format;

struct hb_source {
    const hb_file_format *format;
    hb_place place;
    const char *part, *crs; /* What follows the #, and what is wanted; either may be NULL. */
    char *bytes;            /* A zero follows them. */
    size_t size;
};

/* `dataset` starts empty, and is freed after a failure. */
hb_status hb_npy_read(const hb_source *source, hb_dataset *dataset, hb_error *err);
hb_status hb_netcdf_read(const hb_source *source, hb_dataset *dataset, hb_error *err);
hb_status hb_raster_read(const hb_source *source, hb_dataset *dataset, hb_error *err);
hb_status hb_ascii_grid_read(const hb_source *source, hb_dataset *dataset, hb_error *err);
hb_status hb_features_read(const hb_source *source, hb_dataset *dataset, hb_error *err);
hb_status hb_sheet_read(const hb_source *source, hb_dataset *dataset, hb_error *err);

hb_status hb_source_damaged(const hb_source *source, const char *fault, hb_error *err);
hb_status hb_source_afford(const hb_source *source, double rows, double columns, hb_error *err);
/* Which of the NULL-terminated names of `things` is `wanted`; if that is NULL, the only one. */
hb_status hb_choose_part(hb_place place, const char *things, char *const *names, const char *wanted,
                         size_t *chosen, hb_error *err);
/* Singles out the column that the path names, if it names one. */
hb_status hb_dataset_choose(const hb_source *source, const char *things, hb_dataset *dataset,
                            hb_error *err);
/* Lays a plane's axis d on the centres `first`, `first + step`, ... */
void hb_dataset_place(hb_dataset *dataset, size_t d, double first, double step);
/* Appends a column, whose name gains underscores while it is taken; and gives it room. */
hb_column *hb_dataset_add(hb_dataset *dataset, const char *name, bool texts);
