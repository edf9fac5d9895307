#include <math.h>

#include "domain/harmonics.h"
#include "kernel/validity.h"
#include "model/covariance.h"
#include "prior/differences.h"
#include "setup/setup.h"

enum { RANK_SAMPLE = 600 };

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
    hb_kernel_gram(kernel, &points, *gram = g_new(double, (points.count * points.count)));
    return hb_kernel_make_valid(kernel, points.count, *gram, err);
}

/* A smooth kernel shows its whole rank at a sample of the nodes; any other is taken to have full
 * rank. Steps of the golden ratio spread the sample along every axis. */
static hb_status guess_rank(const hb_setup *setup, const hb_kernel *kernel, const hb_frame *nodes,
                            size_t *rank, hb_error *err)
{
    size_t chosen[RANK_SAMPLE];
    for (size_t i = 0; i < RANK_SAMPLE; i++)
        chosen[i] = (size_t)(fmod(i * 0.6180339887498949, 1) * nodes->rows);
    g_auto(hb_frame) sample = {.rows = RANK_SAMPLE};
    hb_frame_gather(&sample, nodes, 0, nodes->count, 0, chosen);
    g_autofree double *gram = NULL;
    HB_TRY(valid_gram(setup, kernel, &sample, &gram, err));
    g_autoptr(hb_matrix) root = hb_matrix_pivoted_root(RANK_SAMPLE, gram);
    *rank = root->columns < 0.9 * RANK_SAMPLE ? MAX(root->columns, 1) : nodes->rows;
    return HB_OK;
}

static hb_status root_at_nodes(const hb_setup *setup, const hb_kernel *kernel, const hb_grid *grid,
                               hb_gaussian **prior, hb_error *err)
{
    g_auto(hb_frame) nodes = hb_node_frame(grid, 0);
    const double *axes[HB_MAX_DIMENSION], n = nodes.rows;
    const hb_points points = hb_points_of(&nodes, 0, nodes.rows, axes);
    HB_TRY(hb_kernel_admits(kernel, &points, err));
    HB_TRY(hb_setup_afford(setup, "domain.points", 32 * n * n, "the kernel's matrix", err));
    const hb_kernel_traits traits = hb_kernel_traits_of(kernel);
    size_t rank = nodes.rows;
    if (setup->ledger && setup->ledger->rehearsal && !traits.nodes && n > 3 * RANK_SAMPLE)
        HB_TRY(guess_rank(setup, kernel, &nodes, &rank, err));
    const double checking = traits.repair ? 5 * n : traits.must_check ? n / 3 : 0;
    const double operations = n * n * (2 * HB_KERNEL_VALUE_COST + 0.6 * rank + checking);
    g_autofree double *gram = NULL;
    if (hb_undertake(setup->ledger, "factorising the kernel at the nodes",
                     operations / HB_OPERATIONS_A_SECOND,
                     8 * n * (n + (traits.repair ? 3 * n : rank)))) {
        HB_TRY(valid_gram(setup, kernel, &nodes, &gram, err));
        *prior = hb_gaussian_from_root(hb_matrix_pivoted_root(nodes.rows, gram));
        return HB_OK;
    }
    *prior = hb_gaussian_stand_in(nodes.rows, rank);
    return HB_OK;
}

/* One that is singular takes ten times as long as is booked, for its eigenvectors. */
static hb_status covariance_prior(const hb_setup *setup, const char *key, hb_gaussian **prior,
                                  hb_error *err)
{
    const double n = setup->unknowns;
    HB_TRY(hb_setup_afford(setup, key, 32 * n * n, "factorising the covariance", err));
    if (hb_undertake(setup->ledger, "factorising the covariance",
                     n * n * (n / 3 + 200) / HB_OPERATIONS_A_SECOND, 8 * n * n))
        return hb_gaussian_from_covariance(setup->prior_matrix, hb_file_of(setup->config, key),
                                           prior, err);
    *prior = hb_gaussian_stand_in(setup->unknowns, setup->unknowns);
    return HB_OK;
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
        return root_at_nodes(setup, kernel, grid, prior, err);
    }
    if ((traits.must_check || traits.is_complex) && !setup->problem->prior) {
        hb_frame some =
            *(hb_config_has(config, "forward") ? &setup->nodes : &setup->data.coordinates);
        const size_t most = MIN(some.rows, 2000);
        /* Fewer points first: a fault costs their eigenvalues, and usually shows at once. */
        some.rows = MIN(most, RANK_SAMPLE);
        if (some.rows < most)
            HB_TRY(valid_gram(setup, kernel, &some, &gram, err));
        g_clear_pointer(&gram, g_free);
        some.rows = most;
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
    if (key)
        return covariance_prior(setup, key, prior, err);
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
