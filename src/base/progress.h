/* How long work tells its caller that it is moving. */
#pragma once

typedef struct {
    /* `done` runs from 0 to 1 within a stage. Called from any thread, but one at a time. */
    void (*report)(void *context, const char *stage, double done);
    void *context;
} hb_progress;

/* Accepts NULL, for work that nobody watches. */
static inline void hb_progress_report(const hb_progress *progress, const char *stage, double done)
{
    if (progress) {
#pragma omp critical(progress)
        progress->report(progress->context, stage, done);
    }
}
