/* The field, where it comes from the chains' own draws. */
#include <cblas.h>
#include <math.h>

#include "base/machine.h"
#include "edges/mode.h"
#include "run/findings.h"

/* Under a prior of differences: a new array, unless a sampler that solves has run and the map's
 * columns would cost more than it did. The search is given as many sweeps as fit in a few seconds.
 */
static hb_status find_mode(hb_job *job, const hb_graph *graph, const hb_posterior *posterior,
                           const double *means, double **mode, hb_error *err)
{
    const hb_model *model = job->setup.model;
    const hb_problem *problem = model->typical;
    const hb_estimate once = hb_solver_columns.estimate(problem, &(hb_workload){0}),
                      with_sweep = hb_solver_columns.estimate(problem, &(hb_workload){.moves = 1});
    if (!graph &&
        (once.seconds > fmax(job->seconds, 10) || once.bytes > hb_memory_limit() - job->bytes)) {
        hb_note(job->result->notes,
                "there is no mode, as the forward operator has too many entries");
        return HB_OK;
    }
    g_autoptr(hb_graph) own = NULL;
    if (!graph)
        HB_TRY(hb_graph_new(model, job->sampling.progress, &own, err));
    double theta[HB_MAX_HYPERPARAMETERS] = {0};
    hb_find_medians(job, posterior, theta);
    for (int which = 0; which < HB_PRECISIONS; which++)
        theta[which] = exp(theta[which]);
    bool settled;
    *mode = g_memdup2(means, job->setup.unknowns * sizeof *means);
    HB_TRY(hb_find_mode(graph ? graph : own, theta, means + hb_problem_targets(problem),
                        (size_t)fmax(1000, 1 / (with_sweep.seconds - once.seconds)),
                        job->sampling.progress, *mode, &settled, err));
    if (!settled)
        hb_note(job->result->notes, "the search for the mode had not quite settled when it ended");
    return HB_OK;
}

hb_status hb_find_from_tally(hb_job *job, const hb_models *models, const hb_posterior *posterior,
                             const hb_tally *tally, hb_error *err)
{
    hb_result *result = job->result;
    double rhat, ess;
    g_auto(hb_field_summary) summary = hb_tally_summarise(tally, &rhat, &ess);
    hb_fact_set(result, "field.rhat", hb_json_optional(rhat));
    hb_fact_set(result, "field.ess", hb_json_optional(ess));
    if (posterior->solves > 0)
        hb_fact_set(result, "solves", json_integer((json_int_t)posterior->solves));
    hb_add_field_draws(job);
    for (size_t j = 0; j < job->field_draws; j++)
        cblas_dcopy(job->setup.unknowns, tally->kept + j * job->setup.unknowns, 1,
                    hb_result_table(result, "field_draws")->columns[j].values, 1);
    g_autofree double *mode = NULL;
    if (job->setup.model->law->law)
        HB_TRY(find_mode(job, models->graph, posterior, summary.columns[HB_MEAN], &mode, err));
    HB_TRY(hb_find_frames(job, posterior, tally, &summary, err));
    if (mode)
        hb_frame_add(hb_result_table(result, "field"), "mode", g_steal_pointer(&mode));
    return HB_OK;
}
