#include <gsl/gsl_sort.h>
#include <gsl/gsl_statistics.h>

#include "base/random.h"
#include "summary/sketch.h"
#include "support/test.h"

enum { LAWS = 9 };

static double draw(int law, size_t i, hb_rng *rng)
{
    const double z = hb_rng_normal(rng), v = hb_rng_uniform(rng);
    const double laws[LAWS] = {
        1e9 + z,
        -1e-60 * log(v),            /* Bounded. */
        exp(z),                     /* Skewed. */
        v < 0.002 ? 100 + z : z,    /* A rare, far mode. */
        v < 0.3 ? 6 + z : z,        /* Two modes. */
        i < 100 ? 5 + 0.01 * z : z, /* A misleading start. */
        3,
        fmax(z, 0),                   /* Often exactly 0, */
        i < 200 ? 0 : fmax(z - 1, 0), /* and at first always. */
    };
    return laws[law];
}

START_TEST(a_sketch_agrees_with_the_sorted_draws)
{
    const size_t counts[] = {2, 64, 50000}, count = counts[_i / LAWS];
    hb_rng rng = hb_rng_stream(1, HB_STREAM_FIELD, _i);
    g_autofree double *x = g_new(double, count);
    hb_sketch sketch = {0};
    for (size_t i = 0; i < count; i++)
        hb_sketch_add(&sketch, i, 0.9, x[i] = draw(_i % LAWS, i, &rng));
    double got[HB_STATISTICS];
    hb_sketch_read(&sketch, count, 0.9, got);
    gsl_sort(x, 1, count);
    const double sd = gsl_stats_sd(x, 1, count),
                 lower = gsl_stats_quantile_from_sorted_data(x, 1, count, 0.05),
                 upper = gsl_stats_quantile_from_sorted_data(x, 1, count, 0.95);
    const double tolerance =
        (count > HB_SKETCH_BINS ? 0.02 : 1e-5) * fmin(sd, upper - lower) + 1e-15 * fabs(upper);
    ck_assert_double_le(fabs(got[HB_MEAN] - gsl_stats_mean(x, 1, count)), 1e-4 * sd);
    ck_assert_double_le(fabs(got[HB_SD] - sd), 1e-4 * sd);
    ck_assert_double_le(fabs(got[HB_LOWER] - lower), tolerance);
    ck_assert(lower != 0 || got[HB_LOWER] == 0);
    ck_assert_double_le(fabs(got[HB_UPPER] - upper), tolerance);
}
END_TEST

void add_tests(TCase *tests)
{
    tcase_add_loop_test(tests, a_sketch_agrees_with_the_sorted_draws, 0, 3 * LAWS);
}
