/* A run in words. */
#include <math.h>

#include "page/focus.h"
#include "page/sections.h"
#include "result/parameter.h"
#include "sampler/diagnostics.h"

enum { MOST_TOLD = 6 }; /* Hyperparameters in the opening sentence. */

static void add_number(GString *page, const char *before, double value, double uncertainty)
{
    g_autofree char *number = hb_label_number(value, uncertainty);
    hb_page_add(page, "%s%s", before, number);
}

static void tell_field(GString *page, const hb_result *result)
{
    g_auto(hb_focus) run = hb_focus_of(result);
    const size_t rows = run.field.rows;
    const hb_axis mean = hb_axis_over_column(&run.field, "mean");
    const double *sd = hb_frame_find(&run.field, "sd");
    double typical = 0, area = 0;
    for (size_t i = 0; i < rows; i++) {
        const double cell = run.on_sphere ? cos(run.field.columns[1].values[i] * G_PI / 180) : 1;
        typical += isnan(sd[i]) ? 0 : cell * sd[i];
        area += isnan(sd[i]) ? 0 : cell;
    }
    typical /= area;
    const bool varies = mean.lower < mean.upper;
    hb_label_add_count(page, "Given ", run.data.rows, "observation");
    hb_page_add(page, ", the %s%s", run.linked ? "" : "estimated ",
                run.linked ? run.label : "field");
    add_number(page, varies ? " ranges from " : " is ", mean.lower, 10 * typical);
    if (varies)
        add_number(page, " to ", mean.upper, 10 * typical);
    add_number(page, ", give or take ", typical, 0);
    hb_page_add(page, " (one standard deviation%s).",
                run.on_sphere ? ", averaged over the sphere"
                : run.cropped ? ", averaged over the extent of the sites"
                : rows > 1    ? ", averaged over its points"
                              : "");
    g_string_append(page, hb_focus_caveat(&run));
}

static void tell_parameters(GString *page, const hb_result *result)
{
    const size_t count = hb_parameter_count(result), told = MIN(count, MOST_TOLD);
    for (size_t i = 0; i < told; i++) {
        const hb_parameter p = hb_parameter_at(result, i);
        g_autofree char *name = hb_label_parameter(p.name);
        const double spread = fmin(p.sd, p.q50 - p.q05);
        const char *article = i == 0 ? "The " : "the ";
        hb_page_add(page, "%s %s%s is", hb_label_joint(i, told), p.learned ? "" : article, name);
        add_number(page, " ", p.q50, spread);
        add_number(page, i == 0 ? " (90% interval " : " (", p.q05, spread);
        add_number(page, " to ", p.q95, spread);
        g_string_append(page, i + 1 == told ? ")." : ")");
    }
    if (told < count)
        hb_page_add(page, " The table below has all %zu hyperparameters.", count);
}

/* Facts with an "rmse" and a "coverage": how far predictions are from what they predict. */
static const struct miss {
    const char *key, *name, *interval, *holds, *of;
    const char *sentence; /* For the opening, or NULL. */
} misses[] = {
    {"leave_one_out", "leave one out", "interval", "", "data",
     " Predicted each from the others, the data are missed by "},
    {"validation", "levels withheld", "interval", "", "data",
     " With whole levels of output.validate_by withheld, they are missed by "},
    {"predictions", "predictions", "interval", "", "data",
     " The measurements in output.predict are missed by "},
    {"field", "field", "band", "the truth at ", NULL, NULL},
};

static void tell_misses(GString *page, const hb_result *result)
{
    for (const struct miss *miss = misses; miss->sentence; miss++) {
        const json_t *fact = hb_json_at(result->facts, miss->key);
        if (isnan(hb_json_number(fact, "rmse")))
            continue;
        add_number(page, miss->sentence, hb_json_number(fact, "rmse"), 0);
        hb_page_add(page, " (root mean square), and %.0f%% lie in their %g%% intervals.",
                    100 * hb_json_number(fact, "coverage"), 100 * hb_fact(result, "credibility"));
    }
}

