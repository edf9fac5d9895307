#include "run/job.h"

#include <math.h>
#include <string.h>

#include "base/machine.h"
#include "run/findings.h"

/* The draws, their quadrature points, and the diagnostics' ranks and transforms. */
enum { BYTES_A_DRAW = 160 };

char *hb_job_name(const hb_config *config)
{
    char *name = g_path_get_basename(hb_config_path(config)), *ending = strrchr(name, '.');
    if (ending && ending != name)
        *ending = '\0';
    return name;
}

static hb_status read_start(hb_job *job, int which, hb_error *err)
{
    static const char *const keys[HB_PRECISIONS][2] = {
        [HB_SIGMA] = {"sampler.start.sigma", "sampler.start.noise_sd"},
        [HB_DELTA] = {"sampler.start.delta", "sampler.start.tau"}};
    hb_config *config = job->setup.config;
    const hb_precision_prior *prior = hb_hyperprior_of(job->setup.problem, which);
    const bool on_scale = hb_config_has(config, keys[which][1]);
    const char *key = keys[which][on_scale];
    if (!hb_config_has(config, key) || hb_precision_prior_known(prior))
        return HB_OK;
    const double x = (on_scale ? -2 : 1) * log(hb_config_real(config, key));
    const hb_extent extent = hb_precision_prior_extent(prior);
    job->sampling.start[which] = x;
    if (x >= extent.lower - 1e-12 && x <= extent.upper + 1e-12)
        return HB_OK;
    hb_value_reject(err, key, hb_config_get(config, key), "the hyperprior on %s rules that out",
                    prior->name);
    return hb_hint(err, "start within its limits, or leave the start out");
}

static hb_status read_sampling(hb_job *job, hb_error *err)
{
    hb_config *config = job->setup.config;
    for (const hb_sampler *const *sampler = hb_samplers; *sampler; sampler++)
        if (g_str_equal((*sampler)->name, hb_config_text(config, "sampler.method")))
            job->sampler = *sampler;
    g_assert(job->sampler);
    job->sampling = (hb_sampling){.seed = hb_config_integer(config, "seed"),
                                  .chains = hb_config_integer(config, "sampler.chains"),
                                  .draws = hb_config_integer(config, "sampler.draws"),
                                  .start = {NAN, NAN}};
    job->field_draws = hb_config_integer(config, "output.field_draws");
    if (job->sampler->independent)
        return HB_OK;
    job->sampling.burn_in = hb_config_integer(config, "sampler.burn_in");
    HB_TRY(read_start(job, HB_SIGMA, err));
    return read_start(job, HB_DELTA, err);
}

static hb_status choose_backend(hb_job *job, hb_error *err)
{
    const hb_setup *setup = &job->setup;
    const hb_problem *problem = setup->problem;
    const hb_sampling *sampling = &job->sampling;
    const double rows = MAX(hb_problem_targets(problem), problem->data.map->rows);
    const double draws = (double)BYTES_A_DRAW * sampling->chains * sampling->draws;
    const double fields = 8.0 * job->field_draws * setup->unknowns;
    job->bytes =
        3e7 + rows * (HB_BYTES_A_NODE + 48 * problem->flat_count) + draws + fields +
        (problem->data.map->matrix ? 12.0 * hb_matrix_stored(problem->data.map->matrix) : 0);
    HB_TRY(hb_setup_afford(setup,
                           draws > job->bytes / 3    ? "sampler.draws"
                           : fields > job->bytes / 3 ? "output.field_draws"
                                                     : "domain.points",
                           job->bytes, "this run", err));

    const double sweeps = job->sampler->independent
                              ? 0
                              : (double)sampling->chains * (sampling->burn_in + sampling->draws);
    const hb_workload workload = {.marginals = job->sampler->independent ? 25 : 1,
                                  .moments = 5,
                                  .sweeps = sweeps,
                                  .draws = job->field_draws,
                                  .threads = job->threads};
    const char *key = "sampler.backend";
    HB_TRY(hb_choose_backend(
        problem, &workload, hb_config_text(setup->config, key),
        hb_config_place(setup->config, hb_config_has(setup->config, key) ? key : "domain.points"),
        hb_memory_limit() - job->bytes, &job->choice, err));
    job->bytes += job->choice.estimate.bytes;
    if (!hb_config_has(setup->config, key))
        hb_config_resolve_text(setup->config, key, job->choice.backend->name);
    return HB_OK;
}

static void describe(const hb_job *job, hb_result *result)
{
    hb_config *config = job->setup.config;
    const hb_grid *grid = job->setup.problem->grid;
    result->name = hb_job_name(config);
    result->seed = job->sampling.seed;
    result->method = g_strdup(job->sampler->name);
    result->backend = g_strdup(job->choice.backend->name);
    result->backend_reason = g_strdup(job->choice.reason);
    result->unknowns = job->setup.unknowns;
    result->observations = job->setup.data.count;
    result->chains = job->sampling.chains;
    result->draws = job->sampling.draws;
    result->credibility = hb_config_real(config, "output.credibility");
    result->dimension = grid ? grid->dimension : 1;
    for (size_t d = 0; d < result->dimension; d++)
        result->points[d] = grid ? grid->axes[d].points : result->unknowns;
    hb_config_get(config, "output.plots"); /* The caller's to act on, but not unused. */
    result->config = hb_config_format(config);
}

hb_status hb_job_prepare(hb_config *config, int threads, hb_job **prepared, hb_error *err)
{
    const double start = hb_seconds();
    g_autoptr(hb_job) job = g_new0(hb_job, 1);
    job->threads = threads;
    job->result = hb_result_new();
    job->setup = (hb_setup){.config = config, .result = job->result};
    HB_TRY(hb_setup_problem(&job->setup, err));
    HB_TRY(read_sampling(job, err));
    HB_TRY(choose_backend(job, err));
    describe(job, job->result);
    job->result->seconds.setup = hb_seconds() - start;
    *prepared = g_steal_pointer(&job);
    return HB_OK;
}

static double lap(double *clock)
{
    const double before = *clock;
    return (*clock = hb_seconds()) - before;
}

static hb_status infer(hb_job *job, const hb_progress *progress, hb_error *err)
{
    hb_result *result = job->result;
    double clock = hb_seconds();
    hb_progress_report(progress, "factorising", 0);
    g_autoptr(hb_solver) solver = NULL;
    HB_TRY(hb_solver_new(job->setup.problem, job->choice.backend, job->threads, &solver, err));
    result->seconds.setup += lap(&clock);

    job->sampling.progress = progress;
    g_auto(hb_posterior) posterior = {0};
    HB_TRY(hb_sample(job->sampler, solver, &job->sampling, &posterior, err));
    result->seconds.sampling = lap(&clock);

    hb_find_parameters(job, &posterior);
    HB_TRY(hb_find_warnings(job, solver, &posterior, err));
    HB_TRY(hb_find_field_draws(job, solver, &posterior, err));
    HB_TRY(hb_find_field(job, solver, &posterior, err));
    result->seconds.summaries = lap(&clock);
    return HB_OK;
}

hb_status hb_job_run(hb_job *job, const hb_progress *progress, hb_error *err)
{
    const hb_status status = infer(job, progress, err);
    hb_setup_clear(&job->setup);
    return status;
}

void hb_job_free(hb_job *job)
{
    if (!job)
        return;
    hb_setup_clear(&job->setup);
    hb_result_free(job->result);
    g_free(job);
}
