#include "sweep/csv.h"

#include <math.h>

#include "io/csv_writer.h"
#include "io/decimal.h"
#include "sweep/columns.h"

static char *header(const hb_sweep_results *results)
{
    g_autoptr(GStrvBuilder) builder = g_strv_builder_new();
    g_strv_builder_add(builder, "case");
    for (const hb_label *label = results->sweep->cases[0].labels; label->key; label++)
        g_strv_builder_add(builder, label->key);
    g_strv_builder_add(builder, hb_sweep_row_heading(results));
    for (const hb_sweep_column *column = hb_sweep_columns(results); column->name; column++)
        g_strv_builder_add(builder, column->name);
    if (!results->of_designs)
        g_strv_builder_add_many(builder, "method", "backend", NULL);
    g_strv_builder_add(builder, "status");
    g_auto(GStrv) names = g_strv_builder_end(builder);
    return hb_csv_header((const char *const *)names);
}

static void add_text(GString *text, const char *cell)
{
    g_string_append_c(text, ',');
    if (cell && *cell)
        hb_csv_append_text(text, cell);
}

static void add_row(GString *text, const hb_sweep_results *results, const hb_sweep_row *row)
{
    hb_csv_append_text(text, row->of->folder);
    for (const hb_label *label = row->of->labels; label->key; label++)
        if (isnan(label->number))
            add_text(text, label->text);
        else
            g_string_append_printf(text, ",%s", label->text);
    add_text(text, row->parameter ? row->parameter->name : NULL);
    for (const hb_sweep_column *column = hb_sweep_columns(results); column->name; column++) {
        const double value = hb_sweep_value(column, row);
        char digits[HB_DECIMAL_ROOM];
        g_string_append_c(text, ',');
        if (!isnan(value))
            g_string_append_len(text, digits, hb_print_decimal(digits, value) - digits);
    }
    if (!results->of_designs) {
        add_text(text, row->result ? row->result->method : NULL);
        add_text(text, row->result ? row->result->backend : NULL);
    }
    g_string_append(text, row->result ? ",done\n" : ",failed\n");
}

hb_status hb_sweep_csv_write(const hb_sweep_results *results, hb_folder *folder, hb_error *err)
{
    g_autofree char *names = header(results);
    g_autoptr(GString) text = g_string_new(names);
    for (size_t i = 0; i < results->row_count; i++)
        add_row(text, results, &results->rows[i]);
    return hb_folder_seal(folder, HB_SWEEP_TABLE, text->str, text->len, err);
}
