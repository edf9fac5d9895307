/* The law given very many data, by Vecchia's approximation with the data ordered first (Katzfuss
 * et al., 2020). The sites follow in max-min order, each conditioned on its neighbours among the
 * data and among the earlier sites:
 *
 *     w = B w + (data's part) + sd xi,    so that    Cov(w | data) = R R^T,    R = (I - B)^-1 sd.
 *
 * That is a problem with a root and no data, and its covariance is never indefinite. */
#include <cblas.h>
#include <string.h>

#include "base/norm.h"
#include "base/simd.h"
#include "design/conditional.h"
#include "kernel/validity.h"
#include "solver/ordering.h"
#include "solver/type.h"

enum { EARLIER = 32, WIDTH = 16, CHUNK = 256 };

/* Sites are known by their ranks. A missing neighbour is site 0, with no weight. */
typedef struct {
    size_t size;
    uint32_t *near;
    double *B, *sd;
    double *variances; /* The diagonal of R R^T. */
} factor;

static void destroy(void *self)
{
    factor *f = self;
    g_free(f->near);
    g_free(f->B);
    g_free(f->sd);
    g_free(f->variances);
    g_free(f);
}

/* x = R x or R^T x, for `width` vectors that are interleaved. */
HB_INLINE void substitute(const factor *f, bool transposed, size_t width, double *x)
{
    for (size_t step = 0; step < f->size; step++) {
        const size_t i = transposed ? f->size - 1 - step : step;
        double own[WIDTH], size = 0;
        for (size_t l = 0; l < width; l++) {
            own[l] = x[i * width + l] * (transposed ? 1 : f->sd[i]);
            size += transposed ? fabs(own[l]) : 1;
        }
        for (size_t k = i * EARLIER; size > 1e-200 && k < (i + 1) * EARLIER; k++) {
            double *other = x + f->near[k] * width, *to = transposed ? other : own;
            const double *from = transposed ? own : other, weight = f->B[k];
#pragma omp simd
            for (size_t l = 0; l < width; l++)
                to[l] += weight * from[l];
        }
        for (size_t l = 0; l < width; l++)
            x[i * width + l] = own[l] * (transposed ? f->sd[i] : 1);
    }
}

HB_VECTORISED static void multiply(const factor *f, bool transposed, size_t width, double *x)
{
    if (width == 1)
        transposed ? substitute(f, true, 1, x) : substitute(f, false, 1, x);
    else
        transposed ? substitute(f, true, WIDTH, x) : substitute(f, false, WIDTH, x);
}

static void apply(const hb_operator *op, bool transposed, size_t count, const double *in,
                  double *out)
{
    const size_t n = op->rows, width = count == 1 ? 1 : WIDTH;
    g_autofree double *x = g_new0(double, (n * width));
    for (size_t first = 0; first < count; first += width) {
        const size_t now = MIN(width, count - first);
        cblas_domatcopy(CblasColMajor, CblasTrans, n, now, 1, in + first * n, n, x, width);
        multiply(op->self, transposed, width, x);
        cblas_domatcopy(CblasColMajor, CblasTrans, now, n, 1, x, width, out + first * n, n);
    }
}

/* Only a selection ever comes after R. */
static bool row_squares(const hb_operator *outer, const hb_operator *op, const double *weights,
                        double *out)
{
    return !weights && hb_operator_quick_row_squares(outer, ((factor *)op->self)->variances, out);
}

/* A row of R reaches few sites, once those that add less than rounding are dropped. */
static void find_variances(factor *f)
{
    g_autofree double *x = g_new0(double, f->size);
    for (size_t i = 0; i < f->size; i++) {
        const double negligible = 1e-20 * f->sd[i] * f->sd[i];
        double sum = 0;
        x[i] = f->variances[i] = 1;
        for (size_t j = i + 1; j-- > 0;) {
            const double reach = x[j];
            if (reach == 0)
                continue;
            x[j] = 0;
            sum += reach * reach * f->sd[j] * f->sd[j];
            if (j == i || reach * reach * f->variances[j] > negligible)
                for (size_t k = j * EARLIER; k < (j + 1) * EARLIER; k++)
                    x[f->near[k]] += reach * f->B[k];
        }
        f->variances[i] = sum;
    }
}

