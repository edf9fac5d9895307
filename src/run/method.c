#include "run/method.h"

#include <math.h>

#include "base/machine.h"
#include "edges/local.h"
#include "latent/targets.h"
#include "model/stand_in.h"
#include "setup/choices.h"
#include "setup/hyperpriors.h"
#include "solver/ordering.h"

/* The draws, their quadrature points, and the diagnostics' ranks and transforms. */
enum { BYTES_A_DRAW = 160 };
/* Of a chain. One that stops when it has enough has the most that fit in BUDGET seconds, by
 * estimate; more if more is asked of it, or if it is a Gibbs chain. */
enum { USUAL_DRAWS = 1000, MOST_DRAWS = 25000, BUDGET = 60 };
/* In place of that budget, under a simulator, whose measured speed must not shape the result. */
enum { SIMULATED_DRAWS = 4000 };

static double iterations(const hb_sampling *sampling)
{
    const double draws =
        sampling->ess > 0 ? fmin(3.0 * sampling->least_draws, sampling->draws) : sampling->draws;
    return sampling->chains * (sampling->burn_in + draws);
}

/* Counts the problem, the draws and the result, and that many more bytes. */
static hb_status afford(hb_job *job, double more, hb_error *err)
{
    const hb_problem *problem = job->setup.model->typical;
    const hb_matrix *matrix = hb_operator_matrix(problem->data.map);
    const double rows = MAX(hb_problem_targets(problem), problem->data.map->rows);
    const double draws = (double)BYTES_A_DRAW * job->sampling.chains * job->sampling.draws;
    const double fields = 8.0 * job->field_draws * job->setup.unknowns;
    job->bytes = HB_START_BYTES + rows * (HB_BYTES_A_NODE + 48 * problem->flat_count) + draws +
                 fields + fmax(matrix ? 12.0 * hb_matrix_stored(matrix) : 0, job->ledger.bytes) +
                 more;
    return hb_setup_afford(&job->setup,
                           draws > job->bytes / 4    ? "sampler.draws"
                           : fields > job->bytes / 4 ? "output.field_draws"
                                                     : "domain.points",
                           job->bytes, "this run", err);
}

/* What the sampler asks of each solver. If `open`, a Gibbs sampler may take its place. */
static hb_workload workload_of(const hb_job *job, const hb_sampler *sampler, bool open)
{
    const bool learns = job->models.count > 0;
    const double steps = learns ? 1 : iterations(&job->sampling);
    static const hb_solver_type *const by_columns[] = {&hb_solver_columns, NULL};
    if (sampler->sweeps)
        return (hb_workload){.moves = sampler->sweeps * iterations(&job->sampling),
                             .chains = (int)job->sampling.chains,
                             .learns = learns,
                             .rehearsed = job->ledger.skipped,
                             .types = by_columns};
    if (sampler->latent)
        return (hb_workload){.moves = hb_model_is_nonlinear(job->setup.model) ? 60 : 8,
                             .draws = sampler == &hb_sampler_approximate,
                             .threads = 1,
                             .learns = learns,
                             .types = hb_latent_solvers};
    return (hb_workload){.integrals = sampler->independent ? 25
                                      : sampler->step      ? 1
                                                           : steps,
                         .moments = learns && sampler->step ? 0 : 5,
                         .passes = sampler->step ? steps : 0,
                         .draws = learns && sampler->step ? 0 : job->field_draws,
                         .threads = job->threads,
                         .moves = sampler->step     ? steps
                                  : open && !learns ? 2 * steps
                                                    : 0, /* With a burn-in. */
                         .chains = (int)fmin(job->threads, job->sampling.chains),
                         .learns = learns,
                         .prior_varies = job->models.prior_varies};
}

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
    const hb_workload workload = workload_of(job, sampler, open);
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
    const double steps = iterations(&job->sampling);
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

static double posing_seconds(const hb_job *job)
{
    return 1e-4 + 5e-8 * job->setup.unknowns * !job->setup.model->law->kernel + job->ledger.seconds;
}

static double targets_seconds(const hb_job *job, const hb_estimate *chosen)
{
    const hb_targets_cost cost = hb_targets_cost_of(job->setup.model, job->solver->root);
    const double sharing = job->sampling.fields_a_theta;
    return cost.draw + cost.kriging / sharing + (sharing > 1) * chosen->seconds / 2;
}

/* With learned parameters there are many solvers: for the summaries, for each draw of the field,
 * and for each step of a chain. The problem is set up again for each. */
