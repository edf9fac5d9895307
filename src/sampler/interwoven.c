/* The interwoven Gibbs sampler draws tau given u / tau, and then given u: Yu and Meng (2011), J.
 * Comput. Graph. Statist. 20(3). Where many modes are fixed by the data and many more by the prior,
 * the first kind stall the one draw and the second the other. So in between, where it can, it holds
 * each part of u as suits it: partial non-centring, after Papaspiliopoulos, Roberts and Skold
 * (2007). */
#include <cblas.h>
#include <math.h>
#include <string.h>

#include "sampler/chain.h"
#include "sampler/update.h"

typedef struct {
    const hb_solver *solver;
    const hb_state *state;
    double *xi, *image; /* Room. */
} shift;

/* Moves to a new delta with xi_k sqrt(delta + sigma b_k) held fixed, b being the data's precision.
 * Returns the log of the prior density of the moved xi, times the Jacobian. */
static double move_modes(const shift *s, double delta)
{
    const size_t n = s->solver->traits.latent_count;
    const double *b = s->solver->traits.diagonal, *xi = s->state->w + s->solver->carried - n;
    const double sigma = s->state->sigma, before = s->state->delta;
    double sum = n * log(delta);
    for (size_t k = 0; k < n; k++) {
        const double ratio = (before + sigma * b[k]) / (delta + sigma * b[k]);
        s->xi[k] = xi[k] * sqrt(ratio);
        sum += log(ratio) - delta * s->xi[k] * s->xi[k];
    }
    return sum / 2;
}

static double shift_likelihood(const void *context, double log_delta)
{
    const shift *s = context;
    const hb_whitened *data = &s->solver->data;
    const double log_prior = move_modes(s, exp(log_delta));
    hb_whitened_apply(data, data->B, false, s->xi, s->image);
    cblas_daxpy(data->rows, -1, data->d, 1, s->image, 1);
    return log_prior - s->state->sigma * cblas_ddot(data->rows, s->image, 1, s->image, 1) / 2;
}

static void update_by_modes(hb_chain *chain)
{
    const hb_solver *solver = chain->solver;
    hb_state *state = chain->state;
    const size_t n = solver->traits.latent_count;
    g_autofree double *xi = g_new(double, n), *image = g_new(double, solver->data.rows);
    const shift s = {solver, state, xi, image};
    const double delta = hb_update_by_slice(&solver->problem->delta, state->delta, shift_likelihood,
                                            &s, pow(n, -0.25) / 2, &state->rng);
    move_modes(&s, delta);
    memcpy(state->w + solver->carried - n, xi, n * sizeof *xi);
    hb_operator_apply(solver->problem->prior->root, false, 1, xi, state->w);
    state->sums.prior = cblas_ddot(n, xi, 1, xi, 1);
    hb_state_set_delta(state, delta);
}

static void step(hb_chain *chain)
{
    hb_update_noncentred(chain, false);
    if (chain->weights)
        hb_update_by_plateaus(chain);
    else if (chain->solver->traits.diagonal)
        update_by_modes(chain);
    hb_update_centred(chain, true);
}

const hb_sampler hb_sampler_interwoven = {
    .name = "interwoven",
    .most_learned = HB_MAX_LEARNED,
    .step = step,
    .advice = "raise sampler.draws, and sampler.burn_in if the traces drift"};
