#include "run/plan.h"

#include <math.h>

#include "base/machine.h"
#include "setup/choices.h"
#include "setup/hyperpriors.h"

/* The draws, their quadrature points, and the diagnostics' ranks and transforms. */
enum { BYTES_A_DRAW = 160 };

/* Only a walk runs it. */
static const hb_sampler interwoven = {.name = "interwoven"};

static bool asks_for(hb_config *config, const char *key, const char *name)
{
    return g_strcmp0(hb_config_text(config, key), name) == 0;
}

/* The setting that only a walk can honour, or NULL. */
static const char *reason_to_walk(hb_config *config)
{
    return hb_non_gaussian_key(config)                        ? hb_non_gaussian_key(config)
           : asks_for(config, "sampler.backend", "iterative") ? "sampler.backend"
           : asks_for(config, "sampler.method", "interwoven") ? "sampler.method"
                                                              : NULL;
}

/* Refuses a model or a method that no walk can sample, `key` being what calls for one. */
static hb_status check_walkable(const hb_setup *setup, const char *key, hb_error *err)
{
    hb_config *config = setup->config;
    const bool gaussian = !hb_non_gaussian_key(config);
    const hb_value *wish = hb_config_get(config, key);
    g_autofree char *value = wish ? hb_value_format(wish) : NULL;
    g_autofree char *caller = g_strconcat(key, " = ", value, NULL);
    if (hb_wants_sphere(setup->config) || setup->model->typical->prior->kernel) {
        hb_reject(err, hb_config_place(config, key), "%s is not available %s", caller,
                  hb_wants_sphere(setup->config) ? "on the sphere" : "with a kernel prior");
        return hb_hint(
            err, "leave %s out%s", key,
            hb_wants_sphere(setup->config) ? "" : ", or give prior.precision as a formula in A");
    }
    if (setup->model->learned_count) {
        g_autofree char *learned = g_strconcat("parameters.", setup->model->learned[0].name, NULL);
        hb_reject(err, hb_config_place(config, key), "%s cannot be learned under %s",
                  setup->model->learned[0].name, caller);
        return hb_hint(err, "give %s a number, or try several with a sweep", learned);
    }
    if (asks_for(config, "sampler.method", "exact") ||
        asks_for(config, "sampler.method", "marginal") ||
        (!gaussian && asks_for(config, "sampler.method", "reparametrized"))) {
        hb_value_reject(err, "sampler.method", hb_config_get(config, "sampler.method"),
                        "that cannot run under %s", caller);
        return hb_hint(err, "leave sampler.method out%s", gaussian ? ", or sampler.backend" : "");
    }
    return HB_OK;
}

/* The one that is named; else the best for that many learned parameters, or for a walk. */
static const hb_sampler *find_sampler(hb_config *config, size_t learned, bool walking)
{
    const char *wanted = hb_config_text(config, "sampler.method");
    for (const hb_sampler *const *sampler = hb_samplers; *sampler; sampler++)
        if (wanted ? g_str_equal((*sampler)->name, wanted)
                   : !walking && learned <= (*sampler)->most_learned)
            return *sampler;
    return &interwoven;
}

