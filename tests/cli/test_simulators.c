/* A user's library under the command: its posterior, and the ways in which it can go wrong. */
#include <signal.h>
#include <stdlib.h>

#include "cli/examples.h"
#include "support/outcome.h"

/* y = (a, b + 2 a^2), which makes the posterior a narrow crescent. FAULT strikes at one call. */
static const char source[] =
    "#include <math.h>\n#include <signal.h>\n#include <stdio.h>\n#include <stdlib.h>\n"
    "#include <unistd.h>\n"
    "static int calls;\n"
    "int hibis_forward(size_t n, const double *u, size_t m, double *y) {\n"
    "    if (++calls == 1500) { FAULT; }\n"
    "    y[0] = FIRST; y[1] = u[1] + 2 * u[0] * u[0];\n"
    "    return 0;\n"
    "}\n"
    "#if ADJOINT\n"
    "int hibis_adjoint(size_t n, const double *u, size_t m, const double *r, double *g) {\n"
    "    g[0] = r[0] * SLOPE + 4 * u[0] * r[1]; g[1] = r[1];\n"
    "    return 0;\n"
    "}\n"
    "#endif\n";

static void compile(const char *fault, const char *first, const char *slope)
{
    g_autofree char *text =
        g_strdup_printf("#define FAULT %s\n#define FIRST %s\n#define SLOPE %s\n"
                        "#define ADJOINT %d\n%s",
                        fault, first, slope ? slope : "", slope != NULL, source);
    scratch_file("model.c", text);
    run_hibis_after("exec cc -shared -fPIC model.c -o model.so #", 0, "");
}

static void write_case(const char *data)
{
    scratch_file("y.csv", data);
    scratch_file("case.cfg",
                 "forward = { library = \"model.so\"; }; output = { plots = \"none\"; };\n"
                 "prior = { covariance_matrix = \"C.csv\"; tau = 1; }; noise = { sd = 1; };\n"
                 "data = { file = \"y.csv\"; value = \"y\"; error = \"sd\"; };\n");
    scratch_file("C.csv", "1.0,0.0\n0.0,1.0\n");
}

#define CRESCENT "y,sd\n0.5,1\n1,0.3\n"
#define RUN "run case.cfg --allow-code "

static double field_at(const outcome *o, const char *column, size_t node)
{
    return json_number_value(
        json_array_get(json_object_get(member_at(o, "field.csv"), column), node));
}

/* The third is not defined where a < -0.2, and its posterior is cut off there. Means and sds are
 * held to five standard errors of 400 effective draws. */
START_TEST(the_posterior_is_that_of_a_quadrature)
{
    const double least = _i == 2 ? -0.2 : -6;
    compile("", _i == 2 ? "u[0] < -0.2 ? NAN : u[0]" : "u[0]", _i == 1 ? NULL : "1");
    write_case(CRESCENT);
    const program_run run = run_hibis(0, RUN "--out out --set sampler.burn_in=100");
    ck_assert_int_eq(strstr(run.err, "cut off where the model is not defined") != NULL, _i == 2);
    double mass = 0, sums[2][2] = {{0}};
    for (int i = 0; i < 600 * 600; i++) {
        const double u[] = {least + (i % 600 + 0.5) / 50, -6 + floor(i / 600.0) / 50},
                     density = exp(-(u[0] * u[0] + u[1] * u[1] + pow(u[0] - 0.5, 2) +
                                     pow((u[1] + 2 * u[0] * u[0] - 1) / 0.3, 2)) /
                                   2);
        mass += density;
        for (int j = 0; j < 2; j++)
            sums[j][0] += density * u[j], sums[j][1] += density * u[j] * u[j];
    }
    g_autoptr(outcome) o = read_outcome("out");
    for (int j = 0; j < 2; j++) {
        const double mean = sums[j][0] / mass, sd = sqrt(sums[j][1] / mass - mean * mean);
        ck_assert_double_eq_tol(field_at(o, "mean", j), mean, 5 * sd / sqrt(400));
        assert_relative(field_at(o, "sd", j), sd, 5 / sqrt(800));
    }
}

/* a^2 = 1 has two roots, and the stand-in knows of one. */
START_TEST(a_second_mode_is_found_and_named)
{
    compile("", "u[0] * u[0]", _i ? NULL : "2 * u[0]");
    write_case("y,sd\n1,0.03\n2,0.3\n");
    const program_run run = run_hibis(
        0, RUN "--out out --set prior.mean=0.1 --set sampler.chains=8 --set sampler.draws=100");
    assert_contains(run.err, "different modes");
}

static const char *const faults[][2] = {
    {"raise(SIGSEGV)", "crashed with a segmentation fault"},
    {"exit(0)", "ended the process"},
    {"return 5", "returned 5"},
    {"fputs(\"hanging\", stderr); for (;;) pause()", "interrupted while your model was running"}};

