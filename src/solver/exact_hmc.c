/* A Gaussian prior given u >= 0, by exact HMC, whose motion is solved in closed form and bounces
 * off the walls: Pakman and Paninski (2014), J. Comput. Graph. Statist. 23(2), 518-542.
 *
 * The latent coordinates are x, with u = B x and B = [R F]: the prior's root and flat directions.
 */
#include <cblas.h>
#include <lapacke.h>
#include <math.h>
#include <string.h>

#include "base/simd.h"
#include "solver/type.h"

/* Flights are tuned to about BOUNCES for each node; one that takes PATIENCE times as many is
 * rejected, which keeps the law, as its reverse would take as many. */
enum { FEW_UNKNOWNS = 600, MOST_UNKNOWNS = 4096, BOUNCES = 100, PATIENCE = 20 };

typedef struct {
    const hb_whitened *data;
    size_t nodes, size; /* B is nodes x size. Matrices are by columns. */
    size_t walls;       /* The first so many nodes are bounded; the rest are group effects. */
    double *B;
    double *gram, *linear_term; /* (J B)^T J B and (J B)^T d */
    double *inside;             /* An x whose u is positive, and near 1. */
} cone;

/* The motion u(t) = centre + (u - centre) cos t + velocity sin t. */
typedef struct {
    size_t nodes, walls;
    const double *centre, *covariance;
    double *u, *velocity;
    double *kicks; /* By each wall, times the sine of the time that was left. */
} flight;

static void multiply(const cone *self, const double *matrix, bool transposed, const double *in,
                     double *out)
{
    cblas_dgemv(CblasColMajor, transposed ? CblasTrans : CblasNoTrans, self->nodes, self->size, 1,
                matrix, self->nodes, in, 1, 0, out, 1);
}

/* Fits u = 1 by least squares, with as large a ridge as leaves u positive. */
static hb_status find_inside(cone *self, hb_error *err)
{
    const size_t n = self->size;
    g_autofree double *normal = g_new(double, (n * n)), *u = g_new(double, self->nodes);
    for (int digits = 0; digits <= 14; digits += 2) {
        cblas_dsyrk(CblasColMajor, CblasLower, CblasTrans, n, self->nodes, 1, self->B, self->nodes,
                    0, normal, n);
        const double ridge = pow(10, -digits) * cblas_dasum(n, normal, n + 1);
        for (size_t k = 0; k < n; k++)
            normal[k * n + k] += ridge;
        for (size_t i = 0; i < self->nodes; i++)
            u[i] = 1;
        multiply(self, self->B, true, u, self->inside);
        if (LAPACKE_dposv_work(LAPACK_COL_MAJOR, 'L', n, 1, normal, n, self->inside, n) != 0)
            break;
        multiply(self, self->B, false, self->inside, u);
        size_t positive = 0;
        for (size_t i = 0; i < self->nodes; i++)
            positive += u[i] > 0;
        if (positive == self->nodes) {
            cblas_dscal(n, self->nodes / cblas_dasum(self->nodes, u, 1), self->inside, 1);
            return HB_OK;
        }
    }
    hb_reject(err, HB_NOWHERE, "found no positive field that the prior allows");
    return hb_hint(err, "add a little to the diagonal of the prior's covariance");
}

/* An iteration costs the cube of the unknowns, but does not mind ill conditioning. */
static hb_estimate estimate(const hb_problem *problem, const hb_workload *workload)
{
    const hb_gaussian *prior = problem->prior;
    const double nodes = prior->size, n = prior->root->columns + prior->flat_count;
    if (nodes > MOST_UNKNOWNS)
        return (hb_estimate){.obstacle = "under prior.nonnegative it takes at most 4096 unknowns",
                             .remedy =
                                 "give the prior by its precision, or use fewer domain.points"};
    return (hb_estimate){
        .decisive = nodes <= FEW_UNKNOWNS ? "exact HMC mixes best on so few unknowns" : NULL,
        .seconds =
            workload->moves * (4 * n + 15 * BOUNCES) * nodes * nodes / HB_OPERATIONS_A_SECOND,
        .bytes = 5 * sizeof(double) * nodes * nodes * workload->chains};
}

