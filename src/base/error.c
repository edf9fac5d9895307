#include "base/error.h"

#include <stdarg.h>

G_GNUC_PRINTF(4, 0)
static void describe(hb_error *err, hb_status status, hb_place place, const char *cause,
                     va_list values)
{
    *err = (hb_error){.status = status};
    if (place.file && place.line > 0)
        g_snprintf(err->where, sizeof err->where, "%s:%ld", place.file, place.line);
    else if (place.file)
        g_strlcpy(err->where, place.file, sizeof err->where);
    g_vsnprintf(err->cause, sizeof err->cause, cause, values);
}

hb_status hb_reject(hb_error *err, hb_place place, const char *cause, ...)
{
    va_list values;
    va_start(values, cause);
    describe(err, HB_BAD_INPUT, place, cause, values);
    va_end(values);
    return HB_BAD_INPUT;
}

hb_status hb_fail(hb_error *err, hb_place place, const char *cause, ...)
{
    va_list values;
    va_start(values, cause);
    describe(err, HB_FAILED, place, cause, values);
    va_end(values);
    return HB_FAILED;
}

hb_status hb_reject_quoted(hb_error *err, const hb_quote *quote, const char *reason, ...)
{
    va_list values;
    va_start(values, reason);
    g_autofree char *why = g_strdup_vprintf(reason, values);
    va_end(values);
    return hb_reject(err, quote->place, "%s is %s, but %s", quote->key, quote->value, why);
}

hb_status hb_hint(hb_error *err, const char *hint, ...)
{
    va_list values;
    va_start(values, hint);
    g_vsnprintf(err->hint, sizeof err->hint, hint, values);
    va_end(values);
    return err->status;
}
