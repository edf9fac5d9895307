#include "setup/observations.h"

#include <math.h>

#include "io/number.h"
#include "setup/choices.h"
#include "setup/data_checks.h"

static const char *const multipliers[] = {"data.exposure", "data.trials"};

static double **multiplier(hb_sites *sites, size_t k)
{
    return k ? &sites->trials : &sites->exposures;
}

/* In the sites' columns and then v, which hides a column of that name. */
static hb_status compile_response(hb_config *config, hb_sites *sites, hb_error *err)
{
    const char *key = "forward.response";
    const size_t count = sites->columns.count;
    g_autofree const char **names = g_new0(const char *, count + 2);
    for (size_t j = 0; j < count; j++)
        names[j] =
            g_str_equal(sites->columns.columns[j].name, "v") ? "" : sites->columns.columns[j].name;
    names[count] = "v";
    HB_TRY(
        hb_config_formula(config, key, hb_config_get(config, key), names, &sites->response, err));
    if (hb_formula_uses(sites->response, count))
        return HB_OK;
    hb_reject_quoted(err, hb_formula_quote(sites->response), "that does not depend on the field");
    return hb_hint(err, "write v for the field, or for K times it, as in \"exp(-v)\"");
}

hb_status hb_response_at_places(hb_config *config, const hb_frame *places, hb_sites *sites,
                                hb_error *err)
{
    if (!hb_config_has(config, "forward.response"))
        return HB_OK;
    hb_frame_clear(&sites->columns);
    sites->columns = hb_frame_copy(places);
    return compile_response(config, sites, err);
}

static hb_status read_response(hb_columns *columns, hb_sites *sites, hb_error *err)
{
    hb_columns_name(columns, &sites->columns);
    HB_TRY(compile_response(columns->config, sites, err));
    return hb_columns_keep(columns, sites->response, &sites->columns, err);
}

/* TRUE mostly marks a value below a limit, but would be read as 1, which is above. */
static hb_status refuse_flags(const hb_columns *columns, hb_error *err)
{
    const char *name = hb_config_text(columns->config, "data.censored");
    size_t j;
    if (hb_table_find(columns->table, name, HB_NOWHERE, &j, &(hb_error){0}) != HB_OK)
        return HB_OK;
    for (size_t i = 0; i < hb_table_rows(columns->table); i++) {
        const char *flag = hb_table_label(columns->table, i, j);
        if (flag && g_ascii_strcasecmp(flag, "true") == 0) {
            hb_reject(err, hb_table_place(columns->table, i),
                      "data.censored is %s here, which does not say on which side the truth lies",
                      flag);
            return hb_hint(
                err, "data.censored = \"-%s\" if it is below the value, or \"1 * %s\" if above",
                name, name);
        }
    }
    return HB_OK;
}

/* Adds data.censored to what the values' own cells say. */
static hb_status read_censoring(hb_columns *columns, hb_sites *sites, hb_error *err)
{
    g_autofree double *sides = NULL;
    HB_TRY(hb_columns_fixed(columns, "data.censored",
                            hb_config_get(columns->config, "data.censored"), &sides, err));
    HB_TRY(refuse_flags(columns, err));
    if (!sites->censoring)
        sites->censoring = g_new0(double, sites->count);
    for (size_t i = 0; i < sites->count; i++) {
        if (isnan(sides[i]) || sides[i] == 0)
            continue;
        if (fabs(sides[i]) != 1 || sides[i] * sites->censoring[i] < 0) {
            hb_reject(err, hb_table_place(columns->table, i), "data.censored is %g here, %s",
                      sides[i],
                      fabs(sides[i]) != 1 ? "but it must be -1, 0 or 1"
                                          : "but the value is typed as a limit on the other side");
            return hb_hint(
                err, "give -1 where the truth is below the value, 1 where it is above, and else 0");
        }
        sites->censoring[i] = sites->censoring[i] ? sites->censoring[i] : sides[i];
    }
    return HB_OK;
}

hb_status hb_read_observations(hb_setup *setup, hb_columns *columns, hb_sites *sites, hb_error *err)
{
    hb_config *config = setup->config;
    const bool are_data = sites == &setup->model->data;
    if (!are_data && (hb_own_rows_key(config) || !setup->has_columns))
        return HB_OK;
    for (size_t k = 0; k < G_N_ELEMENTS(multipliers); k++) {
        const hb_value *term = hb_config_get(config, multipliers[k]);
        if (term && (are_data || hb_columns_offer(columns, multipliers[k], term)))
            HB_TRY(hb_columns_fixed(columns, multipliers[k], term, multiplier(sites, k), err));
        else if (term)
            hb_note(setup->result->notes,
                    "new measurements are predicted with %s at 1, as the table of output.predict "
                    "lacks its columns",
                    multipliers[k]);
    }
    if (are_data && hb_config_has(config, "data.censored"))
        HB_TRY(read_censoring(columns, sites, err));
    if (!hb_config_has(config, "forward.response"))
        return HB_OK;
    const hb_status status = read_response(columns, sites, err);
    return status == HB_OK || are_data || sites->response
               ? status
               : hb_hint(err, "give the table of output.predict the columns that it uses");
}

