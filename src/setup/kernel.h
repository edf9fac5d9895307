/* From a setting to a kernel. */
#pragma once

#include "config/config.h"
#include "kernel/kernel.h"

/* Whether the kernel at `key` leaves out a length; leaving out several is an error. The caller then
 * sees to it that parameters.length exists, which hb_kernel_new reads. */
hb_status hb_kernel_omits_length(hb_config *config, const char *key, bool *omits, hb_error *err);
/* Whether that length is a pure number near 1, as the periodic kernel's is, and not a distance. */
bool hb_kernel_omits_relative_length(hb_config *config, const char *key);

/* The kernel at `key`, at its parameters' medians, for points with `dimension` coordinates:
 * d + 1 on the sphere S^d. Without the setting it is Matern 3/2. The config must outlive it. */
hb_status hb_kernel_new(hb_config *config, const char *key, size_t dimension, bool on_sphere,
                        hb_kernel **kernel, hb_error *err);
