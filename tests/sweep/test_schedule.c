/* The scheduler and its pool, on a task that only keeps a diary. A case's seed is its length. */
#include <signal.h>
#include <stdio.h>
#include <unistd.h>

#include "base/machine.h"
#include "cli/stopping.h"
#include "support/program.h"
#include "sweep/schedule.h"

enum { KILLED = 101, STARVED = 102, EXITS_IN_PREPARING = 103 };

static double memory_share; /* That each case claims. */

static void record(const char *name, char event, int64_t number)
{
    FILE *diary = fopen(scratch_path(name), "a");
    fprintf(diary, "%c%d ", event, (int)number);
    fclose(diary);
}

static hb_status prepare(G_GNUC_UNUSED const void *context, const hb_case *c,
                         G_GNUC_UNUSED void **work, hb_forecast *forecast,
                         G_GNUC_UNUSED hb_error *err)
{
    const int64_t seed = hb_config_integer(c->config, "seed");
    if (seed == EXITS_IN_PREPARING)
        _exit(9);
    *forecast = (hb_forecast){.seconds = (double)seed, .bytes = memory_share * hb_memory_limit()};
    record("diary", 'p', seed);
    return HB_OK;
}

static hb_status carry_out(const hb_case *c, G_GNUC_UNUSED void *work, int threads,
                           G_GNUC_UNUSED const char *dir, G_GNUC_UNUSED hb_error *err)
{
    const int64_t seed = hb_config_integer(c->config, "seed");
    if (seed == KILLED)
        raise(SIGKILL);
    if (seed == STARVED)
        g_log("GLib", G_LOG_LEVEL_ERROR, "as g_malloc reports it");
    record("diary", '+', seed);
    record(c->folder, 't', threads);
    g_usleep(20000);
    record("diary", '-', seed);
    return HB_OK;
}

static char failures[1000];

static void keep_failure(G_GNUC_UNUSED void *context, const hb_error *failure)
{
    g_strlcat(failures, failure->cause, sizeof failures);
}

/* Returns the number of failures. */
static size_t sweep_seeds(const char *seeds, int threads, double share)
{
    memory_share = share;
    g_autofree char *text = g_strdup_printf("sweep = ({ key = \"seed\"; values = [%s]; });", seeds);
    hb_error err;
    g_autoptr(hb_config) config = NULL;
    assert_ok(hb_config_load(scratch_file("a.cfg", text), NULL, &config, &err));
    g_autoptr(hb_sweep) sweep = NULL;
    assert_ok(hb_sweep_expand(config, &sweep, &err));
    const hb_pool pool = {prepare, carry_out, sweep, "", threads};
    g_auto(hb_schedule) schedule = {&pool, 1, .report = keep_failure, .go_on = hb_stopping_check};
    assert_ok(hb_schedule_open(&schedule, &err));
    assert_ok(hb_schedule_validate(&schedule, &err));
    assert_ok(hb_schedule_run(&schedule, "unused", &err));
    return schedule.failures;
}

START_TEST(all_are_prepared_once_and_the_longest_runs_first)
{
    ck_assert_uint_eq(sweep_seeds("2, 9, 4", 1, 0.001), 0);
    ck_assert_str_eq(scratch_text("diary"), "p2 p9 p4 +9 -9 +4 -4 +2 -2 ");
}

START_TEST(cases_that_fill_the_memory_take_turns)
{
    sweep_seeds("2, 9, 4", 3, 0.6);
    assert_contains(scratch_text("diary"), "+9 -9 +4 -4 +2 -2 ");
    ck_assert_str_eq(scratch_text("seed-9"), "t1 ");
}

/* The first case claims more than there is, which leaves nothing for those that are parked. */
START_TEST(parked_cases_make_way_for_one_that_needs_their_memory)
{
    sweep_seeds("2, 9", 1, 1.5);
    ck_assert_str_eq(scratch_text("diary"), "p2 p9 +9 -9 p2 +2 -2 ");
}

START_TEST(spare_threads_go_to_the_longest_cases)
{
    sweep_seeds("2, 9", 5, 0.001);
    ck_assert_str_eq(scratch_text("seed-9"), "t3 ");
    ck_assert_str_eq(scratch_text("seed-2"), "t2 ");
}

START_TEST(a_case_that_dies_loses_no_other)
{
    hb_stopping_install();
    ck_assert_uint_eq(sweep_seeds("1, 101, 102, 103, 200", 2, 0.001), 3);
    assert_contains(failures, "case seed-101: its process was ended by a signal");
    assert_contains(failures, "case seed-102: out of memory");
    assert_contains(failures, "case seed-103: its process ended with status 9");
    assert_contains(scratch_text("diary"), "-1 ");
    assert_contains(scratch_text("diary"), "-200 ");
}

/* Far more than the sockets hold, sent from both ends before either reads. */
START_TEST(two_ends_that_both_send_do_not_lock)
{
    enum { MANY = 2000 };
    hb_error err;
    hb_channel channel;
    assert_ok(hb_channel_fork(&channel, &err));
    for (size_t i = 0; i < MANY; i++)
        hb_channel_send(&channel, &(hb_message){.kind = HB_NEWS_FAILED, .index = i});
    size_t heard = 0;
    for (hb_message m; heard < MANY && hb_channel_receive(&channel, &m) && m.index == heard;)
        heard++;
    if (channel.process == 0)
        _exit(heard != MANY);
    ck_assert_uint_eq(heard, MANY);
    ck_assert_int_eq(hb_channel_close(&channel), 0);
}

void add_tests(TCase *tests)
{
    tcase_add_test(tests, all_are_prepared_once_and_the_longest_runs_first);
    tcase_add_test(tests, cases_that_fill_the_memory_take_turns);
    tcase_add_test(tests, parked_cases_make_way_for_one_that_needs_their_memory);
    tcase_add_test(tests, spare_threads_go_to_the_longest_cases);
    tcase_add_test(tests, a_case_that_dies_loses_no_other);
    tcase_add_test(tests, two_ends_that_both_send_do_not_lock);
}
