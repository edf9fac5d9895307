#include "sampler/surrogate.h"

#include <math.h>
#include <stdbool.h>

enum { LEAST_STENCIL = 4, STENCIL = 8 };

/* Polynomials are trusted across gaps this wide, and use nodes this far from the gap's middle. */
static const double widest_gap = 3, reach = 5;

typedef struct {
    double low, high;
} range;

static double safe_log(double f)
{
    return log(fmax(f, 1e-300));
}

hb_surrogate hb_surrogate_new(double freedom, double f_limit)
{
    return (hb_surrogate){g_array_new(FALSE, FALSE, sizeof(hb_node)), freedom, safe_log(f_limit)};
}

void hb_surrogate_clear(hb_surrogate *surrogate)
{
    g_clear_pointer(&surrogate->nodes, g_array_unref);
}

size_t hb_surrogate_gap(const hb_surrogate *surrogate, double t)
{
    size_t gap = 0;
    while (gap < surrogate->nodes->len && g_array_index(surrogate->nodes, hb_node, gap).t <= t)
        gap++;
    return gap;
}

void hb_surrogate_add(hb_surrogate *surrogate, double t, double f, double g)
{
    const hb_node node = {t, safe_log(f), g};
    g_array_insert_val(surrogate->nodes, hb_surrogate_gap(surrogate, t), node);
}

/* The lines through two neighbouring nodes: straight in t for g, and in lambda for f. */
static double g_line(const hb_node *n, double t)
{
    return n[0].g + (n[1].g - n[0].g) * (t - n[0].t) / (n[1].t - n[0].t);
}

static double log_f_line(const hb_node *n, double t)
{
    return n[0].log_f +
           log1p(expm1(n[1].log_f - n[0].log_f) * expm1(t - n[0].t) / expm1(n[1].t - n[0].t));
}

static void enclose(const hb_surrogate *surrogate, size_t gap, double t, range *log_f, range *g)
{
    const hb_node *nodes = (const hb_node *)surrogate->nodes->data;
    const size_t count = surrogate->nodes->len;
    *log_f = (range){-INFINITY, surrogate->log_f_limit};
    *g = (range){0, INFINITY};
    if (gap > 0) { /* From the node below; log f rises no faster than t. */
        const hb_node *n = &nodes[gap - 1];
        *log_f = (range){n->log_f, fmin(log_f->high, n->log_f + t - n->t)};
        *g = (range){fmax(0, n->g - surrogate->freedom * (t - n->t)), n->g};
    }
    if (gap < count) { /* From the node above. */
        const hb_node *n = &nodes[gap];
        *log_f = (range){n->log_f + t - n->t, fmin(log_f->high, n->log_f)};
        *g = (range){fmax(g->low, n->g), n->g + surrogate->freedom * (n->t - t)};
    }
    if (gap > 0 && gap < count) { /* Chords. */
        log_f->low = log_f_line(&nodes[gap - 1], t);
        g->high = g_line(&nodes[gap - 1], t);
    }
    for (int side = 0; side < 2; side++) { /* Secants from the gaps on either side. */
        if (side ? gap + 1 >= count : gap < 2)
            continue;
        const hb_node *pair = side ? &nodes[gap] : &nodes[gap - 2];
        log_f->high = fmin(log_f->high, log_f_line(pair, t));
        g->low = fmax(g->low, g_line(pair, t));
    }
    /* Rounding in the nodes can cross the bounds; the chords are the steadier. */
    log_f->high = fmax(log_f->high, log_f->low);
    g->low = fmin(g->low, g->high);
}

/* The nodes around a gap, nearest first; none if the gap is open or too wide. */
static size_t pick_stencil(const hb_surrogate *surrogate, size_t gap, hb_node stencil[STENCIL])
{
    const hb_node *nodes = (const hb_node *)surrogate->nodes->data;
    const size_t count = surrogate->nodes->len;
    if (gap == 0 || gap == count || nodes[gap].t - nodes[gap - 1].t > widest_gap)
        return 0;
    const double middle = (nodes[gap - 1].t + nodes[gap].t) / 2;
    size_t size = 0;
    for (size_t below = gap, above = gap; size < STENCIL;) {
        const double down = below > 0 ? middle - nodes[below - 1].t : INFINITY;
        const double up = above < count ? nodes[above].t - middle : INFINITY;
        if (fmin(down, up) > reach)
            break;
        stencil[size++] = down < up ? nodes[--below] : nodes[above++];
    }
    return size;
}

/* Narrows `bounds` by Newton's interpolating polynomial, whose last two terms gauge its error. */
static double interpolate(size_t size, const hb_node *stencil, bool of_f, double t, range *bounds)
{
    if (size < LEAST_STENCIL)
        return (bounds->low + bounds->high) / 2;
    double c[STENCIL], value = 0, product = 1, error = 0;
    for (size_t i = 0; i < size; i++) {
        c[i] = of_f ? stencil[i].log_f : stencil[i].g;
        for (size_t j = 0; j < i; j++)
            c[i] = (c[i] - c[j]) / (stencil[i].t - stencil[j].t);
        value += c[i] * product;
        error += i + 2 >= size ? fabs(c[i] * product) : 0;
        product *= t - stencil[i].t;
    }
    value = CLAMP(value, bounds->low, bounds->high);
    *bounds = (range){fmax(bounds->low, value - error), fmin(bounds->high, value + error)};
    return value;
}

hb_guess hb_surrogate_guess(const hb_surrogate *surrogate, double t)
{
    const size_t gap = hb_surrogate_gap(surrogate, t);
    range log_f, g;
    enclose(surrogate, gap, t, &log_f, &g);
    hb_node stencil[STENCIL];
    const size_t size = pick_stencil(surrogate, gap, stencil);
    hb_guess guess = {.log_f = interpolate(size, stencil, true, t, &log_f),
                      .g = interpolate(size, stencil, false, t, &g)};
    guess.log_f_low = log_f.low;
    guess.g_low = g.low;
    guess.log_f_error = fmax(log_f.high - guess.log_f, guess.log_f - log_f.low);
    guess.g_error = fmax(g.high - guess.g, guess.g - g.low);
    return guess;
}
