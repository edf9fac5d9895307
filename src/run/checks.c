/* The checks of the fit. Each measures one way in which a model can be wrong for its data. Its
 * limit is one that a sound fit seldom passes, and that no number of data brings below a misfit
 * large enough to matter. docs/checks.md has their error rates. */
#include <cblas.h>
#include <gsl/gsl_cdf.h>
#include <math.h>

#include "model/predictor.h"
#include "run/findings.h"
#include "setup/data_checks.h"
#include "summary/gross.h"
#include "summary/residuals.h"

enum { LEAST_FREEDOM = 10, MOST_NAMED = 5, MOST_LISTED = 100 };

typedef struct {
    const hb_job *job;
    size_t count, freedom;
    /* The job's scores, if `held_out`. Else the residuals of the fit, whose
     * variance is only 1 - leverage. */
    const double *z;
    bool held_out, noise_known;
    bool normal; /* Whether the noise is, or is Student's: added to the mean, and of any size. */
    bool even;   /* Whether all have about the same leverage, as on a whole grid. */
    double leverage;     /* Its mean, the share of the data that the fit uses up. */
    const size_t *order; /* Neighbours follow each other. */
    double crowding;     /* Distinct sites for each unknown that they reach through a grid, or 0. */
    size_t reached;      /* Those unknowns. */
} misfit;

typedef struct {
    double value, limit; /* The value is NaN where the check does not apply. */
    GString *cause, *hint;
    GArray *rows; /* Of size_t: the data to look at, if it fails. */
    bool symptom; /* Whether an earlier failure would explain it, and so spare a warning. */
} finding;

static bool is_crowded(const misfit *m)
{
    return m->crowding >= 2;
}

static const char *wider_law(const misfit *m)
{
    const hb_distribution *distribution = m->job->setup.model->likelihood.distribution;
    return distribution == &hb_poisson ? "take noise.distribution = \"negative_binomial\""
           : distribution == &hb_binomial
               ? "name a column of row labels in data.groups, which adds spread"
               : "take another noise.distribution, or add a covariate that the model lacks";
}

static void check_noise(const misfit *m, finding *f)
{
    const hb_precision_prior *prior = &m->job->setup.model->typical->sigma;
    if (!m->normal || m->noise_known || !hb_has_usual_hyperprior(prior))
        return;
    const hb_parameter p = hb_parameter_at(m->job->result, 0);
    f->value = p.q05;
    f->limit = prior->law.b * pow(p.q50 / p.q05, 0.2);
    g_string_printf(f->cause,
                    "noise_sd has collapsed to its lower limit, %.3g, so the field passes through "
                    "every datum: most likely they were computed, smoothed or interpolated",
                    prior->law.b);
    g_string_assign(f->hint, "use the raw measurements, or give the noise's size in noise.sd");
}

/* The leverages add up to the number of unknowns that the data determine. */
static void check_grid(const misfit *m, finding *f)
{
    if (!is_crowded(m) || (m->noise_known && !m->held_out))
        return;
    f->value = fmin(m->leverage * m->count / m->reached, 1);
    f->limit = 0.75;
    g_string_printf(f->cause,
                    "the grid is too coarse for the data: they determine %.0f%% of the %zu "
                    "unknowns that they reach, and any finer detail is taken for noise",
                    100 * f->value, m->reached);
    g_string_printf(f->hint, "double %s until the noise stops falling",
                    m->job->setup.model->domain->resolution.key);
}

static int larger_first(const void *a, const void *b, void *z)
{
    const double first = fabs(((double *)z)[*(const size_t *)a]),
                 second = fabs(((double *)z)[*(const size_t *)b]);
    return (first < second) - (first > second);
}

static void blame_beyond(const misfit *m, double limit, finding *f)
{
    for (size_t i = 0; i < m->count; i++)
        if (fabs(m->z[i]) > limit)
            g_array_append_val(f->rows, i);
    g_array_sort_with_data(f->rows, larger_first, (void *)m->z);
}

static double largest(const misfit *m)
{
    return fabs(m->z[cblas_idamax(m->count, m->z, 1)]);
}

/* Bonferroni's test at 1%, from 4.5 sd on. An outlier swells a noise that is learned, under which
 * t = z sqrt((m - 1) / (m - z^2)) is Student's, m being the degrees of freedom. Among many data one
 * counts if it has a hundredth of the squares, or from 7 sd; but an unblurred scene's own edges
 * reach that. */
