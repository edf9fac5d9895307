/* A Gaussian prior, matrix-free. The latent coordinates are xi ~ N(0, I / delta), with w = R xi, so
 * that the posterior precision is delta I + sigma (J R)^T J R. A move is an independent draw, by
 * conjugate gradients from the one before. */
#include <cblas.h>
#include <math.h>

#include "domain/filter.h"
#include "linalg/cg.h"
#include "solver/schwarz.h"
#include "solver/type.h"

typedef struct {
    const hb_whitened *data;
    size_t size;
    /* The diagonal of (J R)^T J R: nearly all of it if xi are a blurred image's modes. */
    double *b;
    hb_schwarz *schwarz; /* May be NULL. */
} iterative;

typedef struct {
    const iterative *self;
    double sigma, delta;
    const hb_cholesky *factor; /* Schwarz's, or NULL. */
} equations;

/* The prior's modes precondition a blur well, and anything else badly: up to three times worse than
 * is counted here. A step with Schwarz's factor costs about two without. Monte Carlo error in the
 * summaries triples the handicap. */
static hb_estimate estimate(const hb_problem *problem, const hb_workload *workload)
{
    const hb_operator *H = problem->data.map, *root = problem->prior->root;
    if (workload->prior_varies && hb_operator_matrix(root) && !hb_operator_is_diagonal(root))
        return (hb_estimate){
            .obstacle = "the rank of the prior's matrix may change with a learned parameter"};
    const bool blur = hb_filter_of(root) && H->rows == H->columns;
    const double border = blur ? 0 : hb_schwarz_entries(problem);
    const double steps = blur ? 25 : border ? 50 : 130;
    g_autoptr(hb_operator) B = hb_problem_whitened_root(problem);
    return (hb_estimate){.seconds = (workload->moves * steps * 2 + HB_DIAGONAL_PROBES) * B->cost /
                                    HB_OPERATIONS_A_SECOND,
                         .bytes = 100 * border * workload->chains,
                         .handicap = blur || border ? 2 : 8};
}

static hb_status create(const hb_system *system, void **created, hb_traits *traits, hb_error *err)
{
    const hb_whitened *data = system->whitened;
    const hb_operator *root = system->problem->prior->root;
    iterative *self = *created = g_new(iterative, 1);
    /* In any other basis the diagonal would only spoil the cluster of eigenvalues at delta. */
    *self = (iterative){data, root->columns,
                        .b = hb_filter_of(root) ? hb_whitened_diagonal(data, data->B)
                                                : g_new0(double, root->columns)};
    *traits = (hb_traits){.rank = self->size,
                          .latent_count = self->size,
                          .diagonal = hb_filter_of(root) ? self->b : NULL};
    return hb_schwarz_new(system->problem, &self->schwarz, err);
}

static void destroy(void *solver)
{
    iterative *self = solver;
    g_free(self->b);
    hb_schwarz_free(self->schwarz);
    g_free(self);
}

static void multiply(const void *context, const double *in, double *out)
{
    const equations *e = context;
    hb_whitened_normal(e->self->data, e->self->data->B, e->sigma, in, out);
    cblas_daxpy(e->self->size, e->delta, in, 1, out, 1);
}

static void precondition(const void *context, double *x)
{
    const equations *e = context;
    const size_t n = e->self->size;
    const double *b = e->self->b, sigma = e->sigma, delta = e->delta;
    g_autofree double *given = e->factor ? g_memdup2(x, n * sizeof *x) : NULL;
#pragma omp simd
    for (size_t k = 0; k < n; k++)
        x[k] /= delta + sigma * b[k];
    if (e->factor)
        hb_schwarz_add(e->self->schwarz, e->factor, given, x);
}

/* No eigenvalue of the precision is below delta. */
static double bound(const void *context, const double *r)
{
    const equations *e = context;
    return cblas_ddot(e->self->size, r, 1, r, 1) / e->delta;
}

static hb_status move(const void *solver, hb_state *state, G_GNUC_UNUSED const double *weights,
                      hb_error *err)
{
    const iterative *self = solver;
    const hb_operator *root = self->data->problem->prior->root;
    const size_t n = self->size;
    g_autoptr(hb_cholesky) factor = NULL;
    if (self->schwarz)
        HB_TRY(hb_schwarz_factor(self->schwarz, state->sigma, state->delta, &factor, err));
    const equations e = {self, state->sigma, state->delta, factor};
    double *xi = state->w + root->rows;
    g_autofree double *residual = g_new(double, n), *z = g_new(double, n);
    hb_whitened_perturbed(self->data, self->data->B, e.sigma, xi, &state->rng, residual);
    hb_rng_normals(&state->rng, n, z);
    cblas_daxpy(n, sqrt(e.delta), z, 1, residual, 1);
    cblas_daxpy(n, -e.delta, xi, 1, residual, 1);
    HB_TRY(hb_cg_solve(&(hb_cg_system){n, &e, multiply, precondition, bound}, residual, xi,
                       &state->effort, err));
    hb_operator_apply(root, false, 1, xi, state->w);
    state->sums.prior = cblas_ddot(n, xi, 1, xi, 1);
    return HB_OK;
}

const hb_solver_type hb_solver_iterative = {"iterative", HB_GAUSSIAN, estimate,
                                            create,      destroy,     .move = move};
