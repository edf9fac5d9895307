/* coarse DIR seed=SEED      holds the data at 32 points while the grid is refined */
#include <math.h>
#include <stdio.h>

#include "base/libraries.h"
#include "common/mixing.h"
#include "result/parameter.h"

enum { GRIDS = 6, QUANTILES = 3, LEAST_FITTED = 128 };
static const int POINTS[GRIDS] = {32, 128, 512, 2048, 8192, 32768};
static const size_t ITERATIONS = 100000;

typedef struct {
    hb_mixing_study mixing;
    hb_result *exact[GRIDS];
} study;

static void add_quantiles(hb_figure *figure, const study *runs, int which, const char *label)
{
    double values[QUANTILES][GRIDS];
    for (int grid = 0; grid < GRIDS; grid++) {
        const hb_parameter parameter = hb_parameter_at(runs->exact[grid], which);
        values[0][grid] = parameter.q05;
        values[1][grid] = parameter.q50;
        values[2][grid] = parameter.q95;
    }
    hb_series lines[QUANTILES];
    for (int i = 0; i < QUANTILES; i++)
        lines[i] = (hb_series){.count = GRIDS, .x = runs->mixing.points, .y = values[i]};
    hb_axis x = hb_axis_over("N", 0, NULL), y = hb_axis_over(label, 0, NULL);
    x.log = y.log = true;
    hb_figure_text(figure, "heading", "5%, 50% and 95% quantiles");
    hb_figure_text(figure, "line_colours", "#888888 #000000");
    hb_panel_lines(figure, &(hb_lines_panel){x, y, QUANTILES, lines, .marked = true});
}

static void add_figure(hb_figures *figures, const void *context)
{
    const study *runs = context;
    hb_figure *figure = hb_figure_add(figures, "coarse-data", "Coarse data", "32 data.");
    hb_figure_layout(figure, (hb_layout){.columns = 1, .aspect = 0.3});
    hb_mixing_panel(figure, &runs->mixing, HB_MIX_A_DRAW, "32 data");
    hb_figure_layout(figure, (hb_layout){.columns = 2, .aspect = 0.6});
    add_quantiles(figure, runs, HB_STUDY_NOISE, "σ");
    add_quantiles(figure, runs, HB_STUDY_PRIOR, "δ");
}

/* The greatest difference in a column of the field, at the data's points, in sds. */
static double field_gap(const hb_frame *coarse, const hb_frame *fine, const char *column)
{
    const double *one = hb_frame_find(coarse, column), *other = hb_frame_find(fine, column),
                 *sd = hb_frame_find(fine, "sd");
    const size_t stride = fine->rows / coarse->rows, measured = coarse->rows / POINTS[0];
    double gap = 0;
    /* The last datum lies on the boundary of the limit, where the sd tends to 0. */
    for (size_t i = measured - 1; i + measured < coarse->rows; i += measured) {
        const size_t same = (i + 1) * stride - 1;
        gap = fmax(gap, fabs(one[i] - other[same]) / sd[same]);
    }
    return gap;
}

static void print_posteriors(const study *runs)
{
    puts("The posterior. A gap is the greatest distance from the finest grid's value, in sds.\n");
    puts("| N | median σ | median δ | log evidence | gap in u's mean | gap in u's sd |\n"
         "|--:|--:|--:|--:|--:|--:|");
    const hb_frame *finest = hb_result_table(runs->exact[GRIDS - 1], "field");
    for (int grid = 0; grid < GRIDS; grid++) {
        const hb_result *result = runs->exact[grid];
        printf("| %d | %.3g | %.3g | %.3f | %.4f | %.4f |\n", POINTS[grid],
               hb_parameter_at(result, HB_STUDY_NOISE).q50,
               hb_parameter_at(result, HB_STUDY_PRIOR).q50, hb_fact(result, "log_evidence"),
               field_gap(hb_result_table(result, "field"), finest, "mean"),
               field_gap(hb_result_table(result, "field"), finest, "sd"));
    }
}

int main(int argc, char **argv)
{
    g_assert(argc == 3);
    hb_libraries_enter(1);
    study runs = {0};
    for (int grid = 0; grid < GRIDS; grid++)
        runs.exact[grid] = hb_mixing_add(&runs.mixing, POINTS[grid], ITERATIONS,
                                         (const char *[]){argv[2], "data.points=32", NULL});
    puts("Effective draws of δ or τ, with the data held at 32 points.\n");
    hb_mixing_print(&runs.mixing);
    for (int sampler = HB_MIX_STANDARD; sampler < HB_MIX_SAMPLERS; sampler++)
        printf("The %s sampler's ceiling on ESS a draw goes as N^%.2f.\n",
               hb_mixing_samplers[sampler],
               hb_mixing_slope(GRIDS, runs.mixing.points,
                               runs.mixing.ceiling[HB_MIX_A_DRAW][sampler], LEAST_FITTED));
    putchar('\n');
    print_posteriors(&runs);
    hb_study_draw(argv[1], add_figure, &runs);
    printf("\nThe figure coarse-data is in %s.\n\n", argv[1]);
    for (int grid = 0; grid < GRIDS; grid++)
        hb_result_free(runs.exact[grid]);
    return 0;
}
