#include "base/frame.h"

void hb_frame_add(hb_frame *frame, const char *name, double *values)
{
    frame->columns = g_renew(hb_column, frame->columns, frame->count + 1);
    frame->columns[frame->count].name = g_strdup(name);
    frame->columns[frame->count++].values = values;
}

const double *hb_frame_find(const hb_frame *frame, const char *name)
{
    for (size_t j = frame->count; j-- > 0;)
        if (g_str_equal(frame->columns[j].name, name))
            return frame->columns[j].values;
    return NULL;
}

hb_frame hb_frame_copy(const hb_frame *frame)
{
    hb_frame copy = {.rows = frame->rows};
    for (const hb_column *c = frame->columns; c < frame->columns + frame->count; c++)
        hb_frame_add(&copy, c->name, g_memdup2(c->values, frame->rows * sizeof *c->values));
    return copy;
}

void hb_frame_clear(hb_frame *frame)
{
    for (size_t j = 0; j < frame->count; j++) {
        g_free(frame->columns[j].name);
        g_free(frame->columns[j].values);
    }
    g_free(frame->columns);
    *frame = (hb_frame){0};
}

void hb_frame_gather(hb_frame *frame, const hb_frame *source, size_t from, size_t to, size_t first,
                     const size_t *rows)
{
    for (const hb_column *column = source->columns + from; from < to; from++, column++) {
        double *values = g_new(double, frame->rows + 1);
        for (size_t i = 0; i < frame->rows; i++)
            values[i] = column->values[rows ? rows[i] : first + i];
        hb_frame_add(frame, column->name, values);
    }
}
