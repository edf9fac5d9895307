/* Samplers, and the summaries after them, stopped again and again. */
#include "run/job.h"
#include "support/test.h"

#define LENGTH "l = { distribution = \"lognormal\"; meanlog = 0; sdlog = 0.3; };"
#define PERIODIC                                                             \
    "prior.kernel = { type = \"periodic\"; period = \"p\"; length = 1; };\n" \
    "parameters.p = { distribution = \"uniform\"; lower = 2; upper = 6; };\n"
#define MARGINAL "sampler = { method = \"marginal\"; burn_in = 200; draws = 200; };\n"

static const struct {
    const char *model, *stages;
} cases[] = {
    {"prior.kernel.length = 1;", "integrating drawing summarising"},
    {"prior.kernel.length = \"l\"; parameters = { " LENGTH " };",
     "integrating drawing summarising"},
    {PERIODIC, "searching integrating drawing summarising"},
    {"prior.kernel.length = 1;" MARGINAL, "climbing sampling drawing summarising"},
    {"prior.kernel.length = 1; data.groups = \"g\";", "integrating drawing summarising"},
    {"prior.kernel.nu = 0.5; sampler.method = \"importance\";",
     "climbing sampling drawing summarising"},
    {PERIODIC MARGINAL, "searching climbing sampling drawing summarising"},
};

/* Counts the reports of one stage, and at the last that it allows saves the work and says stop. */
typedef struct {
    const char *stage;
    size_t allowed, reports, after;
    hb_checkpoint *checkpoint;
    GBytes *saved;
} watcher;

static bool watch(void *context, const char *stage, G_GNUC_UNUSED double done)
{
    watcher *w = context;
    if (w->saved)
        w->after++;
    else if (g_str_equal(stage, w->stage) && ++w->reports == w->allowed)
        w->saved = hb_checkpoint_save(w->checkpoint, "");
    return !w->saved;
}

/* NULL if it was stopped. */
static hb_result *run(int threads, GBytes *from, watcher *w)
{
    hb_error err;
    g_autoptr(hb_config) config = NULL;
    g_autoptr(hb_job) job = NULL;
    g_autoptr(hb_checkpoint) checkpoint = w->checkpoint = hb_checkpoint_new();
    if (from)
        assert_ok(hb_checkpoint_load(checkpoint, from, "", HB_NOWHERE, &err));
    assert_ok(hb_config_load(scratch_path("case.cfg"), (const char *[]){NULL}, &config, &err));
    assert_ok(hb_job_prepare(config, threads, &job, &err));
    const hb_status status =
        hb_job_run(job, &(hb_progress){watch, w, *w->stage ? checkpoint : NULL}, &err);
    ck_assert_int_eq(status, w->saved ? HB_FAILED : HB_OK);
    return w->saved ? NULL : g_steal_pointer(&job->result);
}

static void assert_same(const hb_result *got, const hb_result *want)
{
    static const char *const facts[] = {"log_evidence", "leave_one_out"};
    for (size_t k = 0; k < G_N_ELEMENTS(facts); k++)
        ck_assert(!hb_json_at(want->facts, facts[k]) ||
                  json_equal(hb_json_at(got->facts, facts[k]), hb_json_at(want->facts, facts[k])));
    for (size_t t = 0; t < want->tables->len; t++) {
        const hb_named_table *table = want->tables->pdata[t];
        const hb_frame *frame = hb_result_table(got, table->name);
        ck_assert_uint_eq(frame->count, table->frame.count);
        for (size_t c = 0; c < frame->count; c++)
            if (!frame->columns[c].texts)
                ck_assert_mem_eq(frame->columns[c].values, table->frame.columns[c].values,
                                 frame->rows * sizeof(double));
    }
}

static void write_case(const char *model)
{
    g_autoptr(GString) text = g_string_new("x,g,v\n");
    for (int i = 0; i < 14; i++)
        g_string_append_printf(text, "%g,%d,%g\n", i + 0.4 * sin(i * i), i % 3,
                               sin(2 * i) + 0.3 * cos(i * i * i));
    scratch_file("data.csv", text->str);
    g_string_printf(text,
                    "data = { file = \"data.csv\"; coordinates = [\"x\"]; };\n"
                    "domain.points = 9; output.field_draws = 12;\n%s",
                    model);
    scratch_file("case.cfg", text->str);
}

/* Each piece of costly work reports once, so a resumed run that repeats none reports less. */
START_TEST(a_run_stopped_in_any_stage_resumes_to_the_same_bits)
{
    write_case(cases[_i].model);
    g_autoptr(hb_result) whole = run(1, NULL, &(watcher){.stage = ""});
    g_auto(GStrv) stages = g_strsplit(cases[_i].stages, " ", 0);
    g_autoptr(GBytes) saved = NULL;
    for (char **stage = stages; *stage; stage++) {
        watcher all = {.stage = *stage}, rest = {.stage = *stage};
        hb_result_free(run(1, saved, &all));
        watcher most = {*stage, .allowed = all.reports - all.reports / 4};
        ck_assert_ptr_null(run(2, saved, &most));
        ck_assert_uint_le(most.after, 1); /* From the other thread. */
        g_bytes_unref(saved);
        saved = most.saved;
        g_autoptr(hb_result) resumed = run(1, saved, &rest);
        assert_same(resumed, whole);
        if (all.reports > 4)
            ck_assert_msg(rest.reports < 0.7 * all.reports, "%s: %zu of %zu", *stage, rest.reports,
                          all.reports);
    }
}
END_TEST

/* With weights and a branch in the state, and a length that the ESS decides. */
START_TEST(hamiltonian_chains_resume_to_the_same_bits)
{
    write_case("prior.kernel.nu = 0.5; noise.distribution = \"student\";"
               "sampler = { ess = 40; burn_in = 40; }; output.predict = \"new.csv\";");
    g_autoptr(GString) places = g_string_new("x\n");
    for (int i = 0; i < 3000; i++)
        g_string_append_printf(places, "%g\n", 1 + i / 300.0);
    scratch_file("new.csv", places->str);
    watcher all = {.stage = "sampling"};
    g_autoptr(hb_result) whole = run(1, NULL, &all);
    watcher most = {"sampling", .allowed = all.reports - all.reports / 4};
    ck_assert_ptr_null(run(2, NULL, &most));
    g_autoptr(GBytes) saved = most.saved;
    g_autoptr(hb_result) resumed = run(2, saved, &(watcher){.stage = "sampling"});
    assert_same(resumed, whole);
}
END_TEST

void add_tests(TCase *tests)
{
    tcase_add_loop_test(tests, a_run_stopped_in_any_stage_resumes_to_the_same_bits, 0,
                        G_N_ELEMENTS(cases));
    tcase_add_test(tests, hamiltonian_chains_resume_to_the_same_bits);
}
