#include "plot/plot.h"

#include <math.h>
#include <string.h>

#include "base/embedded.h"
#include "io/decimal.h"
#include "plot/labels.h"

typedef struct {
    double left, right, below;
} margins;

/* In inches: the room around a panel, the tallest panel, and the type's measures. */
static const margins WITH_AXES = {0.76, 0.26, 0.42}, BARE = {0.1, 0.1, 0.12};
static const double ABOVE = 0.24, COLOUR_BAR = 0.3;
static const double TALLEST = 3.4, CHARACTER = 0.072, LINE = 0.135;
enum { LONGEST_TEXT = 48, PRINT_DOTS_AN_INCH = 300 };

/* Clears the last panel's settings, data and variables, whose names begin in lower case. In
 * gnuplot 6, `reset session` would end the multiplot too. */
static const char FORGET[] =
    "reset\nundefine $* a* b* c* d* e* f* g* h* i* j* k* l* m* n* o* p* q* r* s* t* u* v* w* x* y* "
    "z*\n";

typedef struct {
    double left, top, width, height; /* Inches from the figure's top left corner. */
    GString *commands;
} panel;

struct hb_canvas {
    GArray *panels;
    GString *commands, *raster; /* Of the panel in the making. */
    hb_layout layout;
    margins room;
    int column;
    double height;
};

static const char *script_named(const char *name)
{
    static const hb_embedded scripts[] = {
#include "plots.inc"
    };
    g_autofree char *file = g_strconcat(name, ".gp", NULL);
    for (size_t i = 0; i < G_N_ELEMENTS(scripts); i++)
        if (g_str_equal(scripts[i].name, file))
            return scripts[i].bytes;
    g_assert_not_reached();
}

static void free_figure(hb_figure *figure)
{
    struct hb_canvas *canvas = figure->canvas;
    for (size_t i = 0; i < canvas->panels->len; i++)
        g_string_free(g_array_index(canvas->panels, panel, i).commands, TRUE);
    g_array_unref(canvas->panels);
    g_string_free(canvas->commands, TRUE);
    g_string_free(canvas->raster, TRUE);
    g_free(canvas);
    g_free(figure->name);
    g_free(figure->title);
    g_free(figure->caption);
    g_bytes_unref(figure->picture);
    g_bytes_unref(figure->preview);
    g_free(figure);
}

void hb_figures_clear(hb_figures *figures)
{
    for (size_t i = 0; i < figures->count; i++)
        free_figure(figures->items[i]);
    g_free(figures->items);
    *figures = (hb_figures){0};
}

hb_figure *hb_figure_add(hb_figures *figures, const char *name, const char *title,
                         const char *caption, ...)
{
    hb_figure *figure = g_new0(hb_figure, 1);
    figure->name = g_strdup(name);
    figure->title = g_strdup(title);
    figure->format = figures->format;
    va_list values;
    va_start(values, caption);
    figure->caption = g_strdup_vprintf(caption, values);
    va_end(values);
    figure->canvas = g_new(struct hb_canvas, 1);
    *figure->canvas = (struct hb_canvas){.panels = g_array_new(FALSE, FALSE, sizeof(panel)),
                                         .commands = g_string_new(NULL),
                                         .raster = g_string_new(NULL),
                                         .layout = {.columns = 1, .aspect = 0.4},
                                         .room = WITH_AXES};
    figures->items = g_renew(hb_figure *, figures->items, figures->count + 1);
    figures->items[figures->count++] = figure;
    return figure;
}

void hb_figure_layout(hb_figure *figure, hb_layout layout)
{
    figure->canvas->layout = layout;
    figure->canvas->room = WITH_AXES;
    figure->canvas->column = 0;
}

void hb_figure_layout_bare(hb_figure *figure, hb_layout layout)
{
    hb_figure_layout(figure, layout);
    figure->canvas->room = BARE;
}

