/* The conditional Gaussian law of a field u and of the candidates' noiseless observations Ku, given
 * any data already measured. Its mean and the measured values play no part in a design. It never
 * changes, so threads may share it.
 *
 * "Sites" are numbered: the candidates from 0, then the nodes from `first_node`, then the data
 * from `size`. Where the candidates are the nodes themselves, `first_node` is 0. With S = K C K^T
 * and F = C K^T, a candidate's covariance with the sites is thus its column of S above that of F.
 * Covariances here are of the proper part; `spread` accounts for the flat directions. */
#pragma once

#include "design/spread.h"
#include "model/problem.h"

typedef struct hb_conditional hb_conditional;

/* Where covariances come from. These know nothing of the conditioning on data. */
typedef struct {
    /* A block: the covariances of sites chosen[0..count-1], all candidates or all data, with the
     * first `rows` sites; `rows` is `candidates`, `size` or `size + measured`. */
    void (*columns)(const hb_conditional *law, size_t count, const size_t *chosen, size_t rows,
                    double *out);
    /* out = F^T in, for blocks. NULL if that would cost as much as all the columns. */
    void (*product)(const hb_conditional *law, size_t count, const double *in, double *out);
    /* The diagonal of F^T F. NULL if that would cost as much as all the columns. */
    void (*squared_lengths)(const hb_conditional *law, double *out);
    void (*destroy)(void *source);
} hb_source_type;

struct hb_conditional {
    size_t candidates, nodes, measured;
    size_t first_node, size; /* size = first_node + nodes. */
    double *noise;           /* The variance for each candidate. */
    hb_spread spread;        /* Of the first `size` sites; open directions are orthonormal in u. */
    double largest;   /* The candidates' largest variance before the data, the scale of rounding. */
    double *loadings; /* G, `measured` vectors size + measured apart: the data remove G G^T. */
    const hb_source_type *type;
    void *source;
};

typedef struct hb_design_problem hb_design_problem;

/* Sets the law's `type` and `source`, and fills the variances of its first `size` sites. */
typedef hb_status hb_source(const hb_design_problem *problem, hb_conditional *law,
                            double *variances, hb_error *err);
hb_source hb_source_of_root;
/* Refuses a complex kernel. One that is not valid by construction is checked whole, and repaired if
 * it asks to be; but at too many sites for that, it is refused only at a negative variance. */
hb_source hb_source_of_kernel;
bool hb_kernel_is_checked(const hb_kernel *kernel, size_t sites);

struct hb_design_problem {
    hb_source *source; /* The one that suits the prior. */
    const hb_gaussian *prior;
    double scale; /* C = scale C0, so 1 / delta. */
    /* The predictors. `nodes` is NULL if the candidates are the nodes, and `data` if there are
     * none. */
    const hb_predictor *candidates, *nodes, *data;
    /* The columns of X span the prior's flat directions. The last of them are covariates, which do
     * not reach the nodes, and which the data must determine. */
    size_t flat_count, covariate_count;
    const double *noise; /* The variance of each candidate's independent noise; NULL means 1. */
    const hb_noise *data_noise;
    double data_scale; /* Their noise has the covariance data_scale C1, so 1 / sigma. */
    /* Optional: the grid among whose nodes the candidates and the nodes are. A kernel of x - y
     * alone then has products by Fourier transforms, and an A-optimal design stores no matrix. */
    const hb_grid *grid;
    const GArray *candidates_on_grid, *nodes_on_grid; /* Which they are; NULL for all. */
    hb_place place;                                   /* For refusals. */
};

/* Keeps no pointer into the problem. Refuses a noise variance that is not positive, and data whose
 * covariance is indefinite. Conditioning on m data takes (size + m) m numbers, and m times as many
 * operations. The caller frees *result. */
hb_status hb_conditional_new(const hb_design_problem *problem, hb_conditional **result,
                             hb_error *err);
/* The same by Vecchia's approximation, in time linear in the data. A product with its root costs so
 * much for each site. */
hb_status hb_conditional_by_neighbours(const hb_design_problem *given, hb_conditional **result,
                                       hb_error *err);
bool hb_neighbours_can_condition(const hb_problem *problem);
enum { HB_NEIGHBOUR_COST = 600 };
/* The same for a kernel alone, which it takes over, with a site for each candidate. */
hb_status hb_conditional_of_kernel(hb_kernel *kernel, const hb_frame *sites,
                                   hb_conditional **result, hb_error *err);
void hb_conditional_free(hb_conditional *law); /* Accepts NULL. */
G_DEFINE_AUTOPTR_CLEANUP_FUNC(hb_conditional, hb_conditional_free)

/* The source's operations, given the data. The last two need the source's `product`. */
void hb_conditional_columns(const hb_conditional *law, size_t count, const size_t *chosen,
                            size_t rows, double *out);
/* The same for the candidates first, ..., first + count - 1. */
void hb_conditional_column_range(const hb_conditional *law, size_t first, size_t count, size_t rows,
                                 double *out);
void hb_conditional_product(const hb_conditional *law, size_t count, const double *in, double *out);
/* Also needs `squared_lengths`. Returns the largest before the data, the scale of rounding. */
double hb_conditional_squared_lengths(const hb_conditional *law, double *out);

/* Gives `spread`, a copy of the law's for at least its candidates, an observation of each of k
 * distinct candidates, with those noise variances. `columns` has room for (spread->size + k) k
 * numbers and `seen` for k a flat direction; they end as in hb_spread_observe. Refuses at `place`
 * an indefinite covariance. */
hb_status hb_conditional_observe(const hb_conditional *law, size_t k, const size_t *sites,
                                 const double *noise, hb_spread *spread, double *columns,
                                 double *seen, hb_place place, hb_error *err);

/* The law about some of the candidates, with no nodes. `law` and `kept` must outlive it. */
hb_conditional *hb_conditional_restricted(const hb_conditional *law, size_t count,
                                          const size_t *kept);
/* The same law with every column stored, in size x candidates numbers. It has `product`. */
hb_conditional *hb_conditional_tabulated(const hb_conditional *law);

/* Refuses work on `numbers` doubles that would take over half the memory; `what` is its subject. */
hb_status hb_design_afford(double numbers, const char *what, hb_place place, hb_error *err);
/* Refuses a count of distinct points that is zero or above the number of candidates. */
hb_status hb_design_check_count(size_t candidates, double count, hb_place place, hb_error *err);
/* Describes the discovery of a negative variance, and returns HB_BAD_INPUT. */
hb_status hb_design_reject_indefinite(hb_place place, hb_error *err);
