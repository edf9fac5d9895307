/* An ESRI ASCII grid. */
#include "dataset.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    if (size > 5 && g_ascii_strncasecmp((const char *)data, "ncols", 5) == 0)
        try_dataset(put("input.asc", data, size));
    return 0;
}
