#include "solver/ordering.h"

#include <math.h>

#include "model/covariance.h"

enum { CHUNK = 1024, SAMPLE = 384 };

static void map_place(const hb_metric *metric, const hb_points *places, size_t i, double *place)
{
    for (size_t d = 0; d < HB_TREE_AXES; d++) {
        place[d] = 0;
        for (size_t e = 0; d < places->dimension && e < places->dimension; e++)
            place[d] += metric->rows[d][e] * places->axes[e][i];
    }
}

hb_tree *hb_metric_tree(const hb_metric *metric, const hb_points *places)
{
    g_autofree double *mapped = g_new(double, (HB_TREE_AXES * places->count));
    for (size_t i = 0; i < places->count; i++)
        map_place(metric, places, i, mapped + HB_TREE_AXES * i);
    return hb_tree_new(places->count, places->dimension, mapped);
}

uint32_t *hb_earlier_neighbours(const hb_tree *tree, size_t m, int threads)
{
    uint32_t *neighbours = g_new(uint32_t, (tree->count * m));
#pragma omp parallel for schedule(dynamic) num_threads(threads)
    for (size_t first = 0; first < tree->count; first += CHUNK) {
        double place[HB_TREE_AXES], guess = 0;
        for (size_t i = first; i < MIN(first + CHUNK, tree->count); i++) {
            hb_tree_place(tree, i, place);
            hb_tree_search(tree, place, tree->rank[i], m, &guess, neighbours + i * m);
        }
    }
    return neighbours;
}

void hb_ordering_search(const hb_ordering *ordering, const hb_points *places, size_t m,
                        uint32_t *neighbours)
{
    double place[HB_TREE_AXES], guess = 0;
    for (size_t i = 0; i < places->count; i++) {
        map_place(&ordering->metric, places, i, place);
        hb_tree_search(ordering->tree, place, ordering->tree->count, m, &guess, neighbours + i * m);
    }
}

double *hb_view_scales(const hb_view *view)
{
    g_autofree double *ones = g_new(double, view->map->columns);
    double *scales = g_new(double, view->map->rows);
    for (size_t i = 0; i < view->map->columns; i++)
        ones[i] = 1;
    hb_operator_apply(view->map, false, 1, ones, scales);
    return scales;
}

double *hb_data_gains(const hb_problem *problem)
{
    const size_t count = problem->data.map->rows;
    g_autofree double *scales = hb_view_scales(&problem->data);
    if (!hb_operator_is_identity(problem->noise->whiten)) {
        g_autofree double *raw = g_memdup2(scales, count * sizeof *raw);
        hb_operator_apply(problem->noise->whiten, false, 1, raw, scales);
    }
    for (size_t i = 0; i < count; i++)
        scales[i] = scales[i] * scales[i] < 1 / HB_SILENCE ? 1 / sqrt(HB_SILENCE) : scales[i];
    return g_steal_pointer(&scales);
}

double *hb_ordering_noise(const hb_ordering *ordering, size_t count, const double *gains)
{
    const size_t sites = ordering->sites.count;
    double *noise = g_new0(double, sites + 1);
    for (size_t i = 0; i < count; i++)
        noise[ordering->site_of[i]] += gains[i] * gains[i];
#pragma omp simd
    for (size_t s = 0; s < sites; s++)
        noise[s] = 1 / noise[s];
    noise[sites] = HB_SILENCE * HB_SILENCE;
    return noise;
}

/* The places `which`, and then the first once more. The caller frees the axes. */
static hb_points gather(const hb_points *places, size_t count, const uint32_t *which, double **axes)
{
    for (size_t d = 0; d < places->dimension; d++) {
        axes[d] = g_new(double, count + 1);
        for (size_t i = 0; i <= count; i++)
            axes[d][i] = places->axes[d][which[i < count ? i : 0]];
    }
    return (hb_points){count, places->dimension, (const double *const *)axes};
}

static void free_axes(double **axes)
{
    for (size_t d = 0; d < HB_TREE_AXES; d++)
        g_clear_pointer(&axes[d], g_free);
}

static void find_sites(hb_ordering *o, const hb_points *data, bool pooled)
{
    o->tree = hb_metric_tree(&o->metric, data);
    o->site_of = g_new(uint32_t, data->count);
    if (!pooled || o->tree->distinct == data->count) {
        o->sites = gather(data, data->count, o->tree->original, o->axes);
        for (size_t s = 0; s < data->count; s++)
            o->site_of[o->tree->original[s]] = s;
        return;
    }
    g_autoptr(hb_tree) all = o->tree;
    g_autofree uint32_t *firsts = g_new(uint32_t, all->distinct);
    for (size_t s = 0; s < all->count; s++)
        if (all->rank[s] < all->distinct)
            firsts[all->rank[s]] = all->original[s];
    double *axes[HB_TREE_AXES] = {0};
    const hb_points distinct = gather(data, all->distinct, firsts, axes);
    o->tree = hb_metric_tree(&o->metric, &distinct);
    o->sites = gather(&distinct, distinct.count, o->tree->original, o->axes);
    free_axes(axes);
    hb_ordering_search(o, data, 1, o->site_of);
}

/* Some of the sites, each given those before it, or some targets, given all. */
typedef struct {
    const hb_ordering *ordering;
    hb_evidence evidence;
    size_t population, count;
    double *axes[HB_TREE_AXES];
    size_t before[SAMPLE];
    double noise[SAMPLE]; /* Their own. */
} sample;

