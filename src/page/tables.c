#include "page/tables.h"

#include <math.h>
#include <string.h>

#include "page/page.h"

enum { LONGEST_NAME = 32, MOST_ROWS = 30 };

static void add_markup(GString *page, const GPtrArray *cells, size_t columns)
{
    g_string_append(page, "<div class=\"wide\"><table>\n<thead>");
    for (guint i = 0; i < cells->len; i++) {
        if (i % columns == 0)
            g_string_append(page, i == columns ? "</thead>\n<tbody>\n<tr>" : i ? "\n<tr>" : "<tr>");
        hb_page_add(page, i < columns || i % columns == 0 ? "<th>%s</th>" : "<td>%s</td>",
                    (const char *)cells->pdata[i]);
    }
    g_string_append(page, "\n</tbody></table></div>\n");
}

static void add_columns(GString *text, const GPtrArray *cells, size_t columns, size_t left)
{
    g_auto(GStrv) plain = g_new0(char *, cells->len + 1);
    g_autofree long *widths = g_new0(long, columns);
    for (guint i = 0; i < cells->len; i++) {
        g_autofree char *cell = g_strdelimit(hb_label_printable(cells->pdata[i]), "\n", ' ');
        plain[i] = i % columns < left ? g_steal_pointer(&cell) : hb_label_plain(cell);
        widths[i % columns] = MAX(widths[i % columns], g_utf8_strlen(plain[i], -1));
    }
    for (guint i = 0; i < cells->len; i++) {
        const int padding = widths[i % columns] - g_utf8_strlen(plain[i], -1);
        const bool to_left = i % columns < left;
        g_string_append_printf(text, "%s%*s%s%*s", i % columns ? "  " : "\n", to_left ? 0 : padding,
                               "", plain[i], to_left ? padding : 0, "");
    }
    g_string_append_c(text, '\n');
}

void hb_show_table(GString *text, hb_medium medium, const GPtrArray *cells, size_t columns,
                   size_t left)
{
    if (cells->len > columns && medium == HB_PAGE)
        add_markup(text, cells, columns);
    else if (cells->len > columns)
        add_columns(text, cells, columns, left);
}

void hb_show_fact(GString *text, hb_medium medium, int width, const char *name, const char *format,
                  ...)
{
    va_list values;
    va_start(values, format);
    g_autofree char *said = g_strdup_vprintf(format, values);
    va_end(values);
    g_autofree char *plain = hb_label_plain(said);
    if (medium == HB_PAGE)
        hb_page_add(text, "<dt>%s</dt><dd>%s</dd>\n", name, said);
    else
        g_string_append_printf(text, "%-*s%s%s\n", width, name, width ? "" : ": ", plain);
}

char *hb_cell_of_number(double value, hb_digits digits, double sd)
{
    if (digits == HB_TO_SD)
        return hb_label_number(value, sd);
    const bool small = fabs(value) < 1e9;
    if (digits == HB_FIVE_DIGITS && !(small && value == round(value)))
        return hb_label_number(value, 1e-3 * fabs(value));
    if (digits == HB_THREE_DIGITS || !small)
        return hb_label_number(value, 0);
    static const int decimals[] = {[HB_ONE_DECIMAL] = 1, [HB_THREE_DECIMALS] = 3};
    return g_strdup_printf("%s%.*f", value < 0 ? "−" : "", decimals[digits], fabs(value));
}

char *hb_cell_of(const json_t *value, hb_digits digits, double sd)
{
    if (json_is_string(value))
        return g_strdup(json_string_value(value));
    if (json_is_boolean(value))
        return g_strdup(json_is_true(value) ? "yes" : "no");
    return hb_cell_of_number(json_is_number(value) ? json_number_value(value) : NAN,
                             json_is_integer(value) ? HB_NO_DECIMALS : digits, sd);
}

/* Keys of records, in the order of their columns. Any other key follows, under its own name. */
static const struct statistic {
    const char *key;
    const char *headings[2]; /* In each medium; NULL to leave it out. */
    hb_digits digits;
} statistics[] = {
    {"source", {"taken as", "taken as"}, HB_THREE_DIGITS},
    {"measure", {"measures", "measures"}, HB_THREE_DIGITS},
    {"mean", {"mean", "mean"}, HB_TO_SD},
    {"sd", {"sd", "sd"}, HB_THREE_DIGITS},
    {"q05", {"5%", "5%"}, HB_TO_SD},
    {"q50", {"50%", "50%"}, HB_TO_SD},
    {"q95", {"95%", "95%"}, HB_TO_SD},
    {"lower", {"lower", "lower"}, HB_TO_SD},
    {"upper", {"upper", "upper"}, HB_TO_SD},
    {"mcse_mean", {"MCSE"}, HB_THREE_DIGITS},
    {"ess_bulk", {"bulk ESS", "ESS"}, HB_NO_DECIMALS},
    {"ess_tail", {"tail ESS"}, HB_NO_DECIMALS},
    {"rhat", {"R-hat", "R-hat"}, HB_THREE_DECIMALS},
    {"truth", {"truth", "truth"}, HB_TO_SD},
    {.key = "lag1"},
    {.key = "lag20"},
    {.key = "learned"},
    {.key = "prior"},
    {.key = "lines"},
};

