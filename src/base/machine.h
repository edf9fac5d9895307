/* What this process may use. */
#pragma once

/* Bytes: the least of the physical memory and the limits of the control group and of ulimit. */
double hb_memory_limit(void);
/* The part of that which control groups set, in version 1 or 2; infinite if none does. `membership`
 * is the text of /proc/self/cgroup, and `mount` where the groups are. */
double hb_group_memory_limit(const char *membership, const char *mount);
/* Seconds on a clock that never goes back. */
double hb_seconds(void);
