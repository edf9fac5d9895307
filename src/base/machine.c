#include "base/machine.h"

#include <glib.h>
#include <math.h>
#include <omp.h>
#include <sys/resource.h>
#include <unistd.h>

/* A word of a group's file as a number. No limit is "max" or -1, and gives NaN as no file does. */
static double number_in(const char *group, const char *name, guint word)
{
    g_autofree char *path = g_build_filename(group, name, NULL), *text = NULL;
    g_auto(GStrv) words =
        g_strsplit(g_file_get_contents(path, &text, NULL, NULL) ? text : "", " ", 2);
    return word < g_strv_length(words) && g_ascii_isdigit(*words[word])
               ? g_ascii_strtod(words[word], NULL)
               : NAN;
}

/* A group is bound by those above it. Version 2's files come first, and then version 1's. */
static void narrow(hb_limits *limits, const char *tree, const char *group)
{
    g_autofree char *dir = g_build_filename(tree, group, NULL), *above = g_path_get_dirname(group);
    limits->bytes = fmin(limits->bytes, number_in(dir, "memory.max", 0));
    limits->cores =
        fmin(limits->cores, number_in(dir, "cpu.max", 0) / number_in(dir, "cpu.max", 1));
    limits->bytes = fmin(limits->bytes, number_in(dir, "memory.limit_in_bytes", 0));
    limits->cores = fmin(limits->cores, number_in(dir, "cpu.cfs_quota_us", 0) /
                                            number_in(dir, "cpu.cfs_period_us", 0));
    if (!g_str_equal(above, group))
        narrow(limits, tree, above);
}

hb_limits hb_group_limits(const char *membership, const char *mount)
{
    hb_limits limits = {INFINITY, INFINITY};
    g_autofree char *text = NULL;
    g_auto(GStrv) lines =
        g_strsplit(g_file_get_contents(membership, &text, NULL, NULL) ? text : "", "\n", -1);
    for (char **line = lines; *line; line++) {
        g_auto(GStrv) parts = g_strsplit(*line, ":", 3); /* Number, controllers, group. */
        g_auto(GStrv) controllers = g_strsplit(g_strv_length(parts) == 3 ? parts[1] : "?", ",", -1);
        if (!*controllers)
            narrow(&limits, mount, parts[2]);
        for (char **name = controllers; *name; name++) {
            g_autofree char *tree = g_build_filename(mount, *name, NULL);
            if (g_str_equal(*name, "memory") || g_str_equal(*name, "cpu"))
                narrow(&limits, tree, parts[2]);
        }
    }
    return limits;
}

static hb_limits own_group_limits(void)
{
    static hb_limits limits;
    static size_t known;
    if (g_once_init_enter(&known)) {
        limits = hb_group_limits("/proc/self/cgroup", "/sys/fs/cgroup");
        g_once_init_leave(&known, 1);
    }
    return limits;
}

static double ulimit_on(int resource)
{
    struct rlimit limit;
    return getrlimit(resource, &limit) == 0 ? (double)limit.rlim_cur : INFINITY;
}

double hb_memory_limit(void)
{
    const double physical = (double)sysconf(_SC_PHYS_PAGES) * sysconf(_SC_PAGESIZE);
    return fmin(fmin(physical, own_group_limits().bytes),
                fmin(ulimit_on(RLIMIT_AS), ulimit_on(RLIMIT_DATA)));
}

int hb_cores(int shares)
{
    const double asked = fmin(omp_get_max_threads(), omp_get_thread_limit());
    return (int)fmin(fmin(omp_get_num_procs(), asked), ceil(own_group_limits().cores / shares));
}

double hb_seconds(void)
{
    return g_get_monotonic_time() / 1e6;
}
