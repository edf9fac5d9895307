#include "io/replace.h"

#include <errno.h>
#include <fcntl.h>
#include <ftw.h>
#include <stdio.h>
#include <string.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

#include "io/manifest.h"

static bool in_scope(const hb_target *target, const char *name)
{
    return target->scope != HB_REPLACE_DRAWINGS || hb_is_drawing(name);
}

static hb_status refuse_file(const hb_target *target, const char *name, const char *cause,
                             hb_error *err)
{
    g_autofree char *shown = g_build_filename(target->shown, name, NULL);
    hb_reject(err, (hb_place){shown, 0}, "%s, so it will not be replaced", cause);
    return hb_hint(err, "move it out of the folder, or rename it");
}

static hb_status check_access(const hb_target *target, const char *within, hb_error *err)
{
    g_autofree char *path = g_build_filename(target->path, within, NULL);
    g_autofree char *shown = g_build_filename(target->shown, within, NULL);
    if (access(path, R_OK | W_OK | X_OK) == 0)
        return HB_OK;
    hb_reject(err, (hb_place){shown, 0}, "cannot write in this folder: %s", g_strerror(errno));
    return hb_hint(err, "change its permissions, or use a copy of it");
}

static hb_status check(const hb_target *target, const char *manifest, const hb_inventory *old,
                       hb_error *err)
{
    const hb_place place = {target->shown, 0};
    HB_TRY(check_access(target, "", err));
    /* A kill between the old files and the new leaves nothing of either but the manifest. */
    const bool refilling = target->scope == HB_REPLACE_RESULT && *manifest;
    if (target->scope != HB_REPLACE_DRAWINGS && !refilling && old->ours->len == 0 &&
        old->changed->len + old->others->len > 0) {
        const GPtrArray *found = old->others->len ? old->others : old->changed;
        hb_reject(err, place, "the folder is not empty (it holds \"%s\") and is no hibis result",
                  (char *)found->pdata[0]);
        return hb_hint(err, "give --out a new or empty folder; --force replaces only results");
    }
    if (target->scope == HB_REPLACE_NOTHING && old->ours->len > 0) {
        hb_reject(err, place, "the folder is not empty: it already holds a result");
        return hb_hint(err, "add --force to replace that result, or give --out another folder");
    }
    for (guint i = 0; i < old->changed->len; i++)
        if (in_scope(target, old->changed->pdata[i]))
            return refuse_file(target, old->changed->pdata[i],
                               "this file has changed since hibis wrote it", err);
    for (guint i = 0; i < old->ours->len; i++) {
        g_autofree char *within = g_path_get_dirname(old->ours->pdata[i]);
        HB_TRY(check_access(target, within, err));
    }
    return HB_OK;
}

hb_status hb_replace_check(const hb_target *target, hb_error *err)
{
    g_autofree char *manifest = hb_manifest_read(target->path);
    g_auto(hb_inventory) old = hb_inventory_take(target->path, manifest);
    return check(target, manifest, &old, err);
}

/* Whether `path` is `folder` or lies in it. */
static bool is_within(const char *path, const char *folder)
{
    return g_str_has_prefix(path, folder) && strchr("/", path[strlen(folder)]);
}

/* A mount point cannot be renamed, and a swap would take a folder away from its owner, or from
 * under the shell that is in it. */
bool hb_target_is_pinned(const hb_target *target)
{
    g_autofree char *parent = g_path_get_dirname(target->path);
    g_autofree char *current = realpath(".", NULL);
    struct statx own, above;
    if (access(parent, W_OK) != 0 || statx(AT_FDCWD, target->path, 0, STATX_UID, &own) != 0 ||
        statx(AT_FDCWD, parent, 0, 0, &above) != 0)
        return true;
    const bool mounted = (own.stx_attributes & STATX_ATTR_MOUNT_ROOT) ||
                         own.stx_dev_major != above.stx_dev_major ||
                         own.stx_dev_minor != above.stx_dev_minor;
    return mounted || own.stx_uid != geteuid() || (current && is_within(current, target->path)) ||
           target->scope == HB_REPLACE_DRAWINGS;
}

