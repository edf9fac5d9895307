/* Independent draws from the posterior of (sigma, delta), with u integrated out. The only costly
 * step is to evaluate f and g. So each round asks where mass could still hide, or the density
 * still be wrong, given the nodes so far, and adds nodes there. Draws then cost O(1) each. */
#include "sampler/exact.h"

#include <math.h>

#include "base/parallel.h"

enum { MOST_NODES = 200, MOST_A_ROUND = 4 };

static const double tolerance = 1e-4;

/* t may lie this far from the back end's typical value: a factor of 10^130 either way. */
static const double span = 300;

typedef struct {
    const hb_solver *solver;
    hb_stage stage;
    bool whole; /* Whether this is all that the stage has to do. */
    hb_surrogate *surrogate;
    double lower, upper; /* Of t. */
} search;

/* One round's new nodes. */
typedef struct {
    const search *s;
    const double *t;
    double found[MOST_A_ROUND][2]; /* f and g. */
} batch;

hb_status hb_exact_integrate(const hb_solver *solver, int thread, double t, double *f, double *g,
                             hb_error *err)
{
    HB_TRY(hb_solver_integrate(solver, thread, exp(t), f, g, err));
    if (isfinite(*f) && isfinite(*g))
        return HB_OK;
    hb_fail(err, HB_NOWHERE, "the likelihood overflows at delta/sigma = %.3g", exp(t));
    return hb_hint(err, "rescale the data or the covariances towards 1");
}

static hb_status evaluate(void *context, size_t i, int thread, hb_error *err)
{
    batch *b = context;
    const hb_progress *progress = b->s->whole ? b->s->stage.progress : NULL;
    const hb_memo memo = {"f and g", 1, &b->t[i], b->found[i], sizeof b->found[i]};
    if (hb_progress_recall(progress, memo))
        return HB_OK;
    HB_TRY(hb_stage_check(b->s->stage, err));
    HB_TRY(
        hb_exact_integrate(b->s->solver, thread, b->t[i], &b->found[i][0], &b->found[i][1], err));
    hb_progress_remember(progress, memo);
    return HB_OK;
}

static hb_status add_nodes(search *s, size_t count, const double *t, hb_error *err)
{
    batch b = {s, .t = t};
    HB_TRY(hb_in_parallel(count, s->solver->threads, evaluate, &b, err));
    for (size_t i = 0; i < count; i++)
        hb_surrogate_add(s->surrogate, t[i], b.found[i][0], b.found[i][1]);
    return HB_OK;
}

void hb_error_bound_add(hb_error_bound *bound, double at, double share)
{
    bound->share += share;
    bound->centre += share > 0 ? (at - bound->centre) * share / bound->share : 0;
}

static double find_bounds(const search *s, hb_error_bound *bounds)
{
    g_auto(hb_joint) joint =
        hb_joint_tabulate(s->solver->problem, s->surrogate, s->lower, s->upper, HB_JOINT_HOPEFUL);
    double total = 0;
    for (size_t i = 0; i < joint.law.count; i++) {
        double weight = 0;
        for (int c = 0; c < HB_CHANNELS; c++)
            weight = fmax(weight, hb_law_weight(&joint.law, i, c));
        const double t = joint.law.knots[i].x;
        const double share = weight * fmin(1, hb_joint_slice(&joint, i)->error);
        hb_error_bound_add(&bounds[hb_surrogate_gap(s->surrogate, t)], t, share);
        total += share;
    }
    return total;
}

/* Where to put a node in a gap, or NaN if none would help. Open gaps grow by doubling. */
static double next_node(const search *s, size_t gap, double centre)
{
    const hb_node *nodes = (const hb_node *)s->surrogate->nodes->data;
    const size_t count = s->surrogate->nodes->len;
    if (gap == 0 || gap == count) {
        const double stride = fmax(2, (nodes[count - 1].t - nodes[0].t) / 2);
        const double end = gap ? nodes[count - 1].t : nodes[0].t;
        const double t = gap ? fmin(end + stride, s->upper) : fmax(end - stride, s->lower);
        return fabs(t - end) > 1e-9 ? t : NAN;
    }
    const double from = nodes[gap - 1].t, width = nodes[gap].t - from;
    return width > 1e-6 ? CLAMP(centre, from + width / 4, from + 3 * width / 4) : NAN;
}

/* Two nodes for one gap: in an open gap the next step too, and else one on either side. */
static size_t split_node(const search *s, double t[2])
{
    const hb_node *nodes = (const hb_node *)s->surrogate->nodes->data;
    const size_t count = s->surrogate->nodes->len, gap = hb_surrogate_gap(s->surrogate, t[0]);
    if (gap == 0 || gap == count) {
        t[1] = CLAMP(t[0] + 1.5 * (t[0] - nodes[gap ? count - 1 : 0].t), s->lower, s->upper);
        return fabs(t[1] - t[0]) > 1e-9 ? 2 : 1;
    }
    const double offset = (nodes[gap].t - nodes[gap - 1].t) / 6;
    t[1] = t[0] + offset;
    t[0] -= offset;
    return 2;
}

/* Picks nodes for the gaps with the largest error bounds: at least two, which two threads can
 * share. */
