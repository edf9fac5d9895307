#include "sampler/search.h"

#include <gsl/gsl_multimin.h>
#include <gsl/gsl_qrng.h>
#include <math.h>
#include <string.h>

#include "base/parallel.h"
#include "sampler/scan.h"

/* A coordinate is scanned if its grid needs FEW_POINTS. Of a scan's peaks, PEAKS are climbed along
 * its line, and from LEAST_CLIMBS to MOST_CLIMBS of those in all coordinates. */
enum { FEW_POINTS = 25, PARTS = 32, PEAKS = 24, LEAST_CLIMBS = 4, MOST_CLIMBS = 10, BEAM = 4 };

/* What lies this far below the highest log density holds no mass. */
static const double depth = 20;

/* Sets mode->log_density, to -infinity where the model is not valid; *err then says why. */
static hb_status evaluate(const hb_target *target, hb_mode *mode, hb_error *err)
{
    hb_mode at = *mode;
    double found[] = {-INFINITY, NAN}; /* The log density, and x[count]. */
    const hb_memo memo = {"density", target->count + 1, mode->x, found, sizeof found};
    if (!hb_progress_recall(target->stage.progress, memo)) {
        HB_TRY(hb_stage_check(target->stage, err));
        const hb_status status = target->log_density(target->context, at.x, found, err);
        found[1] = at.x[target->count];
        if (status == HB_OK)
            hb_progress_remember(target->stage.progress, memo);
        else if (status != HB_BAD_INPUT)
            return status;
    }
    mode->log_density = found[0];
    mode->x[target->count] = found[1];
    return HB_OK;
}

static int higher_first(const void *a, const void *b)
{
    const double first = ((const hb_mode *)a)->log_density,
                 second = ((const hb_mode *)b)->log_density;
    return (first < second) - (first > second);
}

typedef struct {
    const hb_target *target;
    hb_mode start, *best;
    hb_status status;
    hb_error *err;
} ascent;

/* Of the free coordinates, in units of their scales. */
static double descent(const gsl_vector *steps, void *context)
{
    ascent *c = context;
    hb_mode at = c->start;
    for (size_t d = 0, k = 0; d < c->target->size; d++)
        at.x[d] += at.scales[d] > 0 ? at.scales[d] * gsl_vector_get(steps, k++) : 0;
    if (c->status == HB_OK)
        c->status = evaluate(c->target, &at, c->err);
    if (at.log_density > c->best->log_density)
        *c->best = at;
    return fmin(-at.log_density, 1e100);
}

/* By Nelder and Mead's simplex, from an evaluated point and by first steps of its scales, which it
 * measures again at the top. A coordinate of scale 0 stays where it is. */
static hb_status climb(const hb_target *target, hb_mode *mode, hb_error *err)
{
    double zeros[HB_MOST_COORDINATES] = {0}, ones[HB_MOST_COORDINATES];
    size_t size = 0;
    for (size_t d = 0; d < target->size; d++)
        if (mode->scales[d] > 0)
            ones[size++] = 1;
    if (size == 0 || mode->log_density == -INFINITY)
        return HB_OK;
    ascent c = {target, *mode, mode, HB_OK, err};
    gsl_vector_view from = gsl_vector_view_array(zeros, size),
                    steps = gsl_vector_view_array(ones, size);
    gsl_multimin_fminimizer *simplex =
        gsl_multimin_fminimizer_alloc(gsl_multimin_fminimizer_nmsimplex2, size);
    gsl_multimin_function function = {descent, size, &c};
    gsl_multimin_fminimizer_set(simplex, &function, &from.vector, &steps.vector);
    for (size_t i = 0; i < 60 * size && simplex->size > 0.01 && c.status == HB_OK; i++)
        gsl_multimin_fminimizer_iterate(simplex);
    gsl_multimin_fminimizer_free(simplex);
    HB_TRY(c.status);
    for (size_t d = 0; d < target->size; d++) {
        hb_mode beside = *mode;
        for (int side = -1; mode->scales[d] > 1e-12; side = -side, mode->scales[d] /= 2) {
            beside.x[d] = mode->x[d] + side * mode->scales[d];
            HB_TRY(evaluate(target, &beside, err));
            if (beside.log_density >= mode->log_density - 2)
                break;
        }
    }
    return HB_OK;
}

typedef struct {
    hb_target *target;
    hb_search *found; /* Until the end, a cell's share is the logarithm of its mass. */
    GArray *lines;    /* Of `line`: those scanned. */
} searching;

typedef struct {
    size_t axis;
    hb_mode through;
} line;

static bool is_scanned(const searching *s, size_t d)
{
    return d < s->target->count && s->found->cells[d];
}

static double first_step(const hb_target *target, size_t d)
{
    return d < target->count ? fmin(hb_learned_extent(&target->learned[d]).width, 2) : 1;
}

