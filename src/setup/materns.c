#include "setup/materns.h"

#include <gsl/gsl_statistics_double.h>
#include <math.h>

#include "setup/choices.h"
#include "setup/hyperpriors.h"
#include "setup/parameters.h"
#include "setup/parts.h"

enum { POLAR = 2 }; /* The axis of a place on the globe that runs through the poles. */

static bool is_global(const hb_setup *setup)
{
    return setup->model->domain->type->embed;
}

static size_t axes_of(const hb_setup *setup)
{
    return hb_domain_embedded_axes(setup->model->domain);
}

/* The user's name for an axis. */
static const char *name_of(const hb_setup *setup, size_t axis)
{
    const hb_column *columns = setup->model->domain->nodes.columns;
    return !is_global(setup) ? columns[axis].name
           : axis > POLAR    ? columns[axis - 1].name
           : axis == POLAR   ? "polar"
                             : "ground";
}

static bool is_time(const hb_setup *setup, size_t axis)
{
    const char *name = name_of(setup, axis);
    size_t column;
    return g_regex_match_simple(
               "^t$|(^|[^a-z])(time|dat[eua]|day|doy|year|month|week|hour|fecha|zeit)", name,
               G_REGEX_CASELESS | G_REGEX_RAW, 0) ||
           (setup->table &&
            hb_table_find(setup->table, name, HB_NOWHERE, &column, &(hb_error){0}) == HB_OK &&
            hb_table_holds_dates(setup->table, column));
}

hb_materns hb_materns_plain(const hb_setup *setup)
{
    hb_materns family = {.scales = 1, .nu = {1.5}};
    size_t ground = SIZE_MAX;
    for (size_t d = 0; d < axes_of(setup); d++) {
        const bool apart = is_global(setup) ? d > POLAR : is_time(setup, d);
        ground = apart ? ground : MIN(ground, d);
        family.leaders[d] = apart ? d : ground;
    }
    return family;
}

size_t hb_materns_stretches(const hb_setup *setup, unsigned sets[HB_MAX_EMBEDDED])
{
    const hb_materns plain = hb_materns_plain(setup);
    size_t count = 0;
    for (size_t d = axes_of(setup); d-- > 0;)
        if (plain.leaders[d] != d && (!is_global(setup) || d == POLAR))
            sets[count++] = 1U << d;
    if (count == 2) /* The first axis alone may be the odd one. */
        sets[count++] = sets[0] | sets[1];
    return count;
}

static const char *fraction(double nu)
{
    return nu < 1 ? "1/2" : nu < 2 ? "3/2" : "5/2";
}

/* On a grid of d axes, the power of A that stands for a smoothness is whole, so that it is sparse.
 */
static double power_of(const hb_setup *setup, double nu)
{
    return ceil(nu + axes_of(setup) / 2.0);
}

char *hb_materns_describe(const hb_setup *setup, const hb_materns *family)
{
    if (family->scales == 0)
        return family->learns_power
                   ? g_strdup("a precision that is a learned power of A")
                   : g_strdup_printf(family->power > 1 ? "the precision A^%g" : "the precision A",
                                     family->power);
    GString *text = g_string_new("");
    for (size_t s = 0; s < family->scales; s++) {
        g_string_append(text, s                    ? " plus a long Matérn "
                              : family->scales > 1 ? "a short Matérn "
                                                   : "Matérn ");
        if (family->in_laplacian)
            g_string_append_printf(text, "%g",
                                   power_of(setup, family->nu[s]) - axes_of(setup) / 2.0);
        else
            g_string_append(text, fraction(family->nu[s]));
    }
    g_string_append(text, family->in_laplacian ? ", in A" : "");
    const char *joint = ", with a length of its own for ";
    for (size_t d = 1; !family->in_laplacian && d < axes_of(setup); d++) {
        if (family->leaders[d] == d) {
            g_string_append_printf(text, "%s%s", joint,
                                   is_global(setup) && d == POLAR ? "the polar axis"
                                                                  : name_of(setup, d));
            joint = " and ";
        }
    }
    g_string_append(text, family->turned ? ", turned" : "");
    return g_string_free(text, FALSE);
}

