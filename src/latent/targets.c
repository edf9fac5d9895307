#include "latent/targets.h"

#include <cblas.h>
#include <math.h>
#include <string.h>

#include "model/predictor.h"
#include "solver/simulation.h"

struct hb_targets {
    const hb_model *model;
    hb_forward forward; /* To the new measurements. */
    hb_sites unmeasured;

    /* At the latest parameters. */
    hb_coordinates *coordinates;
    hb_problem *problem;
    hb_operator
        *krigings[HB_MAX_PREDICTORS]; /* NULL where the sites are the data's, or those before. */
    double *sds[HB_MAX_PREDICTORS];
};

static size_t field_predictors(const hb_model *model)
{
    return 1 + model->wants_centred + model->wants_field_at_targets;
}

hb_further_targets hb_further_targets_of(const hb_model *model)
{
    hb_further_targets further = {0, model->wants_data_at_targets ? model->targets.count : 0};
    for (size_t v = 0; model->likelihood.link != &hb_link_identity && v < field_predictors(model);
         v++)
        further.responses += model->typical->predictors[v].map->rows;
    return further;
}

hb_targets_cost hb_targets_cost_of(const hb_model *model, const hb_root_type *type)
{
    const hb_problem *problem = model->typical;
    const double rows = hb_problem_targets(problem) + hb_further_targets_of(model).responses;
    const double places =
        (hb_model_is_indirect(model) ? 0 : model->domain->nodes.rows) + model->targets.count;
    const double sites = problem->data.sites.rows;
    const double kriged = problem->prior->kernel ? places : 0;
    return (hb_targets_cost){
        4e-8 * rows + 4e-10 * kriged * (type->conditional ? 60 : sites),
        model->learned_count ? 2e-8 * rows + kriged * hb_kriging_seconds(sites, type->conditional)
                             : 0};
}

hb_targets *hb_targets_new(const hb_model *model)
{
    hb_targets *t = g_new0(hb_targets, 1);
    t->model = model;
    t->unmeasured = model->targets;
    t->unmeasured.values = t->unmeasured.censoring = NULL;
    if (model->wants_data_at_targets && hb_model_is_nonlinear(model))
        t->forward = hb_forward_of(model, &model->targets);
    return t;
}

static void forget(hb_targets *t)
{
    g_clear_pointer(&t->coordinates, hb_coordinates_release);
    g_clear_pointer(&t->problem, hb_problem_free);
    for (size_t v = 0; v < HB_MAX_PREDICTORS; v++) {
        g_clear_pointer(&t->krigings[v], hb_operator_release);
        g_clear_pointer(&t->sds[v], g_free);
    }
}

void hb_targets_free(hb_targets *t)
{
    if (!t)
        return;
    forget(t);
    hb_forward_clear(&t->forward);
    g_free(t);
}

static hb_status prepare(hb_targets *t, const hb_transport *transport, hb_error *err)
{
    if (t->coordinates == transport->coordinates)
        return HB_OK;
    forget(t);
    HB_TRY(hb_model_at_ratios(t->model, transport->theta + HB_PRECISIONS, true, &t->problem, err));
    const hb_coordinates *c = t->coordinates = hb_coordinates_keep(transport->coordinates);
    for (size_t v = 0; c->kernel && v < t->problem->predictor_count; v++) {
        const hb_predictor *predictor = &t->problem->predictors[v];
        if (hb_share_sites(predictor, &t->problem->data) ||
            (v > 0 && hb_share_sites(predictor, predictor - 1)))
            continue;
        t->sds[v] = g_new(double, predictor->sites.rows);
        t->krigings[v] = hb_kriging(c->kernel, &predictor->sites, v, t->sds[v]);
    }
    return HB_OK;
}

