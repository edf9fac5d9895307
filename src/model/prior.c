#include "model/prior.h"

#include <cblas.h>
#include <float.h>
#include <lapacke.h>
#include <math.h>
#include <string.h>

#include "base/random.h"
#include "base/sparse_algebra.h"

enum { BLOCK = 64, PROBES = 64 };

/* Sets mode_sd, and the flat directions as unit vectors. */
static hb_prior *from_variances(size_t size, const double *variances)
{
    hb_prior *prior = g_new(hb_prior, 1);
    *prior = (hb_prior){size, size, .mode_sd = g_new(double, size)};
    for (size_t k = 0; k < size; k++) {
        prior->mode_sd[k] = isinf(variances[k]) ? 0 : sqrt(variances[k]);
        prior->rank += prior->mode_sd[k] > 0;
        prior->flat_count += isinf(variances[k]) != 0;
    }
    prior->flat = g_new0(double, (prior->flat_count * size));
    for (size_t k = 0, found = 0; found < prior->flat_count; k++)
        if (isinf(variances[k]))
            prior->flat[found++ * size + k] = 1;
    return prior;
}

hb_prior *hb_prior_from_modes(const hb_grid *grid, const double *variances)
{
    hb_prior *prior = from_variances(grid->size, variances);
    prior->grid = hb_grid_keep(grid);
    hb_grid_to_nodes(grid, prior->flat_count, prior->flat);
    return prior;
}

hb_prior *hb_prior_independent(size_t size, const double *variances)
{
    hb_prior *prior = from_variances(size, variances);
    prior->root = hb_sparse_diagonal(size, prior->mode_sd);
    prior->variances = g_steal_pointer(&prior->mode_sd);
    for (size_t k = 0; k < size; k++)
        prior->variances[k] *= prior->variances[k];
    return prior;
}

hb_prior *hb_prior_from_root(hb_matrix *root)
{
    hb_prior *prior = g_new(hb_prior, 1);
    *prior = (hb_prior){root->rows, root->columns, root->columns, .root = root};
    return prior;
}

hb_prior *hb_prior_from_kernel(hb_kernel *kernel, size_t observations)
{
    hb_prior *prior = g_new(hb_prior, 1);
    *prior = (hb_prior){observations, observations, observations, .kernel = kernel};
    return prior;
}

/* R = V Lambda^(1/2) over the positive eigenvalues. Negative ones within the rounding of a file
 * written with six digits count as zero. */
static hb_status root_from_eigenvectors(const hb_matrix *covariance, hb_place place,
                                        hb_matrix **root, hb_error *err)
{
    const size_t size = covariance->rows;
    g_autoptr(hb_matrix) vectors = hb_matrix_to_dense(covariance);
    g_autofree double *values = g_new(double, size);
    HB_TRY(hb_diagonalise(size, vectors->value, values, place, err));
    const double largest = values[size - 1];
    if (largest <= 0 || values[0] < -1e-6 * largest) {
        hb_reject(err, place, "the covariance is %s: its eigenvalues run from %.3g to %.3g",
                  values[0] < 0 ? "not positive semidefinite" : "zero", values[0], largest);
        return hb_hint(err, "check the entries, and save them with full precision");
    }
    size_t first = 0;
    while (values[first] <= fmax(-values[0], DBL_EPSILON * largest))
        first++;
    *root = hb_matrix_dense(size, size - first);
    for (size_t k = first; k < size; k++)
        cblas_daxpy(size, sqrt(values[k]), vectors->value + k * size, 1,
                    (*root)->value + (k - first), size - first);
    return HB_OK;
}

hb_status hb_prior_from_covariance(const hb_matrix *covariance, hb_place place, hb_prior **prior,
                                   hb_error *err)
{
    const size_t size = covariance->rows;
    hb_matrix *root = hb_matrix_to_dense(covariance);
    if (LAPACKE_dpotrf(LAPACK_COL_MAJOR, 'U', size, root->value, size) == 0) {
        for (size_t i = 0; i < size; i++)
            memset(root->value + i * size + i + 1, 0, (size - i - 1) * sizeof(double));
    } else {
        g_clear_pointer(&root, hb_matrix_free);
        HB_TRY(root_from_eigenvectors(covariance, place, &root, err));
        g_assert(root);
    }
    *prior = hb_prior_from_root(root);
    return HB_OK;
}

hb_status hb_prior_from_precision(const hb_matrix *precision, hb_place place, hb_prior **prior,
                                  hb_error *err)
{
    const size_t size = precision->rows;
    hb_precision *factored = NULL;
    HB_TRY(hb_precision_new(precision, place, &factored, err));
    size_t nullity;
    const double *null_space = hb_precision_null_space(factored, &nullity);
    *prior = g_new(hb_prior, 1);
    **prior = (hb_prior){size,
                         size,
                         size - nullity,
                         nullity,
                         g_memdup2(null_space, nullity * size * sizeof(double)),
                         .precision = factored};
    return HB_OK;
}

void hb_prior_free(hb_prior *prior)
{
    if (!prior)
        return;
    g_free(prior->flat);
    hb_grid_release(prior->grid);
    g_free(prior->mode_sd);
    g_free(prior->variances);
    hb_precision_free(prior->precision);
    hb_matrix_free(prior->root);
    hb_kernel_free(prior->kernel);
    g_free(prior);
}

