/* What the folders of runs, designs and kernels have in common: config.cfg, and a JSON file that
 * describes the tables and seals the folder. */
#pragma once

#include "base/frame.h"
#include "io/folder.h"
#include "io/json.h"

/* Raised only when something that a reader may rely on is renamed, removed or changes meaning. So a
 * key that is added must be optional. */
enum { HB_RESULT_FORMAT = 1 };

#define HB_RUN_SEAL "summary.json"
#define HB_DESIGN_SEAL "design.json"
#define HB_KERNEL_SEAL "kernel.json"

/* The text of config.cfg. The caller frees what is loaded. */
hb_status hb_settings_save(hb_folder *folder, const char *text, hb_error *err);
hb_status hb_settings_load(const char *dir, char **text, hb_error *err);

/* An object with the format and the version, to be filled and saved. */
json_t *hb_seal_new(void);
hb_status hb_seal_save(hb_folder *folder, const char *name, const json_t *seal, hb_error *err);
/* Refuses what is not JSON, or has no format that this version reads. The caller unrefs *seal, even
 * after a failure. */
hb_status hb_seal_load(const char *path, json_t **seal, hb_error *err);
/* Refuses the seal at `path` for a key that is missing or wrong. */
hb_status hb_seal_reject(const char *path, const char *key, hb_error *err);
/* Adds to a fault in a result folder how to mend it. */
hb_status hb_hint_damaged(hb_error *err);

/* Strings as a list. Unpacking appends copies, and returns false unless it is a list of texts. */
json_t *hb_texts_pack(const GPtrArray *texts);
bool hb_texts_unpack(const json_t *list, GPtrArray *texts);

/* The same for a frame's names, and for {"rows": ..., "columns": names}. The columns are added
 * without values, and NULL stands for an empty frame. */
json_t *hb_names_pack(const hb_frame *frame);
bool hb_names_unpack(const json_t *names, hb_frame *frame);
json_t *hb_shape_pack(const hb_frame *frame);
bool hb_shape_unpack(const json_t *shape, hb_frame *frame);
