#include "sampler/chains.h"

#include <math.h>
#include <string.h>

#include "base/machine.h"
#include "base/parallel.h"

/* The chains meet after each round of iterations, to report and to hand over their fields. Rounds
 * grow until they take this long, or give each chain about ROUND_VALUES values to hand over. */
static const double round_seconds = 0.02;
enum { ROUND_VALUES = 1 << 12 };

typedef struct {
    size_t done; /* Iterations, by each chain. */
    size_t goal; /* The draws after which they are next judged. */
} position;

typedef struct {
    const hb_transition *transition;
    const hb_models *models;
    const hb_sampling *sampling;
    size_t round, handed; /* Iterations, and the draws of the targets among them. */
    double *targets;      /* Those draws, chain by chain. */

    /* These are in the checkpoint. */
    position *at;
    double *draws; /* Of each hyperparameter in turn, with room for sampling->draws a chain. */
} chains;

static double *draws_of(const chains *run, size_t k, size_t chain)
{
    return run->draws + (k * run->sampling->chains + chain) * run->sampling->draws;
}

/* How many draws of the targets a chain has made before an iteration. */
static size_t handed_before(const chains *run, size_t iteration)
{
    const hb_sampling *s = run->sampling;
    return s->field.add && iteration > s->burn_in ? (iteration - s->burn_in) / s->field.stride : 0;
}

static hb_status begin(void *context, size_t chain, int thread, hb_error *err)
{
    const chains *run = context;
    return run->transition->begin(run->transition->self, chain, thread, run->at->done == 0, err);
}

static hb_status run_round(void *context, size_t chain, int thread, hb_error *err)
{
    const chains *run = context;
    const size_t burn_in = run->sampling->burn_in, size = run->sampling->field.size;
    size_t next = chain * run->handed;
    for (size_t iteration = run->at->done; iteration < run->at->done + run->round; iteration++) {
        double theta[HB_MAX_HYPERPARAMETERS];
        const bool hands = handed_before(run, iteration + 1) > handed_before(run, iteration);
        HB_TRY(run->transition->iterate(run->transition->self, chain, thread, iteration, theta,
                                        hands ? run->targets + size * next++ : NULL, err));
        for (size_t k = 0; iteration >= burn_in && k < HB_PRECISIONS + run->models->count; k++)
            draws_of(run, k, chain)[iteration - burn_in] = theta[k];
    }
    return HB_OK;
}

static void gather(const chains *run, hb_posterior *posterior)
{
    const size_t length = posterior->length = run->at->done - run->sampling->burn_in;
    for (size_t k = 0; k < HB_PRECISIONS + run->models->count; k++)
        for (size_t chain = 0; chain < run->sampling->chains; chain++)
            memcpy(posterior->draws[k] + chain * length, draws_of(run, k, chain),
                   length * sizeof *run->draws);
}

/* The factor by which the chains fall short, in whatever has mixed worst. */
static double shortfall(const hb_models *models, const hb_sampling *sampling,
                        const hb_posterior *posterior)
{
    const hb_problem *problem = models->problem;
    const size_t total = sampling->chains * posterior->length;
    g_autofree double *values = g_new(double, total);
    double worst = 0;
    for (size_t k = 0; k < HB_PRECISIONS + models->count; k++) {
        if (k < HB_PRECISIONS && hb_precision_prior_known(hb_hyperprior_of(problem, (int)k)))
            continue;
        for (size_t i = 0; i < total; i++)
            values[i] = hb_reported_value(
                models, k, posterior->draws[k][i],
                (double[]){posterior->draws[HB_SIGMA][i], posterior->draws[HB_DELTA][i]});
        const hb_mixing mixing =
            hb_mixing_of(hb_diagnose(sampling->chains, posterior->length, values));
        worst = fmax(worst, hb_mixing_shortfall(mixing, sampling->ess, false));
    }
    if (sampling->field.add)
        worst = fmax(worst, hb_mixing_shortfall(sampling->field.mixing(sampling->field.self),
                                                sampling->ess, true));
    return worst;
}

