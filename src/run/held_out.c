#include "run/held_out.h"

#include <cblas.h>
#include <math.h>
#include <string.h>

#include "base/machine.h"
#include "likelihood/predictive.h"
#include "model/groups.h"
#include "model/predictor.h"
#include "setup/choices.h"
#include "summary/residuals.h"

static const hb_workload ONCE = {.moments = 1, .threads = 1};

hb_eta_laws hb_eta_laws_new(size_t count)
{
    const hb_eta_laws laws = {g_new(double, count), g_new(double, count)};
    for (size_t i = 0; i < count; i++)
        laws.means[i] = laws.sds[i] = NAN;
    return laws;
}

void hb_eta_laws_clear(hb_eta_laws *laws)
{
    g_clear_pointer(&laws->means, g_free);
    g_clear_pointer(&laws->sds, g_free);
}

/* Whether the other data leave a flat direction free: its leverage is then 1 in their fit alone. */
static bool one_datum_decides(const hb_problem *problem)
{
    hb_whitened data = hb_whitened_of(problem);
    double most = 0;
    for (size_t i = 0; i < data.rows; i++)
        most = fmax(most, cblas_dnrm2(data.flat_count, data.Q + i, data.rows));
    hb_whitened_clear(&data);
    return most > 1 - 1e-10;
}

bool hb_has_correlated_noise(const hb_job *job)
{
    return hb_config_has(job->setup.config, "noise.covariance") ||
           hb_config_has(job->setup.config, "noise.covariance_matrix");
}

const char *hb_held_out_obstacle(const hb_job *job)
{
    const hb_setup *setup = &job->setup;
    if (hb_has_correlated_noise(job))
        return "it needs independent noise";
    if (!hb_problem_predicts_data(setup->model->typical))
        return "the sites are the nodes of the grid";
    return one_datum_decides(setup->model->typical)
               ? "one datum alone decides a trend or a coefficient"
               : NULL;
}

hb_choice hb_held_out_solver(const hb_job *job, const hb_problem *problem)
{
    hb_choice choice = {job->solver};
    if (job->solver->moments)
        choice.estimate = job->solver->estimate(problem, &ONCE);
    if (!job->solver->moments || choice.estimate.obstacle)
        choice = hb_choose_solver(problem, &ONCE, NULL, hb_memory_limit());
    return choice.type && choice.type->moments ? choice : (hb_choice){0};
}

/* A stand-in's weights of counts and limits hold only at the sigma that they were found at. */
static double sigma_of(const hb_job *job, const hb_held_theta *theta)
{
    const hb_stand_in *stand_in = &job->setup.model->stand_in;
    return stand_in->shares ? stand_in->sigma : theta->sigma;
}

/* The moments of the problem's one predictor, as in hb_solver_moments; none if there is no solver.
 */
static hb_status solve(const hb_job *job, const hb_held_theta *theta, const hb_problem *problem,
                       double **means, double **variances, hb_error *err)
{
    const hb_solver_type *type = hb_held_out_solver(job, problem).type;
    if (!type)
        return HB_OK;
    g_autoptr(hb_solver) solver = NULL;
    HB_TRY(hb_solver_new(problem, type, HB_EVERYTHING, job->threads, &solver, err));
    *means = g_new(double, solver->targets);
    *variances = g_new(double, solver->targets);
    return hb_solver_moments(solver, 1, &(double){theta->delta / sigma_of(job, theta)}, *means,
                             *variances, err);
}

/* Poses the fit to the model's data, wanting only the linear predictor at its targets. */
static hb_status pose(const hb_model *model, const double *theta, hb_problem **posed, hb_error *err)
{
    const hb_context context = {model->domain, .theta = theta};
    const hb_sites *out = &model->targets;
    g_autoptr(hb_gaussian) law = NULL;
    HB_TRY(hb_model_at(model, theta, false, posed, err));
    HB_TRY(hb_model_law(model, &context, &law, err));
    hb_predictor *wanted = &(*posed)->predictors[(*posed)->predictor_count++];
    HB_TRY(hb_model_predictor(model, &context, law, out, &out->coordinates, NULL, wanted, err));
    hb_add_group_effects(model, theta, out, wanted);
    return HB_OK;
}

static double *part_of(const double *values, size_t count, const size_t *rows)
{
    double *part = values ? g_new(double, count) : NULL;
    for (size_t k = 0; part && k < count; k++)
        part[k] = values[rows[k]];
    return part;
}

