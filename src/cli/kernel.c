#include "cli/commands.h"
#include "cli/output.h"
#include "cli/sweep.h"
#include "examine/examine.h"

/* A case is examined as it is prepared, since only that finds all its faults. */
static hb_status prepare_case(const hb_case *c, void **work, hb_forecast *forecast, hb_error *err)
{
    hb_result *result = NULL;
    hb_ledger cost = {.rehearsal = c->rehearsal};
    HB_TRY(hb_examine_within(c->config, &cost, &result, err));
    *work = result;
    *forecast = (hb_forecast){.seconds = cost.seconds, .bytes = cost.bytes};
    g_snprintf(forecast->outline, sizeof forecast->outline, "%zu", hb_fact_count(result, "points"));
    return HB_OK;
}

static hb_status write_case(const hb_case *c, void *work, int threads, const char *dir,
                            hb_error *err)
{
    return hb_write_case(c, work, threads, dir, err);
}

static const hb_task task = {.command = "kernel",
                             .kind = HB_OF_KERNEL,
                             .headings = "points",
                             .prepare = prepare_case,
                             .carry_out = write_case,
                             .gather = hb_gather_cases};

hb_status hb_check_kernel(hb_config *config, const hb_options *options, hb_error *err)
{
    if (hb_config_has(config, "sweep"))
        return hb_sweep_check(&task, config, options, err);
    g_autoptr(hb_result) result = NULL;
    hb_ledger cost = {.rehearsal = true};
    HB_TRY(hb_examine_within(config, &cost, &result, err));
    if (!options->quiet) {
        printf("hibis kernel would examine %s at %zu points.\n", hb_fact_text(result, "subject"),
               hb_fact_count(result, "points"));
        hb_print_cost(cost);
    }
    return HB_OK;
}

static hb_status examine_one(hb_config *config, const hb_options *options, hb_error *err)
{
    g_autoptr(hb_result) result = NULL;
    HB_TRY(hb_examine(config, &result, err));
    return hb_deliver(result, config, options, err);
}

hb_status hb_command_kernel(const hb_options *options, hb_error *err)
{
    return hb_perform(&task, examine_one, options, err);
}
