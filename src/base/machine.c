#include "base/machine.h"

#include <glib.h>
#include <math.h>
#include <sys/resource.h>
#include <unistd.h>

double hb_memory_limit(void)
{
    double limit = (double)sysconf(_SC_PHYS_PAGES) * sysconf(_SC_PAGESIZE);
    struct rlimit address_space;
    if (getrlimit(RLIMIT_AS, &address_space) == 0)
        limit = fmin(limit, address_space.rlim_cur);
    g_autofree char *group = NULL;
    if (g_file_get_contents("/sys/fs/cgroup/memory.max", &group, NULL, NULL) &&
        g_ascii_isdigit(*group))
        limit = fmin(limit, g_ascii_strtod(group, NULL));
    return limit;
}

double hb_seconds(void)
{
    return g_get_monotonic_time() / 1e6;
}
