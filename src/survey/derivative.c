/* A design takes a model that is not linear by its derivative: at the stand-in's centre once there
 * is one, and until then at the prior's mean. */
#include <gsl/gsl_statistics_double.h>

#include "model/forward.h"
#include "survey/survey.h"

/* The columns of a response are a site's own coordinates, and else the data's means. */
static hb_frame columns_at(const hb_model *model, const hb_sites *sites)
{
    const hb_frame *given = &model->data.columns, *nodes = &model->domain->nodes;
    hb_frame columns = {.rows = sites->count};
    for (const hb_column *c = given->columns; c < given->columns + given->count; c++) {
        const double *own = NULL, mean = c->values ? gsl_stats_mean(c->values, 1, given->rows) : 0;
        for (size_t d = 0; d < MIN(nodes->count, sites->coordinates.count); d++)
            if (g_str_equal(nodes->columns[d].name, c->name))
                own = sites->coordinates.columns[d].values;
        double *values = g_new(double, sites->count);
        for (size_t i = 0; i < sites->count; i++)
            values[i] = own ? own[i] : mean;
        hb_frame_add(&columns, c->name, values);
    }
    return columns;
}

/* Without a map the stand-in has f only at the data, so other sites take its mean. Under
 * prior.nonnegative a site is not taken to be at the bound, where it would show nothing. */
static hb_status find_centre(const hb_survey *survey, const hb_sites *sites, size_t size,
                             double **f, hb_error *err)
{
    const hb_model *model = survey->setup.model;
    const double *centre = model->stand_in.point.f;
    const bool indirect = hb_model_is_indirect(model);
    HB_TRY(hb_given_field(&model->prior.mean, &(hb_context){model->domain, survey->theta},
                          hb_model_inner_places(model, sites), f, err));
    const double level = centre && !indirect ? gsl_stats_mean(centre, 1, model->data.count) : 0;
    for (size_t j = 0; j < size; j++) {
        (*f)[j] = !centre ? (*f)[j] : indirect ? centre[j] : level;
        (*f)[j] = model->prior.nonnegative ? MAX((*f)[j], 0) : (*f)[j];
    }
    return HB_OK;
}

hb_status hb_survey_derivative(const hb_survey *survey, const hb_sites *sites, hb_operator **J,
                               hb_error *err)
{
    const hb_model *model = survey->setup.model;
    const bool are_data = survey->measured && sites->values == model->data.values;
    if (are_data && (*J = hb_operator_keep(model->stand_in.J)))
        return HB_OK;
    if (model->map.type->open)
        HB_TRY(hb_design_afford((double)sites->count * model->domain->size, "the map's derivative",
                                hb_config_place(survey->config, "domain.points"), err));
    hb_sites like = *sites;
    g_auto(hb_frame) columns = are_data ? (hb_frame){0} : columns_at(model, sites);
    like.columns = are_data ? sites->columns : columns;
    like.response = model->data.response;
    g_auto(hb_forward) forward = hb_forward_of(model, &like);
    g_autofree double *f = NULL, *out = g_new(double, sites->count);
    HB_TRY(find_centre(survey, sites, forward.size, &f, err));
    HB_TRY(hb_forward_apply(&forward, survey->theta, f, NULL, out, err));
    return hb_forward_jacobian(&forward, J, err);
}