static size_t choose_nodes(const search *s, hb_error_bound *bounds, double t[MOST_A_ROUND])
{
    size_t count = 0;
    for (double worst = 0; count < MOST_A_ROUND;) {
        size_t gap = 0;
        for (size_t i = 1; i <= s->surrogate->nodes->len; i++)
            gap = bounds[i].share > bounds[gap].share ? i : gap;
        worst = fmax(worst, bounds[gap].share);
        if (bounds[gap].share <= worst / 8)
            break;
        bounds[gap].share = 0;
        t[count] = next_node(s, gap, bounds[gap].centre);
        count += !isnan(t[count]);
    }
    return count == 1 ? split_node(s, t) : count;
}

static hb_status find_nodes(search *s, double *error, hb_error *err)
{
    double t[MOST_A_ROUND] = {CLAMP(log(s->solver->traits.typical), s->lower, s->upper)};
    t[1] = fmax(t[0] - 4, s->lower);
    for (size_t count = t[0] - t[1] > 1 ? 2 : 1; count > 0;) {
        HB_TRY(add_nodes(s, count, t, err));
        const size_t nodes = s->surrogate->nodes->len;
        if (s->whole)
            s->stage.done = nodes / fmax(25, nodes + 4);
        g_autofree hb_error_bound *bounds = g_new0(hb_error_bound, nodes + 1);
        *error = find_bounds(s, bounds);
        count = *error > tolerance && nodes < MOST_NODES ? choose_nodes(s, bounds, t) : 0;
    }
    return HB_OK;
}

hb_status hb_exact_range(const hb_solver *solver, double *lower, double *upper, hb_error *err)
{
    const hb_extent sigma = hb_precision_prior_extent(&solver->problem->sigma);
    const hb_extent delta = hb_precision_prior_extent(&solver->problem->delta);
    const hb_traits *traits = &solver->traits;
    const double lowest = fmax(log(traits->lowest), log(traits->typical) - span);
    *lower = fmax(delta.lower - sigma.upper, lowest);
    *upper = fmin(delta.upper - sigma.lower, log(traits->typical) + span);
    if (*lower <= *upper)
        return HB_OK;
    hb_reject(err, HB_NOWHERE,
              "the hyperpriors put delta/sigma where this problem cannot be solved in double "
              "precision, outside %.3g to %.3g",
              exp(lowest), traits->typical * exp(span));
    return hb_hint(
        err, "allow more noise, or leave the hyperpriors out for defaults that suit the data");
}

double hb_exact_log_constant(const hb_solver *solver)
{
    return solver->log_constant + hb_precision_prior_log_constant(&solver->problem->sigma) +
           hb_precision_prior_log_constant(&solver->problem->delta);
}

static hb_status solve(const hb_solver *solver, hb_stage stage, bool whole, hb_exact *exact,
                       hb_error *err)
{
    const hb_problem *problem = solver->problem;
    *exact = (hb_exact){.surrogate = hb_surrogate_new(solver->freedom, solver->f_limit)};
    search s = {solver, stage, whole, .surrogate = &exact->surrogate};
    HB_TRY(hb_exact_range(solver, &s.lower, &s.upper, err));
    HB_TRY(find_nodes(&s, &exact->error, err));
    exact->joint = hb_joint_tabulate(problem, s.surrogate, s.lower, s.upper, HB_JOINT_BEST);
    exact->log_evidence = exact->joint.law.log_masses[0] + hb_exact_log_constant(solver);
    if (fabs(exact->log_evidence) < 1e13)
        return HB_OK;
    hb_reject(err, HB_NOWHERE, "the data are all but impossible under the hyperpriors");
    return hb_hint(err, "check their units, or leave them out for defaults that suit the data");
}

hb_status hb_exact_solve(const hb_solver *solver, hb_stage stage, hb_exact *exact, hb_error *err)
{
    return solve(solver, stage, false, exact, err);
}

void hb_exact_clear(hb_exact *exact)
{
    hb_joint_clear(&exact->joint);
    hb_surrogate_clear(&exact->surrogate);
}

static void draw_chains(const hb_joint *joint, const hb_sampling *sampling, int threads,
                        hb_posterior *posterior)
{
#pragma omp parallel for num_threads(threads) if (sampling->draws > 20000)
    for (size_t chain = 0; chain < sampling->chains; chain++) {
        hb_rng rng = hb_rng_stream(sampling->seed, HB_STREAM_CHAIN, chain);
        for (size_t i = chain * sampling->draws; i < (chain + 1) * sampling->draws; i++) {
            double x[HB_PRECISIONS];
            const double first = hb_rng_uniform(&rng);
            hb_joint_draw(joint, first, hb_rng_uniform(&rng), x);
            posterior->draws[HB_SIGMA][i] = x[HB_SIGMA];
            posterior->draws[HB_DELTA][i] = x[HB_DELTA];
        }
    }
}

hb_status hb_exact_fill(const hb_solver *solver, const hb_sampling *sampling,
                        hb_posterior *posterior, hb_error *err)
{
    g_auto(hb_exact) exact = {0};
    HB_TRY(solve(solver, (hb_stage){sampling->progress, "integrating", 0}, true, &exact, err));
    posterior->log_evidence = exact.log_evidence;
    posterior->error = exact.error;
    hb_joint_points(&exact.joint, posterior->points);
    for (int which = 0; which < HB_PRECISIONS; which++)
        if (!hb_precision_prior_known(hb_hyperprior_of(solver->problem, which)))
            posterior->summaries[which] = hb_joint_marginal(&exact.joint, posterior->points, which);
    draw_chains(&exact.joint, sampling, solver->threads, posterior);
    return HB_OK;
}
