/* The circulant back end against the dense one, and the default prior of a picture. */
#include "base/random.h"
#include "support/test.h"
#include "support/trial.h"

/* Writes a lopsided blur of a smooth scene, with noise of sd 2, and returns the config. */
static const char *photograph(int width, int height, bool blurred)
{
    static const double psf[3][5] = {{0.2, 0.1}, {0, 0.15, 0.25, 0.05}, {0, 0, 0.05, 0.1, 0.1}};
    hb_rng rng = hb_rng_stream(1, HB_STREAM_PROBES, 0);
    g_autoptr(GString) table = g_string_new("");
    for (int i = 0; i < width * height; i++) {
        double sum = 2 * hb_rng_normal(&rng);
        for (int j = 0; j < 15; j++) {
            const int x = i % width + 2 - j % 5, y = i / width + 1 - j / 5;
            sum += (blurred ? psf[j / 5][j % 5] : j == 7) *
                   (100 + 4 * x + 30 * sin(0.3 * x + 0.01 * y * y));
        }
        g_string_append_printf(table, "%.9g%c", sum, (i + 1) % width ? ',' : '\n');
    }
    scratch_file("y.csv", table->str);
    scratch_file("psf.csv", "0.2,0.1,0,0,0\n0,0.15,0.25,0.05,0\n0,0,0.05,0.1,0.1\n");
    g_autofree char *text =
        g_strdup_printf("domain.points = [%d, %d]; data.file = \"y.csv\"; forward.psf = \"%s\";",
                        width, height, blurred ? "psf.csv" : "one.csv");
    scratch_file("one.csv", "1\n");
    return scratch_file("a.cfg", text);
}

static const double *column(const hb_result *result, const char *name)
{
    return hb_result_column(result, "field", name);
}

#define LEARNED \
    "prior.precision=(A/200)^p parameters.p={distribution=\"lognormal\";meanlog=0.6;sdlog=0.02;}"

/* One strip is exact. Two are not at their corners, and the tolerance is what was measured. */
static const struct {
    const char *sets;
    double tolerance;
} frames[] = {
    {"domain.margin=0 prior.precision=A", 1e-3},
    {"domain.margin=[5,0] " LEARNED, 1e-3},
    {"domain.margin=[0,4] prior.precision=(9+A)^1.5 prior.mean=linear", 1e-3},
    {"domain.margin=[3,0] prior.covariance=1/(9+A) prior.mean=150", 1e-3},
    {"domain.margin=[6,5] " LEARNED, 0.1},
};

START_TEST(it_agrees_with_the_dense_back_end)
{
    enum { WIDTH = 15, HEIGHT = 12 };
    const char *path = photograph(WIDTH, HEIGHT, true);
    g_autofree char *sets = g_strconcat("domain.boundary=periodic ", frames[_i].sets, NULL);
    g_autoptr(hb_result) fast = run_config(path, "%s sampler.backend=circulant", sets);
    g_autoptr(hb_result) dense = run_config(path, "%s sampler.backend=dense", sets);
    const double tolerance = frames[_i].tolerance;
    ck_assert_double_eq_tol(hb_fact(fast, "log_evidence"), hb_fact(dense, "log_evidence"),
                            30 * tolerance);
    if (strstr(sets, LEARNED))
        assert_relative(hb_fact(fast, "leave_one_out.rmse"), hb_fact(dense, "leave_one_out.rmse"),
                        tolerance / 3);
    ck_assert_double_eq_tol(hb_fact(fast, "parameters.tau.mean"),
                            hb_fact(dense, "parameters.tau.mean"),
                            2 * tolerance * hb_fact(dense, "parameters.tau.sd"));
    for (int i = 0; i < WIDTH * HEIGHT; i++) {
        const int x = i % WIDTH, y = i / WIDTH;
        const bool corner = MIN(x, WIDTH - 1 - x) < 3 && MIN(y, HEIGHT - 1 - y) < 3;
        const double sd = column(dense, "sd")[i];
        ck_assert_double_eq_tol(column(fast, "mean")[i], column(dense, "mean")[i],
                                tolerance * sd / 2);
        assert_relative(column(fast, "sd")[i], sd, (corner ? 2 : 0.5) * tolerance);
    }
}
END_TEST

/* Dead pixels, a hole, and a corner that joins the margin; and errors from 1 to 3. */
static void write_overlays(int width, int height)
{
    g_autoptr(GString) mask = g_string_new(""), errors = g_string_new("");
    for (int i = 0; i < width * height; i++) {
        const int x = i % width, y = i / width, end = x + 1 < width ? ',' : '\n';
        const bool hidden = i % 17 == 3 || (abs(x - 9) < 3 && abs(y - 7) < 3) || x + y < 5;
        g_string_append_printf(mask, "%d%c", !hidden, end);
        g_string_append_printf(errors, "%g%c", 2 + sin(0.4 * x + 0.1 * x * y), end);
    }
    scratch_file("mask.csv", mask->str);
    scratch_file("error.csv", errors->str);
    scratch_file("sites.csv", "x,y\n0.3,0.2\n0.55,0.4\n");
}

