#include "design/conditional.h"

#include <cblas.h>
#include <math.h>
#include <string.h>

#include "base/machine.h"
#include "base/norm.h"

enum { BLOCK = 64 };

hb_status hb_design_afford(double numbers, const char *what, hb_place place, hb_error *err)
{
    const double bytes = numbers * sizeof(double);
    const double allowed = bytes < 1e7 ? bytes : hb_memory_limit() / 2; /* Asking takes time. */
    if (bytes <= allowed)
        return HB_OK;
    hb_reject(err, place, "%s would take %.3g GB of memory, and at most %.3g GB can be spared",
              what, bytes / 1e9, allowed / 1e9);
    return hb_hint(err, "use fewer candidates, nodes or points");
}

hb_status hb_design_check_count(size_t candidates, double count, hb_place place, hb_error *err)
{
    if (count > 0 && count <= candidates)
        return HB_OK;
    hb_reject(err, place, "%.10g points cannot be chosen among %zu candidates", count, candidates);
    return hb_hint(err, "ask for at least 1 and at most %zu", candidates);
}

hb_status hb_design_reject_indefinite(hb_place place, hb_error *err)
{
    hb_reject(err, place,
              "the covariance is not positive semidefinite: given some of the points, "
              "another has a negative variance");
    return hb_hint(err, "check the kernel with `hibis kernel`; if it is valid, the noise is too "
                        "small to tell from rounding");
}

void hb_conditional_free(hb_conditional *law)
{
    if (!law)
        return;
    if (law->type)
        law->type->destroy(law->source);
    g_free(law->noise);
    hb_spread_clear(&law->spread);
    g_free(law->loadings);
    g_free(law);
}

static void source_range(const hb_conditional *law, size_t first, size_t count, size_t rows,
                         void (*columns)(const hb_conditional *, size_t, const size_t *, size_t,
                                         double *),
                         double *out)
{
    size_t chosen[BLOCK];
    for (size_t done = 0; done < count; done += BLOCK) {
        for (size_t j = 0; j < BLOCK; j++)
            chosen[j] = first + done + j;
        columns(law, MIN(BLOCK, count - done), chosen, rows, out + done * rows);
    }
}

/* out -= (the first rows of G) weights. One vector is not worth the copy that dgemm makes. */
static void remove_explained(const hb_conditional *law, size_t rows, size_t count,
                             const double *weights, double *out)
{
    const size_t m = law->measured, stride = law->size + m;
    if (count == 1)
        cblas_dgemv(CblasColMajor, CblasNoTrans, rows, m, -1, law->loadings, stride, weights, 1, 1,
                    out, 1);
    else
        cblas_dgemm(CblasColMajor, CblasNoTrans, CblasNoTrans, rows, count, m, -1, law->loadings,
                    stride, weights, m, 1, out, rows);
}

void hb_conditional_columns(const hb_conditional *law, size_t count, const size_t *chosen,
                            size_t rows, double *out)
{
    const size_t m = law->measured;
    law->type->columns(law, count, chosen, rows, out);
    if (m == 0)
        return;
    g_autofree double *weights = g_new(double, (m * count));
    for (size_t j = 0; j < count; j++)
        cblas_dcopy(m, law->loadings + chosen[j], law->size + m, weights + j * m, 1);
    remove_explained(law, rows, count, weights, out);
}

void hb_conditional_column_range(const hb_conditional *law, size_t first, size_t count, size_t rows,
                                 double *out)
{
    source_range(law, first, count, rows, hb_conditional_columns, out);
}

/* out -= share G G_u^T in, where G_u is the nodes' rows of G. */
static void correct_product(const hb_conditional *law, double share, size_t count, const double *in,
                            double *out)
{
    const size_t m = law->measured, stride = law->size + m, nodes = law->nodes;
    if (m == 0)
        return;
    const double *at_nodes = law->loadings + law->first_node;
    g_autofree double *weights = g_new0(double, (m * count));
    if (count == 1)
        cblas_dgemv(CblasColMajor, CblasTrans, nodes, m, share, at_nodes, stride, in, 1, 0, weights,
                    1);
    else
        cblas_dgemm(CblasColMajor, CblasTrans, CblasNoTrans, m, count, nodes, share, at_nodes,
                    stride, in, nodes, 0, weights, m);
    remove_explained(law, law->candidates, count, weights, out);
}

