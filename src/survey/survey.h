/* A design's settings, model and points, and the steps that run/design.c takes with them.
 *
 * "Places" are a frame with a row a point: its coordinates and then, on S^d, the d + 1 of its unit
 * vector. S^2 has the coordinates lon and lat, and other spheres have none. */
#pragma once

#include "base/progress.h"
#include "design/optimal.h"
#include "points/box.h"
#include "points/process.h"
#include "points/sphere_points.h"
#include "setup/choices.h"
#include "setup/setup.h"
#include "solver/type.h"

typedef enum { HB_GIVEN, HB_OPTIMISED, HB_DRAWN, HB_IN_BOX, HB_ON_SPHERE } hb_design_kind;

typedef struct {
    const char *name;
    hb_design_kind kind;
    hb_criterion criterion;
    hb_process_kind process;
    const hb_box_family *box;
    const hb_sphere_family *sphere;
} hb_design_method;

typedef struct {
    hb_config *config;
    hb_result *result;
    hb_design_method method;
    size_t count, samples; /* The count is of points in a sample, or its mean. */
    size_t axes;           /* Coordinates that place a point; on S^2, lon and lat. */
    bool on_sphere;
    size_t sphere_dimension;  /* The d of S^d, or 0. */
    size_t regression_degree; /* Of the efficiencies on the sphere. */
    bool exchange;
    hb_box_request box;
    hb_sphere_request sphere;
    hb_sphere_exponents exponents;

    hb_table *table;     /* Of design.candidates, or NULL. */
    hb_frame candidates; /* Places: that table's, else the nodes or the rows of forward.matrix. */
    hb_sites terms;      /* The data's covariates, errors and labels, if that table has them. */

    bool modelled, measured; /* Whether there is a prior, and data.file. */
    bool gridless;           /* The table's rows are the nodes, and the prior a kernel. */
    hb_setup setup;          /* Its data are those measured, or else only stand for candidates. */
    double theta[HB_MAX_THETA];      /* The learned parameters that it assumes. */
    hb_problem *problem;             /* There: the law of w without groups, and any data. */
    hb_frame nodes;                  /* Places. */
    hb_frame even_nodes;             /* On S^2: places that each stand for the same area. */
    double prior_scale, noise_scale; /* 1 / delta and 1 / sigma. */

    hb_ledger ledger; /* Of the model, and of all else short of choosing. */
    double rank;      /* Roughly, of a process's L. */

    hb_conditional *law; /* Of the candidates, for a method that chooses among them. */
    hb_process *process;

    /* Sample d has the points first[d] to first[d + 1] - 1. */
    size_t *first;
    size_t *chosen;  /* The candidate that each is; NULL if points lie anywhere. */
    hb_frame points; /* Places. */
} hb_survey;

hb_survey *hb_survey_new(hb_config *config, bool rehearsal);
/* Reads all input, and gets as ready as it can without inference. */
hb_status hb_survey_read(hb_survey *survey, hb_error *err);
/* Call it once a job has replaced an open prior. */
hb_status hb_survey_adopt_prior(hb_survey *survey, const hb_result *job, hb_error *err);
/* All that depends on the hyperparameters, short of choosing. Call it if they had to be inferred.
 */
hb_status hb_survey_get_ready(hb_survey *survey, const hb_result *inferred, hb_error *err);
void hb_survey_free(hb_survey *survey); /* Accepts NULL. */
G_DEFINE_AUTOPTR_CLEANUP_FUNC(hb_survey, hb_survey_free)

/* What a config's design means to a run that has read its data. A simulation gets the first
 * sample's points, as sites without values, and the config the domain that they were chosen in. The
 * caller clears *sites, even after a failure. */
hb_status hb_survey_sites(hb_setup *setup, hb_sites *sites, hb_error *err);

static inline bool hb_survey_has_candidates(const hb_survey *survey)
{
    return survey->method.kind < HB_IN_BOX;
}

/* Whether it has a model whose domain is the sphere. */
static inline bool hb_survey_on_s2(const hb_survey *survey)
{
    return survey->setup.model->domain && survey->setup.model->domain->type == &hb_domain_sphere;
}

static inline size_t hb_survey_measured(const hb_survey *survey)
{
    return survey->measured ? survey->setup.model->data.count : 0;
}

