/* patterns DIR      draws and measures the point sets of the sweeps DIR/square and DIR/lattice */
#include <gsl/gsl_statistics_double.h>
#include <math.h>
#include <stdio.h>

#include "common/numbers.h"
#include "common/study.h"
#include "config/sweep.h"

enum { MOST_COLUMNS = 3 };

/* One case of a sweep. */
typedef struct {
    char *method, *title, *folder;
    size_t samples;
    hb_frame points;
} pattern;

static void pattern_free(void *item)
{
    pattern *drawn = item;
    g_free(drawn->method);
    g_free(drawn->title);
    g_free(drawn->folder);
    hb_frame_clear(&drawn->points);
    g_free(drawn);
}

static GPtrArray *load_patterns(const char *dir, const char *name)
{
    g_autofree char *path = g_build_filename(dir, name, "config.cfg", NULL);
    g_autoptr(hb_config) config = NULL;
    g_autoptr(hb_sweep) sweep = NULL;
    hb_error err;
    hb_study_require(hb_config_load(path, NULL, &config, &err), &err);
    hb_study_require(hb_sweep_expand(config, &sweep, &err), &err);
    GPtrArray *patterns = g_ptr_array_new_with_free_func(pattern_free);
    for (const hb_case *one = sweep->cases; one < sweep->cases + sweep->count; one++) {
        pattern *drawn = g_new(pattern, 1);
        drawn->method = g_strdup(hb_config_text(one->config, "design.method"));
        drawn->title =
            g_strdup_printf("%s, %g", drawn->method, hb_config_real(one->config, "design.count"));
        drawn->folder = g_build_filename(dir, name, one->folder, NULL);
        drawn->samples = hb_config_integer(one->config, "design.samples");
        g_autofree char *points = g_build_filename(drawn->folder, "points.csv", NULL);
        drawn->points = hb_study_columns(points, (const char *[]){"sample", "x", "y", NULL});
        g_ptr_array_add(patterns, drawn);
    }
    return patterns;
}

/* Samples count from 1, and the rows of each lie together. */
static hb_series sample_of(const pattern *drawn, size_t sample)
{
    const double *samples = hb_frame_find(&drawn->points, "sample");
    size_t first = 0, count = 0;
    for (size_t i = 0; i < drawn->points.rows; i++) {
        first += samples[i] < sample;
        count += samples[i] == sample;
    }
    return (hb_series){.count = count,
                       .x = hb_frame_find(&drawn->points, "x") + first,
                       .y = hb_frame_find(&drawn->points, "y") + first};
}

static double total_gap(hb_series points)
{
    double total = 0;
    for (size_t i = 0; i < points.count && points.count > 1; i++) {
        double least = INFINITY;
        for (size_t j = 0; j < points.count; j++)
            if (j != i)
                least = fmin(least, hypot(points.x[i] - points.x[j], points.y[i] - points.y[j]));
        total += least;
    }
    return total;
}

static void print_patterns(const GPtrArray *patterns)
{
    puts("| method, count | mean size | sd of the size | mean distance to the nearest point |\n"
         "|---|--:|--:|--:|");
    for (size_t i = 0; i < patterns->len; i++) {
        const pattern *drawn = patterns->pdata[i];
        g_autofree double *sizes = g_new(double, drawn->samples);
        double gaps = 0;
        for (size_t sample = 0; sample < drawn->samples; sample++) {
            const hb_series points = sample_of(drawn, sample + 1);
            sizes[sample] = points.count;
            gaps += total_gap(points);
        }
        printf("| %s | %.1f | %.1f | %.3g |\n", drawn->title,
               gsl_stats_mean(sizes, 1, drawn->samples), gsl_stats_sd(sizes, 1, drawn->samples),
               gaps / drawn->points.rows);
    }
    putchar('\n');
}

static void add_square(hb_figures *figures, const void *context)
{
    const GPtrArray *patterns = context;
    hb_figure *figure = hb_figure_add(figures, "poisson-ginibre", "Points", "One sample of each.");
    hb_figure_layout(figure, (hb_layout){.columns = MOST_COLUMNS, .aspect = 1});
    for (size_t i = 0; i < patterns->len; i++) {
        const pattern *drawn = patterns->pdata[i];
        hb_figure_text(figure, "heading", drawn->title);
        hb_panel_curve(figure, &(hb_curve_panel){.x = hb_axis_over("x", 2, (const double[]){0, 1}),
                                                 .y_label = "y",
                                                 .data = sample_of(drawn, 1),
                                                 .separate = true});
    }
}

static void add_counts(hb_figure *figure, const char *label, hb_series counts, bool whole)
{
    hb_axis z = hb_axis_over(label, counts.count, counts.z);
    z.lower = 0;
    z.whole = whole;
    hb_panel_map(figure, &(hb_map_panel){hb_panel_map_axis("x", counts.count, counts.x),
                                         hb_panel_map_axis("y", counts.count, counts.y), z, counts,
                                         .palette = "value"});
}

/* A row: the counts of two samples at the candidates, then their expectation. */
static void add_process(hb_figure *figure, const pattern *drawn)
{
    g_autofree char *path = g_build_filename(drawn->folder, "inclusion.csv", NULL);
    g_auto(hb_frame) sites = hb_study_columns(path, (const char *[]){"x", "y", "expected", NULL});
    const double *x = hb_frame_find(&sites, "x"), *y = hb_frame_find(&sites, "y");
    for (size_t sample = 1; sample < MOST_COLUMNS; sample++) {
        const hb_series points = sample_of(drawn, sample);
        g_autofree double *counts = g_new0(double, sites.rows);
        for (size_t i = 0; i < sites.rows; i++)
            for (size_t j = 0; j < points.count; j++)
                counts[i] += points.x[j] == x[i] && points.y[j] == y[i];
        g_autofree char *label = g_strdup_printf("%s: %zu points", drawn->method, points.count);
        add_counts(figure, label, (hb_series){sites.rows, x, y, counts}, true);
    }
    g_autofree char *label = g_strconcat(drawn->method, ": mean", NULL);
    add_counts(figure, label, (hb_series){sites.rows, x, y, hb_frame_find(&sites, "expected")},
               false);
}

static void add_lattice(hb_figures *figures, const void *context)
{
    const GPtrArray *patterns = context;
    hb_figure *figure = hb_figure_add(figures, "permanental-dpp", "Counts", "A process a row.");
    hb_figure_layout(figure, (hb_layout){.columns = MOST_COLUMNS, .aspect = 1, .colour_bar = true});
    for (size_t i = 0; i < patterns->len; i++)
        add_process(figure, patterns->pdata[i]);
}

int main(int argc, char **argv)
{
    g_assert(argc == 2);
    g_autoptr(GPtrArray) square = load_patterns(argv[1], "square");
    g_autoptr(GPtrArray) lattice = load_patterns(argv[1], "lattice");
    print_patterns(square);
    print_patterns(lattice);
    hb_study_draw(argv[1], add_square, square);
    hb_study_draw(argv[1], add_lattice, lattice);
    printf("The figures poisson-ginibre and permanental-dpp are in %s.\n", argv[1]);
    return 0;
}
