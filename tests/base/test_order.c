#include <gsl/gsl_cdf.h>

#include "base/order.h"
#include "support/test.h"

/* The score of x[i], from its mean rank by counting. */
static double counted_score(size_t count, const double *x, size_t i)
{
    double rank = 0.5;
    for (size_t j = 0; j < count; j++)
        rank += (x[j] < x[i]) + 0.5 * (x[j] == x[i]);
    return gsl_cdf_ugaussian_Pinv((rank - 0.375) / (count + 0.25));
}

/* Odd cases are full of ties and of both zeros; even ones span all magnitudes and both signs. */
START_TEST(scores_follow_from_counting)
{
    enum { MOST = 60 };
    g_autoptr(GRand) random = g_rand_new_with_seed(_i);
    const size_t count = 2 + _i / 2 * 2;
    double x[MOST], distances[MOST], bulk[MOST], folded[MOST];
    for (size_t i = 0; i < count; i++) {
        x[i] = g_rand_double_range(random, -3, 3);
        x[i] = _i % 2 ? round(x[i]) : ldexp(x[i], g_rand_int_range(random, -1070, 1000));
    }
    g_autofree hb_ranked *sorted = hb_ranked_sort(count, x);
    hb_normal_scores(count, sorted, bulk, folded);
    const double median = (sorted[count / 2 - 1].value + sorted[count / 2].value) / 2;
    for (size_t i = 0; i < count; i++)
        distances[i] = fabs(x[i] - median);
    for (size_t i = 0; i < count; i++) {
        ck_assert_double_eq(sorted[i].value, x[sorted[i].place]);
        ck_assert_double_eq_tol(bulk[i], counted_score(count, x, i), 1e-13);
        ck_assert_double_eq_tol(folded[i], counted_score(count, distances, i), 1e-13);
    }
}
END_TEST

START_TEST(neighbouring_doubles_are_told_apart)
{
    const double x[] = {nextafter(1, 2), 1, nextafter(-1, -2), -1};
    g_autofree hb_ranked *sorted = hb_ranked_sort(4, x);
    for (int i = 0; i < 4; i++)
        ck_assert_uint_eq(sorted[i].place, ((size_t[]){2, 3, 1, 0})[i]);
}
END_TEST

void add_tests(TCase *tests)
{
    tcase_add_loop_test(tests, scores_follow_from_counting, 0, 60);
    tcase_add_test(tests, neighbouring_doubles_are_told_apart);
}
