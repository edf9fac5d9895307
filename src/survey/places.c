#include "domain/harmonics.h"
#include "setup/columns.h"
#include "survey/survey.h"

static void add_vectors(hb_frame *places, const hb_matrix *vectors)
{
    for (size_t j = 0; j < vectors->columns; j++) {
        g_autofree char *name = g_strdup_printf("x%zu", j + 1);
        hb_frame_add(places, name, g_new(double, places->rows + 1));
        for (size_t i = 0; i < places->rows; i++)
            places->columns[places->count - 1].values[i] = vectors->value[i * vectors->columns + j];
    }
}

hb_frame hb_survey_places(const hb_survey *survey, const hb_matrix *points)
{
    const hb_frame *nodes = &survey->nodes;
    const bool on_sphere = survey->sphere_dimension > 0;
    hb_frame places = {.rows = points->rows};
    for (size_t j = 0; j < survey->axes; j++)
        hb_frame_add(&places,
                     j < nodes->count ? nodes->columns[j].name
                     : on_sphere      ? (j ? "lat" : "lon")
                                      : hb_coordinate_names[j],
                     g_new(double, places.rows + 1));
    for (size_t i = 0; places.count && i < places.rows; i++) {
        const double *x = points->value + i * points->columns;
        if (on_sphere)
            hb_unit_to_lonlat(x, places.columns[0].values + i, places.columns[1].values + i);
        for (size_t j = 0; !on_sphere && j < places.count; j++)
            places.columns[j].values[i] = x[j];
    }
    if (on_sphere)
        add_vectors(&places, points);
    return places;
}

hb_matrix *hb_survey_vectors(const hb_survey *survey, const hb_frame *places, size_t first,
                             size_t count)
{
    const size_t width = survey->sphere_dimension + 1;
    hb_matrix *vectors = hb_matrix_dense(count, width);
    for (size_t j = 0; j < width; j++)
        for (size_t i = 0; i < count; i++)
            vectors->value[i * width + j] =
                places->columns[places->count - width + j].values[first + i];
    return vectors;
}

hb_frame hb_survey_places_at(const hb_survey *survey, const hb_frame *coordinates)
{
    hb_frame places = hb_frame_copy(coordinates);
    if (survey->sphere_dimension != 2)
        return places;
    g_autoptr(hb_matrix) vectors = hb_matrix_dense(places.rows, 3);
    for (size_t i = 0; i < places.rows; i++)
        hb_lonlat_to_unit(places.columns[0].values[i], places.columns[1].values[i],
                          vectors->value + 3 * i);
    add_vectors(&places, vectors);
    return places;
}
