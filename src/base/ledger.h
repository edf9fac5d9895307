/* What the costly steps of setting a problem up take. */
#pragma once

#include <stdbool.h>

#include "base/error.h"

/* A rehearsal, which is all that `hibis check` needs, skips each step that is slow, and goes on
 * with a stand-in of the same shape. */
typedef struct {
    bool rehearsal;
    double seconds, bytes; /* Of all the steps. */
    const char *skipped;   /* The first that was, or NULL. */
} hb_ledger;

/* Books a step, and returns whether to take it. `ledger` may be NULL. */
bool hb_undertake(hb_ledger *ledger, const char *step, double seconds, double bytes);
/* Refuses, at the setting that is to blame, to go on if `what` needs more memory than there is. */
hb_status hb_afford(const hb_quote *blamed, double bytes, const char *what, hb_error *err);
