#include "linalg/krylov.h"

#include <cblas.h>
#include <glib.h>
#include <math.h>
#include <string.h>

/* A step's length, and r^T M^-1 r before it. */
typedef struct {
    double length, excess;
} step;

/* e1^T log(T) e1, T being Lanczos's tridiagonal matrix for those steps. In
 *     log x = the integral over s > 0 of 1 / (1 + s) - 1 / (x + s),
 * each s takes a continued fraction, and the trapezoid rule in log s is exact to rounding. */
static double log_quadrature(size_t count, const step *steps)
{
    const double h = 0.5;
    double sum = 0;
    for (int node = -80; count > 0 && node <= 80; node++) {
        const double s = exp(h * node);
        double pivot = s + 1 / steps[count - 1].length;
        for (const step *at = steps + count - 1; at-- > steps;)
            pivot = s + pivot / (at[1].excess / at->excess + at->length * pivot);
        sum += h * s * (1 / (1 + s) - 1 / pivot);
    }
    return sum;
}

/* Turns the direction p towards the residual r, and returns r^T M^-1 r. */
static double turn(const hb_krylov *A, const double *r, double before, double *room, double *p)
{
    if (A->precondition)
        A->precondition(A->context, r, room);
    const double *z = A->precondition ? room : r;
    const double excess = cblas_ddot(A->size, r, 1, z, 1);
    cblas_daxpby(A->size, 1, z, 1, before > 0 ? excess / before : 0, p, 1);
    return excess;
}

/* The longer a search has taken, the more steps like the last are still to come. */
bool hb_krylov_solve(const hb_krylov *A, size_t count, double *r, double *x, hb_descent *descents)
{
    const size_t n = A->size;
    g_autofree double *p = g_new0(double, 2 * count * n + 1);
    g_autofree step *all = g_new(step, count * A->most_steps);
    g_autofree size_t *taken = g_new0(size_t, count);
    double *image = p + count * n;
    memset(x, 0, count * n * sizeof *x);
    for (size_t j = 0; j < count; j++)
        all[j * A->most_steps].excess = turn(A, r + j * n, 0, image, p + j * n);
    size_t open = count;
    for (size_t k = 0; open > 0 && k + 1 < A->most_steps; k++) {
        A->multiply(A->context, open, p, image);
        const size_t were_open = open;
        open = 0;
        for (size_t j = 0, at = 0; j < were_open; j++, at += n) {
            step *s = all + j * A->most_steps + k;
            if (taken[j] < k || !(s->excess > 0))
                continue;
            s->length = s->excess / cblas_ddot(n, p + at, 1, image + at, 1);
            if (!(s->length > 0 && isfinite(s->length)))
                return false;
            cblas_daxpy(n, s->length, p + at, 1, x + at, 1);
            cblas_daxpy(n, -s->length, image + at, 1, r + at, 1);
            s[1].excess = turn(A, r + at, s->excess, image + at, p + at);
            taken[j]++;
            hb_descent *d = &descents[j];
            d->energy -= s->length * s->excess;
            if (s->length * s[1].excess * (1 + k / 8.0) >
                fmax(d->share * fabs(d->energy), d->least))
                open = j + 1;
        }
    }
    for (size_t j = 0; j < count; j++) {
        const step *steps = all + j * A->most_steps;
        descents[j].log_form = steps->excess * log_quadrature(taken[j], steps);
    }
    return open == 0;
}
