/* `hibis check` is held to its work by what it says it left untried, and by problems that would
 * outlast the test if it did them. */
#include "support/program.h"

#define QUIET "output.plots = none;"
#define ROUGH "prior = { kernel = { type = matern; length = 0.3; }; tau = 1; }; noise.sd = 0.1;"
#define SMOOTH "prior = { kernel = { type = rbf; length = 0.5; }; tau = 1; }; noise.sd = 0.1;"
#define BLUR "forward.operator = \"exp(-A / 9000)\"; data = { truth = \"x\"; sigma = 100; };"
#define DPP "design = { method = k_dpp; count = 5; };"

/* Variances 1 to n, with no correlation. */
static void write_diagonal(size_t n)
{
    g_autoptr(GString) text = g_string_new("%%MatrixMarket matrix coordinate real symmetric\n");
    g_string_append_printf(text, "%zu %zu %zu\n", n, n, n);
    for (size_t i = 1; i <= n; i++)
        g_string_append_printf(text, "%zu %zu %zu\n", i, i, i);
    scratch_file("c.mtx", text->str);
}

/* Among independent gauges, the best is the least certain. */
START_TEST(a_design_needs_no_domain)
{
    write_diagonal(6);
    scratch_file("c.cfg", QUIET "prior.covariance_matrix = \"c.mtx\"; noise.sd = 1;"
                                "design = { method = a_optimal; count = 2; };");
    assert_contains(run_hibis(0, "check c.cfg").out, "2 points among 6 candidates");
    run_hibis(0, "design c.cfg --out a");
    ck_assert_str_eq(scratch_text("a/points.csv"), "sample,candidate,index\n1,6,6\n1,5,5\n");
}
END_TEST

static const char *const methods[] = {"a_optimal",      "d_optimal",  "mutual_information",
                                      "uniform",        "dpp",        "k_dpp",
                                      "projection_dpp", "permanental"};

START_TEST(every_command_runs_each_method_without_a_domain)
{
    write_diagonal(12);
    g_autofree char *config =
        g_strdup_printf(QUIET "prior.%s_matrix = \"c.mtx\"; data = { truth = prior; sigma = 4; };"
                              "design = { method = %s; count = 8; };",
                        _i % 2 ? "precision" : "covariance", methods[_i / 2]);
    scratch_file("c.cfg", config);
    assert_contains(run_hibis(0, "check c.cfg").out, "unknowns   12");
    assert_contains(run_hibis(0, "design c.cfg --out a").out, "among 12 candidates");
    run_hibis(0, "run c.cfg --out b");
    assert_contains(scratch_text("b/summary.json"), "points from design.method");
}
END_TEST

static const struct {
    const char *config, *command, *told;
} refused[] = {
    {"domain.points = [129, 128];" ROUGH DPP, "design", "at most 16384 candidates"},
    {"domain.points = [129, 128]; prior.precision = \"(10 + A)^2\";" DPP, "design",
     "at most 16384 candidates"},
    {"domain.points = [101, 100];" ROUGH "design = { method = mutual_information; count = 5; };",
     "design", "at most 10000 candidates"},
    {"prior.covariance_matrix = \"c.mtx\"; design = { method = jittered; count = 2; };", "design",
     "not a point"},
    {"data.file = \"y.csv\"; design = { method = uniform; count = 2; candidates = \"xy.csv\"; };",
     "design", "2 coordinates, and the data 1"},
};

START_TEST(check_refuses_as_the_command_does_before_the_work)
{
    write_diagonal(4);
    scratch_file("y.csv", "v\n1\n3\n2\n5\n");
    scratch_file("xy.csv", "x,y\n0.1,0.2\n0.5,0.3\n0.7,0.9\n");
    scratch_file("c.cfg", refused[_i].config);
    g_autofree char *line = g_strconcat(refused[_i].command, " c.cfg --out a", NULL);
    assert_contains(run_hibis(2, line).err, refused[_i].told);
    /* With data.file, a fault of the design alone is a warning. */
    const int status = strstr(refused[_i].config, "data.file") ? 0 : 2;
    assert_contains(run_hibis(status, "check c.cfg").err, refused[_i].told);
}
END_TEST

static const struct {
    const char *config, *step;
} slow[] = {
    {"prior.covariance_matrix = \"c.mtx\"; data = { truth = prior; sigma = 4; };",
     "factorising the covariance"},
    {"domain.points = [70, 70]; data.truth = prior;" ROUGH, "factorising the kernel at the nodes"},
    {"domain.points = [70, 70]; prior.kernel = matern;" BLUR, "finding the default prior.tau"},
    {"domain.points = [70, 70];" ROUGH DPP, "finding the candidates' covariance"},
    {"domain.points = [70, 70]; data.truth = \"x\";" ROUGH DPP, "choosing the design"},
    {"domain.points = 256; forward.radon.angles = 180; data = { truth = \"x\"; sigma = 4; };",
     "tracing the beams"},
    {"domain.points = 6000; forward.integral = \"exp(-s * x)\"; prior.precision = \"A\";"
     "data = { truth = \"x\"; sigma = 4; };",
     "evaluating forward.integral"},
    {"domain.points = 4000; prior.kernel = { type = rbf; length = 0.1; };", "examining the matrix"},
};

START_TEST(check_names_the_slow_step_that_it_leaves_out)
{
    write_diagonal(5000);
    scratch_file("c.cfg", slow[_i].config);
    g_autofree char *line = g_strconcat("not tried  ", slow[_i].step, NULL);
    assert_contains(run_hibis(0, "check c.cfg").out, line);
    g_autofree char *sweep =
        g_strconcat(slow[_i].config, "sweep = ({ key = \"seed\"; values = [1, 2]; });", NULL);
    scratch_file("c.cfg", sweep);
    assert_contains(run_hibis(0, "check c.cfg").out, "2 valid cases");
}
END_TEST

static double megabytes(const char *config)
{
    scratch_file("c.cfg", config);
    const char *line = strstr(run_hibis(0, "check c.cfg").out, "memory     about ");
    ck_assert(line);
    return g_ascii_strtod(line + strlen("memory     about "), NULL);
}

/* Diagonalising L takes 3 n^2 numbers; a smooth kernel needs a few columns, at any size. */
START_TEST(a_process_is_costed_by_its_rank)
{
    assert_relative(megabytes("domain.points = [100, 100];" ROUGH DPP), 2400.0, 0.1);
    ck_assert_double_lt(megabytes("domain.points = [129, 128];" SMOOTH DPP), 100);
}
END_TEST

void add_tests(TCase *tests)
{
    tcase_add_test(tests, a_design_needs_no_domain);
    tcase_add_loop_test(tests, every_command_runs_each_method_without_a_domain, 0,
                        2 * G_N_ELEMENTS(methods));
    tcase_add_loop_test(tests, check_refuses_as_the_command_does_before_the_work, 0,
                        G_N_ELEMENTS(refused));
    tcase_add_loop_test(tests, check_names_the_slow_step_that_it_leaves_out, 0, G_N_ELEMENTS(slow));
    tcase_add_test(tests, a_process_is_costed_by_its_rank);
}
