/* What a design will take, from its sizes alone: n candidates, k points and m data. Work is counted
 * as an operator's cost is, and the constants are measured. */
#include <float.h>
#include <gsl/gsl_statistics_double.h>
#include <lapacke.h>
#include <math.h>

#include "base/golden.h"
#include "design/score.h"
#include "domain/filter.h"
#include "kernel/validity.h"
#include "model/covariance.h"
#include "survey/survey.h"

enum { SAMPLE = 500, PATCHES = 3 };
/* The data on which a design conditions exactly: by default, and at the most. */
enum { USUALLY_EXACT = 4000, MOST_EXACT = 16384 };

/* Reading a number that is not in the cache, and writing one as text. */
static const double streamed = 20, written = 3000;

/* The rank of a kernel at SAMPLE of the candidates, to the rounding of a sum over them all. */
static hb_status rank_at(const hb_survey *survey, const hb_kernel *kernel, const size_t *chosen,
                         double *rank, hb_error *err)
{
    g_auto(hb_frame) places = {.rows = SAMPLE};
    hb_frame_gather(&places, &survey->candidates, 0, survey->candidates.count, 0, chosen);
    const hb_frame own = hb_survey_kernel_sites(survey, &places);
    const hb_domain *domain = survey->setup.model->domain;
    const bool embedded = !survey->on_sphere && !hb_config_has(survey->config, "design.kernel");
    g_auto(hb_frame) sites = embedded ? hb_domain_embed(domain, &places) : hb_frame_copy(&own);
    g_autofree const double **axes = g_new(const double *, sites.count);
    const hb_points points = hb_points_of(&sites, 0, SAMPLE, axes);
    g_autofree double *gram = g_new(double, (size_t)SAMPLE *SAMPLE);
    HB_TRY(hb_kernel_admits(kernel, &points, err));
    hb_kernel_gram(kernel, &points, gram);
    HB_TRY(hb_kernel_make_valid(kernel, SAMPLE, gram, err));
    const double rounding =
        10 * DBL_EPSILON * survey->candidates.rows * gsl_stats_max(gram, SAMPLE + 1, SAMPLE);
    int order[SAMPLE], found = 0;
    LAPACKE_dpstrf(LAPACK_COL_MAJOR, 'L', SAMPLE, gram, SAMPLE, order, &found, rounding);
    *rank = found;
    return HB_OK;
}

/* SAMPLE of 0 to count - 1. */
static void spread_out(size_t count, size_t *chosen)
{
    for (size_t i = 0; i < SAMPLE; i++)
        chosen[i] = count == SAMPLE ? i : hb_golden_pick(count, 0, i + 1);
}

/* A sample of the `count` places nearest to one of them. */
static void sample_near(const hb_frame *places, size_t centre, size_t count, size_t *chosen)
{
    g_autofree double *squares = g_new0(double, places->rows);
    for (const hb_column *c = places->columns; c < places->columns + places->count; c++)
        for (size_t i = 0; i < places->rows; i++)
            squares[i] += pow(c->values[i] - c->values[centre], 2);
    g_autofree double *shuffled = g_memdup2(squares, places->rows * sizeof *squares);
    const double reach = gsl_stats_select(shuffled, 1, places->rows, count - 1);
    g_autofree size_t *near = g_new0(size_t, count);
    for (size_t i = 0, found = 0; found < count; i++)
        if (squares[i] <= reach)
            near[found++] = i;
    spread_out(count, chosen);
    for (size_t i = 0; i < SAMPLE; i++)
        chosen[i] = near[chosen[i]];
}

/* A smooth kernel shows its whole rank at candidates that are spread out. A rougher one has about
 * the same rank for each candidate in a patch, if that is wide enough for its rim to count little.
 */
static hb_status kernel_rank(const hb_survey *survey, const hb_kernel *kernel, double *rank,
                             hb_error *err)
{
    const size_t n = survey->candidates.rows;
    size_t spread[SAMPLE], near[SAMPLE];
    spread_out(n, spread);
    HB_TRY(rank_at(survey, kernel, spread, rank, err));
    if (*rank < 0.9 * SAMPLE)
        return HB_OK;
    double shares = 0;
    for (size_t patch = 0; patch < PATCHES; patch++) {
        double own = 0, share = 0;
        for (size_t count = SAMPLE; count <= n && 2 * own < SAMPLE; count *= 4) {
            sample_near(&survey->candidates, spread[patch], count, near);
            HB_TRY(rank_at(survey, kernel, near, &own, err));
            share = own / count;
        }
        shares += share;
    }
    *rank = fmax(*rank, shares / PATCHES * n);
    return HB_OK;
}

