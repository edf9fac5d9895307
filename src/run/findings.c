#include "run/findings.h"
#include "result/parameter.h"

#include <cblas.h>
#include <gsl/gsl_statistics_double.h>
#include <math.h>

#include "base/machine.h"
#include "base/parallel.h"
#include "edges/mode.h"
#include "latent/targets.h"
#include "model/groups.h"
#include "model/stand_in.h"
#include "sampler/diagnostics.h"
#include "setup/choices.h"
#include "solver/simulation.h"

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

static void summarise_parameter(const hb_job *job, const hb_posterior *posterior, size_t which,
                                hb_parameter *parameter)
{
    const hb_setup *setup = &job->setup;
    const hb_learned *learned =
        which < HB_PRECISIONS ? NULL : &setup->model->learned[which - HB_PRECISIONS];
    const hb_precision_prior *prior = hb_hyperprior_of(setup->model->typical, (int)which);
    const size_t total = job->sampling.chains * job->sampling.draws;
    double *draws = g_new(double, total);
    for (size_t i = 0; i < total; i++)
        draws[i] = hb_reported_value(
            &job->models, which, posterior->draws[which][i],
            (double[]){posterior->draws[HB_SIGMA][i], posterior->draws[HB_DELTA][i]});
    const hb_diagnostics d = hb_diagnose(job->sampling.chains, job->sampling.draws, draws);
    const hb_scalar_summary m = job->sampler->independent && !job->sampler->seconds
                                    ? posterior->summaries[which]
                                    : (hb_scalar_summary){d.mean, d.sd, d.q05, d.q50, d.q95};
    const double worth = posterior->effective ? posterior->effective : INFINITY;
    *parameter = (hb_parameter){.name = learned ? learned->name : prior->name,
                                .prior = learned ? learned->law : prior->law,
                                .learned = learned && !hb_learned_is_relative(learned),
                                .truth = pow(setup->true_values[which], learned ? 1 : prior->power),
                                .draws = draws,
                                .mean = m.mean,
                                .sd = m.sd,
                                .q05 = m.q05,
                                .q50 = m.q50,
                                .q95 = m.q95,
                                .mcse_mean = hypot(d.mcse_mean, d.sd / sqrt(worth)),
                                .ess_bulk = d.ess_bulk > worth ? worth : d.ess_bulk,
                                .ess_tail = d.ess_tail > worth ? worth : d.ess_tail,
                                .rhat = d.rhat,
                                .lag1 = d.lag1,
                                .lag20 = d.lag20};
}

static void report_neighbours(hb_job *job, const char *use, hb_neighbourhood found)
{
    g_autofree char *key = g_strconcat("vecchia.", use, NULL);
    hb_fact_set(job->result, key,
                json_pack("{s:i, s:o}", "neighbours", (int)found.m, "error",
                          hb_json_optional(found.error)));
}

void hb_find_parameters(hb_job *job, const hb_posterior *posterior)
{
    hb_result *result = job->result;
    size_t sampled[HB_MAX_HYPERPARAMETERS] = {0}, count = 0;
    for (size_t which = 0; which < HB_PRECISIONS + job->setup.model->learned_count; which++)
        if (which >= HB_PRECISIONS ||
            !hb_precision_prior_known(hb_hyperprior_of(job->setup.model->typical, (int)which)))
            sampled[count++] = which;
    g_autofree hb_parameter *parameters = g_new(hb_parameter, count);
#pragma omp parallel for num_threads(MIN(job->threads, HB_PRECISIONS))
    for (size_t i = 0; i < count; i++)
        summarise_parameter(job, posterior, sampled[i], &parameters[i]);
    hb_result_set_parameters(result, count, parameters);
    for (int which = 0; count == 0 && which < HB_PRECISIONS; which++) {
        const hb_precision_prior *prior = hb_hyperprior_of(job->setup.model->typical, which);
        g_autofree char *key = g_strconcat("known.", prior->name, NULL);
        hb_fact_set(result, key, hb_json_real(prior->law.a));
    }
    hb_fact_set(result, "log_evidence", hb_json_optional(posterior->log_evidence));
    hb_fact_set(result, "interpolation_error", hb_json_optional(posterior->error));
    if (job->solver == &hb_solver_vecchia) {
        report_neighbours(job, "likelihood", job->ordering->data);
        report_neighbours(job, "predictions", job->ordering->targets);
        if (job->ordering->sites.count < job->setup.model->data.count)
            hb_fact_set(result, "pooled_sites", json_integer(job->ordering->sites.count));
    }
}

