#include <math.h>

#include "base/parallel.h"
#include "run/findings.h"
#include "solver/simulation.h"

typedef struct {
    const hb_job *job;
    const hb_models *models;
    const hb_posterior *posterior;
} drawing;

/* Each goes with one of the hyperparameter draws, spread evenly over the chains. */
static hb_status draw_field(void *context, size_t j, int thread, hb_error *err)
{
    const drawing *with = context;
    const hb_models *models = with->models;
    const hb_sampling *sampling = &with->job->sampling;
    double *const *draws = with->posterior->draws;
    const size_t total = sampling->chains * sampling->draws;
    const size_t i = (size_t)((j + 0.5) * total / with->job->field_draws);
    double values[HB_MAX_LEARNED];
    for (size_t d = 0; d < models->count; d++)
        values[d] = draws[HB_PRECISIONS + d][i];
    const hb_frame *frame = hb_result_table(with->job->result, "field_draws");
    const hb_memo memo = {"field draw", 1, &(double){j}, frame->columns[j].values,
                          frame->rows * sizeof(double)};
    if (hb_progress_recall(sampling->progress, memo))
        return HB_OK;
    HB_TRY(hb_progress_check(sampling->progress, "drawing", (double)j / frame->count, err));
    g_autoptr(hb_solver) own = NULL;
    if (!models->fixed)
        HB_TRY(models->build(models, values, HB_ONE_DRAW, 1, &own, err));
    hb_rng rng = hb_rng_stream(sampling->seed, HB_STREAM_FIELD, j);
    HB_TRY(hb_solver_draw(own ? own : models->fixed, own ? 0 : thread, exp(draws[HB_SIGMA][i]),
                          exp(draws[HB_DELTA][i]), &rng, memo.value, err));
    /* Very many cheap numbers are not worth the room. */
    if (frame->count * memo.size < 1 << 27 || own || models->seconds > 1e-6 * frame->rows)
        hb_progress_remember(sampling->progress, memo);
    return HB_OK;
}

void hb_add_field_draws(hb_job *job)
{
    if (job->field_draws == 0)
        return;
    hb_frame *frame =
        hb_result_add(job->result, "field_draws", (hb_frame){.rows = job->setup.unknowns});
    for (size_t j = 0; j < job->field_draws; j++) {
        g_autofree char *name = g_strdup_printf("draw_%zu", j + 1);
        hb_frame_add(frame, name, g_new(double, frame->rows));
    }
}

/* One path serves all the draws: that at the parameters' medians. */
static hb_status find_path(hb_job *job, const hb_posterior *posterior, hb_ordering **path,
                           hb_error *err)
{
    const hb_model *model = job->setup.model;
    const bool noisy = job->solver == &hb_solver_vecchia;
    if (!job->field_draws || !(noisy || hb_simulation_pays(model->typical, model->learned_count)))
        return HB_OK;
    double medians[HB_MAX_HYPERPARAMETERS] = {0};
    hb_find_medians(job, posterior, medians);
    g_autoptr(hb_problem) problem = NULL;
    HB_TRY(hb_model_at_ratios(model, medians + HB_PRECISIONS, true, &problem, err));
    problem->ordering = job->ordering;
    *path = hb_ordering_of_nodes(problem, noisy ? exp(medians[HB_DELTA] - medians[HB_SIGMA]) : 0,
                                 job->threads);
    hb_report_neighbours(job, "field_draws", (*path)->data);
    return HB_OK;
}

hb_status hb_find_field_draws(hb_job *job, const hb_models *models, const hb_posterior *posterior,
                              hb_error *err)
{
    hb_add_field_draws(job);
    g_autoptr(hb_ordering) path = NULL;
    HB_TRY(find_path(job, posterior, &path, err));
    job->setup.model->typical->path = path;
    const hb_status status = hb_in_parallel(job->field_draws, job->threads, draw_field,
                                            &(drawing){job, models, posterior}, err);
    job->setup.model->typical->path = NULL;
    return status;
}
