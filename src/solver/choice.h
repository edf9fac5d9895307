/* Which solver runs a problem. */
#pragma once

#include "solver/type.h"

typedef struct {
    const hb_solver_type *type; /* NULL if none can. */
    hb_estimate estimate;
    char reason[512]; /* Why that one; or why none. */
    char remedy[512]; /* If none, a change to the problem that would help; may be empty. */
} hb_choice;

/* Of the solvers named `wanted`, or given NULL of all, the quickest that applies and needs at most
 * `memory` bytes. */
hb_choice hb_choose_solver(const hb_problem *problem, const hb_workload *workload,
                           const char *wanted, double memory);
