#include "examine/subject.h"

#include <math.h>

#include "config/settings.h"
#include "domain/filter.h"
#include "kernel/validity.h"
#include "setup/kernel.h"
#include "setup/parameters.h"
#include "setup/parts.h"

static const char KERNEL[] = "prior.kernel";

/* Books the whole examination: a decomposition, then a product and a column of text for each path
 * and mode. Leaves gram.re NULL if a rehearsal skips it. */
static hb_status start_gram(hb_subject *s, hb_error *err)
{
    const double n = s->exam->points.rows, parts = s->exam->is_complex ? 2 : 1;
    const double paths = hb_config_integer(s->setup.config, "output.field_draws");
    HB_TRY(hb_setup_afford(&s->setup, "output.field_draws", 16 * paths * n, "the paths", err));
    const double operations = parts * n * (6 * parts * n * n + (paths + 70) * (12 * n + 5000));
    const size_t size = s->exam->points.rows * s->exam->points.rows;
    if (hb_undertake(s->setup.ledger, "examining the matrix",
                     HB_START_SECONDS + operations / HB_OPERATIONS_A_SECOND,
                     HB_START_BYTES + 8 * parts * n * (4 * n + paths)))
        s->gram = (hb_square){s->exam->points.rows, g_new(double, size),
                              s->exam->is_complex ? g_new(double, size) : NULL};
    return HB_OK;
}

static hb_status from_kernel(hb_subject *s, size_t dimension, hb_error *err)
{
    hb_config *config = s->setup.config;
    bool omits;
    HB_TRY(hb_kernel_omits_length(config, KERNEL, &omits, err));
    omits = omits && !hb_config_has(config, "parameters.length");
    /* A matrix in the kernel fixes the points, and they fix the length: so it is made twice. */
    if (omits)
        hb_config_resolve(config, "parameters.length", "1");
    g_autoptr(hb_kernel) first = NULL, kernel = NULL;
    HB_TRY(hb_kernel_new(config, KERNEL, dimension, false, &first, err));
    const hb_kernel_traits traits = hb_kernel_traits_of(first);
    HB_TRY(hb_subject_place(s, dimension, true, traits.nodes, err));
    HB_TRY(hb_subject_signal(s, err));
    const hb_frame *frame = &s->exam->points;
    if (omits)
        hb_resolve_length(config, frame);
    HB_TRY(hb_kernel_new(config, KERNEL, frame->count, false, &kernel, err));

    const double *axes[HB_MAX_DIMENSION];
    const hb_points points = hb_points_of(frame, 0, frame->rows, axes);
    HB_TRY(hb_kernel_admits(kernel, &points, err));
    s->repair = traits.repair;
    s->exam->is_complex = traits.is_complex;
    HB_TRY(start_gram(s, err));
    if (!s->gram.re)
        return HB_OK;
    hb_kernel_gram(kernel, &points, s->gram.re);
    if (s->gram.im)
        hb_kernel_gram_imaginary(kernel, &points, s->gram.im);
    return hb_kernel_check_finite(kernel, points.count, s->gram.re, err);
}

/* The correlation length comes from the whole grid, which thinning might not resolve. */
static void from_modes(hb_subject *s, const hb_filter *root)
{
    const hb_grid *grid = root->grid;
    g_autofree double *variances = g_new(double, grid->size);
    for (size_t k = 0; k < grid->size; k++)
        variances[k] = root->gains[k] * root->gains[k];
    g_auto(hb_grid_entries) entries = hb_grid_entries_of(grid, variances);
    const size_t n = s->gram.n, centre = s->chosen[s->exam->centre - 1];
    for (size_t j = 0; j < n; j++)
        for (size_t i = j; i < n; i++)
            s->gram.re[j * n + i] = s->gram.re[i * n + j] =
                hb_grid_entry(&entries, s->chosen[i], s->chosen[j]);
    g_autofree double *covariance = g_new(double, grid->size), *sd = g_new(double, grid->size);
    for (size_t i = 0; i < grid->size; i++) {
        covariance[i] = hb_grid_entry(&entries, i, centre);
        sd[i] = sqrt(hb_grid_entry(&entries, i, i));
    }
    s->exam->correlation_length = hb_correlation_length(&s->all, centre, covariance, sd);
}

