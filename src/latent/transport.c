/* With M the responses, and A = U^T U the precision of beta once x is integrated out,
 *
 *     T z = (R z_x - M b, b),    b = U^-1 z_beta. */
#include "latent/transport.h"

#include <cblas.h>
#include <gsl/gsl_statistics_double.h>
#include <lapacke.h>
#include <math.h>
#include <string.h>

#include "model/stand_in.h"

/* The sd of a coefficient's prior, in the units of the stand-in. */
static const double width = 10;

static size_t flat_count(const hb_transport *t)
{
    return t->coordinates->problem->flat_count;
}

static void solve_flat(const hb_transport *t, bool transposed, double *b)
{
    const size_t p = flat_count(t);
    if (p)
        cblas_dtrsv(CblasColMajor, CblasUpper, transposed ? CblasTrans : CblasNoTrans, CblasNonUnit,
                    p, t->U, p, b, 1);
}

/* x += factor M b, or b += factor M^T x. */
static void respond(const hb_transport *t, bool transposed, double factor, double *v)
{
    const size_t n = t->coordinates->size;
    cblas_dgemv(CblasColMajor, transposed ? CblasTrans : CblasNoTrans, n, flat_count(t), factor,
                t->responses, n, transposed ? v : v + n, 1, 1, transposed ? v + n : v, 1);
}

void hb_transport_apply(const hb_transport *t, double *z)
{
    t->coordinates->type->apply(t->root, false, z);
    solve_flat(t, false, z + t->coordinates->size);
    respond(t, false, -1, z);
}

void hb_transport_adjoint(const hb_transport *t, double *g)
{
    respond(t, true, -1, g);
    solve_flat(t, true, g + t->coordinates->size);
    t->coordinates->type->apply(t->root, true, g);
}

double hb_transport_log_prior(const hb_transport *t, const double *beta, double *g)
{
    const size_t p = flat_count(t);
    double sum = 0;
    for (size_t j = 0; j < p; j++) {
        double pull = 0;
        for (size_t k = 0; k < p; k++)
            pull += t->Lambda[j * p + k] * (t->centre[k] - beta[k]);
        sum -= pull * (t->centre[j] - beta[j]) / 2;
        g[j] += pull;
    }
    return sum;
}

/* out = the stand-in's log density's gradient at v, for the whitened data d, which may be NULL for
 * 0; and so out = -P v then. Without `whole`, it is in x alone. `misfit` gets W (d - fit). */
static void pull(const hb_transport *t, bool whole, const double *d, const double *v, double *out,
                 double *misfit)
{
    const hb_coordinates *c = t->coordinates;
    const size_t rows = c->G->rows, n = c->size, p = whole ? flat_count(t) : 0;
    g_autofree double *Qx = c->Q ? g_new(double, n) : NULL;
    hb_operator_apply(c->G, false, 1, v, misfit);
    cblas_dgemv(CblasColMajor, CblasNoTrans, rows, p, 1, c->rhs, rows, v + n, 1, 1, misfit, 1);
    for (size_t i = 0; i < rows; i++)
        misfit[i] =
            t->theta[HB_SIGMA] * (t->gains ? t->gains[i] : 1) * ((d ? d[i] : 0) - misfit[i]);
    hb_operator_apply(c->G, true, 1, misfit, out);
    if (Qx)
        hb_operator_apply(c->Q, false, 1, v, Qx);
    cblas_daxpy(n, -t->theta[HB_DELTA], Qx ? Qx : v, 1, out, 1);
    for (size_t j = 0; j < p; j++)
        out[n + j] = cblas_ddot(rows, c->rhs + j * rows, 1, misfit, 1) -
                     cblas_ddot(p, t->Lambda + j * p, 1, v + n, 1) +
                     (d ? cblas_ddot(p, t->Lambda + j * p, 1, t->centre, 1) : 0);
}

