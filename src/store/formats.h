/* What is particular to the folder of each kind of result. It lists only what readers count on:
 * other facts, columns and tables are saved and loaded without being named here. */
#pragma once

#include "store/store.h"

#define HB_HINT_LEAD "\ntry: " /* Between a warning's cause and its hint, in a summary. */

typedef struct {
    const char *name;
    /* Columns of numbers that follow its coordinates, between blanks; "" if it ends with them. */
    const char *columns;
    const char *rows; /* The fact that counts them, or NULL. */
    bool optional;
    size_t lead;         /* How many columns come before the coordinates. */
    const char *or_else; /* Columns that will do in place of `columns`, or NULL. */
} hb_table_format;

typedef struct {
    const char *marker;
    const char *texts, *counts; /* The facts that it must have, between blanks. */
    const char *reserved;       /* Names that no coordinate keeps, in any table. */
    hb_table_format tables[10]; /* Ended by one without a name. */
    /* NULL, or a fact or table that does not fit the rest. */
    const char *(*misfit)(const hb_result *result);
    /* Unless it is NULL, adds to a summary the "tables" that version 0.1.0 left out. */
    void (*complete)(json_t *summary);
} hb_format;

extern const hb_format hb_formats[HB_RESULT_KINDS];

/* The row for a table; NULL if there is none. */
const hb_table_format *hb_table_format_of(const hb_result *result, const char *name);
/* The column before which a table's coordinates end; -1 if it lacks what must follow them, or has
 * no row. */
int hb_coordinates_end(const hb_result *result, const char *name);
