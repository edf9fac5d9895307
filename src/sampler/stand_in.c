#include "sampler/stand_in.h"

#include <cblas.h>
#include <math.h>
#include <string.h>

#include "model/stand_in.h"
#include "sampler/sampler.h"

enum { MOST_ROUNDS = 30, MOST_STEPS = 12, FEW = 2000 };

/* A mode at a hyperprior's limit would stop the climb and mislead the proposal. So the log l of a
 * precision that lies between L and U has a coordinate without limits, which is l far from both:
 *
 *     x = l + log(1 - e^(L - l)) - log(1 - e^(l - U)).
 *
 * These are L and U, for an entry of theta. Those of a ratio move with its unit. */
static hb_extent limits(const hb_models *models, const double *theta, size_t k)
{
    if (k < HB_PRECISIONS)
        return hb_precision_prior_extent(&models->model->precisions[k]);
    const hb_learned *learned = &models->learned[k - HB_PRECISIONS];
    if (!hb_learned_is_relative(learned))
        return (hb_extent){-INFINITY, INFINITY};
    const hb_extent own = hb_precision_prior_extent(
        &(hb_precision_prior){.law = learned->law, .power = learned->power});
    return (hb_extent){own.lower - log(theta[learned->unit]),
                       own.upper - log(theta[learned->unit])};
}

void hb_fit_theta(const hb_fit *fit, const double *x, double *theta)
{
    for (size_t j = 0; j < fit->size; j++) {
        const size_t k = fit->entries[j];
        const hb_extent e = limits(fit->models, theta, k);
        const double l = x[j] + log1p(exp(e.lower - x[j])) - log1p(exp(x[j] - e.upper));
        theta[k] = k < HB_PRECISIONS
                       ? exp(l)
                       : hb_learned_value(&fit->models->learned[k - HB_PRECISIONS], l);
    }
}

static double coordinate(const hb_models *models, const double *theta, size_t k)
{
    return k < HB_PRECISIONS ? log(theta[k])
                             : hb_learned_coordinate(&models->learned[k - HB_PRECISIONS], theta[k]);
}

void hb_fit_coordinates(const hb_fit *fit, const double *theta, double *x)
{
    for (size_t j = 0; j < fit->size; j++) {
        const hb_extent e = limits(fit->models, theta, fit->entries[j]);
        const double l = coordinate(fit->models, theta, fit->entries[j]);
        x[j] = l + log(-expm1(e.lower - l)) - log(-expm1(l - e.upper));
    }
}

/* The sum of log dl / dx. */
static double log_jacobian(const hb_fit *fit, const double *theta)
{
    double sum = 0;
    for (size_t j = 0; j < fit->size; j++) {
        const hb_extent e = limits(fit->models, theta, fit->entries[j]);
        const double l = coordinate(fit->models, theta, fit->entries[j]);
        if (!(l > e.lower && l < e.upper))
            return -INFINITY;
        sum -= log(1 / expm1(e.upper - l) - 1 / expm1(e.lower - l));
    }
    return sum;
}

hb_status hb_fit_transport(const hb_fit *fit, const double *theta, const double *weights,
                           const hb_transport *near, hb_transport **transport, double *log_prior,
                           hb_error *err)
{
    const hb_models *models = fit->models;
    double x[HB_MAX_THETA];
    bool finite = true;
    for (size_t k = 0; k < HB_PRECISIONS + models->count; k++)
        finite &= isfinite(x[k < HB_PRECISIONS ? models->count + k : k - HB_PRECISIONS] =
                               coordinate(models, theta, k));
    g_autoptr(hb_transport) made = NULL;
    err->status = HB_OK;
    const hb_status status = !finite ? HB_BAD_INPUT
                                     : hb_transport_new(models->model, models->root, theta, weights,
                                                        fit->reference, near, &made, err);
    *log_prior =
        made ? hb_models_log_prior(models, made->coordinates->problem, x) + log_jacobian(fit, theta)
             : -INFINITY;
    *transport = *log_prior > -INFINITY ? g_steal_pointer(&made) : NULL;
    return status == HB_BAD_INPUT ? HB_OK : status;
}

