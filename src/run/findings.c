#include "run/findings.h"

#include <cblas.h>
#include <math.h>

#include "base/parallel.h"
#include "summary/diagnostics.h"

static void summarise_parameter(const hb_job *job, const hb_posterior *posterior, size_t which,
                                hb_parameter *parameter)
{
    const hb_setup *setup = &job->setup;
    const hb_learned *learned =
        which < HB_PRECISIONS ? NULL : &setup->learned[which - HB_PRECISIONS];
    const hb_precision_prior *prior = hb_hyperprior_of(setup->problem, (int)which);
    const size_t total = job->sampling.chains * job->sampling.draws;
    double *draws = g_new(double, total);
    for (size_t i = 0; i < total; i++)
        draws[i] =
            learned ? posterior->draws[which][i] : exp(prior->power * posterior->draws[which][i]);
    const hb_diagnostics d = hb_diagnose(job->sampling.chains, job->sampling.draws, draws);
    const hb_marginal m = job->sampler->independent
                              ? posterior->marginals[which]
                              : (hb_marginal){d.mean, d.sd, d.q05, d.q50, d.q95};
    *parameter = (hb_parameter){.name = g_strdup(learned ? learned->name : prior->name),
                                .prior = learned ? learned->law : prior->law,
                                .learned = learned != NULL,
                                .truth = pow(setup->true_values[which], learned ? 1 : prior->power),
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
    size_t sampled[HB_MAX_HYPERPARAMETERS] = {0};
    for (size_t which = 0; which < HB_PRECISIONS + job->setup.learned_count; which++)
        if (which >= HB_PRECISIONS ||
            !hb_precision_prior_known(hb_hyperprior_of(job->setup.problem, (int)which)))
            sampled[result->parameter_count++] = which;
    result->parameters = g_new(hb_parameter, result->parameter_count);
#pragma omp parallel for num_threads(MIN(job->threads, HB_PRECISIONS))
    for (size_t i = 0; i < result->parameter_count; i++)
        summarise_parameter(job, posterior, sampled[i], &result->parameters[i]);
    result->log_evidence = posterior->log_evidence;
    result->interpolation_error = posterior->error;
}

typedef struct {
    const hb_job *job;
    const hb_models *models;
    const hb_posterior *posterior;
} drawing;

/* Each goes with one of the hyperparameter draws, spread evenly over the chains. */
static hb_status draw_field(void *context, size_t j, int thread, hb_error *err)
{
    const drawing *with = context;
    const hb_models *models = with->models;
    const hb_sampling *sampling = &with->job->sampling;
    double *const *draws = with->posterior->draws;
    const size_t total = sampling->chains * sampling->draws;
    const size_t i = (size_t)((j + 0.5) * total / with->job->field_draws);
    double values[HB_MAX_LEARNED];
    for (size_t d = 0; d < models->count; d++)
        values[d] = draws[HB_PRECISIONS + d][i];
    g_autoptr(hb_solver) own = NULL;
    if (!models->fixed)
        HB_TRY(models->build(models, values, HB_EVERYTHING, 1, &own, err));
    hb_rng rng = hb_rng_stream(sampling->seed, HB_STREAM_FIELD, j);
    return hb_solver_draw(own ? own : models->fixed, own ? 0 : thread, exp(draws[HB_SIGMA][i]),
                          exp(draws[HB_DELTA][i]), &rng,
                          with->job->result->field_draws.columns[j].values, err);
}

static void add_field_draws(hb_job *job)
{
    hb_frame *frame = &job->result->field_draws;
    frame->rows = job->field_draws ? job->setup.unknowns : 0;
    for (size_t j = 0; j < job->field_draws; j++) {
        g_autofree char *name = g_strdup_printf("draw_%zu", j + 1);
        hb_frame_add(frame, name, g_new(double, frame->rows));
    }
}

hb_status hb_find_field_draws(hb_job *job, const hb_models *models, const hb_posterior *posterior,
                              hb_error *err)
{
    add_field_draws(job);
    return hb_in_parallel(job->field_draws, job->threads, draw_field,
                          &(drawing){job, models, posterior}, err);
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

/* Against the measurements that the table of output.predict holds, if any. */
static void score_predictions(hb_job *job, const hb_field_summary *summary, size_t first)
{
    hb_result *result = job->result;
    hb_field_summary measured = {0};
    for (int s = 0; s < HB_STATISTICS; s++)
        measured.columns[s] = summary->columns[s] + first;
    hb_compare(&measured, job->setup.targets.values, result->predictions.rows, NULL,
               &result->predicted_rmse, &result->predicted_coverage);
    if (!isnan(result->predicted_rmse))
        hb_frame_add(&result->predictions, "value", g_steal_pointer(&job->setup.targets.values));
}

static void find_predictions(hb_job *job, const hb_field_summary *summary)
{
    const hb_problem *problem = job->setup.problem;
    hb_frame *frame = &job->result->predictions;
    *frame = take_frame(&job->setup.targets.coordinates);
    for (size_t v = 1; v < problem->view_count && !problem->views[v].is_data; v++) {
        const size_t first = job->setup.unknowns + (v - 1) * frame->rows;
        add_statistics(frame, problem->views[v].noise ? "data_" : "", summary, first);
        if (problem->views[v].noise && job->setup.targets.values)
            score_predictions(job, summary, first);
    }
}

static void find_coefficients(hb_job *job, const hb_field_summary *summary, size_t targets)
{
    const hb_result *result = job->result;
    for (size_t j = 0; j < result->coefficient_count; j++) {
        const size_t at =
            targets - job->setup.problem->flat_count + job->setup.coefficient_columns[j];
        hb_coefficient *c = &result->coefficients[j];
        *c = (hb_coefficient){c->name, summary->columns[HB_MEAN][at], summary->columns[HB_SD][at],
                              summary->columns[HB_LOWER][at], summary->columns[HB_UPPER][at]};
    }
}

/* The mean of the noiseless data: from their own view, or else from the field's. */
static double *fitted_values(const hb_problem *problem, const double *means, size_t targets)
{
    const size_t rows = problem->data.map->rows, size = problem->views[0].map->rows,
                 p = problem->flat_count;
    const double *beta = means + targets - p;
    if (hb_problem_views_data(problem))
        return g_memdup2(beta - rows, rows * sizeof *beta);
    g_autofree double *w = g_memdup2(means, size * sizeof *w);
    cblas_daxpy(size, -1, problem->views[0].offset, 1, w, 1);
    cblas_dgemv(CblasColMajor, CblasNoTrans, size, p, -1, problem->views[0].flat, size, beta, 1, 1,
                w, 1);
    double *fitted = g_new(double, rows);
    hb_view_evaluate(&problem->data, w, p, beta, fitted);
    return fitted;
}

/* Residuals are whitened at the mean log sigma and the learned parameters' medians. */
static hb_status find_fit(hb_job *job, const hb_posterior *posterior, const double *means,
                          size_t targets, hb_error *err)
{
    hb_result *result = job->result;
    const hb_problem *problem = job->setup.problem;
    const size_t rows = result->observations, learned = job->setup.learned_count,
                 total = result->chains * result->draws;
    double medians[HB_MAX_LEARNED], log_sigma = 0;
    for (size_t d = 0; d < learned; d++)
        medians[d] = result->parameters[result->parameter_count - learned + d].q50;
    g_autoptr(hb_problem) typical = NULL;
    if (learned)
        HB_TRY(hb_setup_again(&job->setup, medians, false, &typical, err));
    for (size_t i = 0; i < total; i++)
        log_sigma += posterior->draws[HB_SIGMA][i] / total;

    double *fitted = fitted_values(problem, means, targets), *residuals = g_new(double, rows);
    g_autofree double *misfit = g_new(double, rows);
    for (size_t i = 0; i < rows; i++)
        misfit[i] = problem->values[i] - fitted[i];
    hb_operator_apply((typical ? typical : problem)->noise->whiten, false, 1, misfit, residuals);
    cblas_dscal(rows, exp(log_sigma / 2), residuals, 1);
    result->fit.rows = rows;
    hb_frame_add(&result->fit, "fitted", fitted);
    hb_frame_add(&result->fit, "residual", residuals);
    return HB_OK;
}

void hb_compare(const hb_field_summary *summary, const double *truth, size_t count,
                const double *latitudes, double *rmse, double *coverage)
{
    double squares = 0, covered = 0, total = 0;
    for (size_t i = 0; i < count; i++) {
        if (isnan(truth[i]))
            continue;
        const double weight = latitudes ? cos(latitudes[i] * G_PI / 180) : 1;
        squares += weight * pow(summary->columns[HB_MEAN][i] - truth[i], 2);
        covered += weight * (summary->columns[HB_LOWER][i] <= truth[i] &&
                             truth[i] <= summary->columns[HB_UPPER][i]);
        total += weight;
    }
    *rmse = sqrt(squares / total);
    *coverage = covered / total;
}

hb_status hb_find_frames(hb_job *job, const hb_posterior *posterior, hb_field_summary *summary,
                         hb_error *err)
{
    hb_result *result = job->result;
    hb_setup *setup = &job->setup;
    const size_t targets = hb_problem_targets(setup->problem) + setup->problem->flat_count;
    HB_TRY(find_fit(job, posterior, summary->columns[HB_MEAN], targets, err));
    find_predictions(job, summary);
    find_coefficients(job, summary, targets);
    if (setup->truth)
        hb_compare(summary, setup->truth, result->unknowns,
                   setup->on_sphere ? result->field.columns[1].values : NULL, &result->rmse,
                   &result->coverage);

    for (int s = 0; s < HB_STATISTICS; s++) /* The field's rows come first. */
        hb_frame_add(&result->field, hb_statistic_names[s], g_steal_pointer(&summary->columns[s]));
    if (setup->truth)
        hb_frame_add(&result->field, "truth", g_steal_pointer(&setup->truth));
    result->data = take_frame(&setup->data.coordinates);
    hb_frame_add(&result->data, "value", g_steal_pointer(&setup->problem->values));
    return HB_OK;
}

hb_status hb_find_from_chains(hb_job *job, hb_chain_findings *found, hb_error *err)
{
    hb_result *result = job->result;
    const hb_posterior posterior = {
        {found->draws[HB_SIGMA], found->draws[HB_DELTA]}, .log_evidence = NAN, .error = NAN};
    result->field_rhat = found->rhat;
    result->field_ess = found->ess;
    hb_find_parameters(job, &posterior);
    hb_find_warnings(job, &posterior);
    hb_note_what_is_missing(job);
    add_field_draws(job);
    for (size_t j = 0; j < job->field_draws; j++)
        cblas_dcopy(result->unknowns, found->field_draws + j * result->unknowns, 1,
                    result->field_draws.columns[j].values, 1);
    return hb_find_frames(job, &posterior, &found->summary, err);
}
