/* Of all that was found of the field, what is reported. */
#include <math.h>

#include "run/findings.h"

void hb_blank_outside(const hb_setup *setup, size_t count, const hb_column *columns)
{
    for (size_t node = 0, next = 0; setup->region && node < setup->unknowns; node++) {
        const bool inside =
            next < setup->region->len && g_array_index(setup->region, size_t, next) == node;
        for (size_t j = 0; !inside && j < count; j++)
            columns[j].values[node] = NAN;
        next += inside;
    }
}

/* The quantities may have needed more. Those that stay are spread through them. */
static void keep_asked_draws(hb_job *job)
{
    const size_t asked = hb_config_integer(job->setup.config, "output.field_draws");
    hb_frame *draws = hb_result_table(job->result, "field_draws");
    for (size_t j = 0; j < asked; j++) {
        hb_column *from = &draws->columns[j * draws->count / asked];
        double *values = from->values;
        from->values = draws->columns[j].values;
        draws->columns[j].values = values;
    }
    for (; draws->count > asked; draws->count--) {
        g_free(draws->columns[draws->count - 1].name);
        g_free(draws->columns[draws->count - 1].values);
    }
    if (asked == 0)
        hb_result_remove(job->result, "field_draws");
}

static void crop(const hb_image *picture, const hb_grid *grid, hb_frame *frame)
{
    for (size_t j = 0; j < frame->count; j++) {
        double *values = frame->columns[j].values;
        frame->rows = picture->width * picture->height;
        for (size_t i = 0; i < frame->rows; i++)
            values[i] =
                values[hb_image_node(picture, grid->axes[0].points, grid->axes[1].points, i)];
    }
}

void hb_trim_field(hb_job *job)
{
    const hb_setup *setup = &job->setup;
    const hb_grid *grid = setup->model->domain->grid;
    keep_asked_draws(job);
    hb_frame *field = hb_result_table(job->result, "field"),
             *draws = hb_result_table(job->result, "field_draws");
    json_t *points = hb_json_at(job->result->facts, "points");
    const size_t axes = json_array_size(points);
    hb_blank_outside(setup, field->count - axes, field->columns + axes);
    hb_blank_outside(setup, draws->count, draws->columns);
    if (setup->margin[0] + setup->margin[1] == 0)
        return;
    crop(&setup->picture, grid, field);
    crop(&setup->picture, grid, draws);
    hb_fact_set(job->result, "unknowns", json_integer(field->rows));
    for (size_t d = 0; d < MIN(axes, 2); d++)
        json_integer_set(json_array_get(points, d),
                         d ? setup->picture.height : setup->picture.width);
}
