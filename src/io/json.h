/* JSON through jansson, which would silently drop a NaN or a string that is not UTF-8. */
#pragma once

#include <glib.h>
#include <jansson.h>

G_DEFINE_AUTOPTR_CLEANUP_FUNC(json_t, json_decref)

json_t *hb_json_real(double value);     /* Null unless finite. */
json_t *hb_json_text(const char *text); /* Null for NULL; bytes that are not UTF-8 are replaced. */
/* Sets a key, which may be any text, and returns `value`, now owned by the object. */
json_t *hb_json_set(json_t *object, const char *key, json_t *value);
/* The indented text, with a final newline. */
char *hb_json_print(const json_t *root);

/* One table of members, ended by {0}, both writes a struct and reads it back. */
typedef enum {
    HB_JSON_TEXT,          /* char * */
    HB_JSON_OPTIONAL_TEXT, /* char *; left out if NULL */
    HB_JSON_REAL,          /* double; null stands for NaN */
    HB_JSON_OPTIONAL_REAL, /* double; left out if NaN */
    HB_JSON_COUNT,         /* size_t */
    HB_JSON_INTEGER,       /* int64_t */
    HB_JSON_FLAG,          /* bool */
    HB_JSON_OPTIONAL_FLAG, /* bool; always written, and false if absent */
} hb_json_kind;

typedef struct {
    const char *key;
    hb_json_kind kind;
    size_t offset;
} hb_json_member;

/* A row of such a table: under a key of its own, or under the member's name. */
#define HB_JSON_KEYED(name, type, member, its_kind)                                 \
    {                                                                               \
        .key = (name), .kind = HB_JSON_##its_kind, .offset = offsetof(type, member) \
    }
#define HB_JSON_NAMED(type, member, kind) HB_JSON_KEYED(#member, type, member, kind)

/* Adds the members of `record` to the object, and returns the object. */
json_t *hb_json_pack(json_t *object, const hb_json_member *members, const void *record);
/* Fills `record`. Returns NULL, or the first key that is missing or of the wrong kind. */
const char *hb_json_unpack(const json_t *object, const hb_json_member *members, void *record);
