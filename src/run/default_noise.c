#include "run/default_noise.h"

#include "model/stand_in.h"
#include "run/findings.h"
#include "sampler/stand_in.h"
#include "summary/gross.h"

/* Under normal noise a gross error spoils the others' predictions, and so stands out less. */
static const double hidden = 0.75;

/* A picture's edges would pass for gross errors. */
bool hb_suspects_gross_errors(const hb_job *job)
{
    const hb_setup *setup = &job->setup;
    const hb_frame *fit = hb_result_table(job->result, "fit");
    if (!job->open_config || !setup->table || setup->data_picture.width || !job->solver->moments ||
        !hb_json_at(job->result->facts, "checks"))
        return false;
    const double *misses = job->scores ? job->scores : hb_frame_find(fit, "residual");
    return hb_gross_errors_matter(fit->rows, hb_job_freedom(job), misses, hidden);
}

/* By the stand-in alone, which is then as it was. */
static hb_status find_robust_misses(hb_job *job, hb_scoring *scoring, hb_error *err)
{
    hb_model *model = job->setup.model;
    g_auto(hb_fit) fit = {0};
    HB_TRY(hb_fit_stand_in(&job->models, job->sampling.start_point, job->sampling.progress, &fit,
                           err));
    hb_held_theta theta = {{1, 1}, fit.reference->theta[HB_SIGMA], fit.reference->theta[HB_DELTA]};
    for (size_t k = HB_PRECISIONS; k < HB_MAX_THETA; k++)
        theta.ratios[k] = fit.reference->theta[k];
    g_auto(hb_eta_laws) laws = {0};
    HB_TRY(hb_withhold_each(job, &theta, &laws, err));
    const hb_eta_laws fitted = {model->stand_in.point.effects, model->stand_in.point.eta_sds};
    HB_TRY(hb_score_data(job, &theta, laws.means ? &laws : &fitted, scoring, err));
    return hb_stand_in_start(model, err);
}

/* Sets *share to that of the data which are gross errors, if they call for Student's noise. */
static hb_status find_share(hb_job *robust, double *share, hb_error *err)
{
    g_auto(hb_scoring) scoring = {0};
    HB_TRY(find_robust_misses(robust, &scoring, err));
    const hb_frame places = hb_data_places(&robust->setup);
    if (hb_gross_errors_matter(places.rows, hb_job_freedom(robust), scoring.misses, 1))
        *share = hb_share_of_lone_errors(&places, scoring.misses);
    return HB_OK;
}

static hb_status prepare(const hb_job *job, int degrees, hb_config **config, hb_job **robust,
                         hb_error *err)
{
    *config = hb_config_copy(job->open_config);
    hb_config_resolve_text(*config, "noise.distribution", hb_student.name);
    hb_config_resolve(*config, "noise.degrees", "%d", degrees);
    HB_TRY(hb_job_prepare(*config, job->threads, robust, err));
    (*robust)->sampling.progress = job->sampling.progress;
    return HB_OK;
}

/* A share s of gross errors swells Student's scale, without bound as s (nu + 1) nears 1. */
static hb_status try_student(hb_job *job, hb_error *err)
{
    g_autoptr(hb_config) config = NULL;
    g_autoptr(hb_job) robust = NULL;
    double share = 0;
    HB_TRY(prepare(job, 4, &config, &robust, err));
    HB_TRY(find_share(robust, &share, err));
    if (share == 0)
        return HB_OK;
    if (share > 0.06) {
        g_clear_pointer(&robust, hb_job_free);
        g_clear_pointer(&config, hb_config_free);
        HB_TRY(prepare(job, share > 0.12 ? 1 : 2, &config, &robust, err));
    }
    hb_note(robust->result->notes,
            "the data have gross errors, so the noise is taken to be Student's; "
            "noise.distribution = \"normal\" would give them their full weight");
    HB_TRY(hb_job_infer(robust, job->sampling.progress, err));
    hb_result_swap(job->result, robust->result);
    return HB_OK;
}

/* Where Student's noise is refused, the normal answer stands, with its warning. */
hb_status hb_resist_gross_errors(hb_job *job, hb_error *err)
{
    const hb_status status = try_student(job, err);
    return status == HB_BAD_INPUT ? HB_OK : status;
}
