#include "run/job.h"

#include <math.h>

#include "base/machine.h"
#include "edges/local.h"
#include "run/cost.h"
#include "run/default_prior.h"
#include "run/findings.h"
#include "run/method.h"
#include "run/models.h"
#include "sampler/laplace.h"
#include "setup/build.h"
#include "solver/ordering.h"
#include "survey/survey.h"

/* A model that is slow to set up is not posed again just to see whether it oscillates. */
static hb_status add_search_seconds(hb_job *job, hb_error *err)
{
    const hb_model *model = job->setup.model;
    const bool quick = job->ledger.seconds < 0.01 &&
                       (model->typical->prior->kernel || job->setup.unknowns < 50000);
    if (!job->sampler->learn || job->sampler->sweeps || job->sampler->seconds ||
        model->learned_count == 0 || !quick)
        return HB_OK;
    return hb_target_add_seconds(&job->models, job->sampler->independent, &job->seconds, err);
}

/* The result's config names the sampler and the back end that ran. */
static void record_plan(hb_job *job)
{
    hb_job_record_method(job);
    g_free(job->result->config);
    job->result->config = hb_config_format(job->setup.config);
}

static void turn_to_marginal(hb_job *job)
{
    hb_note(job->result->notes,
            "the posterior is too irregular for the %s sampler, so the marginal one ran",
            job->sampler->name);
    job->sampler = &hb_sampler_marginal;
    job->sampling.burn_in = hb_config_integer(job->setup.config, "sampler.burn_in");
    record_plan(job);
}

/* A pipe cannot be read again. */
static bool can_be_reread(const hb_config *config)
{
    g_autoptr(GPtrArray) paths = hb_config_files(config);
    for (guint k = 0; k < paths->len; k++)
        if (g_file_test(paths->pdata[k], G_FILE_TEST_EXISTS) &&
            !g_file_test(paths->pdata[k], G_FILE_TEST_IS_REGULAR))
            return false;
    return true;
}

/* Before anything is resolved in the config: keeps a copy, if the noise is open. */
static void note_open_noise(hb_job *job)
{
    const hb_config *config = job->setup.config;
    if (hb_config_has(config, "data.file") &&
        !hb_first_given(config, (const char *[]){"noise", "sampler.method", NULL}) &&
        can_be_reread(config))
        job->open_config = hb_config_copy(config);
}

static hb_status plan(hb_job *job, hb_error *err)
{
    const bool named = hb_config_has(job->setup.config, "sampler.method");
    job->names_backend = hb_config_has(job->setup.config, "sampler.backend");
    if (job->setup.open_keys)
        HB_TRY(hb_choose_default_prior(job, err));
    if (!job->borrows)
        HB_TRY(hb_quantities_new(&job->setup, &job->quantities, err));
    HB_TRY(hb_job_choose_method(job, err));
    HB_TRY(add_search_seconds(job, err));
    job->sampling.may_decline = !named;
    HB_TRY(hb_plan_validation(job, err));
    hb_find_description(job);
    job->seconds *= MAX(job->setup.colours.count, 1);
    return HB_OK;
}

static hb_status prepare(hb_config *config, int threads, bool rehearsal, hb_job **prepared,
                         hb_error *err)
{
    const double start = hb_seconds();
    g_autoptr(hb_job) job = g_new0(hb_job, 1);
    job->threads = threads;
    job->result = hb_result_new(HB_OF_RUN);
    job->ledger.rehearsal = rehearsal;
    job->setup = hb_setup_new(config, job->result, &job->ledger, threads);
    note_open_noise(job);
    g_auto(hb_sites) designed = {0};
    HB_TRY(hb_setup_begin(&job->setup, err));
    HB_TRY(hb_survey_sites(&job->setup, &designed, err));
    HB_TRY(hb_setup_model(&job->setup, &designed, err));
    HB_TRY(plan(job, err));
    hb_fact_set(job->result, "seconds.setup", json_real(hb_seconds() - start));
    *prepared = g_steal_pointer(&job);
    return HB_OK;
}

hb_status hb_job_prepare(hb_config *config, int threads, hb_job **prepared, hb_error *err)
{
    return prepare(config, threads, false, prepared, err);
}

hb_status hb_job_rehearse(hb_config *config, int threads, hb_job **rehearsed, hb_error *err)
{
    return prepare(config, threads, true, rehearsed, err);
}

hb_status hb_job_on(const hb_setup *setup, hb_job **prepared, hb_error *err)
{
    g_autoptr(hb_job) job = g_new(hb_job, 1);
    *job =
        (hb_job){*setup, *setup->ledger, hb_result_new(HB_OF_RUN), .threads = 1, .borrows = true};
    job->setup.result = job->result;
    job->setup.ledger = &job->ledger;
    HB_TRY(hb_setup_complete(&job->setup, err));
    HB_TRY(plan(job, err));
    *prepared = g_steal_pointer(&job);
    return HB_OK;
}

