#include "domain/given.h"

#include <gsl/gsl_statistics_double.h>
#include <math.h>

const char *const hb_spectral_variables[] = {"A", NULL};

void hb_given_clear(hb_given *given)
{
    g_clear_pointer(&given->formula, hb_formula_release);
}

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

hb_status hb_given_spectrum(const hb_given *given, const hb_context *context, hb_spectrum_rule rule,
                            double **values, hb_error *err)
{
    const hb_domain *domain = context->domain;
    const hb_quote *quote = &given->quote;
    g_autofree double *spectrum = domain->type->spectrum(domain);
    double *f = *values = g_new(double, domain->size);
    hb_formula_evaluate(given->formula, context->theta, domain->size, (const double *[]){spectrum},
                        f);
    for (size_t k = 0; k < domain->size; k++) {
        const char *rule_text = broken_rule(rule, spectrum[k], f[k]);
        if (!rule_text)
            continue;
        double least, most;
        gsl_stats_minmax(&least, &most, spectrum, 1, domain->size);
        hb_reject(err, quote->place, "%s %s is %g at A = %.6g, but %s", quote->key, quote->value,
                  isnan(f[k]) ? NAN : f[k], spectrum[k], rule_text);
        return hb_hint(err,
                       "use a formula that holds for all of this domain's A, from %.6g to %.6g",
                       least, most);
    }
    return HB_OK;
}

/* On a box, a covariance f(A) is the matrix f(A) / vol between nodal values. */
hb_status hb_given_variances(const hb_given *given, const hb_context *context,
                             hb_spectrum_rule rule, double **values, hb_error *err)
{
    const hb_domain *domain = context->domain;
    HB_TRY(hb_given_spectrum(given, context, rule, values, err));
    const double volume = hb_domain_can(domain, HB_BOX) ? domain->grid->volume : 1;
    for (double *v = *values, *end = v + domain->size; v < end; v++)
        *v = (rule == HB_PRECISION ? 1 / fabs(*v) : *v) / volume;
    return HB_OK;
}

/* The coordinates by their usual names and, on a curved domain, the place in space. */
char **hb_field_variables(const hb_domain *domain)
{
    g_autoptr(GStrvBuilder) names = g_strv_builder_new();
    for (size_t d = 0; d < (domain->grid ? domain->grid->dimension : 1); d++)
        g_strv_builder_add(names, domain->type->coordinates[d]);
    for (size_t d = 0; domain->type->modes && d < hb_domain_slopes(domain); d++)
        g_strv_builder_add(names, (char[]){"xyz"[d], '\0'});
    return g_strv_builder_end(names);
}

/* Past the outer nodes it stays level, whatever the boundary does to the unknown. */
static void interpolate(const hb_matrix *nodal, const hb_domain *domain, const hb_frame *places,
                        double *values)
{
    g_auto(hb_frame) within = hb_frame_copy(places);
    for (size_t d = 0; domain->grid && d < within.count; d++) {
        const hb_grid_axis *axis = &domain->grid->axes[d];
        const double first = hb_grid_node(axis, 0), last = hb_grid_node(axis, axis->points - 1);
        const bool wraps = axis->boundary == HB_PERIODIC;
        const double period = axis->upper - axis->lower;
        for (double *x = within.columns[d].values; x < within.columns[d].values + within.rows; x++)
            *x = wraps ? *x - period * floor((*x - axis->lower) / period) : CLAMP(*x, first, last);
    }
    g_autoptr(hb_operator) weights =
        domain->grid ? hb_operator_of_matrix(hb_interpolation_to(domain->grid, &within))
                     : domain->type->observe(domain, &within);
    hb_operator_apply(weights, false, 1, nodal->value, values);
}

hb_status hb_given_field(const hb_given *given, const hb_context *context, const hb_frame *places,
                         double **values, hb_error *err)
{
    const hb_domain *domain = context->domain;
    if (given->matrix && places == &domain->nodes) {
        *values = g_memdup2(given->matrix->value, places->rows * sizeof **values);
        return HB_OK;
    }
    *values = g_new0(double, places->rows + 1);
    if (given->matrix)
        interpolate(given->matrix, domain, places, *values);
    if (!given->formula)
        return HB_OK;
    const bool curved = domain->type->modes;
    g_auto(hb_frame) usual = curved ? hb_frame_copy(places) : (hb_frame){0};
    g_auto(hb_frame) embedded = curved ? hb_domain_embed(domain, places) : (hb_frame){0};
    if (curved && domain->type->normalise)
        domain->type->normalise(&usual);
    const size_t axes = MIN(places->count, HB_MAX_DIMENSION);
    const double *columns[2 * HB_MAX_DIMENSION] = {0};
    for (size_t d = 0; d < axes + embedded.count; d++)
        columns[d] = d >= axes ? embedded.columns[d - axes].values
                               : (curved ? &usual : places)->columns[d].values;
    hb_formula_evaluate(given->formula, context->theta, places->rows, columns, *values);
    size_t i = 0;
    while (i < places->rows && isfinite((*values)[i]))
        i++;
    if (i == places->rows)
        return HB_OK;
    g_autoptr(GString) at = g_string_new("");
    g_auto(GStrv) names = hb_field_variables(domain);
    for (size_t d = 0; d < axes && names[d]; d++)
        g_string_append_printf(at, "%s%s = %.9g", d ? ", " : "", names[d], columns[d][i]);
    hb_reject(err, given->quote.place, "%s is not finite at %s", given->quote.key, at->str);
    return hb_hint(
        err, "use a formula that holds over the whole domain, or guard it: x > 0 ? log(x) : 0");
}
