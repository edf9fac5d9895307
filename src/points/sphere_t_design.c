/* Levenberg-Marquardt on the Weyl sums. With K the kernel of degree t, c = x_i . x_j, and B_i an
 * orthonormal basis of the tangent space at x_i, the gradient and Gauss-Newton blocks are
 *     g_i = sum_j K'(c) B_i^T x_j,     J_ij = K''(c) B_i^T x_j x_i^T B_j + K'(c) B_i^T B_j. */
#include "points/sphere_t_design.h"

#include <cblas.h>
#include <lapacke.h>
#include <math.h>

#include "base/norm.h"
#include "points/sphere_cells.h"
#include "points/sphere_zonal.h"

enum { MOST_STARTS = 10, MOST_STEPS = 300, POLISHING_STEPS = 2 };

static const double small_residual = 1e-12;

hb_design_sizes hb_t_design_sizes(int d, int t)
{
    const int e = t / 2;
    const double even = hb_polynomial_count(d, e);
    /* 2 C(d + e, d) for odd t. */
    const double least = t % 2 ? round(even * (2.0 * e + 2 * d) / (2.0 * e + d)) : even;
    const double balanced = ceil((2 * hb_polynomial_count(d, t) - 2 + d * (d + 1)) / (2 * d));
    return (hb_design_sizes){least, balanced, ceil(21 * balanced / 20) + 2};
}

typedef struct {
    int d, t;
    size_t count, unknowns;
    hb_matrix *tangents; /* The d rows of B_i^T for each point. */
    /* J by columns, above the diagonal and in `diagonal`; the rest has its damped factor. */
    double *J, *diagonal, *gradient;
} linearisation;

