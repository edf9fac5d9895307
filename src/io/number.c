#include "io/number.h"

#include <float.h>
#include <glib.h>
#include <math.h>
#include <stdint.h>
#include <string.h>

#define UNICODE_MINUS "\u2212"

enum { MOST_DIGITS = 19, MOST_EXPONENT = 303, HUGE_EXPONENT = 100000000 };

static bool is_digit(char c)
{
    return (unsigned)(c - '0') < 10;
}

static bool take_sign(const char **text)
{
    const char *c = *text;
    if (G_UNLIKELY(*c == UNICODE_MINUS[0]) && strncmp(c, UNICODE_MINUS, 3) == 0) {
        *text += 3;
        return true;
    }
    *text += (*c == '-') | (*c == '+');
    return *c == '-';
}

/* Appends a run of digits to *whole, which wraps around past MOST_DIGITS of them. */
static const char *take_digits(const char *c, uint64_t *whole)
{
    uint64_t sum = *whole;
    for (; is_digit(*c); c++)
        sum = 10 * sum + (*c - '0');
    *whole = sum;
    return c;
}

/* Rounds whole * 10^exponent correctly, or declines. strtod alone takes 74 ns a number, which is
 * more than pandas spends on a whole field. The long double result here has been rounded at most
 * three times, so the exact one lies within the margin; if both ends of the margin round to the
 * same double, so does all between them. Where long double is no wider than double, they differ. */
static bool scale_quickly(uint64_t whole, long exponent, double *value)
{
    static const long double low[] = {1e0L, 1e1L, 1e2L,  1e3L,  1e4L,  1e5L,  1e6L,  1e7L,
                                      1e8L, 1e9L, 1e10L, 1e11L, 1e12L, 1e13L, 1e14L, 1e15L};
    static const long double high[] = {1e0L,   1e16L,  1e32L,  1e48L,  1e64L,  1e80L,  1e96L,
                                       1e112L, 1e128L, 1e144L, 1e160L, 1e176L, 1e192L, 1e208L,
                                       1e224L, 1e240L, 1e256L, 1e272L, 1e288L};
    const unsigned long size = labs(exponent);
    if (size > MOST_EXPONENT)
        return false;
    if (size < 16 && whole < 1ULL << DBL_MANT_DIG && FLT_EVAL_METHOD == 0) {
        /* Both are exact as doubles, so there is only one rounding. */
        const double x = (int64_t)whole, power = (double)low[size];
        *value = exponent < 0 ? x / power : x * power;
        return true;
    }
    const long double power = low[size % 16] * high[size / 16];
    const long double x = exponent < 0 ? whole / power : whole * power;
    *value = (double)(x * (1 - 4 * LDBL_EPSILON));
    return *value == (double)(x * (1 + 4 * LDBL_EPSILON));
}

/* The digits in [start, end), any mark among them left out, times 10^exponent. */
static double scale_slowly(const char *start, const char *end, long exponent)
{
    g_autoptr(GString) plain = g_string_new(NULL);
    for (const char *c = start; c < end; c++)
        if (is_digit(*c))
            g_string_append_c(plain, *c);
    g_string_append_printf(plain, "e%ld", exponent);
    return g_ascii_strtod(plain->str, NULL);
}

/* Fortran leaves out the letter before an exponent of three digits: 1.2345678-101. */
static bool is_bare_exponent(const char *c, long digits, long decimals)
{
    return (*c == '-' || *c == '+') && decimals >= 3 && digits <= decimals + 1 && c[1] >= '1' &&
           c[1] <= '3' && strlen(c) == 4;
}

