#include "io/manifest.h"

#include <fcntl.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "io/staging.h"

static int compare_names(const void *a, const void *b)
{
    return strcmp(*(char *const *)a, *(char *const *)b);
}

/* The entries of dir/within, sorted and relative to `dir`; NULL if it cannot be read. */
static GPtrArray *list(const char *dir, const char *within)
{
    g_autofree char *path = g_build_filename(dir, within, NULL);
    g_autoptr(GDir) entries = g_dir_open(path, 0, NULL);
    if (!entries)
        return NULL;
    GPtrArray *names = g_ptr_array_new_with_free_func(g_free);
    for (const char *name; (name = g_dir_read_name(entries));)
        if (!g_str_has_prefix(name, HB_STAGING_PREFIX) &&
            (*within || !g_str_equal(name, HB_MANIFEST)))
            g_ptr_array_add(names, g_build_filename(within, name, NULL));
    g_ptr_array_sort(names, compare_names);
    return names;
}

static mode_t kind_of(const char *path)
{
    struct stat status;
    return lstat(path, &status) == 0 ? status.st_mode & S_IFMT : 0;
}

/* The size and the start tell an edited or replaced file, at a cost that does not grow with it. */
static char *fingerprint(const char *path)
{
    const int file = open(path, O_RDONLY | O_CLOEXEC);
    if (file < 0)
        return NULL;
    guchar start[16 * 1024];
    const ssize_t length = read(file, start, sizeof start);
    const long long size = lseek(file, 0, SEEK_END);
    close(file);
    if (length < 0)
        return NULL;
    g_autofree char *digest = g_compute_checksum_for_data(G_CHECKSUM_MD5, start, length);
    return g_strdup_printf("%lld:%s", size, digest);
}

static bool describe(GString *manifest, const char *dir, const char *within, const char *marker)
{
    g_autoptr(GPtrArray) names = list(dir, within);
    bool ok = names != NULL;
    for (guint i = 0; ok && i < names->len; i++) {
        const char *name = names->pdata[i];
        g_autofree char *path = g_build_filename(dir, name, NULL);
        if (kind_of(path) == S_IFDIR) {
            ok = describe(manifest, dir, name, marker);
        } else {
            g_autofree char *mark = g_strcmp0(name, marker) ? fingerprint(path) : g_strdup("seal");
            g_autofree char *escaped = g_strescape(name, NULL);
            ok = mark != NULL;
            if (ok)
                g_string_append_printf(manifest, "%s %s\n", mark, escaped);
        }
    }
    return ok;
}

char *hb_manifest_describe(const char *dir, const char *marker)
{
    GString *manifest = g_string_new(NULL);
    const bool ok = describe(manifest, dir, "", marker);
    return g_string_free(manifest, !ok);
}

char *hb_manifest_read(const char *dir)
{
    g_autofree char *path = g_build_filename(dir, HB_MANIFEST, NULL);
    char *text;
    return g_file_get_contents(path, &text, NULL, NULL) ? text : g_strdup("");
}

bool hb_is_drawing(const char *relative_name)
{
    return g_str_has_prefix(relative_name, "figures/") || g_str_equal(relative_name, "report.html");
}

char *hb_manifest_remainder(const char *manifest, const char *amendment)
{
    g_auto(GStrv) again = g_strsplit(amendment, "\n", -1);
    GString *kept = g_string_new(NULL);
    g_auto(GStrv) lines = g_strsplit_set(manifest, "\r\n", -1);
    for (char **line = lines; *line; line++) {
        const char *space = strchr(*line, ' ');
        if (space && !hb_is_drawing(space + 1) && !g_strv_contains((const char **)again, *line))
            g_string_append_printf(kept, "%s\n", *line);
    }
    return g_string_free(kept, FALSE);
}

/* Adds "MARK NAME" and "file NAME" for each line, and "folder NAME" for the folders above it.
 * The names are only ever compared with what a folder holds, so none can lead out of it. */
static void learn(GHashTable *facts, const char *within, const char *manifest)
{
    g_auto(GStrv) lines = g_strsplit_set(manifest, "\r\n", -1);
    for (char **line = lines; *line; line++) {
        char *space = strchr(*line, ' ');
        if (!space || g_str_has_suffix(space, "\\"))
            continue;
        *space = '\0';
        g_autofree char *unescaped = g_strcompress(space + 1);
        g_autofree char *name = g_build_filename(within, unescaped, NULL);
        g_hash_table_add(facts, g_strconcat(*line, " ", name, NULL));
        g_hash_table_add(facts, g_strconcat("file ", name, NULL));
        for (char *slash; (slash = strrchr(name, '/'));) {
            *slash = '\0';
            g_hash_table_add(facts, g_strconcat("folder ", name, NULL));
        }
    }
}

static bool knows(GHashTable *facts, const char *mark, const char *name)
{
    g_autofree char *fact = mark ? g_strconcat(mark, " ", name, NULL) : NULL;
    return fact && g_hash_table_contains(facts, fact);
}

static void sort_file(hb_inventory *found, GHashTable *facts, const char *path, const char *name)
{
    GPtrArray *group = found->others;
    if (knows(facts, "file", name)) {
        g_autofree char *mark = kind_of(path) == S_IFREG ? fingerprint(path) : NULL;
        const bool marker = mark && knows(facts, "seal", name);
        const bool ours =
            marker || knows(facts, mark, name) || (mark && knows(facts, "list", name));
        if (marker)
            g_ptr_array_add(found->markers, g_strdup(name));
        group = ours ? found->ours : found->changed;
    }
    g_ptr_array_add(group, g_strdup(name));
}

static bool sort_folder(hb_inventory *found, GHashTable *facts, const char *dir, const char *within)
{
    g_autofree char *nested = g_build_filename(within, HB_MANIFEST, NULL);
    if (knows(facts, "list", nested)) {
        g_autofree char *path = g_build_filename(dir, within, NULL);
        g_autofree char *manifest = hb_manifest_read(path);
        learn(facts, within, manifest);
    }
    g_autoptr(GPtrArray) names = list(dir, within);
    for (guint i = 0; names && i < names->len; i++) {
        const char *name = names->pdata[i];
        g_autofree char *path = g_build_filename(dir, name, NULL);
        if (kind_of(path) != S_IFDIR || !knows(facts, "folder", name) ||
            !sort_folder(found, facts, dir, name))
            sort_file(found, facts, path, name);
    }
    return names != NULL;
}

hb_inventory hb_inventory_take(const char *dir, const char *manifest)
{
    hb_inventory found = {
        g_ptr_array_new_with_free_func(g_free), g_ptr_array_new_with_free_func(g_free),
        g_ptr_array_new_with_free_func(g_free), g_ptr_array_new_with_free_func(g_free)};
    g_autoptr(GHashTable) facts = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    learn(facts, "", manifest);
    sort_folder(&found, facts, dir, "");
    return found;
}

void hb_inventory_clear(hb_inventory *inventory)
{
    g_ptr_array_unref(inventory->ours);
    g_ptr_array_unref(inventory->markers);
    g_ptr_array_unref(inventory->changed);
    g_ptr_array_unref(inventory->others);
}