/* The probes leave a part of an sd in the hyperparameters. 64 draws leave at most 9% in each sd of
 * the field, of which this allows four times, and in their mean 3%. */
START_TEST(it_takes_masks_errors_and_sites)
{
    enum { WIDTH = 17, HEIGHT = 14 };
    const char *path = photograph(WIDTH, HEIGHT, true);
    write_overlays(WIDTH, HEIGHT);
    g_autofree char *sets = g_strdup_printf("domain.boundary=periodic domain.margin=[5,0] " LEARNED
                                            " output.predict=%s data.%s=%s",
                                            scratch_path("sites.csv"), _i ? "error" : "mask",
                                            scratch_path(_i ? "error.csv" : "mask.csv"));
    g_autoptr(hb_result) fast = run_config(path, "%s sampler.backend=circulant", sets);
    g_autoptr(hb_result) dense = run_config(path, "%s sampler.backend=dense", sets);
    ck_assert_double_eq_tol(hb_fact(fast, "log_evidence"), hb_fact(dense, "log_evidence"), 3);
    assert_relative(hb_fact(fast, "leave_one_out.rmse"), hb_fact(dense, "leave_one_out.rmse"),
                    0.05);
    ck_assert_double_eq_tol(hb_fact(fast, "parameters.tau.mean"),
                            hb_fact(dense, "parameters.tau.mean"),
                            0.4 * hb_fact(dense, "parameters.tau.sd"));
    double ratio = 0;
    for (int i = 0; i < WIDTH * HEIGHT; i++) {
        const double sd = column(dense, "sd")[i];
        ck_assert_double_eq_tol(column(fast, "mean")[i], column(dense, "mean")[i], 0.1 * sd);
        assert_relative(column(fast, "sd")[i], sd, 0.36);
        ratio += column(fast, "sd")[i] / sd / (WIDTH * HEIGHT);
    }
    assert_relative(ratio, 1.0, 0.03);
    for (int i = 0; i < 2; i++)
        assert_relative(hb_result_column(fast, "predictions", "sd")[i],
                        hb_result_column(dense, "predictions", "sd")[i], 0.03);
}
END_TEST

/* Five standard errors. */
START_TEST(its_draws_have_the_posteriors_moments)
{
    enum { DRAWS = 400, PIXELS = 8 * 6 };
    g_autoptr(hb_result) result =
        run_config(photograph(8, 6, true),
                   "domain.boundary=periodic domain.margin=[4,0] prior.precision=A prior.tau=20 "
                   "noise.sd=2 sampler.backend=circulant output.field_draws=%d",
                   DRAWS);
    const hb_frame *draws = hb_result_table(result, "field_draws");
    for (int i = 0; i < PIXELS; i++) {
        double sum = 0, squares = 0;
        for (size_t j = draws->count - DRAWS; j < draws->count; j++) {
            const double z =
                (draws->columns[j].values[i] - column(result, "mean")[i]) / column(result, "sd")[i];
            sum += z, squares += z * z;
        }
        ck_assert_double_eq_tol(sum / DRAWS, 0, 5 / sqrt(DRAWS));
        ck_assert_double_eq_tol(squares / DRAWS, 1, 5 * sqrt(2.0 / DRAWS));
    }
}
END_TEST

/* Under the precision A, the noise of the unblurred scene collapses. */
START_TEST(a_picture_learns_its_smoothness_and_its_noise)
{
    g_autoptr(hb_result) result = run_config(photograph(48, 40, _i), "seed=1");
    assert_contains(result->config, "circulant");
    ck_assert_double_gt(hb_fact(result, "parameters.smoothness.q50"), 2);
    assert_relative(hb_fact(result, "parameters.noise_sd.q50"), 2.0, 0.1);
    double covered = 0;
    for (int i = 0; i < 48 * 40; i++) {
        const int x = i % 48, y = i / 48;
        const double truth = 100 + 4 * x + 30 * sin(0.3 * x + 0.01 * y * y);
        covered += column(result, "lower")[i] < truth && truth < column(result, "upper")[i];
    }
    ck_assert_double_gt(covered / (48 * 40), 0.85);
}
END_TEST

void add_tests(TCase *tests)
{
    tcase_add_loop_test(tests, it_agrees_with_the_dense_back_end, 0, G_N_ELEMENTS(frames));
    tcase_add_loop_test(tests, it_takes_masks_errors_and_sites, 0, 2);
    tcase_add_test(tests, its_draws_have_the_posteriors_moments);
    tcase_add_loop_test(tests, a_picture_learns_its_smoothness_and_its_noise, 0, 2);
}