size_t hb_first_goal(const hb_sampling *sampling)
{
    return sampling->ess > 0 ? sampling->least_draws : sampling->draws;
}

size_t hb_next_goal(const hb_models *models, const hb_sampling *sampling,
                    const hb_posterior *posterior)
{
    const size_t length = posterior->length;
    const double factor = length < sampling->draws ? shortfall(models, sampling, posterior) : 0;
    return factor > 1 ? (size_t)fmin(ceil(length * CLAMP(factor, 1.1, 1.6)), sampling->draws)
                      : length;
}

/* No round passes the end of a window of the burn-in, or the goal. */
static size_t next_stop(const chains *run)
{
    const size_t burn_in = run->sampling->burn_in, done = run->at->done;
    size_t window = 1;
    while (window < HB_WINDOWS && window * burn_in / HB_WINDOWS <= done)
        window++;
    return done < burn_in ? window * burn_in / HB_WINDOWS : burn_in + run->at->goal;
}

/* The draws that the steps allow, at the rate so far; never fewer than there are. */
static double affordable_draws(const chains *run)
{
    const hb_sampling *s = run->sampling;
    const hb_transition *t = run->transition;
    if (!t->steps || s->most_steps == 0)
        return INFINITY;
    const double iterations = run->at->done * fmax(s->most_steps / t->steps(t->self), 1);
    return fmax(iterations - s->burn_in, s->assured_draws);
}

static hb_status run_rounds(chains *run, hb_posterior *posterior, hb_error *err)
{
    const hb_sampling *sampling = run->sampling;
    const hb_field_sink *sink = &sampling->field;
    position *at = run->at;
    const size_t most = sink->add ? 1 + ROUND_VALUES / sink->size : 0;
    g_autofree double *targets = run->targets = g_new(double, sampling->chains *most * sink->size);
    for (size_t length = 1; at->done < sampling->burn_in + at->goal;) {
        const double began = hb_seconds();
        const size_t stop = next_stop(run), first = handed_before(run, at->done);
        run->round = MIN(length, stop - at->done);
        run->handed = handed_before(run, at->done + run->round) - first;
        HB_TRY(hb_in_parallel(sampling->chains, run->models->threads, run_round, run, err));
        if (sink->add && run->handed)
            sink->add(sink->self, first, run->handed, targets);
        at->done += run->round;
        if (at->done == stop && stop <= sampling->burn_in && run->transition->adapt)
            HB_TRY(run->transition->adapt(run->transition->self, stop, err));
        if (at->done == sampling->burn_in + at->goal) {
            gather(run, posterior);
            at->goal =
                (size_t)fmin(hb_next_goal(run->models, sampling, posterior), affordable_draws(run));
        }
        if (hb_seconds() < began + round_seconds)
            length =
                MIN(2 * length, most ? most * sink->stride : sampling->burn_in + sampling->draws);
        HB_TRY(hb_progress_check(sampling->progress, "sampling",
                                 (double)at->done / (sampling->burn_in + at->goal), err));
    }
    gather(run, posterior);
    return HB_OK;
}

hb_status hb_run_chains(const hb_transition *transition, const hb_models *models,
                        const hb_sampling *sampling, hb_posterior *posterior, hb_error *err)
{
    chains run = {transition, models, sampling};
    run.at = hb_checkpoint_entry(sampling->checkpoint, "chains' position", sizeof *run.at);
    run.draws = hb_checkpoint_entry(sampling->checkpoint, "chains' draws",
                                    (HB_PRECISIONS + models->count) * sampling->chains *
                                        sampling->draws * sizeof *run.draws);
    if (run.at->done == 0)
        run.at->goal = hb_first_goal(sampling);
    HB_TRY(hb_in_parallel(sampling->chains, models->threads, begin, &run, err));
    return run_rounds(&run, posterior, err);
}
