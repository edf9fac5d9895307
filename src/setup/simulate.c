/* Data from data.truth. The truth and the noise have streams of their own and live on the source
 * grid, so runs that differ only in the sampler, or in a grid under the same data.points, see the
 * same measurements. */
#include <cblas.h>
#include <math.h>

#include "base/random.h"
#include "setup/columns.h"
#include "setup/setup.h"

static double known_or(const hb_precision_prior *prior, double otherwise)
{
    return hb_precision_prior_known(prior) ? pow(prior->law.a, 1 / prior->power) : otherwise;
}

static double *normals(const hb_setup *setup, hb_purpose purpose, size_t count, double precision)
{
    hb_rng rng = hb_rng_stream(hb_config_integer(setup->config, "seed"), purpose, 0);
    double *values = g_new(double, count);
    hb_rng_normals(&rng, count, values);
    cblas_dscal(count, 1 / sqrt(precision), values, 1);
    return values;
}

/* At the known delta, or else 1; trends and flat directions are 0. */
static hb_status truth_from_prior(hb_setup *setup, const hb_grid *grid, const hb_frame *nodes,
                                  double **truth, hb_error *err)
{
    g_autoptr(hb_gaussian) own = NULL;
    if (grid != setup->problem->grid || setup->problem->prior->kernel)
        HB_TRY(hb_setup_prior(setup, grid, true, &own, err));
    const hb_gaussian *prior = own ? own : setup->problem->prior;
    setup->true_values[HB_DELTA] = known_or(&setup->problem->delta, 1);
    g_autofree double *xi =
        normals(setup, HB_STREAM_TRUTH, prior->root->columns, setup->true_values[HB_DELTA]);
    g_autofree double *w = g_new(double, nodes->rows);
    g_autoptr(hb_operator) root =
        own ? hb_operator_keep(own->root)
            : hb_operator_product(setup->problem->views[0].map, prior->root);
    hb_operator_apply(root, false, 1, xi, w);
    HB_TRY(hb_setup_mean(setup, nodes, truth, err));
    cblas_daxpy(nodes->rows, 1, w, 1, *truth, 1);
    return HB_OK;
}

static hb_status truth_from_file(const hb_setup *setup, size_t size, double **truth, hb_error *err)
{
    g_autoptr(hb_table) table = NULL;
    HB_TRY(hb_read_table(setup->config, "data.truth", &table, err));
    const size_t rows = hb_table_rows(table), width = hb_table_columns(table);
    const char *points = size > setup->unknowns ? "data.points" : "domain.points";
    if (hb_table_is_plane(table, hb_config_get(setup->config, points))) {
        HB_TRY(hb_table_cells(table, truth, err));
    } else if (rows == size) {
        HB_TRY(hb_table_numbers(table, width - 1, *truth = g_new(double, size), err));
    } else {
        hb_reject(err, hb_file_of(setup->config, "data.truth"),
                  "the truth has %zu rows, but the field has %zu nodes", rows, size);
        return hb_hint(err, "list a value a node, or change %s", points);
    }
    for (size_t i = 0; i < size; i++) {
        if (isnan((*truth)[i])) {
            hb_reject(err, hb_table_place(table, i / (size / rows)),
                      "the truth lacks a value here");
            return hb_hint(err, "give it one at every node");
        }
    }
    return HB_OK;
}

static hb_status find_truth(hb_setup *setup, const hb_grid *grid, double **truth, hb_error *err)
{
    g_auto(hb_frame) nodes = hb_node_frame(grid, setup->unknowns);
    if (setup->picture.depth)
        return hb_truth_from_picture(setup, grid, truth, err);
    if (hb_config_is_path(setup->config, "data.truth"))
        return truth_from_file(setup, nodes.rows, truth, err);
    if (g_str_equal(hb_config_text(setup->config, "data.truth"), "prior"))
        return truth_from_prior(setup, grid, &nodes, truth, err);
    return hb_evaluate_field(setup, "data.truth", &nodes, truth, err);
}

/* K u at the data's sites. Where the model takes u at the sites themselves, so does a formula. */
static hb_status find_signal(hb_setup *setup, const hb_grid *grid, hb_error *err)
{
    const hb_problem *problem = setup->problem;
    const bool formula = !hb_config_is_path(setup->config, "data.truth") &&
                         !g_str_equal(hb_config_text(setup->config, "data.truth"), "prior");
    if (formula && !hb_config_has(setup->config, "forward") &&
        (problem->prior->kernel || setup->on_sphere))
        return hb_evaluate_field(setup, "data.truth", &setup->data.coordinates, &setup->data.values,
                                 err);
    g_autoptr(hb_operator) own = NULL;
    g_autofree double *coefficients = NULL;
    if (grid != problem->grid || problem->prior->kernel)
        HB_TRY(hb_setup_forward(setup, grid, &setup->data, &own, err));
    else if (setup->on_sphere)
        HB_TRY(hb_sphere_analyse(setup, setup->truth, &coefficients, err));
    setup->data.values = g_new(double, setup->data.count);
    hb_operator_apply(own ? own : problem->data.map, false, 1,
                      coefficients ? coefficients : setup->truth, setup->data.values);
    return HB_OK;
}

/* Between source nodes, noise is taken from one of them: averaging would quieten it. */
static hb_status add_noise(hb_setup *setup, const hb_matrix *subsample, hb_error *err)
{
    g_autoptr(hb_noise) finer = NULL;
    if (subsample && !hb_config_has(setup->config, "noise.covariance_matrix"))
        HB_TRY(hb_setup_noise(setup, setup->source_grid, &finer, err));
    const hb_operator *colour = (finer ? finer : setup->problem->noise)->colour;
    g_autofree double *white =
        normals(setup, HB_STREAM_NOISE, colour->rows, setup->true_values[HB_SIGMA]);
    g_autofree double *noise = g_new(double, colour->rows);
    hb_operator_apply(colour, false, 1, white, noise);
    for (size_t i = 0; i < setup->data.count; i++)
        setup->data.values[i] += noise[finer ? hb_row_column(hb_matrix_row(subsample, i), 0) : i];
    return HB_OK;
}

hb_status hb_setup_simulation(hb_setup *setup, hb_error *err)
{
    hb_config *config = setup->config;
    const hb_problem *problem = setup->problem;
    setup->true_values[HB_SIGMA] = hb_config_has(config, "data.sigma")
                                       ? hb_config_real(config, "data.sigma")
                                       : known_or(&problem->sigma, NAN);
    if (isnan(setup->true_values[HB_SIGMA])) {
        hb_reject(err, hb_config_place(config, "data.truth"),
                  "a simulation needs the noise's true precision");
        return hb_hint(err, "add data.sigma, which is 1 / sd^2");
    }
    const hb_grid *grid = setup->source_grid ? setup->source_grid : problem->grid;
    HB_TRY(find_truth(setup, grid, &setup->truth, err));
    HB_TRY(find_signal(setup, grid, err));
    g_autoptr(hb_matrix) subsample =
        grid != problem->grid ? hb_interpolation_to(grid, &setup->data.coordinates) : NULL;
    if (subsample) {
        g_autofree double *fine = setup->truth;
        setup->truth = g_new(double, setup->unknowns);
        g_autoptr(hb_matrix) to_nodes = hb_interpolation_to(grid, &setup->nodes);
        hb_matrix_apply(to_nodes, false, 1, fine, setup->truth);
    }
    return add_noise(setup, subsample, err);
}
