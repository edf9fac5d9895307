/* Every back end and sampler against the oracle. */
#include "result/parameter.h"
#include "run/recipes.h"
#include "support/test.h"

static const double levels[] = {0.05, 0.5, 0.95};

/* Monte Carlo checks allow this many standard errors; there are a few thousand of them. */
static const double standard_errors = 5.5;

/* Below this effective size, a chain would pass whatever its law. */
static const double least_ess = 400;

static size_t read_bands(const hb_frame *frame, const char *prefix, band *bands)
{
    const char *names[] = {"mean", "sd", "lower", "upper"};
    const double *columns[4];
    for (int s = 0; s < 4; s++) {
        g_autofree char *name = g_strconcat(prefix, names[s], NULL);
        columns[s] = hb_frame_find(frame, name);
    }
    if (!columns[0])
        return 0;
    for (size_t i = 0; i < frame->rows; i++)
        bands[i] = (band){columns[0][i], columns[1][i], columns[2][i], columns[3][i]};
    return frame->rows;
}

#define assert_close(result, what, got, want, tolerance)                                          \
    ck_assert_msg(fabs((got) - (want)) <= (tolerance), "%s, %s: %s is %.7g, not %.7g +- %.2g",    \
                  hb_fact_text((result), "backend"), hb_fact_text((result), "method"), what, got, \
                  want, tolerance)

/* The oracle's distribution function reaches `level` between two probabilities. */
#define assert_between(result, what, low, level, high) \
    assert_close(result, what, level, ((low) + (high)) / 2, ((high) - (low)) / 2)

/* Means and sds must be right to `tolerance` sds, and if asked, band edges to four times that. */
static void check_targets(const oracle *truth, const hb_result *result, double tolerance,
                          bool edges)
{
    band bands[ORACLE_SIZE];
    size_t count = read_bands(hb_result_table(result, "field"), "", bands);
    count += read_bands(hb_result_table(result, "predictions"), "", bands + count);
    count += read_bands(hb_result_table(result, "predictions"), "data_", bands + count);
    /* The oracle leaves out the first, the level, where the prior is flat in the constant. */
    for (size_t j = 0; j < coefficient_count(result); j++) {
        if (count + coefficient_count(result) - j <= truth->model->targets)
            bands[count++] = coefficient_at(result, j);
    }
    ck_assert_uint_eq(count, truth->model->targets);
    for (size_t i = 0; i < count; i++) {
        const double sd = sqrt(truth->target_covariance[i][i]), margin = tolerance * sd;
        g_autofree char *name = g_strdup_printf("target %zu of %zu", i, count);
        assert_close(result, name, bands[i].mean, truth->target_mean[i], margin);
        assert_close(result, name, bands[i].sd, sd, margin);
        for (int side = -1; edges && side <= 1; side += 2) {
            const double edge = side < 0 ? bands[i].lower : bands[i].upper;
            const double low = oracle_target_below(truth, i, edge - 4 * margin);
            const double high = oracle_target_below(truth, i, edge + 4 * margin);
            assert_between(result, name, low, (1 + side * hb_fact(result, "credibility")) / 2,
                           high);
        }
    }
}

static int which_is(hb_parameter p)
{
    return g_str_equal(p.name, "delta") || g_str_equal(p.name, "tau");
}

static double quantile(hb_parameter p, int i)
{
    return (double[]){p.q05, p.q50, p.q95}[i];
}

static void check_quantiles(const oracle *truth, const hb_result *result)
{
    for (size_t j = 0; j < hb_parameter_count(result); j++) {
        const hb_parameter p = hb_parameter_at(result, j);
        for (int i = 0; i < 3; i++) {
            const double low =
                oracle_hyperparameter_below(truth, which_is(p), quantile(p, i) / 1.003);
            const double high =
                oracle_hyperparameter_below(truth, which_is(p), quantile(p, i) * 1.003);
            assert_between(result, p.name, low, levels[i], high);
        }
    }
}

static double effective_size(hb_parameter p)
{
    return isnan(p.ess_bulk + p.ess_tail) ? 0 : fmin(p.ess_bulk, p.ess_tail);
}

static double least_effective_size(const hb_result *result)
{
    double least = INFINITY;
    for (size_t j = 0; j < hb_parameter_count(result); j++)
        least = fmin(least, effective_size(hb_parameter_at(result, j)));
    return least;
}

