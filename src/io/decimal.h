/* Doubles as text that reads back to the same bits. */
#pragma once

enum { HB_DECIMAL_ROOM = 32 };

/* Writes x at `out`, which has HB_DECIMAL_ROOM bytes, and returns the end; adds no NUL. The form
 * is the shortest from 1e-10 to 1e15, and has 17 digits beyond. NaN, Inf and -Inf are spelt so. */
char *hb_print_decimal(char *out, double x);
