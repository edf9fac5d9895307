/* The time and memory that the sparse back end would take. */
#include <math.h>

#include "base/cholesky.h"
#include "solver/sparse_terms.h"

/* The posterior precision, seen as a stencil on a box of nodes. Without a grid it is a band. */
typedef struct {
    hb_grid box;
    double reach[HB_MAX_DIMENSION]; /* How many steps apart two linked nodes can be. */
    double entries;                 /* Of the matrices that are kept. */
    double products;                /* The multiplications that form G^T G. */
    double pattern;                 /* A bound on the entries of the posterior precision. */
    bool irregular;                 /* Whether it may look nothing like a stencil. */
} outline;

/* Widens `reach` to the extent of a row's entries, and returns how many are not zero. */
static size_t cover_row(const hb_grid *box, hb_row row, double *reach)
{
    size_t count = 0, first[HB_MAX_DIMENSION], position[HB_MAX_DIMENSION];
    for (size_t k = 0; k < row.count; k++)
        count += row.value[k] != 0;
    long low[HB_MAX_DIMENSION] = {0}, high[HB_MAX_DIMENSION] = {0};
    const bool full = 2 * count > box->size;
    for (size_t k = 0, seen = 0; k < row.count && !full; k++) {
        if (row.value[k] == 0)
            continue;
        hb_grid_position(box, hb_row_column(row, k), seen++ ? position : first);
        for (size_t d = 0; d < HB_MAX_DIMENSION && seen > 1; d++) {
            const long n = (long)box->axes[d].points;
            long step = (long)position[d] - (long)first[d];
            if (box->axes[d].boundary == HB_PERIODIC && 2 * labs(step) > n)
                step += step > 0 ? -n : n;
            low[d] = MIN(low[d], step);
            high[d] = MAX(high[d], step);
        }
    }
    for (size_t d = 0; d < HB_MAX_DIMENSION; d++)
        reach[d] = MAX(reach[d], full ? (double)box->axes[d].points : high[d] - low[d]);
    return count;
}

static outline outline_of(const hb_problem *problem)
{
    const hb_operator *H = problem->data.map;
    const size_t size = H->columns;
    /* A line that wraps, since a band may have corners. */
    const hb_grid line = {1, size,
                          .axes = {{HB_PERIODIC, size, 0, 1}, {.points = 1}, {.points = 1}}};
    outline o = {.box = problem->grid && problem->grid->size == size ? *problem->grid : line};
    g_auto(hb_precision) precision = problem->prior->precision(problem->prior);
    hb_sparsity map, Q;
    hb_operator_sparsity(H, &map);
    hb_operator_sparsity(precision.Q, &Q);
    o.irregular = map.irregular || Q.irregular || Q.matrix;
    for (size_t i = 0; i < H->rows; i++) {
        const bool listed = map.matrix && i < map.matrix->rows;
        const double length =
            map.points * (listed ? cover_row(&o.box, hb_matrix_row(map.matrix, i), o.reach) : 1);
        o.entries += length;
        o.products += length * length;
    }
    double stencil = 1;
    for (size_t i = 0; Q.matrix && i < Q.matrix->rows; i++)
        cover_row(&o.box, hb_matrix_row(Q.matrix, i), Q.reach);
    for (size_t d = 0; d < HB_MAX_DIMENSION; d++) {
        o.reach[d] = map.irregular ? o.box.axes[d].points
                                   : fmax(o.reach[d] + map.reach[d], ceil(Q.reach[d] / 2));
        stencil *= fmin(2 * o.reach[d] + 1, o.box.axes[d].points);
    }
    const double prior = Q.matrix ? hb_matrix_stored(Q.matrix) : size * Q.points;
    o.entries += 2 * prior;
    o.pattern = fmin(size * stencil, prior + o.products);
    return o;
}

/* Nested dissection (George, 1973): a slab as thick as the reach cuts each box in two (a ring takes
 * two slabs), and becomes a dense block of the factor, linked to the slabs around its box. Wide
 * stencils lack their corners, which lets CHOLMOD find cuts about a quarter smaller than these
 * straight ones. */
