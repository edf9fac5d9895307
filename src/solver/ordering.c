#include "solver/ordering.h"

#include <math.h>
#include <string.h>

#include "base/golden.h"
#include "model/covariance.h"

enum { CHUNK = 1024, SAMPLE = 384 };

static const double negligible = HB_NEGLIGIBLE_ERROR, small = 0.07; /* Errors. */

static void map_place(const hb_metric *metric, const hb_points *places, size_t i, double *place)
{
    for (size_t d = 0; d < HB_TREE_AXES; d++) {
        place[d] = 0;
        for (size_t e = 0; d < places->dimension && e < places->dimension; e++)
            place[d] += metric->rows[d][e] * places->axes[e][i];
    }
}

static double *map_places(const hb_metric *metric, const hb_points *places)
{
    double *mapped = g_new(double, (HB_TREE_AXES * places->count));
    for (size_t i = 0; i < places->count; i++)
        map_place(metric, places, i, mapped + HB_TREE_AXES * i);
    return mapped;
}

hb_tree *hb_metric_tree(const hb_metric *metric, const hb_points *places)
{
    g_autofree double *mapped = map_places(metric, places);
    return hb_tree_new(places->count, places->dimension, mapped);
}

uint32_t *hb_metric_order(const hb_metric *metric, const hb_points *places)
{
    g_autofree double *mapped = map_places(metric, places);
    return hb_tree_order(places->count, places->dimension, mapped);
}

static void plant_other(hb_ordering *o, const hb_kernel *kernel)
{
    if (hb_kernel_metrics(kernel, o->metrics) < 2)
        return;
    g_autofree double *mapped = map_places(&o->metrics[1], &o->sites);
    o->other = hb_tree_moved(o->tree, mapped);
}

static void search(const hb_ordering *o, const hb_points *places, size_t i, size_t before, size_t m,
                   double guesses[2], uint32_t *found)
{
    const size_t taken = o->other ? m / 2 : 0, count = o->tree->count;
    double place[HB_TREE_AXES];
    if (taken > 0) {
        map_place(&o->metrics[1], places, i, place);
        hb_tree_search(o->other, place, before, 0, taken, &guesses[1], found);
    }
    for (size_t j = 0; j < taken; j++)
        found[j] = found[j] < count ? o->other->original[found[j]] : count;
    map_place(&o->metrics[0], places, i, place);
    hb_tree_search(o->tree, place, before, taken, m, &guesses[0], found);
}

/* For the sites from some rank on. */
static void find_neighbours(hb_ordering *o, size_t from, int threads)
{
    const size_t count = o->tree->count, m = o->data.m;
    o->neighbours = g_new(uint32_t, (count * m));
#pragma omp parallel for schedule(dynamic) num_threads(threads)
    for (size_t first = 0; first < count; first += CHUNK) {
        double guesses[2] = {0};
        for (size_t i = first; i < MIN(first + CHUNK, count); i++)
            if (o->tree->rank[i] >= from)
                search(o, &o->sites, i, o->tree->rank[i], m, guesses, o->neighbours + i * m);
    }
}

void hb_ordering_search(const hb_ordering *ordering, const hb_points *places, size_t m,
                        uint32_t *neighbours)
{
    double guesses[2] = {0};
    for (size_t i = 0; i < places->count; i++)
        search(ordering, places, i, ordering->tree->count, m, guesses, neighbours + i * m);
}

bool hb_share_sites(const hb_predictor *a, const hb_predictor *b)
{
    bool same = a->sites.rows == b->sites.rows;
    for (size_t d = 0; same && d < a->sites.count; d++)
        same = memcmp(a->sites.columns[d].values, b->sites.columns[d].values,
                      a->sites.rows * sizeof(double)) == 0;
    return same;
}

