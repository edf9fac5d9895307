/* Learned parameters within a Gibbs chain, by random-walk Metropolis in x: their coordinates, then
 * log sigma and log delta. A step moves one parameter, and all that follow it in x along their
 * regression on it. Those directions and the step sizes are tuned during the burn-in only.
 *
 * A solver with a determinant integrates the field out, given the weights. With any other, steps
 * are taken with the field's white coordinates held, and then with the field held. */
#include <math.h>
#include <string.h>

#include "sampler/chain.h"

enum { SIZE = HB_MAX_HYPERPARAMETERS, FIRST_WINDOW = 32 };

typedef enum { INTEGRATED, NONCENTRED, CENTRED, KINDS } step_kind;

static const double best_acceptance = 0.44;

struct hb_metropolis {
    double z[HB_MAX_LEARNED];
    double directions[HB_MAX_LEARNED][SIZE], step_sizes[KINDS][HB_MAX_LEARNED];
    double count, mean[SIZE], scatter[SIZE][SIZE]; /* Of x, in the present window. */
    double proposed, invalid;                      /* Since the burn-in. */
    hb_error obstacle;                             /* Of the latest that was invalid. */
};

hb_status hb_metropolis_begin(hb_chain *chain, const hb_models *models, hb_checkpoint *checkpoint,
                              const char *name, hb_rng *rng, hb_error *err)
{
    hb_metropolis *m = chain->metropolis = hb_checkpoint_entry(checkpoint, name, sizeof *m);
    /* A start is dispersed about the priors' centres, and falls back towards them if it is not
     * valid. */
    for (int tries = rng ? 4 : 0;; tries--) {
        for (size_t d = 0; rng && d < models->count; d++) {
            const hb_extent extent = hb_learned_extent(&models->learned[d]);
            const double width = fmin(extent.width, 1);
            m->z[d] = extent.centre + width * tries / 4 * (hb_rng_uniform(rng) - 0.5);
            m->directions[d][d] = 1;
            for (int kind = 0; kind < KINDS; kind++)
                m->step_sizes[kind][d] = width / 4;
        }
        const hb_status status = hb_models_solver(models, m->z, HB_EVERYTHING, 1, &chain->own, err);
        chain->solver = chain->own;
        if (status == HB_OK || tries == 0)
            return status;
    }
}

/* log p(w | delta, the parameters), up to a constant. */
static double log_field_prior(const hb_chain *chain, const hb_gaussian *prior, bool varies,
                              double log_delta)
{
    const hb_state *s = chain->state;
    if (!varies)
        return (chain->solver->traits.rank * log_delta - exp(log_delta) * s->sums.prior) / 2;
    if (!prior->precision)
        return NAN;
    g_auto(hb_precision) precision = prior->precision(prior);
    g_autofree double *Qw = g_new(double, prior->size);
    hb_operator_apply(precision.Q, false, 1, s->w, Qw);
    double squares = 0;
    for (size_t i = 0; i < prior->size; i++)
        squares += s->w[i] * Qw[i];
    return (precision.log_determinant + prior->rank * log_delta - exp(log_delta) * squares) / 2;
}

/* The field at another tau and prior, with its white coordinates held. */
static void noncentre(const hb_state *s, const hb_gaussian *prior, bool varies, double tau,
                      double *w)
{
    if (varies)
        hb_operator_apply(prior->root, false, 1, s->w + prior->size, w);
    for (size_t i = 0; i < prior->size; i++)
        w[i] = (varies ? w[i] : s->w[i]) * tau / s->tau;
}

