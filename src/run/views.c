/* The flat coefficients are, in order: the trend's, those of the prior's flat directions that the
 * trend does not already span, and the covariates'. */
#include <cblas.h>
#include <math.h>
#include <string.h>

#include "base/random.h"
#include "run/setup.h"

typedef struct {
    size_t trend, field; /* How many are the trend's; how many are directions of the field. */
    double *directions;  /* A block: the latter at the nodes. */
    double *mean;        /* The known mean at the nodes. */
} flats;

static size_t trend_terms(const hb_setup *setup)
{
    const char *mean = hb_config_text(setup->config, "prior.mean");
    if (g_str_equal(mean, "linear"))
        return 1 + (setup->problem->grid ? setup->problem->grid->dimension : 1);
    return g_str_equal(mean, "constant");
}

hb_status hb_setup_mean(const hb_setup *setup, const hb_frame *coordinates, double **values,
                        hb_error *err)
{
    if (trend_terms(setup) == 0 && !g_str_equal(hb_config_text(setup->config, "prior.mean"), "0"))
        return hb_evaluate_field(setup->config, "prior.mean", setup->problem->grid, coordinates,
                                 values, err);
    *values = g_new0(double, coordinates->rows);
    return HB_OK;
}

/* 1, then each coordinate measured from the domain's centre. */
static void fill_trend(const hb_setup *setup, size_t terms, const hb_frame *coordinates,
                       double *block)
{
    const hb_grid *grid = setup->problem->grid;
    for (size_t j = 0; j < terms; j++) {
        const double centre = j == 0 ? 0
                              : grid ? (grid->axes[j - 1].lower + grid->axes[j - 1].upper) / 2
                                     : (setup->unknowns + 1) / 2.0;
        for (size_t i = 0; i < coordinates->rows; i++)
            *block++ = j == 0 ? 1 : coordinates->columns[j - 1].values[i] - centre;
    }
}

static void add_coefficient(hb_result *result, char *name)
{
    result->coefficients =
        g_renew(hb_coefficient, result->coefficients, result->coefficient_count + 1);
    result->coefficients[result->coefficient_count] = (hb_coefficient){0};
    result->coefficients[result->coefficient_count++].name = name;
}

static hb_status find_flats(hb_setup *setup, const hb_frame *nodes, flats *flat, hb_error *err)
{
    hb_problem *problem = setup->problem;
    const size_t size = nodes->rows, offered = flat->trend + problem->prior->flat_count;
    if (offered + setup->data.covariates.count > HB_MAX_FLAT) {
        hb_reject(err, hb_config_place(setup->config, "prior.mean"),
                  "there are %zu flat directions, and the most is %d",
                  offered + setup->data.covariates.count, HB_MAX_FLAT);
        return hb_hint(err, "use fewer covariates, or add a little to the precision's diagonal");
    }
    flat->directions = g_new(double, offered *size + 1);
    fill_trend(setup, flat->trend, nodes, flat->directions);
    cblas_dcopy(problem->prior->flat_count * size, problem->prior->flat, 1,
                flat->directions + flat->trend * size, 1);
    g_autofree double *basis = g_memdup2(flat->directions, (offered * size + 1) * sizeof *basis);
    g_autofree double *R = g_new(double, offered *offered + 1);
    hb_orthonormalise(size, offered, basis, 1e-6, R);
    for (size_t j = 0; j < offered; j++) {
        if (j >= flat->trend && R[j * offered + j] == 0)
            continue;
        memmove(flat->directions + flat->field++ * size, flat->directions + j * size,
                size * sizeof *R);
        problem->flat_log_volume += 2 * log(R[j * offered + j]);
    }
    problem->flat_count = flat->field + setup->data.covariates.count;

    for (size_t j = 0; j < flat->trend; j++)
        add_coefficient(setup->result,
                        j > 0 ? g_strdup_printf("slope in %s", nodes->columns[j - 1].name)
                        : flat->trend > 1 ? g_strdup("level at the centre")
                                          : g_strdup("level"));
    for (size_t j = 0; j < setup->data.covariates.count; j++)
        add_coefficient(setup->result, g_strdup(setup->data.covariates.columns[j].name));
    setup->trend_terms = flat->trend;
    return hb_setup_mean(setup, nodes, &flat->mean, err);
}

