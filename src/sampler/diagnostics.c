#include "sampler/diagnostics.h"

#include <cblas.h>
#include <complex.h>
#include <fftw3.h>
#include <glib.h>
#include <math.h>
#include <string.h>

#include "base/order.h"

enum {
    FEWEST_DRAWS = 4,
    DIRECT_LAGS = 64 /* So many dot products cost about as much as all lags by transform. */
};

/* Chains of one length, laid end to end. */
typedef struct {
    size_t chains, length;
    double *x;
} series;

/* Subtracts the mean and returns it. Constant values become exact zeros. */
static double centre(size_t count, double *x)
{
    const double origin = x[0];
    double sum = 0;
#pragma omp simd reduction(+ : sum)
    for (size_t i = 0; i < count; i++)
        sum += x[i] - origin;
    const double mean = origin + sum / count;
#pragma omp simd
    for (size_t i = 0; i < count; i++)
        x[i] -= mean;
    return mean;
}

/* Divides by a power of two near the largest size, so that no square overflows or vanishes, and
 * returns that unit. */
static double normalise(size_t count, double *x)
{
    int exponent;
    frexp(x[cblas_idamax(count, x, 1)], &exponent);
    const double unit = ldexp(1, CLAMP(exponent, -1000, 1000));
    cblas_dscal(count, 1 / unit, x, 1);
    return unit;
}

static double sum_of_squares(size_t count, const double *x)
{
    return cblas_ddot(count, x, 1, x, 1);
}

/* The mean over centred chains of sum x_i x_(i + lag) / length. */
static double autocovariance(series s, size_t lag)
{
    double sum = 0;
    for (const double *x = s.x; x < s.x + s.chains * s.length; x += s.length)
        sum += cblas_ddot(s.length - lag, x, 1, x + lag, 1);
    return sum / (s.chains * s.length);
}

/* The same at every lag, as the transform of the summed power spectra of the padded chains. */
static double *all_autocovariances(series s)
{
    const size_t size = (size_t)1 << g_bit_storage(2 * s.length - 1), modes = size / 2 + 1;
    double *padded = fftw_alloc_real(size);
    fftw_complex *spectrum = fftw_alloc_complex(modes);
    fftw_plan plan;
#pragma omp critical(fftw_planner)
    plan = fftw_plan_dft_r2c_1d(size, padded, spectrum, FFTW_ESTIMATE);

    g_autofree double *power = g_new0(double, modes);
    memset(padded, 0, size * sizeof *padded);
    for (size_t c = 0; c < s.chains; c++) {
        memcpy(padded, s.x + c * s.length, s.length * sizeof *padded);
        fftw_execute(plan);
        for (size_t k = 0; k < modes; k++)
            power[k] +=
                creal(spectrum[k]) * creal(spectrum[k]) + cimag(spectrum[k]) * cimag(spectrum[k]);
    }
    /* The power is real and even, so the forward transform also inverts it. */
    for (size_t k = 0; k < size; k++)
        padded[k] = power[MIN(k, size - k)];
    fftw_execute(plan);
    double *covariances = g_new(double, s.length);
    for (size_t lag = 0; lag < s.length; lag++)
        covariances[lag] = creal(spectrum[lag]) / size / (s.chains * s.length);

#pragma omp critical(fftw_planner)
    fftw_destroy_plan(plan);
    fftw_free(spectrum);
    fftw_free(padded);
    return covariances;
}

/* For callers that walk up the lags and may stop early. *all starts as NULL; the caller frees it.
 */
static double next_autocovariance(series s, size_t lag, double **all)
{
    if (lag < DIRECT_LAGS)
        return autocovariance(s, lag);
    if (!*all)
        *all = all_autocovariances(s);
    return (*all)[lag];
}

void hb_autocorrelation(size_t chains, size_t draws, const double *values, size_t lags, double *out)
{
    g_autofree double *standardised = g_memdup2(values, chains * draws * sizeof *values);
    for (size_t first = 0; first < chains * draws; first += draws) {
        double *x = standardised + first;
        normalise(draws, x);
        centre(draws, x);
        const double scale = sqrt(draws / sum_of_squares(draws, x));
        for (size_t i = 0; i < draws; i++)
            x[i] *= scale;
    }
    const series s = {chains, draws, standardised};
    g_autofree double *all = NULL;
    for (size_t lag = 0; lag <= lags; lag++)
        out[lag] = lag < draws ? next_autocovariance(s, lag, &all) : NAN;
}

typedef struct {
    double within; /* W, the mean of the chains' variances. */
    double pooled; /* W (length - 1) / length + the variance of the chains' means. */
} variances;

static variances centre_chains(series s)
{
    g_autofree double *means = g_new(double, s.chains);
    for (size_t c = 0; c < s.chains; c++)
        means[c] = centre(s.length, s.x + c * s.length);
    centre(s.chains, means);
    const double spread = autocovariance(s, 0);
    return (variances){spread * s.length / (s.length - 1),
                       spread + sum_of_squares(s.chains, means) / (s.chains - 1)};
}

static double rhat(variances v)
{
    return sqrt(v.pooled / v.within);
}

