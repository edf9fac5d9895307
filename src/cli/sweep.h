/* Running and checking a sweep of any task. */
#pragma once

#include "cli/task.h"

/* Loads the config that the options name. Under mpirun, a fault that all ranks find is told once,
 * and the ranks after the first exit here unless there is a sweep. */
hb_status hb_load_config(const hb_options *options, hb_config **config, hb_error *err);
/* Whether the other ranks are there to call the user's code. */
bool hb_shares_model(const hb_config *config, const hb_options *options);

/* Every rank calls this. It fails if any case did, after the others have been gathered. */
hb_status hb_sweep_run(const hb_task *task, hb_config *config, const hb_options *options,
                       hb_error *err);
/* Validates and lists the cases. */
hb_status hb_sweep_check(const hb_task *task, hb_config *config, const hb_options *options,
                         hb_error *err);
