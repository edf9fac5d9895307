#include "cli/summary_table.h"

#include <math.h>

#include "report/labels.h"

enum { MOST_COLUMNS = 9, LONGEST_NAME = 24 };

/* The report's rounding, in ASCII that can be pasted into a config file. */
static char *number(double value, double uncertainty)
{
    g_autofree char *typeset = hb_label_number(value, uncertainty);
    g_autofree char *unraised = g_utf8_normalize(typeset, -1, G_NORMALIZE_NFKC);
    GString *text = g_string_new(unraised);
    static const char *const plain[][2] = {{"×10", "e"}, {"−", "-"}, {"–", "-"}, {"∞", "inf"}};
    for (size_t i = 0; i < G_N_ELEMENTS(plain); i++)
        g_string_replace(text, plain[i][0], plain[i][1], 0);
    return g_string_free(text, FALSE);
}

static char *diagnostic(double value, int decimals)
{
    if (isfinite(value) && value < 1e9)
        return g_strdup_printf("%.*f", decimals, value);
    return number(value, 0);
}

static char *label(const char *name)
{
    g_autofree char *text = g_strdelimit(hb_label_printable(name), "\n", ' ');
    if (g_utf8_strlen(text, -1) <= LONGEST_NAME)
        return g_steal_pointer(&text);
    *g_utf8_offset_to_pointer(text, LONGEST_NAME - 3) = '\0';
    return g_strconcat(text, "...", NULL);
}

/* The first column is set to the left, the others to the right. */
static void print_cells(const GPtrArray *cells, size_t columns, FILE *out)
{
    long widths[MOST_COLUMNS] = {0};
    for (guint i = 0; i < cells->len; i++)
        widths[i % columns] = MAX(widths[i % columns], g_utf8_strlen(cells->pdata[i], -1));
    for (guint i = 0; i < cells->len; i++) {
        const char *cell = cells->pdata[i];
        const int padding = widths[i % columns] - g_utf8_strlen(cell, -1);
        if (i % columns == 0)
            fprintf(out, "\n%s%*s", cell, padding, "");
        else
            fprintf(out, "  %*s%s", padding, "", cell);
    }
    fputc('\n', out);
}

static GPtrArray *start_table(const char *const *headings, size_t columns)
{
    GPtrArray *cells = g_ptr_array_new_with_free_func(g_free);
    for (size_t j = 0; j < columns; j++)
        g_ptr_array_add(cells, g_strdup(headings[j]));
    return cells;
}

static void print_parameters(const hb_result *result, FILE *out)
{
    bool truth = false;
    for (size_t i = 0; i < result->parameter_count; i++)
        truth |= !isnan(result->parameters[i].truth);
    const char *const headings[] = {"parameter", "mean", "sd",    "5%",   "50%",
                                    "95%",       "ESS",  "R-hat", "truth"};
    const size_t columns = G_N_ELEMENTS(headings) - !truth;
    g_autoptr(GPtrArray) cells = start_table(headings, columns);
    for (size_t i = 0; i < result->parameter_count; i++) {
        const hb_parameter *p = &result->parameters[i];
        g_ptr_array_add(cells, label(p->name));
        g_ptr_array_add(cells, number(p->mean, p->sd));
        g_ptr_array_add(cells, number(p->sd, 0));
        g_ptr_array_add(cells, number(p->q05, p->sd));
        g_ptr_array_add(cells, number(p->q50, p->sd));
        g_ptr_array_add(cells, number(p->q95, p->sd));
        g_ptr_array_add(cells, diagnostic(fmin(p->ess_bulk, p->ess_tail), 0));
        g_ptr_array_add(cells, diagnostic(p->rhat, 3));
        if (truth)
            g_ptr_array_add(cells, number(p->truth, p->sd));
    }
    print_cells(cells, columns, out);
}

static void print_coefficients(const hb_result *result, FILE *out)
{
    g_autofree char *lower = g_strdup_printf("%g%%", 50 * (1 - result->credibility));
    g_autofree char *upper = g_strdup_printf("%g%%", 50 * (1 + result->credibility));
    const char *const headings[] = {"coefficient", "mean", "sd", lower, upper};
    g_autoptr(GPtrArray) cells = start_table(headings, G_N_ELEMENTS(headings));
    for (size_t i = 0; i < result->coefficient_count; i++) {
        const hb_coefficient *c = &result->coefficients[i];
        g_ptr_array_add(cells, label(c->name));
        g_ptr_array_add(cells, number(c->mean, c->sd));
        g_ptr_array_add(cells, number(c->sd, 0));
        g_ptr_array_add(cells, number(c->lower, c->sd));
        g_ptr_array_add(cells, number(c->upper, c->sd));
    }
    print_cells(cells, G_N_ELEMENTS(headings), out);
}

static void print_heading(const hb_result *result, FILE *out)
{
    g_autofree char *name = hb_label_printable(result->name);
    g_autofree char *unknowns = hb_label_count(result->unknowns, "unknown");
    g_autofree char *observations = hb_label_count(result->observations, "observation");
    g_autofree char *chains = hb_label_count(result->chains, "chain");
    g_autofree char *draws = hb_label_count(result->draws, "draw");
    fprintf(out, "%s: %s, %s\n", name, unknowns, observations);
    fprintf(out, "%s sampler, %s back end, ", result->method, result->backend);
    if (result->parameter_count > 0)
        fprintf(out, "%s of %s\n", chains, draws);
    else
        fputs("every hyperparameter known\n", out);
}

void hb_print_result(const hb_result *result, FILE *out)
{
    print_heading(result, out);
    if (result->parameter_count > 0)
        print_parameters(result, out);
    if (result->coefficient_count > 0)
        print_coefficients(result, out);
    if (!isnan(result->log_evidence) || !isnan(result->rmse))
        fputc('\n', out);
    if (!isnan(result->log_evidence)) {
        g_autofree char *evidence = number(result->log_evidence, 0.1);
        fprintf(out, "log evidence: %s\n", evidence);
    }
    if (!isnan(result->rmse)) {
        g_autofree char *rmse = number(result->rmse, 0);
        fprintf(out, "field: RMSE %s; the %g%% band holds the truth at %.1f%% of the points\n",
                rmse, 100 * result->credibility, 100 * result->coverage);
    }
}