/* Each predictor's values, but for that of the data. */
static hb_status predict(const hb_targets *t, const double *v, double delta, double deviate,
                         const hb_ordering *path, hb_rng *rng, double *out, hb_error *err)
{
    const hb_coordinates *c = t->coordinates;
    const hb_problem *problem = t->problem;
    g_autofree double *w = g_new(double, c->basis->rows), *elsewhere = NULL, *values = NULL;
    hb_operator_apply(c->basis, false, 1, v, w);
    const double *given = v;
    if (c->kernel && c->type->white && c->type->conditional) {
        hb_operator_apply(c->kernel->root, false, 1, v, values = g_new(double, c->size));
        given = values;
    }
    for (size_t k = 0; k < problem->predictor_count && !problem->predictors[k].is_data; k++) {
        const hb_predictor *predictor = &problem->predictors[k];
        const size_t rows = predictor->map->rows;
        if (t->krigings[k]) {
            elsewhere = g_renew(double, elsewhere, predictor->sites.rows);
            hb_operator_apply(t->krigings[k], false, 1, given, elsewhere);
            cblas_daxpy(predictor->sites.rows, deviate / sqrt(delta), t->sds[k], 1, elsewhere, 1);
            if (path && k == 0)
                HB_TRY(hb_simulate(path, problem, w, NULL, delta, rng, elsewhere, err));
        }
        hb_predictor_evaluate(
            predictor, !c->kernel || hb_share_sites(predictor, &problem->data) ? w : elsewhere,
            problem->flat_count, v + c->size, out);
        if (c->kernel && predictor->Z) {
            g_autofree double *effects = g_new(double, rows);
            hb_operator_apply(predictor->Z, false, 1, w + c->basis->rows - predictor->Z->columns,
                              effects);
            cblas_daxpy(rows, 1, effects, 1, out, 1);
        }
        out += rows;
    }
    return HB_OK;
}

/* `eta` comes with its linear part; f is at the nodes and then, if it is wanted, at the targets. */
static hb_status measure(hb_targets *t, const hb_transport *transport, const double *f, hb_rng *rng,
                         double *eta, double *means, hb_error *err)
{
    const hb_model *model = t->model;
    const size_t count = model->targets.count;
    if (t->forward.model) {
        HB_TRY(hb_forward_apply(&t->forward, transport->theta,
                                hb_model_is_indirect(model) ? f : eta - count, NULL, means, err));
        cblas_daxpy(count, 1, means, 1, eta, 1);
    }
    g_autofree double *variances = g_new(double, count);
    hb_noise own = *t->problem->noise;
    own.variances = transport->variances ? transport->variances : own.variances;
    const bool alike = !transport->variances && !hb_likelihood_has_covariance(&model->likelihood);
    double ratios[HB_MAX_THETA];
    memcpy(ratios, transport->theta, sizeof ratios);
    ratios[HB_SIGMA] = ratios[HB_DELTA] = 1;
    if (!alike)
        HB_TRY(hb_model_new_noise(model, ratios, &own, &model->targets, variances, err));
    g_auto(hb_observed) observed = hb_observed_at(&model->likelihood, &t->unmeasured,
                                                  transport->theta, alike ? NULL : variances, NULL);
    for (size_t i = 0; i < count; i++) {
        means[i] = hb_observed_mean(&observed, i, eta[i]);
        eta[i] = hb_observed_draw(&observed, i, eta[i], rng);
    }
    return HB_OK;
}

/* The centred predictor is the field's plus the covariates' share, which passes by the transform.
 */
static void transform(const hb_model *model, const double *theta, double *fields)
{
    const size_t nodes = model->domain->nodes.rows;
    double *centred = fields + nodes, *rest = centred + nodes * model->wants_centred;
    cblas_daxpy(nodes * model->wants_centred, -1, fields, 1, centred, 1);
    hb_model_transform(model, theta, nodes, fields, fields, NULL);
    cblas_daxpy(nodes * model->wants_centred, 1, fields, 1, centred, 1);
    if (model->wants_field_at_targets)
        hb_model_transform(model, theta, model->targets.count, rest, rest, NULL);
}

hb_status hb_targets_draw(hb_targets *t, const hb_transport *transport, const hb_point *point,
                          double deviate, const hb_ordering *path, hb_rng *rng, double *out,
                          hb_error *err)
{
    const hb_model *model = t->model;
    HB_TRY(prepare(t, transport, err));
    HB_TRY(predict(t, point->v, transport->theta[HB_DELTA], deviate, path, rng, out, err));
    const hb_further_targets further = hb_further_targets_of(model);
    const size_t p = t->problem->flat_count, count = model->data.count;
    double *beta = out + hb_problem_targets(t->problem), *responses = beta + p, *measured = out;
    memcpy(beta, point->v + point->size - p, p * sizeof *beta);
    for (size_t i = 0; hb_problem_predicts_data(t->problem) && i < count; i++)
        (beta - count)[i] = hb_observed_mean(&transport->observed, i, point->eta[i]);
    for (size_t v = 0; v < field_predictors(model); v++)
        measured += t->problem->predictors[v].map->rows;
    if (further.means)
        HB_TRY(measure(t, transport, out, rng, measured, responses + further.responses, err));
    if (hb_model_is_nonlinear(model))
        transform(model, transport->theta, out);
    for (size_t i = 0; i < further.responses; i++)
        responses[i] = model->likelihood.link->inverse(out[i]);
    return HB_OK;
}
