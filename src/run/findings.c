#include "run/findings.h"

#include <cblas.h>
#include <math.h>
#include <omp.h>

#include "summary/diagnostics.h"
#include "summary/field.h"

static void summarise_parameter(const hb_job *job, const hb_posterior *posterior, int which,
                                hb_parameter *parameter)
{
    const hb_precision_prior *prior = hb_hyperprior_of(job->setup.problem, which);
    const size_t total = job->sampling.chains * job->sampling.draws;
    double *draws = g_new(double, total);
    for (size_t i = 0; i < total; i++)
        draws[i] = exp(prior->power * posterior->draws[which][i]);
    const hb_diagnostics d = hb_diagnose(job->sampling.chains, job->sampling.draws, draws);
    const hb_marginal m = job->sampler->independent
                              ? posterior->marginals[which]
                              : (hb_marginal){d.mean, d.sd, d.q05, d.q50, d.q95};
    *parameter = (hb_parameter){.name = g_strdup(prior->name),
                                .prior = prior->law,
                                .truth = pow(job->setup.true_value[which], prior->power),
                                .draws = draws,
                                .mean = m.mean,
                                .sd = m.sd,
                                .q05 = m.q05,
                                .q50 = m.q50,
                                .q95 = m.q95,
                                .mcse_mean = d.mcse_mean,
                                .ess_bulk = d.ess_bulk,
                                .ess_tail = d.ess_tail,
                                .rhat = d.rhat,
                                .lag1 = d.lag1,
                                .lag20 = d.lag20};
}

void hb_find_parameters(hb_job *job, const hb_posterior *posterior)
{
    hb_result *result = job->result;
    int sampled[HB_PRECISIONS] = {0};
    for (int which = 0; which < HB_PRECISIONS; which++)
        if (!hb_precision_prior_known(hb_hyperprior_of(job->setup.problem, which)))
            sampled[result->parameter_count++] = which;
    result->parameters = g_new(hb_parameter, result->parameter_count);
#pragma omp parallel for num_threads(MIN(job->threads, HB_PRECISIONS))
    for (size_t i = 0; i < result->parameter_count; i++)
        summarise_parameter(job, posterior, sampled[i], &result->parameters[i]);
    result->log_evidence = posterior->log_evidence;
    result->interpolation_error = posterior->error;
}

/* Each goes with one of the hyperparameter draws, spread evenly over the chains. */
hb_status hb_find_field_draws(hb_job *job, const hb_solver *solver, const hb_posterior *posterior,
                              hb_error *err)
{
    hb_frame *frame = &job->result->field_draws;
    const size_t count = job->field_draws, total = job->sampling.chains * job->sampling.draws;
    frame->rows = count ? job->setup.unknowns : 0;
    for (size_t j = 0; j < count; j++) {
        g_autofree char *name = g_strdup_printf("draw_%zu", j + 1);
        hb_frame_add(frame, name, g_new(double, frame->rows));
    }
    hb_status status = HB_OK;
#pragma omp parallel for schedule(dynamic) num_threads(job->threads) if (count > 1)
    for (size_t j = 0; j < count; j++) {
        const size_t i = (size_t)((j + 0.5) * total / count);
        hb_rng rng = hb_rng_stream(job->sampling.seed, HB_STREAM_FIELD, j);
        hb_error failure;
        if (hb_solver_draw(solver, omp_get_thread_num(), exp(posterior->draws[HB_SIGMA][i]),
                           exp(posterior->draws[HB_DELTA][i]), &rng, frame->columns[j].values,
                           &failure) != HB_OK) {
#pragma omp critical(failure)
            status = (*err = failure).status;
        }
    }
    return status;
}

static void add_statistics(hb_frame *frame, const char *prefix, const hb_field_summary *summary,
                           size_t first)
{
    for (int s = 0; s < HB_STATISTICS; s++) {
        g_autofree char *name = g_strconcat(prefix, hb_statistic_names[s], NULL);
        hb_frame_add(frame, name,
                     g_memdup2(summary->columns[s] + first, frame->rows * sizeof(double)));
    }
}

static hb_frame take_frame(hb_frame *frame)
{
    const hb_frame taken = *frame;
    *frame = (hb_frame){0};
    return taken;
}

