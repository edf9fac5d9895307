#include "solver/holes.h"

#include <math.h>

#include "base/cholesky.h"
#include "domain/polynomial.h"

enum { REACH = 3, SIDE = 2 * REACH + 1 };

struct hb_holes {
    GArray *unknowns; /* Of size_t. */
    hb_cholesky *factor;
};

/* The node at position k of a square of that side around another. */
static size_t beside(const hb_grid *grid, size_t node, size_t side, size_t k)
{
    const size_t nx = grid->axes[0].points, ny = grid->axes[1].points;
    return (node / nx + ny + k / side - side / 2) % ny * nx +
           (node + nx + k % side - side / 2) % nx;
}

/* A new array: whether each node lies in a 3 x 3 square that has no data. */
static bool *find_holes(const hb_grid *grid, size_t count, const size_t *nodes, const double *t)
{
    g_autofree bool *missing = g_new0(bool, grid->size);
    bool *deep = g_new0(bool, grid->size);
    for (size_t i = 0; i < count; i++)
        missing[nodes[i]] = t[i] == 1;
    for (size_t i = 0; i < count; i++) {
        bool empty = t[i] == 1;
        for (size_t k = 0; empty && k < 9; k++)
            empty = missing[beside(grid, nodes[i], 3, k)];
        for (size_t k = 0; empty && k < 9; k++)
            deep[beside(grid, nodes[i], 3, k)] = true;
    }
    return deep;
}

/* Whether holes run on past the frame, at more than a few nodes. */
static bool meets_frame(const hb_grid *grid, size_t count, size_t outer, const size_t *nodes,
                        const bool *deep)
{
    g_autofree bool *past = g_new0(bool, grid->size);
    for (size_t i = 0; i < outer; i++)
        past[nodes[i]] = true;
    size_t links = 0;
    for (size_t i = outer; i < count; i++)
        for (size_t k = 0; deep[nodes[i]] && k < 9; k++)
            links += past[beside(grid, nodes[i], 3, k)];
    return links > (grid->axes[0].points + grid->axes[1].points) / 8;
}

/* Two successive powers of A that match 1 / signal on waves of about 100 and 8 nodes, as a matrix
 * on a small torus. */
static hb_matrix *fit_stencil(const hb_grid *grid, const double *signal)
{
    const size_t n = grid->axes[0].points, k[] = {n / 100 + 1, n / 8 + 2};
    double a[2];
    hb_grid_axis axes[2];
    for (size_t d = 0; d < 2; d++) {
        a[d] = pow(2 * sin(G_PI * k[d] / n) / hb_grid_step(grid->axes), 2);
        axes[d] = (hb_grid_axis){HB_PERIODIC, SIDE, 0, SIDE * hb_grid_step(&grid->axes[d])};
    }
    const double power = log(signal[k[0]] / signal[k[1]]) / log(a[1] / a[0]);
    const int low = (int)fmin(fmax(power, 0), REACH - 1);
    const double first = pow(a[0], -low) / signal[k[0]], second = pow(a[1], -low) / signal[k[1]];
    const double slope = fmin(fmax((second - first) / (a[1] - a[0]), 0), first / a[0]);
    hb_polynomial polynomial = {.degree = low + 1};
    polynomial.coefficients[low] = first - slope * a[0];
    polynomial.coefficients[low + 1] = slope;
    g_autoptr(hb_grid) torus = hb_grid_new(2, axes);
    return isfinite(power + first) ? hb_polynomial_matrix(torus, &polynomial) : NULL;
}

hb_status hb_holes_new(const hb_grid *grid, size_t count, size_t outer, const size_t *nodes,
                       const double *t, const double *signal, hb_holes **holes, hb_error *err)
{
    *holes = NULL;
    if (count == outer || MIN(grid->axes[0].points, grid->axes[1].points) < SIDE)
        return HB_OK;
    g_autofree bool *deep = find_holes(grid, count, nodes, t);
    const bool joined = meets_frame(grid, count, outer, nodes, deep);
    g_autofree int *row_of = g_new0(int, grid->size);
    g_autoptr(hb_holes) self = g_new0(hb_holes, 1);
    GArray *unknowns = self->unknowns = g_array_new(FALSE, FALSE, sizeof(size_t));
    for (size_t i = 0; i < count; i++) {
        deep[nodes[i]] &= i >= outer || joined;
        row_of[nodes[i]] = (int)unknowns->len;
        g_array_append_vals(unknowns, &i, deep[nodes[i]]);
    }
    g_autoptr(hb_matrix) stencil = unknowns->len ? fit_stencil(grid, signal) : NULL;
    if (!stencil)
        return HB_OK;
    const hb_row centre = hb_matrix_row(stencil, SIDE * SIDE / 2);
    g_autofree hb_entry *entries = g_new(hb_entry, unknowns->len * centre.count);
    size_t stored = 0;
    for (guint i = 0; i < unknowns->len; i++) {
        for (size_t k = 0; k < centre.count; k++) {
            const size_t other = beside(grid, nodes[g_array_index(unknowns, size_t, i)], SIDE,
                                        hb_row_column(centre, k));
            entries[stored] = (hb_entry){(int)i, row_of[other], centre.value[k]};
            stored += deep[other];
        }
    }
    g_autoptr(hb_matrix) T = hb_matrix_sparse(unknowns->len, unknowns->len, stored, entries);
    g_autoptr(hb_analysis) analysis = NULL;
    bool definite;
    HB_TRY(hb_analysis_new(T, &analysis, err));
    HB_TRY(hb_cholesky_factor(analysis, T, &self->factor, &definite, err));
    *holes = definite ? g_steal_pointer(&self) : NULL;
    return HB_OK;
}

void hb_holes_free(hb_holes *holes)
{
    if (!holes)
        return;
    g_array_unref(holes->unknowns);
    hb_cholesky_free(holes->factor);
    g_free(holes);
}

void hb_holes_add(const hb_holes *holes, double lambda, const double *in, double *out)
{
    const size_t *unknowns = (const size_t *)holes->unknowns->data, count = holes->unknowns->len;
    g_autofree double *x = g_new(double, count);
    for (size_t i = 0; i < count; i++)
        x[i] = in[unknowns[i]] / lambda;
    hb_cholesky_solve(holes->factor, 1, x);
    for (size_t i = 0; i < count; i++)
        out[unknowns[i]] += x[i];
}
