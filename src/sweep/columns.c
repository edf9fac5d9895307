#include "sweep/columns.h"

#include <math.h>

#include "page/design_report.h"
#include "plot/labels.h"

#define PARAMETER(member) \
    .name = #member, .of_parameter = true, .offset = offsetof(hb_parameter, member)
#define CASE(member) .name = #member, .offset = offsetof(hb_result, member)

/* Writing the files is left out: it tells of the disk, not of the method. */
static double seconds(const hb_sweep_row *row)
{
    const hb_result *r = row->result;
    return r->seconds.setup + r->seconds.sampling + r->seconds.summaries;
}

static double sampling_seconds(const hb_sweep_row *row)
{
    return row->result->seconds.sampling;
}

static double ess_per_draw(const hb_sweep_row *row)
{
    return row->parameter->ess_bulk / (double)(row->result->chains * row->result->draws);
}

static double ess_per_second(const hb_sweep_row *row)
{
    return row->parameter->ess_bulk / seconds(row);
}

static double unknowns(const hb_sweep_row *row)
{
    return row->result->unknowns;
}

static double observations(const hb_sweep_row *row)
{
    return row->result->observations;
}

static double warnings(const hb_sweep_row *row)
{
    return row->result->warnings->len;
}

static const hb_sweep_column of_runs[] = {
    {PARAMETER(mean), .heading = "mean", HB_TO_SD},
    {PARAMETER(sd), .heading = "sd", HB_THREE_DIGITS},
    {PARAMETER(q05)},
    {PARAMETER(q50)},
    {PARAMETER(q95)},
    {PARAMETER(mcse_mean)},
    {PARAMETER(ess_bulk), .heading = "ESS", HB_NO_DECIMALS},
    {PARAMETER(ess_tail)},
    {PARAMETER(rhat), .heading = "R-hat", HB_THREE_DECIMALS},
    {PARAMETER(lag1)},
    {PARAMETER(lag20)},
    {PARAMETER(truth)},
    {"ess_per_draw", .of_parameter = true, .derive = ess_per_draw},
    {CASE(log_evidence), .heading = "log evidence", HB_ONE_DECIMAL},
    {"loo_rmse", .offset = offsetof(hb_result, held_out_rmse), .heading = "LOO RMSE",
     HB_THREE_DIGITS},
    {"loo_coverage", .offset = offsetof(hb_result, held_out_coverage), .heading = "LOO coverage",
     HB_THREE_DECIMALS},
    {CASE(predicted_rmse), .heading = "predicted RMSE", HB_THREE_DIGITS},
    {CASE(predicted_coverage)},
    {CASE(rmse), .heading = "RMSE", HB_THREE_DIGITS},
    {CASE(coverage)},
    {"unknowns", .derive = unknowns},
    {"observations", .derive = observations},
    {"warnings", .derive = warnings},
    {"seconds", .derive = seconds, .heading = "seconds", HB_THREE_DIGITS},
    {"seconds_sampling", .derive = sampling_seconds},
    {"ess_per_second", .of_parameter = true, .derive = ess_per_second},
    {0},
};

static const hb_sweep_column of_designs[] = {
    {PARAMETER(mean), .heading = "mean", HB_FIVE_DIGITS},
    {PARAMETER(sd), .heading = "sd", HB_THREE_DIGITS},
    {PARAMETER(q05)},
    {PARAMETER(q50)},
    {PARAMETER(q95)},
    {"expected", offsetof(hb_parameter, truth), NULL, "expected", HB_FIVE_DIGITS, true},
    {"warnings", .derive = warnings},
    {"seconds", .derive = seconds, .heading = "seconds", HB_THREE_DIGITS},
    {0},
};

const hb_sweep_column *hb_sweep_columns(const hb_sweep_results *results)
{
    return results->of_designs ? of_designs : of_runs;
}

double hb_sweep_value(const hb_sweep_column *column, const hb_sweep_row *row)
{
    const char *record = column->of_parameter ? (char *)row->parameter : (char *)row->result;
    if (!record)
        return NAN;
    return column->derive ? column->derive(row) : *(const double *)(record + column->offset);
}

GPtrArray *hb_sweep_shown_columns(const hb_sweep_results *results)
{
    GPtrArray *shown = g_ptr_array_new();
    for (const hb_sweep_column *column = hb_sweep_columns(results); column->name; column++)
        for (size_t i = 0; column->heading && i < results->row_count; i++)
            if (!isnan(hb_sweep_value(column, &results->rows[i]))) {
                g_ptr_array_add(shown, (void *)column);
                break;
            }
    return shown;
}

char *hb_sweep_cell(const hb_sweep_column *column, const hb_sweep_row *row)
{
    const double value = hb_sweep_value(column, row);
    if (!column->of_parameter && !row->first)
        return g_strdup("");
    if (column->rounding == HB_TO_SD && row->parameter)
        return hb_label_number(value, row->parameter->sd);
    if (column->rounding == HB_FIVE_DIGITS)
        return hb_design_figure(value, 0);
    if (column->rounding == HB_THREE_DIGITS || !(fabs(value) < 1e9))
        return hb_label_number(value, 0);
    static const int decimals[] = {[HB_ONE_DECIMAL] = 1, [HB_THREE_DECIMALS] = 3};
    return g_strdup_printf("%s%.*f", value < 0 ? "−" : "", decimals[column->rounding], fabs(value));
}