static void add_to_sample(sample *s, const hb_points *places, size_t count, bool are_sites)
{
    for (size_t k = 0; k < count; k++, s->count++) {
        const size_t i =
            count == places->count ? k : (size_t)(fmod(k * HB_GOLDEN, 1) * places->count);
        for (size_t d = 0; d < places->dimension; d++) {
            s->axes[d] = s->axes[d] ? s->axes[d] : g_new(double, SAMPLE);
            s->axes[d][s->count] = places->axes[d][i];
        }
        s->before[s->count] = are_sites ? s->ordering->tree->rank[i] : s->ordering->sites.count;
        s->noise[s->count] = are_sites ? s->evidence.lambda * s->evidence.noise[i] : 0;
    }
}

/* If more neighbours lower a variance by the factor e^x, they move the mean by sqrt(x) sds. */
static double mean_log_variance(sample *s, size_t m)
{
    const hb_tree *tree = s->ordering->tree;
    const hb_points places = {s->count, tree->dimension, (const double *const *)s->axes};
    g_autofree uint32_t *neighbours = g_new(uint32_t, (s->count * m));
    g_autofree double *weights = g_new(double, (s->count * m));
    double place[HB_TREE_AXES], variances[SAMPLE], prior[SAMPLE], guess = 0, sum = 0;
    for (size_t i = 0; i < s->count; i++) {
        map_place(&s->ordering->metric, &places, i, place);
        hb_tree_search(tree, place, s->before[i], m, &guess, neighbours + i * m);
    }
    s->evidence.m = m;
    hb_conditionals(&s->evidence, &places, neighbours, s->count, NULL, weights, variances);
    hb_kernel_diagonal(s->evidence.kernel, &places, prior);
    for (size_t i = 0; i < s->count; i++)
        sum += log(variances[i] + s->noise[i] + 1e-12 * prior[i] + 1e-300);
    return sum / s->count;
}

/* Each is held against the next but one. While all the conditionals take under `brief` seconds,
 * the error is to be negligible; after that, small. */
static hb_neighbourhood settle(sample *s, size_t most, double brief)
{
    static const size_t ladder[] = {11, 15, 23, 31, 47, 63, 95, 127, 191, 255};
    const double negligible = 0.01, small = 0.07;
    double logs[G_N_ELEMENTS(ladder)];
    for (size_t k = 0;; k++) {
        logs[k] = mean_log_variance(s, ladder[k]);
        if (k < 2)
            continue;
        const double error = sqrt(fmax(logs[k - 2] - logs[k], 0));
        const size_t next = ladder[k - 1];
        const bool raise = s->population * hb_conditional_seconds(next) < brief
                               ? error > negligible
                               : error > small && next <= most;
        if (!raise || k + 1 == G_N_ELEMENTS(ladder)) {
            free_axes(s->axes);
            return (hb_neighbourhood){ladder[k - 2], error};
        }
    }
}

static void settle_both(hb_ordering *o, const hb_problem *problem, const hb_problem *wanted,
                        double lambda)
{
    g_autofree double *gains = hb_data_gains(problem);
    g_autofree double *noise = hb_ordering_noise(o, problem->data.map->rows, gains);
    const hb_evidence evidence = {problem->prior->kernel, o->sites, noise, lambda};
    sample s = {o, evidence, o->sites.count};
    add_to_sample(&s, &o->sites, MIN(o->sites.count, SAMPLE), true);
    o->data = settle(&s, 47, 0.005);

    s = (sample){o, evidence};
    for (size_t v = 0; v < MIN(wanted->view_count, 2); v++) {
        const double *axes[HB_TREE_AXES];
        const hb_frame *at = &wanted->views[v].sites;
        const hb_points places = hb_points_of(at, 0, at->rows, axes);
        if (wanted->views[v].is_data || at->rows != wanted->views[v].map->rows)
            continue;
        add_to_sample(&s, &places, MIN(at->rows, SAMPLE / 2), false);
        s.population += at->rows;
    }
    if (s.count)
        o->targets = settle(&s, 63, 0.03);
}

hb_ordering *hb_ordering_new(const hb_problem *problem, const hb_problem *wanted, double lambda,
                             size_t m, int threads)
{
    const hb_kernel *kernel = problem->prior->kernel;
    const double *axes[HB_TREE_AXES];
    const hb_points data = hb_points_of(&problem->data.sites, 0, problem->data.sites.rows, axes);
    hb_ordering *o = g_atomic_rc_box_new0(hb_ordering);
    o->metric = hb_kernel_metric(kernel);
    find_sites(o, &data, !hb_covariance_has_white(kernel, &problem->data.sites));
    o->data = (hb_neighbourhood){m ? m : HB_USUAL_NEIGHBOURS, NAN};
    o->targets = (hb_neighbourhood){m ? m : HB_USUAL_TARGET_NEIGHBOURS, NAN};
    if (m == 0 && !isnan(lambda))
        settle_both(o, problem, wanted, lambda);
    o->neighbours = hb_earlier_neighbours(o->tree, o->data.m, threads);
    return o;
}

hb_ordering *hb_ordering_keep(const hb_ordering *ordering)
{
    return g_atomic_rc_box_acquire((hb_ordering *)ordering);
}

static void clear(void *ordering)
{
    hb_ordering *o = ordering;
    hb_tree_free(o->tree);
    free_axes(o->axes);
    g_free(o->site_of);
    g_free(o->neighbours);
}

void hb_ordering_release(hb_ordering *ordering)
{
    if (ordering)
        g_atomic_rc_box_release_full(ordering, clear);
}
