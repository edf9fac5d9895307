#include <cblas.h>
#include <float.h>
#include <math.h>

#include "base/norm.h"
#include "domain/filter.h"
#include "map/convolution.h"
#include "model/covariance.h"
#include "model/predictor.h"
#include "setup/hyperpriors.h"

/* The default noise scale stops at this share of the scale that would explain the data, so that
 * noise-free data still have a posterior. */
static const double noise_floor = 1e-6;

static const hb_hyperprior unset = {.family = HB_EXPONENTIAL};

/* Without either setting the prior is on the scale, and its law is still to come. */
static hb_precision_prior given(hb_config *config, const char *on_precision, const char *on_scale,
                                const char *precision_name, const char *scale_name)
{
    if (hb_config_has(config, on_precision))
        return (hb_precision_prior){precision_name, hb_config_hyperprior(config, on_precision),
                                    .power = 1, .key = on_precision};

    return (hb_precision_prior){
        scale_name,
        hb_config_has(config, on_scale) ? hb_config_hyperprior(config, on_scale) : unset,
        .power = -0.5, .key = on_scale};
}

bool hb_hyperprior_is_unset(hb_hyperprior law)
{
    return law.family == HB_EXPONENTIAL && law.a == 0;
}

static hb_hyperprior group_law(hb_config *config)
{
    const char *key = "prior.group_sd";
    return hb_config_has(config, key) ? hb_config_hyperprior(config, key) : unset;
}

void hb_setup_given_hyperpriors(hb_setup *setup)
{
    hb_precision_prior *precisions = setup->model->precisions;
    precisions[HB_SIGMA] = given(setup->config, "noise.sigma", "noise.sd", "sigma", "noise_sd");
    if (setup->measured_noise > 0)
        precisions[HB_SIGMA].law = (hb_hyperprior){HB_KNOWN, setup->measured_noise, 0};
    precisions[HB_DELTA] = given(setup->config, "prior.delta", "prior.tau", "delta", "tau");
    const hb_precision_prior *delta = &precisions[HB_DELTA];
    GArray *groups = setup->model->groups;
    for (guint g = 0; g < groups->len && hb_precision_prior_known(delta); g++)
        if (group_law(setup->config).family == HB_KNOWN)
            g_array_index(groups, hb_factor, g).ratio.known =
                pow(group_law(setup->config).a, -2) / pow(delta->law.a, 1 / delta->power);
}

static bool is_taken(const hb_model *model, const char *name)
{
    bool taken = g_strv_contains((const char *[]){"sigma", "noise_sd", "delta", "tau",
                                                  model->precisions[HB_SIGMA].name, NULL},
                                 name);
    for (size_t d = 0; d < model->learned_count; d++)
        taken |= g_str_equal(model->learned[d].name, name);
    return taken;
}

/* A name that no other parameter has, and that can be a variable's in any output. */
static const char *parameter_name(const hb_model *model, const char *first, const char *second)
{
    g_autoptr(GString) name = g_string_new(NULL);
    g_string_printf(name, "%s_%s", first, second);
    for (char *c = name->str; *c; c++)
        *c = g_ascii_isalnum(*c) || *c & 0x80 ? *c : '_';
    while (is_taken(model, name->str))
        g_string_append_c(name, '_');
    return g_intern_string(name->str);
}

static hb_status learn_ratio(hb_setup *setup, const char *key, hb_precision_prior prior, int unit,
                             hb_ratio *ratio, hb_error *err)
{
    hb_model *model = setup->model;
    if (model->learned_count == HB_MAX_LEARNED) {
        hb_reject(err, hb_config_place(setup->config, key),
                  "at most %d parameters, groups and further levels of noise.by can be learned",
                  HB_MAX_LEARNED);
        return hb_hint(err,
                       "merge levels that are alike, or give their relative sds in data.error");
    }
    *ratio = (hb_ratio){HB_PRECISIONS + model->learned_count, 1};
    model->learned[model->learned_count++] =
        (hb_learned){prior.name, prior.law, prior.power, .unit = unit, .key = prior.key};
    return HB_OK;
}

/* The first level's precision is sigma. */
static hb_status learn_noise_levels(hb_setup *setup, hb_error *err)
{
    hb_model *model = setup->model;
    const GPtrArray *levels = setup->noise_factor.levels;
    const hb_precision_prior sigma = model->precisions[HB_SIGMA];
    model->noise_levels = g_new(hb_ratio, levels->len);
    model->noise_levels[0] = (hb_ratio){.known = 1};
    model->precisions[HB_SIGMA].name = parameter_name(model, sigma.name, levels->pdata[0]);
    for (guint l = 1; l < levels->len; l++)
        HB_TRY(learn_ratio(setup, "noise.by",
                           (hb_precision_prior){parameter_name(model, sigma.name, levels->pdata[l]),
                                                sigma.law, .power = sigma.power, .key = sigma.key},
                           HB_SIGMA, &model->noise_levels[l], err));
    return HB_OK;
}

