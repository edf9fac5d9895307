#include "base/parallel.h"
#include "support/test.h"

enum { PIECES = 40, THREADS = 3, FIRST_BAD = 7 };

static hb_status count_call(void *context, size_t index, int thread, G_GNUC_UNUSED hb_error *err)
{
    ((int *)context)[index] += thread < THREADS;
    return HB_OK;
}

START_TEST(every_piece_is_done_once)
{
    const size_t count = (size_t[]){0, 1, PIECES}[_i];
    int calls[PIECES] = {0};
    hb_error err = {0};
    assert_ok(hb_in_parallel(count, THREADS, count_call, calls, &err));
    for (size_t index = 0; index < PIECES; index++)
        ck_assert_int_eq(calls[index], index < count);
}
END_TEST

/* The first bad piece is neither the first nor the last to finish. */
static hb_status fail_from_some_on(G_GNUC_UNUSED void *context, size_t index,
                                   G_GNUC_UNUSED int thread, hb_error *err)
{
    if (index < FIRST_BAD)
        return HB_OK;
    g_usleep(index == FIRST_BAD ? 20000 : index == FIRST_BAD + 1 ? 40000 : 0);
    return hb_fail(err, HB_NOWHERE, "piece %zu", index);
}

START_TEST(the_fault_is_the_first_whatever_the_threads)
{
    hb_error err = {0};
    ck_assert_int_eq(hb_in_parallel(PIECES, _i, fail_from_some_on, NULL, &err), HB_FAILED);
    ck_assert_str_eq(err.cause, "piece 7");
}
END_TEST

void add_tests(TCase *tests)
{
    tcase_add_loop_test(tests, every_piece_is_done_once, 0, 3);
    tcase_add_loop_test(tests, the_fault_is_the_first_whatever_the_threads, 1, THREADS + 1);
}
