/* Times random designs on one thread, apart from start-up and files.
 *     draw_points k_dpp|permanental CONFIG      from the design's candidates, kernel and count;
 *                                               prints the CPU seconds to the first sample, and
 *                                               those of the other samples together
 *     draw_points ginibre COUNT                 prints the CPU seconds of one set in a square */
#include <stdio.h>
#include <time.h>

#include "base/libraries.h"
#include "common/numbers.h"
#include "common/study.h"
#include "design/conditional.h"
#include "points/box.h"
#include "points/process.h"
#include "setup/kernel.h"

static double seconds_since(clock_t start)
{
    return (double)(clock() - start) / CLOCKS_PER_SEC;
}

static void draw(const hb_process *process, int64_t sample)
{
    hb_rng rng = hb_rng_stream(1, HB_STREAM_DESIGN, sample);
    g_array_unref(hb_process_draw(process, &rng));
}

static hb_status time_samples(hb_config *config, hb_process_kind kind, const hb_frame *candidates,
                              hb_error *err)
{
    hb_kernel *kernel = NULL;
    g_autoptr(hb_conditional) law = NULL;
    g_autoptr(hb_process) process = NULL;
    const double count = hb_config_real(config, "design.count");
    const int64_t samples = hb_config_integer(config, "design.samples");
    clock_t start = clock();
    HB_TRY(hb_kernel_new(config, "design.kernel", candidates->count, false, &kernel, err));
    HB_TRY(hb_conditional_of_kernel(kernel, candidates, &law, err));
    HB_TRY(hb_process_new(law, kind, count, HB_NOWHERE, &process, err));
    draw(process, 0);
    const double first = seconds_since(start);
    start = clock();
    for (int64_t sample = 1; sample < samples; sample++)
        draw(process, sample);
    printf("%g %g\n", first, seconds_since(start));
    return HB_OK;
}

static hb_status time_process(const char *path, hb_process_kind kind, hb_error *err)
{
    g_autoptr(hb_config) config = NULL;
    HB_TRY(hb_config_load(path, NULL, &config, err));
    g_auto(hb_frame) sites = hb_study_columns(hb_config_text(config, "design.candidates"),
                                              (const char *[]){"x", "y", NULL});
    return time_samples(config, kind, &sites, err);
}

static hb_status time_ginibre(double count, hb_error *err)
{
    const hb_box_request square = {.dimension = 2, .upper = {1, 1}, .count = count};
    hb_rng rng = hb_rng_stream(1, HB_STREAM_DESIGN, 0);
    g_autoptr(hb_matrix) points = NULL;
    const clock_t start = clock();
    HB_TRY(hb_box_draw(hb_box_family_named("ginibre"), &square, &rng, &points, err));
    printf("%g\n", seconds_since(start));
    return HB_OK;
}

int main(int argc, char **argv)
{
    g_assert(argc == 3);
    hb_libraries_enter(1);
    hb_error err;
    const hb_process_kind kind = g_str_equal(argv[1], "k_dpp") ? HB_K_DPP : HB_PERMANENTAL;
    hb_study_require(g_str_equal(argv[1], "ginibre")
                         ? time_ginibre(g_ascii_strtod(argv[2], NULL), &err)
                         : time_process(argv[2], kind, &err),
                     &err);
    return 0;
}
