#include "base/progress.h"

bool hb_progress_report(const hb_progress *progress, const char *stage, double done)
{
    bool go_on = true;
    if (progress) {
#pragma omp critical(progress)
        go_on = progress->report(progress->context, stage, done);
    }
    return go_on;
}

hb_status hb_progress_check(const hb_progress *progress, const char *stage, double done,
                            hb_error *err)
{
    return hb_progress_report(progress, stage, done) ? HB_OK
                                                     : hb_fail(err, HB_NOWHERE, "cancelled");
}

hb_checkpoint *hb_progress_checkpoint(const hb_progress *progress)
{
    return progress ? progress->checkpoint : NULL;
}