hb_status hb_withhold(const hb_job *job, const hb_held_theta *theta, size_t keeps,
                      const size_t *kept, size_t outs, const size_t *out, hb_eta_laws *laws,
                      hb_error *err)
{
    hb_model model = *job->setup.model;
    g_auto(hb_sites) data = hb_sites_part(&model.data, keeps, kept),
                     targets = hb_sites_part(&model.data, outs, out);
    g_autofree double *values = part_of(model.stand_in.values, keeps, kept),
                      *sds = part_of(model.stand_in.sds, keeps, kept), *means = NULL,
                      *variances = NULL;
    model.data = data;
    model.targets = targets;
    model.typical = NULL;
    model.stand_in = (hb_stand_in){.values = values, .sds = sds};
    g_autoptr(hb_problem) problem = NULL;
    if (pose(&model, theta->ratios, &problem, &(hb_error){0}) != HB_OK)
        return HB_OK; /* A coefficient rests on these data alone. */
    HB_TRY(solve(job, theta, problem, &means, &variances, err));
    for (size_t k = 0; means && k < outs; k++) {
        laws->means[out[k]] = means[k];
        laws->sds[out[k]] = sqrt(fmax(variances[k], 0) / sigma_of(job, theta));
    }
    return HB_OK;
}

/* A working value y of variance c has the whitened residual r and the leverage h. Without it, eta
 * has the mean y - r sqrt(c) / (1 - h) and the variance c h / (1 - h). */
static hb_status withhold_each(const hb_job *job, const hb_held_theta *theta, double seconds,
                               hb_eta_laws *laws, hb_error *err)
{
    const hb_model *model = job->setup.model;
    g_autoptr(hb_problem) problem = NULL;
    HB_TRY(hb_model_at(model, theta->ratios, false, &problem, err));
    problem->predictors[problem->predictor_count] =
        hb_predictor_copy(&problem->data, problem->flat_count);
    problem->predictors[problem->predictor_count++].is_data = true;
    if (hb_held_out_solver(job, problem).estimate.seconds > seconds)
        return HB_OK;
    g_autofree double *r = NULL, *complements = NULL;
    const hb_status status = solve(job, theta, problem, &r, &complements, err);
    if (status != HB_OK || !r)
        return status == HB_BAD_INPUT ? HB_OK : status;
    *laws = hb_eta_laws_new(model->data.count);
    for (size_t i = 0; laws->means && i < model->data.count; i++) {
        const double c = problem->noise->variances[i];
        laws->means[i] = problem->values[i] - r[i] * sqrt(c) / complements[i];
        laws->sds[i] = sqrt(c * fmax(1 / complements[i] - 1, 0) / sigma_of(job, theta));
        if (!isfinite(laws->means[i]))
            hb_eta_laws_clear(laws);
    }
    return HB_OK;
}

hb_status hb_withhold_each(const hb_job *job, const hb_held_theta *theta, hb_eta_laws *laws,
                           hb_error *err)
{
    return hb_model_is_nonlinear(job->setup.model) || hb_held_out_obstacle(job)
               ? HB_OK
               : withhold_each(job, theta, 1 + job->seconds, laws, err);
}

/* With Q = C1^-1, the data's precision at sigma = 1 is P = Q - cov(Q eta | y), and their distance
 * from the prior's mean, times P, is g = Q y - E(Q eta | y). Given the others, datum i misses by
 * g_i / P_ii, with the variance 1 / P_ii. Sundararajan and Keerthi (2001). */
static hb_status score_correlated(const hb_job *job, const hb_held_theta *theta, double seconds,
                                  hb_scoring *s, hb_error *err)
{
    const size_t count = job->setup.model->data.count;
    g_autoptr(hb_problem) problem = NULL;
    HB_TRY(hb_model_at(job->setup.model, theta->ratios, false, &problem, err));
    g_autoptr(hb_operator) Q = hb_noise_precision(problem->noise);
    problem->predictors[problem->predictor_count++] =
        hb_predictor_through(Q, &problem->data, problem->flat_count);
    if ((problem->prior->kernel && problem->data.Z) ||
        hb_held_out_solver(job, problem).estimate.seconds > seconds)
        return HB_OK;
    g_autofree double *means = NULL, *variances = NULL, *Qy = g_new(double, count);
    const hb_status status = solve(job, theta, problem, &means, &variances, err);
    if (status != HB_OK || !means)
        return status == HB_BAD_INPUT ? HB_OK : status;
    hb_operator_apply(Q, false, 1, problem->values, Qy);
    *s = (hb_scoring){g_new(double, count), .log_densities = g_new(double, count)};
    for (size_t i = 0; i < count; i++) {
        const double P = problem->noise->precisions[i] - variances[i];
        s->scores[i] = (Qy[i] - means[i]) * sqrt(theta->sigma / P);
        s->log_densities[i] = (log(theta->sigma * P / (2 * G_PI)) - pow(s->scores[i], 2)) / 2;
        s->count += P > 1e-9 * variances[i]; /* Else rounding hides it. */
    }
    return HB_OK;
}

