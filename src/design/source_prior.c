#include <cblas.h>
#include <string.h>

#include "design/sources.h"
#include "domain/filter.h"

enum { BLOCK = 32 };

typedef struct {
    hb_prior_sites given;
    hb_operator *candidates, *field, *measured; /* Each of those maps times the prior's root. */
} source;

/* That of the group of sites that `site` is in. */
static const hb_operator *operator_at(const hb_conditional *law, size_t site)
{
    const source *s = law->source;
    return site < law->candidates ? s->candidates : site < law->size ? s->field : s->measured;
}

/* Cov(H u, K u) = scale (H R) (K R)^T. */
static void columns(const hb_conditional *law, size_t count, const size_t *chosen, size_t rows,
                    double *out)
{
    const hb_prior_sites *given = law->source;
    g_autofree double *white = g_new(double, MIN(BLOCK, count) * given->prior->root->columns);
    g_autofree double *image = g_new(double, MIN(BLOCK, count) * rows);
    for (size_t done = 0; done < count; done += BLOCK) {
        const size_t now = MIN(BLOCK, count - done);
        const hb_operator *from = operator_at(law, chosen[0]);
        const size_t first = chosen[0] < law->size ? 0 : law->size;
        g_autofree double *units = g_new0(double, now * from->rows);
        for (size_t j = 0; j < now; j++)
            units[j * from->rows + chosen[done + j] - first] = 1;
        hb_operator_apply(from, true, now, units, white);
        for (size_t site = 0; site < rows;) {
            const hb_operator *to = operator_at(law, site);
            hb_operator_apply(to, false, now, white, image);
            cblas_domatcopy(CblasColMajor, CblasNoTrans, to->rows, now, given->scale, image,
                            to->rows, out + done * rows + site, rows);
            site += to->rows;
        }
    }
}

static void product(const hb_conditional *law, size_t count, const double *in, double *out)
{
    const source *s = law->source;
    const hb_gaussian *prior = s->given.prior;
    g_autofree double *white = g_new(double, count * prior->root->columns);
    hb_operator_apply(s->field, true, count, in, white);
    cblas_dscal(count * prior->root->columns, s->given.scale, white, 1);
    hb_operator_apply(s->candidates, false, count, white, out);
}

/* F^T F = K C^2 K^T, and C^2 is the covariance of another prior on the same modes. */
static void squared_lengths(const hb_conditional *law, double *out)
{
    const hb_prior_sites *given = law->source;
    const hb_filter *root = hb_filter_of(given->prior->root);
    double *sd = g_new(double, root->grid->size);
    for (size_t k = 0; k < root->grid->size; k++)
        sd[k] = given->scale * root->gains[k] * root->gains[k];
    g_autoptr(hb_operator) squared = hb_filter_new((hb_filter){root->grid, sd, .from_modes = true});
    hb_gaussian_variances(&(hb_gaussian){.root = squared}, given->candidates, out);
}

static void destroy(void *self)
{
    source *s = self;
    hb_operator_release(s->candidates);
    hb_operator_release(s->field);
    hb_operator_release(s->measured);
    g_free(s);
}

static const hb_source_type with_modes = {columns, product, squared_lengths, destroy};
static const hb_source_type without_modes = {columns, product, NULL, destroy};

hb_status hb_conditional_from_prior(const hb_prior_sites *sites, const hb_sensors *sensors,
                                    hb_place place, hb_conditional **result, hb_error *err)
{
    const hb_gaussian *prior = sites->prior;
    const hb_operator *K = sites->candidates;
    source *s = g_new(source, 1);
    *s = (source){*sites, hb_operator_product(K, prior->root),
                  sites->field ? hb_operator_product(sites->field, prior->root)
                               : hb_operator_keep(prior->root),
                  sites->measured ? hb_operator_product(sites->measured, prior->root) : NULL};
    const size_t nodes = s->field->rows;
    const size_t first_node = sites->field || !hb_operator_is_identity(K) ? K->rows : 0;
    hb_conditional *law = g_new(hb_conditional, 1);
    *law = (hb_conditional){K->rows,
                            nodes,
                            sites->measured ? sites->measured->rows : 0,
                            first_node,
                            first_node + nodes,
                            .type = hb_filter_of(prior->root) && !sites->field ? &with_modes
                                                                               : &without_modes,
                            .source = s};

    const size_t total = law->size + law->measured, p = sites->flat_count;
    g_autofree double *variances = g_new(double, law->size), *flat = g_new(double, (p * total));
    for (size_t site = 0; site < total;) {
        const hb_operator *op = operator_at(law, site);
        if (site < law->size)
            hb_operator_row_squares(op, variances + site);
        const double *block = sites->flat[(site >= K->rows) + (site >= law->size)];
        for (size_t a = 0; a < p; a++)
            memcpy(flat + a * total + site, block + a * op->rows, op->rows * sizeof *flat);
        site += op->rows;
    }
    cblas_dscal(law->size, sites->scale, variances, 1);
    return hb_conditional_complete(law, variances, p, flat, sensors, place, result, err);
}
