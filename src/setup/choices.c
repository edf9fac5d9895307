#include "setup/choices.h"

#include <math.h>

/* The setting's row, and in *index which of its choices is made; the first by default. */
static const hb_setting *choice_of(hb_config *config, const char *key, size_t *index)
{
    const hb_setting *row = hb_setting_find(key);
    const char *word = hb_config_text(config, key);
    for (*index = 0; word && !g_str_equal(row->choices[*index], word);)
        ++*index;
    return row;
}

const hb_domain_type *hb_chosen_shape(hb_config *config)
{
    size_t index;
    const hb_setting *row = choice_of(config, "domain.shape", &index);
    return row->domains[index];
}

const hb_distribution *hb_chosen_distribution(hb_config *config)
{
    size_t index;
    const hb_setting *row = choice_of(config, "noise.distribution", &index);
    return row->distributions[index];
}

const hb_link *hb_chosen_link(hb_config *config)
{
    size_t index;
    const hb_setting *row = choice_of(config, "noise.link", &index);
    return row->links[index];
}

const hb_setting *hb_chosen_map(const hb_config *config)
{
    for (const hb_setting *row = hb_settings; row < hb_settings + hb_setting_count; row++)
        if (row->map && hb_config_has(config, row->key))
            return row;
    return NULL;
}

const hb_setting *hb_chosen_prior(const hb_config *config)
{
    for (const hb_setting *row = hb_settings; row < hb_settings + hb_setting_count; row++)
        if (row->prior && hb_config_has(config, row->key))
            return row;
    return hb_setting_find("prior.kernel");
}

bool hb_wants_sphere(hb_config *config)
{
    return hb_chosen_shape(config) == &hb_domain_sphere;
}

bool hb_prior_is_kernel(const hb_config *config)
{
    return hb_chosen_prior(config)->prior == &hb_prior_kernel;
}

bool hb_prior_is_formula(const hb_config *config)
{
    return hb_chosen_prior(config)->prior->variables == hb_spectral_variables;
}

bool hb_is_file(hb_config *config, const char *key)
{
    return hb_config_has(config, key) && hb_config_is_path(config, key);
}

bool hb_prior_has_files(hb_config *config)
{
    return hb_is_file(config, "prior.mean") || hb_is_file(config, "prior.scale");
}

bool hb_bounds_the_nodes(hb_config *config)
{
    return hb_config_flag(config, "prior.nonnegative") &&
           (hb_chosen_map(config) || !hb_config_has(config, "data.coordinates"));
}

bool hb_prior_is_open(hb_config *config)
{
    static const char *const stating[] = {"prior.kernel", "parameters.length", NULL};
    return hb_prior_is_kernel(config) && !hb_first_given(config, stating) &&
           !hb_config_has(config, "prior.differences") && !hb_bounds_the_nodes(config) &&
           (hb_config_has(config, "data.file") ||
            (!hb_config_has(config, "design") &&
             g_strcmp0(hb_config_text(config, "data.truth"), "prior") != 0));
}

static bool needs_nodes(const hb_value *value)
{
    if (hb_value_member(value, "matrix") || hb_value_member(value, "repair"))
        return true;
    for (size_t i = 0; value && value->items && i < value->items->len; i++)
        if (needs_nodes(hb_value_item(value, i)))
            return true;
    return false;
}

bool hb_kernel_needs_nodes(hb_config *config)
{
    return needs_nodes(hb_config_get(config, "prior.kernel"));
}

bool hb_data_in_domain(const hb_config *config)
{
    const hb_setting *row = hb_chosen_map(config);
    return !row || row->map->siting == HB_BY_PLACE;
}

bool hb_targets_in_domain(const hb_config *config)
{
    return hb_data_in_domain(config) || !hb_config_has(config, "data.coordinates");
}

const char *hb_non_gaussian_key(hb_config *config)
{
    return hb_config_flag(config, "prior.nonnegative")  ? "prior.nonnegative"
           : hb_config_has(config, "prior.differences") ? "prior.differences"
                                                        : NULL;
}

const char *hb_prior_matrix_key(const hb_config *config)
{
    const hb_setting *row = hb_chosen_prior(config);
    return row->type == HB_SETTING_PATH ? row->key : NULL;
}

const char *hb_rays_key(const hb_config *config)
{
    return hb_config_has(config, "forward.rays")           ? "forward.rays"
           : hb_config_has(config, "forward.radon.angles") ? "forward.radon"
                                                           : NULL;
}

const char *hb_own_rows_key(const hb_config *config)
{
    const hb_setting *row = hb_chosen_map(config);
    return hb_rays_key(config)                    ? hb_rays_key(config)
           : row && row->map->siting == HB_BY_ROW ? row->key
                                                  : NULL;
}

/* Whether the setting is a formula in A that fails on a constant, as 1 / A does. */
static bool needs_zero_edges(hb_config *config, const char *key, double least)
{
    g_autoptr(hb_formula) formula = NULL;
    double value = 0;
    if (!hb_config_has(config, key) ||
        hb_config_formula(config, key, hb_config_get(config, key), hb_spectral_variables, &formula,
                          &(hb_error){0}) != HB_OK)
        return false;
    hb_formula_evaluate(formula, NULL, 1, (const double *[]){&value}, &value);
    return !(value > least && value < INFINITY);
}

void hb_default_edges(hb_config *config, bool imaging)
{
    const bool zero = (!imaging && hb_prior_is_formula(config)) ||
                      needs_zero_edges(config, "forward.operator", -INFINITY) ||
                      needs_zero_edges(config, "noise.covariance", 0);
    if (!hb_config_has(config, "domain.boundary"))
        hb_config_resolve_text(config, "domain.boundary", zero ? "dirichlet" : "neumann");
}

hb_status hb_given_formula(hb_config *config, const char *key, const char *const *variables,
                           hb_given *given, hb_error *err)
{
    given->quote = hb_config_quote(config, key);
    return hb_config_formula(config, key, hb_config_get(config, key), variables, &given->formula,
                             err);
}

bool hb_always_wants_likelihood(hb_config *config)
{
    return g_str_equal(hb_config_text(config, "output.log_likelihood"), "always");
}

bool hb_affords_likelihood(hb_config *config, size_t data)
{
    enum { FEW = 4096 };
    return hb_always_wants_likelihood(config) || data <= FEW;
}
