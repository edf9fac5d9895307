/* The posterior of t = log lambda and a = log sigma, given a surrogate for f and g:
 *
 *     log p(t, a) = m a / 2 - g(t) / 2 - e^a f(t) / 2 + log prior(a) + log prior(a + t) + constant.
 *
 * It is a table in t, each knot of which holds a table in a. Between knots, quantiles of a are
 * linear in t. The two further channels of every table are the squares of the hyperparameters. */
#pragma once

#include "sampler/law.h"
#include "sampler/sampler.h"
#include "sampler/surrogate.h"

/* The law of a at one t. */
typedef struct {
    hb_law law; /* In a hopeful table it may have no knots. */
    double mean;
    double error; /* How far the surrogate may have moved the log density. */
} hb_slice;

typedef struct {
    const hb_problem *problem;
    hb_law law;     /* Of t. */
    GArray *slices; /* Of hb_slice, by the knots' `call`. */
} hb_joint;

typedef enum {
    HB_JOINT_HOPEFUL, /* Coarse, and as high as the surrogate allows: shows where mass may be. */
    HB_JOINT_BEST     /* Fine, from the surrogate's best guess. */
} hb_joint_kind;

hb_joint hb_joint_tabulate(const hb_problem *problem, const hb_surrogate *surrogate, double lower,
                           double upper, hb_joint_kind kind);
void hb_joint_clear(hb_joint *joint);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(hb_joint, hb_joint_clear)

/* Draws a from nearly its law at one t, and returns the log importance weight, whose exponential
 * has the mean p(t) but for the terms in g and the constant. Without `rng`, a is central. */
double hb_joint_weigh(const hb_solver *solver, double t, double f, hb_rng *rng, double *a);

const hb_slice *hb_joint_slice(const hb_joint *joint, size_t knot);
/* Maps two independent uniforms to a draw of (log sigma, log delta). */
void hb_joint_draw(const hb_joint *joint, double first, double second, double x[HB_PRECISIONS]);
/* Appends the nodes and weights of its quadrature rule. */
void hb_joint_points(const hb_joint *joint, GArray *points);
/* The posterior of one hyperparameter; `points` are those above. */
hb_scalar_summary hb_joint_marginal(const hb_joint *joint, const GArray *points, int which);
