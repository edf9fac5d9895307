/* Turns figures into pictures, by running the gnuplot on the PATH. */
#pragma once

#include "base/error.h"
#include "plot/plot.h"

/* Fills in each figure's picture and preview. Up to `threads` gnuplots share the work, and the
 * bytes do not depend on how many. If gnuplot is missing or fails, `err` describes the first fault,
 * and the figures that could be drawn still are. */
hb_status hb_gnuplot_draw(hb_figures *figures, int threads, hb_error *err);