/* Completes a view that has its map. Where that only interpolates, `places` are given, and the mean
 * and trend are taken at them: they need not obey the boundary. */
static hb_status fill_view(const hb_setup *setup, const flats *flat, const hb_frame *places,
                           const hb_frame *covariates, hb_view *view, hb_error *err)
{
    const size_t rows = view->map->rows, size = view->map->columns;
    view->flat = g_new0(double, setup->problem->flat_count *rows + 1);
    if (flat->field)
        hb_operator_apply(view->map, false, flat->field, flat->directions, view->flat);
    for (size_t j = 0; covariates && j < covariates->count; j++)
        memcpy(view->flat + (flat->field + j) * rows, covariates->columns[j].values,
               rows * sizeof(double));
    if (places) {
        fill_trend(setup, flat->trend, places, view->flat);
        return hb_setup_mean(setup, places, &view->offset, err);
    }
    view->offset = g_new0(double, rows);
    if (cblas_dasum(size, flat->mean, 1) > 0)
        hb_operator_apply(view->map, false, 1, flat->mean, view->offset);
    return HB_OK;
}

static hb_status fill_measurements(const hb_setup *setup, const flats *flat, const hb_sites *sites,
                                   hb_view *view, hb_error *err)
{
    const bool direct = setup->problem->grid && !hb_config_has(setup->config, "forward");
    return fill_view(setup, flat, direct ? &sites->coordinates : NULL, &sites->covariates, view,
                     err);
}

/* A new measurement has its own error if the table gives one, the noise of its place if that is a
 * formula, and otherwise the data's mean variance. */
static double *new_noise(const hb_setup *setup)
{
    const hb_sites *targets = &setup->targets;
    const double *variances = setup->problem->noise->variances;
    double *noise = g_new(double, targets->count);
    if (hb_config_has(setup->config, "noise.covariance")) {
        g_autoptr(hb_matrix) weights = hb_interpolation_to(setup->data_grid, &targets->coordinates);
        hb_matrix_apply(weights, false, 1, variances, noise);
        return noise;
    }
    const double mean = cblas_dasum(setup->data.count, variances, 1) / setup->data.count;
    for (size_t i = 0; i < targets->count; i++)
        noise[i] = targets->errors ? pow(targets->errors[i], 2) : mean;
    return noise;
}

static hb_status add_predictions(hb_setup *setup, const flats *flat, hb_error *err)
{
    hb_problem *problem = setup->problem;
    const hb_sites *targets = &setup->targets;
    if (hb_targets_in_domain(setup)) {
        hb_view *view = &problem->views[problem->view_count++];
        view->map = hb_operator_new(setup->unknowns, NULL, NULL,
                                    hb_interpolation_to(problem->grid, &targets->coordinates));
        HB_TRY(fill_view(setup, flat, &targets->coordinates, NULL, view, err));
    }
    const char *obstacle = setup->forward_matrix ? "forward.matrix has no rows for new sites"
                           : targets->covariates.count < setup->data.covariates.count
                               ? "the table of output.predict lacks the covariates' columns"
                               : NULL;
    if (obstacle && problem->view_count == 1) {
        hb_reject(err, hb_config_place(setup->config, "output.predict"),
                  "there is nothing to predict: the sites are not places in the field, and %s",
                  obstacle);
        return hb_hint(err, "leave output.predict out");
    }
    if (obstacle) {
        g_ptr_array_add(setup->result->notes,
                        g_strdup_printf("new measurements are not predicted, as %s", obstacle));
        return HB_OK;
    }
    hb_view *view = &problem->views[problem->view_count++];
    view->noise = new_noise(setup);
    HB_TRY(hb_setup_forward(setup, problem->grid, targets, &view->map, err));
    return fill_measurements(setup, flat, targets, view, err);
}

/* The first flat direction that leaves no mark on the data, beyond the earlier ones' and rounding;
 * p if there is none. Rounding is judged against what the map does to white noise. */
