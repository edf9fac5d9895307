#include "io/folder.h"

#include <errno.h>
#include <fcntl.h>
#include <ftw.h>
#include <stdio.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "io/manifest.h"
#include "io/replace.h"
#include "io/staging.h"

#define PENDING_MARKER ".pending-marker"

struct hb_folder {
    hb_target target;
    char *stem; /* results/NAME if the first free name is wanted, else NULL. */
    char *staging;
    char *marker;
    GString *expected; /* Lines for the manifest. */
};

struct hb_file {
    int descriptor;
    char *shown;
};

static hb_status cannot_write(const char *shown, hb_error *err)
{
    const int cause = errno;
    hb_fail(err, (hb_place){shown, 0}, "cannot write: %s", g_strerror(cause));
    if (cause == ENOSPC || cause == EDQUOT || cause == EFBIG)
        hb_hint(err, "make room, or give --out a folder on another disk");
    return HB_FAILED;
}

static hb_status cannot_create(const hb_folder *folder, const char *home, hb_error *err)
{
    if (errno == ENOSPC || errno == EDQUOT)
        return cannot_write(folder->target.shown, err);
    hb_reject(err, (hb_place){folder->target.shown, 0}, "cannot make a folder in \"%s\": %s", home,
              g_strerror(errno));
    return hb_hint(err, "give --out a folder that you can write to");
}

static bool exists(const char *path)
{
    struct stat status;
    return lstat(path, &status) == 0;
}

static char *first_free_name(const char *stem)
{
    char *path = g_strdup(stem);
    for (int number = 2; exists(path); number++) {
        g_free(path);
        path = g_strdup_printf("%s-%d", stem, number);
    }
    return path;
}

static hb_status refuse_folder(const hb_target *target, const char *cause, hb_error *err)
{
    hb_reject(err, (hb_place){target->shown, 0}, "%s", cause);
    return hb_hint(err, "check the path, or name another folder");
}

/* Finds the target's path, and rejects one that exists and is no folder. */
static hb_status locate(hb_target *target, hb_error *err)
{
    g_free(target->path);
    target->path = realpath(target->shown, NULL);
    if (!target->path) {
        const int cause = errno;
        if (cause == ENOENT && exists(target->shown))
            return refuse_folder(target, "this is a link to a folder that does not exist", err);
        if (cause != ENOENT || target->scope == HB_REPLACE_DRAWINGS) {
            g_autofree char *text =
                g_strconcat("cannot use this folder: ", g_strerror(cause), NULL);
            return refuse_folder(target, text, err);
        }
        target->path = g_strdup(target->shown);
        return HB_OK;
    }
    if (!g_file_test(target->path, G_FILE_TEST_IS_DIR))
        return refuse_folder(target, "this is a file, but a result needs a folder", err);
    return HB_OK;
}

/* "a/b/" and "a/b/." become "a/b". */
static char *without_trailing_slash(const char *path)
{
    GString *text = g_string_new(path);
    while (text->len > 1 && (g_str_has_suffix(text->str, "/") || g_str_has_suffix(text->str, "/.")))
        g_string_truncate(text, text->len - 1);
    return g_string_free(text, FALSE);
}

static hb_status stage(const char *out, const char *name, hb_scope scope, bool trial,
                       hb_folder **result, hb_error *err)
{
    *result = NULL;
    if (out && !*out) {
        hb_reject(err, HB_NOWHERE, "the name of the result folder is empty");
        return hb_hint(err, "name a folder after --out, or leave the option out");
    }
    g_autoptr(hb_folder) folder = g_new0(hb_folder, 1);
    folder->expected = g_string_new(NULL);
    hb_target *target = &folder->target;
    folder->stem = out ? NULL : g_strconcat("results/", name, NULL);
    target->shown = out ? without_trailing_slash(out) : first_free_name(folder->stem);
    target->scope = scope;
    if (out)
        HB_TRY(locate(target, err));
    if (out && exists(target->path))
        HB_TRY(hb_replace_check(target, err));

    g_autofree char *home = out && exists(target->path) && hb_target_is_pinned(target)
                                ? g_strdup(target->path)
                                : g_path_get_dirname(out ? target->path : folder->stem);
    /* A trial makes no parents: it tries the nearest one that exists. */
    while (trial && !exists(home) && !g_str_equal(home, ".")) {
        g_autofree char *missing = home;
        home = g_path_get_dirname(missing);
    }
    if (g_mkdir_with_parents(home, 0777) == 0)
        folder->staging = hb_staging_new(home);
    if (!folder->staging)
        return cannot_create(folder, home, err);
    *result = g_steal_pointer(&folder);
    return HB_OK;
}

