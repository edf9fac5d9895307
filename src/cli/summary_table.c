#include "cli/summary_table.h"

#include <math.h>

#include "cli/text_table.h"
#include "plot/labels.h"

static void print_parameters(const hb_result *result, FILE *out)
{
    bool truth = false;
    for (size_t i = 0; i < result->parameter_count; i++)
        truth |= !isnan(result->parameters[i].truth);
    const char *const headings[] = {"parameter", "mean", "sd",    "5%",   "50%",
                                    "95%",       "ESS",  "R-hat", "truth"};
    const size_t columns = G_N_ELEMENTS(headings) - !truth;
    g_autoptr(GPtrArray) cells = hb_label_table(headings, columns);
    for (size_t i = 0; i < result->parameter_count; i++) {
        const hb_parameter *p = &result->parameters[i];
        g_ptr_array_add(cells, hb_cell_text(p->name));
        g_ptr_array_add(cells, hb_cell_number(p->mean, p->sd));
        g_ptr_array_add(cells, hb_cell_number(p->sd, 0));
        g_ptr_array_add(cells, hb_cell_number(p->q05, p->sd));
        g_ptr_array_add(cells, hb_cell_number(p->q50, p->sd));
        g_ptr_array_add(cells, hb_cell_number(p->q95, p->sd));
        g_ptr_array_add(cells, hb_cell_fixed(fmin(p->ess_bulk, p->ess_tail), 0));
        g_ptr_array_add(cells, hb_cell_fixed(p->rhat, 3));
        if (truth)
            g_ptr_array_add(cells, hb_cell_number(p->truth, p->sd));
    }
    hb_print_cells(cells, columns, 1, out);
}

static void print_coefficients(const hb_result *result, FILE *out)
{
    g_autofree char *lower = g_strdup_printf("%g%%", 50 * (1 - result->credibility));
    g_autofree char *upper = g_strdup_printf("%g%%", 50 * (1 + result->credibility));
    const char *const headings[] = {"coefficient", "mean", "sd", lower, upper};
    g_autoptr(GPtrArray) cells = hb_label_table(headings, G_N_ELEMENTS(headings));
    for (size_t i = 0; i < result->coefficient_count; i++) {
        const hb_coefficient *c = &result->coefficients[i];
        g_ptr_array_add(cells, hb_cell_text(c->name));
        g_ptr_array_add(cells, hb_cell_number(c->mean, c->sd));
        g_ptr_array_add(cells, hb_cell_number(c->sd, 0));
        g_ptr_array_add(cells, hb_cell_number(c->lower, c->sd));
        g_ptr_array_add(cells, hb_cell_number(c->upper, c->sd));
    }
    hb_print_cells(cells, G_N_ELEMENTS(headings), 1, out);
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

static void print_misses(const char *title, double rmse, double coverage, const hb_result *result,
                         FILE *out)
{
    g_autofree char *number = hb_cell_number(rmse, 0);
    if (!isnan(rmse))
        fprintf(out, "%s: RMSE %s; the %g%% interval holds %.1f%% of the data\n", title, number,
                100 * result->credibility, 100 * coverage);
}

void hb_print_result(const hb_result *result, FILE *out)
{
    print_heading(result, out);
    if (result->parameter_count > 0)
        print_parameters(result, out);
    if (result->coefficient_count > 0)
        print_coefficients(result, out);
    if (!isnan(result->log_evidence) || !isnan(result->held_out_rmse) ||
        !isnan(result->predicted_rmse) || !isnan(result->rmse))
        fputc('\n', out);
    if (!isnan(result->log_evidence)) {
        g_autofree char *evidence = hb_cell_number(result->log_evidence, 0.1);
        fprintf(out, "log evidence: %s\n", evidence);
    }
    print_misses("leave one out", result->held_out_rmse, result->held_out_coverage, result, out);
    print_misses("predictions", result->predicted_rmse, result->predicted_coverage, result, out);
    if (!isnan(result->rmse)) {
        g_autofree char *rmse = hb_cell_number(result->rmse, 0);
        fprintf(out, "field: RMSE %s; the %g%% band holds the truth at %.1f%% of the points\n",
                rmse, 100 * result->credibility, 100 * result->coverage);
    }
}
