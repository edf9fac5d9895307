/* Group effects. Each level of each group is one more unknown after w, of variance 1 / delta, which
 * Z multiplies by the group's relative sd. So solvers see only a larger Gaussian problem. */
#pragma once

#include "model/model.h"

double hb_ratio_at(hb_ratio ratio, const double *theta, int unit);
size_t hb_group_size(const hb_factor *group);

/* A new reference to the law of w and then any effects. Under a kernel they stay apart. */
hb_gaussian *hb_law_with_effects(const hb_model *model, const hb_gaussian *law);

/* Adds any share of theirs to a predictor: of measurements at `sites`, or else of the field. */
void hb_add_group_effects(const hb_model *model, const double *theta, const hb_sites *sites,
                          hb_predictor *predictor);
/* The predictor of the effects themselves. */
hb_predictor hb_group_effects(const hb_model *model, const double *theta, const hb_predictor *data);
