#include <cblas.h>
#include <math.h>
#include <string.h>

#include "domain/harmonics.h"
#include "domain/synthesis.h"
#include "setup/setup.h"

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
                                       "forward.psf",
                                       "forward.rays",
                                       "prior.covariance_matrix",
                                       "prior.precision_matrix",
                                       "prior.differences",
                                       "noise.covariance",
                                       "data.points",
                                       "data.mask",
                                       NULL};
    const char *key = hb_first_given(config, keys);
    if (key) {
        hb_reject(err, hb_config_place(config, key), "%s has no meaning on the sphere", key);
        return hb_hint(
            err, "leave it out; the sphere takes formulas in A for K and the prior, or a kernel");
    }
    if (!hb_prior_is_kernel(config) || !hb_config_has(config, "forward"))
        return HB_OK;
    hb_reject(err, hb_config_place(config, "forward.operator"),
              "on the sphere a forward operator needs a prior in A, not a kernel");
    return hb_hint(err, "give one, such as prior.covariance = \"(10 + A)^(-2)\"");
}

static bool starts_with(const char *name, const char *start)
{
    return g_ascii_strncasecmp(name, start, strlen(start)) == 0;
}

static hb_status check_places(hb_config *config, const hb_sites *sites, hb_error *err)
{
    const hb_frame *places = &sites->coordinates;
    if (places->count == 0)
        return HB_OK;
    const hb_value *names = hb_config_get(config, "data.coordinates");
    if (places->count != 2) {
        hb_value_reject(err, "data.coordinates", names, "the sphere needs two");
        return hb_hint(err, "name the longitude's column and then the latitude's, both in degrees");
    }
    const hb_column *lon = &places->columns[0], *lat = &places->columns[1];
    size_t i = 0;
    while (i < sites->count && fabs(lat->values[i]) <= 90)
        i++;
    if (i < sites->count)
        hb_reject(err, hb_sites_place(sites, i), "the latitude, %s, is %g, past the pole",
                  lat->name, lat->values[i]);
    else if (names && starts_with(lon->name, "lat") && starts_with(lat->name, "lon"))
        hb_value_reject(err, "data.coordinates", names, "that would make %s the longitude",
                        lon->name);
    else
        return HB_OK;
    return hb_hint(
        err, "are the columns swapped? data.coordinates takes the longitude first, in degrees");
}

static hb_status check_settings(hb_setup *setup, hb_error *err)
{
    hb_config *config = setup->config;
    HB_TRY(refuse_what_needs_a_grid(config, err));
    if (hb_config_has(config, "domain.dimension") &&
        hb_config_integer(config, "domain.dimension") != 2) {
        hb_value_reject(err, "domain.dimension", hb_config_get(config, "domain.dimension"),
                        "fields live only on the ordinary sphere, of dimension 2");
        return hb_hint(err, "leave it out; other spheres are for the point sets of hibis design");
    }
    if (hb_config_has(config, "output.predict"))
        HB_TRY(hb_sites_read_targets(config, (const char *[]){"lon", "lat"}, 2,
                                     setup->result->notes, &setup->targets, err));
    HB_TRY(check_places(config, &setup->data, err));
    return check_places(config, &setup->targets, err);
}

int hb_sphere_degree(const hb_setup *setup)
{
    return (int)hb_config_integer(setup->config, "domain.degree");
}

/* The default grid resolves every harmonic, as hb_sphere_analyse needs. */
hb_status hb_setup_sphere(hb_setup *setup, hb_error *err)
{
    hb_config *config = setup->config;
    HB_TRY(check_settings(setup, err));
    const bool harmonics = !hb_prior_is_kernel(config);
    if (harmonics && !hb_config_has(config, "domain.degree"))
        hb_config_resolve(config, "domain.degree", "%d", DEFAULT_DEGREE);
    const int degree = harmonics ? hb_sphere_degree(setup) : 0;
    const int latitudes = MAX(LEAST_LATITUDES, 2 * degree + 2);
    if (!hb_config_has(config, "domain.points"))
        hb_config_resolve(config, "domain.points", "[%d, %d]", 2 * latitudes, latitudes);
    const hb_value *points = hb_config_get(config, "domain.points");
    if (hb_value_count(points) != 2) {
        hb_value_reject(err, "domain.points", points, "the sphere's map needs two numbers");
        return hb_hint(err, "give the longitudes and latitudes, as in [120, 60], or leave it out");
    }
    const hb_grid_axis axes[] = {{HB_PERIODIC, (size_t)hb_value_item(points, 0)->number, -180, 180},
                                 {HB_NEUMANN, (size_t)hb_value_item(points, 1)->number, -90, 90}};
    setup->unknowns = axes[0].points * axes[1].points;
    const double count = hb_harmonic_count(degree),
                 sites = setup->data.count + setup->targets.count;
    const double tables = count * axes[1].points + (2.0 * degree + 1) * axes[0].points;
    HB_TRY(hb_setup_afford(setup, "domain.points",
                           (double)HB_BYTES_A_NODE * setup->unknowns + 32 * tables, "the map",
                           err));
    /* Each site has two views, and learned parameters need a second copy of them. */
    HB_TRY(hb_setup_afford(setup, "domain.degree", 32 * count * sites, "the harmonics at the sites",
                           err));
    setup->problem->grid = hb_grid_new(2, axes);
    return HB_OK;
}

