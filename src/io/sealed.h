/* Other libraries' readers follow references within a file: to a URL, or to any other file. So they
 * are given the bytes, on a thread that the kernel lets open nothing. */
#pragma once

#include "base/error.h"

typedef hb_status hb_sealed_work(void *context, hb_error *err);

/* Does the work on a thread of its own, and waits for it. The work loads what its library needs,
 * and calls hb_seal before that library sees the file's content. */
hb_status hb_on_own_thread(hb_sealed_work *work, void *context, hb_error *err);
/* From now on the calling thread, and no other, can open no file or socket and start no program. */
hb_status hb_seal(hb_error *err);
