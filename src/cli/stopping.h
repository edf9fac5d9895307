/* Ends that the program did not choose: Ctrl-C, a kill, a hang-up, or no memory left. While it
 * computes, nothing has been written and it stops at once. While it writes, it first tidies up. */
#pragma once

#include <sys/types.h>

#include "base/error.h"

void hb_stopping_install(void);
/* In a process that works for another, which hears Ctrl-C and speaks for both. Without memory it
 * exits with HB_EXIT_NO_MEMORY. It is killed when `parent` ends, unless that is 0. */
enum { HB_EXIT_NO_MEMORY = 3 };
void hb_stopping_follow(pid_t parent);
/* From now on a signal is only noted, unless it is a second Ctrl-C. */
void hb_stopping_defer(void);
/* Fails if one was. */
hb_status hb_stopping_check(hb_error *err);
