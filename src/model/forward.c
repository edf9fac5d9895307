#include "model/forward.h"

#include <cblas.h>
#include <math.h>
#include <string.h>

#include "base/norm.h"
#include "model/predictor.h"

/* Derivatives only steer the sampler, so differences of this relative size will do. */
static const double difference = 1e-7;
enum { FEW_NODES = 16 };

/* A formula whose last variable is x, and its derivative in that. `out` may be x. */
static void differentiate(const hb_formula *formula, const double *theta, const hb_frame *others,
                          size_t count, const double *x, double *out, double *slopes)
{
    g_autofree const double **columns = g_new(const double *, others->count + 1);
    for (size_t k = 0; k < others->count; k++)
        columns[k] = others->columns[k].values;
    g_autofree double *at = slopes ? g_memdup2(x, count * sizeof *x) : NULL;
    columns[others->count] = x;
    hb_formula_evaluate(formula, theta, count, columns, out);
    if (!slopes)
        return;
    columns[others->count] = slopes;
    const double size = hb_norm1(count, at, 1) / count;
    /* If x is all but 0, a step in proportion is lost in the rounding of the formula's values. */
    double step = difference * (size > 1e-100 ? size : 1);
    for (;;) {
        for (size_t i = 0; i < count; i++)
            slopes[i] = at[i] + step;
        hb_formula_evaluate(formula, theta, count, columns, slopes);
        for (size_t i = 0; i < count; i++)
            slopes[i] = (slopes[i] - out[i]) / step;
        if (!(step < difference) ||
            hb_norm1(count, slopes, 1) * step > 1e-11 * hb_norm1(count, out, 1))
            break;
        step = fmin(1e3 * step, difference);
    }
}

void hb_model_transform(const hb_model *model, const double *theta, size_t count, const double *f,
                        double *u, double *slopes)
{
    const hb_formula *formula = model->prior.transform.formula;
    if (formula)
        differentiate(formula, theta, &(hb_frame){0}, count, f, u, slopes);
    for (size_t i = 0; i < count; i++) {
        const double value = formula ? u[i] : f[i];
        const bool cut = model->prior.nonnegative && value < 0;
        u[i] = cut ? 0 : value;
        if (slopes)
            slopes[i] = cut ? 0 : formula ? slopes[i] : 1;
    }
}

/* E max(f, 0) = m Phi(m / s) + s phi(m / s). A formula is smooth, and is taken at the mean. */
static void average_cut(size_t count, const double *f, const double *sds, double *u, double *slopes)
{
    for (size_t i = 0; i < count; i++) {
        const double z = f[i] / (sds[i] + 1e-300);
        slopes[i] = erfc(-z / G_SQRT2) / 2;
        u[i] = f[i] * slopes[i] + sds[i] * exp(-z * z / 2) / sqrt(2 * G_PI);
    }
}

hb_forward hb_forward_of(const hb_model *model, const hb_sites *sites)
{
    const size_t size = hb_model_is_indirect(model) ? model->domain->nodes.rows : sites->count;
    return (hb_forward){model,
                        sites,
                        size,
                        .u = g_new(double, size),
                        .slopes = g_new(double, size),
                        .response_slopes = g_new(double, sites->count)};
}

void hb_forward_clear(hb_forward *forward)
{
    hb_simulator_clear(&forward->simulator);
    g_free(forward->u);
    g_free(forward->slopes);
    g_free(forward->response_slopes);
    *forward = (hb_forward){0};
}

static hb_status move_to(hb_forward *forward, const double *theta, hb_error *err)
{
    const hb_model *model = forward->model;
    const hb_map *map = &model->map;
    const bool moved = !theta || memcmp(forward->theta + HB_PRECISIONS, theta + HB_PRECISIONS,
                                        model->learned_count * sizeof *theta) != 0;
    if (theta)
        memcpy(forward->theta, theta, sizeof forward->theta);
    if (forward->simulator.apply && !(moved && hb_map_varies(map)))
        return HB_OK;
    hb_simulator_clear(&forward->simulator);
    if (hb_model_is_indirect(model))
        return hb_map_open(map,
                           &(hb_context){model->domain, .theta = theta ? forward->theta : NULL},
                           forward->sites, &forward->simulator, err);
    forward->simulator = hb_simulator_of(hb_operator_identity(forward->size));
    return HB_OK;
}

hb_status hb_forward_apply(hb_forward *forward, const double *theta, const double *f,
                           const double *sds, double *out, hb_error *err)
{
    const hb_sites *sites = forward->sites;
    const hb_prior *prior = &forward->model->prior;
    HB_TRY(move_to(forward, theta, err));
    if (sds && prior->nonnegative && !prior->transform.formula)
        average_cut(forward->size, f, sds, forward->u, forward->slopes);
    else
        hb_model_transform(forward->model, theta, forward->size, f, forward->u, forward->slopes);
    if (prior->transform.formula && !isfinite(hb_norm1(forward->size, forward->u, 1)))
        return hb_reject_quoted(err, &prior->transform.quote, "that is not finite for some w");
    forward->solves++;
    HB_TRY(forward->simulator.apply(forward->simulator.self, forward->u, out, err));
    for (size_t i = 0; i < sites->count; i++)
        forward->response_slopes[i] = 1;
    if (!sites->response)
        return HB_OK;
    differentiate(sites->response, theta, &sites->columns, sites->count, out, out,
                  forward->response_slopes);
    if (isfinite(hb_norm1(sites->count, out, 1)))
        return HB_OK;
    return hb_reject_quoted(err, hb_formula_quote(sites->response),
                            "that is not finite for some v");
}