/* A folder of the user's may take our files beside theirs; nothing else may share a name. */
static hb_status check_clashes(const hb_target *target, const hb_inventory *old,
                               const hb_inventory *new, hb_error *err)
{
    for (guint i = 0; i < old->others->len; i++)
        for (guint j = 0; j < new->ours->len; j++) {
            const char *other = old->others->pdata[i], *name = new->ours->pdata[j];
            if (!is_within(name, other))
                continue;
            g_autofree char *path = g_build_filename(target->path, name, NULL);
            g_autofree char *above = g_build_filename(target->path, other, NULL);
            struct stat status;
            if (lstat(path, &status) == 0)
                return refuse_file(target, name, "hibis did not write this", err);
            if (lstat(above, &status) == 0 && !S_ISDIR(status.st_mode))
                return refuse_file(target, other, "hibis did not write this", err);
        }
    return HB_OK;
}

/* Waits until a file, or a folder's list of names, is on the disk. */
static bool sync_path(const char *path)
{
    const int file = open(path, O_RDONLY | O_CLOEXEC);
    const bool ok = file >= 0 && (fsync(file) == 0 || errno == EINVAL);
    if (file >= 0)
        close(file);
    return ok;
}

static int sync_entry(const char *path, const struct stat *status, G_GNUC_UNUSED int type,
                      G_GNUC_UNUSED struct FTW *walk)
{
    return (S_ISREG(status->st_mode) || S_ISDIR(status->st_mode)) && !sync_path(path);
}

/* Applies `link` or `rename` to a file of one folder and the same name in another. */
static bool carry(int (*verb)(const char *, const char *), const char *from, const char *to,
                  const char *name)
{
    g_autofree char *source = g_build_filename(from, name, NULL);
    g_autofree char *destination = g_build_filename(to, name, NULL);
    g_autofree char *parent = g_path_get_dirname(destination);
    return g_mkdir_with_parents(parent, 0777) == 0 && verb(source, destination) == 0;
}

bool hb_link_result(const char *from, const char *to)
{
    g_autofree char *manifest = hb_manifest_read(from);
    g_auto(hb_inventory) found = hb_inventory_take(from, manifest);
    bool ok = found.changed->len + found.others->len == 0 && carry(link, from, to, HB_MANIFEST);
    for (guint i = 0; ok && i < found.ours->len; i++)
        ok = carry(link, from, to, found.ours->pdata[i]);
    return ok;
}

/* One atomic step. The user's files are first linked into the new folder, so that they are never
 * out of sight. It fails, with the target untouched, for a folder of the user's (which cannot be
 * linked) and on file systems without links or the exchange. */
static bool exchange(const hb_target *target, const char *staging, const hb_inventory *old)
{
    struct stat status;
    bool ok = !is_within(staging, target->path) && stat(target->path, &status) == 0 &&
              chmod(staging, status.st_mode & 07777) == 0;
    for (guint i = 0; ok && i < old->others->len; i++)
        if (g_strcmp0(old->others->pdata[i], target->superseded) != 0)
            ok = carry(link, target->path, staging, old->others->pdata[i]);
    return ok && (old->others->len == 0 || sync_path(staging)) &&
           renameat2(AT_FDCWD, staging, AT_FDCWD, target->path, RENAME_EXCHANGE) == 0;
}

static bool holds(GPtrArray *names, const char *name)
{
    return g_ptr_array_find_with_equal_func(names, name, g_str_equal, NULL);
}

/* Removes a file, and the folders above it that this leaves empty. */
static bool discard(const char *dir, const char *name)
{
    g_autofree char *path = g_build_filename(dir, name, NULL);
    const bool ok = unlink(path) == 0;
    for (char *slash; ok && (slash = strrchr(path + strlen(dir) + 1, '/'));) {
        *slash = '\0';
        rmdir(path);
    }
    return ok;
}