/* The modes whose variance, after forward.operator, is above rounding. */
static hb_status modes_rank(const hb_survey *survey, double *rank, hb_error *err)
{
    const hb_gaussian *prior = survey->problem->prior;
    const hb_filter *modes = hb_filter_of(prior->root);
    const hb_context context = {survey->setup.model->domain, survey->theta, survey->setup.ledger};
    g_autofree double *sd = NULL;
    const bool filtered = hb_config_has(survey->config, "forward.operator");
    if (filtered)
        HB_TRY(
            hb_given_spectrum(&survey->setup.model->map.given, &context, HB_ANY_FINITE, &sd, err));
    else
        sd = g_new(double, prior->size);
    for (size_t k = 0; k < prior->size; k++)
        sd[k] = modes->gains[k] * (filtered ? fabs(sd[k]) : 1);
    const double least =
        sqrt(10 * DBL_EPSILON * survey->candidates.rows) * gsl_stats_max(sd, 1, prior->size);
    *rank = 0;
    for (size_t k = 0; k < prior->size; k++)
        *rank += sd[k] > least;
    return HB_OK;
}

/* Sets survey->rank, and refuses one that is too high for so many candidates. */
static hb_status gauge_rank(hb_survey *survey, hb_error *err)
{
    const size_t n = survey->candidates.rows;
    const hb_gaussian *prior = survey->problem->prior;
    g_autoptr(hb_kernel) own = NULL;
    if (hb_config_has(survey->config, "design.kernel"))
        HB_TRY(hb_survey_own_kernel(survey, &own, err));
    const hb_kernel *kernel = own ? own : prior->kernel;
    const hb_kernel_traits traits = kernel ? hb_kernel_traits_of(kernel) : (hb_kernel_traits){0};
    double rank = kernel ? n : prior->rank;
    const bool sampled = kernel && !traits.nodes && !traits.repair && n > (size_t)PATCHES * SAMPLE;
    const bool counted = !kernel && hb_filter_of(prior->root) &&
                         (hb_config_has(survey->config, "forward.operator") ||
                          !hb_config_has(survey->config, "forward"));
    if (sampled)
        HB_TRY(kernel_rank(survey, kernel, &rank, err));
    if (counted)
        HB_TRY(modes_rank(survey, &rank, err));
    survey->rank = fmin(rank, n);
    if (!sampled && !counted) /* Then it is only a bound. */
        return HB_OK;
    const hb_place place = hb_config_place(survey->config, "design.count");
    if (sampled ? rank >= n : rank > HB_MOST_FACTORED * n)
        HB_TRY(hb_spectrum_check_rough(n, place, err));
    return hb_design_afford(survey->rank * n, "the kernel's eigenvectors", place, err);
}

static bool has_spectrum(const hb_survey *survey)
{
    return survey->method.kind == HB_DRAWN && survey->method.process != HB_UNIFORM_SUBSET;
}

bool hb_survey_by_neighbours(const hb_survey *survey)
{
    const bool dense = !g_strcmp0(hb_config_text(survey->config, "sampler.backend"), "dense");
    return hb_survey_measured(survey) > (dense ? MOST_EXACT : USUALLY_EXACT) &&
           hb_neighbours_can_condition(survey->problem);
}

hb_status hb_survey_check_limits(hb_survey *survey, hb_error *err)
{
    hb_config *config = survey->config;
    if (survey->method.kind == HB_OPTIMISED)
        HB_TRY(hb_optimal_check_size(survey->method.criterion, survey->candidates.rows,
                                     hb_config_place(config, "design.count"), err));
    if (hb_survey_measured(survey) > MOST_EXACT && !hb_survey_by_neighbours(survey)) {
        hb_reject(
            err, hb_config_place(config, "data.file"),
            "a design under this model can build on at most %d measurements, and there are %zu",
            MOST_EXACT, hb_survey_measured(survey));
        return hb_hint(err, "a kernel prior, with no forward operator, takes any number; "
                            "or average neighbouring measurements");
    }
    return has_spectrum(survey) ? gauge_rank(survey, err) : HB_OK;
}

