/* sensors CONFIG DIR SEED REPEATS
 * Designs, observes and infers as `hibis run` does, for each case of a sweep over design.method and
 * design.count, and repeats that with new seeds. In one repeat every case has the same truth. */
#include <gsl/gsl_statistics_double.h>
#include <math.h>
#include <stdio.h>

#include "base/libraries.h"
#include "common/numbers.h"
#include "common/study.h"
#include "config/sweep.h"
#include "plot/series.h"
#include "run/design.h"
#include "run/job.h"

enum { VARIANCE, ERROR, SCORES, MOST_COUNTS = 16, MOST_REPEATS = 10000 };
static const char *const score_names[SCORES] = {"mean posterior variance", "mean squared error"};

typedef struct {
    const char *path;
    char *name;
    size_t counts, repeats, empty_draws;
    double count[MOST_COUNTS];
    hb_series_key methods;
    double *scores; /* By method, count, score, then repeat. */
} study;

typedef struct {
    double mean, margin; /* Two standard errors. */
} estimate;

static double *scores_of(const study *runs, size_t method, size_t count, int score)
{
    return runs->scores + ((method * runs->counts + count) * SCORES + score) * runs->repeats;
}

/* `extra` is one more setting, or NULL. */
static hb_sweep *load_sweep(const char *path, int64_t seed, const char *extra)
{
    g_autofree char *set = g_strdup_printf("seed=%" G_GINT64_FORMAT, seed);
    g_autoptr(hb_config) config = NULL;
    hb_sweep *sweep = NULL;
    hb_error err;
    hb_study_require(hb_config_load(path, (const char *[]){set, extra, NULL}, &config, &err), &err);
    hb_study_require(hb_sweep_expand(config, &sweep, &err), &err);
    return sweep;
}

static hb_status read_axes(const char *path, const hb_sweep *sweep, study *runs, hb_error *err)
{
    const hb_label *first = sweep->cases[0].labels;
    runs->counts = 1;
    while (runs->counts < sweep->count &&
           g_str_equal(sweep->cases[runs->counts].labels[0].text, first[0].text))
        runs->counts++;
    runs->methods = (hb_series_key){sweep->count / runs->counts, .joined = true, .marked = true};
    if (sweep->label_count != 2 || !g_str_equal(first[0].key, "design.method") ||
        !g_str_equal(first[1].key, "design.count") || runs->methods.count > HB_MOST_SERIES ||
        runs->counts > MOST_COUNTS)
        return hb_reject(err, (hb_place){path, 0},
                         "this study needs a sweep of up to %d values of design.method, then up to "
                         "%d of design.count",
                         HB_MOST_SERIES, MOST_COUNTS);
    for (size_t i = 0; i < runs->counts; i++)
        runs->count[i] = sweep->cases[i].labels[1].number;
    for (size_t i = 0; i < runs->methods.count; i++)
        runs->methods.of[i].title = sweep->cases[i * runs->counts].labels[0].text;
    hb_series_key_style(&runs->methods, 1);
    return HB_OK;
}

static hb_status score_case(hb_config *config, double scores[SCORES], hb_error *err)
{
    g_autoptr(hb_job) job = NULL;
    HB_TRY(hb_job_prepare(config, 1, &job, err));
    HB_TRY(hb_job_run(job, NULL, err));
    const hb_frame *field = hb_result_table(job->result, "field");
    scores[VARIANCE] = gsl_stats_tss_m(hb_frame_find(field, "sd"), 1, field->rows, 0) / field->rows;
    scores[ERROR] = hb_fact(job->result, "field.rmse") * hb_fact(job->result, "field.rmse");
    return HB_OK;
}

static bool draws_nothing(hb_config *config)
{
    g_autoptr(hb_design) design = NULL;
    hb_error err;
    return hb_design_prepare(config, &design, &err) == HB_OK &&
           hb_design_run(design, 1, NULL, &err) == HB_OK &&
           hb_result_table(hb_design_result_of(design), "points")->rows == 0;
}

