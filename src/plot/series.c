#include "plot/series.h"

#include <math.h>

static void set_looks(hb_figure *figure, const hb_series_key *key)
{
    g_autoptr(GString) colours = g_string_new(NULL), styles = g_string_new(NULL);
    for (size_t i = 0; i < key->count; i++) {
        g_string_append_printf(colours, "%zu ", key->of[i].colour + 1);
        g_string_append_printf(styles, "%zu ", key->of[i].style + 1);
    }
    hb_figure_text(figure, "colours", colours->str);
    hb_figure_text(figure, "styles", styles->str);
    hb_figure_whole(figure, "joined", key->joined);
    hb_figure_whole(figure, "marked", key->marked);
}

void hb_series_key_style(hb_series_key *key, size_t run)
{
    const bool in_runs =
        run > 1 && run <= HB_SERIES_STYLES && key->count <= run * HB_SERIES_COLOURS;
    for (size_t i = 0; i < key->count; i++) {
        key->of[i].colour = in_runs ? i / run : i % HB_SERIES_COLOURS;
        key->of[i].style = in_runs ? i % run : i % HB_SERIES_STYLES;
    }
}

void hb_series_key_draw(hb_figure *figure, const hb_series_key *key)
{
    enum { CHARACTERS_ACROSS = 88, FOR_A_SAMPLE = 9, FREE_ROWS = 3 };
    if (key->count < 2)
        return;
    long longest = 0;
    for (size_t i = 0; i < key->count; i++) {
        g_autofree char *name = g_strdup_printf("title%zu", i + 1);
        hb_figure_text(figure, name, key->of[i].title);
        longest = MAX(longest, g_utf8_strlen(key->of[i].title, -1));
    }
    const size_t columns = MAX(CHARACTERS_ACROSS / (longest + FOR_A_SAMPLE), 1);
    const size_t rows = (key->count + columns - 1) / columns;
    /* The first rows stand in the panel's margins. */
    hb_figure_layout(figure,
                     (hb_layout){1, 0.001 + 0.03 * (double)(rows - MIN(rows, FREE_ROWS)), false});
    hb_figure_text(figure, "x_label", "");
    hb_figure_text(figure, "y_label", "");
    hb_figure_whole(figure, "y_tick_width", 0);
    hb_figure_whole(figure, "key_rows", (long)rows);
    hb_figure_whole(figure, "key_columns", (long)((key->count + rows - 1) / rows));
    hb_figure_number(figure, "key_step",
                     fmin((double)(longest + FOR_A_SAMPLE) / CHARACTERS_ACROSS, 0.9));
    set_looks(figure, key);
    hb_figure_panel(figure, "series");
}

void hb_panel_series(hb_figure *figure, const hb_series_key *key, hb_axis x, hb_axis y,
                     const hb_series *lines, const hb_series *bars)
{
    for (size_t i = 0; i < key->count; i++) {
        g_autofree char *line = g_strdup_printf("line%zu", i + 1);
        g_autofree char *bar = g_strdup_printf("bars%zu", i + 1);
        hb_axis_cover(&x, lines[i].count, lines[i].x);
        hb_axis_cover(&y, lines[i].count, lines[i].y);
        hb_figure_block(figure, line, hb_thin_none(lines[i]));
        if (!bars)
            continue;
        hb_axis_cover(&y, bars[i].count, bars[i].y);
        hb_axis_cover(&y, bars[i].count, bars[i].z);
        hb_figure_block(figure, bar, hb_thin_none(bars[i]));
    }
    x = hb_axis_padded(x, 0.04);
    y = hb_axis_padded(y, 0.06);
    hb_figure_axis(figure, "x", &x);
    hb_figure_axis(figure, "y", &y);
    set_looks(figure, key);
    hb_figure_panel(figure, "series");
}