typedef struct {
    const hb_job *job;
    const hb_models *models;
    const hb_posterior *posterior;
} drawing;

/* Each goes with one of the hyperparameter draws, spread evenly over the chains. */
static hb_status draw_field(void *context, size_t j, int thread, hb_error *err)
{
    const drawing *with = context;
    const hb_models *models = with->models;
    const hb_sampling *sampling = &with->job->sampling;
    double *const *draws = with->posterior->draws;
    const size_t total = sampling->chains * sampling->draws;
    const size_t i = (size_t)((j + 0.5) * total / with->job->field_draws);
    double values[HB_MAX_LEARNED];
    for (size_t d = 0; d < models->count; d++)
        values[d] = draws[HB_PRECISIONS + d][i];
    const hb_frame *frame = hb_result_table(with->job->result, "field_draws");
    const hb_memo memo = {"field draw", 1, &(double){j}, frame->columns[j].values,
                          frame->rows * sizeof(double)};
    if (hb_progress_recall(sampling->progress, memo))
        return HB_OK;
    HB_TRY(hb_progress_check(sampling->progress, "drawing", (double)j / frame->count, err));
    g_autoptr(hb_solver) own = NULL;
    if (!models->fixed)
        HB_TRY(models->build(models, values, HB_ONE_DRAW, 1, &own, err));
    hb_rng rng = hb_rng_stream(sampling->seed, HB_STREAM_FIELD, j);
    HB_TRY(hb_solver_draw(own ? own : models->fixed, own ? 0 : thread, exp(draws[HB_SIGMA][i]),
                          exp(draws[HB_DELTA][i]), &rng, memo.value, err));
    /* Very many cheap numbers are not worth the room. */
    if (frame->count * memo.size < 1 << 27 || own || models->seconds > 1e-6 * frame->rows)
        hb_progress_remember(sampling->progress, memo);
    return HB_OK;
}

static void add_field_draws(hb_job *job)
{
    if (job->field_draws == 0)
        return;
    hb_frame *frame =
        hb_result_add(job->result, "field_draws", (hb_frame){.rows = job->setup.unknowns});
    for (size_t j = 0; j < job->field_draws; j++) {
        g_autofree char *name = g_strdup_printf("draw_%zu", j + 1);
        hb_frame_add(frame, name, g_new(double, frame->rows));
    }
}

/* As in the posterior's draws. */
static void find_medians(const hb_job *job, const hb_posterior *posterior, double *medians)
{
    const size_t total = job->sampling.chains * job->sampling.draws;
    for (size_t d = 0; d < HB_PRECISIONS + job->setup.model->learned_count; d++) {
        g_autofree double *draws = g_memdup2(posterior->draws[d], total * sizeof *draws);
        medians[d] = gsl_stats_median(draws, 1, total);
    }
}

/* One path serves all the draws: that at the parameters' medians. */
static hb_status find_path(hb_job *job, const hb_posterior *posterior, hb_ordering **path,
                           hb_error *err)
{
    const hb_model *model = job->setup.model;
    const bool noisy = job->solver == &hb_solver_vecchia;
    if (!job->field_draws || !(noisy || hb_simulation_pays(model->typical, model->learned_count)))
        return HB_OK;
    double medians[HB_MAX_HYPERPARAMETERS] = {0};
    find_medians(job, posterior, medians);
    g_autoptr(hb_problem) problem = NULL;
    HB_TRY(hb_model_at_ratios(model, medians + HB_PRECISIONS, true, &problem, err));
    problem->ordering = job->ordering;
    *path = hb_ordering_of_nodes(problem, noisy ? exp(medians[HB_DELTA] - medians[HB_SIGMA]) : 0,
                                 job->threads);
    report_neighbours(job, "field_draws", (*path)->data);
    return HB_OK;
}

