/* pictures CONFIG DIR: for each case of a sweep over kernels, draws k(x, 1/2) beside a few sample
 * paths, as DIR/kernel-CASE.png. */
#include <stdio.h>

#include "base/libraries.h"
#include "config/sweep.h"
#include "examine/examine.h"
#include "plot/gnuplot.h"
#include "plot/panels.h"

static void draw_columns(hb_figure *figure, const hb_frame *table, size_t first, size_t count,
                         const char *label)
{
    hb_series lines[2];
    for (size_t k = 0; k < count; k++)
        lines[k] = (hb_series){table->rows, table->columns[0].values,
                               table->columns[first + k].values, NULL};
    hb_panel_lines(figure, &(hb_lines_panel){.x = {.label = "x", .upper = 1},
                                             .y = {.label = label},
                                             .count = count,
                                             .lines = lines});
}

static hb_status draw_case(const hb_case *c, const char *dir, hb_error *err)
{
    g_autoptr(hb_result) exam = NULL;
    HB_TRY(hb_examine(c->config, &exam, err));
    g_auto(hb_figures) figures = {.format = "png"};
    hb_figure *figure = hb_figure_add(&figures, c->folder, c->folder, "%s", "");
    hb_figure_layout(figure, (hb_layout){.columns = 2, .aspect = 0.36});
    draw_columns(figure, hb_result_table(exam, "covariance"), 2, 1 + hb_fact_flag(exam, "complex"),
                 "k(x, ½)");
    draw_columns(figure, hb_result_table(exam, "paths"), 1, 2, "paths");
    HB_TRY(hb_gnuplot_draw(&figures, 1, err));

    g_autofree char *path = g_strdup_printf("%s/kernel-%s.png", dir, c->folder);
    g_autoptr(GError) error = NULL;
    if (!g_file_set_contents(path, g_bytes_get_data(figure->picture, NULL),
                             g_bytes_get_size(figure->picture), &error))
        return hb_fail(err, HB_NOWHERE, "%s", error->message);
    return HB_OK;
}

static hb_status draw_all(const char *path, const char *dir, hb_error *err)
{
    g_autoptr(hb_config) config = NULL;
    HB_TRY(hb_config_load(path, NULL, &config, err));
    g_autoptr(hb_sweep) sweep = NULL;
    HB_TRY(hb_sweep_expand(config, &sweep, err));
    for (size_t i = 0; i < sweep->count; i++)
        HB_TRY(draw_case(&sweep->cases[i], dir, err));
    return HB_OK;
}

int main(int argc, char **argv)
{
    hb_libraries_enter(1);
    hb_error err;
    const hb_status status = argc == 3 ? draw_all(argv[1], argv[2], &err)
                                       : hb_reject(&err, HB_NOWHERE, "usage: pictures CONFIG DIR");
    if (status != HB_OK)
        fprintf(stderr, "%s %s\n", err.where, err.cause);
    return (int)status;
}
