/* Dates as decimal years: the year, plus the share of it that has elapsed in UTC. */
#pragma once

#include <stdbool.h>

/* Whether `text` starts as an ISO 8601 date does, with a year and a month. */
bool hb_date_looks_iso(const char *text);

/* Whether `text` has the shape of a date in any usual order, with or without a time. */
bool hb_date_looks_likely(const char *text);

/* Whether the whole of `text` is a date that exists, in the strptime `format` or, if that is NULL,
 * in ISO 8601. A date without a zone is taken as UTC. */
bool hb_date_read(const char *text, const char *format, double *year);