hb_status hb_find_field_draws(hb_job *job, const hb_models *models, const hb_posterior *posterior,
                              hb_error *err)
{
    add_field_draws(job);
    g_autoptr(hb_ordering) path = NULL;
    HB_TRY(find_path(job, posterior, &path, err));
    job->setup.model->typical->path = path;
    const hb_status status = hb_in_parallel(job->field_draws, job->threads, draw_field,
                                            &(drawing){job, models, posterior}, err);
    job->setup.model->typical->path = NULL;
    return status;
}

static void add_statistics(hb_frame *frame, const char *prefix, const hb_field_summary *summary,
                           size_t first)
{
    for (int s = 0; s < HB_STATISTICS; s++) {
        g_autofree char *name = g_strconcat(prefix, hb_statistic_names[s], NULL);
        hb_frame_add(frame, name,
                     g_memdup2(summary->columns[s] + first, frame->rows * sizeof(double)));
    }
}

static size_t further_row(const hb_model *model)
{
    return hb_problem_targets(model->typical) + model->typical->flat_count;
}

/* Under a link, those of the field's rows from `first`. */
static void add_responses(const hb_job *job, hb_frame *frame, const char *prefix,
                          const hb_field_summary *summary, size_t first)
{
    if (job->setup.model->likelihood.link != &hb_link_identity)
        add_statistics(frame, prefix, summary, further_row(job->setup.model) + first);
}

static void add_exceedances(const hb_job *job, hb_frame *frame, const char *prefix,
                            const hb_field_summary *summary, size_t first)
{
    for (size_t k = 0; k < job->thresholds.count; k++) {
        g_autofree char *name = g_strconcat(
            prefix, "above_",
            hb_value_item(hb_config_get(job->setup.config, "output.thresholds"), k)->text, NULL);
        hb_frame_add(frame, name,
                     g_memdup2(summary->above[k] + first, frame->rows * sizeof(double)));
    }
}

/* The row of what is mapped, for that of the field: under a link, its response. */
static size_t mapped_row(const hb_model *model, size_t row)
{
    return row + (model->likelihood.link != &hb_link_identity ? further_row(model) : 0);
}

/* As texts, so that an ID such as 007 stays as it was. */
static void keep_other_columns(const hb_table *table, hb_frame *frame)
{
    const size_t own = frame->count;
    for (size_t j = 0; hb_table_has_header(table) && j < hb_table_columns(table); j++) {
        g_autoptr(GString) name = g_string_new(hb_table_names(table)[j]);
        bool placed = false;
        for (size_t k = 0; k < own && !g_str_has_suffix(frame->columns[k].name, "mean"); k++)
            placed |= g_ascii_strcasecmp(frame->columns[k].name, name->str) == 0;
        if (placed || (g_str_equal(name->str, "value") && hb_frame_find(frame, "value")))
            continue;
        while (g_regex_match_simple("^(\\w+_)?(mean|sd|lower|upper|value|above_.*[^_])$", name->str,
                                    0, 0))
            g_string_append_c(name, '_');
        char **texts = g_new0(char *, frame->rows + 1);
        for (size_t i = 0; i < frame->rows; i++)
            texts[i] = g_strdup(hb_table_label(table, i, j) ? hb_table_label(table, i, j) : "");
        hb_frame_add_texts(frame, name->str, texts);
    }
}

/* New measurements were simulated. Their means are known better than that, and counts are whole. */
static void sharpen_measurements(const hb_model *model, const hb_field_summary *summary,
                                 size_t first)
{
    double *const *columns = summary->columns;
    const size_t count = model->targets.count;
    cblas_dcopy(count,
                columns[HB_MEAN] + further_row(model) + hb_further_targets_of(model).responses, 1,
                columns[HB_MEAN] + first, 1);
    for (size_t i = first; model->likelihood.distribution->whole && i < first + count; i++) {
        columns[HB_LOWER][i] = fabs(round(columns[HB_LOWER][i]));
        columns[HB_UPPER][i] = round(columns[HB_UPPER][i]);
    }
}

