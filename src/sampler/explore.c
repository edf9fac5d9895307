#include "sampler/explore.h"

#include <math.h>
#include <string.h>

#include "base/parallel.h"
#include "sampler/exact.h"
#include "sampler/target.h"

enum { MOST_NODES = 1200, MOST_LINES = 64, MOST_A_ROUND = 4, FEW_LINES = 24 };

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
    hb_stage stage;
    hb_error obstacle; /* Why a node was not valid; in any order of solving, the same one. */
    double blocked;    /* The share of the posterior beside such nodes. */
    bool rounded;      /* Whether rounding, and not the model, ruled out any. */
} exploration;

static hb_status solve_at(exploration *e, const double *z, hb_lattice_node *node, hb_error *err)
{
    g_autoptr(hb_solver) solver = NULL;
    g_auto(hb_exact) exact = {0};
    node->log_evidence = -INFINITY;
    const hb_memo memo = {"lattice node", HB_LATTICE_AXES, z, node, sizeof *node};
    if (hb_progress_recall(e->stage.progress, memo))
        return HB_OK;
    HB_TRY(hb_stage_check(e->stage, err));
    HB_TRY(hb_models_solver(e->models, z, HB_MANY_LAMBDAS, 1, &solver, err));
    HB_TRY(hb_exact_solve(solver, e->stage, &exact, err));
    /* Noise that may not grow, held at the back end's floor, gives an evidence far too low. */
    if (hb_precision_prior_extent(&solver->problem->sigma).lower > -INFINITY &&
        hb_law_probability(&exact.joint.law, log(solver->traits.lowest) + 2) > 0.5) {
#pragma omp atomic write
        e->rounded = true;
        return hb_reject(
            err, HB_NOWHERE,
            "noise this small beside the signal is lost in rounding: allow more noise");
    }
    node->log_evidence = exact.log_evidence;
    hb_lattice_record(node, &exact.joint);
    hb_progress_remember(e->stage.progress, memo);
    return HB_OK;
}

static hb_status solve_node(void *context, size_t k, G_GNUC_UNUSED int thread, hb_error *err)
{
    exploration *e = context;
    hb_lattice *lattice = e->lattice;
    if (lattice->nodes[k])
        return HB_OK;
    const double z[] = {lattice->z[0][k / lattice->count[1]], lattice->z[1][k % lattice->count[1]]};
    const hb_status status = solve_at(e, z, lattice->nodes[k] = g_new0(hb_lattice_node, 1), err);
    if (status != HB_BAD_INPUT)
        return status;
#pragma omp critical(obstacle)
    if (e->obstacle.status == HB_OK || strcmp(err->cause, e->obstacle.cause) < 0)
        e->obstacle = *err;
    return HB_OK;
}

typedef hb_error_bound bound_table[HB_LATTICE_AXES][HB_LATTICE_SIDE + 1];

static void bound_point(exploration *e, const double *z, double weight, bound_table bounds)
{
    const hb_interpolated evidence = hb_lattice_log_evidence(e->lattice, z);
    double draw_errors[HB_LATTICE_AXES];
    hb_lattice_draw_errors(e->lattice, z, draw_errors);
    e->blocked += evidence.blocked ? weight : 0;
    for (size_t axis = 0; axis < MIN(e->models->count, HB_LATTICE_AXES); axis++) {
        const size_t gap = hb_lattice_serving_gap(e->lattice, axis, z[axis]);
        hb_error_bound_add(&bounds[axis][gap], z[axis],
                           weight * fmin(1, evidence.errors[axis] + per_sd * draw_errors[axis]));
    }
}

static bool is_outside(const hb_lattice *lattice, int axis, size_t gap)
{
    return gap == 0 || gap == lattice->count[axis] || lattice->skipped[axis][gap];
}

