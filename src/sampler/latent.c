/* The sampler of models that are not linear and Gaussian, in the coordinates z of their stand-in.
 * An iteration moves theta with z held, by Metropolis, and then z with theta held, by Hamiltonian
 * steps. Both leave the model's own posterior unchanged. Where the stand-in is good, theta and z
 * are nearly independent, however fine the grid and however small the noise.
 *
 * Under Student's noise or a non-linear map, it first moves the precisions with the field held. */
#include <cblas.h>
#include <gsl/gsl_cdf.h>
#include <math.h>
#include <string.h>

#include "base/golden.h"
#include "latent/targets.h"
#include "sampler/chains.h"
#include "sampler/dispersal.h"
#include "sampler/evidence.h"
#include "sampler/hamiltonian.h"
#include "sampler/hidden.h"
#include "sampler/proposal.h"
#include "sampler/stand_in.h"
#include "sampler/update.h"
#include "solver/ordering.h"

/* Plain bytes, in the checkpoint. */
typedef struct {
    hb_rng rng;
    double theta[HB_MAX_THETA];
    hb_hamiltonian hamiltonian;
    double walk_size, jump_rate; /* Of theta's random walk; and how often a jump is accepted. */
    double moves, invalid;
    size_t fields;
    hb_error obstacle;
    bool differences; /* As in hb_forward. */
    double solves;
    double z[]; /* And then any weights. */
} state;

typedef struct {
    state *state;
    double *weights;
    hb_transport *transport;
    double log_prior;
    hb_point point;
    hb_forward forward;
    hb_targets *targets;
} chain;

typedef struct {
    hb_fit fit;
    const hb_sampling *sampling;
    /* Where new parameters make the targets dear, each chain has a branch after these. That leaves
     * it at times, and draws several fields under the parameters that it had then. */
    chain *chains;
    bool branches;
    hb_ordering *path; /* Of the nodes, if whole draws of a kernel's field are kept. */
    /* These are in the checkpoint. */
    hb_proposal *proposal;
    hb_mass *mass;   /* Under a map that is not linear; else NULL. */
    double *visited; /* theta's coordinates through the burn-in, the chains interleaved. */
} run;

