/* The format of a result folder, as far as saving and loading must agree on it. */
#pragma once

#include "io/json.h"
#include "run/result.h"

/* Raised only when something that a reader may rely on is renamed, removed or changes meaning. */
enum { HB_RESULT_FORMAT = 1 };

/* The CSV files that hold a frame of the result; the list ends with {0}. */
typedef struct {
    const char *file;
    size_t offset;         /* Of the frame within hb_result. */
    const char *first_own; /* The column that follows the coordinates; NULL if there are none. */
} hb_frame_file;

extern const hb_frame_file hb_frame_files[];

static inline hb_frame *hb_frame_of(hb_result *result, const hb_frame_file *file)
{
    return (hb_frame *)((char *)result + file->offset);
}

/* The contents of summary.json. */
json_t *hb_summary_pack(hb_result *result);
/* Fills a new result with all but the draws, the config and the values of the frames' columns.
 * Returns NULL, or a key that is missing or wrong. */
const char *hb_summary_unpack(json_t *summary, hb_result *result);
