/* The exact sampler over one or two learned parameters: they are drawn from their interpolated
 * marginal, and sigma and delta from their interpolated law given those. */
#include <gsl/gsl_qrng.h>
#include <gsl/gsl_statistics_double.h>
#include <math.h>

#include "sampler/exact.h"
#include "sampler/explore.h"
#include "sampler/gauss_rule.h"

enum { UNIFORMS = 4, SOBOL_POINTS = 1 << 15 };

/* Maps four uniforms to log sigma, log delta and the parameters' values. */
static void draw(const hb_surface *surface, const double u[UNIFORMS], double *x)
{
    const hb_models *models = surface->models;
    double z[HB_LATTICE_AXES];
    hb_surface_draw(surface, u[1], u[3], z);
    hb_lattice_draw(surface->lattice, z, u[0], u[2], x);
    for (int which = 0; which < HB_PRECISIONS; which++) {
        const hb_extent extent =
            hb_precision_prior_extent(hb_hyperprior_of(models->problem, which));
        x[which] = isnan(x[which]) ? extent.centre : CLAMP(x[which], extent.lower, extent.upper);
    }
    for (size_t d = 0; d < models->count; d++)
        x[HB_PRECISIONS + d] = hb_learned_value(&models->learned[d], z[d]);
}

static void draw_chains(const hb_surface *surface, const hb_sampling *sampling,
                        hb_posterior *posterior)
{
#pragma omp parallel for num_threads(surface->models->threads)
    for (size_t chain = 0; chain < sampling->chains; chain++) {
        hb_rng rng = hb_rng_stream(sampling->seed, HB_STREAM_CHAIN, chain);
        for (size_t i = chain * sampling->draws; i < (chain + 1) * sampling->draws; i++) {
            double u[UNIFORMS], x[HB_PRECISIONS + HB_LATTICE_AXES];
            for (int k = 0; k < UNIFORMS; k++)
                u[k] = hb_rng_uniform(&rng);
            draw(surface, u, x);
            for (size_t k = 0; k < HB_PRECISIONS + surface->models->count; k++)
                posterior->draws[k][i] = x[k];
        }
    }
}

static hb_marginal summarise(double *values, size_t count)
{
    hb_marginal marginal = {.mean = gsl_stats_mean(values, 1, count)};
    marginal.sd = gsl_stats_sd_with_fixed_mean(values, 1, count, marginal.mean);
    double *quantiles[] = {&marginal.q05, &marginal.q50, &marginal.q95};
    for (int k = 0; k < 3; k++)
        *quantiles[k] = gsl_stats_select(values, 1, count, (size_t)((0.05 + 0.45 * k) * count));
    return marginal;
}

/* The same map, fed Sobol points: a quadrature rule that does not depend on the seed. */
static void find_marginals(const hb_surface *surface, hb_posterior *posterior)
{
    const size_t count = HB_PRECISIONS + surface->models->count;
    g_autofree double *values = g_new(double, count *SOBOL_POINTS);
    gsl_qrng *sobol = gsl_qrng_alloc(gsl_qrng_sobol, UNIFORMS);
    for (size_t i = 0; i < SOBOL_POINTS; i++) {
        double u[UNIFORMS] = {0}, x[HB_PRECISIONS + HB_LATTICE_AXES];
        if (i > 0) /* GSL leaves out the origin. */
            gsl_qrng_get(sobol, u);
        for (int k = 0; k < UNIFORMS; k++) /* Shifted, so that no point is extreme in every way. */
            u[k] = fmod(u[k] + (floor(k * 0.381966 * SOBOL_POINTS) + 0.5) / SOBOL_POINTS, 1);
        draw(surface, u, x);
        for (size_t k = 0; k < count; k++)
            values[k * SOBOL_POINTS + i] =
                k < HB_PRECISIONS ? exp(hb_hyperprior_of(surface->models->problem, k)->power * x[k])
                                  : x[k];
    }
    gsl_qrng_free(sobol);
    for (size_t k = 0; k < count; k++)
        posterior->marginals[k] = summarise(values + k * SOBOL_POINTS, SOBOL_POINTS);
}

static hb_rule rule_of(const hb_law *law, size_t least)
{
    g_autofree double *x = g_new(double, law->count), *w = g_new(double, law->count);
    for (size_t i = 0; i < law->count; i++) {
        x[i] = law->knots[i].x;
        w[i] = hb_law_weight(law, i, 0);
    }
    hb_rule rule;
    hb_gauss_rule(law->count, x, w, least, HB_MOST_RULE_NODES, 1e-3, &rule);
    return rule;
}

/* A Gauss rule in the first parameter and, at each of its nodes, one in the second. */
static void find_branches(const hb_surface *surface, size_t least, GArray *branches)
{
    const hb_rule outer = rule_of(&surface->law, least);
    for (size_t i = 0; i < outer.count; i++) {
        g_auto(hb_law) cut = hb_surface_cut(surface, outer.nodes[i]);
        const hb_rule inner = rule_of(&cut, least);
        for (size_t j = 0; j < inner.count; j++) {
            hb_branch branch = {.weight = outer.weights[i] * inner.weights[j], .log_sigma = NAN};
            for (size_t d = 0; d < surface->models->count; d++)
                branch.values[d] = hb_learned_value(&surface->models->learned[d],
                                                    d ? inner.nodes[j] : outer.nodes[i]);
            if (branch.weight > 1e-5)
                g_array_append_val(branches, branch);
        }
    }
}

hb_status hb_exact_learn(const hb_models *models, const hb_sampling *sampling,
                         hb_posterior *posterior, hb_error *err)
{
    g_autoptr(hb_lattice) lattice = NULL;
    HB_TRY(hb_explore(models, sampling->progress, &lattice, posterior, err));
    g_auto(hb_surface) surface = hb_surface_tabulate(models, lattice, false);
    posterior->log_evidence = surface.law.log_masses[0];
    draw_chains(&surface, sampling, posterior);
    find_marginals(&surface, posterior);
    find_branches(&surface, 3, posterior->branches);
    find_branches(&surface, HB_MOST_RULE_NODES, posterior->finer_branches);
    return HB_OK;
}
