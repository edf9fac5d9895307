/* The Matrix Market exchange format. */
#pragma once

#include "base/error.h"
#include "base/matrix.h"

/* Whether `text` starts with the format's banner. */
bool hb_market_has_banner(const char *text);

/* Parses, and so overwrites, the content of the file `path`. An array gives a dense matrix, and a
 * list of coordinates a sparse one. */
hb_status hb_market_parse(const char *path, char *text, hb_matrix **matrix, hb_error *err);
