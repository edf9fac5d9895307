#include "plot/thin.h"

#include <gsl/gsl_statistics_double.h>
#include <math.h>

static hb_point row_of(const hb_series *series, size_t i)
{
    return (hb_point){series->x ? series->x[i] : i + 1.0, series->y[i],
                      series->z ? series->z[i] : 0};
}

static bool is_finite(hb_point p)
{
    return isfinite(p.x) && isfinite(p.y) && isfinite(p.z);
}

/* Which of `parts` equal parts of [0, 1] holds a position; `parts` if none does. */
static size_t part_at(double position, size_t parts)
{
    return position >= 0 && position <= 1 ? MIN((size_t)(long)(position * parts), parts - 1)
                                          : parts;
}

static GArray *new_points(void)
{
    return g_array_new(FALSE, FALSE, sizeof(hb_point));
}

GArray *hb_thin_none(hb_series series)
{
    GArray *points = new_points();
    for (size_t i = 0; series.y && i < series.count; i++) {
        const hb_point p = row_of(&series, i);
        if (is_finite(p))
            g_array_append_val(points, p);
    }
    return points;
}

typedef struct {
    size_t rows;
    double x_sum, z_most;
    hb_point lowest, highest;
} strip;

static strip *gather(const hb_series *series, const hb_axis *x, size_t count)
{
    strip *strips = g_new0(strip, count + 1);
    for (size_t i = 0; series->y && i < series->count; i++) {
        const hb_point p = row_of(series, i);
        if (!is_finite(p))
            continue;
        strip *s = &strips[part_at(hb_axis_position(x, p.x), count)];
        if (s->rows == 0 || p.y < s->lowest.y)
            s->lowest = p;
        if (s->rows == 0 || p.y >= s->highest.y)
            s->highest = p;
        if (s->rows == 0 || p.z > s->z_most)
            s->z_most = p.z;
        s->x_sum += p.x;
        s->rows++;
    }
    return strips;
}

GArray *hb_thin_line(hb_series series, const hb_axis *x, size_t strips)
{
    g_autofree strip *all = gather(&series, x, strips);
    GArray *points = new_points();
    for (const strip *s = all; s < all + strips; s++) {
        const bool rising = s->lowest.x <= s->highest.x;
        const hb_point ends[] = {rising ? s->lowest : s->highest, rising ? s->highest : s->lowest};
        g_array_append_vals(points, ends, MIN(s->rows, 2));
    }
    return points;
}

static double step_to(const GArray *line, size_t i)
{
    return g_array_index(line, hb_point, i).x - g_array_index(line, hb_point, i - 1).x;
}

/* Among n random sites the longest step is about log2 n times the median, which is no gap. */
void hb_thin_mark_gaps(GArray *line, const hb_axis *x)
{
    g_autofree double *steps = g_new(double, line->len + 1);
    size_t count = 0;
    for (size_t i = 1; i < line->len; i++)
        if (step_to(line, i) > 0)
            steps[count++] = step_to(line, i);
    if (count == 0)
        return;
    const double usual = gsl_stats_median(steps, 1, count);
    const double gap = fmax(usual * (2 + log2(count)), (x->upper - x->lower) / 50);
    for (size_t i = line->len; i-- > 1;)
        if (step_to(line, i) > gap)
            g_array_insert_vals(line, i, &(hb_point){NAN, NAN, NAN}, 1);
}

GArray *hb_thin_band(hb_series series, const hb_axis *x, size_t strips)
{
    g_autofree strip *all = gather(&series, x, strips);
    GArray *points = new_points();
    for (const strip *s = all; s < all + strips; s++)
        if (s->rows)
            g_array_append_vals(points, &(hb_point){s->x_sum / s->rows, s->lowest.y, s->z_most}, 1);
    return points;
}

GArray *hb_thin_histogram(size_t count, const double *values, const hb_axis *x, size_t bins)
{
    g_autofree size_t *tally = g_new0(size_t, bins + 1);
    for (size_t i = 0; i < count; i++)
        tally[part_at(hb_axis_position(x, values[i]), bins)]++;
    const double width = (x->log ? log10(x->upper) - log10(x->lower) : x->upper - x->lower) / bins;
    GArray *points = new_points();
    for (size_t b = 0; b < bins; b++) {
        const hb_point p = {hb_axis_value(x, (b + 0.5) / bins), tally[b] / width / count, width};
        g_array_append_val(points, p);
    }
    return points;
}

hb_cells hb_thin_lattice(size_t count, const double *values)
{
    const hb_axis range = hb_axis_over(NULL, count, values);
    const double length = range.upper - range.lower;
    double gap = INFINITY;
    for (size_t i = 1; i < count; i++) {
        const double step = fabs(values[i] - values[i - 1]);
        if (step > 1e-9 * length && step < gap)
            gap = step;
    }
    const double steps = round(length / gap);
    if (!(steps >= 1 && steps < count))
        return (hb_cells){0};
    gap = length / steps;
    for (size_t i = 0; i < count; i++) {
        const double place = (values[i] - range.lower) / gap;
        if (!isfinite(place) || fabs(place - (long)(place + 0.5)) > 0.05)
            return (hb_cells){0};
    }
    return (hb_cells){(size_t)steps + 1, range.lower - gap / 2, range.upper + gap / 2};
}

bool hb_thin_grid(const hb_series *places, hb_cells *x, hb_cells *y)
{
    *x = hb_thin_lattice(places->count, places->x);
    *y = hb_thin_lattice(places->count, places->y);
    return x->count && y->count && x->count * y->count <= 3 * places->count;
}

double *hb_thin_raster(hb_series series, hb_cells x, hb_cells y)
{
    const size_t cells = x.count * y.count;
    double *sum = g_new0(double, cells);
    g_autofree size_t *rows = g_new0(size_t, cells);
    for (size_t i = 0; i < series.count; i++) {
        const hb_point p = row_of(&series, i);
        const size_t column = part_at((p.x - x.lower) / (x.upper - x.lower), x.count);
        const size_t line = part_at((p.y - y.lower) / (y.upper - y.lower), y.count);
        if (column < x.count && line < y.count && isfinite(p.z)) {
            sum[line * x.count + column] += p.z;
            rows[line * x.count + column]++;
        }
    }
    for (size_t c = 0; c < cells; c++)
        sum[c] = !series.z ? rows[c] : rows[c] ? sum[c] / rows[c] : NAN;
    return sum;
}
