/* From a design to the facts and tables of its result; scores.c adds the scores. */
#include <math.h>

#include "survey/survey.h"

void hb_design_describe(const hb_design *design)
{
    hb_result *result = design->result;
    g_autofree char *name = hb_config_name(design->config);
    hb_fact_set(result, "name", hb_json_text(name));
    hb_fact_set(result, "seed", json_integer(hb_config_integer(design->config, "seed")));
    hb_fact_set(result, "method", json_string(design->method.name));
    hb_fact_set(result, "unknowns", json_integer(design->modelled ? design->nodes.rows : 0));
    hb_fact_set(result, "observations", json_integer(design->data.rows));
    hb_fact_set(result, "count", json_integer(design->count));
    hb_fact_set(result, "samples", json_integer(design->samples));
    hb_fact_set(result, "candidates",
                json_integer(hb_design_has_candidates(design) ? design->candidates.rows : 0));
    hb_fact_set(result, "axes", json_integer(design->axes));
    hb_fact_set(result, "sphere_dimension", json_integer(design->sphere_dimension));
    hb_config_get(design->config, "output.plots"); /* The caller's to act on, but not unused. */
}

static void list_points(const hb_design *design, hb_frame *frame)
{
    frame->rows = design->points.rows;
    double *sample = g_new(double, frame->rows + 1), *candidate = g_new(double, frame->rows + 1);
    for (size_t d = 0; d < design->samples; d++) {
        for (size_t i = design->first[d]; i < design->first[d + 1]; i++) {
            sample[i] = d + 1.0;
            candidate[i] = design->chosen ? design->chosen[i] + 1.0 : NAN;
        }
    }
    hb_frame_add(frame, "sample", sample);
    hb_frame_add(frame, "candidate", candidate);
    hb_frame_gather(frame, &design->points, 0, design->points.count, 0, NULL);
}

static void list_inclusion(const hb_design *design, hb_frame *frame)
{
    const hb_process *process = design->process;
    const size_t n = design->candidates.rows;
    double *observed = g_new0(double, n);
    for (size_t i = 0; i < design->points.rows; i++)
        observed[design->chosen[i]]++;
    for (size_t i = 0; i < n; i++)
        observed[i] /= design->samples;
    *frame = hb_frame_copy(&design->candidates);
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

void hb_design_tabulate(const hb_design *design)
{
    hb_result *result = design->result;
    hb_fact_set(result, "regression_degree", json_integer(design->regression_degree));
    list_points(design, hb_result_add(result, "points", (hb_frame){0}));
    if (design->chosen)
        list_inclusion(design, hb_result_add(result, "inclusion", (hb_frame){0}));
    const hb_sites *data = &design->setup.model->data;
    if (design->measured && design->axes && data->coordinates.count == design->axes &&
        !data->rays.count)
        hb_result_add(result, "measured", hb_frame_copy(&data->coordinates));
    result->config = hb_config_format(design->config);
}