/* A known precision cannot be a fixed multiple of an unknown one. So if only the groups' is known,
 * it becomes delta, and the field's is learned relative to it. */
static hb_status learn_groups(hb_setup *setup, hb_error *err)
{
    hb_model *model = setup->model;
    hb_precision_prior sd = {"group_sd", group_law(setup->config), .power = -0.5,
                             .key = "prior.group_sd"};
    hb_precision_prior *delta = &model->precisions[HB_DELTA];
    if (hb_precision_prior_known(&sd) && !hb_precision_prior_known(delta)) {
        HB_TRY(learn_ratio(setup, sd.key, *delta, HB_DELTA, &model->field, err));
        *delta = sd;
    }
    for (guint g = 0; g < model->groups->len && !hb_precision_prior_known(&sd); g++) {
        hb_factor *group = &g_array_index(model->groups, hb_factor, g);
        sd.name = parameter_name(model, group->name, "sd");
        HB_TRY(learn_ratio(setup, "data.groups", sd, HB_DELTA, &group->ratio, err));
    }
    return HB_OK;
}

hb_status hb_setup_relative_precisions(hb_setup *setup, hb_error *err)
{
    if (setup->model->groups->len)
        HB_TRY(learn_groups(setup, err));
    return setup->noise_factor.name ? learn_noise_levels(setup, err) : HB_OK;
}

/* s: the root mean square of the data, less their prior mean and a least-squares fit of the flat
 * directions; 0 if only rounding is left. Warns if it is mostly a constant that nothing can hold.
 */
static double spread_of_data(const hb_setup *setup)
{
    const hb_problem *problem = setup->model->typical;
    const size_t rows = problem->data.map->rows, sides = problem->flat_count + 1;
    g_autofree double *block = hb_problem_rhs(problem), *R = g_new(double, (sides * sides));
    hb_orthonormalise(rows, sides, block, 16 * DBL_EPSILON, R);
    const double s = R[sides * sides - 1] / sqrt(rows);
    double share = 0; /* The residuals' mean, over s. */
    for (size_t i = 0; i < rows; i++)
        share += block[(sides - 1) * rows + i] / sqrt(rows);
    if (rows >= 10 && fabs(share) > 0.98 && s > 0)
        hb_result_warn(
            setup->result, "prior.mean = \"constant\" learns the level; a number there fixes it",
            "the data lie about %.4g from what prior.mean predicts and vary by only %.2g, so the "
            "prior's strength mostly measures that offset",
            share * s, s * sqrt(fmax(1 - share * share, 0)));
    return s;
}

/* Counts on a link's scale vary too little to show how far their means may. So do limits: cutting
 * off a share c of a normal law leaves about (1 - c)^(3/4) of its sd. */
static double spread_of_stand_in(const hb_setup *setup)
{
    const hb_model *model = setup->model;
    const hb_sites *data = &model->data;
    const double cut =
        data->censoring ? hb_norm1(data->count, data->censoring, 1) / (data->count + 1) : 0;
    const double s = spread_of_data(setup) / pow(1 - cut, 0.75);
    return model->likelihood.link != &hb_link_identity &&
                   (model->likelihood.distribution->whole || cut > 0.5)
               ? fmax(s, 1)
               : s;
}

/* tr K C0 K^T, groups aside. A rehearsal may take each datum's variance to be 1. */
static hb_status signal_trace(const hb_setup *setup, double *trace, hb_error *err)
{
    const hb_model *model = setup->model;
    g_auto(hb_predictor) data = {0};
    HB_TRY(hb_model_predictor(model, &(hb_context){.domain = model->domain}, model->law,
                              &model->data, &model->data.coordinates, &model->typical->data, &data,
                              err));
    g_autoptr(hb_operator) HR =
        model->law->root ? hb_operator_product(data.map, model->law->root) : NULL;
    const size_t rows = data.map->rows;
    const hb_operator *observe;
    if (HR && hb_filter_of(model->law->root) && model->data.gridded &&
        hb_circulant_of(hb_operator_last_factor(data.map, &observe))) {
        g_autofree double *unit = hb_unit_vectors(rows, 0, 1), *row = g_new(double, HR->columns);
        hb_operator_apply(HR, true, 1, unit, row); /* All rows are alike. */
        *trace = rows * cblas_ddot(HR->columns, row, 1, row, 1);
        return HB_OK;
    }
    g_autofree double *variances = g_new(double, rows);
    if (!HR || !hb_operator_quick_row_squares(HR, NULL, variances)) {
        const double operations =
            HR ? hb_operator_squared_norm_cost(HR) : hb_covariance_diagonal_cost(&data);
        const bool affordable = hb_undertake(setup->ledger, "finding the default prior.tau",
                                             operations / HB_OPERATIONS_A_SECOND, 0);
        if (HR || !affordable) {
            *trace = affordable ? hb_operator_squared_norm(HR) : rows;
            return HB_OK;
        }
        hb_covariance_diagonal(model->law->kernel, &data, variances);
    }
    *trace = hb_norm1(rows, variances, 1);
    return HB_OK;
}

