/* The field, predictions, coefficients and fit, averaged over the hyperparameters. */
#include <cblas.h>
#include <math.h>

#include "base/norm.h"
#include "run/findings.h"
#include "sampler/exact.h"
#include "summary/field.h"

enum { BATCH_BYTES = 1 << 25 };

/* Leave-one-out does without this much of the posterior, where rounding hides it. */
static const double most_lost = 0.01;

/* How far a gathering has come. */
typedef struct {
    size_t next; /* Quadrature node or, if there are none, component. */
    size_t terms, held_out;
    double unresolved; /* The mass beside the least lambda that the back end resolves. */
    double lost;       /* The mass at which rounding hides a leverage. */
} bookmark;

typedef struct {
    hb_job *job;
    hb_field_mixture *targets;
    hb_field_mixture *held_out; /* Each datum, predicted from the others; NULL if it cannot be. */
    hb_stage stage;
    double pass; /* 0, or 1 for the finer one. */
    bookmark at;
} gathering;

static hb_memo memo_of(gathering *g)
{
    return (hb_memo){"summary", 1, &g->pass, &g->at, sizeof g->at};
}

static void mark(gathering *g, size_t next, size_t of)
{
    g->at.next = next;
    g->at.terms = hb_field_mixture_count(g->targets);
    g->at.held_out = hb_field_mixture_count(g->held_out);
    g->stage.done = (double)next / of;
    hb_progress_remember(g->stage.progress, memo_of(g));
}

static void go_to_mark(gathering *g)
{
    hb_checkpoint *checkpoint = hb_progress_checkpoint(g->stage.progress);
    hb_progress_recall(g->stage.progress, memo_of(g));
    hb_field_mixture_keep(g->targets, checkpoint, g->pass ? "finer field" : "field", g->at.terms);
    if (g->held_out)
        hb_field_mixture_keep(g->held_out, checkpoint, g->pass ? "finer data" : "data",
                              g->at.held_out);
}

/* A datum y of noise variance c has the whitened residual r and the leverage h. Without it, its
 * prediction has mean y - r sqrt(c) / (1 - h) and variance c / (1 - h). */
static void add_held_out(gathering *g, const hb_problem *problem, const hb_component *component,
                         const double *r, const double *complements)
{
    const size_t rows = problem->data.map->rows;
    const double *c = problem->noise->variances;
    g_autofree double *means = g_new(double, rows), *variances = g_new(double, rows);
    for (size_t i = 0; i < rows; i++) {
        if (complements[i] == 0) {
            g->at.lost += hb_norm1(component->count, component->weights, 1);
            return;
        }
        means[i] = problem->values[i] - r[i] * sqrt(c[i]) / complements[i];
        variances[i] = c[i] / complements[i];
    }
    hb_field_mixture_add(g->held_out, component, means, variances);
}

/* Turns whitened residuals into the fit, and 1 - leverage into its variance, which is rough under
 * correlated noise and is never reported. */
static void residuals_to_fit(const hb_problem *problem, double *means, double *variances)
{
    const size_t rows = problem->data.map->rows;
    g_autofree double *misfit = g_new(double, rows);
    hb_operator_apply(problem->noise->colour, false, 1, means, misfit);
    for (size_t i = 0; i < rows; i++) {
        means[i] = problem->values[i] - misfit[i];
        variances[i] = problem->noise->variances[i] * fmax(1 - variances[i], 1e-12);
    }
}

static hb_status add_mixture(gathering *g, const hb_solver *solver, const GArray *points,
                             GArray *mixture, double weight, hb_error *err)
{
    const hb_problem *problem = solver->problem;
    /* The data's own predictor, if there is one, is the last. */
    const size_t n = solver->targets, data = n - problem->flat_count - solver->observations;
    const bool whole = g->job->setup.model->learned_count == 0;
    hb_component *components = (hb_component *)mixture->data;
    const size_t batch =
        CLAMP(BATCH_BYTES / (sizeof(double) * n * (problem->flat_count + 2)), 1, mixture->len);
    g_autofree double *lambdas = g_new(double, batch), *means = g_new(double, (batch * n)),
                      *variances = g_new(double, (batch * n));
    for (size_t first = whole ? g->at.next : 0; first < mixture->len; first += batch) {
        HB_TRY(hb_stage_check(g->stage, err));
        const size_t count = MIN(batch, mixture->len - first);
        for (size_t j = 0; j < count; j++)
            lambdas[j] = components[first + j].lambda;
        HB_TRY(hb_solver_moments(solver, count, lambdas, means, variances, err));
        for (size_t j = 0; j < count; j++) {
            hb_component *component = &components[first + j];
            cblas_dscal(component->count, weight, component->weights, 1);
            if (g->held_out)
                add_held_out(g, problem, component, means + j * n + data, variances + j * n + data);
            if (hb_problem_predicts_data(problem))
                residuals_to_fit(problem, means + j * n + data, variances + j * n + data);
            hb_field_mixture_add(g->targets, component, means + j * n, variances + j * n);
        }
        if (whole)
            mark(g, first + count, mixture->len);
    }
    for (const hb_hyperpoint *p = (hb_hyperpoint *)points->data;
         p < (hb_hyperpoint *)points->data + points->len; p++)
        g->at.unresolved += p->log_lambda < log(solver->traits.lowest) + 2 ? weight * p->weight : 0;
    return HB_OK;
}

