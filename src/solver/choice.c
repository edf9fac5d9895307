#include "solver/choice.h"

#include "kernel/sparse_match.h"
#include "solver/fringe.h"

static hb_estimate estimate_iterative(const hb_problem *problem, const hb_workload *workload)
{
    if (workload->iterations == 0)
        return (hb_estimate){.obstacle = "it needs a Gibbs sampler, known parameters and a grid"};
    return (hb_estimate){.seconds = workload->iterations * hb_cg_draw_cost(problem, true) /
                                    HB_OPERATIONS_A_SECOND};
}

const hb_backend hb_backend_iterative = {.name = "iterative", .estimate = estimate_iterative};

static const hb_backend *const backends[] = {&hb_backend_spectral, &hb_backend_dense,
                                             &hb_backend_sparse, &hb_backend_iterative, NULL};
static const hb_backend *const kernel_backends[] = {&hb_backend_dense_kernel, NULL};

static hb_status refuse(const hb_problem *problem, bool wanted, hb_place place, const char *survey,
                        hb_error *err)
{
    const hb_kernel *kernel = problem->prior->kernel;
    hb_reject(err, place, "%s: %s",
              wanted ? "sampler.backend cannot be honoured" : "no back end can run this problem",
              *survey ? survey : "a kernel prior runs only on the dense back end");
    g_autofree char *like =
        kernel ? hb_kernel_sparse_match(kernel, problem->data.sites.count) : NULL;
    if (like)
        return hb_hint(
            err,
            "in place of the kernel, its nearest sparse match, prior.precision = \"%s\"; "
            "to learn the length, which is the number squared, put a parameter there",
            like);
    return hb_hint(err, "%s",
                   wanted
                       ? "leave sampler.backend out, or use fewer domain.points or fewer data"
                       : "use fewer domain.points or fewer data, or a prior whose precision is a "
                         "polynomial in A, such as \"(10 + A)^2\", which is sparse");
}

static void describe(GString *text, const hb_backend *backend, const hb_estimate *estimate,
                     double memory)
{
    g_string_append_printf(text, "%s%s", text->len ? "; " : "", backend->name);
    if (estimate->obstacle)
        g_string_append_printf(text, " does not apply, as %s", estimate->obstacle);
    else if (estimate->bytes > memory)
        g_string_append_printf(text, " needs %.3g GB of memory, and %.3g GB are left",
                               estimate->bytes / 1e9, MAX(memory, 0) / 1e9);
    else
        g_string_append_printf(text, " takes about %.2g s", estimate->seconds);
}

/* A walk's summaries carry Monte Carlo error, which counts against it; but it needs little memory,
 * and a rival's time counts once more for each so many bytes that it needs on one thread. */
static bool is_better(const hb_problem *problem, const hb_workload *workload,
                      const hb_backend *backend, const hb_estimate *estimate,
                      const hb_choice *rival)
{
    const double handicap = 3, dear_bytes = 2.5e8;
    if (backend != &hb_backend_iterative)
        return estimate->seconds < rival->estimate.seconds;
    hb_workload alone = *workload;
    alone.threads = 1;
    const double ratio = handicap * estimate->seconds / rival->estimate.seconds;
    return ratio < 1 + rival->estimate.bytes / dear_bytes &&
           ratio < 1 + rival->backend->estimate(problem, &alone).bytes / dear_bytes;
}

hb_status hb_choose_backend(const hb_problem *problem, const hb_workload *workload,
                            const char *wanted, hb_place place, double memory, hb_choice *choice,
                            hb_error *err)
{
    g_autoptr(GString) survey = g_string_new("");
    *choice = (hb_choice){0};
    for (const hb_backend *const *backend = problem->prior->kernel ? kernel_backends : backends;
         *backend; backend++) {
        if (wanted && !g_str_equal(wanted, (*backend)->name))
            continue;
        const hb_estimate estimate = (*backend)->estimate(problem, workload);
        describe(survey, *backend, &estimate, memory);
        if (!estimate.obstacle && estimate.bytes <= memory &&
            (!choice->backend || is_better(problem, workload, *backend, &estimate, choice)))
            *choice = (hb_choice){*backend, estimate, ""};
        /* Nothing beats a transform that diagonalises the whole problem. */
        if (choice->backend == &hb_backend_spectral)
            break;
    }
    if (!choice->backend)
        return refuse(problem, wanted, place, survey->str, err);
    g_strlcpy(choice->reason,
              wanted ? "sampler.backend names it"
              : choice->backend == &hb_backend_spectral
                  ? "one fast transform diagonalises K, C0 and C1"
              : problem->prior->kernel ? "the prior is a kernel"
                                       : survey->str,
              sizeof choice->reason);
    return HB_OK;
}
