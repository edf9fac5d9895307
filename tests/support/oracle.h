/* The posterior of a small linear Gaussian model, by the textbook: a Cholesky factor of the data's
 * covariance, universal kriging, and brute-force quadrature. It uses none of the product's code. */
#pragma once

#include <glib.h>
#include <stdbool.h>

enum { ORACLE_SIZE = 64, ORACLE_FLATS = 8 };

typedef double oracle_matrix[ORACLE_SIZE][ORACLE_SIZE];

/* `family` is spelt as in a config file, or is "known". */
typedef struct {
    const char *family;
    double a, b;
    bool on_scale;
} oracle_hyperprior;

/* offset + loading . xi + flat . beta + noise, where xi ~ N(0, I / delta) and beta is flat. */
typedef struct {
    double offset, loading[ORACLE_SIZE], flat[ORACLE_FLATS];
    double noise; /* For a target: the variance of its own noise at sigma = 1. */
} oracle_row;

typedef struct {
    size_t rank, flats, observations, targets; /* The lengths of xi, beta, `data` and `target`. */
    oracle_row data[ORACLE_SIZE], target[ORACLE_SIZE];
    double y[ORACLE_SIZE];
    oracle_matrix noise;         /* C1 */
    double flat_log_volume;      /* log det F^T F, over the flat directions of the field. */
    oracle_hyperprior priors[2]; /* Of sigma and delta. */
} oracle_model;

typedef struct {
    const oracle_model *model;
    double log_evidence;
    double mean[2], sd[2]; /* Of the values that carry the two hyperpriors. */
    double target_mean[ORACLE_SIZE];
    oracle_matrix target_covariance;
    struct oracle_tables *tables;
} oracle;

oracle *oracle_new(const oracle_model *model);
void oracle_free(oracle *self);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(oracle, oracle_free)

/* The probability that hyperparameter `which`, or a target, is at most `value`. */
double oracle_hyperparameter_below(const oracle *self, int which, double value);
double oracle_target_below(const oracle *self, size_t target, double value);

double oracle_dot(size_t count, const double *a, const double *b);
/* Overwrites the lower triangle with the Cholesky factor L, and returns log det. */
double oracle_cholesky(size_t size, oracle_matrix a);
/* Overwrites x with L^-1 x. */
void oracle_whiten(size_t size, oracle_matrix L, double *x);
