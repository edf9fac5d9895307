#include "points/spectrum.h"

#include <cblas.h>
#include <float.h>
#include <math.h>
#include <string.h>

#include "base/norm.h"

enum { PANEL = 48, MOST_DIAGONALISED = 16384 };

hb_status hb_spectrum_check_rough(size_t candidates, hb_place place, hb_error *err)
{
    if (candidates <= MOST_DIAGONALISED)
        return HB_OK;
    hb_reject(
        err, place,
        "a kernel that is rough or indefinite allows at most %d candidates, and there are %zu",
        MOST_DIAGONALISED, candidates);
    return hb_hint(err, "list fewer candidates, or use a smooth, valid kernel");
}

void hb_spectrum_clear(hb_spectrum *spectrum)
{
    g_free(spectrum->values);
    g_free(spectrum->vectors);
}

/* Eigenvalues within this of zero are rounding. */
static double tolerance(const hb_conditional *law, double largest)
{
    return 10 * law->candidates * DBL_EPSILON * fmax(largest, law->largest);
}

/* A partial Cholesky factor Z of the proper part of L. */
typedef struct {
    size_t size, rank;
    double *Z;
    double *left;   /* The diagonal of L - Z Z^T. */
    double largest; /* The longest column of Z, squared: at most L's largest eigenvalue. */
} factor;