static GArray *columns_of(json_t *records, hb_medium medium)
{
    g_autoptr(json_t) keys = json_object();
    const char *key;
    json_t *value;
    json_object_foreach (records, key, value)
        json_object_update_missing(keys, value);
    GArray *columns = g_array_new(FALSE, FALSE, sizeof(struct statistic));
    for (size_t s = 0; s < G_N_ELEMENTS(statistics); s++)
        if (json_object_del(keys, statistics[s].key) == 0 && statistics[s].headings[medium])
            g_array_append_val(columns, statistics[s]);
    json_object_foreach (keys, key, value) {
        const char *name = g_intern_string(key);
        g_array_append_vals(columns, &(struct statistic){name, {name, name}, HB_THREE_DIGITS}, 1);
    }
    return columns;
}

static char *heading_of(const struct statistic *s, hb_medium medium, double credibility)
{
    const int side = g_str_equal(s->key, "upper") - g_str_equal(s->key, "lower");
    return side ? g_strdup_printf("%g%%", 50 * (1 + side * credibility))
                : g_strdup(s->headings[medium]);
}

/* A terminal has one column for the ESS: the smaller. */
static char *cell_of(const struct statistic *s, hb_medium medium, const json_t *record)
{
    if (medium == HB_TERMINAL && g_str_equal(s->key, "ess_bulk"))
        return hb_cell_of_number(
            fmin(hb_json_number(record, "ess_bulk"), hb_json_number(record, "ess_tail")), s->digits,
            0);
    return hb_cell_of(json_object_get(record, s->key), s->digits, hb_json_number(record, "sd"));
}

static char *row_name(const char *name, hb_medium medium)
{
    if (medium == HB_PAGE || g_utf8_strlen(name, -1) <= LONGEST_NAME)
        return g_strdup(name);
    g_autofree char *start = g_utf8_substring(name, 0, LONGEST_NAME - 3);
    return g_strconcat(start, "...", NULL);
}

static void show_records(GString *text, hb_medium medium, const hb_result *result, const char *key)
{
    json_t *records = json_object_get(result->facts, key), *record;
    g_autoptr(GArray) columns = columns_of(records, medium);
    const struct statistic *of = (struct statistic *)columns->data;
    const bool sampled = g_str_equal(key, "parameters");
    const bool plural = g_strv_contains(
        (const char *[]){"parameters", "coefficients", "hyperparameters", "checks", NULL}, key);
    g_autoptr(GPtrArray) cells = g_ptr_array_new_with_free_func(g_free);
    g_ptr_array_add(cells, g_strndup(key, strlen(key) - plural));
    for (guint j = 0; j < columns->len; j++)
        g_ptr_array_add(cells, heading_of(&of[j], medium, hb_fact(result, "credibility")));
    size_t rows = 0;
    const char *name;
    json_object_foreach (records, name, record) {
        if (medium == HB_TERMINAL && rows++ >= MOST_ROWS)
            continue;
        g_ptr_array_add(cells, sampled && medium == HB_PAGE ? hb_label_parameter(name)
                                                            : row_name(name, medium));
        for (guint j = 0; j < columns->len; j++)
            g_ptr_array_add(cells, cell_of(&of[j], medium, record));
    }
    hb_show_table(
        text, medium, cells, columns->len + 1,
        1 + (columns->len && json_is_string(json_object_get(
                                 json_object_iter_value(json_object_iter(records)), of->key))));
    if (rows > MOST_ROWS)
        g_string_append_printf(text, "and %zu more, in the result's folder\n", rows - MOST_ROWS);
    if (sampled && medium == HB_PAGE)
        g_string_append(text,
                        "<p class=\"aside\">MCSE is the Monte Carlo error of the mean. ESS is the "
                        "number of independent draws that the chains are worth. R-hat compares "
                        "the halves of all chains, and is 1 when they agree.</p>\n");
}

void hb_show_records(GString *text, hb_medium medium, const hb_result *result, const char *except)
{
    const char *key;
    json_t *fact;
    json_object_foreach (result->facts, key, fact)
        if (json_is_object(json_object_iter_value(json_object_iter(fact))) &&
            g_strcmp0(key, except) != 0)
            show_records(text, medium, result, key);
}