static void check_outliers(const misfit *m, finding *f)
{
    if (m->job->misses) /* Student's noise expects them. */
        return;
    const double t = fmax(gsl_cdf_tdist_Qinv(0.005 / m->count, m->freedom - 1.0), 4.5);
    const double rare = m->noise_known ? t : t * sqrt(m->freedom / (m->freedom - 1 + t * t));
    const double spread = hb_residual_spread(m->count, m->z),
                 unit = m->even && !m->held_out ? CLAMP(spread, 0.01, 1) : 1;
    f->value = largest(m) / unit;
    const hb_setup *setup = &m->job->setup;
    const bool sharp = setup->data_picture.height > 1 && !hb_model_is_indirect(setup->model);
    f->limit = fmax(rare, fmin(sqrt(m->count / 100.0), sharp ? INFINITY : 7)) * fmax(spread, 1);
    blame_beyond(m, unit * f->limit, f);
    const bool one = f->rows->len == 1;
    g_string_printf(f->cause, "%u of the %zu data %s far from the %s, by %s%.1f sd: most likely %s",
                    f->rows->len, m->count, one ? "lies" : "lie", m->held_out ? "others" : "fit",
                    one ? "" : "up to ", f->value,
                    m->leverage > 0.9 ? "the field is rougher there than the prior allows"
                    : one             ? "it is a gross error"
                                      : "they are gross errors, or the noise has heavy tails");
    g_string_printf(
        f->hint, "correct or remove a value that is wrong; or %s",
        setup->model->law->law ? "raise domain.points, if a finer grid would follow an edge there"
        : m->normal ? "take noise.distribution = \"student\", or \"lognormal\" for skewed values"
                    : wider_law(m));
}

/* The residuals' covariance is I - H, for the hat matrix H. Where the field is measured directly,
 * that makes neighbours differ; through a forward map it is only bounded by the leverage. */
static void check_pattern(const misfit *m, finding *f)
{
    const hb_model *model = m->job->setup.model;
    f->value = hb_serial_correlation(m->count, m->z, m->order);
    f->limit = fmin(fmax(0.2, 2.8 / sqrt(m->count)) +
                        (hb_model_is_indirect(model) ? m->leverage / (1 - m->leverage) : 0),
                    1);
    g_array_append_vals(f->rows, m->order + hb_worst_run(m->count, m->z, m->order, MOST_NAMED),
                        MOST_NAMED);
    g_string_printf(f->cause,
                    "neighbouring residuals are alike, with a correlation of %.2f: most likely %s",
                    f->value,
                    is_crowded(m) ? "the grid is too coarse, or the prior too smooth"
                    : hb_model_is_indirect(model)
                        ? "the forward model or the edges are wrong, or the noise is correlated"
                        : "the prior is too smooth, or wrong in its mean or at the edges");
    if (is_crowded(m))
        g_string_printf(f->hint, "raise %s; or ", model->domain->resolution.key);
    g_string_append(f->hint, "look at the figure of the residuals, and free the prior where they "
                             "gather: a rougher one, a learned length, or another domain.boundary");
}

/* That of intervals 1.3 times too narrow, or else three standard errors below the nominal one, on
 * the arcsine scale. */
static double least_coverage(double mass, double independent)
{
    const double narrow = erf(gsl_cdf_ugaussian_Qinv((1 - mass) / 2) / 1.3 / G_SQRT2);
    return fmin(narrow, pow(sin(fmax(asin(sqrt(mass)) - 1.5 / sqrt(independent), 0)), 2));
}

static void blame_scales(const misfit *m, const char *size, finding *f)
{
    if (!m->normal && m->leverage > 0.9) {
        g_string_append_printf(f->cause, ": most likely the detail that the prior allows is too %s",
                               size);
        g_string_assign(f->hint, "another prior.kernel, with its length learned");
        return;
    }
    if (!m->normal &&
        !(m->noise_known && m->job->setup.model->likelihood.distribution->dispersed)) {
        g_string_append_printf(f->cause, ": most likely the distribution's spread is too %s", size);
        g_string_assign(
            f->hint,
            g_str_equal(size, "small")
                ? wider_law(m)
                : "check data.exposure and data.trials, or take another noise.distribution");
        return;
    }
    g_string_append_printf(f->cause, ": most likely the %s is too %s",
                           m->noise_known ? "stated noise" : "size allowed to the noise or prior",
                           size);
    g_string_assign(f->hint, m->noise_known
                                 ? "leave noise.sd or noise.sigma out, so that it is learned"
                                 : "leave out the sizes and lengths under noise and prior, so that "
                                   "they are learned");
}

static void check_coverage(const misfit *m, finding *f)
{
    const double mass = hb_fact(m->job->result, "credibility");
    f->value = hb_residual_coverage(m->count, m->z, mass);
    f->limit = least_coverage(mass, m->count);
    blame_beyond(m, 3, f);
    g_string_printf(f->cause, "only %.0f%% of the data lie in their %g%% intervals", 100 * f->value,
                    100 * mass);
    blame_scales(m, "small", f);
}

