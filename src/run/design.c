#include <math.h>

#include "base/machine.h"
#include "run/design.h"
#include "run/job.h"
#include "setup/refusals.h"
#include "survey/survey.h"

/* All that depends on the hyperparameters, short of choosing. */
static hb_status get_ready(hb_design *design, int threads, const hb_progress *progress,
                           hb_error *err)
{
    g_autoptr(hb_job) job = NULL;
    if (hb_design_must_infer(design)) {
        HB_TRY(hb_job_prepare(design->config, threads, &job, err));
        HB_TRY(hb_job_run(job, progress, err));
    }
    for (guint i = 0; job && i < job->result->warnings->len; i++) {
        const hb_warning *w = &g_array_index(job->result->warnings, hb_warning, i);
        hb_result_warn(design->result, w->hint, "%s", w->cause);
    }
    if (design->modelled)
        HB_TRY(hb_design_assume(design, job ? job->result : NULL, err));
    if (design->modelled && hb_design_has_candidates(design))
        HB_TRY(hb_design_condition(design, &design->candidates, false, &design->held, err));
    return design->method.kind == HB_DRAWN ? hb_design_process(design, err) : HB_OK;
}

/* A run's own preparation finds the faults in the data and the sampler's settings. */
static hb_status check_inference(hb_design *design, hb_error *err)
{
    g_autoptr(hb_job) job = NULL;
    HB_TRY((design->ledger.rehearsal ? hb_job_rehearse : hb_job_prepare)(design->config, 1, &job,
                                                                         err));
    design->inference = (hb_estimate){.seconds = job->seconds, .bytes = job->bytes};
    return HB_OK;
}

/* Gets as ready as it can without inference; a rehearsal, only if that is quick. */
static hb_status look_ahead(hb_design *design, hb_error *err)
{
    const bool infers = hb_design_must_infer(design);
    if (infers)
        HB_TRY(check_inference(design, err));
    const hb_estimate law = hb_design_conditioning_cost(design),
                      process = hb_design_process_cost(design);
    const bool goes_on = hb_undertake(&design->ledger, "finding the candidates' covariance",
                                      law.seconds + process.seconds, law.bytes + process.bytes);
    HB_TRY(hb_setup_afford(&design->setup, design->table ? "design.candidates" : "domain.points",
                           law.bytes + hb_design_choice_cost(design, 1).bytes, "this design", err));
    if (!goes_on || design->ledger.skipped)
        return HB_OK;
    if (!infers)
        return get_ready(design, 1, NULL, err);
    const bool own_kernel =
        design->method.kind == HB_DRAWN && hb_config_has(design->config, "design.kernel");
    return own_kernel ? hb_design_process(design, err) : HB_OK;
}

static double numbers_kept(const hb_design *design)
{
    return (double)design->samples * design->count *
           (4 + 3 * (design->axes + design->sphere_dimension + 1));
}

static hb_design *design_new(hb_config *config)
{
    hb_design *design = g_new0(hb_design, 1);
    design->config = config;
    design->result = hb_result_new(HB_OF_DESIGN);
    hb_fact_set(design->result, "scores", json_object());
    hb_fact_set(design->result, "hyperparameters", json_object());
    design->setup = hb_setup_new(config, design->result, &design->ledger, 1);
    design->problem = g_new0(hb_problem, 1);
    design->on_sphere = hb_wants_sphere(config);
    return design;
}

static hb_status prepare(hb_config *config, bool rehearsal, hb_design **prepared, hb_error *err)
{
    const double start = hb_seconds();
    g_autoptr(hb_design) design = design_new(config);
    design->ledger.rehearsal = rehearsal;
    HB_TRY(hb_design_read_method(design, err));
    HB_TRY(hb_refuse_clashes(config, err));
    HB_TRY(hb_design_read_domain(design, err));
    HB_TRY(hb_design_read_request(design, err));
    HB_TRY(hb_design_afford(numbers_kept(design), "keeping every sample's points",
                            hb_config_place(config, "design.samples"), err));
    if (design->modelled)
        HB_TRY(hb_design_model(design, err));
    HB_TRY(hb_design_check_limits(design, err));
    HB_TRY(look_ahead(design, err));
    hb_design_describe(design);
    hb_fact_set(design->result, "seconds", json_real(hb_seconds() - start));
    *prepared = g_steal_pointer(&design);
    return HB_OK;
}

hb_status hb_design_prepare(hb_config *config, hb_design **prepared, hb_error *err)
{
    return prepare(config, false, prepared, err);
}

hb_status hb_design_rehearse(hb_config *config, hb_design **rehearsed, hb_error *err)
{
    return prepare(config, true, rehearsed, err);
}

