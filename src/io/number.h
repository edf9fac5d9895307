/* Numbers as data files spell them. */
#pragma once

#include <stdbool.h>
#include <stddef.h>

/* Whether the whole of `text` is a number with `mark` ('.' or ',') before its decimals; if so,
 * *value is the nearest double, or an infinity past the largest. The sign may be a Unicode minus,
 * and the exponent may be Fortran's: 1.5D3 or 1.234-101. */
bool hb_number_read(const char *text, char mark, double *value);

/* The same, but thousands may be set off by the other mark, an apostrophe or a space. */
bool hb_number_read_grouped(const char *text, char mark, double *value);

/* Whether `text` is empty or one of the usual ways to write "no value", such as NA. */
bool hb_number_is_missing(const char *text);

/* Whether `value` is `code`, as it may be after a passage through single precision. */
bool hb_number_is_code(double value, double code);

/* Whether `text` is a word for infinity, such as -Inf. */
bool hb_number_is_infinity(const char *text);

/* Whether `text` is exactly the digits of `count`. */
bool hb_number_spells(const char *text, size_t count);

/* The text after a sign such as < or >=, and any blanks. *side is negative for "below", positive
 * for "above" and 0 without a sign; its size is 1, or HB_OR_EQUAL. */
enum { HB_OR_EQUAL = 2 };
const char *hb_number_past_sign(const char *text, int *side);
