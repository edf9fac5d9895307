#include <math.h>
#include <string.h>

#include "io/cells.h"
#include "io/matrix_file.h"
#include "io/source.h"
#include "io/text.h"

void hb_dataset_free(hb_dataset *dataset)
{
    if (!dataset)
        return;
    hb_matrix_free(dataset->content.array);
    hb_frame_clear(&dataset->content.table);
    g_array_unref(dataset->rings);
    g_free(dataset->text);
    g_free(dataset->crs);
    g_free(dataset);
}

hb_status hb_source_damaged(const hb_source *source, const char *fault, hb_error *err)
{
    g_autofree char *valid = g_utf8_make_valid(fault, strnlen(fault, 300));
    hb_reject(err, source->place, "this %s file cannot be read: %s", source->format->name,
              g_strdelimit(valid, "\n\r\033", ' '));
    return hb_hint(err, "if it is cut short or damaged, copy or export it again; it must hold its "
                        "own data, as no link to a file or URL is followed");
}

hb_status hb_source_afford(const hb_source *source, double rows, double columns, hb_error *err)
{
    if (rows * columns == 0) {
        hb_reject(err, source->place, "this file holds no values");
        return hb_hint(err, "check that it is the right file, and that it was saved whole");
    }
    if (rows <= HB_MAX_PIXELS && rows * columns <= HB_MOST_VALUES)
        return HB_OK;
    hb_reject(err, source->place,
              "this file gives %.0f rows or pixels of %.0f numbers each, and the most is %d of "
              "them and %d numbers in all",
              rows, columns, HB_MAX_PIXELS, HB_MOST_VALUES);
    return hb_hint(err, "crop it, or save only the bands or columns that are needed");
}

hb_status hb_choose_part(hb_place place, const char *things, char *const *names, const char *wanted,
                         size_t *chosen, hb_error *err)
{
    g_autoptr(GString) list = g_string_new(NULL);
    for (*chosen = 0; names[*chosen]; ++*chosen) {
        if (wanted ? g_str_equal(names[*chosen], wanted) : !names[1])
            return HB_OK;
        g_autofree char *name = hb_text_excerpt(names[*chosen]);
        if (list->len < 600)
            g_string_append_printf(list, "%s\"%s\"", *chosen ? ", " : "", name);
    }
    if (!names[0]) {
        hb_reject(err, place, "this file has no %s", things);
        return hb_hint(err, "check that it is the right file, and that it was saved whole");
    }
    g_autofree char *base = g_filename_display_basename(place.file),
                    *first = hb_text_excerpt(names[0]);
    hb_reject(err, place, "this file's %s are %s%s%s", things, list->str,
              wanted ? ", and none is " : "", wanted ? wanted : "");
    return hb_hint(err, "pick one after the path, as in \"%s#%s\"", base, first);
}

void hb_dataset_place(hb_dataset *dataset, size_t d, double first, double step)
{
    const double last = first + step * ((d ? dataset->plane.height : dataset->plane.width) - 1);
    dataset->plane.lower[d] = fmin(first, last) - fabs(step) / 2;
    dataset->plane.upper[d] = fmax(first, last) + fabs(step) / 2;
    dataset->descends[d] = step < 0;
}

static size_t find(const hb_frame *frame, const char *name)
{
    size_t j = 0;
    while (j < frame->count && g_strcmp0(frame->columns[j].name, name) != 0)
        j++;
    return j;
}

hb_column *hb_dataset_add(hb_dataset *dataset, const char *name, bool texts)
{
    hb_frame *frame = &dataset->content.table;
    g_autoptr(GString) own = g_string_new(name);
    while (find(frame, own->str) < frame->count)
        g_string_append_c(own, '_');
    if (texts)
        hb_frame_add_texts(frame, own->str, g_new0(char *, frame->rows + 1));
    else
        hb_frame_add(frame, own->str, g_new(double, frame->rows));
    return &frame->columns[frame->count - 1];
}

