/* Reads numbers for the studies' programs. A failure is printed, and ends the program. */
#pragma once

#include <stdint.h>

#include "base/frame.h"

/* The NULL-terminated `names` of a table, as the columns of a frame that the caller clears. */
hb_frame hb_study_columns(const char *path, const char *const *names);
/* An argument that must be a whole number in this range. */
int64_t hb_study_whole(const char *text, int64_t least, int64_t most);
