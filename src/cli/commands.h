/* The commands, a file each. */
#pragma once

#include "cli/options.h"

hb_status hb_command_task(const hb_options *options, hb_error *err); /* run, design and kernel. */
hb_status hb_command_check(const hb_options *options, hb_error *err);
hb_status hb_command_plot(const hb_options *options, hb_error *err);
hb_status hb_command_example(const hb_options *options, hb_error *err);