static void find_predictions(hb_job *job, const hb_field_summary *summary)
{
    const hb_problem *problem = job->setup.problem;
    hb_frame *frame = &job->result->predictions;
    *frame = take_frame(&job->setup.targets.coordinates);
    for (size_t v = 1; v < problem->view_count; v++)
        add_statistics(frame, problem->views[v].noise ? "data_" : "", summary,
                       job->setup.unknowns + (v - 1) * frame->rows);
}

/* The prior's own flat directions, between the trend and the covariates, are not reported. */
static void find_coefficients(hb_job *job, const hb_field_summary *summary, size_t targets)
{
    const hb_result *result = job->result;
    for (size_t j = 0; j < result->coefficient_count; j++) {
        const size_t at = j + targets -
                          (j < job->setup.trend_terms ? job->setup.problem->flat_count
                                                      : result->coefficient_count);
        hb_coefficient *c = &result->coefficients[j];
        *c = (hb_coefficient){c->name, summary->columns[HB_MEAN][at], summary->columns[HB_SD][at],
                              summary->columns[HB_LOWER][at], summary->columns[HB_UPPER][at]};
    }
}

/* The data's view of the posterior mean, and what is left, whitened at the mean log sigma. */
static void find_fit(hb_job *job, const double *means, size_t targets, const GArray *points)
{
    const hb_problem *problem = job->setup.problem;
    const size_t rows = problem->data.map->rows, size = job->setup.unknowns,
                 p = problem->flat_count;
    const double *beta = means + targets - p;
    g_autofree double *w = g_memdup2(means, size * sizeof *w), *misfit = g_new(double, rows);
    cblas_daxpy(size, -1, problem->views[0].offset, 1, w, 1);
    cblas_dgemv(CblasColMajor, CblasNoTrans, size, p, -1, problem->views[0].flat, size, beta, 1, 1,
                w, 1);
    double *fitted = g_new(double, rows), *residuals = g_new(double, rows), log_sigma = 0;
    hb_view_evaluate(&problem->data, w, p, beta, fitted);
    for (const hb_hyperpoint *point = (hb_hyperpoint *)points->data;
         point < (hb_hyperpoint *)points->data + points->len; point++)
        log_sigma += point->weight * point->log_sigma;
    const double scale = exp(log_sigma / 2);
    for (size_t i = 0; i < rows; i++)
        misfit[i] = scale * (problem->values[i] - fitted[i]);
    hb_operator_apply(problem->noise->whiten, false, 1, misfit, residuals);
    job->result->fit.rows = rows;
    hb_frame_add(&job->result->fit, "fitted", fitted);
    hb_frame_add(&job->result->fit, "residual", residuals);
}

static void compare_with_truth(hb_result *result, const hb_field_summary *summary,
                               const double *truth)
{
    double squares = 0, covered = 0;
    for (size_t i = 0; i < result->unknowns; i++) {
        squares += pow(summary->columns[HB_MEAN][i] - truth[i], 2);
        covered +=
            summary->columns[HB_LOWER][i] <= truth[i] && truth[i] <= summary->columns[HB_UPPER][i];
    }
    result->rmse = sqrt(squares / result->unknowns);
    result->coverage = covered / result->unknowns;
}

hb_status hb_find_field(hb_job *job, const hb_solver *solver, hb_posterior *posterior,
                        hb_error *err)
{
    hb_result *result = job->result;
    hb_setup *setup = &job->setup;
    g_autoptr(GArray) components = hb_mixture_reduce(posterior->points);
    g_auto(hb_field_summary) summary = {0};
    HB_TRY(hb_summarise_field(solver, components, result->credibility, job->sampling.progress,
                              &summary, err));
    find_predictions(job, &summary);
    find_coefficients(job, &summary, solver->targets);
    find_fit(job, summary.columns[HB_MEAN], solver->targets, posterior->points);
    if (setup->truth)
        compare_with_truth(result, &summary, setup->truth);

    for (int s = 0; s < HB_STATISTICS; s++) /* The field's rows come first. */
        hb_frame_add(&result->field, hb_statistic_names[s], g_steal_pointer(&summary.columns[s]));
    if (setup->truth)
        hb_frame_add(&result->field, "truth", g_steal_pointer(&setup->truth));
    result->data = take_frame(&setup->data.coordinates);
    hb_frame_add(&result->data, "value", g_steal_pointer(&setup->problem->values));
    return HB_OK;
}
