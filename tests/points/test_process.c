#include <lapacke.h>

#include "design/conditionals.h"
#include "points/process.h"

enum { DRAWS = 40000, SETS = 1 << 6, SET_035 = 1 | 8 | 32 };

static const bump six = {six_points, .length = 0.3, .weight = 1};

static hb_process *process_of(const hb_conditional *field, hb_process_kind kind, double size)
{
    hb_error err;
    hb_process *process = NULL;
    assert_ok(hb_process_new(field, kind, size, HB_NOWHERE, &process, &err));
    return process;
}

static GArray *sample(const hb_process *process, size_t index)
{
    hb_rng rng = hb_rng_stream(1, HB_STREAM_DESIGN, index);
    return hb_process_draw(process, &rng);
}

/* Within 4.5 standard errors, and two counts for events too rare for the normal law. */
static void assert_frequency(double hits, double draws, double chance)
{
    ck_assert_double_eq_tol(hits, draws * chance,
                            4.5 * sqrt(fabs(draws * chance * (1 - chance))) + 2);
}

static double minor(const double *L, unsigned set)
{
    double part[36], determinant = 1;
    int order = __builtin_popcount(set), filled = 0;
    for (int e = 0; e < 36; e++)
        if (set >> e / 6 & set >> e % 6 & 1)
            part[filled++] = L[e];
    if (order > 0 && LAPACKE_dpotrf(LAPACK_COL_MAJOR, 'L', order, part, order) != 0)
        return 0;
    for (int i = 0; i < order; i++)
        determinant *= part[i * (order + 1)] * part[i * (order + 1)];
    return determinant;
}

/* The law of a process on six candidates, straight from its definition. */
static void enumerate(const bump *b, const hb_process *process, double law[SETS])
{
    double L[36], V[36], values[6], total = 0;
    for (size_t i = 0; i < 6; i++)
        bump_column(b, i, 0, 6, L + 6 * i);
    if (process->kind == HB_PROJECTION_DPP) {
        LAPACKE_dsyev(LAPACK_COL_MAJOR, 'V', 'L', 6, memcpy(V, L, sizeof L), 6, values);
        memset(L, 0, sizeof L);
        for (int k = 6 - (int)process->size; k < 6; k++)
            for (int e = 0; e < 36; e++)
                L[e] += V[6 * k + e / 6] * V[6 * k + e % 6];
    }
    for (unsigned set = 0; set < SETS; set++) {
        const int count = __builtin_popcount(set);
        law[set] =
            process->kind == HB_L_ENSEMBLE ? pow(process->scale, count) : count == process->size;
        total += law[set] *= process->kind == HB_UNIFORM_SUBSET ? 1 : minor(L, set);
    }
    for (unsigned set = 0; set < SETS; set++)
        law[set] /= total;
}

static void assert_law(const hb_process *process, const double law[SETS], double tolerance)
{
    double hits[SETS] = {0}, inclusion[6] = {0}, mean = 0;
    bool ascending = true;
    for (size_t d = 0; d < DRAWS; d++) {
        g_autoptr(GArray) points = sample(process, d);
        unsigned set = 0;
        for (size_t j = 0; j < points->len; j++) {
            ascending &= set >> point(points, j) == 0;
            set |= 1U << point(points, j);
        }
        hits[set]++;
    }
    ck_assert(ascending);
    for (unsigned set = 0; set < SETS; set++) {
        assert_frequency(hits[set], DRAWS, law[set]);
        ck_assert(law[set] > 1e-14 || hits[set] == 0);
        for (size_t i = 0; i < 6; i++)
            inclusion[i] += (set >> i & 1) * law[set];
    }
    for (size_t i = 0; i < 6; i++) {
        assert_relative(process->expected[i], inclusion[i], tolerance);
        mean += process->expected[i];
    }
    assert_relative(mean, process->size, 1e-12);
}

/* The log of the sum of all sets' weights. An L-ensemble's sum is det(I + c L); a k-DPP's is e_k,
 * and it takes its first k eigenvectors with probability (their values' product) / e_k. */