/* The log posterior at x, whose solver is given; NaN where that kind of step cannot be taken. */
static hb_status log_density(const hb_chain *chain, const hb_models *models, step_kind kind,
                             const hb_solver *solver, const double *x, double *value, hb_error *err)
{
    const hb_gaussian *prior = solver->problem->prior;
    const double log_sigma = x[models->count + HB_SIGMA], log_delta = x[models->count + HB_DELTA];
    double likelihood = 0;
    if (kind == INTEGRATED) {
        HB_TRY(hb_solver_log_likelihood(solver, 0, exp(log_sigma), exp(log_delta), chain->weights,
                                        &likelihood, err));
    } else {
        g_autofree double *w = kind == NONCENTRED ? g_new(double, prior->size) : NULL;
        if (w)
            noncentre(chain->state, prior, models->prior_varies, exp(-log_delta / 2), w);
        hb_sums sums;
        hb_solver_data_sums(solver, w ? w : chain->state->w, &sums);
        likelihood = solver->log_constant +
                     (solver->freedom * log_sigma - exp(log_sigma) * sums.residual) / 2 +
                     (w ? 0 : log_field_prior(chain, prior, models->prior_varies, log_delta));
    }
    *value = likelihood + hb_models_log_prior(models, solver->problem, x);
    return HB_OK;
}

/* A chain on its way through one update. */
typedef struct {
    hb_chain *chain;
    const hb_models *models;
    double x[SIZE], log_density;
    hb_solver *moved; /* The solver at x, if that is no longer the chain's. */
} position;

static const hb_solver *solver_of(const position *at)
{
    return at->moved ? at->moved : at->chain->solver;
}

static void accept(position *at, step_kind kind, const double *x, double value, hb_solver *solver)
{
    const size_t count = at->models->count;
    const hb_problem *problem = solver->problem;
    hb_state *s = at->chain->state;
    if (!hb_precision_prior_known(&problem->sigma))
        s->sigma = exp(x[count + HB_SIGMA]);
    if (!hb_precision_prior_known(&problem->delta) && kind == NONCENTRED)
        hb_chain_rescale(at->chain, exp(-x[count + HB_DELTA] / 2));
    else if (!hb_precision_prior_known(&problem->delta))
        hb_state_set_delta(s, exp(x[count + HB_DELTA]));
    if (kind == NONCENTRED && at->models->prior_varies)
        hb_operator_apply(problem->prior->root, false, 1, s->w + problem->prior->size, s->w);
    memcpy(at->x, x, sizeof at->x);
    at->log_density = value;
    hb_solver_free(at->moved);
    at->moved = solver;
}

/* A value that the model rejects has no chance, and nor has one that rounding hides. */
static hb_status try_step(position *at, step_kind kind, size_t d, bool tuning, double *chance,
                          hb_error *err)
{
    hb_metropolis *m = at->chain->metropolis;
    hb_rng *rng = &at->chain->state->rng;
    const double length = m->step_sizes[kind][d] * hb_rng_normal(rng);
    double x[SIZE], value = NAN;
    for (size_t k = 0; k < SIZE; k++)
        x[k] = at->x[k] + length * m->directions[d][k];
    g_autoptr(hb_solver) solver = NULL;
    hb_status status = hb_models_solver(
        at->models, x, kind == INTEGRATED ? HB_EVERYTHING : HB_ONE_LAMBDA, 1, &solver, err);
    if (status == HB_OK)
        status = log_density(at->chain, at->models, kind, solver, x, &value, err);
    const double *precisions = x + at->models->count;
    if (status == HB_FAILED &&
        !(solver && exp(precisions[HB_DELTA] - precisions[HB_SIGMA]) < solver->traits.lowest))
        return status;
    m->proposed += !tuning;
    if (status != HB_OK && !tuning) {
        m->invalid++;
        m->obstacle = *err;
    }
    const double gain = value - at->log_density;
    *chance = isnan(gain) ? 0 : exp(fmin(gain, 0));
    if (status == HB_OK && hb_rng_uniform(rng) < *chance)
        accept(at, kind, x, value, g_steal_pointer(&solver));
    return HB_OK;
}

/* The directions are the columns of L in scatter = L D L^T, shrunk a little towards its diagonal.
 */