static hb_fill dissected(const outline *o)
{
    const double size = o->box.size;
    double sides[HB_MAX_DIMENSION], faces[HB_MAX_DIMENSION];
    for (size_t d = 0; d < HB_MAX_DIMENSION; d++) {
        sides[d] = o->box.axes[d].points;
        faces[d] = 0;
    }
    hb_fill fill = {0};
    for (int level = 0;; level++) {
        const double volume = sides[0] * sides[1] * sides[2];
        double border = 0;
        size_t cut = 0;
        for (size_t d = 0; d < HB_MAX_DIMENSION; d++) {
            border += faces[d] * o->reach[d] * volume / sides[d];
            if (sides[d] / fmax(o->reach[d], 0.5) > sides[cut] / fmax(o->reach[cut], 0.5))
                cut = d;
        }
        const bool last = sides[cut] <= fmax(2 * o->reach[cut], 1);
        const double scale = (level == 0 && last) || o->reach[cut] < 2 ? 1 : 0.75;
        const int slabs = o->box.axes[cut].boundary == HB_PERIODIC && faces[cut] == 0 ? 2 : 1;
        const double s = scale * (last ? volume : slabs * volume * o->reach[cut] / sides[cut]);
        const double b = scale * fmin(border, size - volume);
        fill.entries += ldexp(s * (s + b), level);
        fill.operations += ldexp(s * (s * s / 3 + s * b + b * b), level);
        if (last)
            return fill;
        sides[cut] = (sides[cut] - slabs * o->reach[cut]) / 2;
        faces[cut] = faces[cut] / 2 + slabs;
    }
}

/* Replaces *fill by the true one, if the analysis succeeds. */
static void analyse(const hb_problem *problem, hb_fill *fill)
{
    g_auto(hb_sparse_terms) terms = hb_sparse_terms_of(problem);
    g_autoptr(hb_analysis) analysis = NULL;
    hb_error unused;
    if (hb_analysis_new(terms.data_term, &analysis, &unused) == HB_OK)
        *fill = hb_analysis_fill(analysis);
}

/* The constants here and below are measured seconds, on a machine that does
 * HB_OPERATIONS_A_SECOND. */
static double factor_seconds(const outline *o, hb_fill fill)
{
    return fill.operations / HB_OPERATIONS_A_SECOND + 5e-9 * (fill.entries + o->pattern);
}

hb_estimate hb_sparse_estimate(const hb_problem *problem, const hb_workload *workload)
{
    const char *obstacle = hb_sparse_obstacle(problem);
    if (obstacle)
        return (hb_estimate){.obstacle = obstacle};
    const outline o = outline_of(problem);
    const double setup = 3e-9 * o.products + 1e-7 * o.pattern;
    hb_fill fill = dissected(&o);
    if (o.irregular && setup < factor_seconds(&o, fill) && o.pattern < 1e8)
        analyse(problem, &fill);

    const double size = o.box.size, rows = problem->data.map->rows, nrhs = problem->flat_count + 1;
    const double factor = factor_seconds(&o, fill);
    const double solve = 1e-9 * (fill.entries + o.entries) + 1e-8 * size;
    double variances = 2.5 * factor;
    for (size_t v = 0; v < problem->predictor_count; v++)
        variances += problem->predictors[v].map->rows *
                     (hb_sparse_view_is_short(problem, v) ? 1e-7 : solve / 4);
    /* An integral that prepares a pass or a draw shares its factor. */
    const double draws = workload->passes + workload->draws;
    const double factors = 1 + fmax(workload->integrals, draws) + workload->moments;
    const double solves = nrhs * (workload->integrals + workload->moments) + draws;
    const double copies = fmin(workload->threads, factors);
    return (hb_estimate){
        .seconds = setup + factors * factor + solves * solve + workload->moments * variances,
        .bytes =
            12 * o.entries + 32 * o.pattern + 200 * size +
            copies * (12 * fill.entries + 16 * o.pattern + 8 * (nrhs + 1) * (3 * size + rows))};
}
