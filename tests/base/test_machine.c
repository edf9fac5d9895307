#include "base/machine.h"
#include "support/test.h"

static void put(const char *name, const char *text)
{
    g_autofree char *folder = g_path_get_dirname(scratch_path(name));
    ck_assert_int_eq(g_mkdir_with_parents(folder, 0777), 0);
    scratch_file(name, text);
}

static hb_limits limits_of(const char *membership)
{
    return hb_group_limits(scratch_file("cgroup", membership), scratch_path(""));
}

/* Slurm limits the job, and runs the program some levels further down. */
START_TEST(a_group_is_bound_by_those_above_it)
{
    put("slurm/memory.max", "9000\n");
    put("slurm/job/memory.max", "4000\n");
    put("slurm/job/step/memory.max", "max\n");
    put("slurm/other/memory.max", "1000\n");
    ck_assert_double_eq(limits_of("0::/slurm/job/step/task\n").bytes, 4000);
    ck_assert_double_infinite(limits_of("0::/\n").bytes);
    put("memory.max", "2000\n"); /* A container sees its own group at the top. */
    ck_assert_double_eq(limits_of("0::/\n").bytes, 2000);
}

START_TEST(version_1_has_a_tree_for_memory)
{
    put("memory/job/memory.limit_in_bytes", "3000\n");
    put("memory/other/memory.limit_in_bytes", "1000\n");
    ck_assert_double_eq(limits_of("5:cpu,cpuacct:/other\n4:memory:/job/step\n0::/\n").bytes, 3000);
}

START_TEST(a_quota_is_counted_in_cores)
{
    put("pod/cpu.max", "150000 100000\n");
    put("pod/app/cpu.max", "max 100000\n");
    ck_assert_double_eq(limits_of("0::/pod/app\n").cores, 1.5);
    put("cpu/cpu.cfs_quota_us", "-1\n");
    put("cpu/cpu.cfs_period_us", "100000\n");
    put("cpu/job/cpu.cfs_quota_us", "150000\n");
    put("cpu/job/cpu.cfs_period_us", "50000\n");
    ck_assert_double_eq(limits_of("5:cpu,cpuacct:/job/step\n4:memory:/\n").cores, 3);
    ck_assert_double_infinite(limits_of("5:cpu,cpuacct:/\n3:cpuset:/job\n").cores);
}

void add_tests(TCase *tests)
{
    tcase_add_test(tests, a_group_is_bound_by_those_above_it);
    tcase_add_test(tests, version_1_has_a_tree_for_memory);
    tcase_add_test(tests, a_quota_is_counted_in_cores);
}
