/* The checks of the fit, cross-validation by levels, and the field at the covariates' means. */
#include "base/random.h"
#include "support/program.h"
#include "support/trial.h"

enum { SITES = 120, LEVELS = 4, PLANTED = 40 };

#define KERNEL "prior = { kernel = { type = \"matern\"; length = 0.3; }; mean = \"constant\"; };"
#define NORMAL "noise = { distribution = \"normal\"; };"
#define GRID(points) "domain = { points = " #points "; lower = 0; upper = 1; };"
#define WALK(points)                                                                    \
    "domain = { points = " #points "; lower = 0; upper = 1; boundary = \"neumann\"; };" \
    "prior = { precision = \"A\"; };"

typedef struct {
    int seed;
    double noise;      /* Its sd. */
    double outlier;    /* Added to the datum PLANTED. */
    double quiet;      /* The share of the noise that every other datum is spared. */
    double step, lift; /* What each level adds, and the covariate h. */
} survey;

static double site(int i)
{
    return fmod(0.618034 * (i + 1), 1);
}

static double height(int i)
{
    return 2000 + 100 * (i % 7);
}

/* A comment and a row with no value come first, so datum i is on line i + 4. */
static const char *write_survey(const survey *s, const char *settings)
{
    g_autoptr(GString) table = g_string_new("# A survey.\nx,h,below,area,v\n0.5,0,0,a0,NA\n");
    hb_rng rng = hb_rng_stream(s->seed, HB_STREAM_NOISE, 0);
    for (int i = 0; i < SITES; i++) {
        const double v = sin(9 * site(i)) + s->step * (i % LEVELS) + s->lift * height(i) +
                         s->noise * (1 - i % 2 * s->quiet) * hb_rng_normal(&rng) +
                         s->outlier * (i == PLANTED);
        g_string_append_printf(table, "%.17g,%g,%.17g,a%d,%.17g\n", site(i), height(i),
                               height(i) - (2000 + 100 * 357.0 / SITES), i % LEVELS, v);
    }
    scratch_file("survey.csv", table->str);
    g_autofree char *text =
        g_strconcat("data = { file = \"survey.csv\"; coordinates = [\"x\"]; value = \"v\"; };\n",
                    settings, NULL);
    return scratch_file("case.cfg", text);
}

static const hb_warning *warning_of(const hb_result *result, const char *part)
{
    for (guint i = 0; i < result->warnings->len; i++)
        if (strstr(g_array_index(result->warnings, hb_warning, i).cause, part))
            return &g_array_index(result->warnings, hb_warning, i);
    return NULL;
}

static const struct {
    survey data;
    const char *settings, *check, *cause, *hint;
} FAULTS[] = {
    {{.noise = 0.1, .outlier = 0.8},
     GRID(8) KERNEL NORMAL,
     "outliers",
     "see line 44 of survey.csv",
     "remove"},
    {{.noise = 0.1, .outlier = 500}, GRID(8) KERNEL NORMAL, "outliers", "see line 44 of", "remove"},
    {{.noise = 0.1},
     GRID(8) KERNEL "noise = { sd = 0.057; };",
     "coverage",
     "stated noise is too small",
     "noise.sd"},
    {{.noise = 0.1},
     GRID(8) KERNEL "noise = { sd = 0.3; };",
     "calibration",
     "stated noise is too large",
     "noise.sd"},
    {{.noise = 0.1, .quiet = 0.99},
     GRID(8) KERNEL NORMAL,
     "calibration",
     "noisier than others",
     "noise.by"},
    {{.noise = 0.1}, WALK(5), "grid", "grid is too coarse", "domain.points"},
    {{.noise = 0.1},
     GRID(8) "prior = { kernel = { type = \"rbf\"; length = 30; }; };",
     "pattern",
     "prior is too smooth",
     "rougher"},
    {{.noise = 0},
     GRID(8) "prior = { kernel = { type = \"rbf\"; length = 0.2; }; };",
     "noise",
     "collapsed",
     "noise.sd"},
    {{.noise = 0.1, .step = 5},
     GRID(8) "prior = { kernel = { type = \"matern\"; length = 0.3; }; tau = 1; };"
             "noise = { sd = 0.3; }; output = { validate_by = \"area\"; };",
     "validation",
     "level of area withheld",
     "data.groups"},
};

