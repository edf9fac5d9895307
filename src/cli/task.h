/* What a command does with each case of a sweep, and with all of them afterwards. */
#pragma once

#include <stdio.h>

#include "cli/options.h"
#include "io/folder.h"
#include "result/result.h"
#include "sweep/pool.h"

typedef struct {
    const char *command;
    hb_result_kind kind;  /* Of each case. */
    const char *headings; /* Of a forecast's outline. */
    hb_prepare *prepare;
    hb_carry_out *carry_out;

    /* Reads the cases in `dir`, of which some may be missing, completes `folder` with
     * HB_SWEEP_TABLE, draws in the format `plots`, commits, and tells the user what was found. */
    hb_status (*gather)(const hb_sweep *sweep, const char *dir, const char *plots,
                        const hb_options *options, hb_folder *folder, hb_error *err);
} hb_task;

extern const hb_task hb_task_run;
