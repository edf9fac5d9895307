/* What the studies' programs share. A failure in any of these is printed, and ends the program. */
#pragma once

#include "base/error.h"
#include "plot/panels.h"
#include "result/result.h"

/* Where a result that samples both keeps its hyperparameters. */
enum { HB_STUDY_NOISE, HB_STUDY_PRIOR };

void hb_study_require(hb_status status, const hb_error *err);

/* Loads a case of a sweep over domain.points and named cases. The caller frees it. */
hb_result *hb_study_case(const char *dir, const char *sweep, int points, const char *name);

/* Writes the figures that `add` makes as DIR/NAME.png and DIR/NAME.pdf. */
void hb_study_draw(const char *dir, void (*add)(hb_figures *figures, const void *context),
                   const void *context);