static uint32_t *earlier_neighbours(const hb_tree *tree)
{
    uint32_t *found = g_new(uint32_t, (tree->count * EARLIER));
    double guess = 0, place[HB_TREE_AXES];
    for (size_t i = 0; i < tree->count; i++) {
        hb_tree_place(tree, i, place);
        hb_tree_search(tree, place, tree->rank[i], 0, EARLIER, &guess, found + i * EARLIER);
    }
    return found;
}

/* The evidence is the data's sites and then the tree's, each with their silent one. A site that
 * repeats another would be singular, so each has a white term far below the noise. */
static hb_operator *root_of(const hb_problem *problem, double lambda, const hb_points *places,
                            const hb_tree *tree)
{
    const hb_ordering *o = problem->ordering;
    const size_t n = tree->count, first = o->sites.count + 1, from_data = o->targets.m,
                 m = from_data + EARLIER, total = first + n + 1, dimension = places->dimension;
    g_autofree double *gains = hb_data_gains(problem), *x = g_new0(double, (dimension * total));
    double *pooled = hb_ordering_noise(o, problem->data.map->rows, gains);
    const double least = lambda * pooled[cblas_idamin(first, pooled, 1)];
    g_autofree double *noise = g_renew(double, pooled, total);
    const double *all[HB_TREE_AXES], *own[HB_TREE_AXES];
    for (size_t d = 0; d < dimension; d++) {
        all[d] = memcpy(x + d * total, o->sites.axes[d], first * sizeof *x);
        own[d] = all[d] + first;
        for (size_t i = 0; i <= n; i++)
            x[d * total + first + i] = places->axes[d][tree->original[i % n]];
    }
    hb_kernel_diagonal(problem->prior->kernel, &(hb_points){n, dimension, own}, noise + first);
    for (double *v = noise + first; v < noise + first + n; v++)
        *v = (1e-7 * fmin(*v, least) + 1e-12 * *v + 1e-300) / lambda;
    noise[total - 1] = noise[first - 1];
    const hb_evidence evidence = {
        problem->prior->kernel, {total, dimension, all}, noise, lambda, m};

    factor *f = g_new(factor, 1);
    *f = (factor){n, g_new0(uint32_t, (n * EARLIER)), g_new0(double, (n * EARLIER)),
                  g_new(double, n), g_new(double, n)};
    g_autofree uint32_t *earlier = earlier_neighbours(tree), *found = g_new(uint32_t, (CHUNK * m)),
                        *near = g_new(uint32_t, (CHUNK * m));
    g_autofree double *weights = g_new(double, (CHUNK * m));
    for (size_t done = 0; done < n; done += CHUNK) {
        const hb_points some = {MIN(CHUNK, n - done), dimension, own};
        for (size_t d = 0; d < dimension; d++)
            own[d] = all[d] + first + done;
        hb_ordering_search(o, &some, from_data, found);
        for (size_t k = 0; k < some.count; k++) {
            memcpy(near + k * m, found + k * from_data, from_data * sizeof *near);
            for (size_t j = 0; j < EARLIER; j++)
                near[k * m + from_data + j] = first + earlier[(done + k) * EARLIER + j];
        }
        double variances[CHUNK];
        hb_conditionals(&evidence, &some, near, some.count, NULL, weights, variances);
        for (size_t k = 0, i = done; k < some.count; k++, i++) {
            const size_t rank = tree->rank[i];
            f->sd[rank] = sqrt(variances[k] + lambda * noise[first + i]);
            for (size_t j = 0; j < EARLIER; j++) {
                const size_t other = earlier[i * EARLIER + j];
                f->near[rank * EARLIER + j] = other < n ? tree->rank[other] : 0;
                f->B[rank * EARLIER + j] = other < n ? weights[k * m + from_data + j] : 0;
            }
        }
    }
    find_variances(f);
    static const hb_operator_type type = {apply, destroy, .row_squares = row_squares};
    return hb_operator_new((hb_operator){&type, n, n, HB_NEIGHBOUR_COST * n, f, true});
}

