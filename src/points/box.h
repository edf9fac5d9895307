/* Random point sets in a box. Every family puts the same mean number of points in equal volumes.
 *
 *   uniform    `count` independent points.
 *   poisson    A Poisson number of independent points, of mean `count`. There may be none.
 *   jittered   One point in each of `count` cells of equal volume, as near to cubes as slabs of
 *              whole cells allow; k^d points in a cube use the regular grid.
 *   ginibre    `count` points in a rectangle that repel each other: the eigenvalues of a complex
 *              Gaussian matrix. Their disc has a soft edge, which a radial map draws in until
 *              the density is level. Then circles about the centre go to concentric rectangles,
 *              keeping ratios of areas. No point is lost, but neighbourhoods are sheared near
 *              the diagonals and stretched with the box. roots_random.h has the disc itself. */
#pragma once

#include "base/error.h"
#include "base/random.h"
#include "domain/grid.h"

typedef struct {
    size_t dimension;                                        /* 1 to HB_MAX_DIMENSION. */
    double lower[HB_MAX_DIMENSION], upper[HB_MAX_DIMENSION]; /* Finite, with lower < upper. */
    double count;
    hb_place place; /* Where the user asked, for messages. */
} hb_box_request;

typedef struct {
    const char *name;  /* As written in a configuration file. */
    bool plane_only;   /* It needs two dimensions. */
    bool random_count; /* `count` is a mean, and need not be whole. */
    size_t most_points;
    /* For hb_box_draw: fills the rows with points of the unit cube. */
    hb_status (*fill)(const hb_box_request *request, hb_rng *rng, hb_matrix *points, hb_error *err);
} hb_box_family;

enum { HB_BOX_FAMILY_COUNT = 4 };
extern const hb_box_family hb_box_families[HB_BOX_FAMILY_COUNT];

/* NULL if no family has that name. */
const hb_box_family *hb_box_family_named(const char *name);
/* Rejects a dimension or a count that the family cannot serve. */
hb_status hb_box_check(const hb_box_family *family, const hb_box_request *request, hb_error *err);
/* Checks the request, then makes a new dense matrix with a row of coordinates for each point.
 * Threads may draw at once, each from its own stream. */
hb_status hb_box_draw(const hb_box_family *family, const hb_box_request *request, hb_rng *rng,
                      hb_matrix **points, hb_error *err);
