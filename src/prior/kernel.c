/* A covariance function. */
#include <math.h>

#include "base/golden.h"
#include "kernel/validity.h"
#include "prior/prior.h"

enum { RANK_SAMPLE = 600 };

/* The kernel's Gram matrix at some points, made valid. The caller frees *gram. */
static hb_status valid_gram(const hb_kernel *kernel, const hb_frame *sites, double **gram,
                            hb_error *err)
{
    const double *axes[HB_MAX_EMBEDDED];
    const hb_points points = hb_points_of(sites, 0, sites->rows, axes);
    HB_TRY(hb_kernel_admits(kernel, &points, err));
    hb_kernel_gram(kernel, &points, *gram = g_new(double, (points.count * points.count)));
    return hb_kernel_make_valid(kernel, points.count, *gram, err);
}

hb_status hb_prior_check_kernel(const hb_kernel *kernel, const hb_domain *domain,
                                const hb_frame *places, hb_error *err)
{
    g_auto(hb_frame) sites = hb_domain_embed(domain, places);
    g_autofree double *gram = NULL;
    return valid_gram(kernel, &sites, &gram, err);
}

/* A smooth kernel shows its whole rank at a sample of the nodes; any other is taken to have full
 * rank. */
static hb_status guess_rank(const hb_kernel *kernel, const hb_frame *nodes, size_t *rank,
                            hb_error *err)
{
    size_t chosen[RANK_SAMPLE];
    for (size_t i = 0; i < RANK_SAMPLE; i++)
        chosen[i] = hb_golden_pick(nodes->rows, 0, i);
    g_auto(hb_frame) sample = {.rows = RANK_SAMPLE};
    hb_frame_gather(&sample, nodes, 0, nodes->count, 0, chosen);
    g_autofree double *gram = NULL;
    HB_TRY(valid_gram(kernel, &sample, &gram, err));
    g_autoptr(hb_matrix) root = hb_matrix_pivoted_root(RANK_SAMPLE, gram);
    *rank = root->columns < 0.9 * RANK_SAMPLE ? MAX(root->columns, 1) : nodes->rows;
    return HB_OK;
}

hb_status hb_prior_take_root(const hb_context *context, hb_gaussian **law, hb_error *err)
{
    const hb_kernel *kernel = (*law)->kernel;
    const hb_domain *domain = context->domain;
    if (!kernel)
        return HB_OK;
    if (!hb_domain_can(domain, HB_NODAL)) {
        hb_reject(err, hb_kernel_place(kernel),
                  "on the %s a kernel cannot be a matrix, be repaired, or give data.truth",
                  domain->type->name);
        return hb_hint(err, "use a formula in A, such as prior.covariance = \"(10 + A)^(-2)\"");
    }
    const double *axes[HB_MAX_EMBEDDED], n = domain->size;
    const hb_points points = hb_points_of(&domain->nodes, 0, domain->size, axes);
    HB_TRY(hb_kernel_admits(kernel, &points, err));
    HB_TRY(hb_afford(&domain->resolution, 32 * n * n, "the kernel's matrix", err));
    const hb_kernel_traits traits = hb_kernel_traits_of(kernel);
    size_t rank = domain->size;
    if (context->ledger && context->ledger->rehearsal && !traits.nodes && n > 3 * RANK_SAMPLE)
        HB_TRY(guess_rank(kernel, &domain->nodes, &rank, err));
    const double checking = traits.repair ? 5 * n : traits.must_check ? n / 3 : 0;
    const double operations = n * n * (2 * HB_KERNEL_VALUE_COST + 0.6 * rank + checking);
    g_autofree double *gram = NULL;
    if (hb_undertake(context->ledger, "factorising the kernel at the nodes",
                     operations / HB_OPERATIONS_A_SECOND,
                     8 * n * (n + (traits.repair ? 3 * n : rank))))
        HB_TRY(valid_gram(kernel, &domain->nodes, &gram, err));
    hb_gaussian_release(*law);
    *law = gram ? hb_gaussian_from_root(hb_matrix_pivoted_root(domain->size, gram))
                : hb_gaussian_stand_in(domain->size, rank);
    return HB_OK;
}

/* A kernel that is a matrix or is repaired exists only at the nodes. */
static hb_status at(const hb_prior *prior, const hb_context *context, hb_gaussian **law,
                    hb_error *err)
{
    hb_kernel *kernel = NULL;
    HB_TRY(hb_kernel_at(prior->kernel, context->theta, &kernel, err));
    const hb_kernel_traits traits = hb_kernel_traits_of(kernel);
    g_autoptr(hb_gaussian) made = hb_gaussian_from_kernel(kernel);
    if (context->domain->grid && (traits.nodes || (traits.must_check && traits.repair)))
        HB_TRY(hb_prior_take_root(context, &made, err));
    *law = g_steal_pointer(&made);
    return HB_OK;
}

const hb_prior_type hb_prior_kernel = {HB_DISTANCES, .at = at};
