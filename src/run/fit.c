/* The table of the fit, and the data's scores where no solver has given them. */
#include <cblas.h>
#include <gsl/gsl_statistics_double.h>
#include <math.h>

#include "run/findings.h"

/* The mean of the noiseless data: from their own predictor, or else from the field's. */
static double *fitted_values(const hb_problem *problem, const double *means)
{
    const size_t rows = problem->data.map->rows, size = problem->predictors[0].map->rows,
                 p = problem->flat_count;
    const double *beta = means + hb_problem_targets(problem);
    if (hb_problem_predicts_data(problem))
        return g_memdup2(beta - rows, rows * sizeof *beta);
    g_autofree double *w = g_memdup2(means, size * sizeof *w);
    cblas_daxpy(size, -1, problem->predictors[0].offset, 1, w, 1);
    cblas_dgemv(CblasColMajor, CblasNoTrans, size, p, -1, problem->predictors[0].flat, size, beta,
                1, 1, w, 1);
    double *fitted = g_new(double, rows);
    hb_predictor_evaluate(&problem->data, w, p, beta, fitted);
    return fitted;
}

/* The precisions' geometric means, and the learned parameters' medians. */
static hb_held_theta central_theta(const hb_job *job, const hb_posterior *posterior)
{
    const hb_model *model = job->setup.model;
    const size_t learned = model->learned_count, total = job->sampling.chains * job->sampling.draws;
    hb_held_theta theta = {{1, 1},
                           exp(gsl_stats_mean(posterior->draws[HB_SIGMA], 1, total)),
                           exp(gsl_stats_mean(posterior->draws[HB_DELTA], 1, total))};
    for (size_t d = 0; d < learned; d++) {
        g_autofree double *draws =
            g_memdup2(posterior->draws[HB_PRECISIONS + d], total * sizeof *draws);
        theta.ratios[HB_PRECISIONS + d] =
            hb_learned_is_relative(&model->learned[d])
                ? gsl_stats_median(draws, 1, total)
                : hb_parameter_at(job->result, hb_parameter_count(job->result) - learned + d).q50;
    }
    return theta;
}

static hb_status whiten_misses(const hb_job *job, const hb_held_theta *theta, const double *fitted,
                               double **residuals, hb_error *err)
{
    const hb_model *model = job->setup.model;
    const size_t rows = model->data.count;
    g_autoptr(hb_noise) noise = NULL;
    HB_TRY(
        hb_model_noise(model, &(hb_context){model->domain, .theta = theta->ratios}, &noise, err));
    g_autofree double *misfit = g_new(double, rows);
    for (size_t i = 0; i < rows; i++)
        misfit[i] = model->data.values[i] - fitted[i];
    hb_operator_apply(noise->whiten, false, 1, misfit, *residuals = g_new(double, rows));
    cblas_dscal(rows, sqrt(theta->sigma), *residuals, 1);
    return HB_OK;
}

double hb_eta_of_mean(const hb_model *model, size_t i, double mean)
{
    const hb_link *link = model->likelihood.link;
    const double eta = link->of(mean / hb_sites_multiplier(&model->data, i));
    return link == &hb_link_identity ? eta : CLAMP(eta, -700, 700);
}

/* Quantile residuals: each datum's normal score, were its mean the fitted one. */
static hb_status score_misses(hb_job *job, const hb_held_theta *theta, const double *fitted,
                              double **residuals, hb_error *err)
{
    const hb_model *model = job->setup.model;
    const hb_sites *data = &model->data;
    g_auto(hb_eta_laws) laws = hb_eta_laws_new(data->count);
    for (size_t i = 0; i < data->count; i++) {
        laws.means[i] = hb_eta_of_mean(model, i, fitted[i]);
        laws.sds[i] = 0;
    }
    g_auto(hb_scoring) scoring = {0};
    HB_TRY(hb_score_data(job, theta, &laws, &scoring, err));
    for (size_t i = 0; i < data->count; i++) /* The mean is at its limit, and so is the datum. */
        scoring.scores[i] = isnan(scoring.scores[i]) ? 0 : scoring.scores[i];
    *residuals = g_steal_pointer(&scoring.scores);
    job->misses = g_steal_pointer(&scoring.misses);
    return HB_OK;
}

static hb_status leave_one_out(hb_job *job, const hb_held_theta *theta, hb_error *err)
{
    g_auto(hb_eta_laws) laws = {0};
    g_auto(hb_scoring) scoring = {0};
    HB_TRY(hb_withhold_each(job, theta, &laws, err));
    if (laws.means)
        HB_TRY(hb_score_data(job, theta, &laws, &scoring, err));
    if (scoring.count < job->setup.model->data.count)
        return HB_OK;
    hb_fact_set(job->result, "leave_one_out",
                json_pack("{s:o, s:o, s:o}", "rmse", hb_json_optional(scoring.rmse), "coverage",
                          hb_json_real(scoring.coverage), "elpd", hb_json_real(scoring.elpd)));
    job->scores = g_steal_pointer(&scoring.scores);
    job->log_densities = g_steal_pointer(&scoring.log_densities);
    g_free(job->misses);
    job->misses = g_steal_pointer(&scoring.misses);
    return HB_OK;
}

/* Those that are found here serve only to compare models, as the checks have the residuals. */
static hb_status add_scores(const hb_job *job, const hb_held_theta *theta, hb_frame *fit,
                            hb_error *err)
{
    g_auto(hb_scoring) own = {0};
    if (!job->scores)
        HB_TRY(hb_score_each(job, theta, &own, err));
    if (!job->scores && own.count < fit->rows)
        return HB_OK;
    const size_t size = fit->rows * sizeof(double);
    hb_frame_add(fit, "score", g_memdup2(job->scores ? job->scores : own.scores, size));
    hb_frame_add(fit, "log_density",
                 g_memdup2(job->scores ? job->log_densities : own.log_densities, size));
    return HB_OK;
}

hb_status hb_find_fit(hb_job *job, const hb_posterior *posterior, const double *means,
                      hb_error *err)
{
    const hb_model *model = job->setup.model;
    const hb_held_theta theta = central_theta(job, posterior);
    hb_frame *fit = hb_result_add(job->result, "fit", (hb_frame){.rows = model->data.count});
    double *fitted = fitted_values(model->typical, means), *residuals = NULL;
    hb_frame_add(fit, "fitted", fitted);
    HB_TRY(hb_likelihood_is_gaussian(&model->likelihood, &model->data)
               ? whiten_misses(job, &theta, fitted, &residuals, err)
               : score_misses(job, &theta, fitted, &residuals, err));
    hb_frame_add(fit, "residual", residuals);
    if (job->sampler->latent)
        HB_TRY(leave_one_out(job, &theta, err));
    HB_TRY(add_scores(job, &theta, fit, err));
    return hb_validate(job, &theta, err);
}