/* The diagonal of the box around the places, in the axes that share a length. */
static double extent_of(const hb_setup *setup, const hb_materns *family, const hb_frame *places,
                        size_t leader)
{
    double squares = 0, least, most;
    for (size_t d = 0; d < places->count; d++) {
        gsl_stats_minmax(&least, &most, places->columns[d].values, 1, places->rows);
        if (is_global(setup) && leader <= POLAR ? d <= POLAR : family->leaders[d] == leader)
            squares += (most - least) * (most - least);
    }
    return squares > 0 ? sqrt(squares) : 1;
}

typedef struct {
    hb_setup *setup;
    GHashTable *values; /* From a parameter's name to where the family holds it. */
    bool clashes;       /* With the name of one of the user's. */
} recorder;

static void learn(recorder *r, const char *name, hb_hyperprior law, double *value)
{
    g_autofree char *key = g_strconcat("parameters.", name, NULL);
    if (hb_config_has(r->setup->config, key)) {
        r->clashes |= !g_hash_table_contains(r->values, name);
        return;
    }
    hb_config_resolve_hyperprior(r->setup->config, key, &law);
    g_ptr_array_add(r->setup->open_keys, g_steal_pointer(&key));
    g_hash_table_insert(r->values, g_strdup(name), value);
    if (*value == 0)
        *value = hb_hyperprior_median(law);
}

/* A new name for the length of one scale along an axis, which becomes a parameter. */
static char *learn_length(recorder *r, hb_materns *family, const hb_frame *places, size_t scale,
                          size_t axis)
{
    const size_t leader = family->leaders[axis];
    const char *name = name_of(r->setup, leader);
    const bool plain = g_regex_match_simple("^[A-Za-z0-9_]{1,20}$", name, G_REGEX_RAW, 0);
    char *length = g_strconcat(scale ? "long_length" : "length", leader ? "_" : NULL,
                               plain ? name : (char[]){"xyzt"[leader], '\0'}, NULL);
    const double share = family->scales == 1 ? 1.0 / 5 : scale ? 1.0 / 3 : 1.0 / 30;
    learn(r, length,
          (hb_hyperprior){HB_LOGNORMAL, log(share * extent_of(r->setup, family, places, leader)),
                          family->scales == 1 ? 1.5 : 2},
          &family->lengths[scale][leader]);
    return length;
}

static void append_kernel(recorder *r, hb_materns *family, const hb_frame *places, size_t scale,
                          GString *text)
{
    bool alike = true;
    for (size_t d = 0; d < places->count; d++)
        alike &= family->leaders[d] == 0;
    g_string_append_printf(text, "%s{ type = \"matern\"; nu = %g; length = ", scale ? ", " : "",
                           family->nu[scale]);
    for (size_t d = 0; d < (alike ? 1 : places->count); d++) {
        g_autofree char *length = learn_length(r, family, places, scale, d);
        g_string_append_printf(text, "%s\"%s\"", alike ? "" : d ? ", " : "[", length);
    }
    g_string_append_printf(text, "%s;%s%s }", alike ? "" : "]",
                           family->turned ? " angle = \"angle\";" : "",
                           scale ? " weight = \"long_weight\";" : "");
}

/* The Matern spectrum, l^d (1 + l^2 A / 2 nu)^-(nu + d / 2). */
static void append_spectrum(recorder *r, hb_materns *family, const hb_frame *places, size_t scale,
                            GString *text)
{
    g_autofree char *length = learn_length(r, family, places, scale, 0);
    const double power = power_of(r->setup, family->nu[scale]);
    g_string_append_printf(text, "%s%s^%zu * (1 + %s^2 * A / %g)^(-%g)",
                           scale ? " + long_weight * " : "", length, places->count, length,
                           2 * power - places->count, power);
}

