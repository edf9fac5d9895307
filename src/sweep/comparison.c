/* The order of a sweep's cases, where they are rival models of the same measurements. */
#include <math.h>

#include "plot/labels.h"
#include "sweep/report.h"

enum { MOST_LISTED = 6 };

typedef struct {
    const char *folder;
    double loss;
} entry;

static size_t swept(const hb_sweep *sweep, const char *prefix)
{
    size_t count = 0;
    for (const hb_label *label = sweep->cases[0].labels; label->key; label++)
        count += g_str_has_prefix(label->key, prefix);
    return count;
}

static bool are_rivals(const hb_sweep *sweep)
{
    const size_t covariates = swept(sweep, "data.covariates");
    return swept(sweep, "prior") + swept(sweep, "parameters") + swept(sweep, "noise.distribution") +
                   covariates >
               0 &&
           swept(sweep, "data") == covariates;
}

/* A flat prior fixes the evidence only up to a constant, which the cases must share. */
static bool share_flat_priors(const hb_result *a, const hb_result *b)
{
    json_t *ours = hb_json_at(a->facts, "coefficients"),
           *theirs = hb_json_at(b->facts, "coefficients");
    bool same = json_object_size(ours) == json_object_size(theirs) &&
                g_str_equal(hb_fact_text(a, "link"), hb_fact_text(b, "link"));
    for (void *member = json_object_iter(ours); member;
         member = json_object_iter_next(ours, member))
        same &= json_object_get(theirs, json_object_iter_key(member)) != NULL;
    return same;
}

static int by_loss(const void *a, const void *b)
{
    const double first = ((const entry *)a)->loss, second = ((const entry *)b)->loss;
    return (first > second) - (first < second);
}

/* The fact at `path` is a loss, or with a sign of -1 a gain. */
static void add_comparison(GStrvBuilder *sentences, const hb_sweep_results *results,
                           const char *title, const char *path, double sign)
{
    g_autoptr(GArray) entries = g_array_new(FALSE, FALSE, sizeof(entry));
    for (size_t i = 0; i < results->sweep->count; i++) {
        const hb_result *result = results->cases[i];
        const entry e = {results->sweep->cases[i].folder,
                         result ? sign * hb_fact(result, path) : NAN};
        if (!isnan(e.loss))
            g_array_append_val(entries, e);
    }
    if (entries->len < 2)
        return;
    g_array_sort(entries, by_loss);
    g_autoptr(GString) text = g_string_new(NULL);
    g_string_printf(text, "By %s, best first:", title);
    for (guint i = 0; i < MIN(entries->len, MOST_LISTED); i++) {
        const entry *e = &g_array_index(entries, entry, i);
        g_autofree char *score = hb_label_number(sign * e->loss, sign < 0 ? 1 : 0);
        g_string_append_printf(text, "%s %s (%s)", i ? "," : "", e->folder, score);
    }
    g_string_append(text, entries->len > MOST_LISTED ? ", …" : ".");
    g_strv_builder_add(sentences, text->str);
}

char **hb_sweep_comparisons(const hb_sweep_results *results)
{
    const hb_sweep *sweep = results->sweep;
    const hb_result *first = NULL;
    bool rivals = results->overall->kind == HB_OF_RUN && are_rivals(sweep);
    bool comparable = swept(sweep, "domain") + swept(sweep, "prior.precision") == 0;
    for (size_t i = 0; i < sweep->count; i++) {
        const hb_result *result = results->cases[i];
        if (!result)
            continue;
        first = first ? first : result;
        /* Simulated data may change with the model. */
        rivals &= isnan(hb_fact(result, "field.rmse")) &&
                  hb_fact(result, "observations") == hb_fact(first, "observations");
        comparable &= share_flat_priors(first, result);
    }
    g_autoptr(GStrvBuilder) sentences = g_strv_builder_new();
    if (!rivals)
        return g_strv_builder_end(sentences);
    if (comparable)
        add_comparison(sentences, results, "log evidence", "log_evidence", -1);
    else
        g_strv_builder_add(sentences, "Log evidences do not rank these cases, as their trends, "
                                      "covariates, links or flat directions may differ.");
    if (swept(sweep, "noise.distribution"))
        add_comparison(sentences, results, "leave-one-out log density", "leave_one_out.elpd", -1);
    add_comparison(sentences, results, "leave-one-out RMSE", "leave_one_out.rmse", 1);
    add_comparison(sentences, results, "the predictions' RMSE", "predictions.rmse", 1);
    return g_strv_builder_end(sentences);
}
