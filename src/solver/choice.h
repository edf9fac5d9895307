/* Which back end runs a problem. */
#pragma once

#include "solver/backend.h"

/* It has only an estimate: its work is done by sampler/walk.h, and not by a solver. */
extern const hb_backend hb_backend_iterative;

typedef struct {
    const hb_backend *backend;
    hb_estimate estimate;
    char reason[512];
} hb_choice;

/* Takes the back end named `wanted` at `place` or, given NULL, the quickest that applies and needs
 * at most `memory` bytes. */
hb_status hb_choose_backend(const hb_problem *problem, const hb_workload *workload,
                            const char *wanted, hb_place place, double memory, hb_choice *choice,
                            hb_error *err);
