/* The CSV files that hold the frames of a result, as saving and loading both see them. */
#pragma once

#include "result/result.h"

typedef struct {
    const char *name;
    size_t offset;   /* Of the frame within hb_result. */
    const char *own; /* The columns that always follow the coordinates, or NULL. */
} hb_frame_file;

extern const hb_frame_file hb_frame_files[]; /* Ends with {0}. */

static inline hb_frame *hb_frame_of(hb_result *result, const hb_frame_file *file)
{
    return (hb_frame *)((char *)result + file->offset);
}

/* How many columns come before `own`, or -1 if the frame lacks those. `own` may be NULL. */
int hb_count_coordinates(const hb_frame *frame, const char *own);
/* The header line of a frame's file, in which no coordinate has the name of a column of ours. */
char *hb_stored_header(const hb_frame *frame, const char *own);