static bool are_the_nodes(const hb_setup *setup, const hb_frame *places)
{
    return places == &setup->nodes || (places == &setup->data.coordinates && setup->data_grid &&
                                       places->rows == setup->unknowns);
}

hb_status hb_sphere_map(const hb_setup *setup, const hb_frame *places, bool forward,
                        hb_operator **map, hb_error *err)
{
    g_autofree double *filter = NULL;
    if (forward && hb_config_has(setup->config, "forward.operator"))
        HB_TRY(hb_evaluate_spectrum(setup, "forward.operator", NULL, HB_ANY_FINITE, &filter, err));
    const int degree = hb_sphere_degree(setup);
    const double entries = (double)places->rows * hb_harmonic_count(degree);
    g_autoptr(hb_operator) harmonics =
        are_the_nodes(setup, places) ? hb_synthesis(degree, setup->problem->grid)
        : !hb_undertake(setup->ledger, "evaluating the harmonics", 8e-9 * entries, 8 * entries)
            ? hb_operator_stand_in(places->rows, hb_harmonic_count(degree))
            : hb_operator_of_matrix(hb_harmonic_matrix(
                  degree, places->rows, places->columns[0].values, places->columns[1].values));
    g_autoptr(hb_operator) K = filter ? hb_operator_diagonal(harmonics->columns, filter)
                                      : hb_operator_identity(harmonics->columns);
    *map = hb_operator_product(harmonics, K);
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

hb_frame hb_sphere_variables(const hb_frame *places)
{
    const double *lat = places->columns[1].values;
    double *lon = g_new(double, places->rows);
    for (size_t i = 0; i < places->rows; i++)
        lon[i] = hb_usual_longitude(places->columns[0].values[i], lat[i]);
    hb_frame variables = {.rows = places->rows};
    hb_frame_add(&variables, "lon", lon);
    hb_frame_add(&variables, "lat", g_memdup2(lat, places->rows * sizeof *lat));
    g_auto(hb_frame) vectors = hb_sphere_vectors(places);
    for (hb_column *c = vectors.columns; c < vectors.columns + vectors.count; c++)
        hb_frame_add(&variables, c->name, g_steal_pointer(&c->values));
    return variables;
}

/* Fejer's first rule, at the colatitudes theta_j = (j + 1/2) pi / n, has the weights
 *     (1 - 2 sum cos(2 k theta_j) / (4 k^2 - 1)) / n,    k = 1 .. n / 2,
 * and is exact below degree n. */
hb_status hb_sphere_analyse(const hb_setup *setup, const double *field, double **coefficients,
                            hb_error *err)
{
    const size_t width = setup->problem->grid->axes[0].points,
                 n = setup->problem->grid->axes[1].points;
    const size_t least = 2 * hb_sphere_degree(setup) + 1;
    if (MIN(width, n) < least) {
        hb_value_reject(
            err, "domain.points", hb_config_get(setup->config, "domain.points"),
            "finding the harmonics of data.truth or prior.mean up to degree %d takes %zu "
            "nodes each way",
            hb_sphere_degree(setup), least);
        return hb_hint(err, "leave domain.points out, or lower domain.degree");
    }
    g_autofree double *weighted = g_new0(double, (width * n));
    for (size_t j = 0; j < n; j++) {
        double weight = 1;
        for (size_t k = 1; k <= n / 2; k++)
            weight -= 2 * cos(k * (2 * j + 1) * G_PI / n) / (4.0 * k * k - 1);
        cblas_daxpy(width, weight / (n * width), field + j * width, 1, weighted + j * width, 1);
    }
    g_autoptr(hb_operator) harmonics = NULL;
    HB_TRY(hb_sphere_map(setup, &setup->nodes, false, &harmonics, err));
    hb_operator_apply(harmonics, true, 1, weighted,
                      *coefficients = g_new(double, harmonics->columns));
    return HB_OK;
}