static hb_status add_node(gathering *g, const hb_models *models, const hb_quadrature_node *node,
                          hb_error *err)
{
    g_autoptr(hb_solver) solver = NULL;
    HB_TRY(hb_stage_check(g->stage, err));
    HB_TRY(models->build(models, node->values, HB_EVERYTHING, models->threads, &solver, err));
    g_autoptr(GArray) points = g_array_new(FALSE, FALSE, sizeof(hb_hyperpoint));
    if (isnan(node->log_sigma)) {
        g_auto(hb_exact) exact = {0};
        HB_TRY(hb_exact_solve(solver, g->stage, &exact, err));
        hb_joint_points(&exact.joint, points);
    } else {
        g_array_append_vals(
            points, &(hb_hyperpoint){node->log_delta - node->log_sigma, node->log_sigma, 1}, 1);
    }
    g_autoptr(GArray) mixture = hb_mixture_reduce_part(points, node->weight);
    hb_field_mixture_next_group(g->targets);
    return add_mixture(g, solver, points, mixture, node->weight, err);
}

static int heavier_first(const void *a, const void *b)
{
    const double first = ((const hb_quadrature_node *)a)->weight,
                 second = ((const hb_quadrature_node *)b)->weight;
    return (first < second) - (first > second);
}

static void gathering_clear(gathering *g)
{
    g_clear_pointer(&g->targets, hb_field_mixture_free);
    g_clear_pointer(&g->held_out, hb_field_mixture_free);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(gathering, gathering_clear)

/* Over a mixture of the posterior's points, or else over quadrature nodes. */
static hb_status summarise(hb_job *job, const hb_models *models, const GArray *points,
                           GArray *mixture, GArray *nodes, bool finer, hb_field_summary *summary,
                           double *unresolved, hb_error *err)
{
    const hb_problem *problem = job->setup.model->typical;
    hb_result *result = job->result;
    g_auto(gathering) g = {job,
                           hb_field_mixture_new(hb_problem_targets(problem) + problem->flat_count),
                           .held_out =
                               hb_problem_predicts_data(problem) && !hb_held_out_obstacle(job)
                                   ? hb_field_mixture_new(job->setup.model->data.count)
                                   : NULL,
                           {job->sampling.progress, "summarising", 0},
                           .pass = finer};
    go_to_mark(&g);
    if (mixture)
        HB_TRY(add_mixture(&g, models->fixed, points, mixture, 1, err));
    g_array_sort(nodes, heavier_first);
    for (size_t j = g.at.next; j < nodes->len; j++) {
        HB_TRY(add_node(&g, models, &g_array_index(nodes, hb_quadrature_node, j), err));
        mark(&g, j + 1, nodes->len);
    }
    json_object_del(result->facts, "leave_one_out");
    g_clear_pointer(&job->scores, g_free);
    g_clear_pointer(&job->log_densities, g_free);
    if (g.held_out && g.at.lost < most_lost) {
        const size_t count = job->setup.model->data.count;
        g_auto(hb_field_summary) predicted = hb_field_mixture_summarise(
            g.held_out, hb_fact(result, "credibility"), &(hb_thresholds){0}, job->threads);
        hb_compare(result, "leave_one_out", &predicted, problem->values, count, NULL);
        job->scores = g_new(double, count);
        job->log_densities = g_new(double, count);
        double elpd = 0;
        for (size_t i = 0; i < count; i++) {
            const double sd = predicted.columns[HB_SD][i];
            job->scores[i] = (problem->values[i] - predicted.columns[HB_MEAN][i]) / sd;
            elpd += job->log_densities[i] = -pow(job->scores[i], 2) / 2 - log(sd * sqrt(2 * G_PI));
        }
        hb_fact_set(result, "leave_one_out.elpd", hb_json_real(elpd));
    }
    *summary = hb_field_mixture_summarise(g.targets, hb_fact(result, "credibility"),
                                          &job->thresholds, job->threads);
    *unresolved = g.at.unresolved;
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
    HB_TRY(summarise(job, models, points, mixture, posterior->nodes, false, &summary, &unresolved,
                     err));
    g_autoptr(GArray) finer = models->fixed ? hb_mixture_refine(points, summary.separation) : NULL;
    if (finer || (posterior->finer_nodes->len > posterior->nodes->len &&
                  summary.group_separation > posterior->most_separation)) {
        hb_field_summary_clear(&summary);
        HB_TRY(summarise(job, models, points, finer, posterior->finer_nodes, true, &summary,
                         &unresolved, err));
    }
    HB_TRY(hb_check_resolution(job, unresolved, err));
    return hb_find_frames(job, posterior, NULL, &summary, err);
}
