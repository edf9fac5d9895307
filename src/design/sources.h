/* The ways to make a law, for at least one candidate. Each refuses at `place` a noise variance
 * that is not positive, more than HB_MAX_MEASURED data, and data whose covariance is indefinite.
 * Conditioning on m data takes (candidates + nodes + m) m numbers, and m times as many operations.
 * The caller frees *result. */
#pragma once

#include "design/conditional.h"
#include "kernel/kernel.h"
#include "prior/gaussian.h"

typedef struct {
    const hb_gaussian *prior;
    double scale;                  /* C = scale C0, so 1 / delta. */
    const hb_operator *candidates; /* K, a row a candidate. */
    const hb_operator *measured;   /* A row a datum, not whitened; NULL if there are no data. */
    const hb_operator *field;      /* From the unknowns to the nodes; NULL if they are the same. */
    size_t flat_count;             /* The flat directions must span the prior's own. */
    const double *flat[3];         /* A block of them at the candidates, the nodes and the data. */
} hb_prior_sites;

/* The prior and the operators must outlive the law. */
hb_status hb_conditional_from_prior(const hb_prior_sites *sites, const hb_sensors *sensors,
                                    hb_place place, hb_conditional **result, hb_error *err);

typedef enum { HB_ZERO_MEAN, HB_FLAT_LEVEL, HB_FLAT_PLANE } hb_kernel_mean;

/* A field with the covariance scale k(x, y), observed at points. For a forward operator, make an
 * hb_gaussian of the kernel instead. A white part of the kernel is independent at every site. */
typedef struct {
    const hb_kernel *kernel;
    double scale;
    hb_points candidates;
    hb_points nodes;    /* None (a count of 0) if the candidates are the nodes. */
    hb_points measured; /* Where the data are; may be none. */
    hb_kernel_mean mean;
    /* Optional: the grid whose nodes the candidates are. A kernel of x - y alone then has products
     * by Fourier transforms, and an A-optimal design stores no matrix. */
    const hb_grid *grid;
} hb_kernel_sites;

/* The kernel and the coordinates must outlive the law. Refuses points that the kernel does not
 * admit, and a complex kernel. One that is not valid by construction is checked whole, and repaired
 * if it asks to be; past HB_MOST_CHECKED sites, one that needs no repair is refused only when a
 * design meets a negative variance. */
enum { HB_MOST_CHECKED = 2000 };
hb_status hb_conditional_from_kernel(const hb_kernel_sites *sites, const hb_sensors *sensors,
                                     hb_place place, hb_conditional **result, hb_error *err);

/* Any covariance between sites numbered as in conditional.h. */
typedef struct {
    size_t candidates;
    size_t nodes; /* 0 if the candidates are the nodes. */
    size_t measured;
    /* out[i] = Cov(site first + i, site), for i < count. Called from any thread. */
    void (*column)(const void *context, size_t site, size_t first, size_t count, double *out);
    const void *context;
    size_t trend_count;
    const double *trend;    /* A block of flat directions at all the sites, the data's included. */
    GDestroyNotify release; /* Frees the context with the law, or on failure; may be NULL. */
    /* Optional, where the candidates are the nodes: multiplies a block in place by their
     * covariance, or if `squared` by the matrix of its entries' squares. */
    void (*multiply)(const void *context, bool squared, size_t count, double *block);
} hb_column_sites;

hb_status hb_conditional_from_columns(const hb_column_sites *sites, const hb_sensors *sensors,
                                      hb_place place, hb_conditional **result, hb_error *err);