static void run_clear(run *r)
{
    for (chain *c = r->chains; c < r->chains + 2 * r->sampling->chains; c++) {
        hb_targets_free(c->targets);
        hb_transport_free(c->transport);
        hb_point_clear(&c->point);
        hb_forward_clear(&c->forward);
    }
    g_free(r->chains);
    hb_ordering_release(r->path);
    hb_fit_clear(&r->fit);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(run, run_clear)

/* Takes over a transport, and the point under it. */
static void go_to(chain *c, hb_transport **transport, double log_prior, hb_point *point)
{
    hb_transport_free(c->transport);
    c->transport = g_steal_pointer(transport);
    c->log_prior = log_prior;
    memcpy(c->state->theta, c->transport->theta, sizeof c->state->theta);
    hb_point_clear(&c->point);
    c->point = *point;
    *point = (hb_point){0};
}

/* Moves to theta with z held, if the log density there is above `least`. */
static hb_status try_theta(const run *r, chain *c, const double *theta, const double *z,
                           double least, bool *moved, hb_error *err)
{
    g_autoptr(hb_transport) transport = NULL;
    double log_prior;
    *moved = false;
    HB_TRY(hb_fit_transport(&r->fit, theta, c->weights, c->transport, &transport, &log_prior, err));
    if (!transport)
        return HB_OK;
    g_auto(hb_point) point = hb_point_new(transport);
    memcpy(point.z, z, point.size * sizeof *z);
    HB_TRY(hb_point_evaluate(&point, transport, &c->forward, true, err));
    if ((*moved = log_prior + point.log_density > least))
        go_to(c, &transport, log_prior, &point);
    return HB_OK;
}

/* Without an adjoint, the stand-in's slopes are no guide to another mode, nor within it. */
static hb_status disperse(chain *c, hb_error *err)
{
    state *s = c->state;
    c->forward.differences = true;
    HB_TRY(hb_point_evaluate(&c->point, c->transport, &c->forward, true, err));
    HB_TRY(hb_disperse(&c->point, c->transport, &c->forward, &s->rng, &s->differences, err));
    c->forward.differences = s->differences;
    memcpy(s->z, c->point.z, c->point.size * sizeof *s->z);
    return hb_point_evaluate(&c->point, c->transport, &c->forward, true, err);
}

/* A start is a draw from the fit, which falls back towards its centre until it is valid. */
static hb_status start(const run *r, chain *c, size_t index, hb_error *err)
{
    const hb_transport *reference = r->fit.reference;
    state *s = c->state;
    *s = (state){hb_rng_stream(r->sampling->seed, HB_STREAM_CHAIN, index), .walk_size = 1,
                 .jump_rate = 0.5};
    const double *mode = r->fit.laplace.mode.x;
    double x[HB_MOST_COORDINATES], theta[HB_MAX_THETA];
    hb_proposal_draw(r->proposal, &s->rng, x);
    hb_rng_normals(&s->rng, reference->size, s->z);
    if (c->weights)
        memcpy(c->weights, reference->model->stand_in.weights,
               reference->model->data.count * sizeof *c->weights);
    for (int tries = 0; tries < 12; tries++) {
        bool moved;
        hb_fit_theta(&r->fit, x, memcpy(theta, reference->theta, sizeof theta));
        HB_TRY(try_theta(r, c, theta, s->z, -INFINITY, &moved, err));
        if (moved)
            return r->mass ? disperse(c, err) : HB_OK;
        cblas_dscal(reference->size, 0.5, s->z, 1);
        const double share = tries < 8 ? 0.5 : 1; /* The model may end at the mode. */
        cblas_daxpby(r->fit.size, share, mode, 1, 1 - share, x, 1);
    }
    g_autofree char *cause = g_strdup(err->status == HB_OK ? "its density is 0" : err->cause);
    hb_reject(err, reference->model->data_place, "the sampler finds no start, as %s", cause);
    return hb_hint(
        err, "keep u where the model holds, as prior.transform = \"exp(w)\" keeps it positive");
}

static size_t unknowns(const run *r)
{
    const hb_model *model = r->fit.models->model;
    return r->fit.reference->size + (model->stand_in.weights ? model->data.count : 0);
}

/* Takes a chain to where its state says. */
static hb_status restore(const run *r, chain *c, hb_error *err)
{
    bool moved;
    c->forward.differences = c->state->differences;
    HB_TRY(try_theta(r, c, c->state->theta, c->state->z, -INFINITY, &moved, err));
    return moved ? HB_OK : hb_fail(err, HB_NOWHERE, "the model has changed since the checkpoint");
}

static hb_status begin(void *self, size_t index, G_GNUC_UNUSED int thread, bool fresh,
                       hb_error *err)
{
    const run *r = self;
    const hb_model *model = r->fit.models->model;
    for (size_t k = index; k < (1 + r->branches) * r->sampling->chains; k += r->sampling->chains) {
        g_autofree char *name = g_strdup_printf("latent state %zu", k);
        chain *c = &r->chains[k];
        c->state = hb_checkpoint_entry(r->sampling->checkpoint, name,
                                       sizeof(state) + unknowns(r) * sizeof(double));
        c->weights = model->stand_in.weights ? c->state->z + r->fit.reference->size : NULL;
        c->targets = hb_targets_new(model);
        if (hb_model_is_nonlinear(model))
            c->forward = hb_forward_of(model, &model->data);
        if (c->state->theta[HB_SIGMA] > 0)
            HB_TRY(restore(r, c, err));
        c->forward.solves = 0;
    }
    return fresh ? start(r, &r->chains[index], index, err) : HB_OK;
}

typedef struct {
    const chain *chain;
    double *theta;
} held_field;

/* With Student's weights integrated out. */
static double log_likelihood(const void *context, double log_sigma)
{
    const held_field *held = context;
    const hb_transport *t = held->chain->transport;
    held->theta[HB_SIGMA] = exp(log_sigma);
    g_auto(hb_observed) observed =
        hb_observed_at(&t->model->likelihood, &t->model->data, held->theta, t->variances, NULL);
    return hb_point_log_likelihood(&held->chain->point, t, &observed);
}

static void move_degrees(const held_field *held, hb_rng *rng)
{
    const hb_model *model = held->chain->transport->model;
    const size_t k = model->likelihood.degrees.entry;
    const hb_learned *learned = &model->learned[k - HB_PRECISIONS];
    double *theta = held->theta, z = hb_learned_coordinate(learned, theta[k]), present = -INFINITY;
    for (int step = 0; step < 4; step++) {
        const double tried = z + step * hb_rng_normal(rng) * fmin(5 / sqrt(model->data.count), 0.7);
        theta[k] = hb_learned_value(learned, tried);
        const double density =
            hb_learned_log_density(learned, tried) + log_likelihood(held, log(theta[HB_SIGMA]));
        if (density > present + log(hb_rng_uniform(rng)))
            z = tried, present = density;
    }
    theta[k] = hb_learned_value(learned, z);
}

/* weight | y, eta ~ Gamma((nu + 1) / 2, (nu + the squared standard residual) / 2) */
static void draw_weights(const chain *c, const double *theta, double *weights)
{
    const hb_transport *t = c->transport;
    const hb_constant *degrees = &t->model->likelihood.degrees;
    const double nu = degrees->entry ? theta[degrees->entry] : degrees->value;
    for (size_t i = 0; i < t->model->data.count; i++) {
        const double r =
            t->observed.data.y[i] - hb_observed_t(&t->observed, i, c->point.eta[i], &(double){0});
        const double squared = r * r * theta[HB_SIGMA] / (t->variances ? t->variances[i] : 1);
        weights[i] = t->model->data.censoring && t->model->data.censoring[i]
                         ? 1
                         : hb_rng_gamma(&c->state->rng, (nu + 1) / 2, (nu + squared) / 2);
    }
}

/* Gibbs steps given the field, after which z is found anew. */
static hb_status move_centred(const run *r, chain *c, hb_error *err)
{
    const hb_transport *now = c->transport;
    const hb_problem *problem = now->coordinates->problem;
    const size_t count = now->model->data.count;
    hb_rng *rng = &c->state->rng;
    double theta[HB_MAX_THETA], log_prior;
    const held_field held = {c, memcpy(theta, now->theta, sizeof theta)};
    if (!hb_precision_prior_known(&problem->sigma))
        theta[HB_SIGMA] = hb_update_by_slice(&problem->sigma, theta[HB_SIGMA], log_likelihood,
                                             &held, 2 / sqrt(count), rng);
    theta[HB_DELTA] = hb_update_precision(&problem->delta, theta[HB_DELTA], now->coordinates->size,
                                          c->point.prior_squares, rng);
    g_autofree double *v = g_memdup2(c->point.v, now->size * sizeof *v);
    hb_rescale_hidden(now, v, &theta[HB_DELTA], rng);
    if (now->model->likelihood.degrees.entry)
        move_degrees(&held, rng);
    g_autofree double *weights = c->weights ? g_new(double, count) : NULL;
    if (weights)
        draw_weights(c, theta, weights);
    g_autoptr(hb_transport) transport = NULL;
    HB_TRY(hb_fit_transport(&r->fit, theta, weights, now, &transport, &log_prior, err));
    if (!transport)
        return HB_OK;
    g_auto(hb_point) point = hb_point_new(transport);
    for (size_t j = 0; j < point.size; j++)
        point.z[j] = v[j] - transport->mean[j];
    hb_transport_invert(transport, point.z);
    HB_TRY(hb_point_evaluate(&point, transport, &c->forward, true, err));
    if (point.log_density == -INFINITY)
        return HB_OK;
    if (weights)
        memcpy(c->weights, weights, count * sizeof *weights);
    go_to(c, &transport, log_prior, &point);
    return HB_OK;
}

/* A jump to a draw of the proposal or, the more often the fewer of those succeed, a step. */
static hb_status move_theta(const run *r, chain *c, bool tuning, hb_error *err)
{
    state *s = c->state;
    double x[HB_MOST_COORDINATES], next[HB_MOST_COORDINATES] = {0}, theta[HB_MAX_THETA];
    hb_fit_coordinates(&r->fit, memcpy(theta, s->theta, sizeof theta), x);
    double least = c->log_prior + c->point.log_density + log(hb_rng_uniform(&s->rng));
    const bool jumps = hb_rng_uniform(&s->rng) < CLAMP(3 * s->jump_rate, 0.2, 0.95);
    if (jumps) {
        hb_proposal_draw(r->proposal, &s->rng, next);
        least +=
            hb_proposal_log_density(r->proposal, next) - hb_proposal_log_density(r->proposal, x);
    } else {
        hb_proposal_walk(r->proposal, &s->rng, next);
        cblas_daxpby(r->fit.size, 1, x, 1, s->walk_size, next, 1);
    }
    hb_fit_theta(&r->fit, next, theta);
    bool moved;
    HB_TRY(try_theta(r, c, theta, c->point.z, least, &moved, err));
    if (tuning && jumps)
        s->jump_rate += (moved - s->jump_rate) / 12;
    else if (tuning)
        s->walk_size *= exp((moved - 0.35) / 4);
    s->moves += !tuning;
    if (!tuning && err->status == HB_BAD_INPUT)
        s->invalid++, s->obstacle = *err;
    return HB_OK;
}

static hb_status move_field(const run *r, chain *c, bool tuning, hb_error *err)
{
    state *s = c->state;
    HB_TRY(hb_hamiltonian_move(&s->hamiltonian, &c->point, r->mass, c->transport, &c->forward,
                               tuning, &s->rng, err));
    memcpy(s->z, c->point.z, c->point.size * sizeof *s->z);
    return HB_OK;
}

static hb_status move_branch(const run *r, chain *from, chain *branch, hb_error *err)
{
    if (from->state->fields % r->sampling->fields_a_theta == 0) {
        memcpy(branch->state, from->state, sizeof(state) + unknowns(r) * sizeof(double));
        branch->state->rng =
            hb_rng_stream(r->sampling->seed, HB_STREAM_FIELD,
                          from->state->fields * r->sampling->chains + (from - r->chains));
        return restore(r, branch, err);
    }
    if (branch->weights || branch->forward.model)
        HB_TRY(move_centred(r, branch, err));
    return move_field(r, branch, false, err);
}

/* The deviates of a chain are spread evenly, by steps of the golden ratio. */
static hb_status report(const run *r, size_t index, const double *theta, double *draw,
                        double *targets, hb_error *err)
{
    chain *c = &r->chains[index];
    state *s = c->state;
    for (size_t k = 0; k < HB_PRECISIONS + r->fit.models->count; k++)
        draw[k] = k < HB_PRECISIONS ? log(theta[k]) : theta[k];
    if (!targets)
        return HB_OK;
    if (r->branches) {
        HB_TRY(move_branch(r, c, c + r->sampling->chains, err));
        c += r->sampling->chains;
    }
    const hb_field_sink *sink = &r->sampling->field;
    const bool whole = r->path && sink->keeps(sink->self, index, s->fields);
    const double place = fmod((index + 0.5) / r->sampling->chains + s->fields++ * HB_GOLDEN, 1);
    return hb_targets_draw(c->targets, c->transport, &c->point, gsl_cdf_ugaussian_Pinv(place),
                           whole ? r->path : NULL, &s->rng, targets, err);
}

static hb_status iterate(void *self, size_t index, G_GNUC_UNUSED int thread, size_t iteration,
                         double *draw, double *targets, hb_error *err)
{
    const run *r = self;
    chain *c = &r->chains[index];
    state *s = c->state;
    const bool tuning = iteration < r->sampling->burn_in;
    if (c->weights || c->forward.model || r->fit.models->model->data.censoring)
        HB_TRY(move_centred(r, c, err));
    /* Long paths pay for more moves of theta. */
    const double steps = s->hamiltonian.half_period / (2 * s->hamiltonian.step_size + 1e-9);
    for (int k = 0;
         r->fit.size && k < (hb_forward_has_adjoint(&c->forward) ? CLAMP(steps / 16, 1, 6) : 1);
         k++)
        HB_TRY(move_theta(r, c, tuning, err));
    HB_TRY(move_field(r, c, tuning, err));
    if (tuning && r->mass)
        hb_mass_record(r->mass, index, iteration, c->point.z, c->point.kick);
    if (tuning)
        hb_fit_coordinates(&r->fit, s->theta,
                           r->visited + (iteration * r->sampling->chains + index) * r->fit.size);
    HB_TRY(report(r, index, s->theta, draw, targets, err));
    s->solves += c->forward.solves;
    c->forward.solves = 0;
    return HB_OK;
}

/* The proposal is fitted to the later part of the burn-in, once that says more than the fit does.
 */
static hb_status adapt(void *self, size_t done, hb_error *err)
{
    const run *r = self;
    const size_t chains = r->sampling->chains, first = done / 3 * chains,
                 count = done * chains - first;
    double rate = 0, step = 0;
    for (size_t index = 0; index < chains; index++) {
        rate += r->chains[index].state->jump_rate / chains;
        step += log(r->chains[index].state->hamiltonian.step_size) / chains;
    }
    if (rate < 0.4 || count > 150 * r->fit.size)
        hb_proposal_fit(r->proposal, count, r->visited + first * r->fit.size, 10);
    /* Unless long steps show that the stand-in will do, the paths get a mass matrix and true
     * slopes. */
    if (!r->mass || done == r->sampling->burn_in || !(r->mass->rank || step < log(0.35)))
        return HB_OK;
    if (hb_forward_has_adjoint(&r->chains->forward))
        hb_mass_fit(r->mass, done);
    for (chain *c = r->chains; c < r->chains + chains; c++) {
        hb_hamiltonian_retune(&c->state->hamiltonian);
        c->forward.differences = c->state->differences = true;
        HB_TRY(hb_point_evaluate(&c->point, c->transport, &c->forward, true, err));
        c->forward.solves = 0;
    }
    return HB_OK;
}

static double count_steps(const void *self)
{
    const run *r = self;
    double steps = 0;
    for (const chain *c = r->chains; c < r->chains + r->sampling->chains; c++)
        steps += c->state->hamiltonian.steps;
    return steps;
}

static hb_status draw_from_fit(void *self, size_t index, G_GNUC_UNUSED int thread, size_t iteration,
                               double *draw, double *targets, hb_error *err)
{
    const run *r = self;
    const hb_laplace *laplace = &r->fit.laplace;
    chain *c = &r->chains[index];
    state *s = c->state;
    double x[HB_MOST_COORDINATES], theta[HB_MAX_THETA];
    memcpy(x, laplace->mode.x, sizeof x);
    for (size_t j = 0; j < r->fit.size; j++)
        cblas_daxpy(r->fit.size, hb_rng_normal(&s->rng), laplace->axes[j], 1, x, 1);
    hb_fit_theta(&r->fit, x, memcpy(theta, s->theta, sizeof theta));
    if (iteration % r->sampling->fields_a_theta == 0)
        HB_TRY(try_theta(r, c, theta, c->point.z, -INFINITY, &(bool){0}, err));
    g_auto(hb_point) point = hb_point_new(c->transport);
    hb_rng_normals(&s->rng, point.size, point.z);
    HB_TRY(hb_point_evaluate(&point, c->transport, &c->forward, false, err));
    if (point.log_density > -INFINITY)
        hb_point_swap(&c->point, &point);
    memcpy(s->z, c->point.z, c->point.size * sizeof *s->z);
    return report(r, index, theta, draw, targets, err);
}

static void conclude(const run *r, hb_posterior *posterior)
{
    const double chains = r->sampling->chains, paths = chains * posterior->length;
    for (const chain *c = r->chains; c < r->chains + r->sampling->chains; c++) {
        const hb_hamiltonian *h = &c->state->hamiltonian;
        posterior->effort += h->steps / fmax(h->paths, 1) / chains;
        posterior->solves += c->state->solves;
        posterior->divergent += h->divergent / paths;
        posterior->undefined += h->undefined / paths;
        if (h->undefined)
            posterior->obstacle = h->obstacle;
        else if (c->state->invalid > 0.01 * c->state->moves)
            posterior->obstacle = c->state->obstacle;
    }
}

static hb_status find_path(run *r, hb_error *err)
{
    const hb_transport *reference = r->fit.reference;
    if (!r->sampling->field.keeps || !reference->coordinates->kernel ||
        hb_model_is_indirect(reference->model))
        return HB_OK;
    g_autoptr(hb_problem) problem = NULL;
    HB_TRY(hb_model_at_ratios(reference->model, reference->theta + HB_PRECISIONS, true, &problem,
                              err));
    r->path = hb_ordering_of_nodes(problem, 0, r->fit.models->threads);
    return HB_OK;
}

static run run_of(const hb_sampling *sampling)
{
    return (run){.sampling = sampling, .chains = g_new0(chain, 2 * sampling->chains)};
}

static hb_status prepare(run *r, const hb_models *models, hb_error *err)
{
    const hb_sampling *sampling = r->sampling;
    HB_TRY(hb_fit_stand_in(models, sampling->start_point, sampling->progress, &r->fit, err));
    r->proposal = hb_checkpoint_entry(sampling->checkpoint, "latent proposal", sizeof *r->proposal);
    if (r->proposal->count == 0)
        *r->proposal =
            hb_proposal_about(r->fit.size, r->fit.laplace.mode.x, r->fit.laplace.axes[0]);
    return find_path(r, err);
}

static hb_status sample_exactly(const hb_models *models, const hb_sampling *sampling,
                                hb_posterior *posterior, hb_error *err)
{
    g_auto(run) r = run_of(sampling);
    HB_TRY(prepare(&r, models, err));
    r.branches = sampling->fields_a_theta > 1;
    r.visited =
        hb_checkpoint_entry(sampling->checkpoint, "latent burn-in",
                            sampling->burn_in * sampling->chains * r.fit.size * sizeof *r.visited);
    if (models->model->map.type->open)
        r.mass = hb_mass_in(sampling->checkpoint, r.fit.reference->size, sampling->chains,
                            sampling->burn_in * (HB_WINDOWS - 1) / HB_WINDOWS);
    HB_TRY(hb_run_chains(&(hb_transition){&r, begin, iterate, adapt, count_steps}, models, sampling,
                         posterior, err));
    conclude(&r, posterior);
    return hb_fit_evidence(&r.fit, r.proposal, sampling, posterior, err);
}

static hb_status sample_stand_in(const hb_models *models, const hb_sampling *sampling,
                                 hb_posterior *posterior, hb_error *err)
{
    g_auto(run) r = run_of(sampling);
    HB_TRY(prepare(&r, models, err));
    return hb_run_chains(&(hb_transition){&r, begin, draw_from_fit}, models, sampling, posterior,
                         err);
}

const hb_sampler hb_sampler_hamiltonian = {"hamiltonian", .most_learned = HB_MAX_LEARNED,
                                           .learn = sample_exactly, .latent = true,
                                           .advice = "raise sampler.draws and sampler.burn_in"},
                 hb_sampler_approximate = {"approximate", .most_learned = HB_MAX_LEARNED,
                                           .learn = sample_stand_in, .latent = true,
                                           .advice = "raise sampler.draws"};