/* The predictors' rows of X lose what the data predict of them. What the data tell of the
 * coefficients, X^T S^-1 X = V diag(e) V^T, is kept as p observations sqrt(e) V^T of those alone.
 */
static hb_status explain_flat(const hb_problem *problem, double lambda, double *seen, hb_error *err)
{
    const hb_predictor *predictors = problem->predictors;
    const size_t p = problem->flat_count, targets = hb_problem_targets(problem);
    g_autofree double *X = g_new(double, p * problem->data.map->rows), *V = g_new(double, (p * p)),
                      *e = g_new(double, p), *means = g_new(double, (p * targets)),
                      *variances = g_new(double, targets);
    hb_operator_apply(problem->noise->whiten, false, p, problem->data.flat, X);
    const hb_solver_type *type = &hb_solver_vecchia;
    const hb_system system = {problem, p, X, 1, HB_EVERYTHING};
    void *solver = NULL;
    hb_status status = type->create(&system, &solver, &(hb_traits){0}, err);
    if (status == HB_OK)
        status = type->integrate(solver, 0, lambda, NULL, V, NULL, err);
    if (status == HB_OK)
        status = type->moments(solver, 1, &lambda, means, variances, err);
    type->destroy(solver);
    HB_TRY(status);
    for (size_t v = 0, first = 0; v < problem->predictor_count; first += predictors[v++].map->rows)
        for (size_t a = 0, rows = predictors[v].map->rows; a < p; a++)
            cblas_daxpy(rows, -1, means + a * targets + first, 1, predictors[v].flat + a * rows, 1);
    /* Columns of unlike sizes are balanced first. */
    g_autofree double *sizes = g_new(double, p);
    for (size_t a = 0; a < p; a++)
        sizes[a] = sqrt(V[a * p + a]) + 1e-150;
    for (size_t at = 0; at < p * p; at++)
        V[at] /= sizes[at / p] * sizes[at % p];
    HB_TRY(hb_diagonalise(p, V, e, HB_NOWHERE, err));
    for (size_t a = 0; a < p; a++)
        for (size_t k = 0; k < p; k++)
            seen[a * p + k] = e[k] > 1e-14 * p ? sqrt(e[k]) * V[k * p + a] * sizes[a] : 0;
    return HB_OK;
}

/* A borrowed predictor, but for `flat`: the p columns of X and then the q of Z, which it loses. */
static hb_predictor with_effects_flat(const hb_predictor *predictor, size_t p, size_t q)
{
    const size_t rows = predictor->map->rows;
    hb_predictor wide = *predictor;
    wide.Z = NULL;
    wide.flat = g_new(double, (p + q) * rows + 1);
    cblas_dcopy(p * rows, predictor->flat, 1, wide.flat, 1);
    g_autofree double *units = hb_unit_vectors(q, 0, q);
    if (q > 0)
        hb_operator_apply(predictor->Z, false, q, units, wide.flat + p * rows);
    return wide;
}

/* The reverse, with the effects as unknowns after those that `map` takes. It takes over both. */
static hb_predictor with_effects_mapped(hb_matrix *map, double *flat, size_t p, size_t q)
{
    const size_t rows = map->rows;
    g_autoptr(hb_operator) field = hb_operator_of_matrix(map);
    if (q == 0)
        return (hb_predictor){hb_operator_keep(field), .flat = flat};
    hb_matrix *Z = hb_matrix_dense(rows, q);
    cblas_domatcopy(CblasColMajor, CblasTrans, rows, q, 1, flat + p * rows, rows, Z->value, q);
    g_autoptr(hb_operator) effects = hb_operator_of_matrix(Z);
    return (hb_predictor){hb_operator_beside(field, effects), .flat = flat};
}