void hb_conditional_product(const hb_conditional *law, size_t count, const double *in, double *out)
{
    law->type->product(law, count, in, out);
    correct_product(law, 1, count, in, out);
}

/* |f_i - G_u g_i|^2 = |f_i|^2 - 2 g_i . (row i of F^T G_u - G G_u^T G_u / 2). */
double hb_conditional_squared_lengths(const hb_conditional *law, double *out)
{
    const size_t n = law->candidates, m = law->measured, stride = law->size + m;
    law->type->squared_lengths(law, out);
    const double largest = out[cblas_idamax(n, out, 1)];
    g_autofree double *in = g_new(double, BLOCK * law->nodes), *image = g_new(double, (BLOCK * n));
    for (size_t first = 0; first < m; first += BLOCK) {
        const size_t count = MIN(BLOCK, m - first);
        const double *G = law->loadings + first * stride;
        cblas_domatcopy(CblasColMajor, CblasNoTrans, law->nodes, count, 1, G + law->first_node,
                        stride, in, law->nodes);
        law->type->product(law, count, in, image);
        correct_product(law, 0.5, count, in, image);
        for (size_t j = 0; j < count; j++)
            for (size_t i = 0; i < n; i++)
                out[i] -= 2 * G[j * stride + i] * image[j * n + i];
    }
    return largest;
}

hb_status hb_conditional_observe(const hb_conditional *law, size_t k, const size_t *sites,
                                 const double *noise, hb_spread *spread, double *columns,
                                 double *seen, hb_place place, hb_error *err)
{
    const size_t size = spread->size, stride = size + k;
    if (k > 0)
        hb_conditional_columns(law, k, sites, size, columns);
    for (size_t j = k; j-- > 0;) {
        double *column = memmove(columns + j * stride, columns + j * size, size * sizeof *columns);
        for (size_t t = 0; t < k; t++)
            column[size + t] = column[sites[t]] + (t == j ? noise[j] : 0);
        for (size_t a = 0; a < spread->flat_count; a++)
            seen[a * k + j] = spread->flat[a * size + sites[j]];
    }
    bool valid = hb_spread_observe(spread, k, columns, seen);
    for (size_t i = 0; i < law->candidates; i++)
        valid &= spread->variances[i] >= -1e-6 * law->largest;
    return valid ? HB_OK : hb_design_reject_indefinite(place, err);
}

/* Recombines the field's flat directions to be orthonormal at the nodes, and gives the covariates
 * unit length. Returns how many are left. */
static size_t normalise_flat(const hb_conditional *law, size_t count, size_t covariates,
                             double *flat)
{
    const size_t stride = law->size + law->measured, nodes = law->nodes;
    g_autofree double *at_nodes = g_new(double, (count * nodes + 1)),
                      *R = g_new(double, (count * count + 1));
    for (size_t a = 0; a < count; a++)
        cblas_dcopy(nodes, flat + a * stride + law->first_node, 1, at_nodes + a * nodes, 1);
    hb_orthonormalise(nodes, count, at_nodes, 1e-10, R);
    size_t kept = 0;
    for (size_t a = 0; a < count; a++) {
        const double length = R[a * count + a];
        if (length == 0)
            continue;
        double *x = memmove(flat + kept++ * stride, flat + a * stride, stride * sizeof *flat);
        for (size_t b = 0, earlier = 0; b < a; b++)
            if (R[b * count + b] != 0)
                cblas_daxpy(stride, -R[a * count + b], flat + earlier++ * stride, 1, x, 1);
        cblas_dscal(stride, 1 / length, x, 1);
    }
    for (size_t a = count; a < count + covariates; a++) {
        double *x = memmove(flat + kept++ * stride, flat + a * stride, stride * sizeof *flat);
        cblas_dscal(stride, 1 / cblas_dnrm2(stride, x, 1), x, 1);
    }
    return kept;
}