double hb_transport_log_evidence(const hb_transport *t)
{
    const hb_coordinates *c = t->coordinates;
    const size_t rows = c->G->rows;
    g_autofree double *g = g_new(double, t->size + rows);
    double *misfit = g + t->size;
    pull(t, true, c->rhs + flat_count(t) * rows, t->mean, g, misfit);
    if (c->Q)
        hb_operator_apply(c->Q, false, 1, t->mean, g);
    double sum = -t->theta[HB_DELTA] * cblas_ddot(c->size, t->mean, 1, c->Q ? g : t->mean, 1);
    if (!hb_likelihood_has_covariance(&t->model->likelihood))
        sum -= c->problem->noise->log_determinant;
    for (size_t i = 0; i < rows; i++) {
        const double weight = t->theta[HB_SIGMA] * (t->gains ? t->gains[i] : 1);
        sum += log(weight) - misfit[i] * misfit[i] / weight;
    }
    return sum / 2 + t->log_constant + hb_transport_log_prior(t, t->mean + c->size, g);
}

static void precondition(const hb_transport *t, bool whole, double *x)
{
    if (whole) {
        hb_transport_adjoint(t, x);
        hb_transport_apply(t, x);
    } else {
        t->coordinates->type->apply(t->root, true, x);
        t->coordinates->type->apply(t->root, false, x);
    }
}

/* Takes v to the top of that density by conjugate gradients, to within a third of an sd or for so
 * many steps. An exact root needs one, unless that is so long that its rounding shows. */
static void climb(const hb_transport *t, bool whole, const double *d, int steps, double *v)
{
    const size_t n = whole ? t->size : t->coordinates->size;
    g_autofree double *r = g_new0(double, 4 * n + t->coordinates->G->rows);
    double *z = r + n, *direction = z + n, *image = direction + n, *misfit = image + n, before = 0;
    pull(t, whole, d, v, r, misfit);
    const bool exact = !t->coordinates->type->invert;
    for (int step = 0; step < (exact ? 4 : steps); step++) {
        precondition(t, whole, memcpy(z, r, n * sizeof *z));
        const double squares = cblas_ddot(n, r, 1, z, 1);
        if (exact || !(squares > (whole ? 0.3 : 1e-20 * before))) {
            cblas_daxpy(n, 1, z, 1, v, 1);
            if (!exact || !(squares > 1e6))
                return;
            pull(t, whole, d, v, r, misfit);
            continue;
        }
        cblas_daxpby(n, 1, z, 1, step ? squares / before : 0, direction, 1);
        pull(t, whole, NULL, direction, image, misfit);
        const double length = -squares / cblas_ddot(n, direction, 1, image, 1);
        cblas_daxpy(n, length, direction, 1, v, 1);
        cblas_daxpy(n, length, image, 1, r, 1);
        before = squares;
    }
}

void hb_transport_invert(const hb_transport *t, double *v)
{
    const hb_coordinates *c = t->coordinates;
    const size_t n = c->size, p = flat_count(t);
    respond(t, false, 1, v);
    if (p)
        cblas_dtrmv(CblasColMajor, CblasUpper, CblasNoTrans, CblasNonUnit, p, t->U, p, v + n, 1);
    if (c->type->invert) {
        c->type->invert(t->root, v);
        return;
    }
    g_autofree double *image = g_new(double, n + c->G->rows); /* R^-1 = R^T P */
    pull(t, false, NULL, v, image, image + n);
    for (size_t j = 0; j < n; j++)
        v[j] = -image[j];
    c->type->apply(t->root, true, v);
}

/* A new array: the diagonal of X (X^T X)^-1 X^T. */
static double *leverages(size_t rows, size_t columns, const double *X)
{
    const size_t rank = MIN(rows, columns), room = 64 * columns;
    g_autofree double *Q = g_memdup2(X, rows * columns * sizeof *X),
                      *work = g_new(double, room + rank);
    LAPACKE_dgeqrf_work(LAPACK_COL_MAJOR, rows, columns, Q, rows, work + room, work, room);
    LAPACKE_dorgqr_work(LAPACK_COL_MAJOR, rows, rank, rank, Q, rows, work + room, work, room);
    double *h = g_new0(double, rows);
    for (size_t j = 0; j < rank; j++)
        for (size_t i = 0; i < rows; i++)
            h[i] += Q[j * rows + i] * Q[j * rows + i];
    return h;
}

