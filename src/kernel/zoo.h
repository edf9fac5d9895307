/* The inside of a kernel. A new type is a function and a row in zoo.c. */
#pragma once

#include "base/formula.h"
#include "base/matrix.h"
#include "kernel/kernel.h"
#include "kernel/matern.h"

enum { HB_PAIRS = 256, HB_KERNEL_KEYS = 4 };

/* Up to HB_PAIRS pairs of points: pair i is x[d][i] and y[d][i]. */
typedef struct {
    size_t count, dimension;
    const double **x, **y;
    size_t row, column, step; /* Pair i is entry (row + i, column + i * step) of a matrix. */
    bool one_set;             /* So the diagonal pairs an observation with itself. */
} hb_pairs;

typedef void hb_pair_function(const hb_kernel *k, const hb_pairs *pairs, double *out);

typedef enum { HB_KEY_POSITIVE, HB_KEY_NOT_NEGATIVE, HB_KEY_ANY } hb_kernel_range;

/* What the number must be instead, or NULL if it is in range. */
const char *hb_kernel_range_fault(hb_kernel_range range, double number);

/* A number, or list of numbers, that a type takes. */
typedef struct {
    const char *name;
    hb_kernel_range range;
    double fallback; /* NaN if it must be given. */
    enum { HB_KEY_ONE, HB_KEY_PER_AXIS, HB_KEY_LIST } shape;
} hb_kernel_key;

typedef struct {
    const char *name;
    hb_pair_function *value;
    enum { HB_NO_LENGTH, HB_DISTANCE, HB_RELATIVE_LENGTH } length;
    bool in_time, off_sphere, indefinite, drifts;
    hb_kernel_key keys[HB_KERNEL_KEYS];
    hb_pair_function *phase; /* If set, the kernel is value * exp(i phase). */
    /* Optional: checks the numbers against each other, and works out what follows from them. */
    hb_status (*prepare)(hb_kernel *k, hb_error *err);
    hb_status (*admits)(const hb_kernel *k, const hb_points *points, hb_error *err); /* Optional. */
} hb_kernel_type;

extern const hb_kernel_type hb_zoo[];
extern const size_t hb_zoo_count;
extern const hb_kernel_type hb_formula_kernel, hb_matrix_kernel;

typedef struct {
    size_t count;
    double *at;
    GPtrArray *formulas; /* One or NULL for each. */
    hb_kernel_range range;
} hb_kernel_numbers;

/* After the type's own keys. */
enum { HB_KERNEL_LENGTH = HB_KERNEL_KEYS, HB_KERNEL_ANGLE, HB_KERNEL_WEIGHT, HB_KERNEL_NUMBERS };

struct hb_kernel {
    const char *key; /* For messages, as is the place. */
    hb_place place;
    size_t dimension;
    hb_kernel_traits traits;
    double weight;

    GPtrArray *parts; /* Of a sum or product; else NULL, and it has a type. */
    bool is_product;

    const hb_kernel_type *type;
    hb_kernel_numbers numbers[HB_KERNEL_NUMBERS]; /* In the order of the type's keys. */
    hb_kernel_numbers length;                     /* The same as among those: one for each axis. */
    double cosine, sine;                          /* Of the angle from x to the first axis. */
    hb_matern *matern;
    const hb_matrix *matrix;
    hb_formula *formula;
    double *theta; /* For that formula. */
};

/* Evaluates the formulas of a new kernel, its parts' aside, and works out what follows. */
hb_status hb_kernel_settle(hb_kernel *k, const double *theta, hb_error *err);

/* The real parts of any kernel's values. */
void hb_kernel_pairs(const hb_kernel *k, const hb_pairs *pairs, double *out);

/* The first number of the type's key `which`. */
static inline double hb_kernel_number(const hb_kernel *k, int which)
{
    return k->numbers[which].at[0];
}
