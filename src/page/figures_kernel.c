#include <math.h>
#include <stdint.h>

#include "page/sections.h"
#include "plot/places.h"

enum { SHOWN = 4, FEW = 30 };

/* The points as they are drawn: in order along a line, or over a plane. Of a grid in three
 * dimensions, only the slice through the central point is. */
typedef struct {
    const hb_result *result;
    size_t dimension, parts; /* A complex column NAME is followed by NAME_im: two parts. */
    size_t *rows;
    hb_frame coordinates;
    const char *remark; /* For captions. */
} view;

static void clear_view(view *v)
{
    g_free(v->rows);
    hb_frame_clear(&v->coordinates);
}

G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(view, clear_view)

static int compare_rows(const void *a, const void *b, void *values)
{
    const double x = ((double *)values)[*(const size_t *)a],
                 y = ((double *)values)[*(const size_t *)b];
    return (x > y) - (x < y);
}

static view view_of(const hb_result *result)
{
    const hb_frame *points = hb_result_table(result, "covariance");
    const size_t dimension = json_array_size(hb_json_at(result->facts, "coordinates"));
    const size_t centre = hb_fact_count(result, "centre") - 1;
    const double *z = dimension > 2 ? points->columns[2].values : NULL;
    const bool sliced = z && hb_thin_lattice(points->rows, z).count > 0;
    view v = {result, dimension, 1 + hb_fact_flag(result, "complex"), g_new(size_t, points->rows),
              .remark = sliced ? " The maps show the slice through the central point."
                        : z    ? " The maps ignore the third coordinate."
                               : ""};
    for (size_t i = 0; i < points->rows; i++)
        if (!sliced || z[i] == z[centre])
            v.rows[v.coordinates.rows++] = i;
    g_qsort_with_data(v.rows, (int)v.coordinates.rows, sizeof(size_t), compare_rows,
                      points->columns[0].values);
    hb_frame_gather(&v.coordinates, points, 0, MIN(dimension, 2), 0, v.rows);
    return v;
}

bool hb_kernel_sd_varies(const hb_result *result)
{
    const hb_axis sd = hb_axis_over_column(hb_result_table(result, "covariance"), "sd");
    return hb_fact_flag(result, "positive_semidefinite") &&
           sd.upper - sd.lower > 1e-4 * hb_fact(result, "sd");
}

static hb_axis about_zero(hb_axis scale)
{
    const double reach = fmax(scale.upper, -scale.lower);
    return (hb_axis){.lower = -reach, .upper = reach};
}

static hb_map_panel plane_of(const view *v)
{
    const hb_column *axes = v->coordinates.columns;
    return hb_places_plane(&(hb_places){&v->coordinates, 2, {axes, axes + 1}, false});
}

/* For that many panels of lines side by side, or that many maps. */
static void lay_out(hb_figure *figure, const view *v, int columns, size_t maps)
{
    if (v->coordinates.count == 1) {
        hb_figure_layout(figure,
                         (hb_layout){.columns = columns, .aspect = columns == 1 ? 0.4 : 0.65});
    } else {
        const hb_map_panel plane = plane_of(v);
        hb_layout layout = hb_plane_layout(&plane);
        layout.columns = MIN(layout.columns, (int)maps);
        hb_figure_layout(figure, layout);
    }
}

/* Up to SHOWN of the columns that follow a table's coordinates, every `step`-th from `first` up to
 * `end`: as lines in one panel, or as a map each. */
static void draw(hb_figure *figure, const view *v, const char *name, size_t first, size_t end,
                 size_t step, const char *label)
{
    const hb_frame *table = hb_result_table(v->result, name);
    g_auto(hb_frame) shown = {.rows = v->coordinates.rows};
    hb_axis scale = hb_axis_over(label, 1, &(double){0});
    hb_series lines[SHOWN] = {0};
    const char *titles[SHOWN] = {0};
    for (size_t j = first, k = 0; j < MIN(end, table->count - v->dimension) && k < SHOWN;
         j += step, k++) {
        hb_frame_gather(&shown, table, v->dimension + j, v->dimension + j + 1, 0, v->rows);
        titles[k] = g_strdelimit(shown.columns[k].name, "_", ' ');
        lines[k] = (hb_series){shown.rows, v->coordinates.columns[0].values,
                               shown.columns[k].values, NULL};
        hb_axis_cover(&scale, shown.rows, lines[k].y);
    }
    if (v->coordinates.count == 1) {
        const hb_axis x =
            hb_places_axis(&(hb_places){&v->coordinates, 1, {v->coordinates.columns}, false});
        hb_panel_lines(figure,
                       &(hb_lines_panel){x, scale, shown.count, lines,
                                         shown.count > 1 ? titles : NULL, shown.rows <= FEW});
        return;
    }
    const bool is_signed = scale.lower < -0.01 * scale.upper;
    for (size_t k = 0; k < shown.count; k++)
        hb_plane_draw(figure, plane_of(v), lines[k].y, is_signed ? about_zero(scale) : scale,
                      titles[k], is_signed ? "signed" : "value");
}

