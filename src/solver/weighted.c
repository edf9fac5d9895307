/* A prior of differences, given its weights: the posterior precision is sigma J^T J + D^T W D, with
 * W = delta omega.
 *
 * A move is an independent draw by conjugate gradients, preconditioned by a Cholesky factor: of
 * that matrix, dense or sparse, so that a step or two suffice; or, on the iterative row, of it with
 * only the diagonal of J^T J. The steps also repair what weights of very different sizes do to a
 * factor. Where rounding cannot matter, a dense factor gives the draw at once, as one step. */
#include <cblas.h>
#include <gsl/gsl_statistics_double.h>
#include <lapacke.h>
#include <math.h>
#include <string.h>

#include "base/cholesky.h"
#include "base/norm.h"
#include "base/sparse_algebra.h"
#include "domain/filter.h"
#include "linalg/cg.h"
#include "solver/type.h"

enum { MOST_DENSE = 4096, MOST_PRODUCTS = 1 << 28, TYPICAL_STEPS = 100, BLOCK = 64 };

static const double rounding = 1e-14;

typedef struct {
    const hb_whitened *data;
    const hb_matrix *D;
    hb_matrix *gram;       /* What stands for J^T J; if sparse, its pattern covers D^T D. */
    hb_analysis *analysis; /* Of that pattern. */
    double *linear_term;   /* J^T d, if dense. */
} weighted;

/* The equations at one sigma and W. */
typedef struct {
    const weighted *self;
    double sigma;
    double *weights;     /* W */
    hb_matrix matrix;    /* Has the gram's pattern; if dense, it becomes its own factor. */
    hb_cholesky *factor; /* If sparse. */
    double *edges, *nodes;
} equations;

