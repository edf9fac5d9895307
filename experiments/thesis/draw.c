/* draw DIR      draws figures 4.6 to 4.10 from the runs in DIR */
#include <gsl/gsl_statistics_double.h>
#include <stdio.h>

#include "sampler/diagnostics.h"
#include "thesis/chains.h"

enum { LAGS = 20 };

static const char *const SYMBOLS[SAMPLERS][2] = {{"σ", "δ"}, {"σ", "τ²"}};

/* Shades that readers with colour blindness can tell apart. */
#define BLUE "#0072B2"
#define RED "#D7191C"
#define GREEN "#009E73"
#define VIOLET "#9B59D0"

static hb_series column_of(const hb_frame *frame, const char *y, const char *z)
{
    return (hb_series){frame->rows, hb_frame_find(frame, "x"), hb_frame_find(frame, y),
                       z ? hb_frame_find(frame, z) : NULL};
}

static void add_fields(hb_figures *figures, hb_result *const *results)
{
    hb_figure *figure = hb_figure_add(figures, "figure-4.6", "Figure 4.6", "The field.");
    hb_figure_layout(figure, (hb_layout){.columns = 1, .aspect = 0.24});
    hb_curve_panel panel = {.x = hb_axis_over("x", 0, NULL),
                            .y_label = "u and y",
                            .truth = column_of(hb_result_table(results[0], "field"), "truth", NULL),
                            .mean = column_of(hb_result_table(results[0], "data"), "value", NULL),
                            .mean_title = "data"};
    hb_figure_text(figure, "heading", "N = 8192");
    hb_figure_text(figure, "mean_colour", BLUE);
    hb_panel_curve(figure, &panel);
    for (int sampler = 0; sampler < SAMPLERS; sampler++) {
        panel.y_label = "u";
        panel.mean = column_of(hb_result_table(results[sampler], "field"), "mean", NULL);
        panel.band = column_of(hb_result_table(results[sampler], "field"), "lower", "upper");
        panel.mean_title = "mean";
        panel.band_title = "87.5% band";
        hb_figure_text(figure, "heading", SAMPLER_NAMES[sampler]);
        hb_figure_text(figure, "mean_colour", RED);
        hb_panel_curve(figure, &panel);
    }
}

/* It is logarithmic where a spike would flatten the rest. */
static hb_axis trace_axis(const char *label, const double *values)
{
    hb_axis axis = hb_axis_over(label, ITERATIONS, values);
    axis.log = axis.upper > 15 * gsl_stats_mean(values, 1, ITERATIONS);
    return axis;
}

static void add_traces(hb_figure *figure, const chain *drawn, int sampler, const char *heading)
{
    for (int which = 0; which < 2; which++) {
        const hb_series trace = {.count = ITERATIONS, .y = drawn->values[which]};
        hb_figure_text(figure, "heading", heading);
        hb_panel_lines(figure, &(hb_lines_panel){hb_axis_over("iteration", 1, (double[]){0}),
                                                 trace_axis(SYMBOLS[sampler][which], trace.y),
                                                 .count = 1, .lines = &trace});
    }
}

static void add_chains(hb_figures *figures, const char *name, const thesis *runs, int sampler)
{
    hb_figure *figure = hb_figure_add(figures, name, name, "Chains on five grids.");
    hb_figure_layout(figure, (hb_layout){.columns = 2, .aspect = 0.36});
    for (int grid = 0; grid < GRIDS; grid++) {
        g_autofree char *heading = g_strdup_printf("N = %d", POINTS[grid]);
        add_traces(figure, &runs->on_grid[sampler][grid], sampler, heading);
    }
}

static void add_autocorrelation(hb_figure *figure, const thesis *runs, int sampler, int which)
{
    double values[GRIDS][LAGS + 1];
    hb_series lines[GRIDS];
    for (int grid = 0; grid < GRIDS; grid++) {
        const double *kept = runs->on_grid[sampler][grid].values[which] + DROPPED;
        hb_autocorrelation(1, KEPT, kept, LAGS, values[grid]);
        lines[grid] = (hb_series){.count = LAGS, .y = values[grid] + 1};
    }
    static const char *const titles[GRIDS] = {"N = 32", "128", "512", "2048", "8192"};
    g_autofree char *heading =
        g_strdup_printf("%s, %s", SYMBOLS[sampler][which], SAMPLER_NAMES[sampler]);
    const bool keyed = sampler == STANDARD && which == HB_STUDY_PRIOR;
    hb_figure_text(figure, "line_colours", "#000000 " BLUE " " RED " " GREEN " " VIOLET);
    hb_panel_lines(figure, &(hb_lines_panel){hb_axis_over("lag", 0, NULL),
                                             hb_axis_over(heading, 2, (double[]){0, 1}), GRIDS,
                                             lines, keyed ? titles : NULL, .marked = true});
}

static void add_figures(hb_figures *figures, const void *context)
{
    const thesis *runs = context;
    add_fields(figures, runs->field);
    add_chains(figures, "figure-4.7", runs, STANDARD);
    add_chains(figures, "figure-4.8", runs, REPARAMETRIZED);

    hb_figure *figure = hb_figure_add(figures, "figure-4.9", "Figure 4.9", "Autocorrelations.");
    hb_figure_layout(figure, (hb_layout){.columns = 2, .aspect = 0.7});
    for (int sampler = 0; sampler < SAMPLERS; sampler++)
        for (int which = 0; which < 2; which++)
            add_autocorrelation(figure, runs, sampler, which);

    figure = hb_figure_add(figures, "figure-4.10", "Figure 4.10", "Small noise.");
    hb_figure_layout(figure, (hb_layout){.columns = 2, .aspect = 0.6});
    add_traces(figure, &runs->small_noise[REPARAMETRIZED], REPARAMETRIZED,
               "N = 512, true σ = 256²");
}

int main(int argc, char **argv)
{
    g_assert(argc == 2);
    g_autoptr(thesis) runs = load_thesis(argv[1]);
    hb_study_draw(argv[1], add_figures, runs);
    printf("Figures 4.6 to 4.10 are in %s, as PNG and PDF.\n\n", argv[1]);
    return 0;
}
