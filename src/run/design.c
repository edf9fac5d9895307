#include "run/design.h"

#include <math.h>

#include "base/machine.h"
#include "run/job.h"
#include "survey/survey.h"

struct hb_design {
    hb_survey *survey;
    hb_job *inference; /* Of the hyperparameters, on the survey's model; or NULL. */
};

static hb_status prepare(hb_config *config, bool rehearsal, hb_design **prepared, hb_error *err)
{
    const double start = hb_seconds();
    g_autoptr(hb_design) design = g_new0(hb_design, 1);
    hb_survey *survey = design->survey = hb_survey_new(config, rehearsal);
    HB_TRY(hb_survey_read(survey, err));
    if (hb_survey_must_infer(survey))
        HB_TRY(hb_job_on(&survey->setup, &design->inference, err));
    if (design->inference && survey->setup.open_keys)
        HB_TRY(hb_survey_adopt_prior(survey, design->inference->result, err));
    hb_fact_set(survey->result, "seconds", json_real(hb_seconds() - start));
    *prepared = g_steal_pointer(&design);
    return HB_OK;
}

hb_status hb_design_prepare(hb_config *config, hb_design **prepared, hb_error *err)
{
    return prepare(config, false, prepared, err);
}

hb_status hb_design_rehearse(hb_config *config, hb_design **rehearsed, hb_error *err)
{
    return prepare(config, true, rehearsed, err);
}

static hb_status infer(hb_survey *survey, hb_job *job, int threads, const hb_progress *progress,
                       hb_error *err)
{
    job->threads = threads;
    HB_TRY(hb_job_run(job, progress, err));
    for (guint i = 0; i < job->result->warnings->len; i++) {
        const hb_warning *w = &g_array_index(job->result->warnings, hb_warning, i);
        hb_result_warn(survey->result, w->hint, "%s", w->cause);
    }
    return hb_survey_get_ready(survey, job->result, err);
}

hb_status hb_design_run(hb_design *design, int threads, const hb_progress *progress, hb_error *err)
{
    const double start = hb_seconds();
    hb_survey *survey = design->survey;
    const hb_domain *domain = survey->setup.model->domain;
    if (domain && domain->grid)
        domain->grid->threads = threads;
    if (design->inference)
        HB_TRY(infer(survey, design->inference, threads, progress, err));
    HB_TRY(hb_survey_choose(survey, survey->samples, threads, progress, err));
    HB_TRY(hb_survey_evaluate(survey, threads, progress, err));
    hb_survey_tabulate(survey);
    hb_fact_set(survey->result, "seconds",
                json_real(hb_fact(survey->result, "seconds") + hb_seconds() - start));
    return HB_OK;
}

hb_result *hb_design_result_of(const hb_design *design)
{
    return design->survey->result;
}

hb_ledger hb_design_estimate(const hb_design *design)
{
    const hb_survey *survey = design->survey;
    const hb_job *job = design->inference ? design->inference : &(hb_job){0};
    const hb_estimate choice = hb_survey_choice_cost(survey, survey->samples);
    const hb_estimate scoring = hb_survey_scoring_cost(survey);
    hb_ledger all = survey->ledger;
    all.seconds += HB_START_SECONDS + job->seconds + choice.seconds + scoring.seconds;
    all.bytes = fmax(job->bytes, HB_START_BYTES + all.bytes + fmax(choice.bytes, scoring.bytes));
    return all;
}

void hb_design_free(hb_design *design)
{
    if (!design)
        return;
    hb_job_free(design->inference);
    hb_survey_free(design->survey);
    g_free(design);
}
