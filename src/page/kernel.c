/* What `hibis kernel` finds, in words. G is the Gram matrix, made symmetric. */
#include <math.h>

#include "page/sections.h"
#include "plot/places.h"

#define SHOW(...) hb_show_fact(text, medium, 17, __VA_ARGS__)

static const char *symmetry_of(const hb_result *result)
{
    return hb_fact_flag(result, "complex") ? "Hermitian" : "symmetric";
}

static char *verdict_on(const hb_result *result)
{
    const char *subject = hb_fact_text(result, "subject"), *symmetry = symmetry_of(result);
    const bool symmetric = hb_fact_flag(result, "symmetric");
    const bool semidefinite = hb_fact_flag(result, "positive_semidefinite");
    if (symmetric && semidefinite)
        return g_strdup_printf("%s is %s and positive semidefinite at these points.", subject,
                               symmetry);
    if (symmetric || semidefinite)
        return g_strdup_printf("%s is no covariance: it is not %s.", subject,
                               symmetric ? "positive semidefinite" : symmetry);
    return g_strdup_printf("%s is no covariance: it is neither %s nor positive semidefinite.",
                           subject, symmetry);
}

static void add_headline(GString *text, const hb_result *result)
{
    g_autofree char *verdict = verdict_on(result);
    g_string_append_printf(text, "%s\n\n", verdict);
}

static void add_opening(GString *page, const hb_result *result)
{
    const bool valid =
        hb_fact_flag(result, "symmetric") && hb_fact_flag(result, "positive_semidefinite");
    g_autofree char *verdict = verdict_on(result);
    hb_page_verdict(page, result, valid, verdict,
                    valid
                        ? "The numbers below are for C₀, that is, at τ = 1."
                        : "A run refuses such a prior, unless it is a kernel that names a repair.");
}

static void add_indefiniteness(GString *text, hb_medium medium, const hb_result *result)
{
    const double positive = hb_fact(result, "positive_norm");
    const double negative = hb_fact(result, "negative_norm"),
                 percent = 100 / hypot(positive, negative);
    SHOW("witness", "c%sGc = %.4g for the unit vector c in witness.csv",
         hb_fact_flag(result, "complex") ? "*" : "'", hb_fact(result, "witness_value"));
    SHOW("Krein split", "G = P - N, with ranks %zu and %zu and norms %.4g and %.4g",
         hb_fact_count(result, "positive_rank"), hb_fact_count(result, "negative_rank"), positive,
         negative);
    SHOW("repairs", "clip changes G by %.3g%%, flip by %.3g%%, shift by %.4g%%", percent * negative,
         2 * percent * negative,
         -percent * hb_fact(result, "min_eigenvalue") * sqrt(hb_fact(result, "points")));
}

static void add_spread(GString *text, hb_medium medium, const hb_result *result)
{
    const hb_axis sd = hb_axis_over_column(hb_result_table(result, "covariance"), "sd");
    if (hb_kernel_sd_varies(result))
        SHOW("sd", "%.4g (root mean square), from %.4g to %.4g", hb_fact(result, "sd"), sd.lower,
             sd.upper);
    else
        SHOW("sd", "%.4g", hb_fact(result, "sd"));
    const double length = hb_fact(result, "correlation_length");
    if (isnan(length))
        SHOW("correlation", "does not fall to 1/e anywhere, from the central point");
    else
        SHOW("correlation", "falls to 1/e at a distance of %.4g from the central point", length);
}

static void add_modes(GString *text, hb_medium medium, const hb_result *result)
{
    const size_t rank = hb_fact_count(result, "positive_rank");
    const size_t needed = hb_fact_count(result, "modes_99");
    const double *eigenvalues = hb_result_column(result, "spectrum", "eigenvalue");
    g_autoptr(GString) values = g_string_new(NULL);
    for (size_t k = 0; k < MIN(rank, 5); k++)
        g_string_append_printf(values, "%s%.4g", k ? ", " : "", eigenvalues[k]);
    SHOW("K-L eigenvalues", "%s%s", values->str, rank > 5 ? ", ..." : "");
    SHOW("modes needed", "%zu for 90%% of the variance, %zu for 99%%",
         hb_fact_count(result, "modes_90"), needed);
    const double *explained = hb_result_column(result, "transform", "explained");
    if (explained && needed - 1 < rank)
        SHOW("signal", "%.4g%% of its energy lies in those %zu", 100 * explained[needed - 1],
             needed);
}

static void add_numbers(GString *text, hb_medium medium, const hb_result *result)
{
    const size_t rank = hb_fact_count(result, "positive_rank");
    g_string_append(text, medium == HB_PAGE ? "<dl>\n" : "");
    SHOW("points", "%zu in %zu-D, each of weight %.4g", hb_fact_count(result, "points"),
         json_array_size(hb_json_at(result->facts, "coordinates")), hb_fact(result, "weight"));
    SHOW("Gram matrix G", "rank %zu, eigenvalues from %.4g to %.4g (rounding: %.1g)",
         rank + hb_fact_count(result, "negative_rank"), hb_fact(result, "min_eigenvalue"),
         hb_fact(result, "max_eigenvalue"), hb_fact(result, "tolerance"));
    if (!hb_fact_flag(result, "symmetric"))
        SHOW("asymmetry", "%.3g, between points %zu and %zu; the rest is about the %s part",
             hb_fact(result, "asymmetry"), hb_fact_count(result, "asymmetry_row"),
             hb_fact_count(result, "asymmetry_column"), symmetry_of(result));
    if (hb_fact_flag(result, "positive_semidefinite"))
        add_spread(text, medium, result);
    else
        add_indefiniteness(text, medium, result);
    if (rank > 0)
        add_modes(text, medium, result);
    g_string_append(text, medium == HB_PAGE ? "</dl>\n" : "");
    hb_show_records(text, medium, result, NULL);
}

const hb_sections hb_kernel_sections = {add_headline, add_opening, hb_figures_kernel, add_numbers,
                                        .numbers_first = true};