static hb_frame take_frame(hb_frame *frame)
{
    const hb_frame taken = *frame;
    *frame = (hb_frame){0};
    return taken;
}

/* Against the measurements that the table of output.predict holds, if any. */
static void score_predictions(hb_job *job, const hb_field_summary *summary, size_t first)
{
    hb_result *result = job->result;
    hb_field_summary measured = {0};
    for (int s = 0; s < HB_STATISTICS; s++)
        measured.columns[s] = summary->columns[s] + first;
    hb_frame *predictions = hb_result_table(result, "predictions");
    hb_compare(result, "predictions", &measured, job->setup.model->targets.values,
               predictions->rows, NULL);
    if (hb_json_at(result->facts, "predictions"))
        hb_frame_add(predictions, "value", g_steal_pointer(&job->setup.model->targets.values));
}

/* Returns the summary's next row. */
static size_t find_predictions(hb_job *job, const hb_field_summary *summary)
{
    hb_model *model = job->setup.model;
    size_t first = job->setup.unknowns * (1 + model->wants_centred);
    if (model->targets.count == 0)
        return first;
    hb_frame *frame =
        hb_result_add(job->result, "predictions", take_frame(&model->targets.coordinates));
    if (model->wants_field_at_targets) {
        add_statistics(frame, "", summary, first);
        add_responses(job, frame, "response_", summary, first);
        add_exceedances(job, frame, "", summary, mapped_row(model, first));
        first += frame->rows;
    }
    if (!model->wants_data_at_targets)
        return first;
    if (job->solver->root)
        sharpen_measurements(model, summary, first);
    add_statistics(frame, "data_", summary, first);
    if (model->targets.values)
        score_predictions(job, summary, first);
    add_exceedances(job, frame, "data_", summary, first);
    return first + model->targets.count;
}

/* A row for each level that the data have. */
static void find_group_effects(hb_job *job, const hb_field_summary *summary, size_t first)
{
    const GArray *groups = job->setup.model->groups;
    if (groups->len == 0)
        return;
    g_autoptr(GStrvBuilder) names = g_strv_builder_new(), levels = g_strv_builder_new();
    g_autoptr(GArray) rows = g_array_new(FALSE, FALSE, sizeof(size_t));
    for (guint g = 0; g < groups->len; g++) {
        const hb_factor *group = &g_array_index(groups, hb_factor, g);
        for (size_t l = 0, row = first; l < group->levels->len; l++, row++) {
            g_strv_builder_add(names, group->name);
            g_strv_builder_add(levels, group->levels->pdata[l]);
            g_array_append_val(rows, row);
        }
        first += hb_group_size(group);
    }
    hb_frame *frame = hb_result_add(job->result, "groups", (hb_frame){.rows = rows->len});
    hb_frame_add_texts(frame, "group", g_strv_builder_end(names));
    hb_frame_add_texts(frame, "level", g_strv_builder_end(levels));
    for (int s = 0; s < HB_STATISTICS; s++) {
        const hb_frame all = {
            first, 1, &(hb_column){(char *)hb_statistic_names[s], .values = summary->columns[s]}};
        hb_frame_gather(frame, &all, 0, 1, 0, (size_t *)rows->data);
    }
}

static void find_coefficients(hb_job *job, const hb_field_summary *summary, size_t targets)
{
    json_t *coefficients = hb_fact_set(job->result, "coefficients", json_object());
    const GArray *effects = job->setup.model->fixed_effects;
    for (guint j = 0; j < effects->len; j++) {
        const hb_fixed_effect *effect = &g_array_index(effects, hb_fixed_effect, j);
        const size_t at = targets - job->setup.model->typical->flat_count + effect->column;
        json_t *record = hb_json_add(coefficients, effect->name, json_object());
        for (int s = 0; s < HB_STATISTICS; s++)
            hb_json_put(record, hb_statistic_names[s], hb_json_real(summary->columns[s][at]));
    }
}

