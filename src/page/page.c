#include "page/page.h"

#include "base/version.h"
#include "plot/gnuplot.h"
#include "plot/labels.h"

static const char STYLE[] =
    "body { font: 16px/1.5 system-ui, sans-serif; color: #1c1c1c; background: #fff;\n"
    "  max-width: 52rem; margin: 0 auto; padding: 1rem 1rem 3rem; overflow-wrap: break-word }\n"
    "h1 { font-size: 1.7rem; margin: .5rem 0 } h2 { font-size: 1.2rem; margin: 2rem 0 .5rem }\n"
    ".lead { font-size: 1.1rem }\n"
    ".sound, .doubtful { padding: .1rem 1rem; border-left: .3rem solid }\n"
    ".sound { border-color: #0072b2; background: #edf5fa }\n"
    ".doubtful { border-color: #d55e00; background: #fdf2e9 }\n"
    ".wide { overflow-x: auto } figure { margin: 0 }\n"
    "img { display: block; width: 100% }\n"
    "figcaption, .aside, footer { color: #555; font-size: .9rem } footer { margin-top: 2rem }\n"
    "table { border-collapse: collapse; min-width: 100%; font-size: .85rem;\n"
    "  font-variant-numeric: tabular-nums; white-space: nowrap }\n"
    "th, td { padding: .3rem .4rem; text-align: right; border-bottom: 1px solid #ddd }\n"
    "th:first-child { text-align: left } tbody th { font-weight: normal }\n"
    "thead th { white-space: normal; vertical-align: bottom }\n"
    "ul { padding-left: 1.2rem } dt { color: #555 } dd { margin: 0; min-width: 0 }\n"
    "dl { display: grid; grid-template-columns: max-content 1fr; gap: .2rem 1rem }\n"
    "pre { background: #f5f5f5; padding: 1rem; font-size: .8rem; white-space: pre-wrap }\n"
    "@media print { figure, table { break-inside: avoid } h2 { break-after: avoid } }\n";

void hb_page_add(GString *page, const char *markup, ...)
{
    va_list values;
    va_start(values, markup);
    g_autofree char *escaped = g_markup_vprintf_escaped(markup, values);
    va_end(values);
    g_autofree char *printable = hb_label_printable(escaped);
    g_string_append(page, printable);
}

GString *hb_page_new(const char *title)
{
    GString *page =
        g_string_new("<!DOCTYPE html>\n<html lang=\"en\">\n<head>\n<meta charset=\"utf-8\">\n"
                     "<meta name=\"viewport\" content=\"width=device-width, initial-scale=1\">\n");
    g_string_append_printf(page, "<style>\n%s</style>\n", STYLE);
    hb_page_add(page, "<title>%s – hibis</title>\n</head>\n<body>\n<h1>%s</h1>\n", title, title);
    return page;
}

static void add_drawn(GString *page, const hb_figures *figures)
{
    for (size_t i = 0; i < figures->count; i++) {
        const hb_figure *figure = figures->items[i];
        if (!figure->preview)
            continue;
        g_autofree char *encoded = g_base64_encode(g_bytes_get_data(figure->preview, NULL),
                                                   g_bytes_get_size(figure->preview));
        hb_page_add(page, "<h2>%s</h2>\n<figure>\n<img alt=\"%s\" src=\"data:%s;base64,",
                    figure->title, figure->title, figure->preview_type);
        g_string_append(page, encoded);
        hb_page_add(page, "\">\n<figcaption>%s</figcaption>\n</figure>\n", figure->caption);
    }
}

void hb_page_figures(GString *page, hb_figures *figures, int threads, hb_error *missing)
{
    hb_error fault;
    missing->status = hb_gnuplot_draw(figures, threads, &fault);
    if (missing->status != HB_OK) {
        hb_fail(missing, HB_NOWHERE, HB_NO_FIGURES "%s", fault.cause);
        hb_hint(missing, "%s%srun hibis plot on the result folder", fault.hint,
                *fault.hint ? ", then " : "");
        hb_page_add(page, "<p class=\"aside\">Figures are missing: %s. Try: %s.</p>\n", fault.cause,
                    missing->hint);
    }
    add_drawn(page, figures);
}

void hb_page_hint(GString *page, const char *hint)
{
    if (hint && *hint)
        hb_page_add(page, "<br><span class=\"aside\">Try: %s</span>", hint);
}

void hb_page_table_begin(GString *page, const char *const *columns)
{
    g_string_append(page, "<div class=\"wide\"><table>\n<thead><tr>");
    for (; *columns; columns++)
        hb_page_add(page, "<th>%s</th>", *columns);
    g_string_append(page, "</thead>\n<tbody>");
}

void hb_page_row_begin(GString *page, const char *name)
{
    hb_page_add(page, "\n<tr><th>%s</th>", name);
}

void hb_page_number(GString *page, double value, double uncertainty)
{
    g_autofree char *number = hb_label_number(value, uncertainty);
    hb_page_add(page, "<td>%s</td>", number);
}

void hb_page_table_end(GString *page)
{
    g_string_append(page, "\n</tbody></table></div>\n");
}

hb_status hb_page_write(GString *page, const hb_figures *figures, hb_folder *folder, hb_error *err)
{
    for (size_t i = 0; i < figures->count; i++) {
        const hb_figure *figure = figures->items[i];
        g_autofree char *name = g_strdup_printf("figures/%s.%s", figure->name, figure->format);
        if (figure->picture)
            HB_TRY(hb_folder_write(folder, name, g_bytes_get_data(figure->picture, NULL),
                                   g_bytes_get_size(figure->picture), err));
    }
    g_string_append(page, "<footer>Made by hibis " HB_VERSION ".</footer>\n</body>\n</html>\n");
    return hb_folder_write(folder, "report.html", page->str, page->len, err);
}
