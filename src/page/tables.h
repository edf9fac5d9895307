/* Tables of numbers, set alike on a page and on a terminal. */
#pragma once

#include "result/result.h"

/* A terminal gets numbers in ASCII, which can be pasted into a config file. */
typedef enum { HB_PAGE, HB_TERMINAL } hb_medium;

/* Appends cells, which come row after row with the headings first, unless there are only those. The
 * first `left` columns hold texts. */
void hb_show_table(GString *text, hb_medium medium, const GPtrArray *cells, size_t columns,
                   size_t left);
/* Appends a name and what there is to say of it. On a page, it goes within <dl>. On a terminal the
 * name is padded to `width`, or if that is 0 gains a colon. */
void hb_show_fact(GString *text, hb_medium medium, int width, const char *name, const char *format,
                  ...) G_GNUC_PRINTF(5, 6);
/* Appends a table for each fact that is an object of objects, but that called `except`: a row for
 * each member, and a column for each key. */
void hb_show_records(GString *text, hb_medium medium, const hb_result *result, const char *except);

typedef enum {
    HB_THREE_DIGITS,
    HB_TO_SD,
    HB_FIVE_DIGITS, /* As rival designs often differ in the third; a whole number as it is. */
    HB_NO_DECIMALS,
    HB_ONE_DECIMAL,
    HB_THREE_DECIMALS
} hb_digits;

/* A number, text or flag as a cell; `sd` is for HB_TO_SD. The caller frees it. */
char *hb_cell_of(const json_t *value, hb_digits digits, double sd);
char *hb_cell_of_number(double value, hb_digits digits, double sd);
