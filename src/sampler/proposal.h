/* A mixture of Student t laws in a few dimensions, fitted to a chain's past to propose its future.
 */
#pragma once

#include "base/random.h"
#include "sampler/search.h"

enum { HB_MOST_ANCHORS = 16, HB_MOST_FITTED = 8 };

typedef struct {
    double weight, centre[HB_MOST_COORDINATES];
    double root[HB_MOST_COORDINATES][HB_MOST_COORDINATES]; /* Lower triangular. */
    double volume;                                         /* det root */
} hb_student_component;

void hb_student_draw(const hb_student_component *component, size_t size, hb_rng *rng, double *x);

/* The first components are anchors, which keep a small share of the weight whatever is fitted, so
 * that no mode is forgotten. Start from {size} and add at least one. */
typedef struct {
    size_t size, anchors, count;
    double log_constant;
    hb_student_component components[HB_MOST_ANCHORS + 1 + HB_MOST_FITTED];
} hb_proposal;

/* Adds an anchor, from a weight, a centre and in `root` the lower triangle of root root^T. */
void hb_proposal_add(hb_proposal *proposal, const hb_student_component *squared);
/* One whose only anchor is about a normal law, with the axes of laplace.h. */
hb_proposal hb_proposal_about(size_t size, const double *centre, const double *axes);
/* Replaces all components but the anchors, by so many steps of expectation-maximisation, unless
 * there are too few points; a point is `size` numbers. */
void hb_proposal_fit(hb_proposal *proposal, size_t count, const double *points, int steps);

double hb_proposal_log_density(const hb_proposal *proposal, const double *x);
void hb_proposal_draw(const hb_proposal *proposal, hb_rng *rng, double *x);
/* Adds to x a symmetric step in the shape of one of the components. */
void hb_proposal_walk(const hb_proposal *proposal, hb_rng *rng, double *x);
