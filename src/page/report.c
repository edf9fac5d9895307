#include "page/report.h"

#include <math.h>

#include "page/figures.h"
#include "page/focus.h"
#include "page/page.h"
#include "plot/labels.h"
#include "summary/diagnostics.h"

static void add_number(GString *page, const char *before, double value, double uncertainty)
{
    g_autofree char *number = hb_label_number(value, uncertainty);
    hb_page_add(page, "%s%s", before, number);
}

static void add_count(GString *page, const char *before, size_t count, const char *noun)
{
    g_autofree char *words = hb_label_count(count, noun);
    hb_page_add(page, "%s%s", before, words);
}

static void add_answer(GString *page, const hb_result *result)
{
    g_auto(hb_focus) focus = hb_focus_of(result);
    const hb_frame *field = &focus.result.field;
    const size_t rows = field->rows;
    const hb_axis mean = hb_axis_over(NULL, rows, hb_frame_find(field, "mean"));
    const double *sd = hb_frame_find(field, "sd");
    double typical = 0, area = 0;
    for (size_t i = 0; i < rows; i++) {
        const double cell = result->on_sphere ? cos(field->columns[1].values[i] * G_PI / 180) : 1;
        typical += cell * sd[i];
        area += cell;
    }
    typical /= area;
    const bool varies = mean.lower < mean.upper;
    add_count(page, "Given ", result->observations, "observation");
    add_number(page, varies ? ", the estimated field ranges from " : ", the estimated field is ",
               mean.lower, 10 * typical);
    if (varies)
        add_number(page, " to ", mean.upper, 10 * typical);
    add_number(page, ", give or take ", typical, 0);
    hb_page_add(page, " (one standard deviation%s).",
                result->on_sphere ? ", averaged over the sphere"
                : focus.cropped   ? ", averaged over the extent of the sites"
                : rows > 1        ? ", averaged over its points"
                                  : "");
    if (result->omits_covariates)
        g_string_append(page, " That is the field with every covariate at 0.");
    for (size_t i = 0; i < result->parameter_count; i++) {
        const hb_parameter *p = &result->parameters[i];
        g_autofree char *name = hb_label_parameter(p->name);

        const double spread = fmin(p->sd, p->q50 - p->q05);
        const char *article = i == 0 ? "The " : "the ";
        hb_page_add(page, "%s %s%s is", hb_label_joint(i, result->parameter_count),
                    p->learned ? "" : article, name);
        add_number(page, " ", p->q50, spread);
        add_number(page, i == 0 ? " (90% interval " : " (", p->q05, spread);
        add_number(page, " to ", p->q95, spread);
        hb_page_add(page, ")%s", i + 1 == result->parameter_count ? "." : "");
    }
}

static void add_misses(GString *page, const char *which, double rmse, double coverage,
                       double credibility)
{
    if (isnan(rmse))
        return;
    add_number(page, which, rmse, 0);
    hb_page_add(page, " (root mean square), and %.0f%% lie in their %g%% intervals.",
                100 * coverage, 100 * credibility);
}

/* Says how the draws fare, and returns whether they can be relied on. */
static bool describe_draws(GString *text, const hb_result *result)
{
    if (result->parameter_count == 0) {
        g_string_append(text, "Every hyperparameter is fixed, so none had to be sampled.");
        return true;
    }
    if (g_str_equal(result->method, "exact")) {
        const bool enough = result->chains * result->draws >= HB_LEAST_ESS;
        add_count(text, "The exact sampler made ", result->chains * result->draws,
                  "independent draw");
        g_string_append(text, enough
                                  ? ", so there is no chain that has to converge."
                                  : ", too few to show the posterior well: raise sampler.draws.");
        return enough;
    }
    double rhat = 0, ess = INFINITY;
    for (size_t i = 0; i < result->parameter_count; i++) {
        const hb_parameter *p = &result->parameters[i];
        if (isnan(p->rhat) || isnan(p->ess_bulk)) {
            g_string_append(text, "The chains are too short, or too still, to tell whether they "
                                  "have converged: raise sampler.draws.");
            return false;
        }
        rhat = fmax(rhat, p->rhat);
        ess = fmin(ess, fmin(p->ess_bulk, p->ess_tail));
    }
    const bool mixed = rhat <= HB_MOST_RHAT && ess >= HB_LEAST_ESS;
    hb_page_add(
        text,
        "The sampler has %s: the largest R-hat is %.3f (at most %g is good) and the smallest "
        "effective sample size is %.0f (at least %g is good).",
        mixed ? "mixed well" : "not mixed well enough", rhat, HB_MOST_RHAT, ess, HB_LEAST_ESS);
    return mixed;
}

