/* The reduced mixture against the law that it stands for, on one mode: with t = log lambda, its
 * mean is pull * lambda / (1 + lambda) and its variance is 1 / (sigma (1 + lambda)). */
#include <gsl/gsl_cdf.h>

#include "summary/mixture.h"
#include "support/test.h"

typedef struct {
    double sd_t, sd_a, pull;
    bool wedge; /* Whether a's spread grows with t, as it does beside a hyperprior's limit. */
    bool tail;  /* Whether t has an exponential tail, as it does when there is no signal. */
    size_t most_components;
} law;

static const law laws[] = {
    {0.05, 0.02, 20, .most_components = 3},
    {0.05, 0.02, 200, .most_components = 40}, /* The mean moves by 3.5 sds for one of t. */
    {0.5, 0.3, 2, .most_components = 6},
    {1e-9, 2.5, 1, .most_components = 3},
    {2, 1, 1, .wedge = true, .most_components = 50},
    {2, 0.05, 1, .tail = true, .most_components = 30},
};

static GArray *points_of(const law *l)
{
    GArray *points = g_array_new(FALSE, FALSE, sizeof(hb_hyperpoint));
    for (int i = -60; i <= 300; i++) {
        for (int j = -40; j <= 40; j++) {
            const double x = i / 10.0, y = j / 5.0;
            const double a = l->sd_a * y * (l->wedge ? 1 + tanh(x) : 1);
            const double weight = exp((l->tail ? -x - exp(-x) : -x * x / 2) - y * y / 2);
            if (weight > 1e-30)
                g_array_append_vals(points, &(hb_hyperpoint){l->sd_t * x, a, weight}, 1);
        }
    }
    return points;
}

static GArray *flatten(const GArray *components)
{
    GArray *points = g_array_new(FALSE, FALSE, sizeof(hb_hyperpoint));
    for (size_t j = 0; j < components->len; j++) {
        const hb_component *c = &g_array_index(components, hb_component, j);
        for (size_t k = 0; k < c->count; k++)
            g_array_append_vals(
                points, &(hb_hyperpoint){log(c->lambda), -2 * log(c->scales[k]), c->weights[k]}, 1);
    }
    return points;
}

typedef struct {
    double mass, mean, between, within, below;
} moments;

static moments moments_of(const law *l, const GArray *points, double value)
{
    moments m = {0};
    for (size_t i = 0; i < points->len; i++) {
        const hb_hyperpoint p = g_array_index(points, hb_hyperpoint, i);
        const double lambda = exp(p.log_lambda), mean = l->pull * lambda / (1 + lambda);
        const double variance = exp(-p.log_sigma) / (1 + lambda);
        m.mass += p.weight;
        m.mean += p.weight * mean;
        m.between += p.weight * mean * mean;
        m.within += p.weight * variance;
        m.below += p.weight * gsl_cdf_ugaussian_P((value - mean) / sqrt(variance));
    }
    return (moments){m.mass, m.mean / m.mass, m.between / m.mass - pow(m.mean / m.mass, 2),
                     m.within / m.mass, m.below / m.mass};
}

START_TEST(a_few_components_keep_the_moments_and_the_bands)
{
    const law *l = &laws[_i];
    g_autoptr(GArray) points = points_of(l);
    const moments want = moments_of(l, points, 0);
    g_autoptr(GArray) components = hb_mixture_refine(points, want.between / want.within);
    components = components ? components : hb_mixture_reduce(points);
    g_autoptr(GArray) reduced = flatten(components);
    const moments got = moments_of(l, reduced, 0);
    const double sd = sqrt(want.between + want.within);
    ck_assert_uint_le(components->len, l->most_components);
    ck_assert_double_eq_tol(got.mass, 1, 1e-12);
    ck_assert_double_eq_tol(got.mean, want.mean, 0.005 * sd);
    ck_assert_double_eq_tol(sqrt(got.between + got.within), sd, 0.005 * sd);
    for (int step = -3; step <= 3; step += 2) {
        const double edge = want.mean + 0.8 * step * sd, level = moments_of(l, reduced, edge).below;
        ck_assert_double_gt(level, moments_of(l, points, edge - 0.02 * sd).below - 1e-4);
        ck_assert_double_lt(level, moments_of(l, points, edge + 0.02 * sd).below + 1e-4);
    }
}
END_TEST

/* The summary measures all others in single precision, in units of the first one's sd. */
START_TEST(the_first_component_is_not_a_heavy_spike)
{
    g_autoptr(GArray) points = g_array_new(FALSE, FALSE, sizeof(hb_hyperpoint));
    g_array_append_vals(points, (hb_hyperpoint[]){{250, 0, 0.99}, {0, 0, 0.01}}, 2);
    g_autoptr(GArray) components = hb_mixture_reduce(points);
    ck_assert_double_eq_tol(g_array_index(components, hb_component, 0).lambda, 1, 1e-6);
}
END_TEST

void add_tests(TCase *tests)
{
    tcase_add_loop_test(tests, a_few_components_keep_the_moments_and_the_bands, 0,
                        G_N_ELEMENTS(laws));
    tcase_add_test(tests, the_first_component_is_not_a_heavy_spike);
}