bool hb_number_read(const char *text, char mark, double *value)
{
    const bool negative = take_sign(&text);
    uint64_t whole = 0;
    const char *end = take_digits(text, &whole);
    long digits = end - text, exponent = 0;
    if (*end == mark) {
        const char *decimals = end + 1;
        end = take_digits(decimals, &whole);
        if (mark == ',' && (digits == 0 || end == decimals))
            return false; /* "1," is an item of a list. */
        digits += end - decimals;
        exponent = decimals - end;
    }
    if (digits == 0)
        return false;

    const char *c = end;
    const bool letter = *c == 'e' || *c == 'E' || *c == 'd' || *c == 'D';
    if (letter || (G_UNLIKELY(*c) && is_bare_exponent(c, digits, -exponent))) {
        c += letter;
        const bool down = take_sign(&c);
        if (!is_digit(*c))
            return false;
        long written = 0;
        for (; is_digit(*c); c++)
            written = MIN(10 * written + (*c - '0'), HUGE_EXPONENT);
        exponent += down ? -written : written;
    }
    if (*c)
        return false;

    for (c = text; digits > MOST_DIGITS && (*c == '0' || *c == mark); c++)
        digits -= *c == '0';
    double size;
    if (digits > MOST_DIGITS || !scale_quickly(whole, exponent, &size))
        size = scale_slowly(text, end, exponent);
    *value = size * (1 - 2 * negative);
    return true;
}

/* The thousands separator at `c`, or NULL. */
static const char *separator_at(const char *c, char mark)
{
    const char *const separators[] = {
        mark == '.' ? "," : ".", "'", " ", "\u00A0", "\u2009", "\u202F", "\u2019"};
    for (size_t i = 0; i < G_N_ELEMENTS(separators); i++)
        if (*c == *separators[i] && g_str_has_prefix(c, separators[i]))
            return separators[i];
    return NULL;
}

bool hb_number_read_grouped(const char *text, char mark, double *value)
{
    if (hb_number_read(text, mark, value))
        return true;
    char plain[64];
    char *to = plain;
    if (strnlen(text, sizeof plain) == sizeof plain)
        return false;
    if (take_sign(&text))
        *to++ = '-';
    size_t group = strspn(text, "0123456789");
    if (group == 0 || group > 3 || *text == '0')
        return false;
    const char *separator = separator_at(text + group, mark);
    for (;;) {
        to = mempcpy(to, text, group);
        text += group;
        if (!separator || !g_str_has_prefix(text, separator))
            break;
        text += strlen(separator);
        group = strspn(text, "0123456789");
        if (group != 3)
            return false;
    }
    g_strlcpy(to, text, plain + sizeof plain - to);
    return (!*text || *text == mark) && hb_number_read(plain, mark, value);
}

bool hb_number_is_missing(const char *text)
{
    /* "Na" is sodium. The marks with a # are a spreadsheet's NA in several languages. */
    static const char *const marks[] = {"",     "NA",   "na",  "N/A",     "n/a",  "<NA>",
                                        "NaT",  "#N/A", "#NV", "#N/D",    "#N/B", "NULL",
                                        "null", "None", ".",   "missing", NULL};
    if (g_strv_contains(marks, text))
        return true;
    take_sign(&text);
    return g_ascii_strcasecmp(text, "nan") == 0;
}

bool hb_number_is_code(double value, double code)
{
    const bool whole = fabs(code) < 1 << FLT_MANT_DIG && code == (int32_t)code;
    return fabs(value - code) <= (whole ? 0 : FLT_EPSILON * fabs(code));
}

bool hb_number_is_infinity(const char *text)
{
    take_sign(&text);
    return g_ascii_strcasecmp(text, "inf") == 0 || g_ascii_strcasecmp(text, "infinity") == 0;
}

bool hb_number_spells(const char *text, size_t count)
{
    char digits[24];
    g_snprintf(digits, sizeof digits, "%zu", count);
    return strcmp(text, digits) == 0;
}

const char *hb_number_past_sign(const char *text, int *side)
{
    static const struct {
        const char *text;
        int side;
    } signs[] = {{"<=", -HB_OR_EQUAL}, {"\u2264", -HB_OR_EQUAL}, {"<", -1}, {"\uFF1C", -1},
                 {">=", HB_OR_EQUAL},  {"\u2265", HB_OR_EQUAL},  {">", 1},  {"\uFF1E", 1}};
    *side = 0;
    for (size_t k = 0; k < G_N_ELEMENTS(signs); k++) {
        if (*text != *signs[k].text || !g_str_has_prefix(text, signs[k].text) ||
            hb_number_is_missing(text))
            continue;
        *side = signs[k].side;
        text += strlen(signs[k].text);
        return text + (g_str_has_prefix(text, "\u00A0") ? 2 : strspn(text, " "));
    }
    return text;
}
