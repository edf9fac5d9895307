#include "sampler/hamiltonian.h"

#include <cblas.h>
#include <math.h>
#include <string.h>

enum { MOST_STEPS = 512 };
static const double best_acceptance = 0.82, divergence = 1000;

static double energy(const hb_point *point, const double *p)
{
    return cblas_ddot(point->size, p, 1, p, 1) / 2 - point->log_density;
}

static hb_status step(hb_point *point, double *p, double size, const hb_transport *transport,
                      hb_forward *forward, hb_error *err)
{
    cblas_daxpy(point->size, size / 2, point->kick, 1, p, 1);
    cblas_drot(point->size, point->z, 1, p, 1, cos(size), sin(size));
    HB_TRY(hb_point_evaluate(point, transport, forward, true, err));
    cblas_daxpy(point->size, size / 2, point->kick, 1, p, 1);
    return HB_OK;
}

static bool recedes(const hb_point *from, const hb_point *to, const double *p)
{
    return cblas_ddot(to->size, to->z, 1, p, 1) > cblas_ddot(to->size, from->z, 1, p, 1);
}

/* Follows a path until it turns back, as NUTS does, and averages the time that this takes. */
static hb_status time_a_path(hb_hamiltonian *h, const hb_point *point,
                             const hb_transport *transport, hb_forward *forward, hb_rng *rng,
                             hb_error *err)
{
    g_auto(hb_point) next = hb_point_new(transport);
    g_autofree double *p = g_new(double, point->size);
    hb_rng_normals(rng, point->size, p);
    memcpy(next.z, point->z, point->size * sizeof *p);
    memcpy(next.kick, point->kick, point->size * sizeof *p);
    const double before = energy(point, p);
    for (int k = 1; k <= 2 * MOST_STEPS; k++, h->steps++) {
        HB_TRY(step(&next, p, 0.8 * h->step_size, transport, forward, err));
        if (!(energy(&next, p) < before + divergence))
            break;
        if (!recedes(point, &next, p) || k == 2 * MOST_STEPS) {
            h->half_period += (fmax(0.8 * k * h->step_size, G_PI) - h->half_period) / 8;
            break;
        }
    }
    return HB_OK;
}

hb_status hb_hamiltonian_move(hb_hamiltonian *h, hb_point *point, const hb_transport *transport,
                              hb_forward *forward, bool tuning, hb_rng *rng, hb_error *err)
{
    const size_t n = point->size;
    if (h->paths++ == 0)
        *h = (hb_hamiltonian){forward->model ? 0.2 : 2 / sqrt(1 + log(n)), G_PI, 1};
    if (tuning && forward->model && (size_t)h->paths % 4 == 0)
        HB_TRY(time_a_path(h, point, transport, forward, rng, err));
    /* Some paths take short steps, so that none is shut out of a stiff region. */
    const double time = h->half_period * (0.35 + 0.3 * hb_rng_uniform(rng)),
                 longest = h->step_size * fmin(1, 0.1 + 6 * hb_rng_uniform(rng));
    const double steps = fmin(ceil(time / longest), MOST_STEPS), size = fmin(time / steps, longest);
    g_auto(hb_point) next = hb_point_new(transport);
    g_autofree double *p = g_new(double, n);
    hb_rng_normals(rng, n, p);
    memcpy(next.z, point->z, n * sizeof *p);
    memcpy(next.kick, point->kick, n * sizeof *p);
    const double before = energy(point, p);
    double loss = 0;
    err->status = HB_OK;
    for (int k = 0; k < steps && loss < divergence; k++, h->steps++) {
        HB_TRY(step(&next, p, size, transport, forward, err));
        loss = energy(&next, p) - before;
    }
    const double chance = loss < divergence ? exp(fmin(-loss, 0)) : 0;
    if (tuning)
        h->step_size =
            fmin(h->step_size * exp((chance - best_acceptance) * 3 / sqrt(4 + 2 * h->paths)), 2);
    else if (err->status == HB_BAD_INPUT)
        h->undefined++, h->obstacle = *err;
    else
        h->divergent += !(loss < divergence);
    if (hb_rng_uniform(rng) < chance) {
        const hb_point left = *point;
        *point = next;
        next = left;
    }
    return HB_OK;
}
