#include "base/checkpoint.h"
#include "support/test.h"

static GBytes *saved_example(void)
{
    g_autoptr(hb_checkpoint) checkpoint = hb_checkpoint_new();
    hb_checkpoint_put(checkpoint, "pair", (double[]){1, 2}, 2 * sizeof(double));
    hb_checkpoint_put(checkpoint, "pair", (double[]){3, 4}, 2 * sizeof(double));
    *(int *)hb_checkpoint_entry(checkpoint, "count", sizeof(int)) += 7;
    return hb_checkpoint_save(checkpoint, "a run");
}

START_TEST(entries_come_back_by_name_and_size)
{
    hb_error err = {0};
    g_autoptr(GBytes) saved = saved_example();
    g_autoptr(hb_checkpoint) checkpoint = hb_checkpoint_new();
    assert_ok(hb_checkpoint_load(checkpoint, saved, "a run", HB_NOWHERE, &err));
    double pair[2] = {0};
    ck_assert(!hb_checkpoint_get(checkpoint, "pair", pair, sizeof *pair));
    ck_assert(!hb_checkpoint_get(checkpoint, "other", pair, sizeof pair));
    ck_assert(hb_checkpoint_get(checkpoint, "pair", pair, sizeof pair));
    ck_assert(pair[0] == 3 && pair[1] == 4);
    ck_assert_int_eq(*(int *)hb_checkpoint_entry(checkpoint, "count", sizeof(int)), 7);
}
END_TEST

START_TEST(other_work_and_damage_are_refused)
{
    hb_error err = {0};
    g_autoptr(GBytes) saved = saved_example();
    g_autoptr(GBytes) cut = g_bytes_new_from_bytes(saved, 8, g_bytes_get_size(saved) - 8);
    g_autoptr(hb_checkpoint) checkpoint = hb_checkpoint_new();
    ck_assert_int_eq(hb_checkpoint_load(checkpoint, saved, "another", HB_NOWHERE, &err),
                     HB_BAD_INPUT);
    ck_assert_int_eq(hb_checkpoint_load(checkpoint, cut, "a run", HB_NOWHERE, &err), HB_BAD_INPUT);
    ck_assert(hb_checkpoint_is_empty(checkpoint));
}
END_TEST

void add_tests(TCase *tests)
{
    tcase_add_test(tests, entries_come_back_by_name_and_size);
    tcase_add_test(tests, other_work_and_damage_are_refused);
}
