/* The shared library, through hibis.h alone. */
#include <dlfcn.h>
#include <fcntl.h>
#include <hibis.h>
#include <locale.h>
#include <signal.h>
#include <stdio.h>
#include <unistd.h>

#include "support/program.h"

G_DEFINE_AUTOPTR_CLEANUP_FUNC(hibis_job, hibis_job_free)
G_DEFINE_AUTOPTR_CLEANUP_FUNC(hibis_result, hibis_result_free)

static _Thread_local hibis_error error;

#define assert_done(call) ck_assert_msg((call) == HIBIS_OK, "%s: %s", error.where, error.cause)

static void assert_refused(hibis_status status, const char *where, const char *cause)
{
    ck_assert_int_eq(status, HIBIS_BAD_INPUT);
    ck_assert_str_eq(error.where, where);
    assert_contains(error.cause, cause);
}

#define SIMULATED                                                                       \
    "domain = { points = 24; }; data = { truth = \"sin(6.5 * x)\"; sigma = 250.5; };\n" \
    "output = { plots = \"none\"; };\n"
#define KERNEL "prior = { kernel = { type = \"matern\"; nu = 1.5; length = 0.25; }; };\n"

static const struct {
    const char *command, *config;
} tasks[] = {
    [HIBIS_RUN] = {"run", SIMULATED},
    [HIBIS_DESIGN] = {"design",
                      "domain = { points = 24; }; output = { plots = \"none\"; };" KERNEL
                      "noise = { sd = 0.1; }; design = { method = \"a_optimal\"; count = 3; };"},
    [HIBIS_KERNEL] = {"kernel",
                      "domain = { points = 24; }; output = { plots = \"none\"; };" KERNEL}};

static hibis_job *job_of(const char *text)
{
    hibis_job *job;
    assert_done(hibis_job_from_text(text, &job, &error));
    return job;
}

static hibis_result *result_of(const hibis_job *job)
{
    hibis_result *result;
    assert_done(hibis_run(job, HIBIS_RUN, &result, &error));
    return result;
}

static hibis_result *loaded(const char *name)
{
    hibis_result *result;
    assert_done(hibis_result_load(scratch_path(name), &result, &error));
    return result;
}

static void assert_same_tables(const hibis_result *a, const hibis_result *b)
{
    ck_assert_ptr_nonnull(hibis_result_table(a, 0));
    const char *table;
    for (size_t t = 0; (table = hibis_result_table(a, t)); t++) {
        const size_t rows = hibis_result_rows(a, table);
        ck_assert_uint_eq(rows, hibis_result_rows(b, table));
        hibis_column x;
        for (size_t j = 0; (x = hibis_result_column(a, table, j)).name; j++) {
            const hibis_column y = hibis_result_column(b, table, j);
            ck_assert_str_eq(x.name, y.name);
            for (size_t i = 0; x.texts && i < rows; i++)
                ck_assert_str_eq(x.texts[i], y.texts[i]);
            ck_assert_msg(x.texts || !rows || !memcmp(x.numbers, y.numbers, rows * sizeof(double)),
                          "%s differs in %s", table, x.name);
        }
    }
}

/* The command, run on the saved folder's config.cfg, finds the same. */
static void assert_repeats(hibis_result *result)
{
    assert_done(hibis_result_save(result, scratch_path("saved"), 1, &error));
    run_hibis(0, "run saved/config.cfg --out repeated --force");
    g_autoptr(hibis_result) repeated = loaded("repeated");
    assert_same_tables(result, repeated);
}

START_TEST(it_is_the_shared_object_of_this_version)
{
    Dl_info found;
    ck_assert(dladdr(dlsym(RTLD_DEFAULT, "hibis_run"), &found));
    assert_contains(found.dli_fname, "libhibis.so.0");
    assert_contains(run_hibis(0, "--version").out, hibis_version());
}

START_TEST(each_task_saves_the_folder_that_the_command_does)
{
    g_autoptr(hibis_job) job = NULL;
    g_autoptr(hibis_result) result = NULL;
    assert_done(hibis_job_from_file(scratch_file("a.cfg", tasks[_i].config), &job, &error));
    assert_done(hibis_job_set(job, "seed", "7", &error));
    assert_done(hibis_run(job, _i, &result, &error));
    assert_done(hibis_result_save(result, scratch_path("ours"), 0, &error));
    g_autofree char *line = g_strconcat(tasks[_i].command, " a.cfg --set seed=7 --out its", NULL);
    run_hibis(0, line);
    assert_same_results("ours", "its");
    g_autoptr(hibis_result) its = loaded("its");
    assert_same_tables(its, result);
    assert_refused(hibis_result_save(result, scratch_path("its"), 0, &error), scratch_path("its"),
                   "");
}