static void add_verdict(GString *page, const hb_result *result)
{
    g_autoptr(GString) draws = g_string_new(NULL);
    const bool sound = describe_draws(draws, result) && result->warnings->len == 0;
    hb_page_add(page, "<div class=\"%s\">\n<p><strong>%s</strong> ", sound ? "sound" : "doubtful",
                sound ? "The computation can be trusted." : "Treat this answer with care.");
    g_string_append(page, draws->str);
    if (sound)
        g_string_append(page, " Whether the model suits the data is for the residuals to show.");
    else if (result->warnings->len)
        add_count(page, " The run gave ", result->warnings->len, "warning");
    g_string_append(page, result->warnings->len ? ":</p>\n<ul>\n" : "</p>\n");
    for (size_t i = 0; i < result->warnings->len; i++) {
        const hb_warning *warning = &g_array_index(result->warnings, hb_warning, i);
        hb_page_add(page, "<li>%s", warning->cause);
        hb_page_hint(page, warning->hint);
        g_string_append(page, "</li>\n");
    }
    g_string_append(page, result->warnings->len ? "</ul>\n</div>\n" : "</div>\n");
}

static void add_diagnostic(GString *page, double value, int decimals)
{
    g_autofree char *text =
        isfinite(value) ? g_strdup_printf("%.*f", decimals, value) : hb_label_number(value, 0);
    hb_page_add(page, "<td>%s</td>", text);
}

static void add_parameters(GString *page, const hb_result *result)
{
    hb_page_table_begin(page, (const char *[]){"hyperparameter", "mean", "sd", "5%", "50%", "95%",
                                               "MCSE", "bulk ESS", "tail ESS", "R-hat", NULL});
    for (size_t i = 0; i < result->parameter_count; i++) {
        const hb_parameter *p = &result->parameters[i];
        g_autofree char *name = hb_label_parameter(p->name);
        hb_page_row_begin(page, name);
        const double values[] = {p->mean, p->sd, p->q05, p->q50, p->q95};
        for (size_t j = 0; j < G_N_ELEMENTS(values); j++)
            hb_page_number(page, values[j], p->sd);
        hb_page_number(page, p->mcse_mean, 0);
        add_diagnostic(page, p->ess_bulk, 0);
        add_diagnostic(page, p->ess_tail, 0);
        add_diagnostic(page, p->rhat, 3);
    }
    hb_page_table_end(page);
    g_string_append(page,
                    "<p class=\"aside\">MCSE is the Monte Carlo error of the mean. ESS is the "
                    "number of independent draws that the chains are worth. R-hat compares "
                    "the halves of all chains, and is 1 when they agree.</p>\n");
}

static void add_coefficients(GString *page, const hb_result *result)
{
    g_autofree char *lower = g_strdup_printf("%g%%", 50 * (1 - result->credibility));
    g_autofree char *upper = g_strdup_printf("%g%%", 50 * (1 + result->credibility));
    hb_page_table_begin(page, (const char *[]){"coefficient", "mean", "sd", lower, upper, NULL});
    for (size_t i = 0; i < result->coefficient_count; i++) {
        const hb_coefficient *c = &result->coefficients[i];
        hb_page_row_begin(page, c->name);
        const double values[] = {c->mean, c->sd, c->lower, c->upper};
        for (size_t j = 0; j < G_N_ELEMENTS(values); j++)
            hb_page_number(page, values[j], c->sd);
    }
    hb_page_table_end(page);
}

static void add_fact(GString *page, const char *name, double value, double uncertainty)
{
    g_autofree char *number = hb_label_number(value, uncertainty);
    if (!isnan(value))
        hb_page_add(page, "<dt>%s</dt><dd>%s</dd>\n", name, number);
}

