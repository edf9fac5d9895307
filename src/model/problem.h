/* A linear inverse problem, in numbers only:
 *
 *     y = offset + H w + X beta + eta,    w ~ N(0, C0 / delta),    eta ~ N(0, C1 / sigma).
 *
 * The p coefficients beta have a flat prior. They stand for unknown trends, the prior's flat
 * directions and covariates, and X always spans H times the prior's flat directions. */
#pragma once

#include "base/frame.h"
#include "likelihood/noise.h"
#include "model/precision_prior.h"
#include "prior/gaussian.h"

/* Quantities that are observed or wanted: offset + map w + flat beta, plus noise if any. */
typedef struct {
    hb_operator *map;
    double *offset; /* An entry a row. */
    double *flat;   /* A block of p vectors. */
    double *noise;  /* The variance of a new measurement's noise at sigma = 1, or NULL. */
    bool is_data;   /* Whether it is the noiseless data, wanted for the fit. */

    hb_operator *K; /* The map without the prior's scale or the groups, or NULL. */
    hb_operator *Z; /* The groups' incidence, or NULL. Unless there is a kernel, `map` holds it. */

    /* Under a kernel prior, `map` takes w at these sites. */
    hb_frame sites;
    bool on_nodes;
} hb_predictor;

hb_predictor hb_predictor_copy(const hb_predictor *predictor, size_t p); /* Without its noise. */
/* The quantities L times those of a predictor, without its noise or its Z. */
hb_predictor hb_predictor_through(const hb_operator *L, const hb_predictor *predictor, size_t p);
void hb_predictor_clear(hb_predictor *predictor);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(hb_predictor, hb_predictor_clear)
/* out = offset + map w + flat beta */
void hb_predictor_evaluate(const hb_predictor *predictor, const double *w, size_t p,
                           const double *beta, double *out);

enum { HB_MAX_PREDICTORS = 7, HB_MAX_FLAT = 1024 };

typedef struct {
    hb_grid *grid; /* NULL without a domain. */
    hb_gaussian *prior;
    hb_noise *noise;
    hb_precision_prior sigma, delta;

    size_t flat_count;      /* p */
    double flat_log_volume; /* log det F^T F, F holding the flat directions of the field. */

    hb_predictor data;
    const double *values; /* y, which is borrowed. */

    /* Of a stand-in: its version; and, if the model is not linear, f (see model/forward.h). */
    size_t stand_in;
    hb_predictor inner;

    /* What the posterior is wanted of. The first predictor is the field at its nodes. */
    size_t predictor_count;
    hb_predictor predictors[HB_MAX_PREDICTORS];

    /* For Vecchia's approximation: a borrowed ordering, or NULL for the solver to find its own;
     * likewise a path for draws; and the share of hb_models. */
    struct hb_ordering *ordering, *path;
    double share;
} hb_problem;

void hb_problem_free(hb_problem *problem); /* Accepts NULL. */
G_DEFINE_AUTOPTR_CLEANUP_FUNC(hb_problem, hb_problem_free)

/* Whether the data have a predictor among those wanted; it is then the last. */
bool hb_problem_predicts_data(const hb_problem *problem);
/* The rows of all predictors together. */
size_t hb_problem_targets(const hb_problem *problem);
/* G = whiten H, and B = G R for the prior's root R. */
hb_operator *hb_problem_whitened_map(const hb_problem *problem);
hb_operator *hb_problem_whitened_root(const hb_problem *problem);
/* A new block of p + 1 vectors: the columns of X, then y - offset. */
double *hb_problem_rhs(const hb_problem *problem);
