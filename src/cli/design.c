#include "run/design.h"
#include "cli/commands.h"
#include "cli/output.h"
#include "cli/sweep.h"
#include "cli/terminal.h"

static hb_status prepare_case(const hb_case *c, void **work, hb_forecast *forecast, hb_error *err)
{
    hb_design *design = NULL;
    HB_TRY((c->rehearsal ? hb_design_rehearse : hb_design_prepare)(c->config, &design, err));
    *work = design;
    const hb_ledger cost = hb_design_estimate(design);
    *forecast = (hb_forecast){.seconds = cost.seconds, .bytes = cost.bytes};
    const hb_result *r = hb_design_result_of(design);
    g_snprintf(forecast->outline, sizeof forecast->outline, "%zu\t%zu\t%zu\t%s",
               hb_fact_count(r, "count"), hb_fact_count(r, "samples"),
               hb_fact_count(r, "candidates"), hb_fact_text(r, "method"));
    return HB_OK;
}

static hb_status design_case(const hb_case *c, void *work, int threads, const char *dir,
                             hb_error *err)
{
    HB_TRY(hb_design_run(work, threads, NULL, err));
    return hb_write_case(c, hb_design_result_of(work), threads, dir, err);
}

static const hb_task task = {.command = "design",
                             .kind = HB_OF_DESIGN,
                             .headings = "points\tsamples\tcandidates\tmethod",
                             .prepare = prepare_case,
                             .carry_out = design_case,
                             .gather = hb_gather_cases};

static hb_status design_one(hb_config *config, const hb_options *options, hb_error *err)
{
    g_autoptr(hb_design) design = NULL;
    HB_TRY(hb_design_prepare(config, &design, err));

    hb_bar bar;
    const hb_status status =
        hb_design_run(design, options->threads, hb_bar_start(&bar, options->quiet), err);
    hb_bar_erase(&bar);
    HB_TRY(status);
    return hb_deliver(hb_design_result_of(design), config, options, err);
}

hb_status hb_command_design(const hb_options *options, hb_error *err)
{
    return hb_perform(&task, design_one, options, err);
}

hb_status hb_check_design(hb_config *config, const hb_options *options, hb_error *err)
{
    if (hb_config_has(config, "sweep"))
        return hb_sweep_check(&task, config, options, err);
    g_autoptr(hb_design) design = NULL;
    HB_TRY(hb_design_rehearse(config, &design, err));
    const hb_result *result = hb_design_result_of(design);
    if (!options->quiet) {
        hb_print_result(result);
        putchar('\n');
        hb_print_cost(hb_design_estimate(design));
        g_autoptr(GPtrArray) unused = hb_config_unused(config);
        hb_list_unused((const char *const *)unused->pdata);
    }
    hb_print_remarks(result, options->quiet);
    return HB_OK;
}