typedef struct {
    double n, k, m, samples;
    double nodes, sites;   /* Sites are the candidates and the nodes, which may be the same. */
    double root, row;      /* Without a kernel: a product with the prior's root, and a row of K. */
    double value;          /* With one: a value of it. */
    bool tabulates, quick; /* Whether F has no fast product; whether the variances need none. */
} sizes;

static sizes sizes_of(const hb_survey *survey)
{
    const hb_setup *setup = &survey->setup;
    const hb_gaussian *prior = survey->problem->prior;
    hb_config *config = survey->config;
    const bool among = hb_survey_has_candidates(survey), forward = hb_config_has(config, "forward");
    sizes z = {among ? survey->candidates.rows : survey->count, survey->count,
               hb_survey_measured(survey), survey->samples, .quick = true};
    if (!prior)
        return z;
    z.nodes = !hb_survey_on_s2(survey) ? survey->nodes.rows
              : prior->kernel          ? survey->even_nodes.rows
                                       : prior->size;
    const bool at_nodes = among && (survey->gridless || !survey->table) && z.n == z.nodes;
    const hb_model *model = setup->model;
    const bool terms = model->groups->len || model->data.covariates.count;
    z.sites = at_nodes && !forward && !terms ? z.n : z.n + z.nodes;
    if (hb_survey_by_neighbours(survey)) {
        z.m = 0;
        z.root = HB_NEIGHBOUR_COST * z.sites;
        z.quick = false;
        return z;
    }
    if (prior->kernel) {
        z.value = HB_KERNEL_VALUE_COST;
        z.tabulates = !hb_survey_is_on_grid(survey) || hb_config_has(config, "prior.scale") ||
                      hb_kernel_traits_of(prior->kernel).drifts;
        return z;
    }
    z.root = prior->root->cost;
    z.row = setup->model->map.given.matrix
                ? 8.0 * hb_matrix_stored(setup->model->map.given.matrix) / z.n
            : hb_rays_key(config) ? 40 * sqrt(z.nodes)
            : hb_config_has(config, "forward.integral") || (hb_survey_on_s2(survey) && !at_nodes)
                ? 4 * z.nodes
            : hb_config_has(config, "forward.psf") ? z.root / z.n
                                                   : 40;
    z.quick = hb_survey_on_s2(survey) || (hb_filter_of(prior->root) && z.row == 40);
    return z;
}

/* The covariances of one site with that many others, before the data. */
static double column(const sizes *z, double rows)
{
    return rows * z->value + (rows > z->n ? 3 : 2) * z->root + 2 * z->row * (z->n + z->m);
}

static hb_estimate in_units(double operations, double numbers)
{
    return (hb_estimate){.seconds = operations / HB_OPERATIONS_A_SECOND, .bytes = 8 * numbers};
}

hb_estimate hb_survey_conditioning_cost(const hb_survey *survey)
{
    const sizes z = sizes_of(survey);
    const double all = z.sites + z.m, data = hb_survey_measured(survey);
    if (data > z.m)
        return in_units(3e5 * data + z.sites * (2e6 + 10 * z.sites), 50 * data + 100 * z.sites);
    const double variances = z.quick ? 4000 * z.sites : fmin(z.n, z.nodes) * column(&z, z.n);
    const hb_gaussian *prior = survey->problem->prior;
    const hb_kernel_traits traits =
        prior && prior->kernel ? hb_kernel_traits_of(prior->kernel) : (hb_kernel_traits){0};
    const bool checked = traits.must_check && hb_kernel_is_checked(prior->kernel, (size_t)all);
    const double gram = checked ? all * all : 0;
    return in_units(variances + z.m * (column(&z, all) + all * z.m) +
                        gram * (z.value + all * (traits.repair ? 5 : 0.3)),
                    all * (z.m + 30) + z.n * z.row / 8 + gram * (traits.repair ? 4 : 2));
}

