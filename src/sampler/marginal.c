/* Metropolis-Hastings on the learned parameters and t = log lambda, with u and sigma integrated
 * out. Each chain climbs to a mode from a dispersed start, learns the posterior's mean and
 * covariance during the burn-in (Haario et al. 2001), and then alternates random-walk steps with
 * independent proposals from a Student t of that shape. */
#include <gsl/gsl_cblas.h>

#include <gsl/gsl_multimin.h>
#include <lapacke.h>
#include <math.h>
#include <omp.h>
#include <string.h>

#include "sampler/exact.h"

enum { MOST = HB_MAX_LEARNED + 1, FREEDOM = 5, BRANCHES = 128 };

typedef struct {
    double x[MOST]; /* The parameters' coordinates, then t. */
    double log_density, log_sigma;
} state;

typedef struct {
    const hb_models *models;
    const hb_sampling *sampling;
    size_t size; /* How many coordinates move: t does not if sigma and delta are known. */
    int thread;
    hb_rng rng;
    state now;
    double mean[MOST], covariance[MOST * MOST], root[MOST * MOST], log_step;
    size_t invalid;    /* Proposals at which the model was not valid. */
    hb_error obstacle; /* Why, for the last of them. */
} chain;

/* Fills in the density of s->x, and a draw of sigma there. A t of NaN becomes a typical one. */
static hb_status solve(chain *c, state *s, hb_error *err)
{
    const hb_models *models = c->models;
    g_autoptr(hb_solver) built = NULL;
    if (!models->fixed)
        HB_TRY(hb_models_solver(models, s->x, HB_ONE_LAMBDA, 1, &built, err));
    const hb_solver *solver = built ? built : models->fixed;
    double lower, upper, f, g, *t = &s->x[models->count];
    HB_TRY(hb_exact_range(solver, &lower, &upper, err));
    if (isnan(*t))
        *t = CLAMP(log(solver->traits.typical) - 2, (3 * lower + upper) / 4,
                   (lower + 3 * upper) / 4);
    if (*t < lower || *t > upper)
        return HB_OK;
    HB_TRY(hb_solver_marginal(solver, built ? 0 : c->thread, exp(*t), &f, &g, err));

    g_auto(hb_surrogate) surrogate = hb_surrogate_new(solver->freedom, solver->f_limit);
    hb_surrogate_add(&surrogate, *t, f, g);
    g_auto(hb_joint) joint = hb_joint_tabulate(solver->problem, &surrogate, *t, *t, HB_JOINT_BEST);
    double x[HB_PRECISIONS];
    hb_joint_draw(&joint, 0.5, hb_rng_uniform(&c->rng), x);
    s->log_sigma = x[HB_SIGMA];
    s->log_density = joint.law.log_masses[0] + solver->log_constant;
    for (size_t d = 0; d < models->count; d++)
        s->log_density += hb_learned_log_density(&models->learned[d], s->x[d]);
    return HB_OK;
}

static state evaluate(chain *c, const double *x)
{
    state s = c->now;
    memcpy(s.x, x, c->size * sizeof *x);
    s.log_density = -INFINITY;
    hb_error err;
    if (solve(c, &s, &err) != HB_OK) {
        c->invalid++;
        c->obstacle = err;
    }
    return s;
}

static double depth(const gsl_vector *x, void *context)
{
    chain *c = context;
    const state s = evaluate(c, x->data);
    if (s.log_density > c->now.log_density)
        c->now = s;
    return fmin(-s.log_density, 1e100);
}

static double prior_width(const chain *c, size_t d)
{
    return d < c->models->count ? fmin(hb_learned_extent(&c->models->learned[d]).width, 2) : 1;
}

