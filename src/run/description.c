#include "run/findings.h"
#include "setup/choices.h"

void hb_find_description(hb_job *job)
{
    hb_result *result = job->result;
    const hb_setup *setup = &job->setup;
    g_autofree char *name = hb_config_name(setup->config);
    hb_fact_set(result, "name", hb_json_text(name));
    hb_fact_set(result, "seed", json_integer(job->sampling.seed));
    hb_fact_set(result, "unknowns", json_integer(setup->unknowns));
    hb_fact_set(result, "observations", json_integer(setup->model->data.count));
    hb_fact_set(result, "chains", json_integer(job->sampling.chains));
    hb_fact_set(result, "draws", json_integer(job->sampling.draws));
    hb_fact_set(result, "credibility",
                json_real(hb_config_real(setup->config, "output.credibility")));
    hb_fact_set(result, "data_in_domain", json_boolean(hb_data_in_domain(setup->config)));
    hb_fact_set(result, "omits_covariates", json_boolean(hb_fact_flag(result, "omits_covariates")));
    hb_fact_set(result, "distribution", json_string(setup->model->likelihood.distribution->name));
    hb_fact_set(result, "link", json_string(setup->model->likelihood.link->name));
    if (job->sampler == &hb_sampler_approximate || job->sampler == &hb_sampler_mode) {
        hb_fact_set(result, "approximate", json_true());
        hb_note(result->notes, "every estimate is approximate, as it comes from %s",
                job->sampler->sweeps ? "one short chain; that matters least to the mode"
                                     : "the Gaussian approximation alone");
    }
    hb_fact_set(result, "on_sphere", json_boolean(hb_wants_sphere(setup->config)));
    const hb_grid *grid = setup->model->typical->grid;
    json_t *points = hb_fact_set(result, "points", json_array());
    for (size_t d = 0; d < (grid ? grid->dimension : 1); d++)
        json_array_append_new(points, json_integer(grid ? grid->axes[d].points : setup->unknowns));
    if ((setup->picture.depth || setup->picture.height > 1) && !setup->on_pixels)
        hb_fact_set(result, "picture",
                    json_pack("{s:i, s:i, s:i, s:b}", "width", (int)setup->picture.width, "height",
                              (int)setup->picture.height, "depth",
                              setup->picture.depth % HB_ANY_DEPTH, "from_top",
                              setup->picture.depth && !setup->picture.from_below));
    hb_fact_set(result, "seconds",
                json_pack("{s:f, s:f, s:f, s:f}", "setup", 0.0, "sampling", 0.0, "summaries", 0.0,
                          "output", 0.0));
    hb_config_get(setup->config, "output.plots"); /* The caller's to act on, but not unused. */
    result->log_likelihood.at_any_size = hb_always_wants_likelihood(setup->config);
    result->config = hb_config_format(setup->config);
}
