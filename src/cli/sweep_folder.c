#include "cli/sweep_folder.h"

#include <errno.h>
#include <string.h>
#include <sys/file.h>
#include <unistd.h>

#include "io/manifest.h"
#include "io/staging.h"
#include "store/store.h"
#include "sweep/results.h"

#define RECORD "inputs.txt"
#define REPLACEMENT "sweep.unfinished" /* No case can have this name. */

bool hb_folder_holds(const char *dir, const char *within, const char *name)
{
    g_autofree char *path = g_build_filename(dir, within, name, NULL);
    return access(path, F_OK) == 0;
}

bool hb_is_sweep_folder(const char *dir)
{
    return hb_folder_holds(dir, "", RECORD) && hb_folder_holds(dir, "", HB_MANIFEST) &&
           !hb_is_result_folder(dir);
}

/* The number of the first line in which a saved file differs from `text`, or 0. *now gets that
 * line of the text. */
static long first_difference(const char *path, const char *text, char **now)
{
    g_autofree char *saved = NULL;
    g_file_get_contents(path, &saved, NULL, NULL);
    g_auto(GStrv) before = g_strsplit(saved ? saved : "", "\n", -1);
    g_auto(GStrv) after = g_strsplit(text, "\n", -1);
    long i = 0;
    while (before[i] && after[i] && g_str_equal(before[i], after[i]))
        i++;
    *now = g_strstrip(g_strdup(after[i] ? after[i] : ""));
    return before[i] || after[i] ? i + 1 : 0;
}

static hb_status compare(const char *dir, const hb_inputs *input, hb_error *err)
{
    g_autofree char *config = g_build_filename(dir, "config.cfg", NULL), *setting = NULL;
    g_autofree char *record = g_build_filename(dir, RECORD, NULL), *entry = NULL;
    const hb_place in_config = {config, first_difference(config, input->config, &setting)};
    const hb_place in_record = {record, first_difference(record, input->record, &entry)};
    const char *path = strchr(entry, '/');
    if (in_record.line == 1)
        hb_reject(err, in_record,
                  "another version, command or config file began this sweep; this is \"%s\"",
                  entry + strlen("# "));
    else if (in_config.line)
        hb_reject(err, in_config, "the settings have changed since this sweep began, to: %s",
                  setting);
    else if (in_record.line)
        hb_reject(err, in_record, "the input file %s has changed since this sweep began",
                  path ? path : "on this line");
    else
        return HB_OK;
    return hb_hint(err, "undo the change, or start again without --resume");
}

/* NAME has the number 1, NAME-2 the number 2, and anything else 0. */
static guint64 number_of(const char *entry, const char *name)
{
    guint64 number = g_str_equal(entry, name);
    if (g_str_has_prefix(entry, name) && entry[strlen(name)] == '-')
        g_ascii_string_to_unsigned(entry + strlen(name) + 1, 10, 2, G_MAXINT, &number, NULL);
    return number;
}

/* In results/, the latest of the unfinished sweeps of this input; or else of the finished ones; or
 * else of the unfinished ones of other input, which will be refused. */
static char *latest_sweep(const hb_inputs *input)
{
    char *best = NULL;
    guint64 best_merit = 0;
    g_autoptr(GDir) results = g_dir_open("results", 0, NULL);
    for (const char *entry; results && (entry = g_dir_read_name(results));) {
        g_autofree char *dir = g_build_filename("results", entry, NULL);
        const guint64 number = number_of(entry, input->name);
        if (!number || !hb_is_sweep_folder(dir))
            continue;
        hb_error ignored;
        const guint64 kind = 2 * (compare(dir, input, &ignored) == HB_OK) +
                             !hb_folder_holds(dir, "", HB_SWEEP_TABLE);
        if (kind && (kind << 32) + number > best_merit) {
            best_merit = (kind << 32) + number;
            g_free(best);
            best = g_steal_pointer(&dir);
        }
    }
    return best;
}