static hb_status create(const hb_system *system, void **created, hb_traits *traits, hb_error *err)
{
    const hb_gaussian *prior = system->problem->prior;
    const size_t nodes = prior->size, n = prior->root->columns + prior->flat_count;
    cone *self = *created = g_new(cone, 1);
    *self = (cone){system->whitened,
                   nodes,
                   n,
                   hb_gaussian_leading(prior)->size,
                   g_new(double, (nodes * n)),
                   g_new(double, (n * n)),
                   g_new(double, n),
                   g_new(double, n)};
    *traits = (hb_traits){.rank = prior->root->columns, .latent_count = n};

    g_autofree double *units = hb_unit_vectors(prior->root->columns, 0, prior->root->columns);
    hb_operator_apply(prior->root, false, prior->root->columns, units, self->B);
    cblas_dcopy(prior->flat_count * nodes, prior->flat, 1, self->B + prior->root->columns * nodes,
                1);
    g_autofree double *u = g_new(double, nodes);
    for (size_t k = 0; k < n; k++) {
        hb_whitened_normal(self->data, self->data->G, 1, self->B + k * nodes, u);
        multiply(self, self->B, true, u, self->gram + k * n);
    }
    hb_whitened_apply(self->data, self->data->G, true, self->data->d, u);
    multiply(self, self->B, true, u, self->linear_term);
    return find_inside(self, err);
}

static void destroy(void *solver)
{
    cone *self = solver;
    g_free(self->B);
    g_free(self->gram);
    g_free(self->linear_term);
    g_free(self->inside);
    g_free(self);
}

/* Starts at about the prior's own size. */
static void start(const void *solver, hb_state *state)
{
    const cone *self = solver;
    const size_t entries = self->nodes * self->data->problem->prior->root->columns;
    const double level = state->tau * cblas_dnrm2(entries, self->B, 1) / sqrt(self->nodes);
    cblas_daxpy(self->size, level, self->inside, 1, state->w + self->nodes, 1);
    state->step_size = G_PI_2;
}

/* With s = tan(t/2), a node is at 0 when (2 centre - u) s^2 + 2 velocity s + u = 0. Fills `haste`
 * with 1/s at each node's first such time, or with no more than 0, and returns the greatest. */
HB_VECTORISED static double find_haste(const flight *f, double *haste)
{
    const double *u = f->u, *velocity = f->velocity, *centre = f->centre;
    double greatest = 0;
#pragma omp simd reduction(max : greatest)
    for (size_t i = 0; i < f->walls; i++) {
        const double v = velocity[i], fall = u[i] - 2 * centre[i], square = v * v + fall * u[i];
        const double sum = fabs(v) + sqrt(fabs(square)), height = fabs(u[i]);
        const double above = v < 0 ? sum : fall, below = v < 0 ? height : sum;
        haste[i] = (square > 0 ? above : 0) / (below + 1e-300);
        greatest = haste[i] > greatest ? haste[i] : greatest;
    }
    return greatest;
}

/* Moves on by a time with that cosine and sine, then adds a multiple of `push` to the velocity. */
HB_VECTORISED static void advance(const flight *f, double cosine, double sine, double kick,
                                  const double *push)
{
    double *u = f->u, *velocity = f->velocity;
    const double *centre = f->centre;
#pragma omp simd
    for (size_t i = 0; i < f->nodes; i++) {
        const double away = u[i] - centre[i];
        u[i] = centre[i] + away * cosine + velocity[i] * sine;
        velocity[i] = velocity[i] * cosine - away * sine + kick * push[i];
    }
}

/* Returns the number of bounces in a time of at most pi/2, giving up at `most`. */
static size_t fly(const flight *f, double time, size_t most)
{
    g_autofree double *haste = g_new(double, f->nodes);
    double left = tan(time / 2);
    for (size_t bounces = 0; bounces < most; bounces++) {
        const double greatest = find_haste(f, haste), s = 1 / greatest;
        if (!(s < left))
            return bounces;
        size_t wall = 0;
        while (haste[wall] != greatest)
            wall++;
        const double cosine = (1 - s * s) / (1 + s * s), sine = 2 * s / (1 + s * s);
        const double *push = f->covariance + wall * f->nodes;
        const double arrival = f->velocity[wall] * cosine - (f->u[wall] - f->centre[wall]) * sine;
        const double kick = -2 * arrival / push[wall];
        advance(f, cosine, sine, kick, push);
        f->u[wall] = 0;
        left = (left - s) / (1 + left * s);
        f->kicks[wall] += kick * 2 * left / (1 + left * left);
    }
    return most;
}

