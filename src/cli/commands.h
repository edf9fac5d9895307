/* The commands, a file each. */
#pragma once

#include "cli/options.h"
#include "setup/setup.h"

hb_status hb_command_run(const hb_options *options, hb_error *err);
hb_status hb_command_design(const hb_options *options, hb_error *err);
hb_status hb_command_kernel(const hb_options *options, hb_error *err);
hb_status hb_command_check(const hb_options *options, hb_error *err);
hb_status hb_command_plot(const hb_options *options, hb_error *err);
hb_status hb_command_example(const hb_options *options, hb_error *err);

/* What `hibis check` does for the other commands, and the lines that it ends with. */
void hb_print_cost(hb_ledger cost);
hb_status hb_check_kernel(hb_config *config, const hb_options *options, hb_error *err);
hb_status hb_check_design(hb_config *config, const hb_options *options, hb_error *err);
