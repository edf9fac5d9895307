#include <math.h>

#include "survey/survey.h"

/* The families in the box and on the sphere have tables of their own. */
static const hb_design_method over_candidates[] = {
    {"file", .kind = HB_GIVEN},
    {"d_optimal", HB_OPTIMISED, .criterion = HB_D_OPTIMAL},
    {"a_optimal", HB_OPTIMISED, .criterion = HB_A_OPTIMAL},
    {"mutual_information", HB_OPTIMISED, .criterion = HB_MUTUAL_INFORMATION},
    {"uniform", HB_DRAWN, .process = HB_UNIFORM_SUBSET},
    {"dpp", HB_DRAWN, .process = HB_L_ENSEMBLE},
    {"k_dpp", HB_DRAWN, .process = HB_K_DPP},
    {"projection_dpp", HB_DRAWN, .process = HB_PROJECTION_DPP},
    {"permanental", HB_DRAWN, .process = HB_PERMANENTAL},
};

/* "uniform" is in every table. It chooses among candidates if a table or a grid gives some. */
static hb_status find_method(hb_survey *survey, const hb_value *name, hb_error *err)
{
    hb_config *config = survey->config;
    const bool on_sphere = survey->on_sphere;
    const hb_sphere_family *sphere = hb_sphere_family_named(name->text);
    const hb_box_family *box = hb_box_family_named(name->text);
    const bool listed =
        hb_config_has(config, "design.candidates") ||
        (!on_sphere && (survey->modelled || hb_config_has(config, "domain.points")));
    for (size_t k = 0; k < G_N_ELEMENTS(over_candidates); k++) {
        if (g_str_equal(over_candidates[k].name, name->text) && (listed || !box)) {
            survey->method = over_candidates[k];
            return HB_OK;
        }
    }
    survey->method = (hb_design_method){name->text, on_sphere ? HB_ON_SPHERE : HB_IN_BOX,
                                        .box = box, .sphere = sphere};
    if (on_sphere ? sphere != NULL : box != NULL)
        return HB_OK;
    hb_value_reject(err, "design.method", name, "that makes points %s",
                    on_sphere ? "in a box, not on the sphere" : "on the sphere");
    return hb_hint(err, on_sphere ? "\"uniform\" and \"spherical_ensemble\" are the sphere's "
                                    "independent and repelling points"
                                  : "add domain = { shape = \"sphere\"; };");
}

hb_status hb_survey_read_method(hb_survey *survey, hb_error *err)
{
    hb_config *config = survey->config;
    const hb_value *name = hb_config_get(config, "design.method");
    if (!name) {
        hb_reject(err, hb_config_place(config, "design.method"), "design.method is missing");
        return hb_hint(err, "add one, as in design = { method = \"a_optimal\"; count = 20; };");
    }
    survey->measured = hb_config_has(config, "data.file");
    survey->modelled = survey->measured || hb_config_has(config, "data.truth") ||
                       hb_config_has(config, "prior") || hb_config_has(config, "forward");
    HB_TRY(find_method(survey, name, err));
    const hb_design_method *method = &survey->method;
    survey->modelled |= method->kind == HB_OPTIMISED ||
                        (method->kind == HB_DRAWN && method->process != HB_UNIFORM_SUBSET &&
                         !hb_config_has(config, "design.kernel"));
    if (method->kind != HB_GIVEN || hb_config_has(config, "design.candidates"))
        return HB_OK;
    hb_value_reject(err, "design.method", name, "there is no table of points to score");
    return hb_hint(err, "name one in design.candidates");
}

static double number_or(hb_config *config, const char *key, double otherwise)
{
    return hb_config_has(config, key) ? hb_config_real(config, key) : otherwise;
}

/* Without nodes the box is that of the table, or what the settings say, or the unit square. */
static hb_status find_free_box(hb_survey *survey, hb_box_request *box, hb_error *err)
{
    const char *keys[] = {"domain.points", "domain.lower", "domain.upper"};
    const hb_value *given[G_N_ELEMENTS(keys)];
    box->dimension = survey->axes;
    for (size_t k = 0; k < G_N_ELEMENTS(keys); k++) {
        given[k] = hb_config_get(survey->config, keys[k]);
        if (given[k] && (k == 0 || given[k]->kind == HB_LIST) && box->dimension == 0)
            box->dimension = hb_value_count(given[k]);
        if (given[k] && given[k]->kind == HB_LIST && hb_value_count(given[k]) != box->dimension)
            return hb_value_reject(err, keys[k], given[k], "the domain has %zu axes",
                                   box->dimension);
    }
    survey->axes = box->dimension = box->dimension ? box->dimension : 2;
    if (box->dimension > HB_MAX_DIMENSION)
        return hb_reject(err, hb_config_place(survey->config, "design.method"),
                         "a box has at most %d axes, and the candidates have %zu", HB_MAX_DIMENSION,
                         box->dimension);
    for (size_t d = 0; d < box->dimension; d++) {
        double lower = survey->table ? INFINITY : 0, upper = survey->table ? -INFINITY : 1;
        for (size_t i = 0; i < survey->candidates.rows; i++) {
            lower = MIN(lower, survey->candidates.columns[d].values[i]);
            upper = MAX(upper, survey->candidates.columns[d].values[i]);
        }
        box->lower[d] = given[1] ? hb_value_item(given[1], d)->number : lower;
        box->upper[d] = given[2] ? hb_value_item(given[2], d)->number : upper;
        const double width = box->upper[d] - box->lower[d];
        if (!(width > 0 && isfinite(width))) {
            hb_reject(err, hb_config_place(survey->config, "domain.upper"),
                      "the box runs from %g to %g", box->lower[d], box->upper[d]);
            return hb_hint(err, "put domain.upper above domain.lower");
        }
    }
    return HB_OK;
}

