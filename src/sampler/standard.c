/* The standard, or centred, Gibbs sampler: Bardsley (2012), SIAM J. Sci. Comput. 34(3). As the grid
 * is refined, u pins delta down ever more tightly, and the chain in delta slows. */
#include <cblas.h>
#include <math.h>

#include "sampler/chain.h"
#include "sampler/update.h"

typedef struct {
    const hb_gaussian *prior;
    const double *terms;
    double rank, squares; /* The second is of the group effects. */
} differences;

/* delta^(rank / 2) prod phi(sqrt(delta) D u) exp(-delta squares / 2), with the weights integrated
 * out. */
static double differences_likelihood(const void *context, double log_delta)
{
    const differences *d = context;
    return (d->rank * log_delta - exp(log_delta) * d->squares) / 2 +
           d->prior->law->log_density(d->prior->D->rows, d->terms, exp(log_delta));
}

static double delta_given_differences(const hb_chain *chain, bool overrelaxed)
{
    const hb_gaussian *whole = chain->solver->problem->prior, *prior = hb_gaussian_leading(whole);
    const hb_precision_prior *hyperprior = &chain->solver->problem->delta;
    hb_state *s = chain->state;
    g_autofree double *terms = g_new(double, prior->D->rows);
    hb_matrix_apply(prior->D, false, 1, s->w, terms);
    prior->law->reduce(prior->D->rows, terms, chain->weights + whole->D->rows);
    const double *effects = s->w + prior->size;
    const differences d = {prior, terms, whole->rank,
                           cblas_ddot(whole->size - prior->size, effects, 1, effects, 1)};
    const double width = 3 / sqrt(d.rank);
    return overrelaxed && prior->law->mode
               ? hb_update_by_reflection(hyperprior, s->delta, differences_likelihood, &d, width,
                                         prior->law->mode(terms, prior->rank), &s->rng)
               : hb_update_by_slice(hyperprior, s->delta, differences_likelihood, &d, width,
                                    &s->rng);
}

/* delta | u ~ Gamma(shape + (N - p)/2, rate + u^T C0^-1 u / 2) */
void hb_update_centred(hb_chain *chain, bool overrelaxed)
{
    const hb_solver *solver = chain->solver;
    hb_state *s = chain->state;
    hb_state_set_delta(s, chain->weights
                              ? delta_given_differences(chain, overrelaxed)
                              : hb_update_precision(&solver->problem->delta, s->delta,
                                                    solver->traits.rank, s->sums.prior, &s->rng));
}

static void step(hb_chain *chain)
{
    hb_update_centred(chain, false);
}

const hb_sampler hb_sampler_standard = {
    .name = "standard",
    .most_learned = HB_MAX_LEARNED,
    .step = step,
    .advice = "leave sampler.method out; \"reparametrized\" mixes better on fine grids, and "
              "\"interwoven\" on any; or raise sampler.draws"};