START_TEST(a_mended_model_goes_on_from_the_checkpoint)
{
    compile(faults[_i][0], "u[0]", "1");
    write_case(CRESCENT);
    program_run run = {0};
    start_hibis(&run, RUN "--out out --set sampler.draws=100");
    if (strstr(faults[_i][0], "hanging")) {
        await_error_text(&run, "hanging");
        kill(run.process, SIGTERM);
    }
    finish_hibis(&run);
    ck_assert_int_eq(run.status, 1);
    assert_contains(run.err, faults[_i][1]);
    assert_contains(run.err, ".checkpoint");
    ck_assert(!scratch_has("out"));
    if (_i > 0)
        return;
    compile("", "1.01 * u[0]", "1.01");
    assert_contains(run_hibis(2, RUN "--out out --set sampler.draws=100 --resume").err, "changed");
    compile("", "u[0]", "1");
    assert_contains(run_hibis(0, RUN "--out out --set sampler.draws=100 --resume").err, "going on");
    run_hibis(0, RUN "--out whole --set sampler.draws=100");
    assert_same_results("out", "whole");
}

START_TEST(a_slow_model_is_told_its_calls_at_once)
{
    compile("", "(usleep(200000), u[0])", "1");
    write_case(CRESCENT);
    program_run run = {0};
    start_hibis(&run, RUN "--out out");
    await_error_text(&run, "needs about 28800 calls");
    kill(run.process, SIGTERM);
    finish_hibis(&run);
    ck_assert_int_eq(run.status, 1);
}

/* Each process that calls the model leaves its mark. */
START_TEST(ranks_share_the_calls_and_change_nothing)
{
    compile("", "(usleep(2500), fputs(calls > 1 ? \"\" : \"<>\", stderr), u[0])", "1");
    write_case(CRESCENT);
#define BRIEFLY "--set sampler.chains=2 --set sampler.burn_in=4 --set sampler.draws=4"
    const program_run run = run_hibis_after(MPIRUN, 0, RUN "--out shared " BRIEFLY);
    assert_contains(strstr(run.err, "<>") + 1, "<>");
    run_hibis(0, RUN "--out alone " BRIEFLY);
    assert_same_results("shared", "alone");
}

static double information_gain(const char *sets, const char *note)
{
    g_autofree char *arguments = g_strconcat("design case.cfg --out out --force ", sets, NULL);
    assert_contains(run_hibis(0, arguments).err, note);
    g_autoptr(outcome) facts = json_loads(scratch_text("out/design.json"), 0, NULL);
    return json_number_value(member_at(facts, "scores/information_gain/mean"));
}

/* Where u is 3, p changes a third as much as where it is 1: as if the noise were thrice as large.
 * So a low head, which shows that u is high, leaves less to be gained. */
START_TEST(a_design_linearises_the_model)
{
    scratch_file("case.cfg",
                 "domain = { points = [6, 5]; }; output = { plots = \"none\"; };\n"
                 "forward = { diffusion = { source = \"9 * x\"; }; };\n"
                 "prior = { covariance = \"1 / (9 + A)\"; transform = \"exp(w)\"; tau = 2; };\n"
                 "noise = { sd = 0.01; }; design = { method = \"a_optimal\"; count = 3; };\n");
    const char *prior = "about the prior's mean", *posterior = "about the centre of the posterior";
    const double gain = information_gain("--set 'prior.mean=log(3)'", prior);
    ck_assert_double_gt(gain, 1);
    assert_relative(gain, information_gain("--set noise.sd=0.03", prior), 1e-5);
    const char *measured = "--set data.file=p.csv --set 'data.coordinates=[\"x\", \"y\"]' "
                           "--set sampler.burn_in=20 --set sampler.draws=10";
    scratch_file("p.csv", "x,y,p\n0.5,0.5,0.11\n");
    const double low = information_gain(measured, posterior);
    scratch_file("p.csv", "x,y,p\n0.5,0.5,0.33\n");
    ck_assert_double_lt(low + 1, information_gain(measured, posterior));
}

void add_tests(TCase *tests)
{
    tcase_add_loop_test(tests, the_posterior_is_that_of_a_quadrature, 0, 3);
    tcase_add_loop_test(tests, a_second_mode_is_found_and_named, 0, 2);
    tcase_add_loop_test(tests, a_mended_model_goes_on_from_the_checkpoint, 0, G_N_ELEMENTS(faults));
    tcase_add_test(tests, a_slow_model_is_told_its_calls_at_once);
    if (has_mpi())
        tcase_add_test(tests, ranks_share_the_calls_and_change_nothing);
    tcase_add_test(tests, a_design_linearises_the_model);
}
