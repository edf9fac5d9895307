/* What is in a file of another program's: an array, a raster, features or a sheet.
 * docs/formats.md gives the rules. */
#pragma once

#include "io/image.h"
#include "io/input.h"

/* A closed line. A place is in the polygons if more outer rings than holes surround it. */
typedef struct {
    hb_frame corners; /* Columns x and y; the last row repeats the first. */
    bool is_hole;
} hb_ring;

typedef struct {
    hb_input content;   /* An array, or a table with a row for each pixel or feature; or else */
    char *text;         /* a sheet, as CSV. */
    size_t axes;        /* How many of the table's first columns say where its rows are, */
    char *crs;          /* and in which reference system; NULL if the file does not tell. */
    bool has_value;     /* Whether the file or its path singles out a column, */
    size_t value;       /* and which. */
    const char *remark; /* What the user should know of how it was read, or NULL. */

    /* If the rows are a regular plane's pixels, x varying fastest: its shape, without values. */
    hb_image plane;
    bool descends[2]; /* Whether they run towards lower x, and y. */
    GArray *rings;    /* Of hb_ring: its closed lines, and those of its polygons. */
} hb_dataset;

/* *dataset is NULL, and that is no fault, if `path` is no regular file in one of these formats.
 * FILE#NAME picks a band, variable, layer or sheet. Given a `crs`, features are moved into it, and
 * a raster in another is refused. */
hb_status hb_dataset_read(const char *path, const char *crs, hb_dataset **dataset, hb_error *err);
void hb_dataset_free(hb_dataset *dataset); /* Accepts NULL. */
G_DEFINE_AUTOPTR_CLEANUP_FUNC(hb_dataset, hb_dataset_free)
/* A new string: the path without any #NAME, unless that belongs to the file's name. */
char *hb_path_of_file(const char *path);

/* Its chosen column, if it has one, comes last, and its coordinates answer to x and y too. */
hb_status hb_dataset_table(const hb_dataset *dataset, hb_decimal decimal, hb_table **table,
                           hb_error *err);
hb_status hb_dataset_matrix(const hb_dataset *dataset, hb_decimal decimal, hb_matrix **matrix,
                            hb_error *err);
/* The column of a plane's values: the chosen one, the one called `name` unless that is NULL,
 * or the only one. */
hb_status hb_dataset_band(const hb_dataset *dataset, const char *name, size_t *column,
                          hb_error *err);
hb_status hb_dataset_image(const hb_dataset *dataset, size_t column, hb_image *image,
                           hb_error *err);