START_TEST(a_check_describes_the_work_and_cannot_be_saved)
{
    g_autoptr(hibis_job) job = job_of(tasks[_i].config);
    g_autoptr(hibis_result) result = NULL;
    assert_done(hibis_check(job, _i, &result, &error));
    assert_contains(hibis_result_summary(result), "\"cost\": {\n    \"seconds\": ");
    ck_assert_ptr_null(hibis_result_numbers(result, "field", "mean"));
    assert_refused(hibis_result_save(result, scratch_path("out"), 0, &error), "", "a check");
}

#define MATRICES "noise = { sd = 1; }; prior = { delta = 1; }; output = { plots = \"none\"; };"

/* With C0 = C1 = I, the mean is (K'K + I)^-1 K'y. Here K'K + I = [2 0 0; 0 3 2; 0 2 5] and
 * K'y = (4, 5, 6). A file that began as this K does would lose that row, as pandas' header. */
START_TEST(supplied_arrays_give_the_closed_form)
{
    const double K[] = {0, 1, 2, 1, 0, 0, 0, 1, 0}, y[] = {3, 4, 2}, ones[] = {1, 1, 1};
    const size_t diagonal[] = {0, 1, 2};
    g_autoptr(hibis_job) job = job_of(MATRICES);
    assert_done(hibis_job_supply_array(job, "forward.matrix", 3, 3, K, &error));
    assert_done(hibis_job_supply_array(job, "data.file", 3, 1, y, &error));
    assert_done(hibis_job_supply_sparse(job, "prior.precision_matrix", 3, 3, 3, diagonal, diagonal,
                                        ones, &error));
    g_autoptr(hibis_result) result = result_of(job);
    g_clear_pointer(&job, hibis_job_free);
    const double *mean = hibis_result_numbers(result, "field", "mean");
    assert_relative(mean[0], 2.0, 1e-12);
    assert_relative(mean[1], 13.0 / 11, 1e-12);
    assert_relative(mean[2], 8.0 / 11, 1e-12);
    assert_repeats(result);

    g_autoptr(hibis_result) again = loaded("saved");
    assert_repeats(again); /* In place of the folder that it came from. */
}

enum { SITES = 9 };
static const double site[SITES] = {0, 0.5, 1.25, 2, 3, 4.5, 5, 6, 7};
static const double level[SITES] = {1.1, 2.4, NAN, 3.3, 3.0, 3.6, 2.5, 2.7, 1.5};
static const char *const soil[SITES] = {"clay",      "sand, wet", "clay",      "sand, wet", "clay",
                                        "sand, wet", "clay",      "sand, wet", NULL};
static const hibis_column sites[] = {{"site", site}, {"level", level}, {"soil", NULL, soil}};

#define TABLE                                                                         \
    "data = { coordinates = \"site\"; value = \"level\"; covariates = \"soil\"; };\n" \
    "domain = { points = 24; }; output = { plots = \"none\"; };"

START_TEST(a_supplied_table_reads_as_its_file_does)
{
    g_autoptr(hibis_job) job = job_of(TABLE);
    assert_done(hibis_job_supply_table(job, "data.file", SITES, 3, sites, &error));
    g_autoptr(hibis_result) supplied = result_of(job);
    ck_assert_uint_eq(hibis_result_rows(supplied, "data"), SITES - 2);
    assert_contains(hibis_result_summary(supplied), "sand, wet");
    assert_contains(hibis_result_note(supplied, 0), "rows with no value");
    assert_repeats(supplied);

    const char *file = scratch_file(
        "sites.csv", "site,level,soil\n0,1.1,clay\n.5,2.4,\"sand, wet\"\n1.25,NA,clay\n"
                     "2,3.3,\"sand, wet\"\n3,3,clay\n4.5,3.6,\"sand, wet\"\n5,2.5,clay\n"
                     "6,2.7,\"sand, wet\"\n7,1.5,\n");
    assert_done(hibis_job_set(job, "data.file", file, &error));
    g_autoptr(hibis_result) read = result_of(job);
    assert_same_tables(supplied, read);
    assert_done(hibis_result_save(read, scratch_path("saved"), 1, &error));
    ck_assert(!scratch_has("saved/inputs/data.file.csv"));
}