/* Nelder and Mead's simplex, from a start that is drawn nearer the prior's centre until valid. */
static void climb(chain *c)
{
    double x[MOST], steps[MOST];
    c->now = (state){.log_density = -INFINITY};
    for (int spread = 3; spread >= 0 && c->now.log_density == -INFINITY; spread--) {
        for (size_t d = 0; d < c->models->count; d++)
            x[d] = hb_learned_extent(&c->models->learned[d]).centre +
                   spread * (hb_rng_uniform(&c->rng) - 0.5) * prior_width(c, d) / 1.5;
        x[c->models->count] = c->now.x[c->models->count] = NAN;
        c->now = evaluate(c, x);
    }
    if (c->size == 0 || c->now.log_density == -INFINITY)
        return;
    for (size_t d = 0; d < c->size; d++)
        steps[d] = prior_width(c, d);
    memcpy(x, c->now.x, sizeof x);
    gsl_vector_view start = gsl_vector_view_array(x, c->size),
                    step = gsl_vector_view_array(steps, c->size);
    gsl_multimin_fminimizer *simplex =
        gsl_multimin_fminimizer_alloc(gsl_multimin_fminimizer_nmsimplex2, c->size);
    gsl_multimin_function function = {depth, c->size, c};
    gsl_multimin_fminimizer_set(simplex, &function, &start.vector, &step.vector);
    for (size_t i = 0; i < 50 * c->size && simplex->size > 0.01; i++)
        gsl_multimin_fminimizer_iterate(simplex);
    gsl_multimin_fminimizer_free(simplex);
}

/* The first guess at each sd: a step along which the density falls by no more than 2. */
static void guess_shape(chain *c)
{
    memcpy(c->mean, c->now.x, sizeof c->mean);
    for (size_t d = 0; d < c->size; d++) {
        double x[MOST], step = 2 * prior_width(c, d);
        memcpy(x, c->now.x, sizeof x);
        do
            x[d] = c->now.x[d] + (step /= -2);
        while (fabs(step) > 1e-8 && evaluate(c, x).log_density < c->now.log_density - 2);
        c->root[d * MOST + d] = fabs(step);
        c->covariance[d * MOST + d] = step * step;
    }
    c->log_step = log(2.38 / sqrt(MAX(c->size, 1)));
}

/* Later states weigh more, so that the start is forgotten. */
static void adapt(chain *c, size_t iteration, bool accepted)
{
    const double gain = 2.0 / (iteration + 30);
    double apart[MOST], root[MOST * MOST];
    for (size_t d = 0; d < c->size; d++) {
        apart[d] = c->now.x[d] - c->mean[d];
        c->mean[d] += gain * apart[d];
    }
    cblas_dscal(MOST * MOST, 1 - gain, c->covariance, 1);
    cblas_dsyr(CblasColMajor, CblasLower, c->size, gain, apart, 1, c->covariance, MOST);
    memcpy(root, c->covariance, sizeof root);
    if (LAPACKE_dpotrf_work(LAPACK_COL_MAJOR, 'L', c->size, root, MOST) == 0)
        memcpy(c->root, root, sizeof root);
    c->log_step += (accepted - 0.28) / sqrt(iteration + 10.0);
}

static double log_student(const chain *c, const double *x)
{
    double white[MOST];
    for (size_t d = 0; d < c->size; d++)
        white[d] = x[d] - c->mean[d];
    cblas_dtrsv(CblasColMajor, CblasLower, CblasNoTrans, CblasNonUnit, c->size, c->root, MOST,
                white, 1);
    return -0.5 * (FREEDOM + c->size) * log1p(cblas_ddot(c->size, white, 1, white, 1) / FREEDOM);
}

static bool step(chain *c, bool independent)
{
    double x[MOST];
    const double scale = independent ? 1 / sqrt(hb_rng_gamma(&c->rng, FREEDOM / 2.0, FREEDOM / 2.0))
                                     : exp(c->log_step);
    for (size_t d = 0; d < c->size; d++)
        x[d] = scale * hb_rng_normal(&c->rng);
    cblas_dtrmv(CblasColMajor, CblasLower, CblasNoTrans, CblasNonUnit, c->size, c->root, MOST, x,
                1);
    cblas_daxpy(c->size, 1, independent ? c->mean : c->now.x, 1, x, 1);
    const state proposal = evaluate(c, x);
    const double bias = independent ? log_student(c, x) - log_student(c, c->now.x) : 0;
    const bool accepted =
        log(hb_rng_uniform(&c->rng)) < proposal.log_density - c->now.log_density - bias;
    if (accepted)
        c->now = proposal;
    return accepted;
}

