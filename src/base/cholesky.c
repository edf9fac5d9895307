#include "base/cholesky.h"

#include <math.h>
#include <omp.h>
#include <string.h>
#include <suitesparse/cholmod.h>

#include "base/random.h"

enum { PROBES = 8 };

/* Each object has a cholmod_common of its own, which is what lets threads work side by side. */
struct hb_cholesky {
    cholmod_common common;
    cholmod_factor *L;
};

struct hb_analysis {
    hb_cholesky *symbolic;
    int *start; /* The pattern's, in CHOLMOD's integers. */
};

static hb_cholesky *empty_factor(void)
{
    hb_cholesky *factor = g_new0(hb_cholesky, 1);
    cholmod_start(&factor->common);
    factor->common.print = 0;
    /* The default for thin factors, L D L^T, would go through on an indefinite matrix. */
    factor->common.final_ll = true;
    factor->common.quick_return_if_not_posdef = true;
    return factor;
}

void hb_cholesky_free(hb_cholesky *factor)
{
    if (!factor)
        return;
    cholmod_free_factor(&factor->L, &factor->common);
    cholmod_finish(&factor->common);
    g_free(factor);
}

/* CHOLMOD reads one triangle, the upper for stype = 1 and the lower for -1. */
static cholmod_sparse view_of(const hb_analysis *analysis, const hb_matrix *a, int stype)
{
    return (cholmod_sparse){.nrow = a->rows,
                            .ncol = a->rows,
                            .nzmax = hb_matrix_stored(a),
                            .p = analysis->start,
                            .i = a->index,
                            .x = a->value,
                            .stype = stype,
                            .itype = CHOLMOD_INT,
                            .xtype = CHOLMOD_REAL,
                            .dtype = CHOLMOD_DOUBLE,
                            .sorted = true,
                            .packed = true};
}

static hb_status too_large(size_t size, hb_error *err)
{
    hb_fail(err, HB_NOWHERE, "the Cholesky factor of a sparse matrix with %zu rows is too large",
            size);
    return hb_hint(err, "use fewer unknowns");
}

hb_status hb_analysis_new(const hb_matrix *pattern, hb_analysis **analysis, hb_error *err)
{
    if (hb_matrix_stored(pattern) > INT_MAX)
        return too_large(pattern->rows, err);
    g_autoptr(hb_analysis) made = g_new(hb_analysis, 1);
    *made = (hb_analysis){empty_factor(), g_new(int, pattern->rows + 1)};
    for (size_t i = 0; i <= pattern->rows; i++)
        made->start[i] = (int)pattern->start[i];
    cholmod_sparse view = view_of(made, pattern, 1);
    hb_cholesky *symbolic = made->symbolic;
    /* CHOLMOD's own nested dissection, as METIS's takes over SIGTERM and SIGABRT while it runs.
     * Both find separators by METIS, which has one random generator for all threads. */
    symbolic->common.default_nesdis = true;
#pragma omp critical(hb_ordering)
    symbolic->L = cholmod_analyze(&view, &symbolic->common);
    if (!symbolic->L)
        return too_large(pattern->rows, err);
    cholmod_free_work(&symbolic->common);
    *analysis = g_steal_pointer(&made);
    return HB_OK;
}

void hb_analysis_free(hb_analysis *analysis)
{
    if (!analysis)
        return;
    hb_cholesky_free(analysis->symbolic);
    g_free(analysis->start);
    g_free(analysis);
}

hb_fill hb_analysis_fill(const hb_analysis *analysis)
{
    const hb_cholesky *symbolic = analysis->symbolic;
    return (hb_fill){symbolic->L->is_super ? symbolic->L->xsize : symbolic->common.lnz,
                     symbolic->common.fl};
}

size_t hb_cholesky_size(const hb_cholesky *factor)
{
    return factor->L->n;
}

const int *hb_cholesky_order(const hb_cholesky *factor)
{
    return factor->L->Perm;
}

size_t hb_cholesky_supernodes(const hb_cholesky *factor)
{
    return factor->L->is_super ? factor->L->nsuper : factor->L->n;
}

static inline hb_supernode column_of(const cholmod_factor *L, size_t j)
{
    const int start = ((int *)L->p)[j];
    return (hb_supernode){(int)j, 1, ((int *)L->nz)[j], (int *)L->i + start,
                          (double *)L->x + start};
}

hb_supernode hb_cholesky_supernode(const hb_cholesky *factor, size_t s)
{
    const cholmod_factor *L = factor->L;
    if (!L->is_super)
        return column_of(L, s);
    const int *first = L->super, *rows = L->pi, *values = L->px;
    return (hb_supernode){first[s], first[s + 1] - first[s], rows[s + 1] - rows[s],
                          (int *)L->s + rows[s], (double *)L->x + values[s]};
}

static inline double sum_over_diagonal(const hb_cholesky *factor, double (*term)(double))
{
    double sum = 0;
    for (size_t s = 0; s < hb_cholesky_supernodes(factor); s++) {
        const hb_supernode node = hb_cholesky_supernode(factor, s);
        for (size_t j = 0; j < (size_t)node.width; j++)
            sum += term(node.values[j * node.height + j]);
    }
    return sum;
}

