/* Ends that the program did not choose: Ctrl-C, a kill, a hang-up, or no memory left. While it
 * computes, nothing has been written and it stops at once. While it writes, it first tidies up. */
#pragma once

#include "base/error.h"

void hb_stopping_install(void);
/* From now on a signal is only noted, unless it is a second Ctrl-C. */
void hb_stopping_defer(void);
/* Fails if one was. */
hb_status hb_stopping_check(hb_error *err);