static void run_chain(chain *c, size_t first, size_t *done, hb_posterior *posterior)
{
    const hb_sampling *sampling = c->sampling;
    const size_t count = c->models->count;
    guess_shape(c);
    c->invalid = 0;
    for (size_t i = 0; i < sampling->burn_in + sampling->draws; i++) {
        hb_sampling_advance(sampling, done, 1);
        if (i < sampling->burn_in) {
            adapt(c, i, step(c, false));
            continue;
        }
        step(c, i % 3 != 0);
        const size_t at = first + i - sampling->burn_in;
        posterior->draws[HB_SIGMA][at] = c->now.log_sigma;
        posterior->draws[HB_DELTA][at] = c->now.log_sigma + c->now.x[count];
        for (size_t d = 0; d < count; d++)
            posterior->draws[HB_PRECISIONS + d][at] =
                hb_learned_value(&c->models->learned[d], c->now.x[d]);
    }
}

/* The field is summarised over evenly spaced draws. */
static void find_branches(const hb_models *models, size_t total, hb_posterior *posterior)
{
    const size_t count = MIN(total, BRANCHES);
    for (size_t j = 0; j < count; j++) {
        const size_t i = (size_t)((j + 0.5) * total / count);
        hb_branch branch = {
            1.0 / count, posterior->draws[HB_SIGMA][i], posterior->draws[HB_DELTA][i], {0}};
        for (size_t d = 0; d < models->count; d++)
            branch.values[d] = posterior->draws[HB_PRECISIONS + d][i];
        g_array_append_val(posterior->branches, branch);
    }
}

static hb_status learn(const hb_models *models, const hb_sampling *sampling,
                       hb_posterior *posterior, hb_error *err)
{
    const bool t_known = hb_precision_prior_known(&models->problem->sigma) &&
                         hb_precision_prior_known(&models->problem->delta);
    g_autofree chain *chains = g_new(chain, sampling->chains);
    hb_progress_report(sampling->progress, "climbing", 0);
#pragma omp parallel for schedule(dynamic) num_threads(models->threads)
    for (size_t k = 0; k < sampling->chains; k++) {
        chains[k] = (chain){models, sampling, models->count + !t_known, omp_get_thread_num(),
                            .rng = hb_rng_stream(sampling->seed, HB_STREAM_CHAIN, k)};
        climb(&chains[k]);
    }
    state best = chains[0].now;
    for (size_t k = 1; k < sampling->chains; k++)
        best = chains[k].now.log_density > best.log_density ? chains[k].now : best;
    if (best.log_density == -INFINITY)
        return chains[0].invalid
                   ? (*err = chains[0].obstacle).status
                   : hb_fail(err, HB_NOWHERE, "no chain found a start that the hyperpriors allow");

    size_t done = 0;
#pragma omp parallel for schedule(dynamic) num_threads(models->threads)
    for (size_t k = 0; k < sampling->chains; k++) {
        chains[k].thread = omp_get_thread_num();
        /* A far lower mode holds no mass. Rivals keep their chains, and R-hat tells of them. */
        if (chains[k].now.log_density < best.log_density - 7)
            chains[k].now = best;
        run_chain(&chains[k], k * sampling->draws, &done, posterior);
    }
    if (chains[0].invalid > (sampling->burn_in + sampling->draws) / 10)
        posterior->obstacle = chains[0].obstacle;
    if (models->fixed)
        hb_points_from_draws(sampling, posterior);
    else
        find_branches(models, sampling->chains * sampling->draws, posterior);
    return HB_OK;
}

const hb_sampler hb_sampler_marginal = {
    .name = "marginal", .most_learned = HB_MAX_LEARNED, .learn = learn};
