#include "sampler/target.h"

#include <math.h>
#include <omp.h>

#include "base/golden.h"
#include "model/covariance.h"
#include "sampler/exact.h"

enum { COLUMNS = 4, ROWS = HB_FEATURES / (COLUMNS + 4) };

hb_status hb_target_solve(const hb_models *models, double *x, hb_rng *rng, double *log_density,
                          double *log_sigma, hb_error *err)
{
    g_autoptr(hb_solver) built = NULL;
    /* A lone solver has the threads to itself, and a slow one of Vecchia's can use them. */
    const bool slow = models->tune && models->integral_seconds * models->share > 0.005;
    const int threads = slow && !omp_in_parallel() ? models->threads : 1;
    if (!models->fixed)
        HB_TRY(hb_models_solver(models, x, HB_ONE_LAMBDA, threads, &built, err));
    const hb_solver *solver = built ? built : models->fixed;
    double lower, upper, f, g, *t = &x[models->count];
    HB_TRY(hb_exact_range(solver, &lower, &upper, err));
    if (isnan(*t))
        *t = CLAMP(log(solver->traits.typical) - 2, lower + fmin(1, (upper - lower) / 4),
                   upper - fmin(1, (upper - lower) / 4));
    if (*t < lower || *t > upper)
        return HB_OK;
    HB_TRY(hb_exact_integrate(solver, built ? 0 : omp_get_thread_num(), *t, &f, &g, err));

    *log_density =
        hb_joint_weigh(solver, *t, f, rng, log_sigma) - g / 2 + hb_exact_log_constant(solver);
    for (size_t d = 0; d < models->count; d++)
        *log_density += hb_learned_log_density(&models->learned[d], x[d]);
    return HB_OK;
}

static hb_status log_density(const void *models, double *x, double *value, hb_error *err)
{
    return hb_target_solve(models, x, NULL, value, &(double){0}, err);
}

/* Appends up to ROWS of the values. */
static double *append_sample(double *next, size_t count, const double *values)
{
    for (size_t i = 0; i < MIN(count, ROWS); i++)
        next[i] = values[count <= ROWS ? i : hb_golden_pick(count, 0, i)];
    return next + ROWS;
}

/* A sample of the law of the data: of their mean, their flat directions, the noise, and some
 * columns of the signal's covariance. */
static hb_status features(const void *context, const double *x, double *next, hb_error *err)
{
    g_autoptr(hb_problem) problem = NULL;
    HB_TRY(hb_models_problem(context, x, &problem, err));
    const hb_predictor *data = &problem->data;
    const hb_gaussian *prior = problem->prior;
    const size_t rows = data->map->rows;
    g_autofree double *column = g_new0(double, rows), *unit = g_new0(double, rows);
    for (size_t i = 0; i < problem->flat_count * rows; i++)
        column[i % rows] += data->flat[i];
    next = append_sample(next, rows, column);
    next = append_sample(next, rows, data->offset);
    next = append_sample(next, rows, problem->noise->variances);
    unit[0] = 1;
    hb_operator_apply(problem->noise->colour, false, 1, unit, column);
    next = append_sample(next, rows, column);
    for (size_t j = 0; prior->kernel && j < COLUMNS; j++) {
        hb_covariance_block(prior->kernel, data, data, j * (rows - 1) / (COLUMNS - 1), 1, column);
        next = append_sample(next, rows, column);
    }
    if (!prior->kernel) {
        g_autoptr(hb_operator) HR = hb_operator_product(data->map, prior->root);
        g_autofree double *white = g_new(double, HR->columns);
        hb_operator_apply(HR, true, 1, unit, white);
        hb_operator_apply(HR, false, 1, white, column);
        append_sample(next, rows, column);
    }
    return HB_OK;
}

hb_target hb_target_of(const hb_models *models, const hb_progress *progress)
{
    const bool t_known = hb_precision_prior_known(&models->problem->sigma) &&
                         hb_precision_prior_known(&models->problem->delta);
    return (hb_target){.size = models->count + !t_known,
                       .count = models->count,
                       .learned = models->learned,
                       .log_density = log_density,
                       .features = features,
                       .context = models,
                       .most_points = (size_t)CLAMP(100 / models->seconds, 2048, 16384),
                       .threads = models->threads,
                       .stage = {progress, "searching", 0}};
}

/* There is about a scan for each coordinate, with 400 evaluations for its climbs. */
hb_status hb_target_add_seconds(const hb_models *models, bool lattice, double *seconds,
                                hb_error *err)
{
    const hb_target target = hb_target_of(models, NULL);
    hb_search_effort effort;
    HB_TRY(hb_search_forecast(&target, &effort, err));
    const double evaluations = (models->count + 1.0) * (effort.points + 400.0 * effort.axes),
                 nodes = !lattice || effort.axes == 0 ? 0
                         : models->count == 1         ? 100
                                                      : 600,
                 rows = models->problem->data.map->rows,
                 matrix = models->problem->prior->kernel ? 5e-9 * rows * rows : 1e-7 * rows;
    *seconds += evaluations * (2e-5 + matrix + models->seconds / 2) +
                nodes * (2e-3 + matrix + 2 * models->seconds);
    return HB_OK;
}
