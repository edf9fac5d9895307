#include "setup/parts.h"

#include "model/fixed_effects.h"
#include "setup/choices.h"
#include "setup/files.h"
#include "setup/kernel.h"
#include "setup/pictures.h"

hb_status hb_given_formula(hb_config *config, const char *key, const char *const *variables,
                           hb_given *given, hb_error *err)
{
    given->quote = hb_config_quote(config, key);
    return hb_config_formula(config, key, hb_config_get(config, key), variables, &given->formula,
                             err);
}

static hb_status given_symmetric(hb_config *config, const char *key, hb_given *given, hb_error *err)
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
    if (hb_config_has(config, "forward.matrix")) {
        HB_TRY(given_file(setup, "forward.matrix", false, &model->map.given, err));
        setup->unknowns = model->map.given.matrix->columns;
    }
    const char *key = hb_prior_matrix_key(config);
    if (!key)
        return HB_OK;
    HB_TRY(given_symmetric(config, key, &model->prior.given, err));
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
        const bool level = (mapping || hb_prior_is_kernel(config)) && !prior->nonnegative;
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

hb_status hb_setup_prior(hb_setup *setup, hb_error *err)
{
    hb_model *model = setup->model;
    model->prior.nonnegative = hb_config_flag(setup->config, "prior.nonnegative");
    model->covariates_place = hb_config_place(setup->config, "data.covariates");
    model->data_place = hb_config_place(setup->config, "data.file");
    HB_TRY(find_mean(setup, err));
    if (hb_config_has(setup->config, "prior.scale"))
        HB_TRY(given_field(setup, "prior.scale", &model->prior.scale, err));
    HB_TRY(hb_setup_law(setup, err));
    return hb_model_find_fixed_effects(model, err);
}

hb_status hb_setup_likelihood(hb_setup *setup, hb_error *err)
{
    hb_config *config = setup->config;
    hb_likelihood *likelihood = &setup->model->likelihood;
    const hb_sites *data = &setup->model->data;
    likelihood->distribution = hb_chosen_distribution(config);
    const char *key = "noise.covariance_matrix";
    if (hb_config_has(config, key)) {
        HB_TRY(given_symmetric(config, key, &likelihood->covariance, err));
        const size_t rows = likelihood->covariance.matrix->rows;
        if (rows == data->listed)
            return HB_OK;
        hb_reject(err, hb_config_place(config, key), "%s has %zu rows, but there are %zu data", key,
                  rows, data->listed);
        return hb_hint(err,
                       "give it a row for each row of the data, those without a value included");
    }
    key = "noise.covariance";
    const hb_grid *grid = setup->data_grid;
    if (!hb_config_has(config, key))
        return HB_OK;
    if (!grid || data->count != grid->size) {
        hb_reject(err, hb_config_place(config, key),
                  "a formula in A needs a datum at every node of a grid, and these data %s",
                  grid ? "have gaps" : "do not lie on one");
        return hb_hint(
            err,
            "leave noise.covariance out for independent noise, or give noise.covariance_matrix");
    }
    likelihood->grid = hb_domain_new(&hb_domain_box, grid, 0);
    return hb_given_formula(config, key, hb_spectral_variables, &likelihood->covariance, err);
}
