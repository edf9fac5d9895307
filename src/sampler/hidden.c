#include "sampler/hidden.h"

#include <cblas.h>
#include <lapacke.h>
#include <math.h>
#include <string.h>

#include "sampler/update.h"

/* The line v + (c - 1) d, on which delta is its first value over c^2. */
typedef struct {
    const hb_transport *transport;
    const double *v, *d;
    double log_delta, hidden;
    double squares[3]; /* x^T Q x, x^T Q d and d^T Q d */
} line;

static double stretch(const line *l, double log_delta)
{
    return exp((l->log_delta - log_delta) / 2) - 1;
}

/* The prior's, times the Jacobian c^hidden. */
static double log_density(const void *context, double log_delta)
{
    const line *l = context;
    const size_t n = l->transport->coordinates->size, p = l->transport->size - n;
    const double s = stretch(l, log_delta), *q = l->squares;
    g_autofree double *beta = g_new0(double, 2 * p + 1);
    for (size_t j = 0; j < p; j++)
        beta[j] = l->v[n + j] + s * l->d[n + j];
    return (n - l->hidden) * log_delta / 2 -
           exp(log_delta) * (q[0] + 2 * s * q[1] + s * s * q[2]) / 2 +
           hb_transport_log_prior(l->transport, beta, beta + p);
}

/* The change d of v that changes w by `change`, which is overwritten. In white coordinates that is
 * R^T Q change, and the flat directions take what is left. Returns false if they cannot. */
static bool find_direction(const hb_transport *t, double *change, double *d)
{
    const hb_coordinates *c = t->coordinates;
    const size_t nodes = c->basis->rows, p = t->model->direction_count;
    if (c->Q)
        return memcpy(d, change, nodes * sizeof *d);
    g_auto(hb_precision) precision = c->problem->prior->precision(c->problem->prior);
    g_autofree double *w = g_new(double, nodes),
                      *flat = g_memdup2(c->problem->inner.flat, nodes * p * sizeof *flat);
    const double size = cblas_dnrm2(nodes, change, 1);
    hb_operator_apply(precision.Q, false, 1, change, w);
    hb_operator_apply(c->basis, true, 1, w, d);
    hb_operator_apply(c->basis, false, 1, d, w);
    cblas_daxpy(nodes, -1, w, 1, change, 1);
    if (p && LAPACKE_dgels(LAPACK_COL_MAJOR, 'N', nodes, p, 1, flat, nodes, change, nodes) != 0)
        return false;
    memcpy(d + c->size, change, p * sizeof *d);
    return cblas_dnrm2(nodes - p, change + p, 1) < 1e-9 * size;
}

static bool applies(const hb_transport *t)
{
    const hb_model *model = t->model;
    const hb_problem *problem = t->coordinates->problem;
    return model->prior.nonnegative && !model->prior.transform.formula && !model->groups->len &&
           !hb_model_is_scaled(model) && problem->prior->precision &&
           hb_model_inner_places(model, &model->data) == &model->domain->nodes &&
           !hb_precision_prior_known(&problem->delta);
}

void hb_rescale_hidden(const hb_transport *t, double *v, double *delta, hb_rng *rng)
{
    if (!applies(t))
        return;
    const hb_coordinates *c = t->coordinates;
    const size_t n = c->size, nodes = c->basis->rows;
    g_autofree double *w = g_new(double, nodes + c->G->rows), *d = g_new0(double, t->size),
                      *Qx = g_new(double, n);
    line l = {t, v, d, log(*delta)};
    hb_linear_parts(t, v, true, w, w + nodes);
    for (size_t j = 0; j < nodes; j++)
        l.hidden += (w[j] = fmin(w[j], 0)) < 0;
    if (!find_direction(t, w, d))
        return;
    for (int k = 0; k < 3; k++) {
        const double *right = k ? d : v;
        if (c->Q)
            hb_operator_apply(c->Q, false, 1, right, Qx);
        l.squares[k] = cblas_ddot(n, k < 2 ? v : d, 1, c->Q ? Qx : right, 1);
    }
    *delta = hb_update_by_slice(&c->problem->delta, *delta, log_density, &l,
                                2 / sqrt(1 + nodes - l.hidden), rng);
    cblas_daxpy(t->size, stretch(&l, log(*delta)), d, 1, v, 1);
}
