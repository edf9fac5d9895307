/* Where the field lives. A field is `size` coefficients, and is reported at the nodes. */
#pragma once

#include "base/error.h"
#include "base/frame.h"
#include "domain/grid.h"
#include "linalg/operator.h"

typedef struct hb_domain hb_domain;

/* What a domain can give to the other parts of a model. */
typedef enum {
    HB_NODAL = 1,     /* The coefficients are the values at the nodes. */
    HB_BOX = 2,       /* Those are a regular grid's, whose transform diagonalises A. */
    HB_LAPLACIAN = 4, /* A has a known spectrum. Off a box, the coefficients are its modes. */
    HB_DISTANCES = 8  /* Places have coordinates for a kernel. */
} hb_ability;

/* "Places" are a frame with a column for each of the nodes' coordinates. */
typedef struct {
    const char *name;
    unsigned abilities;
    const char *const *coordinates; /* The usual names, then NULL. */
    /* From coefficients to the values at some places; at the nodes if that is NULL. */
    hb_operator *(*observe)(const hb_domain *domain, const hb_frame *places);
    double *(*spectrum)(const hb_domain *domain); /* Under HB_LAPLACIAN: a new array. */
    /* Optional: new columns x, y, ..., the places in the space where distances are measured. */
    hb_frame (*embed)(const hb_frame *places);
    void (*normalise)(const hb_frame *places); /* Optional: spells each place in one way. */

    /* The rest is for a curved domain, whose coefficients are those of A's modes up to a degree,
     * and whose nodes are a grid over these axes. */
    hb_grid_axis axes[HB_MAX_DIMENSION];
    size_t (*modes)(int degree);                    /* How many there are. */
    size_t (*points)(int degree, size_t axis);      /* Enough nodes to resolve them. */
    double *(*quadrature)(const hb_domain *domain); /* A new weight a node; they sum to 1. */
} hb_domain_type;

extern const hb_domain_type hb_domain_box, hb_domain_geographic, hb_domain_sphere, hb_domain_points;

struct hb_domain {
    const hb_domain_type *type;
    hb_grid *grid; /* Of the nodes; NULL for points. */
    hb_frame nodes;
    size_t size;
    int degree;
    hb_quote resolution; /* The setting that counts the nodes. */
};

/* Keeps the grid. The degree is for a curved domain. */
hb_domain *hb_domain_new(const hb_domain_type *type, const hb_grid *grid, int degree);
/* Unknowns that are only numbered, in a column `index`. */
hb_domain *hb_domain_of_indices(size_t count);
hb_domain *hb_domain_of_points(const hb_frame *points);
void hb_domain_free(hb_domain *domain); /* Accepts NULL. */
G_DEFINE_AUTOPTR_CLEANUP_FUNC(hb_domain, hb_domain_free)

bool hb_domain_can(const hb_domain *domain, unsigned abilities);
/* A grid's nodes, as columns x, y and z; without a grid, the `index` of that many. */
hb_frame hb_node_frame(const hb_grid *grid, size_t count);
/* Multilinear interpolation from a grid to some places. */
hb_matrix *hb_interpolation_to(const hb_grid *grid, const hb_frame *places);

/* The places in the space where distances are measured. */
hb_frame hb_domain_embed(const hb_domain *domain, const hb_frame *places);
size_t hb_domain_embedded_axes(const hb_domain *domain);
/* f(A), which takes over f's value on each mode. */
hb_operator *hb_domain_function(const hb_domain *domain, double *f);
/* A new array: the coefficients of a field that is given at the nodes. */
hb_status hb_domain_analyse(const hb_domain *domain, const double *field, double **coefficients,
                            hb_error *err);
/* A trend's terms are 1, then each coordinate, measured from the centre; on a curved domain, each
 * embedded one. */
size_t hb_domain_slopes(const hb_domain *domain);
void hb_domain_trend(const hb_domain *domain, const hb_frame *places, size_t terms, double *block);
double *hb_domain_trend_coefficients(const hb_domain *domain, size_t terms); /* A new block. */
