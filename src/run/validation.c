/* output.validate_by: the data of each level are predicted from those of the others, with the
 * hyperparameters held. Each fold is a problem of its own, for whichever solver suits it. */
#include <gsl/gsl_cdf.h>
#include <math.h>

#include "base/machine.h"
#include "model/groups.h"
#include "model/predictor.h"
#include "run/findings.h"
#include "setup/labels.h"

/* Levels share folds, though never fewer than these, where one each would take longer than this. */
enum { LEAST_FOLDS = 10, MOST_SECONDS = 10 };

static const char KEY[] = "output.validate_by";
static const hb_workload ONE_FOLD = {.moments = 1, .threads = 1};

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
    if (!job->solver->moments || hb_has_correlated_noise(job)) {
        hb_value_reject(err, KEY, by, "it needs %s",
                        !job->solver->moments
                            ? "a Gaussian prior, and a back end that is not iterative"
                            : "independent noise");
        return hb_hint(err, "leave it out, and move some levels to the table of output.predict");
    }
    const double each = job->solver->estimate(setup->model->typical, &ONE_FOLD).seconds;
    job->validation.folds =
        (size_t)fmin(job->validation.levels, fmax(LEAST_FOLDS, MOST_SECONDS / each));
    job->seconds += job->validation.folds * each;
    return HB_OK;
}

typedef struct {
    const hb_job *job;
    const double *theta, *noise; /* The latter has each datum's variance at sigma = 1. */
    double sigma, lambda;
    double *means, *sds; /* NaN until predicted. */
} folding;

/* Poses the fit to the data that are kept, wanting only new measurements at the model's targets. */
static hb_status pose(const hb_model *model, const double *theta, hb_problem **posed, hb_error *err)
{
    const hb_context context = {model->domain, .theta = theta};
    const hb_sites *out = &model->targets;
    g_autoptr(hb_gaussian) law = NULL;
    HB_TRY(hb_model_at(model, theta, false, posed, err));
    HB_TRY(hb_model_law(model, &context, &law, err));
    hb_view *wanted = &(*posed)->views[(*posed)->view_count++];
    HB_TRY(hb_model_predictor(model, &context, law, out, &out->coordinates, NULL, wanted, err));
    if (model->groups->len)
        hb_add_group_effects(model, theta, out, wanted);
    return HB_OK;
}

static hb_status predict_fold(const folding *with, size_t fold, hb_error *err)
{
    const hb_job *job = with->job;
    const hb_validation *plan = &job->validation;
    HB_TRY(
        hb_progress_check(job->sampling.progress, "validating", (double)fold / plan->folds, err));
    hb_model model = *job->setup.model;
    g_autofree size_t *kept = g_new(size_t, model.data.count),
                      *out = g_new(size_t, model.data.count);
    size_t keeps = 0, outs = 0;
    for (size_t i = 0; i < model.data.count; i++) {
        const size_t level = (size_t)plan->level_of[i];
        *(level < plan->levels && level % plan->folds == fold ? &out[outs++] : &kept[keeps++]) = i;
    }
    g_auto(hb_sites) data = hb_sites_part(&model.data, keeps, kept),
                     targets = hb_sites_part(&model.data, outs, out);
    model.data = data;
    model.targets = targets;
    model.typical = NULL;
    g_autoptr(hb_problem) problem = NULL;
    if (pose(&model, with->theta, &problem, &(hb_error){0}) != HB_OK)
        return HB_OK; /* A coefficient rests on this fold alone. */

    hb_choice choice = {job->solver};
    if (job->solver->estimate(problem, &ONE_FOLD).obstacle)
        choice = hb_choose_solver(problem, &ONE_FOLD, NULL, hb_memory_limit());
    if (!choice.type || !choice.type->moments)
        return HB_OK;
    g_autoptr(hb_solver) solver = NULL;
    HB_TRY(hb_solver_new(problem, choice.type, HB_EVERYTHING, job->threads, &solver, err));
    g_autofree double *means = g_new(double, solver->targets),
                      *variances = g_new(double, solver->targets);
    HB_TRY(hb_solver_moments(solver, 1, &with->lambda, means, variances, err));
    for (size_t k = 0; k < outs; k++) {
        with->means[out[k]] = means[k];
        with->sds[out[k]] = sqrt((variances[k] + with->noise[out[k]]) / with->sigma);
    }
    return HB_OK;
}

/* The misses of one level are alike, so all n are worth n sum z^2 / sum_l (sum_(i in l) z)^2
 * independent ones. */
static void score(const hb_job *job, const folding *with)
{
    const hb_validation *plan = &job->validation;
    const hb_sites *data = &job->setup.model->data;
    const double edge = gsl_cdf_ugaussian_Qinv((1 - hb_fact(job->result, "credibility")) / 2);
    g_autofree double *sums = g_new0(double, plan->levels);
    double count = 0, squares = 0, covered = 0, own = 0, shared = 0;
    for (size_t i = 0; i < data->count; i++) {
        const double miss = data->values[i] - with->means[i], z = miss / with->sds[i];
        if (isnan(z))
            continue;
        count++;
        squares += miss * miss;
        covered += fabs(z) <= edge;
        own += z * z;
        shared += 2 * z * sums[(size_t)plan->level_of[i]];
        sums[(size_t)plan->level_of[i]] += z;
    }
    const char *by = hb_config_text(job->setup.config, KEY);
    if (count < data->count)
        hb_note(job->result->notes,
                "data that are not validated, as they have no %s, or the model cannot be solved "
                "without their level: %.0f of %zu",
                by, data->count - count, data->count);
    if (count > 0)
        hb_fact_set(job->result, "validation",
                    json_pack("{s:o, s:I, s:I, s:o, s:o, s:o}", "by", hb_json_text(by), "levels",
                              (json_int_t)plan->levels, "folds", (json_int_t)plan->folds, "rmse",
                              hb_json_real(sqrt(squares / count)), "coverage",
                              hb_json_real(covered / count), "independent",
                              hb_json_real(count / (1 + fmax(shared / own, 0)))));
}

hb_status hb_validate(const hb_job *job, const double *ratios, const double *precisions,
                      const hb_noise *noise, hb_error *err)
{
    const size_t count = job->setup.model->data.count;
    if (job->validation.folds == 0)
        return HB_OK;
    g_autofree double *means = g_new(double, count), *sds = g_new(double, count);
    for (size_t i = 0; i < count; i++)
        means[i] = sds[i] = NAN;
    folding with = {job,
                    ratios,
                    noise->variances,
                    precisions[HB_SIGMA],
                    precisions[HB_DELTA] / precisions[HB_SIGMA],
                    means,
                    sds};
    for (size_t fold = 0; fold < job->validation.folds; fold++)
        HB_TRY(predict_fold(&with, fold, err));
    score(job, &with);
    return HB_OK;
}
