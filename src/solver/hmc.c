/* A Gaussian prior given u >= 0, matrix-free: Hamiltonian Monte Carlo whose leapfrog steps reflect
 * at the walls, made exact by a Metropolis test. Neal (2011), Handbook of MCMC, section 5.5.1. */
#include <cblas.h>
#include <math.h>
#include <string.h>

#include "domain/filter.h"
#include "solver/type.h"

/* A path lasts for about DURATION conditional standard deviations, if MOST_STEPS allow. */
enum { DURATION = 6, MOST_STEPS = 200, MOST_TRIES = 20 };

typedef struct {
    const hb_whitened *data;
    double *of_data, *of_prior; /* The diagonals of J^T J and Q, roughly, which make the masses. */
    double *linear_term;        /* J^T d */
    hb_operator *Q;             /* The prior's precision. */
} hmc;

static double *precision_diagonal(const hb_gaussian *prior)
{
    const hb_gaussian *field = hb_gaussian_leading(prior);
    g_autoptr(hb_operator) Q = field->precision(field).Q;
    const hb_matrix *entries = hb_operator_matrix(Q);
    const double mean = entries ? 0 : cblas_dasum(Q->rows, hb_filter_of(Q)->gains, 1) / Q->rows;
    double *diagonal = g_new(double, prior->size);
    for (size_t i = 0; i < prior->size; i++)
        diagonal[i] = i >= Q->rows ? 1 : entries ? hb_matrix_entry(entries, i, i) : mean;
    return diagonal;
}

static hb_estimate estimate(const hb_problem *problem, const hb_workload *workload)
{
    if (!problem->prior->precision)
        return (hb_estimate){.obstacle = "the prior is not given by its precision"};
    const double gradient = 2 * (problem->data.map->cost + hb_transform_cost(problem->prior->size));
    return (hb_estimate){.seconds =
                             workload->moves * MOST_STEPS * gradient / HB_OPERATIONS_A_SECOND};
}

static hb_status create(const hb_system *system, void **created, hb_traits *traits,
                        G_GNUC_UNUSED hb_error *err)
{
    const hb_gaussian *prior = system->problem->prior;
    const hb_whitened *data = system->whitened;
    hmc *self = *created = g_new(hmc, 1);
    hb_operator *Q = prior->precision(prior).Q;
    *self = (hmc){data, hb_whitened_diagonal(data, data->G), precision_diagonal(prior),
                  g_new(double, prior->size), Q};
    hb_whitened_apply(data, data->G, true, data->d, self->linear_term);
    traits->rank = prior->rank;
    return HB_OK;
}

static void destroy(void *solver)
{
    hmc *self = solver;
    g_free(self->of_data);
    g_free(self->of_prior);
    g_free(self->linear_term);
    hb_operator_release(self->Q);
    g_free(self);
}

static void start(const void *solver, hb_state *state)
{
    const hmc *self = solver;
    g_autofree double *z = g_new(double, self->data->problem->prior->root->columns);
    hb_rng_normals(&state->rng, self->data->problem->prior->root->columns, z);
    hb_operator_apply(self->data->problem->prior->root, false, 1, z, state->w);
    for (size_t i = 0; i < self->data->problem->prior->size; i++)
        state->w[i] = state->tau * fabs(state->w[i]);
    state->step_size = 0.1;
}

/* The gradient A u - sigma J^T d of the potential, which is returned. */
static double find_gradient(const hmc *self, const hb_state *state, const double *u,
                            double *gradient)
{
    const size_t n = self->data->problem->prior->size;
    g_autofree double *of_prior = g_new(double, n);
    hb_whitened_normal(self->data, self->data->G, state->sigma, u, gradient);
    hb_operator_apply(self->Q, false, 1, u, of_prior);
    cblas_daxpy(n, state->delta, of_prior, 1, gradient, 1);
    cblas_daxpy(n, -state->sigma, self->linear_term, 1, gradient, 1);
    return (cblas_ddot(n, u, 1, gradient, 1) -
            state->sigma * cblas_ddot(n, u, 1, self->linear_term, 1)) /
           2;
}

/* `sd` holds the inverse roots of the masses. Returns whether the path was accepted. */
static bool try_path(const hmc *self, hb_state *state, const double *sd, bool tuning)
{
    const size_t n = self->data->problem->prior->size,
                 walls = hb_gaussian_leading(self->data->problem->prior)->size;
    g_autofree double *u = g_memdup2(state->w, n * sizeof *u);
    g_autofree double *p = g_new(double, n), *gradient = g_new(double, n);
    const double step = state->step_size * (0.5 + hb_rng_uniform(&state->rng));
    const int steps = (int)ceil(fmin(DURATION / state->step_size, MOST_STEPS));
    hb_rng_normals(&state->rng, n, p);
    double potential = find_gradient(self, state, u, gradient);
    const double before = potential + cblas_ddot(n, p, 1, p, 1) / 2;
    for (int k = 0; k < steps; k++) {
        for (size_t i = 0; i < n; i++) {
            p[i] -= (k ? step : step / 2) * sd[i] * gradient[i];
            u[i] += step * sd[i] * p[i];
            const double sign = i < walls ? copysign(1, u[i]) : 1;
            p[i] *= sign;
            u[i] *= sign;
        }
        potential = find_gradient(self, state, u, gradient);
    }
    for (size_t i = 0; i < n; i++)
        p[i] -= step / 2 * sd[i] * gradient[i];
    const double gain = before - potential - cblas_ddot(n, p, 1, p, 1) / 2;
    const double chance = isnan(gain) ? 0 : exp(fmin(gain, 0));
    state->effort += steps;
    if (tuning)
        state->step_size = fmin(1, state->step_size * exp(0.2 * (chance - 0.7)));
    const bool accepted = hb_rng_uniform(&state->rng) < chance;
    if (accepted)
        memcpy(state->w, u, n * sizeof *u);
    return accepted;
}

static hb_status move(const void *solver, hb_state *state, G_GNUC_UNUSED const double *weights,
                      bool tuning, hb_error *err G_GNUC_UNUSED)
{
    const hmc *self = solver;
    g_autofree double *sd = g_new0(double, self->data->problem->prior->size);
    for (size_t i = 0; i < self->data->problem->prior->size; i++)
        sd[i] = 1 / sqrt(state->sigma * self->of_data[i] + state->delta * self->of_prior[i]);
    for (int tries = tuning ? MOST_TRIES : 1; tries > 0; tries--)
        if (try_path(self, state, sd, tuning))
            break;
    g_autofree double *Qw = g_new(double, self->Q->rows);
    hb_operator_apply(self->Q, false, 1, state->w, Qw);
    state->sums.prior = cblas_ddot(self->Q->rows, state->w, 1, Qw, 1);
    return HB_OK;
}

const hb_solver_type hb_solver_hmc = {"iterative", HB_TRUNCATED, estimate,      create,
                                      destroy,     .move = move, .start = start};
