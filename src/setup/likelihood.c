#include "setup/likelihood.h"

#include "setup/choices.h"
#include "setup/observations.h"
#include "setup/parts.h"

/* Whether the data are yes or no, and no setting says how else to take them. */
static bool are_binary(const hb_setup *setup)
{
    enum { FEWEST = 5 };
    static const char *const stating[] = {
        "noise",         "sampler.method", "data.error",      "data.exposure",
        "data.censored", "forward",        "prior.transform", NULL};
    const hb_sites *data = &setup->model->data;
    if (!setup->table || data->censoring || data->count < FEWEST ||
        hb_first_given(setup->config, stating) || hb_non_gaussian_key(setup->config))
        return false;
    size_t zeros = 0, ones = 0;
    for (size_t i = 0; i < data->count; i++) {
        zeros += data->values[i] == 0;
        ones += data->values[i] == 1;
    }
    return zeros && ones && zeros + ones == data->count;
}

hb_status hb_setup_distribution(hb_setup *setup, hb_error *err)
{
    hb_config *config = setup->config;
    if (are_binary(setup)) {
        hb_config_resolve_text(config, "noise.distribution", hb_binomial.name);
        hb_note(setup->result->notes,
                "every value is 0 or 1, so the data are taken to be binomial; noise.distribution = "
                "\"normal\" would take them as measurements");
    }
    const hb_distribution *distribution = hb_chosen_distribution(config);
    setup->model->likelihood.distribution = distribution;
    static const char *const scales[] = {"noise.sd",
                                         "noise.sigma",
                                         "noise.by",
                                         "data.error",
                                         "data.sigma",
                                         "sampler.start.sigma",
                                         "sampler.start.noise_sd",
                                         NULL};
    const char *key = distribution->dispersed ? NULL : hb_first_given(config, scales);
    if (key) {
        hb_reject(err, hb_config_place(config, key),
                  "%s sizes the noise, but the spread of %s data is fixed by their mean", key,
                  distribution->name);
        return hb_hint(err, "leave it out; for more spread, %s",
                       distribution == &hb_binomial
                           ? "name a column of row labels in data.groups"
                           : "take noise.distribution = \"negative_binomial\"");
    }
    const struct {
        const char *key;
        const hb_distribution *owner;
    } own[] = {{"data.trials", &hb_binomial}, {"noise.degrees", &hb_student}};
    for (size_t k = 0; k < G_N_ELEMENTS(own); k++) {
        if (distribution != own[k].owner && hb_config_has(config, own[k].key)) {
            hb_reject(err, hb_config_place(config, own[k].key),
                      "%s is for %s data, and these are %s", own[k].key, own[k].owner->name,
                      distribution->name);
            return hb_hint(err, "set noise.distribution = \"%s\", or leave it out",
                           own[k].owner->name);
        }
    }
    return HB_OK;
}

/* A response, or a field that is positive already, is the mean itself. But effects may be meant to
 * add to the latter or to multiply it. */
static hb_status find_link(hb_setup *setup, hb_error *err)
{
    hb_config *config = setup->config;
    hb_model *model = setup->model;
    const hb_link *own = model->likelihood.distribution->scale;
    const bool open = own != &hb_link_identity && !hb_config_has(config, "noise.link"),
               responds = hb_config_has(config, "forward.response"),
               positive = own == &hb_link_log &&
                          (model->prior.nonnegative || setup->transform_is_positive);
    if (open && positive && !responds && (model->data.covariates.count || model->groups->len)) {
        const char *key = model->prior.nonnegative ? "prior.nonnegative" : "prior.transform";
        hb_reject(err, hb_config_place(config, key),
                  "%s makes u a mean, and covariates or groups could add to that or multiply it",
                  key);
        return hb_hint(err,
                       "noise.link = \"identity\" adds them; to multiply, leave %s out, and u is "
                       "the mean's logarithm",
                       key);
    }
    if (open)
        hb_config_resolve_text(config, "noise.link",
                               (responds || positive ? &hb_link_identity : own)->name);
    model->likelihood.link = hb_chosen_link(config);
    return HB_OK;
}

