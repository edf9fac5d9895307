#include "base/frame.h"

void hb_frame_add(hb_frame *frame, const char *name, double *values)
{
    frame->columns = g_renew(hb_column, frame->columns, frame->count + 1);
    frame->columns[frame->count] = (hb_column){.name = g_strdup(name)};
    frame->columns[frame->count++].values = values;
}

void hb_frame_add_texts(hb_frame *frame, const char *name, char **texts)
{
    hb_frame_add(frame, name, NULL);
    frame->columns[frame->count - 1].texts = texts;
}

const double *hb_frame_find(const hb_frame *frame, const char *name)
{
    for (size_t j = frame->count; j-- > 0;)
        if (g_str_equal(frame->columns[j].name, name))
            return frame->columns[j].values;
    return NULL;
}

void hb_frame_rename(hb_frame *frame, const hb_frame *like)
{
    for (size_t j = 0; j < frame->count; j++) {
        g_free(frame->columns[j].name);
        frame->columns[j].name = g_strdup(like->columns[j].name);
    }
}

hb_frame hb_frame_copy(const hb_frame *frame)
{
    hb_frame copy = {.rows = frame->rows};
    hb_frame_gather(&copy, frame, 0, frame->count, 0, NULL);
    return copy;
}

void hb_frame_clear(hb_frame *frame)
{
    for (size_t j = 0; j < frame->count; j++) {
        g_free(frame->columns[j].name);
        g_free(frame->columns[j].values);
        g_strfreev(frame->columns[j].texts);
    }
    g_free(frame->columns);
    *frame = (hb_frame){0};
}

void hb_frame_gather(hb_frame *frame, const hb_frame *source, size_t from, size_t to, size_t first,
                     const size_t *rows)
{
    for (const hb_column *column = source->columns + from; from < to; from++, column++) {
        char **texts = column->texts ? g_new0(char *, frame->rows + 1) : NULL;
        double *values = texts ? NULL : g_new(double, frame->rows + 1);
        for (size_t i = 0; i < frame->rows; i++) {
            const size_t row = rows ? rows[i] : first + i;
            if (texts)
                texts[i] = g_strdup(column->texts[row]);
            else
                values[i] = column->values[row];
        }
        hb_frame_add(frame, column->name, values);
        frame->columns[frame->count - 1].texts = texts;
    }
}