static void add_covariance(const view *v, hb_figures *figures)
{
    const bool varies = hb_kernel_sd_varies(v->result);
    hb_figure *figure =
        hb_figure_add(figures, "covariance", "The covariance",
                      "The covariance of each point with the central one%s.%s",
                      varies ? ", and the standard deviation at each" : "", v->remark);
    lay_out(figure, v, varies && v->parts == 1 ? 2 : 1, varies + v->parts);
    draw(figure, v, "covariance", 1, 3, 1, "covariance");
    if (varies)
        draw(figure, v, "covariance", 0, 1, 1, "sd");
}

static void add_witness(const view *v, hb_figures *figures)
{
    hb_figure *figure = hb_figure_add(
        figures, "witness", "The witness",
        "A process with this covariance would give the sum of its values, weighted by c, a "
        "variance of %.4g. No variance is negative, so there is no such process.%s",
        hb_fact(v->result, "witness_value"), v->remark);
    lay_out(figure, v, 1, v->parts);
    draw(figure, v, "witness", 0, 2, 1, "c");
}

static void draw_matrix(hb_figure *figure, const hb_frame *matrix, size_t step, const char *label)
{
    const size_t n = matrix->rows, count = n * (matrix->count / step);
    g_autofree double *x = g_new(double, count), *y = g_new(double, count),
                      *z = g_new(double, count);
    for (size_t at = 0; at < count; at++) {
        const size_t j = at / n, i = at % n;
        x[at] = j + 1.0;
        y[at] = i + 1.0;
        z[at] = matrix->columns[j * step].values[i];
    }
    const hb_axis side = {.label = "point", .lower = 0.5, .upper = n + 0.5, .whole = true};
    const hb_map_panel plane = {.x = side, .y = side, .values = {count, x, y, NULL}};
    hb_plane_draw(figure, plane, z, about_zero(hb_axis_over(NULL, count, z)), label, "signed");
}

static void add_krein(const view *v, hb_figures *figures)
{
    hb_figure *figure =
        hb_figure_add(figures, "krein", "The Krein split",
                      "The Gram matrix is P − N, and both parts are positive semidefinite; each "
                      "has its own colour scale. The repair clip keeps P, flip takes P + N, and "
                      "shift adds %.4g to the diagonal.",
                      -hb_fact(v->result, "min_eigenvalue"));
    hb_figure_layout(figure, (hb_layout){2, 1, true});
    draw_matrix(figure, hb_result_table(v->result, "positive_part"), v->parts, "positive part P");
    draw_matrix(figure, hb_result_table(v->result, "negative_part"), v->parts, "negative part N");
}

static void draw_explained(hb_figure *figure, size_t count, const double *explained,
                           const char *label)
{
    const hb_axis modes = {.label = "modes", .lower = 1, .upper = 2, .whole = true};
    hb_panel_lines(figure, &(hb_lines_panel){modes,
                                             {.label = label, .upper = 1},
                                             1,
                                             &(hb_series){count, NULL, explained, NULL},
                                             NULL,
                                             count <= FEW});
}

/* Enough modes to see the curves level off. */
static size_t leading(const view *v)
{
    return MIN(hb_fact_count(v->result, "positive_rank"),
               MAX(2 * hb_fact_count(v->result, "modes_99"), 12));
}