hb_point hb_figure_panel_size(const hb_figure *figure)
{
    const hb_layout *layout = &figure->canvas->layout;
    const margins room = figure->canvas->room;
    const double width = fmin(HB_FIGURE_WIDTH / layout->columns - room.left - room.right,
                              (layout->large ? HB_FIGURE_WIDTH : TALLEST) / layout->aspect);
    return (hb_point){.x = width, .y = width * layout->aspect};
}

/* Quotes a text with every byte in octal, so that gnuplot can take none of it for a command. */
static void append_quoted(GString *commands, const char *text, long longest, const char *ending)
{
    g_autofree char *printable = g_strdelimit(hb_label_printable(text), "\n", ' ');
    g_autoptr(GString) shown = g_string_new(printable);
    if (g_utf8_strlen(printable, -1) > longest) {
        g_string_truncate(shown, g_utf8_offset_to_pointer(printable, longest) - printable);
        g_string_append(shown, "…");
    }
    /* The SVG terminal passes "&#x" and "]]>" through; an invisible joiner breaks them up. */
    g_string_replace(shown, "&#x", "&\u2060#x", 0);
    g_string_replace(shown, "]]>", "]]\u2060>", 0);
    g_string_append(shown, ending);
    g_string_append_c(commands, '"');
    for (size_t i = 0; i < shown->len; i++)
        g_string_append_printf(commands, "\\%03o", (unsigned char)shown->str[i]);
    g_string_append_c(commands, '"');
}

double hb_figure_resolution(const hb_figure *figure)
{
    return g_str_equal(figure->format, "png") ? HB_PIXELS_AN_INCH : PRINT_DOTS_AN_INCH;
}

void hb_figure_axis(hb_figure *figure, const char *name, const hb_axis *axis)
{
    GString *commands = figure->canvas->commands;
    const hb_point size = hb_figure_panel_size(figure);
    const bool along = !g_str_equal(name, "y");
    const hb_ticks ticks = hb_axis_ticks(axis, along ? size.x / CHARACTER : size.y / LINE, along);
    g_string_append_printf(commands, "set %srange [%.17e:%.17e]\n", name, axis->lower, axis->upper);
    if (axis->log)
        g_string_append_printf(commands, "set logscale %s\n", name);
    g_string_append_printf(commands, "%s_label = ", name);
    const margins room = figure->canvas->room;
    const double label_room = along ? size.x + room.left + room.right : size.y + ABOVE + room.below;
    append_quoted(commands, axis->label, lround(label_room / CHARACTER), ticks.scale);
    g_string_append_printf(commands, "\nset %stics (", name);
    long longest = 0;
    for (int i = 0; i < ticks.count; i++) {
        g_string_append_printf(commands, "%s'%s' %.17e", i ? ", " : "", ticks.text[i],
                               ticks.value[i]);
        longest = MAX(longest, g_utf8_strlen(ticks.text[i], -1));
    }
    g_string_append_printf(commands, ")\n%s_tick_width = %f\n", name, longest * CHARACTER);
}

void hb_figure_number(hb_figure *figure, const char *name, double value)
{
    g_string_append_printf(figure->canvas->commands, "%s = %.17e\n", name, value);
}

void hb_figure_whole(hb_figure *figure, const char *name, long value)
{
    g_string_append_printf(figure->canvas->commands, "%s = %ld\n", name, value);
}

void hb_figure_text(hb_figure *figure, const char *name, const char *text)
{
    GString *commands = figure->canvas->commands;
    g_string_append_printf(commands, "%s = ", name);
    append_quoted(commands, text, LONGEST_TEXT, "");
    g_string_append_c(commands, '\n');
}

/* gnuplot takes a tick's text for a format, so each % is doubled. */
void hb_figure_tick(hb_figure *figure, size_t number, const char *text)
{
    g_autoptr(GString) quoted = g_string_new(NULL);
    append_quoted(quoted, text, LONGEST_TEXT, "");
    g_string_replace(quoted, "\\045", "%%", 0);
    g_string_append_printf(figure->canvas->commands, "tick%zu = %s\n", number, quoted->str);
}

