#include <cblas.h>
#include <math.h>

#include "run/design_parts.h"
#include "run/job.h"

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
                     {design->setup.data.covariates.count > 0,
                      "the design and its scores take the covariates' coefficients as known"}};
    for (size_t k = 0; k < G_N_ELEMENTS(stand_ins); k++)
        if (stand_ins[k].applies)
            hb_note(design->result->notes, "%s", stand_ins[k].note);
}

static hb_status gridless_prior(hb_design *design, hb_error *err)
{
    hb_kernel *kernel = NULL;
    HB_TRY(hb_prior_kernel(design->config, design->nodes.count, &kernel, err));
    design->setup.problem->prior = hb_gaussian_from_kernel(kernel);
    return HB_OK;
}

/* Undoes an earlier hb_design_model. */
static void forget(hb_setup *setup)
{
    g_clear_pointer(&setup->coefficient_names, g_strfreev);
    g_clear_pointer(&setup->coefficient_columns, g_free);
    g_clear_pointer(&setup->directions, g_free);
    setup->direction_count = 0;
    hb_problem *old = setup->problem;
    setup->problem = g_new(hb_problem, 1);
    *setup->problem = (hb_problem){.grid = hb_grid_keep(old->grid)};
    hb_problem_free(old);
}

hb_status hb_design_model(hb_design *design, hb_error *err)
{
    hb_setup *setup = &design->setup;
    HB_TRY(refuse_what_designs_lack(design, err));
    forget(setup);
    hb_problem *problem = setup->problem;
    hb_setup_given_hyperpriors(setup);
    hb_setup_trend(setup);
    HB_TRY(hb_setup_default_length(setup, err));
    if (design->gridless)
        return gridless_prior(design, err);
    const bool as_root = hb_config_has(design->config, "forward");
    HB_TRY(hb_setup_prior(setup, problem->grid, as_root, &problem->prior, err));
    HB_TRY(hb_setup_flats(setup, err));
    if (!design->measured)
        return HB_OK;
    HB_TRY(hb_sites_refresh(design->config, &setup->data, err));
    HB_TRY(hb_setup_noise(setup, setup->data_grid, &problem->noise, err));
    return hb_setup_view(setup, &setup->data, &setup->data.coordinates, &problem->data, err);
}

bool hb_design_must_infer(const hb_design *design)
{
    const hb_problem *problem = design->setup.problem;
    g_autofree const char **names = NULL;
    return design->measured && (hb_config_learned(design->config, &names) > 0 ||
                                !hb_precision_prior_known(&problem->sigma) ||
                                !hb_precision_prior_known(&problem->delta));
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
    if (!posterior && hb_hyperprior_is_unset(prior))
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
    g_auto(hb_held_belief) held = {0};
    design->noise_scale = 1;
    HB_TRY(hb_design_believe(design, &design->candidates, false, &held, err));
    const size_t n = held.belief->candidates;
    const double sd = default_noise * sqrt(cblas_dasum(n, held.belief->spread.variances, 1) / n);
    design->noise_scale = pow(assume(design, "noise_sd", sd > 0 ? sd : 1, "default"), 2);
    hb_note(design->result->notes,
            "nothing gives the noise's size, so the design takes a tenth of the "
            "signal's prior sd; give noise.sd if it is known");
    return HB_OK;
}

static hb_status infer(hb_design *design, int threads, const hb_progress *progress, hb_job **job,
                       hb_error *err)
{
    HB_TRY(hb_job_prepare(design->config, threads, job, err));
    HB_TRY(hb_job_run(*job, progress, err));
    const GArray *warnings = (*job)->result->warnings;
    for (guint i = 0; i < warnings->len; i++) {
        const hb_warning *w = &g_array_index(warnings, hb_warning, i);
        hb_result_warn(design->result, w->hint, "%s", w->cause);
    }
    return HB_OK;
}

hb_status hb_design_assume(hb_design *design, int threads, const hb_progress *progress,
                           hb_error *err)
{
    g_autoptr(hb_job) job = NULL;
    note_stand_ins(design);
    if (hb_design_must_infer(design))
        HB_TRY(infer(design, threads, progress, &job, err));
    const hb_result *inferred = job ? job->result : NULL;
    g_autofree const char **names = NULL;
    const size_t learned = hb_config_learned(design->config, &names);
    for (size_t d = 0; d < learned; d++) {
        const json_t *posterior = sampled(inferred, names[d]);
        if (posterior)
            hb_config_set_parameter(design->config, names[d], hb_json_number(posterior, "q50"));
        assume(design, names[d], hb_config_parameter(design->config, names[d]),
               posterior ? "posterior median" : "prior median");
    }
    if (job && learned)
        HB_TRY(hb_design_model(design, err));

    design->prior_scale = variance_under(design, &design->setup.problem->delta, inferred);
    if (isnan(design->prior_scale))
        design->prior_scale = assume(design, "tau", 1, "default");
    design->noise_scale = variance_under(design, &design->setup.problem->sigma, inferred);
    return isnan(design->noise_scale) ? default_noise_scale(design, err) : HB_OK;
}