/* Where the stand-in is an average over the posterior, so is the density that is climbed: a bound
 * on the evidence, from a few fixed pairs z and -z. Elsewhere it is the stand-in's own evidence. */
static hb_status find_height(const hb_models *models, double *x, G_GNUC_UNUSED hb_rng *unused,
                             double *height, double *log_sigma, hb_error *err)
{
    const hb_fit *fit = models->context;
    double theta[HB_MAX_THETA];
    hb_fit_theta(fit, x, memcpy(theta, fit->reference->theta, sizeof theta));
    *log_sigma = log(theta[HB_SIGMA]);
    g_autoptr(hb_transport) t = NULL;
    HB_TRY(hb_fit_transport(fit, theta, NULL, NULL, &t, height, err));
    if (!t)
        return HB_OK;
    if (hb_model_is_nonlinear(t->model) || !t->observed.shifts) {
        *height += hb_transport_log_evidence(t);
        return HB_OK;
    }
    g_auto(hb_point) point = hb_point_new(t);
    hb_rng rng = hb_rng_stream(0, HB_STREAM_PROBES, 1);
    const int pairs = t->size > FEW ? 1 : t->size > 100 ? 4 : 12;
    for (int k = 0; k < 2 * pairs; k++) {
        if (k % 2)
            cblas_dscal(t->size, -1, point.z, 1);
        else
            hb_rng_normals(&rng, t->size, point.z);
        HB_TRY(hb_point_evaluate(&point, t, &(hb_forward){0}, false, err));
        *height +=
            (point.log_density + cblas_ddot(t->size, point.z, 1, point.z, 1) / 2) / (2 * pairs);
    }
    return HB_OK;
}

/* The stand-in's posterior means, and its sds from fixed probes. */
static hb_working_point posterior_of(const hb_transport *t)
{
    const hb_problem *problem = t->coordinates->problem;
    const size_t rows = problem->data.map->rows,
                 size = problem->inner.map ? problem->inner.map->rows : 0;
    hb_working_point point = {g_new(double, size), g_new0(double, size), g_new(double, rows),
                              g_new0(double, rows)};
    hb_linear_parts(t, t->mean, true, point.f, point.effects);
    g_autofree double *z = g_new(double, t->size + size + 2 * rows);
    double *f = z + t->size, *eta = f + size, *response = eta + rows;
    hb_rng rng = hb_rng_stream(0, HB_STREAM_PROBES, 2);
    const int probes = t->size > FEW ? 32 : 96;
    for (int probe = 0; probe < probes; probe++) {
        hb_rng_normals(&rng, t->size, z);
        hb_transport_apply(t, z);
        hb_linear_parts(t, z, false, f, eta);
        if (size)
            hb_operator_apply(t->model->stand_in.J, false, 1, f, response);
        for (size_t j = 0; j < size; j++)
            point.f_sds[j] += f[j] * f[j] / probes;
        for (size_t i = 0; i < rows; i++)
            point.eta_sds[i] += pow(eta[i] + (size ? response[i] : 0), 2) / probes;
    }
    for (size_t j = 0; j < size; j++)
        point.f_sds[j] = sqrt(point.f_sds[j]);
    for (size_t i = 0; i < rows; i++)
        point.eta_sds[i] = sqrt(point.eta_sds[i]);
    return point;
}

/* `afresh` also orders the sites anew, under the kernel's present shape. */
static hb_status refer_to(hb_fit *fit, const double *theta, bool afresh, hb_error *err)
{
    hb_transport *next = NULL;
    HB_TRY(hb_transport_new(fit->models->model, fit->models->root, theta, NULL,
                            afresh ? NULL : fit->reference, NULL, &next, err));
    hb_transport_free(fit->reference);
    fit->reference = next;
    return HB_OK;
}

