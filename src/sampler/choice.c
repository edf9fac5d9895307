/* The table of samplers, and the way into any of them. */
#include <math.h>

#include "sampler/chain.h"

const hb_sampler *const hb_samplers[] = {&hb_sampler_exact,          &hb_sampler_marginal,
                                         &hb_sampler_importance,     &hb_sampler_interwoven,
                                         &hb_sampler_hamiltonian,    &hb_sampler_approximate,
                                         &hb_sampler_single_site,    &hb_sampler_standard,
                                         &hb_sampler_reparametrized, NULL};

const hb_sampler *hb_sampler_named(const char *name)
{
    const hb_sampler *const *sampler = hb_samplers;
    while (*sampler && g_strcmp0(name, (*sampler)->name) != 0)
        sampler++;
    return *sampler;
}

hb_status hb_sample(const hb_sampler *sampler, const hb_models *models, const hb_sampling *sampling,
                    hb_posterior *posterior, hb_error *err)
{
    *posterior =
        (hb_posterior){.points = g_array_new(FALSE, FALSE, sizeof(hb_hyperpoint)),
                       .nodes = g_array_new(FALSE, FALSE, sizeof(hb_quadrature_node)),
                       .finer_nodes = g_array_new(FALSE, FALSE, sizeof(hb_quadrature_node)),
                       .length = sampling->draws,
                       .log_evidence = NAN,
                       .error = NAN};
    for (size_t k = 0; k < HB_PRECISIONS + models->count; k++)
        posterior->draws[k] = g_new(double, sampling->chains * sampling->draws);
    hb_checkpoint *given = hb_progress_checkpoint(sampling->progress);
    g_autoptr(hb_checkpoint) own = given ? NULL : hb_checkpoint_new();
    hb_sampling kept = *sampling;
    kept.checkpoint = given ? given : own;
    return sampler->step ? hb_gibbs_run(sampler, models, &kept, posterior, err)
                         : sampler->learn(models, &kept, posterior, err);
}
