/* Interpolation over one or two learned parameters, from solutions on a product of uneven axes.
 * Each node holds the log evidence there, and the law of (log sigma, log delta) as a map from two
 * standard normals. Both are interpolated by polynomials through the nearest nodes, and the error
 * along an axis is gauged by leaving out its farthest. */
#pragma once

#include "sampler/joint.h"

enum { HB_LATTICE_AXES = 2, HB_LATTICE_SIDE = 2048, HB_FIRST_SCORES = 97, HB_SECOND_SCORES = 17 };

typedef struct {
    double log_evidence;          /* -infinity where the model is not valid. */
    double spread[HB_PRECISIONS]; /* Roughly, the sds of the log precisions. */
    /* The mean and sd of each precision, then of its scale; only those that carry hyperpriors. */
    double log_moments[HB_PRECISIONS][2][2];
    double quantiles[HB_FIRST_SCORES][HB_SECOND_SCORES][HB_PRECISIONS];
} hb_lattice_node;

/* An unused axis has one node. A skipped gap holds no mass, and no polynomial reaches across it. */
typedef struct {
    size_t count[HB_LATTICE_AXES];
    double z[HB_LATTICE_AXES][HB_LATTICE_SIDE];
    bool skipped[HB_LATTICE_AXES][HB_LATTICE_SIDE + 1];
    bool scanned[HB_LATTICE_AXES];   /* Whether the axis may have many modes. */
    double peak[HB_LATTICE_AXES][2]; /* If so, the ends of the heaviest. */
    hb_lattice_node **nodes;         /* Node (i, j) is at i count[1] + j; NULL until solved. */
} hb_lattice;

void hb_lattice_free(hb_lattice *lattice);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(hb_lattice, hb_lattice_free)

/* The number of an axis's nodes at or below z, which numbers the gaps between them. */
size_t hb_lattice_gap(const hb_lattice *lattice, int axis, double z);
/* Likewise, but a line at an end or beside a skipped gap belongs to the gap on its other side. */
size_t hb_lattice_serving_gap(const hb_lattice *lattice, int axis, double z);
/* Adds a line of unsolved nodes. Both parts of a skipped gap are skipped. */
void hb_lattice_insert(hb_lattice *lattice, int axis, double z);
void hb_lattice_record(hb_lattice_node *node, const hb_joint *joint);

typedef struct {
    double value;
    double errors[HB_LATTICE_AXES];
    bool blocked; /* Whether a node nearby is not valid. */
} hb_interpolated;

/* These need every node solved, and z within the lattice. */
hb_interpolated hb_lattice_log_evidence(const hb_lattice *lattice, const double *z);
/* The errors of the law of the precisions, in its own standard deviations. */
void hb_lattice_draw_errors(const hb_lattice *lattice, const double *z, double *errors);
/* The mean and sd of precision^power, for the power of its hyperprior or of a tie's. */
void hb_lattice_moments(const hb_lattice *lattice, const double *z, int which, double power,
                        double moments[2]);
void hb_lattice_draw(const hb_lattice *lattice, const double *z, double first, double second,
                     double x[HB_PRECISIONS]);
