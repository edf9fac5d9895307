/* The parts of a model put together:
 *
 *     y ~ likelihood(K u + X beta + Z gamma),    u = mean + trend + scale w,    w ~ prior.
 *
 * Any part may depend on theta, which holds sigma, delta and then the learned parameters. At each
 * theta the model is one linear Gaussian problem. If it is not linear and Gaussian, that is its
 * stand-in. Only fitting that changes a model once it is built; otherwise any number of threads may
 * evaluate it at once. */
#pragma once

#include "likelihood/likelihood.h"
#include "map/map.h"
#include "model/learned.h"
#include "model/problem.h"
#include "prior/prior.h"

/* A precision as a multiple of sigma or of delta: theta[entry] over that, or for the entry 0 a
 * known number. */
typedef struct {
    size_t entry;
    double known;
} hb_ratio;

/* A column of labels. */
typedef struct {
    const char *name;
    GPtrArray *levels; /* Of strings: the data's, sorted. */
    bool has_new;      /* For a group: whether one more level stands for those only targets have. */
    hb_ratio ratio;    /* For a group: the precision of its effects, to delta. */
} hb_factor;

GArray *hb_factors_new(void); /* An empty array of them, which frees their levels. */

/* A fixed effect that is reported. */
typedef struct {
    char *name;
    size_t column; /* Of X. */
} hb_fixed_effect;

/* Where a stand-in is taken. f is NULL in a linear model, and the sds may be, for 0. */
typedef struct {
    double *f, *f_sds;
    double *effects, *eta_sds; /* What is added to the response; and the sds of that sum. */
} hb_working_point;

void hb_working_point_clear(hb_working_point *point);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(hb_working_point, hb_working_point_clear)

/* See model/stand_in.h. All zeros if there is none. */
typedef struct {
    size_t version; /* It changes with any of the rest. */
    hb_working_point point;
    double *values, *sds; /* The latter are NULL for normal noise. */
    hb_operator *J;
    double *intercept;
    double sigma, *weights, *shares; /* The sds' own; Student's; of their fixed parts. */
    /* From the data alone: the spread that hyperpriors scale with, or 0 until it is found; and a
     * level and a unit, of f and of what is added to it. */
    double spread, levels[2], units[2];
} hb_stand_in;

void hb_stand_in_clear(hb_stand_in *stand_in);

/* offsets + weights u, for u at the places or, if there are none, at the nodes. */
typedef struct {
    hb_operator *weights; /* NULL if none is wanted. */
    double *offsets;
    hb_frame places;
} hb_field_sums;

typedef struct {
    hb_domain *domain;
    hb_map map;
    hb_prior prior;
    hb_likelihood likelihood;
    hb_sites data, targets;
    hb_place data_place, covariates_place; /* For messages. */

    hb_precision_prior precisions[HB_PRECISIONS];
    size_t learned_count;
    hb_learned learned[HB_MAX_LEARNED];

    GArray *groups;         /* Of hb_factor. */
    hb_ratio field;         /* The precision of w, to delta. It is 1 unless the groups' is known. */
    hb_ratio *noise_levels; /* Each level's precision, to sigma; or NULL. */

    /* The columns of X are the trend's terms, those of the prior's flat directions that the trend
     * does not span, and the covariates. The first two are `directions`, a block of fields. */
    size_t direction_count;
    double *directions;
    double log_volume;     /* log det F^T F, F holding those. */
    GArray *fixed_effects; /* Of hb_fixed_effect. */

    /* What is wanted beside the field: the same with the covariates at their means over the data,
     * u and new measurements at the targets, and the fit. */
    bool wants_centred, wants_field_at_targets, wants_data_at_targets, wants_fit;
    hb_field_sums sums;

    /* At the priors' medians. Other problems share the parts of these that theta does not move. */
    hb_gaussian *law; /* Of w. */
    hb_problem *typical;
    hb_stand_in stand_in;
} hb_model;

hb_model *hb_model_new(void);
void hb_model_free(hb_model *model); /* Accepts NULL. */
G_DEFINE_AUTOPTR_CLEANUP_FUNC(hb_model, hb_model_free)

/* The problem at theta, an array of HB_MAX_THETA; HB_BAD_INPUT means that the model is not valid
 * there. It depends on sigma and delta only through the ratios. Without `whole` it has no predictor
 * but the data's. It borrows the model's values. The caller frees *problem, even after a failure.
 */
hb_status hb_model_at(const hb_model *model, const double *theta, bool whole, hb_problem **problem,
                      hb_error *err);
/* The same from the learned parameters alone, of which a precision is its ratio to its unit. */
hb_status hb_model_at_ratios(const hb_model *model, const double *learned, bool whole,
                             hb_problem **problem, hb_error *err);
/* Whether the learned parameters move nothing but the law of w. If so, and that is a kernel's, the
 * latter gives all of the problem that changes. */
bool hb_model_only_law_varies(const hb_model *model);
hb_status hb_model_kernel_at_ratios(const hb_model *model, const double *learned, hb_gaussian **law,
                                    hb_error *err);
bool hb_model_is_gaussian(const hb_model *model); /* And linear: it needs no stand-in. */
/* Sets `typical`, for a model that has its law, its fixed effects and any stand-in. */
hb_status hb_model_complete(hb_model *model, hb_ledger *ledger, hb_error *err);

/* Brings its data and noise up to date with the stand-in, if there is one yet. */
hb_status hb_model_renew_typical(hb_model *model, hb_error *err);

/* Brings the predictors of `typical` up to what is wanted. */
hb_status hb_model_renew_views(hb_model *model, hb_error *err);

/* Drops the prior, and all that was made from it, so that another can take its place. */
void hb_model_forget_prior(hb_model *model);

/* Two of its steps: the law of w, and the data's noise. */
hb_status hb_model_law(const hb_model *model, const hb_context *context, hb_gaussian **law,
                       hb_error *err);
hb_status hb_model_noise(const hb_model *model, const hb_context *context, hb_noise **noise,
                         hb_error *err);
/* A new array, or NULL if all are 1: the data's own variances at sigma = 1, correlations aside.
 * A relative precision in theta is its ratio. */
hb_status hb_model_variances(const hb_model *model, const double *theta, double **variances,
                             hb_error *err);
/* The variances of new measurements, at sigma = 1. Each has its own error and level where the sites
 * give them, the noise of its place if that is a formula, and otherwise the data's usual variance.
 */
hb_status hb_model_new_noise(const hb_model *model, const double *theta, const hb_noise *noise,
                             const hb_sites *targets, double *variances, hb_error *err);