static hb_status find_covariance(hb_setup *setup, hb_error *err)
{
    hb_config *config = setup->config;
    hb_likelihood *likelihood = &setup->model->likelihood;
    const hb_sites *data = &setup->model->data;
    const char *key = "noise.covariance_matrix";
    if (hb_config_has(config, key)) {
        HB_TRY(hb_given_symmetric(config, key, &likelihood->covariance, err));
        const size_t rows = likelihood->covariance.matrix->rows;
        if (rows == data->listed)
            return HB_OK;
        hb_reject(err, hb_config_place(config, key), "%s has %zu rows, but there are %zu data", key,
                  rows, data->listed);
        return hb_hint(err,
                       "give it a row for each row of the data, those without a value included");
    }
    key = "noise.covariance";
    const hb_grid *grid = setup->data_grid;
    if (!hb_config_has(config, key))
        return HB_OK;
    if (!grid || data->count != grid->size) {
        hb_reject(err, hb_config_place(config, key),
                  "a formula in A needs a datum at every node of a grid, and these data %s",
                  grid ? "have gaps" : "do not lie on one");
        return hb_hint(
            err,
            "leave noise.covariance out for independent noise, or give noise.covariance_matrix");
    }
    likelihood->grid = hb_domain_new(&hb_domain_box, grid, 0);
    return hb_given_formula(config, key, hb_spectral_variables, &likelihood->covariance, err);
}

static void fix_sigma(hb_model *model)
{
    if (!model->likelihood.distribution->dispersed)
        model->precisions[HB_SIGMA] =
            (hb_precision_prior){"sigma", {HB_KNOWN, 1, 0}, .power = 1, .key = "noise.sigma"};
}

hb_status hb_setup_likelihood(hb_setup *setup, hb_error *err)
{
    static const char *const correlating[] = {"noise.covariance", "noise.covariance_matrix", NULL};
    hb_model *model = setup->model;
    if (!hb_config_has(setup->config, "data.file"))
        HB_TRY(hb_setup_distribution(setup, err));
    HB_TRY(find_link(setup, err));
    fix_sigma(model);
    if (hb_config_has(setup->config, "noise.degrees"))
        model->likelihood.degrees.value =
            hb_hyperprior_median(hb_config_hyperprior(setup->config, "noise.degrees"));
    HB_TRY(hb_setup_observations(setup, err));
    const char *key = hb_first_given(setup->config, correlating);
    if (!key || hb_likelihood_is_gaussian(&model->likelihood, &model->data))
        return find_covariance(setup, err);
    hb_reject(err, hb_config_place(setup->config, key),
              "%s needs normal data under the identity link, with no exposure and none censored",
              key);
    return hb_hint(err, "leave it out; data.groups gives some data an effect in common");
}

hb_status hb_setup_dispersion(hb_setup *setup, hb_error *err)
{
    hb_model *model = setup->model;
    fix_sigma(model);
    if (!hb_config_has(setup->config, "noise.degrees"))
        return HB_OK;
    const hb_hyperprior law = hb_config_hyperprior(setup->config, "noise.degrees");
    hb_constant *degrees = &model->likelihood.degrees;
    if (law.family == HB_KNOWN)
        return HB_OK;
    const hb_place place = hb_config_place(setup->config, "noise.degrees");
    if (law.family == HB_NORMAL) { /* Under which a learned parameter keeps its sign. */
        hb_reject(err, place, "noise.degrees must be positive, and a normal hyperprior is not");
        return hb_hint(err, "{ distribution = \"gamma\"; shape = 2; rate = 0.1; }");
    }
    if (model->learned_count == HB_MAX_LEARNED ||
        hb_config_has(setup->config, "parameters.degrees")) {
        hb_reject(err, place, "noise.degrees cannot be learned beside %s",
                  model->learned_count == HB_MAX_LEARNED ? "so many other parameters"
                                                         : "a parameter called degrees");
        return hb_hint(err, "give it a number, or change the parameters");
    }
    degrees->entry = HB_PRECISIONS + model->learned_count;
    if (setup->truth)
        setup->true_values[degrees->entry] = degrees->value;
    model->learned[model->learned_count++] =
        (hb_learned){degrees->name, .law = law, .key = "noise.degrees"};
    return HB_OK;
}