/* Says how the draws fare, and returns whether they can be relied on. */
static bool describe_draws(GString *text, const hb_result *result)
{
    if (hb_fact_flag(result, "approximate")) {
        g_string_append(
            text, hb_result_column(result, "field", "mode")
                      ? "The draws come from one short chain; leave sampler.method out for enough."
                      : "The draws come from a normal law that stands in for the posterior; "
                        "leave sampler.method out for exact ones.");
        return false;
    }
    if (hb_parameter_count(result) == 0) {
        g_string_append(text, "Every hyperparameter is fixed, so none had to be sampled.");
        return true;
    }
    const char *method = hb_fact_text(result, "method");
    if (g_str_equal(method, "exact") || g_str_equal(method, "importance")) {
        const size_t total = hb_result_table(result, "draws")->rows;
        g_string_append_printf(text, "The %s sampler", method);
        hb_label_add_count(text, " made ", total, *method == 'e' ? "independent draw" : "draw");
        g_string_append(text, total >= HB_LEAST_ESS
                                  ? ", so there is no chain that has to converge."
                                  : ", too few to show the posterior well: raise sampler.draws.");
        return total >= HB_LEAST_ESS;
    }
    double rhat = 0, ess = INFINITY;
    for (size_t i = 0; i < hb_parameter_count(result); i++) {
        const hb_parameter p = hb_parameter_at(result, i);
        if (isnan(p.rhat) || isnan(p.ess_bulk)) {
            g_string_append(text, "The chains are too short, or too still, to tell whether they "
                                  "have converged: raise sampler.draws.");
            return false;
        }
        rhat = fmax(rhat, p.rhat);
        ess = fmin(ess, fmin(p.ess_bulk, p.ess_tail));
    }
    const double stated = hb_fact(result, "wanted_ess"),
                 wanted = stated > 0 ? stated : HB_LEAST_ESS;
    const bool mixed = hb_mixing_shortfall((hb_mixing){ess, rhat}, wanted, false) <= 1;
    g_string_append_printf(
        text,
        "The sampler has %s: the largest R-hat is %.3f (at most %.3g is good) and the smallest "
        "effective sample size is %.0f (at least %g is good).",
        mixed ? "mixed well" : "not mixed well enough", rhat, hb_most_rhat(wanted, false), ess,
        wanted);
    return mixed;
}

/* The verdict on the answer. Says why, as far as the checks of the fit and the warnings go. */
static const char *verdict_on(const hb_result *result, bool drawn_well, GString *reason,
                              bool *sound)
{
    json_t *checks = hb_json_at(result->facts, "checks"), *check;
    const char *name;
    g_autoptr(GPtrArray) failed = g_ptr_array_new();
    json_object_foreach (checks, name, check)
        if (!json_is_true(json_object_get(check, "passed")))
            g_ptr_array_add(failed, (char *)name);
    if (json_object_size(checks) == 0)
        g_string_append(reason, "Look at the residuals to see whether the model suits the data");
    else if (failed->len == 0)
        g_string_append_printf(reason, "It passes all %zu checks of the fit",
                               json_object_size(checks));
    else
        g_string_append_printf(reason, "It fails the check%s of", failed->len > 1 ? "s" : "");
    for (guint i = 0; i < failed->len; i++)
        g_string_append_printf(reason, "%s %s", hb_label_joint(i, failed->len),
                               (const char *)failed->pdata[i]);
    g_string_append_c(reason, '.');
    *sound = failed->len == 0 && drawn_well && result->warnings->len == 0;
    return failed->len                           ? "Do not rely on this answer."
           : hb_fact_flag(result, "approximate") ? "This answer is approximate."
           : !*sound                             ? "Treat this answer with care."
           : json_object_size(checks)            ? "The model fits the data."
                                                 : "The fit was not checked.";
}

static void add_headline(GString *text, const hb_result *result)
{
    g_autoptr(GString) reason = g_string_new(NULL), draws = g_string_new(NULL);
    bool sound;
    const bool drawn_well = describe_draws(draws, result);
    const char *verdict = verdict_on(result, drawn_well, reason, &sound);
    g_string_append_printf(text, "%s %s", verdict, reason->str);
    if (result->warnings->len)
        g_string_append_printf(text, " See the warning%s.", result->warnings->len > 1 ? "s" : "");
    else if (!drawn_well)
        g_string_append_printf(text, "\n%s", draws->str);
    g_string_append(text, "\n\n");
    g_string_append(text, hb_fact_text(result, "name"));
    hb_label_add_count(text, ": ", hb_fact_count(result, "unknowns"), "unknown");
    hb_label_add_count(text, ", ", hb_fact_count(result, "observations"), "observation");
    g_string_append_printf(text, "\n%s sampler, %s back end, ", hb_fact_text(result, "method"),
                           hb_fact_text(result, "backend"));
    if (hb_parameter_count(result) > 0) {
        hb_label_add_count(text, "", hb_fact_count(result, "chains"), "chain");
        hb_label_add_count(text, " of ", hb_fact_count(result, "draws"), "draw");
    } else {
        g_string_append(text, "every hyperparameter known");
    }
    g_string_append_c(text, '\n');
}

