#include "sampler/scan.h"

#include <gsl/gsl_sort_double.h>
#include <math.h>
#include <string.h>

/* The prior probability that may be left unresolved. */
static const double negligible = 1e-4;

typedef struct {
    double z;
    bool valid;
    double features[HB_FEATURES];
} point;

/* Its ends and middle are reference-counted. */
typedef struct {
    point *points[3];
    double mass;
} interval;

typedef struct {
    const hb_target *target;
    double x[HB_MOST_COORDINATES];
    size_t axis, parts;
    GArray *grid;
    GSequence *coarse; /* Of the intervals to be split, the most probable first. */
    double unresolved; /* Their mass. */
} bisection;

static void free_interval(void *data)
{
    interval *in = data;
    for (int k = 0; k < 3; k++)
        g_rc_box_release(in->points[k]);
    g_free(in);
}

static int heavier_first(const void *a, const void *b, G_GNUC_UNUSED void *unused)
{
    const interval *first = a, *second = b;
    if (first->mass == second->mass)
        return first->points[1]->z < second->points[1]->z ? -1 : 1;
    return first->mass > second->mass ? -1 : 1;
}

/* Whether over 0.3 of the features' movement turns back at the middle. That share is 0 if each is
 * monotone, and for sinusoids 0.3 at steps of a fifth of a cycle and about 0.8 at random phases. */
static bool oscillates(point *const p[3])
{
    double back = 0, all = 0;
    for (size_t i = 0; i < HB_FEATURES; i++) {
        const double middle = p[1]->features[i], rounding = 1e-10 * fabs(middle),
                     before = middle - p[0]->features[i], after = p[2]->features[i] - middle;
        if (fabs(before) > rounding && fabs(after) > rounding) {
            all += fabs(before * after);
            back += fmax(-before * after, 0);
        }
    }
    return back > 0.3 * all;
}

/* The caller releases *added, even after a failure. */
static hb_status add_point(bisection *b, double z, point **added, hb_error *err)
{
    point *p = *added = g_rc_box_new0(point);
    b->x[b->axis] = p->z = z;
    g_array_append_val(b->grid, z);
    HB_TRY(hb_stage_check(b->target->stage, err));
    const hb_status status = b->target->features(b->target->context, b->x, p->features, err);
    p->valid = status == HB_OK;
    return status == HB_BAD_INPUT ? HB_OK : status;
}

static hb_status add_interval(bisection *b, point *left, point *right, hb_error *err)
{
    interval *in = g_new(interval, 1);
    *in = (interval){{g_rc_box_acquire(left), NULL, g_rc_box_acquire(right)}, 0};
    const hb_status status = add_point(b, (left->z + right->z) / 2, &in->points[1], err);
    int valid = 0;
    for (int k = 0; k < 3; k++) { /* Simpson's rule. */
        valid += in->points[k]->valid;
        in->mass += (right->z - left->z) * (k == 1 ? 4 : 1) / 6 *
                    exp(hb_learned_log_density(&b->target->learned[b->axis], in->points[k]->z));
    }
    const size_t parts = valid == 1 || valid == 2 ? 8 * b->parts : b->parts;
    if (in->mass * parts > 1 || (valid == 3 && oscillates(in->points))) {
        b->unresolved += in->mass;
        g_sequence_insert_sorted(b->coarse, in, heavier_first, NULL);
    } else {
        free_interval(in);
    }
    return status;
}

static hb_status add_halves(bisection *b, point *const p[3], hb_error *err)
{
    HB_TRY(add_interval(b, p[0], p[1], err));
    return add_interval(b, p[1], p[2], err);
}

/* Where the prior's density has fallen by e^9, on the side -1 or 1 of its centre. */
static double prior_end(const hb_learned *parameter, int side)
{
    const hb_extent prior = hb_learned_extent(parameter);
    const double least = hb_learned_log_density(parameter, prior.centre) - 9;
    double z = prior.centre;
    while (side && hb_learned_log_density(parameter, z) > least)
        z += side * prior.width / 4;
    return z;
}

hb_status hb_scan_grid(const hb_target *target, const double *x, size_t axis, size_t parts,
                       size_t most, GArray *grid, double *unresolved, hb_error *err)
{
    g_autoptr(GSequence) coarse = g_sequence_new(free_interval);
    bisection b = {target, .axis = axis, .parts = parts, .grid = grid, .coarse = coarse};
    memcpy(b.x, x, sizeof b.x);
    point *first[3] = {NULL};
    hb_status status = HB_OK;
    for (int k = 0; k < 3 && status == HB_OK; k++)
        status = add_point(&b, prior_end(&target->learned[axis], k - 1), &first[k], err);
    if (status == HB_OK)
        status = add_halves(&b, first, err);
    for (int k = 0; k < 3 && first[k]; k++)
        g_rc_box_release(first[k]);
    HB_TRY(status);
    while (b.unresolved > negligible && grid->len < most) {
        GSequenceIter *heaviest = g_sequence_get_begin_iter(coarse);
        const interval *in = g_sequence_get(heaviest);
        b.unresolved -= in->mass;
        HB_TRY(add_halves(&b, in->points, err));
        g_sequence_remove(heaviest);
    }
    gsl_sort((double *)grid->data, 1, grid->len);
    *unresolved = CLAMP(b.unresolved, 0, 1);
    return HB_OK;
}
