#include "run/models.h"

#include "run/cost.h"
#include "solver/ordering.h"

static hb_status pose_problem(const hb_models *models, const double *values, hb_problem **problem,
                              hb_error *err)
{
    return hb_model_at_ratios(((hb_job *)models->context)->setup.model, values, false, problem,
                              err);
}

static hb_status new_solver(const hb_models *models, const double *values, hb_use use, int threads,
                            hb_solver **solver, hb_error *err)
{
    hb_job *job = models->context;
    g_autoptr(hb_problem) problem = NULL;
    HB_TRY(hb_model_at_ratios(job->setup.model, values, use >= HB_ONE_DRAW, &problem, err));
    problem->ordering = job->ordering;
    problem->path = job->setup.model->typical->path;
    problem->share = models->share;
    HB_TRY(hb_solver_new(problem, job->solver, use, threads, solver, err));
    (*solver)->owned = g_steal_pointer(&problem);
    return HB_OK;
}

/* On a share of the data, posing them anew would cost more than the solver's own work. */
static hb_status build_solver(const hb_models *models, const double *values, hb_use use,
                              int threads, hb_solver **solver, hb_error *err)
{
    hb_job *job = models->context;
    const hb_model *model = job->setup.model;
    if (use != HB_ONE_LAMBDA || !job->solver->borrow || !hb_model_only_law_varies(model))
        return new_solver(models, values, use, threads, solver, err);
    g_autoptr(hb_gaussian) law = NULL;
    HB_TRY(hb_model_kernel_at_ratios(model, values, &law, err));
    hb_status status = HB_OK;
#pragma omp critical(lender)
    {
        if (job->lender && job->lender->problem->share != models->share)
            g_clear_pointer(&job->lender, hb_solver_free);
        if (!job->lender)
            status = new_solver(models, values, use, threads, &job->lender, err);
    }
    return status == HB_OK ? hb_solver_under(job->lender, law, threads, solver, err) : status;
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
    models->context = job;
    models->pose = pose_problem;
    models->build = build_solver;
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
        hb_posing_seconds(job) +
        solver
            ->estimate(model->typical, &(hb_workload){.integrals = 1, .threads = 1, .learns = true})
            .seconds;
}