START_TEST(a_supplied_table_gives_trials_and_limits)
{
    static const char *const found[SITES] = {"1", "<2", "0", "3", "2", ">1", "1", "0", "2"};
    double tested[SITES] = {3, 4, 3, 5, 4, 3, 2, 6, 5};
    const hibis_column columns[] = {sites[0], {"found", NULL, found}, {"tested", tested}};
    g_autoptr(hibis_job) job =
        job_of("data = { coordinates = \"site\"; value = \"found\"; trials = \"tested\"; };"
               "noise.distribution = \"binomial\";");
    g_autoptr(hibis_result) result = NULL, nothing = NULL;
    assert_done(hibis_job_supply_table(job, "data.file", SITES, 3, columns, &error));
    assert_done(hibis_check(job, HIBIS_RUN, &result, &error));
    assert_contains(hibis_result_summary(result), "below 1, and above 1, of 9");
    tested[3] = 2;
    assert_done(hibis_job_supply_table(job, "data.file", SITES, 3, columns, &error));
    assert_refused(hibis_check(job, HIBIS_RUN, &nothing, &error), "inputs/data.file.csv:5",
                   "3 out of 2");
}

START_TEST(a_job_keeps_nothing_of_its_last_run)
{
    g_autoptr(hibis_job) used = job_of(TABLE), fresh = job_of(TABLE);
    assert_done(hibis_job_supply_table(used, "data.file", SITES - 3, 3, sites, &error));
    hibis_result_free(result_of(used));
    assert_done(hibis_job_supply_table(used, "data.file", SITES, 3, sites, &error));
    assert_done(hibis_job_supply_table(fresh, "data.file", SITES, 3, sites, &error));
    g_autoptr(hibis_result) second = result_of(used), first = result_of(fresh);
    assert_same_tables(first, second);
}

START_TEST(notes_and_warnings_are_listed)
{
    g_autoptr(hibis_job) job = job_of(SIMULATED "sampler = { method = \"standard\"; draws = 20; };"
                                                "design = { count = 3; };");
    g_autoptr(hibis_result) result = result_of(job);
    const char *hint = NULL, *cause = hibis_result_warning(result, 0, &hint);
    ck_assert(cause && *cause && *hint);
    assert_contains(hibis_result_summary(result), cause);
    ck_assert_ptr_null(hibis_result_warning(result, 99, NULL));
    size_t notes = 0;
    while (hibis_result_note(result, notes))
        notes++;
    ck_assert_str_eq(hibis_result_note(result, notes - 1), "given but not used: design.count");
}

