#include <string.h>

#include "api/api.h"
#include "api/work.h"
#include "base/libraries.h"
#include "base/version.h"

G_STATIC_ASSERT((int)HIBIS_FAILED == HB_FAILED && (int)HIBIS_BAD_INPUT == HB_BAD_INPUT);
G_STATIC_ASSERT((int)HIBIS_DESIGN == HB_OF_DESIGN && (int)HIBIS_KERNEL == HB_OF_KERNEL);

struct hibis_job {
    hb_config *draft;
    int threads;
    hibis_progress *progress;
    void *context;
};

const char *hibis_version(void)
{
    return HB_VERSION;
}

static hibis_status new_job(const char *path, const char *text, hibis_job **job, hibis_error *error)
{
    g_auto(hb_locale) host = hb_use_c_locale();
    hb_error err;
    hibis_job made = {0};
    const hb_status status = hb_config_draft(path, text, &made.draft, &err);
    *job = status == HB_OK ? g_memdup2(&made, sizeof made) : NULL;
    return hb_api_status(status, &err, error);
}

hibis_status hibis_job_from_file(const char *path, hibis_job **job, hibis_error *error)
{
    return new_job(path, NULL, job, error);
}

hibis_status hibis_job_from_text(const char *text, hibis_job **job, hibis_error *error)
{
    return new_job("config", text, job, error);
}

void hibis_job_free(hibis_job *job)
{
    if (job)
        hb_config_free(job->draft);
    g_free(job);
}

hibis_status hibis_job_set(hibis_job *job, const char *key, const char *value, hibis_error *error)
{
    g_auto(hb_locale) host = hb_use_c_locale();
    hb_error err;
    g_autofree char *bare = g_strstrip(g_strdup(value));
    return hb_api_status(hb_config_set(job->draft, key, bare, &err), &err, error);
}

void hibis_job_set_threads(hibis_job *job, int threads)
{
    job->threads = threads;
}

void hibis_job_set_progress(hibis_job *job, hibis_progress *progress, void *context)
{
    job->progress = progress;
    job->context = context;
}

int hibis_takes_file(const char *key)
{
    return hb_config_takes_file(key);
}

static hb_status check_shape(const char *key, size_t rows, size_t columns, hb_error *err)
{
    if (rows == 0 || columns == 0 || rows > INT_MAX || columns > INT_MAX)
        return hb_reject(err, HB_NOWHERE,
                         "%s is given %zu rows and %zu columns, but each must number from 1 to %d",
                         key, rows, columns, INT_MAX);
    return HB_OK;
}

static hb_status supply_array(hibis_job *job, const char *key, size_t rows, size_t columns,
                              const double *values, hb_error *err)
{
    HB_TRY(check_shape(key, rows, columns, err));
    g_autoptr(hb_input) input = hb_input_new(key, ".csv");
    input->array = hb_matrix_dense(rows, columns);
    memcpy(input->array->value, values, rows * columns * sizeof *values);
    return hb_config_supply(job->draft, key, input, err);
}

static hb_status supply_sparse(hibis_job *job, const char *key, size_t rows, size_t columns,
                               size_t count, const size_t *row, const size_t *column,
                               const double *values, hb_error *err)
{
    HB_TRY(check_shape(key, rows, columns, err));
    g_autofree hb_entry *entries = g_new(hb_entry, count);
    for (size_t k = 0; k < count; k++) {
        if (row[k] >= rows || column[k] >= columns) {
            hb_reject(err, HB_NOWHERE, "%s has an entry at (%zu, %zu), but is only %zu x %zu", key,
                      row[k], column[k], rows, columns);
            return hb_hint(err, "count rows and columns from 0");
        }
        entries[k] = (hb_entry){(int)row[k], (int)column[k], values[k]};
    }
    g_autoptr(hb_input) input = hb_input_new(key, ".mtx");
    input->array = hb_matrix_sparse(rows, columns, count, entries);
    return hb_config_supply(job->draft, key, input, err);
}

static hb_status supply_table(hibis_job *job, const char *key, size_t rows, size_t count,
                              const hibis_column *columns, hb_error *err)
{
    HB_TRY(check_shape(key, rows, count, err));
    g_autoptr(hb_input) input = hb_input_new(key, ".csv");
    input->table.rows = rows;
    for (const hibis_column *c = columns; c < columns + count; c++) {
        if (!c->name || !c->numbers == !c->texts)
            return hb_reject(err, HB_NOWHERE,
                             "column %td of %s needs a name, and either numbers or texts",
                             c - columns + 1, key);
        if (c->numbers) {
            hb_frame_add(&input->table, c->name, g_memdup2(c->numbers, rows * sizeof(double)));
            continue;
        }
        char **texts = g_new0(char *, rows + 1);
        for (size_t i = 0; i < rows; i++)
            texts[i] = g_strstrip(g_strdup(c->texts[i] ? c->texts[i] : ""));
        hb_frame_add_texts(&input->table, c->name, texts);
    }
    return hb_config_supply(job->draft, key, input, err);
}