void hb_forget_limits(hb_columns *columns, double *values)
{
    g_auto(hb_sites) limits = {.count = hb_table_rows(columns->table)};
    hb_error unknown;
    hb_columns_sides(columns, hb_config_get(columns->config, "data.value"), &limits.censoring,
                     &unknown);
    if (hb_config_has(columns->config, "data.censored"))
        read_censoring(columns, &limits, &unknown);
    for (size_t i = 0; limits.censoring && i < limits.count; i++)
        values[i] = limits.censoring[i] ? NAN : values[i];
}

static hb_status from_coordinates(hb_config *config, hb_sites *sites, hb_error *err)
{
    const hb_frame *places = &sites->coordinates;
    g_autofree const char **names = g_new0(const char *, places->count + 1);
    g_autofree const double **values = g_new0(const double *, places->count + 1);
    for (size_t d = 0; d < places->count; d++) {
        names[d] = places->columns[d].name;
        values[d] = places->columns[d].values;
    }
    for (size_t k = 0; k < G_N_ELEMENTS(multipliers); k++) {
        const hb_value *term = hb_config_get(config, multipliers[k]);
        g_autoptr(hb_formula) formula = NULL;
        if (!term)
            continue;
        HB_TRY(hb_config_formula(config, multipliers[k], term, names, &formula, err));
        HB_TRY(hb_refuse_learned(config, multipliers[k], formula, err));
        hb_formula_evaluate(formula, NULL, sites->count, values,
                            *multiplier(sites, k) = g_new(double, sites->count));
    }
    return hb_response_at_places(config, places, sites, err);
}

static hb_status check_multipliers(const hb_setup *setup, hb_sites *sites, hb_error *err)
{
    for (size_t k = 0; k < G_N_ELEMENTS(multipliers); k++) {
        const double *values = *multiplier(sites, k);
        const bool whole = values == sites->trials;
        for (size_t i = 0; values && i < sites->count; i++) {
            const double x = values[i];
            if (whole ? x >= 1 && x <= 1e12 && x == floor(x) : x >= 1e-100 && x <= 1e100)
                continue;
            const bool are_data = sites == &setup->model->data;
            const hb_place place = !setup->has_columns
                                       ? hb_config_place(setup->config, multipliers[k])
                                   : are_data ? hb_datum_place(setup, i)
                                              : hb_site_place(setup->target_table, sites, i);
            if (x == 0 && are_data && setup->has_columns)
                hb_reject(err, place,
                          "%s is 0 here, so nothing can be observed, but the value is %.15g",
                          multipliers[k], sites->values[i]);
            else
                hb_reject(err, place, "%s is %.15g %s, but it must be %s", multipliers[k], x,
                          setup->has_columns ? "here" : "at some site",
                          whole   ? "a whole number from 1 to 1e12"
                          : x > 0 ? "from 1e-100 to 1e100"
                                  : "positive");
            return hb_hint(err, setup->has_columns ? "correct it, or remove the row"
                                                   : "change the formula");
        }
    }
    return HB_OK;
}

/* Leaves each limit strict, and that of a count whole: <= 3 and < 3.5 are < 4. */
static void settle_limits(hb_setup *setup)
{
    hb_sites *data = &setup->model->data;
    size_t below = 0, above = 0;
    for (size_t i = 0; data->censoring && i < data->count; i++) {
        const double side = (data->censoring[i] > 0) - (data->censoring[i] < 0),
                     y = side * data->values[i];
        if (side && setup->model->likelihood.distribution->whole)
            data->values[i] =
                0 + side * (fabs(data->censoring[i]) == HB_OR_EQUAL ? ceil(y) - 1 : floor(y));
        data->censoring[i] = side;
        below += side < 0;
        above += side > 0;
    }
    if (below + above)
        hb_note(setup->result->notes,
                "values that are only limits: the truth is below %zu, and above %zu, of %zu", below,
                above, data->count);
    else
        g_clear_pointer(&data->censoring, g_free);
}

static const char *advice(const hb_distribution *distribution, hb_datum d)
{
    if (!distribution->whole)
        return "type a value below a limit of detection as that limit, as in <0.5; or choose "
               "another noise.distribution";
    if (d.y < 0)
        return "correct it; if it stands for no value, list it in data.missing";
    if (distribution == &hb_binomial)
        return "give the number of successes in data.value, and the number of trials in "
               "data.trials";
    return "give the count itself, and put what a rate was divided by in data.exposure";
}