static hb_status choose_column(const hb_dataset *d, const char *things, const char *wanted,
                               size_t *column, hb_error *err)
{
    const hb_frame *frame = &d->content.table;
    g_autofree char **names = g_new0(char *, frame->count + 1);
    for (size_t j = d->axes, count = 0; j < frame->count; j++)
        if (frame->columns[j].values)
            names[count++] = frame->columns[j].name;
    HB_TRY(hb_choose_part((hb_place){d->content.path, 0}, things, names, wanted, column, err));
    *column = find(frame, names[*column]);
    return HB_OK;
}

hb_status hb_dataset_choose(const hb_source *source, const char *things, hb_dataset *dataset,
                            hb_error *err)
{
    if (!source->part)
        return HB_OK;
    dataset->has_value = true;
    return choose_column(dataset, things, source->part, &dataset->value, err);
}

hb_status hb_dataset_table(const hb_dataset *dataset, hb_decimal decimal, hb_table **table,
                           hb_error *err)
{
    hb_input input = dataset->content;
    if (dataset->text)
        return hb_cells_parse(input.path, g_strdup(dataset->text), decimal, table, err);
    const size_t count = input.table.count, value = dataset->value;
    g_autofree hb_column *columns = input.table.columns =
        g_memdup2(input.table.columns, count * sizeof *columns);
    if (dataset->has_value) {
        columns[value] = columns[count - 1];
        columns[count - 1] = dataset->content.table.columns[value];
    }
    HB_TRY(hb_input_table(&input, table, err));
    hb_table *t = *table;
    t->aliases = g_new0(char *, t->columns + 1);
    for (size_t j = 0; j < t->columns; j++)
        t->aliases[j] = g_strdup(dataset->axes < 2 || j > 1 ? "" : j ? "y" : "x");
    if (dataset->remark)
        g_ptr_array_add(t->remarks, g_strdup(dataset->remark));
    return HB_OK;
}

hb_status hb_dataset_matrix(const hb_dataset *dataset, hb_decimal decimal, hb_matrix **matrix,
                            hb_error *err)
{
    const char *path = dataset->content.path;
    if (dataset->text)
        return hb_matrix_parse(path, g_strdup(dataset->text), decimal, matrix, err);
    if (dataset->content.array)
        return hb_input_matrix(&dataset->content, matrix, err);
    hb_reject(err, (hb_place){path, 0}, "this setting cannot take what is in this file");
    return hb_hint(err, "give a matrix as .npy, Matrix Market or a table, and a picture as a "
                        "raster that is neither rotated nor uneven");
}

hb_status hb_dataset_band(const hb_dataset *dataset, const char *name, size_t *column,
                          hb_error *err)
{
    const hb_frame *frame = &dataset->content.table;
    *column = dataset->has_value ? dataset->value : find(frame, name);
    if (*column >= dataset->axes && *column < frame->count && frame->columns[*column].values)
        return HB_OK;
    return choose_column(dataset, "bands", NULL, column, err);
}

hb_status hb_dataset_image(const hb_dataset *dataset, size_t column, hb_image *image, hb_error *err)
{
    const size_t width = dataset->plane.width, height = dataset->plane.height;
    const double *stored = dataset->content.table.columns[column].values;
    *image = dataset->plane;
    double *pixel = image->values = g_new(double, (width * height));
    for (size_t y = 0; y < height; y++) {
        const double *row = stored + (dataset->descends[1] ? height - 1 - y : y) * width;
        for (size_t x = 0; x < width; x++, pixel++) {
            *pixel = row[dataset->descends[0] ? width - 1 - x : x];
            if (isinf(*pixel)) {
                hb_reject(err, (hb_place){dataset->content.path, 0},
                          "pixel %zu from the left, %zu from the top, is infinite", x + 1,
                          height - y);
                return hb_hint(err, "make it NaN, or the file's value for no data");
            }
        }
    }
    return HB_OK;
}