/* Kolmogorov's distance for |z|, at 0.3%. */
static void check_calibration(const misfit *m, finding *f)
{
    const double mass = hb_worst_mass(m->count, m->z),
                 held = hb_residual_coverage(m->count, m->z, mass);
    f->value = fabs(held - mass);
    f->limit = fmin(fmax(0.15, 1.8 / sqrt(m->count)) + (m->held_out ? 0 : m->leverage), 1);
    blame_beyond(m, 2, f);
    g_string_printf(f->cause, "the %g%% intervals hold %.0f%% of the data", 100 * mass, 100 * held);
    const bool scaled = held < mass || hb_residual_spread(m->count, m->z) < 0.7;
    f->symptom = scaled || pow(largest(m), 2) > m->count / 4.0; /* It has swollen the noise. */
    if (scaled && held > mass && m->job->setup.open_keys && !m->noise_known) {
        g_string_append(f->cause, ": most likely the field is smoother than the default prior");
        g_string_assign(f->hint,
                        "prior.kernel = \"rbf\", if it is a smooth function without noise");
        return;
    }
    if (scaled) {
        blame_scales(m, held < mass ? "small" : "large", f);
        return;
    }
    g_string_append(f->cause, ": most likely some data are much noisier than others, or the field "
                              "much rougher in places");
    g_string_assign(f->hint, m->normal ? "tell instruments apart by noise.by or data.error; take "
                                         "the logarithm of skewed values"
                                       : wider_law(m));
}

static void check_validation(const misfit *m, finding *f)
{
    const hb_result *result = m->job->result;
    const char *by = hb_fact_text(result, "validation.by");
    const double mass = hb_fact(result, "credibility");
    f->value = hb_fact(result, "validation.coverage");
    f->limit = least_coverage(mass, hb_fact(result, "validation.independent"));
    g_string_printf(f->cause,
                    "with its level of %s withheld, a datum lies in its %g%% interval only %.0f%% "
                    "of the time: most likely the levels differ in a way that the model lacks",
                    by, 100 * mass, 100 * f->value);
    g_string_printf(f->hint, "add %s to data.groups, or a covariate that tells the levels apart",
                    by);
}

static const struct check {
    const char *name, *measure;
    void (*find)(const misfit *m, finding *f);
    bool at_least; /* Whether the limit is a lower one. */
} checks[] = {
    {"noise", "5% point of noise_sd", check_noise, .at_least = true},
    {"grid", "share of unknowns determined", .find = check_grid},
    {"outliers", "largest residual, in sds", .find = check_outliers},
    {"pattern", "neighbours' correlation", .find = check_pattern},
    {"coverage", "share within intervals", check_coverage, .at_least = true},
    {"calibration", "worst gap in any coverage", .find = check_calibration},
    {"validation", "coverage of withheld levels", check_validation, .at_least = true},
};

/* By their lines in the data's table or, if there is none, in the result's. */
static void name_rows(const hb_setup *setup, const finding *f, json_t *record)
{
    json_t *lines = hb_json_put(record, "lines", json_array());
    g_autofree char *file = setup->table ? g_path_get_basename(hb_table_place(setup->table, 0).file)
                                         : g_strdup("the result's data.csv");
    for (guint k = 0; k < MIN(f->rows->len, MOST_LISTED); k++) {
        const size_t i = g_array_index(f->rows, size_t, k);
        const long line = setup->table ? hb_datum_place(setup, i).line : (long)i + 2;
        json_array_append_new(lines, json_integer(line));
        if (k == 0)
            g_string_append(f->cause, f->rows->len > 1 ? "; see lines" : "; see line");
        if (k < MOST_NAMED)
            g_string_append_printf(f->cause, "%s %ld", k ? "," : "", line);
    }
    g_string_append_printf(f->cause, "%s of %s", f->rows->len > MOST_NAMED ? " and more" : "",
                           file);
}

static void name_gross_errors(const hb_job *job)
{
    const size_t count = job->setup.model->data.count;
    g_autofree double *misses = hb_robust_misses(count, job->misses);
    const misfit m = {.count = count, .z = misses};
    g_autoptr(GString) note = g_string_new(NULL);
    g_autoptr(GArray) rows = g_array_new(FALSE, FALSE, sizeof(size_t));
    finding f = {.cause = note, .rows = rows};
    blame_beyond(&m, HB_GROSS_SDS, &f);
    if (rows->len == 0)
        return;
    g_string_printf(note,
                    "%u of the %zu data %s far from the others, by %s%.0f sd, and %s little weight",
                    rows->len, m.count, rows->len > 1 ? "lie" : "lies",
                    rows->len > 1 ? "up to " : "", largest(&m), rows->len > 1 ? "have" : "has");
    name_rows(&job->setup, &f,
              hb_fact_set(job->result, "gross_errors",
                          json_pack("{s:I}", "count", (json_int_t)rows->len)));
    hb_note(job->result->notes, "%s", note->str);
}

