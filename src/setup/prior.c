#include <math.h>

#include "domain/harmonics.h"
#include "kernel/validity.h"
#include "model/covariance.h"
#include "prior/differences.h"
#include "setup/setup.h"

bool hb_prior_is_kernel(const hb_config *config)
{
    return !hb_prior_matrix_key(config) && !hb_config_has(config, "prior.precision") &&
           !hb_config_has(config, "prior.covariance") &&
           !hb_config_has(config, "prior.differences");
}

const char *hb_non_gaussian_key(hb_config *config)
{
    return hb_config_flag(config, "prior.nonnegative")  ? "prior.nonnegative"
           : hb_config_has(config, "prior.differences") ? "prior.differences"
                                                        : NULL;
}

/* What a prior that is not Gaussian cannot go with. */
static hb_status check_non_gaussian(const hb_setup *setup, const char *key, hb_error *err)
{
    hb_config *config = setup->config;
    const bool nonnegative = hb_config_flag(config, "prior.nonnegative");
    if (setup->on_sphere || (nonnegative && hb_config_has(config, "prior.differences"))) {
        hb_reject(err, hb_config_place(config, key), "%s is not available %s", key,
                  setup->on_sphere ? "on the sphere" : "with prior.differences");
        return hb_hint(err, "leave it out, and give prior.precision as a formula in A");
    }
    if (nonnegative && !g_str_equal(hb_config_text(config, "prior.mean"), "0")) {
        hb_value_reject(err, "prior.mean", hb_config_get(config, "prior.mean"),
                        "under prior.nonnegative it must be 0");
        return hb_hint(err, "leave it out; data.covariates = [\"1\"] gives the data an offset");
    }
    if (g_strcmp0(hb_config_text(config, "data.truth"), "prior") == 0) {
        hb_reject(err, hb_config_place(config, "data.truth"), "a truth cannot be drawn under %s",
                  key);
        return hb_hint(err, "give data.truth a formula or a file");
    }
    return HB_OK;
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
    return hb_config_flag(config, "prior.nonnegative") ||
           needs_nodes(hb_config_get(config, "prior.kernel"));
}

hb_status hb_prior_kernel(hb_config *config, size_t dimension, hb_kernel **kernel, hb_error *err)
{
    if (!hb_config_has(config, "prior.kernel"))
        hb_config_resolve(config, "prior.kernel", "{ type = \"matern\"; nu = 1.5; }");
    return hb_kernel_new(config, "prior.kernel", dimension, hb_wants_sphere(config), kernel, err);
}

/* The kernel's Gram matrix at some places, made valid. The caller frees *gram. */
static hb_status valid_gram(const hb_setup *setup, const hb_kernel *kernel, const hb_frame *places,
                            double **gram, hb_error *err)
{
    g_auto(hb_frame) vectors = setup->on_sphere ? hb_sphere_vectors(places) : (hb_frame){0};
    const double *axes[HB_MAX_DIMENSION];
    const hb_points points = hb_points_of(vectors.count ? &vectors : places, 0, places->rows, axes);
    HB_TRY(hb_kernel_admits(kernel, &points, err));
    HB_TRY(hb_setup_afford(setup, "domain.points", 32 * pow(points.count, 2), "the kernel's matrix",
                           err));
    hb_kernel_gram(kernel, &points, *gram = g_new(double, (points.count * points.count)));
    return hb_kernel_make_valid(kernel, points.count, *gram, err);
}

/* A kernel that is a matrix, is repaired or is held above 0 exists only at the nodes. Any other
 * that may be invalid is checked once here, for the sake of the message; the back end finds out for
 * itself later. */
