#include "sampler/evidence.h"

#include <cblas.h>
#include <gsl/gsl_statistics_double.h>
#include <math.h>
#include <string.h>

#include "model/predictor.h"

enum { FIELDS = 6, TRIAL_FIELDS = 24, LEAST = 40, MOST = 256, ITERATIONS_EACH = 16 };

/* Past this sd of the log weights, their own spread is no guide to the error. */
static const double most_spread = 1.2, most_error = 0.15;

/* log p(y, z | theta) - log N(z; 0, I), at as many draws of z. */
static hb_status weigh_fields(const hb_transport *t, size_t count, hb_rng *rng, double *logs,
                              hb_error *err)
{
    const hb_problem *problem = t->coordinates->problem;
    const double flat = (problem->flat_count * log(2 * G_PI) + problem->flat_log_volume) / 2;
    g_auto(hb_point) point = hb_point_new(t);
    for (size_t k = 0; k < count; k++) {
        hb_rng_normals(rng, point.size, point.z);
        HB_TRY(hb_point_evaluate(&point, t, &(hb_forward){0}, false, err));
        logs[k] = point.log_density + cblas_ddot(point.size, point.z, 1, point.z, 1) / 2 + flat;
    }
    return HB_OK;
}

/* One estimate of the evidence, over e^unit. */
static hb_status weigh_theta(const hb_fit *fit, const hb_proposal *proposal, double unit,
                             hb_rng *rng, double *weight, hb_error *err)
{
    double x[HB_MOST_COORDINATES], theta[HB_MAX_THETA], logs[FIELDS], log_prior;
    hb_proposal_draw(proposal, rng, x);
    hb_fit_theta(fit, x, memcpy(theta, fit->reference->theta, sizeof theta));
    g_autoptr(hb_transport) t = NULL;
    HB_TRY(hb_fit_transport(fit, theta, NULL, NULL, &t, &log_prior, err));
    *weight = 0;
    if (!t)
        return HB_OK;
    HB_TRY(weigh_fields(t, FIELDS, rng, logs, err));
    for (size_t k = 0; k < FIELDS; k++)
        *weight += exp(logs[k] + log_prior - hb_proposal_log_density(proposal, x) - unit) / FIELDS;
    return HB_OK;
}

/* A model that is not linear may have modes that the stand-in does not see. */
hb_status hb_fit_evidence(const hb_fit *fit, const hb_proposal *proposal,
                          const hb_sampling *sampling, hb_posterior *posterior, hb_error *err)
{
    const hb_model *model = fit->models->model;
    const size_t count =
        MIN(sampling->chains * (sampling->burn_in + posterior->length) / ITERATIONS_EACH, MOST);
    if (count < LEAST || hb_model_is_nonlinear(model) || model->likelihood.degrees.entry)
        return HB_OK;
    hb_rng rng = hb_rng_stream(sampling->seed, HB_STREAM_PROBES, 3);
    double logs[TRIAL_FIELDS], weights[MOST];
    HB_TRY(weigh_fields(fit->reference, TRIAL_FIELDS, &rng, logs, err));
    if (!(gsl_stats_sd(logs, 1, TRIAL_FIELDS) < most_spread))
        return HB_OK;
    const double unit = gsl_stats_mean(logs, 1, TRIAL_FIELDS);
    for (size_t j = 0; j < count; j++) {
        HB_TRY(hb_progress_check(sampling->progress, "weighing", (double)j / count, err));
        HB_TRY(weigh_theta(fit, proposal, unit, &rng, &weights[j], err));
    }
    const double mean = gsl_stats_mean(weights, 1, count);
    if (gsl_stats_sd(weights, 1, count) < most_error * mean * sqrt(count))
        posterior->log_evidence = unit + log(mean);
    return HB_OK;
}
