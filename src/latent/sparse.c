/* A sparse root: P = L L^T by CHOLMOD, and R = L^-T. */
#include <math.h>
#include <string.h>

#include "base/cholesky.h"
#include "base/sparse_algebra.h"
#include "latent/coordinates.h"
#include "solver/sparse_terms.h"

typedef struct {
    hb_analysis *analysis;
} pattern;

typedef struct {
    hb_matrix *G;
    hb_matrix *data_term, *prior_term; /* G^T G and Q, on one pattern. */
    pattern *pattern;
} terms;

static void clear_pattern(void *self)
{
    hb_analysis_free(((pattern *)self)->analysis);
}

static void destroy_terms(void *self)
{
    terms *t = self;
    hb_matrix_free(t->G);
    hb_matrix_free(t->data_term);
    hb_matrix_free(t->prior_term);
    g_atomic_rc_box_release_full(t->pattern, clear_pattern);
    g_free(t);
}

/* U^T U, and then I for the effects. */
static hb_matrix *conditional_precision(const hb_coordinates *c)
{
    g_autoptr(hb_operator) field = hb_operator_of_matrix(hb_sparse_gram(c->kernel->U));
    g_autoptr(hb_operator) Q = hb_operator_extended(field, c->size - field->rows);
    return hb_operator_to_sparse(Q, NULL);
}

static bool have_one_pattern(const hb_matrix *a, const hb_matrix *b)
{
    return memcmp(a->start, b->start, (a->rows + 1) * sizeof *a->start) == 0 &&
           memcmp(a->index, b->index, hb_matrix_stored(a) * sizeof *a->index) == 0;
}

static hb_status analyse(hb_coordinates *c, const hb_coordinates *like, hb_error *err)
{
    const terms *other = like ? like->self : NULL;
    terms *t = c->self = g_new0(terms, 1);
    c->destroy = destroy_terms;
    t->G = hb_operator_to_sparse(c->G, NULL);
    g_autoptr(hb_matrix) gram = hb_sparse_gram(t->G), Q = c->kernel
                                                              ? conditional_precision(c)
                                                              : hb_operator_to_sparse(c->Q, NULL);
    t->data_term = hb_sparse_sum(1, gram, 0, Q);
    t->prior_term = hb_sparse_sum(0, gram, 1, Q);
    if (other && have_one_pattern(t->data_term, other->data_term)) {
        t->pattern = g_atomic_rc_box_acquire(other->pattern);
        return HB_OK;
    }
    t->pattern = g_atomic_rc_box_new0(pattern);
    return hb_analysis_new(t->data_term, &t->pattern->analysis, err);
}

static hb_matrix *weighted_gram(const terms *t, const double *gains)
{
    hb_matrix G = *t->G;
    g_autofree double *values = G.value = g_new(double, hb_matrix_stored(t->G));
    for (size_t i = 0; i < G.rows; i++)
        for (size_t k = G.start[i]; k < G.start[i + 1]; k++)
            values[k] = sqrt(gains[i]) * t->G->value[k];
    g_autoptr(hb_matrix) gram = hb_sparse_gram(&G);
    return hb_sparse_sum(1, gram, 0, t->data_term);
}

static hb_status factor(const hb_coordinates *c, double sigma, const double *gains, double delta,
                        void **root, double *log_determinant, hb_error *err)
{
    const terms *t = c->self;
    g_autoptr(hb_matrix) weighted = gains ? weighted_gram(t, gains) : NULL;
    const double *data_term = (gains ? weighted : t->data_term)->value;
    hb_matrix P = *t->data_term;
    g_autofree double *values = P.value = g_new(double, hb_matrix_stored(t->data_term));
    for (size_t k = 0; k < hb_matrix_stored(&P); k++)
        values[k] = sigma * data_term[k] + delta * t->prior_term->value[k];
    bool definite = false;
    HB_TRY(hb_cholesky_factor(t->pattern->analysis, &P, (hb_cholesky **)root, &definite, err));
    if (!definite)
        return hb_no_root(err);
    *log_determinant = -hb_cholesky_log_determinant(*root) / 2;
    return HB_OK;
}

static void apply(const void *root, bool transposed, double *x)
{
    (transposed ? hb_cholesky_forward : hb_cholesky_backward)(root, 1, x);
}

static hb_estimate estimate(const hb_problem *problem, const hb_workload *workload)
{
    if (problem->prior->kernel)
        return (hb_estimate){.obstacle = "the prior is a kernel"};
    hb_estimate many = hb_sparse_estimate(problem, &(hb_workload){.integrals = 100, .threads = 1});
    many.seconds *= (1 + 2 * workload->learns + workload->moves / 10) / 100;
    return many;
}

static hb_estimate estimate_conditional(const hb_problem *problem, const hb_workload *workload)
{
    hb_sparsity shape;
    const double n = problem->data.sites.rows;
    if (!problem->prior->kernel)
        return (hb_estimate){.obstacle = "the prior is not a kernel"};
    if (!hb_operator_sparsity(problem->data.map, &shape) ||
        !hb_operator_is_diagonal(problem->noise->whiten))
        return (hb_estimate){.obstacle = "the data do not each see a few sites"};
    const double row = hb_sparsity_longest_row(&shape),
                 fill = fmin(n * (150 + row * row), n * n / 2);
    return (hb_estimate){.seconds =
                             workload->learns * (hb_kernel_factor_seconds(n, true) + 4e-6 * n) +
                             fill * (1e-8 + 2e-11 * fill / n + 2e-9 * workload->moves),
                         .bytes = 50 * fill};
}

static const hb_root_type
    by_precision = {false, false, analyse, factor, (GDestroyNotify)hb_cholesky_free, apply},
    conditional = {false, true, analyse, factor, (GDestroyNotify)hb_cholesky_free, apply};

const hb_solver_type hb_latent_sparse = {"sparse", .estimate = estimate, .root = &by_precision},
                     hb_latent_vecchia_sparse = {"vecchia", .estimate = estimate_conditional,
                                                 .root = &conditional};
