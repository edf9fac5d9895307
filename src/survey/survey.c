#include "survey/survey.h"

#include "setup/points_table.h"
#include "setup/refusals.h"

hb_survey *hb_survey_new(hb_config *config, bool rehearsal)
{
    hb_survey *survey = g_new0(hb_survey, 1);
    survey->config = config;
    survey->result = hb_result_new(HB_OF_DESIGN);
    hb_fact_set(survey->result, "scores", json_object());
    hb_fact_set(survey->result, "hyperparameters", json_object());
    survey->ledger.rehearsal = rehearsal;
    survey->setup = hb_setup_new(config, survey->result, &survey->ledger, 1);
    survey->problem = g_new0(hb_problem, 1);
    survey->on_sphere = hb_wants_sphere(config);
    if (survey->on_sphere) {
        const hb_value *d = hb_config_get(config, "domain.dimension");
        survey->sphere_dimension = d ? (size_t)d->number : 2;
        survey->axes = survey->sphere_dimension == 2 ? 2 : 0;
    }
    return survey;
}

hb_status hb_survey_get_ready(hb_survey *survey, const hb_result *inferred, hb_error *err)
{
    if (survey->modelled)
        HB_TRY(hb_survey_assume(survey, inferred, err));
    if (survey->modelled && hb_survey_has_candidates(survey))
        HB_TRY(hb_survey_condition(survey, &survey->candidates, false, &survey->law, err));
    return survey->method.kind == HB_DRAWN ? hb_survey_process(survey, err) : HB_OK;
}

/* Gets as ready as it can without inference; a rehearsal, only if that is quick. */
static hb_status look_ahead(hb_survey *survey, hb_error *err)
{
    const hb_estimate law = hb_survey_conditioning_cost(survey),
                      process = hb_survey_process_cost(survey);
    const bool goes_on = hb_undertake(&survey->ledger, "finding the candidates' covariance",
                                      law.seconds + process.seconds, law.bytes + process.bytes);
    HB_TRY(hb_setup_afford(&survey->setup, survey->table ? "design.candidates" : "domain.points",
                           law.bytes + hb_survey_choice_cost(survey, 1).bytes, "this design", err));
    if (!goes_on || survey->ledger.skipped)
        return HB_OK;
    if (!hb_survey_must_infer(survey))
        return hb_survey_get_ready(survey, NULL, err);
    const bool own_kernel =
        survey->method.kind == HB_DRAWN && hb_config_has(survey->config, "design.kernel");
    return own_kernel ? hb_survey_process(survey, err) : HB_OK;
}

hb_status hb_survey_read(hb_survey *survey, hb_error *err)
{
    hb_config *config = survey->config;
    HB_TRY(hb_survey_read_method(survey, err));
    HB_TRY(hb_refuse_clashes(config, err));
    HB_TRY(hb_survey_read_domain(survey, err));
    HB_TRY(hb_survey_read_request(survey, err));
    const double width = 4 + 3 * (survey->axes + survey->sphere_dimension + 1);
    HB_TRY(hb_design_afford(width * survey->samples * survey->count,
                            "keeping every sample's points",
                            hb_config_place(config, "design.samples"), err));
    if (survey->modelled)
        HB_TRY(hb_survey_model(survey, err));
    HB_TRY(hb_survey_check_limits(survey, err));
    HB_TRY(look_ahead(survey, err));
    hb_survey_describe(survey);
    return HB_OK;
}

hb_status hb_survey_adopt_prior(hb_survey *survey, const hb_result *job, hb_error *err)
{
    const char *name = hb_json_string(job->facts, "default_prior");
    hb_fact_set(survey->result, "default_prior", hb_json_text(name));
    if (!survey->ledger.rehearsal)
        hb_note(survey->result->notes, "the prior is %s, as in a run", name);
    HB_TRY(hb_survey_pose_at_medians(survey, err));
    return hb_survey_check_limits(survey, err);
}