START_TEST(a_fault_fails_its_check_and_is_named)
{
    g_autoptr(hb_result) result =
        run_config(write_survey(&FAULTS[_i].data, FAULTS[_i].settings), "seed=1");
    const json_t *check = json_object_get(hb_json_at(result->facts, "checks"), FAULTS[_i].check);
    ck_assert(json_is_false(hb_json_at(check, "passed")));
    ck_assert_ptr_nonnull(warning_of(result, FAULTS[_i].cause));
    assert_contains(warning_of(result, FAULTS[_i].cause)->hint, FAULTS[_i].hint);
    ck_assert_ptr_null(warning_of(result, "hyperprior"));
}
END_TEST

/* The blur puts a margin around the data, which then are not the grid's first nodes. */
START_TEST(an_outlier_in_a_blurred_list_is_named_by_its_line)
{
    g_autoptr(GString) table = g_string_new("v\n");
    hb_rng rng = hb_rng_stream(1, HB_STREAM_NOISE, 0);
    for (int i = 0; i < SITES; i++)
        g_string_append_printf(table, "%g\n",
                               sin(i / 9.0) + 0.1 * hb_rng_normal(&rng) + 2 * (i == PLANTED));
    scratch_file("y.csv", table->str);
    scratch_file("psf.csv", "0.1,0.2,0.4,0.2,0.1\n");
    g_autoptr(hb_result) result = run_config(
        scratch_file("case.cfg", "data.file = \"y.csv\"; forward.psf = \"psf.csv\";" NORMAL),
        "seed=1");
    assert_contains(warning_of(result, "gross error")->cause, "see line 42 of y.csv");
}
END_TEST

/* At a true rate of 2%, more than 5 alarms in 60 have a probability of 0.001. */
START_TEST(sound_fits_seldom_raise_an_alarm)
{
    static const char *const models[] = {GRID(8) KERNEL, WALK(300),
                                         GRID(8) KERNEL "output = { validate_by = \"area\"; };"};
    int alarms = 0;
    for (int seed = 0; seed < 60; seed++) {
        const survey data = {seed, .noise = 0.2 + 0.1 * (seed % 5)};
        g_autoptr(hb_result) result =
            run_config(write_survey(&data, models[seed % 3]), "sampler.draws=100");
        ck_assert_uint_ge(json_object_size(hb_json_at(result->facts, "checks")), 5);
        alarms += result->warnings->len > 0;
    }
    ck_assert_int_le(alarms, 5);
}
END_TEST

/* A wave of amplitude a in unit noise has the serial correlation a^2 / (a^2 + 2), whose standard
 * error here is 0.007. There is no leave-one-out. */
START_TEST(among_many_data_only_a_misfit_that_matters_is_a_fault)
{
    const double amplitude = _i ? 1 : 0.4, correlation = 1 / (1 + 2 / pow(amplitude, 2));
    const char *path = scratch_file(
        "case.cfg", "domain = { points = 20000; }; prior = { precision = \"A\"; tau = 1e-6; };");
    g_autoptr(hb_result) result =
        run_config(path, "data.truth=\"%g*sin(500*x)\" data.sigma=1", amplitude);
    ck_assert_double_eq_tol(hb_fact(result, "checks.pattern.value"), correlation, 0.03);
    ck_assert_uint_eq(result->warnings->len, _i);
}
END_TEST

