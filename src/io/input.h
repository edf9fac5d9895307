/* An array, a table or a function that a program supplies in place of a file. */
#pragma once

#include "base/frame.h"
#include "base/matrix.h"
#include "io/folder.h"
#include "io/table.h"
#include "map/code.h"

#define HB_INPUTS "inputs" /* Their subfolder in a result. */

/* It holds one of these things, and does not change once it is shared. */
typedef struct {
    const char *path; /* Of its copy within a result's folder; interned. */
    hb_matrix *array;
    hb_frame table;
    char *saved;  /* Such a copy's text, which can only be saved again. */
    hb_code code; /* Which is saved as that text. */
} hb_input;

/* An empty one, to be called HB_INPUTS/NAME and then `ending`. */
hb_input *hb_input_new(const char *name, const char *ending);
hb_input *hb_input_ref(hb_input *input);
void hb_input_unref(hb_input *input);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(hb_input, hb_input_unref)

/* Its cells, as they are: nothing is guessed, as it is of a file. An array has no header. */
hb_status hb_input_table(const hb_input *input, hb_table **table, hb_error *err);
hb_status hb_input_save(const hb_input *input, hb_folder *folder, hb_error *err);
/* Adds to `inputs` the copies in the result `dir` that the text of its config names. */
hb_status hb_inputs_load(const char *dir, const char *config, GPtrArray *inputs, hb_error *err);
