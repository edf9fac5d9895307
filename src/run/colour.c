#include "run/colour.h"

#include <math.h>
#include <string.h>

#include "result/parameter.h"
#include "summary/field.h"

/* A channel that never varies is not run, and has no result. */
typedef struct {
    const hb_colours *colours;
    hb_result *parts[HB_COLOURS], *lead;
} channels;

static bool is_density(const char *column)
{
    return g_str_equal(column, "log_density");
}

static bool is_standardised(const char *column)
{
    return g_str_equal(column, "residual") || g_str_equal(column, "score");
}

/* A new array, which is NaN where the channel's run lacks the column. */
static double *column_of(const channels *all, int c, const hb_named_table *table, const char *name)
{
    const double *found = all->parts[c] ? hb_result_column(all->parts[c], table->name, name) : NULL;
    const double level = all->parts[c] ? NAN
                         : g_str_has_suffix(name, "sd") || is_standardised(name) || is_density(name)
                             ? 0
                             : all->colours->least[c];
    double *values = g_new(double, table->frame.rows);
    for (size_t i = 0; i < table->frame.rows; i++)
        values[i] = found ? found[i] : level;
    return values;
}

/* The channels are independent. So log densities add, sds add in quadrature, and so, nearly, do the
 * distances from a mean, `before` columns earlier, to the ends of its band. */
static void find_luminance(const channels *all, hb_frame *frame, size_t j, size_t red,
                           size_t stride)
{
    const char *name = frame->columns[j].name;
    const size_t before = g_str_has_suffix(name, "lower")   ? HB_LOWER
                          : g_str_has_suffix(name, "upper") ? HB_UPPER
                                                            : 0;
    const double sign = before == HB_LOWER ? -1 : 1;
    for (size_t i = 0; i < frame->rows; i++) {
        double sum = 0, squares = 0, norm = 0;
        for (int c = 0; c < HB_COLOURS; c++) {
            const hb_column *own = frame->columns + red + c * stride;
            const double weight = is_density(name) ? 1 : hb_luminance(c == 0, c == 1, c == 2);
            sum += weight * own->values[i];
            squares += pow(weight * (own->values[i] - (before ? (own - before)->values[i] : 0)), 2);
            norm += all->parts[c] ? weight * weight : 0;
        }
        frame->columns[j].values[i] =
            before ? frame->columns[j - before].values[i] + sign * sqrt(squares)
            : g_str_has_suffix(name, "sd") ? sqrt(squares)
            : is_standardised(name)        ? sum / sqrt(norm)
                                           : sum;
    }
}

/* Each column past the coordinates becomes the luminance's, and gains one for each channel. */
static void merge_table(const channels *all, hb_named_table *table, size_t coordinates)
{
    hb_frame *frame = &table->frame;
    size_t end = frame->count;
    while (end > coordinates && frame->columns[end - 1].texts)
        end--;
    const size_t stride = end - coordinates, added = frame->count;
    for (int c = 0; c < HB_COLOURS; c++) {
        for (size_t j = coordinates; j < end; j++) {
            g_autofree char *name =
                g_strconcat(hb_channel_names[c], "_", frame->columns[j].name, NULL);
            hb_frame_add(frame, name, column_of(all, c, table, frame->columns[j].name));
        }
    }
    for (size_t j = coordinates; j < end; j++)
        find_luminance(all, frame, j, added + j - coordinates, stride);
}

/* Chains that stopped at different lengths keep as many draws as the shortest. */
static void merge_parameters(const channels *all, hb_result *merged)
{
    const size_t chains = hb_fact_count(all->lead, "chains");
    size_t draws = SIZE_MAX;
    for (int c = 0; c < HB_COLOURS; c++)
        draws = all->parts[c] ? MIN(draws, hb_fact_count(all->parts[c], "draws")) : draws;
    g_autoptr(GArray) list = g_array_new(FALSE, FALSE, sizeof(hb_parameter));
    for (size_t k = 0; k < hb_parameter_count(all->lead); k++) {
        for (int c = 0; c < HB_COLOURS; c++) {
            if (!all->parts[c])
                continue;
            hb_parameter p = hb_parameter_at(all->parts[c], k);
            g_autofree char *name = g_strconcat(p.name, "_", hb_channel_names[c], NULL);
            double *kept = g_new(double, (chains * draws));
            for (size_t chain = 0; chain < chains; chain++)
                memcpy(kept + chain * draws,
                       p.draws + chain * hb_fact_count(all->parts[c], "draws"),
                       draws * sizeof *kept);
            p.name = g_intern_string(name);
            p.draws = kept;
            g_array_append_val(list, p);
        }
    }
    hb_fact_set(merged, "draws", json_integer(draws));
    hb_result_set_parameters(merged, list->len, (hb_parameter *)list->data);
}

