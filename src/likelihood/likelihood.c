#include "likelihood/likelihood.h"

#include <math.h>

#include "base/hyperprior.h"

bool hb_likelihood_is_gaussian(const hb_likelihood *likelihood, const hb_sites *sites)
{
    return likelihood->distribution == &hb_normal && likelihood->link == &hb_link_identity &&
           !sites->exposures && !sites->censoring;
}

static bool is_censored(const hb_observed *o, size_t i)
{
    return o->sites->censoring && o->sites->censoring[i] != 0;
}

static double exposure(const hb_observed *o, size_t i)
{
    return o->sites->exposures ? o->sites->exposures[i] : 1;
}

static void add_constants(hb_observed *o)
{
    const double half = o->data.degrees / 2;
    int sign;
    const double normaliser = o->weights ? half * log(half) - lgamma_r(half, &sign) : 0;
    o->constants = g_new0(double, o->data.count);
    for (size_t i = 0; i < o->data.count; i++) {
        if (is_censored(o, i))
            continue;
        if (o->weights) {
            o->precisions[i] *= o->weights[i];
            o->constants[i] = normaliser + (half - 1) * log(o->weights[i]) - half * o->weights[i];
        }
        o->constants[i] += (o->weights ? &hb_normal : o->likelihood->distribution)
                               ->log_constant(hb_observed_datum(o, i));
    }
}

hb_observed hb_observed_at(const hb_likelihood *likelihood, const hb_sites *sites,
                           const double *theta, const double *variances, const double *weights)
{
    const size_t count = sites->count;
    const hb_constant *degrees = &likelihood->degrees;
    const bool own = likelihood->link == likelihood->distribution->scale &&
                     (likelihood->link == &hb_link_log || !sites->exposures);
    hb_observed o = {likelihood,
                     sites,
                     .trials = g_new(double, count),
                     .precisions = g_new(double, count),
                     .shifts = own ? g_new0(double, count) : NULL,
                     .weights = weights};
    o.data = (hb_data){count, sites->values, o.trials, o.precisions,
                       degrees->entry ? theta[degrees->entry] : degrees->value};
    for (size_t i = 0; i < count; i++) {
        o.trials[i] = sites->trials ? sites->trials[i] : 1;
        o.precisions[i] = theta[HB_SIGMA] / (variances ? variances[i] : 1);
        if (own && sites->exposures)
            o.shifts[i] = hb_link_log.of(sites->exposures[i]);
    }
    if (sites->values)
        add_constants(&o);
    return o;
}

void hb_observed_clear(hb_observed *o)
{
    g_free(o->trials);
    g_free(o->precisions);
    g_free(o->constants);
    g_free(o->shifts);
    *o = (hb_observed){0};
}

hb_datum hb_observed_datum(const hb_observed *o, size_t i)
{
    return (hb_datum){o->data.y ? o->data.y[i] : NAN, o->trials[i], o->precisions[i],
                      o->data.degrees};
}

double hb_observed_t(const hb_observed *o, size_t i, double eta, double *slope)
{
    *slope = 1;
    if (o->shifts)
        return eta + o->shifts[i];
    const hb_link *link = o->likelihood->link, *scale = o->likelihood->distribution->scale;
    const double rate = link->inverse(eta), mean = exposure(o, i) * rate;
    *slope = exposure(o, i) * link->slope(rate) / scale->slope(mean);
    return scale->of(mean);
}

double hb_observed_eta(const hb_observed *o, size_t i, double t)
{
    const hb_link *link = o->likelihood->link, *scale = o->likelihood->distribution->scale;
    return o->shifts ? t - o->shifts[i] : link->of(scale->inverse(t) / exposure(o, i));
}

double hb_observed_mean(const hb_observed *o, size_t i, double eta)
{
    return hb_sites_multiplier(o->sites, i) * o->likelihood->link->inverse(eta);
}

double hb_observed_draw(const hb_observed *o, size_t i, double eta, hb_rng *rng)
{
    const double t = hb_observed_t(o, i, eta, &(double){0});
    return isnan(t) ? NAN : o->likelihood->distribution->draw(hb_observed_datum(o, i), t, rng);
}

/* The derivative is a difference over a thousandth of the datum's sd. */
static void censor(const hb_observed *o, size_t i, double t, double *value, double *score)
{
    const hb_distribution *distribution = o->likelihood->distribution;
    const hb_datum d = hb_observed_datum(o, i);
    const bool upper = o->sites->censoring[i] > 0;
    const double step = 1e-3 / sqrt(distribution->information(d, distribution->start(d)));
    *value = distribution->log_tail(d, t, upper);
    *score = (distribution->log_tail(d, t + step, upper) - *value) / step;
}

double hb_observed_log_density(const hb_observed *o, const double *eta, double *values,
                               double *scores)
{
    const size_t count = o->data.count;
    g_autofree double *t = g_new(double, 2 * count);
    double *slopes = t + count, sum = 0;
    for (size_t i = 0; i < count; i++)
        t[i] = hb_observed_t(o, i, eta[i], &slopes[i]);
    (o->weights ? &hb_normal : o->likelihood->distribution)
        ->log_kernel(&o->data, t, values, scores);
    for (size_t i = 0; i < count; i++) {
        if (is_censored(o, i) && isfinite(t[i]))
            censor(o, i, t[i], &values[i], &scores[i]);
        sum += values[i] += o->constants[i];
        scores[i] *= slopes[i];
    }
    return isnan(sum) ? -INFINITY : sum;
}
