/* Covariances from a root R of the prior: Cov(H w, K w) = scale (H R) (K R)^T. */
#include <cblas.h>

#include "design/conditional.h"
#include "domain/filter.h"

enum { BLOCK = 32 };

typedef struct {
    double scale;
    hb_operator *K;
    hb_operator *candidates, *field, *measured; /* Each predictor's map times R. */
} source;

/* That of the group of sites that `site` is in. */
static const hb_operator *operator_at(const hb_conditional *law, size_t site)
{
    const source *s = law->source;
    return site < law->candidates ? s->candidates : site < law->size ? s->field : s->measured;
}

static void columns(const hb_conditional *law, size_t count, const size_t *chosen, size_t rows,
                    double *out)
{
    const source *s = law->source;
    const hb_operator *from = operator_at(law, chosen[0]);
    const size_t first = chosen[0] < law->size ? 0 : law->size;
    g_autofree double *white = g_new(double, MIN(BLOCK, count) * from->columns);
    g_autofree double *image = g_new(double, MIN(BLOCK, count) * rows);
    for (size_t done = 0; done < count; done += BLOCK) {
        const size_t now = MIN(BLOCK, count - done);
        g_autofree double *units = g_new0(double, now * from->rows);
        for (size_t j = 0; j < now; j++)
            units[j * from->rows + chosen[done + j] - first] = 1;
        hb_operator_apply(from, true, now, units, white);
        for (size_t site = 0; site < rows;) {
            const hb_operator *to = operator_at(law, site);
            hb_operator_apply(to, false, now, white, image);
            cblas_domatcopy(CblasColMajor, CblasNoTrans, to->rows, now, s->scale, image, to->rows,
                            out + done * rows + site, rows);
            site += to->rows;
        }
    }
}

static void product(const hb_conditional *law, size_t count, const double *in, double *out)
{
    const source *s = law->source;
    g_autofree double *white = g_new(double, count * s->field->columns);
    hb_operator_apply(s->field, true, count, in, white);
    cblas_dscal(count * s->field->columns, s->scale, white, 1);
    hb_operator_apply(s->candidates, false, count, white, out);
}

/* F^T F = K C^2 K^T, and C^2 is the covariance of another prior on the same modes. */
static void squared_lengths(const hb_conditional *law, double *out)
{
    const source *s = law->source;
    const hb_filter *root = hb_filter_of(s->field);
    double *sd = g_new(double, root->grid->size);
    for (size_t k = 0; k < root->grid->size; k++)
        sd[k] = s->scale * root->gains[k] * root->gains[k];
    g_autoptr(hb_operator) squared = hb_filter_new((hb_filter){root->grid, sd, .from_modes = true});
    hb_gaussian_variances(&(hb_gaussian){.root = squared}, s->K, out);
}

static void destroy(void *self)
{
    source *s = self;
    hb_operator *held[] = {s->K, s->candidates, s->field, s->measured};
    for (size_t k = 0; k < G_N_ELEMENTS(held); k++)
        hb_operator_release(held[k]);
    g_free(s);
}

hb_status hb_source_of_root(const hb_design_problem *problem, hb_conditional *law,
                            double *variances, G_GNUC_UNUSED hb_error *err)
{
    static const hb_source_type with_modes = {columns, product, squared_lengths, destroy};
    static const hb_source_type without_modes = {columns, product, NULL, destroy};
    const hb_operator *K = problem->candidates->map, *R = problem->prior->root;
    source *s = law->source = g_new(source, 1);
    *s = (source){problem->scale, hb_operator_keep(K), hb_operator_product(K, R),
                  hb_operator_product(problem->nodes ? problem->nodes->map : K, R),
                  problem->data ? hb_operator_product(problem->data->map, R) : NULL};
    law->type = s->field == R && hb_filter_of(R) ? &with_modes : &without_modes;
    for (size_t site = 0; site < law->size; site += operator_at(law, site)->rows)
        hb_operator_row_squares(operator_at(law, site), variances + site);
    cblas_dscal(law->size, s->scale, variances, 1);
    return HB_OK;
}
