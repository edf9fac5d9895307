/* How run, design and kernel begin, and what they all do with their results. */
#pragma once

#include "cli/task.h"
#include "sweep/results.h"

/* Loads the config, and carries out a sweep by `task` or anything else by `alone`. */
hb_status hb_perform(const hb_task *task,
                     hb_status (*alone)(hb_config *config, const hb_options *options,
                                        hb_error *err),
                     const hb_options *options, hb_error *err);
/* Writes the result's folder, and tells the user what it holds. */
hb_status hb_deliver(hb_result *result, hb_config *config, const hb_options *options,
                     hb_error *err);
void hb_print_result(const hb_result *result);

/* For a task's `carry_out`, and its `gather`. */
hb_status hb_write_case(const hb_case *c, hb_result *result, int threads, const char *dir,
                        hb_error *err);
hb_status hb_gather_cases(const hb_sweep *sweep, const char *dir, const char *plots,
                          const hb_options *options, hb_folder *folder, hb_error *err);
/* Draws in the format `plots`, unless that is "none", and commits the folder. */
hb_status hb_commit_sweep(const hb_sweep_results *results, const char *plots, int threads,
                          hb_folder *folder, hb_error *err);
