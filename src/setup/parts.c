#include "setup/parts.h"

#include <math.h>

#include "model/fixed_effects.h"
#include "setup/choices.h"
#include "setup/files.h"
#include "setup/kernel.h"
#include "setup/pictures.h"
#include "setup/simulators.h"

hb_status hb_given_symmetric(hb_config *config, const char *key, hb_given *given, hb_error *err)
{
    *given = (hb_given){hb_config_quote(config, key), .file = hb_file_of(config, key)};
    return hb_read_symmetric(config, key, &given->matrix, err);
}

/* The setup takes over the values. */
static void give_values(hb_setup *setup, size_t rows, size_t columns, double *values,
                        hb_given *given)
{
    hb_matrix *matrix = hb_matrix_dense(0, 0);
    g_free(matrix->value);
    matrix->rows = rows, matrix->columns = columns, matrix->value = values;
    g_ptr_array_add(setup->matrices, matrix);
    given->matrix = matrix;
}

static hb_status given_file(hb_setup *setup, const char *key, bool may_be_picture, hb_given *given,
                            hb_error *err)
{
    hb_config *config = setup->config;
    given->file = hb_file_of(config, key);
    if (!may_be_picture)
        return hb_config_matrix(config, hb_config_get(config, key), &given->matrix, err);
    g_auto(hb_image) image = {0};
    HB_TRY(hb_read_picture(config, key, &image, err));
    hb_centre_psf(setup, &image);
    given->is_picture = image.depth;
    give_values(setup, image.height, image.width, g_steal_pointer(&image.values), given);
    return HB_OK;
}

hb_status hb_setup_matrices(hb_setup *setup, hb_error *err)
{
    hb_config *config = setup->config;
    hb_model *model = setup->model;
    HB_TRY(hb_setup_simulator_defaults(setup, err));
    if (hb_config_has(config, "forward.matrix")) {
        HB_TRY(given_file(setup, "forward.matrix", false, &model->map.given, err));
        setup->unknowns = model->map.given.matrix->columns;
    }
    const char *key = hb_prior_matrix_key(config);
    if (!key)
        return HB_OK;
    HB_TRY(hb_given_symmetric(config, key, &model->prior.given, err));
    const size_t rows = model->prior.given.matrix->rows;
    if (setup->unknowns && setup->unknowns != rows) {
        hb_reject(err, hb_config_place(config, key),
                  "%s has %zu rows, but forward.matrix has %zu columns", key, rows,
                  setup->unknowns);
        return hb_hint(
            err, "give forward.matrix a row a datum and a column an unknown; it may be transposed");
    }
    setup->unknowns = rows;
    return HB_OK;
}

hb_status hb_setup_map(hb_setup *setup, hb_error *err)
{
    hb_map *map = &setup->model->map;
    const hb_setting *row = hb_chosen_map(setup->config);
    if (!row)
        return HB_OK;
    map->type = row->map;
    map->given.quote = hb_config_quote(setup->config, row->key);
    if (map->type->open)
        return (map->type == &hb_map_code ? hb_setup_code : hb_setup_diffusion)(setup, err);
    if (row->type == HB_SETTING_PATH && !map->given.matrix)
        return given_file(setup, row->key, true, &map->given, err);
    return map->type->variables
               ? hb_given_formula(setup->config, row->key, map->type->variables, &map->given, err)
               : HB_OK;
}

/* A formula in the coordinates, or a file of values at the nodes. */
static hb_status given_field(hb_setup *setup, const char *key, hb_given *given, hb_error *err)
{
    const hb_domain *domain = setup->model->domain;
    g_auto(GStrv) variables = hb_field_variables(domain);
    if (!hb_config_is_path(setup->config, key))
        return hb_given_formula(setup->config, key, (const char *const *)variables, given, err);
    given->quote = hb_config_quote(setup->config, key);
    g_autofree double *values = NULL;
    HB_TRY(hb_read_field(setup, key, domain, &values, err));
    give_values(setup, 1, domain->nodes.rows, g_steal_pointer(&values), given);
    return HB_OK;
}

static hb_status find_mean(hb_setup *setup, hb_error *err)
{
    hb_config *config = setup->config;
    hb_prior *prior = &setup->model->prior;
    if (!hb_config_has(config, "prior.mean")) {
        const bool mapping = setup->table && hb_config_has(config, "data.coordinates") &&
                             !setup->named_by_design && !hb_chosen_map(config);
        const bool level = mapping || hb_prior_is_kernel(config);
        hb_config_resolve(config, "prior.mean", "%s", level ? "constant" : "0");
    }
    const char *mean = hb_config_text(config, "prior.mean");
    prior->mean.quote = hb_config_quote(config, "prior.mean");
    prior->trend_terms = g_str_equal(mean, "linear") ? 1 + hb_domain_slopes(setup->model->domain)
                                                     : g_str_equal(mean, "constant");
    return prior->trend_terms || g_str_equal(mean, "0")
               ? HB_OK
               : given_field(setup, "prior.mean", &prior->mean, err);
}

