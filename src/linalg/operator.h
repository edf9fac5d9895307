/* Linear operators, which compose: forward maps, observation at sites, roots of covariances and
 * whitening all take this form. An operator never changes and is reference-counted, so any number
 * of threads and of other operators may share it. */
#pragma once

#include "base/matrix.h"

typedef struct hb_operator hb_operator;

/* The shape of an operator's sparse matrix: that of `matrix` times a stencil on a grid. */
typedef struct {
    const hb_matrix *matrix; /* NULL if it is diagonal. */
    double points, reach[3]; /* The stencil's size, and how many steps it spans along each axis. */
    bool irregular;          /* Whether there is more to it than those two show. */
} hb_sparsity;

typedef struct {
    void (*apply)(const hb_operator *op, bool transposed, size_t count, const double *in,
                  double *out);
    /* The rest may be NULL. */
    void (*destroy)(void *self);
    /* Multiplies *shape by the operator's, and returns false if it has no sparse matrix. */
    bool (*sparsity)(const hb_operator *op, hb_sparsity *shape);
    /* That matrix. Columns whose rows in `needed` are empty may be left out; it may be NULL. */
    hb_matrix *(*to_sparse)(const hb_operator *op, const hb_matrix *needed);
    /* out_i = sum_k (outer op)_ik^2 weights_k, if there is a quick way; NULL weights are 1. */
    bool (*row_squares)(const hb_operator *outer, const hb_operator *op, const double *weights,
                        double *out);
    /* outer op as one cheaper operator, or NULL; `outer` is no product. */
    hb_operator *(*fuse)(const hb_operator *outer, const hb_operator *op);
} hb_operator_type;

struct hb_operator {
    const hb_operator_type *type;
    size_t rows, columns;
    double cost;  /* Roughly the operations that one vector takes, at a dense product's speed. */
    void *self;   /* The type's own. */
    bool blocked; /* Whether it is quicker on a block than on its vectors one by one. */
};

/* Converts that cost to seconds. */
#define HB_OPERATIONS_A_SECOND 4e10

hb_operator *hb_operator_new(hb_operator fields);
hb_operator *hb_operator_keep(const hb_operator *op); /* These two accept NULL. */
void hb_operator_release(hb_operator *op);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(hb_operator, hb_operator_release)

hb_operator *hb_operator_identity(size_t size);
hb_operator *hb_operator_of_matrix(hb_matrix *matrix); /* Takes it over. */
hb_operator *hb_operator_diagonal(size_t size, const double *values);
/* For a rehearsal: it has the shape and cost of a dense matrix, and arbitrary positive entries. */
hb_operator *hb_operator_stand_in(size_t rows, size_t columns);
hb_operator *hb_operator_times(const hb_operator *op, double factor);
hb_operator *hb_operator_transposed(const hb_operator *op);
/* A B, [A B] and [A 0; 0 I], with an I of that size. */
hb_operator *hb_operator_product(const hb_operator *a, const hb_operator *b);
hb_operator *hb_operator_beside(const hb_operator *a, const hb_operator *b);
hb_operator *hb_operator_extended(const hb_operator *a, size_t size);

bool hb_operator_is_identity(const hb_operator *op);
bool hb_operator_is_diagonal(const hb_operator *op);
const hb_matrix *hb_operator_matrix(const hb_operator *op); /* NULL unless it is just that. */
/* The last factor of a product, and in *rest the others; of anything else, itself and NULL. */
const hb_operator *hb_operator_last_factor(const hb_operator *op, const hb_operator **rest);

/* out = H in, or H^T in, for blocks that do not overlap. */
void hb_operator_apply(const hb_operator *op, bool transposed, size_t count, const double *in,
                       double *out);
/* A new array: the sums along H's rows, or H^T's. Of a diagonal H, that is its diagonal. */
double *hb_operator_sums(const hb_operator *op, bool transposed);
/* Whether H has a sparse matrix; its shape; and the matrix, as `to_sparse` gives it. */
bool hb_operator_sparsity(const hb_operator *op, hb_sparsity *shape);
hb_matrix *hb_operator_to_sparse(const hb_operator *op, const hb_matrix *needed);
size_t hb_sparsity_longest_row(const hb_sparsity *shape);

/* The diagonal of H H^T. The first form returns false if there is no quick way. */
bool hb_operator_quick_row_squares(const hb_operator *op, const double *weights, double *out);
void hb_operator_row_squares(const hb_operator *op, double *out);
/* Its sum; where that would be slow, an estimate from fixed random probes. */
double hb_operator_squared_norm(const hb_operator *op);
double hb_operator_squared_norm_cost(const hb_operator *op); /* Where there is no quick way. */
