/* diffusion DIR seed=SEED      refines the grid of configs/permeability.cfg under its 64 wells */
#include <math.h>
#include <stdio.h>

#include "base/libraries.h"
#include "common/study.h"
#include "result/parameter.h"
#include "run/job.h"

enum { GRIDS = 4, PARAMETERS = 3, LINES = PARAMETERS + 1 };
static const double sides[GRIDS] = {16, 32, 64, 128};
static const int draws[GRIDS] = {1500, 1200, 300, 300}; /* Of each of two chains. */

typedef struct {
    const char *names[LINES];
    double ess[LINES][GRIDS]; /* For each thousand solves. */
} study;

static void add_figure(hb_figures *figures, const void *context)
{
    const study *runs = context;
    hb_figure *figure = hb_figure_add(figures, "diffusion", "A non-linear map", "64 wells.");
    hb_figure_layout(figure, (hb_layout){.columns = 1, .aspect = 0.45});
    hb_series lines[LINES];
    for (int k = 0; k < LINES; k++)
        lines[k] = (hb_series){.count = GRIDS, .x = sides, .y = runs->ess[k]};
    hb_axis x = hb_axis_over("cells along a side", 0, NULL),
            y = hb_axis_over("ESS for each 1,000 solves", 2, (double[]){0, 20});
    x.log = true;
    hb_panel_lines(figure, &(hb_lines_panel){x, y, LINES, lines, runs->names, true});
}

static hb_result *run_on(int grid, const char *seed)
{
    g_autofree char *points = g_strdup_printf("domain.points=[%g, %g]", sides[grid], sides[grid]),
                    *kept = g_strdup_printf("sampler.draws=%d", draws[grid]),
                    *dropped = g_strdup_printf("sampler.burn_in=%d", draws[grid] / 3);
    const char *sets[] = {points, seed, kept, dropped, "sampler.ess=[]", "sampler.chains=2", NULL};
    g_autoptr(hb_config) config = NULL;
    g_autoptr(hb_job) job = NULL;
    hb_error err;
    hb_study_require(hb_config_load("configs/permeability.cfg", sets, &config, &err), &err);
    hb_study_require(hb_job_prepare(config, 1, &job, &err), &err);
    hb_study_require(hb_job_run(job, NULL, &err), &err);
    return g_steal_pointer(&job->result);
}

int main(int argc, char **argv)
{
    g_assert(argc == 3);
    hb_libraries_enter(1);
    study runs = {{"noise", "τ", "length", "u"}};
    puts("Effective draws for each 1,000 solves of a diffusion, and the posterior's medians.\n\n"
         "| cells | solves | noise | τ | length | u | median noise | median τ | median length |\n"
         "|--:|--:|--:|--:|--:|--:|--:|--:|--:|");
    for (int grid = 0; grid < GRIDS; grid++) {
        g_autoptr(hb_result) result = run_on(grid, argv[2]);
        const double solves = hb_fact(result, "solves");
        printf("| %g² | %.0f |", sides[grid], solves);
        for (int k = 0; k < LINES; k++) {
            const double ess =
                k < PARAMETERS ? hb_parameter_at(result, k).ess_bulk : hb_fact(result, "field.ess");
            printf(" %.1f |", runs.ess[k][grid] = 1000 * ess / solves);
        }
        for (int k = 0; k < PARAMETERS; k++)
            printf(" %.3g |", hb_parameter_at(result, k).q50);
        putchar('\n');
    }
    hb_study_draw(argv[1], add_figure, &runs);
    printf("\nThe figure diffusion is in %s.\n\n", argv[1]);
    return 0;
}
