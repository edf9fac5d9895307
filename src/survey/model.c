#include <cblas.h>
#include <math.h>

#include "model/groups.h"
#include "model/predictor.h"
#include "setup/hyperpriors.h"
#include "setup/parameters.h"
#include "setup/parts.h"
#include "survey/survey.h"

/* With nothing to go by, the noise's sd is this share of the signal's. */
static const double default_noise = 0.1;

static hb_status refuse_what_designs_lack(const hb_design *design, hb_error *err)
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
    hb_config *config = design->config;
    for (size_t k = 0; k < G_N_ELEMENTS(lacks); k++) {
        if (!hb_config_has(config, lacks[k].key) || (design->measured && lacks[k].suits_data))
            continue;
        hb_reject(err, hb_config_place(config, lacks[k].key), "%s is set, but a design %s",
                  lacks[k].key, lacks[k].reason);
        return hb_hint(err, "%s", lacks[k].hint);
    }
    return HB_OK;
}

/* A design needs a Gaussian law of the field alone, so it says what stands in for anything else. */
static void note_stand_ins(const hb_design *design)
{
    hb_config *config = design->config;
    const struct {
        bool applies;
        const char *note;
    } stand_ins[] = {{hb_config_has(config, "prior.differences"),
                      "the design and its scores take the prior's differences to be Gaussian, of "
                      "variance 2 tau^2"},
                     {hb_config_flag(config, "prior.nonnegative"),
                      "the design and its scores take the prior without its bound at 0"},
                     {design->setup.model->data.covariates.count > 0,
                      "the design and its scores take the covariates' coefficients as known"},
                     {design->setup.model->groups->len > 0,
                      "the design and its scores take the groups' effects as known"}};
    for (size_t k = 0; k < G_N_ELEMENTS(stand_ins); k++)
        if (stand_ins[k].applies)
            hb_note(design->result->notes, "%s", stand_ins[k].note);
}

/* A kernel that K or a scale comes after is taken at the nodes. */
static hb_status pose(hb_design *design, hb_error *err)
{
    const hb_model *model = design->setup.model;
    const hb_context context = hb_design_context(design);
    hb_problem_free(design->problem);
    hb_problem *problem = design->problem = g_new0(hb_problem, 1);
    HB_TRY(hb_model_law(model, &context, &problem->prior, err));
    if (hb_model_is_indirect(model) || hb_model_is_scaled(model))
        HB_TRY(hb_prior_take_root(&context, &problem->prior, err));
    if (!design->measured)
        return HB_OK;
    HB_TRY(hb_model_noise(model, &context, &problem->noise, err));
    return hb_model_predictor(model, &context, problem->prior, &model->data,
                              &model->data.coordinates, NULL, &problem->data, err);
}

hb_status hb_design_model(hb_design *design, hb_error *err)
{
    hb_setup *setup = &design->setup;
    const hb_model *model = setup->model;
    HB_TRY(refuse_what_designs_lack(design, err));
    hb_setup_given_hyperpriors(setup);
    HB_TRY(hb_setup_default_length(setup, err));
    HB_TRY(hb_setup_map(setup, err));
    HB_TRY(hb_setup_prior(setup, err));
    if (design->measured)
        HB_TRY(hb_setup_likelihood(setup, err));
    HB_TRY(hb_setup_learned(setup, err));
    HB_TRY(hb_setup_relative_precisions(setup, err));
    design->theta[HB_SIGMA] = design->theta[HB_DELTA] = 1;
    for (size_t d = 0; d < model->learned_count; d++)
        design->theta[HB_PRECISIONS + d] = hb_learned_is_relative(&model->learned[d])
                                               ? 1
                                               : hb_hyperprior_median(model->learned[d].law);
    return pose(design, err);
}

bool hb_design_must_infer(const hb_design *design)
{
    const hb_model *model = design->setup.model;
    return design->measured &&
           (model->learned_count || !hb_precision_prior_known(&model->precisions[HB_SIGMA]) ||
            !hb_precision_prior_known(&model->precisions[HB_DELTA]));
}

static double assume(hb_design *design, const char *name, double value, const char *source)
{
    hb_json_add(hb_json_at(design->result->facts, "hyperparameters"), name,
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
static double variance_under(hb_design *design, const hb_precision_prior *prior,
                             const hb_result *inferred)
{
    const json_t *posterior = sampled(inferred, prior->name);
    if (!posterior && hb_hyperprior_is_unset(prior->law))
        return NAN;
    const char *source = hb_precision_prior_known(prior) ? "known" : "prior median";
    const double value = posterior ? assume(design, prior->name, hb_json_number(posterior, "q50"),
                                            "posterior median")
                                   : assume(design, prior->name, median_of(prior->law), source);
    return pow(value, -1 / prior->power);
}

/* The mean prior variance of K u over the candidates, flat directions aside. */
static hb_status default_noise_scale(hb_design *design, hb_error *err)
{
    if (hb_config_has(design->config, "data.sigma")) {
        design->noise_scale =
            1 / assume(design, "sigma", hb_config_real(design->config, "data.sigma"), "data.sigma");
        return HB_OK;
    }
    g_auto(hb_held) held = {0};
    design->noise_scale = 1;
    HB_TRY(hb_design_condition(design, &design->candidates, false, &held, err));
    const size_t n = held.law->candidates;
    const double sd = default_noise * sqrt(cblas_dasum(n, held.law->spread.variances, 1) / n);
    design->noise_scale = pow(assume(design, "noise_sd", sd > 0 ? sd : 1, "default"), 2);
    hb_note(design->result->notes,
            "nothing gives the noise's size, so the design takes a tenth of the "
            "signal's prior sd; give noise.sd if it is known");
    return HB_OK;
}

hb_status hb_design_assume(hb_design *design, const hb_result *inferred, hb_error *err)
{
    note_stand_ins(design);
    const hb_model *model = design->setup.model;
    double *theta = design->theta;
    for (size_t d = 0; d < model->learned_count; d++) {
        const hb_learned *learned = &model->learned[d];
        const json_t *posterior = sampled(inferred, learned->name);
        const double value =
            assume(design, learned->name,
                   posterior ? hb_json_number(posterior, "q50") : theta[HB_PRECISIONS + d],
                   posterior ? "posterior median" : "prior median");
        theta[HB_PRECISIONS + d] =
            hb_learned_is_relative(learned) ? pow(value, 1 / learned->power) : value;
    }
    design->prior_scale = variance_under(design, &model->precisions[HB_DELTA], inferred);
    if (isnan(design->prior_scale))
        design->prior_scale = assume(design, "tau", 1, "default");
    design->noise_scale = variance_under(design, &model->precisions[HB_SIGMA], inferred);
    if (isnan(design->noise_scale))
        return default_noise_scale(design, err);
    theta[HB_SIGMA] = 1 / design->noise_scale;
    theta[HB_DELTA] = 1 / design->prior_scale;
    design->prior_scale /= hb_ratio_at(model->field, theta, HB_DELTA);
    return inferred && model->learned_count ? pose(design, err) : HB_OK;
}