static bool set_manifest(const hb_target *target, const char *staging, const char *first,
                         const char *second, bool durable)
{
    g_autofree char *text = g_strconcat(first, second, NULL);
    g_autofree char *path = g_build_filename(staging, HB_MANIFEST, NULL);
    unlink(path);
    return g_file_set_contents_full(path, text, -1, G_FILE_SET_CONTENTS_NONE, 0666, NULL) &&
           (!durable || sync_path(path)) && carry(rename, staging, target->path, HB_MANIFEST);
}

/* File by file. The old markers go first and the new ones come last, so a mixture never looks
 * complete. A nested manifest is moved before the files that it describes, as it sorts first. */
static bool move_in(const hb_target *target, const char *staging, const hb_inventory *old,
                    const hb_inventory *new)
{
    bool ok = true;
    for (guint i = 0; ok && i < old->markers->len; i++)
        if (in_scope(target, old->markers->pdata[i]))
            ok = discard(target->path, old->markers->pdata[i]);
    for (guint i = old->ours->len; ok && i-- > 0;) {
        const char *name = old->ours->pdata[i];
        if (in_scope(target, name) && !holds(old->markers, name) &&
            !(hb_is_drawing(name) && holds(new->ours, name)))
            ok = discard(target->path, name);
    }
    for (guint i = 0; ok && i < new->ours->len; i++)
        if (!holds(new->markers, new->ours->pdata[i]))
            ok = carry(rename, staging, target->path, new->ours->pdata[i]);
    for (guint i = 0; ok && i < new->markers->len; i++)
        ok = carry(rename, staging, target->path, new->markers->pdata[i]);
    return ok;
}

static hb_status replace(const hb_target *target, const char *staging, hb_error *err)
{
    g_autofree char *old_manifest = hb_manifest_read(target->path);
    g_autofree char *new_manifest = hb_manifest_read(staging);
    g_auto(hb_inventory) old = hb_inventory_take(target->path, old_manifest);
    g_auto(hb_inventory) new = hb_inventory_take(staging, new_manifest);
    HB_TRY(check(target, old_manifest, &old, err));
    HB_TRY(check_clashes(target, &old, &new, err));

    const bool amending = target->scope == HB_REPLACE_DRAWINGS;
    g_autofree char *kept =
        amending ? hb_manifest_remainder(old_manifest, new_manifest) : g_strdup("");
    /* Waiting for the disk is worth its cost only where a power cut could take both results. */
    const bool durable = !amending && old.ours->len > 0;
    const bool ready = !durable || nftw(staging, sync_entry, 16, FTW_DEPTH | FTW_PHYS) == 0;
    const bool exchanged = ready && exchange(target, staging, &old);
    if (!exchanged) {
        if (!ready || !set_manifest(target, staging, old_manifest, new_manifest, durable) ||
            !move_in(target, staging, &old, &new))
            return hb_fail(err, (hb_place){target->shown, 0},
                           "cannot put the new files in place: %s", g_strerror(errno));
        /* Should this fail, the manifest of both results is still true of the new one. */
        set_manifest(target, staging, kept, new_manifest, durable);
    }
    g_autofree char *parent = g_path_get_dirname(target->path);
    if (durable)
        sync_path(exchanged ? parent : target->path);
    return HB_OK;
}

/* Runs take turns by a lock on the parent, which an exchange leaves in place. Another program may
 * hold that for reasons of its own, so the wait is bounded. */
hb_status hb_replace(const hb_target *target, const char *staging, hb_error *err)
{
    enum { TRIES = 2000, PAUSE_MICROSECONDS = 5000 };
    g_autofree char *parent = g_path_get_dirname(target->path);
    const int lock = open(parent, O_RDONLY | O_CLOEXEC);
    for (int i = 0; i < TRIES && flock(lock, LOCK_EX | LOCK_NB) != 0 && errno == EWOULDBLOCK; i++)
        g_usleep(PAUSE_MICROSECONDS);
    const hb_status status = replace(target, staging, err);
    if (lock >= 0)
        close(lock);
    return status;
}