typedef struct {
    const searching *s;
    hb_mode *points;
} batch;

static hb_status evaluate_one(void *context, size_t i, G_GNUC_UNUSED int thread, hb_error *err)
{
    const batch *b = context;
    return evaluate(b->s->target, &b->points[i], err);
}

static hb_status climb_one(void *context, size_t i, G_GNUC_UNUSED int thread, hb_error *err)
{
    const batch *b = context;
    return climb(b->s->target, &b->points[i], err);
}

/* A peak sharpens as the other coordinates come to fit it, so the climb starts again at its top. */
static hb_status climb_freely(void *context, size_t i, G_GNUC_UNUSED int thread, hb_error *err)
{
    const batch *b = context;
    hb_mode *mode = &b->points[i];
    for (double before = -INFINITY; mode->log_density > before + 5;) {
        before = mode->log_density;
        for (size_t d = 0; d < b->s->target->size; d++)
            mode->scales[d] =
                is_scanned(b->s, d) ? 2 * mode->scales[d] : first_step(b->s->target, d);
        HB_TRY(climb(b->s->target, mode, err));
    }
    return HB_OK;
}

/* The known mode, if any, within two of either's scales in every scanned coordinate. */
static hb_mode *find_twin(const searching *s, const hb_mode *mode)
{
    for (size_t k = 0; k < s->found->modes->len; k++) {
        hb_mode *known = &g_array_index(s->found->modes, hb_mode, k);
        bool same = true;
        for (size_t d = 0; d < s->target->count; d++)
            same &= !is_scanned(s, d) ||
                    fabs(known->x[d] - mode->x[d]) < 2 * fmax(known->scales[d], mode->scales[d]);
        if (same)
            return known;
    }
    return NULL;
}

static void add_cell(const searching *s, size_t d, const hb_mode *at, double offset)
{
    const double width = at->scales[d];
    const hb_cell cell = {at->x[d] + offset * width, width,
                          at->log_density + log(width) - offset * offset};
    if (cell.share > -INFINITY)
        g_array_append_val(s->found->cells[d], cell);
}

static hb_status climb_peaks(searching *s, const line *along, GArray *peaks, hb_error *err)
{
    g_array_sort(peaks, higher_first);
    g_array_set_size(peaks, MIN(peaks->len, PEAKS));
    batch b = {s, (hb_mode *)peaks->data};
    HB_TRY(hb_in_parallel(peaks->len, s->target->threads, climb_one, &b, err));
    g_array_sort(peaks, higher_first);
    size_t count = 0;
    const double top = peaks->len ? b.points[0].log_density : 0;
    for (size_t k = 0; k < peaks->len; k++) {
        hb_mode peak = b.points[k];
        add_cell(s, along->axis, &peak, 0);
        for (size_t d = 0; d < s->target->size; d++)
            peak.scales[d] = d == along->axis ? peak.scales[d] : along->through.scales[d];
        const hb_mode *twin = find_twin(s, &peak);
        if (!(twin && twin->log_density > peak.log_density - 1) &&
            (k < LEAST_CLIMBS || (count < MOST_CLIMBS && peak.log_density > top - depth)))
            b.points[count++] = peak;
    }
    HB_TRY(hb_in_parallel(count, s->target->threads, climb_freely, &b, err));
    for (const hb_mode *mode = b.points; mode < b.points + count; mode++) {
        hb_mode *twin = find_twin(s, mode);
        if (!twin)
            g_array_append_vals(s->found->modes, mode, 1);
        else if (mode->log_density > twin->log_density)
            *twin = *mode;
    }
    g_array_sort(s->found->modes, higher_first);
    return HB_OK;
}

static bool is_new(const searching *s, const line *next)
{
    bool fresh = true;
    for (size_t k = 0; k < s->lines->len; k++) {
        const line *old = &g_array_index(s->lines, line, k);
        bool apart = old->axis != next->axis;
        for (size_t d = 0; d < s->target->size; d++)
            apart |= d != next->axis &&
                     !(fabs(old->through.x[d] - next->through.x[d]) <= next->through.scales[d]);
        fresh &= apart;
    }
    return fresh;
}

