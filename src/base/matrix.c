#include "base/matrix.h"

#include <cblas.h>
#include <lapacke.h>
#include <string.h>

#include "base/simd.h"

enum { LANES = 8 };

typedef struct {
    double low __attribute__((vector_size(32))), high __attribute__((vector_size(32)));
} lanes;

hb_matrix *hb_matrix_dense(size_t rows, size_t columns)
{
    hb_matrix *a = g_new(hb_matrix, 1);
    *a = (hb_matrix){rows, columns, .value = g_new0(double, MAX(rows * columns, 1))};
    return a;
}

static hb_matrix *sparse_with_room(size_t rows, size_t columns, size_t room)
{
    hb_matrix *a = g_new(hb_matrix, 1);
    *a = (hb_matrix){rows, columns, g_new0(size_t, rows + 1), g_new0(int, room + 1),
                     g_new0(double, room + 1)};
    return a;
}

/* Turns start[i + 1] from the length of row i into where it begins. Filling the row moves that on
 * to where it ends, which is where the next begins. */
static void lengths_to_offsets(hb_matrix *a)
{
    for (size_t i = 0, offset = 0; i < a->rows; i++) {
        const size_t length = a->start[i + 1];
        a->start[i + 1] = offset;
        offset += length;
    }
}

static hb_matrix *transposed_sparse(const hb_matrix *a)
{
    hb_matrix *t = sparse_with_room(a->columns, a->rows, a->start[a->rows]);
    for (size_t k = 0; k < a->start[a->rows]; k++)
        t->start[a->index[k] + 1]++;
    lengths_to_offsets(t);
    for (size_t i = 0; i < a->rows; i++) {
        for (size_t k = a->start[i]; k < a->start[i + 1]; k++) {
            const size_t slot = t->start[a->index[k] + 1]++;
            t->index[slot] = (int)i;
            t->value[slot] = a->value[k];
        }
    }
    return t;
}

static void add_up_repeats(hb_matrix *a)
{
    size_t kept = 0;
    for (size_t i = 0, k = 0; i < a->rows; i++) {
        for (; k < a->start[i + 1]; k++) {
            if (kept > a->start[i] && a->index[kept - 1] == a->index[k]) {
                a->value[kept - 1] += a->value[k];
            } else {
                a->index[kept] = a->index[k];
                a->value[kept++] = a->value[k];
            }
        }
        a->start[i + 1] = kept;
    }
}

hb_matrix *hb_matrix_sparse(size_t rows, size_t columns, size_t count, const hb_entry *entries)
{
    /* Bucket by column; transposing then leaves every row in order. */
    g_autoptr(hb_matrix) by_column = sparse_with_room(columns, rows, count);
    for (size_t k = 0; k < count; k++)
        by_column->start[entries[k].column + 1]++;
    lengths_to_offsets(by_column);
    for (size_t k = 0; k < count; k++) {
        const size_t slot = by_column->start[entries[k].column + 1]++;
        by_column->index[slot] = entries[k].row;
        by_column->value[slot] = entries[k].value;
    }
    hb_matrix *a = transposed_sparse(by_column);
    add_up_repeats(a);
    return a;
}

void hb_matrix_free(hb_matrix *a)
{
    if (!a)
        return;
    g_free(a->start);
    g_free(a->index);
    g_free(a->value);
    g_free(a);
}

size_t hb_matrix_stored(const hb_matrix *a)
{
    return a->start ? a->start[a->rows] : a->rows * a->columns;
}

hb_matrix *hb_matrix_to_dense(const hb_matrix *a)
{
    hb_matrix *dense = hb_matrix_dense(a->rows, a->columns);
    for (size_t i = 0; i < a->rows; i++) {
        const hb_row row = hb_matrix_row(a, i);
        for (size_t k = 0; k < row.count; k++)
            dense->value[i * a->columns + hb_row_column(row, k)] = row.value[k];
    }
    return dense;
}

hb_matrix *hb_matrix_to_sparse(const hb_matrix *a)
{
    size_t count = 0;
    for (size_t k = 0, stored = hb_matrix_stored(a); k < stored; k++)
        count += a->value[k] != 0;
    hb_matrix *sparse = sparse_with_room(a->rows, a->columns, count);
    for (size_t i = 0, kept = 0; i < a->rows; i++) {
        const hb_row row = hb_matrix_row(a, i);
        for (size_t k = 0; k < row.count; k++) {
            sparse->index[kept] = (int)hb_row_column(row, k);
            sparse->value[kept] = row.value[k];
            kept += row.value[k] != 0;
        }
        sparse->start[i + 1] = kept;
    }
    return sparse;
}

