/* outliers DIR SEED
 * Sets the ranking in DIR/outliers against the candidates' column `background`, then ranks new sets
 * of sites from the same law. */
#include <gsl/gsl_statistics_double.h>
#include <math.h>
#include <stdio.h>

#include "base/libraries.h"
#include "base/random.h"
#include "common/numbers.h"
#include "common/study.h"
#include "config/config.h"
#include "plot/series.h"
#include "run/design.h"

/* The law of outliers.csv: two clusters on the diagonal of a square, and a uniform background. */
enum { IN_A_CLUSTER = 50, CLUSTERED = 2 * IN_A_CLUSTER, SITES = CLUSTERED + 25, NEW_SETS = 200 };
static const double centres[2] = {2, 4}, cluster_sd = 0.3, side = 6;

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

/* The percentage of the background among as many sites of the lowest score. Ties go in order. */
static double share_found(const study *sites, const double *score)
{
    size_t found = 0;
    for (size_t i = 0; i < sites->count; i++) {
        size_t lower = 0;
        for (size_t j = 0; j < sites->count; j++)
            lower += score[j] < score[i] || (score[j] == score[i] && j < i);
        found += sites->is_background[i] != 0 && lower < sites->background;
    }
    return 100.0 * found / sites->background;
}

typedef struct {
    double is_background[SITES];
    double density[SITES]; /* The clusters', up to a factor: the best score that there is. */
} simulated;

static simulated simulate(hb_rng rng, const char *path)
{
    simulated set = {0};
    g_autoptr(GString) table = g_string_new("x,y\n");
    for (size_t i = 0; i < SITES; i++) {
        double site[2];
        for (size_t axis = 0; axis < 2; axis++)
            site[axis] = i < CLUSTERED
                             ? centres[i / IN_A_CLUSTER] + cluster_sd * hb_rng_normal(&rng)
                             : side * hb_rng_uniform(&rng);
        set.is_background[i] = i >= CLUSTERED;
        for (size_t c = 0; c < 2; c++)
            set.density[i] +=
                exp(-pow(hypot(site[0] - centres[c], site[1] - centres[c]) / cluster_sd, 2) / 2);
        g_string_append_printf(table, "%.17g,%.17g\n", site[0], site[1]);
    }
    g_autoptr(GError) error = NULL;
    hb_error err;
    if (!g_file_set_contents(path, table->str, -1, &error))
        hb_study_require(hb_reject(&err, HB_NOWHERE, "%s", error->message), &err);
    return set;
}

static void print_shares(const char *score, const double *shares)
{
    printf("On %d new sets, %s finds %.1f%% ± %.1f%% (from %.0f%% to %.0f%%).\n", NEW_SETS, score,
           gsl_stats_mean(shares, 1, NEW_SETS),
           2 * gsl_stats_sd(shares, 1, NEW_SETS) / sqrt(NEW_SETS),
           gsl_stats_min(shares, 1, NEW_SETS), gsl_stats_max(shares, 1, NEW_SETS));
}

static void rank_new_sets(const char *settings, const char *dir, int64_t seed)
{
    g_autofree char *name = g_build_filename(dir, "outliers-new.csv", NULL),
                    *path = g_canonicalize_filename(name, NULL),
                    *candidates = g_strconcat("design.candidates=", path, NULL);
    double ours[NEW_SETS], best[NEW_SETS];
    for (size_t i = 0; i < NEW_SETS; i++) {
        const simulated set = simulate(hb_rng_stream(seed, HB_STREAM_TRUTH, i), path);
        const study sites = {SITES, SITES - CLUSTERED, .is_background = set.is_background};
        const char *changes[] = {candidates, "design.samples=1", NULL};
        g_autoptr(hb_config) config = NULL;
        g_autoptr(hb_design) design = NULL;
        hb_error err;
        hb_study_require(hb_config_load(settings, changes, &config, &err), &err);
        hb_study_require(hb_design_prepare(config, &design, &err), &err);
        hb_study_require(hb_design_run(design, 1, NULL, &err), &err);
        ours[i] =
            share_found(&sites, hb_result_column(hb_design_result_of(design), "inclusion", "rank"));
        best[i] = share_found(&sites, set.density);
    }
    (void)remove(path);
    print_shares("the expected count", ours);
    print_shares("the clusters' true density", best);
}

int main(int argc, char **argv)
{
    g_assert(argc == 3);
    hb_libraries_enter(1);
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
    printf("The expected count finds %.0f%% of the background, and the observed count %.0f%%.\n",
           share_found(&sites, sites.expected), share_found(&sites, sites.observed));
    rank_new_sets(settings, argv[1], hb_study_whole(argv[2], 0, INT64_MAX));
    hb_study_draw(argv[1], add_figure, &sites);
    printf("The figure outliers is in %s.\n", argv[1]);
    return 0;
}
