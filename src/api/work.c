#include "api/work.h"

#include "examine/examine.h"

static hb_status prepare_run(hb_work *w, hb_error *err)
{
    HB_TRY((w->cost.rehearsal ? hb_job_rehearse : hb_job_prepare)(w->config, w->threads, &w->job,
                                                                  err));
    w->result = w->job->result;
    w->cost =
        (hb_ledger){w->cost.rehearsal, w->job->seconds, w->job->bytes, w->job->ledger.skipped};
    return HB_OK;
}

static hb_status infer(hb_work *w, const hb_progress *progress, hb_error *err)
{
    w->job->threads = w->threads;
    return hb_job_run(w->job, progress, err);
}

static hb_status prepare_design(hb_work *w, hb_error *err)
{
    HB_TRY(
        (w->cost.rehearsal ? hb_design_rehearse : hb_design_prepare)(w->config, &w->design, err));
    w->result = hb_design_result_of(w->design);
    w->cost = hb_design_estimate(w->design);
    return HB_OK;
}

static hb_status choose(hb_work *w, const hb_progress *progress, hb_error *err)
{
    return hb_design_run(w->design, w->threads, progress, err);
}

/* A kernel is examined as it is prepared, since only that finds all its faults. */
static hb_status examine(hb_work *w, hb_error *err)
{
    return hb_examine_within(w->config, &w->cost, &w->result, err);
}

static const struct {
    hb_status (*prepare)(hb_work *w, hb_error *err);
    hb_status (*run)(hb_work *w, const hb_progress *progress, hb_error *err);
} kinds[HB_RESULT_KINDS] = {[HB_OF_RUN] = {prepare_run, infer},
                            [HB_OF_DESIGN] = {prepare_design, choose},
                            [HB_OF_KERNEL] = {examine, NULL}};

hb_status hb_work_prepare(hb_work *work, hb_error *err)
{
    return kinds[work->kind].prepare(work, err);
}

hb_status hb_work_run(hb_work *work, const hb_progress *progress, hb_error *err)
{
    return kinds[work->kind].run ? kinds[work->kind].run(work, progress, err) : HB_OK;
}

hb_result *hb_work_take_result(hb_work *work)
{
    hb_result *taken = hb_result_new(work->kind);
    hb_result_swap(taken, work->result);
    return taken;
}

void hb_work_clear(hb_work *work)
{
    if (!work->job && !work->design)
        hb_result_free(work->result);
    hb_job_free(work->job);
    hb_design_free(work->design);
}