static void linearisation_clear(linearisation *s)
{
    hb_matrix_free(s->tangents);
    g_free(s->J);
    g_free(s->diagonal);
    g_free(s->gradient);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(linearisation, linearisation_clear)

/* The first d rows of the reflection that takes x to the farther pole. */
static void tangent_basis(int d, const double *x, double *B)
{
    for (int a = 0; a < d; a++, B += d + 1) {
        for (int b = 0; b < d; b++)
            B[b] = (a == b) - x[a] * x[b] / (1 + fabs(x[d]));
        B[d] = -copysign(1, x[d]) * x[a];
    }
}

/* out[k] = y . (row k of a), for the first `count` rows. */
static void products(const hb_matrix *a, size_t count, const double *y, double *out)
{
    cblas_dgemv(CblasRowMajor, CblasNoTrans, count, a->columns, 1, a->value, a->columns, y, 1, 0,
                out, 1);
}

/* The blocks J_ji for j <= i, and what those pairs add to the gradient. */
static void add_point(linearisation *s, const hb_matrix *points, size_t i)
{
    const size_t d = s->d, count = i + 1, rows = count * d;
    g_autofree double *slope = g_new0(double, 3 * count + rows);
    double *curvature = slope + count, *towards_j = curvature + count;
    double *towards_i = towards_j + count;
    const double *x = points->value + i * (d + 1);
    products(points, count, x, slope);
    hb_zonal_kernel(s->d, s->t, 2, count, slope, curvature);
    hb_zonal_kernel(s->d, s->t, 1, count, slope, slope);
    products(s->tangents, rows, x, towards_i);
    for (size_t k = i * d; k < rows; k++) {
        const double *tangent = s->tangents->value + k * (d + 1);
        double *column = s->J + k * s->unknowns;
        products(points, count, tangent, towards_j);
        products(s->tangents, rows, tangent, column);
        for (size_t j = 0; j < count; j++)
            for (size_t r = j * d; r < (j + 1) * d; r++)
                column[r] = slope[j] * column[r] + curvature[j] * towards_j[j] * towards_i[r];
        s->diagonal[k] = column[k];
        s->gradient[k] = cblas_ddot(i, slope, 1, towards_j, 1);
    }
    for (size_t j = 0; j < i; j++)
        for (size_t r = j * d; r < (j + 1) * d; r++)
            s->gradient[r] += slope[j] * towards_i[r];
}

static void linearise(linearisation *s, const hb_matrix *points)
{
    const size_t size = points->columns;
    for (size_t i = 0; i < s->count; i++) {
        tangent_basis(s->d, points->value + i * size, s->tangents->value + i * s->d * size);
        add_point(s, points, i);
    }
}

/* Solves (J + damping mean(J_kk) I) step = g, and moves the points by -step into `trial`. */
static bool take_step(linearisation *s, double damping, const hb_matrix *points, hb_matrix *trial)
{
    const size_t n = s->unknowns, d = s->d;
    const double shift = damping * hb_norm1(n, s->diagonal, 1) / n;
    for (size_t k = 0; k < n; k++) {
        cblas_dcopy(k, s->J + k * n, 1, s->J + k, n);
        s->J[k * n + k] = s->diagonal[k] + shift;
    }
    g_autofree double *step = g_memdup2(s->gradient, n * sizeof *step);
    if (LAPACKE_dposv_work(LAPACK_COL_MAJOR, 'L', n, 1, s->J, n, step, n))
        return false;
    cblas_dcopy(s->count * (d + 1), points->value, 1, trial->value, 1);
    for (size_t i = 0; i < s->count; i++) {
        double *x = trial->value + i * (d + 1);
        cblas_dgemv(CblasRowMajor, CblasTrans, d, d + 1, -1, s->tangents->value + i * d * (d + 1),
                    d + 1, step + i * d, 1, 1, x, 1);
        cblas_dscal(d + 1, 1 / cblas_dnrm2(d + 1, x, 1), x, 1);
    }
    return true;
}

/* a_1 + ... + a_t. */
static double residual_of(const hb_matrix *points, int t)
{
    g_autofree double *a = g_new(double, t + 1);
    hb_weyl_sums(points, t, 1, a);
    double sum = 0;
    for (int l = 1; l <= t; l++)
        sum += a[l];
    return sum;
}

/* Returns the residual reached. The gradient stays accurate where the residual is lost in
 * rounding, so the last steps need only keep it small. */
static double descend(linearisation *s, hb_matrix *points)
{
    g_autoptr(hb_matrix) trial = hb_matrix_dense(points->rows, points->columns);
    double damping = 0.002, residual = residual_of(points, s->t);
    linearise(s, points);
    for (int step = 0, polished = 0;
         step < MOST_STEPS && damping < 1e6 && polished < POLISHING_STEPS; step++) {
        polished += residual < small_residual;
        const double next =
            take_step(s, damping, points, trial) ? residual_of(trial, s->t) : INFINITY;
        if (next < fmax(residual, small_residual)) {
            cblas_dcopy(points->rows * points->columns, trial->value, 1, points->value, 1);
            linearise(s, points);
            /* The damping falls with the residual's root, to a floor: rotations make J singular. */
            damping = fmax(damping * fmin(fmax(sqrt(fabs(next / residual)), 0.1), 1), 1e-10);
            residual = next;
        } else {
            damping *= 4;
        }
    }
    return residual;
}

/* The spiral is nearly a design already; a shake by a tenth of its spacing breaks its symmetry. */
static void shaken_spiral(hb_rng *rng, hb_matrix *points)
{
    hb_sphere_spiral(points);
    for (double *x = points->value; x < points->value + 3 * points->rows; x += 3) {
        for (int a = 0; a < 3; a++)
            x[a] += 0.3 * hb_rng_normal(rng) / sqrt(points->rows);
        cblas_dscal(3, 1 / cblas_dnrm2(3, x, 1), x, 1);
    }
}

hb_status hb_t_design(int t, hb_rng *rng, hb_matrix *points, hb_place place, hb_error *err)
{
    const int d = hb_sphere_dimension(points);
    const size_t n = points->rows * d;
    g_auto(linearisation) s = {
        .d = d,
        .t = t,
        .count = points->rows,
        .unknowns = n,
        .tangents = hb_matrix_dense(n, d + 1),
        .J = g_new0(double, (n * n)),
        .diagonal = g_new0(double, n),
        .gradient = g_new0(double, n),
    };
    double best = INFINITY;
    for (int start = 0; start < MOST_STARTS; start++) {
        (d == 2 && start == 0 ? shaken_spiral : hb_sphere_jittered)(rng, points);
        best = fmin(best, descend(&s, points));
        if (best < small_residual)
            return HB_OK;
    }
    hb_fail(err, place,
            "found no %d-design of %zu points on S^%d in %d starts; the best left a "
            "residual of %.2g",
            t, points->rows, d, MOST_STARTS, best);
    return hb_hint(err, "ask for %.0f points or more",
                   fmax(hb_t_design_sizes(d, t).usual, ceil(1.05 * points->rows)));
}
