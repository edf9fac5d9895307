/* Configs from text, for the tests in this folder. */
#pragma once

#include <stdio.h>

#include "config/config.h"
#include "support/test.h"

#define SETS(...) ((const char *const[]){__VA_ARGS__, NULL})

/* Input, and parts of the error that it must give. The file is called test.cfg. */
typedef struct {
    const char *text, *set, *where, *message;
} refusal;

static inline const char *write_config(const char *text)
{
    return scratch_file("test.cfg", text);
}

static inline hb_config *load(const char *text, const char *const *sets)
{
    hb_error err;
    hb_config *config = NULL;
    assert_ok(hb_config_load(write_config(text), sets, &config, &err));
    return config;
}

static inline void assert_error(hb_status status, const hb_error *err, const char *where,
                                const char *part)
{
    ck_assert_msg(status == HB_BAD_INPUT, "no error with \"%s\"", part);
    g_autofree char *message = g_strdup_printf("%s; try: %s", err->cause, err->hint);
    assert_contains(message, part);
    ck_assert_msg(g_str_has_suffix(err->where, where), "\"%s\" is at %s, not %s", message,
                  err->where, where);
}

static inline void assert_refused(const refusal *r)
{
    hb_error err;
    hb_config *config = NULL;
    assert_error(hb_config_load(write_config(r->text), SETS(r->set), &config, &err), &err, r->where,
                 r->message);
    ck_assert_ptr_null(config);
}

static inline void assert_value(hb_config *config, const char *key, const char *expected)
{
    const hb_value *value = hb_config_get(config, key);
    g_autofree char *text = value ? hb_value_format(value) : g_strdup("nothing");
    ck_assert_str_eq(text, expected);
}

/* Loading a config's text must give the same text again. */
static inline void assert_round_trip(const hb_config *config)
{
    g_autofree char *text = hb_config_format(config);
    g_autoptr(hb_config) again = load(text, NULL);
    g_autofree char *text_again = hb_config_format(again);
    ck_assert_str_eq(text_again, text);
}

/* `count` copies of `piece` between `before` and `after`; a # in the piece is its number. */
static inline char *repeat(const char *before, const char *piece, int count, const char *after)
{
    GString *text = g_string_new(before);
    for (int i = 0; i < count; i++)
        for (const char *c = piece; *c; c++)
            if (*c == '#')
                g_string_append_printf(text, "%d", i);
            else
                g_string_append_c(text, *c);
    return g_string_free(g_string_append(text, after), FALSE);
}
