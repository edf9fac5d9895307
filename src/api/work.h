/* One piece of work of any kind: a run, a design, or a kernel's examination. The library and the
 * command both carry it out through this. */
#pragma once

#include "run/design.h"
#include "run/job.h"

typedef struct {
    hb_result_kind kind;
    hb_config *config; /* Must outlive the work; afterwards it holds every default. */
    int threads;
    hb_ledger cost; /* Of all of it on one thread. Set `rehearsal` only to check it. */

    hb_result *result; /* The work's own. Until it has run, it only describes the problem. */
    hb_job *job;       /* Of a run. */
    hb_design *design;
} hb_work;

/* Reads all input, and refuses whatever cannot run. The caller sets the first four members, and
 * clears the work even after a failure. */
hb_status hb_work_prepare(hb_work *work, hb_error *err);
/* Call it once, and not after a rehearsal. `progress` may be NULL. */
hb_status hb_work_run(hb_work *work, const hb_progress *progress, hb_error *err);
/* For the caller to free; the work is left with an empty one. */
hb_result *hb_work_take_result(hb_work *work);
void hb_work_clear(hb_work *work);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(hb_work, hb_work_clear)
