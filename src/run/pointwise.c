/* Each datum's log-likelihood at draws of the posterior, from which ArviZ leaves one out. */
#include <math.h>

#include "run/findings.h"

/* With Q = sigma C1^-1 and g = Q (y - mean), datum i misses its mean given the others by g_i /
 * Q_ii, with the variance 1 / Q_ii. Bürkner, Gabry and Vehtari (2021), Comput. Stat. 36, 1243-1261.
 */
static hb_status of_correlated(const hb_model *model, const double *ratios, double sigma,
                               const double *means, double *out, hb_error *err)
{
    const size_t count = model->data.count;
    g_autoptr(hb_noise) noise = NULL;
    HB_TRY(hb_model_noise(model, &(hb_context){model->domain, .theta = ratios}, &noise, err));
    g_autoptr(hb_operator) precision = hb_noise_precision(noise);
    g_autofree double *misfit = g_new(double, count);
    for (size_t i = 0; i < count; i++)
        misfit[i] = model->data.values[i] - means[i];
    hb_operator_apply(precision, false, 1, misfit, out);
    for (size_t i = 0; i < count; i++) {
        const double Q = sigma * noise->precisions[i];
        out[i] = (log(Q / (2 * G_PI)) - pow(sigma * out[i], 2) / Q) / 2;
    }
    return HB_OK;
}

static hb_status of_independent(const hb_model *model, const double *ratios, double sigma,
                                const double *means, double *out, hb_error *err)
{
    const size_t count = model->data.count;
    g_autofree double *variances = NULL, *eta = g_new(double, 2 * count),
                      *theta = g_memdup2(ratios, HB_MAX_THETA * sizeof *theta);
    HB_TRY(hb_model_variances(model, ratios, &variances, err));
    theta[HB_SIGMA] = sigma;
    g_auto(hb_observed) o =
        hb_observed_at(&model->likelihood, &model->data, theta, variances, NULL);
    for (size_t i = 0; i < count; i++)
        eta[i] = hb_eta_of_mean(model, i, means[i]);
    hb_observed_log_density(&o, eta, out, eta + count);
    return HB_OK;
}

hb_status hb_find_log_likelihood(hb_job *job, const hb_posterior *posterior, const hb_tally *tally,
                                 hb_error *err)
{
    const hb_model *model = job->setup.model;
    const size_t count = model->data.count, chains = job->sampling.chains,
                 draws = hb_tally_fits(tally);
    if (draws == 0)
        return HB_OK;
    g_autofree float *values = g_new(float, (chains * draws * count));
    g_autofree double *one = g_new(double, count);
    for (size_t s = 0; s < chains * draws; s++) {
        size_t iteration;
        const double *means = hb_tally_fit(tally, s / draws, s % draws, &iteration);
        const size_t at = s / draws * posterior->length + iteration;
        double ratios[HB_MAX_THETA] = {1, 1};
        for (size_t k = HB_PRECISIONS; k < HB_PRECISIONS + model->learned_count; k++)
            ratios[k] = posterior->draws[k][at];
        HB_TRY((hb_has_correlated_noise(job) ? of_correlated : of_independent)(
            model, ratios, exp(posterior->draws[HB_SIGMA][at]), means, one, err));
        for (size_t i = 0; i < count; i++)
            values[s * count + i] = (float)one[i];
    }
    job->result->log_likelihood.draws = draws;
    job->result->log_likelihood.values = g_steal_pointer(&values);
    return HB_OK;
}
