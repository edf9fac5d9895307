/* How well each sampler mixes in the prior's scale on the reference problem, over a run of grids.
 * The runs stay in memory, as the result folders of the finest grids would fill gigabytes. */
#pragma once

#include "common/study.h"

enum { HB_MIX_EXACT, HB_MIX_STANDARD, HB_MIX_REPARAMETRIZED, HB_MIX_SAMPLERS };
enum { HB_MIX_A_DRAW, HB_MIX_A_SECOND, HB_MIX_UNITS };
enum { HB_MIX_MOST_GRIDS = 16 };

extern const char *const hb_mixing_samplers[HB_MIX_SAMPLERS];
extern const char *const hb_mixing_units[HB_MIX_UNITS];

/* Effective draws, by unit, sampler and grid. Start from all zeros. */
typedef struct {
    size_t grids;
    double points[HB_MIX_MOST_GRIDS];
    /* Bulk ESS; NaN where the chain was too short to trust it. */
    double measured[HB_MIX_UNITS][HB_MIX_SAMPLERS][HB_MIX_MOST_GRIDS];
    /* What the size of a Gibbs chain's steps allows, which a short chain can tell. */
    double ceiling[HB_MIX_UNITS][HB_MIX_SAMPLERS][HB_MIX_MOST_GRIDS];
} hb_mixing_study;

/* Adds a grid, on which a Gibbs chain runs `iterations` long. `sets` are laid over the problem,
 * and end with NULL. Returns the exact sampler's result, for the caller to free. */
hb_result *hb_mixing_add(hb_mixing_study *mixing, int points, size_t iterations,
                         const char *const *sets);

void hb_mixing_panel(hb_figure *figure, const hb_mixing_study *mixing, int unit,
                     const char *heading);
void hb_mixing_print(const hb_mixing_study *mixing); /* As a Markdown table. */

/* The least-squares slope of log y against log x, where y is not NaN and x is at least `from`.
 * NaN for fewer than three such points. */
double hb_mixing_slope(size_t count, const double *x, const double *y, double from);
