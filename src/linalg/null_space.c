/* Each connected component is scaled to a diagonal near 1, and its lowest eigenvalues are found by
 * inverse subspace iteration. No fixed threshold tells which of them are zero: second differences
 * have true eigenvalues of 1e-13, while saving six digits moves a zero to 1e-6. So eigenvalues
 * count as zero if the rounding of the entries could explain them and a wide gap follows. */
#include "linalg/null_space.h"

#include <cblas.h>
#include <float.h>
#include <lapacke.h>
#include <math.h>
#include <string.h>

#include "base/cholesky.h"
#include "base/random.h"
#include "base/sparse_algebra.h"
#include "linalg/rounding.h"

enum { MAX_NULLITY = 500, MAX_BASIS_ENTRIES = 100000000, FIRST_BLOCK = 8, STEPS = 6, GAP = 100 };

/* S = D Q D over some of the nodes. D holds powers of two, so it adds no rounding. */
typedef struct {
    hb_matrix *S;
    double *scale;
    double *error_bounds; /* Rounding moves v^T S v by at most the sum of error_bounds[i] v_i^2. */
    double worst_doubt, finest_error, norm;
    hb_analysis *analysis;
    hb_cholesky *factor;
} part;

static void part_clear(part *p)
{
    hb_matrix_free(p->S);
    g_free(p->scale);
    g_free(p->error_bounds);
    hb_analysis_free(p->analysis);
    hb_cholesky_free(p->factor);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(part, part_clear)

/* Takes ownership of Q, whose diagonal is positive. */
static hb_status part_init(part *p, hb_matrix *Q, hb_error *err)
{
    *p = (part){Q, .scale = hb_sparse_diagonal_of(Q), g_new0(double, Q->rows)};
    g_autofree double *errors = hb_rounding_errors(Q, &p->finest_error);
    for (size_t i = 0; i < Q->rows; i++)
        p->scale[i] = exp2(-round(log2(p->scale[i]) / 2));
    for (size_t i = 0; i < Q->rows; i++) {
        double norm = 0;
        for (size_t k = Q->start[i]; k < Q->start[i + 1]; k++) {
            Q->value[k] *= p->scale[i] * p->scale[Q->index[k]];
            p->error_bounds[i] += 1.5 * errors[k] * fabs(Q->value[k]);
            norm += fabs(Q->value[k]);
        }
        p->worst_doubt = fmax(p->worst_doubt, p->error_bounds[i]);
        p->norm = fmax(p->norm, norm);
    }
    return hb_analysis_new(Q, &p->analysis, err);
}

static hb_status factor_shifted(part *p, double shift, bool *definite, hb_error *err)
{
    g_autoptr(hb_matrix) identity = hb_sparse_diagonal(p->S->rows, NULL);
    g_autoptr(hb_matrix) shifted = hb_sparse_sum(1, p->S, shift, identity);
    return hb_cholesky_factor(p->analysis, shifted, &p->factor, definite, err);
}

static hb_status reject_indefinite(size_t row, const char *fault, hb_place place, hb_error *err)
{
    hb_reject(err, place, "the precision matrix is not positive semidefinite: row %zu %s", row + 1,
              fault);
    return hb_hint(err, "check the entries and their signs, and save them with full precision");
}

hb_status hb_reject_blurred_rank(hb_place place, hb_error *err)
{
    hb_reject(err, place,
              "the precision matrix is so nearly singular that the rounding of its entries "
              "decides which eigenvalues are zero");
    return hb_hint(err, "save it with 17 digits, or scaled to whole numbers; if it already is, "
                        "use fewer unknowns or add a little to its diagonal");
}

static hb_status reject_nullity(size_t most, hb_place place, hb_error *err)
{
    hb_reject(err, place, "the precision matrix has more than %zu independent null vectors", most);
    return hb_hint(err, "each has a flat prior; look for empty rows and for unknowns without "
                        "neighbours, or add a little to the diagonal");
}

static void orthonormalise(size_t size, size_t count, double *block)
{
    g_autofree double *reflectors = g_new(double, count);
    LAPACKE_dgeqrf(LAPACK_COL_MAJOR, size, count, block, size, reflectors);
    LAPACKE_dorgqr(LAPACK_COL_MAJOR, size, count, count, block, size, reflectors);
}

/* A new block of approximate eigenvectors for the `count` lowest eigenvalues, and those. */
static double *lowest_pairs(const part *p, size_t count, double *values)
{
    const size_t size = p->S->rows;
    hb_rng rng = hb_rng_stream(0, HB_STREAM_PROBES, 0);
    g_autofree double *V = g_new(double, (count * size)), *small = g_new(double, (count * count));
    hb_rng_normals(&rng, count * size, V);
    for (int step = 0; step < STEPS; step++) {
        hb_cholesky_solve(p->factor, count, V);
        orthonormalise(size, count, V);
    }
    double *W = g_new(double, (count * size));
    hb_sparse_apply_precisely(p->S, count, V, W);
    cblas_dgemm(CblasColMajor, CblasTrans, CblasNoTrans, count, count, size, 1, V, size, W, size, 0,
                small, count);
    LAPACKE_dsyev(LAPACK_COL_MAJOR, 'V', 'U', count, small, count, values);
    cblas_dgemm(CblasColMajor, CblasNoTrans, CblasNoTrans, size, count, count, 1, V, size, small,
                count, 0, W, size);
    return W;
}

/* The same iteration as V -= (S + shift)^-1 S V, in which the factor's errors cannot move a null
 * vector. */
static void polish(const part *p, size_t count, double *V)
{
    const size_t length = count * p->S->rows;
    g_autofree double *correction = g_new(double, length);
    for (int step = 0; step < STEPS; step++) {
        hb_sparse_apply_precisely(p->S, count, V, correction);
        hb_cholesky_solve(p->factor, count, correction);
        cblas_daxpy(length, -1, correction, 1, V, 1);
        orthonormalise(p->S->rows, count, V);
    }
}

/* How many of the lowest eigenvalues rounding could explain. */
static size_t count_doubtful(const part *p, size_t count, const double *values, const double *V)
{
    for (size_t k = 0; k < count; k++) {
        double error_bound = 0;
        for (size_t i = 0; i < p->S->rows; i++, V++)
            error_bound += p->error_bounds[i] * *V * *V;
        if (values[k] > error_bound)
            return k;
    }
    return count;
}

/* How many of the eigenvalues lie before the last gap. */
static size_t count_before_gap(size_t count, const double *values)
{
    size_t zeros = 0;
    for (size_t k = 1; k < count; k++)
        if (values[k] > fmax(GAP * fmax(-values[0], values[k - 1]), 10 * DBL_EPSILON))
            zeros = k;
    return zeros;
}

typedef struct {
    hb_place place;
    size_t size, most, count;
    double *vectors;
} findings;

/* Adds the vectors D V, V being a block that covers only `length` nodes. */
static hb_status record(findings *found, size_t length, const size_t *nodes, const double *D,
                        size_t count, const double *V, hb_error *err)
{
    if (found->count + count > found->most)
        return reject_nullity(found->most, found->place, err);
    found->vectors = g_renew(double, found->vectors, (found->count + count) * found->size);
    for (size_t j = 0; j < count; j++) {
        double *vector = found->vectors + found->count++ * found->size;
        memset(vector, 0, found->size * sizeof *vector);
        for (size_t i = 0; i < length; i++)
            vector[nodes[i]] = D[i] * V[j * length + i];
    }
    return HB_OK;
}

/* Adds the null vectors of a connected part, which lies on `nodes`. */
static hb_status search_part(part *p, const size_t *nodes, findings *found, hb_error *err)
{
    const size_t size = p->S->rows;
    bool definite = false;
    for (int power = 0; !definite; power++) {
        const double shift = pow(10, power) * DBL_EPSILON * p->norm;
        if (!(shift <= 10 * HB_SIX_DIGITS * p->norm && isfinite(shift)))
            return reject_indefinite(nodes[0], "and those linked to it have a negative eigenvalue",
                                     found->place, err);
        HB_TRY(factor_shifted(p, shift, &definite, err));
    }
    for (size_t wanted = FIRST_BLOCK;; wanted *= 4) {
        const size_t count = MIN(MIN(wanted, size), found->most + 1);
        g_autofree double *values = g_new(double, count), *V = lowest_pairs(p, count, values);
        const size_t doubtful = count_doubtful(p, count, values, V);
        if (doubtful == 0)
            return HB_OK;
        const size_t zeros = count_before_gap(MIN(doubtful + 1, count), values);
        if (zeros > 0) {
            polish(p, zeros, V);
            return record(found, size, nodes, p->scale, zeros, V, err);
        }
        /* Without a gap, long entries that make a definite matrix are taken as they stand. */
        if (doubtful < count && p->finest_error <= HB_NINE_DIGITS &&
            values[0] > GAP * DBL_EPSILON * p->norm)
            return HB_OK;
        if (count == size || doubtful < count)
            return hb_reject_blurred_rank(found->place, err);
        if (count > found->most)
            return reject_nullity(found->most, found->place, err);
    }
}

static int compare_nodes(const void *a, const void *b)
{
    return (int)*(const size_t *)a - (int)*(const size_t *)b;
}

/* Lists the nodes linked to `first`, ascending, and sets local[node] to each one's place there. */
static size_t component(const hb_matrix *Q, size_t first, size_t *nodes, int *local)
{
    size_t count = 0;
    nodes[count++] = first;
    local[first] = 0;
    for (size_t i = 0; i < count; i++) {
        for (size_t k = Q->start[nodes[i]]; k < Q->start[nodes[i] + 1]; k++) {
            if (local[Q->index[k]] < 0)
                nodes[count++] = Q->index[k];
            local[Q->index[k]] = 0;
        }
    }
    qsort(nodes, count, sizeof *nodes, compare_nodes);
    for (size_t i = 0; i < count; i++)
        local[nodes[i]] = (int)i;
    return count;
}

static hb_status search_components(const hb_matrix *Q, findings *found, hb_error *err)
{
    g_autofree size_t *nodes = g_new(size_t, Q->rows);
    g_autofree int *local = memset(g_new(int, Q->rows), -1, Q->rows * sizeof *local);
    for (size_t first = 0; first < Q->rows; first++) {
        const size_t count = local[first] < 0 ? component(Q, first, nodes, local) : 0;
        if (hb_matrix_row(Q, first).count == 0) {
            const double one = 1;
            HB_TRY(record(found, 1, &first, &one, 1, &one, err));
        } else if (count > 1) {
            hb_matrix *block = hb_matrix_select_rows(Q, count, nodes);
            block->columns = count;
            for (size_t k = 0; k < block->start[count]; k++)
                block->index[k] = local[block->index[k]];
            g_auto(part) p = {0};
            bool clearly_definite = false;
            HB_TRY(part_init(&p, block, err));
            HB_TRY(factor_shifted(&p, -GAP * p.worst_doubt, &clearly_definite, err));
            if (!clearly_definite)
                HB_TRY(search_part(&p, nodes, found, err));
        }
    }
    return HB_OK;
}

hb_status hb_null_space(const hb_matrix *Q, hb_place place, size_t *count, double **basis,
                        hb_error *err)
{
    g_autofree double *diagonal = hb_sparse_diagonal_of(Q);
    for (size_t i = 0; i < Q->rows; i++)
        if (diagonal[i] <= 0 && hb_matrix_row(Q, i).count > 0)
            return reject_indefinite(i,
                                     diagonal[i] < 0 ? "has a negative diagonal entry"
                                                     : "has entries, but none on the diagonal",
                                     place, err);
    findings found = {place, Q->rows, .most = MIN(MAX_NULLITY, MAX_BASIS_ENTRIES / (Q->rows + 1))};
    const hb_status status = search_components(Q, &found, err);
    g_autofree double *vectors = found.vectors;
    HB_TRY(status);
    if (found.count > 0)
        orthonormalise(Q->rows, found.count, vectors);
    *count = found.count;
    *basis = g_steal_pointer(&vectors);
    return HB_OK;
}
