/* The field, predictions, coefficients and fit, averaged over the hyperparameters. */
#include <cblas.h>
#include <math.h>

#include "run/findings.h"
#include "sampler/exact.h"
#include "summary/field.h"

enum { BATCH_BYTES = 1 << 25 };

typedef struct {
    hb_job *job;
    hb_field_mixture *targets;
    hb_field_mixture *held_out; /* Each datum, predicted from the others; NULL if it cannot be. */
    double unresolved;          /* The mass beside the least lambda that the back end resolves. */
} gathering;

/* A datum y of noise variance c whose fit has mean m and variance v has the leverage h = v / c.
 * Without it, its prediction has mean y - (y - m) / (1 - h) and variance c / (1 - h). */
static void add_held_out(gathering *g, const hb_problem *problem, const hb_component *component,
                         const double *m, const double *v)
{
    const size_t rows = problem->data.map->rows;
    g_autofree double *means = g_new(double, rows), *variances = g_new(double, rows);
    for (size_t i = 0; i < rows; i++) {
        const double rest = 1 - v[i] / problem->noise->variances[i];
        if (!(rest > (problem->prior->kernel ? 1e-13 : 1e-7)) && component->weights[0] > 1e-3) {
            g_clear_pointer(&g->held_out, hb_field_mixture_free); /* Lost to rounding. */
            return;
        }
        means[i] = problem->values[i] - (problem->values[i] - m[i]) / fmax(rest, 1e-13);
        variances[i] = problem->noise->variances[i] / fmax(rest, 1e-13);
    }
    hb_field_mixture_add(g->held_out, component, means, variances);
}

static hb_status add_mixture(gathering *g, const hb_solver *solver, const GArray *points,
                             GArray *mixture, double weight, hb_error *err)
{
    const hb_problem *problem = solver->problem;
    /* The data's own view, if there is one, is the last. */
    const size_t n = solver->targets, data = n - problem->flat_count - solver->observations;
    for (const hb_hyperpoint *p = (hb_hyperpoint *)points->data;
         p < (hb_hyperpoint *)points->data + points->len; p++)
        g->unresolved += p->log_lambda < log(solver->traits.lowest) + 2 ? weight * p->weight : 0;

    hb_component *components = (hb_component *)mixture->data;
    const size_t batch =
        CLAMP(BATCH_BYTES / (sizeof(double) * n * (problem->flat_count + 2)), 1, mixture->len);
    g_autofree double *lambdas = g_new(double, batch), *means = g_new(double, (batch * n)),
                      *variances = g_new(double, (batch * n));
    for (size_t first = 0; first < mixture->len; first += batch) {
        if (weight == 1)
            hb_progress_report(g->job->sampling.progress, "summarising",
                               (double)first / mixture->len);
        const size_t count = MIN(batch, mixture->len - first);
        for (size_t j = 0; j < count; j++)
            lambdas[j] = components[first + j].lambda;
        HB_TRY(hb_solver_moments(solver, count, lambdas, means, variances, err));
        for (size_t j = 0; j < count; j++) {
            hb_component *component = &components[first + j];
            cblas_dscal(component->count, weight, component->weights, 1);
            hb_field_mixture_add(g->targets, component, means + j * n, variances + j * n);
            if (g->held_out)
                add_held_out(g, problem, component, means + j * n + data, variances + j * n + data);
        }
    }
    return HB_OK;
}

static hb_status add_branch(gathering *g, const hb_models *models, const hb_branch *branch,
                            hb_error *err)
{
    g_autoptr(hb_solver) solver = NULL;
    HB_TRY(models->build(models, branch->values, HB_EVERYTHING, models->threads, &solver, err));
    g_autoptr(GArray) points = g_array_new(FALSE, FALSE, sizeof(hb_hyperpoint));
    if (isnan(branch->log_sigma)) {
        g_auto(hb_exact) exact = {0};
        HB_TRY(hb_exact_solve(solver, NULL, &exact, err));
        hb_joint_points(&exact.joint, points);
    } else {
        g_array_append_vals(
            points, &(hb_hyperpoint){branch->log_delta - branch->log_sigma, branch->log_sigma, 1},
            1);
    }
    g_autoptr(GArray) mixture = hb_mixture_reduce_part(points, branch->weight);
    hb_field_mixture_next_group(g->targets);
    return add_mixture(g, solver, points, mixture, branch->weight, err);
}

static int heavier_first(const void *a, const void *b)
{
    const double first = ((const hb_branch *)a)->weight, second = ((const hb_branch *)b)->weight;
    return (first < second) - (first > second);
}

static void gathering_clear(gathering *g)
{
    g_clear_pointer(&g->targets, hb_field_mixture_free);
    g_clear_pointer(&g->held_out, hb_field_mixture_free);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(gathering, gathering_clear)

/* Over a mixture of the posterior's points, or else over branches. */
static hb_status summarise(hb_job *job, const hb_models *models, const GArray *points,
                           GArray *mixture, GArray *branches, hb_field_summary *summary,
                           double *unresolved, hb_error *err)
{
    const hb_problem *problem = job->setup.problem;
    hb_result *result = job->result;
    const bool independent = !hb_config_has(job->setup.config, "noise.covariance") &&
                             !hb_config_has(job->setup.config, "noise.covariance_matrix");
    g_auto(gathering) g = {job,
                           hb_field_mixture_new(hb_problem_targets(problem) + problem->flat_count),
                           problem->views[problem->view_count - 1].is_data && independent
                               ? hb_field_mixture_new(result->observations)
                               : NULL,
                           0};
    if (mixture)
        HB_TRY(add_mixture(&g, models->fixed, points, mixture, 1, err));
    g_array_sort(branches, heavier_first);
    for (size_t j = 0; j < branches->len; j++) {
        hb_progress_report(job->sampling.progress, "summarising", (double)j / branches->len);
        HB_TRY(add_branch(&g, models, &g_array_index(branches, hb_branch, j), err));
    }
    if (g.held_out) {
        g_auto(hb_field_summary) predicted =
            hb_field_mixture_summarise(g.held_out, result->credibility, job->threads);
        hb_compare(&predicted, problem->values, result->observations, NULL, &result->held_out_rmse,
                   &result->held_out_coverage);
    }
    *summary = hb_field_mixture_summarise(g.targets, result->credibility, job->threads);
    *unresolved = g.unresolved;
    return HB_OK;
}

/* A few components give the mean and sd. If they turn out to lie far apart, the band needs more. */
hb_status hb_find_field(hb_job *job, const hb_models *models, hb_posterior *posterior,
                        hb_error *err)
{
    GArray *points = posterior->points;
    g_auto(hb_field_summary) summary = {0};
    double unresolved;
    g_autoptr(GArray) mixture = models->fixed ? hb_mixture_reduce(points) : NULL;
    HB_TRY(
        summarise(job, models, points, mixture, posterior->branches, &summary, &unresolved, err));
    g_autoptr(GArray) finer = models->fixed ? hb_mixture_refine(points, summary.separation) : NULL;
    if (finer || (posterior->finer_branches->len > posterior->branches->len &&
                  summary.group_separation > posterior->most_separation)) {
        hb_field_summary_clear(&summary);
        HB_TRY(summarise(job, models, points, finer, posterior->finer_branches, &summary,
                         &unresolved, err));
    }
    HB_TRY(hb_check_resolution(job, unresolved, err));
    return hb_find_frames(job, posterior, &summary, err);
}
