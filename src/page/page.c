#include "page/page.h"

#include "base/version.h"
#include "plot/gnuplot.h"

#define NO_FIGURES "figures are missing: "

enum { MOST_LISTED = 6 }; /* Further notes or warnings are folded away. */

static const char STYLE[] =
    "body { font: 16px/1.5 system-ui, sans-serif; color: #1c1c1c; background: #fff;\n"
    "  max-width: 52rem; margin: 0 auto; padding: 1rem 1rem 3rem; overflow-wrap: break-word }\n"
    "h1 { font-size: 1.7rem; margin: .5rem 0 } h2 { font-size: 1.2rem; margin: 2rem 0 .5rem }\n"
    ".lead { font-size: 1.1rem }\n"
    ".sound, .doubtful { padding: .1rem 1rem; border-left: .3rem solid }\n"
    ".sound { border-color: #0072b2; background: #edf5fa }\n"
    ".doubtful { border-color: #d55e00; background: #fdf2e9 }\n"
    ".wide { overflow: auto; max-height: 85vh } figure { margin: 0 }\n"
    "img { display: block; width: 100% }\n"
    "figcaption, .aside, footer { color: #555; font-size: .9rem } footer { margin-top: 2rem }\n"
    "table { border-collapse: collapse; min-width: 100%; font-size: .85rem;\n"
    "  font-variant-numeric: tabular-nums; white-space: nowrap }\n"
    "th, td { padding: .3rem .4rem; text-align: right; border-bottom: 1px solid #ddd }\n"
    "th:first-child { text-align: left } tbody th { font-weight: normal }\n"
    "thead th { white-space: normal; vertical-align: bottom; position: sticky; top: 0;\n"
    "  background: #fff }\n"
    "ul { padding-left: 1.2rem } dt { color: #555 } dd { margin: 0; min-width: 0 }\n"
    "dl { display: grid; grid-template-columns: max-content 1fr; gap: .2rem 1rem }\n"
    "pre { background: #f5f5f5; padding: 1rem; font-size: .8rem; white-space: pre-wrap }\n"
    "@media print { figure, table { break-inside: avoid } h2 { break-after: avoid }\n"
    "  .wide { max-height: none } }\n";

void hb_page_add(GString *page, const char *markup, ...)
{
    va_list values;
    va_start(values, markup);
    g_autofree char *escaped = g_markup_vprintf_escaped(markup, values);
    va_end(values);
    g_autofree char *printable = hb_label_printable(escaped);
    g_string_append(page, printable);
}

GString *hb_page_begin(hb_result *result)
{
    for (guint i = result->warnings->len; i-- > 0;)
        if (g_str_has_prefix(g_array_index(result->warnings, hb_warning, i).cause, NO_FIGURES))
            g_array_remove_index(result->warnings, i);
    const char *title = hb_fact_text(result, "name");
    GString *page =
        g_string_new("<!DOCTYPE html>\n<html lang=\"en\">\n<head>\n<meta charset=\"utf-8\">\n"
                     "<meta name=\"viewport\" content=\"width=device-width, initial-scale=1\">\n");
    g_string_append_printf(page, "<style>\n%s</style>\n", STYLE);
    hb_page_add(page, "<title>%s – hibis</title>\n</head>\n<body>\n<h1>%s</h1>\n", title, title);
    return page;
}

/* Item `i` of a list of `count`. `hint` may be NULL. */
static void add_item(GString *page, size_t i, size_t count, const char *text, const char *hint)
{
    if (i == 0)
        g_string_append(page, "<ul>\n");
    if (i == MOST_LISTED)
        hb_page_add(page, "</ul>\n<details><summary>%zu more</summary><ul>\n", count - i);
    hb_page_add(page, "<li>%s", text);
    if (hint && *hint)
        hb_page_add(page, "<br><span class=\"aside\">Try: %s</span>", hint);
    g_string_append(page, "</li>\n");
    if (i + 1 == count)
        g_string_append(page, count > MOST_LISTED ? "</ul></details>\n" : "</ul>\n");
}

void hb_page_verdict(GString *page, const hb_result *result, bool sound, const char *verdict,
                     const char *reason)
{
    hb_page_add(page, "<div class=\"%s\">\n<p><strong>%s</strong> %s</p>\n",
                sound ? "sound" : "doubtful", verdict, reason);
    for (guint i = 0; i < result->warnings->len; i++) {
        const hb_warning *warning = &g_array_index(result->warnings, hb_warning, i);
        add_item(page, i, result->warnings->len, warning->cause, warning->hint);
    }
    g_string_append(page, "</div>\n");
}

void hb_page_figures(GString *page, hb_result *result, hb_figures *figures, int threads)
{
    hb_error fault;
    if (hb_gnuplot_draw(figures, threads, &fault) != HB_OK) {
        g_autofree char *hint = g_strconcat(fault.hint, *fault.hint ? ", then " : "",
                                            "run hibis plot on the result folder", NULL);
        hb_result_warn(result, hint, NO_FIGURES "%s", fault.cause);
        hb_page_add(page, "<p class=\"aside\">Figures are missing: %s. Try: %s.</p>\n", fault.cause,
                    hint);
    }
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

hb_status hb_page_end(GString *page, const hb_result *result, const hb_figures *figures,
                      hb_folder *folder, hb_error *err)
{
    g_string_append(page, result->notes->len ? "<h2>Notes</h2>\n" : "");
    for (guint i = 0; i < result->notes->len; i++)
        add_item(page, i, result->notes->len, result->notes->pdata[i], NULL);
    hb_page_add(page, "<h2>Settings</h2>\n<pre>%s</pre>\n", result->config);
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