/* draws / (-1 + 2 sum rho_t), where rho_t = 1 - (W - autocovariance_t) / pooled. Geyer's (1992)
 * rule adds pairs of lags while they are positive, each capped by the one before. As in Stan, the
 * even lag of the first pair left out counts once, and the result is at most draws log10(draws). */
static double effective_size(series s, variances v)
{
    const double draws = s.chains * s.length;
    if (v.pooled == 0)
        return draws;
    g_autofree double *all = NULL;
    double time = -1, cap = INFINITY;
    for (size_t lag = 0;; lag += 2) {
        const double even = lag ? 1 - (v.within - next_autocovariance(s, lag, &all)) / v.pooled : 1;
        const double pair =
            even + 1 - (v.within - next_autocovariance(s, lag + 1, &all)) / v.pooled;
        if (!(pair > 0) || lag + 4 >= s.length) {
            time += pair >= 0 ? even : fmax(even, 0);
            return draws / fmax(time, 1 / log10(draws));
        }
        cap = fmin(cap, pair);
        time += 2 * cap;
    }
}

/* Halves the chains, leaving out the middle draw of an odd number, and moves `sorted` to match. */
static series split(size_t chains, size_t draws, const double *values, hb_ranked *sorted)
{
    const size_t half = draws / 2;
    const series s = {2 * chains, half, g_new(double, 2 * chains * half)};
    for (size_t c = 0; c < s.chains; c++)
        memcpy(s.x + c * half, values + c / 2 * draws + c % 2 * (draws - half), half * sizeof *s.x);
    for (size_t i = 0, kept = 0; draws % 2 && i < chains * draws; i++) {
        const size_t place = sorted[i].place, chain = place / draws, draw = place % draws;
        if (draw != half)
            sorted[kept++] = (hb_ranked){sorted[i].value, place - chain - (draw > half)};
    }
    return s;
}

static double quantile_effective_size(series s, double quantile, series work)
{
    for (size_t i = 0; i < s.chains * s.length; i++)
        work.x[i] = s.x[i] <= quantile;
    return effective_size(work, centre_chains(work));
}

/* Overwrites the split chains. */
static void add_convergence(series s, const hb_ranked *sorted, hb_diagnostics *d)
{
    const size_t count = s.chains * s.length;
    g_autofree double *scores = g_new(double, 2 * count);
    const series bulk = {s.chains, s.length, scores}, folded = {s.chains, s.length, scores + count};
    hb_normal_scores(count, sorted, bulk.x, folded.x);
    const variances v = centre_chains(bulk);
    d->rhat = fmax(rhat(v), rhat(centre_chains(folded)));
    d->ess_bulk = effective_size(bulk, v);
    d->ess_tail =
        fmin(quantile_effective_size(s, d->q05, bulk), quantile_effective_size(s, d->q95, bulk));
    normalise(count, s.x);
    d->mcse_mean = d->sd / sqrt(effective_size(s, centre_chains(s)));
}

static void add_moments(size_t count, const double *values, hb_diagnostics *d)
{
    g_autofree double *x = g_memdup2(values, count * sizeof *values);
    const double unit = normalise(count, x);
    d->mean = unit * centre(count, x);
    d->sd = unit * sqrt(sum_of_squares(count, x) / (count - 1));
}

hb_diagnostics hb_diagnose(size_t chains, size_t draws, const double *values)
{
    const size_t count = chains * draws;
    hb_diagnostics d = {NAN, NAN, NAN, NAN, NAN, NAN, NAN, NAN, NAN, NAN, NAN};
    size_t finite = 0;
    while (finite < count && isfinite(values[finite]))
        finite++;
    if (count == 0 || finite < count)
        return d;

    add_moments(count, values, &d);
    double correlations[21];
    hb_autocorrelation(chains, draws, values, 20, correlations);
    d.lag1 = correlations[1];
    d.lag20 = correlations[20];

    g_autofree hb_ranked *sorted = hb_ranked_sort(count, values);
    d.q05 = hb_ranked_quantile(count, sorted, 0.05);
    d.q50 = hb_ranked_quantile(count, sorted, 0.5);
    d.q95 = hb_ranked_quantile(count, sorted, 0.95);
    if (draws >= FEWEST_DRAWS && d.sd > 0) {
        const series halves = split(chains, draws, values, sorted);
        add_convergence(halves, sorted, &d);
        g_free(halves.x);
    }
    return d;
}

hb_mixing hb_mixing_of(hb_diagnostics d)
{
    return (hb_mixing){fmin(d.ess_bulk, d.ess_tail), d.rhat};
}

double hb_most_rhat(double ess, bool of_many)
{
    return 1 + (HB_MOST_RHAT - 1) * (1 + of_many) * fmax(HB_LEAST_ESS / ess, 1);
}

double hb_mixing_shortfall(hb_mixing mixing, double ess, bool of_many)
{
    const double factor =
        fmax(ess / mixing.ess, (mixing.rhat - 1) / (hb_most_rhat(ess, of_many) - 1));
    return isnan(factor) ? 2 : factor;
}