hibis_status hibis_job_supply_array(hibis_job *job, const char *key, size_t rows, size_t columns,
                                    const double *values, hibis_error *error)
{
    hb_error err;
    return hb_api_status(supply_array(job, key, rows, columns, values, &err), &err, error);
}

hibis_status hibis_job_supply_sparse(hibis_job *job, const char *key, size_t rows, size_t columns,
                                     size_t count, const size_t *row, const size_t *column,
                                     const double *values, hibis_error *error)
{
    hb_error err;
    return hb_api_status(supply_sparse(job, key, rows, columns, count, row, column, values, &err),
                         &err, error);
}

hibis_status hibis_job_supply_table(hibis_job *job, const char *key, size_t rows, size_t count,
                                    const hibis_column *columns, hibis_error *error)
{
    hb_error err;
    return hb_api_status(supply_table(job, key, rows, count, columns, &err), &err, error);
}

hibis_status hibis_job_supply_function(hibis_job *job, hibis_forward_function *forward,
                                       hibis_adjoint_function *adjoint, void *context,
                                       int thread_safe, hibis_error *error)
{
    hb_error err;
    g_autoptr(hb_input) input = hb_input_new("forward.library", ".txt");
    input->code = (hb_code){forward, adjoint, context, thread_safe};
    input->saved = g_strdup("The model was a function in the program that called hibis.\n");
    return hb_api_status(hb_config_supply(job->draft, "forward.library", input, &err), &err, error);
}

void hibis_job_allow_code(hibis_job *job, int allowed)
{
    hb_config_allow_code(job->draft, allowed);
}

/* One call of hibis_check or hibis_run. */
typedef struct {
    const hibis_job *job;
    bool cancelled;
} call;

static bool report(void *context, const char *stage, double done)
{
    call *c = context;
    g_auto(hb_locale) ours = uselocale(LC_GLOBAL_LOCALE);
    c->cancelled = c->cancelled || c->job->progress(c->job->context, stage, done);
    return !c->cancelled;
}

/* What the command prints beside a result goes into it. */
static void annotate(const hb_work *work)
{
    hb_config_get(work->config, "output.plots");
    g_autoptr(GPtrArray) unused = hb_config_unused(work->config);
    g_autofree char *list = g_strjoinv(", ", (char **)unused->pdata);
    if (*list)
        g_ptr_array_add(work->result->notes, g_strconcat("given but not used: ", list, NULL));
    if (!work->cost.rehearsal)
        return;
    hb_fact_set(work->result, "cost.seconds", hb_json_optional(work->cost.seconds));
    hb_fact_set(work->result, "cost.bytes", hb_json_optional(work->cost.bytes));
    if (work->cost.skipped)
        hb_fact_set(work->result, "cost.not_tried", hb_json_text(work->cost.skipped));
}

static hb_status carry_out(call *c, hibis_task task, bool rehearsal, hibis_result **result,
                           hb_error *err)
{
    if ((unsigned)task >= HB_RESULT_KINDS)
        return hb_reject(err, HB_NOWHERE, "there is no task %d", (int)task);
    const int threads = hb_api_threads(c->job->threads);
    g_auto(hb_libraries) libraries = hb_libraries_enter(threads);
    g_autoptr(hb_config) config = NULL;
    HB_TRY(hb_config_finish(c->job->draft, &config, err));
    if (hb_config_has(config, "sweep")) {
        hb_reject(err, hb_config_place(config, "sweep"), "only the command runs a sweep");
        return hb_hint(err, "set sweep to [], and loop over its values");
    }
    const hb_progress *progress = c->job->progress ? &(hb_progress){report, c, NULL} : NULL;
    g_auto(hb_work) work = {(hb_result_kind)task, config, threads, {.rehearsal = rehearsal}};
    HB_TRY(hb_progress_check(progress, "preparing", 0, err));
    HB_TRY(hb_work_prepare(&work, err));
    HB_TRY(hb_progress_check(progress, "preparing", 1, err));
    if (!rehearsal)
        HB_TRY(hb_work_run(&work, progress, err));
    if (c->cancelled) /* Too late to spare any work. */
        return hb_fail(err, HB_NOWHERE, "cancelled");
    annotate(&work);
    *result = hb_api_result(hb_work_take_result(&work), hb_config_inputs(config),
                            rehearsal ? 0 : threads);
    return HB_OK;
}

static hibis_status perform(const hibis_job *job, hibis_task task, bool rehearsal,
                            hibis_result **result, hibis_error *error)
{
    *result = NULL;
    hb_error err;
    call c = {job, false};
    const hibis_status status =
        hb_api_status(carry_out(&c, task, rehearsal, result, &err), &err, error);
    return c.cancelled ? HIBIS_CANCELLED : status;
}

hibis_status hibis_check(const hibis_job *job, hibis_task task, hibis_result **result,
                         hibis_error *error)
{
    return perform(job, task, true, result, error);
}

hibis_status hibis_run(const hibis_job *job, hibis_task task, hibis_result **result,
                       hibis_error *error)
{
    return perform(job, task, false, result, error);
}
