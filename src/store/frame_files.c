#include "store/frame_files.h"

#include "io/csv_writer.h"

const hb_frame_file hb_frame_files[] = {
    {"field.csv", offsetof(hb_result, field), "mean sd lower upper"},
    {"data.csv", offsetof(hb_result, data), "value"},
    {"fit.csv", offsetof(hb_result, fit), "fitted residual"},
    {"predictions.csv", offsetof(hb_result, predictions), "mean sd lower upper"},
    {"field_draws.csv", offsetof(hb_result, field_draws), NULL},
    {0},
};

int hb_count_coordinates(const hb_frame *frame, const char *own)
{
    if (!own)
        return 0;
    g_auto(GStrv) names = g_strsplit(own, " ", -1);
    const int count = g_strv_length(names);
    for (int first = (int)frame->count - count; first >= 0; first--) {
        int same = 0;
        while (same < count && g_str_equal(frame->columns[first + same].name, names[same]))
            same++;
        if (same == count)
            return first;
    }
    /* Sites that are not places in the field have only the predictions of new measurements. */
    return g_str_equal(own, "mean sd lower upper")
               ? hb_count_coordinates(frame, "data_mean data_sd data_lower data_upper")
               : -1;
}

/* One list for all files, so that a coordinate has one name throughout a result. */
static bool is_reserved(const char *name)
{
    static const char *const optional[] = {"truth",      "data_mean",  "data_sd",
                                           "data_lower", "data_upper", NULL};
    bool reserved = g_strv_contains(optional, name);
    for (const hb_frame_file *file = hb_frame_files; file->name; file++) {
        g_auto(GStrv) own = g_strsplit(file->own ? file->own : "", " ", -1);
        reserved |= g_strv_contains((const char *const *)own, name);
    }
    return reserved;
}

char *hb_stored_header(const hb_frame *frame, const char *own)
{
    const int coordinates = hb_count_coordinates(frame, own);
    g_auto(GStrv) names = g_new0(char *, frame->count + 1);
    for (int j = 0; j < (int)frame->count; j++) {
        const char *name = frame->columns[j].name;
        names[j] = g_strconcat(name, j < coordinates && is_reserved(name) ? "_" : "", NULL);
    }
    return hb_csv_header((const char *const *)names);
}