void hb_figure_block(hb_figure *figure, const char *name, GArray *points)
{
    GString *commands = figure->canvas->commands;
    if (points->len) {
        g_string_append_printf(commands, "$%s << END\n", name);
        for (size_t i = 0; i < points->len; i++) {
            const hb_point p = g_array_index(points, hb_point, i);
            const double numbers[] = {p.x, p.y, p.z};
            char line[3 * (HB_DECIMAL_ROOM + 1)], *end = line;
            for (int k = 0; k < 3 && !isnan(p.x); k++)
                end = mempcpy(hb_print_decimal(end, numbers[k]), " ", 1);
            g_string_append_c(g_string_append_len(commands, line, end - line), '\n');
        }
        g_string_append(commands, "END\n");
    }
    g_array_unref(points);
}

void hb_figure_image(hb_figure *figure, const double *values, hb_cells x, hb_cells y)
{
    const double dx = (x.upper - x.lower) / x.count, dy = (y.upper - y.lower) / y.count;
    g_string_append_printf(figure->canvas->commands,
                           "raster = \"'-' binary array=(%zu,%zu) format='%%double' "
                           "origin=(%.17e,%.17e) dx=%.17e dy=%.17e\"\n",
                           x.count, y.count, x.lower + dx / 2, y.lower + dy / 2, dx, dy);
    g_string_append_len(figure->canvas->raster, (const char *)values,
                        x.count * y.count * sizeof(double));
}

void hb_figure_raster(hb_figure *figure, hb_series series, hb_cells x, hb_cells y)
{
    g_autofree double *values = hb_thin_raster(series, x, y);
    hb_figure_image(figure, values, x, y);
}

void hb_figure_panel(hb_figure *figure, const char *script)
{
    struct hb_canvas *canvas = figure->canvas;
    const hb_layout *layout = &canvas->layout;
    const hb_point size = hb_figure_panel_size(figure);
    const margins room = canvas->room;
    if (canvas->column == 0)
        canvas->height += ABOVE + (layout->colour_bar ? COLOUR_BAR : 0) + size.y + room.below;
    const double middle = (canvas->column + 0.5) * HB_FIGURE_WIDTH / layout->columns;
    canvas->column = (canvas->column + 1) % layout->columns;

    g_string_append(canvas->commands, script_named("style"));
    g_string_append(canvas->commands, script_named(script));
    g_string_append_len(canvas->commands, canvas->raster->str, canvas->raster->len);
    const panel ended = {middle + (room.left - room.right - size.x) / 2,
                         canvas->height - room.below - size.y, size.x, size.y, canvas->commands};
    g_array_append_val(canvas->panels, ended);
    canvas->commands = g_string_new(NULL);
    g_string_truncate(canvas->raster, 0);
}

double hb_figure_height(const hb_figure *figure)
{
    return figure->canvas->height;
}

void hb_figure_commands(const hb_figure *figure, GString *commands)
{
    const struct hb_canvas *canvas = figure->canvas;
    g_string_append(commands, "set multiplot\n");
    for (size_t i = 0; i < canvas->panels->len; i++) {
        const panel *p = &g_array_index(canvas->panels, panel, i);
        g_string_append(commands, FORGET);
        g_string_append_printf(
            commands,
            "panel_left = %f; panel_right = %f; panel_top = %f; panel_bottom = %f\n"
            "inch_across = %f; inch_up = %f\n",
            p->left / HB_FIGURE_WIDTH, (p->left + p->width) / HB_FIGURE_WIDTH,
            1 - p->top / canvas->height, 1 - (p->top + p->height) / canvas->height,
            1 / HB_FIGURE_WIDTH, 1 / canvas->height);
        g_string_append_len(commands, p->commands->str, p->commands->len);
    }
    g_string_append(commands, "unset multiplot\n");
}
