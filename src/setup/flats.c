/* The flat coefficients are, in order: the trend's, those of the prior's flat directions that the
 * trend does not already span, and the covariates'. */
#include <cblas.h>
#include <math.h>
#include <string.h>

#include "base/random.h"
#include "domain/harmonics.h"
#include "setup/setup.h"

void hb_setup_trend(hb_setup *setup)
{
    hb_config *config = setup->config;
    if (!hb_config_has(config, "prior.mean")) {
        const bool mapping = setup->data.table && hb_config_has(config, "data.coordinates") &&
                             !setup->named_by_design && !hb_config_has(config, "forward");
        const bool level =
            (mapping || hb_prior_is_kernel(config)) && !hb_config_flag(config, "prior.nonnegative");
        hb_config_resolve(config, "prior.mean", "%s", level ? "constant" : "0");
    }
    const char *mean = hb_config_text(config, "prior.mean");
    const size_t slopes = setup->on_sphere ? 3 : setup->nodes.count;
    setup->trend_terms = g_str_equal(mean, "linear") ? 1 + slopes : g_str_equal(mean, "constant");
}

/* 1, then each coordinate measured from the domain's centre, or the sphere's. */
void hb_fill_trend(const hb_setup *setup, const hb_frame *places, double *block)
{
    const hb_grid *grid = setup->problem->grid;
    g_auto(hb_frame) vectors =
        setup->on_sphere && setup->trend_terms > 1 ? hb_sphere_vectors(places) : (hb_frame){0};
    for (size_t j = 0; j < setup->trend_terms; j++) {
        const double *x =
            j == 0 ? NULL : (vectors.count ? &vectors : places)->columns[j - 1].values;
        const double centre = !x || vectors.count ? 0
                              : grid ? (grid->axes[j - 1].lower + grid->axes[j - 1].upper) / 2
                                     : (setup->unknowns + 1) / 2.0;
        for (size_t i = 0; i < places->rows; i++)
            *block++ = x ? x[i] - centre : 1;
    }
}

static void add_coefficient(hb_setup *setup, size_t column, char *name)
{
    const size_t j = g_strv_length(setup->coefficient_names);
    setup->coefficient_columns[j] = column;
    setup->coefficient_names[j] = name;
}

/* A term along which the prior is flat anyway is not told apart from w, and has no value. */
static bool is_identified(const hb_gaussian *prior, const double *direction)
{
    double along = 0;
    for (size_t j = 0; j < prior->flat_count; j++)
        along += pow(cblas_ddot(prior->size, prior->flat + j * prior->size, 1, direction, 1), 2);
    return along == 0 || along < (1 - 1e-8) * cblas_ddot(prior->size, direction, 1, direction, 1);
}

static void name_coefficients(hb_setup *setup, size_t size)
{
    const hb_frame *nodes = &setup->nodes, *covariates = &setup->data.covariates;
    setup->coefficient_names = g_new0(char *, setup->problem->flat_count + 1);
    setup->coefficient_columns = g_new(size_t, setup->problem->flat_count);
    for (size_t j = 0; j < setup->trend_terms; j++)
        if (is_identified(setup->problem->prior, setup->directions + j * size))
            add_coefficient(
                setup, j,
                j == 0 ? g_strdup(setup->trend_terms > 1 ? "level at the centre" : "level")
                : setup->on_sphere ? g_strdup_printf("slope in %c", "xyz"[j - 1])
                                   : g_strdup_printf("slope in %s", nodes->columns[j - 1].name));
    for (size_t j = 0; j < covariates->count; j++)
        add_coefficient(setup, setup->direction_count + j, g_strdup(covariates->columns[j].name));
}

/* Among the harmonics, 1 is the first, and x, y and z are the fourth, second and third over sqrt 3.
 */
static void fill_harmonic_trend(size_t terms, size_t size, double *block)
{
    static const size_t harmonic[] = {0, 3, 1, 2};
    for (size_t j = 0; j < MIN(terms, G_N_ELEMENTS(harmonic)); j++)
        block[j * size + harmonic[j]] = j ? 1 / sqrt(3) : 1;
}

