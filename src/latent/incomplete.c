/* A root in linear time, for data that each see one site of Vecchia's graph. P = delta U^T U + W is
 * nearly V^T V for a V of U's own pattern, its incomplete Cholesky factor (Schaefer, Katzfuss and
 * Owhadi, 2021), and R = V^-1.
 *
 * Sites are eliminated from the last. Each takes its row of V from that of U and from D, which is
 * what the data and the later sites have added to P, and adds U_i^T U_i - V_i^T V_i to D. */
#include <math.h>
#include <string.h>

#include "latent/coordinates.h"

enum { MOST = 32 }; /* Entries in a row of U, and one for what is dropped. */

typedef struct {
    double *seen;    /* Each datum's squared entry of G, */
    const int *site; /* and its column. */
    /* For each row, and each pair a < b of its neighbours: where a is in the row of b. */
    uint8_t *slots;
} analysis;

static void destroy_analysis(void *self)
{
    analysis *a = self;
    g_free(a->seen);
    g_atomic_rc_box_release(a->slots);
    g_free(a);
}

static uint8_t *find_slots(const hb_matrix *U)
{
    const size_t m = hb_matrix_row(U, U->rows - 1).count - 1;
    uint8_t *slots = g_atomic_rc_box_alloc(U->rows * m * (m - 1) / 2 + 1), *next = slots;
    g_assert(U->start);
    for (size_t i = U->rows; i-- > 0;) {
        const hb_row row = hb_matrix_row(U, i);
        for (size_t b = 0; b + 1 < row.count; b++) {
            const hb_row later = hb_matrix_row(U, row.index[b]);
            for (size_t a = 0, k = 0; a < b; a++) {
                while (later.index[k] < row.index[a])
                    k++;
                *next++ = later.index[k] == row.index[a] ? k : m + 1;
            }
        }
    }
    return slots;
}

static hb_status analyse(hb_coordinates *c, const hb_coordinates *like, G_GNUC_UNUSED hb_error *err)
{
    analysis *a = c->self = g_new(analysis, 1);
    *a = (analysis){hb_operator_sums(c->G, false), hb_operator_matrix(c->kernel->select)->index,
                    like ? g_atomic_rc_box_acquire(((analysis *)like->self)->slots)
                         : find_slots(c->kernel->U)};
    c->destroy = destroy_analysis;
    for (size_t i = 0; i < c->G->rows; i++)
        a->seen[i] *= a->seen[i];
    return HB_OK;
}

/* In units of delta. What is dropped can take a pivot below the prior's own, which it never is. */
static hb_status factor(const hb_coordinates *c, double sigma, const double *gains, double delta,
                        void **root, double *log_determinant, hb_error *err)
{
    const analysis *an = c->self;
    const hb_matrix *U = c->kernel->U;
    const size_t n = U->rows, width = hb_matrix_row(U, n - 1).count + 1;
    hb_matrix *V = *root = g_memdup2(U, sizeof *U);
    V->value = g_new(double, hb_matrix_stored(U));
    g_autofree double *D = g_new0(double, (n * width)), *diagonal = g_new0(double, n);
    for (size_t i = 0; i < c->G->rows; i++)
        diagonal[an->site[i]] += sigma / delta * (gains ? gains[i] : 1) * an->seen[i];
    const uint8_t *slot = an->slots;
    const double scale = sqrt(delta);
    *log_determinant = 0;
    g_assert(U->start);
    for (size_t i = n; i-- > 0;) {
        const hb_row row = hb_matrix_row(U, i);
        const size_t m = row.count - 1;
        const double *u = row.value, pivot = sqrt(u[m] * u[m] + fmax(diagonal[i], 0));
        double v[MOST];
        for (size_t a = 0; a < m; a++)
            v[a] = (u[m] * u[a] + D[i * width + a]) / pivot;
        v[m] = pivot;
        for (size_t b = 0; b < m; b++) {
            double *later = D + row.index[b] * width;
            diagonal[row.index[b]] += u[b] * u[b] - v[b] * v[b];
            for (size_t a = 0; a < b; a++)
                later[*slot++] += u[a] * u[b] - v[a] * v[b];
        }
        for (size_t a = 0; a <= m; a++)
            V->value[U->start[i] + a] = scale * v[a];
        *log_determinant -= log(scale * pivot);
    }
    return isfinite(*log_determinant) ? HB_OK : hb_no_root(err);
}

/* Its pattern is borrowed. */
static void destroy(void *root)
{
    g_free(((hb_matrix *)root)->value);
    g_free(root);
}

static void apply(const void *root, bool transposed, double *x)
{
    hb_triangular_solve(root, transposed, x);
}

static void invert(const void *root, double *x)
{
    const hb_matrix *V = root;
    g_autofree double *copy = g_memdup2(x, V->rows * sizeof *x);
    hb_matrix_apply(V, false, 1, copy, x);
}

static hb_estimate estimate(const hb_problem *problem, const hb_workload *workload)
{
    const double n = problem->data.sites.rows, m = hb_graph_neighbours(problem->data.sites.rows);
    return (hb_estimate){.obstacle =
                             !problem->prior->kernel ? "the prior is not a kernel"
                             : problem->data.Z || !hb_operator_is_diagonal(problem->data.map) ||
                                     !hb_operator_is_diagonal(problem->noise->whiten)
                                 ? "the data are not values of the field at their sites alone"
                                 : NULL,
                         .seconds = workload->learns * hb_kernel_factor_seconds(n, true) +
                                    n * m * (1e-9 * m + 2e-9 * (workload->moves + 10)),
                         .bytes = n * m * (100 + m)};
}

static const hb_root_type type = {false, true, analyse, factor, destroy, apply, invert};

const hb_solver_type hb_latent_vecchia = {"vecchia", .estimate = estimate, .root = &type};