static hb_status check_values(const hb_setup *setup, hb_error *err)
{
    const hb_sites *data = &setup->model->data;
    const hb_distribution *distribution = setup->model->likelihood.distribution;
    for (size_t i = 0; distribution->objection && i < data->count; i++) {
        const double side = data->censoring ? data->censoring[i] : 0;
        const hb_datum d = {.y = data->values[i], .trials = data->trials ? data->trials[i] : 1};
        hb_datum beyond = d;
        beyond.y += distribution->whole ? side : 0;
        const char *must = distribution->objection(beyond);
        if (!must && distribution->objection(d)) {
            hb_reject(err, hb_datum_place(setup, i),
                      "every count is %s %.15g, so this limit says nothing",
                      side < 0 ? "below" : "above", d.y);
            return hb_hint(err, "correct the limit, or remove the row");
        }
        if (!must)
            continue;
        g_autofree char *trials = distribution == &hb_binomial
                                      ? g_strdup_printf(" out of %.15g", d.trials)
                                      : g_strdup("");
        hb_reject(err, hb_datum_place(setup, i),
                  "the value is %s%.15g%s, but under noise.distribution = \"%s\" it must be %s",
                  side < 0   ? "below "
                  : side > 0 ? "above "
                             : "",
                  d.y, trials, distribution->name, must);
        return hb_hint(err, "%s",
                       side ? "correct the limit, or remove the row" : advice(distribution, d));
    }
    return HB_OK;
}

/* Noise can take some values past the means that the link gives, but not nearly all. */
static hb_status check_reach(const hb_setup *setup, hb_error *err)
{
    const hb_sites *data = &setup->model->data;
    const hb_link *link = setup->model->likelihood.link;
    size_t beyond = 0, first = 0;
    for (size_t i = 0; i < data->count; i++) {
        const double mean = data->values[i] / hb_sites_multiplier(data, i);
        if (isnan(link->of(mean)) && !(data->censoring && data->censoring[i] * mean < 0) &&
            beyond++ == 0)
            first = i;
    }
    if (4 * beyond <= 3 * data->count)
        return HB_OK;
    hb_reject(err, hb_datum_place(setup, first),
              "the value is %.15g, and no mean under the %s link can reach it; so it is with %zu "
              "of the %zu data",
              data->values[first], link->name, beyond, data->count);
    return hb_hint(
        err, "change noise.link; or rescale the data, as data.exposure = 100 does for percentages");
}

/* The side on which datum i leaves its mean free, as a count of 0 does below; else 0. */
static double open_side(const hb_model *model, size_t i)
{
    const hb_sites *data = &model->data;
    const hb_distribution *distribution = model->likelihood.distribution;
    if (data->censoring && data->censoring[i])
        return data->censoring[i];
    return distribution->whole && data->values[i] == 0
               ? -1
               : distribution == &hb_binomial &&
                     data->values[i] == (data->trials ? data->trials[i] : 1);
}

static hb_status check_sides(const hb_setup *setup, hb_error *err)
{
    const hb_model *model = setup->model;
    const double side = open_side(model, 0);
    for (size_t i = 0; i < model->data.count; i++)
        if (side == 0 || open_side(model, i) != side)
            return HB_OK;
    if (!model->likelihood.distribution->whole &&
        !hb_first_given(setup->config, (const char *[]){"noise.sd", "noise.sigma", NULL})) {
        hb_reject(err, hb_file_of(setup->config, "data.file"),
                  "every value is %s a limit, so nothing shows how large the field or the noise is",
                  side < 0 ? "below" : "above");
        return hb_hint(
            err, "add measured values; or give noise.sd and prior.tau, for a bound on the field");
    }
    hb_result_warn(setup->result,
                   "go by the band's other end; or say what you know in prior.mean and prior.tau",
                   "every datum is %s, so the priors alone say how %s their mean may be",
                   model->data.censoring ? "a limit on one side"
                   : side < 0            ? "0"
                                         : "all successes",
                   side < 0 ? "low" : "high");
    return HB_OK;
}

hb_status hb_setup_observations(hb_setup *setup, hb_error *err)
{
    hb_config *config = setup->config;
    hb_model *model = setup->model;
    if (!setup->has_columns && hb_config_has(config, "data.censored")) {
        hb_reject(err, hb_config_place(config, "data.censored"),
                  "data.censored needs a table with a row for each datum");
        return hb_hint(err, "leave it out, or name such a table in data.file");
    }
    if (!setup->has_columns)
        HB_TRY(from_coordinates(config, &model->data, err));
    if (!setup->has_columns && model->targets.count && !hb_own_rows_key(config))
        HB_TRY(from_coordinates(config, &model->targets, err));
    HB_TRY(check_multipliers(setup, &model->data, err));
    HB_TRY(check_multipliers(setup, &model->targets, err));
    if (!hb_config_has(config, "data.file"))
        return HB_OK;
    settle_limits(setup);
    HB_TRY(check_values(setup, err));
    HB_TRY(check_sides(setup, err));
    return check_reach(setup, err);
}