hb_status hb_setup_flats(hb_setup *setup, hb_error *err)
{
    hb_problem *problem = setup->problem;
    const hb_gaussian *prior = problem->prior;
    const size_t size = !prior->kernel     ? prior->size
                        : setup->on_sphere ? hb_harmonic_count(1)
                                           : setup->unknowns,
                 trend = setup->trend_terms;
    const size_t offered = trend + prior->flat_count, covariates = setup->data.covariates.count;
    if (offered + covariates > HB_MAX_FLAT) {
        hb_reject(err, hb_config_place(setup->config, "prior.mean"),
                  "there are %zu flat directions, and the most is %d", offered + covariates,
                  HB_MAX_FLAT);
        return hb_hint(err, "use fewer covariates, or add a little to the precision's diagonal");
    }
    double *directions = setup->directions = g_new0(double, (offered * size + 1));
    if (setup->on_sphere) /* Under a kernel too, so that evidences compare. */
        fill_harmonic_trend(trend, size, directions);
    else
        hb_fill_trend(setup, &setup->nodes, directions);
    cblas_dcopy(prior->flat_count * size, prior->flat, 1, directions + trend * size, 1);

    g_autofree double *basis = g_memdup2(directions, (offered * size + 1) * sizeof *basis);
    g_autofree double *R = g_new(double, (offered * offered + 1));
    hb_orthonormalise(size, offered, basis, 1e-6, R);
    for (size_t j = 0; j < offered; j++) {
        if (j >= trend && R[j * offered + j] == 0)
            continue;
        memmove(directions + setup->direction_count++ * size, directions + j * size,
                size * sizeof *R);
        if (R[j * offered + j] != 0) /* Sites can show a slope along an axis of one node. */
            problem->flat_log_volume += 2 * log(R[j * offered + j]);
    }
    problem->flat_count = setup->direction_count + covariates;
    name_coefficients(setup, size);
    return HB_OK;
}

/* What the data's map does to white noise, against which rounding is judged. */
static double gain_of(const hb_operator *map)
{
    g_autofree double *white = g_new(double, map->columns), *image = g_new(double, map->rows);
    hb_rng rng = hb_rng_stream(0, HB_STREAM_PROBES, 1);
    hb_rng_normals(&rng, map->columns, white);
    hb_operator_apply(map, false, 1, white, image);
    return cblas_dnrm2(map->rows, image, 1) / sqrt(map->columns);
}

/* The first flat direction that leaves no mark on the data, beyond the earlier ones' and rounding;
 * p if there is none. */
static size_t first_unseen(const hb_setup *setup, const hb_problem *problem)
{
    const hb_operator *map = problem->data.map;
    const size_t p = problem->flat_count, size = map->columns;
    const bool mapped = !problem->prior->kernel || problem->data.on_nodes;
    const double gain = mapped ? gain_of(map) : 0;
    g_autofree double *X = g_memdup2(problem->data.flat, p * map->rows * sizeof *X),
                      *R = g_new(double, (p * p));
    hb_orthonormalise(map->rows, p, X, 1e-9, R);
    for (size_t j = 0; j < p; j++) {
        const double length = mapped && j < setup->direction_count
                                  ? cblas_dnrm2(size, setup->directions + j * size, 1)
                                  : 0;
        if (R[j * p + j] <= 1e-10 * gain * length)
            return j;
    }
    return p;
}

hb_status hb_check_identified(const hb_setup *setup, const hb_problem *problem, hb_error *err)
{
    const size_t p = problem->flat_count, rows = problem->data.map->rows;
    if (rows <= p) {
        hb_reject(err, hb_config_place(setup->config, "data.file"),
                  "there are only %zu data for %zu unknown trends, covariates and flat directions",
                  rows, p);
        return hb_hint(err, "add data, or fix the mean with a number in prior.mean");
    }
    const size_t j = p ? first_unseen(setup, problem) : p;
    if (j == p)
        return HB_OK;
    if (j < setup->trend_terms) {
        hb_reject(err, hb_config_place(setup->config, "prior.mean"),
                  "the data say nothing of the trend's %s", j ? "slope" : "level");
        return hb_hint(
            err, "fix the mean with a number or formula in prior.mean, or spread the sites out");
    }
    if (j < setup->direction_count) {
        hb_reject(
            err, hb_config_place(setup->config, "prior.precision"),
            "the prior is flat in a direction that the data cannot see, so there is no posterior");
        return hb_hint(
            err, "add a constant to the precision, as in \"1 + A\" or on a matrix's diagonal");
    }
    hb_reject(err, hb_config_place(setup->config, "data.covariates"),
              "the covariate \"%s\" is zero, or a combination of the field's level or trend and "
              "the covariates before it",
              setup->data.covariates.columns[j - setup->direction_count].name);
    return hb_hint(err, "drop it, or fix the mean with a number in prior.mean");
}
