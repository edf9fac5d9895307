#include <gsl/gsl_sort_double.h>
#include <gsl/gsl_statistics_double.h>
#include <math.h>

#include "base/parallel.h"
#include "design/score.h"
#include "points/sphere_zonal.h"
#include "survey/survey.h"

enum { HIGHEST_USUAL_DEGREE = 10, LEAST_BATCH = 1000 };

/* Adds a score, and returns its column of the samples' values. */
static double *add_score(hb_survey *survey, const char *name, double expected)
{
    json_t *score = hb_json_add(hb_json_at(survey->result->facts, "scores"), name, json_object());
    hb_json_put(score, "expected", hb_json_optional(expected));
    double *values = g_new0(double, survey->samples);
    hb_frame_add(hb_result_table(survey->result, "scores"), name, values);
    return values;
}

/* Samples from..to-1, as arrays of candidates: the design's, or their own points in order. */
static GPtrArray *samples_between(const hb_survey *survey, size_t from, size_t to, bool own)
{
    GPtrArray *sets = g_ptr_array_new_with_free_func((GDestroyNotify)g_array_unref);
    for (size_t d = from; d < to; d++) {
        GArray *set = g_array_new(FALSE, FALSE, sizeof(size_t));
        for (size_t i = survey->first[d]; i < survey->first[d + 1]; i++) {
            const size_t candidate = own ? i - survey->first[from] : survey->chosen[i];
            g_array_append_val(set, candidate);
        }
        g_ptr_array_add(sets, set);
    }
    return sets;
}

/* A law needs a candidate, so where there is no point the first stands by. */
static hb_frame points_between(const hb_survey *survey, size_t from, size_t to)
{
    const size_t count = survey->first[to] - survey->first[from];
    const hb_frame *source = count ? &survey->points : &survey->candidates;
    hb_frame places = {.rows = MAX(count, 1)};
    hb_frame_gather(&places, source, 0, source->count, count ? survey->first[from] : 0, NULL);
    return places;
}

static hb_status score_between(hb_survey *survey, size_t from, size_t to, int threads,
                               hb_design_score *scores, hb_error *err)
{
    const hb_place place = hb_config_place(survey->config, "design.count");
    g_auto(hb_frame) places = survey->chosen ? (hb_frame){0} : points_between(survey, from, to);
    g_autoptr(hb_conditional) own = NULL;
    if (!survey->chosen)
        HB_TRY(hb_survey_condition(survey, &places, false, &own, err));
    const hb_conditional *law = survey->chosen ? survey->law : own;
    if (from == 0) {
        HB_TRY(hb_score_design(law, NULL, place, scores, NULL, err));
        hb_fact_set(survey->result, "variance_before",
                    hb_json_optional(scores->mean_variance * hb_survey_variance_factor(survey)));
    }
    g_autoptr(GPtrArray) sets = samples_between(survey, from, to, !survey->chosen);
    return hb_score_designs(law, to - from, (GArray **)sets->pdata, threads, place, scores + from,
                            err);
}

/* Points that lie anywhere share a law with those of other samples, up to a share of the nodes:
 * each batch pays for the prior and the data once, and each point for the batch's size. */
static hb_status score_posterior(hb_survey *survey, const hb_design_score mapped[2], int threads,
                                 const hb_progress *progress, hb_error *err)
{
    const size_t samples = survey->samples;
    const size_t batch = survey->chosen ? SIZE_MAX : MAX(survey->nodes.rows / 8, LEAST_BATCH);
    g_autofree hb_design_score *scores = g_new0(hb_design_score, samples);
    /* Except on the sphere, whose map has other nodes, the map has scored a lone sample. */
    const bool scored = samples == 1 && !hb_survey_on_s2(survey);
    if (scored) {
        hb_fact_set(survey->result, "variance_before",
                    hb_json_optional(mapped[0].mean_variance * hb_survey_variance_factor(survey)));
        scores[0] = mapped[1];
    }
    for (size_t from = 0, to = 1; from < samples && !scored; from = to++) {
        HB_TRY(hb_progress_check(progress, "scoring", (double)from / samples, err));
        while (to < samples && survey->first[to] - survey->first[from] < batch)
            to++;
        HB_TRY(score_between(survey, from, to, threads, scores, err));
    }
    double *variance = add_score(survey, "mean_variance", NAN);
    double *gain = add_score(survey, "information_gain", NAN);
    for (size_t d = 0; d < samples; d++) {
        variance[d] = scores[d].mean_variance * hb_survey_variance_factor(survey);
        gain[d] = scores[d].information_gain;
    }
    return HB_OK;
}

