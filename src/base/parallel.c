#include "base/parallel.h"

#include <omp.h>

#include "base/libraries.h"

hb_status hb_in_parallel(size_t count, int threads, hb_piece *piece, void *context, hb_error *err)
{
    if (count <= 1)
        return count ? piece(context, 0, 0, err) : HB_OK;
    size_t first_failure = count;
#pragma omp parallel for schedule(dynamic) num_threads(MIN((size_t)threads, count))
    for (size_t index = 0; index < count; index++) {
        g_auto(hb_locale) host = hb_use_c_locale();
        size_t failure;
#pragma omp atomic read
        failure = first_failure;
        hb_error fault;
        if (index > failure || piece(context, index, omp_get_thread_num(), &fault) == HB_OK)
            continue;
#pragma omp critical(first_failure)
        if (index < first_failure) {
#pragma omp atomic write
            first_failure = index;
            *err = fault;
        }
    }
    return first_failure < count ? err->status : HB_OK;
}
