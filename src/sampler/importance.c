/* Adaptive importance sampling about one mode, with u integrated out. The first proposal is
 * Laplace's approximation, with Student tails, and each later one has the moments found so far. All
 * points are weighed against the mixture of all proposals (Cornuet et al. 2012).
 *
 * On very many data only a few solvers can be afforded, and the posterior is nearly normal. The
 * draws then come from Laplace's approximation, and those few measure its error. */
#include <cblas.h>
#include <math.h>
#include <string.h>

#include "sampler/laplace.h"
#include "sampler/proposal.h"
#include "sampler/sampler.h"

enum { MOST = HB_MOST_COORDINATES, CHECKS = 6, ROUND = 100, MOST_ROUNDS = 12 };

/* For each draw that is asked for: the effective points that are wanted, and the time allowed. */
static const double points_a_draw = 0.1, seconds_a_draw = 4e-4;
/* The error in Laplace's log density under which its draws will do, where points are dear. */
static const double small_error = 0.5;
/* Fewer effective points than this get more time, and then another sampler if one is this quick. */
static const double few_points = 40, fallback_seconds = 120;
/* So does a lower share of effective points: the proposal is then unlike the posterior. */
static const double least_yield = 0.06;

typedef struct {
    hb_laplace fit;
    const hb_sampling *sampling;
    hb_rng rng;
    size_t count;
    hb_proposal proposals; /* One for each round, whose weight is its number of points. */
    hb_hyperstate *points, mean;
    double *weights; /* They sum to 1. */
    double effective, log_evidence;
} population;

/* Without a start, from the highest of the modes that a search or a few points suggest. */
static hb_status find_mode(hb_laplace *fit, const hb_sampling *sampling, hb_error *err)
{
    const hb_models *models = &fit->models;
    if (sampling->start_point) {
        HB_TRY(hb_laplace_try(fit, sampling->start_point, err));
        fit->warm = fit->mode.log_density > -INFINITY;
    } else {
        const hb_target target = hb_target_of(models, sampling->progress);
        g_auto(hb_search) search = {0};
        HB_TRY(hb_search_modes(&target, &search, err));
        if (search.modes->len)
            HB_TRY(hb_laplace_try(fit, g_array_index(search.modes, hb_mode, 0).x, err));
    }
    if (fit->mode.log_density == -INFINITY)
        HB_TRY(hb_laplace_try_usual(fit, err));
    HB_TRY(hb_laplace_climb(fit, -INFINITY, err));
    return hb_laplace_finish(fit, err);
}

/* A draw from Laplace's approximation, and its log density there. */
static hb_hyperstate draw_normal(const hb_laplace *fit, hb_rng *rng)
{
    const hb_problem *problem = fit->models.problem;
    hb_hyperstate state = fit->mode;
    for (size_t j = 0; j < fit->size; j++) {
        const double z = hb_rng_normal(rng);
        cblas_daxpy(fit->size, z, fit->axes[j], 1, state.x, 1);
        state.log_density -= z * z / 2;
    }
    for (size_t j = 0; j < fit->size; j++)
        state.log_sigma += fit->sigma_slopes[j] * (state.x[j] - fit->mode.x[j]);
    if (!hb_precision_prior_known(&problem->sigma) && !hb_precision_prior_known(&problem->delta))
        state.log_sigma +=
            hb_rng_normal(rng) * sqrt(2.0 / (problem->data.map->rows - problem->flat_count));
    return state;
}

/* The root mean square error of that log density, at some of its draws. */
static hb_status measure_error(population *p, size_t count, double *error, hb_error *err)
{
    g_autofree hb_hyperstate *drawn = g_new(hb_hyperstate, count);
    for (size_t i = 0; i < count; i++)
        drawn[i] = draw_normal(&p->fit, &p->rng);
    g_autofree hb_hyperstate *found = g_memdup2(drawn, count * sizeof *drawn);
    HB_TRY(hb_laplace_evaluate(&p->fit, count, found, NULL, 0, err));
    double squares = 0;
    for (size_t i = 0; i < count; i++)
        squares += fmin(pow(found[i].log_density - drawn[i].log_density, 2), 25);
    *error = sqrt(squares / count);
    return HB_OK;
}

/* The moments so far, drawn towards Laplace's while there are few effective points. */
static void add_proposal(population *p, size_t points)
{
    const size_t n = p->fit.size;
    const double trust = p->effective / (p->effective + 2.0 * n);
    hb_student_component q = {points};
    for (size_t j = 0; j < n; j++) {
        q.centre[j] = trust * p->mean.x[j] + (1 - trust) * p->fit.mode.x[j];
        cblas_dsyr(CblasRowMajor, CblasLower, n, 1.2 * (1 - trust), p->fit.axes[j], 1, q.root[0],
                   MOST);
    }
    for (size_t i = 0; i < p->count; i++) {
        hb_hyperstate offset = p->points[i];
        cblas_daxpy(n, -1, p->mean.x, 1, offset.x, 1);
        cblas_dsyr(CblasRowMajor, CblasLower, n, trust * p->weights[i], offset.x, 1, q.root[0],
                   MOST);
    }
    p->proposals.size = n;
    hb_proposal_add(&p->proposals, &q);
}

