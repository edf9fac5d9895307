#include "sampler/explore.h"

#include <math.h>

#include "sampler/exact.h"

enum { MOST_NODES = 1200, MOST_A_ROUND = 4 };

/* A hundredth of an sd in the precisions counts as much as 0.001 in the log density, as does a
 * thirtieth of that in mass past the lattice. */
static const double per_sd = 0.1, per_tail = 30;

/* The error is that of the next lower order, so the true one is smaller. A line of nodes serves all
 * of the other axis, which leaves two axes finer than their gauge says. */
static double tolerance_of(const hb_models *models)
{
    return models->count > 1 ? 2.5e-3 : hb_models_are_costly(models) ? 2e-3 : 4e-4;
}

typedef struct {
    const hb_models *models;
    hb_lattice *lattice;
    hb_error obstacle; /* Why the first node that was not valid was not. */
    double blocked;    /* The share of the posterior beside such nodes. */
} exploration;

static void solve_node(const hb_models *models, const double *z, hb_lattice_node *node,
                       hb_error *err)
{
    g_autoptr(hb_solver) solver = NULL;
    g_auto(hb_exact) exact = {0};
    node->log_evidence = -INFINITY;
    if (hb_models_solver(models, z, HB_MANY_LAMBDAS, 1, &solver, err) != HB_OK ||
        hb_exact_solve(solver, NULL, &exact, err) != HB_OK)
        return;
    node->log_evidence = exact.log_evidence;
    hb_lattice_record(node, &exact.joint);
}

static void solve_new_nodes(exploration *e)
{
    hb_lattice *lattice = e->lattice;
    const size_t width = lattice->count[1];
    g_autofree size_t *unsolved = g_new(size_t, lattice->count[0] * width);
    size_t count = 0;
    for (size_t k = 0; k < lattice->count[0] * width; k++)
        if (!lattice->nodes[k / width][k % width])
            unsolved[count++] = k;
    g_autofree hb_error *errors = g_new(hb_error, count);
#pragma omp parallel for schedule(dynamic) num_threads(e->models->threads)
    for (size_t n = 0; n < count; n++) {
        const size_t i = unsolved[n] / width, j = unsolved[n] % width;
        lattice->nodes[i][j] = g_new0(hb_lattice_node, 1);
        solve_node(e->models, (double[]){lattice->z[0][i], lattice->z[1][j]}, lattice->nodes[i][j],
                   &errors[n]);
    }
    for (size_t n = 0; n < count && e->obstacle.status == HB_OK; n++)
        if (lattice->nodes[unsolved[n] / width][unsolved[n] % width]->log_evidence == -INFINITY)
            e->obstacle = errors[n];
}

typedef hb_error_bound bound_table[HB_LATTICE_AXES][HB_LATTICE_SIDE + 1];

static void bound_point(exploration *e, const double *z, double weight, bound_table bounds)
{
    const hb_interpolated evidence = hb_lattice_log_evidence(e->lattice, z);
    double draw_errors[HB_LATTICE_AXES];
    hb_lattice_draw_errors(e->lattice, z, draw_errors);
    e->blocked += evidence.blocked ? weight : 0;
    for (size_t axis = 0; axis < MIN(e->models->count, HB_LATTICE_AXES); axis++) {
        const size_t gap =
            CLAMP(hb_lattice_gap(e->lattice, axis, z[axis]), 1, e->lattice->count[axis] - 1);
        hb_error_bound_add(&bounds[axis][gap], z[axis],
                           weight * fmin(1, evidence.errors[axis] + per_sd * draw_errors[axis]));
    }
}

/* The density at an end of a law, times a prior sd, gauges the mass past it. */
static void bound_ends(const exploration *e, int axis, const hb_law *law, const double *weights,
                       bound_table bounds)
{
    const double width = fmin(1, hb_learned_extent(&e->models->learned[axis]).width);
    for (int side = 0; side < 2; side++) {
        const hb_knot *end = &law->knots[side ? law->count - 1 : 0];
        double density = 0;
        for (int c = 0; c < HB_CHANNELS; c++)
            density =
                fmax(density, weights[c] * exp(end->logs[c] - law->log_masses[c]) / (c ? 10 : 1));
        hb_error_bound_add(&bounds[axis][side ? e->lattice->count[axis] : 0], end->x,
                           per_tail * width * density);
    }
}

