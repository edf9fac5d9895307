#include <cblas.h>
#include <string.h>

#include "design/sources.h"

enum { BLOCK = 32 };

typedef struct {
    hb_prior_sites given;
    hb_operator identity;
} source;

/* The operator that gives the group of sites that `site` is in. */
static const hb_operator *operator_at(const hb_belief *belief, size_t site)
{
    const source *s = belief->source;
    if (site < belief->candidates)
        return s->given.candidates;
    return site < belief->size ? s->given.field : s->given.measured;
}

/* Cov(H u, K u) = scale (H R) (K R)^T. */
static void columns(const hb_belief *belief, size_t count, const size_t *chosen, size_t rows,
                    double *out)
{
    const hb_prior_sites *given = belief->source;
    g_autofree double *white = g_new(double, MIN(BLOCK, count) * given->prior->columns);
    g_autofree double *image = g_new(double, MIN(BLOCK, count) * rows);
    for (size_t done = 0; done < count; done += BLOCK) {
        const size_t now = MIN(BLOCK, count - done);
        const hb_operator *from = operator_at(belief, chosen[0]);
        const size_t first = chosen[0] < belief->size ? 0 : belief->size;
        g_autofree double *units = g_new0(double, now * from->rows);
        for (size_t j = 0; j < now; j++)
            units[j * from->rows + chosen[done + j] - first] = 1;
        hb_prior_root(given->prior, from, true, now, units, white);
        for (size_t site = 0; site < rows;) {
            const hb_operator *to = operator_at(belief, site);
            hb_prior_root(given->prior, to, false, now, white, image);
            cblas_domatcopy(CblasColMajor, CblasNoTrans, to->rows, now, given->scale, image,
                            to->rows, out + done * rows + site, rows);
            site += to->rows;
        }
    }
}

static void product(const hb_belief *belief, size_t count, const double *in, double *out)
{
    const source *s = belief->source;
    const hb_prior *prior = s->given.prior;
    g_autofree double *white = g_new(double, count * prior->columns);
    hb_prior_root(prior, s->given.field, true, count, in, white);
    cblas_dscal(count * prior->columns, s->given.scale, white, 1);
    hb_prior_root(prior, s->given.candidates, false, count, white, out);
}

/* F^T F = K C^2 K^T, and C^2 is the covariance of another prior on the same modes. */
static void squared_lengths(const hb_belief *belief, double *out)
{
    const hb_prior_sites *given = belief->source;
    hb_prior squared = *given->prior;
    g_autofree double *sd = g_new(double, squared.size);
    for (size_t k = 0; k < squared.size; k++)
        sd[k] = given->scale * squared.mode_sd[k] * squared.mode_sd[k];
    squared.mode_sd = sd;
    hb_prior_variances(&squared, given->candidates, out);
}

static const hb_source_type with_modes = {columns, product, squared_lengths, g_free};
static const hb_source_type without_modes = {columns, product, NULL, g_free};

hb_status hb_belief_from_prior(const hb_prior_sites *sites, const hb_sensors *sensors,
                               hb_place place, hb_belief **result, hb_error *err)
{
    const hb_prior *prior = sites->prior;
    const hb_operator *K = sites->candidates;
    source *s = g_new(source, 1);
    *s = (source){*sites, {prior->size, prior->size, .grid = NULL}};
    s->given.field = sites->field ? sites->field : &s->identity;
    const size_t nodes = s->given.field->rows;
    const size_t first_node = sites->field || !hb_operator_is_identity(K) ? K->rows : 0;
    hb_belief *belief = g_new(hb_belief, 1);
    *belief = (hb_belief){K->rows,
                          nodes,
                          sites->measured ? sites->measured->rows : 0,
                          first_node,
                          first_node + nodes,
                          .type = prior->mode_sd && !sites->field ? &with_modes : &without_modes,
                          .source = s};

    const size_t total = belief->size + belief->measured, p = sites->flat_count;
    g_autofree double *variances = g_new(double, belief->size), *flat = g_new(double, (p * total));
    for (size_t site = 0; site < total;) {
        const hb_operator *op = operator_at(belief, site);
        if (site < belief->size)
            hb_prior_variances(prior, op, variances + site);
        const double *block = sites->flat[(site >= K->rows) + (site >= belief->size)];
        for (size_t a = 0; a < p; a++)
            memcpy(flat + a * total + site, block + a * op->rows, op->rows * sizeof *flat);
        site += op->rows;
    }
    cblas_dscal(belief->size, sites->scale, variances, 1);
    return hb_belief_complete(belief, variances, p, flat, sensors, place, result, err);
}
