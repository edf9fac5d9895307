#include <gsl/gsl_statistics_double.h>
#include <math.h>

#include "model/predictor.h"
#include "result/parameter.h"
#include "run/findings.h"
#include "sampler/diagnostics.h"
#include "solver/ordering.h"

static const char *mixing_hint(const hb_job *job)
{
    return job->models.count && !job->solver->integrate && !job->solver->root
               ? "raise sampler.draws and sampler.burn_in by much: here parameters are learned "
                 "given the field, which is slow; or give them numbers, and try several with a "
                 "sweep"
               : job->sampler->advice;
}

static void check_chains(const hb_job *job, const char *name, double ess, double rhat, bool of_many)
{
    const double wanted = job->sampling.ess > 0 ? job->sampling.ess : HB_LEAST_ESS;
    if (job->sampler == &hb_sampler_mode)
        return;
    if (isnan(ess))
        hb_result_warn(job->result, mixing_hint(job),
                       "the chains in %s are too short or too still to judge", name);
    else if (hb_mixing_shortfall((hb_mixing){ess, rhat}, wanted, of_many) > 1)
        hb_result_warn(
            job->result, mixing_hint(job),
            "the chains mix poorly in %s: ESS %.0f and R-hat %.3f, where %.0f and %.2f are wanted",
            name, ess, rhat, wanted, hb_most_rhat(wanted, of_many));
}

static void check_mixing(const hb_job *job, const hb_parameter *p)
{
    if (!job->sampler->independent)
        check_chains(job, p->name, fmin(p->ess_bulk, p->ess_tail), p->rhat, false);
}

/* How much the log hyperprior varies over the posterior. It is near 0 where the data decide, and
 * from 0.7 up where the hyperprior shapes the posterior or fights the data. */
static double prior_influence(const hb_precision_prior *prior, const double *draws, size_t total)
{
    const size_t stride = 1 + total / 4000;
    double count = 0, mean = 0, squares = 0;
    for (size_t i = 0; i < total; i += stride) {
        const double value = hb_precision_prior_log_shape(prior, log(draws[i]) / prior->power),
                     before = value - mean;
        mean += before / ++count;
        squares += before * (value - mean);
    }
    return count >= 100 ? sqrt(squares / count) : 0;
}

static void warn_of_limit(const hb_job *job, const char *key, const hb_parameter *p, double limit)
{
    g_autofree char *hint = g_strdup_printf("widen the limits of %s, unless they are certain", key);
    hb_result_warn(
        job->result, hint,
        "%s presses against its hyperprior's limit, %.4g, which decides it more than the data do",
        p->name, limit);
}

static void warn_of_influence(const hb_job *job, const char *key, const hb_parameter *p,
                              bool narrow)
{
    g_autofree char *hint =
        g_strdup_printf("say what you know in %s, and see how the answer moves with it", key);
    hb_result_warn(job->result, hint, "the hyperprior %s %s (90%% between %.3g and %.3g)%s",
                   narrow ? "has a large say in" : "as much as the data decides", p->name, p->q05,
                   p->q95, narrow ? ": it is tight, or at odds with the data" : "");
}

bool hb_has_usual_hyperprior(const hb_precision_prior *prior)
{
    return prior->law.family == HB_EXPONENTIAL && prior->power != 1;
}

/* The usual hyperprior is scaled to the data, so a field that strains it is one that the prior can
 * give only by being far larger than they are. */
static void warn_of_strain(const hb_job *job, const hb_parameter *p)
{
    hb_result_warn(job->result,
                   "prior.mean = \"constant\" or \"linear\", another domain.boundary, or a rougher "
                   "prior; or, if the field is that large, say so in prior.tau",
                   "%s is far larger than expected (90%% between %.3g and %.3g): most likely the "
                   "prior's mean, edges or smoothness do not suit the data",
                   p->name, p->q05, p->q95);
}

/* The default prior's own parameters trade off against each other, and only the field matters. */
static bool is_chosen(const hb_job *job, const char *key)
{
    return job->setup.open_keys &&
           g_ptr_array_find_with_equal_func(job->setup.open_keys, key, g_str_equal, NULL);
}

