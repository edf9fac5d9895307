/* The commands run, design and kernel, which differ only in a row of a table. */
#pragma once

#include "api/work.h"
#include "cli/options.h"
#include "sweep/pool.h"

typedef struct {
    const char *command;
    hb_result_kind kind;
    const char *headings, *outline; /* Of a checked sweep's table; a fact's name is in {braces}. */
} hb_task;

extern const hb_task hb_tasks[HB_RESULT_KINDS];

/* For a pool whose context is a task. */
hb_prepare hb_prepare_case;
hb_carry_out hb_carry_out_case;
