/* The whole sphere on Mollweide's equal-area map: longitude 0 in the middle, north at the top,
 * meridians every 60 degrees and parallels every 30. */
#pragma once

#include "plot/panels.h"

/* Starts a row of globes. */
void hb_globe_layout(hb_figure *figure, int columns, bool colour_bar);

/* As hb_panel_map, for series whose x is longitude, in any convention, and whose y is latitude, in
 * degrees; the panel's axes x and y are not used. Without values only the sites are drawn, however
 * many, and neither a palette nor a colour bar is needed. */
void hb_panel_globe(hb_figure *figure, const hb_map_panel *panel);

/* Where a place falls in the ellipse x^2 / 4 + y^2 <= 1. */
hb_point hb_globe_project(double lon, double lat);

/* As hb_thin_none, with each place projected. */
GArray *hb_globe_points(hb_series places);
