/* The structure of a kernel as a config spells it, before any number is read. */
#pragma once

#include "config/value.h"
#include "kernel/zoo.h"

enum { HB_KERNEL_DEPTH = 8, HB_KERNEL_PARTS = 100 };

/* Either a type, or the list of a sum's or product's parts. */
typedef struct {
    const hb_kernel_type *type;
    const hb_value *parts;
} hb_outline;

/* Finds what `value` is, and refuses keys that it does not take. NULL is the default kernel.
 * `depth` counts the sums and products around it. */
hb_status hb_outline_of(const char *key, const hb_value *value, int depth, hb_outline *outline,
                        hb_error *err);
/* How messages name part i. */
char *hb_outline_part_key(const char *key, const hb_outline *outline, size_t i);