hb_status hb_score_each(const hb_job *job, const hb_held_theta *theta, hb_scoring *scoring,
                        hb_error *err)
{
    if (!job->solver->moments ||
        !hb_affords_likelihood(job->setup.config, job->setup.model->data.count))
        return HB_OK;
    const double seconds =
        hb_always_wants_likelihood(job->setup.config) ? INFINITY : 0.02 + job->seconds / 20;
    if (hb_has_correlated_noise(job))
        return score_correlated(job, theta, seconds, scoring, err);
    g_auto(hb_eta_laws) laws = {0};
    if (!hb_problem_predicts_data(job->setup.model->typical))
        HB_TRY(withhold_each(job, theta, seconds, &laws, err));
    return laws.means ? hb_score_data(job, theta, &laws, scoring, err) : HB_OK;
}

/* Fitted to normal data, Student's law has about their variance times (nu + 0.2) / (nu + 2). */
static double standard_miss(const hb_observed *o, size_t i, double eta, double sd)
{
    const hb_datum d = hb_observed_datum(o, i);
    double slope;
    const double miss = d.y - hb_observed_t(o, i, eta, &slope);
    return o->sites->censoring && o->sites->censoring[i] * miss < 0
               ? 0
               : miss / hypot(slope * sd, sqrt((d.degrees + 2) / (d.degrees + 0.2) / d.precision));
}

/* No datum is put at the very end of its range of places, where chance would make it an outlier. */
hb_status hb_score_data(const hb_job *job, const hb_held_theta *theta, const hb_eta_laws *laws,
                        hb_scoring *s, hb_error *err)
{
    const hb_model *model = job->setup.model;
    const hb_sites *data = &model->data;
    g_autofree double *variances = NULL, *scored = g_new(double, data->count);
    HB_TRY(hb_model_variances(model, theta->ratios, &variances, err));
    double at[HB_MAX_THETA], squares = 0, measured = 0;
    memcpy(at, theta->ratios, sizeof at);
    at[HB_SIGMA] = theta->sigma;
    g_auto(hb_observed) o = hb_observed_at(&model->likelihood, data, at, variances, NULL);
    *s = (hb_scoring){g_new(double, data->count), .log_densities = g_new(double, data->count),
                      .misses = model->likelihood.distribution == &hb_student
                                    ? g_new(double, data->count)
                                    : NULL};
    hb_rng rng = hb_rng_stream(job->sampling.seed, HB_STREAM_SCORES, 0);
    for (size_t i = 0; i < data->count; i++) {
        const double eta = laws->means[i], chance = 0.005 + 0.99 * hb_rng_uniform(&rng);
        const hb_surprise surprise = hb_observed_surprise(&o, i, eta, laws->sds[i], chance);
        s->scores[i] = surprise.score;
        s->log_densities[i] = surprise.log_density;
        if (s->misses)
            s->misses[i] = standard_miss(&o, i, eta, laws->sds[i]);
        if (isnan(surprise.score))
            continue;
        scored[s->count++] = surprise.score;
        s->elpd += surprise.log_density;
        if (data->censoring && data->censoring[i])
            continue;
        squares += pow(data->values[i] - hb_observed_mean(&o, i, eta), 2);
        measured++;
    }
    s->rmse = sqrt(squares / measured);
    s->coverage = hb_residual_coverage(s->count, scored, hb_fact(job->result, "credibility"));
    return HB_OK;
}

void hb_scoring_clear(hb_scoring *scoring)
{
    g_clear_pointer(&scoring->scores, g_free);
    g_clear_pointer(&scoring->misses, g_free);
    g_clear_pointer(&scoring->log_densities, g_free);
}
