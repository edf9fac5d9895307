#include "model/predictor.h"

#include <cblas.h>
#include <gsl/gsl_statistics_double.h>

#include "model/covariance.h"

bool hb_model_is_indirect(const hb_model *model)
{
    return model->map.type != &hb_map_identity;
}

bool hb_model_is_nonlinear(const hb_model *model)
{
    return model->prior.transform.formula || model->prior.nonnegative || model->data.response ||
           model->map.type->open;
}

bool hb_model_is_scaled(const hb_model *model)
{
    return model->prior.scale.formula || model->prior.scale.matrix;
}

static hb_status place_kernel(const hb_domain *domain, const hb_kernel *kernel,
                              const hb_frame *places, hb_predictor *predictor, hb_error *err)
{
    predictor->sites = hb_domain_embed(domain, places);
    predictor->on_nodes = places == &domain->nodes;
    g_autofree const double **axes = g_new(const double *, predictor->sites.count);
    const hb_points points = hb_points_of(&predictor->sites, 0, places->rows, axes);
    return hb_kernel_admits(kernel, &points, err);
}

/* A kernel is taken at the places themselves; but data on a grid see its white term at the nodes.
 */
static hb_status find_map(const hb_model *model, const hb_context *context, const hb_kernel *kernel,
                          const hb_sites *sites, const hb_frame *places, const hb_predictor *like,
                          hb_predictor *predictor, hb_error *err)
{
    const hb_domain *domain = context->domain;
    const bool through_nodes =
        sites && (hb_model_is_indirect(model) ||
                  (kernel && sites->gridded && hb_domain_can(domain, HB_BOX) &&
                   hb_covariance_has_white(kernel, &domain->nodes)));
    if (kernel)
        HB_TRY(
            place_kernel(domain, kernel, through_nodes ? &domain->nodes : places, predictor, err));
    if (kernel && !through_nodes)
        predictor->K = hb_operator_identity(places->rows);
    else if (like && like->sites.rows == predictor->sites.rows &&
             !(sites && hb_formula_learned(model->map.given.formula)))
        predictor->K = hb_operator_keep(like->K);
    else if (sites)
        return model->map.type->at(&model->map, context, sites, &predictor->K, err);
    else
        predictor->K = hb_observation(context, &(hb_sites){.count = places->rows,
                                                           .coordinates = *places,
                                                           .on_nodes = places == &domain->nodes});
    return HB_OK;
}

/* The map is S K, S holding the scale at the places, if those are given; else K S. */
static hb_status scale_map(const hb_model *model, const hb_context *context, const hb_frame *places,
                           hb_predictor *predictor, hb_error *err)
{
    if (!hb_model_is_scaled(model)) {
        predictor->map = hb_operator_keep(predictor->K);
        return HB_OK;
    }
    const hb_frame *at = places ? places : &context->domain->nodes;
    g_autofree double *scale = NULL;
    HB_TRY(hb_given_field(&model->prior.scale, context, at, &scale, err));
    const double least = gsl_stats_min(scale, 1, at->rows);
    if (least < 0) {
        hb_reject_quoted(err, &model->prior.scale.quote,
                         "that falls to %.4g, and it multiplies a standard deviation", least);
        return hb_hint(err, "a scale that is never negative, such as abs(...) or exp(...)");
    }
    g_autoptr(hb_operator) S = hb_operator_diagonal(at->rows, scale);
    predictor->map =
        places ? hb_operator_product(S, predictor->K) : hb_operator_product(predictor->K, S);
    return HB_OK;
}

static hb_status map_mean(const hb_model *model, const hb_context *context, hb_predictor *predictor,
                          hb_error *err)
{
    const hb_domain *domain = context->domain;
    predictor->offset = g_new0(double, predictor->K->rows);
    if (!model->prior.mean.formula && !model->prior.mean.matrix)
        return HB_OK;
    g_autofree double *mean = NULL, *coefficients = NULL;
    HB_TRY(hb_given_field(&model->prior.mean, context, &domain->nodes, &mean, err));
    HB_TRY(hb_domain_analyse(domain, mean, &coefficients, err));
    hb_operator_apply(predictor->K, false, 1, coefficients, predictor->offset);
    return HB_OK;
}

