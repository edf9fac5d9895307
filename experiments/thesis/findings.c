/* findings DIR      sets the thesis's findings beside the runs in DIR, and fails if one is not met
 *
 * The bounds are meant for any data set. They rest on this: the data inform about k = 10 modes of
 * u, so log delta has a posterior variance v between 0.08 and 0.4. An
 * autocorrelation near 0 has a standard error of 1 / sqrt(9000) = 0.011. */
#include <stdio.h>

#include "sampler/diagnostics.h"
#include "thesis/chains.h"

enum { FINEST = GRIDS - 1 };
static const double TRUE_SIGMA = 256;

/* Prints a row of the table, and returns 1 if the finding fails. */
static int failed(const char *finding, int points, double value, double lower, double upper)
{
    const bool holds = value >= lower && value <= upper;
    printf("| %s | %d | %.3g | %.3g to %.3g | %s |\n", finding, points, value, lower, upper,
           holds ? "yes" : "**no**");
    return !holds;
}

static hb_diagnostics summary_of(const chain *summarised, int which)
{
    return hb_diagnose(1, KEPT, summarised->values[which] + DROPPED);
}

/* Given u, log delta has variance 2 / N, so its autocorrelation at lag 20 is near
 * exp(-40 / (v N)). The bounds take v from 0.08 to 0.4, and allow 0.1 for a short chain's error. */
static int check_standard(const thesis *runs)
{
    int failures = 0;
    for (int grid = 1; grid < GRIDS; grid++) {
        const int n = POINTS[grid];
        failures += failed("Standard: δ mixes worse as N grows (lag 20)", n,
                           summary_of(&runs->on_grid[STANDARD][grid], HB_STUDY_PRIOR).lag20,
                           exp(-40 / (0.08 * n)) - 0.1, fmin(exp(-40 / (0.4 * n)) + 0.1, 1));
    }
    return failures;
}

/* Given u / tau, log tau has variance 1 / (sigma |Ku|^2) at any N. With |Ku|^2 near 1.5 in the
 * noise's norm, the same reasoning gives at most 0.7 at lag 20, and over 0.98 where sigma is 256^2.
 */
static int check_reparametrized(const thesis *runs)
{
    int failures = 0;
    for (int grid = 1; grid < GRIDS; grid++)
        failures += failed("Reparametrized: τ² does not (lag 20)", POINTS[grid],
                           summary_of(&runs->on_grid[REPARAMETRIZED][grid], HB_STUDY_PRIOR).lag20,
                           -0.1, 0.75);
    return failures + failed("In small noise, τ² mixes badly (lag 20)", 512,
                             summary_of(&runs->small_noise[REPARAMETRIZED], HB_STUDY_PRIOR).lag20,
                             0.9, 1);
}

/* sigma's autocorrelation at lag 1 is between 0 and 2 k / N, give or take 4 standard errors. */
static int check_noise_mixing(const thesis *runs)
{
    int failures = 0;
    for (int grid = 2; grid < GRIDS; grid++) {
        const double worse =
            fmax(summary_of(&runs->on_grid[STANDARD][grid], HB_STUDY_NOISE).lag1,
                 summary_of(&runs->on_grid[REPARAMETRIZED][grid], HB_STUDY_NOISE).lag1);
        failures += failed("σ mixes at once in both (the greater lag 1)", POINTS[grid], worse,
                           -0.045, 0.045 + 20.0 / POINTS[grid]);
    }
    return failures;
}

/* C1 = A^(-4/5) on n nodes, at a frequency in radians per unit length. */
static double noise_spectrum(double frequency, int n)
{
    return pow(2 * n * fabs(sin(frequency / (2 * n))), -1.6);
}

/* Subsampling folds the frequencies f + 2 pi n j onto f, while the model expects the coarse grid's
 * own spectrum there. So sigma is the true one over the mean ratio of the two. */
static double aliased_sigma(int n)
{
    double ratios = 0;
    for (int k = 1; k <= n; k++)
        for (int j = 0; j < POINTS[FINEST] / n; j++)
            ratios += noise_spectrum(G_PI * (k + 2.0 * n * j), POINTS[FINEST]) /
                      noise_spectrum(G_PI * k, n);
    return TRUE_SIGMA * n / ratios;
}

/* Between data sets, log sigma has the sd sqrt(2 / N). */
static int check_noise_level(const thesis *runs)
{
    int failures = 0;
    for (int grid = 1; grid < GRIDS; grid++) {
        const double expected = aliased_sigma(POINTS[grid]),
                     room = exp(4 * sqrt(2.0 / POINTS[grid]));
        g_autofree char *finding = g_strdup_printf(
            "σ is near %s %.0f (mean)", grid == FINEST ? "its true" : "an aliased", expected);
        failures += failed(finding, POINTS[grid],
                           summary_of(&runs->on_grid[STANDARD][grid], HB_STUDY_NOISE).mean,
                           expected / room, expected * room);
    }
    return failures;
}

/* The hyperpriors differ by 1.5 v in the mean of log delta, and the standard chain's own error is
 * up to 2 sqrt(v). A unit of log delta moves the mean by under half a posterior sd. */
static int check_fields(hb_result *const *results)
{
    const double *one = hb_result_column(results[STANDARD], "field", "mean"),
                 *other = hb_result_column(results[REPARAMETRIZED], "field", "mean"),
                 *sd = hb_result_column(results[REPARAMETRIZED], "field", "sd");
    double gap = 0;
    for (int i = 0; i < POINTS[FINEST]; i++)
        gap = fmax(gap, fabs(one[i] - other[i]) / sd[i]);
    return failed("Both find the same mean of u (greatest gap, in sds)", POINTS[FINEST], gap, 0,
                  0.75);
}

int main(int argc, char **argv)
{
    g_assert(argc == 2);
    g_autoptr(thesis) runs = load_thesis(argv[1]);
    puts("| finding | N | measured | expected | holds |\n|---|--:|--:|--:|---|");
    int failures = check_fields(runs->field);
    failures += check_standard(runs);
    failures += check_reparametrized(runs);
    failures += check_noise_mixing(runs);
    failures += check_noise_level(runs);
    return failures > 0;
}