static void clear_factor(factor *f)
{
    g_free(f->Z);
    g_free(f->left);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(factor, clear_factor)

/* The columns of L - Z Z^T at the largest diagonal entry of each of `count` stretches. */
static void fetch_panel(const hb_conditional *law, const factor *f, size_t count, size_t *sites,
                        double *panel)
{
    const size_t n = f->size;
    g_autofree double *rows = g_new(double, count * f->rank + 1);
    for (size_t j = 0; j < count; j++) {
        const size_t first = j * n / count;
        sites[j] = first + cblas_idamax((j + 1) * n / count - first, f->left + first, 1);
        cblas_dcopy(f->rank, f->Z + sites[j], n, rows + j, count);
    }
    hb_conditional_columns(law, count, sites, n, panel);
    cblas_dgemm(CblasColMajor, CblasNoTrans, CblasTrans, n, count, f->rank, -1, f->Z, n, rows,
                count, 1, panel, n);
}

/* Pivots on the panel's columns for as long as one is within a factor of the best pivot of all.
 * That is nearly as stable as complete pivoting, and leaves most of the work to dgemm. */
static void pivot_in_panel(factor *f, size_t count, const size_t *sites, const double *panel,
                           double negligible)
{
    const size_t n = f->size, before = f->rank;
    while (f->rank < before + count) {
        size_t best = 0;
        for (size_t j = 1; j < count; j++)
            if (f->left[sites[j]] > f->left[sites[best]])
                best = j;
        const size_t site = sites[best];
        const double pivot = f->left[site];
        if (!(pivot > fmax(negligible, 0.1 * f->left[cblas_idamax(n, f->left, 1)])))
            return;
        double *z = memcpy(f->Z + f->rank * n, panel + best * n, n * sizeof *z);
        cblas_dgemv(CblasColMajor, CblasNoTrans, n, f->rank - before, -1, f->Z + before * n, n,
                    f->Z + before * n + site, n, 1, z, 1);
        cblas_dscal(n, 1 / sqrt(pivot), z, 1);
#pragma omp simd
        for (size_t i = 0; i < n; i++)
            f->left[i] -= z[i] * z[i];
        f->left[site] = 0;
        f->largest = fmax(f->largest, cblas_ddot(n, z, 1, z, 1));
        f->rank++;
    }
}

/* Sets *complete if Z Z^T is L to rounding. It is not if the rank is high, or L is indefinite,
 * which shows in the diagonal that is left or in the last panel. */
static hb_status factorise(const hb_conditional *law, factor *f, bool *complete, hb_place place,
                           hb_error *err)
{
    const size_t n = f->size, count = MIN(PANEL, n), spare = law->spread.flat_count;
    g_autofree double *panel = g_new(double, (count * n));
    size_t sites[PANEL];
    *complete = false;
    while (f->rank <= HB_MOST_FACTORED * n) {
        HB_TRY(
            hb_design_afford(2.0 * n * (f->rank + count), "the kernel's eigenvectors", place, err));
        f->Z = g_renew(double, f->Z, (n * (f->rank + count + spare)));
        fetch_panel(law, f, count, sites, panel);
        const double allowed = tolerance(law, f->largest);
        if (hb_norm1(n, f->left, 1) <= allowed) {
            *complete = fabs(panel[cblas_idamax(count * n, panel, 1)]) <= allowed;
            break;
        }
        const size_t before = f->rank;
        pivot_in_panel(f, count, sites, panel, allowed / n / 2);
        if (f->rank == before)
            break;
    }
    return HB_OK;
}

/* Removes from a block its part along the infinite eigenvectors. */
static void project(const hb_spectrum *s, size_t count, double *block)
{
    const size_t n = s->size, p = s->infinite;
    if (p == 0)
        return;
    g_autofree double *along = g_new(double, (p * count + 1));
    cblas_dgemm(CblasColMajor, CblasTrans, CblasNoTrans, p, count, n, 1, s->vectors, n, block, n, 0,
                along, p);
    cblas_dgemm(CblasColMajor, CblasNoTrans, CblasNoTrans, n, count, p, -1, s->vectors, n, along, p,
                1, block, n);
}

/* Adds the eigenvalues of a symmetric matrix to `s`, and makes room for their vectors. The matrix
 * becomes its own eigenvectors, in the same order. */
static hb_status diagonalise(const hb_conditional *law, size_t order, double *matrix,
                             hb_spectrum *s, hb_place place, hb_error *err)
{
    double *values = (s->values = g_renew(double, s->values, s->rank + order)) + s->rank;
    cblas_dscal(order * order, -1, matrix, 1);
    HB_TRY(hb_diagonalise(order, matrix, values, place, err));
    cblas_dscal(order, -1, values, 1);
    const double rounding = tolerance(law, values[0]), least = values[order - 1];
    if (least < -rounding) {
        hb_reject(err, place,
                  "the kernel is not positive semidefinite at the candidates: its "
                  "eigenvalues run from %.4g to %.4g",
                  least, values[0]);
        return hb_hint(err, "use a valid kernel, or add a white one of weight at least %.4g",
                       -1.001 * least);
    }
    for (size_t k = 0; k < order && values[k] > rounding; k++)
        s->rank++;
    s->vectors = g_renew(double, s->vectors, s->size * s->rank + 1);
    return HB_OK;
}

/* Z^T Z = U Lambda U^T gives V = Z U Lambda^-1/2, as accurate as the eigenvalues themselves. */
static hb_status from_factor(const hb_conditional *law, const factor *f, hb_spectrum *s,
                             hb_place place, hb_error *err)
{
    const size_t n = s->size, r = f->rank;
    if (r == 0)
        return HB_OK;
    project(s, r, f->Z);
    g_autofree double *U = g_new0(double, (r * r));
    cblas_dsyrk(CblasColMajor, CblasLower, CblasTrans, r, n, 1, f->Z, n, 0, U, r);
    HB_TRY(diagonalise(law, r, U, s, place, err));
    const size_t kept = s->rank - s->infinite;
    double *V = s->vectors + s->infinite * n;
    cblas_dgemm(CblasColMajor, CblasNoTrans, CblasNoTrans, n, kept, r, 1, f->Z, n, U, r, 0, V, n);
    for (double *v = V; v < V + kept * n; v += n)
        cblas_dscal(n, 1 / cblas_dnrm2(n, v, 1), v, 1);
    return HB_OK;
}

static hb_status from_matrix(const hb_conditional *law, const hb_spread *spread, hb_spectrum *s,
                             hb_place place, hb_error *err)
{
    const size_t n = s->size;
    HB_TRY(hb_spectrum_check_rough(n, place, err));
    HB_TRY(hb_design_afford(3.0 * n * n, "the kernel's eigenvectors", place, err));
    g_autofree double *L = g_new(double, (n * n));
    hb_conditional_column_range(law, 0, n, n, L);
    const double *trend = spread->directions + spread->open * n;
    cblas_dgemm(CblasColMajor, CblasNoTrans, CblasTrans, n, n, spread->flat_count - spread->open, 1,
                trend, n, trend, n, 1, L, n);
    if (s->infinite > 0) {
        project(s, n, L);
        cblas_dimatcopy(CblasColMajor, CblasTrans, n, n, 1, L, n, n);
        project(s, n, L);
    }
    HB_TRY(diagonalise(law, n, L, s, place, err));
    memcpy(s->vectors + s->infinite * n, L, (s->rank - s->infinite) * n * sizeof *L);
    return HB_OK;
}

static void start_with_open(const hb_spread *spread, hb_spectrum *s)
{
    const size_t n = s->size, open = spread->open;
    g_autofree double *R = g_new(double, (open * open + 1));
    s->values = g_new(double, open + 1);
    s->vectors = g_memdup2(spread->directions, (open * n + 1) * sizeof(double));
    hb_orthonormalise(n, open, s->vectors, 1e-8, R);
    for (size_t a = 0; a < open; a++) {
        if (R[a * open + a] == 0)
            continue;
        memmove(s->vectors + s->rank * n, s->vectors + a * n, n * sizeof(double));
        s->values[s->rank++] = INFINITY;
    }
    s->infinite = s->rank;
}

hb_status hb_spectrum_of(const hb_conditional *law, bool with_open, hb_place place,
                         hb_spectrum *spectrum, hb_error *err)
{
    const size_t n = law->candidates;
    g_auto(hb_spread) spread = hb_spread_leading(&law->spread, n);
    *spectrum = (hb_spectrum){.size = n};
    if (with_open)
        start_with_open(&spread, spectrum);
    g_auto(factor) f = {n, .left = g_memdup2(spread.variances, n * sizeof(double))};
    bool complete = false;
    HB_TRY(factorise(law, &f, &complete, place, err));
    if (!complete) {
        g_clear_pointer(&f.Z, g_free);
        return from_matrix(law, &spread, spectrum, place, err);
    }
    /* What the data leave uncertain of the trend adds to L. */
    for (size_t a = spread.open; a < spread.flat_count; a++)
        memcpy(f.Z + f.rank++ * n, spread.directions + a * n, n * sizeof(double));
    return from_factor(law, &f, spectrum, place, err);
}
