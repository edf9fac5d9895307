/* The commands, a file each. */
#pragma once

#include "cli/options.h"

hb_status hb_command_run(const hb_options *options, hb_error *err);
hb_status hb_command_kernel(const hb_options *options, hb_error *err);
hb_status hb_command_check(const hb_options *options, hb_error *err);
hb_status hb_command_plot(const hb_options *options, hb_error *err);
hb_status hb_command_example(const hb_options *options, hb_error *err);

/* What `hibis plot` does to a folder that holds kernel.json. */
hb_status hb_plot_kernel(const char *dir, const char *format, int threads, hb_error *err);