static void set_spread(hb_conditional *law, const double *variances, size_t p, const double *flat)
{
    const size_t n = law->candidates, size = law->size, stride = size + law->measured;
    hb_spread *spread = &law->spread;
    *spread = hb_spread_new(size, p);
    memcpy(spread->variances, variances, size * sizeof *variances);
    law->largest = fabs(variances[cblas_idamax(n, variances, 1)]);
    const double observed = hb_norm1(n, variances, 1);
    const double total = hb_norm1(law->nodes, variances + law->first_node, 1);
    for (size_t a = 0; a < p; a++) {
        double *x = memcpy(spread->flat + a * size, flat + a * stride, size * sizeof *flat);
        /* An operator that annihilates a direction leaves rounding, small beside its usual gain. */
        if (cblas_ddot(n, x, 1, x, 1) * total < 1e-24 * observed)
            memset(x, 0, n * sizeof *x);
        for (size_t i = 0; i < n; i++)
            spread->typical = fmax(spread->typical, x[i] * x[i] / (variances[i] + law->noise[i]));
    }
    hb_spread_resolve(spread);
}

static void add_noise(const hb_design_problem *problem, size_t m, size_t stride, double *Y)
{
    g_autofree double *between = g_new(double, (BLOCK * m));
    for (size_t first = 0; first < m; first += BLOCK) {
        const size_t count = MIN(BLOCK, m - first);
        g_autofree double *block = hb_unit_vectors(m, first, count);
        hb_operator_apply(problem->data_noise->colour, true, count, block, between);
        hb_operator_apply(problem->data_noise->colour, false, count, between, block);
        for (size_t j = 0; j < count; j++)
            cblas_daxpy(m, problem->data_scale, block + j * m, 1, Y + (first + j) * stride, 1);
    }
}

static hb_status condition(hb_conditional *law, const double *flat,
                           const hb_design_problem *problem, hb_error *err)
{
    const size_t m = law->measured, size = law->size, p = law->spread.flat_count;
    HB_TRY(
        hb_design_afford((double)(size + m) * m, "conditioning on the data", problem->place, err));
    law->loadings = g_new(double, (size + m) * m);
    source_range(law, size, m, size + m, law->type->columns, law->loadings);
    add_noise(problem, m, size + m, law->loadings + size);
    g_autofree double *seen = g_new(double, (m * p));
    for (size_t a = 0; a < p; a++)
        memcpy(seen + a * m, flat + a * (size + m) + size, m * sizeof *seen);
    return hb_spread_observe(&law->spread, m, law->loadings, seen)
               ? HB_OK
               : hb_design_reject_indefinite(problem->place, err);
}

/* A new block: the columns of X at all the sites. */
static double *gather_flat(const hb_design_problem *problem, size_t total)
{
    const hb_predictor *predictors[] = {problem->candidates, problem->nodes, problem->data};
    double *flat = g_new(double, problem->flat_count *total + 1), *next = flat;
    for (size_t a = 0; a < problem->flat_count; a++) {
        for (size_t g = 0; g < G_N_ELEMENTS(predictors); g++) {
            const size_t rows = predictors[g] ? predictors[g]->map->rows : 0;
            for (size_t i = 0; i < rows; i++)
                *next++ = predictors[g]->flat[a * rows + i];
        }
    }
    return flat;
}

hb_status hb_conditional_new(const hb_design_problem *problem, hb_conditional **result,
                             hb_error *err)
{
    const size_t n = problem->candidates->map->rows, first_node = problem->nodes ? n : 0;
    const size_t nodes = problem->nodes ? problem->nodes->map->rows : n;
    g_autoptr(hb_conditional) law = g_new(hb_conditional, 1);
    *law = (hb_conditional){n,
                            nodes,
                            problem->data ? problem->data->map->rows : 0,
                            first_node,
                            first_node + nodes,
                            .noise = g_new(double, n)};
    g_autofree double *variances = g_new(double, law->size);
    HB_TRY(problem->source(problem, law, variances, err));
    for (size_t i = 0; i < n; i++) {
        law->noise[i] = problem->noise ? problem->noise[i] : 1;
        if (!(law->noise[i] > 0 && isfinite(law->noise[i])))
            return hb_reject(
                err, problem->place,
                "candidate %zu has the noise variance %g, which must be positive and finite", i + 1,
                law->noise[i]);
        if (!isfinite(variances[i]))
            return hb_reject(err, problem->place, "the variance at candidate %zu is not finite",
                             i + 1);
    }
    g_autofree double *flat = gather_flat(problem, law->size + law->measured);
    const size_t covariates = problem->covariate_count;
    set_spread(law, variances,
               normalise_flat(law, problem->flat_count - covariates, covariates, flat), flat);
    if (law->measured > 0)
        HB_TRY(condition(law, flat, problem, err));
    *result = g_steal_pointer(&law);
    return HB_OK;
}
