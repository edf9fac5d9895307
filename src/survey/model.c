#include <math.h>

#include "base/norm.h"
#include "model/predictor.h"
#include "model/stand_in.h"
#include "setup/build.h"
#include "setup/choices.h"
#include "setup/hyperpriors.h"
#include "setup/likelihood.h"
#include "setup/observations.h"
#include "setup/parameters.h"
#include "setup/parts.h"
#include "survey/survey.h"

/* With nothing to go by, the noise's sd is this share of the signal's. */
static const double default_noise = 0.1;

static hb_status refuse_what_designs_lack(const hb_survey *survey, hb_error *err)
{
    static const struct {
        const char *key, *reason, *hint;
        bool suits_data; /* It is welcome if it describes data.file. */
    } lacks[] = {
        {"noise.covariance", "needs each sensor's noise to be independent",
         "leave it out, and give the noise's size in noise.sd", false},
        {"data.points", "chooses the sites itself", "leave it out", true},
        {"data.mask", "chooses the sites itself", "list those allowed in design.candidates", true},
    };
    hb_config *config = survey->config;
    for (size_t k = 0; k < G_N_ELEMENTS(lacks); k++) {
        if (!hb_config_has(config, lacks[k].key) || (survey->measured && lacks[k].suits_data))
            continue;
        hb_reject(err, hb_config_place(config, lacks[k].key), "%s is set, but a design %s",
                  lacks[k].key, lacks[k].reason);
        return hb_hint(err, "%s", lacks[k].hint);
    }
    return HB_OK;
}

/* A design needs a Gaussian law, and each candidate's covariates, so it says what stands in. */
static void note_stand_ins(const hb_survey *survey)
{
    GPtrArray *notes = survey->result->notes;
    if (hb_config_has(survey->config, "prior.differences"))
        hb_note(notes, "the design and its scores take the prior's differences to be Gaussian, of "
                       "variance 2 tau^2");
    if (hb_model_is_nonlinear(survey->setup.model))
        hb_note(
            notes, "the model is not linear, so the design and its scores linearise it about %s%s",
            survey->measured ? "the centre of the posterior" : "the prior's mean",
            survey->setup.model->prior.transform.formula || survey->setup.model->prior.nonnegative
                ? "; their variances are of w, not of u"
                : "");
    if (hb_survey_by_neighbours(survey))
        hb_note(notes, "the design and its scores take in the data by Vecchia's approximation");
    const hb_model *model = survey->setup.model;
    if (survey->measured && !hb_likelihood_is_gaussian(&model->likelihood, &model->data))
        hb_note(notes,
                "the design and its scores are approximate, and on the link's scale: each %s datum "
                "has its weight in the Gaussian approximation, and a new one their usual weight",
                model->likelihood.distribution->name);
    if (!survey->measured && hb_chosen_distribution(survey->config) != &hb_normal)
        hb_note(notes, "without data to weigh them by, the design takes measurements to be normal "
                       "on the link's scale, and all alike");
    if (survey->setup.model->data.covariates.count >
        (hb_survey_has_candidates(survey) ? survey->terms.covariates.count : 0))
        hb_note(notes, "new measurements are taken at the data's mean covariates, unless they are "
                       "among design.candidates, with those columns");
}

hb_status hb_survey_model(hb_survey *survey, hb_error *err)
{
    hb_setup *setup = &survey->setup;
    const hb_model *model = setup->model;
    HB_TRY(refuse_what_designs_lack(survey, err));
    hb_setup_given_hyperpriors(setup);
    HB_TRY(hb_setup_signal(setup, err));
    if (survey->measured)
        HB_TRY(hb_setup_likelihood(setup, err));
    else
        HB_TRY(
            hb_response_at_places(survey->config, &model->domain->nodes, &setup->model->data, err));
    HB_TRY(hb_setup_learned(setup, err));
    HB_TRY(hb_setup_relative_precisions(setup, err));
    for (guint g = 0; g < model->groups->len; g++) /* Where a new point belongs, unless it says. */
        g_array_index(model->groups, hb_factor, g).has_new = true;
    return hb_survey_pose_at_medians(survey, err);
}

hb_status hb_survey_pose_at_medians(hb_survey *survey, hb_error *err)
{
    const hb_model *model = survey->setup.model;
    survey->theta[HB_SIGMA] = survey->theta[HB_DELTA] = 1;
    for (size_t d = 0; d < model->learned_count; d++)
        survey->theta[HB_PRECISIONS + d] = hb_learned_is_relative(&model->learned[d])
                                               ? 1
                                               : hb_hyperprior_median(model->learned[d].law);
    return hb_survey_pose(survey, err);
}

