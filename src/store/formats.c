#include "store/formats.h"

#include <string.h>

#include "result/parameter.h"

const hb_table_format *hb_table_format_of(const hb_result *result, const char *name)
{
    for (const hb_table_format *table = hb_formats[result->kind].tables; table->name; table++)
        if (g_str_equal(table->name, name))
            return table;
    return NULL;
}

/* From the back, as a coordinate may have the name of a column of ours. */
static int find_columns(const hb_frame *frame, const char *columns, size_t least)
{
    g_auto(GStrv) names = g_strsplit(columns, " ", -1);
    const int count = g_strv_length(names);
    for (int first = (int)frame->count - count; first >= (int)least; first--) {
        int same = 0;
        while (same < count && g_str_equal(frame->columns[first + same].name, names[same]) &&
               !frame->columns[first + same].texts)
            same++;
        if (same == count)
            return first;
    }
    return -1;
}

int hb_coordinates_end(const hb_result *result, const char *name)
{
    const hb_table_format *format = hb_table_format_of(result, name);
    const hb_frame *frame = hb_result_table(result, name);
    const int end = format ? find_columns(frame, format->columns, format->lead) : -1;
    return end < 0 && format && format->or_else ? find_columns(frame, format->or_else, format->lead)
                                                : end;
}

/* Whether the table, if it is there, has that many columns up to the end of its coordinates. */
static bool reaches(const hb_result *result, const char *name, size_t least)
{
    return hb_result_table(result, name)->count == 0 ||
           (size_t)hb_coordinates_end(result, name) >= least;
}

static bool has_texts(const hb_result *result, const char *name)
{
    const hb_frame *frame = hb_result_table(result, name);
    for (size_t j = 0; j < frame->count; j++)
        if (frame->columns[j].texts)
            return true;
    return false;
}

static const char *run_misfit(const hb_result *result)
{
    const json_t *points = hb_json_at(result->facts, "points");
    const size_t dimension = json_array_size(points), parameters = hb_parameter_count(result);
    const bool on_sphere = hb_fact_flag(result, "on_sphere");
    double nodes = 1;
    for (size_t axis = 0; axis < dimension; axis++)
        nodes *= MAX(json_integer_value(json_array_get(points, axis)), 0);
    if (dimension < 1 || dimension > 3 || (on_sphere && dimension != 2) || nodes == 0 ||
        nodes != hb_result_table(result, "field")->rows)
        return "points";
    const hb_frame *draws = hb_result_table(result, "draws");
    const double total = hb_fact(result, "chains") * hb_fact(result, "draws");
    if (draws->count < 2 + parameters || (parameters && (total == 0 || draws->rows != total)))
        return "chains";
    if (has_texts(result, "draws"))
        return "draws.csv";
    for (size_t axis = 0; axis < dimension && axis < hb_result_table(result, "field")->count;
         axis++)
        if (hb_result_table(result, "field")->columns[axis].texts)
            return "field.csv";
    const size_t sited = on_sphere || hb_fact_flag(result, "data_in_domain") ? dimension : 0;
    return !reaches(result, "field", dimension)         ? "field"
           : !reaches(result, "predictions", sited)     ? "predictions"
           : !reaches(result, "data", sited)            ? "data"
           : hb_fact_count(result, "observations") == 0 ? "observations"
                                                        : NULL;
}

static void add_shape(json_t *summary, const char *file, double rows, json_t *columns)
{
    json_object_set_new(hb_json_at(summary, "tables"), file,
                        json_pack("{s:I, s:o}", "rows",
                                  (json_int_t)(rows > 0 && rows < 1e18 ? rows : 0), "columns",
                                  columns));
}

static void complete_run(json_t *summary)
{
    if (json_object_get(hb_json_at(summary, "tables"), "draws.csv"))
        return;
    json_t *columns = json_pack("[s, s]", "chain", "draw"), *parameter;
    const char *name;
    json_object_foreach (hb_json_at(summary, "parameters"), name, parameter)
        json_array_append_new(columns, json_string(name));
    const double total = hb_json_number(summary, "chains") * hb_json_number(summary, "draws");
    add_shape(summary, "draws.csv", json_array_size(columns) > 2 ? total : 0, columns);
}

/* On S^d, x1 ... x(d+1) follow a point's coordinates. */
static const char *design_misfit(const hb_result *result)
{
    const size_t axes = hb_fact_count(result, "axes"),
                 d = hb_fact_count(result, "sphere_dimension");
    const size_t width = axes + (d ? d + 1 : 0), most = hb_result_table(result, "points")->count;
    if (axes >= most || d >= most || width == 0 || (d && axes != (d == 2 ? 2 : 0)))
        return "axes";
    return !reaches(result, "points", 2 + width)          ? "points"
           : !reaches(result, "inclusion", width)         ? "inclusion"
           : !reaches(result, "variance", d == 2 ? 2 : 1) ? "variance"
           : !reaches(result, "measured", axes)           ? "measured"
                                                          : NULL;
}