/* Returns whether it passes, or does not apply. */
static bool run_check(const struct check *check, const misfit *m, bool sound_so_far)
{
    hb_result *result = m->job->result;
    g_autoptr(GString) cause = g_string_new(NULL), hint = g_string_new(NULL);
    g_autoptr(GArray) rows = g_array_new(FALSE, FALSE, sizeof(size_t));
    finding f = {NAN, NAN, cause, hint, .rows = rows};
    check->find(m, &f);
    if (isnan(f.value))
        return true;
    const bool passed = check->at_least ? f.value >= f.limit : f.value <= f.limit;
    g_autofree char *key = g_strconcat("checks.", check->name, NULL);
    json_t *record = hb_fact_set(result, key,
                                 json_pack("{s:s, s:o, s:o, s:b}", "measure", check->measure,
                                           "value", hb_json_real(f.value), "limit",
                                           hb_json_real(f.limit), "passed", passed));
    if (!passed && rows->len)
        name_rows(&m->job->setup, &f, record);
    if (!passed && (sound_so_far || !f.symptom))
        hb_result_warn(result, hint->str, "%s", cause->str);
    return passed;
}

/* How many unknowns stand between the prior and the data; 0 unless more could be asked for, and
 * could fit the data better. */
static size_t count_reached(const hb_setup *setup)
{
    const hb_model *model = setup->model;
    const hb_domain *domain = model->domain;
    const bool direct = !hb_model_is_indirect(model);
    if (!domain->grid || !domain->resolution.key || model->map.type == &hb_map_matrix ||
        model->data.on_nodes || (direct && model->law->kernel) ||
        (setup->truth && (!setup->source_grid || setup->source_grid == domain->grid)))
        return 0;
    if (!direct || !hb_domain_can(domain, HB_BOX))
        return domain->size;
    g_autoptr(hb_operator) weights =
        hb_operator_of_matrix(hb_interpolation_to(domain->grid, &model->data.coordinates));
    g_autofree double *sums = hb_operator_sums(weights, true);
    size_t reached = 0;
    for (size_t j = 0; j < domain->size; j++)
        reached += sums[j] > 0.25;
    return reached;
}

size_t hb_job_freedom(const hb_job *job)
{
    return job->setup.model->data.count - job->setup.model->typical->flat_count;
}

hb_frame hb_data_places(const hb_setup *setup)
{
    const hb_sites *data = &setup->model->data;
    const bool placed = !setup->data_grid && hb_config_has(setup->config, "data.coordinates");
    return placed ? data->coordinates : (hb_frame){.rows = data->count};
}

bool hb_check_fit(const hb_job *job)
{
    const hb_setup *setup = &job->setup;
    const hb_sites *data = &setup->model->data;
    const size_t count = data->count, freedom = hb_job_freedom(job);
    const hb_distribution *distribution = setup->model->likelihood.distribution;
    if (freedom < LEAST_FREEDOM)
        return true;
    if (job->misses)
        name_gross_errors(job);
    const double *residuals = hb_result_column(job->result, "fit", "residual"), *z = job->scores;
    const double kept =
        cblas_dnrm2(count, residuals, 1) / (z ? cblas_dnrm2(count, z, 1) : sqrt(count));

    size_t distinct;
    const hb_frame places = hb_data_places(setup);
    g_autofree size_t *order = hb_order_by_place(&places, &distinct);
    const size_t reached = count_reached(setup);
    const misfit m = {.job = job,
                      .count = count,
                      .freedom = freedom,
                      .z = z ? z : residuals,
                      .held_out = z,
                      .normal = distribution->scale == &hb_link_identity,
                      .even = data->on_nodes && !data->errors && !data->noise_levels &&
                              job->solver->moments && setup->model->map.type != &hb_map_matrix,
                      .noise_known = hb_precision_prior_known(&setup->model->typical->sigma),
                      .leverage = fmax(1 - kept * kept, 0),
                      .order = order,
                      .crowding = reached ? (double)distinct / reached : 0,
                      .reached = reached};
    bool sound = true;
    for (size_t c = 0; c < G_N_ELEMENTS(checks); c++)
        sound &= run_check(&checks[c], &m, sound);
    return sound;
}