hb_status hb_folder_check(const char *out, const char *name, bool force, hb_error *err)
{
    g_autoptr(hb_folder) trial = NULL;
    return stage(out, name, force ? HB_REPLACE_RESULT : HB_REPLACE_NOTHING, true, &trial, err);
}

hb_status hb_folder_begin(const char *out, const char *name, bool force, hb_folder **folder,
                          hb_error *err)
{
    return stage(out, name, force ? HB_REPLACE_RESULT : HB_REPLACE_NOTHING, false, folder, err);
}

hb_status hb_folder_amend(const char *dir, hb_folder **folder, hb_error *err)
{
    return stage(dir, NULL, HB_REPLACE_DRAWINGS, false, folder, err);
}

void hb_folder_expect(hb_folder *folder, const char *name)
{
    g_string_append_printf(folder->expected, "list %s/" HB_MANIFEST "\n", name);
}

static int remove_if_empty(const char *path, G_GNUC_UNUSED const struct stat *status,
                           G_GNUC_UNUSED int type, G_GNUC_UNUSED struct FTW *walk)
{
    rmdir(path);
    return 0;
}

/* Links to the new files are put in place, so that a kill finds the subfolder whole or gone. */
hb_status hb_folder_promote(const char *dir, const char *name, hb_error *err)
{
    g_autoptr(hb_folder) folder = NULL;
    HB_TRY(hb_folder_begin(dir, NULL, true, &folder, err));
    g_assert(folder);
    g_autofree char *inner = g_build_filename(folder->target.path, name, NULL);
    if (!hb_link_result(inner, folder->staging)) {
        HB_TRY(hb_replace(&folder->target, inner, err));
        nftw(inner, remove_if_empty, 16, FTW_DEPTH | FTW_PHYS);
        return HB_OK;
    }
    folder->target.superseded = name;
    HB_TRY(hb_replace(&folder->target, folder->staging, err));
    g_autofree char *discarded = g_build_filename(folder->staging, name, NULL);
    if (rename(inner, discarded) != 0 && errno != ENOENT)
        return cannot_write(inner, err);
    return HB_OK;
}

/* rename() never replaces a folder that holds anything, on any file system. */
static bool was_taken(void)
{
    return errno == ENOTEMPTY || errno == EEXIST || errno == ENOTDIR;
}

static bool take_free_name(hb_folder *folder, const char *stem)
{
    for (;;) {
        g_autofree char *path = first_free_name(stem);
        if (rename(folder->staging, path) == 0) {
            g_free(folder->target.shown);
            folder->target.shown = g_steal_pointer(&path);
            return true;
        }
        if (!was_taken() || !exists(path))
            return false;
    }
}

static hb_status take_target(hb_folder *folder, hb_error *err)
{
    hb_target *target = &folder->target;
    if (!exists(target->path) && target->scope != HB_REPLACE_DRAWINGS) {
        if (rename(folder->staging, target->path) == 0)
            return HB_OK;
        if (!was_taken())
            return cannot_write(target->shown, err);
    }
    HB_TRY(locate(target, err));
    return hb_replace(target, folder->staging, err);
}

static hb_status finish_staging(hb_folder *folder, hb_error *err)
{
    const char *staging = folder->staging;
    g_autofree char *pending = g_build_filename(staging, PENDING_MARKER, NULL);
    g_autofree char *named = g_build_filename(staging, folder->marker, NULL);
    if (folder->marker && rename(pending, named) != 0)
        return cannot_write(folder->target.shown, err);
    g_autofree char *manifest = hb_manifest_describe(staging, folder->marker);
    if (!manifest)
        return cannot_write(folder->target.shown, err);
    const GString *all = g_string_append(folder->expected, manifest);
    return hb_folder_write(folder, HB_MANIFEST, all->str, all->len, err);
}

