#include <gsl/gsl_statistics_double.h>
#include <math.h>

#include "run/findings.h"
#include "sampler/diagnostics.h"

static void summarise_parameter(const hb_job *job, const hb_posterior *posterior, size_t which,
                                hb_parameter *parameter)
{
    const hb_setup *setup = &job->setup;
    const hb_learned *learned =
        which < HB_PRECISIONS ? NULL : &setup->model->learned[which - HB_PRECISIONS];
    const hb_precision_prior *prior = hb_hyperprior_of(setup->model->typical, (int)which);
    const size_t total = job->sampling.chains * job->sampling.draws;
    double *draws = g_new(double, total);
    for (size_t i = 0; i < total; i++)
        draws[i] = hb_reported_value(
            &job->models, which, posterior->draws[which][i],
            (double[]){posterior->draws[HB_SIGMA][i], posterior->draws[HB_DELTA][i]});
    const hb_diagnostics d = hb_diagnose(job->sampling.chains, job->sampling.draws, draws);
    const hb_scalar_summary m = job->sampler->independent && !job->sampler->seconds
                                    ? posterior->summaries[which]
                                    : (hb_scalar_summary){d.mean, d.sd, d.q05, d.q50, d.q95};
    const double worth = posterior->effective ? posterior->effective : INFINITY;
    *parameter = (hb_parameter){.name = learned ? learned->name : prior->name,
                                .prior = learned ? learned->law : prior->law,
                                .learned = learned && !hb_learned_is_relative(learned),
                                .truth = pow(setup->true_values[which], learned ? 1 : prior->power),
                                .draws = draws,
                                .mean = m.mean,
                                .sd = m.sd,
                                .q05 = m.q05,
                                .q50 = m.q50,
                                .q95 = m.q95,
                                .mcse_mean = hypot(d.mcse_mean, d.sd / sqrt(worth)),
                                .ess_bulk = d.ess_bulk > worth ? worth : d.ess_bulk,
                                .ess_tail = d.ess_tail > worth ? worth : d.ess_tail,
                                .rhat = d.rhat,
                                .lag1 = d.lag1,
                                .lag20 = d.lag20};
}

void hb_report_neighbours(hb_job *job, const char *use, hb_neighbourhood found)
{
    g_autofree char *key = g_strconcat("vecchia.", use, NULL);
    hb_fact_set(job->result, key,
                json_pack("{s:i, s:o}", "neighbours", (int)found.m, "error",
                          hb_json_optional(found.error)));
}

void hb_find_parameters(hb_job *job, const hb_posterior *posterior)
{
    hb_result *result = job->result;
    size_t sampled[HB_MAX_HYPERPARAMETERS] = {0}, count = 0;
    for (size_t which = 0; which < HB_PRECISIONS + job->setup.model->learned_count; which++)
        if (which >= HB_PRECISIONS ||
            !hb_precision_prior_known(hb_hyperprior_of(job->setup.model->typical, (int)which)))
            sampled[count++] = which;
    g_autofree hb_parameter *parameters = g_new(hb_parameter, count);
#pragma omp parallel for num_threads(MIN(job->threads, HB_PRECISIONS))
    for (size_t i = 0; i < count; i++)
        summarise_parameter(job, posterior, sampled[i], &parameters[i]);
    hb_result_set_parameters(result, count, parameters);
    for (int which = 0; count == 0 && which < HB_PRECISIONS; which++) {
        const hb_precision_prior *prior = hb_hyperprior_of(job->setup.model->typical, which);
        g_autofree char *key = g_strconcat("known.", prior->name, NULL);
        hb_fact_set(result, key, hb_json_real(prior->law.a));
    }
    hb_fact_set(result, "log_evidence", hb_json_optional(posterior->log_evidence));
    hb_fact_set(result, "interpolation_error", hb_json_optional(posterior->error));
    if (job->solver == &hb_solver_vecchia) {
        hb_report_neighbours(job, "likelihood", job->ordering->data);
        hb_report_neighbours(job, "predictions", job->ordering->targets);
        if (job->ordering->sites.count < job->setup.model->data.count)
            hb_fact_set(result, "pooled_sites", json_integer(job->ordering->sites.count));
    }
}

void hb_find_medians(const hb_job *job, const hb_posterior *posterior, double *medians)
{
    const size_t total = job->sampling.chains * job->sampling.draws;
    for (size_t d = 0; d < HB_PRECISIONS + job->setup.model->learned_count; d++) {
        g_autofree double *draws = g_memdup2(posterior->draws[d], total * sizeof *draws);
        medians[d] = gsl_stats_median(draws, 1, total);
    }
}
