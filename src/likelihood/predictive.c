#include "likelihood/predictive.h"

#include <gsl/gsl_cdf.h>
#include <math.h>

/* The logarithms of P(Y < y), of the density at y and of P(Y > y), and of the total weight. */
typedef struct {
    double below, at, above, total;
} sums;

static double log_sum(double a, double b)
{
    return b == -INFINITY ? a : fmax(a, b) + log1p(exp(-fabs(a - b)));
}

static void add_node(const hb_observed *o, size_t i, double eta, double log_weight, sums *s)
{
    const hb_distribution *distribution = o->likelihood->distribution;
    const hb_datum d = hb_observed_datum(o, i);
    const double t = hb_observed_t(o, i, eta, &(double){0});
    if (!isfinite(t))
        return;
    double kernel;
    distribution->log_kernel(&(hb_data){1, &d.y, &d.trials, &d.precision, d.degrees}, &t, &kernel,
                             &(double){0});
    s->below = log_sum(s->below, log_weight + distribution->log_tail(d, t, false));
    s->at = log_sum(s->at, log_weight + kernel);
    s->above = log_sum(s->above, log_weight + distribution->log_tail(d, t, true));
    s->total = log_sum(s->total, log_weight);
}

/* The trapezium rule in u, for eta = centre + 2 width sinh u. The nodes crowd about the narrower of
 * the normal law and the likelihood, and reach both. */
static void integrate(const hb_observed *o, size_t i, double mean, double sd, sums *s)
{
    const double step = 0.3, reach = 6;
    const hb_distribution *distribution = o->likelihood->distribution;
    const hb_datum d = hb_observed_datum(o, i);
    const double t = distribution->start(d), own = hb_observed_eta(o, i, t);
    double slope;
    hb_observed_t(o, i, own, &slope);
    const double spread = fmin(1 / (sqrt(distribution->information(d, t)) * fabs(slope)),
                               o->likelihood->link == &hb_link_identity ? INFINITY : 1);
    const bool sharp = isfinite(own) && spread > 0 && spread < sd;
    const double centre = sharp ? own : mean, width = sharp ? spread : sd;
    const double pulled = isfinite(own) ? mean + (own - mean) / (1 + pow(spread / sd, 2)) : mean;
    const double low = fmin(mean - reach * sd, pulled - reach * width),
                 high = fmax(mean + reach * sd, pulled + reach * width);
    const double first = asinh((low - centre) / (2 * width)),
                 last = asinh((high - centre) / (2 * width));
    for (int k = 0; k < 500 && first + k * step < last + step / 2; k++) {
        const double u = first + k * step, eta = centre + 2 * width * sinh(u);
        add_node(o, i, eta, log(cosh(u)) - pow((eta - mean) / sd, 2) / 2, s);
    }
}

/* -Phi^-1(p), which past GSL's range comes from Mills's ratio. */
static double depth(double log_p)
{
    return log_p > -700 ? gsl_cdf_ugaussian_Qinv(exp(log_p))
                        : sqrt(-2 * log_p - log(-4 * G_PI * log_p));
}

hb_surprise hb_observed_surprise(const hb_observed *o, size_t i, double eta, double sd,
                                 double chance)
{
    const hb_distribution *distribution = o->likelihood->distribution;
    sums s = {-INFINITY, -INFINITY, -INFINITY, -INFINITY};
    if (sd > 0)
        integrate(o, i, eta, sd, &s);
    else
        add_node(o, i, eta, 0, &s);
    if (s.total == -INFINITY)
        return (hb_surprise){NAN, NAN};
    s.at += distribution->log_constant(hb_observed_datum(o, i));
    double span = distribution->whole ? s.at : -INFINITY;
    const double side = o->sites->censoring ? o->sites->censoring[i] : 0;
    if (side != 0) {
        double *beyond = side < 0 ? &s.below : &s.above, *rest = side < 0 ? &s.above : &s.below;
        *rest = log_sum(*rest, span);
        s.at = span = *beyond;
        *beyond = -INFINITY;
    }
    const double lower = fmax(log_sum(s.below, span + log(chance)) - s.total, -1e300),
                 upper = fmax(log_sum(s.above, span + log1p(-chance)) - s.total, -1e300);
    return (hb_surprise){s.at - s.total, lower < upper ? -depth(lower) : depth(upper)};
}
