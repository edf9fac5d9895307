/* The prior of one positive hyperparameter. */
#pragma once

#include <stdbool.h>
#include <stddef.h>

/* theta holds the precisions of the noise and of the prior, and then what else is learned. */
enum { HB_SIGMA, HB_DELTA, HB_PRECISIONS };
enum { HB_MAX_LEARNED = 16, HB_MAX_THETA = HB_PRECISIONS + HB_MAX_LEARNED };

typedef enum {
    HB_KNOWN,       /* a: the value */
    HB_GAMMA,       /* a: shape, b: rate */
    HB_NORMAL,      /* a: mean, b: sd; the sign is dropped */
    HB_EXPONENTIAL, /* a: mean, b: where it starts (0 unless cut off below) */
    HB_LOGNORMAL,   /* a: meanlog, b: sdlog */
    HB_UNIFORM,     /* a: lower, b: upper */
    HB_FAMILY_COUNT
} hb_family;

/* How a config file spells a family and its two numbers. HB_KNOWN has no spelling. */
typedef struct {
    const char *name, *a, *b;
} hb_family_words;

extern const hb_family_words hb_families[HB_FAMILY_COUNT];

typedef struct {
    hb_family family;
    double a, b;
} hb_hyperprior;

/* The normalised log density of l = log(value), for l within the extent; not for HB_KNOWN. */
double hb_hyperprior_log_density(const hb_hyperprior *prior, double l);
/* Its two terms: the one that varies is the cheap one. */
double hb_hyperprior_log_shape(const hb_hyperprior *prior, double l);
double hb_hyperprior_log_constant(const hb_hyperprior *prior);

/* Where l = log(value) lies: its support, and roughly the centre and width of its mass. */
typedef struct {
    double lower, upper, centre, width;
} hb_extent;

hb_extent hb_hyperprior_extent(const hb_hyperprior *prior);

/* The median of the value itself, for which a normal prior keeps its sign. */
double hb_hyperprior_median(hb_hyperprior prior);
