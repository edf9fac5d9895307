/* Posteriors that are hard to find or to integrate. Each problem has K = I and independent noise on
 * a Dirichlet axis, whose modes are known in closed form. */
#include <fftw3.h>
#include <gsl/gsl_cdf.h>

#include "result/parameter.h"
#include "support/test.h"
#include "support/trial.h"

/* Mode k has the prior variance n / (shift + A)^power, and both precisions have Gamma priors. */
typedef struct {
    int points;
    double shift, power;
    const char *truth;
    double true_sigma;
    double shapes[2], rates[2];
} problem;

static const problem problems[] = {
    {1, 1, 1, "1", 10, {1, 2}, {0.1, 1}},
    {3, 1, 2, "100 * x", 1, {2, 2}, {1e-4, 1e-4}},                 /* Two far modes. */
    {200, 1, 0, "sin(7 * x)", 5, {2, 2}, {1e-3, 1e-3}},            /* Only a sum is identified. */
    {300, 0, 1, "0", 100, {1, 1}, {1e-4, 1e-8}},                   /* No signal. */
    {100, 1, 2, "sin(3 * x)", 1e30, {1, 1}, {1e-12, 1e-4}},        /* No noise. */
    {100, 0, 1, "1e12 * sin(7 * x)", 1e-22, {1, 1}, {1e20, 1e20}}, /* Far from 1. */
    {100, 0, 1, "1e-12 * sin(7 * x)", 1e26, {1, 1}, {1e-28, 1e-28}},
    {5, 1, 0.1, "x > 0.4", 20, {4e4, 100}, {5, 1e-2}},       /* Sharp priors, far from the data. */
    {500, 0, 3, "100 * x + sin(60 * x)", 8, {1, 1}, {1, 1}}, /* A model that fits badly. */
    {2000, 0, 1, "100 * x + sin(60 * x)", 1e3, {400, 1}, {40, 1e-4}},
    {1 << 14, 0, 1, "sin(7 * x) + (x > 0.5)", 1e4, {1, 1}, {1e-4, 1e-4}},
};

typedef struct {
    const problem *p;
    double *gains, *squares; /* s^2 and z^2 */
    double shape;
} modes;

static modes modes_of(const problem *p, const double *y)
{
    const int n = p->points;
    const modes m = {p, g_new(double, n), g_memdup2(y, n * sizeof *y),
                     n / 2.0 + p->shapes[0] + p->shapes[1]};
    fftw_plan plan = fftw_plan_r2r_1d(n, m.squares, m.squares, FFTW_RODFT00, FFTW_ESTIMATE);
    fftw_execute(plan);
    fftw_destroy_plan(plan);
    for (int k = 0; k < n; k++) {
        m.gains[k] = n / pow(p->shift + pow(2 * n * sin(G_PI_2 * (k + 1) / (n + 1)), 2), p->power);
        m.squares[k] *= m.squares[k] / (2 * n + 2);
    }
    return m;
}

/* sigma | t ~ Gamma(shape, rate), and integrating it out gives the log density of t. */
static double log_density(const modes *m, double t, double *rate)
{
    const problem *p = m->p;
    const double lambda = exp(t);
    double sum = p->shapes[1] * t;
    *rate = p->rates[0] + p->rates[1] * lambda;
    for (int k = 0; k < p->points; k++) {
        sum -= log(1 + m->gains[k] / lambda) / 2;
        *rate += m->squares[k] / (1 + m->gains[k] / lambda) / 2;
    }
    for (int which = 0; which < 2; which++)
        sum += p->shapes[which] * log(p->rates[which]) - lgamma(p->shapes[which]);
    return sum + lgamma(m->shape) - m->shape * log(*rate) - p->points * log(2 * G_PI) / 2;
}

typedef struct {
    double t, weight, rates[2];
} node;

/* The trapezium rule, over every half unit of t that comes within 40 of the highest density. The
 * weights are over the evidence that the product found. */