static double solving_seconds(const hb_job *job, const hb_estimate *chosen)
{
    const hb_solver_type *type = job->solver;
    const double share_of_peak =
        type->moments ? 0.6 : 1; /* Of the speed at which back ends are compared. */
    const hb_problem *problem = job->setup.model->typical;
    const double steps = job->sampler->independent ? 0 : iterations(&job->sampling);
    const size_t learned = job->models.count;
    const hb_model *model = job->setup.model;
    const double mapping =
        model->map.type->cost ? 3 * model->map.type->cost(&model->map, model->domain).seconds : 0;
    if (job->sampler->sweeps) {
        const hb_workload workload = workload_of(job, job->sampler, false);
        return type->estimate(problem, &workload).seconds + steps * learned * posing_seconds(job);
    }
    if (type->root)
        return (steps + 100) * (chosen->seconds + mapping + learned * 3e-5) *
                   (hb_model_is_nonlinear(job->setup.model) ? 4 : 1) +
               steps / (job->thinning + 1) * targets_seconds(job, chosen);
    if (learned == 0) {
        /* The marginal sampler's steps each take a determinant too. */
        const double modes =
            MIN(problem->data.map->rows, problem->prior->kernel ? SIZE_MAX : problem->prior->rank);
        return chosen->seconds / share_of_peak +
               !job->sampler->step * steps * (2e-6 + 1e-9 * modes);
    }
    const double again = posing_seconds(job);
    if (job->sampler->step)
        return steps * learned *
               (chosen->seconds / share_of_peak + (type->integrate ? 1 : 3) * again);
    const hb_workload one_draw = {.draws = 1, .threads = 1, .learns = true};
    hb_workload workload = workload_of(job, job->sampler, false);
    workload.draws = 0;
    const double node = type->estimate(problem, &workload).seconds / share_of_peak;
    const double sampling =
        job->sampler->seconds ? job->sampler->seconds(&job->models, &job->sampling) : 0;
    const double rows = problem->data.map->rows;
    const double nodes = sampling ? (rows <= 62 ? 128 : CLAMP(2000 / rows, 1, 32))
                         : steps  ? 128
                                  : pow(8, learned);
    return sampling + nodes * (node + again + 3e-3) + steps * (job->models.seconds / 2 + again) +
           job->field_draws * (type->estimate(problem, &one_draw).seconds / share_of_peak + again);
}

