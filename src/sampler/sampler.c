#include "sampler/sampler.h"

#include <math.h>

void hb_posterior_clear(hb_posterior *posterior)
{
    for (size_t k = 0; k < HB_MAX_HYPERPARAMETERS; k++)
        g_clear_pointer(&posterior->draws[k], g_free);
    g_clear_pointer(&posterior->points, g_array_unref);
    g_clear_pointer(&posterior->nodes, g_array_unref);
    g_clear_pointer(&posterior->finer_nodes, g_array_unref);
}

/* The field is summarised over evenly spaced draws. */
static void find_quadrature(const hb_models *models, size_t total, hb_posterior *posterior)
{
    const size_t count = MIN(total, hb_models_are_costly(models) ? 32 : 128);
    for (size_t j = 0; j < count; j++) {
        const size_t i = (size_t)((j + 0.5) * total / count);
        hb_quadrature_node node = {
            1.0 / count, posterior->draws[HB_SIGMA][i], posterior->draws[HB_DELTA][i], {0}};
        for (size_t d = 0; d < models->count; d++)
            node.values[d] = posterior->draws[HB_PRECISIONS + d][i];
        g_array_append_val(posterior->nodes, node);
    }
}

void hb_quadrature_from_draws(const hb_models *models, const hb_sampling *sampling,
                              hb_posterior *posterior)
{
    const size_t total = sampling->chains * posterior->length;
    if (!models->fixed) {
        find_quadrature(models, total, posterior);
        return;
    }
    const double *sigma = posterior->draws[HB_SIGMA], *delta = posterior->draws[HB_DELTA];
    g_array_set_size(posterior->points, total);
    for (size_t i = 0; i < total; i++)
        g_array_index(posterior->points, hb_hyperpoint, i) =
            (hb_hyperpoint){delta[i] - sigma[i], sigma[i], 1.0 / total};
}

double hb_reported_value(const hb_models *models, size_t which, double x,
                         const double log_precisions[HB_PRECISIONS])
{
    if (which < HB_PRECISIONS)
        return exp(hb_hyperprior_of(models->problem, (int)which)->power * x);
    const hb_learned *learned = &models->learned[which - HB_PRECISIONS];
    if (!hb_learned_is_relative(learned))
        return x;
    const hb_extent limits = hb_hyperprior_extent(&learned->law);
    const double l = learned->power * (log(x) + log_precisions[learned->unit]);
    return exp(CLAMP(l, limits.lower, limits.upper));
}
