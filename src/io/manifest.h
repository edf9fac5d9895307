/* The list of the files that hibis wrote in a result folder. Each line is a mark, a space and a
 * relative name with C escapes. The mark is one of
 *     SIZE:DIGEST   a file, which is the user's once it no longer matches
 *     seal          the completion marker: the file that says that the result is whole
 *     list          the manifest of a nested result, which speaks for that folder
 * A name may have several lines while a folder is being updated. */
#pragma once

#include <glib.h>
#include <stdbool.h>

#define HB_MANIFEST ".hibis-files"

/* The manifest of all that is in `dir`, or NULL with errno set. `marker` may be NULL. */
char *hb_manifest_describe(const char *dir, const char *marker);
/* The manifest that `dir` keeps; empty if there is none. */
char *hb_manifest_read(const char *dir);
/* The lines of a manifest but those for report.html and figures/, and those that the amendment
 * has too. */
char *hb_manifest_remainder(const char *manifest, const char *amendment);

/* What is in a folder, by relative names; staging folders and its manifest are left out. */
typedef struct {
    GPtrArray *ours;    /* Files as the manifest describes them. */
    GPtrArray *markers; /* Those among `ours` that mark a result as complete. */
    GPtrArray *changed; /* Files that it names but does not describe. */
    GPtrArray *others;  /* Files, and whole folders, of which it knows nothing. */
} hb_inventory;

hb_inventory hb_inventory_take(const char *dir, const char *manifest);
void hb_inventory_clear(hb_inventory *inventory);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(hb_inventory, hb_inventory_clear)

bool hb_is_drawing(const char *relative_name);