/* Flat coefficients that the data cannot bound would leave the posterior improper. So their effects
 * e = X beta have a wide normal prior, which is the same however the columns are written:
 *
 *     -2 log p (width unit)^2 = (mean e - level)^2 + sum of leverage_i (e_i - mean e)^2.
 *
 * The leverages of a factor's level add up to 1, however rare it is. */
static void bound(hb_transport *t, size_t first, size_t last, const hb_predictor *predictor,
                  double unit, double level)
{
    const size_t p = flat_count(t), rows = predictor->map->rows, count = last - first;
    if (count == 0)
        return;
    const double precision = pow(width * unit, -2), *X = predictor->flat + first * rows;
    g_autofree double *h = leverages(rows, count, X), *terms = g_new(double, (rows + 1) * count);
    level -= gsl_stats_mean(predictor->offset, 1, rows);
    for (size_t j = 0; j < count; j++) {
        double *column = terms + j * (rows + 1);
        const double mean = column[rows] = gsl_stats_mean(X + j * rows, 1, rows);
        for (size_t i = 0; i < rows; i++)
            column[i] = sqrt(h[i]) * (X[j * rows + i] - mean);
        t->centre[first + j] = precision * mean * level;
    }
    cblas_dgemm(CblasColMajor, CblasTrans, CblasNoTrans, count, count, rows + 1, precision, terms,
                rows + 1, terms, rows + 1, 0, t->Lambda + first * (p + 1), p);
}

static void bound_coefficients(hb_transport *t)
{
    const hb_problem *problem = t->coordinates->problem;
    const hb_stand_in *s = &t->model->stand_in;
    const size_t p = problem->flat_count,
                 inner = problem->inner.map ? t->model->direction_count : 0;
    t->Lambda = g_new0(double, p *p + 1);
    t->centre = g_new0(double, p + 1);
    if (p == 0 || !s->values)
        return;
    if (inner)
        bound(t, 0, inner, &problem->inner, s->units[0],
              s->levels[0] + gsl_stats_mean(problem->inner.offset, 1, problem->inner.map->rows));
    bound(t, inner, p, &problem->data, s->units[1],
          problem->inner.map ? gsl_stats_mean(problem->data.offset, 1, problem->data.map->rows)
                             : s->levels[1]);
    g_autofree double *copy = g_memdup2(t->Lambda, p * p * sizeof *copy);
    if (LAPACKE_dposv_work(LAPACK_COL_MAJOR, 'U', p, 1, copy, p, t->centre, p) != 0)
        memset(t->centre, 0, p * sizeof *t->centre);
}

/* A_jk = r_j^T W r_k + delta M_j^T Q M_k + Lambda_jk with r = X - G M, in which nothing cancels. */
static hb_status factor_coefficients(hb_transport *t, const hb_transport *reference, hb_error *err)
{
    const hb_coordinates *c = t->coordinates;
    const size_t rows = c->G->rows, n = c->size, p = flat_count(t);
    t->responses = reference && c->type->invert
                       ? g_memdup2(reference->responses, (p * n + 1) * sizeof(double))
                       : g_new0(double, p *n + 1);
    t->U = g_memdup2(t->Lambda, (p * p + 1) * sizeof *t->U);
    if (p == 0)
        return HB_OK;
    g_autofree double *r = g_new(double, (p * rows)), *QM = c->Q ? g_new(double, (p * n)) : NULL;
    for (size_t j = 0; j < p; j++)
        climb(t, false, c->rhs + j * rows, reference ? 1 : 30, t->responses + j * n);
    hb_operator_apply(c->G, false, p, t->responses, r);
    for (size_t j = 0; j < p; j++)
        for (size_t i = 0; i < rows; i++)
            r[j * rows + i] =
                (c->rhs[j * rows + i] - r[j * rows + i]) * (t->gains ? sqrt(t->gains[i]) : 1);
    if (QM)
        hb_operator_apply(c->Q, false, p, t->responses, QM);
    cblas_dsyrk(CblasColMajor, CblasUpper, CblasTrans, p, rows, t->theta[HB_SIGMA], r, rows, 1,
                t->U, p);
    cblas_dgemm(CblasColMajor, CblasTrans, CblasNoTrans, p, p, n, t->theta[HB_DELTA], t->responses,
                n, QM ? QM : t->responses, n, 1, t->U, p);
    cblas_dscal(p, 1 + 1e-13, t->U, p + 1); /* Against rounding; any U leaves the density exact. */
    if (LAPACKE_dpotrf_work(LAPACK_COL_MAJOR, 'U', p, t->U, p) != 0)
        return hb_no_root(err);
    for (size_t j = 0; j < p; j++)
        t->log_constant -= log(t->U[j * (p + 1)]);
    return HB_OK;
}

