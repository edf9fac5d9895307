#include "run/method.h"

#include <math.h>

#include "base/machine.h"
#include "edges/local.h"
#include "run/cost.h"
#include "run/length.h"
#include "run/models.h"
#include "setup/hyperpriors.h"

static hb_choice solver_for(hb_job *job, const hb_sampler *sampler, bool open, const char *backend)
{
    const hb_problem *problem = job->setup.model->typical;
    hb_choice none = {0};
    if (job->models.count > sampler->most_learned) {
        g_snprintf(none.reason, sizeof none.reason,
                   "%s learns at most %zu parameters, and there are %zu", sampler->name,
                   sampler->most_learned, job->models.count);
        return none;
    }
    const char *remedy, *needed = hb_local_obstacle(job->setup.model, &remedy);
    if (sampler->sweeps && needed) {
        g_snprintf(none.reason, sizeof none.reason, "%s needs %s",
                   problem->prior->law ? "prior.differences" : sampler->name, needed);
        g_strlcpy(none.remedy, problem->prior->law ? remedy : "", sizeof none.remedy);
        return none;
    }
    if (!sampler->latent && !sampler->sweeps && !hb_model_is_gaussian(job->setup.model)) {
        g_snprintf(none.reason, sizeof none.reason,
                   "%s needs data that are linear in the field, with normal noise", sampler->name);
        return none;
    }
    if (!sampler->step && !sampler->sweeps && problem->prior->law) {
        g_snprintf(none.reason, sizeof none.reason, "%s needs a Gaussian prior", sampler->name);
        return none;
    }
    job->sampling.burn_in = sampler->independent || sampler->latent || sampler->sweeps
                                ? 0
                                : hb_config_integer(job->setup.config, "sampler.burn_in");
    job->models.prior_varies =
        sampler->step && job->models.count && hb_models_prior_varies(&job->models);
    const hb_workload workload = hb_job_workload(job, sampler, open);
    return hb_choose_solver(problem, &workload, backend, hb_memory_limit() - job->bytes);
}

/* Sweeps cross a line slowly, and move parameters only given the field. Elsewhere an iteration of
 * either sampler is worth about as much, but for low noise, where solves are safer. */
static hb_choice choose_for_edges(hb_job *job, const char *backend)
{
    job->sampler = &hb_sampler_single_site;
    const hb_choice sweeps = solver_for(job, job->sampler, true, backend);
    if (!hb_model_is_gaussian(job->setup.model))
        return sweeps;
    const bool line = job->setup.model->law->share == 1;
    if (sweeps.type && !line && job->setup.unknowns > 4096) /* Factors are slow even to estimate. */
        backend = backend ? backend : "iterative";
    const hb_choice solves = solver_for(job, &hb_sampler_interwoven, true, backend);
    const double steps = hb_iterations(&job->sampling);
    const double seconds = solves.estimate.seconds * (job->models.count ? steps : 1);
    const double handicap = job->models.count && solves.type && solves.type->integrate ? 100 : 5;
    if (sweeps.type && (!solves.type || (!line && handicap * sweeps.estimate.seconds < seconds)))
        return sweeps;
    job->sampler = &hb_sampler_interwoven;
    return solves;
}

/* Sets the first sampler that has a solver, among those that are named if any are. */
static hb_choice choose(hb_job *job, const char *method, const char *backend)
{
    if (job->setup.model->law->law && !method)
        return choose_for_edges(job, backend);
    if (job->setup.model->law->law && g_str_equal(method, hb_sampler_mode.name))
        return solver_for(job, job->sampler = &hb_sampler_mode, false, backend);
    hb_choice choice = {0};
    for (const hb_sampler *const *sampler = hb_samplers; *sampler; sampler++) {
        if (method ? !g_str_equal(method, (*sampler)->name)
                   : (*sampler)->latent == hb_model_is_gaussian(job->setup.model))
            continue;
        if (!choice.type)
            choice = solver_for(job, *sampler, !method, backend);
        job->sampler = *sampler;
        if ((*sampler)->step || (*sampler)->latent || (*sampler)->sweeps ||
            (choice.type && choice.type->moments))
            break;
    }
    return choice;
}

