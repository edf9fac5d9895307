/* The exact sampler over one or two learned parameters: they are drawn from their interpolated
 * marginal, and sigma and delta from their interpolated law given those. */
#include <cblas.h>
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

/* The mean and sd, given z, of what hb_reported_value gives. */
static void moments_given(const hb_surface *surface, const double *z, size_t which, double given[2])
{
    const hb_models *models = surface->models;
    if (which < HB_PRECISIONS) {
        hb_lattice_moments(surface->lattice, z, (int)which,
                           hb_hyperprior_of(models->problem, (int)which)->power, given);
        return;
    }
    const hb_learned *learned = &models->learned[which - HB_PRECISIONS];
    const double value = hb_learned_value(learned, z[which - HB_PRECISIONS]);
    given[0] = value, given[1] = 0;
    if (!hb_learned_is_relative(learned))
        return;
    hb_lattice_moments(surface->lattice, z, learned->unit, learned->power, given);
    cblas_dscal(2, pow(value, learned->power), given, 1);
}

/* By the surface's own rule, which reaches tails too thin for any set of draws. Squares are in
 * units of the quantiles, lest they overflow. */
static void find_moments(const hb_surface *surface, size_t which, hb_scalar_summary *marginal)
{
    const double unit = fmax(fabs(marginal->q05), fabs(marginal->q95));
    double mass = 0, mean = 0, squares = 0;
    for (size_t i = 0; i < surface->law.count; i++) {
        const hb_law *slice = hb_surface_slice(surface, i);
        for (size_t j = 0; j < slice->count; j++) {
            const double weight = hb_law_weight(&surface->law, i, 0) * hb_law_weight(slice, j, 0);
            const double z[] = {surface->law.knots[i].x, slice->knots[j].x};
            double given[2];
            if (weight < 1e-16)
                continue;
            moments_given(surface, z, which, given);
            const double before = given[0] - mean;
            mean += before * weight / (mass += weight);
            squares +=
                weight * (before / unit * (given[0] - mean) / unit + pow(given[1] / unit, 2));
        }
    }
    marginal->mean = mean;
    marginal->sd = unit * sqrt(squares / mass);
}

static void find_quantiles(double *values, size_t count, hb_scalar_summary *marginal)
{
    double *quantiles[] = {&marginal->q05, &marginal->q50, &marginal->q95};
    for (int k = 0; k < 3; k++)
        *quantiles[k] = gsl_stats_select(values, 1, count, (size_t)((0.05 + 0.45 * k) * count));
}

/* Quantiles come from the map that draws, fed Sobol points, and so do not depend on the seed. */
static void find_marginals(const hb_surface *surface, hb_posterior *posterior)
{
    const size_t count = HB_PRECISIONS + surface->models->count;
    g_autofree double *values = g_new(double, (count * SOBOL_POINTS));
    gsl_qrng *sobol = gsl_qrng_alloc(gsl_qrng_sobol, UNIFORMS);
    for (size_t i = 0; i < SOBOL_POINTS; i++) {
        double u[UNIFORMS] = {0}, x[HB_PRECISIONS + HB_LATTICE_AXES];
        if (i > 0) /* GSL leaves out the origin. */
            gsl_qrng_get(sobol, u);
        for (int k = 0; k < UNIFORMS; k++) /* Shifted, so that no point is extreme in every way. */
            u[k] = fmod(u[k] + (floor(k * 0.381966 * SOBOL_POINTS) + 0.5) / SOBOL_POINTS, 1);
        draw(surface, u, x);
        for (size_t k = 0; k < count; k++)
            values[k * SOBOL_POINTS + i] = hb_reported_value(surface->models, k, x[k], x);
    }
    gsl_qrng_free(sobol);
    for (size_t k = 0; k < count; k++) {
        find_quantiles(values + k * SOBOL_POINTS, SOBOL_POINTS, &posterior->summaries[k]);
        find_moments(surface, k, &posterior->summaries[k]);
    }
}

/* Gauss rules of at least `least` nodes on each of some panels of equal mass. */
typedef struct {
    size_t panels, least;
} fineness;

typedef struct {
    double z, weight;
} abscissa;

/* Whether knot i starts a new panel: past the next share of the mass, or, among many modes, at the
 * bottom of a valley, where no node may fall. */
static bool starts_panel(const hb_law *law, size_t i, size_t panels, bool many_modes)
{
    const hb_knot *k = law->knots + i;
    if (MIN((size_t)(k[0].below * panels), panels - 1) > (size_t)(k[-1].below * panels))
        return true;
    return many_modes && i + 1 < law->count && k[0].logs[0] < k[-1].logs[0] &&
           k[0].logs[0] <= k[1].logs[0];
}

