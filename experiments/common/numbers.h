/* Tables of numbers, for the studies' programs. A failure is printed, and ends the program. */
#pragma once

#include "io/frame.h"

/* The NULL-terminated `names` of a table, as the columns of a frame that the caller clears. */
hb_frame hb_study_columns(const char *path, const char *const *names);