double *hb_data_gains(const hb_problem *problem)
{
    const size_t count = problem->data.map->rows;
    g_autofree double *scales = hb_operator_sums(problem->data.map, false);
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

double *hb_ordering_nuggets(const hb_ordering *path, const hb_problem *problem, const double *noise)
{
    const size_t count = path->sites.count;
    double *nuggets = g_new(double, count + 1);
    hb_kernel_diagonal(problem->prior->kernel, &path->sites, nuggets);
    for (size_t s = 0; s < count; s++)
        nuggets[s] = 1e-12 * nuggets[s] + 1 / HB_SILENCE;
    for (size_t i = 0; noise && i < problem->data.sites.rows; i++)
        nuggets[path->site_of[i]] = MAX(nuggets[path->site_of[i]], noise[i]);
    nuggets[count] = HB_SILENCE;
    return nuggets;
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

/* Datum i is taken to lie at the place of_datum[i]. */
static hb_ordering *with_sites(const hb_problem *problem, const hb_points *places,
                               const uint32_t *of_datum)
{
    hb_ordering *o = g_atomic_rc_box_new0(hb_ordering);
    hb_kernel_metrics(problem->prior->kernel, o->metrics);
    o->tree = hb_metric_tree(o->metrics, places);
    o->sites = gather(places, places->count, o->tree->original, o->axes);
    g_autofree uint32_t *positions = g_new(uint32_t, places->count);
    for (size_t s = 0; s < places->count; s++)
        positions[o->tree->original[s]] = s;
    o->site_of = g_new(uint32_t, problem->data.sites.rows);
    for (size_t i = 0; i < problem->data.sites.rows; i++)
        o->site_of[i] = positions[of_datum ? of_datum[i] : i];
    return o;
}

/* Each site joins the nearest of the first `count`, and each cell so made has a site at its data's
 * centre. */
static hb_ordering *coarsened(const hb_ordering *fine, const hb_problem *problem,
                              const double *gains, size_t count)
{
    const size_t data = problem->data.sites.rows, dimension = fine->sites.dimension;
    g_autofree uint32_t *nearest = g_new(uint32_t, fine->sites.count),
                        *cells = g_new(uint32_t, data);
    double guess = 0, place[HB_TREE_AXES];
    for (size_t s = 0; s < fine->sites.count; s++) {
        hb_tree_place(fine->tree, s, place);
        hb_tree_search(fine->tree, place, count, 0, 1, &guess, &nearest[s]);
    }
    g_autofree double *x = g_new0(double, (dimension * count)), *masses = g_new0(double, count);
    for (size_t i = 0; i < data; i++) {
        const size_t c = cells[i] = fine->tree->rank[nearest[fine->site_of[i]]];
        const double share = gains[i] * gains[i] / (masses[c] += gains[i] * gains[i]);
        for (size_t d = 0; d < dimension; d++)
            x[d * count + c] +=
                share * (problem->data.sites.columns[d].values[i] - x[d * count + c]);
    }
    const double *axes[HB_TREE_AXES];
    for (size_t d = 0; d < dimension; d++)
        axes[d] = x + d * count;
    return with_sites(problem, &(hb_points){count, dimension, axes}, cells);
}

static bool may_pool(const hb_problem *problem)
{
    return !hb_covariance_has_white(problem->prior->kernel, &problem->data.sites);
}

static hb_ordering *find_sites(const hb_problem *problem)
{
    const hb_frame *frame = &problem->data.sites;
    const double *axes[HB_TREE_AXES];
    const hb_points data = hb_points_of(frame, 0, frame->rows, axes);
    g_autoptr(hb_ordering) all = with_sites(problem, &data, NULL);
    if (!may_pool(problem) || all->tree->distinct == data.count)
        return g_steal_pointer(&all);
    g_autofree double *gains = hb_data_gains(problem);
    return coarsened(all, problem, gains, all->tree->distinct);
}

/* Some of the sites, each given those before it, or some targets, given all. */
typedef struct {
    const hb_ordering *ordering;
    hb_evidence evidence;
    size_t population, count;
    double axes[HB_TREE_AXES][SAMPLE];
    size_t before[SAMPLE];
    double noise[SAMPLE]; /* Their own. */
} sample;

static void add_place(sample *s, const hb_points *places, size_t i)
{
    for (size_t d = 0; d < places->dimension; d++)
        s->axes[d][s->count] = places->axes[d][i];
    s->before[s->count++] = s->ordering->sites.count;
}

static void add_site(sample *s, size_t i)
{
    add_place(s, &s->ordering->sites, i);
    s->before[s->count - 1] = s->ordering->tree->rank[i];
    s->noise[s->count - 1] = s->evidence.lambda * s->evidence.noise[i];
}

/* The k-th of `count` that are spread over a population. */
static size_t spread(size_t k, size_t count, size_t population)
{
    return count == population ? k : hb_golden_pick(population, 0, k);
}

/* If more neighbours lower a variance by the factor e^x, they move the mean by sqrt(x) sds. */
static double mean_log_variance(sample *s, size_t m)
{
    const hb_tree *tree = s->ordering->tree;
    const hb_points places = {s->count, tree->dimension,
                              (const double *[]){s->axes[0], s->axes[1], s->axes[2], s->axes[3]}};
    g_autofree uint32_t *neighbours = g_new(uint32_t, (s->count * m));
    g_autofree double *weights = g_new(double, (s->count * m));
    double variances[SAMPLE], prior[SAMPLE], guesses[2] = {0}, sum = 0;
    for (size_t i = 0; i < s->count; i++)
        search(s->ordering, &places, i, s->before[i], m, guesses, neighbours + i * m);
    s->evidence.m = m;
    hb_conditionals(&s->evidence, &places, neighbours, s->count, NULL, weights, variances);
    hb_kernel_diagonal(s->evidence.kernel, &places, prior);
    for (size_t i = 0; i < s->count; i++)
        sum += log(variances[i] + s->noise[i] + 1e-12 * prior[i] + 1e-300);
    return sum / s->count;
}

/* m is raised to make the error negligible while all the conditionals take under `brief` seconds;
 * to make it small up to `usual`; and to keep it from being large while they take under `patient`.
 */
typedef struct {
    double brief;
    size_t usual;
    double patient;
} budget;

static const budget for_data = {0.005, 31, 0.025}, for_targets = {0.03, 63, 3},
                    for_draws = {0.005, 31, 0.1};

/* Each m is held against the next but one. */
static hb_neighbourhood settle(sample *s, const budget *b)
{
    static const size_t ladder[] = {11, 15, 23, 31, 47, 63, 95, 127, 191, 255};
    double logs[G_N_ELEMENTS(ladder)];
    for (size_t k = 0;; k++) {
        logs[k] = mean_log_variance(s, ladder[k]);
        if (k < 2)
            continue;
        const double error = sqrt(fmax(logs[k - 2] - logs[k], 0));
        const double seconds = s->population * hb_conditional_seconds(ladder[k - 1]);
        const bool raise = (error > negligible && seconds < b->brief) ||
                           (error > small && ladder[k - 1] <= b->usual) ||
                           (error > HB_LARGE_ERROR && seconds < b->patient);
        if (!raise || k + 1 == G_N_ELEMENTS(ladder))
            return (hb_neighbourhood){ladder[k - 2], error};
    }
}

static void settle_both(hb_ordering *o, const hb_problem *problem, const hb_problem *wanted,
                        double lambda)
{
    g_autofree double *gains = hb_data_gains(problem);
    g_autofree double *noise = hb_ordering_noise(o, problem->data.map->rows, gains);
    const hb_evidence evidence = {problem->prior->kernel, o->sites, noise, lambda};
    sample s = {o, evidence, o->sites.count};
    for (size_t k = 0, count = MIN(o->sites.count, SAMPLE); k < count; k++)
        add_site(&s, spread(k, count, o->sites.count));
    o->data = settle(&s, &for_data);

    s = (sample){o, evidence};
    for (size_t v = 0; v < MIN(wanted->predictor_count, 2); v++) {
        const double *axes[HB_TREE_AXES];
        const hb_frame *at = &wanted->predictors[v].sites;
        const hb_points places = hb_points_of(at, 0, at->rows, axes);
        if (wanted->predictors[v].is_data || at->rows != wanted->predictors[v].map->rows)
            continue;
        for (size_t k = 0, count = MIN(at->rows, SAMPLE / 2); k < count; k++)
            add_place(&s, &places, spread(k, count, at->rows));
        s.population += at->rows;
    }
    if (s.count)
        o->targets = settle(&s, &for_targets);
}

enum { CELLS = 96, MEMBERS = 48 };

/* Adds the variances of the field at a cell's members, and of their mean, about its value at their
 * centre. The first are relative to the members' noise at a lambda of 1. */
static void add_blur(const hb_problem *problem, const double *gains, size_t count,
                     const uint32_t *members, double *of_each, double *of_mean)
{
    const hb_frame *sites = &problem->data.sites;
    const size_t n = count + 1;
    double x[HB_TREE_AXES][MEMBERS + 1] = {0}, shares[MEMBERS], mass = 0,
                                     K[(MEMBERS + 1) * (MEMBERS + 1)];
    for (size_t j = 0; j < count; j++)
        mass += shares[j] = pow(gains[members[j]], 2);
    for (size_t j = 0; j < count; j++) {
        shares[j] /= mass;
        for (size_t d = 0; d < sites->count; d++)
            x[d][count] += shares[j] * (x[d][j] = sites->columns[d].values[members[j]]);
    }
    hb_kernel_gram(problem->prior->kernel,
                   &(hb_points){n, sites->count, (const double *[]){x[0], x[1], x[2], x[3]}}, K);
    for (size_t j = 0; j < count; j++) {
        for (size_t k = 0; k < count; k++) {
            const double part = K[j * n + k] - K[j * n + count] - K[k * n + count] + K[n * n - 1];
            *of_each += (j == k) * part * shares[j] * mass / count;
            *of_mean += part * shares[j] * shares[k];
        }
    }
}

/* Sets the errors that come of taking data to lie at their sites: a datum's in sds of its noise,
 * and a site's in posterior sds. */
static void measure_blur(hb_ordering *o, const hb_problem *problem, const double *gains,
                         double lambda)
{
    const size_t data = problem->data.sites.rows;
    g_autofree double *noise = hb_ordering_noise(o, data, gains);
    g_autofree uint32_t *members = g_new(uint32_t, (o->sites.count * MEMBERS));
    g_autofree uint8_t *counts = g_new0(uint8_t, o->sites.count);
    for (size_t i = 0; i < data; i++)
        if (counts[o->site_of[i]] < MEMBERS)
            members[o->site_of[i] * (size_t)MEMBERS + counts[o->site_of[i]]++] = i;
    sample s = {o, {problem->prior->kernel, o->sites, noise, lambda}};
    double of_each = 0, of_mean = 0;
    for (size_t k = 0; k < CELLS; k++) {
        const size_t site = o->site_of[spread(k, CELLS, data)];
        add_blur(problem, gains, counts[site], members + site * MEMBERS, &of_each, &of_mean);
        add_place(&s, &o->sites, site);
    }
    o->data.error = sqrt(fabs(of_each) / CELLS / lambda);
    o->targets.error = sqrt(fabs(of_mean) / CELLS / exp(mean_log_variance(&s, 63)));
}

/* Where the field is smooth beside the noise, it takes more data to fix it than there can be
 * neighbours. They are then pooled in the largest cells that blur it little, if any do. */
static hb_ordering *pooled(const hb_ordering *fine, const hb_problem *problem,
                           const hb_problem *wanted, double lambda)
{
    g_autofree double *gains = hb_data_gains(problem);
    hb_ordering *best = NULL;
    for (size_t count = fine->sites.count / 2; count >= 32; count /= 2) {
        g_autoptr(hb_ordering) next = coarsened(fine, problem, gains, count);
        plant_other(next, problem->prior->kernel);
        measure_blur(next, problem, gains, lambda);
        if (!(next->data.error < small && next->targets.error < small))
            break;
        hb_ordering_release(best);
        best = g_steal_pointer(&next);
    }
    if (!best)
        return NULL;
    const hb_neighbourhood data = best->data, targets = best->targets;
    best->targets = fine->targets;
    settle_both(best, problem, wanted, lambda);
    best->data.error = hypot(best->data.error, data.error);
    best->targets.error = hypot(best->targets.error, targets.error);
    return best;
}

hb_ordering *hb_ordering_new(const hb_problem *problem, const hb_problem *wanted, double lambda,
                             size_t m, int threads)
{
    hb_ordering *o = find_sites(problem);
    plant_other(o, problem->prior->kernel);
    const size_t usual =
        o->sites.count > HB_VERY_MANY_SITES ? HB_FEW_NEIGHBOURS : HB_USUAL_NEIGHBOURS;
    o->data = (hb_neighbourhood){m ? m : usual, NAN};
    o->targets = (hb_neighbourhood){m ? m : HB_USUAL_TARGET_NEIGHBOURS, NAN};
    if (m == 0 && !isnan(lambda))
        settle_both(o, problem, wanted, lambda);
    const bool pools = hb_ordering_error(o) > small && may_pool(problem);
    g_autoptr(hb_ordering) coarse = pools ? pooled(o, problem, wanted, lambda) : NULL;
    if (coarse && hb_ordering_error(coarse) < hb_ordering_error(o)) {
        hb_ordering_release(o);
        o = g_steal_pointer(&coarse);
    }
    find_neighbours(o, 0, threads);
    return o;
}

static void join_nodes(hb_ordering *path, const hb_ordering *o, const hb_problem *problem)
{
    const hb_frame *nodes = &problem->predictors[0].sites;
    const size_t sites = o->sites.count, data = problem->data.sites.rows;
    const double *axes[HB_TREE_AXES];
    const hb_points places = hb_points_of(nodes, 0, nodes->rows, axes);
    g_autoptr(hb_tree) own = hb_metric_tree(o->metrics, &places);
    const hb_tree *tree = path->tree = hb_tree_joined(o->tree, own);
    path->sites = (hb_points){tree->count, tree->dimension, (const double *const *)path->axes};
    path->site_of = g_new(uint32_t, data + nodes->rows);
    path->steps = g_new(uint32_t, nodes->rows);
    g_autofree uint32_t *moved = g_new(uint32_t, sites);
    for (size_t d = 0; d < tree->dimension; d++)
        path->axes[d] = g_new(double, tree->count + 1);
    for (size_t s = 0; s <= tree->count; s++) {
        const size_t at = s % tree->count, given = tree->original[at];
        const size_t i = given < sites ? given : own->original[given - sites];
        for (size_t d = 0; d < tree->dimension; d++)
            path->axes[d][s] = (given < sites ? o->axes[d] : axes[d])[i];
        if (given < sites)
            moved[i] = at;
        else
            path->steps[tree->rank[at] - sites] = path->site_of[data + i] = at;
    }
    for (size_t i = 0; i < data; i++)
        path->site_of[i] = moved[o->site_of[i]];
}

hb_ordering *hb_ordering_of_nodes(const hb_problem *problem, double lambda, int threads)
{
    const size_t data = problem->data.sites.rows, nodes = problem->predictors[0].sites.rows;
    const hb_ordering *given = lambda > 0 ? problem->ordering : NULL;
    g_autoptr(hb_ordering) o =
        given ? with_sites(problem, &given->sites, given->site_of) : find_sites(problem);
    hb_ordering *path = g_atomic_rc_box_new0(hb_ordering);
    join_nodes(path, o, problem);
    plant_other(path, problem->prior->kernel);

    g_autofree double *gains = lambda > 0 ? hb_data_gains(problem) : NULL;
    g_autofree double *noise = gains ? hb_ordering_noise(o, data, gains) : NULL;
    for (size_t i = 0; gains && i < data; i++)
        gains[i] = lambda * noise[o->site_of[i]];
    g_autofree double *nuggets = hb_ordering_nuggets(path, problem, gains);
    sample s = {path, {problem->prior->kernel, path->sites, nuggets, 1}, nodes};
    for (size_t k = 0, count = MIN(nodes, SAMPLE); k < count; k++)
        add_site(&s, path->steps[(size_t)(nodes * pow((double)k / count, 2))]);
    path->data = settle(&s, &for_draws);
    find_neighbours(path, o->sites.count, threads);
    return path;
}

size_t hb_ordering_neighbours_for(const hb_ordering *ordering, size_t rows)
{
    size_t m = ordering->targets.m;
    while (ordering->targets.error > negligible && m + 16 < 128 &&
           rows * hb_conditional_seconds(m + 16) < for_targets.brief)
        m += 16;
    return m;
}

double hb_ordering_error(const hb_ordering *ordering)
{
    return fmax(ordering->data.error, ordering->targets.error);
}

hb_ordering *hb_ordering_keep(const hb_ordering *ordering)
{
    return g_atomic_rc_box_acquire((hb_ordering *)ordering);
}

static void clear(void *ordering)
{
    hb_ordering *o = ordering;
    hb_tree_free(o->tree);
    hb_tree_free(o->other);
    free_axes(o->axes);
    g_free(o->site_of);
    g_free(o->neighbours);
    g_free(o->steps);
}

void hb_ordering_release(hb_ordering *ordering)
{
    if (ordering)
        g_atomic_rc_box_release_full(ordering, clear);
}