static hb_status scan_line(searching *s, const line *along, hb_error *err)
{
    const hb_target *target = s->target;
    const size_t axis = along->axis;
    s->target->stage.done = s->lines->len / (s->lines->len + 2.0);
    g_array_append_vals(s->lines, along, 1);
    g_autoptr(GArray) grid = g_array_new(FALSE, FALSE, sizeof(double));
    double unresolved;
    HB_TRY(hb_scan_grid(target, along->through.x, axis, PARTS, target->most_points, grid,
                        &unresolved, err));
    s->found->unsearched = fmax(s->found->unsearched, unresolved);

    const double *z = (const double *)grid->data;
    const size_t last = grid->len - 1;
    g_autofree hb_mode *points = g_new0(hb_mode, grid->len);
    for (size_t i = 0; i <= last; i++) {
        memcpy(points[i].x, along->through.x, sizeof points[i].x);
        points[i].x[axis] = z[i];
        points[i].scales[axis] = fmax(z[MIN(i + 1, last)] - z[i], z[i] - z[MAX(i, 1) - 1]);
    }
    HB_TRY(hb_in_parallel(grid->len, target->threads, evaluate_one, &(batch){s, points}, err));
    g_autoptr(GArray) peaks = g_array_new(FALSE, FALSE, sizeof(hb_mode));
    for (size_t i = 0; i <= last; i++) {
        if (points[i].log_density > (i > 0 ? points[i - 1].log_density : -INFINITY) &&
            points[i].log_density >= points[MIN(i + 1, last)].log_density)
            g_array_append_val(peaks, points[i]);
        add_cell(s, axis, &points[i], 0);
    }
    return climb_peaks(s, along, peaks, err);
}

static hb_status scan_through(searching *s, const hb_mode *point, hb_error *err)
{
    for (line next = {0, *point}; next.axis < s->target->count; next.axis++)
        if (is_scanned(s, next.axis) && is_new(s, &next))
            HB_TRY(scan_line(s, &next, err));
    return HB_OK;
}

/* Marks the coordinates to be scanned, and gives the first point that shows any. One parameter can
 * damp another's oscillation, so the points lie near the prior's centre and on both sides of it;
 * none is the centre itself, where an amplitude may be 0 or two lengths equal. */
static hb_status find_axes(searching *s, hb_mode *start, size_t *axes, hb_error *err)
{
    static const double offsets[] = {0, -1.5, 1.5};
    const hb_target *target = s->target;
    for (size_t k = 0; k < (target->count > 1 ? G_N_ELEMENTS(offsets) : 1); k++) {
        hb_mode at = {0};
        for (size_t d = 0; d < HB_MOST_COORDINATES; d++)
            at.x[d] = d < target->count
                          ? hb_learned_extent(&target->learned[d]).centre +
                                (offsets[k] + 0.3 / (d + 1)) * first_step(s->target, d)
                          : NAN;
        for (size_t d = 0; d < target->count; d++) {
            g_autoptr(GArray) grid = g_array_new(FALSE, FALSE, sizeof(double));
            if (!is_scanned(s, d))
                HB_TRY(hb_scan_grid(target, at.x, d, 1, FEW_POINTS, grid, &(double){0}, err));
            if (grid->len < FEW_POINTS)
                continue;
            s->found->cells[d] = g_array_new(FALSE, FALSE, sizeof(hb_cell));
            if ((*axes)++ == 0)
                *start = at;
        }
    }
    for (size_t d = 0; d < target->size; d++)
        start->scales[d] =
            is_scanned(s, d) ? first_step(s->target, d) / 100 : first_step(s->target, d);
    return HB_OK;
}

/* Between the modes the other coordinates settle elsewhere, as the data pass for noise. */
static hb_status scan_background(searching *s, hb_mode start, hb_error *err)
{
    const hb_mode *best = (const hb_mode *)s->found->modes->data;
    double least = best->log_density - depth;
    for (size_t d = 0; d < s->target->count; d++) {
        least += is_scanned(s, d) ? log(best->scales[d]) : 0;
        start.scales[d] *= !is_scanned(s, d);
    }
    HB_TRY(evaluate(s->target, &start, err));
    HB_TRY(climb(s->target, &start, err));
    for (size_t d = 0; d < s->target->count; d++)
        start.scales[d] += is_scanned(s, d) ? first_step(s->target, d) / 100 : 0;
    return start.log_density > least ? scan_through(s, &start, err) : HB_OK;
}

static int heavier_first(const void *a, const void *b)
{
    const double first = ((const hb_cell *)a)->share, second = ((const hb_cell *)b)->share;
    return (first < second) - (first > second);
}

/* Adds each mode as a normal bump, and turns the cells' log masses into shares. */
static void share_out(const searching *s, size_t d)
{
    for (size_t k = 0; k < s->found->modes->len; k++)
        for (int offset = -3; offset <= 3; offset++)
            add_cell(s, d, &g_array_index(s->found->modes, hb_mode, k), offset);
    GArray *cells = s->found->cells[d];
    g_array_sort(cells, heavier_first);
    hb_cell *cell = (hb_cell *)cells->data;
    const double top = cell[0].share;
    double sum = 0;
    for (size_t i = 0; i < cells->len; i++)
        sum += cell[i].share = exp(cell[i].share - top);
    size_t count = 0;
    while (count < cells->len && (cell[count].share /= sum) > exp(-depth) / 100)
        count++;
    g_array_set_size(cells, count);
}