/* The predictor's map from the ranked sites; its own begin at `first` among the tree's points. */
static hb_matrix *selection(const hb_predictor *predictor, const hb_tree *tree, size_t first)
{
    const size_t rows = predictor->map->rows;
    g_autofree double *scales = hb_operator_sums(predictor->map, false);
    g_autofree hb_entry *entries = g_new(hb_entry, rows);
    for (size_t i = 0; i < tree->count; i++) {
        const size_t row = tree->original[i] - first;
        if (row < rows)
            entries[row] = (hb_entry){(int)row, (int)tree->rank[i], scales[row]};
    }
    return hb_matrix_sparse(rows, tree->count, rows, entries);
}

bool hb_neighbours_can_condition(const hb_problem *problem)
{
    return problem->prior->kernel && !hb_kernel_is_checked(problem->prior->kernel, SIZE_MAX) &&
           !hb_solver_vecchia.estimate(problem, &(hb_workload){0}).obstacle;
}

hb_status hb_conditional_by_neighbours(const hb_design_problem *given, hb_conditional **result,
                                       hb_error *err)
{
    const size_t p = given->flat_count, q = given->data->Z ? given->data->Z->columns : 0, r = p + q;
    const double lambda = given->data_scale / given->scale;
    const hb_predictor *candidates = given->candidates,
                       *nodes = given->nodes ? given->nodes : candidates;
    const size_t apart = nodes == candidates || (nodes->on_nodes && candidates->on_nodes)
                             ? 0
                             : candidates->sites.rows;
    const size_t n = apart + nodes->sites.rows, dimension = nodes->sites.count;
    HB_TRY(hb_kernel_make_valid(given->prior->kernel, 0, NULL, err));
    HB_TRY(hb_design_afford(4.0 * r * (given->data->map->rows + n + r),
                            "the covariates' and groups' effects", given->place, err));
    hb_problem problem = {
        .prior = (hb_gaussian *)given->prior,
        .noise = (hb_noise *)given->data_noise,
        .flat_count = r,
        .data = with_effects_flat(given->data, p, q),
        .predictor_count = 2,
        .predictors = {with_effects_flat(candidates, p, q), with_effects_flat(nodes, p, q)}};
    g_autoptr(hb_ordering) ordering = hb_ordering_new(&problem, &problem, lambda, 0, 1);
    problem.ordering = ordering;

    g_autofree double *x = g_new(double, (dimension * n));
    const double *axes[HB_TREE_AXES];
    for (size_t d = 0; d < dimension; d++) {
        axes[d] = memcpy(x + d * n, candidates->sites.columns[d].values, apart * sizeof *x);
        memcpy(x + d * n + apart, nodes->sites.columns[d].values, (n - apart) * sizeof *x);
    }
    const hb_points places = {n, dimension, axes};
    g_autoptr(hb_tree) tree = hb_metric_tree(ordering->metrics, &places);
    g_autoptr(hb_operator) R = root_of(&problem, lambda, &places, tree),
                           root = hb_operator_extended(R, q);

    double *seen = g_new0(double, (r * r + 1));
    const hb_status status = r ? explain_flat(&problem, lambda, seen, err) : HB_OK;
    g_free(problem.data.flat);
    g_auto(hb_predictor) observed = with_effects_mapped(selection(candidates, tree, 0),
                                                        problem.predictors[0].flat, p, q),
                         field = with_effects_mapped(selection(nodes, tree, apart),
                                                     problem.predictors[1].flat, p, q),
                         data = with_effects_mapped(hb_matrix_sparse(r, n, 0, NULL), seen, p, q);
    HB_TRY(status);
    if (!isfinite(hb_norm1(n, ((factor *)R->self)->variances, 1)))
        return hb_design_reject_indefinite(given->place, err);
    g_autoptr(hb_noise) white = hb_noise_independent(r, NULL);
    return hb_conditional_new(&(hb_design_problem){hb_source_of_root, &(hb_gaussian){.root = root},
                                                   given->scale, &observed,
                                                   given->nodes ? &field : NULL, r ? &data : NULL,
                                                   p, given->covariate_count, given->noise, white,
                                                   given->data_scale, .place = given->place},
                              result, err);
}