hb_status hb_design_run(hb_design *design, int threads, const hb_progress *progress, hb_error *err)
{
    const double start = hb_seconds();
    const hb_domain *domain = design->setup.model->domain;
    if (domain && domain->grid)
        domain->grid->threads = threads;
    if (hb_design_must_infer(design))
        HB_TRY(get_ready(design, threads, progress, err));
    HB_TRY(hb_design_choose(design, design->samples, threads, progress, err));
    HB_TRY(hb_design_evaluate(design, threads, progress, err));
    hb_design_tabulate(design);
    hb_fact_set(design->result, "seconds",
                json_real(hb_fact(design->result, "seconds") + hb_seconds() - start));
    return HB_OK;
}

hb_result *hb_design_result_of(const hb_design *design)
{
    return design->result;
}

hb_ledger hb_design_estimate(const hb_design *design)
{
    const hb_estimate choice = hb_design_choice_cost(design, design->samples);
    const hb_estimate scoring = hb_design_scoring_cost(design);
    hb_ledger all = design->ledger;
    all.seconds += HB_START_SECONDS + design->inference.seconds + choice.seconds + scoring.seconds;
    all.bytes = fmax(design->inference.bytes,
                     HB_START_BYTES + all.bytes + fmax(choice.bytes, scoring.bytes));
    return all;
}

void hb_design_free(hb_design *design)
{
    if (!design)
        return;
    hb_process_free(design->process);
    hb_held_clear(&design->held);
    hb_problem_free(design->problem);
    hb_setup_clear(&design->setup);
    hb_table_free(design->table);
    hb_frame *frames[] = {&design->candidates, &design->nodes, &design->data, &design->even_nodes,
                          &design->points};
    for (size_t f = 0; f < G_N_ELEMENTS(frames); f++)
        hb_frame_clear(frames[f]);
    g_free(design->first);
    g_free(design->chosen);
    hb_result_free(design->result);
    g_free(design);
}

static char *describe_choice(const hb_design *design)
{
    GString *text = g_string_new(NULL);
    g_string_printf(text, "the data are simulated at %zu points from design.method \"%s\"",
                    design->points.rows, design->method.name);
    json_t *assumptions = hb_json_at(design->result->facts, "hyperparameters"), *assumption;
    const char *name, *joint = ", chosen at";
    json_object_foreach (design->method.kind == HB_OPTIMISED ? assumptions : NULL, name,
                         assumption) {
        g_string_append_printf(text, "%s %s = %.4g (%s)", joint, name,
                               hb_json_number(assumption, "value"),
                               hb_json_string(assumption, "source"));
        joint = ",";
    }
    return g_string_free(text, FALSE);
}

static hb_status record_domain(hb_config *config, hb_error *err)
{
    g_autoptr(hb_design) design = design_new(config);
    design->measured = design->modelled = true;
    return hb_design_read_domain(design, err);
}

/* For a rehearsal: as many points, drawn uniformly. */
static hb_status stand_in(hb_design *design, hb_error *err)
{
    hb_design_method *method = &design->method;
    method->box = hb_box_family_named("uniform");
    method->sphere = hb_sphere_family_named("uniform");
    if (!hb_design_has_candidates(design) || method->kind == HB_GIVEN)
        return HB_OK;
    method->kind = HB_DRAWN;
    method->process = HB_UNIFORM_SUBSET;
    design->count = MIN(design->count, design->candidates.rows);
    return hb_design_process(design, err);
}

hb_status hb_design_sites(const hb_setup *setup, hb_sites *sites, hb_error *err)
{
    hb_config *config = setup->config;
    if (hb_config_has(config, "data.file"))
        return record_domain(config, err);
    g_autoptr(hb_design) design = NULL;
    HB_TRY(prepare(config, setup->ledger->rehearsal, &design, err));
    const hb_estimate choice = hb_design_choice_cost(design, 1);
    if (!hb_undertake(setup->ledger, "choosing the design", design->ledger.seconds + choice.seconds,
                      design->ledger.bytes + choice.bytes))
        HB_TRY(stand_in(design, err));
    HB_TRY(hb_design_choose(design, 1, 1, NULL, err));
    const size_t count = design->points.rows;
    if (count == 0) {
        hb_reject(err, hb_config_place(config, "design.count"),
                  "this draw of the design has no points to observe");
        return hb_hint(err, "raise design.count, or try another seed");
    }
    g_ptr_array_add(setup->result->notes, describe_choice(design));
    *sites = (hb_sites){.listed = design->chosen ? design->candidates.rows : count,
                        .count = count,
                        .rows = g_steal_pointer(&design->chosen),
                        .coordinates.rows = count};
    hb_frame_gather(&sites->coordinates, &design->points, 0, design->axes, 0, NULL);
    if (hb_config_has(config, "forward.rays"))
        sites->rays = hb_frame_copy(&sites->coordinates);
    return HB_OK;
}
