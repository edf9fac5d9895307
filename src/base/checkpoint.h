/* The work done so far, as named bytes. Work that finds its own entries here goes on from them, to
 * the same bits as if it had never stopped. All calls are thread-safe. */
#pragma once

#include "base/error.h"

typedef struct hb_checkpoint hb_checkpoint;

hb_checkpoint *hb_checkpoint_new(void);
void hb_checkpoint_free(hb_checkpoint *checkpoint); /* Accepts NULL. */
G_DEFINE_AUTOPTR_CLEANUP_FUNC(hb_checkpoint, hb_checkpoint_free)
gboolean hb_checkpoint_is_empty(hb_checkpoint *checkpoint);

/* Between pieces of work that use the same names: keeps those from now on apart, under a word that
 * outlives the checkpoint. Either may be NULL. */
void hb_checkpoint_turn_to(hb_checkpoint *checkpoint, const char *part);

/* Copy in, and out if there is such an entry of that size. Both accept a NULL checkpoint. */
void hb_checkpoint_put(hb_checkpoint *checkpoint, const char *name, const void *bytes, size_t size);
gboolean hb_checkpoint_get(hb_checkpoint *checkpoint, const char *name, void *bytes, size_t size);
/* For a state that is too large to copy: the entry itself, zeros if it is new, to be worked on in
 * place. It lasts as long as the checkpoint, and must be whole whenever progress is reported. */
void *hb_checkpoint_entry(hb_checkpoint *checkpoint, const char *name, size_t size);

/* All the entries, for this build on this kind of CPU. The label says what work they are of. */
GBytes *hb_checkpoint_save(hb_checkpoint *checkpoint, const char *label);
/* Adds them. Rejects at `place` bytes that are damaged or have another label. */
hb_status hb_checkpoint_load(hb_checkpoint *checkpoint, GBytes *saved, const char *label,
                             hb_place place, hb_error *err);
