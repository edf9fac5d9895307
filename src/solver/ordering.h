/* What Vecchia's approximation keeps from one value of the parameters to the next: the data's
 * distinct sites in max-min order, and their neighbours. It never changes, and is
 * reference-counted. */
#pragma once

#include "kernel/lanes.h"
#include "linalg/neighbours.h"
#include "model/problem.h"
#include "solver/conditionals.h"

typedef struct {
    size_t m;
    /* How far twice as many neighbours would move a conditional mean, in its standard deviations:
     * the root mean square over a sample. NaN if it was not measured. */
    double error;
} hb_neighbourhood;

typedef struct hb_ordering {
    hb_metric metrics[2];
    hb_tree *tree;  /* Of the sites under the first; they are known by their positions in it. */
    hb_tree *other; /* Under the second, if the kernel has two: it gives half of the neighbours. */
    /* Their own coordinates. One more site, of no weight, stands for each missing neighbour. */
    hb_points sites;
    uint32_t *site_of; /* Each datum's. Data at or near one place share it, but for a white term. */
    uint32_t *neighbours;
    hb_neighbourhood data, targets;
    uint32_t *steps;            /* Only of a path: its nodes' positions, in order. */
    double *axes[HB_TREE_AXES]; /* Private. */
} hb_ordering;

/* Finds them under the problem's kernel, and raises each m until its error at lambda is small or
 * the next is too dear. With a lambda of NaN it takes usual numbers. An m above 0, one less than a
 * multiple of 4, is taken as it is. `wanted` has the predictors to be predicted. */
hb_ordering *hb_ordering_new(const hb_problem *problem, const hb_problem *wanted, double lambda,
                             size_t m, int threads);
/* A path for solver/simulation.h. The problem's nodes join the sites, after all of them in rank and
 * after the data in `site_of`, and only they have neighbours. A lambda of 0 means that w is known
 * at the data's sites. */
hb_ordering *hb_ordering_of_nodes(const hb_problem *problem, double lambda, int threads);
hb_ordering *hb_ordering_keep(const hb_ordering *ordering);
void hb_ordering_release(hb_ordering *ordering); /* Accepts NULL. */
G_DEFINE_AUTOPTR_CLEANUP_FUNC(hb_ordering, hb_ordering_release)

/* Past so many sites the usual number is the lesser one, and a rough climb sees no more. */
enum {
    HB_USUAL_NEIGHBOURS = 23,
    HB_FEW_NEIGHBOURS = 15,
    HB_USUAL_TARGET_NEIGHBOURS = 47,
    HB_VERY_MANY_SITES = 6000
};

/* The greater of the data's and the targets'; one that is worth no more neighbours; and the most
 * that passes without more ado. */
double hb_ordering_error(const hb_ordering *ordering);
#define HB_NEGLIGIBLE_ERROR 0.01
#define HB_LARGE_ERROR 0.15

bool hb_share_sites(const hb_predictor *a, const hb_predictor *b);

/* New arrays: the gains g, by which each whitened datum sees the field; and each site's noise 1 /
 * sum g^2. */
double *hb_data_gains(const hb_problem *problem);
double *hb_ordering_noise(const hb_ordering *ordering, size_t count, const double *gains);
/* Likewise along a path, from the noise of each datum's site, which may be NULL. None is quite 0,
 * so that a smooth kernel can be factorised. */
double *hb_ordering_nuggets(const hb_ordering *path, const hb_problem *problem,
                            const double *noise);

/* For a predictor of so many rows: targets.m, or more if they are so few that it costs little. */
size_t hb_ordering_neighbours_for(const hb_ordering *ordering, size_t rows);
/* Fills m neighbours among the sites for each place. */
void hb_ordering_search(const hb_ordering *ordering, const hb_points *places, size_t m,
                        uint32_t *neighbours);
/* The tree of some places under a metric, and their hb_tree_order. */
hb_tree *hb_metric_tree(const hb_metric *metric, const hb_points *places);
uint32_t *hb_metric_order(const hb_metric *metric, const hb_points *places);
