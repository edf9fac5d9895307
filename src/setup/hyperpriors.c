#include <cblas.h>
#include <float.h>
#include <math.h>

#include "model/covariance.h"
#include "setup/setup.h"

/* The default noise scale stops at this share of the scale that would explain the data, so that
 * noise-free data still have a posterior. */
static const double noise_floor = 1e-6;

/* Without either setting the prior is on the scale, and its law is still to come. */
static hb_precision_prior given(hb_config *config, const char *on_precision, const char *on_scale,
                                const char *precision_name, const char *scale_name)
{
    if (hb_config_has(config, on_precision))
        return (hb_precision_prior){precision_name, hb_config_hyperprior(config, on_precision), 1};
    const hb_hyperprior unset = {.family = HB_EXPONENTIAL};
    return (hb_precision_prior){
        scale_name,
        hb_config_has(config, on_scale) ? hb_config_hyperprior(config, on_scale) : unset, -0.5};
}

bool hb_hyperprior_is_unset(const hb_precision_prior *prior)
{
    return prior->law.family == HB_EXPONENTIAL && prior->law.a == 0;
}

void hb_setup_given_hyperpriors(hb_setup *setup)
{
    setup->problem->sigma = given(setup->config, "noise.sigma", "noise.sd", "sigma", "noise_sd");
    setup->problem->delta = given(setup->config, "prior.delta", "prior.tau", "delta", "tau");
}

/* s: the root mean square of the data, less their prior mean and a least-squares fit of the flat
 * directions; 0 if only rounding is left. Warns if it is mostly a constant that nothing can hold.
 */
static double spread_of_data(const hb_setup *setup)
{
    const hb_problem *problem = setup->problem;
    const size_t rows = problem->data.map->rows, sides = problem->flat_count + 1;
    g_autofree double *block = hb_problem_sides(problem), *R = g_new(double, (sides * sides));
    hb_orthonormalise(rows, sides, block, 16 * DBL_EPSILON, R);
    const double s = R[sides * sides - 1] / sqrt(rows);
    double share = 0; /* The residuals' mean, over s. */
    for (size_t i = 0; i < rows; i++)
        share += block[(sides - 1) * rows + i] / sqrt(rows);
    if (rows >= 10 && fabs(share) > 0.98)
        hb_result_warn(
            setup->result, "prior.mean = \"constant\" learns the level; a number there fixes it",
            "the data lie about %.4g from what prior.mean predicts and vary by only %.2g, so the "
            "prior's strength mostly measures that offset",
            share * s, s * sqrt(fmax(1 - share * share, 0)));
    return s;
}

/* tr K C0 K^T. A rehearsal may take each datum's variance to be 1. */
static double signal_trace(const hb_setup *setup)
{
    const hb_problem *problem = setup->problem;
    const hb_operator *root = problem->prior->root;
    g_autoptr(hb_operator) HR = root ? hb_operator_product(problem->data.map, root) : NULL;
    const size_t rows = problem->data.map->rows;
    g_autofree double *variances = g_new(double, rows);
    if (HR && hb_operator_quick_row_squares(HR, NULL, variances))
        return cblas_dasum(rows, variances, 1);
    const double operations =
        HR ? hb_operator_squared_norm_cost(HR) : hb_covariance_diagonal_cost(&problem->data);
    if (!hb_undertake(setup->ledger, "finding the default prior.tau",
                      operations / HB_OPERATIONS_A_SECOND, 0))
        return rows;
    if (HR)
        return hb_operator_squared_norm(HR);
    hb_covariance_diagonal(problem->prior->kernel, &problem->data, variances);
    return cblas_dasum(rows, variances, 1);
}

/* Each scale is exponential, with the mean at which it alone would explain the data: penalised
 * complexity priors (Simpson et al. 2017), which a change of units leaves alone. */
hb_status hb_setup_default_hyperpriors(hb_setup *setup, hb_error *err)
{
    hb_problem *problem = setup->problem;
    const double rows = problem->data.map->rows, s = spread_of_data(setup);
    const hb_place data = hb_config_place(
        setup->config, hb_config_has(setup->config, "data.file") ? "data.file" : "data.truth");
    const bool bounded = hb_precision_prior_known(&problem->sigma) || problem->sigma.power == 1;
    if (s == 0 && (!bounded || hb_hyperprior_is_unset(&problem->delta))) {
        hb_reject(err, data,
                  "the data do not vary once their mean or trend is taken off, so they cannot set "
                  "the size of the noise or the field");
        return hb_hint(err, "check data.value; or give noise.sd and prior.tau as numbers");
    }
    if (s != 0 && !(s > 1e-100 && s < 1e100)) {
        hb_reject(err, data, "the data are of size %.3g, too far from 1 to square safely", s);
        return hb_hint(err,
                       "rescale them to between 1e-100 and 1e100, with a formula in data.value");
    }
    if (hb_hyperprior_is_unset(&problem->sigma)) {
        const double mean = s / sqrt(hb_noise_usual_variance(problem->noise));
        const double of_all = s / sqrt(cblas_dasum(rows, problem->noise->variances, 1) / rows);
        problem->sigma.law = (hb_hyperprior){HB_EXPONENTIAL, mean, noise_floor * of_all};
        hb_config_resolve_hyperprior(setup->config, "noise.sd", &problem->sigma.law);
    }
    if (hb_hyperprior_is_unset(&problem->delta)) {
        const double trace = signal_trace(setup);
        if (!(trace > 0 && isfinite(trace))) {
            hb_reject(err, hb_config_place(setup->config, "prior.tau"),
                      "the prior gives the data a variance of %g", trace / rows);
            return hb_hint(err, "check that neither the forward operator nor the prior's "
                                "covariance is zero or enormous");
        }
        problem->delta.law = (hb_hyperprior){HB_EXPONENTIAL, s / sqrt(trace / rows), 0};
        hb_config_resolve_hyperprior(setup->config, "prior.tau", &problem->delta.law);
    }
    return HB_OK;
}
