/* What this process may use. */
#pragma once

/* Bytes: the least of the physical memory and the limits of the control group and of ulimit. */
double hb_memory_limit(void);
/* Seconds on a clock that never goes back. */
double hb_seconds(void);