static size_t first_unseen(const hb_problem *problem, const flats *flat)
{
    const size_t rows = problem->data.map->rows, size = problem->data.map->columns,
                 p = problem->flat_count;
    g_autofree double *white = g_new(double, size), *image = g_new(double, rows),
                      *R = g_new(double, p *p);
    hb_rng rng = hb_rng_stream(0, HB_STREAM_PROBES, 1);
    hb_rng_normals(&rng, size, white);
    hb_operator_apply(problem->data.map, false, 1, white, image);
    const double gain = cblas_dnrm2(rows, image, 1) / sqrt(size);
    g_autofree double *X = g_memdup2(problem->data.flat, p * rows * sizeof *X);
    hb_orthonormalise(rows, p, X, 1e-9, R);
    size_t j = 0;
    while (j < p &&
           R[j * p + j] > (j < flat->field
                               ? 1e-10 * gain * cblas_dnrm2(size, flat->directions + j * size, 1)
                               : 0))
        j++;
    return j;
}

static hb_status check_identified(const hb_setup *setup, const flats *flat, hb_error *err)
{
    const hb_problem *problem = setup->problem;
    const size_t p = problem->flat_count, rows = problem->data.map->rows;
    if (rows <= p) {
        hb_reject(err, hb_config_place(setup->config, "data.file"),
                  "there are only %zu data for %zu unknown trends, covariates and flat directions",
                  rows, p);
        return hb_hint(err, "add data, or fix the mean with a number in prior.mean");
    }
    const size_t j = p ? first_unseen(problem, flat) : p;
    if (j == p)
        return HB_OK;
    if (j < flat->trend) {
        hb_reject(err, hb_config_place(setup->config, "prior.mean"),
                  "the data say nothing of the trend's %s", setup->result->coefficients[j].name);
        return hb_hint(
            err, "fix the mean with a number or formula in prior.mean, or spread the sites out");
    }
    if (j < flat->field) {
        hb_reject(
            err, hb_config_place(setup->config, "prior.precision"),
            "the prior is flat in a direction that the data cannot see, so there is no posterior");
        return hb_hint(
            err, "add a constant to the precision, as in \"1 + A\" or on a matrix's diagonal");
    }
    hb_reject(err, hb_config_place(setup->config, "data.covariates"),
              "the covariate \"%s\" is zero, or a combination of the field's level or trend and "
              "the covariates before it",
              setup->data.covariates.columns[j - flat->field].name);
    return hb_hint(err, "drop it, or fix the mean with a number in prior.mean");
}

static hb_status fill_views(hb_setup *setup, flats *flat, hb_error *err)
{
    hb_problem *problem = setup->problem;
    hb_frame *nodes = &setup->result->field;
    *nodes = hb_node_frame(problem->grid, setup->unknowns);
    for (size_t d = 0; setup->result->data_in_domain && d < nodes->count; d++) {
        g_free(nodes->columns[d].name);
        nodes->columns[d].name = g_strdup(setup->data.coordinates.columns[d].name);
    }
    HB_TRY(find_flats(setup, nodes, flat, err));
    HB_TRY(fill_measurements(setup, flat, &setup->data, &problem->data, err));
    HB_TRY(check_identified(setup, flat, err));
    problem->views[problem->view_count++].map = hb_operator_new(setup->unknowns, NULL, NULL, NULL);
    HB_TRY(fill_view(setup, flat, NULL, NULL, &problem->views[0], err));
    return setup->targets.count ? add_predictions(setup, flat, err) : HB_OK;
}

hb_status hb_setup_views(hb_setup *setup, hb_error *err)
{
    hb_config *config = setup->config;
    if (!hb_config_has(config, "prior.mean")) {
        const bool mapping = setup->data.table && hb_config_has(config, "data.coordinates") &&
                             !hb_config_has(config, "forward");
        hb_config_resolve(config, "prior.mean", "%s", mapping ? "constant" : "0");
    }
    flats flat = {.trend = trend_terms(setup)};
    const hb_status status = fill_views(setup, &flat, err);
    g_free(flat.directions);
    g_free(flat.mean);
    return status;
}