/* With known hyperparameters, a run without a datum predicts it by a normal law. */
START_TEST(a_score_is_the_miss_of_a_run_without_the_datum)
{
    const char *path = write_survey(&(survey){.noise = 0.1, .outlier = 1}, GRID(8) KERNEL),
               *known = "noise.sd=0.1 prior.tau=2";
    g_autoptr(hb_result) whole = run_config(path, "%s", known);
    g_auto(GStrv) lines = g_strsplit(scratch_text("survey.csv"), "\n", 0);
    g_autofree char *out = g_strjoin("\n", lines[1], lines[PLANTED + 3], NULL);
    *lines[PLANTED + 3] = '\0';
    g_autofree char *kept = g_strjoinv("\n", lines);
    scratch_file("survey.csv", kept);
    g_autoptr(hb_result) fold =
        run_config(path, "%s output.predict=\"%s\"", known, scratch_file("out.csv", out));
    assert_relative(hb_result_column(whole, "fit", "score")[PLANTED],
                    hb_fact(fold, "predictions.rmse") /
                        hb_result_column(fold, "predictions", "data_sd")[0],
                    1e-5);
}
END_TEST

START_TEST(a_gross_error_is_not_also_blamed_on_the_instruments)
{
    g_autoptr(hb_result) result = run_config(
        write_survey(&(survey){.noise = 0.1, .outlier = 3}, GRID(8) KERNEL NORMAL), "seed=1");
    ck_assert(json_is_false(hb_json_at(result->facts, "checks.calibration.passed")));
    ck_assert_uint_eq(result->warnings->len, 1);
}
END_TEST

/* The field takes up most of a spike of 12 sds, which leaves a residual of under 4 noise sds. */
START_TEST(an_outlier_on_a_whole_grid_is_measured_against_the_other_residuals)
{
    g_autoptr(GString) table = g_string_new("v\n");
    hb_rng rng = hb_rng_stream(1, HB_STREAM_NOISE, 0);
    double u = 0;
    for (int i = 0; i < 400; i++) {
        u += hb_rng_normal(&rng);
        g_string_append_printf(table, "%.17g\n", u + 0.1 * hb_rng_normal(&rng) + 9 * (i == 200));
    }
    scratch_file("signal.csv", table->str);
    g_autoptr(hb_result) result = run_config(
        scratch_file("case.cfg", WALK(400) "data = { file = \"signal.csv\"; };"), "noise.sd=0.1");
    ck_assert_double_lt(hb_result_column(result, "fit", "residual")[200], 4);
    ck_assert_ptr_nonnull(warning_of(result, " 202"));
}
END_TEST

START_TEST(the_verdict_leads_the_terminal_and_the_page)
{
    write_survey(&(survey){.noise = 0.1, .outlier = _i}, GRID(8) KERNEL NORMAL);
    const char *verdict = _i ? "Do not rely on this answer." : "The model fits the data.";
    ck_assert(g_str_has_prefix(run_hibis(0, "run case.cfg --out out --set output.plots=none").out,
                               verdict));
    run_hibis_after("PATH=/none", 0, "plot out");
    const char *page = scratch_text("out/report.html");
    ck_assert(strstr(page, verdict) && strstr(page, verdict) < strstr(page, "class=\"lead\""));
    assert_contains(page, "largest residual");
}
END_TEST

static const char *const WITHHELD[] = {
    "prior.kernel.type=matern prior.kernel.length=0.3 prior.mean=constant data.covariates=[\"h\"]",
    "prior.precision=A data.error=\"1+x\" sampler.backend=sparse",
    "prior.precision=A data.groups=[\"area\"] prior.group_sd=0.5 sampler.backend=dense",
    "prior.precision=A forward.operator=exp(-A*1e-3)"};

