#include "solver/choice.h"

#include "kernel/sparse_match.h"

static const hb_solver_type *const types[] = {&hb_solver_spectral,
                                              &hb_solver_circulant,
                                              &hb_solver_dense,
                                              &hb_solver_sparse,
                                              &hb_solver_krylov,
                                              &hb_solver_iterative,
                                              &hb_solver_dense_kernel,
                                              &hb_solver_vecchia,
                                              &hb_solver_weighted_dense,
                                              &hb_solver_weighted_sparse,
                                              &hb_solver_weighted_iterative,
                                              NULL};

static const char *const form_names[] = {[HB_GAUSSIAN] = "a prior given as a formula or a matrix",
                                         [HB_KERNEL] = "a kernel prior",
                                         [HB_DIFFERENCES] = "prior.differences"};

static hb_prior_form form_of(const hb_gaussian *prior)
{
    return prior->law ? HB_DIFFERENCES : prior->kernel ? HB_KERNEL : HB_GAUSSIAN;
}

/* Without a determinant, parameters are learned given the field, and that mixes far worse. */
static hb_estimate estimate_of(const hb_solver_type *type, const hb_problem *problem,
                               const hb_workload *workload)
{
    if (type->move && workload->moves == 0)
        return (hb_estimate){.obstacle = "it only draws the field, and so needs a Gibbs sampler"};
    hb_estimate estimate = type->estimate(problem, workload);
    if (!estimate.obstacle && workload->passes && type->moments && !type->pass)
        return (hb_estimate){.obstacle = "it serves the samplers that integrate the field out"};
    estimate.handicap += workload->learns && !type->integrate && !type->root ? 100 : 0;
    return estimate;
}

static void describe(GString *text, const hb_solver_type *type, const hb_estimate *estimate,
                     double memory)
{
    g_autoptr(GString) clause = g_string_new(type->name);
    if (estimate->obstacle)
        g_string_append_printf(clause, " does not apply, as %s", estimate->obstacle);
    else if (estimate->bytes > memory)
        g_string_append_printf(clause, " needs %.3g GB of memory, and %.3g GB are left",
                               estimate->bytes / 1e9, MAX(memory, 0) / 1e9);
    else
        g_string_append_printf(clause, " takes about %.2g s", estimate->seconds);
    if (!g_str_has_suffix(text->str, clause->str)) /* Several rows may share a name. */
        g_string_append_printf(text, "%s%s", text->len ? "; " : "", clause->str);
}

/* A solver that only moves the field needs little memory, so the time of a rival with moments
 * counts once more for each so many bytes that it needs on one thread. */
static bool is_better(const hb_problem *problem, const hb_workload *workload,
                      const hb_solver_type *type, const hb_estimate *estimate,
                      const hb_choice *rival)
{
    const double dear_bytes = 2.5e8;
    const double ratio = estimate->seconds * (1 + estimate->handicap) /
                         (rival->estimate.seconds * (1 + rival->estimate.handicap));
    if (type->moments || !rival->type->moments)
        return ratio < 1;
    hb_workload alone = *workload;
    alone.threads = 1;
    return ratio < 1 + rival->estimate.bytes / dear_bytes &&
           ratio < 1 + rival->type->estimate(problem, &alone).bytes / dear_bytes;
}

static void suggest_sparse_match(const hb_problem *problem, hb_choice *choice)
{
    g_autofree char *like =
        hb_kernel_sparse_match(problem->prior->kernel, problem->data.sites.count);
    if (like)
        g_snprintf(choice->remedy, sizeof choice->remedy,
                   "in place of the kernel, its nearest sparse match, prior.precision = \"%s\"; "
                   "to learn the length, which is the number squared, put a parameter there",
                   like);
}

hb_choice hb_choose_solver(const hb_problem *problem, const hb_workload *workload,
                           const char *wanted, double memory)
{
    const hb_prior_form form = form_of(problem->prior);
    g_autoptr(GString) survey = g_string_new("");
    hb_choice choice = {0};
    const char *misfit = "this sampler";
    for (const hb_solver_type *const *row = workload->types ? workload->types : types;
         *row && !choice.estimate.decisive; row++) {
        const hb_solver_type *type = *row;
        if (wanted && !g_str_equal(wanted, type->name))
            continue;
        misfit = form_names[form];
        if (type->prior != form && !type->root)
            continue;
        const hb_estimate estimate = estimate_of(type, problem, workload);
        describe(survey, type, &estimate, memory);
        if (estimate.remedy)
            g_strlcpy(choice.remedy, estimate.remedy, sizeof choice.remedy);
        if (!estimate.obstacle && estimate.bytes <= memory &&
            (!choice.type || is_better(problem, workload, type, &estimate, &choice))) {
            choice.type = type;
            choice.estimate = estimate;
        }
    }
    if (choice.type && workload->learns)
        g_string_append(survey, "; all for each value of the parameters");
    if (survey->len == 0)
        g_string_printf(survey, "%s does not apply to %s", wanted, misfit);
    if (!choice.type && form == HB_KERNEL)
        suggest_sparse_match(problem, &choice);
    g_strlcpy(choice.reason,
              choice.type && wanted      ? "sampler.backend names it"
              : choice.estimate.decisive ? choice.estimate.decisive
                                         : survey->str,
              sizeof choice.reason);
    return choice;
}