/* Lesser modes are scanned through too, as a period's multiples favour a shorter length. With
 * several oscillating coordinates each round can put one more in place, so until then no point is
 * too low. */
hb_status hb_search_modes(const hb_target *target, hb_search *search, hb_error *err)
{
    *search = (hb_search){.modes = g_array_new(FALSE, FALSE, sizeof(hb_mode))};
    g_autoptr(GArray) lines = g_array_new(FALSE, FALSE, sizeof(line));
    hb_target staged = *target;
    searching s = {&staged, search, lines};
    hb_mode start = {0};
    size_t axes = 0;
    HB_TRY(find_axes(&s, &start, &axes, err));
    HB_TRY(scan_through(&s, &start, err));
    if (search->modes->len == 0) {
        for (size_t d = 0; d < target->count; d++)
            g_clear_pointer(&search->cells[d], g_array_unref);
        search->unsearched = axes > 0;
        return HB_OK;
    }
    for (size_t round = 0; round <= axes; round++) {
        g_autoptr(GArray) beam = g_array_copy(search->modes);
        const hb_mode *modes = (const hb_mode *)beam->data;
        for (size_t k = 0; k < MIN(beam->len, BEAM); k++)
            if (round + 1 < axes || modes[k].log_density > modes[0].log_density - depth / 2)
                HB_TRY(scan_through(&s, &modes[k], err));
    }
    HB_TRY(scan_background(&s, start, err));
    for (size_t d = 0; d < target->count; d++)
        if (is_scanned(&s, d))
            share_out(&s, d);
    return HB_OK;
}

hb_status hb_search_forecast(const hb_target *target, hb_search_effort *effort, hb_error *err)
{
    g_auto(hb_search) search = {0};
    hb_target staged = *target;
    hb_mode start = {0};
    *effort = (hb_search_effort){0};
    HB_TRY(find_axes(&(searching){&staged, .found = &search}, &start, &effort->axes, err));
    for (size_t d = 0; d < target->count; d++) {
        g_autoptr(GArray) grid = g_array_new(FALSE, FALSE, sizeof(double));
        if (search.cells[d])
            HB_TRY(hb_scan_grid(target, start.x, d, PARTS, target->most_points, grid, &(double){0},
                                err));
        effort->points += grid->len;
    }
    return HB_OK;
}

typedef struct {
    hb_target target;
    hb_mode *modes; /* At first, points of the unit cube. */
    hb_error obstacle;
} starts;

/* The cube is laid over the prior, and shrunk until the point is valid. */
static hb_status climb_from_start(void *context, size_t k, G_GNUC_UNUSED int thread, hb_error *err)
{
    starts *s = context;
    const hb_target *target = &s->target;
    hb_mode *mode = &s->modes[k];
    const hb_mode unit = *mode;
    mode->log_density = -INFINITY;
    err->status = HB_OK;
    for (int spread = 3; spread >= 0 && mode->log_density == -INFINITY; spread--) {
        for (size_t d = 0; d <= target->count; d++) {
            mode->scales[d] = first_step(target, d);
            mode->x[d] = d < target->count ? hb_learned_extent(&target->learned[d]).centre +
                                                 spread * (unit.x[d] - 0.5) * mode->scales[d]
                                           : NAN;
        }
        HB_TRY(evaluate(target, mode, err));
    }
    if (k == 0 && err->status != HB_OK)
        s->obstacle = *err;
    return climb(target, mode, err);
}

hb_status hb_search_from_starts(const hb_target *target, size_t count, hb_search *search,
                                hb_error *err)
{
    g_autofree hb_mode *modes = g_new0(hb_mode, count);
    gsl_qrng *sobol = gsl_qrng_alloc(gsl_qrng_sobol, HB_MOST_COORDINATES);
    for (size_t k = 0; k < count; k++)
        gsl_qrng_get(sobol, modes[k].x);
    gsl_qrng_free(sobol);
    starts s = {*target, .modes = modes};
    s.target.stage.name = "climbing";
    hb_fail(&s.obstacle, HB_NOWHERE, "no chain found a start that the hyperpriors allow");
    HB_TRY(hb_in_parallel(count, target->threads, climb_from_start, &s, err));
    g_array_sort(g_array_append_vals(search->modes, modes, count), higher_first);
    return g_array_index(search->modes, hb_mode, 0).log_density > -INFINITY
               ? HB_OK
               : (*err = s.obstacle).status;
}

void hb_search_clear(hb_search *search)
{
    g_clear_pointer(&search->modes, g_array_unref);
    for (size_t d = 0; d < HB_MAX_LEARNED; d++)
        g_clear_pointer(&search->cells[d], g_array_unref);
}
