#include "sampler/laplace.h"

#include <cblas.h>
#include <lapacke.h>
#include <math.h>
#include <string.h>

#include "base/parallel.h"
#include "solver/ordering.h"

enum { MOST = HB_MOST_COORDINATES, MOST_STEPS = 60 };

static const double least_conditionals = 2000, rough_seconds = 0.004, dear_seconds = 0.4;
static const double longest_step = 2; /* In any coordinate; a vague prior is about as wide. */

static double solver_seconds(const hb_models *models)
{
    return models->integral_seconds * models->share;
}

hb_laplace hb_laplace_rough(const hb_models *models, const hb_progress *progress)
{
    hb_laplace fit = {*models, progress, hb_target_of(models, progress).size, hb_target_solve,
                      .mode.log_density = -INFINITY};
    const double data = models->problem->data.map->rows,
                 conditionals = CLAMP(data * rough_seconds / models->integral_seconds,
                                      least_conditionals, HB_VERY_MANY_SITES);
    fit.models.share = models->tune ? fmin(conditionals / data, 1) : 1;
    hb_fail(&fit.obstacle, HB_NOWHERE, "there is no start that the hyperpriors allow");
    return fit;
}

typedef struct {
    hb_laplace *fit;
    hb_hyperstate *states;
    const int64_t *seed;
    size_t first;
} batch;

static hb_status evaluate_one(void *context, size_t i, G_GNUC_UNUSED int thread, hb_error *err)
{
    const batch *b = context;
    const hb_models *models = &b->fit->models;
    hb_hyperstate *state = &b->states[i];
    double key[MOST + 1] = {b->seed ? -1.0 : models->share + b->fit->preliminary};
    memcpy(key + 1, state->x, (models->count + 1) * sizeof *key);
    const hb_memo memo = {"laplace", models->count + 2, key, state, sizeof *state};
    if (hb_progress_recall(b->fit->progress, memo))
        return HB_OK;
    HB_TRY(hb_progress_check(b->fit->progress, b->seed ? "sampling" : "climbing", 0, err));
    hb_rng rng = hb_rng_stream(b->seed ? *b->seed : 0, HB_STREAM_CHAIN, 1 + b->first + i);
    state->log_density = -INFINITY;
    const hb_status status = b->fit->solve(models, state->x, b->seed ? &rng : NULL,
                                           &state->log_density, &state->log_sigma, err);
    if (status == HB_OK)
        hb_progress_remember(b->fit->progress, memo);
    if (status == HB_BAD_INPUT && i == 0)
        b->fit->obstacle = *err;
    return status == HB_BAD_INPUT ? HB_OK : status;
}

hb_status hb_laplace_evaluate(hb_laplace *fit, size_t count, hb_hyperstate *states,
                              const int64_t *seed, size_t first, hb_error *err)
{
    fit->seconds += count * solver_seconds(&fit->models);
    return hb_in_parallel(count, fit->models.threads, evaluate_one,
                          &(batch){fit, states, seed, first}, err);
}

hb_status hb_laplace_try(hb_laplace *fit, const double *x, hb_error *err)
{
    hb_hyperstate state = {0};
    memcpy(state.x, x, (fit->models.count + 1) * sizeof *x);
    HB_TRY(hb_laplace_evaluate(fit, 1, &state, NULL, 0, err));
    if (state.log_density == -INFINITY && !isnan(x[fit->models.count])) {
        state.x[fit->models.count] = NAN;
        HB_TRY(hb_laplace_evaluate(fit, 1, &state, NULL, 0, err));
    }
    if (state.log_density > fit->mode.log_density)
        fit->mode = state;
    return HB_OK;
}

hb_status hb_laplace_try_usual(hb_laplace *fit, hb_error *err)
{
    const hb_models *models = &fit->models;
    for (int offset = -2; offset <= 1; offset++) {
        double x[MOST];
        for (size_t d = 0; d < models->count; d++) {
            const hb_extent extent = hb_learned_extent(&models->learned[d]);
            x[d] = extent.centre + offset * fmin(extent.width, 1);
        }
        x[models->count] = NAN;
        HB_TRY(hb_laplace_try(fit, x, err));
    }
    return HB_OK;
}

static hb_hyperstate beside(const hb_laplace *fit, hb_hyperstate from, const double *direction,
                            double distance)
{
    cblas_daxpy(fit->size, distance, direction, 1, from.x, 1);
    return from;
}

/* Where the model ends, the density is taken to fall at least as a normal one does. */
static double rise(const hb_laplace *fit, const hb_hyperstate *state, double squared_distance)
{
    const double change = state->log_density - fit->mode.log_density;
    return isfinite(change) ? change : -squared_distance;
}

static double largest(const hb_laplace *fit, const double *direction)
{
    return fabs(direction[cblas_idamax(fit->size, direction, 1)]);
}

