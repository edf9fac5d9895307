/* An operator by its columns, in single precision, for updates of one unknown at a time. A column
 * is a list of entries or, where its rows lie in runs, of aligned blocks that fill a vector.
 * Columns that are shifts of each other, as a blur's are, share their values. It never changes, and
 * is reference-counted. */
#pragma once

#include <string.h>

#include "base/progress.h"
#include "base/simd.h"
#include "linalg/operator.h"

enum { HB_BLOCK = 8, HB_UNROLLED = 4 };

typedef struct {
    const float *values; /* Over `scale`. The rows of the `count` items, from `first`, follow. */
    int first, count;    /* The count is a multiple of HB_UNROLLED. */
    double scale, squares, sum; /* The last two are of the values, and of their sizes. */
} hb_column_of;

typedef struct {
    size_t rows, count;
    size_t width;   /* Of an item: 1 or HB_BLOCK. */
    size_t longest; /* The most values in a column. */
    hb_column_of *of;
    GHashTable *patterns;
} hb_by_columns;

/* Roughly, from a few columns. */
typedef struct {
    size_t width;
    double items;          /* In all columns. */
    double seconds, bytes; /* To find them. */
} hb_by_columns_size;

hb_by_columns_size hb_by_columns_size_of(const hb_operator *op);
/* Of an operator without a sparse matrix, entries that single precision would lose beside their
 * column's largest are dropped. It fails only if it is stopped. */
hb_status hb_by_columns_new(const hb_operator *op, hb_stage stage, hb_by_columns **created,
                            hb_error *err);
hb_by_columns *hb_by_columns_keep(const hb_by_columns *columns);
void hb_by_columns_release(hb_by_columns *columns); /* Accepts NULL. */

/* Zeros, a row each, aligned and padded for blocks. Free them with g_aligned_free. */
float *hb_rows_new(size_t rows);

typedef float hb_block
    __attribute__((vector_size(HB_BLOCK * sizeof(float)), aligned(4), may_alias));

HB_INLINE const int *hb_column_rows(const hb_column_of *c, size_t width)
{
    return (const int *)(c->values + c->count * width);
}

/* The next three leave out the column's scale. */

HB_INLINE float hb_column_dot(const hb_column_of *c, size_t width, const float *x)
{
    const int *rows = hb_column_rows(c, width);
    x += c->first;
    if (width == 1) {
        float sums[HB_UNROLLED] = {0};
        for (int k = 0; k < c->count; k += HB_UNROLLED)
#pragma GCC unroll 4
            for (int i = 0; i < HB_UNROLLED; i++)
                sums[i] += c->values[k + i] * x[rows[k + i]];
        return (sums[0] + sums[1]) + (sums[2] + sums[3]);
    }
    hb_block sums[HB_UNROLLED] = {0};
    for (int k = 0; k < c->count; k += HB_UNROLLED)
#pragma GCC unroll 4
        for (int i = 0; i < HB_UNROLLED; i++)
            sums[i] += ((const hb_block *)c->values)[k + i] * *(const hb_block *)(x + rows[k + i]);
    const hb_block s = (sums[0] + sums[1]) + (sums[2] + sums[3]);
    return ((s[0] + s[4]) + (s[2] + s[6])) + ((s[1] + s[5]) + (s[3] + s[7]));
}

/* x += factor column */
HB_INLINE void hb_column_add(const hb_column_of *c, size_t width, float factor, float *x)
{
    const int *rows = hb_column_rows(c, width), count = c->count;
    const float *values = c->values;
    x += c->first;
    for (int k = 0; width == 1 && k < count; k += HB_UNROLLED)
#pragma GCC unroll 4
        for (int i = k; i < k + HB_UNROLLED; i++)
            x[rows[i]] += factor * values[i];
    for (int k = 0; width != 1 && k < count; k += HB_UNROLLED)
#pragma GCC unroll 4
        for (int i = k; i < k + HB_UNROLLED; i++)
            *(hb_block *)(x + rows[i]) += factor * ((const hb_block *)values)[i];
}

/* The entries of x beside each of the column's values. */
HB_INLINE void hb_column_gather(const hb_column_of *c, size_t width, const float *x, float *out)
{
    const int *rows = hb_column_rows(c, width), count = c->count;
    x += c->first;
    for (int k = 0; width == 1 && k < count; k++)
        out[k] = x[rows[k]];
    for (int k = 0; width != 1 && k < count; k++)
        ((hb_block *)out)[k] = *(const hb_block *)(x + rows[k]);
}
