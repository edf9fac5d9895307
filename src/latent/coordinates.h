/* A problem in coordinates x for its unknowns w, in which
 *
 *     w = basis x,    x ~ N(0, Q^-1 / delta),    whitened data = G x + whitened X beta + noise.
 *
 * Under a kernel, w is the field at the data's sites and then the groups' effects. Coordinates
 * never change, and are reference-counted. */
#pragma once

#include "latent/kernel.h"
#include "solver/type.h"

typedef struct hb_coordinates hb_coordinates;

/* A square root R of the inverse of P = delta Q + G^T W G, or of something near it. W is diagonal:
 * sigma times the gains, if any. R must be continuous in all of these. */
typedef struct hb_root_type {
    bool white;       /* Whether Q is I. */
    bool conditional; /* Whether a kernel is taken by Vecchia's conditionals. */
    /* Sets coordinates->self and its `destroy`; `like` is of the same model, or NULL. */
    hb_status (*analyse)(hb_coordinates *coordinates, const hb_coordinates *like, hb_error *err);
    /* Also gives log det R. The caller destroys *root, even after a failure. */
    hb_status (*factor)(const hb_coordinates *coordinates, double sigma, const double *gains,
                        double delta, void **root, double *log_determinant, hb_error *err);
    void (*destroy)(void *root);
    void (*apply)(const void *root, bool transposed, double *x); /* In place. */
    void (*invert)(const void *root, double *x); /* NULL if R R^T is exactly P^-1. */
} hb_root_type;

struct hb_coordinates {
    const hb_root_type *type;
    hb_problem *problem;
    size_t size;
    hb_operator *basis, *G;
    hb_operator *H;         /* G, not whitened. */
    hb_operator *Q;         /* NULL if it is I. */
    double log_determinant; /* Of Q. */
    double *rhs;            /* A whitened block: the columns of X, then y - offset. */
    hb_kernel_factor *kernel;

    void *self;
    GDestroyNotify destroy;
};

/* Takes over the problem. HB_BAD_INPUT means that it is not valid. */
hb_status hb_coordinates_new(const hb_root_type *type, hb_problem *problem,
                             const hb_coordinates *like, hb_coordinates **created, hb_error *err);
hb_coordinates *hb_coordinates_keep(const hb_coordinates *coordinates);
void hb_coordinates_release(hb_coordinates *coordinates); /* Accepts NULL. */
G_DEFINE_AUTOPTR_CLEANUP_FUNC(hb_coordinates, hb_coordinates_release)

/* Rejects a posterior precision that rounding has left without a factor. */
hb_status hb_no_root(hb_error *err);

/* The back ends that have a root, NULL-terminated. Their estimates are of one factorisation and
 * of as many applications of it as the workload has `moves`. Any `draws` are taken from the root
 * itself, uncorrected. */
extern const hb_solver_type *const hb_latent_solvers[];
extern const hb_solver_type hb_latent_dense, hb_latent_sparse, hb_latent_spectral,
    hb_latent_vecchia, hb_latent_vecchia_dense, hb_latent_vecchia_sparse;
