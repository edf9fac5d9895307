/* A matrix, as Matrix Market or as a table. */
#include <math.h>

#include "fuzz.h"
#include "io/matrix_file.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    hb_error err;
    g_autoptr(hb_matrix) a = NULL;
    if (!accepted(hb_matrix_read(put("input", data, size), HB_DECIMAL_AUTO, &a, &err), &err))
        return 0;
    g_assert_true(a->rows > 0 && a->columns > 0);
    for (size_t k = 0; k < hb_matrix_stored(a); k++)
        g_assert_true(isfinite(a->value[k]));
    return 0;
}