/* Evidence and times add up, a check fails if any channel's does, and other facts are the lead's.
 */
static void merge_facts(const channels *all, int c, hb_result *merged)
{
    static const char *const sums[] = {"log_evidence", "seconds.setup", "seconds.sampling",
                                       "seconds.summaries"};
    const hb_result *part = all->parts[c];
    for (size_t k = 0; part != all->lead && k < G_N_ELEMENTS(sums); k++)
        hb_fact_set(merged, sums[k],
                    hb_json_optional(hb_fact(merged, sums[k]) + hb_fact(part, sums[k])));
    const char *name;
    json_t *check;
    json_object_foreach (hb_json_at(part->facts, "checks"), name, check)
        if (!json_is_true(json_object_get(check, "passed")))
            json_object_set(hb_json_at(merged->facts, "checks"), name, check);
    for (guint k = 0; k < part->warnings->len; k++) {
        const hb_warning *w = &g_array_index(part->warnings, hb_warning, k);
        hb_result_warn(merged, w->hint, "in %s, %s", hb_channel_names[c], w->cause);
    }
}

static hb_result *merge(const channels *all)
{
    hb_result *merged = hb_result_new(HB_OF_RUN);
    const hb_result *lead = all->lead;
    g_assert(lead);
    merged->config = g_strdup(lead->config);
    merged->log_likelihood.at_any_size = lead->log_likelihood.at_any_size;
    g_autoptr(json_t) facts = json_deep_copy(lead->facts);
    json_object_update(merged->facts, facts);
    for (guint k = 0; k < lead->notes->len; k++)
        g_ptr_array_add(merged->notes, g_strdup(lead->notes->pdata[k]));
    merge_parameters(all, merged);
    for (guint t = 0; t < lead->tables->len; t++) {
        const hb_named_table *table = lead->tables->pdata[t];
        const bool placed =
            !g_strv_contains((const char *[]){"fit", "field_draws", NULL}, table->name);
        if (g_strv_contains((const char *[]){"draws", "quantities", NULL}, table->name))
            continue;
        hb_result_add(merged, table->name, hb_frame_copy(&table->frame));
        merge_table(all, merged->tables->pdata[merged->tables->len - 1], placed ? 2 : 0);
    }
    for (int c = 0; c < HB_COLOURS; c++)
        if (all->parts[c])
            merge_facts(all, c, merged);
    return merged;
}

hb_status hb_add_other_channels(hb_job *job, hb_config *config, const hb_colours *colours,
                                const hb_progress *progress, hb_error *err)
{
    channels all = {colours, .lead = job->result};
    hb_status status = HB_OK;
    for (int c = 0; c < HB_COLOURS && status == HB_OK; c++) {
        all.parts[c] = c == colours->lead ? all.lead : NULL;
        if (all.parts[c] || !colours->varies[c])
            continue;
        hb_config_resolve_text(config, "data.channel", hb_channel_names[c]);
        hb_checkpoint_turn_to(hb_progress_checkpoint(progress), hb_channel_names[c]);
        g_autoptr(hb_job) other = NULL;
        status = hb_job_prepare(config, job->threads, &other, err);
        if (status == HB_OK && (status = hb_job_infer(other, progress, err)) == HB_OK)
            all.parts[c] = g_steal_pointer(&other->result);
    }
    hb_config_resolve(config, "data.channel", "[]");
    hb_checkpoint_turn_to(hb_progress_checkpoint(progress), NULL);
    if (status == HB_OK) {
        g_autoptr(hb_result) merged = merge(&all);
        hb_result_swap(all.lead, merged);
    }
    for (int c = 0; c < HB_COLOURS; c++)
        if (all.parts[c] != all.lead)
            hb_result_free(all.parts[c]);
    return status;
}
