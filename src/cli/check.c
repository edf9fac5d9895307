#include <stdio.h>

#include "cli/commands.h"
#include "cli/output.h"
#include "cli/sweep.h"
#include "cli/terminal.h"
#include "plot/labels.h"
#include "sweep/mpi_ranks.h"

static void print_domain(const hb_job *job)
{
    const hb_grid *grid = job->setup.model->typical->grid;
    printf("unknowns   %zu\n", job->setup.unknowns);
    for (size_t d = 0; grid && d < grid->dimension; d++) {
        const hb_grid_axis *axis = &grid->axes[d];
        printf("           %zu points from %.9g to %.9g, %s\n", axis->points, axis->lower,
               axis->upper, hb_boundary_names[axis->boundary]);
    }
}

/* A default that came from a stand-in is not the one that the run will find. */
static void print_hyperprior(const hb_job *job, const hb_precision_prior *prior)
{
    const hb_hyperprior *law = &prior->law;
    const hb_family_words *words = &hb_families[law->family];
    if (law->family == HB_KNOWN)
        printf("%-10s known, %.6g\n", prior->name, law->a);
    else if (job->ledger.skipped)
        printf("%-10s %s\n", prior->name, words->name);
    else
        printf("%-10s %s, %s %.6g, %s %.6g\n", prior->name, words->name, words->a, law->a, words->b,
               law->b);
}

static void print_cost(hb_ledger cost)
{
    g_autofree char *time = hb_label_duration(cost.seconds);
    printf("time       %s on one thread, as a rough guess\n", time);
    printf("memory     about %.0f MB\n", cost.bytes / 1e6);
    if (cost.skipped)
        printf("not tried  %s, which is slow and may yet show a fault\n", cost.skipped);
}

static void print_run(const hb_work *work)
{
    const hb_job *job = work->job;
    const hb_problem *problem = job->setup.model->typical;
    print_domain(job);
    printf("data       %zu, %s\n", job->setup.model->data.count,
           hb_config_has(job->setup.config, "data.file") ? "measured" : "simulated");
    if (problem->flat_count)
        printf("flat       %zu trends, covariates and directions of the prior\n",
               problem->flat_count);
    if (job->setup.open_keys)
        printf("prior      %s%s\n", job->ledger.skipped ? "to be chosen, starting from " : "",
               hb_fact_text(job->result, "default_prior"));
    print_hyperprior(job, &problem->sigma);
    print_hyperprior(job, &problem->delta);
    for (const hb_learned *p = job->models.learned; p < job->models.learned + job->models.count;
         p++)
        print_hyperprior(job, &(hb_precision_prior){p->name, .law = p->law});
    printf("sampler    %s, %zu x %zu draws\n", job->sampler->name, job->sampling.chains,
           job->sampling.draws);
    printf("back end   %s: %s\n", hb_fact_text(job->result, "backend"),
           hb_fact_text(job->result, "backend_reason"));
}

static void print_design(const hb_work *work)
{
    hb_print_result(work->result);
    putchar('\n');
}

static void print_kernel(const hb_work *work)
{
    printf("hibis kernel would examine %s at %zu points.\n", hb_fact_text(work->result, "subject"),
           hb_fact_count(work->result, "points"));
}

static hb_status check(hb_result_kind kind, hb_config *config, const hb_options *options,
                       hb_error *err)
{
    static void (*const print[HB_RESULT_KINDS])(const hb_work *) = {
        [HB_OF_RUN] = print_run, [HB_OF_DESIGN] = print_design, [HB_OF_KERNEL] = print_kernel};
    if (hb_config_has(config, "sweep"))
        return hb_sweep_check(&hb_tasks[kind], config, options, err);
    g_auto(hb_work) work = {kind, config, options->threads, {.rehearsal = true}};
    HB_TRY(hb_work_prepare(&work, err));
    if (!options->quiet) {
        print[kind](&work);
        print_cost(work.cost);
    }
    if (kind == HB_OF_KERNEL) /* It leaves unread the settings that are there for a run. */
        return HB_OK;
    g_autoptr(GPtrArray) unused = hb_config_unused(config);
    if (!options->quiet)
        hb_list_unused((const char *const *)unused->pdata);
    hb_print_remarks(work.result, options->quiet);
    return HB_OK;
}

/* The same file proposes the next sites. A fault there does not stop a run, so it is a warning. */
static void check_next_sites(const hb_options *options)
{
    hb_error fault;
    g_autoptr(hb_config) config = NULL;
    if (!options->quiet)
        printf("\nFor hibis design:\n");
    if (hb_load_config(options, &config, &fault) == HB_OK &&
        check(HB_OF_DESIGN, config, options, &fault) == HB_OK)
        return;
    g_autofree char *cause = g_strconcat("hibis design would stop: ", fault.cause, NULL);
    hb_print_warning(fault.where, cause, *fault.hint ? fault.hint : NULL);
}

static bool only_designs(const hb_config *config)
{
    return hb_config_has(config, "design") && !hb_config_has(config, "data.file") &&
           !hb_config_has(config, "data.truth");
}

/* A kernel with nothing to infer from is there for `hibis kernel`. */
static bool only_examines(const hb_config *config)
{
    const char *noise[] = {"data.sigma", "noise.sd", "noise.sigma", NULL};
    return hb_config_has(config, "prior.kernel") && !hb_config_has(config, "data.file") &&
           !(hb_config_has(config, "data.truth") && hb_first_given(config, noise));
}

hb_status hb_command_check(const hb_options *options, hb_error *err)
{
    if (hb_rank() > 0)
        return HB_OK;
    g_autoptr(hb_config) config = NULL;
    HB_TRY(hb_load_config(options, &config, err));
    g_autoptr(hb_sweep) sweep = NULL;
    if (hb_config_has(config, "sweep"))
        HB_TRY(hb_sweep_expand(config, &sweep, err));
    const hb_config *first = sweep ? sweep->cases[0].config : config;
    if (only_designs(first))
        return check(HB_OF_DESIGN, config, options, err);
    if (only_examines(first)) {
        HB_TRY(check(HB_OF_KERNEL, config, options, err));
        hb_print_warning(hb_config_path(config), "hibis run would stop, for want of data",
                         "for a run, give data.file, or data.truth and data.sigma");
        return HB_OK;
    }
    HB_TRY(check(HB_OF_RUN, config, options, err));
    if (!sweep && hb_config_has(config, "data.file") && hb_config_has(config, "design.method"))
        check_next_sites(options);
    return HB_OK;
}
