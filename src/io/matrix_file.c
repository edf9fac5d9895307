#include "io/matrix_file.h"

#include <math.h>

#include "io/cells.h"
#include "io/matrix_market.h"
#include "io/number.h"
#include "io/sample.h"
#include "io/text.h"

static bool starts_with_words(const hb_table *table)
{
    for (size_t i = 0; i < table->rows; i++)
        if (hb_cell_kind_of(hb_cells_text(table, i, 0)) != HB_CELL_WORD)
            return false;
    return true;
}

/* An empty corner, and numbers that rise along the first row and down the first column: how
 * pandas writes a matrix whose labels are coordinates. */
static bool has_rising_labels(const hb_table *t)
{
    if (t->has_header || t->rows < 2 || t->columns < 2 || *hb_cells_text(t, 0, 0))
        return false;
    for (int down = 0; down < 2; down++) {
        double last = -INFINITY, label;
        for (size_t k = 1; k < (down ? t->rows : t->columns); k++, last = label)
            if (!hb_number_read(hb_cells_text(t, down ? k : 0, down ? 0 : k), t->mark, &label) ||
                label <= last)
                return false;
    }
    return true;
}

static hb_status table_to_matrix(const hb_table *t, hb_matrix **matrix, hb_error *err)
{
    const bool corner = has_rising_labels(t);
    const size_t top = corner || (t->columns > 2 && hb_cells_start_with_numbering(t));
    const size_t left = t->columns > 1 && (corner || t->has_row_names || starts_with_words(t));
    g_autoptr(hb_matrix) a = hb_matrix_dense(t->rows - top, t->columns - left);
    double *entry = a->value;
    for (size_t i = top; i < t->rows; i++) {
        for (size_t j = left; j < t->columns; j++, entry++) {
            HB_TRY(hb_cells_number(t, i, j, entry, NULL, err));
            if (isnan(*entry)) {
                hb_cells_reject(t, i, j, "is a missing entry, which a matrix cannot have", err);
                return hb_hint(err, "write 0 if that is what it stands for");
            }
        }
    }
    *matrix = g_steal_pointer(&a);
    return HB_OK;
}

static hb_status parse_as_stored(const char *path, char *given, hb_decimal decimal,
                                 hb_matrix **matrix, hb_error *err)
{
    g_autofree char *text = given;
    if (hb_market_has_banner(text))
        return hb_market_parse(path, text, matrix, err);
    /* As a table, its triplets would be three columns. */
    if (*text && (g_str_has_suffix(path, ".mtx") || g_str_has_suffix(path, ".mtx.gz"))) {
        hb_reject(err, (hb_place){path, 1}, "this .mtx file lacks the Matrix Market banner");
        return hb_hint(err, "start it with a line such as "
                            "%%%%MatrixMarket matrix coordinate real general");
    }
    g_autoptr(hb_table) table = NULL;
    HB_TRY(hb_cells_parse(path, g_steal_pointer(&text), decimal, &table, err));
    return table_to_matrix(table, matrix, err);
}

static bool is_mostly_zero(const hb_matrix *a)
{
    size_t nonzero = 0;
    for (size_t k = 0, stored = hb_matrix_stored(a); k < stored; k++)
        nonzero += a->value[k] != 0;
    return 10 * nonzero < a->rows * a->columns;
}

hb_status hb_matrix_read(const char *path, hb_decimal decimal, hb_matrix **matrix, hb_error *err)
{
    char *text = NULL;
    HB_TRY(hb_text_read(path, HB_LARGEST_TABLE, &text, err));
    return hb_matrix_parse(path, text, decimal, matrix, err);
}

hb_status hb_matrix_parse(const char *path, char *text, hb_decimal decimal, hb_matrix **matrix,
                          hb_error *err)
{
    g_autoptr(hb_matrix) a = NULL;
    HB_TRY(parse_as_stored(path, text, decimal, &a, err));
    g_assert(a);
    if (is_mostly_zero(a))
        *matrix = hb_matrix_to_sparse(a);
    else
        *matrix = a->start ? hb_matrix_to_dense(a) : g_steal_pointer(&a);
    return HB_OK;
}

hb_status hb_input_matrix(const hb_input *input, hb_matrix **matrix, hb_error *err)
{
    const hb_matrix *a = input->array;
    g_autoptr(hb_matrix) cells = NULL;
    if (!a) {
        g_autoptr(hb_table) table = NULL;
        HB_TRY(hb_input_table(input, &table, err));
        HB_TRY(table_to_matrix(table, &cells, err));
        a = cells;
    }
    g_assert(a);
    for (size_t i = 0; i < a->rows; i++) {
        const hb_row row = hb_matrix_row(a, i);
        for (size_t k = 0; k < row.count; k++)
            if (!isfinite(row.value[k]))
                return hb_reject(err, (hb_place){input->path, 0},
                                 "row %zu, column %zu is %g, but a matrix needs finite numbers",
                                 i + 1, hb_row_column(row, k) + 1, row.value[k]);
    }
    *matrix = is_mostly_zero(a) ? hb_matrix_to_sparse(a) : hb_matrix_to_dense(a);
    return HB_OK;
}
