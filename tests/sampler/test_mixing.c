/* The Gibbs samplers are studied for how they mix, so their shortcuts must leave the chain's law
 * alone. Here they are set beside literal ones, which draw every unknown from a dense factor. */
#include <gsl/gsl_randist.h>
#include <gsl/gsl_statistics_double.h>

#include "result/parameter.h"
#include "support/test.h"
#include "support/trial.h"

enum { BURN_IN = 200, BATCHES = 30, BATCH = 1500, DRAWS = BATCHES * BATCH };

static const trial_recipe recipes[] = {
    {"blurred",
     "spectral dense",
     "d",
     {10},
     "1 / (1 + A / 100)",
     .covariance = "1 / A",
     .noise = "A^(-4/5)"},
    {"flat", "spectral dense sparse", "n", {9}, .precision = "A", .covariates = true},
    {"few data", "dense sparse", "d", {14}, .precision = "A", .mean = "constant", .sites = 6},
};

typedef struct {
    const oracle_model *model;
    size_t size;     /* Of the unknowns: xi, then beta. */
    oracle_matrix B; /* A whitened column a row; then the whitened data. */
    oracle_matrix gram;
    gsl_rng *rng;
    double sigma, tau;
} chain;

static void whiten_problem(chain *c)
{
    const oracle_model *model = c->model;
    const size_t m = model->observations;
    oracle_matrix L;
    memcpy(L, model->noise, sizeof L);
    oracle_cholesky(m, L);
    for (size_t j = 0; j <= c->size; j++) {
        for (size_t i = 0; i < m; i++)
            c->B[j][i] = j < model->rank ? model->data[i].loading[j]
                         : j < c->size   ? model->data[i].flat[j - model->rank]
                                         : model->y[i] - model->data[i].offset;
        oracle_whiten(m, L, c->B[j]);
        for (size_t k = 0; k <= j; k++)
            c->gram[j][k] = oracle_dot(m, c->B[j], c->B[k]);
    }
}

/* x ~ N(Q^-1 sigma B^T y, Q^-1), with Q = sigma B^T B + diag(1 / tau^2, 0). */
static void draw_unknowns(const chain *c, double *x)
{
    oracle_matrix L;
    for (size_t j = 0; j < c->size; j++) {
        for (size_t k = 0; k <= j; k++)
            L[j][k] = c->sigma * c->gram[j][k];
        L[j][j] += j < c->model->rank ? 1 / (c->tau * c->tau) : 0;
        x[j] = c->sigma * c->gram[c->size][j];
    }
    oracle_cholesky(c->size, L);
    oracle_whiten(c->size, L, x);
    for (size_t j = c->size; j-- > 0;) {
        x[j] = (x[j] + gsl_ran_ugaussian(c->rng)) / L[j][j];
        for (size_t k = 0; k < j; k++)
            x[k] -= L[j][k] * x[j];
    }
}

static void iterate(chain *c)
{
    const size_t m = c->model->observations, rank = c->model->rank;
    const oracle_hyperprior noise = c->model->priors[0], prior = c->model->priors[1];
    double x[ORACLE_SIZE] = {0}, Kv[ORACLE_SIZE] = {0}, y[ORACLE_SIZE] = {0}, squares = 0;
    draw_unknowns(c, x);
    for (size_t i = 0; i < m; i++) {
        y[i] = c->B[c->size][i];
        for (size_t j = 0; j < rank; j++)
            Kv[i] += c->B[j][i] * x[j] / c->tau;
        for (size_t j = rank; j < c->size; j++)
            y[i] -= c->B[j][i] * x[j];
        squares += pow(y[i] - c->tau * Kv[i], 2);
    }
    c->sigma = gsl_ran_gamma(c->rng, noise.a + m / 2.0, 1 / (noise.b + squares / 2));
    if (prior.on_scale) {
        const double precision = 1 / (prior.b * prior.b) + c->sigma * oracle_dot(m, Kv, Kv);
        c->tau = (prior.a / (prior.b * prior.b) + c->sigma * oracle_dot(m, Kv, y)) / precision +
                 gsl_ran_gaussian(c->rng, 1 / sqrt(precision));
    } else {
        const double rate = prior.b + oracle_dot(rank, x, x) / 2;
        c->tau = 1 / sqrt(gsl_ran_gamma(c->rng, prior.a + rank / 2.0, 1 / rate));
    }
}

static void run_literally(const oracle_model *model, double *sigma, double *strength)
{
    g_autofree chain *c = g_new(chain, 1);
    *c = (chain){model, model->rank + model->flats, .rng = gsl_rng_alloc(gsl_rng_mt19937),
                 .sigma = 1, .tau = 1};
    whiten_problem(c);
    for (int i = -BURN_IN; i < DRAWS; i++) {
        iterate(c);
        sigma[MAX(i, 0)] = c->sigma;
        strength[MAX(i, 0)] = model->priors[1].on_scale ? fabs(c->tau) : 1 / (c->tau * c->tau);
    }
    gsl_rng_free(c->rng);
}

/* The mean size of a jump in the logarithm over `lag` steps, which stands for the autocorrelation
 * and has a steadier estimate; and that estimate's variance, from batch means. Lag 0 stands for the
 * mean logarithm itself. */
static double mean_jump(const double *draws, int lag, double *variance)
{
    double means[BATCHES] = {0};
    for (int i = lag; i < DRAWS; i++)
        means[i / BATCH] += (lag ? fabs(log(draws[i] / draws[i - lag])) : log(draws[i])) / BATCH;
    *variance = gsl_stats_variance(means, 1, BATCHES) / BATCHES;
    return gsl_stats_mean(means, 1, BATCHES);
}

START_TEST(chains_move_as_the_literal_ones_do)
{
    const bool centred = _i % 2;
    trial_recipe recipe = recipes[_i / 2];
    recipe.sigma = (oracle_hyperprior){"gamma", 2, 0.05, false};
    recipe.delta = centred ? (oracle_hyperprior){"gamma", 2, 1, false}
                           : (oracle_hyperprior){"normal", 0.3, 1, true};
    g_autofree trial *t = trial_new(&recipe);
    g_autofree double *literal = g_new(double, (size_t)2 * DRAWS);
    run_literally(&t->model, literal, literal + DRAWS);
    g_auto(GStrv) backends = g_strsplit(recipe.backends, " ", 0);
    for (char **backend = backends; *backend; backend++) {
        g_autoptr(hb_result) result = run_config(
            t->path, "sampler.backend=%s sampler.method=%s sampler.chains=1 sampler.draws=%d",
            *backend, centred ? "standard" : "reparametrized", DRAWS);
        for (size_t which = 0; which < 2; which++) {
            for (int lag = 0; lag <= 13; lag = 3 * lag + 1) {
                double ours, theirs;
                const double got = mean_jump(hb_parameter_at(result, which).draws, lag, &ours);
                const double want = mean_jump(literal + which * DRAWS, lag, &theirs);
                /* Five standard errors, about 3%, over 112 comparisons. */
                ck_assert_double_eq_tol(got, want, 5 * sqrt(ours + theirs));
            }
        }
    }
}
END_TEST

void add_tests(TCase *tests)
{
    tcase_add_loop_test(tests, chains_move_as_the_literal_ones_do, 0, 2 * G_N_ELEMENTS(recipes));
}