static hb_status kernel_prior(const hb_setup *setup, const hb_grid *grid, bool as_root,
                              hb_gaussian **prior, hb_error *err)
{
    hb_config *config = setup->config;
    g_autoptr(hb_kernel) kernel = NULL;
    HB_TRY(hb_prior_kernel(config, setup->on_sphere ? 3 : grid->dimension, &kernel, err));
    const hb_kernel_traits traits = hb_kernel_traits_of(kernel);
    g_autofree double *gram = NULL;
    if (as_root || hb_non_gaussian_key(config) || traits.nodes ||
        (traits.must_check && traits.repair != HB_NO_REPAIR)) {
        if (setup->on_sphere) {
            hb_reject(err, hb_config_place(config, "prior.kernel"),
                      "on the sphere a kernel cannot be a matrix, be repaired, or give data.truth");
            return hb_hint(err, "use a formula in A, such as prior.covariance = \"(10 + A)^(-2)\"");
        }
        g_auto(hb_frame) nodes = hb_node_frame(grid, 0);
        HB_TRY(valid_gram(setup, kernel, &nodes, &gram, err));
        *prior = hb_gaussian_from_root(hb_matrix_pivoted_root(nodes.rows, gram));
        return HB_OK;
    }
    if ((traits.must_check || traits.is_complex) && !setup->problem->prior) {
        hb_frame some =
            *(hb_config_has(config, "forward") ? &setup->result->field : &setup->data.coordinates);
        some.rows = MIN(some.rows, 2000);
        HB_TRY(valid_gram(setup, kernel, &some, &gram, err));
    }
    *prior = hb_gaussian_from_kernel(g_steal_pointer(&kernel));
    return HB_OK;
}

static hb_status read_prior(const hb_setup *setup, const hb_grid *grid, bool as_root,
                            hb_gaussian **prior, hb_error *err)
{
    hb_config *config = setup->config;
    const char *key = hb_prior_matrix_key(config);
    const char *non_gaussian = hb_non_gaussian_key(config);
    if (non_gaussian)
        HB_TRY(check_non_gaussian(setup, non_gaussian, err));
    if (hb_config_has(config, "prior.differences")) {
        *prior = hb_differences_prior(
            grid, hb_scale_mixture_named(hb_config_text(config, "prior.differences")));
        return HB_OK;
    }
    if (hb_prior_is_kernel(config))
        return kernel_prior(setup, grid, as_root, prior, err);
    if (hb_config_has(config, "prior.precision_matrix"))
        return hb_gaussian_from_precision(setup->prior_matrix, hb_file_of(config, key), prior, err);
    if (key) {
        HB_TRY(hb_setup_afford(setup, key, 32 * pow(setup->unknowns, 2),
                               "factorising the covariance", err));
        return hb_gaussian_from_covariance(setup->prior_matrix, hb_file_of(config, key), prior,
                                           err);
    }
    const bool precision = hb_config_has(config, "prior.precision");
    g_autofree double *variances = NULL;
    HB_TRY(hb_evaluate_variances(setup, precision ? "prior.precision" : "prior.covariance", grid,
                                 precision ? HB_PRECISION : HB_VARIANCE, &variances, err));
    *prior = setup->on_sphere
                 ? hb_gaussian_independent(hb_harmonic_count(hb_sphere_degree(setup)), variances)
                 : hb_gaussian_from_modes(grid, variances);
    return HB_OK;
}

hb_status hb_setup_prior(const hb_setup *setup, const hb_grid *grid, bool as_root,
                         hb_gaussian **prior, hb_error *err)
{
    HB_TRY(read_prior(setup, grid, as_root, prior, err));
    (*prior)->nonnegative = hb_config_flag(setup->config, "prior.nonnegative");
    return HB_OK;
}

hb_status hb_setup_mean(const hb_setup *setup, const hb_frame *places, double **values,
                        hb_error *err)
{
    if (setup->trend_terms == 0 && !g_str_equal(hb_config_text(setup->config, "prior.mean"), "0"))
        return hb_evaluate_field(setup, "prior.mean", places, values, err);
    *values = g_new0(double, places->rows);
    return HB_OK;
}
