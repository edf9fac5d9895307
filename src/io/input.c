#include "io/input.h"

#include <string.h>

#include "io/cells.h"
#include "io/csv_writer.h"
#include "io/decimal.h"
#include "io/text.h"

hb_input *hb_input_new(const char *name, const char *ending)
{
    g_autofree char *path = g_strconcat(HB_INPUTS "/", name, ending, NULL);
    hb_input *input = g_atomic_rc_box_new0(hb_input);
    input->path = g_intern_string(path);
    return input;
}

hb_input *hb_input_ref(hb_input *input)
{
    return g_atomic_rc_box_acquire(input);
}

static void clear(void *item)
{
    hb_input *input = item;
    hb_matrix_free(input->array);
    hb_frame_clear(&input->table);
    g_free(input->saved);
}

void hb_input_unref(hb_input *input)
{
    g_atomic_rc_box_release_full(input, clear);
}

/* Without a header, whole numbers gain a point, lest "0,1,2" or "0" be taken for one, or "1,5" for
 * one number. */
static void append_number(GString *text, double x, bool headless)
{
    char digits[HB_DECIMAL_ROOM];
    const size_t start = text->len;
    g_string_append_len(text, digits, hb_print_decimal(digits, x) - digits);
    if (headless && !strpbrk(text->str + start, ".eNI"))
        g_string_append(text, ".0");
}

hb_status hb_input_table(const hb_input *input, hb_table **table, hb_error *err)
{
    const hb_matrix *a = input->array;
    const hb_column *c = input->table.columns;
    const hb_place place = {input->path, 0};
    if (a && a->start) {
        hb_reject(err, place, "this is a sparse matrix, but the setting takes a table");
        return hb_hint(err, "supply it as a dense array");
    }
    g_autoptr(hb_table) t = hb_cells_new(input->path);
    t->rows = a ? a->rows : input->table.rows;
    t->columns = a ? a->columns : input->table.count;
    t->stride = t->columns + 1;
    t->mark = '.';
    g_autofree char **names = g_new(char *, t->columns);
    for (size_t j = 0; !a && j < t->columns; j++)
        names[j] = c[j].name;
    hb_cells_name(t, a ? NULL : names);

    g_autoptr(GString) text = g_string_new(NULL);
    uint32_t *index = t->index = g_new(uint32_t, (t->rows * t->stride));
    for (size_t i = 0; i < t->rows; i++) {
        *index++ = i + 1 + t->has_header;
        for (size_t j = 0; j < t->columns; j++) {
            *index++ = text->len;
            if (!a && c[j].texts)
                g_string_append(text, c[j].texts[i]);
            else
                append_number(text, a ? a->value[i * a->columns + j] : c[j].values[i], a);
            g_string_append_c(text, '\0');
        }
        if (text->len > HB_LARGEST_TABLE)
            return hb_reject(err, place, "this table has more cells than can be indexed");
    }
    t->text = g_string_free(g_steal_pointer(&text), FALSE);
    *table = g_steal_pointer(&t);
    return HB_OK;
}

/* As Matrix Market entries if it is sparse, and else as CSV. */
static void append_row(GString *text, const hb_matrix *a, size_t i)
{
    const hb_row row = hb_matrix_row(a, i);
    for (size_t k = 0; k < row.count; k++) {
        if (a->start)
            g_string_append_printf(text, "%zu %zu ", i + 1, hb_row_column(row, k) + 1);
        append_number(text, row.value[k], true);
        g_string_append_c(text, a->start || k + 1 == row.count ? '\n' : ',');
    }
}

static hb_status save_array(const hb_matrix *a, hb_file *file, hb_error *err)
{
    g_autoptr(GString) text = g_string_new(NULL);
    if (a->start)
        g_string_printf(text, "%%%%MatrixMarket matrix coordinate real general\n%zu %zu %zu\n",
                        a->rows, a->columns, hb_matrix_stored(a));
    for (size_t i = 0; i < a->rows; i++) {
        append_row(text, a, i);
        if (text->len >= 1 << 16 || i + 1 == a->rows) {
            HB_TRY(hb_file_write(file, text->str, text->len, err));
            g_string_truncate(text, 0);
        }
    }
    return hb_file_close(file, err);
}

hb_status hb_input_save(const hb_input *input, hb_folder *folder, hb_error *err)
{
    if (input->saved)
        return hb_folder_write(folder, input->path, input->saved, strlen(input->saved), err);
    if (input->array) {
        g_autoptr(hb_file) file = NULL;
        HB_TRY(hb_folder_open(folder, input->path, &file, err));
        return save_array(input->array, file, err);
    }
    g_autofree const char **names = g_new0(const char *, input->table.count + 1);
    for (size_t j = 0; j < input->table.count; j++)
        names[j] = input->table.columns[j].name;
    g_autofree char *header = hb_csv_header(names);
    return hb_csv_write(folder, input->path, header, &input->table, 1, err);
}

hb_status hb_inputs_load(const char *dir, const char *config, GPtrArray *inputs, hb_error *err)
{
    g_autofree char *home = g_build_filename(dir, HB_INPUTS, NULL);
    g_autoptr(GDir) entries = g_dir_open(home, 0, NULL);
    for (const char *name; entries && (name = g_dir_read_name(entries));) {
        g_autofree char *path = g_build_filename(home, name, NULL);
        g_autofree char *quoted = g_strconcat("\"" HB_INPUTS "/", name, "\"", NULL);
        if (!strstr(config, quoted))
            continue;
        hb_input *input = hb_input_new(name, "");
        g_ptr_array_add(inputs, input);
        HB_TRY(hb_text_read(path, HB_LARGEST_TABLE, &input->saved, err));
    }
    return HB_OK;
}
