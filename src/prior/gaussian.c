#include "prior/gaussian.h"

#include <cblas.h>
#include <float.h>
#include <lapacke.h>
#include <math.h>
#include <string.h>

#include "domain/filter.h"

static hb_gaussian *new_gaussian(hb_gaussian fields)
{
    return g_atomic_rc_box_dup(sizeof fields, &fields);
}

/* Sets the sd of each unknown, and the flat directions as unit vectors. */
static hb_gaussian *from_variances(size_t size, const double *variances, double *sd)
{
    hb_gaussian *g = new_gaussian((hb_gaussian){.size = size});
    for (size_t k = 0; k < size; k++) {
        sd[k] = isinf(variances[k]) ? 0 : sqrt(variances[k]);
        g->rank += sd[k] > 0;
        g->flat_count += isinf(variances[k]) != 0;
    }
    g->flat = g_new0(double, (g->flat_count * size));
    for (size_t k = 0, found = 0; found < g->flat_count; k++)
        if (isinf(variances[k]))
            g->flat[found++ * size + k] = 1;
    return g;
}

/* Its sensitivity is the mean of Q's diagonal times the trace of its inverse. */
static hb_precision precision_of_modes(const hb_gaussian *g)
{
    const hb_filter *root = hb_filter_of(g->root);
    double *gains = g_new(double, g->size), trace = 0, inverse_trace = 0;
    long double log_determinant = 0;
    for (size_t k = 0; k < g->size; k++) {
        const double variance = root->gains[k] * root->gains[k];
        trace += gains[k] = root->gains[k] > 0 ? 1 / variance : 0;
        inverse_trace += variance;
        log_determinant += gains[k] > 0 ? log(gains[k]) : 0;
    }
    return (hb_precision){hb_filter_new((hb_filter){root->grid, .gains = gains}),
                          (double)log_determinant, trace / g->size * inverse_trace};
}

hb_gaussian *hb_gaussian_from_modes(const hb_grid *grid, const double *variances)
{
    double *sd = g_new(double, grid->size);
    hb_gaussian *g = from_variances(grid->size, variances, sd);
    hb_grid_to_nodes(grid, g->flat_count, g->flat);
    g->root = hb_filter_new((hb_filter){(hb_grid *)grid, sd, .from_modes = true});
    g->precision = g->rank > 0 && g->rank + g->flat_count == g->size ? precision_of_modes : NULL;
    return g;
}

hb_gaussian *hb_gaussian_independent(size_t size, const double *variances)
{
    g_autofree double *sd = g_new(double, size);
    hb_gaussian *g = from_variances(size, variances, sd);
    g->root = hb_operator_diagonal(size, sd);
    return g;
}

hb_gaussian *hb_gaussian_from_root(hb_matrix *root)
{
    return new_gaussian(
        (hb_gaussian){root->rows, root->columns, .root = hb_operator_of_matrix(root)});
}

hb_gaussian *hb_gaussian_stand_in(size_t size, size_t rank)
{
    return new_gaussian((hb_gaussian){size, rank, .root = hb_operator_stand_in(size, rank)});
}

hb_gaussian *hb_gaussian_from_kernel(hb_kernel *kernel)
{
    return new_gaussian((hb_gaussian){.kernel = kernel});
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

hb_status hb_gaussian_from_covariance(const hb_matrix *covariance, hb_place place,
                                      hb_gaussian **gaussian, hb_error *err)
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
    *gaussian = hb_gaussian_from_root(root);
    return HB_OK;
}

static hb_precision factored_precision(const hb_gaussian *g)
{
    hb_operator_keep(g->factored.Q);
    return g->factored;
}

hb_status hb_gaussian_from_precision(const hb_matrix *precision, hb_place place,
                                     hb_gaussian **gaussian, hb_error *err)
{
    const size_t size = precision->rows;
    hb_semidefinite Q;
    HB_TRY(hb_semidefinite_factor(precision, place, &Q, err));
    *gaussian = new_gaussian(
        (hb_gaussian){size, size - Q.nullity, Q.nullity,
                      g_memdup2(Q.null_space, Q.nullity * size * sizeof(double)), Q.root,
                      .precision = factored_precision, .factored = Q.precision});
    return HB_OK;
}

static hb_precision extended_precision(const hb_gaussian *g)
{
    hb_precision precision = g->leading->precision(g->leading);
    g_autoptr(hb_operator) Q = precision.Q;
    precision.Q = hb_operator_extended(Q, g->size - g->leading->size);
    return precision;
}

static hb_matrix *extended_differences(const hb_matrix *D, size_t count)
{
    g_autoptr(hb_operator) leading = hb_operator_of_matrix(hb_matrix_to_sparse(D));
    g_autoptr(hb_operator) all = hb_operator_extended(leading, count);
    return hb_operator_to_sparse(all, NULL);
}

const hb_gaussian *hb_gaussian_leading(const hb_gaussian *gaussian)
{
    return gaussian->leading ? gaussian->leading : gaussian;
}

hb_gaussian *hb_gaussian_extended(const hb_gaussian *gaussian, size_t count)
{
    const size_t size = gaussian->size + count;
    hb_gaussian *g = new_gaussian((hb_gaussian){
        size, gaussian->rank + count, gaussian->flat_count,
        g_new0(double, gaussian->flat_count *size), hb_operator_extended(gaussian->root, count),
        .precision = gaussian->precision ? extended_precision : NULL, .law = gaussian->law,
        .share = gaussian->share,
        .D = gaussian->D ? extended_differences(gaussian->D, count) : NULL,
        .leading = hb_gaussian_keep(gaussian)});
    for (size_t j = 0; j < g->flat_count; j++)
        cblas_dcopy(gaussian->size, gaussian->flat + j * gaussian->size, 1, g->flat + j * size, 1);
    return g;
}

void hb_gaussian_variances(const hb_gaussian *gaussian, const hb_operator *H, double *variances)
{
    g_autoptr(hb_operator) HR = hb_operator_product(H, gaussian->root);
    hb_operator_row_squares(HR, variances);
}

hb_gaussian *hb_gaussian_keep(const hb_gaussian *gaussian)
{
    return g_atomic_rc_box_acquire((hb_gaussian *)gaussian);
}

static void destroy(void *box)
{
    hb_gaussian *g = box;
    g_free(g->flat);
    hb_matrix_free(g->D);
    hb_operator_release(g->root);
    hb_kernel_free(g->kernel);
    hb_gaussian_release(g->leading);
    hb_precision_clear(&g->factored);
}

void hb_gaussian_release(hb_gaussian *gaussian)
{
    if (gaussian)
        g_atomic_rc_box_release_full(gaussian, destroy);
}
