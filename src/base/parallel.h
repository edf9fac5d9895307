/* Pieces of work that are independent of each other, and may fail. */
#pragma once

#include "base/error.h"

/* No two pieces run at once with the same `thread`, which is below the number of threads. */
typedef hb_status hb_piece(void *context, size_t index, int thread, hb_error *err);

/* Does the pieces 0..count-1 in parallel. If some fail, the fault is that of the least index,
 * whatever the threads, and later pieces may be left undone. */
hb_status hb_in_parallel(size_t count, int threads, hb_piece *piece, void *context, hb_error *err);