/* Blames the least that would have to go for the problem to run. */
static hb_status refuse(hb_job *job, const hb_choice *failed, hb_error *err)
{
    hb_config *config = job->setup.config;
    const char *method = hb_config_text(config, "sampler.method"),
               *backend = hb_config_text(config, "sampler.backend");
    const struct {
        bool given;
        const char *key, *dropped, *method, *backend;
    } ways[] = {
        {backend, "sampler.backend", "sampler.backend", method, NULL},
        {method, "sampler.method", "sampler.method", NULL, backend},
        {method && backend, "sampler.method", "sampler.method and sampler.backend", NULL, NULL}};
    hb_choice best = *failed;
    for (size_t i = 0; i < G_N_ELEMENTS(ways); i++) {
        if (!ways[i].given)
            continue;
        best = choose(job, ways[i].method, ways[i].backend);
        if (!best.type)
            continue;
        hb_value_reject(err, ways[i].key, hb_config_get(config, ways[i].key),
                        "that cannot run here: %s", failed->reason);
        return hb_hint(err, "leave %s out, for the %s sampler on the %s back end%s%s",
                       ways[i].dropped, job->sampler->name, best.type->name,
                       *failed->remedy ? "; or, " : "", failed->remedy);
    }
    hb_reject(err, hb_config_place(config, "domain.points"), "no back end can run this problem: %s",
              best.reason);
    return hb_hint(err, "%s",
                   *best.remedy
                       ? best.remedy
                       : "use fewer domain.points or fewer data, or a prior whose precision is a "
                         "polynomial in A, such as \"(10 + A)^2\", which is sparse");
}