static void add_numbers(GString *page, const hb_result *result)
{
    g_string_append(page, "<h2>Numbers</h2>\n");
    if (result->parameter_count)
        add_parameters(page, result);
    if (result->coefficient_count)
        add_coefficients(page, result);
    hb_page_add(page, "<dl>\n<dt>Unknowns</dt><dd>%zu</dd>\n<dt>Observations</dt><dd>%zu</dd>\n",
                result->unknowns, result->observations);
    add_fact(page, "Log evidence", result->log_evidence, 0.1);
    add_fact(page, "Leave-one-out RMS error", result->held_out_rmse, 0);
    if (!isnan(result->held_out_coverage))
        hb_page_add(
            page,
            "<dt>Leave-one-out coverage</dt><dd>%.1f%% of the data lie in the %g%% interval "
            "that the others predict</dd>\n",
            100 * result->held_out_coverage, 100 * result->credibility);
    add_fact(page, "RMS error", result->rmse, 0);
    if (!isnan(result->coverage))
        hb_page_add(page,
                    "<dt>Coverage</dt><dd>the %g%% band holds the truth at %.1f%% of the %s</dd>\n",
                    100 * result->credibility, 100 * result->coverage,
                    result->on_sphere ? "sphere" : "points");
    g_string_append(page, "</dl>\n");
}

static void add_notes(GString *page, const hb_result *result)
{
    g_string_append(page, "<h2>Notes</h2>\n<ul>\n");
    for (size_t i = 0; i < result->notes->len; i++)
        hb_page_add(page, "<li>%s</li>\n", (const char *)result->notes->pdata[i]);
    g_string_append(page, "</ul>\n");
}

static void add_solver(GString *page, const hb_result *result)
{
    hb_page_add(page, "<dl>\n<dt>Sampler</dt><dd>%s", result->method);
    add_count(page, ", ", result->chains, "chain");
    add_count(page, " of ", result->draws, "draw");
    hb_page_add(page, ", seed %" G_GINT64_FORMAT "</dd>\n<dt>Back end</dt><dd>%s", result->seed,
                result->backend);
    if (result->backend_reason)
        hb_page_add(page, ": %s", result->backend_reason);
    g_string_append(page, "</dd>\n</dl>\n");
}

void hb_report_drop_figure_warning(hb_result *result)
{
    for (size_t i = result->warnings->len; i-- > 0;)
        if (g_str_has_prefix(g_array_index(result->warnings, hb_warning, i).cause, HB_NO_FIGURES))
            g_array_remove_index(result->warnings, i);
}

void hb_report_figures(GString *page, hb_result *result, hb_figures *figures, int threads)
{
    hb_error missing;
    hb_page_figures(page, figures, threads, &missing);
    if (missing.status != HB_OK)
        hb_result_warn(result, missing.hint, "%s", missing.cause);
}

hb_status hb_report_end(GString *page, const hb_result *result, const hb_figures *figures,
                        hb_folder *folder, hb_error *err)
{
    if (result->notes->len)
        add_notes(page, result);
    g_string_append(page, "<h2>Settings</h2>\n");
    if (result->backend) /* A design has none. */
        add_solver(page, result);
    hb_page_add(page, "<pre>%s</pre>\n", result->config);
    return hb_page_write(page, figures, folder, err);
}

hb_status hb_report_write(hb_result *result, const char *format, int threads, hb_folder *folder,
                          hb_error *err)
{
    hb_report_drop_figure_warning(result);
    g_autoptr(GString) page = hb_page_new(result->name);
    g_string_append(page, "<p class=\"lead\">");
    add_answer(page, result);
    add_misses(page, " Predicted each from the others, the data are missed by ",
               result->held_out_rmse, result->held_out_coverage, result->credibility);
    add_misses(page, " The measurements in output.predict are missed by ", result->predicted_rmse,
               result->predicted_coverage, result->credibility);
    g_string_append(page, "</p>\n");
    add_verdict(page, result);

    g_auto(hb_figures) figures = {.format = format};
    hb_figures_field(result, &figures);
    hb_figures_predictions(result, &figures);
    hb_figures_residuals(result, &figures);
    hb_figures_parameters(result, &figures);
    hb_report_figures(page, result, &figures, threads);

    add_numbers(page, result);
    return hb_report_end(page, result, &figures, folder, err);
}
