/* y(s) = the integral of k(s, x) u(x) dx, for a u that is constant on the cell around each node:
 * K_ij is the integral of k(s_i, x) over cell j. The datum's coordinates are s (or s1), s2 and s3.
 *
 * Where k is smooth on the scale of the grid, its values at the nodes give the integrals. The other
 * cells are integrated adaptively. */
#include <float.h>
#include <math.h>
#include <string.h>

#include "map/cubature.h"
#include "map/map.h"

enum { S, S1, X = S1 + HB_MAX_DIMENSION, VARIABLES = X + HB_MAX_DIMENSION };
enum { GHOSTS = 3 }; /* Nodes past each end, for the differences. */

static const char *const variables[] = {"s", "s1", "s2", "s3", "x", "y", "z", NULL};

/* By dimension: the error of a row, relative to its size; and its adaptive evaluations, roughly. */
static const double tolerances[] = {1e-6, 1e-4, 3e-3}, adaptive_work[] = {50, 2e3, 5e4};

typedef struct {
    const hb_formula *formula;
    const double *theta;
    const hb_grid *grid;
    size_t size, stride[HB_MAX_DIMENSION]; /* Of the grid with its ghosts. */
    size_t *inner;                         /* Where each node is on that. */
    double *block, *columns[VARIABLES];    /* The variables there. */
    double *mean, *error, *spare;          /* Of k over each of its cells. */
} table;