static void equations_clear(equations *e)
{
    g_free(e->weights);
    g_free(e->matrix.value);
    hb_cholesky_free(e->factor);
    g_free(e->edges);
    g_free(e->nodes);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(equations, equations_clear)

/* J^T J, made definite along the prior's flat direction, which the data then lack. */
static hb_matrix *dense_gram(const hb_whitened *data)
{
    const hb_gaussian *prior = data->problem->prior;
    const size_t n = prior->size;
    hb_matrix *gram = hb_matrix_dense(n, n);
    g_autofree double *images = g_new(double, BLOCK * data->rows);
    for (size_t first = 0; first < n; first += BLOCK) {
        const size_t count = MIN(BLOCK, n - first);
        g_autofree double *units = hb_unit_vectors(n, first, count);
        hb_operator_apply(data->G, false, count, units, images);
        hb_project_out(data->rows, data->flat_count, data->Q, count, images);
        hb_operator_apply(data->G, true, count, images, gram->value + first * n);
    }
    if (prior->flat_count)
        cblas_dger(CblasColMajor, n, n, hb_norm1(n, gram->value, n + 1) / n, prior->flat, 1,
                   prior->flat, 1, gram->value, n);
    return gram;
}

/* J^T J without the projection, which changes it by a matrix of rank p; or NULL. */
static hb_matrix *sparse_gram(const hb_operator *G)
{
    hb_sparsity shape;
    if (!hb_operator_sparsity(G, &shape) || (shape.matrix && !shape.matrix->start))
        return NULL;
    const double length =
        shape.points * (shape.matrix ? (double)hb_matrix_stored(shape.matrix) / G->rows : 1);
    if (length * length * G->rows > MOST_PRODUCTS)
        return NULL;
    g_autoptr(hb_matrix) entries = hb_operator_to_sparse(G, NULL);
    return hb_sparse_gram(entries);
}

/* Widens a sparse gram to the pattern of D^T D, and analyses that. */
static hb_status analyse(weighted *self, const hb_matrix *gram, hb_error *err)
{
    g_autoptr(hb_matrix) links = hb_sparse_gram(self->D);
    self->gram = hb_sparse_sum(1, gram, 0, links);
    return hb_analysis_new(self->gram, &self->analysis, err);
}

static void destroy(void *solver)
{
    weighted *self = solver;
    hb_matrix_free(self->gram);
    hb_analysis_free(self->analysis);
    g_free(self->linear_term);
    g_free(self);
}
G_DEFINE_AUTOPTR_CLEANUP_FUNC(weighted, destroy)

/* The set-up and a draw take so many products with the map; `factor` is the rest of a draw's cost.
 */
static hb_estimate estimate(const hb_problem *problem, const hb_workload *workload, double setup,
                            double factor, double steps, double entries)
{
    const double edges = hb_gaussian_leading(problem->prior)->D->rows;
    if (edges == 0)
        return (hb_estimate){.obstacle = "a grid of one node has no differences",
                             .remedy = "raise domain.points"};
    const double products =
        2 * problem->data.map->cost + 2 * hb_transform_cost(problem->prior->size);
    const double cost = setup * products +
                        workload->moves * ((1 + 2 * workload->learns) * factor + steps * products);
    return (hb_estimate){.seconds = cost / HB_OPERATIONS_A_SECOND + 2e-7 * workload->moves * edges,
                         .bytes = 16 * entries * workload->chains};
}

static hb_estimate estimate_dense(const hb_problem *problem, const hb_workload *workload)
{
    const double n = problem->prior->size;
    if (n > MOST_DENSE)
        return (hb_estimate){.obstacle = "under prior.differences it takes at most 4096 unknowns"};
    return estimate(problem, workload, n, n * n * (n / 3 + 30), 1, n * n);
}

static hb_estimate estimate_from_pattern(const hb_problem *problem, const hb_workload *workload,
                                         const hb_matrix *gram, double setup, double steps)
{
    g_autoptr(weighted) self = g_new(weighted, 1);
    *self = (weighted){.D = problem->prior->D};
    hb_error unused;
    if (!gram || analyse(self, gram, &unused) != HB_OK)
        return (hb_estimate){.obstacle = "the data's precision is not sparse enough"};
    const hb_fill fill = hb_analysis_fill(self->analysis);
    return estimate(problem, workload, setup,
                    3 * fill.operations + (500 + 80 * steps) * fill.entries, steps,
                    fill.entries + hb_matrix_stored(self->gram));
}

static hb_estimate estimate_sparse(const hb_problem *problem, const hb_workload *workload)
{
    g_autoptr(hb_operator) G = hb_problem_whitened_map(problem);
    g_autoptr(hb_matrix) gram = sparse_gram(G);
    return estimate_from_pattern(problem, workload, gram, 1, 1.0 + problem->flat_count);
}

static hb_estimate estimate_iterative(const hb_problem *problem, const hb_workload *workload)
{
    g_autofree double *zeros = g_new0(double, problem->prior->size);
    g_autoptr(hb_matrix) gram = hb_sparse_diagonal(problem->prior->size, zeros);
    return estimate_from_pattern(problem, workload, gram, HB_DIAGONAL_PROBES, TYPICAL_STEPS);
}

static weighted *begin(const hb_system *system, void **created, hb_traits *traits)
{
    weighted *self = *created = g_new(weighted, 1);
    *self = (weighted){system->whitened, .D = system->problem->prior->D};
    traits->rank = system->problem->prior->rank;
    return self;
}

static hb_status create_dense(const hb_system *system, void **created, hb_traits *traits,
                              G_GNUC_UNUSED hb_error *err)
{
    weighted *self = begin(system, created, traits);
    self->gram = dense_gram(self->data);
    self->linear_term = g_new(double, self->D->columns);
    hb_whitened_apply(self->data, self->data->G, true, self->data->d, self->linear_term);
    return HB_OK;
}

static hb_status create_sparse(const hb_system *system, void **created, hb_traits *traits,
                               hb_error *err)
{
    g_autoptr(hb_matrix) gram = sparse_gram(system->whitened->G);
    return gram ? analyse(begin(system, created, traits), gram, err)
                : hb_reject(err, HB_NOWHERE, "the forward operator is not sparse");
}

static hb_status create_iterative(const hb_system *system, void **created, hb_traits *traits,
                                  hb_error *err)
{
    g_autofree double *diagonal = hb_whitened_diagonal(system->whitened, system->whitened->G);
    g_autoptr(hb_matrix) gram = hb_sparse_diagonal(system->problem->prior->size, diagonal);
    return analyse(begin(system, created, traits), gram, err);
}

/* An entry that is known to be stored. */
static double *entry_at(const hb_matrix *a, size_t i, int j)
{
    if (!a->start)
        return a->value + i * a->columns + j;
    size_t k = a->start[i];
    while (a->index[k] != j)
        k++;
    return a->value + k;
}

/* Fills in the equations, adding `pin` to the first entry. The diagonal is raised by a few
 * roundings, so that no weight can make a pivot vanish. */
static hb_status factorise(const weighted *self, double sigma, double delta, const double *omega,
                           double pin, equations *e, hb_error *err)
{
    const size_t n = self->D->columns, count = self->D->rows, stored = hb_matrix_stored(self->gram);
    *e = (equations){self,
                     sigma,
                     g_memdup2(omega, count * sizeof *omega),
                     *self->gram,
                     NULL,
                     g_new(double, count),
                     g_new(double, n)};
    cblas_dscal(count, delta, e->weights, 1);
    e->matrix.value = g_memdup2(self->gram->value, stored * sizeof(double));
    cblas_dscal(stored, sigma, e->matrix.value, 1);
    e->matrix.value[0] += pin;
    for (size_t edge = 0; edge < self->D->rows; edge++) {
        const hb_row row = hb_matrix_row(self->D, edge);
        for (size_t a = 0; a < row.count; a++)
            for (size_t b = 0; b < row.count; b++)
                *entry_at(&e->matrix, hb_row_column(row, a), (int)hb_row_column(row, b)) +=
                    e->weights[edge] * (a == b ? 1 + rounding : -1);
    }
    bool definite;
    if (self->analysis)
        HB_TRY(hb_cholesky_factor(self->analysis, &e->matrix, &e->factor, &definite, err));
    else
        definite = LAPACKE_dpotrf_work(LAPACK_COL_MAJOR, 'L', n, e->matrix.value, n) == 0;
    if (definite)
        return HB_OK;
    hb_fail(err, HB_NOWHERE, "at sigma = %.3g, rounding hides the prior", e->sigma);
    return hb_hint(err, "give noise.sd a number or a larger lower limit");
}

static void solve_dense(const equations *e, CBLAS_TRANSPOSE side, double *x)
{
    const size_t n = e->matrix.rows;
    cblas_dtrsv(CblasColMajor, CblasLower, side, CblasNonUnit, n, e->matrix.value, n, x, 1);
}

static void solve(const equations *e, double *x)
{
    if (e->factor) {
        hb_cholesky_solve(e->factor, 1, x);
    } else {
        solve_dense(e, CblasNoTrans, x);
        solve_dense(e, CblasTrans, x);
    }
}

static void precondition(const void *context, double *x)
{
    const equations *e = context;
    const size_t n = e->matrix.rows;
    solve(e, x);
    const hb_gaussian *prior = e->self->data->problem->prior;
    hb_project_out(n, prior->flat_count, prior->flat, 1, x);
}

/* out += D^T edges */
static void add_divergence(const equations *e, double *out)
{
    hb_matrix_apply(e->self->D, true, 1, e->edges, e->nodes);
    cblas_daxpy(e->matrix.rows, 1, e->nodes, 1, out, 1);
}

static void multiply(const void *context, const double *in, double *out)
{
    const equations *e = context;
    hb_whitened_normal(e->self->data, e->self->data->G, e->sigma, in, out);
    hb_matrix_apply(e->self->D, false, 1, in, e->edges);
    for (size_t edge = 0; edge < e->self->D->rows; edge++)
        e->edges[edge] *= e->weights[edge];
    add_divergence(e, out);
}

/* r^T A^-1 r <= r^T (D^T W D)^+ r <= sum f^2 / W for any flow f with D^T f = r (Thomson's
 * principle), such as D (D^T D)^+ r = D C0 r / 2, or D C0 r for group effects. */
static double bound(const void *context, const double *r)
{
    const equations *e = context;
    const hb_gaussian *prior = e->self->data->problem->prior;
    g_autofree double *half = g_new(double, prior->size);
    hb_operator_apply(prior->root, true, 1, r, half);
    hb_operator_apply(prior->root, false, 1, half, e->nodes);
    hb_matrix_apply(e->self->D, false, 1, e->nodes, e->edges);
    const size_t edges = hb_gaussian_leading(prior)->D->rows;
    double sum = 0;
    for (size_t edge = 0; edge < e->self->D->rows; edge++)
        sum += (edge < edges ? 0.25 : 1) * e->edges[edge] * e->edges[edge] / e->weights[edge];
    return sum;
}

/* The dense factor is that of A + E, with |E| below about rounding trace(A). That moves a draw by
 * at most |E| |A^-1| sqrt(sigma |d|^2 + n) standard deviations. Off the flat direction A^-1 is at
 * most (D^T D)^+ / min W, and along it about n / trace(sigma J^T J). */
static double factor_error(const equations *e)
{
    const hb_whitened *data = e->self->data;
    const hb_gaussian *prior = data->problem->prior;
    const size_t n = prior->size, count = e->self->D->rows;
    const double seen = e->sigma * hb_norm1(n, e->self->gram->value, n + 1);
    const double trace = seen + 2 * hb_norm1(count, e->weights, 1);
    const hb_gaussian *field = hb_gaussian_leading(prior);
    const double sd = fmax(gsl_stats_max(hb_filter_of(field->root)->gains, 1, field->size),
                           (field != prior) * G_SQRT2);
    const double variance =
        fmax(sd * sd / 2 / gsl_stats_min(e->weights, 1, count), prior->flat_count * n / seen);
    return rounding * trace * variance *
           sqrt(e->sigma * cblas_ddot(data->rows, data->d, 1, data->d, 1) + n);
}

/* w = L^-T (L^-1 sigma J^T d + z), for the dense factor L and white z. */
static void draw_from_factor(const equations *e, hb_rng *rng, double *w)
{
    const hb_gaussian *prior = e->self->data->problem->prior;
    const size_t n = prior->size;
    memcpy(e->nodes, e->self->linear_term, n * sizeof *w);
    solve_dense(e, CblasNoTrans, e->nodes);
    hb_rng_normals(rng, n, w);
    cblas_daxpy(n, e->sigma, e->nodes, 1, w, 1);
    solve_dense(e, CblasTrans, w);
    hb_project_out(n, prior->flat_count, prior->flat, 1, w);
}

static hb_status move(const void *solver, hb_state *state, const double *omega, hb_error *err)
{
    const weighted *self = solver;
    const size_t n = self->D->columns, count = self->D->rows;
    double *w = state->w;
    g_auto(equations) e = {0};
    HB_TRY(factorise(self, state->sigma, state->delta, omega, 0, &e, err));
    if (!e.factor && factor_error(&e) <= HB_CG_TOLERANCE) {
        draw_from_factor(&e, &state->rng, w);
        state->effort++;
        return HB_OK;
    }

    /* Nothing else holds w's flat part, which would grow from rounding as w is rescaled. */
    const hb_gaussian *prior = self->data->problem->prior;
    g_autofree double *z = g_new(double, count), *residual = g_new(double, n);
    hb_project_out(n, prior->flat_count, prior->flat, 1, w);
    hb_whitened_perturbed(self->data, self->data->G, e.sigma, w, &state->rng, residual);
    hb_matrix_apply(self->D, false, 1, w, e.edges);
    hb_rng_normals(&state->rng, count, z);
    for (size_t edge = 0; edge < count; edge++)
        e.edges[edge] = sqrt(e.weights[edge]) * z[edge] - e.weights[edge] * e.edges[edge];
    add_divergence(&e, residual);
    return hb_cg_solve(&(hb_cg_system){n, &e, multiply, precondition, bound}, residual, w,
                       &state->effort, err);
}

/* The dense gram is J^T J + c f f^T for a flat f, and so has the eigenvalue c. */
static double dense_log_determinant(const equations *e)
{
    const hb_gaussian *prior = e->self->data->problem->prior;
    double sum = 0;
    for (size_t i = 0; i < prior->size; i++)
        sum += 2 * log(e->matrix.value[i * prior->size + i]);
    if (prior->flat_count == 0)
        return sum;
    hb_matrix_apply(e->self->gram, false, 1, prior->flat, e->nodes);
    return sum - log(cblas_ddot(prior->size, prior->flat, 1, e->nodes, 1));
}

/* As in sparse.c, d_i^T S^-1 d_j = r_i . r_j + w_i^T Q w_j for the means w and residuals r. The
 * sparse row makes Q definite by pinning the first node. The dense one has J for G, which leaves f
 * and g as they are. */
static hb_status integrate(void *solver, G_GNUC_UNUSED int thread, double lambda,
                           const double *omega, double *gram, double *log_determinant,
                           hb_error *err)
{
    const weighted *self = solver;
    const hb_whitened *data = self->data;
    const hb_gaussian *prior = data->problem->prior;
    const size_t n = prior->size, rows = data->rows, count = self->D->rows,
                 nrhs = data->flat_count + 1;
    const size_t projected = self->analysis ? 0 : data->flat_count, length = rows + count + 1;
    const double pin = self->analysis && prior->flat_count ? lambda : 0;
    g_auto(equations) e = {0};
    HB_TRY(factorise(self, 1, lambda, omega, pin, &e, err));
    g_autofree double *roots = g_new(double, (nrhs * length));
    for (size_t j = 0; j < nrhs; j++) {
        const double *d = data->Q + j * rows;
        double *r = roots + j * length, *w = e.nodes;
        memcpy(r, d, rows * sizeof *r);
        hb_project_out(rows, projected, data->Q, 1, r);
        hb_operator_apply(data->G, true, 1, r, w);
        solve(&e, w);
        hb_operator_apply(data->G, false, 1, w, r);
        hb_project_out(rows, projected, data->Q, 1, r);
        cblas_daxpy(rows, -1, d, 1, r, 1);
        hb_matrix_apply(self->D, false, 1, w, r + rows);
        for (size_t edge = 0; edge < count; edge++)
            r[rows + edge] *= sqrt(e.weights[edge]);
        r[rows + count] = sqrt(pin) * w[0];
    }
    cblas_dgemm(CblasColMajor, CblasTrans, CblasNoTrans, nrhs, nrhs, length, 1, roots, length,
                roots, length, 0, gram, nrhs);
    if (log_determinant)
        *log_determinant = e.factor ? hb_cholesky_log_determinant(e.factor) - n * log(lambda)
                                    : dense_log_determinant(&e) - prior->rank * log(lambda);
    return HB_OK;
}

const hb_solver_type hb_solver_weighted_dense = {
    "dense", HB_DIFFERENCES, estimate_dense, create_dense, destroy, integrate, .move = move};
const hb_solver_type hb_solver_weighted_sparse = {
    "sparse", HB_DIFFERENCES, estimate_sparse, create_sparse, destroy, integrate, .move = move};
const hb_solver_type hb_solver_weighted_iterative = {
    "iterative", HB_DIFFERENCES, estimate_iterative, create_iterative, destroy, .move = move};
