#include "map/rays.h"

#include <math.h>

enum { MOST_CROSSINGS = 1 << 28 };

/* In units of cells, from the grid's first corner: the points start + t step, enter <= t <= leave.
 */
typedef struct {
    double start[HB_MAX_DIMENSION], step[HB_MAX_DIMENSION];
    double enter, leave, length;
} ray;

static ray clipped(const hb_grid *grid, const hb_rays *rays, size_t i)
{
    ray r = {.enter = 0, .leave = 1};
    for (size_t d = 0; d < grid->dimension; d++) {
        const hb_grid_axis *axis = &grid->axes[d];
        const double h = hb_grid_step(axis), n = axis->points;
        const double from = rays->from[d][i], to = rays->to[d][i];
        r.start[d] = (from - hb_grid_node(axis, 0)) / h + 0.5;
        r.step[d] = (to - from) / h;
        r.length = hypot(r.length, to - from);
        if (r.step[d] != 0) {
            const double first = -r.start[d] / r.step[d], last = (n - r.start[d]) / r.step[d];
            r.enter = fmax(r.enter, fmin(first, last));
            r.leave = fmin(r.leave, fmax(first, last));
        } else if (r.start[d] < 0 || r.start[d] > n) {
            r.leave = 0;
        }
    }
    if (!(r.enter < r.leave && r.length > 0 && isfinite(r.length)))
        r.enter = r.leave = 0;
    return r;
}

/* Walks from face to face: Amanatides and Woo (1987). */
static void trace(const hb_grid *grid, const ray *r, size_t row, GArray *entries)
{
    long cell[HB_MAX_DIMENSION] = {0};
    for (size_t d = 0; d < grid->dimension; d++)
        cell[d] =
            (long)fmin(fmax(r->start[d] + r->enter * r->step[d], 0), grid->axes[d].points - 1.0);
    for (double t = r->enter; t < r->leave;) {
        double next = r->leave;
        size_t across = 0, node = 0;
        for (size_t d = grid->dimension; d-- > 0;) {
            node = node * grid->axes[d].points + cell[d];
            const double face = (cell[d] + (r->step[d] > 0) - r->start[d]) / r->step[d];
            if (r->step[d] != 0 && face < next) {
                next = face;
                across = d;
            }
        }
        const hb_entry entry = {(int)row, (int)node, (next - t) * r->length};
        if (next > t)
            g_array_append_val(entries, entry);
        t = fmax(t, next);
        cell[across] += r->step[across] > 0 ? 1 : -1;
        if (cell[across] < 0 || cell[across] >= (long)grid->axes[across].points)
            return;
    }
}

/* About how many cells the rays cross, and how many of them cross none. */
static double count_crossings(const hb_grid *grid, const hb_rays *rays, size_t *missed)
{
    double crossings = 0;
    *missed = 0;
    for (size_t i = 0; i < rays->count; i++) {
        const ray r = clipped(grid, rays, i);
        *missed += r.enter == r.leave;
        crossings +=
            1 + (r.leave - r.enter) * (fabs(r.step[0]) + fabs(r.step[1]) + fabs(r.step[2]));
    }
    return crossings;
}

hb_status hb_rays_check(const hb_grid *grid, const hb_rays *rays, hb_place place, size_t *missed,
                        hb_error *err)
{
    const double crossings = count_crossings(grid, rays, missed);
    if (*missed == rays->count) {
        hb_reject(err, place, "all %zu rays miss the domain, whose x runs from %g to %g",
                  rays->count, grid->axes[0].lower, grid->axes[0].upper);
        return hb_hint(err, "set domain.lower and domain.upper around the object, in the rays' "
                            "units, and check the order of the columns in forward.rays");
    }
    if (crossings <= MOST_CROSSINGS)
        return HB_OK;
    hb_reject(err, place, "the rays cross %.3g cells in all, and the most is %.3g", crossings,
              (double)MOST_CROSSINGS);
    return hb_hint(err, "use fewer rays, or lower domain.points");
}

double hb_ray_overhang(const hb_grid *grid, const hb_rays *rays, size_t i)
{
    const ray r = clipped(grid, rays, i);
    return 1 - (r.leave - r.enter);
}

hb_matrix *hb_rays_matrix(const hb_grid *grid, const hb_rays *rays)
{
    size_t missed;
    const guint room = (guint)count_crossings(grid, rays, &missed);
    g_autoptr(GArray) entries = g_array_sized_new(FALSE, FALSE, sizeof(hb_entry), room);
    for (size_t i = 0; i < rays->count; i++) {
        const ray r = clipped(grid, rays, i);
        trace(grid, &r, i, entries);
    }
    return hb_matrix_sparse(rays->count, grid->size, entries->len, (hb_entry *)entries->data);
}

hb_rays hb_rays_between(const hb_frame *ends)
{
    hb_rays rays = {.count = ends->rows};
    for (size_t d = 0; d < ends->count / 2; d++) {
        rays.from[d] = ends->columns[d].values;
        rays.to[d] = ends->columns[ends->count / 2 + d].values;
    }
    return rays;
}

hb_frame hb_parallel_beams(const hb_grid *grid, const hb_beams *beams, hb_frame *sites)
{
    static const char *const names[] = {"x0", "y0", "x1", "y1", "offset", "angle"};
    const hb_grid_axis *x = &grid->axes[0], *y = &grid->axes[1];
    const double span = hypot(x->upper - x->lower, y->upper - y->lower);
    const size_t detectors = beams->detectors, count = beams->angles * detectors,
                 parts = sites ? 6 : 4;
    hb_frame ends = {.rows = count};
    double *columns[6];
    if (sites)
        sites->rows = count;
    for (size_t k = 0; k < parts; k++)
        hb_frame_add(k < 4 ? &ends : sites, names[k], columns[k] = g_new(double, count));
    for (size_t i = 0; i < count; i++) {
        const size_t view = i / detectors;
        const double angle = beams->degrees ? beams->degrees[view] : 180.0 * view / beams->angles;
        const double c = cos(angle * G_PI / 180), s = sin(angle * G_PI / 180);
        const double offset = span * ((i % detectors + 0.5) / detectors - 0.5);
        const double mid_x = (x->lower + x->upper) / 2 + offset * c;
        const double mid_y = (y->lower + y->upper) / 2 + offset * s;
        const double row[] = {mid_x + span * s, mid_y - span * c, mid_x - span * s,
                              mid_y + span * c, offset,           angle};
        for (size_t k = 0; k < parts; k++)
            columns[k][i] = row[k];
    }
    return ends;
}