/* With known hyperparameters, each fold is a run of its own that predicts the rows it lacks. */
START_TEST(validation_equals_runs_without_each_level)
{
    const char *path = write_survey(&(survey){.noise = 0.1, .step = 0.1}, GRID(40));
    g_auto(GStrv) lines = g_strsplit(scratch_text("survey.csv"), "\n", 0);
    g_autofree char *model = g_strconcat("noise.sd=0.1 prior.tau=2 ", WITHHELD[_i], NULL);
    double squares = 0, coverage = 0;
    for (int level = 0; level < LEVELS; level++) {
        g_autoptr(GString) kept = g_string_new(lines[1]), out = g_string_new(lines[1]);
        for (int i = 0; i < SITES; i++)
            g_string_append_printf(i % LEVELS == level ? out : kept, "\n%s", lines[i + 3]);
        g_autoptr(hb_result) fold =
            run_config(path, "%s data.file=\"%s\" output.predict=\"%s\"", model,
                       scratch_file("kept.csv", kept->str), scratch_file("out.csv", out->str));
        squares += pow(hb_fact(fold, "predictions.rmse"), 2) / LEVELS;
        coverage += hb_fact(fold, "predictions.coverage") / LEVELS;
    }
    g_autoptr(hb_result) result = run_config(path, "%s output.validate_by=area", model);
    ck_assert_uint_eq(hb_fact_count(result, "validation.folds"), LEVELS);
    assert_relative(hb_fact(result, "validation.rmse"), sqrt(squares), 1e-5);
    assert_relative(hb_fact(result, "validation.coverage"), coverage, 1e-12);
}
END_TEST

START_TEST(validation_that_cannot_be_done_is_refused_or_noted)
{
    write_survey(&(survey){.noise = 0.1}, GRID(40) "output = { plots = \"none\"; };");
    assert_contains(run_hibis(2, "check case.cfg --set output.validate_by=aera").err, "aera");
    assert_contains(
        run_hibis(2, "check case.cfg --set output.validate_by=area --set prior.differences=laplace")
            .err,
        "needs a Gaussian prior");
    assert_contains(run_hibis(0,
                              "run case.cfg --set output.validate_by=area --set prior.precision=A "
                              "--set 'data.covariates=[\"area\"]'")
                        .err,
                    "without their level: 120 of 120");
}
END_TEST

/* The column `below` is h less its mean, so with it u itself is the field at that mean. */
START_TEST(the_centred_field_is_that_of_centred_covariates)
{
    const char *path =
        write_survey(&(survey){.noise = 0.1, .lift = -0.007}, _i ? WALK(40) : GRID(8) KERNEL);
    const char *known = "noise.sd=0.1 prior.tau=2";
    g_autoptr(hb_result) raw = run_config(path, "%s data.covariates=[\"h\"]", known),
                         shifted = run_config(path, "%s data.covariates=[\"below\"]", known);
    for (const char *const *name = (const char *[]){"mean", "sd", "lower", "upper", NULL}; *name;
         name++) {
        g_autofree char *centred = g_strconcat("centred_", *name, NULL);
        for (size_t i = 0; i < hb_result_table(raw, "field")->rows; i++)
            assert_relative(hb_result_column(raw, "field", centred)[i],
                            hb_result_column(shifted, "field", *name)[i], 1e-7);
    }
    ck_assert_double_lt(fabs(hb_result_column(raw, "field", "mean")[3]), 2);
    ck_assert_double_lt(hb_result_column(raw, "field", "centred_mean")[3], -14);
}
END_TEST

void add_tests(TCase *tests)
{
    tcase_add_loop_test(tests, a_fault_fails_its_check_and_is_named, 0, G_N_ELEMENTS(FAULTS));
    tcase_add_test(tests, an_outlier_in_a_blurred_list_is_named_by_its_line);
    tcase_add_test(tests, sound_fits_seldom_raise_an_alarm);
    tcase_add_loop_test(tests, among_many_data_only_a_misfit_that_matters_is_a_fault, 0, 2);
    tcase_add_test(tests, a_score_is_the_miss_of_a_run_without_the_datum);
    tcase_add_test(tests, a_gross_error_is_not_also_blamed_on_the_instruments);
    tcase_add_test(tests, an_outlier_on_a_whole_grid_is_measured_against_the_other_residuals);
    tcase_add_loop_test(tests, the_verdict_leads_the_terminal_and_the_page, 0, 2);
    tcase_add_loop_test(tests, validation_equals_runs_without_each_level, 0,
                        G_N_ELEMENTS(WITHHELD));
    tcase_add_test(tests, validation_that_cannot_be_done_is_refused_or_noted);
    tcase_add_loop_test(tests, the_centred_field_is_that_of_centred_covariates, 0, 2);
}