bool hb_survey_must_infer(const hb_survey *survey)
{
    const hb_model *model = survey->setup.model;
    return survey->measured && (model->learned_count || !hb_model_is_gaussian(model) ||
                                !hb_precision_prior_known(&model->precisions[HB_SIGMA]) ||
                                !hb_precision_prior_known(&model->precisions[HB_DELTA]));
}

static double assume(hb_survey *survey, const char *name, double value, const char *source)
{
    hb_json_add(hb_json_at(survey->result->facts, "hyperparameters"), name,
                json_pack("{s:o, s:s}", "value", hb_json_real(value), "source", source));
    return value;
}

/* NULL unless it was sampled. */
static const json_t *sampled(const hb_result *inferred, const char *name)
{
    return inferred ? json_object_get(hb_json_at(inferred->facts, "parameters"), name) : NULL;
}

/* A scale drops the sign of a normal prior, so its median m has P(|x| < m) = 1/2. */
static double median_of(hb_hyperprior law)
{
    if (law.family != HB_NORMAL)
        return hb_hyperprior_median(law);
    double low = 0, high = fabs(law.a) + law.b;
    for (int step = 0; step < 64; step++) {
        const double m = (low + high) / 2, width = law.b * G_SQRT2;
        *(erf((m - law.a) / width) + erf((m + law.a) / width) < 1 ? &low : &high) = m;
    }
    return high;
}

/* The variance 1 / precision; NaN if neither the data nor a hyperprior give it. */
static double variance_under(hb_survey *survey, const hb_precision_prior *prior,
                             const hb_result *inferred)
{
    const json_t *posterior = sampled(inferred, prior->name);
    if (!posterior && hb_hyperprior_is_unset(prior->law))
        return NAN;
    const char *source = hb_precision_prior_known(prior) ? "known" : "prior median";
    const double value = posterior ? assume(survey, prior->name, hb_json_number(posterior, "q50"),
                                            "posterior median")
                                   : assume(survey, prior->name, median_of(prior->law), source);
    return pow(value, -1 / prior->power);
}

/* The mean prior variance of K u over the candidates, flat directions aside. */
static hb_status default_noise_scale(hb_survey *survey, hb_error *err)
{
    if (hb_config_has(survey->config, "data.sigma")) {
        survey->noise_scale =
            1 / assume(survey, "sigma", hb_config_real(survey->config, "data.sigma"), "data.sigma");
        return HB_OK;
    }
    g_autoptr(hb_conditional) law = NULL;
    survey->noise_scale = 1;
    HB_TRY(hb_survey_condition(survey, &survey->candidates, false, &law, err));
    const size_t n = law->candidates;
    const double sd = default_noise * sqrt(hb_norm1(n, law->spread.variances, 1) / n);
    survey->noise_scale = pow(assume(survey, "noise_sd", sd > 0 ? sd : 1, "default"), 2);
    hb_note(survey->result->notes,
            "nothing gives the noise's size, so the design takes a tenth of the "
            "signal's prior sd; give noise.sd if it is known");
    return HB_OK;
}

hb_status hb_survey_assume(hb_survey *survey, const hb_result *inferred, hb_error *err)
{
    note_stand_ins(survey);
    const hb_model *model = survey->setup.model;
    double *theta = survey->theta;
    for (size_t d = 0; d < model->learned_count; d++) {
        const hb_learned *learned = &model->learned[d];
        const json_t *posterior = sampled(inferred, learned->name);
        const double value =
            assume(survey, learned->name,
                   posterior ? hb_json_number(posterior, "q50") : theta[HB_PRECISIONS + d],
                   posterior ? "posterior median" : "prior median");
        theta[HB_PRECISIONS + d] =
            hb_learned_is_relative(learned) ? pow(value, 1 / learned->power) : value;
    }
    survey->prior_scale = variance_under(survey, &model->precisions[HB_DELTA], inferred);
    if (isnan(survey->prior_scale))
        survey->prior_scale = assume(survey, "tau", 1, "default");
    survey->noise_scale = variance_under(survey, &model->precisions[HB_SIGMA], inferred);
    if (isnan(survey->noise_scale))
        return default_noise_scale(survey, err);
    theta[HB_SIGMA] = 1 / survey->noise_scale;
    theta[HB_DELTA] = 1 / survey->prior_scale;
    return inferred && (model->learned_count || !hb_model_is_gaussian(model))
               ? hb_survey_pose(survey, err)
               : HB_OK;
}
