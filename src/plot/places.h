/* From frames to panels: curves along one coordinate, and maps over two. */
#pragma once

#include "base/frame.h"
#include "plot/panels.h"

enum { HB_MOST_BARS = 40 }; /* More rows than this are joined into a band. */

/* A frame's rows, and those of its coordinates that they are drawn against. */
typedef struct {
    const hb_frame *frame;
    size_t count;
    const hb_column *coordinates[3];
    bool on_sphere;
} hb_places;

/* The coordinates are the columns before `next`. One that never changes is passed over unless it
 * is alone, and more than three count as none. On the sphere they are the first two. */
hb_places hb_places_of(const hb_frame *frame, const char *next, bool on_sphere);
/* A column that follows the one called `after`, and so is no coordinate of that name; or NULL. */
const double *hb_column_after(const hb_frame *frame, const char *after, const char *name);
hb_axis hb_axis_over_column(const hb_frame *frame, const char *name);

/* Curves run along the one coordinate, or else along the rows. */
hb_axis hb_places_axis(const hb_places *at);
hb_series hb_places_series(const hb_places *at, const double *y, const double *z);
/* The frame's mean, and its band from lower to upper. */
hb_curve_panel hb_places_posterior(const hb_places *at, const char *band_title);
/* A value for each datum, along the data's one coordinate or else against the fit. */
hb_curve_panel hb_places_data(const hb_places *data, const hb_frame *fit, const char *label,
                              const double *values);

/* The first two coordinates, as a map that has no values yet. */
hb_map_panel hb_places_plane(const hb_places *at);
/* True to the plane's shape, unless that would leave a sliver; two to a row, unless it is wide. */
hb_layout hb_plane_layout(const hb_map_panel *plane);
/* Starts rows for that many maps or globes. Returns whether the last row has room for a panel of
 * another kind. */
bool hb_plane_rows(hb_figure *figure, const hb_map_panel *plane, int maps);
void hb_plane_draw(hb_figure *figure, hb_map_panel plane, const double *values, hb_axis scale,
                   const char *label, const char *palette);