/* A file system without locks goes without. */
static hb_status lock(hb_sweep_folder *folder, const char *dir, hb_error *err)
{
    g_autofree char *path = g_build_filename(dir, RECORD, NULL);
    g_clear_pointer(&folder->lock, fclose);
    folder->lock = fopen(path, "r+e");
    if (!folder->lock || flock(fileno(folder->lock), LOCK_EX | LOCK_NB) == 0 ||
        errno != EWOULDBLOCK)
        return HB_OK;
    hb_reject(err, (hb_place){dir, 0}, "a sweep is still running in this folder");
    return hb_hint(err, "wait for it, or stop it");
}

hb_status hb_sweep_folder_find(const hb_options *options, const hb_inputs *input,
                               hb_sweep_folder *folder, hb_error *err)
{
    const char *out = options->out;
    g_autofree char *inner = out && *out ? g_build_filename(out, REPLACEMENT, NULL) : NULL;
    const bool replacing = inner && hb_is_sweep_folder(inner);
    g_autofree char *found = replacing                          ? g_strdup(inner)
                             : inner && hb_is_sweep_folder(out) ? g_strdup(out)
                             : !out && options->resume          ? latest_sweep(input)
                                                                : NULL;
    if (found)
        HB_TRY(lock(folder, found, err));
    /* A forced sweep may have been stopped before it began beside the finished one. */
    hb_error differs;
    const bool outdated = found && inner && !replacing && options->force &&
                          hb_folder_holds(found, "", HB_SWEEP_TABLE) &&
                          compare(found, input, &differs) != HB_OK;
    if (found && options->resume && !outdated) {
        folder->replaced = replacing ? g_strdup(out) : NULL;
        folder->dir = g_steal_pointer(&found);
        return compare(folder->dir, input, err);
    }
    if (found && !options->force && !hb_folder_holds(found, "", HB_SWEEP_TABLE)) {
        hb_reject(err, (hb_place){out, 0}, "the folder is not empty: it holds an unfinished sweep");
        return hb_hint(err, "add --resume to go on with it, or --force to start again");
    }
    return hb_folder_check(out, input->name, options->force, err);
}

hb_status hb_sweep_folder_begin(const hb_options *options, const hb_inputs *input,
                                const hb_sweep *sweep, hb_sweep_folder *folder, hb_error *err)
{
    if (folder->dir) {
        g_autofree char *table = g_build_filename(folder->dir, HB_SWEEP_TABLE, NULL);
        unlink(table);
        return HB_OK;
    }
    const char *out = options->out;
    if (out && options->force && hb_folder_holds(out, "", HB_MANIFEST))
        folder->replaced = g_strdup(out);
    g_autofree char *place =
        folder->replaced ? g_build_filename(out, REPLACEMENT, NULL) : g_strdup(out);
    g_autoptr(hb_folder) begun = NULL;
    HB_TRY(hb_folder_begin(place, input->name, options->force, &begun, err));
    HB_TRY(hb_folder_write(begun, "config.cfg", input->config, strlen(input->config), err));
    HB_TRY(hb_folder_write(begun, RECORD, input->record, strlen(input->record), err));
    for (size_t i = 0; i < sweep->count; i++)
        hb_folder_expect(begun, sweep->cases[i].folder);
    HB_TRY(hb_folder_commit(begun, err));
    folder->dir = g_strdup(hb_folder_path(begun));
    return lock(folder, folder->dir, err);
}

void hb_sweep_folder_tidy(const hb_sweep_folder *folder)
{
    g_autoptr(GDir) entries = g_dir_open(folder->dir, 0, NULL);
    for (const char *name; entries && (name = g_dir_read_name(entries));) {
        g_autofree char *path = g_build_filename(folder->dir, name, NULL);
        if (g_str_has_prefix(name, HB_STAGING_PREFIX))
            hb_staging_remove(path);
    }
}

hb_status hb_sweep_folder_end(hb_sweep_folder *folder, hb_error *err)
{
    if (!folder->replaced)
        return HB_OK;
    HB_TRY(hb_folder_promote(folder->replaced, REPLACEMENT, err));
    g_free(folder->dir);
    folder->dir = g_steal_pointer(&folder->replaced);
    return HB_OK;
}

void hb_sweep_folder_clear(hb_sweep_folder *folder)
{
    g_free(folder->dir);
    g_free(folder->replaced);
    g_clear_pointer(&folder->lock, fclose);
}