/* `checked` has the quantiles that check_quantiles passed. */
static void check_draws(const hb_result *checked, const hb_result *result)
{
    const size_t total = hb_fact_count(result, "chains") * hb_fact_count(result, "draws");
    for (size_t j = 0; j < hb_parameter_count(result); j++) {
        const hb_parameter p = hb_parameter_at(result, j);
        const double ess = effective_size(p);
        ck_assert_msg(ess >= least_ess, "%s, %s: %s has an ESS of %g",
                      hb_fact_text(result, "backend"), hb_fact_text(result, "method"), p.name, ess);
        for (int i = 0; i < 3; i++) {
            double share = 0;
            for (size_t k = 0; k < total; k++)
                share += (p.draws[k] <= quantile(hb_parameter_at(checked, j), i)) / (double)total;
            assert_close(result, p.name, share, levels[i],
                         standard_errors * sqrt(levels[i] * (1 - levels[i]) / ess));
        }
    }
}

/* Every first and second moment of the draws, the standard errors coming from the draws too. */
static void check_field_draws(const oracle *truth, const hb_result *result)
{
    const hb_frame *draws = hb_result_table(result, "field_draws");
    const double *mean = truth->target_mean, count = draws->count;
    for (size_t i = 0; i < draws->rows; i++) {
        for (size_t j = 0; j <= i + 1; j++) {
            double sum = 0, squares = 0;
            for (const hb_column *c = draws->columns; c < draws->columns + draws->count; c++) {
                const double term = (c->values[i] - mean[i]) * (j > i ? 1 : c->values[j] - mean[j]);
                sum += term;
                squares += term * term;
            }
            assert_close(result, "a moment of the field's draws", sum / count,
                         j > i ? 0 : truth->target_covariance[i][j],
                         standard_errors * sqrt(squares - sum * sum / count) / count);
        }
    }
}

static void check_exact(const oracle *truth, const hb_result *first, const hb_result *result)
{
    assert_close(result, "the log evidence", hb_fact(result, "log_evidence"), truth->log_evidence,
                 0.003);
    for (size_t j = 0; j < hb_parameter_count(result); j++) {
        const hb_parameter p = hb_parameter_at(result, j);
        assert_close(result, p.name, p.mean, truth->mean[which_is(p)], 0.003 * p.mean);
        assert_close(result, p.name, p.sd, truth->sd[which_is(p)], 0.003 * p.sd);
        for (int i = 0; i < 3; i++)
            assert_relative(quantile(p, i), quantile(hb_parameter_at(first, j), i), 0.001);
    }
    check_targets(truth, result, 0.005, result == first);
    check_draws(first, result);
    ck_assert_double_gt(least_effective_size(result),
                        0.6 * hb_fact_count(result, "chains") * hb_fact_count(result, "draws"));
    check_field_draws(truth, result);
}

/* Chains grow until they are worth checking, but only so far. The sparse back end's steps are dear.
 */
static hb_result *run_gibbs(const trial *t, const char *backend, const char *method)
{
    for (int draws = g_str_equal(backend, "sparse") ? 2000 : 12000;; draws *= 3) {
        g_autoptr(hb_result) result =
            run_config(t->path,
                       "sampler.backend=%s sampler.method=%s sampler.chains=2 sampler.draws=%d "
                       "sampler.burn_in=200",
                       backend, method, draws);
        if (least_effective_size(result) >= least_ess || draws > 50000)
            return g_steal_pointer(&result);
    }
}

static void run_briefly(const trial *t, const char *backend)
{
    for (const char *const *method = (const char *[]){"exact", "standard", "reparametrized", NULL};
         *method; method++) {
        g_autoptr(hb_result) result =
            run_config(t->path,
                       "sampler.backend=%s sampler.method=%s sampler.chains=2 sampler.draws=100 "
                       "sampler.burn_in=50 output.field_draws=10",
                       backend, *method);
        ck_assert_str_eq(hb_fact_text(result, "backend"), backend);
    }
}

START_TEST(the_posterior_is_the_oracles)
{
    g_autofree trial *t = trial_new(&recipes[_i]);
    g_autoptr(oracle) truth = is_judged(_i, 0) ? oracle_new(&t->model) : NULL;
    g_auto(GStrv) backends = g_strsplit(recipes[_i].backends, " ", 0);
    g_autoptr(hb_result) first = NULL;
    for (char **backend = backends; *backend; backend++) {
        if (!truth) {
            run_briefly(t, *backend);
            continue;
        }
        g_autoptr(hb_result) exact =
            run_config(t->path, "sampler.backend=%s output.field_draws=1000", *backend);
        check_exact(truth, first ? first : exact, exact);
        if (!first)
            check_quantiles(truth, first = g_steal_pointer(&exact));

        for (int centred = 0; centred < 2; centred++) {
            g_autoptr(hb_result) gibbs =
                run_gibbs(t, *backend, centred ? "standard" : "reparametrized");
            check_draws(first, gibbs);
            check_targets(truth, gibbs, 0.005 + 3 / sqrt(least_effective_size(gibbs)), false);
        }
    }
}
END_TEST

void add_tests(TCase *tests)
{
    tcase_add_loop_test(tests, the_posterior_is_the_oracles, 0, G_N_ELEMENTS(recipes));
}
