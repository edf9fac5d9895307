/* A job's inference, and the further ones that colours or gross errors call for. */
#include "run/colour.h"
#include "run/default_noise.h"

hb_status hb_job_run(hb_job *job, const hb_progress *progress, hb_error *err)
{
    const hb_status status = hb_job_infer(job, progress, err);
    if (job->borrows)
        return status;
    hb_config *config = job->setup.config;
    const hb_colours colours = job->setup.colours;
    const bool suspects = status == HB_OK && hb_suspects_gross_errors(job);
    hb_setup_clear(&job->setup);
    if (suspects)
        return hb_resist_gross_errors(job, err);
    return status == HB_OK && colours.count
               ? hb_add_other_channels(job, config, &colours, progress, err)
               : status;
}
