/* JSON through jansson, which would silently drop a NaN or a string that is not UTF-8. */
#pragma once

#include <glib.h>
#include <jansson.h>

G_DEFINE_AUTOPTR_CLEANUP_FUNC(json_t, json_decref)

json_t *hb_json_real(double value);     /* Null unless finite. */
json_t *hb_json_optional(double value); /* The same, but NULL for NaN. */
json_t *hb_json_text(const char *text); /* NULL for NULL; bytes that are not UTF-8 are replaced. */

/* Adds a member under anyone's name, which gains underscores while it is taken. Returns `value`,
 * now owned by the object. */
json_t *hb_json_add(json_t *object, const char *name, json_t *value);

/* A path is the program's own keys, joined by dots: "field.rmse". */

/* Sets what is there, and any objects on the way, unless `value` is NULL. Returns `value`. */
json_t *hb_json_put(json_t *tree, const char *path, json_t *value);
/* These never fail, and accept a NULL tree. They give NULL, NaN and "" for what is absent or of
 * another kind. */
json_t *hb_json_at(const json_t *tree, const char *path);
double hb_json_number(const json_t *tree, const char *path);
const char *hb_json_string(const json_t *tree, const char *path);