const hb_frame *hb_model_inner_places(const hb_model *model, const hb_sites *sites)
{
    return hb_model_is_indirect(model) || sites->on_nodes ? &model->domain->nodes
                                                          : &sites->coordinates;
}

static hb_status add_covariates(const hb_model *model, const hb_context *context,
                                const hb_sites *sites, hb_predictor *predictor, hb_error *err)
{
    double *X = predictor->flat + model->direction_count * predictor->map->rows;
    for (size_t j = 0; sites && j < sites->covariates.count; j++)
        HB_TRY(hb_sites_column(sites, j, context->theta, X + j * sites->count, err));
    return HB_OK;
}

/* intercept + J f, for the data. For other sites J is 0, which leaves what is added to the
 * response. */
hb_status hb_model_linearise(const hb_model *model, const hb_context *context,
                             const hb_gaussian *law, const hb_sites *sites,
                             const hb_operator *given, hb_predictor *predictor, hb_error *err)
{
    const bool are_data = sites == &model->data;
    g_auto(hb_predictor) f = {0};
    HB_TRY(hb_model_predictor(model, context, law, NULL, hb_model_inner_places(model, sites),
                              are_data && model->typical ? &model->typical->inner : NULL, &f, err));
    const size_t rows = sites->count;
    g_autoptr(hb_operator) J =
        given || are_data ? hb_operator_keep(given ? given : model->stand_in.J)
                          : hb_operator_of_matrix(hb_matrix_sparse(rows, f.map->rows, 0, NULL));
    *predictor = (hb_predictor){
        hb_operator_product(J, f.map),
        g_new(double, rows),
        g_new0(double, (model->direction_count + model->data.covariates.count) * rows + 1),
        .K = hb_operator_product(J, f.K),
        .sites = hb_frame_copy(&f.sites),
        .on_nodes = f.on_nodes};
    hb_operator_apply(J, false, 1, f.offset, predictor->offset);
    if (are_data)
        cblas_daxpy(rows, 1, model->stand_in.intercept, 1, predictor->offset, 1);
    if (model->direction_count)
        hb_operator_apply(J, false, model->direction_count, f.flat, predictor->flat);
    return add_covariates(model, context, sites, predictor, err);
}

/* Where no forward map comes between, the mean, the trend and the scale are taken at the places
 * themselves, and so need not obey the boundary. */
hb_status hb_model_predictor(const hb_model *model, const hb_context *context,
                             const hb_gaussian *law, const hb_sites *sites, const hb_frame *places,
                             const hb_predictor *like, hb_predictor *predictor, hb_error *err)
{
    if (sites && hb_model_is_nonlinear(model))
        return hb_model_linearise(model, context, law, sites, NULL, predictor, err);
    const bool direct = !sites || !hb_model_is_indirect(model);
    HB_TRY(find_map(model, context, law->kernel, sites, places, like, predictor, err));
    HB_TRY(scale_map(model, context, direct ? places : NULL, predictor, err));
    g_assert(predictor->map);

    const size_t rows = predictor->K->rows, trend = model->prior.trend_terms,
                 directions = model->direction_count;
    double *X = predictor->flat =
        g_new0(double, (directions + model->data.covariates.count) * rows + 1);
    if (direct)
        hb_domain_trend(context->domain, places, trend, X);
    else if (trend)
        hb_operator_apply(predictor->K, false, trend, model->directions, X);
    if (directions > trend)
        hb_operator_apply(predictor->map, false, directions - trend,
                          model->directions + trend * law->size, X + trend * rows);
    HB_TRY(add_covariates(model, context, sites, predictor, err));
    return direct ? hb_given_field(&model->prior.mean, context, places, &predictor->offset, err)
                  : map_mean(model, context, predictor, err);
}
