#include "base/checkpoint.h"

#include <string.h>

/* Saved bytes are a GVariant of this type, and then a digest of it and of the label. */
#define FORMAT G_VARIANT_TYPE("a{say}")

enum { DIGEST = 32, CACHE_LINE = 64 };

struct hb_checkpoint {
    GMutex lock;
    GHashTable *entries; /* Of GBytes. */
    const char *part;    /* Or NULL. */
};

hb_checkpoint *hb_checkpoint_new(void)
{
    hb_checkpoint *checkpoint = g_new0(hb_checkpoint, 1);
    g_mutex_init(&checkpoint->lock);
    checkpoint->entries =
        g_hash_table_new_full(g_str_hash, g_str_equal, g_free, (GDestroyNotify)g_bytes_unref);
    return checkpoint;
}

void hb_checkpoint_free(hb_checkpoint *checkpoint)
{
    if (!checkpoint)
        return;
    g_mutex_clear(&checkpoint->lock);
    g_hash_table_unref(checkpoint->entries);
    g_free(checkpoint);
}

gboolean hb_checkpoint_is_empty(hb_checkpoint *checkpoint)
{
    g_autoptr(GMutexLocker) lock G_GNUC_UNUSED = g_mutex_locker_new(&checkpoint->lock);
    return g_hash_table_size(checkpoint->entries) == 0;
}

void hb_checkpoint_turn_to(hb_checkpoint *checkpoint, const char *part)
{
    if (checkpoint)
        checkpoint->part = part;
}

/* Entries are padded, so that threads at work on two of them share no cache line. */
static void *find(hb_checkpoint *checkpoint, const char *name, size_t size, gboolean or_add)
{
    g_autofree char *key = g_strconcat(name, checkpoint->part, NULL);
    GBytes *entry = g_hash_table_lookup(checkpoint->entries, key);
    if (entry && g_bytes_get_size(entry) == size)
        return (void *)g_bytes_get_data(entry, NULL);
    void *bytes = or_add ? g_malloc0(size + CACHE_LINE) : NULL;
    if (bytes)
        g_hash_table_insert(checkpoint->entries, g_steal_pointer(&key),
                            g_bytes_new_take(bytes, size));
    return bytes;
}

void hb_checkpoint_put(hb_checkpoint *checkpoint, const char *name, const void *bytes, size_t size)
{
    if (!checkpoint || size == 0)
        return;
    g_autoptr(GMutexLocker) lock G_GNUC_UNUSED = g_mutex_locker_new(&checkpoint->lock);
    memcpy(find(checkpoint, name, size, TRUE), bytes, size);
}

gboolean hb_checkpoint_get(hb_checkpoint *checkpoint, const char *name, void *bytes, size_t size)
{
    if (!checkpoint)
        return FALSE;
    g_autoptr(GMutexLocker) lock G_GNUC_UNUSED = g_mutex_locker_new(&checkpoint->lock);
    const void *found = find(checkpoint, name, size, FALSE);
    if (found)
        memcpy(bytes, found, size);
    return found != NULL;
}

void *hb_checkpoint_entry(hb_checkpoint *checkpoint, const char *name, size_t size)
{
    g_autoptr(GMutexLocker) lock G_GNUC_UNUSED = g_mutex_locker_new(&checkpoint->lock);
    return find(checkpoint, name, size, TRUE);
}

static void find_digest(const char *label, const guint8 *bytes, size_t size, guint8 digest[DIGEST])
{
    g_autoptr(GChecksum) checksum = g_checksum_new(G_CHECKSUM_SHA256);
    g_checksum_update(checksum, (const guchar *)label, -1);
    g_checksum_update(checksum, bytes, (gssize)size);
    g_checksum_get_digest(checksum, digest, &(gsize){DIGEST});
}

static void add_entry(void *name, void *entry, void *builder)
{
    g_variant_builder_add(builder, "{s@ay}", name,
                          g_variant_new_from_bytes(G_VARIANT_TYPE_BYTESTRING, entry, TRUE));
}

GBytes *hb_checkpoint_save(hb_checkpoint *checkpoint, const char *label)
{
    g_autoptr(GMutexLocker) lock G_GNUC_UNUSED = g_mutex_locker_new(&checkpoint->lock);
    g_autoptr(GVariantBuilder) builder = g_variant_builder_new(FORMAT);
    g_hash_table_foreach(checkpoint->entries, add_entry, builder);
    g_autoptr(GVariant) all = g_variant_ref_sink(g_variant_builder_end(builder));
    const size_t size = g_variant_get_size(all);
    guint8 *bytes = g_malloc(size + DIGEST);
    g_variant_store(all, bytes);
    find_digest(label, bytes, size, bytes + size);
    return g_bytes_new_take(bytes, size + DIGEST);
}

hb_status hb_checkpoint_load(hb_checkpoint *checkpoint, GBytes *saved, const char *label,
                             hb_place place, hb_error *err)
{
    size_t size;
    const guint8 *bytes = g_bytes_get_data(saved, &size);
    guint8 digest[DIGEST];
    if (size >= DIGEST)
        find_digest(label, bytes, size - DIGEST, digest);
    if (size < DIGEST || memcmp(digest, bytes + size - DIGEST, DIGEST) != 0) {
        hb_reject(err, place, "the checkpoint is damaged, or belongs to other settings");
        return hb_hint(err, "restore the settings, or run again without --resume");
    }
    g_autoptr(GVariant) all = g_variant_ref_sink(
        g_variant_new_from_data(FORMAT, bytes, size - DIGEST, FALSE, NULL, NULL));
    GVariantIter next;
    g_variant_iter_init(&next, all);
    const char *name;
    for (GVariant *entry; g_variant_iter_loop(&next, "{&s@ay}", &name, &entry);)
        hb_checkpoint_put(checkpoint, name, g_variant_get_data(entry), g_variant_get_size(entry));
    return HB_OK;
}
