/* A result folder and its manifest. Each file is a form feed, a line with its name, and its text.
 */
#include <string.h>

#include "fuzz.h"
#include "io/manifest.h"
#include "store/store.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    g_autofree char *text = g_strndup((const char *)data, size);
    g_auto(GStrv) files = g_strsplit(text, "\f", 16);
    for (char **file = files; *file; file++) {
        char *end = strchrnul(*file, '\n'), *content = end + (*end != '\0');
        *end = '\0';
        g_strcanon(*file, G_CSET_a_2_z ".-", '_');
        if (end - *file > 2 && end - *file < 32)
            put(*file, content, strlen(content));
    }
    hb_error err;
    g_autoptr(hb_result) result = NULL;
    accepted(hb_result_load(".", &result, &err), &err);
    g_autofree char *manifest = hb_manifest_read(".");
    g_auto(hb_inventory) inventory = hb_inventory_take(".", manifest);
    g_assert_cmpuint(inventory.markers->len, <=, inventory.ours->len);
    g_free(hb_manifest_remainder(manifest, manifest + strlen(manifest) / 2));
    for (char **file = files; *file; file++)
        remove(*file);
    return 0;
}
