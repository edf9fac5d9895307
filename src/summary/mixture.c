/* Gauss rules for the law itself, on panels in t = log lambda that are split until a short rule is
 * enough. Within a panel, a = log sigma is a line in t plus a residual with a Gauss rule of its
 * own. */
#include "summary/mixture.h"

#include <lapacke.h>
#include <math.h>

enum { MOST_LAMBDAS = 6 };

/* The field's moments are analytic within about this distance of real t and a. */
static const double radius = 2;
static const double tolerance = 5e-5;

typedef struct {
    size_t count;
    double nodes[HB_MOST_SCALES], weights[HB_MOST_SCALES];
} rule;

/* Stieltjes' recurrence for the polynomials orthogonal under the weights w, which add up to 1, and
 * then Golub and Welsch's eigenproblem. A rule of n nodes errs by about the squared norm of the nth
 * monic polynomial over radius^2n. Returns whether one of up to `most` nodes errs by under
 * `allowed`. */
static bool gauss_rule(size_t count, const double *x, const double *w, size_t least, size_t most,
                       double allowed, rule *result)
{
    g_autofree double *previous = g_new0(double, count), *current = g_new(double, count);
    double alpha[HB_MOST_SCALES], beta[HB_MOST_SCALES], norm = 1, ratio = 0, error = 1;
    for (size_t i = 0; i < count; i++)
        current[i] = 1;
    size_t n = 0;
    do {
        double moment = 0, next_norm = 0;
        for (size_t i = 0; i < count; i++)
            moment += w[i] * x[i] * current[i] * current[i];
        alpha[n] = moment / norm;
        for (size_t i = 0; i < count; i++) {
            const double next = (x[i] - alpha[n]) * current[i] - ratio * previous[i];
            previous[i] = current[i];
            current[i] = next;
            next_norm += w[i] * next * next;
        }
        ratio = next_norm / norm;
        norm = next_norm;
        error *= ratio / (radius * radius);
        beta[n++] = sqrt(ratio);
    } while (n < most && ratio > 1e-16 && (n < least || error > allowed));

    double vectors[HB_MOST_SCALES * HB_MOST_SCALES];
    LAPACKE_dstev(LAPACK_COL_MAJOR, 'V', n, alpha, beta, vectors, n);
    result->count = n;
    for (size_t k = 0; k < n; k++) {
        result->nodes[k] = alpha[k];
        result->weights[k] = vectors[k * n] * vectors[k * n];
    }
    return error <= allowed || ratio <= 1e-16;
}

typedef struct {
    double mass;
    double noise, signal; /* The masses weighted by 1/sigma and by 1/delta, as variances are. */
    double t, a, slope;   /* The means, and the regression of a on t. */
} panel;

static panel measure(size_t count, const hb_hyperpoint *points)
{
    panel sums = {0};
    for (const hb_hyperpoint *p = points; p < points + count; p++) {
        sums.mass += p->weight;
        sums.noise += p->weight * exp(-p->log_sigma);
        sums.signal += p->weight * exp(-p->log_sigma - p->log_lambda);
        sums.t += p->weight * p->log_lambda;
        sums.a += p->weight * p->log_sigma;
    }
    sums.t /= sums.mass;
    sums.a /= sums.mass;
    double tt = 0, ta = 0;
    for (const hb_hyperpoint *p = points; p < points + count; p++) {
        tt += p->weight * (p->log_lambda - sums.t) * (p->log_lambda - sums.t);
        ta += p->weight * (p->log_lambda - sums.t) * (p->log_sigma - sums.a);
    }
    sums.slope = tt > 1e-16 * sums.mass ? ta / tt : 0;
    return sums;
}

/* Appends a panel's components; returns false, with none, if it should be split instead. */
static bool add_panel(size_t count, const hb_hyperpoint *points, const panel *part,
                      const panel *whole, GArray *components)
{
    const double mass = part->mass / whole->mass;
    const double variance = fmax(part->noise / whole->noise, part->signal / whole->signal);
    const double allowed = tolerance / fmax(mass, variance);
    g_autofree double *x = g_new(double, count), *w = g_new(double, count);
    for (size_t i = 0; i < count; i++) {
        x[i] = points[i].log_lambda - part->t;
        w[i] = points[i].weight / part->mass;
    }
    /* However narrow the law of t, the mean may move by a posterior sd across it: three nodes. */
    rule in_t, in_a;
    if (!gauss_rule(count, x, w, mass > 0.01 ? 3 : 1, MOST_LAMBDAS, fmin(allowed, 1), &in_t))
        return false;
    for (size_t i = 0; i < count; i++)
        x[i] = points[i].log_sigma - part->a - part->slope * x[i];
    gauss_rule(count, x, w, 1, HB_MOST_SCALES, allowed, &in_a);

    for (size_t j = 0; j < in_t.count; j++) {
        hb_component c = {.lambda = exp(part->t + in_t.nodes[j]), .count = in_a.count};
        for (size_t k = 0; k < in_a.count; k++) {
            c.scales[k] = exp(-(part->a + part->slope * in_t.nodes[j] + in_a.nodes[k]) / 2);
            c.weights[k] = mass * in_t.weights[j] * in_a.weights[k];
        }
        g_array_append_val(components, c);
    }
    return true;
}

static void reduce(size_t count, hb_hyperpoint *points, const panel *whole, GArray *components)
{
    const panel part = measure(count, points);
    if (part.mass / whole->mass + part.noise / whole->noise + part.signal / whole->signal < 1e-8 ||
        add_panel(count, points, &part, whole, components))
        return;
    size_t below = 0;
    for (size_t i = 0; i < count; i++) {
        if (points[i].log_lambda < part.t) {
            const hb_hyperpoint moved = points[i];
            points[i] = points[below];
            points[below++] = moved;
        }
    }
    reduce(below, points, whole, components);
    reduce(count - below, points + below, whole, components);
}

static double mass_of(const hb_component *component)
{
    double mass = 0;
    for (size_t k = 0; k < component->count; k++)
        mass += component->weights[k];
    return mass;
}

static int heavier_first(const void *a, const void *b)
{
    return (mass_of(a) < mass_of(b)) - (mass_of(a) > mass_of(b));
}

GArray *hb_mixture_reduce(GArray *points)
{
    GArray *components = g_array_new(FALSE, FALSE, sizeof(hb_component));
    const panel whole = measure(points->len, (hb_hyperpoint *)points->data);
    reduce(points->len, (hb_hyperpoint *)points->data, &whole, components);
    g_array_sort(components, heavier_first);
    return components;
}