/* The field is smooth in a uniform's value, not in its logit, so that rule is made for the value,
 * scaled to a range of 4. It levels off at both ends of a ratio, whose z is taken as such a logit.
 */
static GArray *rule_of(const hb_surface *surface, const hb_law *law, size_t axis, fineness wanted)
{
    const hb_learned *parameter = &surface->models->learned[MIN(axis, surface->models->count - 1)];
    const bool many_modes = surface->lattice->scanned[axis];
    const bool ratio = hb_learned_is_relative(parameter) && axis < surface->models->count;
    const double shift = ratio ? hb_law_quantile(law, 0.5).x : 0, stretch = ratio ? 2 : 1;
    const hb_learned scaled = {.law = ratio || parameter->law.family == HB_UNIFORM
                                          ? (hb_hyperprior){HB_UNIFORM, 0, 4 * stretch}
                                          : (hb_hyperprior){HB_NORMAL, 0, 1}};
    GArray *nodes = g_array_new(FALSE, FALSE, sizeof(abscissa));
    g_autofree double *x = g_new(double, law->count), *w = g_new(double, law->count);
    for (size_t i = 0; i < law->count;) {
        size_t count = 0;
        double mass = 0;
        do {
            x[count] = hb_learned_value(&scaled, (law->knots[i].x - shift) / stretch);
            mass += w[count++] = hb_law_weight(law, i, 0);
        } while (++i < law->count && !starts_panel(law, i, wanted.panels, many_modes));
        if (mass < 1e-5)
            continue;
        cblas_dscal(count, 1 / mass, w, 1);
        hb_rule rule;
        hb_gauss_rule(count, x, w,
                      mass < 0.002  ? 1
                      : mass < 0.05 ? 2
                                    : wanted.least,
                      HB_MOST_RULE_NODES, 1e-3 / mass, &rule);
        for (size_t k = 0; k < rule.count; k++)
            g_array_append_vals(
                nodes,
                &(abscissa){shift + stretch * hb_learned_coordinate(&scaled, rule.nodes[k]),
                            mass * rule.weights[k]},
                1);
    }
    return nodes;
}

/* A rule in the first parameter and, at each of its nodes, one in the second. */
static void find_quadrature(const hb_surface *surface, fineness wanted, GArray *nodes)
{
    const hb_models *models = surface->models;
    g_autoptr(GArray) outer = rule_of(surface, &surface->law, 0, wanted);
    for (size_t i = 0; i < outer->len; i++) {
        const abscissa first = g_array_index(outer, abscissa, i);
        g_auto(hb_law) cut = hb_surface_cut(surface, first.z);
        g_autoptr(GArray) inner = rule_of(surface, &cut, 1, wanted);
        for (size_t j = 0; j < inner->len; j++) {
            const abscissa second = g_array_index(inner, abscissa, j);
            hb_quadrature_node node = {.weight = first.weight * second.weight, .log_sigma = NAN};
            for (size_t d = 0; d < models->count; d++)
                node.values[d] = hb_learned_value(&models->learned[d], d ? second.z : first.z);
            if (node.weight > 1e-5)
                g_array_append_val(nodes, node);
        }
    }
}

static hb_status learn(const hb_models *models, const hb_sampling *sampling,
                       hb_posterior *posterior, hb_error *err)
{
    if (models->fixed)
        return hb_exact_fill(models->fixed, sampling, posterior, err);
    g_autoptr(hb_lattice) lattice = NULL;
    HB_TRY(hb_explore(models, sampling, &lattice, posterior, err));
    if (posterior->declined)
        return HB_OK;
    g_auto(hb_surface) surface = hb_surface_tabulate(models, lattice, false);
    posterior->log_evidence = surface.law.log_masses[0];
    draw_chains(&surface, sampling, posterior);
    find_marginals(&surface, posterior);
    /* Two nodes an axis serve only a field that hardly moves with the parameters. */
    const bool costly = hb_models_are_costly(models);
    posterior->most_separation = costly ? 0.04 : 0.5;
    find_quadrature(&surface, (fineness){1, costly ? 2 : 4}, posterior->nodes);
    find_quadrature(&surface, costly ? (fineness){1, 4} : (fineness){models->count == 1 ? 5 : 3, 3},
                    posterior->finer_nodes);
    return HB_OK;
}

const hb_sampler hb_sampler_exact = {
    .name = "exact", .independent = true, .most_learned = 2, .learn = learn};