static bool shares_parameters(const hb_transport *t, const hb_transport *other)
{
    bool same = other;
    for (size_t k = HB_PRECISIONS; same && k < HB_PRECISIONS + t->model->learned_count; k++)
        same = t->theta[k] == other->theta[k];
    return same;
}

static hb_status find_coordinates(hb_transport *t, const hb_root_type *type,
                                  const hb_transport *reference, const hb_transport *near,
                                  hb_error *err)
{
    const hb_transport *same = shares_parameters(t, near) ? near : reference;
    if (shares_parameters(t, same) &&
        same->coordinates->problem->stand_in == t->model->stand_in.version) {
        t->coordinates = hb_coordinates_keep(same->coordinates);
        return HB_OK;
    }
    g_autoptr(hb_problem) problem = NULL;
    HB_TRY(hb_model_at_ratios(t->model, t->theta + HB_PRECISIONS, false, &problem, err));
    return hb_coordinates_new(type, g_steal_pointer(&problem),
                              reference ? reference->coordinates : NULL, &t->coordinates, err);
}

hb_status hb_transport_new(const hb_model *model, const hb_root_type *type, const double *theta,
                           const double *weights, const hb_transport *reference,
                           const hb_transport *near, hb_transport **created, hb_error *err)
{
    g_autoptr(hb_transport) t = g_new0(hb_transport, 1);
    t->model = model;
    memcpy(t->theta, theta, sizeof t->theta);
    HB_TRY(find_coordinates(t, type, reference, near, err));
    const hb_coordinates *c = t->coordinates;
    t->size = c->size + flat_count(t);
    t->gains = hb_stand_in_gains(model, theta[HB_SIGMA], weights);
    HB_TRY(type->factor(c, theta[HB_SIGMA], t->gains, theta[HB_DELTA], &t->root, &t->log_constant,
                        err));
    t->log_constant += (c->log_determinant + c->size * log(theta[HB_DELTA])) / 2;
    bound_coefficients(t);
    HB_TRY(factor_coefficients(t, reference, err));
    t->mean =
        reference ? g_memdup2(reference->mean, t->size * sizeof *t->mean) : g_new0(double, t->size);
    for (int pass = reference ? 1 : 2; pass > 0; pass--)
        climb(t, true, c->rhs + flat_count(t) * c->G->rows, 200, t->mean);

    if (!hb_likelihood_has_covariance(&model->likelihood))
        HB_TRY(hb_model_variances(model, theta, &t->variances, err));
    else
        t->log_constant -= c->problem->noise->log_determinant / 2;
    t->weights = g_memdup2(weights, weights ? model->data.count * sizeof *weights : 0);
    t->observed = hb_observed_at(&model->likelihood, &model->data, theta, t->variances, t->weights);
    *created = g_steal_pointer(&t);
    return HB_OK;
}

void hb_transport_free(hb_transport *t)
{
    if (!t)
        return;
    if (t->root)
        t->coordinates->type->destroy(t->root);
    hb_coordinates_release(t->coordinates);
    hb_observed_clear(&t->observed);
    double *arrays[] = {t->mean,      t->variances, t->gains,  t->weights,
                        t->responses, t->U,         t->Lambda, t->centre};
    for (size_t k = 0; k < G_N_ELEMENTS(arrays); k++)
        g_free(arrays[k]);
    g_free(t);
}
