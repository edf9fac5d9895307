/* The processes that work on a sweep's cases, on one machine or rank. Each case has its own, so a
 * crash loses no other. */
#pragma once

#include "config/sweep.h"
#include "sweep/channel.h"

/* These two run in the case's process, whose end frees *work. The first writes nothing, and refuses
 * whatever cannot run; the second fills and commits the folder `dir`. */
typedef hb_status hb_prepare(const void *context, const hb_case *c, void **work,
                             hb_forecast *forecast, hb_error *err);
typedef hb_status hb_carry_out(const hb_case *c, void *work, int threads, const char *dir,
                               hb_error *err);

typedef struct {
    hb_prepare *prepare;
    hb_carry_out *carry_out;
    const hb_sweep *sweep;
    const char *identity; /* Equal in pools that have the same sweep. */
    int threads;
    const void *context; /* For `prepare`. */
} hb_pool;

/* Obeys the scheduler at the other end of the channel until it hangs up, then ends all cases. */
void hb_pool_serve(const hb_pool *pool, hb_channel *scheduler);
