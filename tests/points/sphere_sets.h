/* Drawing and scoring sets on the sphere, where failure ends the test. */
#pragma once

#include "points/sphere_points.h"
#include "support/test.h"

/* Check logs every assertion that passes, which is slow in long loops. */
#define must(call)                         \
    do {                                   \
        hb_error err;                      \
        if ((call) != HB_OK)               \
            ck_abort_msg("%s", err.cause); \
    } while (0)

static inline hb_matrix *draw(const char *name, int d, size_t count, int degree, hb_rng *rng)
{
    const hb_sphere_request request = {d, count, degree, HB_NOWHERE};
    hb_matrix *points = NULL;
    must(hb_sphere_draw(hb_sphere_family_named(name), &request, rng, &points, &err));
    return points;
}

static inline hb_sphere_scores score(const hb_matrix *points, double s, double q, int threads)
{
    hb_sphere_scores scores;
    must(hb_sphere_score(points, (hb_sphere_exponents){s, q}, threads, HB_NOWHERE, &scores, &err));
    return scores;
}

static inline int strength_of(const hb_matrix *points)
{
    int strength;
    must(hb_sphere_strength(points, 1, HB_NOWHERE, &strength, &err));
    return strength;
}

static inline hb_efficiency efficiency_of(const hb_matrix *points, int degree)
{
    hb_efficiency efficiency;
    must(hb_sphere_efficiency(points, degree, HB_NOWHERE, &efficiency, &err));
    return efficiency;
}
