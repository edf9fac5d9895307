/* output.validate_by: the data of each level are predicted from those of the others, with the
 * hyperparameters held. Each fold is a problem of its own, for whichever solver suits it. */
#include <math.h>

#include "model/predictor.h"
#include "run/findings.h"
#include "setup/labels.h"

/* Levels share folds, though never fewer than these, where one each would take longer than this. */
enum { LEAST_FOLDS = 10, MOST_SECONDS = 10 };

static const char KEY[] = "output.validate_by";

hb_status hb_plan_validation(hb_job *job, hb_error *err)
{
    const hb_setup *setup = &job->setup;
    const hb_value *by = hb_config_get(setup->config, KEY);
    if (!by)
        return HB_OK;
    HB_TRY(hb_read_levels(setup, KEY, &job->validation.level_of, &job->validation.levels, err));
    if (job->validation.levels < 2) {
        hb_value_reject(err, KEY, by, "that column has fewer than two levels");
        return hb_hint(err, "name a column that divides the data, such as a station or a year");
    }
    const hb_choice choice = hb_held_out_solver(job, setup->model->typical);
    const char *need = hb_model_is_nonlinear(setup->model)
                           ? "data whose link is linear in the field"
                       : !choice.type || !(job->solver->moments || job->sampler->latent)
                           ? "a Gaussian prior, and a back end that is not iterative"
                       : hb_has_correlated_noise(job) ? "independent noise"
                                                      : NULL;
    if (need) {
        hb_value_reject(err, KEY, by, "it needs %s", need);
        return hb_hint(err, "leave it out, and move some levels to the table of output.predict");
    }
    const double each = choice.estimate.seconds;
    job->validation.folds =
        (size_t)fmin(job->validation.levels, fmax(LEAST_FOLDS, MOST_SECONDS / each));
    job->seconds += job->validation.folds * each;
    return HB_OK;
}

static hb_status predict_fold(const hb_job *job, const hb_held_theta *theta, size_t fold,
                              hb_eta_laws *laws, hb_error *err)
{
    const hb_validation *plan = &job->validation;
    const size_t count = job->setup.model->data.count;
    HB_TRY(
        hb_progress_check(job->sampling.progress, "validating", (double)fold / plan->folds, err));
    g_autofree size_t *kept = g_new(size_t, count), *out = g_new(size_t, count);
    size_t keeps = 0, outs = 0;
    for (size_t i = 0; i < count; i++) {
        const size_t level = (size_t)plan->level_of[i];
        *(level < plan->levels && level % plan->folds == fold ? &out[outs++] : &kept[keeps++]) = i;
    }
    return hb_withhold(job, theta, keeps, kept, outs, out, laws, err);
}

/* The misses of one level are alike, so all n are worth n sum z^2 / sum_l (sum_(i in l) z)^2
 * independent ones. */
static double independent(const hb_job *job, const hb_scoring *scoring)
{
    const hb_validation *plan = &job->validation;
    g_autofree double *sums = g_new0(double, plan->levels);
    double own = 0, shared = 0;
    for (size_t i = 0; i < job->setup.model->data.count; i++) {
        const double z = scoring->scores[i];
        if (isnan(z))
            continue;
        own += z * z;
        shared += 2 * z * sums[(size_t)plan->level_of[i]];
        sums[(size_t)plan->level_of[i]] += z;
    }
    return scoring->count / (1 + fmax(shared / own, 0));
}

hb_status hb_validate(const hb_job *job, const hb_held_theta *theta, hb_error *err)
{
    const hb_validation *plan = &job->validation;
    const size_t count = job->setup.model->data.count;
    if (plan->folds == 0)
        return HB_OK;
    g_auto(hb_eta_laws) laws = hb_eta_laws_new(count);
    for (size_t fold = 0; fold < plan->folds; fold++)
        HB_TRY(predict_fold(job, theta, fold, &laws, err));
    g_auto(hb_scoring) s = {0};
    HB_TRY(hb_score_data(job, theta, &laws, &s, err));
    const char *by = hb_config_text(job->setup.config, KEY);
    if (s.count < count)
        hb_note(job->result->notes,
                "data that are not validated, as they have no %s, or the model cannot be solved "
                "without their level: %zu of %zu",
                by, count - s.count, count);
    if (s.count > 0)
        hb_fact_set(job->result, "validation",
                    json_pack("{s:o, s:I, s:I, s:o, s:o, s:o, s:o}", "by", hb_json_text(by),
                              "levels", (json_int_t)plan->levels, "folds", (json_int_t)plan->folds,
                              "rmse", hb_json_optional(s.rmse), "coverage",
                              hb_json_real(s.coverage), "elpd", hb_json_real(s.elpd), "independent",
                              hb_json_real(independent(job, &s))));
    return HB_OK;
}
