#include "sampler/proposal.h"

#include <cblas.h>
#include <float.h>
#include <glib.h>
#include <gsl/gsl_pow_int.h>
#include <lapacke.h>
#include <math.h>
#include <string.h>

enum { MOST = HB_MOST_COORDINATES, FREEDOM = 7, MOST_POINTS = 2000 };

/* The weight of all anchors together, and that of one component twice as wide as all the points. */
static const double anchored = 0.06, wide = 0.06;

/* base^(n / 2), which takes no logarithm. */
static double half_power(double base, size_t n)
{
    return gsl_pow_uint(base, n / 2) * (n % 2 ? sqrt(base) : 1);
}

static void find_volume(hb_student_component *component, size_t size)
{
    component->volume = 1;
    for (size_t d = 0; d < size; d++)
        component->volume *= component->root[d][d];
}

void hb_proposal_add(hb_proposal *proposal, const hb_student_component *squared)
{
    const size_t size = proposal->size;
    hb_student_component *added = &proposal->components[proposal->anchors];
    *added = *squared;
    LAPACKE_dpotrf_work(LAPACK_COL_MAJOR, 'U', size, added->root[0], MOST);
    find_volume(added, size);
    proposal->count = ++proposal->anchors;
    proposal->log_constant = log(tgamma(0.5 * (FREEDOM + size)) / tgamma(0.5 * FREEDOM) /
                                 half_power(FREEDOM * G_PI, size));
}

hb_proposal hb_proposal_about(size_t size, const double *centre, const double *axes)
{
    hb_proposal proposal = {size};
    hb_student_component anchor = {1};
    memcpy(anchor.centre, centre, size * sizeof *centre);
    cblas_dsyrk(CblasRowMajor, CblasLower, CblasTrans, size, size, 1, axes, MOST, 0, anchor.root[0],
                MOST);
    hb_proposal_add(&proposal, &anchor);
    return proposal;
}

/* |root^-1 (x - centre)|^2 */
static double distance(const hb_student_component *component, size_t size, const double *x)
{
    double white[MOST], squares = 0;
    for (size_t i = 0; i < size; i++) {
        white[i] = x[i] - component->centre[i];
        for (size_t j = 0; j < i; j++)
            white[i] -= component->root[i][j] * white[j];
        white[i] /= component->root[i][i];
        squares += white[i] * white[i];
    }
    return squares;
}

/* Gives each component's part of the density at x, and returns their sum. Both lack a constant. */
static double share_out(const hb_student_component *components, size_t count, size_t size,
                        const double *x, double *parts)
{
    double sum = 0;
    for (const hb_student_component *c = components; c < components + count; c++)
        sum += *parts++ =
            c->weight / c->volume *
                half_power(FREEDOM / (FREEDOM + distance(c, size, x)), FREEDOM + size) +
            DBL_MIN;
    return sum;
}

double hb_proposal_log_density(const hb_proposal *proposal, const double *x)
{
    double parts[G_N_ELEMENTS(proposal->components)];
    return log(share_out(proposal->components, proposal->count, proposal->size, x, parts)) +
           proposal->log_constant;
}

/* Weighted sums about a component's centre. */
typedef struct {
    double mass, first[MOST], second[MOST][MOST];
} sums;

static void add_point(sums *s, const hb_student_component *component, size_t size, const double *x,
                      double weight)
{
    s->mass += weight;
    for (size_t i = 0; i < size; i++) {
        const double apart = weight * (x[i] - component->centre[i]);
        s->first[i] += apart;
        for (size_t j = 0; j <= i; j++)
            s->second[i][j] += apart * (x[j] - component->centre[j]);
    }
}

/* One step of expectation-maximisation. Each covariance is drawn towards their average, and that
 * towards the first anchor's, so that no component collapses onto a state where a chain stuck. */
