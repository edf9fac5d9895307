#include "points/sphere_points.h"

#include <math.h>

#include "domain/harmonics.h"
#include "points/roots_random.h"
#include "points/sphere_cells.h"
#include "points/sphere_harmonic.h"
#include "points/sphere_t_design.h"
#include "points/sphere_zonal.h"

enum {
    MOST_HARMONIC_POINTS = 5000,
    /* Only small searches stumble on the symmetric designs that have more equations than unknowns.
     */
    MOST_OVERDETERMINED_UNKNOWNS = 400,
};

static hb_status uniform(G_GNUC_UNUSED const hb_sphere_request *request, hb_rng *rng,
                         hb_matrix *points, G_GNUC_UNUSED hb_error *err)
{
    hb_sphere_uniform(rng, points);
    return HB_OK;
}

static hb_status jittered(G_GNUC_UNUSED const hb_sphere_request *request, hb_rng *rng,
                          hb_matrix *points, G_GNUC_UNUSED hb_error *err)
{
    hb_sphere_jittered(rng, points);
    return HB_OK;
}

static hb_status fibonacci(G_GNUC_UNUSED const hb_sphere_request *request,
                           G_GNUC_UNUSED hb_rng *rng, hb_matrix *points,
                           G_GNUC_UNUSED hb_error *err)
{
    hb_sphere_spiral(points);
    return HB_OK;
}

/* Draws points of the complex plane and projects them stereographically. */
static hb_status project(hb_status (*draw)(size_t, hb_rng *, double complex *, hb_error *),
                         size_t count, hb_rng *rng, double *x, hb_error *err)
{
    g_autofree double complex *z = g_new(double complex, count);
    HB_TRY(draw(count, rng, z, err));
    for (size_t i = 0; i < count; i++, x += 3) {
        const double depth = 2 / (1 + creal(z[i] * conj(z[i])));
        x[0] = depth * creal(z[i]);
        x[1] = depth * cimag(z[i]);
        x[2] = 1 - depth;
    }
    return HB_OK;
}

static hb_status spherical_ensemble(const hb_sphere_request *request, hb_rng *rng,
                                    hb_matrix *points, hb_error *err)
{
    return project(hb_spherical_eigenvalues, request->count, rng, points->value, err);
}

static hb_status elliptic_zeros(const hb_sphere_request *request, hb_rng *rng, hb_matrix *points,
                                hb_error *err)
{
    return project(hb_elliptic_zeros, request->count, rng, points->value, err);
}

static hb_status harmonic_ensemble(const hb_sphere_request *request, hb_rng *rng, hb_matrix *points,
                                   G_GNUC_UNUSED hb_error *err)
{
    hb_matrix_free(hb_harmonic_ensemble(request->degree, rng, points));
    return HB_OK;
}

static hb_status t_design(const hb_sphere_request *request, hb_rng *rng, hb_matrix *points,
                          hb_error *err)
{
    return hb_t_design(request->degree, rng, points, request->place, err);
}

const hb_sphere_family hb_sphere_families[HB_SPHERE_FAMILY_COUNT] = {
    {"uniform", HB_NEEDS_COUNT, .most_points = HB_MOST_SPHERE_POINTS, .fill = uniform,
     .means = hb_uniform_means},
    {"jittered", HB_NEEDS_COUNT, .most_points = HB_MOST_SPHERE_POINTS, .fill = jittered},
    {"fibonacci", HB_NEEDS_COUNT, .S2_only = true, .fixed = true,
     .most_points = HB_MOST_SPHERE_POINTS, .fill = fibonacci},
    {"spherical_ensemble", HB_NEEDS_COUNT, .S2_only = true, .most_points = HB_MOST_EIGENVALUES,
     .fill = spherical_ensemble, .means = hb_spherical_means},
    {"elliptic_zeros", HB_NEEDS_COUNT, .S2_only = true, .most_points = HB_MOST_ZEROS,
     .fill = elliptic_zeros, .means = hb_elliptic_means},
    {"harmonic_ensemble", HB_NEEDS_DEGREE, .most_points = MOST_HARMONIC_POINTS,
     .fill = harmonic_ensemble, .means = hb_harmonic_means},
    {"t_design", HB_NEEDS_STRENGTH, .most_points = HB_MOST_DESIGN_UNKNOWNS, .fill = t_design},
};

const hb_sphere_family *hb_sphere_family_named(const char *name)
{
    for (size_t k = 0; k < HB_SPHERE_FAMILY_COUNT; k++)
        if (g_str_equal(name, hb_sphere_families[k].name))
            return &hb_sphere_families[k];
    return NULL;
}

/* The highest degree that has at most `count` polynomials. */
static int degree_within(int d, size_t count)
{
    int degree = 0;
    while (hb_polynomial_count(d, degree + 1) <= count)
        degree++;
    return degree;
}

