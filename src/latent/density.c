#include "latent/density.h"

#include <cblas.h>
#include <math.h>
#include <string.h>

hb_point hb_point_new(const hb_transport *t)
{
    double *room = g_new0(double, 3 * t->size + t->model->data.count);
    return (hb_point){t->size, room, room + t->size, room + 3 * t->size,
                      .kick = room + 2 * t->size};
}

void hb_point_swap(hb_point *a, hb_point *b)
{
    const hb_point held = *a;
    *a = *b;
    *b = held;
}

void hb_point_clear(hb_point *point)
{
    g_free(point->z);
    *point = (hb_point){0};
}

/* out += the predictor's columns from `first` to `last` of X times beta; or back, g += their
 * transpose times out. */
static void add_flat(const hb_predictor *predictor, size_t first, size_t last, bool back,
                     const double *in, double *out)
{
    const size_t rows = predictor->map->rows;
    cblas_dgemv(CblasColMajor, back ? CblasTrans : CblasNoTrans, rows, last - first, 1,
                predictor->flat + first * rows, rows, back ? in : in + first, 1, 1,
                back ? out + first : out, 1);
}

void hb_linear_parts(const hb_transport *t, const double *v, bool offsets, double *f,
                     double *effects)
{
    const hb_coordinates *c = t->coordinates;
    const hb_problem *problem = c->problem;
    const hb_predictor *data = &problem->data, *inner = &problem->inner;
    const size_t rows = data->map->rows, p = problem->flat_count;
    if (!inner->map) {
        hb_operator_apply(c->H, false, 1, v, effects);
        cblas_daxpy(rows, offsets, data->offset, 1, effects, 1);
        add_flat(data, 0, p, false, v + c->size, effects);
        return;
    }
    g_autofree double *w = g_new(double, c->basis->rows);
    hb_operator_apply(c->basis, false, 1, v, w);
    hb_operator_apply(inner->map, false, 1, w, f);
    cblas_daxpy(inner->map->rows, offsets, inner->offset, 1, f, 1);
    add_flat(inner, 0, t->model->direction_count, false, v + c->size, f);
    memset(effects, 0, rows * sizeof *effects);
    if (data->Z)
        hb_operator_apply(data->Z, false, 1, w + c->basis->rows - data->Z->columns, effects);
    add_flat(data, t->model->direction_count, p, false, v + c->size, effects);
}

/* g = (d eta / d v)^T r. Without an adjoint it is the stand-in's, which steers less well. */
static hb_status pull_back(const hb_transport *t, hb_forward *forward, const double *r, double *g,
                           hb_error *err)
{
    const hb_coordinates *c = t->coordinates;
    const hb_problem *problem = c->problem;
    const hb_predictor *data = &problem->data, *inner = &problem->inner;
    const size_t p = problem->flat_count;
    memset(g + c->size, 0, p * sizeof *g);
    if (!inner->map || !hb_forward_has_adjoint(forward)) {
        hb_operator_apply(c->H, true, 1, r, g);
        add_flat(data, 0, p, true, r, g + c->size);
        return HB_OK;
    }
    g_autofree double *in_f = g_new(double, forward->size), *in_w = g_new(double, c->basis->rows);
    HB_TRY(hb_forward_adjoint(forward, r, in_f, err));
    hb_operator_apply(inner->map, true, 1, in_f, in_w);
    if (data->Z)
        hb_operator_apply(data->Z, true, 1, r, in_w + c->basis->rows - data->Z->columns);
    hb_operator_apply(c->basis, true, 1, in_w, g);
    add_flat(inner, 0, t->model->direction_count, true, in_f, g + c->size);
    add_flat(data, t->model->direction_count, p, true, r, g + c->size);
    return HB_OK;
}

/* Correlated noise is independent once the residuals are whitened. */
static double log_likelihood(const hb_transport *t, const hb_observed *observed, const double *eta,
                             double *scores)
{
    const hb_operator *whiten = t->coordinates->problem->noise->whiten;
    const size_t rows = whiten->rows;
    g_autofree double *values = g_new(double, 3 * rows);
    if (!hb_likelihood_has_covariance(&t->model->likelihood))
        return hb_observed_log_density(observed, eta, values, scores);
    double *white = values + rows, *white_scores = white + rows;
    for (size_t i = 0; i < rows; i++)
        values[i] = eta[i] - observed->data.y[i];
    hb_operator_apply(whiten, false, 1, values, white);
    cblas_daxpy(rows, 1, observed->data.y, 1, white, 1);
    const double sum = hb_observed_log_density(observed, white, values, white_scores);
    hb_operator_apply(whiten, true, 1, white_scores, scores);
    return sum;
}

double hb_point_log_likelihood(const hb_point *point, const hb_transport *t,
                               const hb_observed *observed)
{
    g_autofree double *scores = g_new(double, observed->data.count);
    return log_likelihood(t, observed, point->eta, scores);
}

static hb_status evaluate(hb_point *point, const hb_transport *t, hb_forward *forward, bool kicks,
                          hb_error *err)
{
    const hb_coordinates *c = t->coordinates;
    const size_t n = c->size, rows = c->G->rows;
    double *v = memcpy(point->v, point->z, t->size * sizeof *v), *g = point->kick;
    hb_transport_apply(t, v);
    cblas_daxpy(t->size, 1, t->mean, 1, v, 1);
    g_autofree double *scores = g_new(double, rows + forward->size + n);
    double *f = scores + rows, *Qx = c->Q ? f + forward->size : v;
    hb_linear_parts(t, v, true, f, point->eta);
    if (forward->model) {
        HB_TRY(hb_forward_apply(forward, t->theta, f, NULL, scores, err));
        cblas_daxpy(rows, 1, scores, 1, point->eta, 1);
    }
    const double of_data = log_likelihood(t, &t->observed, point->eta, scores);
    if (of_data == -INFINITY)
        return hb_reject(err, t->model->data_place, "the data's mean is one that they cannot have");
    if (c->Q)
        hb_operator_apply(c->Q, false, 1, v, Qx);
    point->prior_squares = cblas_ddot(n, v, 1, Qx, 1);
    if (kicks)
        HB_TRY(pull_back(t, forward, scores, g, err));
    point->log_density = of_data - t->theta[HB_DELTA] * point->prior_squares / 2 +
                         hb_transport_log_prior(t, v + n, g + n) + t->log_constant;
    if (kicks) {
        cblas_daxpy(n, -t->theta[HB_DELTA], Qx, 1, g, 1);
        hb_transport_adjoint(t, g);
        cblas_daxpy(t->size, 1, point->z, 1, g, 1);
    }
    return HB_OK;
}

hb_status hb_point_evaluate(hb_point *point, const hb_transport *t, hb_forward *forward, bool kicks,
                            hb_error *err)
{
    const hb_status status = evaluate(point, t, forward, kicks, err);
    if (status != HB_OK || !isfinite(point->log_density))
        point->log_density = -INFINITY;
    return status == HB_BAD_INPUT ? HB_OK : status;
}
