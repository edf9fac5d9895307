#include "domain/polynomial.h"

#include <float.h>
#include <math.h>

#include "base/sparse_algebra.h"

/* Room for the rounding of a user's formula and of the fit; no data could see such a change. */
#define TOLERANCE 1e-11

/* Newton interpolation, each centre put where the next basis function is largest relative to f.
 * That is Gaussian elimination with pivoting on the relative errors, so the fit is as good at the
 * small end of the spectrum as at the large. */
bool hb_polynomial_fit(const hb_grid *grid, const double *f, hb_polynomial *polynomial)
{
    const size_t size = grid->size;
    g_autofree double *spectrum = hb_grid_spectrum(grid), *basis = g_new(double, size);
    g_autofree double *residual = g_memdup2(f, size * sizeof *f);
    size_t pivot = 0;
    for (size_t k = 0; k < size; k++) {
        if (!isfinite(f[k]))
            return false;
        basis[k] = 1;
        pivot = fabs(f[k]) < fabs(f[pivot]) ? k : pivot;
    }
    for (int degree = 0; degree <= HB_MAX_DEGREE; degree++) {
        const double coefficient = residual[pivot] / basis[pivot], centre = spectrum[pivot];
        polynomial->degree = degree;
        polynomial->coefficients[degree] = coefficient;
        polynomial->centres[degree] = centre;
        bool fits = true;
        double largest = 0;
        for (size_t k = 0; k < size; k++) {
            residual[k] -= coefficient * basis[k];
            fits &= fabs(residual[k]) <= TOLERANCE * fabs(f[k]);
            basis[k] *= spectrum[k] - centre;
            const double relative = fabs(basis[k]) / (fabs(f[k]) + DBL_MIN);
            if (relative > largest) {
                largest = relative;
                pivot = k;
            }
        }
        if (fits)
            return true;
    }
    return false;
}

static hb_matrix *negative_laplacian(const hb_grid *grid)
{
    g_autofree hb_entry *entries = g_new(hb_entry, 4 * grid->dimension * grid->size);
    size_t count = 0;
    for (int d = 0, stride = 1; d < (int)grid->dimension; stride *= (int)grid->axes[d++].points) {
        const hb_grid_axis *axis = &grid->axes[d];
        const int n = (int)axis->points;
        const double step = hb_grid_step(axis), weight = 1 / (step * step);
        for (int node = 0; node < (int)grid->size; node++) {
            const int j = node / stride % n;
            for (int next = j - 1; next <= j + 1; next += 2) {
                const int other = axis->boundary == HB_PERIODIC  ? (next + n) % n
                                  : axis->boundary == HB_NEUMANN ? CLAMP(next, 0, n - 1)
                                                                 : next;
                if (other != j)
                    entries[count++] = (hb_entry){node, node, weight};
                if (other != j && other >= 0 && other < n)
                    entries[count++] = (hb_entry){node, node + (other - j) * stride, -weight};
            }
        }
    }
    return hb_matrix_sparse(grid->size, grid->size, count, entries);
}

hb_matrix *hb_polynomial_matrix(const hb_grid *grid, const hb_polynomial *polynomial)
{
    g_autoptr(hb_matrix) A = negative_laplacian(grid);
    g_autoptr(hb_matrix) identity = hb_sparse_diagonal(grid->size, NULL);
    hb_matrix *result =
        hb_sparse_sum(polynomial->coefficients[polynomial->degree], identity, 0, identity);
    for (int j = polynomial->degree; j-- > 0;) {
        g_autoptr(hb_matrix) shifted = hb_sparse_sum(1, A, -polynomial->centres[j], identity);
        g_autoptr(hb_matrix) product = hb_sparse_product(shifted, result);
        hb_matrix_free(result);
        result = hb_sparse_sum(1, product, polynomial->coefficients[j], identity);
    }
    return result;
}
