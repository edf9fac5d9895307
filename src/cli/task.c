#include "cli/task.h"

#include "cli/stopping.h"
#include "page/show.h"

const hb_task hb_tasks[HB_RESULT_KINDS] = {
    {"run", HB_OF_RUN, "unknowns\tdata\tsampler\tdraws\tback end",
     "{unknowns}\t{observations}\t{method}\t{chains} x {draws}\t{backend}"},
    {"design", HB_OF_DESIGN, "points\tsamples\tcandidates\tmethod",
     "{count}\t{samples}\t{candidates}\t{method}"},
    {"kernel", HB_OF_KERNEL, "points", "{points}"}};

hb_status hb_prepare_case(const void *context, const hb_case *c, void **work, hb_forecast *forecast,
                          hb_error *err)
{
    const hb_task *task = context;
    hb_work *w = *work = g_new(hb_work, 1);
    *w = (hb_work){task->kind, c->config, 1, {.rehearsal = c->rehearsal}};
    HB_TRY(hb_work_prepare(w, err));
    *forecast = (hb_forecast){.seconds = w->cost.seconds, .bytes = w->cost.bytes};
    g_auto(GStrv) parts = g_strsplit_set(task->outline, "{}", -1);
    for (size_t i = 0; parts[i]; i++) {
        const char *text = i % 2 ? hb_fact_text(w->result, parts[i]) : parts[i];
        g_autofree char *count = g_strdup_printf("%zu", hb_fact_count(w->result, parts[i]));
        g_strlcat(forecast->outline, i % 2 && !*text ? count : text, sizeof forecast->outline);
    }
    return HB_OK;
}

/* The figures of a run or a design would cost more than most cases do, so they are left to `hibis
 * plot` unless the sweep itself sets their format. */
hb_status hb_carry_out_case(const hb_case *c, void *work, int threads, const char *dir,
                            hb_error *err)
{
    hb_work *w = work;
    w->threads = threads;
    HB_TRY(hb_work_run(w, NULL, err));
    bool draws = w->kind == HB_OF_KERNEL;
    for (const hb_label *label = c->labels; label->key; label++)
        draws |= g_str_equal(label->key, "output.plots") && *label->text;
    const char *plots = draws ? hb_config_text(c->config, "output.plots") : "none";
    const hb_output output = {dir, NULL, true, plots, threads, hb_stopping_check};
    return hb_result_write(w->result, &output, NULL, err);
}
