/* A .npy file, as a table and as a matrix. */
#include "fuzz.h"
#include "io/source.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    hb_error err;
    const hb_source source = {
        &(hb_file_format){"NumPy"}, {"input", 0}, .bytes = (char *)data, .size = size};
    hb_dataset dataset = {{"input"}};
    if (!accepted(hb_npy_read(&source, &dataset, &err), &err))
        return 0;
    g_autoptr(hb_matrix) array = dataset.content.array, matrix = NULL;
    g_autoptr(hb_table) table = NULL;
    g_assert_true(array->rows > 0 && array->columns > 0 && array->rows * array->columns < size);
    accepted(hb_dataset_matrix(&dataset, HB_DECIMAL_AUTO, &matrix, &err), &err);
    g_assert_true(accepted(hb_dataset_table(&dataset, HB_DECIMAL_AUTO, &table, &err), &err));
    return 0;
}