static void add_opening(GString *page, const hb_result *result)
{
    g_autoptr(GString) reason = g_string_new(NULL), draws = g_string_new(" ");
    bool sound;
    const char *verdict = verdict_on(result, describe_draws(draws, result), reason, &sound);
    g_string_append(reason, draws->str);
    hb_page_verdict(page, result, sound, verdict, reason->str);
    g_string_append(page, "<p class=\"lead\">");
    tell_field(page, result);
    tell_parameters(page, result);
    tell_misses(page, result);
    g_string_append(page, "</p>\n");
}

static void add_figures(const hb_result *result, hb_figures *figures)
{
    g_auto(hb_focus) run = hb_focus_of(result);
    hb_figures_field(&run, figures);
    hb_figures_predictions(&run, figures);
    hb_figures_groups(result, figures);
    hb_figures_residuals(&run, figures);
    hb_figures_parameters(result, figures);
}

static void add_scores(GString *text, hb_medium medium, const hb_result *result)
{
    const char *distribution = hb_fact_text(result, "distribution"),
               *link = hb_fact_text(result, "link");
    const bool linked = *link && !g_str_equal(link, "identity");
    if (linked)
        hb_show_fact(text, medium, 0, "data", "%s, with the %s link", distribution, link);
    else if (*distribution && !g_str_equal(distribution, "normal"))
        hb_show_fact(text, medium, 0, "data", "%s", distribution);
    const char *prior = hb_fact_text(result, "default_prior");
    const size_t rivals = json_object_size(hb_json_at(result->facts, "priors_compared"));
    if (*prior && rivals > 1)
        hb_show_fact(text, medium, 0, "prior", "%s; chosen from %zu by evidence", prior, rivals);
    else if (*prior)
        hb_show_fact(text, medium, 0, "prior", "%s", prior);
    g_autofree char *evidence = hb_label_number(hb_fact(result, "log_evidence"), 0.1);
    if (!isnan(hb_fact(result, "log_evidence")))
        hb_show_fact(text, medium, 0, "log evidence", "%s", evidence);
    const char *nodes = hb_fact_flag(result, "on_sphere") ? "sphere" : "points";
    for (const struct miss *miss = misses; miss < misses + G_N_ELEMENTS(misses); miss++) {
        const json_t *fact = hb_json_at(result->facts, miss->key);
        g_autofree char *rmse = hb_label_number(hb_json_number(fact, "rmse"), 0);
        if (!isnan(hb_json_number(fact, "rmse")))
            hb_show_fact(text, medium, 0, miss->name,
                         "RMSE %s; the %g%% %s holds %s%.1f%% of the %s", rmse,
                         100 * hb_fact(result, "credibility"), miss->interval, miss->holds,
                         100 * hb_json_number(fact, "coverage"), miss->of ? miss->of : nodes);
    }
}

static void add_numbers(GString *text, hb_medium medium, const hb_result *result)
{
    g_string_append(text, medium == HB_PAGE ? "<h2>Numbers</h2>\n" : "");
    hb_show_records(text, medium, result, medium == HB_TERMINAL ? "priors_compared" : NULL);
    hb_show_groups(text, medium, result);
    g_autoptr(GString) scores = g_string_new(NULL);
    add_scores(scores, medium, result);
    if (medium == HB_TERMINAL) {
        g_string_append_printf(text, "%s%s", scores->len ? "\n" : "", scores->str);
        return;
    }
    g_string_append_printf(text, "<dl>\n%s", scores->str);
    hb_show_fact(text, medium, 0, "unknowns", "%zu", hb_fact_count(result, "unknowns"));
    hb_show_fact(text, medium, 0, "observations", "%zu", hb_fact_count(result, "observations"));
    g_autoptr(GString) sampler = g_string_new(hb_fact_text(result, "method"));
    hb_label_add_count(sampler, ", ", hb_fact_count(result, "chains"), "chain");
    hb_label_add_count(sampler, " of ", hb_fact_count(result, "draws"), "draw");
    hb_show_fact(text, medium, 0, "sampler", "%s, seed %" JSON_INTEGER_FORMAT, sampler->str,
                 json_integer_value(hb_json_at(result->facts, "seed")));
    const char *reason = hb_fact_text(result, "backend_reason");
    hb_show_fact(text, medium, 0, "back end", "%s%s%s", hb_fact_text(result, "backend"),
                 *reason ? ": " : "", reason);
    g_string_append(text, "</dl>\n");
}

const hb_sections hb_run_sections = {add_headline, add_opening, add_figures,
                                     .numbers = add_numbers};
