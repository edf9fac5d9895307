/* The inside of hibis.h, for this folder only. */
#pragma once

#include <hibis.h>

#include "base/error.h"
#include "result/result.h"

struct hibis_result {
    hb_result *found;
    GPtrArray *inputs;    /* Of hb_input. */
    GHashTable *headings; /* By table: its columns' names, as in its file. */
    char *summary, *text;
    int threads; /* To save it with; 0 after a check, which cannot be saved. */
};

/* Takes over `found` and `inputs`. */
hibis_result *hb_api_result(hb_result *found, GPtrArray *inputs, int threads);
/* Returns the status, and after a failure copies *err to *error unless that is NULL. */
hibis_status hb_api_status(hb_status status, const hb_error *err, hibis_error *error);
/* What to use if so many threads are asked for; 0 asks for every core. */
int hb_api_threads(int asked);
