/* What this process may use. */
#pragma once

/* Bytes: the least of the physical memory and the limits of the control group and of ulimit. */
double hb_memory_limit(void);
/* The threads that are worth starting: no more than the cores allowed, the calling thread's OpenMP
 * default (OMP_NUM_THREADS), or one of `shares` equal parts of the control group's CPU quota. */
int hb_cores(int shares);

typedef struct {
    double bytes, cores;
} hb_limits;

/* The limits that control groups set, in version 1 or 2; infinite where none does. `membership` is
 * a file such as /proc/self/cgroup, and `mount` where the groups are. */
hb_limits hb_group_limits(const char *membership, const char *mount);

/* Seconds on a clock that never goes back. */
double hb_seconds(void);