/* How far the lattice grows from a line on the side -1 or 1, where it is outside. */
static double stride_from(const exploration *e, int axis, size_t line, int side)
{
    const hb_lattice *lattice = e->lattice;
    const double *z = lattice->z[axis];
    size_t far = line;
    while (!is_outside(lattice, axis, far + (side < 0)))
        far -= side;
    const double width = fabs(z[far] - z[line]);
    if (!lattice->scanned[axis])
        return fmax(fmin(hb_learned_extent(&e->models->learned[axis]).width, 2), width / 5);
    const size_t next = line + side;
    return fmin(fmin(width / 3, 2 * fabs(z[line - side] - z[line])),
                next < lattice->count[axis] ? fabs(z[next] - z[line]) / 2 : INFINITY);
}

/* The density at the edge of a gap outside, times a stride or a prior sd, gauges the mass in it. */
static void bound_ends(const exploration *e, int axis, const hb_law *law, const double *weights,
                       bound_table bounds)
{
    const hb_lattice *lattice = e->lattice;
    const hb_knot *end = law->knots;
    for (size_t line = 0; line < lattice->count[axis]; line++) {
        const int side = is_outside(lattice, axis, line) ? -1 : is_outside(lattice, axis, line + 1);
        if (side == 0)
            continue;
        while (end->x < lattice->z[axis][line] - 1e-9)
            end++;
        const double width = lattice->scanned[axis]
                                 ? stride_from(e, axis, line, side) / 10
                                 : fmin(1, hb_learned_extent(&e->models->learned[axis]).width);
        double density = 0;
        for (int c = 0; c < HB_CHANNELS; c++)
            density =
                fmax(density, weights[c] * exp(end->logs[c] - law->log_masses[c]) / (c ? 10 : 1));
        hb_error_bound_add(&bounds[axis][line + (side > 0)], end->x, per_tail * width * density);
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

/* In a gap outside, the line goes a stride past the edge that is nearer to the error's centre. */
static void add_line(exploration *e, int axis, size_t gap, double centre)
{
    hb_lattice *lattice = e->lattice;
    const double *z = lattice->z[axis];
    if (!is_outside(lattice, axis, gap)) {
        hb_lattice_insert(
            lattice, axis,
            CLAMP(centre, (3 * z[gap - 1] + z[gap]) / 4, (z[gap - 1] + 3 * z[gap]) / 4));
        return;
    }
    const int side =
        gap == lattice->count[axis] || (gap > 0 && 2 * centre < z[gap - 1] + z[gap]) ? 1 : -1;
    const size_t edge = gap - (side > 0);
    hb_lattice_insert(lattice, axis, z[edge] + side * stride_from(e, axis, edge, side));
    lattice->skipped[axis][gap + (side < 0)] = false;
}

/* Adds lines in the gaps with the largest error bounds; returns whether there was room for any. */
static bool add_lines(exploration *e, bound_table bounds)
{
    hb_lattice *lattice = e->lattice;
    const size_t before = lattice->count[0] + lattice->count[1];
    double worst = 0;
    for (size_t axis = 0; axis < e->models->count; axis++)
        for (size_t gap = 0; gap <= lattice->count[axis]; gap++)
            worst = fmax(worst, bounds[axis][gap].share);
    for (size_t axis = 0; axis < e->models->count; axis++) {
        const bool scanned = lattice->scanned[axis];
        const size_t count = lattice->count[axis],
                     most = MIN(count + MAX(MOST_A_ROUND, scanned ? count / 4 : 0),
                                scanned ? HB_LATTICE_SIDE : MOST_LINES);
        size_t last = 0;
        for (size_t gap = 0, room = most - count; gap <= count && room > 0; last = gap++)
            room -= bounds[axis][gap].share > worst / 3;
        for (size_t gap = last + 1;
             count < most && gap-- > 0;) /* Downwards, so that gaps keep their numbers. */
            if (bounds[axis][gap].share > worst / 3)
                add_line(e, axis, gap, bounds[axis][gap].centre);
    }
    return lattice->count[0] + lattice->count[1] > before;
}

/* A sd apart: two either way of the prior's centre, or one where a solution is costly. */
static void cover_prior(exploration *e, int axis)
{
    const int steps = hb_models_are_costly(e->models) ? 1 : 2;
    const hb_extent prior = hb_learned_extent(&e->models->learned[axis]);
    for (int k = -steps; k <= steps; k++)
        hb_lattice_insert(e->lattice, axis, prior.centre + k * fmin(prior.width, 2));
}

/* The number of the line within a quarter of `width` of z, which is added if there is none. */
static size_t line_near(hb_lattice *lattice, int axis, double z, double width)
{
    const size_t gap = hb_lattice_gap(lattice, axis, z);
    for (size_t line = MAX(gap, 1) - 1; line <= gap && line < lattice->count[axis]; line++)
        if (fabs(lattice->z[axis][line] - z) < width / 4)
            return line;
    hb_lattice_insert(lattice, axis, z);
    return gap;
}

/* Lays lines over the heaviest cells and skips the rest; returns the share that is left out. A
 * slight mode far away weighs on the sd, so a few lines go to those. */
static double cover_cells(hb_lattice *lattice, int axis, const GArray *cells, size_t most_lines)
{
    lattice->scanned[axis] = lattice->skipped[axis][0] = true;
    const hb_cell *heaviest = (const hb_cell *)cells->data;
    lattice->peak[axis][0] = heaviest->z - heaviest->width;
    lattice->peak[axis][1] = heaviest->z + heaviest->width;
    double rest = 1;
    for (size_t i = 0;
         i < cells->len && lattice->count[axis] < (rest > 3e-5 ? most_lines : FEW_LINES); i++) {
        const hb_cell cell = g_array_index(cells, hb_cell, i);
        size_t lines[3];
        for (int k = 0; k < 3; k++)
            lines[k] = line_near(lattice, axis, cell.z + (k - 1) * cell.width, cell.width);
        for (size_t gap = lines[0] + 1; gap <= lines[2]; gap++)
            lattice->skipped[axis][gap] = false;
        rest -= cell.share;
    }
    return fmax(rest, 0);
}

/* Gives the probability that the first lines leave out. */
static hb_status add_first_lines(exploration *e, double *unsearched, double *left_out,
                                 hb_error *err)
{
    const hb_target target = hb_target_of(e->models, e->stage.progress);
    g_auto(hb_search) search = {0};
    HB_TRY(hb_search_modes(&target, &search, err));
    *left_out = *unsearched = search.unsearched;
    const size_t most_lines = e->models->count == 1                ? MOST_NODES
                              : search.cells[0] && search.cells[1] ? 40
                                                                   : 200;
    for (size_t axis = 0; axis < e->models->count; axis++) {
        if (search.cells[axis])
            *left_out += cover_cells(e->lattice, axis, search.cells[axis], most_lines);
        else
            cover_prior(e, axis);
    }
    if (e->models->count == 1)
        hb_lattice_insert(e->lattice, 1, 0);
    return HB_OK;
}

hb_status hb_explore(const hb_models *models, const hb_sampling *sampling, hb_lattice **lattice,
                     hb_posterior *posterior, hb_error *err)
{
    exploration e = {models, *lattice = g_new0(hb_lattice, 1),
                     .stage = {sampling->progress, "integrating", 0}};
    double left_out;
    HB_TRY(add_first_lines(&e, &posterior->unsearched, &left_out, err));
    posterior->declined = sampling->may_decline && left_out - posterior->unsearched > 3e-3;
    const size_t most_nodes = MOST_NODES * (e.lattice->scanned[0] || e.lattice->scanned[1] ? 3 : 1);
    for (bool more = !posterior->declined; more;) {
        const size_t nodes = e.lattice->count[0] * e.lattice->count[1];
        HB_TRY(hb_in_parallel(nodes, models->threads, solve_node, &e, err));
        e.stage.done = nodes / fmax(pow(12, models->count), 1.2 * nodes);
        bound_table bounds = {0};
        const double error = find_bounds(&e, bounds);
        if (isnan(error))
            return (*err = e.obstacle).status;
        posterior->error = error + left_out;
        more = error > tolerance_of(models) && nodes < most_nodes && add_lines(&e, bounds);
    }
    if (e.blocked > 0.05) {
        posterior->obstacle = e.obstacle;
        posterior->error = e.rounded ? NAN : posterior->error; /* What lies beyond is unknown. */
    }
    return HB_OK;
}