/* `hibis run` refuses a draw without points, but to leave it out would flatter its method. It is
 * scored as the prior, which is what sensors of no precision leave. */
static void run_repeat(study *runs, int64_t seed, size_t repeat)
{
    g_autoptr(hb_sweep) sweep = load_sweep(runs->path, seed, NULL);
    for (size_t i = 0; i < sweep->count; i++) {
        double scores[SCORES] = {0};
        hb_error err;
        hb_status status = score_case(sweep->cases[i].config, scores, &err);
        if (status != HB_OK && draws_nothing(sweep->cases[i].config)) {
            g_autoptr(hb_sweep) blind = load_sweep(runs->path, seed, "noise.sigma=1e-12");
            status = score_case(blind->cases[0].config, scores, &err);
            runs->empty_draws++;
        }
        hb_study_require(status, &err);
        for (int score = 0; score < SCORES; score++)
            scores_of(runs, i / runs->counts, i % runs->counts, score)[repeat] = scores[score];
    }
}

static estimate mean_of(size_t count, const double *values)
{
    return (estimate){gsl_stats_mean(values, 1, count),
                      2 * gsl_stats_sd(values, 1, count) / sqrt(count)};
}

/* A ratio r of the means of paired a and b errs as the mean of (a - r b) / mean(b) does. */
static estimate ratio_of(size_t count, const double *a, const double *b)
{
    const double base = gsl_stats_mean(b, 1, count), ratio = gsl_stats_mean(a, 1, count) / base;
    g_autofree double *residuals = g_new(double, count);
    for (size_t i = 0; i < count; i++)
        residuals[i] = (a[i] - ratio * b[i]) / base;
    return (estimate){ratio, mean_of(count, residuals).margin};
}

static estimate estimate_of(const study *runs, size_t method, size_t count, int score,
                            bool relative)
{
    const double *own = scores_of(runs, method, count, score);
    return relative ? ratio_of(runs->repeats, own, scores_of(runs, 0, count, score))
                    : mean_of(runs->repeats, own);
}

static void print_scores(const study *runs, int score)
{
    printf("%s: the %s of %s, and each other method's as a multiple of that.\n\n| sensors |",
           runs->name, score_names[score], runs->methods.of[0].title);
    for (size_t count = 0; count < runs->counts; count++)
        printf(" %g |", runs->count[count]);
    printf("\n|---|");
    for (size_t count = 0; count < runs->counts; count++)
        printf("--:|");
    for (size_t method = 0; method < runs->methods.count; method++) {
        printf("\n| %s |", runs->methods.of[method].title);
        for (size_t count = 0; count < runs->counts; count++) {
            const estimate found = estimate_of(runs, method, count, score, method > 0);
            printf(method > 0 ? " %.2f ± %.2f |" : " %.4f ± %.4f |", found.mean, found.margin);
        }
    }
    puts("\n");
}

typedef struct {
    double x[MOST_COUNTS], mean[MOST_COUNTS], lower[MOST_COUNTS], upper[MOST_COUNTS];
} curve;

/* The bars are those of the logarithm, so they stay positive. Ratios of errors stand a little to
 * the right, so that they hide no other bar. */
static curve curve_of(const study *runs, size_t method, int score, bool relative)
{
    curve rows = {0};
    for (size_t j = 0; j < runs->counts; j++) {
        const estimate found = estimate_of(runs, method, j, score, relative);
        rows.x[j] = runs->count[j] * (relative && score == ERROR ? 1.08 : 1);
        rows.mean[j] = found.mean;
        rows.lower[j] = found.mean * exp(-found.margin / found.mean);
        rows.upper[j] = found.mean * exp(found.margin / found.mean);
    }
    return rows;
}