/* Gives the defaults to the relative precisions, and centres each on its prior. */
static void settle_ratios(hb_setup *setup, double spread)
{
    hb_model *model = setup->model;
    for (hb_learned *p = model->learned; p < model->learned + model->learned_count; p++) {
        if (!hb_learned_is_relative(p))
            continue;
        const hb_precision_prior *unit = &model->precisions[p->unit];
        if (p->unit == HB_SIGMA) {
            p->law = unit->law;
        } else if (hb_hyperprior_is_unset(p->law)) {
            p->law = (hb_hyperprior){HB_EXPONENTIAL, spread, 0};
            hb_config_resolve_hyperprior(setup->config, "prior.group_sd", &p->law);
        }
        p->centre = hb_hyperprior_extent(&p->law).centre / p->power -
                    hb_precision_prior_extent(unit).centre;
    }
}

/* Each scale is exponential, with the mean at which it alone would explain the data: penalised
 * complexity priors (Simpson et al. 2017), which a change of units leaves alone. */
hb_status hb_setup_default_hyperpriors(hb_setup *setup, hb_error *err)
{
    hb_model *model = setup->model;
    hb_problem *problem = model->typical;
    hb_precision_prior *sigma = &model->precisions[HB_SIGMA];
    hb_hyperprior *tau = model->field.entry
                             ? &model->learned[model->field.entry - HB_PRECISIONS].law
                             : &model->precisions[HB_DELTA].law;
    hb_stand_in *stand_in = &model->stand_in;
    if (stand_in->values && stand_in->spread == 0)
        stand_in->spread = spread_of_stand_in(setup);
    const double rows = problem->data.map->rows,
                 s = stand_in->values ? stand_in->spread : spread_of_data(setup);
    const hb_place data = hb_config_place(
        setup->config, hb_config_has(setup->config, "data.file") ? "data.file" : "data.truth");
    const bool bounded = hb_precision_prior_known(sigma) || sigma->power == 1;
    if (s == 0 && (!bounded || model->groups->len || hb_hyperprior_is_unset(*tau))) {
        hb_reject(err, data,
                  "the data do not vary once their mean or trend is taken off, so they cannot set "
                  "the size of the noise or the field");
        return hb_hint(err, "check data.value; give noise.sd and prior.tau as numbers; or, for "
                            "counts or yes and no, name their noise.distribution");
    }
    if (s != 0 && !(s > 1e-100 && s < 1e100)) {
        hb_reject(err, data, "the data are of size %.3g, too far from 1 to square safely", s);
        return hb_hint(err,
                       "rescale them to between 1e-100 and 1e100, with a formula in data.value");
    }
    if (hb_hyperprior_is_unset(sigma->law)) {
        const double mean = s / sqrt(hb_noise_usual_variance(problem->noise));
        const double of_all = s / sqrt(hb_norm1(rows, problem->noise->variances, 1) / rows);
        sigma->law = (hb_hyperprior){HB_EXPONENTIAL, mean, noise_floor * of_all};
        hb_config_resolve_hyperprior(setup->config, "noise.sd", &sigma->law);
    }
    if (hb_hyperprior_is_unset(*tau)) {
        double trace;
        HB_TRY(signal_trace(setup, &trace, err));
        if (!(trace > 0 && isfinite(trace))) {
            hb_reject(err, hb_config_place(setup->config, "prior.tau"),
                      "the prior gives the data a variance of %g", trace / rows);
            return hb_hint(err, "check that neither the forward operator nor the prior's "
                                "covariance is zero or enormous");
        }
        *tau = (hb_hyperprior){HB_EXPONENTIAL, s / sqrt(trace / rows), 0};
        hb_config_resolve_hyperprior(setup->config, "prior.tau", tau);
    }
    settle_ratios(setup, s);
    problem->sigma = *sigma;
    problem->delta = model->precisions[HB_DELTA];
    return HB_OK;
}