/* Sets *settled if its first step was already small. */
static hb_status settle(hb_fit *fit, const hb_progress *progress, bool *settled, hb_error *err)
{
    hb_model *model = fit->models->model;
    double theta[HB_MAX_THETA];
    memcpy(theta, fit->reference->theta, sizeof theta);
    *settled = true;
    for (int step = 0; step < MOST_STEPS && !hb_model_is_gaussian(model); step++) {
        HB_TRY(hb_progress_check(progress, "fitting", 0, err));
        g_auto(hb_working_point) point = posterior_of(fit->reference);
        double distance;
        HB_TRY(hb_stand_in_advance(model, theta, &point, &distance, err));
        HB_TRY(refer_to(fit, theta, false, err));
        if (distance < 0.3 + 1e-3 * model->data.count)
            break;
        *settled = false;
    }
    return HB_OK;
}

/* Sets *rise to what the climb gains. */
static hb_status climb(hb_fit *fit, bool afresh, double *rise, hb_error *err)
{
    hb_laplace *laplace = &fit->laplace;
    double x[HB_MOST_COORDINATES] = {0}, theta[HB_MAX_THETA];
    hb_fit_coordinates(fit, memcpy(theta, fit->reference->theta, sizeof theta), x);
    laplace->mode.log_density = -INFINITY;
    HB_TRY(hb_laplace_try(laplace, x, err));
    const double before = laplace->mode.log_density;
    HB_TRY(hb_laplace_climb(laplace, -INFINITY, err));
    *rise = laplace->mode.log_density - before;
    hb_fit_theta(fit, laplace->mode.x, theta);
    return refer_to(fit, theta, afresh, err);
}

static hb_status begin(hb_fit *fit, const double *start, double *theta, hb_error *err)
{
    const hb_models *models = fit->models;
    const hb_model *model = models->model;
    for (size_t k = 0; k < HB_PRECISIONS + models->count; k++) {
        if (k < HB_PRECISIONS) {
            const hb_precision_prior *prior = &model->precisions[k];
            const bool known = hb_precision_prior_known(prior);
            theta[k] = known ? pow(prior->law.a, 1 / prior->power)
                             : exp(hb_precision_prior_extent(prior).centre);
            fit->entries[fit->size] = k;
            fit->size += !known;
            continue;
        }
        const hb_learned *learned = &models->learned[k - HB_PRECISIONS];
        theta[k] = hb_learned_value(learned, start ? start[k - HB_PRECISIONS]
                                                   : hb_learned_extent(learned).centre);
        fit->entries[fit->size] = k;
        fit->size += k != model->likelihood.degrees.entry;
    }
    if (fit->size > HB_MOST_COORDINATES) {
        hb_reject(err, HB_NOWHERE, "at most %d hyperparameters can be learned here",
                  HB_MOST_COORDINATES);
        return hb_hint(err, "give one of them a number");
    }
    fit->laplace = (hb_laplace){
        {.count = MAX(fit->size, 1) - 1, .threads = models->threads, .context = fit, .share = 1},
        .size = fit->size,
        .solve = find_height};
    hb_fail(&fit->laplace.obstacle, HB_NOWHERE, "the data rule out the start of the sampler");
    return HB_OK;
}

hb_status hb_fit_stand_in(const hb_models *models, const double *start, const hb_progress *progress,
                          hb_fit *fit, hb_error *err)
{
    *fit = (hb_fit){models};
    double theta[HB_MAX_THETA] = {0}, rise = INFINITY;
    HB_TRY(begin(fit, start, theta, err));
    HB_TRY(refer_to(fit, theta, true, err));
    for (int round = 0; round < MOST_ROUNDS; round++) {
        bool settled;
        HB_TRY(settle(fit, progress, &settled, err));
        if (rise < (settled ? 2 : 0.3))
            break;
        HB_TRY(climb(fit, round < 2 && models->root->conditional, &rise, err));
    }
    return HB_OK;
}

void hb_fit_clear(hb_fit *fit)
{
    g_clear_pointer(&fit->reference, hb_transport_free);
}