/* A is taken in steps of the grid, so that tau hardly depends on the power. The median power is
 * not whole, or the typical problem would pass for a sparse one.
 *
 * A learned power has the factor exp(A h^2 / 6). At wavenumber k, a pixel's average keeps about
 * exp(-(k h)^2 / 12) of the scene's variance, and A falls short of k^2 by as much again. Without
 * it, noise passes for the finest detail. */
static void append_power(recorder *r, hb_materns *family, GString *text)
{
    const double unit = pow(hb_grid_step(r->setup->model->domain->grid->axes), -2);
    if (family->learns_power) {
        learn(r, "smoothness", (hb_hyperprior){HB_LOGNORMAL, 0.2, 0.7}, &family->power);
        g_string_append_printf(text, "(A / %.6g)^smoothness * exp(A / %.6g)", unit, 6 * unit);
    } else if (family->power > 1) {
        g_string_append_printf(text, "(A / %.6g)^%g", unit, family->power);
    } else {
        g_string_append(text, "A");
    }
}

static void record(recorder *r, hb_materns *family)
{
    hb_config *config = r->setup->config;
    const hb_model *model = r->setup->model;
    g_auto(hb_frame) places =
        hb_domain_embed(model->domain, hb_data_in_domain(config) ? &model->data.coordinates
                                                                 : &model->domain->nodes);
    g_autoptr(GString) text = g_string_new("");
    if (family->scales == 0)
        append_power(r, family, text);
    for (size_t s = 0; s < family->scales; s++)
        (family->in_laplacian ? append_spectrum : append_kernel)(r, family, &places, s, text);
    if (family->scales > 1)
        learn(r, "long_weight", (hb_hyperprior){HB_LOGNORMAL, 0, 2.5}, &family->weight);
    if (family->turned)
        learn(r, "angle", (hb_hyperprior){HB_NORMAL, 0, 30}, &family->angle);
    if (family->in_laplacian)
        hb_config_resolve_text(config, family->scales ? "prior.covariance" : "prior.precision",
                               text->str);
    else
        hb_config_resolve(config, "prior.kernel", family->scales > 1 ? "{ sum = (%s); }" : "%s",
                          text->str);
}

hb_status hb_setup_materns(hb_setup *setup, hb_materns *family, double *values[HB_MAX_LEARNED],
                           hb_error *err)
{
    hb_config *config = setup->config;
    hb_model *model = setup->model;
    for (guint k = 0; k < setup->open_keys->len; k++)
        hb_config_resolve(config, setup->open_keys->pdata[k], "[]");
    g_ptr_array_set_size(setup->open_keys, 0);
    if (!hb_config_has(config, "prior.tau") && !hb_config_has(config, "prior.delta"))
        g_ptr_array_add(setup->open_keys, g_strdup("prior.tau"));
    g_autoptr(GHashTable) own = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    recorder r = {setup, own};
    record(&r, family);
    if (r.clashes)
        return hb_reject(err, hb_config_place(config, "parameters"),
                         "a parameter has a name that the default prior needs");

    hb_model_forget_prior(model);
    hb_setup_given_hyperpriors(setup);
    HB_TRY(hb_setup_prior(setup, err));
    HB_TRY(hb_model_complete(model, setup->ledger, err));
    HB_TRY(hb_setup_learned(setup, err));
    HB_TRY(hb_setup_relative_precisions(setup, err));
    for (size_t d = 0; d < HB_MAX_LEARNED; d++) {
        values[d] =
            d < model->learned_count ? g_hash_table_lookup(own, model->learned[d].name) : NULL;
        setup->true_values[HB_PRECISIONS + d] *= values[d] ? NAN : 1;
    }
    return hb_setup_default_hyperpriors(setup, err);
}
