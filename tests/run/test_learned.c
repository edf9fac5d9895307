/* Kernel priors and learned parameters against the oracle, which is summed over a regular grid of
 * the parameters. The tolerances are those that docs/method.md promises. */
#include <gsl/gsl_sf_expint.h>

#include "result/parameter.h"
#include "run/families.h"

/* Monte Carlo checks allow this many standard errors; there are about a thousand of them. */
static const double standard_errors = 5;

typedef struct {
    double z[2], values[2], weight;
    oracle_model model;
    oracle *given;
} cell;

typedef struct {
    const family *family;
    size_t count;
    cell *cells;
    double steps[2], log_evidence;
} quadrature;

/* A coordinate in which the prior is a smooth bump around 0 of width about 1, and the density
 * there. */
static double value_at(const hb_hyperprior *law, double z, double *density)
{
    const double a = law->a, b = law->b, part = (1 + erf(z / G_SQRT2)) / 2;
    const double value = law->family == HB_LOGNORMAL ? exp(a + b * z)
                         : law->family == HB_NORMAL  ? a + b * z
                         : law->family == HB_UNIFORM ? a + (b - a) * part
                                                     : a / b * exp(z / sqrt(a));
    *density = law->family == HB_GAMMA ? gsl_ran_gamma_pdf(value, a, 1 / b) * value / sqrt(a)
                                       : gsl_ran_ugaussian_pdf(z);
    return value;
}

/* The trapezoid rule, whose error on such a bump falls faster than any power of the step. */
static quadrature integrate(specimen *p)
{
    const family *f = p->family;
    const size_t side = f->learned == 1 ? 37 : 15;
    const double reach = f->learned == 1 ? 6 : 4.5, step = 2 * reach / (side - 1);
    quadrature q = {f, (size_t)pow(side, f->learned), .steps = {step, step}};
    q.cells = g_new0(cell, q.count);
    double mass = 0;
    for (size_t i = 0; i < q.count; i++) {
        cell *c = &q.cells[i];
        c->weight = 1;
        for (size_t d = 0, rest = i; d < f->learned; d++, rest /= side) {
            double density;
            c->values[d] = value_at(&f->laws[d], c->z[d] = rest % side * step - reach, &density);
            c->weight *= density * step;
        }
        p->a = c->values[0];
        p->b = c->values[1];
        specimen_model(p, &c->model);
        c->given = oracle_new(&c->model);
        mass += c->weight *= exp(c->given->log_evidence);
    }
    for (size_t i = 0; i < q.count; i++)
        q.cells[i].weight /= mass;
    q.log_evidence = log(mass);
    return q;
}