static void table_clear(table *t)
{
    g_free(t->inner);
    g_free(t->block);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(table, table_clear)

static void lay_out(table *t)
{
    const hb_grid *grid = t->grid;
    t->block = g_new0(double, ((VARIABLES + 2) * t->size));
    for (size_t v = 0; v < VARIABLES; v++)
        t->columns[v] = t->block + (MAX(v, S1) - S1) * t->size;
    t->mean = t->columns[VARIABLES - 1] + t->size;
    t->error = t->mean + t->size;
    t->spare = t->error + t->size;
    t->inner = g_new0(size_t, grid->size);
    for (size_t d = 0, run = 1; d < grid->dimension; run *= grid->axes[d++].points) {
        const hb_grid_axis *axis = &grid->axes[d];
        const double h = hb_grid_step(axis), first = hb_grid_node(axis, 0) - GHOSTS * h;
        for (size_t i = 0; i < t->size; i++)
            t->columns[X + d][i] =
                first + h * (i / t->stride[d] % (axis->points + 2 * (size_t)GHOSTS));
        for (size_t j = 0; j < grid->size; j++)
            t->inner[j] += (j / run % axis->points + GHOSTS) * t->stride[d];
    }
}

/* A low estimate of the mean of |k|, which a node next to a singularity does not inflate. */
static double typical_value(const table *t)
{
    double sum = 0;
    for (size_t j = 0; j < t->grid->size; j++) {
        const double *f = t->mean + t->inner[j];
        double least = fabs(*f);
        for (size_t d = 0; d < t->grid->dimension; d++)
            least = MIN(least, fabs(f[t->stride[d]]));
        sum += isfinite(least) ? least : 0;
    }
    return sum / t->grid->size;
}

/* In central differences d, a cell's mean is f + d^2 f / 24 - 17 d^4 f / 5760 + 367 d^6 f / 967680.
 * At a step that is off by at most |d^6 f| / 20, and where f is smooth by far less. */
static void average_along(table *t, size_t stride)
{
    const double *f = memcpy(t->spare, t->error, t->size * sizeof *f);
    const size_t first = GHOSTS * stride, end = t->size - first;
    for (size_t i = first; stride > 1 && i < end; i++) /* A corner can reach into the next line. */
        t->error[i] = (f[i - stride] + f[i] + f[i + stride]) / 3;
    memcpy(t->spare, t->mean, t->size * sizeof *f);
#pragma omp simd
    for (size_t i = first; i < end; i++) {
        const double a = f[i - stride] + f[i + stride] - 2 * f[i];
        const double b = f[i - 2 * stride] + f[i + 2 * stride] - 2 * f[i];
        const double c = f[i - 3 * stride] + f[i + 3 * stride] - 2 * f[i];
        const double d6 = c - 6 * b + 15 * a;
        t->mean[i] += 1 / 24.0 * a - 17 / 5760.0 * (b - 4 * a) + 367 / 967680.0 * d6;
        t->error[i] = (stride > 1 ? t->error[i] : 0) + 0.05 * fabs(d6);
    }
}

/* Unless the edges are level, an outer cell reaches past the domain, where k need not exist. */
static void evaluate(void *context, const double *x, const double *rest, double *f)
{
    const table *t = context;
    double y[HB_CUBATURE_POINTS], z[HB_CUBATURE_POINTS];
    for (size_t k = 0; k < HB_CUBATURE_POINTS; k++)
        y[k] = rest[1], z[k] = rest[2];
    double *const *s = t->columns;
    const double *columns[] = {s[S], s[S1], s[S1 + 1], s[S1 + 2], x, y, z};
    hb_formula_evaluate(t->formula, t->theta, HB_CUBATURE_POINTS, columns, f);
    for (size_t k = 0; k < HB_CUBATURE_POINTS; k++)
        for (size_t d = 0; isnan(f[k]) && d < t->grid->dimension; d++)
            if (columns[X + d][k] < t->grid->axes[d].lower ||
                columns[X + d][k] > t->grid->axes[d].upper)
                f[k] = 0;
}

static hb_status reject(const table *t, const hb_cubature *c, size_t coordinates, hb_error *err)
{
    g_autoptr(GString) place = g_string_new("");
    for (size_t d = 0; d < coordinates; d++)
        g_string_append_printf(place, "%s = %.9g, ", variables[d ? S1 + d : S],
                               *t->columns[S1 + d]);
    for (size_t d = 0; d < c->dimension; d++)
        g_string_append_printf(place, "%s%s = %.6g", d ? ", " : "near ", variables[X + d],
                               c->at[d]);
    hb_reject(err, hb_formula_quote(t->formula)->place, "forward.integral %s at %s",
              c->restless ? "varies too fast within a cell" : "has no finite integral", place->str);
    return hb_hint(err, c->restless ? "check its units, or raise domain.points"
                                    : "make it 0 where it has no value, as in s > x ? 1 / sqrt(s - "
                                      "x) : 0; a pole must be weaker than 1 / x on a line");
}

/* Kernels are often narrow around x = s, so the cells there are never taken on trust. None is, if
 * the row would be all zeros, or if a sample shows that the nodes miss a fast oscillation. */
static hb_status integrate_row(table *t, size_t coordinates, double *row, hb_error *err)
{
    const hb_grid *grid = t->grid;
    const double tolerance = tolerances[grid->dimension - 1];
    hb_formula_evaluate(t->formula, t->theta, t->size, (const double *const *)t->columns, t->mean);
    hb_cubature c = {evaluate, t, grid->dimension, .tolerance = tolerance / 3,
                     .typical = typical_value(t)};
    double h[HB_MAX_DIMENSION] = {0};
    for (size_t d = 0; d < grid->dimension; d++) {
        average_along(t, t->stride[d]);
        h[d] = hb_grid_step(&grid->axes[d]);
        c.peak[d] = d < coordinates ? *t->columns[S1 + d] : NAN;
    }
    bool zero = true, aliased = false;
    for (int pass = 0; pass < 2 && (zero || aliased); pass++) {
        for (size_t j = 0; j < grid->size; j++) {
            const size_t i = t->inner[j];
            bool far = false;
            for (size_t d = 0; d < grid->dimension; d++)
                far |= fabs(t->columns[X + d][i] - c.peak[d]) > h[d];
            row[j] = grid->volume * t->mean[i];
            const double allowed = tolerance * (c.typical + fabs(t->mean[i])) + DBL_MIN;
            const bool sample = j == grid->size / 3 || j == 2 * grid->size / 3;
            if (pass || !far || sample || !(t->error[i] < allowed)) {
                for (size_t d = 0; d < grid->dimension; d++) {
                    c.lower[d] = t->columns[X + d][i] - h[d] / 2;
                    c.upper[d] = t->columns[X + d][i] + h[d] / 2;
                }
                if (!isfinite(row[j] = hb_cubature_integrate(&c)))
                    return reject(t, &c, coordinates, err);
                aliased |= sample && far &&
                           fabs(row[j] / grid->volume - t->mean[i]) > 10 * (t->error[i] + allowed);
            }
            zero &= row[j] == 0;
        }
    }
    return HB_OK;
}

static hb_status at(const hb_map *map, const hb_context *context, const hb_sites *sites,
                    hb_operator **K, hb_error *err)
{
    const hb_grid *grid = context->domain->grid;
    const hb_frame *s = &sites->coordinates;
    for (size_t v = S1; v < VARIABLES; v++) {
        if (hb_formula_uses(map->given.formula, v) &&
            (v < X ? v - S1 >= s->count : v - X >= grid->dimension)) {
            hb_reject_quoted(err, &map->given.quote, "%s is not a name it can use", variables[v]);
            return hb_hint(err, "add that axis to %s",
                           v < X ? "data.coordinates" : "domain.points");
        }
    }
    g_auto(table) t = {map->given.formula, context->theta, grid, .size = 1};
    for (size_t d = 0; d < grid->dimension; d++) {
        t.stride[d] = t.size;
        t.size *= grid->axes[d].points + 2 * (size_t)GHOSTS;
    }
    const double bytes = 8.0 * s->rows * grid->size + 8.0 * (VARIABLES + 3) * t.size;
    const double seconds = 2e-8 * s->rows * (t.size + adaptive_work[grid->dimension - 1]);
    HB_TRY(hb_afford(&context->domain->resolution, bytes, "the integral's matrix", err));
    if (!hb_undertake(context->ledger, "evaluating forward.integral", seconds, bytes)) {
        *K = hb_operator_stand_in(s->rows, grid->size);
        return HB_OK;
    }
    lay_out(&t);
    g_autoptr(hb_matrix) entries = hb_matrix_dense(s->rows, grid->size);
    for (size_t i = 0; i < s->rows; i++) {
        for (size_t d = 0; d < s->count; d++)
            for (size_t j = 0; j < t.size; j++)
                t.columns[S1 + d][j] = s->columns[d].values[i];
        HB_TRY(integrate_row(&t, s->count, entries->value + i * grid->size, err));
    }
    *K = hb_operator_of_matrix(g_steal_pointer(&entries));
    return HB_OK;
}

const hb_map_type hb_map_integral = {HB_BY_COORDINATE, HB_BOX, variables, at};
