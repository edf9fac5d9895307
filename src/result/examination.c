#include "result/examination.h"

#include <math.h>

hb_examination *hb_examination_new(void)
{
    hb_examination *exam = g_new0(hb_examination, 1);
    exam->notes = g_ptr_array_new_with_free_func(g_free);
    exam->witness_value = exam->correlation_length = NAN;
    return exam;
}

void hb_examination_free(hb_examination *exam)
{
    if (!exam)
        return;
    g_free(exam->name);
    g_free(exam->config);
    g_free(exam->subject);
    g_free(exam->repair);
    g_ptr_array_unref(exam->notes);
    hb_frame_clear(&exam->points);
    for (int t = 0; t < HB_EXAM_TABLES; t++)
        hb_frame_clear(&exam->tables[t]);
    g_free(exam);
}
