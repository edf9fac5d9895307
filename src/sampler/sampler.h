/* Samplers of the hyperparameters: sigma, delta, and then any learned parameters. They know the
 * problem only through its solvers. */
#pragma once

#include "base/progress.h"
#include "sampler/diagnostics.h"
#include "sampler/models.h"

enum { HB_MAX_HYPERPARAMETERS = HB_PRECISIONS + HB_MAX_LEARNED };

/* Takes the draws of a solver's targets, where it has no moments to summarise them by. */
typedef struct {
    /* Draws first .. first + count - 1 of each chain in turn. */
    void (*add)(void *self, size_t first, size_t count, const double *targets);
    hb_mixing (*mixing)(const void *self); /* So far. */
    /* Whether a draw is kept whole; NULL if none is. */
    bool (*keeps)(const void *self, size_t chain, size_t draw);
    void *self;
    size_t size, stride; /* Of a draw; and it takes one of so many. */
} hb_field_sink;

typedef struct {
    int64_t seed;
    size_t chains, draws, burn_in;
    /* If this is not 0, chains stop once every ESS reaches it, after `least_draws` to `draws`. */
    double ess;
    size_t least_draws;
    /* Past `assured_draws`, they also stop before their paths have this many steps, if not 0. */
    double most_steps;
    size_t assured_draws;
    size_t
        fields_a_theta; /* How many draws of a stand-in's targets share the learned parameters. */
    bool may_decline;   /* Whether another sampler stands by. */
    double start[HB_PRECISIONS]; /* Log precisions; NaN for a dispersed start. */
    const hb_progress *progress;
    const double *start_point; /* For a climb: a point of target.h; or NULL. */
    hb_field_sink field;       /* Zeros if there is none. */
    hb_checkpoint *
        checkpoint; /* Where chains are kept. hb_sample sets it, to the progress's if it has one. */
} hb_sampling;

/* A point of a discrete law of the hyperparameters. */
typedef struct {
    double log_lambda, log_sigma, weight;
} hb_hyperpoint;

/* Of the value that carries the hyperprior. */
typedef struct {
    double mean, sd, q05, q50, q95;
} hb_scalar_summary;

/* Values of the learned parameters at which the field is summarised. */
typedef struct {
    double weight;
    double log_sigma, log_delta; /* Or, if log_sigma is NaN, their whole posterior there. */
    double values[HB_MAX_LEARNED];
} hb_quadrature_node;

typedef struct {
    /* Log precisions, then learned parameters' values; one chain after another. */
    double *draws[HB_MAX_HYPERPARAMETERS];
    size_t length;  /* Of a chain. */
    GArray *points; /* Of hb_hyperpoint, if nothing is learned: a quadrature rule, or the draws. */
    GArray *nodes;  /* Of hb_quadrature_node, if something is. */
    GArray *finer_nodes;    /* More of them, for a field that moves much; perhaps none. */
    double most_separation; /* What `nodes` can bear of hb_field_summary.group_separation. */
    hb_error obstacle; /* Set if the posterior runs up against values that the model rejects. */
    double unsearched; /* The prior probability of where narrow modes may have been missed. */
    double divergent, undefined; /* The shares of Hamiltonian paths that ended so. */
    double solves;               /* Of a map that is not linear, by the chains. */
    double effort;               /* As in hb_state, for each iteration. */

    double effective; /* If the draws are resampled, how many points they are worth; else 0. */

    /* Only where the sampler is independent. */
    bool declined; /* There are too many modes for it, and nothing else is set. */
    hb_scalar_summary summaries[HB_MAX_HYPERPARAMETERS];
    double log_evidence;
    double error; /* The estimated error of the log density, averaged over the posterior. */
} hb_posterior;

void hb_posterior_clear(hb_posterior *posterior);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(hb_posterior, hb_posterior_clear)

typedef struct hb_chain hb_chain;

typedef struct {
    const char *name;
    bool independent; /* Its draws are, so it has no use for a start or a burn-in. */
    size_t most_learned;
    /* Fills the posterior, whether or not any parameter is learned. */
    hb_status (*learn)(const hb_models *models, const hb_sampling *sampling,
                       hb_posterior *posterior, hb_error *err);
    /* In its place, a Gibbs sampler has its update of delta, and runs on any solver. */
    void (*step)(hb_chain *chain);
    /* Set where it finds no marginals: roughly how long it takes, summaries aside. */
    double (*seconds)(const hb_models *models, const hb_sampling *sampling);
    bool latent;   /* Whether it works through a stand-in, and so takes any likelihood and map. */
    double sweeps; /* If it works on the models' graph: how many an iteration takes. */
    const char *advice; /* What to try if its chains mix poorly. */
} hb_sampler;

extern const hb_sampler hb_sampler_exact, hb_sampler_standard, hb_sampler_reparametrized,
    hb_sampler_marginal, hb_sampler_importance, hb_sampler_interwoven, hb_sampler_hamiltonian,
    hb_sampler_approximate, hb_sampler_single_site;
/* What `approximate` means under a prior of differences. */
extern const hb_sampler hb_sampler_mode;
extern const hb_sampler *const hb_samplers[]; /* NULL-terminated; the best first. */

const hb_sampler *hb_sampler_named(const char *name); /* NULL if there is none, or no name. */

/* The caller clears *posterior, even after a failure. */
hb_status hb_sample(const hb_sampler *sampler, const hb_models *models, const hb_sampling *sampling,
                    hb_posterior *posterior, hb_error *err);

/* The value that carries a hyperprior, from its entry x in a draw of hb_posterior. */
double hb_reported_value(const hb_models *models, size_t which, double x,
                         const double log_precisions[HB_PRECISIONS]);
/* Sets the posterior's points or its nodes. */
void hb_quadrature_from_draws(const hb_models *models, const hb_sampling *sampling,
                              hb_posterior *posterior);
