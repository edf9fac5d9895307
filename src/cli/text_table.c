#include "cli/text_table.h"

#include <math.h>
#include <stdbool.h>

#include "plot/labels.h"

enum { LONGEST_NAME = 24 };

char *hb_cell_plain(const char *typeset)
{
    g_autofree char *unraised = g_utf8_normalize(typeset, -1, G_NORMALIZE_NFKC);
    GString *text = g_string_new(unraised);
    static const char *const plain[][2] = {{"×10", "e"}, {"−", "-"}, {"–", "-"}, {"∞", "inf"}};
    for (size_t i = 0; i < G_N_ELEMENTS(plain); i++)
        g_string_replace(text, plain[i][0], plain[i][1], 0);
    return g_string_free(text, FALSE);
}

char *hb_cell_number(double value, double uncertainty)
{
    g_autofree char *typeset = hb_label_number(value, uncertainty);
    return hb_cell_plain(typeset);
}

char *hb_cell_fixed(double value, int decimals)
{
    if (isfinite(value) && value < 1e9)
        return g_strdup_printf("%.*f", decimals, value);
    return hb_cell_number(value, 0);
}

char *hb_cell_text(const char *name)
{
    g_autofree char *text = g_strdelimit(hb_label_printable(name), "\n", ' ');
    if (g_utf8_strlen(text, -1) <= LONGEST_NAME)
        return g_steal_pointer(&text);
    *g_utf8_offset_to_pointer(text, LONGEST_NAME - 3) = '\0';
    return g_strconcat(text, "...", NULL);
}

void hb_print_cells(const GPtrArray *cells, size_t columns, size_t left, FILE *out)
{
    g_autofree long *widths = g_new0(long, columns);
    for (guint i = 0; i < cells->len; i++)
        widths[i % columns] = MAX(widths[i % columns], g_utf8_strlen(cells->pdata[i], -1));
    for (guint i = 0; i < cells->len; i++) {
        const char *cell = cells->pdata[i];
        const int padding = widths[i % columns] - g_utf8_strlen(cell, -1);
        const bool to_left = i % columns < left;
        fprintf(out, "%s%*s%s%*s", i % columns ? "  " : "\n", to_left ? 0 : padding, "", cell,
                to_left ? padding : 0, "");
    }
    fputc('\n', out);
}

void hb_list_unused(const char *const *keys)
{
    for (size_t i = 0; keys[i]; i++)
        printf("%-10s %s\n", i ? "" : "not used", keys[i]);
}
