/* Hands a sweep's cases to the pools: one on this machine, and one for each further MPI rank. */
#pragma once

#include "base/progress.h"
#include "sweep/pool.h"

typedef enum { HB_CASE_NEW, HB_CASE_VALID, HB_CASE_DONE, HB_CASE_FAILED } hb_case_state;

typedef struct {
    hb_case_state state;  /* The caller marks as done those that it wants left alone. */
    hb_forecast forecast; /* Once valid. */
    int rank, threads;    /* Of its last order. */
} hb_booking;

typedef struct {
    /* The caller sets these. */
    const hb_pool *pool;
    int ranks;
    const hb_progress *progress;                            /* Or NULL. */
    void (*report)(void *context, const hb_error *failure); /* Of a case, as it happens. */
    void *context;
    hb_status (*go_on)(hb_error *err); /* Fails to stop the sweep. */

    hb_booking *cases;
    char **unused; /* The settings that no case has used; NULL until one is valid. */
    size_t failures;
    struct hb_host *hosts;
    hb_channel local, relay;
} hb_schedule;

/* Starts the pools. Call it before OpenMP has started any thread. The caller clears *schedule, even
 * after a failure, which ends whatever still runs. */
hb_status hb_schedule_open(hb_schedule *schedule, hb_error *err);
void hb_schedule_clear(hb_schedule *schedule);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(hb_schedule, hb_schedule_clear)

/* Validates the new cases, and fails as the first does that is bad input. In this and the next, a
 * case that fails in any other way is reported at once, and counted. */
hb_status hb_schedule_validate(hb_schedule *schedule, hb_error *err);
/* Carries out the valid cases in the folder `dir`, the longest first, as memory allows. */
hb_status hb_schedule_run(hb_schedule *schedule, const char *dir, hb_error *err);