/* Column j is R R^T times a unit vector. */
static void from_root(hb_subject *s, const hb_operator *R)
{
    g_autofree double *half = g_new(double, R->columns);
    const size_t n = s->gram.n;
    for (size_t j = 0; j < n; j++) {
        g_autofree double *column = hb_unit_vectors(R->rows, s->chosen[j], 1);
        hb_operator_apply(R, true, 1, column, half);
        hb_operator_apply(R, false, 1, half, column);
        for (size_t i = j; i < n; i++)
            s->gram.re[j * n + i] = s->gram.re[i * n + j] = column[s->chosen[i]];
    }
}

/* Any row of the table of priors gives its law. A covariance matrix is taken as it stands, as a
 * kernel is, since what would stop a run is here a finding. */
static hb_status from_law(hb_subject *s, const hb_setting *row, size_t dimension, hb_error *err)
{
    const hb_model *model = s->setup.model;
    HB_TRY(hb_subject_place(s, dimension, false, 0, err));
    HB_TRY(hb_subject_signal(s, err));
    HB_TRY(start_gram(s, err));
    g_assert(s->gram.re); /* Only kernels are rehearsed. */
    if (row->prior == &hb_prior_covariance_matrix) {
        for (size_t n = s->gram.n, at = 0; at < n * n; at++)
            s->gram.re[at] =
                hb_matrix_entry(model->prior.given.matrix, s->chosen[at % n], s->chosen[at / n]);
        return HB_OK;
    }
    HB_TRY(hb_setup_law(&s->setup, err));
    const hb_gaussian *law = model->law;
    if (law->law) {
        hb_reject(err, hb_config_place(s->setup.config, row->key),
                  "%s has no covariance to examine", row->key);
        return hb_hint(err, "examine a kernel, a formula in A or a matrix");
    }
    if (law->flat_count > 0)
        hb_note(s->exam->result->notes,
                "directions in which the prior is flat, and which are left out: %zu",
                law->flat_count);
    if (hb_filter_of(law->root))
        from_modes(s, hb_filter_of(law->root));
    else
        from_root(s, law->root);
    return HB_OK;
}

/* A parameter may be there for a formula that only a run reads. */
static hb_status account_for_parameters(hb_subject *s, hb_error *err)
{
    hb_config *config = s->setup.config;
    g_autoptr(GPtrArray) unused = hb_config_unused(config);
    bool unread = false;
    for (size_t i = 0; i < unused->len; i++) {
        const hb_setting_type type = hb_setting_find(unused->pdata[i])->type;
        unread |= type == HB_SETTING_FORMULA || type == HB_SETTING_FORMULA_OR_PATH ||
                  type == HB_SETTING_KERNEL;
    }
    if (!unread)
        HB_TRY(hb_config_check_parameters_used(config, err));
    g_autofree const char **names = NULL;
    hb_config_learned(config, &names);
    for (const char **name = names; *name; name++) {
        g_autofree char *key = g_strconcat("parameters.", *name, NULL);
        if (!g_ptr_array_find_with_equal_func(unused, key, g_str_equal, NULL))
            hb_note(s->exam->result->notes,
                    "a run would learn %s; here it is its prior's median, %.6g", *name,
                    hb_hyperprior_median(hb_config_hyperprior(config, key)));
    }
    return HB_OK;
}

hb_status hb_subject_read(hb_subject *s, hb_error *err)
{
    const hb_setting *row = hb_chosen_prior(s->setup.config);
    s->exam->subject = row->key;
    if (hb_wants_sphere(s->setup.config)) {
        hb_reject(err, hb_config_place(s->setup.config, "domain.shape"),
                  "hibis kernel does not take the sphere");
        return hb_hint(
            err,
            "a table of unit vectors as data.file, with its three columns as data.coordinates");
    }
    if (hb_config_flag(s->setup.config, "prior.nonnegative")) {
        hb_reject(err, hb_config_place(s->setup.config, "prior.nonnegative"),
                  "prior.nonnegative is set, but hibis kernel examines a Gaussian prior");
        return hb_hint(err, "examine it without, as with --set prior.nonnegative=false");
    }
    size_t dimension;
    HB_TRY(hb_subject_read_data(s, &dimension, err));
    HB_TRY(hb_prior_is_kernel(s->setup.config) ? from_kernel(s, dimension, err)
                                               : from_law(s, row, dimension, err));
    return account_for_parameters(s, err);
}

void hb_subject_clear(hb_subject *s)
{
    hb_frame_clear(&s->exam->points);
    hb_setup_clear(&s->setup);
    hb_frame_clear(&s->all);
    g_free(s->chosen);
    g_free(s->signal);
    hb_square_clear(&s->gram);
}
