/* Names and numbers as a reader sees them, in figures and pages. The caller frees each string. */
#pragma once

#include <glib.h>

/* "noise precision σ" for "sigma", and so on; a name of the user's stays as it is. */
char *hb_label_parameter(const char *name);
/* A number with the digits that its uncertainty warrants, or three if that is 0; "–" for NaN. */
char *hb_label_number(double value, double uncertainty);
/* Such numbers in ASCII. */
char *hb_label_plain(const char *typeset);
/* "1 chain", "4,000 draws". */
char *hb_label_count(size_t count, const char *noun);
void hb_label_add_count(GString *text, const char *before, size_t count, const char *noun);
/* "about 3 minutes". */
char *hb_label_duration(double seconds);

/* "10⁻¹²". */
char *hb_label_power(int exponent);
/* Any bytes as valid UTF-8 that XML allows, with spaces for control characters but newlines. */
char *hb_label_printable(const char *text);

/* What goes before an item, counted from 0, in "a, b and c", less the blank. Not to be freed. */
const char *hb_label_joint(size_t item, size_t count);
