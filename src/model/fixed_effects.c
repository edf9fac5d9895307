#include "model/fixed_effects.h"

#include <cblas.h>
#include <math.h>
#include <string.h>

#include "base/random.h"
#include "model/predictor.h"

static void report(hb_model *model, size_t column, char *name)
{
    hb_fixed_effect effect = {.column = column};
    effect.name = name;
    g_array_append_val(model->fixed_effects, effect);
}

/* A term along which the prior is flat anyway is not told apart from w, and has no value. */
static bool has_value(const hb_gaussian *law, const double *direction)
{
    double along = 0;
    for (size_t j = 0; j < law->flat_count; j++)
        along += pow(cblas_ddot(law->size, law->flat + j * law->size, 1, direction, 1), 2);
    return along == 0 || along < (1 - 1e-8) * cblas_ddot(law->size, direction, 1, direction, 1);
}

static void name_effects(hb_model *model)
{
    const hb_domain *domain = model->domain;
    const size_t terms = model->prior.trend_terms;
    for (size_t j = 0; j < terms; j++)
        if (hb_model_is_scaled(model) ||
            has_value(model->law, model->directions + j * domain->size))
            report(model, j,
                   j == 0 ? g_strdup(terms > 1 ? "level at the centre" : "level")
                   : domain->type->modes
                       ? g_strdup_printf("slope in %c", "xyz"[j - 1])
                       : g_strdup_printf("slope in %s", domain->nodes.columns[j - 1].name));
    for (size_t j = 0; j < model->data.covariates.count; j++)
        report(model, model->direction_count + j, g_strdup(model->data.covariates.columns[j].name));
}

/* Multiplies a block of the prior's flat directions by the scale, to give fields. */
static hb_status scale_directions(const hb_model *model, size_t count, double *block, hb_error *err)
{
    const hb_domain *domain = model->domain;
    g_autofree double *scale = NULL;
    if (!count || !hb_model_is_scaled(model) || !hb_domain_can(domain, HB_NODAL))
        return HB_OK;
    HB_TRY(hb_given_field(&model->prior.scale, &(hb_context){.domain = domain}, &domain->nodes,
                          &scale, err));
    for (size_t i = 0; i < count * domain->size; i++)
        block[i] *= scale[i % domain->size];
    return HB_OK;
}

hb_status hb_model_find_fixed_effects(hb_model *model, hb_error *err)
{
    const hb_gaussian *law = model->law;
    const size_t size = model->domain->size, trend = model->prior.trend_terms;
    const size_t offered = trend + law->flat_count, count = offered + model->data.covariates.count;
    if (count > HB_MAX_FLAT) {
        hb_reject(err,
                  offered > count / 2 ? model->prior.mean.quote.place : model->covariates_place,
                  "there are %zu trends, covariates and flat directions, and the most is %d", count,
                  HB_MAX_FLAT);
        return hb_hint(err, "move a column of many levels from data.covariates to data.groups, or "
                            "add a little to the precision's diagonal");
    }
    double *directions = model->directions = g_realloc_n(
        hb_domain_trend_coefficients(model->domain, trend), offered * size + 1, sizeof(double));
    cblas_dcopy(law->flat_count * size, law->flat, 1, directions + trend * size, 1);

    g_autofree double *basis = g_memdup2(directions, (offered * size + 1) * sizeof *basis);
    g_autofree double *R = g_new(double, (offered * offered + 1));
    HB_TRY(scale_directions(model, law->flat_count, basis + trend * size, err));
    hb_orthonormalise(size, offered, basis, 1e-6, R);
    for (size_t j = 0; j < offered; j++) {
        if (j >= trend && R[j * offered + j] == 0)
            continue;
        memmove(directions + model->direction_count++ * size, directions + j * size,
                size * sizeof *R);
        if (R[j * offered + j] != 0) /* Sites can show a slope along an axis of one node. */
            model->log_volume += 2 * log(R[j * offered + j]);
    }
    name_effects(model);
    return HB_OK;
}

/* What a map does to white noise, against which rounding is judged. */
static double gain_of(const hb_operator *map)
{
    g_autofree double *white = g_new(double, map->columns), *image = g_new(double, map->rows);
    hb_rng rng = hb_rng_stream(0, HB_STREAM_PROBES, 1);
    hb_rng_normals(&rng, map->columns, white);
    hb_operator_apply(map, false, 1, white, image);
    return cblas_dnrm2(map->rows, image, 1) / sqrt(map->columns);
}

/* The first of the p columns that leaves no mark on the data, beyond the earlier ones' and
 * rounding; p if there is none. */
static size_t first_unseen(const hb_model *model, const hb_predictor *data, size_t p)
{
    const size_t rows = data->K->rows, size = data->K->columns;
    const bool mapped = !model->law->kernel || data->on_nodes;
    const double gain = mapped ? gain_of(data->K) : 0;
    g_autofree double *X = g_memdup2(data->flat, p * rows * sizeof *X), *R = g_new(double, (p * p));
    hb_orthonormalise(rows, p, X, 1e-9, R);
    for (size_t j = 0; j < p; j++) {
        const double length = mapped && j < model->direction_count
                                  ? cblas_dnrm2(size, model->directions + j * size, 1)
                                  : 0;
        if (R[j * p + j] <= 1e-10 * gain * length)
            return j;
    }
    return p;
}

hb_status hb_model_check_identified(const hb_model *model, const hb_predictor *data, hb_error *err)
{
    const size_t p = model->direction_count + model->data.covariates.count, rows = data->K->rows;
    if (rows <= p) {
        hb_reject(err, model->data_place,
                  "there are only %zu data for %zu unknown trends, covariates and flat directions",
                  rows, p);
        return hb_hint(err, "add data, or fix the mean with a number in prior.mean");
    }
    const size_t j = p ? first_unseen(model, data, p) : p;
    if (j == p)
        return HB_OK;
    if (j < model->prior.trend_terms) {
        hb_reject(err, model->prior.mean.quote.place, "the data say nothing of the trend's %s",
                  j ? "slope" : "level");
        return hb_hint(
            err, "fix the mean with a number or formula in prior.mean, or spread the sites out");
    }
    if (j < model->direction_count) {
        hb_reject(
            err, model->prior.given.quote.place,
            "the prior is flat in a direction that the data cannot see, so there is no posterior");
        return hb_hint(
            err, "add a constant to the precision, as in \"1 + A\" or on a matrix's diagonal");
    }
    hb_reject(err, model->covariates_place,
              "the covariate \"%s\" is zero, or a combination of the field's level or trend and "
              "the covariates before it",
              model->data.covariates.columns[j - model->direction_count].name);
    return hb_hint(err, "drop it, or fix the mean with a number in prior.mean");
}