static double log_total(const hb_process *process)
{
    const double *values = process->spectrum.values;
    const size_t k = (size_t)process->size;
    double sum = 0;
    if (process->kind == HB_L_ENSEMBLE)
        for (size_t m = 0; m < process->spectrum.rank; m++)
            sum += log1p(process->scale * values[m]);
    else
        for (size_t m = 0; m < k; m++)
            sum += log(values[m] / process->chances[m * k + k - m - 1]);
    return sum;
}

START_TEST(six_points_follow_the_reference_laws)
{
    static const struct {
        double size, chance, total, inclusion;
    } want[] = {{3, 0.05, 0, 0.5},
                {2.034246561, 0.03375093035, 25.49134807, 0.3331204228},
                {3, 0.1312155378, 6.556820388, 0.4905911738},
                {3, 0.1840781797, 0, 0}};
    g_autoptr(hb_conditional) field = bump_law(6, &six, 1);
    g_autoptr(hb_process) process = process_of(field, _i, want[_i].size);
    double law[SETS];
    enumerate(&six, process, law);
    assert_law(process, law, 1e-10);
    assert_relative(law[SET_035], want[_i].chance, 1e-9);
    if (want[_i].total > 0)
        assert_relative(exp(log_total(process)), want[_i].total, 1e-9);
    if (want[_i].inclusion > 0)
        assert_relative(process->expected[0], want[_i].inclusion, 1e-9);
}
END_TEST

START_TEST(duplicate_candidates_never_come_together)
{
    const bump b = {(double[]){0, 0.3, 0.3, 0.7, 0, 0.3}, .length = 0.3, .weight = 1};
    g_autoptr(hb_conditional) field = bump_law(6, &b, 1);
    g_autoptr(hb_process) process = process_of(field, _i, 2);
    double law[SETS];
    enumerate(&b, process, law);
    assert_law(process, law, 1e-10);
}
END_TEST

/* A constant of variance 1e8 stands for the flat one, with errors near 1e-7. */
START_TEST(a_flat_direction_is_the_limit_of_a_wide_one)
{
    const bump wide = {six_points, .length = 0.3, .weight = 1, .offset = 1e8};
    g_autoptr(hb_conditional) field = law_of(
        (column_sites){6, 0, 0, bump_column, &six, 1, .trend = (double[]){1, 1, 1, 1, 1, 1}}, 1);
    g_autoptr(hb_process) process = process_of(field, _i, 3);
    double law[SETS];
    enumerate(&wide, process, law);
    assert_law(process, law, 1e-5);
}
END_TEST

/* With one datum and a linear trend, one direction is open and one is not. Rebuilds L from the
 * eigenvectors, on the low-rank route and the dense one, and compares variances of contrasts that
 * do not see the open direction with those under a wide proper prior. */
START_TEST(the_spectrum_is_that_of_the_posterior)
{
    enum { N = 150 };
    double x[N + 1], trend[2 * (N + 1)];
    for (size_t i = 0; i <= N; i++) {
        trend[i] = 1;
        trend[N + 1 + i] = x[i] = i < N ? (i + 1.0) / N : 0;
    }
    const bump b = {x, .length = 0.2, .weight = 1, .rough = _i};
    g_autoptr(hb_conditional) field =
        law_of((column_sites){N, 0, 1, bump_column, &b, 2, trend, 0.3}, 1);
    g_autoptr(hb_process) process = process_of(field, HB_K_DPP, 5);
    const hb_spectrum *s = &process->spectrum;
    ck_assert_uint_eq(s->infinite, 1);
    ck_assert(_i ? s->rank == N : s->rank < 30);
    for (size_t i = 0, j = N - 1; i < j; i += 7, j -= 3) {
        /* x_j u_i - x_i u_j is free of the slope; adding (x_i - x_j) y frees it of the level. */
        const size_t sites[] = {i, j, N};
        const double c[] = {x[j], -x[i], x[i] - x[j]};
        double got = 0, want = 0.3 * c[2] * c[2], entry = 0;
        for (size_t e = 0; e < 9; e++) {
            bump_column(&b, sites[e / 3], sites[e % 3], 1, &entry);
            want += c[e / 3] * c[e % 3] * entry;
        }
        for (size_t m = 1; m < s->rank; m++)
            got +=
                s->values[m] * pow(c[0] * s->vectors[m * N + i] + c[1] * s->vectors[m * N + j], 2);
        assert_relative(got, want, 1e-8);
    }
}
END_TEST

