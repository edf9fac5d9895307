/* Text, which may be gzipped. It reads the same once packed, and not at all if that is cut short.
 */
#include <string.h>
#include <unistd.h>
#include <zlib.h>

#include "fuzz.h"
#include "io/text.h"

enum { LIMIT = 1 << 18 };

static char *text_of(const char *path)
{
    hb_error err;
    char *text = NULL;
    return accepted(hb_text_read(path, LIMIT, &text, &err), &err) ? text : NULL;
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    g_autofree char *text = text_of(put("input", data, size));
    g_assert_true(!text || (strlen(text) <= LIMIT && !strchr(text, '\r')));
    if (size < 2 || memcmp(data, "\x1F\x8B", 2) == 0)
        return 0;
    gzFile packed = gzopen("input.gz", "wb1");
    g_assert_true(gzfwrite(data, 1, size, packed) == size && gzflush(packed, Z_FINISH) == Z_OK);
    const long length = gzoffset(packed);
    g_assert_true(gzclose(packed) == Z_OK && truncate("input.gz", length) == 0);
    g_autofree char *again = text_of("input.gz");
    g_assert_cmpstr(again, ==, text);
    g_assert_true(truncate("input.gz", 2 + data[0] % (length - 2)) == 0 && !text_of("input.gz"));
    return 0;
}
