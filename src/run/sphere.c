#include <cblas.h>
#include <math.h>

#include "domain/harmonics.h"
#include "run/setup.h"

enum { DEFAULT_DEGREE = 32, LEAST_LATITUDES = 60 };

bool hb_wants_sphere(hb_config *config)
{
    return g_str_equal(hb_config_text(config, "domain.shape"), "sphere");
}

static hb_status refuse_what_needs_a_grid(hb_config *config, hb_error *err)
{
    static const char *const keys[] = {"domain.lower",
                                       "domain.upper",
                                       "forward.matrix",
                                       "forward.integral",
                                       "prior.covariance_matrix",
                                       "prior.precision_matrix",
                                       "noise.covariance",
                                       "data.points"};
    for (size_t k = 0; k < G_N_ELEMENTS(keys); k++) {
        if (hb_config_has(config, keys[k])) {
            hb_reject(err, hb_config_place(config, keys[k]), "%s has no meaning on the sphere",
                      keys[k]);
            return hb_hint(
                err,
                "leave it out; the sphere takes formulas in A for K and the prior, or a kernel");
        }
    }
    if (!hb_prior_is_kernel(config) || !hb_config_has(config, "forward"))
        return HB_OK;
    hb_reject(err, hb_config_place(config, "forward.operator"),
              "on the sphere a forward operator needs a prior in A, not a kernel");
    return hb_hint(err, "give one, such as prior.covariance = \"(10 + A)^(-2)\"");
}

static hb_status check_places(hb_config *config, const hb_sites *sites, hb_error *err)
{
    const hb_frame *places = &sites->coordinates;
    if (places->count > 0 && places->count != 2) {
        hb_value_reject(err, "data.coordinates", hb_config_get(config, "data.coordinates"),
                        "the sphere needs two");
        return hb_hint(err, "name the longitude's column and then the latitude's, both in degrees");
    }
    for (size_t i = 0; places->count && i < sites->count; i++) {
        if (fabs(places->columns[1].values[i]) > 90) {
            hb_reject(err, hb_sites_place(sites, i), "the latitude, %s, is %g, past the pole",
                      places->columns[1].name, places->columns[1].values[i]);
            return hb_hint(
                err,
                "are the columns swapped? data.coordinates takes the longitude first, in degrees");
        }
    }
    return HB_OK;
}

/* The grid resolves every harmonic, which hb_sphere_analyse relies on. */
hb_status hb_setup_sphere(hb_setup *setup, hb_error *err)
{
    hb_config *config = setup->config;
    HB_TRY(refuse_what_needs_a_grid(config, err));
    if (hb_config_has(config, "output.predict"))
        HB_TRY(
            hb_sites_read_targets(config, (const char *[]){"lon", "lat"}, 2, &setup->targets, err));
    HB_TRY(check_places(config, &setup->data, err));
    HB_TRY(check_places(config, &setup->targets, err));
    const bool harmonics = !hb_prior_is_kernel(config);
    if (harmonics && !hb_config_has(config, "domain.degree"))
        hb_config_resolve(config, "domain.degree", "%d", DEFAULT_DEGREE);
    const int degree = harmonics ? (int)hb_config_integer(config, "domain.degree") : 0;
    if (!hb_config_has(config, "domain.points"))
        hb_config_resolve(config, "domain.points", "[%d, %d]", 2 * MAX(LEAST_LATITUDES, 2 * degree),
                          MAX(LEAST_LATITUDES, 2 * degree));
    const hb_value *points = hb_config_get(config, "domain.points");
    if (hb_value_count(points) != 2) {
        hb_value_reject(err, "domain.points", points, "the sphere's map needs two numbers");
        return hb_hint(err, "give the longitudes and latitudes, as in [120, 60], or leave it out");
    }
    const hb_grid_axis axes[] = {{HB_PERIODIC, (size_t)hb_value_item(points, 0)->number, -180, 180},
                                 {HB_NEUMANN, (size_t)hb_value_item(points, 1)->number, -90, 90}};
    setup->unknowns = axes[0].points * axes[1].points;
    const double rows =
        2.0 * setup->unknowns + 2.0 * setup->data.count + 2.0 * setup->targets.count;
    HB_TRY(hb_setup_afford(setup, harmonics ? "domain.degree" : "domain.points",
                           rows * (8 * hb_harmonic_count(degree) + HB_BYTES_A_NODE), "the map",
                           err));
    setup->problem->grid = hb_grid_new(2, axes);
    return HB_OK;
}

hb_status hb_sphere_map(const hb_setup *setup, const hb_frame *places, bool forward,
                        hb_operator **map, hb_error *err)
{
    g_autofree double *filter = NULL;
    if (forward && hb_config_has(setup->config, "forward.operator"))
        HB_TRY(hb_evaluate_spectrum(setup, "forward.operator", NULL, HB_ANY_FINITE, &filter, err));
    hb_matrix *harmonics =
        hb_harmonic_matrix((int)hb_config_integer(setup->config, "domain.degree"), places->rows,
                           places->columns[0].values, places->columns[1].values);
    for (size_t i = 0; filter && i < harmonics->rows; i++)
        for (size_t k = 0; k < harmonics->columns; k++)
            harmonics->value[i * harmonics->columns + k] *= filter[k];
    *map = hb_operator_new(harmonics->columns, NULL, NULL, harmonics);
    return HB_OK;
}

hb_frame hb_sphere_vectors(const hb_frame *places)
{
    hb_frame vectors = {.rows = places->rows};
    for (int d = 0; d < 3; d++)
        hb_frame_add(&vectors, (char[]){"xyz"[d], '\0'}, g_new(double, places->rows));
    for (size_t i = 0; i < places->rows; i++) {
        double x[3];
        hb_lonlat_to_unit(places->columns[0].values[i], places->columns[1].values[i], x);
        for (int d = 0; d < 3; d++)
            vectors.columns[d].values[i] = x[d];
    }
    return vectors;
}

/* Fejer's first rule, at the colatitudes theta_j = (j + 1/2) pi / n, has the weights
 *     (1 - 2 sum cos(2 k theta_j) / (4 k^2 - 1)) / n,    k = 1 .. n / 2. */
hb_status hb_sphere_analyse(const hb_setup *setup, const double *field, double **coefficients,
                            hb_error *err)
{
    const size_t width = setup->problem->grid->axes[0].points,
                 n = setup->problem->grid->axes[1].points;
    g_autofree double *weighted = g_new0(double, width *n);
    for (size_t j = 0; j < n; j++) {
        double weight = 1;
        for (size_t k = 1; k <= n / 2; k++)
            weight -= 2 * cos(k * (2 * j + 1) * G_PI / n) / (4.0 * k * k - 1);
        cblas_daxpy(width, weight / (n * width), field + j * width, 1, weighted + j * width, 1);
    }
    g_autoptr(hb_operator) harmonics = NULL;
    HB_TRY(hb_sphere_map(setup, &setup->result->field, false, &harmonics, err));
    hb_operator_apply(harmonics, true, 1, weighted,
                      *coefficients = g_new(double, harmonics->columns));
    return HB_OK;
}
