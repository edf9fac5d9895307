#include "edges/local.h"

#include <cblas.h>

#include "model/predictor.h"

const char *hb_local_obstacle(const hb_model *model, const char **remedy)
{
    const hb_likelihood *likelihood = &model->likelihood;
    const bool counts = likelihood->distribution == &hb_poisson;
    const struct {
        bool applies;
        const char *cause, *remedy;
    } obstacles[] = {
        {!model->law->law, "prior.differences", "leave sampler.method out"},
        {model->prior.transform.formula || model->data.response || model->map.type->open,
         "data that are linear in u, and no prior.transform",
         "a Gaussian prior; or prior.nonnegative, if u is only to be positive"},
        {counts ? model->data.censoring != NULL
                : !hb_likelihood_is_gaussian(likelihood, &model->data),
         "normal noise or Poisson counts, none of them censored",
         "a Gaussian prior, which takes any noise.distribution"},
        {counts && !(model->prior.nonnegative && likelihood->link == &hb_link_identity),
         "the counts' mean to be K u, with u nonnegative",
         "set prior.nonnegative = true and noise.link = \"identity\""},
        {model->prior.nonnegative && model->fixed_effects->len > model->data.covariates.count,
         "a known prior.mean for a nonnegative field", "give prior.mean a number or a formula"}};
    for (size_t k = 0; k < G_N_ELEMENTS(obstacles); k++) {
        *remedy = obstacles[k].remedy;
        if (obstacles[k].applies)
            return obstacles[k].cause;
    }
    return NULL;
}

static hb_estimate estimate(const hb_problem *problem, const hb_workload *workload)
{
    if (hb_gaussian_leading(problem->prior)->D->rows == 0)
        return (hb_estimate){.obstacle = "a grid of one node has no differences",
                             .remedy = "raise domain.points"};
    g_autoptr(hb_operator) G = hb_problem_whitened_map(problem);
    const double entries = G->cost / 40;
    const bool opaque = workload->rehearsed && !hb_operator_sparsity(G, &(hb_sparsity){0});
    const hb_by_columns_size size =
        opaque ? (hb_by_columns_size){1, entries, 6e-8 * entries, 44 * entries}
               : hb_by_columns_size_of(G);
    const double sweep = 1e-9 * size.items + 3e-8 * G->columns + 2e-6,
                 copies = 1 + workload->learns * workload->chains;
    return (hb_estimate){
        .seconds = size.seconds + workload->moves * (sweep + workload->learns * size.seconds / 20),
        .bytes = copies * size.bytes + (200.0 + 200 * workload->chains) * G->columns};
}

const hb_solver_type hb_solver_columns = {"columns", HB_DIFFERENCES, estimate};

static size_t column_of_coefficient(const hb_model *model, size_t k)
{
    return g_array_index(model->fixed_effects, hb_fixed_effect, k).column;
}

static void link_edges(hb_graph *g, const hb_matrix *D)
{
    g_autofree size_t *degrees = g_new0(size_t, g->unknowns);
    for (size_t k = 0; k < hb_matrix_stored(D); k++) {
        degrees[D->index[k]]++;
        g->degree = MAX(g->degree, degrees[D->index[k]]);
    }
    g->links = g_new(hb_link_to, g->unknowns * g->degree);
    for (size_t k = 0; k < g->unknowns * g->degree; k++)
        g->links[k] = (hb_link_to){(int)g->edges, (int)g->unknowns};
    for (int side = 0; side < 2; side++)
        g->ends[side] = g_new(int, g->edges);
    for (size_t e = 0; e < g->edges; e++) {
        const hb_row row = hb_matrix_row(D, e);
        g->ends[0][e] = g->ends[1][e] = (int)g->unknowns;
        for (size_t k = 0; k < row.count; k++)
            if (row.value[k] != 0)
                g->ends[row.value[k] < 0][e] = (int)hb_row_column(row, k);
        for (int side = 0; side < 2; side++) {
            const size_t j = g->ends[side][e];
            if (j < g->unknowns)
                g->links[j * g->degree + --degrees[j]] = (hb_link_to){(int)e, g->ends[!side][e]};
        }
    }
}

