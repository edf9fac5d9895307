/* Gauss rules for the law itself, on panels in t = log lambda that are split until a short rule is
 * enough. Within a panel, a = log sigma is a line in t plus a residual with Gauss rules of its
 * own. */
#include "summary/mixture.h"

#include <math.h>

#include "sampler/gauss_rule.h"

enum { MOST_LAMBDAS = 6, SCALES_A_PIECE = 8 };

/* The field's moments are analytic within about this distance of real t and a. */
static const double radius = HB_RULE_RADIUS;
static const double tolerance = 2e-4;

/* The mass, and the masses weighted by 1/sigma and by 1/delta, as variances are. */
typedef struct {
    double mass, noise, signal;
} masses;

static void add_mass(masses *sums, double weight, double lambda, double scale)
{
    sums->mass += weight;
    sums->noise += weight * scale * scale;
    sums->signal += weight * scale * scale / lambda;
}

static masses masses_of(const hb_component *component)
{
    masses sums = {0};
    for (size_t k = 0; k < component->count; k++)
        add_mass(&sums, component->weights[k], component->lambda, component->scales[k]);
    return sums;
}

typedef struct {
    double t, a;
    masses shares; /* Of the whole law's. */
} atom;

typedef struct {
    masses whole;
    double reach; /* How far in t the field's law changes by about its own width. */
    GArray *components;
} reduction;

typedef struct {
    masses shares;
    double largest;     /* Of the three. */
    double t, a, slope; /* The means, and the regression of a on t. */
    double variance;    /* Of t. */
} panel;

static panel measure(size_t count, const atom *atoms)
{
    panel sums = {0};
    for (const atom *p = atoms; p < atoms + count; p++) {
        sums.shares.mass += p->shares.mass;
        sums.shares.noise += p->shares.noise;
        sums.shares.signal += p->shares.signal;
        sums.t += p->shares.mass * p->t;
        sums.a += p->shares.mass * p->a;
    }
    sums.largest = fmax(sums.shares.mass, fmax(sums.shares.noise, sums.shares.signal));
    sums.t /= sums.shares.mass;
    sums.a /= sums.shares.mass;
    double covariance = 0;
    for (const atom *p = atoms; p < atoms + count; p++) {
        const double weight = p->shares.mass / sums.shares.mass;
        sums.variance += weight * (p->t - sums.t) * (p->t - sums.t);
        covariance += weight * (p->t - sums.t) * (p->a - sums.a);
    }
    sums.slope = sums.variance > 1e-16 ? covariance / sums.variance : 0;
    return sums;
}

/* The coordinate of_t (t - mean t) + of_a (a - mean a) within a panel. */
typedef struct {
    double of_t, of_a;
} direction;

static double along(direction way, const panel *part, const atom *p)
{
    return way.of_t * (p->t - part->t) + way.of_a * (p->a - part->a);
}

static bool rule_along(direction way, const panel *part, size_t count, const atom *atoms,
                       size_t least, size_t most, hb_rule *result)
{
    g_autofree double *x = g_new(double, count), *w = g_new(double, count);
    for (size_t i = 0; i < count; i++) {
        x[i] = along(way, part, &atoms[i]);
        w[i] = atoms[i].shares.mass / part->shares.mass;
    }
    return hb_gauss_rule(count, x, w, least, most, tolerance / part->largest, result);
}

/* Moves the atoms below the mean to the front, and returns how many they are. */
static size_t split_along(direction way, const panel *part, size_t count, atom *atoms)
{
    size_t below = 0;
    for (size_t i = 0; i < count; i++) {
        const atom moved = atoms[i];
        if (along(way, part, &moved) < 0) {
            atoms[i] = atoms[below];
            atoms[below++] = moved;
        }
    }
    return below;
}

/* Adds up to `room` scales for the law of a, slid along the panel's line to its mean t. */
static void add_scales(const panel *line, size_t count, atom *atoms, size_t room, hb_component *c)
{
    const panel part = measure(count, atoms);
    const direction residual = {-line->slope, 1};
    hb_rule in_a;
    const bool fits = rule_along(residual, &part, count, atoms, 1, SCALES_A_PIECE, &in_a);
    const size_t below =
        fits || room == SCALES_A_PIECE ? 0 : split_along(residual, &part, count, atoms);
    if (below > 0 && below < count) {
        add_scales(line, below, atoms, room / 2, c);
        add_scales(line, count - below, atoms + below, room / 2, c);
        return;
    }
    for (size_t k = 0; k < in_a.count; k++) {
        c->scales[c->count] = exp(-(part.a + line->slope * (line->t - part.t) + in_a.nodes[k]) / 2);
        c->weights[c->count++] = part.shares.mass * in_a.weights[k];
    }
}

/* Appends a panel's components. Returns whether they keep its share of both variances, as they do
 * unless the residual's law changes across the panel. */
