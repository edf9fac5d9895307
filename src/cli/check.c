#include <stdio.h>

#include "cli/commands.h"
#include "cli/sweep.h"
#include "cli/terminal.h"
#include "cli/text_table.h"
#include "examine/examine.h"
#include "plot/labels.h"
#include "run/job.h"
#include "sweep/ranks.h"

static void print_domain(const hb_job *job)
{
    const hb_grid *grid = job->setup.problem->grid;
    printf("unknowns   %zu\n", job->setup.unknowns);
    for (size_t d = 0; grid && d < grid->dimension; d++) {
        const hb_grid_axis *axis = &grid->axes[d];
        printf("           %zu points from %.9g to %.9g, %s\n", axis->points, axis->lower,
               axis->upper, hb_boundary_names[axis->boundary]);
    }
}

static void print_hyperprior(const hb_precision_prior *prior)
{
    const hb_hyperprior *law = &prior->law;
    const hb_family_words *words = &hb_families[law->family];
    if (law->family == HB_KNOWN)
        printf("%-10s known, %.6g\n", prior->name, law->a);
    else
        printf("%-10s %s, %s %.6g, %s %.6g\n", prior->name, words->name, words->a, law->a, words->b,
               law->b);
}

static void print_job(const hb_job *job)
{
    const hb_problem *problem = job->setup.problem;
    print_domain(job);
    printf("data       %zu, %s\n", job->setup.data.count,
           hb_config_has(job->setup.config, "data.file") ? "measured" : "simulated");
    if (problem->flat_count)
        printf("flat       %zu trends, covariates and directions of the prior\n",
               problem->flat_count);
    print_hyperprior(&problem->sigma);
    print_hyperprior(&problem->delta);
    printf("sampler    %s, %zu x %zu draws\n", job->sampler->name, job->sampling.chains,
           job->sampling.draws);
    printf("back end   %s: %s\n", job->result->backend, job->result->backend_reason);
    g_autofree char *time = hb_label_duration(job->seconds);
    printf("time       %s on one thread, as a rough guess\n", time);
    printf("memory     about %.0f MB\n", job->bytes / 1e6);
    g_autoptr(GPtrArray) unused = hb_config_unused(job->setup.config);
    hb_list_unused((const char *const *)unused->pdata);
}

/* The same file proposes the next sites. A fault there does not stop a run, so it is a warning. */
static void check_next_sites(const hb_options *options)
{
    hb_error fault;
    g_autoptr(hb_config) config = NULL;
    if (!options->quiet)
        printf("\nFor hibis design:\n");
    if (hb_load_config(options, &config, &fault) == HB_OK &&
        hb_check_design(config, options, &fault) == HB_OK)
        return;
    g_autofree char *cause = g_strconcat("hibis design would stop: ", fault.cause, NULL);
    hb_print_warning(fault.where, cause, *fault.hint ? fault.hint : NULL);
}

/* A kernel with nothing to infer from is there for `hibis kernel`. */
static bool only_examines(const hb_config *config)
{
    return hb_config_has(config, "prior.kernel") && !hb_config_has(config, "data.file") &&
           !hb_config_has(config, "data.sigma");
}

static hb_status check_kernel(hb_config *config, const hb_options *options, hb_error *err)
{
    g_autoptr(hb_examination) exam = NULL;
    HB_TRY(hb_examine(config, &exam, err));
    if (!options->quiet)
        printf("hibis kernel would examine %s at %zu points.\n", exam->subject, exam->points.rows);
    hb_print_warning(hb_config_path(config), "hibis run would stop, for want of data",
                     "for a run, give data.file, or data.truth and data.sigma");
    return HB_OK;
}

hb_status hb_command_check(const hb_options *options, hb_error *err)
{
    if (hb_rank() > 0)
        return HB_OK;
    g_autoptr(hb_config) config = NULL;
    HB_TRY(hb_load_config(options, &config, err));
    if (hb_only_designs(config))
        return hb_check_design(config, options, err);
    if (hb_config_has(config, "sweep"))
        return hb_sweep_check(&hb_task_run, config, options, err);
    if (only_examines(config))
        return check_kernel(config, options, err);
    g_autoptr(hb_job) job = NULL;
    HB_TRY(hb_job_prepare(config, options->threads, &job, err));
    if (!options->quiet)
        print_job(job);
    hb_print_remarks(job->result, options->quiet);
    if (hb_config_has(config, "data.file") && hb_config_has(config, "design.method"))
        check_next_sites(options);
    return HB_OK;
}