double hb_cholesky_log_determinant(const hb_cholesky *factor)
{
    return 2 * sum_over_diagonal(factor, log);
}

hb_status hb_cholesky_factor(const hb_analysis *analysis, const hb_matrix *a, hb_cholesky **factor,
                             bool *definite, hb_error *err)
{
    hb_cholesky *f = *factor = *factor ? *factor : empty_factor();
    if (!f->L)
        f->L = cholmod_copy_factor(analysis->symbolic->L, &f->common);
    if (!f->L)
        return too_large(a->rows, err);
    /* Each method gets the triangle that it has to transpose only once. */
    cholmod_sparse view = view_of(analysis, a, f->L->is_super ? 1 : -1);
    /* Left alone, CHOLMOD starts four threads, and is slower for it. With no level active, an
     * OpenBLAS that counted on more than one thread would wait for ever. */
    const int levels = omp_get_max_active_levels();
    omp_set_num_threads(1);
    omp_set_max_active_levels(0);
    cholmod_factorize(&view, f->L, &f->common);
    omp_set_max_active_levels(levels);
    if (f->common.status < CHOLMOD_OK)
        return too_large(a->rows, err);
    /* A NaN raises no status, but it reaches the diagonal. */
    *definite = f->common.status == CHOLMOD_OK && f->L->minor == f->L->n &&
                isfinite(sum_over_diagonal(f, fabs));
    return HB_OK;
}

static void solve_by_columns(const cholmod_factor *L, bool transposed, double *x)
{
    for (size_t j = 0; !transposed && j < L->n; j++) {
        const hb_supernode column = column_of(L, j);
        const double solved = x[j] *= 1 / column.values[0];
        for (int k = 1; k < column.height; k++)
            x[column.rows[k]] -= column.values[k] * solved;
    }
    for (size_t j = L->n; transposed && j-- > 0;) {
        const hb_supernode column = column_of(L, j);
        double sum = x[j];
        for (int k = column.height - 1; k > 0; k--)
            sum -= column.values[k] * x[column.rows[k]];
        x[j] = sum * (1 / column.values[0]);
    }
}

static cholmod_dense dense_view(size_t rows, size_t columns, void *values)
{
    return (cholmod_dense){rows, columns, rows * columns, rows, values, .xtype = CHOLMOD_REAL};
}

/* x = L^-1 x or L^-T x. Unlike cholmod_solve, this cannot fail. */
static void solve_triangular(cholmod_factor *L, bool transposed, size_t count, double *x)
{
    if (!L->is_super) {
        for (size_t j = 0; j < count; j++)
            solve_by_columns(L, transposed, x + j * L->n);
        return;
    }
    g_autofree double *work = g_new(double, count * L->maxesize);
    cholmod_dense block = dense_view(L->n, count, x), room = dense_view(L->maxesize, count, work);
    cholmod_common common;
    cholmod_start(&common);
    common.print = 0;
    (transposed ? cholmod_super_ltsolve : cholmod_super_lsolve)(L, &block, &room, &common);
}

static void permute(const cholmod_factor *L, bool transposed, size_t count, double *block)
{
    const int *order = L->Perm;
    g_autofree double *copy = g_new(double, L->n);
    for (double *x = block; x < block + count * L->n; x += L->n) {
        memcpy(copy, x, L->n * sizeof *x);
        for (size_t j = 0; !transposed && j < L->n; j++)
            x[j] = copy[order[j]];
        for (size_t j = 0; transposed && j < L->n; j++)
            x[order[j]] = copy[j];
    }
}

void hb_cholesky_forward(const hb_cholesky *factor, size_t count, double *x)
{
    permute(factor->L, false, count, x);
    solve_triangular(factor->L, false, count, x);
}

void hb_cholesky_backward(const hb_cholesky *factor, size_t count, double *x)
{
    solve_triangular(factor->L, true, count, x);
    permute(factor->L, true, count, x);
}

void hb_cholesky_solve(const hb_cholesky *factor, size_t count, double *x)
{
    hb_cholesky_forward(factor, count, x);
    hb_cholesky_backward(factor, count, x);
}

/* (A^-1)_jj = E x_j^2 for x ~ N(0, A^-1). */
double *hb_cholesky_rough_diagonal(const hb_cholesky *factor)
{
    const size_t size = factor->L->n;
    hb_rng rng = hb_rng_stream(0, HB_STREAM_PROBES, 0);
    g_autofree double *draws = g_new(double, (PROBES * size));
    hb_rng_normals(&rng, PROBES * size, draws);
    hb_cholesky_backward(factor, PROBES, draws);
    double *diagonal = g_new0(double, size);
    for (const double *x = draws; x < draws + PROBES * size; x += size)
        for (size_t j = 0; j < size; j++)
            diagonal[j] += x[j] * x[j] / PROBES;
    return diagonal;
}