static void quadrature_clear(quadrature *q)
{
    for (size_t i = 0; i < q->count; i++)
        oracle_free(q->cells[i].given);
    g_free(q->cells);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(quadrature, quadrature_clear)

/* Something whose posterior is checked. */
typedef struct {
    enum { SCALE, PARAMETER, TARGET } kind;
    size_t index;
} quantity;

static void moments_of(const quadrature *q, quantity what, double *mean, double *sd)
{
    double squares = *mean = 0;
    for (const cell *c = q->cells; c < q->cells + q->count; c++) {
        const size_t i = what.index;
        g_assert(c->given);
        const double m = what.kind == SCALE       ? c->given->mean[i]
                         : what.kind == PARAMETER ? c->values[i]
                                                  : c->given->target_mean[i];
        const double variance = what.kind == SCALE       ? pow(c->given->sd[i], 2)
                                : what.kind == PARAMETER ? 0
                                                         : c->given->target_covariance[i][i];
        *mean += c->weight * m;
        squares += c->weight * (m * m + variance);
    }
    *sd = sqrt(squares - *mean * *mean);
}

/* A parameter's distribution function is the integral of the grid's sinc interpolant. */
static double below(const quadrature *q, quantity what, double value)
{
    double z = 0, sum = 0, unused;
    for (int k = 0; what.kind == PARAMETER && k < 40; k++)
        z += ldexp(value_at(&q->family->laws[what.index], z, &unused) < value ? 4 : -4, -k);
    for (const cell *c = q->cells; c < q->cells + q->count; c++)
        if (c->weight > 1e-6)
            sum += c->weight *
                   (what.kind == TARGET ? oracle_target_below(c->given, what.index, value)
                    : what.kind == SCALE
                        ? oracle_hyperparameter_below(c->given, (int)what.index, value)
                        : 0.5 + gsl_sf_Si(G_PI * (z - c->z[what.index]) / q->steps[what.index]) /
                                    G_PI);
    return sum;
}

#define assert_near(q, result, what, got, want, tolerance)                                         \
    ck_assert_msg(fabs((got) - (want)) <= (tolerance), "%s, %s, %s: %s is %.7g, not %.7g +- %.2g", \
                  (q)->family->name, hb_fact_text((result), "backend"),                            \
                  hb_fact_text((result), "method"), what, got, want, tolerance)

static void check_quantile(const quadrature *q, const hb_result *result, quantity what,
                           double value, double level, double margin)
{
    const double low = below(q, what, value - margin), high = below(q, what, value + margin);
    assert_near(q, result, "a quantile's level", (low + high) / 2, level, (high - low) / 2);
}

/* Returns the least effective sample size, which is infinite for quadrature. */
static double check_parameters(const quadrature *q, const hb_result *result, bool quantiles)
{
    const bool exact = g_str_equal(hb_fact_text(result, "method"), "exact");
    double least = INFINITY;
    for (size_t j = 0; j < hb_parameter_count(result); j++) {
        const hb_parameter p = hb_parameter_at(result, j);
        const quantity what = {p.learned ? PARAMETER : SCALE, p.name[0] == 'b' || p.name[0] == 't'};
        double mean, sd;
        moments_of(q, what, &mean, &sd);
        const double margin = 0.003 * fmax(fabs(mean), sd);
        assert_near(q, result, p.name, p.mean, mean,
                    exact ? margin : standard_errors * p.mcse_mean);
        if (exact)
            assert_near(q, result, p.name, p.sd, sd, 0.003 * sd);
        else
            least = fmin(least, p.ess_bulk);
        if (quantiles && (p.learned || q->count < 50))
            check_quantile(q, result, what, p.q95, 0.95, margin);
        if (quantiles && p.learned)
            check_quantile(q, result, what, p.q05, 0.05, margin);
    }
    return least;
}

static void check_target(const quadrature *q, const hb_result *result, size_t target, band got,
                         double tolerance, bool edges)
{
    const quantity what = {TARGET, target};
    double mean, sd;
    moments_of(q, what, &mean, &sd);
    g_autofree char *name = g_strdup_printf("target %zu", target);
    assert_near(q, result, name, got.mean, mean, tolerance * sd);
    assert_near(q, result, name, got.sd, sd, tolerance * sd);
    if (edges && target % 4 == 0)
        check_quantile(q, result, what, target % 8 ? got.lower : got.upper,
                       target % 8 ? 0.05 : 0.95, 0.02 * sd);
}

static void check_targets(const quadrature *q, const hb_result *result, double tolerance,
                          bool edges)
{
    const hb_frame *frames[] = {hb_result_table(result, "field"),
                                hb_result_table(result, "predictions"),
                                hb_result_table(result, "predictions")};
    size_t target = 0;
    for (size_t v = 0; v < G_N_ELEMENTS(frames); v++) {
        for (size_t i = 0; i < frames[v]->rows; i++) {
            const hb_column *c = frames[v]->columns + (v < 2 ? 1 : 5);
            check_target(q, result, target++,
                         (band){c[0].values[i], c[1].values[i], c[2].values[i], c[3].values[i]},
                         tolerance, edges);
        }
    }
    if (q->family->covariate)
        check_target(q, result, target++, coefficient_at(result, coefficient_count(result) - 1),
                     tolerance, edges);
    ck_assert_uint_eq(target, q->cells[0].model.targets);
}

/* The mean products of the draws at neighbouring nodes, and of each with itself. */
static void check_field_draws(const quadrature *q, const hb_result *result)
{
    const hb_frame *draws = hb_result_table(result, "field_draws");
    const double *mean = hb_result_column(result, "field", "mean"), count = draws->count;
    for (size_t k = 0; k + 1 < (size_t)2 * NODES; k++) {
        const size_t i = k / 2, j = (k + 1) / 2;
        double want = 0, sum = 0, squares = 0;
        for (const cell *c = q->cells; c < q->cells + q->count; c++)
            want += c->weight *
                    (c->given->target_covariance[i][j] +
                     (c->given->target_mean[i] - mean[i]) * (c->given->target_mean[j] - mean[j]));
        for (const hb_column *c = draws->columns; c < draws->columns + draws->count; c++) {
            const double term = (c->values[i] - mean[i]) * (c->values[j] - mean[j]);
            sum += term;
            squares += term * term;
        }
        assert_near(q, result, "a covariance of the draws", sum / count, want,
                    standard_errors * sqrt(squares - sum * sum / count) / count);
    }
}

/* With learned parameters the field is averaged over 128 draws. The evidence has a standard error
 * near 0.02. */
static void check_chains(const quadrature *q, const char *path, const char *method,
                         const char *backend, int draws)
{
    const bool judged = is_judged(q->family - families, 0);
    g_autoptr(hb_result) result =
        run_config(path,
                   "sampler.method=%s sampler.backend=%s sampler.chains=2 sampler.burn_in=300 "
                   "sampler.draws=%d",
                   method, backend, judged ? draws : 50);
    if (!judged)
        return;
    const double ess = check_parameters(q, result, false);
    check_targets(q, result, 0.005 + 2 / sqrt(fmin(ess, q->family->learned ? 128 : INFINITY)),
                  false);
    if (g_str_equal(method, "marginal") || g_str_equal(method, "importance")) {
        ck_assert_double_gt(ess, (*method == 'm' ? 0.3 : 0.18) * draws);
        assert_near(q, result, "the log evidence", hb_fact(result, "log_evidence"), q->log_evidence,
                    0.1);
    }
}

START_TEST(the_posterior_is_the_oracles)
{
    const family *f = &families[_i];
    g_autoptr(specimen) p = specimen_new(f);
    const char *path = specimen_config(p);
    g_auto(quadrature) q = integrate(p);
    g_auto(GStrv) backends = g_strsplit(f->backends ? f->backends : "dense", " ", 0);
    for (char **backend = backends; *backend; backend++) {
        g_autoptr(hb_result) result = run_config(path, "sampler.backend=%s output.field_draws=%d",
                                                 *backend, f->learned ? 200 : 1000);
        assert_near(&q, result, "the log evidence", hb_fact(result, "log_evidence"), q.log_evidence,
                    0.003);
        check_parameters(&q, result, backend == backends);
        check_targets(&q, result, 0.005, backend == backends);
        check_field_draws(&q, result);
    }
    check_chains(&q, path, "marginal", *backends, 500);
    check_chains(&q, path, "importance", *backends, 5000);
    if (!f->learned)
        check_chains(&q, path, "standard", *backends, 5000);
    if (!f->learned && !f->sd.family)
        check_chains(&q, path, "reparametrized", *backends, 5000);
    check_chains(&q, path, "interwoven", *backends, f->learned ? 1000 : 5000);
    if (f->spectrum)
        check_chains(&q, path, "interwoven", "iterative", 3000);
}
END_TEST

/* With known scales, leaving a datum out is a smaller problem for the oracle. */
START_TEST(leave_one_out_is_a_refit_without_the_datum)
{
    family f = families[_i];
    f.sd = (oracle_hyperprior){"known", 0.1, 0, true};
    f.tau = (oracle_hyperprior){"known", 0.3, 0, true};
    f.noise = NULL;
    g_autoptr(specimen) p = specimen_new(&f);
    g_autofree oracle_model *model = g_new(oracle_model, 1);
    double squares = 0, covered = 0;
    for (size_t i = 0; i < p->rows; i++) {
        specimen_model(p, model);
        const size_t last = --model->observations;
        model->target[0] = model->data[i];
        model->targets = 1;
        model->data[i] = model->data[last];
        model->y[i] = model->y[last];
        model->noise[i][i] = model->noise[last][last];
        g_autoptr(oracle) refit = oracle_new(model);
        squares += pow(refit->target_mean[0] - p->y[i], 2);
        covered += fabs(oracle_target_below(refit, 0, p->y[i]) - 0.5) < 0.3;
    }
    g_autoptr(hb_result) result = run_config(specimen_config(p), "output.credibility=0.6");
    assert_relative(hb_fact(result, "leave_one_out.rmse"), sqrt(squares / p->rows), 1e-6);
    ck_assert_double_eq_tol(hb_fact(result, "leave_one_out.coverage"), covered / p->rows, 1e-12);
}
END_TEST

void add_tests(TCase *tests)
{
    tcase_add_loop_test(tests, the_posterior_is_the_oracles, 0, G_N_ELEMENTS(families));
    tcase_add_loop_test(tests, leave_one_out_is_a_refit_without_the_datum, 0, 5);
}
