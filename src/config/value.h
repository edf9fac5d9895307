/* A value from a config file: a scalar, a list, or a group of named values. */
#pragma once

#include <stdbool.h>

#include "base/error.h"

typedef enum { HB_NUMBER, HB_TEXT, HB_FLAG, HB_LIST, HB_GROUP } hb_value_kind;

/* All strings, the place's too, are interned: they outlive the value and are never freed. */
typedef struct hb_value {
    hb_value_kind kind;
    const char *name; /* Within its group; else NULL. */
    hb_place place;
    double number;    /* NaN unless a number. */
    const char *text; /* Of any scalar; exact for a whole number of up to 64 bits. Else NULL. */
    bool is_path;     /* The text is the absolute path of an input file. */
    GPtrArray *items; /* Of a list or group; else NULL. */
} hb_value;

/* The number of items: 0 for NULL, 1 for a scalar. */
size_t hb_value_count(const hb_value *v);
/* Item i. A scalar is its own every item. */
const hb_value *hb_value_item(const hb_value *v, size_t i);
/* The member of a group by name, or NULL; also NULL if `v` is NULL or no group. */
hb_value *hb_value_member(const hb_value *v, const char *name);

/* An empty list or group. */
hb_value *hb_value_new(hb_value_kind kind, hb_place place);
hb_value *hb_value_new_text(const char *text, hb_place place);
/* What a word without quotes means: a number, true or false, or else text. */
hb_value *hb_value_new_word(const char *word, hb_place place);
hb_value *hb_value_copy(const hb_value *v);
/* Hands `member` to a group, in place of any member of that name. */
void hb_value_put(hb_value *group, const char *name, hb_value *member);
void hb_value_free(hb_value *v); /* Accepts NULL. */
G_DEFINE_AUTOPTR_CLEANUP_FUNC(hb_value, hb_value_free)

/* The value on one line as a config file spells it, numbers in their shortest exact form. */
char *hb_value_format(const hb_value *v);
/* The same for messages, a long one being cut short; and hb_reject_quoted with that. */
hb_quote hb_value_quote(const char *key, const hb_value *v);
hb_status hb_value_reject(hb_error *err, const char *key, const hb_value *v, const char *reason,
                          ...) G_GNUC_PRINTF(4, 5);