static void add_panel(hb_figure *figure, const study *runs, const hb_series_key *key, hb_axis y,
                      const curve *curves)
{
    hb_series lines[HB_MOST_SERIES], bars[HB_MOST_SERIES];
    for (size_t i = 0; i < key->count; i++) {
        lines[i] = (hb_series){.count = runs->counts, .x = curves[i].x, .y = curves[i].mean};
        bars[i] = (hb_series){runs->counts, curves[i].x, curves[i].lower, curves[i].upper};
    }
    hb_axis x = hb_axis_over("sensors", 0, NULL);
    x.log = true;
    hb_panel_series(figure, key, x, y, lines, bars);
}

static void add_scores(hb_figures *figures, const void *context)
{
    const study *runs = context;
    g_autofree char *name = g_strconcat("sensors-", runs->name, NULL);
    hb_figure *figure = hb_figure_add(figures, name, "Sensors", "Bars are two standard errors.");
    hb_series_key_draw(figure, &runs->methods);
    hb_figure_layout(figure, (hb_layout){.columns = SCORES, .aspect = 1.25});
    for (int score = 0; score < SCORES; score++) {
        curve curves[HB_MOST_SERIES];
        for (size_t i = 0; i < runs->methods.count; i++)
            curves[i] = curve_of(runs, i, score, false);
        hb_axis y = hb_axis_over(score_names[score], 0, NULL);
        y.log = true;
        add_panel(figure, runs, &runs->methods, y, curves);
    }
}

/* A panel a method, on one scale unless it leaves that. */
static void add_ratios(hb_figures *figures, const void *context)
{
    const study *runs = context;
    const hb_series_key key = {
        SCORES + 1, .joined = true,
        .of = {{"posterior variance", 0, 0}, {"squared error", 1, 1}, {"no gain", 6, 2}}};
    g_autofree char *name = g_strconcat("sensors-", runs->name, "-ratios", NULL),
                    *label = g_strconcat("over ", runs->methods.of[0].title, NULL);
    hb_figure *figure = hb_figure_add(figures, name, "Ratios", "Bars are two standard errors.");
    hb_series_key_draw(figure, &key);
    hb_figure_layout(figure, (hb_layout){.columns = 3, .aspect = 0.9});
    for (size_t i = 1; i < runs->methods.count; i++) {
        hb_figure_text(figure, "heading", runs->methods.of[i].title);
        add_panel(figure, runs, &key, hb_axis_over(label, 2, (const double[]){0.5, 1.25}),
                  (const curve[]){curve_of(runs, i, VARIANCE, true), curve_of(runs, i, ERROR, true),
                                  curve_of(runs, 0, VARIANCE, true)});
    }
}

int main(int argc, char **argv)
{
    g_assert(argc == 5);
    hb_libraries_enter(1);
    const int64_t first_seed = MOST_REPEATS * hb_study_whole(argv[3], 0, INT32_MAX);
    study runs = {.path = argv[1], .repeats = hb_study_whole(argv[4], 2, MOST_REPEATS)};
    g_autoptr(hb_sweep) outline = load_sweep(argv[1], first_seed, NULL);
    hb_error err;
    hb_study_require(read_axes(argv[1], outline, &runs, &err), &err);
    g_autofree char *name = runs.name = hb_config_name(outline->cases[0].config);
    const size_t size = outline->count * SCORES * runs.repeats;
    g_autofree double *scores = runs.scores = g_new(double, size);
    for (size_t repeat = 0; repeat < runs.repeats; repeat++)
        run_repeat(&runs, first_seed + (int64_t)repeat, repeat);
    for (int score = 0; score < SCORES; score++)
        print_scores(&runs, score);
    printf("%zu draws had no points, and are scored as the prior.\n", runs.empty_draws);
    hb_study_draw(argv[2], add_scores, &runs);
    hb_study_draw(argv[2], add_ratios, &runs);
    printf("The figures sensors-%s and sensors-%s-ratios are in %s.\n\n", name, name, argv[2]);
    return 0;
}