hb_matrix *hb_matrix_transposed(const hb_matrix *a)
{
    if (a->start)
        return transposed_sparse(a);
    hb_matrix *t = hb_matrix_dense(a->columns, a->rows);
    cblas_domatcopy(CblasRowMajor, CblasTrans, a->rows, a->columns, 1, a->value, a->columns,
                    t->value, a->rows);
    return t;
}

hb_matrix *hb_matrix_select_rows(const hb_matrix *a, size_t count, const size_t *chosen)
{
    size_t stored = 0;
    for (size_t i = 0; i < count; i++)
        stored += hb_matrix_row(a, chosen[i]).count;
    hb_matrix *part =
        a->start ? sparse_with_room(count, a->columns, stored) : hb_matrix_dense(count, a->columns);
    for (size_t i = 0, filled = 0; i < count; i++) {
        const hb_row row = hb_matrix_row(a, chosen[i]);
        memcpy(part->value + filled, row.value, row.count * sizeof *row.value);
        if (row.index && part->start) {
            memcpy(part->index + filled, row.index, row.count * sizeof *row.index);
            part->start[i + 1] = filled + row.count;
        }
        filled += row.count;
    }
    return part;
}

static void apply_sparse(const hb_matrix *a, const double *in, double *out)
{
    for (size_t i = 0; i < a->rows; i++) {
        double sum = 0;
        for (size_t k = a->start[i]; k < a->start[i + 1]; k++)
            sum += a->value[k] * in[a->index[k]];
        out[i] = sum;
    }
}

static void apply_sparse_transposed(const hb_matrix *a, const double *in, double *out)
{
    memset(out, 0, a->columns * sizeof *out);
    for (size_t i = 0; i < a->rows; i++)
        for (size_t k = a->start[i]; in[i] != 0 && k < a->start[i + 1]; k++)
            out[a->index[k]] += a->value[k] * in[i];
}

/* The same for vectors that lie side by side, which read the matrix once between them. */
HB_VECTORISED static void apply_in_lanes(const hb_matrix *a, bool transposed,
                                         const lanes *restrict in, lanes *restrict out)
{
    for (size_t i = 0; i < a->rows; i++) {
        const size_t first = a->start[i], end = a->start[i + 1];
        if (transposed) {
            const lanes x = in[i];
            // NOLINTNEXTLINE(bugprone-suspicious-memory-comparison): to miss a -0 does no harm.
            const bool empty = memcmp(&x, &(lanes){0}, sizeof x) == 0;
            for (size_t k = first; !empty && k < end; k++) {
                out[a->index[k]].low += a->value[k] * x.low;
                out[a->index[k]].high += a->value[k] * x.high;
            }
        } else {
            lanes sum = {0}, other = {0}; /* Two sums need not wait for each other. */
#pragma GCC unroll 2
            for (size_t k = first; k < end; k++) {
                const lanes next = {other.low + a->value[k] * in[a->index[k]].low,
                                    other.high + a->value[k] * in[a->index[k]].high};
                other = sum;
                sum = next;
            }
            out[i] = (lanes){sum.low + other.low, sum.high + other.high};
        }
    }
}

static void apply_sparse_block(const hb_matrix *a, bool transposed, size_t count, const double *in,
                               double *out)
{
    const size_t from = transposed ? a->rows : a->columns, to = transposed ? a->columns : a->rows;
    double *x = g_aligned_alloc0(from + to, sizeof(lanes), sizeof(lanes)), *y = x + from * LANES;
    cblas_domatcopy(CblasRowMajor, CblasTrans, count, from, 1, in, from, x, LANES);
    apply_in_lanes(a, transposed, (lanes *)x, (lanes *)y);
    cblas_domatcopy(CblasRowMajor, CblasTrans, to, count, 1, y, LANES, out, to);
    g_aligned_free(x);
}

bool hb_matrix_suits_blocks(const hb_matrix *a)
{
    return !a->start || hb_matrix_stored(a) > LANES * (a->rows + a->columns);
}

/* Narrows [*first, *end) to the positions at which some vector of the block is not zero, which
 * makes a product with columns of the identity cost no more than a copy. */
static void support(size_t length, size_t count, const double *block, size_t *first, size_t *end)
{
    *first = length;
    *end = 0;
    for (const double *x = block; x < block + count * length; x += length) {
        for (size_t i = 0; i < *first; i++)
            if (x[i] != 0)
                *first = i;
        for (size_t i = length; i > *end; i--)
            if (x[i - 1] != 0)
                *end = i;
    }
    *first = MIN(*first, *end);
}