static void check_hyperprior(const hb_job *job, const hb_precision_prior *prior,
                             const hb_parameter *p)
{
    const char *key = prior->key;
    if (is_chosen(job, key))
        return;
    const hb_extent limits = hb_hyperprior_extent(&prior->law);
    const bool low = log(p->q05) - limits.lower < log(p->q50 / p->q05) / 5;
    const bool high = limits.upper - log(p->q95) < log(p->q95 / p->q50) / 5;
    const bool usual = hb_has_usual_hyperprior(prior);
    const bool swayed =
        prior_influence(prior, p->draws, job->sampling.chains * job->sampling.draws) > 0.65;
    if (!usual && (low || high))
        warn_of_limit(job, key, p, exp(low ? limits.lower : limits.upper));
    else if (!usual && swayed)
        warn_of_influence(job, key, p, p->q95 < 2 * p->q05);
    else if (usual && g_str_equal(key, "prior.tau") && swayed && p->q05 > 5 * prior->law.a)
        warn_of_strain(job, p);
    else if (usual && swayed && p->q05 > 5 * prior->law.a)
        warn_of_influence(job, key, p, true);
    else if (usual && (low || p->q05 < p->q50 / 5))
        hb_note(job->result->notes,
                "the data show only that %s is below about %.3g, and cannot tell it from 0",
                p->name, p->q95);
}

/* The prior's own 90% interval is some 3.3 of its widths long. Scales, such as a kernel's length,
 * are often known only loosely, and do no harm by it. */
static void check_learned(const hb_job *job, const hb_learned *learned, const hb_parameter *p)
{
    const char *key = learned->key;
    if (is_chosen(job, key))
        return;
    const hb_hyperprior *law = &learned->law;
    const bool low = p->q05 - law->a < (p->q50 - p->q05) / 5,
               high = law->b - p->q95 < (p->q95 - p->q50) / 5;
    const bool loose =
        hb_learned_coordinate(learned, p->q95) - hb_learned_coordinate(learned, p->q05) >
        2.6 * hb_learned_extent(learned).width;
    if (loose && (law->family == HB_LOGNORMAL || law->family == HB_EXPONENTIAL))
        hb_note(job->result->notes,
                "the data say little of %s (90%% between %.3g and %.3g), which the bands allow for",
                p->name, p->q05, p->q95);
    else if (loose)
        warn_of_influence(job, key, p, false);
    else if (law->family == HB_UNIFORM && (low || high))
        warn_of_limit(job, key, p, low ? law->a : law->b);
}

/* Mass beside the least lambda that the back end resolves would have gone further. That is one more
 * floor under an unknown noise, but it would bend delta if the noise is fixed. */
hb_status hb_check_resolution(const hb_job *job, double mass, hb_error *err)
{
    const hb_precision_prior *sigma = &job->setup.model->typical->sigma;
    if (mass < 0.01)
        return HB_OK;
    if (hb_precision_prior_extent(sigma).lower > -INFINITY) {
        hb_reject(err, hb_config_place(job->setup.config, sigma->key),
                  "noise this small beside the signal is lost in the %s back end's rounding",
                  job->solver->name);
        return hb_hint(err, "allow more noise, or leave its hyperprior out");
    }
    const hb_sites *data = &job->setup.model->data;
    if (data->errors && pow(gsl_stats_min(data->errors, 1, data->count), 2) <
                            1e-6 * hb_noise_usual_variance(job->setup.model->typical->noise)) {
        hb_reject(err, hb_config_place(job->setup.config, "data.error"),
                  "the least errors are lost in the %s back end's rounding, which would bend every "
                  "estimate",
                  job->solver->name);
        return hb_hint(err,
                       "raise the least values of data.error to a thousandth of the usual ones");
    }
    hb_result_warn(job->result, "use the raw measurements, or give the noise's size in noise.sd",
                   "the noise is as small as the %s back end can resolve: most likely the data "
                   "were computed, smoothed or interpolated",
                   job->solver->name);
    return HB_OK;
}

static void note_what_a_stand_in_lacks(const hb_job *job)
{
    const char *obstacle = hb_model_is_nonlinear(job->setup.model) ? "the model is not linear"
                                                                   : hb_held_out_obstacle(job);
    if (!job->scores)
        hb_note(job->result->notes, "there is no leave-one-out, as %s",
                obstacle ? obstacle : "no back end finds it both quickly and free of rounding");
    if (isnan(hb_fact(job->result, "log_evidence")))
        hb_note(job->result->notes, "there is no log evidence, as %s%s",
                job->sampler == &hb_sampler_approximate ? "the approximation's is not the model's"
                                                        : "the draws fix it too loosely",
                job->scores ? "; compare models by leave_one_out.elpd" : "");
}

