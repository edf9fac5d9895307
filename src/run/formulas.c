#include <math.h>

#include "run/columns.h"
#include "run/setup.h"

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

hb_status hb_evaluate_spectrum(hb_config *config, const char *key, const hb_grid *grid,
                               hb_spectrum_rule rule, double **values, hb_error *err)
{
    const hb_value *setting = hb_config_get(config, key);
    g_autoptr(hb_formula) formula = NULL;
    HB_TRY(hb_config_formula(config, key, setting, (const char *[]){"A", NULL}, &formula, err));
    g_autofree double *spectrum = hb_grid_spectrum(grid);
    double *f = *values = g_new(double, grid->size);
    hb_formula_evaluate(formula, grid->size, (const double *[]){spectrum}, f);
    for (size_t k = 0; k < grid->size; k++) {
        const char *rule_text = broken_rule(rule, spectrum[k], f[k]);
        if (!rule_text)
            continue;
        double least = INFINITY, most = 0;
        for (size_t i = 0; i < grid->size; i++) {
            least = fmin(least, spectrum[i]);
            most = fmax(most, spectrum[i]);
        }
        hb_reject(err, setting->place, "%s \"%s\" is %g at A = %.6g, but %s", key, setting->text,
                  isnan(f[k]) ? NAN : f[k], spectrum[k], rule_text);
        return hb_hint(err, "use a formula that holds for all of this grid's A, from %.6g to %.6g",
                       least, most);
    }
    return HB_OK;
}

hb_status hb_evaluate_field(hb_config *config, const char *key, const hb_grid *grid,
                            const hb_frame *coordinates, double **values, hb_error *err)
{
    const hb_value *setting = hb_config_get(config, key);
    const char *names[HB_MAX_DIMENSION + 1] = {0};
    const double *columns[HB_MAX_DIMENSION] = {0};
    for (size_t d = 0; d < coordinates->count; d++) {
        names[d] = grid ? hb_coordinate_names[d] : coordinates->columns[d].name;
        columns[d] = coordinates->columns[d].values;
    }
    g_autoptr(hb_formula) formula = NULL;
    HB_TRY(hb_config_formula(config, key, setting, names, &formula, err));
    *values = g_new(double, coordinates->rows);
    hb_formula_evaluate(formula, coordinates->rows, columns, *values);
    for (size_t i = 0; i < coordinates->rows; i++) {
        if (isfinite((*values)[i]))
            continue;
        g_autoptr(GString) at = g_string_new("");
        for (size_t d = 0; d < coordinates->count; d++)
            g_string_append_printf(at, "%s%s = %.9g", d ? ", " : "", names[d], columns[d][i]);
        hb_reject(err, setting->place, "%s is not finite at %s", key, at->str);
        return hb_hint(
            err, "use a formula that holds over the whole domain, or guard it: x > 0 ? log(x) : 0");
    }
    return HB_OK;
}

/* A covariance f(A) is the matrix f(A) / vol between nodal values. */
hb_status hb_evaluate_variances(hb_config *config, const char *key, const hb_grid *grid,
                                hb_spectrum_rule rule, double **variances, hb_error *err)
{
    HB_TRY(hb_evaluate_spectrum(config, key, grid, rule, variances, err));
    for (double *v = *variances; v < *variances + grid->size; v++)
        *v = (rule == HB_PRECISION ? 1 / fabs(*v) : *v) / grid->volume;
    return HB_OK;
}
