#include "io/staging.h"

#include <errno.h>
#include <ftw.h>
#include <glib.h>
#include <signal.h>
#include <stdbool.h>
#include <stdio.h>
#include <unistd.h>

static int remove_entry(const char *path, G_GNUC_UNUSED const struct stat *status,
                        G_GNUC_UNUSED int type, G_GNUC_UNUSED struct FTW *walk)
{
    remove(path);
    return 0;
}

void hb_staging_remove(const char *path)
{
    nftw(path, remove_entry, 16, FTW_DEPTH | FTW_PHYS);
}

/* A process number means something only on one host, and in one container there. */
static char *local_prefix(void)
{
    g_autofree char *container = g_file_read_link("/proc/self/ns/pid", NULL);
    g_autofree char *machine = g_strconcat(g_get_host_name(), container, NULL);
    return g_strdup_printf(HB_STAGING_PREFIX "%08x-", g_str_hash(machine));
}

/* Whether another machine's process lives cannot be told, so its folder gets a week's grace. */
static bool is_abandoned(const char *path, const char *name, const char *local)
{
    enum { WEEK = 7 * 24 * 60 * 60 };
    if (g_str_has_prefix(name, local))
        return kill(strtol(name + strlen(local), NULL, 10), 0) != 0 && errno == ESRCH;
    struct stat status;
    return g_str_has_prefix(name, HB_STAGING_PREFIX) && lstat(path, &status) == 0 &&
           time(NULL) - status.st_mtime > WEEK;
}

char *hb_staging_new(const char *home)
{
    g_autofree char *local = local_prefix();
    g_autoptr(GDir) dir = g_dir_open(home, 0, NULL);
    for (const char *name; dir && (name = g_dir_read_name(dir));) {
        g_autofree char *found = g_build_filename(home, name, NULL);
        if (is_abandoned(found, name, local))
            hb_staging_remove(found);
    }
    g_autofree char *path = g_strdup_printf("%s/%s%ld-XXXXXX", home, local, (long)getpid());
    return g_mkdtemp_full(path, 0777) ? g_steal_pointer(&path) : NULL;
}