/* Setting up, summarising and writing, which every back end needs. */
static double other_seconds(const hb_job *job)
{
    const hb_problem *problem = job->setup.model->typical;
    return HB_START_SECONDS + job->ledger.seconds + job->choosing_seconds +
           1.5e-6 * hb_problem_targets(problem) +
           30 * problem->data.map->cost / HB_OPERATIONS_A_SECOND +
           5e-7 * job->sampling.chains * job->sampling.draws +
           1e-7 * job->field_draws * job->setup.unknowns;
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

/* A Gibbs chain that learns holds a solver of its own, and a second while it steps. */
static hb_status afford_solvers(hb_job *job, const hb_estimate *chosen, hb_error *err)
{
    const double chains = job->sampling.chains, at_once = fmin(job->threads, chains);
    const double solvers = job->models.count == 0 || job->sampler->sweeps ? 1
                           : job->sampler->step                           ? chains + at_once
                                                                          : job->threads;
    if (job->solver->moments) {
        job->bytes += solvers * chosen->bytes;
        return HB_OK;
    }
    if (job->field_draws > job->sampling.chains * job->sampling.draws) {
        hb_value_reject(
            err, "output.field_draws", hb_config_get(job->setup.config, "output.field_draws"),
            "the chains hold only %zu draws", job->sampling.chains * job->sampling.draws);
        return hb_hint(err, "keep fewer, or raise sampler.draws");
    }
    const hb_tally tally = hb_job_tally(job);
    return afford(job,
                  hb_tally_bytes(&tally, job->setup.model->typical) +
                      fmax(1, solvers / at_once) * chosen->bytes,
                  err);
}

hb_tally hb_job_tally(const hb_job *job)
{
    const hb_problem *problem = job->setup.model->typical;
    const hb_further_targets further =
        job->solver->root ? hb_further_targets_of(job->setup.model) : (hb_further_targets){0};
    const size_t rows = problem->data.map->rows,
                 data = rows * (hb_problem_predicts_data(problem) &&
                                hb_affords_likelihood(job->setup.config, rows));
    return (hb_tally){job->sampling,
                      job->setup.unknowns,
                      hb_problem_targets(problem) + problem->flat_count + further.responses +
                          further.means,
                      hb_config_real(job->setup.config, "output.credibility"),
                      job->field_draws,
                      job->threads,
                      job->thinning,
                      .thresholds = job->thresholds,
                      .first_datum = hb_problem_targets(problem) - data,
                      .data = data};
}

static json_t *record(hb_config *config, const char *key, const char *name)
{
    if (!hb_config_has(config, key))
        hb_config_resolve_text(config, key, name);
    return json_string(name);
}

static hb_status tune_ordering(const hb_models *models, const double *values, double lambda,
                               hb_error *err)
{
    hb_job *job = models->context;
    hb_problem *typical = job->setup.model->typical;
    g_autoptr(hb_problem) problem = NULL;
    if (values && models->count)
        HB_TRY(models->pose(models, values, &problem, err));
    g_clear_pointer(&job->lender, hb_solver_free);
    hb_ordering_release(job->ordering);
    typical->ordering = job->ordering =
        hb_ordering_new(problem ? problem : typical, typical, lambda, 0, job->threads);
    return HB_OK;
}

void hb_job_use_solver(hb_job *job, const hb_solver_type *solver)
{
    const hb_model *model = job->setup.model;
    hb_models *models = &job->models;
    job->solver = solver;
    g_clear_pointer(&job->lender, hb_solver_free);
    models->problem = model->typical;
    models->count = model->learned_count;
    models->learned = model->learned;
    models->share = 1;
    models->model = job->setup.model;
    models->root = solver ? solver->root : NULL;
    models->tune = solver == &hb_solver_vecchia ? tune_ordering : NULL;
    models->threads = models->tune ? job->threads : 1;
    model->typical->ordering = job->ordering;
    if (!solver || !solver->moments)
        return;
    models->seconds =
        solver->estimate(model->typical, &(hb_workload){.integrals = 25, .threads = 1}).seconds;
    models->integral_seconds =
        posing_seconds(job) +
        solver
            ->estimate(model->typical, &(hb_workload){.integrals = 1, .threads = 1, .learns = true})
            .seconds;
}

/* The others look for every mode, and are worth a wait where the user's model may have several. */
static void prefer_importance(hb_job *job, const hb_estimate *chosen)
{
    const hb_sampler *thorough = job->sampler;
    const double seconds = solving_seconds(job, chosen);
    const bool plain = job->setup.open_keys && !job->setup.stated_parameters;
    const double patience = plain ? 0.4 : job->models.tune ? 3 : 120;
    job->sampler = &hb_sampler_importance;
    if ((!plain || job->models.count == 1) &&
        (seconds < patience || seconds < solving_seconds(job, chosen)))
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
        solving_seconds(job, &dense.estimate) > patience)
        job->sampler = &hb_sampler_importance;
    if (solving_seconds(job, &dense.estimate) <= patience) {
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

/* A stand-in is fitted first, so its chains need little burn-in. They summarise a costly field at
 * only some of their draws. */
static void plan_stand_in(hb_job *job, const hb_estimate *chosen, bool counted)
{
    hb_config *config = job->setup.config;
    const hb_model *model = job->setup.model;
    const bool exact = job->sampler != &hb_sampler_approximate;
    const double burn_in =
        hb_model_is_nonlinear(model) ? 300 : CLAMP(0.2 / chosen->seconds, 30, 200);
    if (exact && !hb_config_has(config, "sampler.burn_in"))
        hb_config_resolve(config, "sampler.burn_in", "%.0f", 10 * round(burn_in / 10));
    job->sampling.burn_in = exact ? hb_config_integer(config, "sampler.burn_in") : 0;
    const hb_targets_cost cost = hb_targets_cost_of(model, job->solver->root);
    const double kriging_over_moving = cost.kriging / (cost.draw + chosen->seconds / 2);
    job->sampling.fields_a_theta = !exact ? 8
                                   : kriging_over_moving < 3
                                       ? 1
                                       : (size_t)fmin(2 * kriging_over_moving, 12);
    const double dearer = targets_seconds(job, chosen) / fmax(chosen->seconds, 3e-4);
    const double needed = ceil(fmax(2000, job->field_draws) / job->sampling.chains);
    const double most = counted                        ? job->sampling.draws / needed
                        : !exact                       ? 1
                        : hb_model_is_nonlinear(model) ? 6
                                                       : 2;
    job->thinning = (size_t)fmax(fmin(dearer + 1, most) - 1, 0);
}

/* For the mode alone, one short chain finds the hyperparameters. */
static void plan_sweeps(hb_job *job)
{
    hb_config *config = job->setup.config;
    const bool brief = job->sampler == &hb_sampler_mode;
    const double longer = CLAMP(1e4 / job->setup.unknowns, 1, 10);
    if (!hb_config_has(config, "sampler.burn_in"))
        hb_config_resolve(config, "sampler.burn_in", "%.0f",
                          (brief                              ? 24
                           : job->setup.model->law->law->mode ? 40
                                                              : 160) *
                              round(longer));
    if (brief && !hb_config_has(config, "sampler.draws"))
        hb_config_resolve(config, "sampler.draws", "%.0f",
                          fmax(8 * round(longer), job->field_draws));
    job->sampling.burn_in = hb_config_integer(config, "sampler.burn_in");
}

static void plan_length(hb_job *job, const hb_estimate *chosen, bool counted)
{
    hb_config *config = job->setup.config;
    hb_sampling *sampling = &job->sampling;
    if (job->sampler->latent)
        plan_stand_in(job, chosen, counted);
    else if (job->sampler->sweeps)
        plan_sweeps(job);
    else if (!job->sampler->independent)
        sampling->burn_in = hb_config_integer(config, "sampler.burn_in");
    const bool asked = !counted && hb_config_has(config, "sampler.ess");
    if (asked && job->sampler->independent) /* Its estimate of the ESS varies about the count. */
        hb_config_resolve(config, "sampler.draws", "%.0f",
                          fmax(ceil(1.3 * hb_config_real(config, "sampler.ess") / sampling->chains),
                               USUAL_DRAWS));
    if (counted || job->sampler->independent ||
        !(asked || job->sampler->latent || job->sampler == &hb_sampler_interwoven ||
          job->sampler == &hb_sampler_single_site)) {
        sampling->draws = hb_config_integer(config, "sampler.draws");
        return;
    }
    const hb_problem *problem = job->setup.model->typical;
    const size_t size = problem->prior->kernel ? problem->data.sites.rows : job->setup.unknowns;
    const bool simulated = job->setup.model->map.type->open;
    const size_t few = simulated ? 100 : hb_model_is_nonlinear(job->setup.model) ? 0 : 5000;
    if (!hb_config_has(config, "sampler.ess"))
        hb_config_resolve(config, "sampler.ess", "%d", size > few ? 100 : 400);
    const double each = solving_seconds(job, chosen) / iterations(sampling),
                 stride = job->thinning + 1;
    sampling->ess = hb_config_real(config, "sampler.ess");
    hb_fact_set(job->result, "wanted_ess", json_real(sampling->ess));
    sampling->least_draws =
        (size_t)(stride * ceil(fmax(1.2 * sampling->ess, job->field_draws) / sampling->chains + 4));
    const double budget =
        BUDGET * (job->sampler->latent ? pow(fmax(sampling->ess / HB_LEAST_ESS, 1), 2) : 30);
    /* Non-linear chains that get so far are those whose paths are longer than usual. */
    const double longest =
        each * (job->sampler->latent && hb_model_is_nonlinear(job->setup.model) ? 2.5 : 1);
    const double most =
        simulated ? SIMULATED_DRAWS * budget / BUDGET : budget / longest / sampling->chains;
    sampling->draws =
        MAX(4 * sampling->least_draws, (size_t)CLAMP(most, USUAL_DRAWS / 2.0, MOST_DRAWS));
}

/* Those that are asked for, or more if the quantities need them. */
static void count_field_draws(hb_job *job)
{
    const size_t asked = hb_config_integer(job->setup.config, "output.field_draws"),
                 needed = hb_quantities_draws(job->quantities);
    job->field_draws = MAX(asked, MIN(needed, job->sampling.chains * job->sampling.draws));
}

hb_status hb_job_choose_method(hb_job *job, hb_error *err)
{
    hb_config *config = job->setup.config;
    const bool counted = hb_config_has(config, "sampler.draws");
    hb_job_use_solver(job, NULL);
    if (job->setup.model->law->law && !hb_config_has(config, "sampler.chains") &&
        g_strcmp0(hb_config_text(config, "sampler.method"), hb_sampler_mode.name) == 0)
        hb_config_resolve(config, "sampler.chains", "1");
    job->sampling =
        (hb_sampling){.seed = hb_config_integer(config, "seed"),
                      .chains = hb_config_integer(config, "sampler.chains"),
                      .draws = counted ? hb_config_integer(config, "sampler.draws") : USUAL_DRAWS,
                      .start = {NAN, NAN}};
    count_field_draws(job);
    const hb_value *levels = job->borrows ? NULL : hb_config_get(config, "output.thresholds");
    for (job->thresholds.count = 0; job->thresholds.count < hb_value_count(levels);
         job->thresholds.count++)
        job->thresholds.levels[job->thresholds.count] =
            hb_value_item(levels, job->thresholds.count)->number;
    HB_TRY(afford(job, 0, err));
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
    plan_length(job, &choice.estimate, counted);
    HB_TRY(afford_solvers(job, &choice.estimate, err));
    /* These can take as long as a solver, so they wait until there is one. */
    HB_TRY(hb_setup_default_hyperpriors(&job->setup, err));
    for (int which = 0; (job->sampler->step || job->sampler->sweeps) && which < HB_PRECISIONS;
         which++)
        HB_TRY(read_start(job, which, err));
    job->seconds = solving_seconds(job, &choice.estimate) + other_seconds(job);
    hb_fact_set(job->result, "method", record(config, "sampler.method", job->sampler->name));
    hb_fact_set(job->result, "backend", record(config, "sampler.backend", job->solver->name));
    hb_fact_set(job->result, "backend_reason", hb_json_text(choice.reason));
    return HB_OK;
}
