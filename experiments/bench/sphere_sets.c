/* sphere_sets FAMILY COUNT      prints the CPU seconds to draw a set on S^2
 * sphere_sets t_design T        the same for a design of that strength
 * sphere_sets scores COUNT      the same to score uniform points
 * A second line gives the set's wce^2 over its family's expected value, or nan. */
#include <stdio.h>
#include <time.h>

#include "base/libraries.h"
#include "common/study.h"
#include "points/sphere_points.h"

int main(int argc, char **argv)
{
    g_assert(argc == 3);
    hb_libraries_enter(1);
    const bool scoring = g_str_equal(argv[1], "scores");
    const hb_sphere_family *family = hb_sphere_family_named(scoring ? "uniform" : argv[1]);
    const int size = (int)g_ascii_strtoll(argv[2], NULL, 10);
    const bool design = family->needs == HB_NEEDS_STRENGTH;
    hb_sphere_request request = {2, design ? 0 : size, design ? size : -1, HB_NOWHERE};
    hb_rng rng = hb_rng_stream(1, HB_STREAM_DESIGN, 0);
    const hb_sphere_exponents exponents = hb_sphere_usual_exponents(2);
    g_autoptr(hb_matrix) points = NULL;
    hb_sphere_scores scores;
    hb_error err;
    hb_study_require(hb_sphere_complete(family, &request, &err), &err);

    const clock_t start = clock();
    hb_study_require(hb_sphere_draw(family, &request, &rng, &points, &err), &err);
    const clock_t drawn = clock();
    hb_study_require(hb_sphere_score(points, exponents, 1, HB_NOWHERE, &scores, &err), &err);
    printf("%g\n%g\n", (double)(scoring ? clock() - drawn : drawn - start) / CLOCKS_PER_SEC,
           scores.wce2 / hb_sphere_expected(family, &request, exponents).wce2);
    return 0;
}
