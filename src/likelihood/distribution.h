/* The law of one datum, as a function of t: its mean on the distribution's own scale. */
#pragma once

#include <stdbool.h>

#include "base/random.h"
#include "likelihood/link.h"

typedef struct {
    double y, trials;
    double precision; /* sigma / error^2, which is 1 / sd^2. */
    double degrees;
} hb_datum;

/* Many of them. */
typedef struct {
    size_t count;
    const double *y, *trials, *precisions;
    double degrees;
} hb_data;

typedef struct {
    const char *name;
    const hb_link *scale; /* Which is also its default link. */
    bool dispersed;       /* Whether it has a precision. */
    bool whole;           /* Whether its values are whole numbers. */

    /* The log density is the sum of these two. The first also gives its derivative in t. */
    void (*log_kernel)(const hb_data *data, const double *t, double *values, double *scores);
    double (*log_constant)(hb_datum d);
    double (*information)(hb_datum d, double t); /* Fisher's. */
    double (*start)(hb_datum d);                 /* A finite t at which y is usual. */
    /* log P(Y < y), or log P(Y > y). */
    double (*log_tail)(hb_datum d, double t, bool upper);
    double (*draw)(hb_datum d, double t, hb_rng *rng);
    /* What y "must be", if it is not a value that it can take; else NULL. May be NULL itself. */
    const char *(*objection)(hb_datum d);
} hb_distribution;

extern const hb_distribution hb_normal, hb_student, hb_lognormal, hb_gamma, hb_poisson,
    hb_negative_binomial, hb_binomial;
