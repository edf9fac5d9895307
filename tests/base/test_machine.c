#include "base/machine.h"
#include "support/test.h"

static void put(const char *name, const char *text)
{
    g_autofree char *folder = g_path_get_dirname(scratch_path(name));
    ck_assert_int_eq(g_mkdir_with_parents(folder, 0777), 0);
    scratch_file(name, text);
}

static double limit_of(const char *membership)
{
    return hb_group_memory_limit(membership, scratch_path(""));
}

/* Slurm limits the job, and runs the program some levels further down. */
START_TEST(a_group_is_bound_by_those_above_it)
{
    put("slurm/memory.max", "9000\n");
    put("slurm/job/memory.max", "4000\n");
    put("slurm/job/step/memory.max", "max\n");
    put("slurm/other/memory.max", "1000\n");
    ck_assert_double_eq(limit_of("0::/slurm/job/step/task\n"), 4000);
    ck_assert_double_infinite(limit_of("0::/\n"));
    put("memory.max", "2000\n"); /* A container sees its own group at the top. */
    ck_assert_double_eq(limit_of("0::/\n"), 2000);
}

START_TEST(version_1_has_a_tree_for_memory)
{
    put("memory/job/memory.limit_in_bytes", "3000\n");
    put("memory/other/memory.limit_in_bytes", "1000\n");
    ck_assert_double_eq(limit_of("5:cpu,cpuacct:/other\n4:memory:/job/step\n0::/\n"), 3000);
}

void add_tests(TCase *tests)
{
    tcase_add_test(tests, a_group_is_bound_by_those_above_it);
    tcase_add_test(tests, version_1_has_a_tree_for_memory);
}