/* Sets sigma_slopes from the changes of log sigma along the axes. */
static void set_sigma_slopes(hb_laplace *fit, double *changes)
{
    double axes[MOST][MOST];
    memcpy(axes, fit->axes, sizeof axes);
    if (LAPACKE_dgesv(LAPACK_ROW_MAJOR, fit->size, 1, axes[0], MOST, (int[MOST]){0}, changes, 1) ==
        0)
        memcpy(fit->sigma_slopes, changes, fit->size * sizeof *changes);
}

/* Finds the Hessian in the axes by differences, all of it or its diagonal, and makes the axes its
 * eigenvectors, of one sd each. *misfit is the most by which one was wrong, as a factor. */
static hb_status fit_axes(hb_laplace *fit, bool whole, double *misfit, hb_error *err)
{
    const size_t n = fit->size;
    const double h = 0.5;
    hb_hyperstate at[MOST * (MOST + 3) / 2], *pair = at + 2 * n;
    *misfit = 0;
    for (size_t j = 0; j < n; j++) {
        at[j] = beside(fit, fit->mode, fit->axes[j], h);
        at[n + j] = beside(fit, fit->mode, fit->axes[j], -h);
        for (size_t k = 0; whole && k < j; k++)
            *pair++ = beside(fit, at[j], fit->axes[k], h);
    }
    HB_TRY(hb_laplace_evaluate(fit, pair - at, at, NULL, 0, err));
    double H[MOST][MOST] = {0}, curvatures[MOST], changes[MOST], axes[MOST][MOST] = {0};
    pair = at + 2 * n;
    for (size_t j = 0; j < n; j++) {
        const bool inside = isfinite(at[j].log_density + at[n + j].log_density);
        H[j][j] = -(rise(fit, &at[j], h * h) + rise(fit, &at[n + j], h * h)) / (h * h);
        changes[j] = inside ? (at[j].log_sigma - at[n + j].log_sigma) / (2 * h) : 0;
        for (size_t k = 0; whole && k < j; k++, pair++) {
            const double mixed =
                pair->log_density - at[j].log_density - at[k].log_density + fit->mode.log_density;
            H[j][k] = H[k][j] = isfinite(mixed) ? -mixed / (h * h) : 0;
        }
    }
    set_sigma_slopes(fit, changes);
    if (LAPACKE_dsyev(LAPACK_COL_MAJOR, 'V', 'L', n, H[0], MOST, curvatures) != 0)
        return hb_fail(err, HB_NOWHERE, "the posterior's curvature is not finite");
    for (size_t j = 0; j < n; j++) {
        cblas_dgemv(CblasRowMajor, CblasTrans, n, n, 1, fit->axes[0], MOST, H[j], 1, 0, axes[j], 1);
        const double factor =
            fmin(1 / sqrt(fmax(curvatures[j], 0.04)), longest_step / largest(fit, axes[j]));
        cblas_dscal(n, factor, axes[j], 1);
        *misfit = fmax(*misfit, fmax(factor, 1 / factor));
    }
    memcpy(fit->axes, axes, sizeof axes);
    return HB_OK;
}

/* Along the axes, by forward differences less the bias that a curvature of 1 gives them. */
static hb_status find_gradient(hb_laplace *fit, double *gradient, hb_error *err)
{
    const double h = 0.01;
    hb_hyperstate at[MOST];
    for (size_t j = 0; j < fit->size; j++)
        at[j] = beside(fit, fit->mode, fit->axes[j], h);
    HB_TRY(hb_laplace_evaluate(fit, fit->size, at, NULL, 0, err));
    for (size_t j = 0; j < fit->size; j++)
        gradient[j] = rise(fit, &at[j], h * h / 2) / h + h / 2;
    return HB_OK;
}

/* Moves by *length times `step`, along which the log density starts with that slope; by 0 if it
 * never rises. */
static hb_status search_line(hb_laplace *fit, const double *step, double slope, double *length,
                             hb_error *err)
{
    const hb_hyperstate from = fit->mode;
    const double most = longest_step / largest(fit, step);
    *length = 0;
    double t = fmin(1, most);
    for (int tries = 0; tries < 8; tries++) {
        hb_hyperstate next = beside(fit, from, step, t);
        HB_TRY(hb_laplace_evaluate(fit, 1, &next, NULL, 0, err));
        const double kept = (next.log_density - from.log_density) / (t * slope);
        const bool higher = next.log_density > fit->mode.log_density;
        if (higher) {
            fit->mode = next;
            *length = t;
        }
        if (*length > 0 && !(higher && kept > 0.8 && t < most))
            break;
        t = higher ? fmin(3 * t, most) : t * fmax(0.5 / (1 - kept), 0.2); /* A parabola's top. */
    }
    return HB_OK;
}

