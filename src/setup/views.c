#include <cblas.h>
#include <math.h>
#include <string.h>

#include "model/covariance.h"
#include "setup/setup.h"

static bool has_forward(const hb_setup *setup)
{
    return hb_config_has(setup->config, "forward");
}

static hb_status place_kernel(const hb_setup *setup, const hb_kernel *kernel,
                              const hb_frame *places, hb_view *view, hb_error *err)
{
    view->sites = setup->on_sphere ? hb_sphere_vectors(places) : hb_frame_copy(places);
    view->on_nodes = places == &setup->nodes;
    const double *axes[HB_MAX_DIMENSION];
    const hb_points points = hb_points_of(&view->sites, 0, places->rows, axes);
    return hb_kernel_admits(kernel, &points, err);
}

/* The map to a measurement at `sites` or, if that is NULL, to u itself at `places`. */
static hb_status find_map(const hb_setup *setup, const hb_problem *problem, const hb_sites *sites,
                          const hb_frame *places, hb_view *view, hb_error *err)
{
    const hb_kernel *kernel = problem->prior->kernel;
    const hb_frame *nodes = &setup->nodes;
    /* Data on the grid see the white term of their nodes. */
    const bool shares_white = kernel && sites == &setup->data && setup->data_grid &&
                              !setup->on_sphere && hb_covariance_has_white(kernel, nodes);
    if (kernel && !(sites && has_forward(setup)) && !shares_white) {
        view->map = hb_operator_identity(places->rows);
        return place_kernel(setup, kernel, places, view, err);
    }
    if (setup->on_sphere)
        return hb_sphere_map(setup, places, sites != NULL, &view->map, err);
    if (kernel)
        HB_TRY(place_kernel(setup, kernel, nodes, view, err));
    if (sites)
        return hb_setup_forward(setup, problem->grid, sites, &view->map, err);
    view->map = places == nodes ? hb_operator_identity(nodes->rows)
                                : hb_operator_of_matrix(hb_interpolation_to(problem->grid, places));
    return HB_OK;
}

static hb_status map_mean(const hb_setup *setup, hb_view *view, hb_error *err)
{
    g_autofree double *mean = NULL, *coefficients = NULL;
    HB_TRY(hb_setup_mean(setup, &setup->nodes, &mean, err));
    view->offset = g_new0(double, view->map->rows);
    if (cblas_dasum(setup->unknowns, mean, 1) == 0)
        return HB_OK;
    if (setup->on_sphere)
        HB_TRY(hb_sphere_analyse(setup, mean, &coefficients, err));
    hb_operator_apply(view->map, false, 1, coefficients ? coefficients : mean, view->offset);
    return HB_OK;
}

/* Where no forward operator comes between, the mean and the trend are taken at the places
 * themselves, and so need not obey the boundary. */
static hb_status make_view(const hb_setup *setup, const hb_problem *problem, const hb_sites *sites,
                           const hb_frame *places, hb_view *view, hb_error *err)
{
    HB_TRY(find_map(setup, problem, sites, places, view, err));
    const bool direct = !(sites && has_forward(setup));
    const size_t rows = view->map->rows, first = direct ? setup->trend_terms : 0;
    view->flat = g_new0(double, (problem->flat_count * rows + 1));
    if (setup->direction_count > first)
        hb_operator_apply(view->map, false, setup->direction_count - first,
                          setup->directions + first * view->map->columns,
                          view->flat + first * rows);
    for (size_t j = 0; sites && j < sites->covariates.count; j++)
        memcpy(view->flat + (setup->direction_count + j) * rows,
               sites->covariates.columns[j].values, rows * sizeof(double));
    if (!direct)
        return map_mean(setup, view, err);
    hb_fill_trend(setup, places, view->flat);
    return hb_setup_mean(setup, places, &view->offset, err);
}

hb_status hb_setup_view(const hb_setup *setup, const hb_sites *sites, const hb_frame *places,
                        hb_view *view, hb_error *err)
{
    return make_view(setup, setup->problem, sites, places, view, err);
}

hb_status hb_setup_data_view(const hb_setup *setup, hb_problem *problem, hb_error *err)
{
    HB_TRY(make_view(setup, problem, &setup->data, &setup->data.coordinates, &problem->data, err));
    return hb_check_identified(setup, problem, err);
}

/* A new measurement has its own error if the table gives one, the noise of its place if that is a
 * formula, and otherwise the data's usual variance. */
static double *new_noise(const hb_setup *setup, const hb_problem *problem)
{
    const hb_sites *targets = &setup->targets;
    const double *variances = problem->noise->variances;
    double *noise = g_new(double, targets->count);
    if (hb_config_has(setup->config, "noise.covariance")) {
        g_autoptr(hb_matrix) weights = hb_interpolation_to(setup->data_grid, &targets->coordinates);
        hb_matrix_apply(weights, false, 1, variances, noise);
        return noise;
    }
    const double mean = hb_noise_usual_variance(problem->noise);
    for (size_t i = 0; i < targets->count; i++)
        noise[i] = targets->errors ? pow(targets->errors[i], 2) : mean;
    return noise;
}

static hb_status add_predictions(const hb_setup *setup, hb_problem *problem, hb_error *err)
{
    const hb_sites *targets = &setup->targets;
    if (hb_targets_in_domain(setup))
        HB_TRY(make_view(setup, problem, NULL, &targets->coordinates,
                         &problem->views[problem->view_count++], err));
    const char *own = hb_own_rows_key(setup);
    g_autofree char *obstacle =
        own ? g_strconcat(own, " has no rows for new sites", NULL)
        : targets->covariates.count < setup->data.covariates.count
            ? g_strdup("the table of output.predict lacks the covariates' columns")
            : NULL;
    if (!obstacle) {
        hb_view *view = &problem->views[problem->view_count++];
        view->noise = new_noise(setup, problem);
        return make_view(setup, problem, targets, &targets->coordinates, view, err);
    }
    if (problem->view_count == 1) {
        hb_reject(err, hb_config_place(setup->config, "output.predict"),
                  "there is nothing to predict: the sites are not places in the field, and %s",
                  obstacle);
        return hb_hint(err, "leave output.predict out");
    }
    if (problem == setup->problem)
        hb_note(setup->result->notes, "new measurements are not predicted, as %s", obstacle);
    return HB_OK;
}

hb_status hb_setup_wanted_views(const hb_setup *setup, hb_problem *problem, hb_error *err)
{
    HB_TRY(make_view(setup, problem, NULL, &setup->nodes, &problem->views[problem->view_count++],
                     err));
    if (setup->data.covariates.count && !has_forward(setup) && problem == setup->problem) {
        hb_fact_set(setup->result, "omits_covariates", json_true());
        hb_note(setup->result->notes, "the field leaves out the covariates; the data_ columns of "
                                      "output.predict include them");
    }
    if (setup->targets.count)
        HB_TRY(add_predictions(setup, problem, err));
    /* The fit is otherwise found from the field's mean, which is cheaper. */
    const bool scattered =
        !setup->data_grid && problem->grid &&
        (setup->data_in_domain || hb_config_has(setup->config, "data.coordinates"));
    g_autofree const char **learned = NULL;
    if (hb_config_learned(setup->config, &learned) == 0 && !scattered && !problem->prior->kernel &&
        !setup->on_sphere)
        return HB_OK;
    hb_view *view = &problem->views[problem->view_count++];
    view->is_data = true;
    return make_view(setup, problem, &setup->data, &setup->data.coordinates, view, err);
}