static hb_operator *with_coefficients(const hb_model *model, const hb_predictor *data)
{
    const size_t rows = data->map->rows, count = model->fixed_effects->len;
    if (count == 0)
        return hb_operator_keep(data->map);
    g_autoptr(hb_matrix) X = hb_matrix_dense(rows, count);
    for (size_t k = 0; k < count; k++)
        cblas_dcopy(rows, data->flat + column_of_coefficient(model, k) * rows, 1, X->value + k,
                    count);
    g_autoptr(hb_operator) sparse = hb_operator_of_matrix(hb_matrix_to_sparse(X));
    return hb_operator_beside(data->map, sparse);
}

static hb_status complete_local(hb_local *local, hb_error *err)
{
    const hb_graph *g = local->graph;
    const hb_model *model = g->model;
    const hb_problem *problem = local->problem;
    const size_t rows = model->data.count;
    g_autoptr(hb_operator) H = with_coefficients(model, &problem->data),
                           outer = model->data.exposures
                                       ? hb_operator_diagonal(rows, model->data.exposures)
                                       : hb_operator_keep(problem->noise->whiten);
    local->G = hb_operator_product(outer, H);
    g_autofree double *offset = g_memdup2(problem->data.offset, rows * sizeof *offset);
    cblas_daxpy(rows, g->counts ? 0 : -1, problem->values, 1, offset, 1);
    hb_operator_apply(outer, false, 1, offset, local->origin = g_new(double, rows));
    g_autofree double *scales = hb_operator_sums(problem->predictors[0].map, false);
    local->floors = g_new(double, g->unknowns);
    for (size_t j = 0; j < g->unknowns; j++) {
        const bool cut = model->prior.nonnegative && j < model->law->size;
        const double mean = cut ? problem->predictors[0].offset[j] : 0;
        local->floors[j] = cut && scales[j] > 0 ? -mean / scales[j] : -INFINITY;
        if (mean < 0 && scales[j] == 0)
            return hb_reject_quoted(
                err, &model->prior.mean.quote,
                "that is negative where prior.scale is 0, but u is nonnegative");
    }
    return HB_OK;
}

hb_status hb_graph_new(const hb_model *model, const hb_progress *progress, hb_graph **graph,
                       hb_error *err)
{
    const hb_gaussian *prior = model->typical->prior;
    hb_graph *g = *graph = g_new(hb_graph, 1);
    *g = (hb_graph){*model, model, prior->size + model->fixed_effects->len, prior->D->rows};
    link_edges(g, prior->D);
    if (model->likelihood.distribution == &hb_poisson) {
        g->counts = hb_rows_new(model->data.count);
        for (size_t i = 0; i < model->data.count; i++)
            g->counts[i] = (float)model->data.values[i];
    }
    if (model->prior.nonnegative) {
        hb_model *linear = &g->linear;
        linear->typical = NULL;
        linear->stand_in = (hb_stand_in){0};
        linear->prior.nonnegative = false;
        linear->likelihood.distribution = &hb_normal;
        linear->data.exposures = NULL;
        HB_TRY(hb_model_complete(linear, NULL, err));
    }
    g->typical = g_new(hb_local, 1);
    *g->typical = (hb_local){g, g->linear.typical};
    HB_TRY(complete_local(g->typical, err));
    return hb_local_find_columns(g->typical, (hb_stage){progress, "setting up", 0}, err);
}

void hb_graph_free(hb_graph *g)
{
    if (!g)
        return;
    hb_local_free(g->typical);
    if (g->linear.typical != g->model->typical)
        hb_problem_free(g->linear.typical);
    g_free(g->links);
    g_free(g->ends[0]);
    g_free(g->ends[1]);
    g_aligned_free(g->counts);
    g_free(g);
}

HB_VECTORISED static void differences(size_t edges, const int *to, const int *from, double factor,
                                      const double *x, double *out)
{
#pragma omp simd
    for (size_t e = 0; e < edges; e++)
        out[e] = factor * (x[to[e]] - x[from[e]]);
}

void hb_graph_differences(const hb_graph *graph, double factor, const double *x, double *out)
{
    differences(graph->edges, graph->ends[0], graph->ends[1], factor, x, out);
}

