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

hb_status hb_stage_check(hb_stage stage, hb_error *err)
{
    return hb_progress_check(stage.progress, stage.name, stage.done, err);
}

static char *name_of(hb_memo memo)
{
    g_autofree char *arguments =
        g_base64_encode((const guchar *)memo.arguments, memo.count * sizeof(double));
    return g_strconcat(memo.function, " ", arguments, NULL);
}

bool hb_progress_recall(const hb_progress *progress, hb_memo memo)
{
    g_autofree char *name = hb_progress_checkpoint(progress) ? name_of(memo) : NULL;
    return name && hb_checkpoint_get(progress->checkpoint, name, memo.value, memo.size);
}

void hb_progress_remember(const hb_progress *progress, hb_memo memo)
{
    g_autofree char *name = hb_progress_checkpoint(progress) ? name_of(memo) : NULL;
    if (name)
        hb_checkpoint_put(progress->checkpoint, name, memo.value, memo.size);
}