static void find_directions(hb_metropolis *m, size_t count)
{
    const size_t size = count + HB_PRECISIONS;
    for (size_t d = 0; d < size; d++)
        m->scatter[d][d] *= 1 + 1 / m->count;
    for (size_t d = 0; d < count && m->scatter[d][d] > 0; d++) {
        for (size_t i = d; i < size; i++)
            m->directions[d][i] = m->scatter[i][d] / m->scatter[d][d];
        for (size_t i = d + 1; i < size; i++)
            for (size_t j = d + 1; j < size; j++)
                m->scatter[i][j] -= m->directions[d][i] * m->scatter[d][j];
    }
}

/* Each window is as long as all before it, so that the start is forgotten. */
static void adapt(hb_metropolis *m, size_t count, const double *x, size_t iteration)
{
    double away[SIZE];
    m->count++;
    for (size_t i = 0; i < count + HB_PRECISIONS; i++) {
        away[i] = x[i] - m->mean[i];
        m->mean[i] += away[i] / m->count;
    }
    for (size_t i = 0; i < count + HB_PRECISIONS; i++)
        for (size_t j = 0; j < count + HB_PRECISIONS; j++)
            m->scatter[i][j] += away[i] * away[j] * (1 - 1 / m->count);
    if (iteration < FIRST_WINDOW || (iteration & (iteration - 1)) != 0)
        return;
    if (iteration > FIRST_WINDOW)
        find_directions(m, count);
    m->count = 0;
    memset(m->mean, 0, sizeof m->mean);
    memset(m->scatter, 0, sizeof m->scatter);
}

static hb_status take_steps(position *at, step_kind kind, size_t iteration, bool tuning,
                            hb_error *err)
{
    HB_TRY(log_density(at->chain, at->models, kind, solver_of(at), at->x, &at->log_density, err));
    for (size_t d = 0; d < at->models->count && !isnan(at->log_density); d++) {
        double chance = 0;
        HB_TRY(try_step(at, kind, d, tuning, &chance, err));
        if (tuning)
            at->chain->metropolis->step_sizes[kind][d] *=
                exp(2 * (chance - best_acceptance) / sqrt(iteration + 3));
    }
    return HB_OK;
}

hb_status hb_metropolis_update(hb_chain *chain, const hb_models *models, size_t iteration,
                               bool tuning, hb_error *err)
{
    hb_metropolis *m = chain->metropolis;
    const bool integrated = chain->solver->type->integrate;
    position at = {chain, .models = models};
    memcpy(at.x, m->z, models->count * sizeof *at.x);
    at.x[models->count + HB_SIGMA] = log(chain->state->sigma);
    at.x[models->count + HB_DELTA] = log(chain->state->delta);
    hb_status status =
        take_steps(&at, integrated ? INTEGRATED : NONCENTRED, iteration, tuning, err);
    if (status == HB_OK && !integrated)
        status = take_steps(&at, CENTRED, iteration, tuning, err);
    if (tuning)
        adapt(m, models->count, at.x, iteration);
    if (!at.moved)
        return status;
    memcpy(m->z, at.x, models->count * sizeof *at.x);
    g_clear_pointer(&chain->own, hb_solver_free);
    if (integrated)
        chain->own = g_steal_pointer(&at.moved);
    else if (status == HB_OK)
        status = hb_models_solver(models, m->z, HB_EVERYTHING, 1, &chain->own, err);
    hb_solver_free(at.moved);
    chain->solver = chain->own;
    return status;
}

double hb_metropolis_value(const hb_metropolis *metropolis, const hb_models *models, size_t d)
{
    return hb_learned_value(&models->learned[d], metropolis->z[d]);
}

void hb_metropolis_find_obstacle(const hb_metropolis *metropolis, hb_error *obstacle)
{
    if (metropolis->invalid > metropolis->proposed / 10)
        *obstacle = metropolis->obstacle;
}
