/* The effects of the levels of data.groups. */
#include <gsl/gsl_sort_double.h>
#include <math.h>

#include "io/text.h"
#include "page/sections.h"
#include "plot/panels.h"
#include "plot/places.h"
#include "summary/field.h"

enum { GROUP, LEVEL, FIRST_STATISTIC, COLUMNS = FIRST_STATISTIC + HB_STATISTICS, MOST_LISTED = 12 };

/* The table, or NULL unless it has the columns that a run gives it. */
static const hb_frame *groups_of(const hb_result *result)
{
    const hb_frame *frame = hb_result_table(result, "groups");
    bool fits = frame->count >= COLUMNS && frame->rows > 0;
    for (size_t j = 0; fits && j < COLUMNS; j++)
        fits = (frame->columns[j].texts != NULL) == (j < FIRST_STATISTIC);
    return fits ? frame : NULL;
}

static const double *statistic(const hb_frame *frame, int which)
{
    return frame->columns[FIRST_STATISTIC + which].values;
}

static void draw_group(hb_figure *figure, const hb_frame *frame, size_t first, size_t count,
                       const char *band_title)
{
    g_autofree size_t *order = g_new(size_t, count);
    g_autofree double *rank = g_new(double, count);
    gsl_sort_index(order, statistic(frame, HB_MEAN) + first, 1, count);
    for (size_t i = 0; i < count; i++) {
        order[i] += first;
        rank[i] = i + 1;
    }
    g_auto(hb_frame) sorted = {.rows = count};
    hb_frame_gather(&sorted, frame, 0, COLUMNS, 0, order);
    g_autofree char *label =
        g_strdup_printf("levels of %s, by rank", frame->columns[GROUP].texts[first]);
    hb_panel_curve(figure,
                   &(hb_curve_panel){.x = {label, 0.5, count + 0.5, .whole = true},
                                     .y_label = "effect",
                                     .mean = {count, rank, statistic(&sorted, HB_MEAN), NULL},
                                     .band = {count, rank, statistic(&sorted, HB_LOWER),
                                              statistic(&sorted, HB_UPPER)},
                                     .mean_title = "posterior mean",
                                     .band_title = band_title,
                                     .separate = count <= HB_MOST_BARS});
}

void hb_figures_groups(const hb_result *result, hb_figures *figures)
{
    const hb_frame *frame = groups_of(result);
    if (!frame)
        return;
    hb_figure *figure = hb_figure_add(figures, "groups", "Group effects",
                                      "What each level adds to its data, from the least to the "
                                      "greatest. A level with few data is "
                                      "drawn towards 0. groups.csv names them all.");
    hb_figure_layout(figure, (hb_layout){.columns = 1, .aspect = 0.35});
    g_autofree char *title = g_strdup_printf("%g%% interval", 100 * hb_fact(result, "credibility"));
    char **names = frame->columns[GROUP].texts;
    for (size_t first = 0, end = 1; first < frame->rows; end++) {
        if (end < frame->rows && g_str_equal(names[end], names[first]))
            continue;
        draw_group(figure, frame, first, end - first, title);
        first = end;
    }
}

void hb_show_groups(GString *text, hb_medium medium, const hb_result *result)
{
    const hb_frame *frame = groups_of(result);
    if (!frame)
        return;
    const size_t rows = frame->rows, listed = MIN(rows, MOST_LISTED);
    g_autofree double *keys = g_new(double, rows);
    for (size_t i = 0; i < rows; i++)
        keys[i] = listed < rows ? -fabs(statistic(frame, HB_MEAN)[i]) : (double)i;
    size_t chosen[MOST_LISTED];
    gsl_sort_smallest_index(chosen, listed, keys, 1, rows);

    g_autoptr(GPtrArray) cells = g_ptr_array_new_with_free_func(g_free);
    const double half = 50 * hb_fact(result, "credibility");
    for (size_t j = 0; j < FIRST_STATISTIC + HB_LOWER; j++)
        g_ptr_array_add(cells, g_strdup(frame->columns[j].name));
    for (int side = -1; side <= 1; side += 2)
        g_ptr_array_add(cells, g_strdup_printf("%g%%", 50 + side * half));
    for (const size_t *i = chosen; i < chosen + listed; i++) {
        for (size_t j = 0; j < FIRST_STATISTIC; j++)
            g_ptr_array_add(cells, hb_text_excerpt(frame->columns[j].texts[*i]));
        for (int s = 0; s < HB_STATISTICS; s++)
            g_ptr_array_add(cells, hb_cell_of_number(statistic(frame, s)[*i],
                                                     s == HB_SD ? HB_THREE_DIGITS : HB_TO_SD,
                                                     statistic(frame, HB_SD)[*i]));
    }
    hb_show_table(text, medium, cells, COLUMNS, FIRST_STATISTIC);
    if (listed < rows)
        g_string_append_printf(
            text, "%sThese are the largest of the %zu effects in groups.csv.%s\n",
            medium == HB_PAGE ? "<p class=\"aside\">" : "", rows, medium == HB_PAGE ? "</p>" : "");
}