START_TEST(bad_input_is_described)
{
    hibis_job *none;
    hibis_result *nothing;
    assert_refused(hibis_job_from_text("\nseeed = 1;", &none, &error), "config:2", "seeed");
    assert_contains(error.hint, "seed");
    ck_assert_ptr_null(none);
    ck_assert_int_eq(hibis_job_from_file(scratch_path("absent"), &none, NULL), HIBIS_BAD_INPUT);
    ck_assert_int_eq(hibis_result_load(scratch_path("."), &nothing, NULL), HIBIS_BAD_INPUT);

    g_autoptr(hibis_job) job = job_of(TABLE);
    const size_t beyond[] = {2};
    assert_refused(hibis_job_set(job, "sampler.drawz", "9", &error), "", "sampler.drawz");
    assert_refused(hibis_job_supply_array(job, "seed", 1, 1, site, &error), "", "takes no file");
    assert_refused(hibis_job_supply_array(job, "data.file", 0, 1, site, &error), "", "0 rows");
    assert_refused(
        hibis_job_supply_sparse(job, "forward.matrix", 2, 3, 1, beyond, beyond, site, &error), "",
        "(2, 2)");
    assert_refused(hibis_job_supply_table(job, "data.file", 1, 1, &(hibis_column){"x"}, &error), "",
                   "numbers or texts");
    assert_refused(hibis_run(job, 3, &nothing, &error), "", "no task");

    const hibis_column words[] = {sites[0], {"level", NULL, soil}, sites[2]};
    assert_done(hibis_job_supply_table(job, "data.file", SITES, 3, words, &error));
    assert_refused(hibis_check(job, HIBIS_RUN, &nothing, &error), "inputs/data.file.csv:2",
                   "\"clay\" in column \"level\"");
    ck_assert_ptr_null(nothing);
    assert_done(hibis_job_set(job, "data.decimal", "comma", &error));
    assert_refused(hibis_run(job, HIBIS_RUN, &nothing, &error), "", "with points");
    assert_done(hibis_job_set(job, "sampler.draws", "-1", &error));
    assert_refused(hibis_run(job, HIBIS_RUN, &nothing, &error), "", "sampler.draws is -1");

    g_autoptr(hibis_job) holed = job_of(MATRICES),
                         swept =
                             job_of(SIMULATED "sweep = ({ key = \"seed\"; values = [1, 2]; });");
    assert_done(hibis_job_supply_array(holed, "data.file", 3, 1, site, &error));
    assert_done(hibis_job_supply_array(holed, "forward.matrix", 3, 3, level, &error));
    assert_done(hibis_job_supply_array(holed, "prior.precision_matrix", 3, 3,
                                       (double[9]){1, [4] = 1, [8] = 1}, &error));
    assert_refused(hibis_run(holed, HIBIS_RUN, &nothing, &error), "inputs/forward.matrix.csv",
                   "row 1, column 3 is nan");
    assert_refused(hibis_run(swept, HIBIS_RUN, &nothing, &error), "config:3", "sweep");
    assert_done(hibis_job_set(swept, "sweep", "[]", &error));
    hibis_result_free(result_of(swept));
}

typedef struct {
    int calls, last;
} countdown;

static int count_down(void *context, const char *stage, double done)
{
    countdown *c = context;
    ck_assert(*stage && done >= 0 && done <= 1);
    return ++c->calls == c->last;
}

START_TEST(any_report_of_progress_can_cancel)
{
    g_autoptr(hibis_job) job = job_of(tasks[_i].config);
    countdown all = {0};
    hibis_result *result;
    hibis_job_set_threads(job, 1);
    hibis_job_set_progress(job, count_down, &all);
    assert_done(hibis_run(job, _i, &result, &error));
    hibis_result_free(result);
    ck_assert_int_ge(all.calls, _i == HIBIS_KERNEL ? 2 : 3);
    for (int last = all.calls; last > 0; last = last > 4 ? last / 2 : last - 1) {
        countdown some = {0, last};
        hibis_job_set_progress(job, count_down, &some);
        ck_assert_int_eq(hibis_run(job, _i, &result, &error), HIBIS_CANCELLED);
        ck_assert_ptr_null(result);
        ck_assert_int_eq(some.calls, last);
    }
}

/* Left to go on, it would make thousands of passes over 60 MB. */
START_TEST(a_cancelled_design_stops_at_once)
{
    g_autoptr(hibis_job) job =
        job_of("domain.points = [200, 200]; prior = { covariance = \"1 / (1 + A)\"; tau = 1; };"
               "noise.sd = 0.1; design = { method = \"a_optimal\"; count = 200; };");
    hibis_result *result;
    hibis_job_set_threads(job, 1);
    hibis_job_set_progress(job, count_down, &(countdown){0, 3});
    const clock_t start = clock();
    ck_assert_int_eq(hibis_run(job, HIBIS_DESIGN, &result, &error), HIBIS_CANCELLED);
    ck_assert_double_lt((double)(clock() - start) / CLOCKS_PER_SEC, 3);
}
END_TEST

/* A formula in a learned parameter is compiled again by each thread. */
#define LEARNED                                        \
    SIMULATED                                          \
    "forward = { operator = \"exp(-0.5 * w * A)\"; };" \
    "parameters = { w = { distribution = \"uniform\"; lower = 1e-4; upper = 0.002; }; };"

static void use_decimal_commas(void)
{
    scratch_file("comma", "LC_NUMERIC\ndecimal_point \",\"\nthousands_sep \".\"\ngrouping 3\n"
                          "END LC_NUMERIC\n");
    scratch_file("ascii", "<escape_char> /\nCHARMAP\n<U0000>..<U007F> /x00\nEND CHARMAP\n");
    run_hibis_after("localedef -c -f ./ascii -i ./comma ./de; test -f de/LC_NUMERIC #", 0, "");
    g_setenv("LOCPATH", scratch_path("."), TRUE);
    ck_assert_ptr_nonnull(setlocale(LC_NUMERIC, "de"));
    g_unsetenv("LOCPATH");
    uselocale(LC_GLOBAL_LOCALE); /* The test program had taken C, as the command does. */
}

