#include "linalg/by_columns.h"

#include <cblas.h>
#include <float.h>

#include "base/golden.h"
#include "base/sparse_algebra.h"

/* A sparse matrix is made so many entries at a time; other columns, so many at a time. */
enum { SLAB = 1 << 23, BATCH = 16, PROBES = 5 };

static size_t rounded_up(size_t count, size_t unit)
{
    return (count + unit - 1) / unit * unit;
}

float *hb_rows_new(size_t rows)
{
    return g_aligned_alloc0(rounded_up(rows, HB_BLOCK), sizeof(float), 64);
}

/* Moves the entries that count to the front. */
static hb_row compress(size_t size, double *values, int *rows)
{
    const double least = fabs(values[cblas_idamax(size, values, 1)]) * FLT_EPSILON / 8;
    size_t count = 0;
    for (size_t i = 0; i < size; i++) {
        if (fabs(values[i]) > least) {
            rows[count] = (int)i;
            values[count++] = values[i];
        }
    }
    return (hb_row){count, rows, values};
}

static size_t items_of(hb_row column, size_t width)
{
    size_t items = 0;
    for (size_t k = 0; k < column.count; k++)
        items += k == 0 || hb_row_column(column, k) / width != hb_row_column(column, k - 1) / width;
    return rounded_up(items, HB_UNROLLED);
}

static bool is_sparse(const hb_operator *op, hb_sparsity *shape)
{
    return hb_operator_sparsity(op, shape) && (!shape->matrix || shape->matrix->start);
}

hb_by_columns_size hb_by_columns_size_of(const hb_operator *op)
{
    g_autofree double *values = g_new(double, op->rows);
    g_autofree int *rows = g_new(int, op->rows);
    double entries = 0, blocks = 0;
    for (int k = 0; k < PROBES; k++) {
        const size_t j = hb_golden_pick(op->columns, 0.45, k);
        g_autofree double *unit = hb_unit_vectors(op->columns, j, 1);
        hb_operator_apply(op, false, 1, unit, values);
        const hb_row column = compress(op->rows, values, rows);
        entries += (double)items_of(column, 1) * op->columns / PROBES;
        blocks += (double)items_of(column, HB_BLOCK) * op->columns / PROBES;
    }
    hb_sparsity shape;
    const bool wide = 2 * blocks <= entries, sparse = is_sparse(op, &shape);
    const double kept = !wide ? 8 * entries : 4.0 * (HB_BLOCK + 1) * blocks;
    const bool shifts = sparse && shape.points > 1 && !shape.irregular;
    return (hb_by_columns_size){
        wide ? HB_BLOCK : 1, wide ? blocks : entries,
        sparse ? entries * (6e-8 + 2e-8 * shifts * entries / SLAB)
               : op->columns * (op->cost / HB_OPERATIONS_A_SECOND + 2e-9 * op->rows),
        (shifts ? 0 : kept) + sparse * (shifts ? 50 * fmin(entries, SLAB) : 36 * entries)};
}

/* Items that pad a column repeat its last row, with zeros. */
static void set_column(hb_by_columns *columns, size_t j, hb_row column)
{
    const size_t width = columns->width, count = items_of(column, width);
    const size_t bytes = count * (width * sizeof(float) + sizeof(int));
    float *values = g_malloc0(bytes + 1);
    int *rows = (int *)(values + count * width);
    const double largest =
        column.count ? fabs(column.value[cblas_idamax(column.count, column.value, 1)]) : 0;
    hb_column_of *c = &columns->of[j];
    *c = (hb_column_of){.first = column.count ? (int)(hb_row_column(column, 0) / width * width) : 0,
                        .count = (int)count,
                        .scale = largest > 0 ? largest : 1};
    size_t item = 0;
    for (size_t k = 0; k < column.count; k++) {
        const size_t row = hb_row_column(column, k) - c->first;
        item += (int)(row / width * width) != rows[item];
        rows[item] = (int)(row / width * width);
        const double value = values[item * width + row % width] =
            (float)(column.value[k] / c->scale);
        c->squares += value * value;
        c->sum += fabs(value);
    }
    while (++item < count)
        rows[item] = rows[item - 1];
    g_autoptr(GBytes) pattern = g_bytes_new_take(values, bytes);
    GBytes *shared = g_hash_table_lookup(columns->patterns, pattern);
    if (!shared)
        g_hash_table_add(columns->patterns, shared = g_bytes_ref(pattern));
    c->values = g_bytes_get_data(shared, NULL);
    columns->longest = MAX(columns->longest, count * width);
}

static void set_from_matrix(hb_by_columns *columns, const hb_operator *op, size_t first,
                            size_t count)
{
    g_autofree hb_entry *marks = g_new(hb_entry, count);
    for (size_t j = 0; j < count; j++)
        marks[j] = (hb_entry){(int)(first + j), 0, 1};
    g_autoptr(hb_matrix) needed = hb_matrix_sparse(op->columns, 1, count, marks),
                         by_rows = hb_operator_to_sparse(op, needed),
                         by_columns = hb_matrix_transposed(by_rows);
    for (size_t j = first; j < first + count; j++)
        set_column(columns, j, hb_matrix_row(by_columns, j));
}

static void set_from_images(hb_by_columns *columns, const hb_operator *op, size_t first,
                            size_t count)
{
    g_autofree double *units = hb_unit_vectors(op->columns, first, count),
                      *images = g_new(double, count * op->rows);
    g_autofree int *rows = g_new(int, op->rows);
    hb_operator_apply(op, false, count, units, images);
    for (size_t j = 0; j < count; j++)
        set_column(columns, first + j, compress(op->rows, images + j * op->rows, rows));
}

hb_status hb_by_columns_new(const hb_operator *op, hb_stage stage, hb_by_columns **created,
                            hb_error *err)
{
    hb_by_columns *columns = *created = g_atomic_rc_box_new(hb_by_columns);
    *columns = (hb_by_columns){
        op->rows, op->columns, hb_by_columns_size_of(op).width,
        .of = g_new(hb_column_of, op->columns),
        g_hash_table_new_full(g_bytes_hash, g_bytes_equal, (GDestroyNotify)g_bytes_unref, NULL)};
    hb_sparsity shape;
    const bool sparse = is_sparse(op, &shape);
    const size_t step = !sparse           ? BATCH
                        : shape.irregular ? op->columns
                                          : 1 + (size_t)(SLAB / shape.points);
    for (size_t first = 0; first < op->columns; first += step) {
        HB_TRY(hb_stage_check(stage, err));
        (sparse ? set_from_matrix : set_from_images)(columns, op, first,
                                                     MIN(step, op->columns - first));
    }
    return HB_OK;
}

hb_by_columns *hb_by_columns_keep(const hb_by_columns *columns)
{
    return g_atomic_rc_box_acquire((hb_by_columns *)columns);
}

static void clear(void *self)
{
    hb_by_columns *columns = self;
    g_free(columns->of);
    g_hash_table_unref(columns->patterns);
}

void hb_by_columns_release(hb_by_columns *columns)
{
    if (columns)
        g_atomic_rc_box_release_full(columns, clear);
}