hb_status hb_folder_commit(hb_folder *folder, hb_error *err)
{
    const hb_target *target = &folder->target;
    HB_TRY(finish_staging(folder, err));
    if (folder->stem)
        return take_free_name(folder, folder->stem) ? HB_OK : cannot_write(target->shown, err);
    const hb_status status = take_target(folder, err);
    /* The work is done and may have taken hours: a refusal must not lose it. */
    if (status == HB_BAD_INPUT && target->scope != HB_REPLACE_DRAWINGS && target->path &&
        take_free_name(folder, target->path))
        hb_hint(err, "this run's result was kept in %s instead", target->shown);
    hb_staging_remove(folder->staging);
    return status;
}

void hb_folder_free(hb_folder *folder)
{
    if (!folder)
        return;
    if (folder->staging)
        hb_staging_remove(folder->staging);
    g_free(folder->staging);
    g_free(folder->target.path);
    g_free(folder->target.shown);
    g_free(folder->stem);
    g_free(folder->marker);
    g_string_free(folder->expected, TRUE);
    g_free(folder);
}

const char *hb_folder_staging(const hb_folder *folder)
{
    return folder->staging;
}

const char *hb_folder_path(const hb_folder *folder)
{
    return folder->target.shown;
}

/* A subfolder is made, but not the staging folder itself: if that has gone, so has a part of the
 * result. */
static hb_status open_as(hb_folder *folder, const char *stored_name, const char *shown_name,
                         hb_file **result, hb_error *err)
{
    *result = NULL;
    g_autofree char *shown = g_build_filename(folder->target.shown, shown_name, NULL);
    g_autofree char *path = g_build_filename(folder->staging, stored_name, NULL);
    for (char *slash = path + strlen(folder->staging); (slash = strchr(slash + 1, '/'));) {
        *slash = '\0';
        if (mkdir(path, 0777) != 0 && errno != EEXIST)
            return cannot_write(shown, err);
        *slash = '/';
    }
    const int descriptor = open(path, O_WRONLY | O_CREAT | O_TRUNC | O_CLOEXEC, 0666);
    if (descriptor < 0)
        return cannot_write(shown, err);
    *result = g_new(hb_file, 1);
    **result = (hb_file){descriptor, g_steal_pointer(&shown)};
    return HB_OK;
}

hb_status hb_folder_open(hb_folder *folder, const char *relative_name, hb_file **file,
                         hb_error *err)
{
    return open_as(folder, relative_name, relative_name, file, err);
}

hb_status hb_file_write(hb_file *file, const void *bytes, size_t size, hb_error *err)
{
    for (size_t done = 0; done < size;) {
        const ssize_t written = write(file->descriptor, (const char *)bytes + done, size - done);
        if (written < 0 && errno != EINTR)
            return cannot_write(file->shown, err);
        done += MAX(written, 0);
    }
    return HB_OK;
}

hb_status hb_file_close(hb_file *file, hb_error *err)
{
    const int descriptor = file->descriptor;
    file->descriptor = -1;
    /* Start writing now: a folder that replaces another waits for the disk. */
    sync_file_range(descriptor, 0, 0, SYNC_FILE_RANGE_WRITE);
    return close(descriptor) == 0 ? HB_OK : cannot_write(file->shown, err);
}

void hb_file_free(hb_file *file)
{
    if (!file)
        return;
    if (file->descriptor >= 0)
        close(file->descriptor);
    g_free(file->shown);
    g_free(file);
}

static hb_status write_as(hb_folder *folder, const char *stored_name, const char *shown_name,
                          const void *bytes, size_t size, hb_error *err)
{
    g_autoptr(hb_file) file = NULL;
    HB_TRY(open_as(folder, stored_name, shown_name, &file, err));
    HB_TRY(hb_file_write(file, bytes, size, err));
    return hb_file_close(file, err);
}

hb_status hb_folder_write(hb_folder *folder, const char *relative_name, const void *bytes,
                          size_t size, hb_error *err)
{
    return write_as(folder, relative_name, relative_name, bytes, size, err);
}

hb_status hb_folder_write_marker(hb_folder *folder, const char *name, const void *bytes,
                                 size_t size, hb_error *err)
{
    g_free(folder->marker);
    folder->marker = g_strdup(name);
    return write_as(folder, PENDING_MARKER, name, bytes, size, err);
}
