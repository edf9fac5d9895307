/* The pass that config text takes before libconfig sees it. libconfig wraps large integers,
 * drops the rest of a file after an open comment, follows @include, and refuses much that people
 * type; and all that it says of a fault is "syntax error". */
#pragma once

#include "base/error.h"

typedef struct {
    /* Text for libconfig, line for line. Each value without quotes has become its index in `words`,
     * each list has round brackets, and each dot in a name is a star. */
    GString *text;
    GPtrArray *words;
} hb_scanned;

void hb_scanned_clear(hb_scanned *scanned);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(hb_scanned, hb_scanned_clear)

/* The place `lines` below `start`. A start with no line, such as an option, has only one place. */
hb_place hb_place_below(hb_place start, long lines);

/* Scans `text`, which begins at `start` and has \n for line ends. The caller clears *scanned, on
 * failure too. */
hb_status hb_scan(const char *text, hb_place start, hb_scanned *scanned, hb_error *err);
