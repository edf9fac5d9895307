/* CSV files: one header row, commas, LF, UTF-8, numbers at full precision. */
#pragma once

#include <stdbool.h>

#include "base/frame.h"
#include "io/folder.h"

/* Whether a spreadsheet would take the text, less any apostrophes in front, for a formula. */
bool hb_csv_is_formula(const char *text);
/* Appends `text` as one cell that stays text: it is quoted unless plain, and a formula gains an
 * apostrophe. */
void hb_csv_append_text(GString *line, const char *text);

/* The header line for NULL-terminated names. One that came before gains underscores. */
char *hb_csv_header(const char *const *names);

/* Streams a header line and a frame's rows into the folder. */
hb_status hb_csv_write(hb_folder *folder, const char *relative_name, const char *header,
                       const hb_frame *frame, int threads, hb_error *err);
