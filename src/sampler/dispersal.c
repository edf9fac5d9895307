/* Both climbs are of the log density plus xi . z, for one white xi. Were the stand-in exact, they
 * would end at z = xi, a draw of the posterior and not its mode. */
#include "sampler/dispersal.h"

#include <cblas.h>
#include <math.h>
#include <string.h>

enum { MOST_STEPS = 150 };
/* A mode whose log density is so much lower is not worth a chain. */
static const double negligible = 12;

static double height(const hb_point *point, const double *xi)
{
    return point->log_density + cblas_ddot(point->size, xi, 1, point->z, 1);
}

static void find_slope(const hb_point *point, const double *xi, double *slope)
{
    for (size_t j = 0; j < point->size; j++)
        slope[j] = point->kick[j] - point->z[j] + xi[j];
}

/* Steepest ascent, with the steps of Barzilai and Borwein (1988). */
static hb_status climb(hb_point *point, const double *xi, const hb_transport *transport,
                       hb_forward *forward, hb_error *err)
{
    const size_t n = point->size;
    g_auto(hb_point) next = hb_point_new(transport);
    g_autofree double *slope = g_new(double, 2 * n);
    double *change = slope + n;
    find_slope(point, xi, slope);
    double step = fmin(1, 1 / cblas_dnrm2(n, slope, 1));
    for (int k = 0; k < MOST_STEPS && step * cblas_ddot(n, slope, 1, slope, 1) > 1e-3; k++) {
        cblas_daxpy(n, step, slope, 1, memcpy(next.z, point->z, n * sizeof *slope), 1);
        HB_TRY(hb_point_evaluate(&next, transport, forward, true, err));
        if (!(height(&next, xi) > height(point, xi))) {
            step /= 3;
            continue;
        }
        hb_point_swap(point, &next);
        find_slope(point, xi, change);
        cblas_daxpy(n, -1, slope, 1, change, 1);
        const double bend = -cblas_ddot(n, slope, 1, change, 1);
        step *= bend > 0 ? fmin(cblas_ddot(n, slope, 1, slope, 1) / bend, 100) : 4;
        cblas_daxpy(n, 1, change, 1, slope, 1);
    }
    return HB_OK;
}

/* Where the prior has no root at hand, the stand-in's mean is scaled at random in its place. The
 * coefficients stay as they are. */
static void draw_from_prior(const hb_transport *t, hb_rng *rng, double *z)
{
    const hb_coordinates *c = t->coordinates;
    const double scale = 1 / sqrt(t->theta[HB_DELTA]), multiple = hb_rng_normal(rng);
    memset(z, 0, t->size * sizeof *z);
    for (size_t j = 0; j < c->size; j++)
        z[j] = (c->Q ? multiple * t->mean[j] : scale * hb_rng_normal(rng)) - t->mean[j];
    hb_transport_invert(t, z);
}

/* Two points are in different modes if the density dips between them. */
static hb_status are_apart(const hb_point *a, const hb_point *b, const hb_transport *transport,
                           hb_forward *forward, bool *apart, hb_error *err)
{
    g_auto(hb_point) middle = hb_point_new(transport);
    for (size_t j = 0; j < middle.size; j++)
        middle.z[j] = (a->z[j] + b->z[j]) / 2;
    HB_TRY(hb_point_evaluate(&middle, transport, forward, false, err));
    *apart = middle.log_density < fmin(a->log_density, b->log_density) - 3;
    return HB_OK;
}

hb_status hb_disperse(hb_point *point, const hb_transport *transport, hb_forward *forward,
                      hb_rng *rng, bool *elsewhere, hb_error *err)
{
    g_autofree double *xi = g_memdup2(point->z, point->size * sizeof *xi);
    g_auto(hb_point) far = hb_point_new(transport);
    *elsewhere = false;
    HB_TRY(climb(point, xi, transport, forward, err));
    draw_from_prior(transport, rng, far.z);
    HB_TRY(hb_point_evaluate(&far, transport, forward, true, err));
    if (far.log_density > -INFINITY)
        HB_TRY(climb(&far, xi, transport, forward, err));
    if (!(far.log_density > point->log_density - negligible))
        return HB_OK;
    hb_point_swap(point, &far);
    return are_apart(point, &far, transport, forward, elsewhere, err);
}