static hb_status read_box(hb_survey *survey, hb_place place, hb_error *err)
{
    hb_box_request *box = &survey->box;
    *box = (hb_box_request){.count = survey->count, .place = place};
    const hb_domain *domain = survey->setup.model->domain;
    const hb_grid *grid = domain ? domain->grid : NULL;
    if (hb_own_rows_key(survey->config) || (survey->modelled && !grid && !survey->gridless)) {
        hb_value_reject(err, "design.method", hb_config_get(survey->config, "design.method"),
                        "here a measurement is one of a list of rows, not a point");
        return hb_hint(err, "use a method that chooses among the rows, such as \"uniform\"");
    }
    if (!grid)
        HB_TRY(find_free_box(survey, box, err));
    for (; grid && box->dimension < grid->dimension; box->dimension++) {
        box->lower[box->dimension] = grid->axes[box->dimension].lower;
        box->upper[box->dimension] = grid->axes[box->dimension].upper;
    }
    if (box->dimension != survey->axes)
        return hb_reject(err, hb_config_place(survey->config, "design.candidates"),
                         "the candidates have %zu coordinates, and the domain %zu", survey->axes,
                         box->dimension);
    return hb_box_check(survey->method.box, box, err);
}

static hb_status read_family(hb_survey *survey, hb_error *err)
{
    hb_config *config = survey->config;
    const hb_sphere_family *family = survey->method.sphere;
    const char *key = family->needs == HB_NEEDS_STRENGTH ? "design.strength" : "design.degree";
    const bool by_degree = family->needs != HB_NEEDS_COUNT && hb_config_has(config, key);
    const char *blamed = family->S2_only && survey->sphere_dimension != 2 ? "design.method"
                         : by_degree && survey->count == 0                ? key
                                                                          : "design.count";
    survey->sphere = (hb_sphere_request){(int)survey->sphere_dimension, survey->count,
                                         by_degree ? (int)hb_config_integer(config, key) : -1,
                                         hb_config_place(config, blamed)};
    HB_TRY(hb_sphere_complete(family, &survey->sphere, err));
    survey->count = survey->sphere.count;
    return HB_OK;
}

static hb_status read_exponents(hb_survey *survey, hb_error *err)
{
    const int d = (int)survey->sphere_dimension;
    const hb_sphere_exponents usual = hb_sphere_usual_exponents(d);
    survey->exponents =
        (hb_sphere_exponents){number_or(survey->config, "design.sobolev", usual.sobolev),
                              number_or(survey->config, "design.riesz", usual.riesz)};
    return hb_sphere_check_exponents(d, survey->exponents,
                                     hb_config_place(survey->config, "design.sobolev"), err);
}

hb_status hb_survey_read_request(hb_survey *survey, hb_error *err)
{
    hb_config *config = survey->config;
    const hb_design_method *method = &survey->method;
    const hb_place place = hb_config_place(config, "design.count");
    survey->count = method->kind == HB_GIVEN ? survey->candidates.rows
                                             : (size_t)number_or(config, "design.count", 0);
    const bool fixed =
        method->kind <= HB_OPTIMISED || (method->kind == HB_ON_SPHERE && method->sphere->fixed);
    survey->samples = fixed ? 1 : (size_t)number_or(config, "design.samples", 1);
    survey->exchange = method->kind == HB_OPTIMISED && (!hb_config_has(config, "design.exchange") ||
                                                        hb_config_flag(config, "design.exchange"));
    if (survey->sphere_dimension)
        HB_TRY(read_exponents(survey, err));
    if (survey->count == 0 &&
        (method->kind != HB_ON_SPHERE || method->sphere->needs == HB_NEEDS_COUNT)) {
        hb_reject(err, place, "design.count is missing");
        return hb_hint(err, "say how many points are wanted, as in count = 20;");
    }
    if (method->kind == HB_ON_SPHERE)
        return read_family(survey, err);
    if (method->kind == HB_IN_BOX)
        return read_box(survey, place, err);
    if (method->kind == HB_DRAWN && method->process == HB_PERMANENTAL)
        return HB_OK;
    return hb_design_check_count(survey->candidates.rows, survey->count, place, err);
}