void hb_survey_free(hb_survey *survey)
{
    if (!survey)
        return;
    hb_process_free(survey->process);
    hb_conditional_free(survey->law);
    hb_sites_clear(&survey->terms);
    hb_problem_free(survey->problem);
    hb_setup_clear(&survey->setup);
    hb_table_free(survey->table);
    hb_frame *frames[] = {&survey->candidates, &survey->nodes, &survey->even_nodes,
                          &survey->points};
    for (size_t f = 0; f < G_N_ELEMENTS(frames); f++)
        hb_frame_clear(frames[f]);
    g_free(survey->first);
    g_free(survey->chosen);
    hb_result_free(survey->result);
    g_free(survey);
}

static char *describe_choice(const hb_survey *survey)
{
    GString *text = g_string_new(NULL);
    g_string_printf(text, "the data are simulated at %zu points from design.method \"%s\"",
                    survey->points.rows, survey->method.name);
    json_t *assumptions = hb_json_at(survey->result->facts, "hyperparameters"), *assumption;
    const char *name, *joint = ", chosen at";
    json_object_foreach (survey->method.kind == HB_OPTIMISED ? assumptions : NULL, name,
                         assumption) {
        g_string_append_printf(text, "%s %s = %.4g (%s)", joint, name,
                               hb_json_number(assumption, "value"),
                               hb_json_string(assumption, "source"));
        joint = ",";
    }
    return g_string_free(text, FALSE);
}

/* For a rehearsal: as many points, drawn uniformly. */
static hb_status stand_in(hb_survey *survey, hb_error *err)
{
    hb_design_method *method = &survey->method;
    method->box = hb_box_family_named("uniform");
    method->sphere = hb_sphere_family_named("uniform");
    if (!hb_survey_has_candidates(survey) || method->kind == HB_GIVEN)
        return HB_OK;
    method->kind = HB_DRAWN;
    method->process = HB_UNIFORM_SUBSET;
    survey->count = MIN(survey->count, survey->candidates.rows);
    return hb_survey_process(survey, err);
}

/* The domain of a design's own measurements holds all its candidates, as it did before them. */
static hb_status hold_candidates(hb_setup *setup, hb_survey *survey, hb_error *err)
{
    HB_TRY(hb_survey_read_candidates(survey, err));
    setup->candidates = hb_frame_copy(&survey->candidates);
    return HB_OK;
}

hb_status hb_survey_sites(hb_setup *setup, hb_sites *sites, hb_error *err)
{
    hb_config *config = setup->config;
    g_autoptr(hb_survey) survey = NULL;
    const bool held = hb_data_are_designed(setup) && hb_config_has(config, "design.candidates");
    if (!held && (hb_config_has(config, "data.file") || !hb_config_has(config, "design.method")))
        return HB_OK;
    survey = hb_survey_new(config, setup->ledger->rehearsal);
    if (held)
        return hold_candidates(setup, survey, err);
    HB_TRY(hb_survey_read(survey, err));
    const hb_estimate choice = hb_survey_choice_cost(survey, 1);
    if (!hb_undertake(setup->ledger, "choosing the design", survey->ledger.seconds + choice.seconds,
                      survey->ledger.bytes + choice.bytes))
        HB_TRY(stand_in(survey, err));
    HB_TRY(hb_survey_choose(survey, 1, 1, NULL, err));
    const size_t count = survey->points.rows;
    if (count == 0) {
        hb_reject(err, hb_config_place(config, "design.count"),
                  "this draw of the design has no points to observe");
        return hb_hint(err, "raise design.count, or try another seed");
    }
    g_ptr_array_add(setup->result->notes, describe_choice(survey));
    *sites = (hb_sites){.listed = survey->chosen ? survey->candidates.rows : count,
                        .count = count,
                        .rows = g_steal_pointer(&survey->chosen),
                        .coordinates.rows = count};
    hb_frame_gather(&sites->coordinates, &survey->points, 0, survey->axes, 0, NULL);
    if (hb_config_has(config, "forward.rays"))
        sites->rays = hb_frame_copy(&sites->coordinates);
    return HB_OK;
}