/* Returns the total, or NaN if the posterior has no mass at all. */
static double find_bounds(exploration *e, bound_table bounds)
{
    g_auto(hb_surface) surface = hb_surface_tabulate(e->models, e->lattice, true);
    if (surface.law.log_masses[0] < -1e200)
        return NAN;
    e->blocked = 0;
    bound_ends(e, 0, &surface.law, (double[]){1, 1, 1}, bounds);
    for (size_t i = 0; i < surface.law.count; i++) {
        const hb_law *slice = hb_surface_slice(&surface, i);
        double outer[HB_CHANNELS];
        for (int c = 0; c < HB_CHANNELS; c++)
            outer[c] = hb_law_weight(&surface.law, i, c);
        if (e->models->count > 1 && outer[0] > 0)
            bound_ends(e, 1, slice, outer, bounds);
        for (size_t j = 0; j < slice->count; j++) {
            double weight = 0;
            for (int c = 0; c < HB_CHANNELS; c++)
                weight = fmax(weight, outer[c] * hb_law_weight(slice, j, c));
            if (weight > 1e-8)
                bound_point(e, (double[]){surface.law.knots[i].x, slice->knots[j].x}, weight,
                            bounds);
        }
    }
    double total = 0;
    for (size_t axis = 0; axis < e->models->count; axis++)
        for (size_t gap = 0; gap <= e->lattice->count[axis]; gap++)
            total += bounds[axis][gap].share;
    return total;
}

static double next_line(const exploration *e, int axis, size_t gap, double centre)
{
    const double *z = e->lattice->z[axis];
    const size_t count = e->lattice->count[axis];
    if (gap > 0 && gap < count)
        return CLAMP(centre, (3 * z[gap - 1] + z[gap]) / 4, (z[gap - 1] + 3 * z[gap]) / 4);
    const double stride = fmax(fmin(hb_learned_extent(&e->models->learned[axis]).width, 2),
                               (z[count - 1] - z[0]) / 5);
    return gap ? z[count - 1] + stride : z[0] - stride;
}

/* Adds lines in the gaps with the largest error bounds; returns whether there was room for any. */
static bool add_lines(exploration *e, bound_table bounds)
{
    hb_lattice *lattice = e->lattice;
    double worst = 0, lines[HB_LATTICE_AXES][MOST_A_ROUND];
    size_t added[HB_LATTICE_AXES] = {0};
    for (size_t axis = 0; axis < e->models->count; axis++)
        for (size_t gap = 0; gap <= lattice->count[axis]; gap++)
            worst = fmax(worst, bounds[axis][gap].share);
    for (size_t axis = 0; axis < e->models->count; axis++)
        for (size_t gap = 0; gap <= lattice->count[axis] && added[axis] < MOST_A_ROUND; gap++)
            if (bounds[axis][gap].share > worst / 3 &&
                lattice->count[axis] + added[axis] < HB_LATTICE_SIDE)
                lines[axis][added[axis]++] = next_line(e, axis, gap, bounds[axis][gap].centre);
    for (int axis = 0; axis < HB_LATTICE_AXES; axis++)
        for (size_t k = 0; k < added[axis]; k++)
            hb_lattice_insert(lattice, axis, lines[axis][k]);
    return added[0] + added[1] > 0;
}

/* A sd apart: two either way of the prior's centre, or one where a solution is costly. */
static void add_first_lines(exploration *e)
{
    const int steps = hb_models_are_costly(e->models) ? 1 : 2;
    for (size_t axis = 0; axis < e->models->count; axis++) {
        const hb_extent prior = hb_learned_extent(&e->models->learned[axis]);
        for (int k = -steps; k <= steps; k++)
            hb_lattice_insert(e->lattice, axis, prior.centre + k * fmin(prior.width, 2));
    }
    if (e->models->count == 1)
        hb_lattice_insert(e->lattice, 1, 0);
}

hb_status hb_explore(const hb_models *models, const hb_progress *progress, hb_lattice **lattice,
                     hb_posterior *posterior, hb_error *err)
{
    exploration e = {models, *lattice = g_new0(hb_lattice, 1), .blocked = 0};
    add_first_lines(&e);
    for (bool more = true; more;) {
        solve_new_nodes(&e);
        const size_t nodes = e.lattice->count[0] * e.lattice->count[1];
        hb_progress_report(progress, "integrating",
                           nodes / fmax(pow(12, models->count), 1.2 * nodes));
        bound_table bounds = {0};
        posterior->error = find_bounds(&e, bounds);
        if (isnan(posterior->error))
            return (*err = e.obstacle).status;
        more =
            posterior->error > tolerance_of(models) && nodes < MOST_NODES && add_lines(&e, bounds);
    }
    if (e.blocked > 0.05)
        posterior->obstacle = e.obstacle;
    return HB_OK;
}