static GArray *nodes_of(const modes *m, double log_evidence)
{
    enum { UNITS = 200, PARTS = 50 };
    double heights[UNITS + 1], top = -INFINITY, rate;
    for (int i = 0; i <= UNITS; i++)
        top = fmax(top, heights[i] = log_density(m, (i - UNITS / 2.0) / 2, &rate));
    GArray *nodes = g_array_new(FALSE, FALSE, sizeof(node));
    for (int i = 0; i < UNITS; i++) {
        for (int j = 0; j < PARTS && fmax(heights[i], heights[i + 1]) > top - 40; j++) {
            const double t = (i + (double)j / PARTS - UNITS / 2.0) / 2;
            const double weight = exp(log_density(m, t, &rate) - log_evidence) / (2 * PARTS);
            g_array_append_vals(nodes, &(node){t, weight, {rate, rate / exp(t)}}, 1);
        }
    }
    return nodes;
}

static double probability_below(const GArray *nodes, double shape, int which, double value)
{
    double mass = 0, sum = 0;
    for (const node *n = (node *)nodes->data; n < (node *)nodes->data + nodes->len; n++) {
        mass += n->weight;
        sum +=
            n->weight > 1e-9 ? n->weight * gsl_cdf_gamma_P(value * n->rates[which], shape, 1) : 0;
    }
    return sum / mass;
}

static void check_parameter(const GArray *nodes, double shape, int which, hb_parameter p)
{
    double mass = 0, sum = 0, squares = 0;
    for (const node *n = (node *)nodes->data; n < (node *)nodes->data + nodes->len; n++) {
        const double mean = shape / n->rates[which];
        mass += n->weight;
        sum += n->weight * mean;
        squares += n->weight * mean * mean * (1 + 1 / shape);
    }
    ck_assert_double_eq_tol(log(mass), 0, 0.003);
    assert_relative(p.mean, sum / mass, 0.003);
    assert_relative(p.sd, sqrt(squares / mass - pow(sum / mass, 2)), 0.003);
    const double quantiles[] = {p.q05, p.q50, p.q95}, levels[] = {0.05, 0.5, 0.95};
    const double factor = 1 + fmin(0.003, 0.03 * p.sd / p.mean);
    for (int i = 0; i < 3; i++) {
        ck_assert_double_lt(probability_below(nodes, shape, which, quantiles[i] / factor),
                            levels[i]);
        ck_assert_double_gt(probability_below(nodes, shape, which, quantiles[i] * factor),
                            levels[i]);
    }
}

static void check_problem(const problem *p)
{
    g_autofree char *text = g_strdup_printf(
        "domain = { points = %d; }; data = { truth = \"%s\"; sigma = %e; };\n"
        "prior = { covariance = \"(%g + A)^(-%g)\";\n"
        "          delta = { distribution = \"gamma\"; shape = %e; rate = %e; }; };\n"
        "noise = { sigma = { distribution = \"gamma\"; shape = %e; rate = %e; }; };\n",
        p->points, p->truth, p->true_sigma, p->shift, p->power, p->shapes[1], p->rates[1],
        p->shapes[0], p->rates[0]);
    g_autoptr(hb_result) result = run_config(scratch_file("hard.cfg", text), "sampler.draws=10");
    const modes m = modes_of(p, hb_result_column(result, "data", "value"));
    g_autoptr(GArray) nodes = nodes_of(&m, hb_fact(result, "log_evidence"));
    for (int which = 0; which < 2; which++)
        check_parameter(nodes, m.shape, which, hb_parameter_at(result, which));
    ck_assert_double_lt(hb_fact(result, "interpolation_error"), 1e-4);
    g_free(m.gains);
    g_free(m.squares);
}

START_TEST(all_the_mass_is_found)
{
    check_problem(&problems[_i]);
}
END_TEST

/* Narrow posteriors in many places. Some lie beside a wide gap between nodes, where the bounds on f
 * and g allow a bump that is not there. */
START_TEST(no_false_mass_is_found)
{
    g_autoptr(GRand) random = g_rand_new_with_seed(_i);
    for (int i = 0; i < 10; i++) {
        problem p = {g_rand_int_range(random, 5, 200), 1, g_rand_double(random), "x > 0.4",
                     .true_sigma = 20};
        for (int which = 0; which < 2; which++) {
            p.shapes[which] = exp(g_rand_double_range(random, 3, 7));
            p.rates[which] = p.shapes[which] / exp(g_rand_double_range(random, 0, 9));
        }
        check_problem(&p);
    }
}
END_TEST

void add_tests(TCase *tests)
{
    tcase_add_loop_test(tests, all_the_mass_is_found, 0, G_N_ELEMENTS(problems));
    tcase_add_loop_test(tests, no_false_mass_is_found, 0, 20);
}