void hb_note_what_is_missing(const hb_job *job)
{
    const hb_result *result = job->result;
    if (job->sampler->sweeps)
        return;
    if (job->sampler->latent) {
        note_what_a_stand_in_lacks(job);
        return;
    }
    if (!job->sampler->step && isnan(hb_fact(result, "log_evidence")))
        hb_note(result->notes, "there is no log evidence, as the draws fix it too loosely");
    if (!job->solver->moments && job->solver->prior == HB_GAUSSIAN)
        hb_note(result->notes, "there is no log evidence or leave-one-out, as the iterative back "
                               "end only draws the field");
    if (!job->solver->moments || !isnan(hb_fact(result, "leave_one_out.rmse")) ||
        !(hb_problem_predicts_data(job->setup.model->typical) ||
          hb_config_has(job->setup.config, "data.coordinates")))
        return;
    const char *obstacle = hb_held_out_obstacle(job);
    hb_note(result->notes, "there is no leave-one-out, as %s",
            obstacle ? obstacle : "noise this small loses it in the back end's rounding");
}

/* An error of e sd adds e^2 to the squared error, which the bands allow for. */
static void check_neighbours(const hb_job *job)
{
    const double error = job->solver == &hb_solver_vecchia ? hb_ordering_error(job->ordering) : 0;
    if (error > 0.5)
        hb_result_warn(job->result,
                       "a rougher kernel, with any cycle or trend in data.covariates; or, on up to "
                       "about 10,000 data, sampler.backend = \"dense\"",
                       "Vecchia's approximation is off by about %.1g sd: under this kernel, far "
                       "data tell what near ones do not",
                       error);
}

void hb_find_warnings(hb_job *job, const hb_posterior *posterior, bool fits)
{
    size_t i = 0;
    for (int which = 0; which < HB_PRECISIONS; which++) {
        const hb_precision_prior *prior = hb_hyperprior_of(job->setup.model->typical, which);
        if (hb_precision_prior_known(prior))
            continue;
        const hb_parameter parameter = hb_parameter_at(job->result, i++);
        check_mixing(job, &parameter);
        if (fits)
            check_hyperprior(job, prior, &parameter);
    }
    for (size_t d = 0; d < job->setup.model->learned_count; d++) {
        const hb_parameter parameter = hb_parameter_at(job->result, i++);
        check_mixing(job, &parameter);
        const hb_learned *l = &job->setup.model->learned[d];
        if (fits && hb_learned_is_relative(l))
            check_hyperprior(
                job, &(hb_precision_prior){l->name, l->law, .power = l->power, .key = l->key},
                &parameter);
        else if (fits)
            check_learned(job, l, &parameter);
    }
    if (!job->solver->moments && !job->borrows)
        check_chains(job, "the field", hb_fact(job->result, "field.ess"),
                     hb_fact(job->result, "field.rhat"), true);
    check_neighbours(job);
    if (hb_model_is_nonlinear(job->setup.model) && posterior->length >= 100 &&
        hb_fact(job->result, "field.rhat") > 1.3)
        hb_result_warn(job->result,
                       "look at output.field_draws; a prior.mean or prior.transform that rules out "
                       "all but one mode makes the answer sound",
                       "the chains seem to have settled in different modes, and the answer weighs "
                       "these by their number of chains, not by their probability");
    if (posterior->divergent > 0.01)
        hb_result_warn(job->result,
                       "raise sampler.burn_in, or keep the noise away from 0 with its hyperprior",
                       "%.0f%% of the sampler's paths diverged, so it may miss the steepest parts "
                       "of the posterior",
                       100 * posterior->divergent);
    if (posterior->undefined > 0)
        hb_result_warn(
            job->result,
            "keep u where the model holds, as prior.transform = \"exp(w)\" keeps it positive",
            "the posterior is cut off where the model is not defined, as on %.2g%% of the "
            "sampler's paths: %s",
            100 * posterior->undefined, posterior->obstacle.cause);
    else if (posterior->obstacle.status != HB_OK)
        hb_result_warn(job->result,
                       "narrow the hyperpriors under `parameters` to where the model holds",
                       "the posterior is cut off near where %s", posterior->obstacle.cause);
    if (posterior->unsearched > 3e-3)
        hb_result_warn(
            job->result,
            "narrow the hyperprior of the period or frequency, above all towards fast cycles",
            "a narrow mode may have been missed: over %.2g%% of the hyperpriors' probability, the "
            "model oscillates too fast to search",
            100 * posterior->unsearched);
    if (posterior->effective > 0 && posterior->effective < 25)
        hb_result_warn(job->result, job->sampler->advice,
                       "the hyperparameters' draws are worth only %.0f points",
                       posterior->effective);
    if (posterior->error - posterior->unsearched > (job->sampler->seconds ? 3 : 3e-3))
        hb_result_warn(job->result,
                       job->sampler->seconds ? job->sampler->advice
                       : job->setup.model->learned_count
                           ? "sampler.method = \"marginal\", or narrower hyperpriors"
                           : "another sampler.backend, or fewer domain.points",
                       "the hyperparameters' log density may be off by about %.1g",
                       posterior->error);
}
