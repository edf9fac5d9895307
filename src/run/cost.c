#include "run/cost.h"

#include <math.h>

#include "edges/local.h"
#include "latent/targets.h"
#include "model/predictor.h"
#include "model/stand_in.h"
#include "setup/choices.h"

/* The draws, their quadrature points, and the diagnostics' ranks and transforms. */
enum { BYTES_A_DRAW = 160 };

double hb_iterations(const hb_sampling *sampling)
{
    const double draws =
        sampling->ess > 0 ? fmin(3.0 * sampling->least_draws, sampling->draws) : sampling->draws;
    return sampling->chains * (sampling->burn_in + draws);
}

hb_workload hb_job_workload(const hb_job *job, const hb_sampler *sampler, bool open)
{
    const bool learns = job->models.count > 0;
    const double steps = learns ? 1 : hb_iterations(&job->sampling);
    static const hb_solver_type *const by_columns[] = {&hb_solver_columns, NULL};
    if (sampler->sweeps)
        return (hb_workload){.moves = sampler->sweeps * hb_iterations(&job->sampling),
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

double hb_posing_seconds(const hb_job *job)
{
    return 1e-4 + 5e-8 * job->setup.unknowns * !job->setup.model->law->kernel + job->ledger.seconds;
}

double hb_targets_seconds(const hb_job *job, const hb_estimate *chosen)
{
    const hb_targets_cost cost = hb_targets_cost_of(job->setup.model, job->solver->root);
    const double sharing = job->sampling.fields_a_theta;
    return cost.draw + cost.kriging / sharing + (sharing > 1) * chosen->seconds / 2;
}

/* With learned parameters there are many solvers: for the summaries, for each draw of the field,
 * and for each step of a chain. The problem is set up again for each. */
double hb_solving_seconds(const hb_job *job, const hb_estimate *chosen)
{
    const hb_solver_type *type = job->solver;
    const double share_of_peak =
        type->moments ? 0.6 : 1; /* Of the speed at which back ends are compared. */
    const hb_problem *problem = job->setup.model->typical;
    const double steps = job->sampler->independent ? 0 : hb_iterations(&job->sampling);
    const size_t learned = job->models.count;
    const hb_model *model = job->setup.model;
    const double mapping =
        model->map.type->cost ? 3 * model->map.type->cost(&model->map, model->domain).seconds : 0;
    if (job->sampler->sweeps) {
        const hb_workload workload = hb_job_workload(job, job->sampler, false);
        return type->estimate(problem, &workload).seconds +
               steps * learned * hb_posing_seconds(job);
    }
    if (type->root)
        return (steps + 100) * (chosen->seconds + mapping + learned * 3e-5) *
                   (hb_model_is_nonlinear(job->setup.model) ? 4 : 1) +
               steps / (job->thinning + 1) * hb_targets_seconds(job, chosen);
    if (learned == 0) {
        /* The marginal sampler's steps each take a determinant too. */
        const double modes =
            MIN(problem->data.map->rows, problem->prior->kernel ? SIZE_MAX : problem->prior->rank);
        return chosen->seconds / share_of_peak +
               !job->sampler->step * steps * (2e-6 + 1e-9 * modes);
    }
    const double again = hb_posing_seconds(job);
    if (job->sampler->step)
        return steps * learned *
               (chosen->seconds / share_of_peak + (type->integrate ? 1 : 3) * again);
    const hb_workload one_draw = {.draws = 1, .threads = 1, .learns = true};
    hb_workload workload = hb_job_workload(job, job->sampler, false);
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

double hb_other_seconds(const hb_job *job)
{
    const hb_problem *problem = job->setup.model->typical;
    return HB_START_SECONDS + job->ledger.seconds + job->choosing_seconds +
           1.5e-6 * hb_problem_targets(problem) +
           30 * problem->data.map->cost / HB_OPERATIONS_A_SECOND +
           5e-7 * job->sampling.chains * job->sampling.draws +
           1e-7 * job->field_draws * job->setup.unknowns;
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

hb_status hb_job_afford(hb_job *job, double more, hb_error *err)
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

/* A Gibbs chain that learns holds a solver of its own, and a second while it steps. */
hb_status hb_job_afford_solvers(hb_job *job, const hb_estimate *chosen, hb_error *err)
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
    return hb_job_afford(job,
                         hb_tally_bytes(&tally, job->setup.model->typical) +
                             fmax(1, solvers / at_once) * chosen->bytes,
                         err);
}
