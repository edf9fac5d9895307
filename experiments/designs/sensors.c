/* sensors CONFIG DIR SEED REPEATS
 * Designs, observes and infers as `hibis run` does, for each case of a sweep over design.method and
 * design.count, and repeats that with new seeds. In one repeat every case has the same truth. */
#include <gsl/gsl_statistics_double.h>
#include <math.h>
#include <stdio.h>

#include "base/libraries.h"
#include "common/study.h"
#include "config/sweep.h"
#include "report/sweep_series.h"
#include "run/job.h"

enum { VARIANCE, ERROR, SCORES, MOST_COUNTS = 16, MOST_REPEATS = 10000 };
static const char *const score_names[SCORES] = {"mean posterior variance", "mean squared error"};

typedef struct {
    char *name;
    size_t counts, repeats;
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

static hb_sweep *load_sweep(const char *path, int64_t seed)
{
    g_autofree char *set = g_strdup_printf("seed=%" G_GINT64_FORMAT, seed);
    g_autoptr(hb_config) config = NULL;
    hb_sweep *sweep = NULL;
    hb_error err;
    hb_study_require(hb_config_load(path, (const char *[]){set, NULL}, &config, &err), &err);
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

static void run_repeat(const study *runs, const hb_sweep *sweep, size_t repeat)
{
    for (size_t i = 0; i < sweep->count; i++) {
        g_autoptr(hb_job) job = NULL;
        hb_error err;
        hb_study_require(hb_job_prepare(sweep->cases[i].config, 1, &job, &err), &err);
        hb_study_require(hb_job_run(job, NULL, &err), &err);
        const hb_frame *field = &job->result->field;
        const size_t method = i / runs->counts, count = i % runs->counts;
        scores_of(runs, method, count, VARIANCE)[repeat] =
            gsl_stats_tss_m(hb_frame_find(field, "sd"), 1, field->rows, 0) / field->rows;
        scores_of(runs, method, count, ERROR)[repeat] = job->result->rmse * job->result->rmse;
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
            printf(method > 0 ? " %.2f ± %.2f |" : " %.3g ± %.1g |", found.mean, found.margin);
        }
    }
    puts("\n");
}

static void add_panel(hb_figure *figure, const study *runs, int score, bool relative)
{
    struct {
        double x[MOST_COUNTS], mean[MOST_COUNTS], lower[MOST_COUNTS], upper[MOST_COUNTS];
    } rows[HB_MOST_SERIES];
    hb_series lines[HB_MOST_SERIES], bars[HB_MOST_SERIES];
    for (size_t i = 0; i < runs->methods.count; i++) {
        /* Ratios are moved a little sideways, so that their bars do not hide each other. */
        const double shift = relative ? pow(1.025, i - (runs->methods.count - 1) / 2.0) : 1;
        for (size_t j = 0; j < runs->counts; j++) {
            const estimate found = estimate_of(runs, i, j, score, relative);
            rows[i].x[j] = runs->count[j] * shift;
            rows[i].mean[j] = found.mean;
            rows[i].lower[j] = found.mean - found.margin;
            rows[i].upper[j] = found.mean + found.margin;
        }
        lines[i] = (hb_series){.count = runs->counts, .x = rows[i].x, .y = rows[i].mean};
        bars[i] = (hb_series){runs->counts, rows[i].x, rows[i].lower, rows[i].upper};
    }
    g_autofree char *ratio = g_strconcat("over that of ", runs->methods.of[0].title, NULL);
    hb_axis x = hb_axis_over("sensors", 0, NULL),
            y = hb_axis_over(relative ? ratio : score_names[score], 0, NULL);
    x.log = y.log = true;
    hb_panel_series(figure, &runs->methods, x, y, lines, bars);
}

static void add_figure(hb_figures *figures, const void *context)
{
    const study *runs = context;
    g_autofree char *name = g_strconcat("sensors-", runs->name, NULL);
    hb_figure *figure = hb_figure_add(figures, name, "Sensors", "Bars are two standard errors.");
    hb_series_key_draw(figure, &runs->methods);
    hb_figure_layout(figure, (hb_layout){.columns = SCORES, .aspect = 0.95});
    for (int relative = 0; relative <= 1; relative++)
        for (int score = 0; score < SCORES; score++)
            add_panel(figure, runs, score, relative);
}

static int64_t whole_number(const char *text, int64_t least, int64_t most)
{
    int64_t number = 0;
    g_autoptr(GError) error = NULL;
    hb_error err;
    if (!g_ascii_string_to_signed(text, 10, least, most, &number, &error))
        hb_study_require(hb_reject(&err, HB_NOWHERE, "%s", error->message), &err);
    return number;
}

int main(int argc, char **argv)
{
    g_assert(argc == 5);
    hb_libraries_start();
    const int64_t first_seed = MOST_REPEATS * whole_number(argv[3], 0, INT32_MAX);
    study runs = {.repeats = whole_number(argv[4], 2, MOST_REPEATS)};
    g_autoptr(hb_sweep) outline = load_sweep(argv[1], first_seed);
    hb_error err;
    hb_study_require(read_axes(argv[1], outline, &runs, &err), &err);
    g_autofree char *name = runs.name = hb_config_name(outline->cases[0].config);
    g_autofree double *scores = runs.scores = g_new(double, outline->count *SCORES *runs.repeats);
    for (size_t repeat = 0; repeat < runs.repeats; repeat++) {
        g_autoptr(hb_sweep) sweep = load_sweep(argv[1], first_seed + (int64_t)repeat);
        run_repeat(&runs, sweep, repeat);
    }
    for (int score = 0; score < SCORES; score++)
        print_scores(&runs, score);
    hb_study_draw(argv[2], add_figure, &runs);
    printf("The figure sensors-%s is in %s.\n\n", name, argv[2]);
    return 0;
}
