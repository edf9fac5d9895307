/* From a summary of the problem's targets to the result's tables. */
#include <cblas.h>
#include <math.h>

#include "latent/targets.h"
#include "model/groups.h"
#include "run/findings.h"
#include "setup/choices.h"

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
