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

static hb_status choose_sampler(hb_job *job, hb_error *err)
{
    hb_config *config = job->setup.config;
    const size_t learned = job->setup.learned_count;
    const hb_value *wanted = hb_config_get(config, "sampler.method");
    for (const hb_sampler *const *sampler = hb_samplers; !job->sampler; sampler++)
        if (wanted ? g_str_equal((*sampler)->name, wanted->text)
                   : learned <= (*sampler)->most_learned)
            job->sampler = *sampler;
    if (!wanted)
        hb_config_resolve_text(config, "sampler.method", job->sampler->name);
    if (learned <= job->sampler->most_learned)
        return HB_OK;
    const char *name = job->setup.learned[learned - 1].name;
    if (job->sampler->most_learned)
        hb_value_reject(err, "sampler.method", wanted,
                        "that learns at most %zu parameters, and there are %zu",
                        job->sampler->most_learned, learned);
    else
        hb_value_reject(err, "sampler.method", wanted,
                        "the Gibbs samplers need known parameters, and %s is learned", name);
    return hb_hint(err, "leave sampler.method out, or give parameters.%s a number", name);
}

static hb_status read_sampling(hb_job *job, hb_error *err)
{
    hb_config *config = job->setup.config;
    HB_TRY(choose_sampler(job, err));
    job->sampling = (hb_sampling){.seed = hb_config_integer(config, "seed"),
                                  .chains = hb_config_integer(config, "sampler.chains"),
                                  .draws = hb_config_integer(config, "sampler.draws"),
                                  .start = {NAN, NAN}};
    job->field_draws = hb_config_integer(config, "output.field_draws");
    if (job->sampler->independent)
        return HB_OK;
    job->sampling.burn_in = hb_config_integer(config, "sampler.burn_in");
    if (job->sampler == &hb_sampler_marginal)
        return HB_OK;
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

    const bool gibbs = !job->sampler->learn;
    const double steps = (double)sampling->chains * (sampling->burn_in + sampling->draws);
    const hb_workload workload = {.marginals = job->sampler->independent       ? 25
                                               : gibbs || setup->learned_count ? 1
                                                                               : steps,
                                  .moments = 5,
                                  .sweeps = gibbs ? steps : 0,
                                  .draws = job->field_draws,
                                  .threads = job->threads};
    const char *key = "sampler.backend";
    HB_TRY(hb_choose_backend(
        problem, &workload, hb_config_text(setup->config, key),
        hb_config_place(setup->config, hb_config_has(setup->config, key) ? key : "domain.points"),
        hb_memory_limit() - job->bytes, &job->choice, err));
    job->solver_seconds =
        job->choice.backend->estimate(problem, &(hb_workload){.marginals = 25, .threads = 1})
            .seconds;
    if (setup->learned_count) { /* Then there are many solvers, one a thread at a time. */
        job->choice.estimate.seconds *=
            job->sampler->independent ? pow(8, setup->learned_count) : 128;
        job->choice.estimate.seconds +=
            job->sampler->independent ? 0 : steps * job->solver_seconds / 4;
        job->choice.estimate.bytes *= job->threads;
    }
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

static hb_status build_solver(const hb_models *models, const double *values, hb_use use,
                              int threads, hb_solver **solver, hb_error *err)
{
    hb_job *job = models->context;
    g_autoptr(hb_problem) problem = NULL;
    hb_status status;
#pragma omp critical(setup)
    status = hb_setup_again(&job->setup, values, use == HB_EVERYTHING, &problem, err);
    HB_TRY(status);
    HB_TRY(hb_solver_new(problem, job->choice.backend, use, threads, solver, err));
    (*solver)->owned = g_steal_pointer(&problem);
    return HB_OK;
}

static hb_status infer(hb_job *job, const hb_progress *progress, hb_error *err)
{
    hb_result *result = job->result;
    const hb_setup *setup = &job->setup;
    double clock = hb_seconds();
    hb_progress_report(progress, "factorising", 0);
    g_autoptr(hb_solver) solver = NULL;
    if (setup->learned_count == 0)
        HB_TRY(hb_solver_new(setup->problem, job->choice.backend, HB_EVERYTHING, job->threads,
                             &solver, err));
    const hb_models models = {setup->problem, solver,       setup->learned_count,
                              setup->learned, job->threads, job->solver_seconds,
                              build_solver,   job};
    result->seconds.setup += lap(&clock);

    job->sampling.progress = progress;
    g_auto(hb_posterior) posterior = {0};
    HB_TRY(hb_sample(job->sampler, &models, &job->sampling, &posterior, err));
    result->seconds.sampling = lap(&clock);

    hb_find_parameters(job, &posterior);
    hb_find_warnings(job, &posterior);
    HB_TRY(hb_find_field_draws(job, &models, &posterior, err));
    HB_TRY(hb_find_field(job, &models, &posterior, err));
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