/* BFGS in product form. For the step s and the fall y of the gradient, both in the axes, axis j
 * gains w_j times the step, where w = s / sqrt(s.s s.y) - y / s.y. If the axes are `trusted`, a
 * step that rises as they foretell is the last, if it is short or another would be dear. */
static hb_status ascend(hb_laplace *fit, bool trusted, double floor, hb_error *err)
{
    const size_t n = fit->size;
    const double enough = 0.03 / fit->models.share;
    double gradient[MOST], s[MOST], step[MOST];
    HB_TRY(find_gradient(fit, gradient, err));
    for (size_t k = 0; k < MOST_STEPS; k++) {
        const double slope = cblas_ddot(n, gradient, 1, gradient, 1),
                     before = fit->mode.log_density;
        if (slope / 2 < enough || (k > n && before + 10 * slope < floor))
            break;
        cblas_dgemv(CblasRowMajor, CblasTrans, n, n, 1, fit->axes[0], MOST, gradient, 1, 0, step,
                    1);
        double length;
        HB_TRY(search_line(fit, step, slope, &length, err));
        const double surprise = fit->mode.log_density - before - slope / 2;
        const bool foretold = length == 1 && surprise * surprise < 10 * enough * slope / n;
        if (length == 0 ||
            (trusted && foretold &&
             (slope < 100 * enough || n * solver_seconds(&fit->models) > dear_seconds)))
            break;
        memcpy(s, gradient, sizeof s); /* The step is `length` times it. */
        HB_TRY(find_gradient(fit, gradient, err));
        const double ahead = cblas_ddot(n, s, 1, gradient, 1), sy = slope - ahead;
        for (size_t j = 0; sy > 0.02 * slope * fmin(length, 1) && j < n; j++) {
            const double w = s[j] * sqrt(length / (slope * sy)) - (s[j] - gradient[j]) / sy;
            cblas_daxpy(n, w, step, 1, fit->axes[j], 1);
            gradient[j] += w * ahead;
        }
    }
    return HB_OK;
}

/* Newton's method, until the Hessian is that of the mode. */
static hb_status settle(hb_laplace *fit, double floor, hb_error *err)
{
    for (int round = 0; round < 4 && fit->mode.log_density > floor; round++) {
        double before = fit->mode.log_density, misfit = 0;
        HB_TRY(fit_axes(fit, true, &misfit, err));
        HB_TRY(ascend(fit, true, floor, err));
        if (misfit < 3 && fit->mode.log_density < before + 0.5 / fit->models.share)
            break;
    }
    return HB_OK;
}

hb_status hb_laplace_climb(hb_laplace *fit, double floor, hb_error *err)
{
    if (fit->mode.log_density == -INFINITY)
        return (*err = fit->obstacle).status;
    if (fit->size == 0)
        return HB_OK;
    memset(fit->axes, 0, sizeof fit->axes);
    for (size_t j = 0; j < fit->size; j++)
        fit->axes[j][j] = 0.4;
    HB_TRY(fit_axes(fit, false, &(double){0}, err));
    if (fit->warm && fit->models.share < 1)
        return fit_axes(fit, true, &(double){0}, err);
    HB_TRY(ascend(fit, false, floor, err));
    return settle(fit, floor, err);
}

/* The share grows sixfold at a time, and the Hessian is found anew while that is cheap. */
hb_status hb_laplace_finish(hb_laplace *fit, hb_error *err)
{
    hb_models *models = &fit->models;
    while (models->share < 1) {
        models->share = models->share < 1.0 / 12 ? 6 * models->share : 1;
        HB_TRY(hb_laplace_evaluate(fit, 1, &fit->mode, NULL, 0, err));
        if (fit->mode.log_density == -INFINITY)
            return (*err = fit->obstacle).status;
        HB_TRY(ascend(fit, true, -INFINITY, err));
        const double hessian = fit->size * (fit->size + 3.0) / 2 * solver_seconds(models);
        if (fit->size && hessian < 3 * dear_seconds)
            HB_TRY(hessian < dear_seconds ? settle(fit, -INFINITY, err)
                                          : fit_axes(fit, true, &(double){0}, err));
    }
    return HB_OK;
}

/* log p(mode) + (size / 2) log 2 pi + log |det axes| */
double hb_laplace_log_evidence(const hb_laplace *fit)
{
    double axes[MOST][MOST], sum = fit->mode.log_density + fit->size * log(2 * G_PI) / 2;
    memcpy(axes, fit->axes, sizeof axes);
    LAPACKE_dgetrf(LAPACK_COL_MAJOR, fit->size, fit->size, axes[0], MOST, (int[MOST]){0});
    for (size_t j = 0; j < fit->size; j++)
        sum += log(fabs(axes[j][j]));
    return sum;
}