hb_estimate hb_survey_process_cost(const hb_survey *survey)
{
    if (!has_spectrum(survey))
        return in_units(0, 0);
    sizes z = sizes_of(survey);
    if (hb_config_has(survey->config, "design.kernel"))
        z = (sizes){z.n, .value = HB_KERNEL_VALUE_COST};
    const double n = z.n, r = survey->rank > HB_MOST_FACTORED * n ? n : survey->rank;
    return in_units(2 * r * (column(&z, n) + 2 * n * z.m) + n * r * (r < n ? 4 * r + 200 : r / 2) +
                        6 * pow(r, 3),
                    r * (2 * n + r));
}

static hb_estimate search_cost(const hb_survey *survey, const sizes *z)
{
    const hb_criterion criterion = survey->method.criterion;
    const double n = z->n, k = z->k, rows = criterion == HB_A_OPTIMAL ? z->sites : n;
    const double pick = column(z, rows) + rows * (streamed * (z->m + k / 2) + 300);
    const bool shortlists = criterion == HB_D_OPTIMAL && n >= HB_LEAST_SHORTLISTED;
    const double visits = k * (!survey->exchange ? 1 : shortlists ? 10 : 12);
    if (criterion == HB_D_OPTIMAL)
        return in_units(visits * pick, n * k);
    if (criterion == HB_MUTUAL_INFORMATION)
        return in_units(n * (column(z, n) + n * (n + 2 * z->m)) + 2 * visits * pick,
                        n * (n + 2 * k));
    const double product = z->tabulates ? streamed * n * z->nodes
                           : z->value   ? hb_transform_cost(4 * z->nodes)
                                        : column(z, n);
    const bool by_columns = z->tabulates || !(z->value || z->quick);
    const double start =
        by_columns ? n * (column(z, rows) + 2 * rows * z->m) : z->m * (product + 4 * n * z->m);
    return in_units(start + visits * (pick + product + streamed * rows * (z->m + k)),
                    rows * (k + (z->tabulates ? n : 0)));
}

hb_estimate hb_survey_choice_cost(const hb_survey *survey, size_t samples)
{
    const sizes z = sizes_of(survey);
    const hb_design_method *method = &survey->method;
    const double k = z.k;
    if (method->kind == HB_OPTIMISED)
        return search_cost(survey, &z);
    if (has_spectrum(survey))
        return method->process == HB_PERMANENTAL
                   ? in_units(samples * z.n * (streamed * survey->rank + 2000), 0)
                   : in_units(samples * k * (z.n * 60 + 10 * k * k), z.n * k);
    /* The families that solve for all their points at once. */
    static const struct {
        const char *name;
        double cubes, squares, numbers;
    } solved[] = {{"ginibre", 3, 3000, 2},
                  {"spherical_ensemble", 6, 4000, 4},
                  {"elliptic_zeros", 0, 400, 0},
                  {"harmonic_ensemble", 20, 8000, 1},
                  {"t_design", 100, 1e4, 4}};
    for (size_t f = 0; f < G_N_ELEMENTS(solved); f++)
        if (g_str_equal(solved[f].name, method->name))
            return in_units(samples * k * k * (solved[f].cubes * k + solved[f].squares),
                            solved[f].numbers * k * k);
    return in_units(samples * k * 2000, 0);
}

hb_estimate hb_survey_scoring_cost(const hb_survey *survey)
{
    const sizes z = sizes_of(survey);
    const double k = z.k, points = z.samples * k;
    const double width = 2 + survey->axes + (survey->sphere_dimension + 1);
    double operations = written * width * (points + z.sites), numbers = 3 * width * points;
    if (survey->sphere_dimension)
        operations += z.samples * k * (80 * k + 1e5);
    if (!survey->modelled)
        return in_units(operations, numbers);
    const bool among = hb_survey_has_candidates(survey);
    const double rows = among ? z.sites : z.nodes + fmin(points, fmax(z.nodes / 8, 1000));
    const bool tabulates = among && points > z.n && z.n * rows <= HB_MOST_TABULATED;
    operations += (tabulates ? z.n : points) * (column(&z, rows) + 2 * rows * z.m) +
                  points * rows * (k + 2 * streamed);
    if (!among)
        operations += (1 + points / fmax(z.nodes / 8, 1000)) *
                      hb_survey_conditioning_cost(survey).seconds * HB_OPERATIONS_A_SECOND;
    return in_units(operations, numbers + rows * (k + (tabulates ? z.n : 0)));
}
