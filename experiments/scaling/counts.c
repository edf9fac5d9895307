/* counts DIR seed=SEED      the hamiltonian sampler on counts, as the grid is refined and they grow
 */
#include <stdio.h>

#include "base/libraries.h"
#include "common/study.h"
#include "result/parameter.h"
#include "run/job.h"

enum { GRIDS = 5, EXPOSURES = 3, ITERATIONS = 2000 };
static const double points[GRIDS] = {32, 128, 512, 2048, 8192},
                    exposures[EXPOSURES] = {1e2, 1e5, 1e8}; /* Of the whole line. */
static const char *const titles[EXPOSURES] = {"10² counts", "10⁵ counts", "10⁸ counts"};

static void add_figure(hb_figures *figures, const void *context)
{
    const double(*ess)[GRIDS] = context;
    hb_figure *figure = hb_figure_add(figures, "counts", "Poisson data", "One at each node.");
    hb_figure_layout(figure, (hb_layout){.columns = 1, .aspect = 0.45});
    hb_series lines[EXPOSURES];
    for (int k = 0; k < EXPOSURES; k++)
        lines[k] = (hb_series){.count = GRIDS, .x = points, .y = ess[k]};
    hb_axis x = hb_axis_over("N", 0, NULL),
            y = hb_axis_over("ESS of τ an iteration", 2, (double[]){0, 1});
    x.log = true;
    hb_panel_lines(figure, &(hb_lines_panel){x, y, EXPOSURES, lines, titles, true});
}

static double ess_an_iteration(double nodes, double exposure, const char *seed)
{
    g_autofree char *text = g_strdup_printf(
        "%s; domain.points = %g; prior.precision = \"(10 + A)^2\"; prior.mean = 0;"
        "noise.distribution = \"poisson\"; data.truth = \"sin(7 * x)\"; data.exposure = %g;"
        "sampler = { chains = 2; draws = %d; burn_in = 200; };",
        seed, nodes, exposure / nodes, ITERATIONS / 2);
    g_autoptr(hb_config) draft = NULL, config = NULL;
    g_autoptr(hb_job) job = NULL;
    hb_error err;
    hb_study_require(hb_config_draft("counts.cfg", text, &draft, &err), &err);
    hb_study_require(hb_config_finish(draft, &config, &err), &err);
    hb_study_require(hb_job_prepare(config, 1, &job, &err), &err);
    hb_study_require(hb_job_run(job, NULL, &err), &err);
    return hb_parameter_at(job->result, 0).ess_bulk / ITERATIONS;
}

int main(int argc, char **argv)
{
    g_assert(argc == 3);
    hb_libraries_enter(1);
    double ess[EXPOSURES][GRIDS];
    printf("Effective draws of τ for each iteration of the hamiltonian sampler.\n\n"
           "| N | %s | %s | %s |\n|--:|--:|--:|--:|\n",
           titles[0], titles[1], titles[2]);
    for (int grid = 0; grid < GRIDS; grid++) {
        printf("| %g |", points[grid]);
        for (int k = 0; k < EXPOSURES; k++)
            printf(" %.2f |", ess[k][grid] = ess_an_iteration(points[grid], exposures[k], argv[2]));
        putchar('\n');
    }
    hb_study_draw(argv[1], add_figure, ess);
    printf("\nThe figure counts is in %s.\n\n", argv[1]);
    return 0;
}
