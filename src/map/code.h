/* The user's own forward map: functions in a shared library, or in the calling program. */
#pragma once

#include <hibis.h>
#include <stdbool.h>

#include "base/error.h"

typedef struct {
    hibis_forward_function *forward;
    hibis_adjoint_function *adjoint; /* Or NULL. */
    void *context;
    bool thread_safe;

    void *library; /* What hb_code_load opened, or NULL. */
    /* Once they have been tried: the time of a call of each, and a digest of the values. */
    double seconds;
    const char *digest;
} hb_code;

/* This runs the library's constructors. The caller clears *code, even after a failure. */
hb_status hb_code_load(const char *path, hb_code *code, hb_error *err);
void hb_code_clear(hb_code *code);

/* The adjoint on zeros or, if r is NULL, the forward function on NaNs. Returns what that does. */
int hb_code_call(const hb_code *code, size_t n, const double *u, size_t m, const double *r,
                 double *out);
/* How many calls of any user's code this process has begun, and how many of them have not ended.
 * A signal's handler may ask. */
size_t hb_code_calls(void);
int hb_code_running(void);