static void weigh(population *p)
{
    double top = p->fit.mode.log_density, total = 0;
    for (size_t i = 0; i < p->count; i++)
        top = fmax(top, p->points[i].log_density);
    for (size_t i = 0; i < p->count; i++)
        total += p->weights[i] = exp(p->points[i].log_density - top -
                                     hb_proposal_log_density(&p->proposals, p->points[i].x));
    if (total == 0)
        return;
    cblas_dscal(p->count, 1 / total, p->weights, 1);
    p->log_evidence = top + log(total);
    p->effective = 1 / cblas_ddot(p->count, p->weights, 1, p->weights, 1);
    p->mean = (hb_hyperstate){0};
    for (size_t i = 0; i < p->count; i++) {
        cblas_daxpy(p->fit.models.count + 1, p->weights[i], p->points[i].x, 1, p->mean.x, 1);
        p->mean.log_sigma += p->weights[i] ? p->weights[i] * p->points[i].log_sigma : 0;
    }
}

static hb_status add_round(population *p, size_t more, hb_error *err)
{
    add_proposal(p, more);
    const hb_student_component *latest = &p->proposals.components[p->proposals.count - 1];
    for (hb_hyperstate *s = p->points + p->count; s < p->points + p->count + more; s++) {
        *s = p->fit.mode;
        hb_student_draw(latest, p->fit.size, &p->rng, s->x);
    }
    HB_TRY(hb_laplace_evaluate(&p->fit, more, p->points + p->count, &p->sampling->seed, p->count,
                               err));
    p->count += more;
    weigh(p);
    return HB_OK;
}

/* mean + a (first - mean) + b (second - mean) */
static hb_hyperstate blend(hb_hyperstate mean, double a, const hb_hyperstate *first, double b,
                           const hb_hyperstate *second)
{
    for (size_t j = 0; j < MOST; j++)
        mean.x[j] += a * (first->x[j] - mean.x[j]) + b * (second->x[j] - mean.x[j]);
    mean.log_sigma +=
        a * (first->log_sigma - mean.log_sigma) + b * (second->log_sigma - mean.log_sigma);
    return mean;
}

/* A little of a second point keeps the draws distinct, and their mean and covariance as they are.
 */
static hb_hyperstate resample(const population *p, hb_rng *rng)
{
    const hb_hyperstate *picked[2];
    for (int k = 0; k < 2; k++) {
        double left = hb_rng_uniform(rng);
        picked[k] = &p->fit.mode;
        for (size_t i = 0; i < p->count && left > 0; left -= p->weights[i++])
            picked[k] = p->weights[i] ? &p->points[i] : picked[k];
    }
    return blend(p->mean, 0.99, picked[0], sqrt(1 - 0.99 * 0.99), picked[1]);
}

static hb_hyperstate draw(population *p)
{
    return p->effective ? resample(p, &p->rng) : draw_normal(&p->fit, &p->rng);
}

static hb_quadrature_node node_at(const hb_models *models, const hb_hyperstate *state,
                                  double weight)
{
    const hb_extent sigma = hb_precision_prior_extent(&models->problem->sigma),
                    delta = hb_precision_prior_extent(&models->problem->delta);
    hb_quadrature_node node = {
        weight, CLAMP(state->log_sigma, sigma.lower, sigma.upper),
        CLAMP(state->log_sigma + state->x[models->count], delta.lower, delta.upper)};
    for (size_t d = 0; d < models->count; d++)
        node.values[d] = hb_learned_value(&models->learned[d], state->x[d]);
    return node;
}

static void keep_draws(population *p, hb_posterior *posterior)
{
    const hb_models *models = &p->fit.models;
    for (size_t i = 0; i < p->sampling->chains * p->sampling->draws; i++) {
        const hb_hyperstate state = draw(p);
        const hb_quadrature_node node = node_at(models, &state, 0);
        posterior->draws[HB_SIGMA][i] = node.log_sigma;
        posterior->draws[HB_DELTA][i] = node.log_delta;
        for (size_t d = 0; d < models->count; d++)
            posterior->draws[HB_PRECISIONS + d][i] = node.values[d];
    }
}

/* The more data there are, the dearer the field is and the less it moves. So it is summarised at a
 * few draws and their mirror images, whose errors of first order cancel, and at last at the mean
 * alone. An image that falls where a skewed posterior has no mass is drawn in. */
