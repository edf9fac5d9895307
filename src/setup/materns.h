/* The priors among which a default is chosen: a Matern field, the sum of two, or one of endless
 * length. */
#pragma once

#include "setup/setup.h"

/* The axes are those in which the domain measures distances. */
typedef struct {
    bool in_laplacian; /* Whether it is a formula in A, and not a kernel. */
    size_t scales;     /* 1 or 2; or 0 for a precision that is a power of A. */
    double nu[2];
    size_t leaders[HB_MAX_EMBEDDED]; /* The first axis whose length each axis shares. */
    bool turned;                     /* Whether the axes of a plane have an angle. */
    bool learns_power;

    /* The values of its parameters; a length of 0 stands for its prior's median. */
    double lengths[2][HB_MAX_EMBEDDED], angle, weight, power;
} hb_materns;

/* One Matern 3/2 field, in which only time has a length of its own. */
hb_materns hb_materns_plain(const hb_setup *setup);
/* The axes to which the next finer members give a length of their own: each a set of bits. Returns
 * how many sets there are. */
size_t hb_materns_stretches(const hb_setup *setup, unsigned sets[HB_MAX_EMBEDDED]);
/* A new string, such as "Matérn 3/2, with a length for each of x and y". */
char *hb_materns_describe(const hb_setup *setup, const hb_materns *family);

/* Makes it the prior of a complete model whose prior is open, in the config too, and gives the
 * model its default hyperpriors. `values` gets where the family holds each learned parameter, and
 * NULL for those that are not its own. */
hb_status hb_setup_materns(hb_setup *setup, hb_materns *family, double *values[HB_MAX_LEARNED],
                           hb_error *err);