void hb_compare(hb_result *result, const char *key, const hb_field_summary *summary,
                const double *truth, size_t count, const double *latitudes)
{
    double squares = 0, covered = 0, total = 0;
    for (size_t i = 0; i < count; i++) {
        if (isnan(truth[i]))
            continue;
        const double weight = latitudes ? cos(latitudes[i] * G_PI / 180) : 1;
        squares += weight * pow(summary->columns[HB_MEAN][i] - truth[i], 2);
        covered += weight * (summary->columns[HB_LOWER][i] <= truth[i] &&
                             truth[i] <= summary->columns[HB_UPPER][i]);
        total += weight;
    }
    g_autofree char *rmse = g_strconcat(key, ".rmse", NULL),
                    *coverage = g_strconcat(key, ".coverage", NULL);
    hb_fact_set(result, rmse, hb_json_optional(sqrt(squares / total)));
    hb_fact_set(result, coverage, hb_json_optional(covered / total));
}

/* Where u is known to no better than a factor of many, the mean of e^u is its rarest draws'. */
static void note_long_tails(hb_result *result, const hb_frame *field)
{
    const char *prefix = hb_frame_find(field, "centred_response_mean") ? "centred_" : "";
    g_autofree char *of_mean = g_strconcat(prefix, "response_mean", NULL),
                    *of_upper = g_strconcat(prefix, "response_upper", NULL);
    const double *mean = hb_frame_find(field, of_mean), *upper = hb_frame_find(field, of_upper);
    size_t count = 0;
    for (size_t i = 0; i < field->rows; i++)
        count += mean[i] > upper[i];
    if (count)
        hb_note(result->notes,
                "at %zu of the %zu nodes %s is above its own band, as a long tail rules it; go by "
                "the band there, or by exp(%smean)",
                count, field->rows, of_mean, prefix);
}

static void add_data(hb_result *result, hb_sites *data)
{
    hb_frame *frame = hb_result_add(result, "data", take_frame(&data->coordinates));
    const char *names[] = {"value", "exposure", "trials", "censored"};
    double **columns[] = {&data->values, &data->exposures, &data->trials, &data->censoring};
    for (size_t k = 0; k < G_N_ELEMENTS(names); k++)
        if (*columns[k])
            hb_frame_add(frame, names[k], g_steal_pointer(columns[k]));
}

hb_status hb_find_frames(hb_job *job, const hb_posterior *posterior, const hb_tally *tally,
                         hb_field_summary *summary, hb_error *err)
{
    hb_result *result = job->result;
    hb_setup *setup = &job->setup;
    const size_t targets =
        hb_problem_targets(setup->model->typical) + setup->model->typical->flat_count;
    HB_TRY(hb_find_fit(job, posterior, summary->columns[HB_MEAN], err));
    if (tally && !job->scores)
        HB_TRY(hb_find_log_likelihood(job, posterior, tally, err));
    hb_note_what_is_missing(job);
    hb_find_warnings(job, posterior, hb_check_fit(job));
    find_group_effects(job, summary, find_predictions(job, summary));
    if (setup->target_table)
        keep_other_columns(setup->target_table, hb_result_table(result, "predictions"));
    find_coefficients(job, summary, targets);
    if (job->quantities)
        hb_quantities_find(job->quantities, setup->model, summary, result);
    hb_blank_outside(setup, setup->truth != NULL, &(hb_column){.values = setup->truth});
    hb_frame *field = hb_result_add(result, "field", take_frame(&setup->model->domain->nodes));
    if (setup->truth)
        hb_compare(result, "field", summary, setup->truth, field->rows,
                   hb_wants_sphere(setup->config) ? field->columns[1].values : NULL);

    const hb_field_summary all = *summary;
    for (int s = 0; s < HB_STATISTICS; s++) /* The field's rows come first. */
        hb_frame_add(field, hb_statistic_names[s], g_steal_pointer(&summary->columns[s]));
    const double *truth = setup->truth;
    if (truth)
        hb_frame_add(field, "truth", g_steal_pointer(&setup->truth));
    add_responses(job, field, "response_", &all, 0);
    const hb_link *link = setup->model->likelihood.link;
    if (truth && link != &hb_link_identity) {
        double *response = g_new(double, field->rows);
        for (size_t i = 0; i < field->rows; i++)
            response[i] = link->inverse(truth[i]);
        hb_frame_add(field, "response_truth", response);
    }
    if (setup->model->wants_centred) {
        add_statistics(field, "centred_", &all, field->rows);
        add_responses(job, field, "centred_response_", &all, field->rows);
    }
    if (link == &hb_link_log)
        note_long_tails(result, field);
    add_data(result, &setup->model->data);
    add_exceedances(job, field, "", &all,
                    mapped_row(setup->model, setup->model->wants_centred * field->rows));
    return HB_OK;
}