/* 1000 independent candidates, the first half `ratio` times as variable as the second. */
static void halves_column(const void *context, size_t site, size_t first, size_t count, double *out)
{
    const double *weights = context;
    for (size_t i = first; i < first + count; i++)
        *out++ = i == site ? weights[i / 500] : 0;
}

START_TEST(large_k_dpps_do_not_depend_on_the_scale)
{
    const double scale = (double[]){100, 1e-4, 1e4}[_i], ratio = _i ? 3 : 1;
    const double weights[] = {scale * ratio, scale};
    g_autoptr(hb_conditional) field =
        law_of((column_sites){1000, .column = halves_column, .context = weights}, 1);
    g_autoptr(hb_process) process = process_of(field, HB_K_DPP, 200);
    if (_i == 0)
        assert_relative(log_total(process), 1417.979498, 1e-9);
    /* The number j from the first half has weights C(500, j) C(500, 200 - j) ratio^j. */
    double total = 0, mean = 0, square = 0, weight = 1, drawn = 0;
    for (int j = 0; j <= 200; j++) {
        total += weight;
        mean += weight * j;
        square += weight * j * j;
        weight *= ratio * (500 - j) * (200 - j) / ((j + 1.0) * (301 + j));
    }
    mean /= total;
    assert_relative(process->expected[0], mean / 500, 1e-9);
    assert_relative(process->expected[999], (200 - mean) / 500, 1e-9);
    for (size_t d = 0; d < 20; d++) {
        g_autoptr(GArray) points = sample(process, d);
        ck_assert_uint_eq(points->len, 200);
        for (size_t j = 0; j < 200; j++)
            drawn += point(points, j) < 500;
    }
    ck_assert_double_eq_tol(drawn / 20, mean, 4.5 * sqrt((square / total - mean * mean) / 20));
}
END_TEST

static double permanent(const double *G, size_t count, const size_t *sites, size_t row,
                        unsigned used)
{
    double sum = row == count;
    for (size_t j = 0; j < count; j++)
        if (!(used >> j & 1))
            sum +=
                G[6 * sites[row] + sites[j]] * permanent(G, count, sites, row + 1, used | 1U << j);
    return sum;
}

/* Every outcome of up to three points, as the digits, in base 7, of their candidates from 1. */
START_TEST(permanental_counts_follow_the_reference_law)
{
    g_autoptr(hb_conditional) field = bump_law(6, &six, 1);
    g_autoptr(hb_process) process = process_of(field, HB_PERMANENTAL, 2);
    assert_relative(process->scale, 0.1754415815, 1e-9);
    assert_relative(process->expected[5], 0.2398199543, 1e-9);
    g_autofree size_t *ranks = hb_process_ranking(process);
    for (size_t r = 0; r < 6; r++)
        ck_assert_uint_eq(ranks[((size_t[]){5, 4, 0, 3, 1, 2})[r]], r + 1);

    double G[36], hits[343] = {0};
    for (size_t i = 0; i < 6; i++)
        bump_column(&six, i, 0, 6, G + 6 * i);
    for (size_t d = 0; d < DRAWS; d++) {
        g_autoptr(GArray) points = sample(process, d);
        size_t code = 0;
        for (size_t j = 0; j < points->len; j++)
            code = 7 * code + point(points, j) + 1;
        if (points->len <= 3)
            hits[code]++;
    }
    for (size_t code = 0; code < 343; code++) {
        size_t sites[3], count = 0, counts[6] = {0}, rest = code;
        double chance = 1; /* Of no point at all: det(I - c L). */
        for (size_t m = 0; m < process->spectrum.rank; m++)
            chance *= 1 - process->scale * process->spectrum.values[m];
        for (size_t last = 6; rest % 7 > 0 && rest % 7 <= last; last = rest % 7, rest /= 7) {
            sites[count++] = rest % 7 - 1;
            chance *= process->scale / ++counts[rest % 7 - 1];
        }
        chance *= rest > 0 ? 0 : permanent(G, count, sites, 0, 0);
        assert_frequency(hits[code], DRAWS, chance);
        if (code == 49 + 7 + 3)
            assert_relative(chance, 0.002646108743, 1e-9);
    }
}
END_TEST