static hb_status map_variance(hb_survey *survey, hb_design_score scores[2], hb_error *err)
{
    const bool anew = !survey->chosen || hb_survey_on_s2(survey);
    g_auto(hb_frame) places =
        anew && !survey->chosen ? points_between(survey, 0, 1) : (hb_frame){0};
    g_autoptr(hb_conditional) own = NULL;
    if (anew)
        HB_TRY(hb_survey_condition(survey, survey->chosen ? &survey->candidates : &places, true,
                                   &own, err));
    const hb_conditional *law = anew ? own : survey->law;
    g_autoptr(GPtrArray) sets = samples_between(survey, 0, 1, !survey->chosen);
    const hb_setup *setup = &survey->setup;
    hb_frame *map =
        hb_result_add(survey->result, "variance",
                      hb_frame_copy(setup->region ? &survey->nodes : &setup->model->domain->nodes));
    for (int after = 0; after < 2; after++) {
        hb_frame_add(map, after ? "after" : "before", g_new(double, map->rows));
        HB_TRY(hb_score_design(law, after ? sets->pdata[0] : NULL,
                               hb_config_place(survey->config, "design.count"), &scores[after],
                               map->columns[map->count - 1].values, err));
    }
    return HB_OK;
}

/* What the family is made for, or else the highest degree with two points for each polynomial. */
static size_t regression_degree(const hb_survey *survey)
{
    if (hb_config_has(survey->config, "design.degree"))
        return hb_config_integer(survey->config, "design.degree");
    const hb_sphere_need need =
        survey->method.kind == HB_ON_SPHERE ? survey->method.sphere->needs : HB_NEEDS_COUNT;
    if (need != HB_NEEDS_COUNT)
        return survey->sphere.degree / (need == HB_NEEDS_STRENGTH ? 2 : 1);
    int degree = 1;
    while (degree < HIGHEST_USUAL_DEGREE &&
           2 * hb_polynomial_count((int)survey->sphere_dimension, degree + 1) <= survey->count)
        degree++;
    return degree;
}

enum { SPHERE_SCORES = 8 };

typedef struct {
    const hb_survey *survey;
    int threads; /* For each sample. */
    const hb_progress *progress;
    hb_place place;
    double *columns[SPHERE_SCORES];
} sphere_work;

static hb_status score_on_sphere(void *context, size_t d, G_GNUC_UNUSED int thread, hb_error *err)
{
    const sphere_work *w = context;
    const hb_survey *survey = w->survey;
    HB_TRY(
        hb_progress_check(w->progress, "scoring on the sphere", (double)d / survey->samples, err));
    g_autoptr(hb_matrix) points = hb_survey_vectors(survey, &survey->points, survey->first[d],
                                                    survey->first[d + 1] - survey->first[d]);
    hb_sphere_scores s = {INFINITY, INFINITY, 0, 0, INFINITY};
    hb_efficiency efficiency = {0};
    int strength = 0;
    if (points->rows > 0) {
        HB_TRY(hb_sphere_efficiency(points, (int)survey->regression_degree, w->place, &efficiency,
                                    err));
        HB_TRY(hb_sphere_score(points, survey->exponents, w->threads, w->place, &s, err));
        HB_TRY(hb_sphere_strength(points, w->threads, w->place, &strength, err));
    }
    const double values[SPHERE_SCORES] = {s.wce2,       s.cap_discrepancy, s.riesz_energy,
                                          s.log_energy, s.separation,      strength,
                                          efficiency.D, efficiency.A};
    for (size_t k = 0; k < SPHERE_SCORES; k++)
        w->columns[k][d] = values[k];
    return HB_OK;
}