static hb_status keep_nodes(population *p, hb_posterior *posterior, hb_error *err)
{
    const hb_models *models = &p->fit.models;
    const size_t data = models->problem->data.map->rows, pairs = CLAMP(1000 / data, 1, 16);
    const double n = p->fit.size, floor = p->fit.mode.log_density - n / 2 - 2 * sqrt(n);
    if (models->fixed && data > 5000)
        g_array_append_vals(posterior->points, &(hb_hyperpoint){p->mean.x[0], p->mean.log_sigma, 1},
                            1);
    else if (models->fixed || pairs == 16)
        hb_quadrature_from_draws(models, p->sampling, posterior);
    else if (data > 5000)
        g_array_append_vals(posterior->nodes, (hb_quadrature_node[]){node_at(models, &p->mean, 1)},
                            1);
    for (size_t i = 0; !models->fixed && pairs < 16 && data <= 5000 && i < pairs; i++) {
        const hb_hyperstate state = draw(p);
        hb_hyperstate image = {.log_density = -INFINITY};
        for (int tries = 0; tries < 3 && !(image.log_density > floor); tries++) {
            hb_hyperstate found = image = blend(p->mean, -ldexp(1, -tries), &state, 0, &state);
            HB_TRY(hb_laplace_evaluate(&p->fit, 1, &found, NULL, 0, err));
            image.log_density = found.log_density;
        }
        const hb_quadrature_node nodes[] = {
            node_at(models, &state, 0.5 / pairs),
            node_at(models, image.log_density > floor ? &image : &p->fit.mode, 0.5 / pairs)};
        g_array_append_vals(posterior->nodes, nodes, 2);
    }
    return HB_OK;
}

static size_t affordable_points(const hb_models *models, const hb_sampling *sampling)
{
    const double total = fmax(sampling->chains * sampling->draws, 1000);
    return (size_t)fmin(total * seconds_a_draw / models->integral_seconds, fmin(total, 1e5));
}

/* Each round aims at what is lacking, but at most doubles the points. */
static hb_status populate(population *p, double wanted, size_t most, hb_error *err)
{
    while (p->effective < wanted && p->count + ROUND / 4 <= most &&
           p->proposals.count < MOST_ROUNDS) {
        const double lacking =
            p->count ? (wanted / fmax(p->effective, 1) - 1) * p->count + 30 : ROUND;
        HB_TRY(
            add_round(p, MIN((size_t)fmin(lacking, fmax(p->count, ROUND)), most - p->count), err));
    }
    return HB_OK;
}

static hb_status learn(const hb_models *models, const hb_sampling *sampling,
                       hb_posterior *posterior, hb_error *err)
{
    g_autofree population *p = g_new(population, 1);
    *p = (population){hb_laplace_rough(models, sampling->progress), sampling,
                      hb_rng_stream(sampling->seed, HB_STREAM_CHAIN, 0)};
    HB_TRY(find_mode(&p->fit, sampling, err));
    const size_t usual = affordable_points(&p->fit.models, sampling), most = 5 * usual;
    const double wanted = points_a_draw * fmax(sampling->chains * sampling->draws, 1000);
    g_autofree hb_hyperstate *points = p->points = g_new(hb_hyperstate, most + 1);
    g_autofree double *weights = p->weights = g_new(double, most + 1);
    p->mean = p->fit.mode;
    p->log_evidence = hb_laplace_log_evidence(&p->fit);
    double error = INFINITY;
    if (usual < wanted * 2)
        HB_TRY(measure_error(p, CLAMP(usual / 10, p->fit.size > 1 ? CHECKS : CHECKS / 2, 20),
                             &error, err));
    if (error > (usual < ROUND ? 2 : 1) * small_error && most >= ROUND) {
        HB_TRY(populate(p, wanted, usual, err));
        HB_TRY(populate(p, few_points, most, err));
    }
    const double steps = 2.0 * sampling->chains * sampling->draws;
    posterior->declined = sampling->may_decline && p->count &&
                          p->effective < fmax(few_points, least_yield * p->count) &&
                          steps * p->fit.models.integral_seconds < fallback_seconds;
    posterior->effective = p->effective;
    posterior->error = p->effective ? NAN : error;
    posterior->log_evidence = p->log_evidence;
    keep_draws(p, posterior);
    return keep_nodes(p, posterior, err);
}

static double seconds(const hb_models *models, const hb_sampling *sampling)
{
    const double n = models->count + 1, usual = affordable_points(models, sampling);
    const double rough = models->integral_seconds * hb_laplace_rough(models, NULL).models.share;
    return 25 * n * rough + models->integral_seconds * (4 * n + CHECKS + fmin(usual, 200 * n));
}

const hb_sampler hb_sampler_importance = {
    .name = "importance",
    .independent = true,
    .most_learned = HB_MAX_LEARNED,
    .learn = learn,
    .seconds = seconds,
    .advice = "raise sampler.draws, which allows it more time; or sampler.method = \"marginal\""};
