/* One design: prepared and checked, then chosen and scored. */
#pragma once

#include "base/progress.h"
#include "setup/setup.h"

typedef struct hb_design hb_design;

/* Reads all input, and refuses whatever can be found wrong before any inference. The config must
 * outlive the design. */
hb_status hb_design_prepare(hb_config *config, hb_design **prepared, hb_error *err);
/* The same, but quick however large the problem (see hb_ledger). The design cannot be run. */
hb_status hb_design_rehearse(hb_config *config, hb_design **rehearsed, hb_error *err);
/* Call it once. `progress` may be NULL. */
hb_status hb_design_run(hb_design *design, int threads, const hb_progress *progress, hb_error *err);
/* The design's own. Until it has run there are no scores or tables. */
hb_result *hb_design_result_of(const hb_design *design);
/* What all of it will take on one thread, and what a rehearsal skipped. */
hb_ledger hb_design_estimate(const hb_design *design);
void hb_design_free(hb_design *design); /* Accepts NULL. */
G_DEFINE_AUTOPTR_CLEANUP_FUNC(hb_design, hb_design_free)
