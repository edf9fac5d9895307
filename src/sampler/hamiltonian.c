#include "sampler/hamiltonian.h"

#include <cblas.h>
#include <math.h>
#include <string.h>

enum { MOST_STEPS = 512, MOST_BLIND_STEPS = 3 };
/* Longer steps would be accepted, but would stick in a tail that is wider than the stand-in's. */
static const double longest_step = 0.8;
static const double best_acceptance = 0.82, divergence = 1000;
/* A posterior that needs a mass matrix has stiff corners too, in which longer steps would stick. */
static const double wary_acceptance = 0.92;
/* Without an adjoint the kicks are the stand-in's. What a path then loses grows with its length,
 * however short its steps, so it is the path that must be short. */
static const double blind_acceptance = 0.5;

/* A path, in the coordinates x of a mass matrix. */
typedef struct {
    const hb_mass *mass;
    hb_point point;
    double *x, *p, *kick, *start;
    double energy; /* At the start. */
} path;

static void path_clear(path *a)
{
    hb_point_clear(&a->point);
    g_free(a->x);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(path, path_clear)

/* The kick in x is S (the kick in z - z) + x. */
static void find_kick(path *a, const hb_point *point)
{
    memcpy(a->kick, point->kick, point->size * sizeof *a->kick);
    if (!a->mass)
        return;
    cblas_daxpy(point->size, -1, point->z, 1, a->kick, 1);
    hb_mass_stretch(a->mass, 1, a->kick);
    cblas_daxpy(point->size, 1, a->x, 1, a->kick, 1);
}

static path path_from(const hb_point *point, const hb_mass *mass, const hb_transport *transport,
                      hb_rng *rng)
{
    const size_t n = point->size;
    double *x = memcpy(g_new(double, 4 * n), point->z, n * sizeof(double));
    path a = {
        mass && mass->rank ? mass : NULL, hb_point_new(transport), x, x + n, x + 2 * n, x + 3 * n};
    if (a.mass) {
        cblas_daxpy(n, -1, mass->values, 1, x, 1);
        hb_mass_stretch(mass, -1, x);
    }
    memcpy(a.start, x, n * sizeof *x);
    find_kick(&a, point);
    hb_rng_normals(rng, n, a.p);
    a.energy = cblas_ddot(n, a.p, 1, a.p, 1) / 2 - point->log_density;
    return a;
}

static double energy_gained(const path *a)
{
    return cblas_ddot(a->point.size, a->p, 1, a->p, 1) / 2 - a->point.log_density - a->energy;
}

static hb_status step(path *a, double size, const hb_transport *transport, hb_forward *forward,
                      hb_error *err)
{
    const size_t n = a->point.size;
    cblas_daxpy(n, size / 2, a->kick, 1, a->p, 1);
    cblas_drot(n, a->x, 1, a->p, 1, cos(size), sin(size));
    memcpy(a->point.z, a->x, n * sizeof *a->x);
    if (a->mass) {
        hb_mass_stretch(a->mass, 1, a->point.z);
        cblas_daxpy(n, 1, a->mass->values, 1, a->point.z, 1);
    }
    HB_TRY(hb_point_evaluate(&a->point, transport, forward, true, err));
    find_kick(a, &a->point);
    cblas_daxpy(n, size / 2, a->kick, 1, a->p, 1);
    return HB_OK;
}

static bool recedes(const path *a)
{
    const size_t n = a->point.size;
    return cblas_ddot(n, a->x, 1, a->p, 1) > cblas_ddot(n, a->start, 1, a->p, 1);
}

/* Follows a path until it turns back, as NUTS does, and averages the time that this takes. */
static hb_status time_a_path(hb_hamiltonian *h, const hb_point *point, const hb_mass *mass,
                             const hb_transport *transport, hb_forward *forward, hb_rng *rng,
                             hb_error *err)
{
    g_auto(path) a = path_from(point, mass, transport, rng);
    for (int k = 1; k <= 2 * MOST_STEPS; k++, h->steps++) {
        HB_TRY(step(&a, 0.8 * h->step_size, transport, forward, err));
        if (!(energy_gained(&a) < divergence))
            break;
        if (!recedes(&a) || k == 2 * MOST_STEPS) {
            h->half_period += (fmax(0.8 * k * h->step_size, G_PI) - h->half_period) / 8;
            break;
        }
    }
    return HB_OK;
}

hb_status hb_hamiltonian_move(hb_hamiltonian *h, hb_point *point, const hb_mass *mass,
                              const hb_transport *transport, hb_forward *forward, bool tuning,
                              hb_rng *rng, hb_error *err)
{
    const bool rough = mass && mass->rank;
    const bool blind = forward->model && !hb_forward_has_adjoint(forward);
    const double wanted = blind ? blind_acceptance : rough ? wary_acceptance : best_acceptance;
    if (h->paths++ == 0)
        *h = (hb_hamiltonian){forward->model ? 0.2 : longest_step, G_PI, 1};
    if (tuning && forward->model && !blind && (size_t)h->paths % 4 == 0)
        HB_TRY(time_a_path(h, point, mass, transport, forward, rng, err));
    /* Some paths take short steps, so that none is shut out of a stiff region. */
    const double time = h->half_period * (rough ? 1.2 : 1) * (0.35 + 0.3 * hb_rng_uniform(rng)),
                 longest = h->step_size * fmin(1, 0.1 + 6 * hb_rng_uniform(rng));
    const double steps = fmin(ceil(time / longest), blind ? MOST_BLIND_STEPS : MOST_STEPS),
                 size = fmin(time / steps, longest);
    g_auto(path) a = path_from(point, mass, transport, rng);
    double loss = 0;
    err->status = HB_OK;
    for (int k = 0; k < steps && loss < divergence; k++, h->steps++) {
        HB_TRY(step(&a, size, transport, forward, err));
        loss = energy_gained(&a);
    }
    const double chance = loss < divergence ? exp(fmin(-loss, 0)) : 0;
    /* Under a simulator's steep walls, a divergence counts for several refusals. */
    const double merit =
        mass && !blind && !(loss < divergence) && err->status == HB_OK ? -3 : chance;
    if (tuning)
        h->step_size =
            fmin(h->step_size * exp((merit - wanted) * 3 / sqrt(4 + 2 * (h->paths - h->retuned))),
                 longest_step);
    else if (err->status == HB_BAD_INPUT)
        h->undefined++, h->obstacle = *err;
    else
        h->divergent += !(loss < divergence);
    if (hb_rng_uniform(rng) < chance)
        hb_point_swap(point, &a.point);
    return HB_OK;
}

void hb_hamiltonian_retune(hb_hamiltonian *h)
{
    h->retuned = h->paths - 10;
}