static hb_status complete_degree(const hb_sphere_family *family, hb_sphere_request *r,
                                 hb_error *err)
{
    const int d = r->dimension, highest = degree_within(d, family->most_points);
    if (r->degree > highest) {
        hb_reject(err, r->place, "\"%s\" of degree %d would pass its limit of %zu points",
                  family->name, r->degree, family->most_points);
        return hb_hint(err, "on S^%d the highest degree is %d", d, highest);
    }
    if (r->degree < 0 && r->count == 0) {
        hb_reject(err, r->place, "\"%s\" needs a degree", family->name);
        return hb_hint(err, "give one from 0 to %d", highest);
    }
    const int degree = r->degree < 0 ? degree_within(d, r->count) : r->degree;
    const size_t count = hb_polynomial_count(d, degree);
    if (r->count > 0 && r->count != count) {
        hb_reject(err, r->place,
                  "\"%s\" on S^%d has %zu points at degree %d and %.0f at degree "
                  "%d, but the count is %zu",
                  family->name, d, count, degree, hb_polynomial_count(d, degree + 1), degree + 1,
                  r->count);
        return hb_hint(err, "give a degree and no count");
    }
    r->degree = degree;
    r->count = count;
    return HB_OK;
}

static hb_status complete_strength(hb_sphere_request *r, hb_error *err)
{
    const int d = r->dimension, t = r->degree;
    const size_t most = HB_MOST_DESIGN_UNKNOWNS / d;
    int highest = 1;
    while (highest + 1 < HB_MAX_HARMONIC_DEGREE / 2 &&
           hb_t_design_sizes(d, highest + 1).usual <= most)
        highest++;
    if (t < 1 || t > highest) {
        if (t < 0)
            hb_reject(err, r->place, "a t-design needs a strength");
        else
            hb_reject(err, r->place, "a t-design of strength %d is out of range on S^%d", t, d);
        return hb_hint(err, "give one from 1 to %d", highest);
    }
    const hb_design_sizes sizes = hb_t_design_sizes(d, t);
    if (r->count == 0)
        r->count = sizes.usual;
    if (r->count < sizes.least)
        hb_reject(err, r->place, "no %d-design on S^%d has %zu points: it takes at least %.0f", t,
                  d, r->count, sizes.least);
    else if (r->count < sizes.balanced && r->count * d > MOST_OVERDETERMINED_UNKNOWNS)
        hb_reject(err, r->place, "%zu points are too few to search for a %d-design on S^%d",
                  r->count, t, d);
    else if (r->count > most)
        hb_reject(err, r->place, "a t-design of %zu points passes the limit of %zu on S^%d",
                  r->count, most, d);
    else
        return HB_OK;
    return hb_hint(err, "leave the count out, to get %.0f points", sizes.usual);
}

hb_status hb_sphere_complete(const hb_sphere_family *family, hb_sphere_request *request,
                             hb_error *err)
{
    HB_TRY(hb_sphere_check_dimension(request->dimension, request->place, err));
    if (family->S2_only && request->dimension != 2) {
        hb_reject(err, request->place, "\"%s\" exists only on S^2, but the sphere is S^%d",
                  family->name, request->dimension);
        return hb_hint(err, "\"jittered\" and \"harmonic_ensemble\" work in any dimension");
    }
    if (family->needs == HB_NEEDS_STRENGTH)
        return complete_strength(request, err);
    if (request->count > family->most_points ||
        (request->count == 0 && family->needs == HB_NEEDS_COUNT)) {
        hb_reject(err, request->place, "\"%s\" cannot make %zu points", family->name,
                  request->count);
        return hb_hint(err, "give a count from 1 to %zu", family->most_points);
    }
    return family->needs == HB_NEEDS_DEGREE ? complete_degree(family, request, err) : HB_OK;
}

hb_status hb_sphere_draw(const hb_sphere_family *family, const hb_sphere_request *request,
                         hb_rng *rng, hb_matrix **points, hb_error *err)
{
    hb_sphere_request complete = *request;
    HB_TRY(hb_sphere_complete(family, &complete, err));
    g_autoptr(hb_matrix) drawn = hb_matrix_dense(complete.count, complete.dimension + 1);
    HB_TRY(family->fill(&complete, rng, drawn, err));
    *points = g_steal_pointer(&drawn);
    return HB_OK;
}

hb_sphere_scores hb_sphere_expected(const hb_sphere_family *family,
                                    const hb_sphere_request *request, hb_sphere_exponents exponents)
{
    if (!family->means)
        return (hb_sphere_scores){NAN, NAN, NAN, NAN, NAN};
    const int d = request->dimension;
    hb_sphere_case c = {d, request->degree, request->count, 2 * exponents.sobolev - d,
                        exponents.riesz};
    const hb_sphere_means means = family->means(c);
    c.p = 1;
    return (hb_sphere_scores){
        .wce2 = means.wce2,
        .cap_discrepancy = hb_cap_discrepancy(d, family->means(c).wce2),
        .riesz_energy = request->count > 1 ? means.riesz_energy : 0,
        .log_energy = means.log_energy,
        .separation = NAN,
    };
}