/* A user's model may be good to few digits, so its steps are longer than a formula's. */
static hb_status find_columns(hb_forward *forward, hb_matrix *K, hb_error *err)
{
    const hb_simulator *F = &forward->simulator;
    g_autofree double *v = g_new(double, 2 * K->rows);
    double *moved = v + K->rows, *u = forward->u;
    const double size = hb_norm1(K->columns, u, 1) / K->columns;
    forward->solves += 1 + K->columns;
    HB_TRY(F->apply(F->self, u, v, err));
    for (size_t j = 0; j < K->columns; j++) {
        const double held = u[j], step = 1e-4 * (fabs(held) + (size ? size / 100 : 1));
        u[j] += step;
        HB_TRY(F->apply(F->self, u, moved, err));
        u[j] = held;
        for (size_t i = 0; i < K->rows; i++)
            K->value[i * K->columns + j] = (moved[i] - v[i]) / step;
    }
    return HB_OK;
}

bool hb_forward_has_adjoint(const hb_forward *forward)
{
    return forward->simulator.adjoint || (forward->differences && forward->size <= FEW_NODES);
}

hb_status hb_forward_adjoint(hb_forward *forward, const double *r, double *g, hb_error *err)
{
    g_autofree double *scaled = g_new(double, forward->sites->count);
    for (size_t i = 0; i < forward->sites->count; i++)
        scaled[i] = r[i] * forward->response_slopes[i];
    if (forward->simulator.adjoint) {
        HB_TRY(forward->simulator.adjoint(forward->simulator.self, scaled, g, err));
    } else {
        g_autoptr(hb_matrix) K = hb_matrix_dense(forward->sites->count, forward->size);
        HB_TRY(find_columns(forward, K, err));
        hb_matrix_apply(K, true, 1, scaled, g);
    }
    for (size_t j = 0; j < forward->size; j++)
        g[j] *= forward->slopes[j];
    return HB_OK;
}

static hb_status find_rows(hb_forward *forward, hb_matrix *K, hb_error *err)
{
    for (size_t i = 0; i < K->rows; i++) {
        g_autofree double *unit = hb_unit_vectors(K->rows, i, 1);
        HB_TRY(forward->simulator.adjoint(forward->simulator.self, unit, K->value + i * K->columns,
                                          err));
    }
    return HB_OK;
}

hb_status hb_forward_jacobian(hb_forward *forward, hb_operator **J, hb_error *err)
{
    const size_t rows = forward->sites->count;
    g_autoptr(hb_operator) K = hb_operator_keep(forward->simulator.K);
    if (!K) {
        g_autoptr(hb_matrix) matrix = hb_matrix_dense(rows, forward->size);
        HB_TRY((forward->simulator.adjoint ? find_rows : find_columns)(forward, matrix, err));
        K = hb_operator_of_matrix(g_steal_pointer(&matrix));
    }
    g_autoptr(hb_operator) inner = hb_operator_diagonal(forward->size, forward->slopes),
                           outer = hb_operator_diagonal(rows, forward->response_slopes),
                           part = hb_operator_product(K, inner);
    *J = hb_operator_product(outer, part);
    return HB_OK;
}

/* out = (F(f + step d) - F(f - step d)) / 2 step */
static hb_status difference_along(hb_forward *forward, const double *f, const double *d,
                                  double step, double *out, hb_error *err)
{
    const size_t n = forward->size, m = forward->sites->count;
    g_autofree double *moved = g_new(double, n + m);
    for (int side = -1; side <= 1; side += 2) {
        cblas_daxpy(n, side * step, d, 1, memcpy(moved, f, n * sizeof *f), 1);
        HB_TRY(hb_forward_apply(forward, NULL, moved, NULL, side < 0 ? moved + n : out, err));
    }
    cblas_daxpby(m, -0.5 / step, moved + n, 1, 0.5 / step, out, 1);
    return HB_OK;
}

hb_status hb_forward_test_adjoint(hb_forward *forward, const double *f, const double *sizes,
                                  double tolerance, double *miss, hb_error *err)
{
    const size_t n = forward->size, m = forward->sites->count;
    g_autofree double *d = g_new(double, 2 * (n + m));
    double *r = d + n, *g = r + m, *change = g + n;
    *miss = 0;
    for (int probe = 0; probe < 3; probe++) {
        hb_rng rng = hb_rng_stream(1, HB_STREAM_PROBES, probe);
        hb_rng_normals(&rng, n + m, d);
        for (size_t j = 0; j < n; j++)
            d[j] *= sizes[j];
        HB_TRY(hb_forward_apply(forward, NULL, f, NULL, change, err));
        HB_TRY(hb_forward_adjoint(forward, r, g, err));
        const double claimed = cblas_ddot(n, g, 1, d, 1);
        double least = NAN;
        for (int digits = 2; digits <= 8 && !(least <= tolerance); digits++) {
            const hb_status status = difference_along(forward, f, d, pow(10, -digits), change, err);
            if (status == HB_FAILED || (status != HB_OK && digits == 8 && isnan(least)))
                return status;
            if (status == HB_OK)
                least = fmin(least, fabs(claimed - cblas_ddot(m, r, 1, change, 1)) /
                                        (fmax(cblas_dnrm2(m, change, 1), fabs(claimed)) + 1e-300));
        }
        *miss = fmax(*miss, least);
    }
    return HB_OK;
}