/* In z = L^T x, L L^T being the precision of x, the untruncated law is N(mean, I) and u = T z. The
 * motion is linear, so z(t) is the free motion plus T^T kicks. Returns whether z moved. */
static bool try_flight(const cone *self, const double *T, const double *covariance,
                       const double *mean, bool tuning, hb_state *state, double *z)
{
    const size_t n = self->size, nodes = self->nodes, aim = BOUNCES * nodes;
    g_autofree double *room = g_new0(double, 4 * nodes), *speed = g_new(double, n);
    const flight f = {
        nodes, self->walls, room, covariance, room + nodes, room + 2 * nodes, room + 3 * nodes};
    hb_rng_normals(&state->rng, n, speed);
    multiply(self, T, false, mean, room);
    multiply(self, T, false, z, f.u);
    multiply(self, T, false, speed, f.velocity);
    const double time = state->step_size * (1 + hb_rng_uniform(&state->rng)) / 2;
    const size_t bounces = fly(&f, time, PATIENCE * aim);
    state->effort += bounces;
    if (tuning)
        state->step_size = fmin(G_PI_2, state->step_size * pow(aim / (bounces + 1.0), 0.25));
    if (bounces == PATIENCE * aim)
        return false;
    for (size_t k = 0; k < n; k++)
        z[k] = mean[k] + (z[k] - mean[k]) * cos(time) + speed[k] * sin(time);
    cblas_dgemv(CblasColMajor, CblasTrans, nodes, n, 1, T, nodes, f.kicks, 1, 1, z, 1);
    return true;
}

static hb_status move(const void *solver, hb_state *state, G_GNUC_UNUSED const double *weights,
                      bool tuning, hb_error *err)
{
    const cone *self = solver;
    const size_t n = self->size, nodes = self->nodes;
    g_autofree double *L = g_memdup2(self->gram, n * n * sizeof *L);
    cblas_dscal(n * n, state->sigma, L, 1);
    for (size_t k = 0; k < self->data->problem->prior->root->columns; k++)
        L[k * n + k] += state->delta;
    if (LAPACKE_dpotrf_work(LAPACK_COL_MAJOR, 'L', n, L, n) != 0) {
        hb_fail(err, HB_NOWHERE, "at sigma = %.3g, rounding hides the prior", state->sigma);
        return hb_hint(err, "give noise.sd a number or a larger lower limit");
    }
    g_autofree double *T = g_memdup2(self->B, nodes * n * sizeof *T);
    g_autofree double *covariance = g_new(double, (nodes * nodes)), *mean = g_new0(double, n);
    cblas_dtrsm(CblasColMajor, CblasRight, CblasLower, CblasTrans, CblasNonUnit, nodes, n, 1, L, n,
                T, nodes);
    cblas_dsyrk(CblasColMajor, CblasLower, CblasNoTrans, nodes, n, 1, T, nodes, 0, covariance,
                nodes);
    for (size_t j = 1; j < nodes; j++)
        cblas_dcopy(j, covariance + j, nodes, covariance + j * nodes, 1);
    cblas_daxpy(n, state->sigma, self->linear_term, 1, mean, 1);
    cblas_dtrsv(CblasColMajor, CblasLower, CblasNoTrans, CblasNonUnit, n, L, n, mean, 1);

    double *x = state->w + self->nodes;
    cblas_dtrmv(CblasColMajor, CblasLower, CblasTrans, CblasNonUnit, n, L, n, x, 1);
    for (int tries = tuning ? PATIENCE : 1; tries > 0; tries--)
        if (try_flight(self, T, covariance, mean, tuning, state, x))
            break;
    cblas_dtrsv(CblasColMajor, CblasLower, CblasTrans, CblasNonUnit, n, L, n, x, 1);
    multiply(self, self->B, false, x, state->w);
    for (size_t i = 0; i < self->walls; i++)
        state->w[i] = fabs(state->w[i]); /* Only rounding can have made it negative. */
    state->sums.prior = cblas_ddot(self->data->problem->prior->root->columns, x, 1, x, 1);
    return HB_OK;
}

const hb_solver_type hb_solver_exact_hmc = {"dense", HB_TRUNCATED, estimate,      create,
                                            destroy, .move = move, .start = start};
