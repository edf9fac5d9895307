#include <math.h>

#include "base/machine.h"
#include "run/design_parts.h"
#include "run/job.h"

/* All that depends on the hyperparameters, short of choosing. */
static hb_status get_ready(hb_design *design, int threads, const hb_progress *progress,
                           hb_error *err)
{
    if (design->modelled)
        HB_TRY(hb_design_assume(design, threads, progress, err));
    if (design->modelled && hb_design_has_candidates(design))
        HB_TRY(hb_design_believe(design, &design->candidates, false, &design->held, err));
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
    const hb_estimate belief = hb_design_belief_cost(design),
                      process = hb_design_process_cost(design);
    const bool goes_on =
        hb_undertake(&design->ledger, "finding the candidates' covariance",
                     belief.seconds + process.seconds, belief.bytes + process.bytes);
    HB_TRY(hb_setup_afford(&design->setup, design->table ? "design.candidates" : "domain.points",
                           belief.bytes + hb_design_choice_cost(design, 1).bytes, "this design",
                           err));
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
    const hb_design_result *result = design->result;
    return (double)result->samples * design->count *
           (4 + 3 * (result->axes + result->sphere_dimension + 1));
}

static hb_design *design_new(hb_config *config)
{
    hb_design *design = g_new0(hb_design, 1);
    design->config = config;
    design->result = hb_design_result_new();
    design->result->outline->on_sphere = hb_wants_sphere(config);
    return design;
}

static hb_status prepare(hb_config *config, bool rehearsal, hb_design **prepared, hb_error *err)
{
    const double start = hb_seconds();
    g_autoptr(hb_design) design = design_new(config);
    hb_result *outline = design->result->outline;
    design->ledger.rehearsal = rehearsal;
    HB_TRY(hb_design_read_method(design, err));
    HB_TRY(hb_design_lay_out(design, err));
    HB_TRY(hb_design_read_request(design, err));
    HB_TRY(hb_design_afford(numbers_kept(design), "keeping every sample's points",
                            hb_config_place(config, "design.samples"), err));
    if (design->modelled)
        HB_TRY(hb_design_model(design, err));
    HB_TRY(hb_design_check_limits(design, err));
    HB_TRY(look_ahead(design, err));
    design->result->count = design->count;
    hb_config_get(config, "output.plots"); /* The caller's to act on, but not unused. */
    outline->name = hb_config_name(config);
    outline->method = g_strdup(design->method.name);
    outline->seed = hb_config_integer(config, "seed");
    outline->unknowns = design->modelled ? design->nodes.rows : 0;
    outline->observations = design->data.rows;
    design->result->seconds = hb_seconds() - start;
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

static void list_points(const hb_design *design, hb_frame *frame)
{
    frame->rows = design->points.rows;
    double *sample = g_new(double, frame->rows + 1), *candidate = g_new(double, frame->rows + 1);
    for (size_t d = 0; d < design->result->samples; d++) {
        for (size_t i = design->first[d]; i < design->first[d + 1]; i++) {
            sample[i] = d + 1.0;
            candidate[i] = design->chosen ? design->chosen[i] + 1.0 : NAN;
        }
    }
    hb_frame_add(frame, "sample", sample);
    hb_frame_add(frame, "candidate", candidate);
    hb_frame_gather(frame, &design->points, 0, design->points.count, 0, NULL);
}

static void list_inclusion(const hb_design *design, hb_frame *frame)
{
    const hb_process *process = design->process;
    const size_t n = design->candidates.rows;
    double *observed = g_new0(double, n);
    for (size_t i = 0; i < design->points.rows; i++)
        observed[design->chosen[i]]++;
    for (size_t i = 0; i < n; i++)
        observed[i] /= design->result->samples;
    *frame = hb_frame_copy(&design->candidates);
    hb_frame_add(frame, "expected",
                 g_memdup2(process ? process->expected : observed, n * sizeof(double)));
    hb_frame_add(frame, "observed", observed);
    if (!process || process->kind != HB_PERMANENTAL)
        return;
    g_autofree size_t *ranks = hb_process_ranks(process);
    hb_frame_add(frame, "rank", g_new(double, n));
    for (size_t i = 0; i < n; i++)
        frame->columns[frame->count - 1].values[i] = ranks[i];
}

hb_status hb_design_run(hb_design *design, int threads, const hb_progress *progress, hb_error *err)
{
    const double start = hb_seconds();
    hb_design_result *result = design->result;
    if (design->setup.problem && design->setup.problem->grid)
        design->setup.problem->grid->threads = threads;
    if (hb_design_must_infer(design))
        HB_TRY(get_ready(design, threads, progress, err));
    HB_TRY(hb_design_choose(design, result->samples, threads, progress, err));
    HB_TRY(hb_design_evaluate(design, threads, progress, err));
    list_points(design, &result->points);
    if (design->chosen)
        list_inclusion(design, &result->inclusion);
    if (design->measured && design->setup.data.coordinates.count == result->axes &&
        !design->setup.data.rays.count)
        result->measured = hb_frame_copy(&design->setup.data.coordinates);
    result->outline->config = hb_config_format(design->config);
    result->seconds += hb_seconds() - start;
    return HB_OK;
}

hb_design_result *hb_design_result_of(const hb_design *design)
{
    return design->result;
}

hb_ledger hb_design_estimate(const hb_design *design)
{
    const hb_estimate choice = hb_design_choice_cost(design, design->result->samples);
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
    hb_held_belief_clear(&design->held);
    hb_setup_clear(&design->setup);
    hb_table_free(design->table);
    hb_frame *frames[] = {&design->candidates, &design->nodes, &design->data, &design->even_nodes,
                          &design->points};
    for (size_t f = 0; f < G_N_ELEMENTS(frames); f++)
        hb_frame_clear(frames[f]);
    g_free(design->first);
    g_free(design->chosen);
    hb_design_result_free(design->result);
    g_free(design);
}

static char *describe_choice(const hb_design *design)
{
    GString *text = g_string_new(NULL);
    g_string_printf(text, "the data are simulated at %zu points from design.method \"%s\"",
                    design->points.rows, design->method.name);
    const GArray *assumptions = design->result->assumptions;
    const bool matter = design->method.kind == HB_OPTIMISED;
    for (guint i = 0; matter && i < assumptions->len; i++) {
        const hb_assumption *a = &g_array_index(assumptions, hb_assumption, i);
        g_string_append_printf(text, "%s %s = %.4g (%s)", i ? "," : ", chosen at", a->name,
                               a->value, a->source);
    }
    return g_string_free(text, FALSE);
}

static hb_status record_domain(hb_config *config, hb_error *err)
{
    g_autoptr(hb_design) design = design_new(config);
    design->measured = design->modelled = true;
    return hb_design_lay_out(design, err);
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
    hb_frame_gather(&sites->coordinates, &design->points, 0, design->result->axes, 0, NULL);
    if (hb_config_has(config, "forward.rays"))
        sites->rays = hb_frame_copy(&sites->coordinates);
    return HB_OK;
}
