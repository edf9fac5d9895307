/* A file that is compiled into the program, so that it needs none when installed. tools/embed
 * writes the rows of a table of them. */
#pragma once

#include <stddef.h>

typedef struct {
    const char *name;
    const char *bytes; /* Followed by a zero. */
    size_t size;
} hb_embedded;