static bool is_of_points(const char *name)
{
    static const char *const names[] = {"covariance", "modes", "paths", "witness", "signal", NULL};
    return g_strv_contains(names, name);
}

static const char *kernel_misfit(const hb_result *result)
{
    const size_t n = hb_fact_count(result, "points"), centre = hb_fact_count(result, "centre");
    if (centre < 1 || centre > n || hb_fact_count(result, "positive_rank") > n ||
        hb_fact_count(result, "negative_rank") > n)
        return "points";
    const int dimension = json_array_size(hb_json_at(result->facts, "coordinates"));
    for (const hb_table_format *table = hb_formats[HB_OF_KERNEL].tables; table->name; table++)
        if (hb_result_table(result, table->name)->count &&
            (has_texts(result, table->name) || hb_coordinates_end(result, table->name) !=
                                                   (is_of_points(table->name) ? dimension : 0)))
            return table->name;
    return dimension ? NULL : "coordinates";
}

static void complete_kernel(json_t *summary)
{
    if (hb_json_at(summary, "tables"))
        return;
    hb_json_put(summary, "tables", json_object());
    hb_json_put(summary, "warnings", json_array());
    const char *file;
    json_t *own;
    json_object_foreach (hb_json_at(summary, "columns"), file, own) {
        json_t *columns = json_array();
        g_autofree char *name = g_strndup(file, strcspn(file, "."));
        if (is_of_points(name))
            json_array_extend(columns, hb_json_at(summary, "coordinates"));
        json_array_extend(columns, own);
        const char *rows = g_str_equal(name, "transform") ? "positive_rank" : "points";
        add_shape(summary, file, hb_json_number(summary, rows), columns);
    }
}

const hb_format hb_formats[HB_RESULT_KINDS] = {
    [HB_OF_RUN] = {"summary.json",
                   .texts = "name method backend",
                   .counts = "unknowns observations chains draws",
                   .reserved = "mean sd lower upper truth value fitted residual data_mean data_sd "
                               "data_lower data_upper",
                   {{"field", .columns = "mean sd lower upper"},
                    {"data", "value", .rows = "observations"},
                    {"fit", "fitted residual", .rows = "observations"},
                    {"predictions", "mean sd lower upper", .optional = true,
                     .or_else = "data_mean data_sd data_lower data_upper"}},
                   run_misfit,
                   complete_run},
    [HB_OF_DESIGN] = {"design.json",
                      .texts = "name method",
                      .counts = "count samples candidates axes sphere_dimension",
                      .reserved = "sample candidate expected observed rank before after",
                      {{"points", "", .lead = 2},
                       {"scores", "sample", .rows = "samples"},
                       {"inclusion", "expected observed", .optional = true},
                       {"variance", "before after", .optional = true},
                       {"measured", "", .optional = true}},
                      design_misfit},
    [HB_OF_KERNEL] = {"kernel.json",
                      .texts = "name subject",
                      .counts = "points centre positive_rank negative_rank modes_90 modes_99",
                      .reserved = "",
                      {{"covariance", "sd covariance", .rows = "points"},
                       {"spectrum", "mode eigenvalue explained", .rows = "points"},
                       {"modes", "mode_1", .rows = "points"},
                       {"paths", "path_1", .rows = "points"},
                       {"witness", "c", "points", .optional = true},
                       {"signal", "signal truncated", "points", .optional = true},
                       {"transform", "mode xi", "positive_rank", .optional = true},
                       {"positive_part", "point_1", "points", .optional = true},
                       {"negative_part", "point_1", "points", .optional = true}},
                      kernel_misfit,
                      complete_kernel},
};

char **hb_result_headings(const hb_result *result, const char *table)
{
    const hb_frame *frame = hb_result_table(result, table);
    g_auto(GStrv) reserved = g_strsplit(hb_formats[result->kind].reserved, " ", -1);
    char **names = g_new0(char *, frame->count + 1);
    const int end = hb_coordinates_end(result, table);
    for (int j = (int)frame->count - 1; j >= 0; j--) {
        const char *name = frame->columns[j].name;
        const bool clashes = j < end && j >= (int)hb_table_format_of(result, table)->lead &&
                             (g_strv_contains((const char *const *)reserved, name) ||
                              g_strv_contains((const char *const *)names + end, name));
        names[j] = g_strconcat(name, clashes ? "_" : "", NULL);
    }
    return names;
}
