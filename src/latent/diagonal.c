/* A diagonal root in the prior's white coordinates, which for a formula in A are its modes. It
 * costs no factorisation, and is good where the data cover the domain with like weights. */
#include <math.h>

#include "latent/coordinates.h"

enum { PROBES = 16, ROUGHNESS = 8 };

typedef struct {
    size_t size;
    double sds[];
} root;

/* The diagonal of G^T G, from fixed probes of the data. */
static hb_status analyse(hb_coordinates *c, G_GNUC_UNUSED const hb_coordinates *like,
                         G_GNUC_UNUSED hb_error *err)
{
    double *diagonal = c->self = g_new0(double, c->size);
    c->destroy = g_free;
    g_autofree double *z = g_new(double, c->G->rows), *g = g_new(double, c->size);
    hb_rng rng = hb_rng_stream(0, HB_STREAM_PROBES, 0);
    for (int probe = 0; probe < PROBES; probe++) {
        hb_rng_normals(&rng, c->G->rows, z);
        hb_operator_apply(c->G, true, 1, z, g);
        for (size_t j = 0; j < c->size; j++)
            diagonal[j] += g[j] * g[j] / PROBES;
    }
    return HB_OK;
}

static hb_status factor(const hb_coordinates *c, double sigma, const double *gains, double delta,
                        void **created, double *log_determinant, G_GNUC_UNUSED hb_error *err)
{
    const double *diagonal = c->self;
    root *r = *created = g_malloc(sizeof *r + c->size * sizeof *r->sds);
    r->size = c->size;
    double gain = !gains;
    for (size_t i = 0; gains && i < c->G->rows; i++)
        gain += fmin(gains[i], 4) / c->G->rows;
    *log_determinant = 0;
    for (size_t j = 0; j < c->size; j++)
        *log_determinant += log(r->sds[j] = 1 / sqrt(delta + sigma * gain * diagonal[j]));
    return HB_OK;
}

static void apply(const void *self, G_GNUC_UNUSED bool transposed, double *x)
{
    const root *r = self;
    for (size_t j = 0; j < r->size; j++)
        x[j] *= r->sds[j];
}

static void invert(const void *self, double *x)
{
    const root *r = self;
    for (size_t j = 0; j < r->size; j++)
        x[j] /= r->sds[j];
}

static hb_estimate estimate(const hb_problem *problem, const hb_workload *workload)
{
    const hb_operator *R = problem->prior->root;
    if (!R)
        return (hb_estimate){.obstacle = "the prior is a kernel"};
    if (workload->draws)
        return (hb_estimate){.obstacle = "only a chain can correct its diagonal root"};
    const double once = (problem->data.map->cost + R->cost) / HB_OPERATIONS_A_SECOND + 1e-6;
    return (hb_estimate){
        .seconds = once * (workload->learns * PROBES + ROUGHNESS * (workload->moves + 10)),
        .bytes = 200.0 * R->rows,
        .handicap = ROUGHNESS};
}

static const hb_root_type type = {true, false, analyse, factor, g_free, apply, invert};

const hb_solver_type hb_latent_spectral = {"spectral", .estimate = estimate, .root = &type};