/* A kernel that may be invalid is checked once here, for the sake of the message; the solver finds
 * out for itself later. Fewer points come first: a fault costs their eigenvalues, and usually shows
 * at once. */
static hb_status check_kernel(const hb_setup *setup, hb_error *err)
{
    const hb_model *model = setup->model;
    const hb_kernel *kernel = model->law->kernel;
    const hb_kernel_traits traits = kernel ? hb_kernel_traits_of(kernel) : (hb_kernel_traits){0};
    hb_frame some = hb_chosen_map(setup->config) ? model->domain->nodes : model->data.coordinates;
    const size_t all = traits.must_check || traits.is_complex ? some.rows : 0,
                 counts[] = {0, 600, 2000};
    for (size_t k = 1; k < G_N_ELEMENTS(counts) && counts[k - 1] < all; k++) {
        some.rows = MIN(all, counts[k]);
        HB_TRY(hb_prior_check_kernel(kernel, model->domain, &some, err));
    }
    return HB_OK;
}

hb_status hb_setup_law(hb_setup *setup, hb_error *err)
{
    hb_config *config = setup->config;
    hb_model *model = setup->model;
    hb_prior *prior = &model->prior;
    const hb_setting *row = hb_chosen_prior(config);
    prior->type = row->prior;
    if (row->type == HB_SETTING_KERNEL) {
        if (!hb_config_has(config, row->key))
            hb_config_resolve(config, row->key, "{ type = \"matern\"; nu = 1.5; }");
        HB_TRY(hb_kernel_new(config, row->key, hb_domain_embedded_axes(model->domain),
                             hb_wants_sphere(config), &prior->kernel, err));
    } else if (prior->type->variables) {
        HB_TRY(hb_given_formula(config, row->key, prior->type->variables, &prior->given, err));
    } else {
        prior->word = hb_config_text(config, row->key);
    }
    prior->given.quote = hb_config_quote(config, row->key);
    hb_gaussian *law = NULL;
    HB_TRY(hb_model_law(model, &(hb_context){model->domain, .ledger = setup->ledger}, &law, err));
    model->law = law;
    return check_kernel(setup, err);
}

/* It is tried from w = -2^20 to 2^20. Far out, a sound formula may overflow. */
static hb_status find_transform(hb_setup *setup, hb_error *err)
{
    enum { HALF = 160 };
    hb_given *transform = &setup->model->prior.transform;
    HB_TRY(hb_given_formula(setup->config, "prior.transform", (const char *const[]){"w", NULL},
                            transform, err));
    double w[2 * HALF + 1] = {0}, u[G_N_ELEMENTS(w)], least = INFINITY, most = -INFINITY;
    for (int k = 1; k <= HALF; k++)
        w[HALF - k] = -(w[HALF + k] = exp2((k - HALF / 2.0) / 4));
    hb_formula_evaluate(transform->formula, NULL, G_N_ELEMENTS(w), (const double *[]){w}, u);
    for (size_t k = 0; k < G_N_ELEMENTS(w); k++) {
        const bool undefined = !isfinite(u[k]) && fabs(w[k]) <= 1;
        if (undefined || (isfinite(u[k]) && u[k] < most - 1e-9 * (fabs(most) + fabs(least)) &&
                          fabs(w[k]) < 300)) {
            hb_reject_quoted(err, &transform->quote, "that %s at w = %.3g",
                             undefined ? "is not finite" : "falls", w[k]);
            return hb_hint(err, "give a formula that rises for all w, such as \"exp(w)\"; any "
                                "other can go in forward.response");
        }
        least = isfinite(u[k]) ? fmin(least, u[k]) : least;
        most = isfinite(u[k]) ? fmax(most, u[k]) : most;
    }
    setup->transform_is_positive = least >= 0;
    if (most > least)
        return HB_OK;
    hb_reject_quoted(err, &transform->quote, "that does not change with w");
    return hb_hint(err, "give a rising formula in w, such as \"exp(w)\"");
}

hb_status hb_setup_prior(hb_setup *setup, hb_error *err)
{
    hb_model *model = setup->model;
    model->prior.nonnegative = hb_config_flag(setup->config, "prior.nonnegative");
    model->covariates_place = hb_config_place(setup->config, "data.covariates");
    model->data_place = hb_config_place(setup->config, "data.file");
    if (hb_config_has(setup->config, "prior.transform"))
        HB_TRY(find_transform(setup, err));
    HB_TRY(find_mean(setup, err));
    if (hb_config_has(setup->config, "prior.scale"))
        HB_TRY(given_field(setup, "prior.scale", &model->prior.scale, err));
    HB_TRY(hb_setup_law(setup, err));
    return hb_model_find_fixed_effects(model, err);
}
