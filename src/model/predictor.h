/* How measurements, and the field itself, depend on the unknowns. */
#pragma once

#include "model/model.h"

/* The predictor of measurements at `sites` or, if that is NULL, of u at `places`, under that law of
 * w and without group effects. Its K is that of `like`, unless that is NULL or K depends on theta.
 * The caller clears *predictor, even after a failure. */
hb_status hb_model_predictor(const hb_model *model, const hb_context *context,
                             const hb_gaussian *law, const hb_sites *sites, const hb_frame *places,
                             const hb_predictor *like, hb_predictor *predictor, hb_error *err);
/* Whether a forward map comes between the field and its measurements. */
bool hb_model_is_indirect(const hb_model *model);
bool hb_model_is_scaled(const hb_model *model);

/* Whether anything of model/forward.h is not linear; and where f then is, for some sites. */
bool hb_model_is_nonlinear(const hb_model *model);
const hb_frame *hb_model_inner_places(const hb_model *model, const hb_sites *sites);
/* The predictor of such a model's measurements, through the derivative J if one is `given`. */
hb_status hb_model_linearise(const hb_model *model, const hb_context *context,
                             const hb_gaussian *law, const hb_sites *sites,
                             const hb_operator *given, hb_predictor *predictor, hb_error *err);