static bool add_panel(reduction *work, const panel *part, const hb_rule *in_t, size_t count,
                      atom *atoms)
{
    hb_component centre = {0};
    add_scales(part, count, atoms, HB_MOST_SCALES, &centre);
    double noise = 0, signal = 0;
    for (size_t j = 0; j < in_t->count; j++) {
        const double shift = in_t->nodes[j] * work->reach / radius;
        hb_component c = {.lambda = exp(part->t + shift), .count = centre.count};
        for (size_t k = 0; k < c.count; k++) {
            c.scales[k] = centre.scales[k] * exp(-part->slope * shift / 2);
            c.weights[k] = centre.weights[k] * in_t->weights[j];
        }
        const masses sums = masses_of(&c);
        noise += sums.noise / work->whole.noise;
        signal += sums.signal / work->whole.signal;
        g_array_append_val(work->components, c);
    }
    return fabs(noise - part->shares.noise) + fabs(signal - part->shares.signal) < 5 * tolerance;
}

static void reduce(reduction *work, size_t count, atom *atoms)
{
    const panel part = measure(count, atoms);
    if (part.largest < tolerance / 4)
        return;
    /* However narrow the law of t, the mean may move by a posterior sd across it: three nodes. */
    const direction in_lambda = {radius / work->reach, 0};
    const size_t before = work->components->len, least = part.shares.mass > 0.01 ? 3 : 1;
    hb_rule in_t;
    if (rule_along(in_lambda, &part, count, atoms, least, MOST_LAMBDAS, &in_t) &&
        (add_panel(work, &part, &in_t, count, atoms) || part.variance < 1e-4))
        return;
    g_array_set_size(work->components, before);
    const size_t below = split_along(in_lambda, &part, count, atoms);
    reduce(work, below, atoms);
    reduce(work, count - below, atoms + below);
}

static int weightier_first(const void *a, const void *b)
{
    const masses first = masses_of(a), second = masses_of(b);
    const double ratio = second.noise / first.noise * (second.signal / first.signal);
    return (ratio > 1) - (ratio < 1);
}

static atom *atoms_of(const GArray *points, double share, masses *whole)
{
    const hb_hyperpoint *p = (const hb_hyperpoint *)points->data;
    atom *atoms = g_new(atom, points->len);
    for (size_t i = 0; i < points->len; i++) {
        const double noise = p[i].weight * exp(-p[i].log_sigma);
        const masses own = {p[i].weight, noise, noise * exp(-p[i].log_lambda)};
        atoms[i] = (atom){p[i].log_lambda, p[i].log_sigma, own};
        *whole =
            (masses){whole->mass + own.mass, whole->noise + own.noise, whole->signal + own.signal};
    }
    for (atom *a = atoms; a < atoms + points->len; a++)
        a->shares =
            (masses){share * a->shares.mass / whole->mass, share * a->shares.noise / whole->noise,
                     share * a->shares.signal / whole->signal};
    whole->noise /= whole->mass;
    whole->signal /= whole->mass;
    return atoms;
}

/* A mean moves by one conditional sd when t moves by its own sd over sqrt(separation). A wide
 * law makes most of that move in one stretch, of about 0.6, or else between far modes. */
static GArray *components_of(const GArray *points, double separation, double share)
{
    reduction work = {0};
    g_autofree atom *atoms = atoms_of(points, share, &work.whole);
    const double stride = sqrt(measure(points->len, atoms).variance / separation);
    work.reach =
        stride > 0 ? fmin(radius, 3 * fmin(stride, fmax(0.6 / sqrt(separation), 0.3))) : radius;
    if (separation > 0 && work.reach == radius)
        return NULL;
    work.components = g_array_new(FALSE, FALSE, sizeof(hb_component));
    reduce(&work, points->len, atoms);

    hb_component *first = (hb_component *)work.components->data,
                 *end = first + work.components->len;
    double kept = 0;
    for (hb_component *c = first; c < end; c++)
        kept += masses_of(c).mass;
    for (hb_component *c = first; c < end; c++)
        for (size_t k = 0; k < c->count; k++)
            c->weights[k] /= kept;
    g_array_sort(work.components, weightier_first);
    return work.components;
}

GArray *hb_mixture_reduce(const GArray *points)
{
    return components_of(points, 0, 1);
}

GArray *hb_mixture_reduce_part(const GArray *points, double share)
{
    return components_of(points, 0, fmax(share, 0.01));
}

/* Up to the lower limit, three nodes put band edges within 0.01 sd. A separation past the upper one
 * comes only from far modes, which have panels of their own. */
GArray *hb_mixture_refine(const GArray *points, double separation)
{
    return separation > 0.6 ? components_of(points, fmin(separation, 20), 1) : NULL;
}
