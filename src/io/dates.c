#include "io/dates.h"

#include <glib.h>
#include <stdio.h>
#include <string.h>
#include <time.h>

#define DIGITS "0123456789"

/* Below this, a year is more likely the short form of a recent one than meant as written. */
enum { FIRST_YEAR = 100, TM_EPOCH = 1900, DAY = 86400 };

bool hb_date_looks_iso(const char *text)
{
    return strspn(text, DIGITS) == 4 && (text[4] == '-' || text[4] == '/') &&
           g_ascii_isdigit(text[5]);
}

bool hb_date_looks_likely(const char *text)
{
    int length = 0;
    if (strpbrk(text, ",;|\t"))
        return false;
    (void)sscanf(text, "%*2[0-9]%*1[-/.]%*9[0-9A-Za-z]%*1[-/.]%*4[0-9]%n", &length);
    return length > 0 || hb_date_looks_iso(text) || strptime(text, "%d %b %Y", &(struct tm){0});
}

/* Moves *text past what matches `format`, if it does. */
static bool take(const char **text, const char *format, struct tm *time)
{
    struct tm trial = *time;
    const char *rest = strptime(*text, format, &trial);
    if (!rest)
        return false;
    *text = rest;
    *time = trial;
    return true;
}

/* Returns what follows the date, or NULL. *fraction is the part of a second. */
static const char *take_iso(const char *text, struct tm *time, double *fraction)
{
    if (strspn(text, DIGITS) == 8)
        take(&text, "%Y%m%d", time);
    else if (!hb_date_looks_iso(text))
        return NULL;
    else if (!take(&text, text[4] == '-' ? "%Y-%m-%d" : "%Y/%m/%d", time))
        return strptime(text, "%Y-%m", time);
    if (*text != 'T' && *text != ' ')
        return text;
    text++;
    if (!take(&text, "%H:%M", time) && !take(&text, "%H%M%S", time))
        return NULL;
    if (take(&text, ":%S", time) && (*text == '.' || *text == ',')) {
        double unit = 1;
        for (text++; g_ascii_isdigit(*text); text++)
            *fraction += (*text - '0') * (unit /= 10);
    }
    if (*text && !take(&text, " %z", time))
        take(&text, " UTC", time);
    return text;
}

bool hb_date_read(const char *text, const char *format, double *year)
{
    struct tm time = {.tm_year = -TM_EPOCH, .tm_mday = 1};
    double fraction = 0;
    const char *rest = format ? strptime(text, format, &time) : take_iso(text, &time, &fraction);
    if (!rest || *rest || time.tm_year + TM_EPOCH < FIRST_YEAR ||
        !g_date_valid_dmy(time.tm_mday, time.tm_mon + 1, time.tm_year + TM_EPOCH))
        return false;
    time.tm_sec -= time.tm_gmtoff;
    timegm(&time); /* Carries the zone's offset into the other fields. */
    const int whole = time.tm_year + TM_EPOCH;
    const double elapsed =
        time.tm_yday * DAY + time.tm_hour * 3600 + time.tm_min * 60 + time.tm_sec + fraction;
    *year = whole + elapsed / ((365 + g_date_is_leap_year(whole)) * DAY);
    return true;
}