/* Under a prior of differences: a new array, unless a sampler that solves has run and the map's
 * columns would cost more than it did. The search is given as many sweeps as fit in a few seconds.
 */
static hb_status find_mode(hb_job *job, const hb_graph *graph, const hb_posterior *posterior,
                           const double *means, double **mode, hb_error *err)
{
    const hb_model *model = job->setup.model;
    const hb_problem *problem = model->typical;
    const hb_estimate once = hb_solver_columns.estimate(problem, &(hb_workload){0}),
                      with_sweep = hb_solver_columns.estimate(problem, &(hb_workload){.moves = 1});
    if (!graph &&
        (once.seconds > fmax(job->seconds, 10) || once.bytes > hb_memory_limit() - job->bytes)) {
        hb_note(job->result->notes,
                "there is no mode, as the forward operator has too many entries");
        return HB_OK;
    }
    g_autoptr(hb_graph) own = NULL;
    if (!graph)
        HB_TRY(hb_graph_new(model, job->sampling.progress, &own, err));
    double theta[HB_MAX_HYPERPARAMETERS] = {0};
    find_medians(job, posterior, theta);
    for (int which = 0; which < HB_PRECISIONS; which++)
        theta[which] = exp(theta[which]);
    bool settled;
    *mode = g_memdup2(means, job->setup.unknowns * sizeof *means);
    HB_TRY(hb_find_mode(graph ? graph : own, theta, means + hb_problem_targets(problem),
                        (size_t)fmax(1000, 1 / (with_sweep.seconds - once.seconds)),
                        job->sampling.progress, *mode, &settled, err));
    if (!settled)
        hb_note(job->result->notes, "the search for the mode had not quite settled when it ended");
    return HB_OK;
}

hb_status hb_find_from_tally(hb_job *job, const hb_models *models, const hb_posterior *posterior,
                             const hb_tally *tally, hb_error *err)
{
    hb_result *result = job->result;
    double rhat, ess;
    g_auto(hb_field_summary) summary = hb_tally_summarise(tally, &rhat, &ess);
    hb_fact_set(result, "field.rhat", hb_json_optional(rhat));
    hb_fact_set(result, "field.ess", hb_json_optional(ess));
    if (posterior->solves > 0)
        hb_fact_set(result, "solves", json_integer((json_int_t)posterior->solves));
    add_field_draws(job);
    for (size_t j = 0; j < job->field_draws; j++)
        cblas_dcopy(job->setup.unknowns, tally->kept + j * job->setup.unknowns, 1,
                    hb_result_table(result, "field_draws")->columns[j].values, 1);
    g_autofree double *mode = NULL;
    if (job->setup.model->law->law)
        HB_TRY(find_mode(job, models->graph, posterior, summary.columns[HB_MEAN], &mode, err));
    HB_TRY(hb_find_frames(job, posterior, tally, &summary, err));
    if (mode)
        hb_frame_add(hb_result_table(result, "field"), "mode", g_steal_pointer(&mode));
    return HB_OK;
}
