/* Families of point sets on the sphere S^d.
 *
 *   uniform              Independent points.
 *   jittered             One uniform point in each cell of an equal-area partition.
 *   fibonacci            A spiral at equal steps of height; not random. S^2 only.
 *   spherical_ensemble   The eigenvalues of A^-1 B for complex Gaussian matrices. S^2 only.
 *   elliptic_zeros       The zeros of the elliptic random polynomial. S^2 only.
 *   harmonic_ensemble    The projection DPP of the polynomials up to a degree.
 *   t_design             A set that averages the polynomials up to a strength exactly.
 *
 * A set is a dense matrix with a row of d + 1 coordinates for each unit vector. On S^2 the last is
 * the height, and hb_unit_to_lonlat converts a row. Threads may draw at once, each from its own
 * stream. */
#pragma once

#include "base/random.h"
#include "points/sphere_expected.h"
#include "points/sphere_scores.h"

typedef enum {
    HB_NEEDS_COUNT,    /* The request's degree is ignored. */
    HB_NEEDS_DEGREE,   /* It fixes the count. A count that some degree gives will also do. */
    HB_NEEDS_STRENGTH, /* In the request's `degree`. The count is optional. */
} hb_sphere_need;

typedef struct {
    int dimension;  /* d. */
    size_t count;   /* 0 if not given. */
    int degree;     /* Negative if not given. */
    hb_place place; /* Where the user asked, for messages. */
} hb_sphere_request;

typedef struct {
    const char *name; /* As written in a configuration file. */
    hb_sphere_need needs;
    bool S2_only;
    bool fixed;         /* Every draw is the same. */
    size_t most_points; /* A t-design is also held to HB_MOST_DESIGN_UNKNOWNS. */
    /* For hb_sphere_draw and hb_sphere_expected. `means` is NULL if none is known. */
    hb_status (*fill)(const hb_sphere_request *request, hb_rng *rng, hb_matrix *points,
                      hb_error *err);
    hb_sphere_means (*means)(hb_sphere_case c);
} hb_sphere_family;

enum { HB_SPHERE_FAMILY_COUNT = 7 };
extern const hb_sphere_family hb_sphere_families[HB_SPHERE_FAMILY_COUNT];

/* NULL if no family has that name. */
const hb_sphere_family *hb_sphere_family_named(const char *name);
/* Fills in the count or degree that follows from the other, or rejects a request that the family
 * cannot serve. It is quick and allocates nothing. */
hb_status hb_sphere_complete(const hb_sphere_family *family, hb_sphere_request *request,
                             hb_error *err);
/* Completes a copy of the request, and makes a new set. */
hb_status hb_sphere_draw(const hb_sphere_family *family, const hb_sphere_request *request,
                         hb_rng *rng, hb_matrix **points, hb_error *err);

/* The mean of each score, for a completed request and checked exponents; for the cap discrepancy,
 * its root mean square. A score is NAN if it has no closed form, as the separation never has, and
 * INFINITY if its mean is. A sample mean of the Riesz energy settles slowly unless q < d/2, or
 * q < d/2 + 1 for the ensembles, since its variance is infinite. */
hb_sphere_scores hb_sphere_expected(const hb_sphere_family *family,
                                    const hb_sphere_request *request,
                                    hb_sphere_exponents exponents);