static void apply_root(const hb_prior *prior, bool transposed, size_t count, const double *in,
                       double *out)
{
    if (prior->precision)
        hb_precision_root(prior->precision, transposed, count, in, out);
    else
        hb_matrix_apply(prior->root, transposed, count, in, out);
}

void hb_prior_root(const hb_prior *prior, const hb_operator *op, bool transposed, size_t count,
                   const double *in, double *out)
{
    const hb_operator identity = {.rows = prior->size, .columns = prior->size};
    op = op ? op : &identity;
    if (prior->mode_sd) {
        hb_operator_apply_modes(op, prior->grid, prior->mode_sd, transposed, count, in, out);
        return;
    }
    g_autofree double *between = g_new(double, count * prior->size);
    if (transposed) {
        hb_operator_apply(op, true, count, in, between);
        apply_root(prior, true, count, between, out);
    } else {
        apply_root(prior, false, count, in, between);
        hb_operator_apply(op, false, count, between, out);
    }
}

double hb_prior_root_cost(const hb_prior *prior, const hb_operator *op)
{
    if (prior->mode_sd)
        return hb_operator_cost(op) + (op->filter ? -1 : 1) * hb_transform_cost(prior->size);
    return hb_operator_cost(op) + (prior->precision ? hb_precision_root_cost(prior->precision)
                                                    : 2.0 * hb_matrix_stored(prior->root));
}

/* Whether each row of H's matrix touches so few nodes that looking up entries is the quick way. */
static bool has_short_rows(const hb_prior *prior, const hb_operator *op)
{
    return prior->mode_sd && !op->convolution &&
           (!op->matrix || hb_matrix_stored(op->matrix) <= 8 * op->rows);
}

static void variances_from_entries(const hb_prior *prior, const hb_operator *op, double *variances)
{
    g_autofree double *spectrum = g_new(double, prior->size);
    for (size_t k = 0; k < prior->size; k++) {
        const double sd = prior->mode_sd[k] * (op->filter ? op->filter[k] : 1);
        spectrum[k] = sd * sd;
    }
    g_auto(hb_grid_entries) entries = hb_grid_entries_of(prior->grid, spectrum);
#pragma omp parallel for num_threads(prior->grid->threads) if (op->rows >= 1 << 18)
    for (size_t i = 0; i < op->rows; i++) {
        const hb_row row =
            op->matrix ? hb_matrix_row(op->matrix, i) : (hb_row){1, &(int){(int)i}, &(double){1}};
        variances[i] = 0;
        for (size_t a = 0; a < row.count; a++)
            for (size_t b = 0; b <= a; b++)
                variances[i] +=
                    (a == b ? 1 : 2) * row.value[a] * row.value[b] *
                    hb_grid_entry(&entries, hb_row_column(row, a), hb_row_column(row, b));
    }
}

/* The squared lengths of the rows of H R, from its rows or its columns, whichever are fewer. */
static void variances_from_root(const hb_prior *prior, const hb_operator *op, double *variances)
{
    const bool by_rows = op->rows < prior->columns;
    const size_t few = MIN(op->rows, prior->columns), many = MAX(op->rows, prior->columns);
    g_autofree double *images = g_new(double, (BLOCK * many));
    memset(variances, 0, op->rows * sizeof *variances);
    for (size_t first = 0; first < few; first += BLOCK) {
        const size_t count = MIN(BLOCK, few - first);
        g_autofree double *units = hb_unit_vectors(few, first, count);
        hb_prior_root(prior, op, by_rows, count, units, images);
        for (size_t j = 0; j < count; j++)
            for (size_t i = 0; i < many; i++)
                variances[by_rows ? first + j : i] += images[j * many + i] * images[j * many + i];
    }
}

void hb_prior_variances(const hb_prior *prior, const hb_operator *op, double *variances)
{
    if (prior->variances && (op->matrix || op->synthesis))
        hb_operator_row_squares(op, prior->variances, variances);
    else if (has_short_rows(prior, op))
        variances_from_entries(prior, op, variances);
    else
        variances_from_root(prior, op, variances);
}

/* E |H R xi|^2 = tr H C0 H^T for white xi (Hutchinson, 1989). */
static double probed_trace(const hb_prior *prior, const hb_operator *op)
{
    hb_rng rng = hb_rng_stream(0, HB_STREAM_PROBES, 0);
    g_autofree double *probe = g_new(double, prior->columns), *image = g_new(double, op->rows);
    double sum = 0;
    for (int j = 0; j < PROBES; j++) {
        for (size_t k = 0; k < prior->columns; k++)
            probe[k] = hb_rng_uniform(&rng) < 0.5 ? -1 : 1;
        hb_prior_root(prior, op, false, 1, probe, image);
        sum += cblas_ddot(op->rows, image, 1, image, 1);
    }
    return sum / PROBES;
}

double hb_prior_trace(const hb_prior *prior, const hb_operator *op)
{
    const size_t products = MIN(op->rows, prior->columns);
    if (!prior->variances && !has_short_rows(prior, op) && products > PROBES &&
        products * hb_prior_root_cost(prior, op) > 4e10)
        return probed_trace(prior, op);
    g_autofree double *variances = g_new(double, op->rows);
    hb_prior_variances(prior, op, variances);
    return cblas_dasum(op->rows, variances, 1);
}
