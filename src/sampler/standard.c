/* The standard, or centred, Gibbs sampler: Bardsley (2012), SIAM J. Sci. Comput. 34(3). As the grid
 * is refined, u pins delta down ever more tightly, and the chain in delta slows. */
#include "sampler/chain.h"
#include "sampler/update.h"

static double delta_given_differences(const hb_chain *chain, bool overrelaxed)
{
    const hb_problem *problem = chain->solver->problem;
    const hb_matrix *D = problem->prior->D;
    hb_state *s = chain->state;
    g_autofree double *terms = g_new(double, D->rows);
    hb_matrix_apply(D, false, 1, s->w, terms);
    const hb_differences d = hb_differences_reduce(problem->prior, terms, chain->weights + D->rows);
    return hb_update_given_differences(&problem->delta, s->delta, &d, overrelaxed, &s->rng);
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
