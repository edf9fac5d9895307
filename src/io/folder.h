/* A result folder, which appears whole or not at all. Files go to a hidden staging folder, and
 * hb_folder_commit puts them in place. A manifest in the folder tells hibis's files from the
 * user's, which are never deleted or replaced.
 *
 * Folders nest: one that an outer folder expects (a sweep's case) keeps its own manifest, may be
 * amended alone, and is replaced with the outer one. */
#pragma once

#include <stdbool.h>

#include "base/error.h"

typedef struct hb_folder hb_folder;

/* The result goes to `out` or, if that is NULL, to the first free name of results/NAME,
 * results/NAME-2, ... `out` must be absent, empty or, with `force`, an earlier result.
 * hb_folder_check refuses what hb_folder_begin would, and leaves nothing behind. */
hb_status hb_folder_check(const char *out, const char *name, bool force, hb_error *err);
hb_status hb_folder_begin(const char *out, const char *name, bool force, hb_folder **folder,
                          hb_error *err);
/* Begins new drawings for the result in `dir`. The commit replaces report.html and hibis's files
 * in figures/, each whole or not at all, and removes those that were not written again. Any
 * other file that is written joins the result. */
hb_status hb_folder_amend(const char *dir, hb_folder **folder, hb_error *err);

/* Says that a result will be committed as the subfolder `name` once this folder is in place. */
void hb_folder_expect(hb_folder *folder, const char *name);
/* Replaces the result in `dir` by the one in its subfolder `name`, sparing the user's files. */
hb_status hb_folder_promote(const char *dir, const char *name, hb_error *err);

/* Puts everything in the staging folder in place; call it once. If the place was taken meanwhile,
 * or a file of the user's is in the way, it fails, and the hint says where the result was kept. */
hb_status hb_folder_commit(hb_folder *folder, hb_error *err);
/* Removes whatever was not committed. Accepts NULL. */
void hb_folder_free(hb_folder *folder);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(hb_folder, hb_folder_free)

/* The staging folder, which holds nothing that would be missed and may be removed at any time. */
const char *hb_folder_staging(const hb_folder *folder);
/* Where the result is, in the user's words; final only after the commit. */
const char *hb_folder_path(const hb_folder *folder);

/* Writes a file; `relative_name` may be "figures/x.png". Threads may write different files. */
hb_status hb_folder_write(hb_folder *folder, const char *relative_name, const void *bytes,
                          size_t size, hb_error *err);
/* Writes the completion marker, which says that the result is whole: it takes its name only at the
 * commit. */
hb_status hb_folder_write_marker(hb_folder *folder, const char *name, const void *bytes,
                                 size_t size, hb_error *err);

/* A file written piece by piece, unbuffered. It is complete once hb_file_close has succeeded. */
typedef struct hb_file hb_file;

hb_status hb_folder_open(hb_folder *folder, const char *relative_name, hb_file **file,
                         hb_error *err);
hb_status hb_file_write(hb_file *file, const void *bytes, size_t size, hb_error *err);
hb_status hb_file_close(hb_file *file, hb_error *err);
void hb_file_free(hb_file *file); /* Accepts NULL. */
G_DEFINE_AUTOPTR_CLEANUP_FUNC(hb_file, hb_file_free)