START_TEST(a_permanental_grid_has_the_reference_moments)
{
    double x[400], y[400], variance = 0;
    for (size_t i = 0; i < 400; i++) {
        x[i] = i % 20;
        y[i] = floor(i / 20.0);
    }
    const bump b = {x, y, .length = 2.5, .weight = 1};
    g_autoptr(hb_conditional) field = bump_law(400, &b, 1);
    g_autoptr(hb_process) process = process_of(field, HB_PERMANENTAL, 50);
    assert_relative(process->scale, 0.02759152431, 1e-9);
    assert_relative(process->expected[0], 0.03934410735, 1e-9);
    for (size_t m = 0; m < process->spectrum.rank; m++)
        variance += process->shares[m] * (1 + process->shares[m]);
    assert_relative(sqrt(variance), 28.69469171, 1e-9);
    g_autofree size_t *ranks = hb_process_ranking(process);
    for (size_t r = 0; r < 4; r++) /* The corners tie. */
        ck_assert_uint_eq(ranks[((size_t[]){0, 19, 380, 399})[r]], r + 1);
}
END_TEST

static void assert_refused(const hb_conditional *field, hb_process_kind kind, double size,
                           const char *cause, const char *hint)
{
    hb_error err;
    hb_process *process = NULL;
    ck_assert_int_eq(hb_process_new(field, kind, size, HB_NOWHERE, &process, &err), HB_BAD_INPUT);
    assert_contains(err.cause, cause);
    assert_contains(err.hint, hint);
}

/* Zero on the diagonal, so that pivoting alone would find nothing wrong. */
static void hollow_column(G_GNUC_UNUSED const void *context, size_t site, size_t first,
                          size_t count, double *out)
{
    for (size_t i = first; i < first + count; i++)
        *out++ = i != site;
}

START_TEST(impossible_processes_are_refused)
{
    const bump b = {(double[]){0, 1, 2, 0, 1, 2}, .length = 1, .weight = 1};
    g_autoptr(hb_conditional) twice = bump_law(6, &b, 1);
    assert_refused(twice, HB_UNIFORM_SUBSET, 7, "among 6", "at most 6");
    assert_refused(twice, HB_K_DPP, 4, "rank 3", "at most 3");
    assert_refused(twice, HB_PROJECTION_DPP, 4, "rank 3", "at most 3");
    assert_refused(twice, HB_L_ENSEMBLE, 3, "rank 3", "below 3");
    assert_refused(twice, HB_K_DPP, 2.5, "whole number", "");
    assert_refused(twice, HB_PERMANENTAL, 1e9, "1000000000", "at most 1000000");
    g_autoptr(hb_conditional) level = law_of(
        (column_sites){6, 0, 0, bump_column, &six, 1, .trend = (double[]){1, 1, 1, 1, 1, 1}}, 1);
    assert_refused(level, HB_L_ENSEMBLE, 1, "flat directions", "above 1");
    g_autoptr(hb_conditional) hollow = law_of((column_sites){100, .column = hollow_column}, 1);
    assert_refused(hollow, HB_K_DPP, 1, "from -1 to 99", "at least 1.001");
    const bump lowered = {six_points, .length = 0.3, .weight = 1, .offset = -0.7};
    g_autoptr(hb_conditional) indefinite = bump_law(6, &lowered, 1);
    assert_refused(indefinite, HB_PERMANENTAL, 2, "not positive semidefinite", "white");
}
END_TEST

void add_tests(TCase *tests)
{
    tcase_add_loop_test(tests, six_points_follow_the_reference_laws, 0, HB_PERMANENTAL);
    tcase_add_loop_test(tests, duplicate_candidates_never_come_together, HB_L_ENSEMBLE,
                        HB_PERMANENTAL);
    tcase_add_loop_test(tests, a_flat_direction_is_the_limit_of_a_wide_one, HB_L_ENSEMBLE,
                        HB_PERMANENTAL);
    tcase_add_loop_test(tests, the_spectrum_is_that_of_the_posterior, 0, 2);
    tcase_add_loop_test(tests, large_k_dpps_do_not_depend_on_the_scale, 0, 3);
    tcase_add_test(tests, permanental_counts_follow_the_reference_law);
    tcase_add_test(tests, a_permanental_grid_has_the_reference_moments);
    tcase_add_test(tests, impossible_processes_are_refused);
}