static hb_status score_geometry(hb_survey *survey, int threads, const hb_progress *progress,
                                hb_error *err)
{
    survey->regression_degree = regression_degree(survey);
    const hb_sphere_scores e =
        survey->method.kind == HB_ON_SPHERE
            ? hb_sphere_expected(survey->method.sphere, &survey->sphere, survey->exponents)
            : (hb_sphere_scores){NAN, NAN, NAN, NAN, NAN};
    const struct {
        const char *name;
        double expected;
    } scores[SPHERE_SCORES] = {{"wce2", e.wce2},
                               {"cap_discrepancy", e.cap_discrepancy},
                               {"riesz_energy", e.riesz_energy},
                               {"log_energy", e.log_energy},
                               {"separation", e.separation},
                               {"strength", NAN},
                               {"d_efficiency", NAN},
                               {"a_efficiency", NAN}};
    sphere_work w = {survey, survey->samples == 1 ? threads : 1, progress,
                     .place = hb_config_place(survey->config, "design.degree")};
    for (size_t k = 0; k < SPHERE_SCORES; k++)
        w.columns[k] = add_score(survey, scores[k].name, scores[k].expected);
    return hb_in_parallel(survey->samples, threads, score_on_sphere, &w, err);
}

static void summarise(json_t *score, size_t count, const double *values)
{
    size_t infinite = 0;
    for (size_t d = 0; d < count; d++)
        infinite += !isfinite(values[d]);
    hb_json_put(score, "mean", hb_json_real(infinite ? NAN : gsl_stats_mean(values, 1, count)));
    hb_json_put(score, "sd",
                hb_json_real(infinite    ? NAN
                             : count > 1 ? gsl_stats_sd(values, 1, count)
                                         : 0));
    g_autofree double *sorted = g_memdup2(values, count * sizeof *values);
    gsl_sort(sorted, 1, count);
    static const char *const keys[] = {"q05", "q50", "q95"};
    static const double levels[] = {0.05, 0.5, 0.95};
    for (size_t q = 0; q < G_N_ELEMENTS(keys); q++)
        hb_json_put(score, keys[q],
                    hb_json_real(gsl_stats_quantile_from_sorted_data(sorted, 1, count, levels[q])));
    hb_json_put(score, "infinite", json_integer(infinite));
}

hb_status hb_survey_evaluate(hb_survey *survey, int threads, const hb_progress *progress,
                             hb_error *err)
{
    hb_frame *table = hb_result_add(survey->result, "scores", (hb_frame){.rows = survey->samples});
    double *number = g_new(double, survey->samples);
    hb_frame_add(table, "sample", number);
    for (size_t d = 0; d < survey->samples; d++)
        number[d] = d + 1.0;
    if (survey->modelled) {
        hb_design_score mapped[2];
        HB_TRY(map_variance(survey, mapped, err));
        HB_TRY(score_posterior(survey, mapped, threads, progress, err));
    }
    if (survey->sphere_dimension)
        HB_TRY(score_geometry(survey, threads, progress, err));
    double *points = add_score(survey, "points", survey->count);
    for (size_t d = 0; d < survey->samples; d++)
        points[d] = survey->first[d + 1] - survey->first[d];
    for (const hb_column *c = table->columns + 1; c < table->columns + table->count; c++)
        summarise(json_object_get(hb_json_at(survey->result->facts, "scores"), c->name),
                  table->rows, c->values);
    const size_t infinite = hb_fact_count(survey->result, "scores.mean_variance.infinite");
    if (infinite)
        hb_result_warn(survey->result, "ask for more points, or fix the mean in prior.mean",
                       "%zu of %zu samples leave a trend or flat direction unmeasured, so their "
                       "variance is infinite",
                       infinite, survey->samples);
    return HB_OK;
}
