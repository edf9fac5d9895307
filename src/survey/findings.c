/* From a design to the facts and tables of its result; scores.c adds the scores. */
#include <math.h>

#include "survey/survey.h"

void hb_survey_describe(const hb_survey *survey)
{
    hb_result *result = survey->result;
    g_autofree char *name = hb_config_name(survey->config);
    hb_fact_set(result, "name", hb_json_text(name));
    hb_fact_set(result, "seed", json_integer(hb_config_integer(survey->config, "seed")));
    hb_fact_set(result, "method", json_string(survey->method.name));
    hb_fact_set(result, "unknowns", json_integer(survey->modelled ? survey->nodes.rows : 0));
    hb_fact_set(result, "observations", json_integer(hb_survey_measured(survey)));
    hb_fact_set(result, "count", json_integer(survey->count));
    hb_fact_set(result, "samples", json_integer(survey->samples));
    hb_fact_set(result, "candidates",
                json_integer(hb_survey_has_candidates(survey) ? survey->candidates.rows : 0));
    hb_fact_set(result, "axes", json_integer(survey->axes));
    hb_fact_set(result, "sphere_dimension", json_integer(survey->sphere_dimension));
    hb_config_get(survey->config, "output.plots"); /* The caller's to act on, but not unused. */
}

static void list_points(const hb_survey *survey, hb_frame *frame)
{
    frame->rows = survey->points.rows;
    double *sample = g_new(double, frame->rows + 1), *candidate = g_new(double, frame->rows + 1);
    for (size_t d = 0; d < survey->samples; d++) {
        for (size_t i = survey->first[d]; i < survey->first[d + 1]; i++) {
            sample[i] = d + 1.0;
            candidate[i] = survey->chosen ? survey->chosen[i] + 1.0 : NAN;
        }
    }
    hb_frame_add(frame, "sample", sample);
    hb_frame_add(frame, "candidate", candidate);
    hb_frame_gather(frame, &survey->points, 0, survey->points.count, 0, NULL);
}

static void list_inclusion(const hb_survey *survey, hb_frame *frame)
{
    const hb_process *process = survey->process;
    const size_t n = survey->candidates.rows;
    double *observed = g_new0(double, n);
    for (size_t i = 0; i < survey->points.rows; i++)
        observed[survey->chosen[i]]++;
    for (size_t i = 0; i < n; i++)
        observed[i] /= survey->samples;
    *frame = hb_frame_copy(&survey->candidates);
    hb_frame_add(frame, "expected",
                 g_memdup2(process ? process->expected : observed, n * sizeof(double)));
    hb_frame_add(frame, "observed", observed);
    if (!process || process->kind != HB_PERMANENTAL)
        return;
    g_autofree size_t *ranks = hb_process_ranking(process);
    hb_frame_add(frame, "rank", g_new(double, n));
    for (size_t i = 0; i < n; i++)
        frame->columns[frame->count - 1].values[i] = ranks[i];
}

void hb_survey_tabulate(const hb_survey *survey)
{
    hb_result *result = survey->result;
    hb_fact_set(result, "regression_degree", json_integer(survey->regression_degree));
    list_points(survey, hb_result_add(result, "points", (hb_frame){0}));
    if (survey->chosen)
        list_inclusion(survey, hb_result_add(result, "inclusion", (hb_frame){0}));
    const hb_sites *data = &survey->setup.model->data;
    if (survey->measured && survey->axes && data->coordinates.count == survey->axes &&
        !data->rays.count)
        hb_result_add(result, "measured", hb_frame_copy(&data->coordinates));
    result->config = hb_config_format(survey->config);
}