/* Whether the method may factorise the covariance of all the candidates. */
static inline bool hb_survey_is_cubic(const hb_survey *survey)
{
    const hb_design_method *method = &survey->method;
    return method->kind == HB_OPTIMISED
               ? method->criterion == HB_MUTUAL_INFORMATION
               : method->kind == HB_DRAWN && method->process != HB_UNIFORM_SUBSET;
}

/* domain.c: reads the candidates and any data, and makes the domain. */
hb_status hb_survey_read_domain(hb_survey *survey, hb_error *err);

/* candidates.c: the table of design.candidates, as places. */
hb_status hb_survey_read_candidates(hb_survey *survey, hb_error *err);

/* places.c */

/* The places at some coordinates. */
hb_frame hb_survey_places_at(const hb_survey *survey, const hb_frame *coordinates);
/* The places of a matrix's rows: unit vectors, or else points of the domain. */
hb_frame hb_survey_places(const hb_survey *survey, const hb_matrix *points);
/* A new matrix of the unit vectors of `count` places, from `first`. */
hb_matrix *hb_survey_vectors(const hb_survey *survey, const hb_frame *places, size_t first,
                             size_t count);

/* model.c */

/* Builds the model, and its problem at the learned parameters' medians. */
hb_status hb_survey_model(hb_survey *survey, hb_error *err);
hb_status hb_survey_pose_at_medians(hb_survey *survey, hb_error *err); /* Only the latter. */
/* Whether some hyperparameter is to be inferred from data.file. */
bool hb_survey_must_infer(const hb_survey *survey);
/* Settles the hyperparameters and learned parameters, and records where each came from. */
hb_status hb_survey_assume(hb_survey *survey, const hb_result *inferred, hb_error *err);

/* derivative.c, of a model that is not linear: from its field f to measurements at the sites. */
hb_status hb_survey_derivative(const hb_survey *survey, const hb_sites *sites, hb_operator **J,
                               hb_error *err);

/* law.c */

/* Sets survey->problem, at survey->theta. */
hb_status hb_survey_pose(hb_survey *survey, hb_error *err);
/* On S^2 a law's "nodes" are those of the map only if `for_map`. Otherwise they weigh all areas
 * alike, and their mean variance times hb_survey_variance_factor is that over the sphere. */
hb_status hb_survey_condition(const hb_survey *survey, const hb_frame *candidates, bool for_map,
                              hb_conditional **law, hb_error *err);
/* Whether the candidates measure the field alone, at nodes of a flat grid. */
bool hb_survey_is_on_grid(const hb_survey *survey);
double hb_survey_variance_factor(const hb_survey *survey);
/* The places' columns that a kernel takes, borrowed. */
hb_frame hb_survey_kernel_sites(const hb_survey *survey, const hb_frame *places);
hb_status hb_survey_own_kernel(const hb_survey *survey, hb_kernel **kernel, hb_error *err);
/* The process of design.method, over design.kernel or else survey->law. */
hb_status hb_survey_process(hb_survey *survey, hb_error *err);

/* request.c */

/* Sets the method, and whether there is a model. */
hb_status hb_survey_read_method(hb_survey *survey, hb_error *err);
/* Reads and checks what the method needs, once the design is laid out. */
hb_status hb_survey_read_request(hb_survey *survey, hb_error *err);

/* cost.c: quick for any design, once it has its model. */

/* Whether the data are so many that Vecchia's approximation conditions on them. */
bool hb_survey_by_neighbours(const hb_survey *survey);
/* Refuses what is past the method's limits. The costs need it to have passed. */
hb_status hb_survey_check_limits(hb_survey *survey, hb_error *err);
hb_estimate hb_survey_conditioning_cost(const hb_survey *survey);
hb_estimate hb_survey_process_cost(const hb_survey *survey);
hb_estimate hb_survey_choice_cost(const hb_survey *survey, size_t samples);
hb_estimate hb_survey_scoring_cost(const hb_survey *survey); /* And writing. */

/* choice.c: draws `samples` sets of points. */
hb_status hb_survey_choose(hb_survey *survey, size_t samples, int threads,
                           const hb_progress *progress, hb_error *err);

/* scores.c: fills the result's scores, and its tables "scores" and "variance". */
hb_status hb_survey_evaluate(hb_survey *survey, int threads, const hb_progress *progress,
                             hb_error *err);

/* findings.c: the facts that are known before choosing; and the rest, after scoring. */
void hb_survey_describe(const hb_survey *survey);
void hb_survey_tabulate(const hb_survey *survey);
