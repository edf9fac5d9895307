/* Reduces any amount of data to what a picture can show, in one pass and skipping no row.
 * Rows may come in any order; those that are not finite or lie off an axis are left out. */
#pragma once

#include "plot/axis.h"

/* Columns of equal length. A NULL x stands for 1, 2, 3, ...; z may be NULL where it is not used. */
typedef struct {
    size_t count;
    const double *x, *y, *z;
} hb_series;

typedef struct {
    double x, y, z;
} hb_point;

/* These return arrays of hb_point, for the caller to unref. A NULL y gives an empty one. */

/* Every row, in the order given. */
GArray *hb_thin_none(hb_series series);
/* The lowest and the highest point in each of `strips` equal strips of the axis, left to right. */
GArray *hb_thin_line(hb_series series, const hb_axis *x, size_t strips);
/* Puts a break, a point of NaNs, wherever a line from hb_thin_line takes a step that is several
 * times its usual one, and long enough to see. */
void hb_thin_mark_gaps(GArray *line, const hb_axis *x);
/* For a band from y up to z: the least y and the greatest z in each strip, at its rows' mean x. */
GArray *hb_thin_band(hb_series series, const hb_axis *x, size_t strips);
/* A histogram: each bin's centre, and its density with respect to x, or to log10 x on a log axis.
 * z is the bin's width in the same measure. */
GArray *hb_thin_histogram(size_t count, const double *values, const hb_axis *x, size_t bins);

/* Equal cells along one side of a picture. */
typedef struct {
    size_t count;
    double lower, upper; /* The outer edges. */
} hb_cells;

/* The cells centred on evenly spaced values, of which some may be missing or repeated; none if the
 * values are not evenly spaced or are all equal. */
hb_cells hb_thin_lattice(size_t count, const double *values);
/* Whether places fill a fair share of a grid; if so, gives its cells. */
bool hb_thin_grid(const hb_series *places, hb_cells *x, hb_cells *y);

/* The mean z in each cell, NaN in an empty one; or, if z is NULL, the number of rows. x varies
 * fastest. The caller frees it. */
double *hb_thin_raster(hb_series series, hb_cells x, hb_cells y);
