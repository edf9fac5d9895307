/* The coefficients with a flat prior. */
#pragma once

#include "model/model.h"

/* Sets the directions and the fixed effects of a model that has its law. */
hb_status hb_model_find_fixed_effects(hb_model *model, hb_error *err);
/* Refuses those that the data cannot tell apart, or cannot see. */
hb_status hb_model_check_identified(const hb_model *model, const hb_predictor *data, hb_error *err);
