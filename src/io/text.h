/* Text files, read whole. */
#pragma once

#include <stdio.h>

#include "base/error.h"

G_DEFINE_AUTOPTR_CLEANUP_FUNC(FILE, fclose)

/* Reads a regular file or a pipe, which may be gzipped, into a string of at most `limit` bytes,
 * which the caller frees. A byte-order mark is dropped and every line end becomes "\n". Refuses
 * files that are not text. */
hb_status hb_text_read(const char *path, size_t limit, char **text, hb_error *err);
/* A regular file of any content, as it is. */
hb_status hb_bytes_read(const char *path, size_t limit, char **bytes, size_t *size, hb_error *err);

/* The start of `text` as one short line of valid UTF-8, to quote in a message. The caller frees. */
char *hb_text_excerpt(const char *text);
/* Says why an input file could not be read, from errno. */
hb_status hb_reject_unreadable(hb_place place, hb_error *err);
