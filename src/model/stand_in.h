/* The stand-in of a model that is not linear and Gaussian. Near a point, each datum's log density
 * is replaced by a quadratic in eta, and whatever comes between f and eta by its linearisation:
 *
 *     working value ~ N(eta, (error sd)^2 / sigma),    eta = intercept + J f + effects.
 *
 * That is a linear Gaussian problem, and the one that hb_model_at poses. */
#pragma once

#include "model/model.h"

/* Sets it from the data alone, which may still be to come. */
hb_status hb_stand_in_start(hb_model *model, hb_error *err);
/* Moves it towards a point, as far as its own law is a guide, and sets *distance to the squared
 * length of the whole way there, in the data's sds. No other thread may be using the model. */
hb_status hb_stand_in_advance(hb_model *model, const double *theta, const hb_working_point *to,
                              double *distance, hb_error *err);

/* A new array: each datum's precision, over what the problem gives it; or NULL if all are 1.
 * `weights` are Student's, or NULL. */
double *hb_stand_in_gains(const hb_model *model, double sigma, const double *weights);
