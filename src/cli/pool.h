/* The processes that work on a sweep's cases, on one machine or rank. Each case has its own, so a
 * crash loses no other. It prepares the case, which validates it, and can then wait with all that
 * it has worked out until the case's turn comes. */
#pragma once

#include "cli/link.h"

typedef struct {
    const hb_task *task;
    const hb_sweep *sweep;
    const char *identity; /* Equal in pools that have the same sweep. */
    int threads;
} hb_pool;

/* Obeys the scheduler at the other end of the link until it hangs up, then ends all cases. */
void hb_pool_serve(const hb_pool *pool, hb_link *scheduler);