static hb_status read_start(hb_job *job, int which, hb_error *err)
{
    static const char *const keys[HB_PRECISIONS][2] = {
        [HB_SIGMA] = {"sampler.start.sigma", "sampler.start.noise_sd"},
        [HB_DELTA] = {"sampler.start.delta", "sampler.start.tau"}};
    hb_config *config = job->setup.config;
    const hb_precision_prior *prior = hb_hyperprior_of(job->setup.model->typical, which);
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

/* The others look for every mode, and are worth a wait where the user's model may have several. */
static void prefer_importance(hb_job *job, const hb_estimate *chosen)
{
    const hb_sampler *thorough = job->sampler;
    const double seconds = hb_solving_seconds(job, chosen);
    const bool plain = job->setup.open_keys && !job->setup.stated_parameters;
    const double patience = plain ? 0.4 : job->models.tune ? 3 : 120;
    job->sampler = &hb_sampler_importance;
    if ((!plain || job->models.count == 1) &&
        (seconds < patience || seconds < hb_solving_seconds(job, chosen)))
        job->sampler = thorough;
}

bool hb_job_plan_exactly(hb_job *job)
{
    const double patience = 100;
    const hb_sampler *sampler = job->sampler;
    const hb_solver_type *solver = job->solver;
    const hb_choice dense = solver_for(job, sampler, false, "dense");
    if (!dense.type)
        return false;
    hb_job_use_solver(job, dense.type);
    if (job->sampling.may_decline && job->models.count &&
        hb_solving_seconds(job, &dense.estimate) > patience)
        job->sampler = &hb_sampler_importance;
    if (hb_solving_seconds(job, &dense.estimate) <= patience) {
        job->sampling.burn_in *= !job->sampler->independent;
        return true;
    }
    job->sampler = sampler;
    hb_job_use_solver(job, solver);
    return false;
}

/* From typical values, with no search for other modes. */
static void start_climb(hb_job *job)
{
    const hb_models *models = &job->models;
    if (!hb_config_has(job->setup.config, "sampler.method"))
        job->sampler = &hb_sampler_importance;
    for (size_t d = 0; d <= models->count; d++)
        job->start_point[d] =
            d < models->count ? hb_learned_extent(&models->learned[d]).centre : NAN;
    job->sampling.start_point = job->start_point;
}

static hb_status read_start_point(hb_job *job, hb_error *err)
{
    const char *key = "sampler.start.point";
    const hb_value *point = hb_config_get(job->setup.config, key);
    const hb_models *models = &job->models;
    if (!point || (job->sampler != &hb_sampler_importance && !job->sampler->latent))
        return HB_OK;
    bool fits = hb_value_count(point) == models->count + 1;
    for (size_t d = 0; fits && d <= models->count; d++) {
        const double value = hb_value_item(point, d)->number;
        job->start_point[d] =
            d < models->count ? hb_learned_coordinate(&models->learned[d], value) : log(value);
        fits = isfinite(job->start_point[d]);
    }
    job->sampling.start_point = job->start_point;
    if (fits)
        return HB_OK;
    hb_value_reject(err, key, point,
                    "it needs a value that the hyperprior allows for each of %zu parameters, and "
                    "then a positive ratio",
                    models->count);
    return hb_hint(err, "leave it out");
}

/* Those that are asked for, or more if the quantities need them. */
static void count_field_draws(hb_job *job)
{
    const size_t asked = hb_config_integer(job->setup.config, "output.field_draws"),
                 needed = hb_quantities_draws(job->quantities);
    job->field_draws = MAX(asked, MIN(needed, job->sampling.chains * job->sampling.draws));
}

void hb_job_record_method(hb_job *job)
{
    hb_config *config = job->setup.config;
    hb_config_resolve_text(config, "sampler.method", job->sampler->name);
    hb_config_resolve_text(config, "sampler.backend", job->solver->name);
    hb_fact_set(job->result, "method", json_string(job->sampler->name));
    hb_fact_set(job->result, "backend", json_string(job->solver->name));
}

hb_status hb_job_choose_method(hb_job *job, hb_error *err)
{
    hb_config *config = job->setup.config;
    const bool counted = hb_config_has(config, "sampler.draws");
    hb_job_use_solver(job, NULL);
    if (job->setup.model->law->law && !hb_config_has(config, "sampler.chains") &&
        g_strcmp0(hb_config_text(config, "sampler.method"), hb_sampler_mode.name) == 0)
        hb_config_resolve(config, "sampler.chains", "1");
    job->sampling = (hb_sampling){.seed = hb_config_integer(config, "seed"),
                                  .chains = hb_config_integer(config, "sampler.chains"),
                                  .draws = counted ? hb_config_integer(config, "sampler.draws")
                                                   : HB_USUAL_DRAWS,
                                  .start = {NAN, NAN}};
    count_field_draws(job);
    const hb_value *levels = job->borrows ? NULL : hb_config_get(config, "output.thresholds");
    for (job->thresholds.count = 0; job->thresholds.count < hb_value_count(levels);
         job->thresholds.count++)
        job->thresholds.levels[job->thresholds.count] =
            hb_value_item(levels, job->thresholds.count)->number;
    HB_TRY(hb_job_afford(job, 0, err));
    const hb_choice choice = choose(job, hb_config_text(config, "sampler.method"),
                                    hb_config_text(config, "sampler.backend"));
    if (!choice.type)
        return refuse(job, &choice, err);
    hb_job_use_solver(job, choice.type);
    if (job->quantities && choice.type->moments && choice.type != &hb_solver_vecchia) {
        HB_TRY(hb_quantities_make_exact(job->quantities, job->setup.model, err));
        count_field_draws(job);
    }
    if (!hb_config_has(config, "sampler.method") && job->models.count && choice.type->moments &&
        !job->sampler->step)
        prefer_importance(job, &choice.estimate);
    if (choice.estimate.climbs)
        start_climb(job);
    HB_TRY(read_start_point(job, err));
    hb_plan_length(job, &choice.estimate, counted);
    HB_TRY(hb_job_afford_solvers(job, &choice.estimate, err));
    /* These can take as long as a solver, so they wait until there is one. */
    HB_TRY(hb_setup_default_hyperpriors(&job->setup, err));
    for (int which = 0; (job->sampler->step || job->sampler->sweeps) && which < HB_PRECISIONS;
         which++)
        HB_TRY(read_start(job, which, err));
    job->seconds = hb_solving_seconds(job, &choice.estimate) + hb_other_seconds(job);
    hb_job_record_method(job);
    hb_fact_set(job->result, "backend_reason", hb_json_text(choice.reason));
    return HB_OK;
}
