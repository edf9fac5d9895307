/* What the libFuzzer harnesses share. A harness aborts where a reader breaks its promise. */
#pragma once

#include <stdbool.h>
#include <stdint.h>
#include <stdio.h>

#include "base/error.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

/* Writes a file in the working directory, which `make fuzz` sets aside for it. */
static inline const char *put(const char *name, const void *data, size_t size)
{
    FILE *file = fopen(name, "wb");
    g_assert_true(file && fwrite(data, 1, size, file) == size && fclose(file) == 0);
    return name;
}

/* Whether a call succeeded. A failure must blame the input and give a cause. */
static inline bool accepted(hb_status status, const hb_error *err)
{
    g_assert_true(status == HB_OK || (status == HB_BAD_INPUT && *err->cause));
    return status == HB_OK;
}