static hb_status check_learning(const hb_job *job, hb_error *err)
{
    const size_t learned = job->setup.model->learned_count;
    if (learned <= job->sampler->most_learned)
        return HB_OK;
    const hb_value *wanted = hb_config_get(job->setup.config, "sampler.method");
    const char *name = job->setup.model->learned[learned - 1].name;
    if (job->sampler->most_learned)
        hb_value_reject(err, "sampler.method", wanted,
                        "that learns at most %zu parameters, and there are %zu",
                        job->sampler->most_learned, learned);
    else
        hb_value_reject(err, "sampler.method", wanted,
                        "the Gibbs samplers need known parameters, and %s is learned", name);
    return hb_hint(err, "leave sampler.method out, or give parameters.%s a number", name);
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

static hb_status read_sampling(hb_job *job, bool walking, hb_error *err)
{
    hb_config *config = job->setup.config;
    job->sampler = find_sampler(config, job->setup.model->learned_count, walking);
    HB_TRY(check_learning(job, err));
    job->sampling = (hb_sampling){.seed = hb_config_integer(config, "seed"),
                                  .chains = hb_config_integer(config, "sampler.chains"),
                                  .draws = hb_config_integer(config, "sampler.draws"),
                                  .start = {NAN, NAN}};
    job->field_draws = hb_config_integer(config, "output.field_draws");
    if (!job->sampler->independent)
        job->sampling.burn_in = hb_config_integer(config, "sampler.burn_in");
    return HB_OK;
}

static double iterations(const hb_sampling *sampling)
{
    return (double)sampling->chains * (sampling->burn_in + sampling->draws);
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

static hb_place backend_place(const hb_config *config, const char *otherwise)
{
    return hb_config_place(config, hb_config_has(config, "sampler.backend") ? "sampler.backend"
                                                                            : otherwise);
}

/* With learned parameters there are many solvers: for the summaries, for each draw of the field,
 * and for each step of a chain. The problem is set up again for each. */
static double solving_seconds(const hb_job *job, hb_workload workload)
{
    const double share_of_peak = 0.6; /* Of the speed at which back ends are compared. */
    const hb_problem *problem = job->setup.model->typical;
    const double steps = job->sampler->independent ? 0 : iterations(&job->sampling);
    const size_t learned = job->setup.model->learned_count;
    if (learned == 0) {
        /* The marginal sampler's steps each take a determinant too. */
        const double modes =
            MIN(problem->data.map->rows, problem->prior->kernel ? SIZE_MAX : problem->prior->rank);
        return job->backend->estimate(problem, &workload).seconds / share_of_peak +
               (job->sampler == &hb_sampler_marginal) * steps * (2e-6 + 1e-9 * modes);
    }
    const double again =
        1e-4 + 5e-8 * job->setup.unknowns * !problem->prior->kernel + job->ledger.seconds;
    const hb_workload one_draw = {.draws = 1, .threads = 1};
    workload.draws = 0;
    const double branch = job->backend->estimate(problem, &workload).seconds / share_of_peak;
    return (steps ? 128 : pow(8, learned)) * (branch + again + 3e-3) +
           steps * (job->solver_seconds / 2 + again) +
           job->field_draws *
               (job->backend->estimate(problem, &one_draw).seconds / share_of_peak + again);
}

/* Setting up, summarising and writing, which every back end needs. */
static double other_seconds(const hb_job *job)
{
    const hb_problem *problem = job->setup.model->typical;
    return HB_START_SECONDS + job->ledger.seconds + 1.5e-6 * hb_problem_targets(problem) +
           30 * problem->data.map->cost / HB_OPERATIONS_A_SECOND +
           5e-7 * job->sampling.chains * job->sampling.draws +
           1e-7 * job->field_draws * job->setup.unknowns;
}

/* The choice may fall on the iterative back end, which has no solver. */
static hb_status plan_solvers(hb_job *job, hb_error *err)
{
    const hb_setup *setup = &job->setup;
    HB_TRY(read_sampling(job, false, err));
    HB_TRY(afford(job, 0, err));
    hb_error no_walk;
    const bool gibbs = !job->sampler->learn, independent = job->sampler->independent;
    const bool walkable = check_walkable(setup, "sampler.backend", &no_walk) == HB_OK;
    const double steps = iterations(&job->sampling);
    const hb_workload workload = {.marginals = independent                            ? 25
                                               : gibbs || setup->model->learned_count ? 1
                                                                                      : steps,
                                  .moments = 5,
                                  .sweeps = gibbs ? steps : 0,
                                  .draws = job->field_draws,
                                  .threads = job->threads,
                                  .iterations = walkable * (independent ? 2 : 1) *
                                                steps}; /* With a burn-in. */
    hb_choice choice;
    HB_TRY(hb_choose_backend(setup->model->typical, &workload,
                             hb_config_text(setup->config, "sampler.backend"),
                             backend_place(setup->config, "domain.points"),
                             hb_memory_limit() - job->bytes, &choice, err));
    job->backend = choice.backend;
    hb_fact_set(job->result, "backend_reason", hb_json_text(choice.reason));
    job->solver_seconds =
        job->backend->estimate(setup->model->typical, &(hb_workload){.marginals = 25, .threads = 1})
            .seconds;
    job->seconds = solving_seconds(job, workload);
    job->bytes += choice.estimate.bytes * (setup->model->learned_count ? job->threads : 1);
    return HB_OK;
}

hb_chain_plan hb_job_chain_plan(const hb_job *job)
{
    return (hb_chain_plan){job->sampling, hb_config_real(job->setup.config, "output.credibility"),
                           job->field_draws};
}

static hb_walk_options walk_options(const hb_job *job)
{
    hb_config *config = job->setup.config;
    const char *key = hb_non_gaussian_key(config);
    return (hb_walk_options){job->sampler == &interwoven            ? HB_INTERWOVEN
                             : job->sampler == &hb_sampler_standard ? HB_CENTRED
                                                                    : HB_NONCENTRED,
                             hb_config_text(config, "sampler.backend"),
                             backend_place(config, key ? key : "domain.points"),
                             job->ledger.rehearsal};
}

static hb_status plan_walk(hb_job *job, hb_error *err)
{
    hb_config *config = job->setup.config;
    HB_TRY(read_sampling(job, true, err));
    const hb_chain_plan plan = hb_job_chain_plan(job);
    if (plan.field_draws > job->sampling.chains * job->sampling.draws) {
        hb_value_reject(err, "output.field_draws", hb_config_get(config, "output.field_draws"),
                        "the chains hold only %zu draws",
                        job->sampling.chains * job->sampling.draws);
        return hb_hint(err, "keep fewer, or raise sampler.draws");
    }
    const double bytes = hb_chains_bytes(job->setup.model->typical, &plan, job->threads);
    HB_TRY(afford(job, bytes, err));
    const hb_walk_options options = walk_options(job);
    HB_TRY(hb_walk_new(job->setup.model->typical, &options, &job->walk, err));
    job->backend = NULL;
    const double scales = hb_config_has(config, "prior.differences") ? job->walk->latent_count : 0;
    job->seconds =
        iterations(&job->sampling) * (job->walk->cost / HB_OPERATIONS_A_SECOND + 2e-7 * scales);
    if (!*hb_fact_text(job->result, "backend_reason"))
        hb_fact_set(job->result, "backend_reason",
                    hb_json_text(options.backend ? "sampler.backend names it"
                                 : !hb_non_gaussian_key(config)
                                     ? "the interwoven sampler needs it"
                                     : "it is the quickest for this prior"));
    return afford(job, bytes + job->walk->bytes * fmin(job->threads, job->sampling.chains), err);
}

static json_t *record(hb_config *config, const char *key, const char *name)
{
    if (!hb_config_has(config, key))
        hb_config_resolve_text(config, key, name);
    return json_string(name);
}

hb_status hb_job_plan(hb_job *job, hb_error *err)
{
    hb_config *config = job->setup.config;
    const char *reason = reason_to_walk(config);
    HB_TRY(reason ? check_walkable(&job->setup, reason, err) : plan_solvers(job, err));
    /* These can take as long as a solver, so they wait until there is one. */
    HB_TRY(hb_setup_default_hyperpriors(&job->setup, err));
    if (reason || job->backend == &hb_backend_iterative)
        HB_TRY(plan_walk(job, err));
    for (int which = 0; which < HB_PRECISIONS; which++)
        if (!job->sampler->independent && job->sampler != &hb_sampler_marginal)
            HB_TRY(read_start(job, which, err));
    job->seconds += other_seconds(job);
    hb_fact_set(job->result, "method", record(config, "sampler.method", job->sampler->name));
    hb_fact_set(job->result, "backend",
                record(config, "sampler.backend",
                       job->walk ? job->walk->options.backend : job->backend->name));
    return HB_OK;
}
