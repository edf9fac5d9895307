#include "points/box.h"

#include <gsl/gsl_sf_gamma.h>
#include <gsl/gsl_sort_double.h>
#include <math.h>

#include "points/roots_random.h"

enum { MOST_POINTS = 10000000 };

static hb_status uniform(G_GNUC_UNUSED const hb_box_request *request, hb_rng *rng,
                         hb_matrix *points, G_GNUC_UNUSED hb_error *err)
{
    for (size_t k = 0; k < points->rows * points->columns; k++)
        points->value[k] = hb_rng_uniform(rng);
    return HB_OK;
}

/* Moves `count` uniform points into their cells along axes[0..left-1]: the first axis is cut into
 * slabs as thick as their share of the points, and each slab is cut along the other axes. */
static void stratify(size_t dimension, const double *side, const size_t *axes, size_t left,
                     size_t count, double *x)
{
    double cubes = count;
    for (size_t a = 1; a < left; a++)
        cubes *= side[axes[0]] / side[axes[a]];
    const size_t slabs = fmax(1, round(pow(cubes, 1.0 / left)));
    for (size_t slab = 0; slab < slabs; slab++) {
        const size_t first = slab * count / slabs, size = (slab + 1) * count / slabs - first;
        for (size_t i = first; i < first + size; i++)
            x[i * dimension + axes[0]] = (first + size * x[i * dimension + axes[0]]) / count;
        if (left > 1)
            stratify(dimension, side, axes + 1, left - 1, size, x + first * dimension);
    }
}

/* The shortest side goes first: where it is too thin to cut, the others then make up for it. */
static hb_status jittered(const hb_box_request *request, hb_rng *rng, hb_matrix *points,
                          hb_error *err)
{
    const size_t dimension = request->dimension;
    double side[HB_MAX_DIMENSION] = {0};
    size_t axes[HB_MAX_DIMENSION];
    for (size_t a = 0; a < dimension; a++)
        side[a] = request->upper[a] - request->lower[a];
    gsl_sort_index(axes, side, 1, dimension);
    HB_TRY(uniform(request, rng, points, err));
    stratify(dimension, side, axes, dimension, points->rows, points->value);
    return HB_OK;
}

/* The mean share of n Ginibre points with |z|^2 <= t is E min(Poisson(t), n) / n. */
static double share_within(size_t n, double t)
{
    return t / n * gsl_sf_gamma_inc_Q(n, t) + gsl_sf_gamma_inc_P(n + 1, t);
}

/* Each quarter of a circle about the origin goes, at constant speed, to a side of a square. */
static void onto_square(double half_side, double angle, double x[2])
{
    const double complex facing[] = {1, I, -1, -I};
    int quarter;
    const double along = remquo(angle, G_PI_2, &quarter) / G_PI_4;
    const double complex offset = half_side * facing[quarter & 3] * (1 + I * along);
    x[0] = 0.5 + creal(offset);
    x[1] = 0.5 + cimag(offset);
}

static hb_status ginibre(G_GNUC_UNUSED const hb_box_request *request, hb_rng *rng,
                         hb_matrix *points, hb_error *err)
{
    const size_t n = points->rows;
    g_autofree double complex *z = g_new(double complex, n);
    HB_TRY(hb_ginibre_eigenvalues(n, rng, z, err));
    for (size_t i = 0; i < n; i++) {
        const double share = share_within(n, creal(z[i] * conj(z[i])));
        onto_square(sqrt(share) / 2, carg(z[i]), points->value + 2 * i);
    }
    return HB_OK;
}

const hb_box_family hb_box_families[HB_BOX_FAMILY_COUNT] = {
    {"uniform", .most_points = MOST_POINTS, .fill = uniform},
    {"poisson", .random_count = true, .most_points = MOST_POINTS, .fill = uniform},
    {"jittered", .most_points = MOST_POINTS, .fill = jittered},
    {"ginibre", .plane_only = true, .most_points = HB_MOST_EIGENVALUES, .fill = ginibre},
};

const hb_box_family *hb_box_family_named(const char *name)
{
    for (size_t k = 0; k < HB_BOX_FAMILY_COUNT; k++)
        if (g_str_equal(name, hb_box_families[k].name))
            return &hb_box_families[k];
    return NULL;
}

hb_status hb_box_check(const hb_box_family *family, const hb_box_request *request, hb_error *err)
{
    const double count = request->count;
    if (family->plane_only && request->dimension != 2) {
        hb_reject(err, request->place, "\"%s\" points lie in a plane, but the domain is %zu-D",
                  family->name, request->dimension);
        return hb_hint(err, "\"jittered\" spreads points evenly in any box");
    }
    if (!(count > 0 && count <= family->most_points) ||
        (!family->random_count && count != floor(count))) {
        hb_reject(err, request->place, "\"%s\" cannot make %.15g points", family->name, count);
        return hb_hint(err, "give a %s above 0 and at most %zu",
                       family->random_count ? "mean" : "whole number", family->most_points);
    }
    return HB_OK;
}

/* The arrivals before time `mean` at unit rate. They cost about as much as placing the points. */
static size_t poisson_count(hb_rng *rng, double mean)
{
    size_t count = 0;
    while ((mean += log(hb_rng_uniform(rng))) > 0)
        count++;
    return count;
}

hb_status hb_box_draw(const hb_box_family *family, const hb_box_request *request, hb_rng *rng,
                      hb_matrix **points, hb_error *err)
{
    HB_TRY(hb_box_check(family, request, err));
    const size_t count =
        family->random_count ? poisson_count(rng, request->count) : (size_t)request->count;
    g_autoptr(hb_matrix) drawn = hb_matrix_dense(count, request->dimension);
    HB_TRY(family->fill(request, rng, drawn, err));
    for (size_t a = 0; a < drawn->columns; a++) {
        const double lower = request->lower[a], upper = request->upper[a];
        for (size_t k = a; k < count * drawn->columns; k += drawn->columns)
            drawn->value[k] = CLAMP(lower + (upper - lower) * drawn->value[k], lower, upper);
    }
    *points = g_steal_pointer(&drawn);
    return HB_OK;
}
