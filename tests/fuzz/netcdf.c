/* A classic netCDF file. Those of version 4 would test HDF5's checksums, and little else. */
#include <string.h>

#include "dataset.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    if (size > 3 && memcmp(data, "CDF", 3) == 0)
        try_dataset(put("input.nc", data, size));
    return 0;
}
