#include "points/process.h"

#include <math.h>

static hb_status check_size(const hb_conditional *law, hb_process_kind kind, double size,
                            hb_place place, hb_error *err)
{
    if (kind == HB_PERMANENTAL) {
        if (size > 0 && size <= HB_MAX_PERMANENTAL_MEAN)
            return HB_OK;
        hb_reject(err, place, "a permanental process cannot have a mean of %.10g points", size);
        return hb_hint(err, "ask for more than 0 and at most %d", HB_MAX_PERMANENTAL_MEAN);
    }
    HB_TRY(hb_design_check_count(law->candidates, size, place, err));
    if (kind != HB_L_ENSEMBLE && size != floor(size))
        return hb_reject(err, place, "this method needs a whole number of points, not %.10g", size);
    return HB_OK;
}

static hb_status check_rank(const hb_process *process, hb_place place, hb_error *err)
{
    const size_t rank = process->spectrum.rank, open = process->spectrum.infinite;
    const double size = process->size;
    const bool is_mean = process->kind == HB_L_ENSEMBLE;
    if (rank == 0)
        return hb_reject(err, place, "the kernel is zero at the candidates, so it gives no points");
    if (process->kind != HB_PERMANENTAL && (is_mean ? size >= rank : size > rank)) {
        hb_reject(err, place, "the kernel has rank %zu at the candidates, too low for %.10g points",
                  rank, size);
        return hb_hint(err, "ask for %s %zu, or use a rougher kernel or a shorter length",
                       is_mean ? "a mean below" : "at most", rank);
    }
    if (is_mean ? size <= open : size < open) {
        hb_reject(err, place,
                  "the prior's flat directions take %zu points in every sample, so "
                  "%.10g is too few",
                  open, size);
        return hb_hint(err, "ask for %s %zu", is_mean ? "a mean above" : "at least", open);
    }
    return HB_OK;
}

/* An eigenvector's share is c lambda / (1 + sign c lambda), with sign 1 for a determinantal process
 * and -1 for a permanental one. For x = c lambda_max, returns the sum of the shares. */
static double share_out(hb_process *process, double sign, double x)
{
    const hb_spectrum *s = &process->spectrum;
    double total = s->infinite;
    for (size_t m = s->infinite; m < s->rank; m++) {
        const double scaled = x * (s->values[m] / s->values[s->infinite]);
        total += process->shares[m] = scaled / (1 + sign * scaled);
    }
    return total;
}

static void fit_scale(hb_process *process, double sign)
{
    const hb_spectrum *s = &process->spectrum;
    double low = -700, high = sign > 0 ? 100 : 0; /* Of log x. */
    for (int step = 0; step < 80; step++) {
        const double middle = (low + high) / 2;
        *(share_out(process, sign, exp(middle)) < process->size ? &low : &high) = middle;
    }
    share_out(process, sign, exp(low));
    process->scale = exp(low) / s->values[s->infinite];
}

/* E(j, m), the elementary symmetric polynomial of degree j in the eigenvalues from m on, is
 * E(j, m + 1) + lambda_m E(j - 1, m + 1); the second term's part is the chance of taking m.
 * Only its logarithm is within the range of doubles. */
static void tabulate_chances(hb_process *process)
{
    const hb_spectrum *s = &process->spectrum;
    const size_t k = process->size, finite = k - s->infinite;
    g_autofree double *log_E = g_new0(double, finite + 1);
    for (size_t j = 1; j <= finite; j++)
        log_E[j] = -INFINITY;
    process->chances = g_new0(double, (s->rank * k));
    for (size_t m = s->rank; m-- > s->infinite;) {
        const double log_value = log(s->values[m]);
        for (size_t j = MIN(finite, s->rank - m); j > 0; j--) {
            const double taken = log_value + log_E[j - 1];
            log_E[j] = fmax(taken, log_E[j]) + log1p(exp(-fabs(taken - log_E[j])));
            process->chances[m * k + j - 1] = exp(taken - log_E[j]);
        }
    }
    for (size_t m = 0; m < s->infinite; m++)
        process->chances[m * k + k - m - 1] = 1;
}

/* Follows the law of the number still to take along the eigenvectors, in sums of positive terms. */
static void shares_from_chances(hb_process *process)
{
    const size_t k = process->size;
    g_autofree double *law = g_new0(double, k + 1);
    law[k] = 1;
    for (size_t m = 0; m < process->spectrum.rank; m++) {
        process->shares[m] = 0;
        for (size_t j = 0; j < k; j++) {
            const double taking = law[j + 1] * process->chances[m * k + j];
            process->shares[m] += taking;
            law[j] += taking;
            law[j + 1] -= taking;
        }
    }
}

static hb_status prepare(hb_process *process, const hb_conditional *law, hb_place place,
                         hb_error *err)
{
    const hb_process_kind kind = process->kind;
    hb_spectrum *s = &process->spectrum;
    HB_TRY(hb_spectrum_of(law, kind != HB_PERMANENTAL, place, s, err));
    HB_TRY(check_rank(process, place, err));
    process->shares = g_new(double, s->rank);
    for (size_t m = 0; m < s->rank; m++)
        process->shares[m] = m < process->size;
    if (kind == HB_K_DPP) {
        tabulate_chances(process);
        shares_from_chances(process);
    } else if (kind != HB_PROJECTION_DPP) {
        fit_scale(process, kind == HB_PERMANENTAL ? -1 : 1);
    }
    for (size_t m = 0; m < s->rank; m++) {
        const double *v = s->vectors + m * s->size;
        for (size_t i = 0; i < s->size; i++)
            process->expected[i] += process->shares[m] * v[i] * v[i];
    }
    return HB_OK;
}

hb_status hb_process_new(const hb_conditional *law, hb_process_kind kind, double size,
                         hb_place place, hb_process **result, hb_error *err)
{
    const size_t n = law->candidates;
    HB_TRY(check_size(law, kind, size, place, err));
    g_autoptr(hb_process) process = g_new(hb_process, 1);
    *process = (hb_process){kind, n, size, .expected = g_new0(double, n)};
    if (kind == HB_UNIFORM_SUBSET)
        for (size_t i = 0; i < n; i++)
            process->expected[i] = size / n;
    else
        HB_TRY(prepare(process, law, place, err));
    *result = g_steal_pointer(&process);
    return HB_OK;
}

void hb_process_free(hb_process *process)
{
    if (!process)
        return;
    g_free(process->expected);
    hb_spectrum_clear(&process->spectrum);
    g_free(process->shares);
    g_free(process->chances);
    g_free(process);
}
