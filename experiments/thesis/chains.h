/* The chains that thesis.mk runs. */
#pragma once

#include <math.h>

#include "common/study.h"
#include "result/parameter.h"

enum { STANDARD, REPARAMETRIZED, SAMPLERS };
enum { GRIDS = 5, ITERATIONS = 10000, DROPPED = 1000, KEPT = ITERATIONS - DROPPED };

static const char *const SAMPLER_NAMES[SAMPLERS] = {"standard", "reparametrized"};
static const int POINTS[GRIDS] = {32, 128, 512, 2048, 8192};

/* sigma, then delta or tau^2. */
typedef struct {
    double values[2][ITERATIONS];
} chain;

typedef struct {
    chain on_grid[SAMPLERS][GRIDS], small_noise[SAMPLERS];
    hb_result *field[SAMPLERS];
} thesis;

static inline void load_chain(const char *dir, const char *sweep, int points, int sampler,
                              chain *loaded)
{
    g_autoptr(hb_result) result = hb_study_case(dir, sweep, points, SAMPLER_NAMES[sampler]);
    g_assert(hb_fact_count(result, "draws") == ITERATIONS && hb_parameter_count(result) == 2);
    for (int i = 0; i < ITERATIONS; i++) {
        const double prior = hb_parameter_at(result, HB_STUDY_PRIOR).draws[i];
        loaded->values[HB_STUDY_NOISE][i] = hb_parameter_at(result, HB_STUDY_NOISE).draws[i];
        loaded->values[HB_STUDY_PRIOR][i] = sampler == STANDARD ? prior : prior * prior;
    }
}

static inline thesis *load_thesis(const char *dir)
{
    thesis *loaded = g_new(thesis, 1);
    for (int sampler = 0; sampler < SAMPLERS; sampler++) {
        for (int grid = 0; grid < GRIDS; grid++)
            load_chain(dir, "chains", POINTS[grid], sampler, &loaded->on_grid[sampler][grid]);
        load_chain(dir, "small-noise", 512, sampler, &loaded->small_noise[sampler]);
        loaded->field[sampler] = hb_study_case(dir, "field", 8192, SAMPLER_NAMES[sampler]);
    }
    return loaded;
}

static inline void free_thesis(thesis *loaded)
{
    for (int sampler = 0; sampler < SAMPLERS; sampler++)
        hb_result_free(loaded->field[sampler]);
    g_free(loaded);
}
G_DEFINE_AUTOPTR_CLEANUP_FUNC(thesis, free_thesis)
