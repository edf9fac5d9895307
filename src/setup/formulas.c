#include <gsl/gsl_statistics_double.h>
#include <math.h>

#include "domain/harmonics.h"
#include "setup/columns.h"
#include "setup/setup.h"

/* NULL if a mode with eigenvalue a may have this value. Only the constant mode can be flat. */
static const char *broken_rule(hb_spectrum_rule rule, double a, double value)
{
    switch (rule) {
    case HB_VARIANCE:
        return value >= 0 && (isfinite(value) || a == 0)
                   ? NULL
                   : "a covariance must be finite and not negative";
    case HB_PRECISION:
        return value >= 0 && (isfinite(1 / value) || a == 0) ? NULL
                                                             : "a precision must be positive";
    case HB_POSITIVE:
        return value > 0 && isfinite(value) ? NULL
                                            : "the noise covariance must be finite and positive";
    default:
        return isfinite(value) ? NULL : "an operator must be finite";
    }
}

static size_t mode_count(const hb_setup *setup, const hb_grid *grid)
{
    return setup->on_sphere ? hb_harmonic_count(hb_sphere_degree(setup)) : grid->size;
}

hb_status hb_evaluate_spectrum(const hb_setup *setup, const char *key, const hb_grid *grid,
                               hb_spectrum_rule rule, double **values, hb_error *err)
{
    hb_config *config = setup->config;
    const size_t size = mode_count(setup, grid);
    const hb_value *setting = hb_config_get(config, key);
    g_autoptr(hb_formula) formula = NULL;
    HB_TRY(hb_config_formula(config, key, setting, (const char *[]){"A", NULL}, &formula, err));
    g_autofree double *spectrum =
        setup->on_sphere ? hb_harmonic_spectrum(hb_sphere_degree(setup)) : hb_grid_spectrum(grid);
    double *f = *values = g_new(double, size);
    hb_formula_evaluate(formula, size, (const double *[]){spectrum}, f);
    for (size_t k = 0; k < size; k++) {
        const char *rule_text = broken_rule(rule, spectrum[k], f[k]);
        if (!rule_text)
            continue;
        double least, most;
        gsl_stats_minmax(&least, &most, spectrum, 1, size);
        hb_reject(err, setting->place, "%s \"%s\" is %g at A = %.6g, but %s", key, setting->text,
                  isnan(f[k]) ? NAN : f[k], spectrum[k], rule_text);
        return hb_hint(err,
                       "use a formula that holds for all of this domain's A, from %.6g to %.6g",
                       least, most);
    }
    return HB_OK;
}

/* On a grid, a covariance f(A) is the matrix f(A) / vol between nodal values. */
hb_status hb_evaluate_variances(const hb_setup *setup, const char *key, const hb_grid *grid,
                                hb_spectrum_rule rule, double **values, hb_error *err)
{
    HB_TRY(hb_evaluate_spectrum(setup, key, grid, rule, values, err));
    const double volume = setup->on_sphere ? 1 : grid->volume;
    for (double *v = *values, *end = v + mode_count(setup, grid); v < end; v++)
        *v = (rule == HB_PRECISION ? 1 / fabs(*v) : *v) / volume;
    return HB_OK;
}

/* The variables are x, y and z; `index` without a domain; and on the sphere lon, lat and the unit
 * vector x, y, z. */
hb_status hb_evaluate_field(const hb_setup *setup, const char *key, const hb_frame *places,
                            double **values, hb_error *err)
{
    const hb_value *setting = hb_config_get(setup->config, key);
    g_auto(hb_frame) on_sphere = setup->on_sphere ? hb_sphere_variables(places) : (hb_frame){0};
    const hb_frame *variables = setup->on_sphere ? &on_sphere : places;
    const char *names[6] = {0};
    const double *columns[5] = {0};
    for (size_t d = 0; d < variables->count; d++) {
        names[d] = setup->on_sphere       ? variables->columns[d].name
                   : setup->problem->grid ? hb_coordinate_names[d]
                                          : "index";
        columns[d] = variables->columns[d].values;
    }
    g_autoptr(hb_formula) formula = NULL;
    HB_TRY(hb_config_formula(setup->config, key, setting, names, &formula, err));
    *values = g_new(double, places->rows);
    hb_formula_evaluate(formula, places->rows, columns, *values);
    for (size_t i = 0; i < places->rows; i++) {
        if (isfinite((*values)[i]))
            continue;
        g_autoptr(GString) at = g_string_new("");
        for (size_t d = 0; d < places->count; d++)
            g_string_append_printf(at, "%s%s = %.9g", d ? ", " : "", names[d], columns[d][i]);
        hb_reject(err, setting->place, "%s is not finite at %s", key, at->str);
        return hb_hint(
            err, "use a formula that holds over the whole domain, or guard it: x > 0 ? log(x) : 0");
    }
    return HB_OK;
}
