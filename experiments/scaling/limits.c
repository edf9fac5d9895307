/* limits DIR seed=SEED      maps mixing as the grid is refined and as the noise shrinks */
#include <math.h>
#include <stdio.h>

#include "base/libraries.h"
#include "common/mixing.h"

enum { LEVELS = 3, LEAST_FITTED = 256, GRID_FOR_NOISE = 3 };
static const int LOG2_POINTS[] = {5, 6, 8, 10, 12, 14, 16, 18, 20};
static const double SIGMAS[LEVELS] = {0x1p8, 0x1p16, 0x1p24};
static const char *const LEVEL_NAMES[LEVELS] = {"true σ = 256", "true σ = 256²", "true σ = 256³"};
/* A Gibbs chain's limits: in iterations, and in iterations times N. */
static const double LONGEST = 2e6, MOST_WORK = 2e9;

static void add_figures(hb_figures *figures, const void *context)
{
    static const char *const names[HB_MIX_UNITS] = {"ess-a-draw", "ess-a-second"};
    const hb_mixing_study *levels = context;
    for (int unit = 0; unit < HB_MIX_UNITS; unit++) {
        hb_figure *figure = hb_figure_add(figures, names[unit], hb_mixing_units[unit], "By grid.");
        hb_figure_layout(figure, (hb_layout){.columns = 1, .aspect = 0.27});
        for (int level = 0; level < LEVELS; level++)
            hb_mixing_panel(figure, &levels[level], unit, LEVEL_NAMES[level]);
    }
}

static void print_slope(size_t count, const double *x, const double *measured,
                        const double *ceiling, double from)
{
    const double slope = hb_mixing_slope(count, x, measured, from);
    const double ceiling_slope = hb_mixing_slope(count, x, ceiling, from);
    if (!isnan(slope))
        printf(" %.2f", slope);
    if (!isnan(ceiling_slope))
        printf(" (%.2f)", ceiling_slope);
    printf(" |");
}

static void print_slopes(const hb_mixing_study *levels, int unit)
{
    for (const hb_mixing_study *m = levels; m < levels + LEVELS; m++) {
        printf("| %s against N ≥ %d, %s |", hb_mixing_units[unit], LEAST_FITTED,
               LEVEL_NAMES[m - levels]);
        for (int sampler = 0; sampler < HB_MIX_SAMPLERS; sampler++)
            print_slope(m->grids, m->points, m->measured[unit][sampler], m->ceiling[unit][sampler],
                        LEAST_FITTED);
        putchar('\n');
    }
    printf("| %s against σ, N = %.0f |", hb_mixing_units[unit], levels->points[GRID_FOR_NOISE]);
    for (int sampler = 0; sampler < HB_MIX_SAMPLERS; sampler++) {
        double measured[LEVELS], ceiling[LEVELS];
        for (int level = 0; level < LEVELS; level++) {
            measured[level] = levels[level].measured[unit][sampler][GRID_FOR_NOISE];
            ceiling[level] = levels[level].ceiling[unit][sampler][GRID_FOR_NOISE];
        }
        print_slope(LEVELS, SIGMAS, measured, ceiling, 0);
    }
    putchar('\n');
}

int main(int argc, char **argv)
{
    g_assert(argc == 3);
    hb_libraries_enter(1);
    hb_mixing_study levels[LEVELS] = {0};
    for (int level = 0; level < LEVELS; level++) {
        g_autofree char *noise = g_strdup_printf("data.sigma=%.0f", SIGMAS[level]);
        /* At its usual rate, the hyperprior would hold sigma far below the greater values. */
        g_autofree char *rate =
            g_strdup_printf("noise.sigma.rate=%g", 1e-4 * SIGMAS[0] / SIGMAS[level]);
        for (size_t grid = 0; grid < G_N_ELEMENTS(LOG2_POINTS); grid++) {
            const int points = 1 << LOG2_POINTS[grid];
            hb_result_free(hb_mixing_add(&levels[level], points, fmin(LONGEST, MOST_WORK / points),
                                         (const char *[]){argv[2], noise, rate, NULL}));
        }
        printf("Effective draws of δ or τ, %s. In brackets, the ceiling for a chain too short to "
               "measure.\n\n",
               LEVEL_NAMES[level]);
        hb_mixing_print(&levels[level]);
    }
    puts("| log-log slope (of the ceiling) | exact | standard | reparametrized "
         "|\n|---|--:|--:|--:|");
    for (int unit = 0; unit < HB_MIX_UNITS; unit++)
        print_slopes(levels, unit);
    hb_study_draw(argv[1], add_figures, levels);
    printf("\nThe figures ess-a-draw and ess-a-second are in %s.\n\n", argv[1]);
    return 0;
}