void hb_matrix_apply(const hb_matrix *a, bool transposed, size_t count, const double *in,
                     double *out)
{
    const size_t from = transposed ? a->rows : a->columns, to = transposed ? a->columns : a->rows;
    if (a->start) {
        size_t j = 0;
        for (; j + 1 < count && hb_matrix_suits_blocks(a); j += LANES)
            apply_sparse_block(a, transposed, MIN(LANES, count - j), in + j * from, out + j * to);
        for (; j < count; j++)
            (transposed ? apply_sparse_transposed : apply_sparse)(a, in + j * from, out + j * to);
        return;
    }
    size_t first, end;
    support(from, count, in, &first, &end);
    const double *part = a->value + first * (transposed ? a->columns : 1);
    if (count == 1 && end > first) /* A matrix product would first copy the matrix. */
        cblas_dgemv(CblasRowMajor, transposed ? CblasTrans : CblasNoTrans,
                    transposed ? end - first : to, transposed ? to : end - first, 1, part,
                    a->columns, in + first, 1, 0, memset(out, 0, to * sizeof *out), 1);
    else
        cblas_dgemm(CblasRowMajor, CblasNoTrans, transposed ? CblasNoTrans : CblasTrans, count, to,
                    end - first, 1, in + first, from, part, a->columns, 0, out, to);
}

double *hb_unit_vectors(size_t size, size_t first, size_t count)
{
    double *block = g_new0(double, (size * count));
    for (size_t j = 0; j < count; j++)
        block[j * size + first + j] = 1;
    return block;
}

/* Classical Gram-Schmidt, applied twice. */
void hb_orthonormalise(size_t size, size_t count, double *block, double tolerance, double *R)
{
    g_autofree double *along = g_new0(double, count);
    memset(R, 0, count * count * sizeof *R);
    for (size_t j = 0; j < count; j++) {
        double *x = block + j * size;
        const double before = cblas_dnrm2(size, x, 1);
        for (int pass = 0; pass < 2 && j > 0; pass++) {
            cblas_dgemv(CblasColMajor, CblasTrans, size, j, 1, block, size, x, 1, 0, along, 1);
            cblas_dgemv(CblasColMajor, CblasNoTrans, size, j, -1, block, size, along, 1, 1, x, 1);
            cblas_daxpy(j, 1, along, 1, R + j * count, 1);
        }
        const double after = cblas_dnrm2(size, x, 1);
        R[j * count + j] = after > tolerance * before ? after : 0;
        cblas_dscal(size, after > tolerance * before ? 1 / after : 0, x, 1);
    }
}

double hb_matrix_entry(const hb_matrix *a, size_t i, size_t j)
{
    const hb_row row = hb_matrix_row(a, i);
    if (!row.index)
        return row.value[j];
    size_t low = 0, high = row.count;
    while (low < high) {
        const size_t middle = (low + high) / 2;
        if ((size_t)row.index[middle] < j)
            low = middle + 1;
        else
            high = middle;
    }
    return low < row.count && (size_t)row.index[low] == j ? row.value[low] : 0;
}

hb_matrix *hb_matrix_pivoted_root(size_t size, double *C)
{
    g_autofree int *order = g_new(int, size);
    g_autofree double *work = g_new(double, 2 * size);
    int rank = 0;
    LAPACKE_dpstrf_work(LAPACK_COL_MAJOR, 'L', size, C, size, order, &rank, -1, work);
    hb_matrix *root = hb_matrix_dense(size, rank);
    for (size_t i = 0; i < size; i++)
        cblas_dcopy(MIN(i + 1, (size_t)rank), C + i, size,
                    root->value + (size_t)(order[i] - 1) * rank, 1);
    return root;
}

hb_status hb_diagonalise(size_t size, double *matrix, double *values, hb_place place, hb_error *err)
{
    /* Beyond this the work space, 1 + 6n + 2n^2, overflows LAPACK's integers without a word. */
    enum { LARGEST = 32766 };
    if (size > LARGEST) {
        hb_reject(err, place, "this needs the eigenvectors of a matrix with %zu rows", size);
        return hb_hint(err, "use at most %d points", LARGEST);
    }
    const int info = LAPACKE_dsyevd(LAPACK_COL_MAJOR, 'V', 'L', size, matrix, size, values);
    if (info == LAPACK_WORK_MEMORY_ERROR)
        return hb_fail(err, place, "out of memory");
    return info ? hb_reject(err, place, "a matrix has entries that are not finite") : HB_OK;
}