static void add_spectrum(const view *v, hb_figures *figures)
{
    const hb_frame *spectrum = hb_result_table(v->result, "spectrum");
    const double *values = hb_frame_find(spectrum, "eigenvalue");
    const size_t positive = hb_fact_count(v->result, "positive_rank"),
                 negative = hb_fact_count(v->result, "negative_rank");
    hb_figure *figure = hb_figure_add(
        figures, "eigenvalues", "Karhunen–Loève eigenvalues",
        "The variance along each mode, down to rounding error, and the share of all the variance "
        "that the leading modes explain.%s",
        negative ? " Negative eigenvalues are drawn by size, and left out of the share." : "");
    g_autofree double *sizes = g_new(double, negative);
    for (size_t k = 0; k < negative; k++)
        sizes[k] = -values[spectrum->rows - 1 - k];
    const hb_series lines[] = {{positive, NULL, values, NULL}, {negative, NULL, sizes, NULL}};
    const size_t most = MAX(positive, negative);
    const hb_axis modes = {
        .label = "mode", .lower = 1, .upper = 2, .log = most > 100, .whole = true};
    hb_axis size = hb_axis_over("eigenvalue", 0, NULL);
    size.log = true;
    hb_figure_layout(figure, (hb_layout){.columns = 2, .aspect = 0.75});
    hb_panel_lines(figure,
                   &(hb_lines_panel){modes, size, negative ? 2 : 1, lines,
                                     negative ? (const char *[]){"positive", "negative"} : NULL,
                                     MIN(positive, negative ? negative : most) <= FEW});
    draw_explained(figure, leading(v), hb_frame_find(spectrum, "explained"), "variance explained");
}

static void add_modes_and_paths(const view *v, hb_figures *figures)
{
    const char *repair = hb_fact_text(v->result, "repair");
    const char *part = v->parts > 1 ? " Only real parts are drawn." : "";
    hb_figure *modes = hb_figure_add(
        figures, "modes", "Karhunen–Loève modes",
        "The leading eigenfunctions of the covariance operator, each of unit norm.%s%s", part,
        v->remark);
    lay_out(modes, v, 1, SHOWN);
    draw(modes, v, "modes", 0, SIZE_MAX, v->parts, "mode");
    hb_figure *paths = hb_figure_add(
        figures, "paths", "Sample paths",
        "Independent draws of the Gaussian process with mean 0 and this covariance%s%s.%s%s",
        *repair ? ", after the repair " : "", repair, part, v->remark);
    lay_out(paths, v, 1, SHOWN);
    draw(paths, v, "paths", 0, SIZE_MAX, v->parts, "u");
}

static void add_transform(const view *v, hb_figures *figures)
{
    const hb_frame *transform = hb_result_table(v->result, "transform");
    hb_figure *figure =
        hb_figure_add(figures, "transform", "The signal's transform",
                      "The signal less its mean, and what the first %zu modes keep of it. Below "
                      "are its coefficients ξ, and the share of its energy in the leading modes. "
                      "For a draw from the prior the ξ are independent with sd τ; ξ that grow with "
                      "the mode mean a signal rougher than the prior expects.%s",
                      hb_fact_count(v->result, "modes_99"), v->remark);
    lay_out(figure, v, 1, 2);
    draw(figure, v, "signal", 0, 2, 1, "signal");
    const size_t count = MIN(leading(v), transform->rows);
    hb_figure_layout(figure, (hb_layout){.columns = 2, .aspect = 0.65});
    hb_figure_whole(figure, "zero_line", 1);
    hb_panel_curve(
        figure,
        &(hb_curve_panel){.x = {.label = "mode", .lower = 0, .upper = count + 1.0, .whole = true},
                          .y_label = "ξ",
                          .data = {count, NULL, hb_frame_find(transform, "xi"), NULL}});
    draw_explained(figure, count, hb_frame_find(transform, "explained"), "signal explained");
}

void hb_figures_kernel(const hb_result *result, hb_figures *figures)
{
    g_auto(view) v = view_of(result);
    add_covariance(&v, figures);
    if (hb_result_table(result, "witness")->count)
        add_witness(&v, figures);
    if (hb_result_table(result, "positive_part")->count)
        add_krein(&v, figures);
    if (hb_fact_count(result, "positive_rank") == 0)
        return;
    add_spectrum(&v, figures);
    add_modes_and_paths(&v, figures);
    if (hb_result_table(result, "signal")->count)
        add_transform(&v, figures);
}
