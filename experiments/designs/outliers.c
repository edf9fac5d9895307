/* outliers DIR      sets the ranking in DIR/outliers against the candidates' column `background` */
#include <math.h>
#include <stdio.h>

#include "common/numbers.h"
#include "common/study.h"
#include "config/config.h"
#include "report/sweep_series.h"

/* A site's kind is the sum of these. */
enum { BACKGROUND = 1, FLAGGED = 2, KINDS = 4 };

typedef struct {
    size_t count, background;
    const double *x, *y, *is_background, *expected, *observed, *rank;
} study;

/* As many sites are flagged as the background has. */
static int kind_of(const study *sites, size_t i)
{
    return (sites->is_background[i] != 0 ? BACKGROUND : 0) +
           (sites->rank[i] <= sites->background ? FLAGGED : 0);
}

static void add_kinds(hb_figure *figure, const study *sites, const hb_series_key *key, hb_axis x,
                      hb_axis y)
{
    g_autofree double *heights = g_new(double, KINDS * sites->count);
    hb_series kinds[KINDS];
    for (int kind = 0; kind < KINDS; kind++) {
        double *own = heights + kind * sites->count;
        for (size_t i = 0; i < sites->count; i++)
            own[i] = kind_of(sites, i) == kind ? sites->y[i] : NAN;
        kinds[kind] = (hb_series){.count = sites->count, .x = sites->x, .y = own};
    }
    hb_panel_series(figure, key, x, y, kinds, NULL);
}

static void add_figure(hb_figures *figures, const void *context)
{
    static const hb_series_key key = {KINDS, .of = {{"cluster", 5, 0},
                                                    {"background, missed", 6, 1},
                                                    {"cluster, flagged", 3, 2},
                                                    {"background, found", 1, 0}}};
    const study *sites = context;
    const hb_axis x = hb_axis_over("x", sites->count, sites->x),
                  y = hb_axis_over("y", sites->count, sites->y);
    hb_axis counts = hb_axis_over("expected count", 0, NULL);
    hb_axis_cover(&counts, sites->count, sites->expected);
    hb_figure *figure = hb_figure_add(figures, "outliers", "Outliers", "The least visited sites.");
    hb_figure_layout(figure, (hb_layout){.columns = 2, .aspect = 1, .colour_bar = true});
    hb_panel_map(figure, &(hb_map_panel){hb_axis_padded(x, 0.04),
                                         hb_axis_padded(y, 0.06),
                                         counts,
                                         {sites->count, sites->x, sites->y, sites->expected},
                                         .palette = "value"});
    add_kinds(figure, sites, &key, x, y);
    hb_series_key_draw(figure, &key);
}

/* How much of the background is among as many sites of the lowest score. Ties go in order. */
static void print_found(const study *sites, const char *name, const double *score)
{
    size_t found = 0;
    for (size_t i = 0; i < sites->count; i++) {
        size_t lower = 0;
        for (size_t j = 0; j < sites->count; j++)
            lower += score[j] < score[i] || (score[j] == score[i] && j < i);
        found += sites->is_background[i] != 0 && lower < sites->background;
    }
    printf("The %zu sites of least %s count hold %zu of the background's %zu, or %.0f%%.\n",
           sites->background, name, found, sites->background, 100.0 * found / sites->background);
}

int main(int argc, char **argv)
{
    g_assert(argc == 2);
    g_autofree char *settings = g_build_filename(argv[1], "outliers", "config.cfg", NULL),
                    *inclusion = g_build_filename(argv[1], "outliers", "inclusion.csv", NULL);
    g_autoptr(hb_config) config = NULL;
    hb_error err;
    hb_study_require(hb_config_load(settings, NULL, &config, &err), &err);
    g_auto(hb_frame) given = hb_study_columns(hb_config_text(config, "design.candidates"),
                                              (const char *[]){"x", "y", "background", NULL});
    g_auto(hb_frame) found =
        hb_study_columns(inclusion, (const char *[]){"expected", "observed", "rank", NULL});
    study sites = {.count = given.rows,
                   .x = hb_frame_find(&given, "x"),
                   .y = hb_frame_find(&given, "y"),
                   .is_background = hb_frame_find(&given, "background"),
                   .expected = hb_frame_find(&found, "expected"),
                   .observed = hb_frame_find(&found, "observed"),
                   .rank = hb_frame_find(&found, "rank")};
    for (size_t i = 0; i < sites.count; i++)
        sites.background += sites.is_background[i] != 0;
    print_found(&sites, "expected", sites.expected);
    print_found(&sites, "observed", sites.observed);
    hb_study_draw(argv[1], add_figure, &sites);
    printf("The figure outliers is in %s.\n", argv[1]);
    return 0;
}
