/* The usual panels. Each thins its data, sets its axes and ends the figure's present panel; a
 * heading, or colours other than those of plots/style.gp, go before it with hb_figure_text. */
#pragma once

#include "plot/plot.h"

/* A curve, its uncertainty and data, against one coordinate. Any series may be left empty. */
typedef struct {
    hb_axis x; /* Its label and kind; the range is widened to cover the series. */
    const char *y_label;
    hb_series data, truth, mean;
    hb_series band, outer_band; /* From y up to z. */
    const char *mean_title, *band_title, *outer_band_title;
    bool separate;  /* Whether the curves' rows are drawn as points with bars, not joined. */
    bool mind_gaps; /* Whether the mean is known only at its rows, and stops where they do. */
} hb_curve_panel;

void hb_panel_curve(hb_figure *figure, const hb_curve_panel *panel);

/* Lines in a colour each, joining rows in the order given; one too dense to follow is drawn as its
 * envelope. Both axes are widened to cover them. */
typedef struct {
    hb_axis x, y;
    size_t count;
    const hb_series *lines;
    const char *const *titles; /* NULL for no key. */
    bool marked;               /* Whether each row gets a mark, of a shape for each line. */
} hb_lines_panel;

void hb_panel_lines(hb_figure *figure, const hb_lines_panel *panel);

/* An axis for draws: a log axis if they are positive and span a decade, as distant modes do. */
hb_axis hb_panel_draws_axis(const char *label, size_t count, const double *draws);
/* A line for each chain of `values`, which lie one chain after another. `titles` may be NULL. */
void hb_panel_traces(hb_figure *figure, const char *label, size_t chains, size_t draws,
                     const double *values, const char *const *titles);

/* Values z at places (x, y): an image where they are many or fill a grid, else coloured dots. */
typedef struct {
    hb_axis x, y, z; /* The ranges are used as they are. */
    hb_series values;
    hb_series sites;      /* Marked on top if they are few and scattered; may be empty. */
    const char *palette;  /* "value", "grey", "spread" or "signed". */
    bool on_globe;        /* For hb_plane_draw: whether x and y are longitude and latitude. */
    bool downwards;       /* Whether y runs down, as a picture's rows do. */
    const double *rgb[3]; /* If set, a grid is drawn in these colours, each on the scale z. */
} hb_map_panel;

/* Needs a layout with a colour bar. */
void hb_panel_map(hb_figure *figure, const hb_map_panel *panel);
/* An axis for a map's coordinate: out to the cells' edges on a grid, a little padded otherwise. */
hb_axis hb_panel_map_axis(const char *label, size_t count, const double *values);

/* A histogram beside a density. */
typedef struct {
    hb_axis x; /* Widened to cover the values and the truth. */
    size_t count;
    const double *values;
    const char *title, *density_title;
    /* With respect to x, also on a log axis. It is magnified, and says so, if too low to see. */
    double (*density)(double x, const void *context);
    const void *context;
    double truth; /* NaN for none. */
} hb_histogram_panel;

void hb_panel_histogram(hb_figure *figure, const hb_histogram_panel *panel);
