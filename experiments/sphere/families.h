/* What the studies of the sphere share. Each program is run as NAME DIR SEED. */
#pragma once

#include <math.h>
#include <stdio.h>

#include "base/libraries.h"
#include "common/study.h"
#include "plot/series.h"
#include "points/sphere_points.h"
#include "points/sphere_t_design.h"

enum { FAMILIES = HB_SPHERE_FAMILY_COUNT };

/* Returns the seed. */
static inline int64_t start_study(int argc, char **argv)
{
    g_assert(argc == 3);
    hb_libraries_enter(1);
    return g_ascii_strtoll(argv[2], NULL, 10);
}

/* A t-design gets the greatest strength that the search usually reaches with that many points. */
static inline hb_sphere_request request_of(const hb_sphere_family *family, int d, size_t count)
{
    hb_sphere_request request = {d, count, -1, HB_NOWHERE};
    for (int t = 1; family->needs == HB_NEEDS_STRENGTH && hb_t_design_sizes(d, t).usual <= count;
         t++)
        request.degree = t;
    hb_error err;
    hb_study_require(hb_sphere_complete(family, &request, &err), &err);
    return request;
}

/* Every family, count and sample has a stream of its own. */
static inline hb_matrix *draw_set(const hb_sphere_family *family, const hb_sphere_request *request,
                                  int64_t seed, size_t sample)
{
    const uint64_t index =
        (sample * FAMILIES + (family - hb_sphere_families)) << 20 | request->count;
    hb_rng rng = hb_rng_stream(seed, HB_STREAM_DESIGN, index);
    hb_matrix *points = NULL;
    hb_error err;
    hb_study_require(hb_sphere_draw(family, request, &rng, &points, &err), &err);
    return points;
}

/* Uniform sets differ the most, and t-designs, which take the longest, the least. */
static inline size_t samples_of(const hb_sphere_family *family)
{
    return family->fixed                          ? 1
           : family->needs == HB_NEEDS_STRENGTH   ? 3
           : g_str_equal(family->name, "uniform") ? 400
                                                  : 40;
}

static inline hb_sphere_scores scores_of(const hb_matrix *points)
{
    hb_sphere_scores scores;
    hb_error err;
    hb_study_require(hb_sphere_score(points, hb_sphere_usual_exponents((int)points->columns - 1), 1,
                                     HB_NOWHERE, &scores, &err),
                     &err);
    return scores;
}

static inline hb_series_key family_key(bool joined)
{
    hb_series_key key = {.count = FAMILIES, .joined = joined, .marked = true};
    for (size_t f = 0; f < FAMILIES; f++)
        key.of[f].title = hb_sphere_families[f].name;
    hb_series_key_style(&key, 1);
    return key;
}

static inline hb_axis log_axis(const char *label)
{
    hb_axis axis = hb_axis_over(label, 0, NULL);
    axis.log = true;
    return axis;
}
