/* Config text to values, through libconfig. */
#pragma once

#include "config/value.h"

enum { HB_CONFIG_BYTES = 1 << 20, HB_CONFIG_NAMES = 200, HB_CONFIG_DEPTH = 32 };

/* Reads a config file, or `text` in its place unless that is NULL, as one group. A member's name
 * may be a dotted key. */
hb_status hb_parse_file(const char *path, const char *text, hb_value **group, hb_error *err);
/* Reads one value; what is not written as a value, such as 1 / A, is text. Every part of the
 * value, and any error, is placed at `place`, which has no line. */
hb_status hb_parse_value(const char *text, hb_place place, hb_value **value, hb_error *err);