static void refit(const hb_proposal *proposal, hb_student_component *components, size_t count,
                  size_t rows, size_t stride, const double *points)
{
    const size_t size = proposal->size;
    g_autofree sums *s = g_new0(sums, count);
    for (const double *x = points; x < points + rows * stride; x += stride) {
        double parts[HB_MOST_FITTED] = {0};
        const double sum = share_out(components, count, size, x, parts);
        for (size_t k = 0; k < count; k++)
            add_point(&s[k], &components[k], size, x, parts[k] / sum + 1e-12);
    }
    double average[MOST][MOST] = {0};
    for (size_t i = 0; i < size; i++) {
        average[i][i] = pow(proposal->components[0].root[i][i], 2) / rows;
        for (size_t k = 0; k < count; k++) {
            components[k].centre[i] += s[k].first[i] / s[k].mass;
            for (size_t j = 0; j <= i; j++) {
                s[k].second[i][j] -= s[k].first[i] * s[k].first[j] / s[k].mass;
                average[i][j] += s[k].second[i][j] / rows;
            }
        }
    }
    const double pull = 4.0 * size;
    for (size_t k = 0; k < count; k++) {
        hb_student_component next = components[k];
        for (size_t i = 0; i < size; i++)
            for (size_t j = 0; j <= i; j++)
                next.root[i][j] = (s[k].second[i][j] + pull * average[i][j]) / (s[k].mass + pull);
        if (LAPACKE_dpotrf_work(LAPACK_COL_MAJOR, 'U', size, next.root[0], MOST) == 0)
            components[k] = next;
        components[k].weight = s[k].mass / rows;
        find_volume(&components[k], size);
    }
}

void hb_proposal_fit(hb_proposal *proposal, size_t count, const double *points, int steps)
{
    const size_t size = proposal->size, skip = 1 + count / (MOST_POINTS + 1), rows = count / skip;
    if (size == 0 || rows < 10 * size)
        return;
    hb_student_component *whole = proposal->components + proposal->anchors, *fitted = whole + 1;
    *whole = proposal->components[0];
    refit(proposal, whole, 1, rows, skip * size, points);

    const size_t components = CLAMP(rows / (40 * size), 1, HB_MOST_FITTED);
    for (size_t k = 0; k < components; k++) {
        fitted[k] = *whole;
        memcpy(fitted[k].centre, points + k * count / components * size, size * sizeof *points);
    }
    for (int step = 0; step < steps; step++)
        refit(proposal, fitted, components, rows, skip * size, points);

    for (size_t i = 0; i < size; i++)
        for (size_t j = 0; j <= i; j++)
            whole->root[i][j] *= 2;
    whole->volume = ldexp(whole->volume, (int)size);
    whole->weight = wide;
    for (size_t k = 0; k < proposal->anchors; k++)
        proposal->components[k].weight = anchored / proposal->anchors;
    for (size_t k = 0; k < components; k++)
        fitted[k].weight *= 1 - anchored - wide;
    proposal->count = proposal->anchors + 1 + components;
}

static const hb_student_component *pick(const hb_proposal *proposal, hb_rng *rng)
{
    const hb_student_component *component = proposal->components;
    for (double left = hb_rng_uniform(rng);
         left > component->weight && component + 1 < proposal->components + proposal->count;
         component++)
        left -= component->weight;
    return component;
}

/* x += scale root N(0, I) */
static void scatter(const hb_student_component *component, size_t size, double scale, hb_rng *rng,
                    double *x)
{
    for (size_t j = 0; j < size; j++) {
        const double normal = scale * hb_rng_normal(rng);
        for (size_t i = j; i < size; i++)
            x[i] += component->root[i][j] * normal;
    }
}

void hb_student_draw(const hb_student_component *component, size_t size, hb_rng *rng, double *x)
{
    memcpy(x, component->centre, size * sizeof *x);
    scatter(component, size, 1 / sqrt(hb_rng_gamma(rng, FREEDOM / 2.0, FREEDOM / 2.0)), rng, x);
}

void hb_proposal_draw(const hb_proposal *proposal, hb_rng *rng, double *x)
{
    hb_student_draw(pick(proposal, rng), proposal->size, rng, x);
}

/* The scale 2.38 / sqrt(size) is best for a normal law, and here the component may not fit yet. */
void hb_proposal_walk(const hb_proposal *proposal, hb_rng *rng, double *x)
{
    const hb_student_component *component = pick(proposal, rng);
    const double scale = 2.38 / sqrt(MAX(proposal->size, 1)) * exp(0.5 - 1.5 * hb_rng_uniform(rng));
    scatter(component, proposal->size, scale, rng, x);
}