/* With figures, whose scripts hold numbers too. */
START_TEST(the_hosts_locale_streams_and_signals_are_left_alone)
{
    const char *path = scratch_file("a.cfg", LEARNED);
    run_hibis(0, "run a.cfg --set output.plots=svg --set output.credibility=0.9 --out its");
    use_decimal_commas();
    const int streams = open(scratch_file("streams", ""), O_WRONLY);
    fflush(NULL);
    const int out = dup(STDOUT_FILENO), errors = dup(STDERR_FILENO);
    dup2(streams, STDOUT_FILENO);
    dup2(streams, STDERR_FILENO);
    struct sigaction before[NSIG] = {0}, after;
    for (int number = 1; number < SIGRTMIN - 2; number++)
        sigaction(number, NULL, &before[number]);

    g_autoptr(hibis_job) job = NULL;
    assert_done(hibis_job_from_file(path, &job, &error));
    hibis_job_set_threads(job, 3);
    assert_done(hibis_job_set(job, "output.plots", "svg", &error));
    assert_done(hibis_job_set(job, "output.credibility", "0.9", &error));
    g_autoptr(hibis_result) result = result_of(job), its = loaded("its");
    assert_done(hibis_result_save(result, scratch_path("ours"), 0, &error));
    ck_assert_int_eq(hibis_job_set(job, "nonsense", "1", &error), HIBIS_BAD_INPUT);

    fflush(NULL);
    dup2(out, STDOUT_FILENO);
    dup2(errors, STDERR_FILENO);
    ck_assert_str_eq(scratch_text("streams"), "");
    for (int number = 1; number < SIGRTMIN - 2; number++)
        ck_assert(!sigaction(number, NULL, &after) &&
                  after.sa_handler == before[number].sa_handler);
    ck_assert_str_eq(localeconv()->decimal_point, ",");
    assert_same_tables(its, result);
    assert_same_results("ours", "its");
}

static void *run_and_save(void *folder)
{
    hibis_job *job = NULL;
    hibis_result *result = NULL;
    if (hibis_job_from_text(LEARNED, &job, NULL) == HIBIS_OK &&
        hibis_run(job, HIBIS_RUN, &result, NULL) == HIBIS_OK)
        hibis_result_save(result, folder, 0, NULL);
    hibis_result_free(result);
    hibis_job_free(job);
    return NULL;
}

START_TEST(jobs_run_at_once_on_the_hosts_threads)
{
    GThread *first = g_thread_new(NULL, run_and_save, (char *)scratch_path("first"));
    GThread *second = g_thread_new(NULL, run_and_save, (char *)scratch_path("second"));
    g_thread_join(first);
    g_thread_join(second);
    run_and_save((char *)scratch_path("alone"));
    assert_same_results("first", "alone");
    assert_same_results("second", "alone");
}

void add_tests(TCase *tests)
{
    tcase_add_test(tests, it_is_the_shared_object_of_this_version);
    tcase_add_loop_test(tests, each_task_saves_the_folder_that_the_command_does, 0, 3);
    tcase_add_loop_test(tests, a_check_describes_the_work_and_cannot_be_saved, 0, 3);
    tcase_add_test(tests, supplied_arrays_give_the_closed_form);
    tcase_add_test(tests, a_supplied_table_reads_as_its_file_does);
    tcase_add_test(tests, a_supplied_table_gives_trials_and_limits);
    tcase_add_test(tests, a_job_keeps_nothing_of_its_last_run);
    tcase_add_test(tests, notes_and_warnings_are_listed);
    tcase_add_test(tests, bad_input_is_described);
    tcase_add_loop_test(tests, any_report_of_progress_can_cancel, 0, 3);
    tcase_add_test(tests, a_cancelled_design_stops_at_once);
    tcase_add_test(tests, the_hosts_locale_streams_and_signals_are_left_alone);
    tcase_add_test(tests, jobs_run_at_once_on_the_hosts_threads);
}
