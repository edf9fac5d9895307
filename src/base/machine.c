#include "base/machine.h"

#include <glib.h>
#include <math.h>
#include <stdbool.h>
#include <string.h>
#include <sys/resource.h>
#include <unistd.h>

/* The least limit in the files called `name`, from the group up to the top of its tree. */
static double least_above(const char *tree, char *group, const char *name)
{
    g_autofree char *path = g_strjoin("/", tree, group, name, NULL), *text = NULL;
    const bool limited = g_file_get_contents(path, &text, NULL, NULL) && g_ascii_isdigit(*text);
    const double limit = limited ? g_ascii_strtod(text, NULL) : INFINITY;
    char *slash = strrchr(group, '/');
    if (!slash)
        return limit;
    *slash = '\0';
    return fmin(limit, least_above(tree, group, name));
}

double hb_group_memory_limit(const char *membership, const char *mount)
{
    g_autofree char *old_tree = g_build_filename(mount, "memory", NULL);
    g_auto(GStrv) lines = g_strsplit(membership, "\n", -1);
    double limit = INFINITY;
    for (char **line = lines; *line; line++) {
        g_auto(GStrv) parts = g_strsplit(*line, ":", 3); /* Number, controllers, group. */
        if (g_strv_length(parts) < 3)
            continue;
        if (!*parts[1])
            limit = fmin(limit, least_above(mount, parts[2], "memory.max"));
        else if (g_str_equal(parts[1], "memory"))
            limit = fmin(limit, least_above(old_tree, parts[2], "memory.limit_in_bytes"));
    }
    return limit;
}

static double ulimit_on(int resource)
{
    struct rlimit limit;
    return getrlimit(resource, &limit) == 0 ? (double)limit.rlim_cur : INFINITY;
}

double hb_memory_limit(void)
{
    double limit = (double)sysconf(_SC_PHYS_PAGES) * sysconf(_SC_PAGESIZE);
    g_autofree char *membership = NULL;
    if (g_file_get_contents("/proc/self/cgroup", &membership, NULL, NULL))
        limit = fmin(limit, hb_group_memory_limit(membership, "/sys/fs/cgroup"));
    return fmin(limit, fmin(ulimit_on(RLIMIT_AS), ulimit_on(RLIMIT_DATA)));
}

double hb_seconds(void)
{
    return g_get_monotonic_time() / 1e6;
}
