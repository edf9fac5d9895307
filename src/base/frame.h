/* Named columns of numbers or texts, of equal length: what a result's CSV file holds. */
#pragma once

#include <glib.h>

typedef struct {
    char *name;
    double *values; /* NULL in a column of texts. */
    char **texts;   /* One for each row, then NULL; itself NULL in a column of numbers. */
} hb_column;

/* All zeros is an empty frame. */
typedef struct {
    size_t rows, count;
    hb_column *columns;
} hb_frame;

/* Appends a column, taking ownership of values[0..rows-1], which came from g_new. */
void hb_frame_add(hb_frame *frame, const char *name, double *values);
/* The same for texts, which g_strfreev can free. */
void hb_frame_add_texts(hb_frame *frame, const char *name, char **texts);
/* The values of the last column of that name, or NULL. */
const double *hb_frame_find(const hb_frame *frame, const char *name);
/* Appends columns from..to-1 of `source`: the given rows, or if `rows` is NULL `frame->rows` from
 * `first`. */
void hb_frame_gather(hb_frame *frame, const hb_frame *source, size_t from, size_t to, size_t first,
                     const size_t *rows);
/* Gives its columns the names of the first ones of `like`. */
void hb_frame_rename(hb_frame *frame, const hb_frame *like);
hb_frame hb_frame_copy(const hb_frame *frame);
void hb_frame_clear(hb_frame *frame);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(hb_frame, hb_frame_clear)