/* Adds the time since *clock to a fact. */
static void lap(hb_job *job, const char *path, double *clock)
{
    const double before = *clock;
    *clock = hb_seconds();
    hb_fact_set(job->result, path, json_real(hb_fact(job->result, path) + *clock - before));
}

/* Vecchia's neighbours are settled at the sampler's start, or else at a rough mode. */
static hb_status settle_neighbours(hb_job *job, hb_error *err)
{
    hb_models *models = &job->models;
    if (job->sampling.start_point)
        return hb_models_tune(models, job->sampling.start_point, err);
    HB_TRY(models->tune(models, NULL, NAN, err));
    hb_laplace fit = hb_laplace_rough(models, job->sampling.progress);
    fit.preliminary = true;
    HB_TRY(hb_laplace_try_usual(&fit, err));
    if (fit.mode.log_density == -INFINITY)
        return HB_OK;
    HB_TRY(hb_laplace_climb(&fit, -INFINITY, err));
    return hb_models_tune(models, fit.mode.x, err);
}

static hb_status check_approximation(hb_job *job, hb_error *err)
{
    if (!job->models.tune)
        return HB_OK;
    HB_TRY(settle_neighbours(job, err));
    hb_job_use_solver(job, job->solver);
    const double error = hb_ordering_error(job->ordering);
    if (job->names_backend || !(error > HB_LARGE_ERROR) || !hb_job_plan_exactly(job))
        return HB_OK;
    hb_note(job->result->notes,
            "Vecchia's approximation would be off by about %.1g sd, so the dense back end ran",
            error);
    hb_fact_set(job->result, "backend_reason", json_string("Vecchia's error is large"));
    record_plan(job);
    return HB_OK;
}

/* The field is summarised from the solver's moments, or else from the chains' draws. */
static hb_status infer(hb_job *job, hb_error *err)
{
    double clock = hb_seconds();
    HB_TRY(hb_progress_check(job->sampling.progress, "factorising", 0, err));
    g_autoptr(hb_solver) solver = NULL;
    HB_TRY(check_approximation(job, err));
    hb_models models = job->models;
    g_autoptr(hb_graph) graph = NULL;
    if (job->sampler->sweeps)
        HB_TRY(hb_graph_new(job->setup.model, job->sampling.progress, &graph, err));
    models.graph = graph;
    if (models.count == 0 && !models.root && !graph)
        HB_TRY(
            hb_solver_new(models.problem, job->solver, HB_EVERYTHING, job->threads, &solver, err));
    models.fixed = solver;
    models.threads = job->threads;
    lap(job, "seconds.setup", &clock);

    hb_checkpoint *given = hb_progress_checkpoint(job->sampling.progress);
    g_autoptr(hb_checkpoint) own = given ? NULL : hb_checkpoint_new();
    hb_tally tally = hb_job_tally(job);
    if (!job->solver->moments)
        job->sampling.field = hb_tally_begin(&tally, given ? given : own);
    g_auto(hb_posterior) posterior = {0};
    HB_TRY(hb_sample(job->sampler, &models, &job->sampling, &posterior, err));
    if (posterior.declined) {
        hb_posterior_clear(&posterior);
        turn_to_marginal(job);
        HB_TRY(hb_sample(job->sampler, &models, &job->sampling, &posterior, err));
    }
    g_clear_pointer(&job->lender, hb_solver_free);
    hb_fact_set(job->result, "draws", json_integer(job->sampling.draws = posterior.length));
    lap(job, "seconds.sampling", &clock);

    hb_find_parameters(job, &posterior);
    if (job->borrows) {
        hb_find_warnings(job, &posterior, true);
        return HB_OK;
    }
    if (job->solver->moments) {
        HB_TRY(hb_find_field_draws(job, &models, &posterior, err));
        HB_TRY(hb_find_field(job, &models, &posterior, err));
    } else {
        HB_TRY(hb_find_from_tally(job, &models, &posterior, &tally, err));
    }
    hb_trim_field(job);
    lap(job, "seconds.summaries", &clock);
    return HB_OK;
}

void hb_job_free(hb_job *job)
{
    if (!job)
        return;
    hb_solver_free(job->lender);
    hb_ordering_release(job->ordering);
    g_free(job->scores);
    g_free(job->misses);
    g_free(job->log_densities);
    hb_config_free(job->open_config);
    hb_quantities_free(job->quantities);
    g_free(job->validation.level_of);
    if (!job->borrows)
        hb_setup_clear(&job->setup);
    hb_result_free(job->result);
    g_free(job);
}

hb_status hb_job_infer(hb_job *job, const hb_progress *progress, hb_error *err)
{
    const hb_code *code = &job->setup.model->map.code;
    if (code->forward && !code->thread_safe)
        job->threads = 1;
    job->sampling.progress = progress;
    return infer(job, err);
}