hb_status hb_local_new(const hb_graph *graph, const double *learned, hb_local **local,
                       hb_error *err)
{
    *local = g_new(hb_local, 1);
    **local = (hb_local){graph};
    HB_TRY(hb_model_at_ratios(&graph->linear, learned, true, &(*local)->problem, err));
    return complete_local(*local, err);
}

hb_status hb_local_find_columns(hb_local *local, hb_stage stage, hb_error *err)
{
    const hb_local *typical = local->graph->typical;
    if (!typical->columns || typical->problem->data.map != local->problem->data.map ||
        typical->problem->noise != local->problem->noise || local->graph->model->data.formulas)
        return hb_by_columns_new(local->G, stage, &local->columns, err);
    local->columns = hb_by_columns_keep(typical->columns);
    return HB_OK;
}

void hb_local_free(hb_local *local)
{
    if (!local)
        return;
    if (local->problem != local->graph->linear.typical)
        hb_problem_free(local->problem);
    hb_operator_release(local->G);
    g_free(local->origin);
    g_free(local->floors);
    hb_by_columns_release(local->columns);
    g_free(local);
}

static double *floored(const hb_local *local, const double *x)
{
    double *cut = g_new(double, local->graph->unknowns);
    for (size_t j = 0; j < local->graph->unknowns; j++)
        cut[j] = MAX(x[j], local->floors[j]);
    return cut;
}

void hb_local_predict(const hb_local *local, const double *x, double *t)
{
    g_autofree double *cut = floored(local, x);
    hb_operator_apply(local->G, false, 1, cut, t);
    cblas_daxpy(local->G->rows, 1, local->origin, 1, t, 1);
}

/* Turns a linear predictor into new measurements, or into the data's means. */
static void measure(const hb_graph *g, const hb_predictor *predictor, double sigma, hb_rng *rng,
                    double *out)
{
    const double *exposures =
        (predictor->is_data ? &g->model->data : &g->model->targets)->exposures;
    for (size_t i = 0; i < predictor->map->rows; i++) {
        out[i] *= exposures ? exposures[i] : 1;
        if (predictor->noise)
            out[i] = g->counts ? hb_poisson.draw((hb_datum){0}, log(fmax(out[i], 1e-300)), rng)
                               : out[i] + sqrt(predictor->noise[i] / sigma) * hb_rng_normal(rng);
    }
}

void hb_local_targets(const hb_local *local, const double *x, double sigma, hb_rng *rng,
                      double *out)
{
    const hb_problem *problem = local->problem;
    const hb_model *model = local->graph->model;
    const size_t p = problem->flat_count;
    g_autofree double *cut = floored(local, x), *beta = g_new0(double, p + 1);
    for (size_t k = 0; k < model->fixed_effects->len; k++)
        beta[column_of_coefficient(model, k)] = x[problem->prior->size + k];
    for (size_t v = 0; v < (rng ? problem->predictor_count : 1); v++) {
        const hb_predictor *predictor = &problem->predictors[v];
        hb_predictor_evaluate(predictor, cut, p, beta, out);
        for (size_t j = 0; v == 0 && j < predictor->map->rows; j++)
            out[j] = x[j] > local->floors[j] ? out[j] : 0; /* Whatever the rounding. */
        if (predictor->noise || predictor->is_data)
            measure(local->graph, predictor, sigma, rng, out);
        out += predictor->map->rows;
    }
    if (rng)
        memcpy(out, beta, p * sizeof *beta);
}

void hb_local_unknowns(const hb_local *local, const double *u, const double *beta, double *x)
{
    const hb_model *model = local->graph->model;
    const hb_predictor *field = &local->problem->predictors[0];
    const size_t nodes = field->map->rows;
    g_autofree double *scales = hb_operator_sums(field->map, false);
    memset(x, 0, local->graph->unknowns * sizeof *x);
    memcpy(x, u, nodes * sizeof *x);
    for (size_t k = 0; k < model->fixed_effects->len; k++) {
        const size_t column = column_of_coefficient(model, k);
        x[local->problem->prior->size + k] = beta[column];
        cblas_daxpy(nodes, -beta[column], field->flat + column * nodes, 1, x, 1);
    }
    for (size_t j = 0; j < nodes; j++)
        x[j] = scales[j] > 0 ? (x[j] - field->offset[j]) / scales[j] : 0;
}
