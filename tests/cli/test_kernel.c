#include "cli/examples.h"
#include "io/json.h"

static json_t *findings(const char *name)
{
    json_t *root = json_loads(scratch_text(name), 0, NULL);
    ck_assert_ptr_nonnull(root);
    return root;
}

START_TEST(an_invalid_kernel_is_a_finding_that_can_be_repeated_and_drawn_again)
{
    scratch_file("box.cfg",
                 "domain.points = 20; prior.kernel.formula = \"r < 0.3\"; data.truth = \"x\";");
    assert_contains(run_hibis(0, "kernel box.cfg --out a").out, "not positive semidefinite");
    g_autoptr(json_t) root = findings("a/kernel.json");
    ck_assert(json_is_true(json_object_get(root, "symmetric")));
    ck_assert(json_is_false(json_object_get(root, "positive_semidefinite")));
    ck_assert_double_lt(json_real_value(json_object_get(root, "min_eigenvalue")), -1);
    ck_assert_uint_eq(json_array_size(json_object_get(root, "eigenvalues")), 20);
    ck_assert(g_str_has_prefix(scratch_text("a/witness.csv"), "x,c\n"));
    ck_assert_int_eq(count_entries("a/figures"), 7);

    assert_contains(run_hibis(2, "kernel box.cfg --out a").err, "--force");
    scratch_file("box.cfg", scratch_text("a/config.cfg"));
    run_hibis(0, "kernel box.cfg --out b --threads 1");
    remove(scratch_path("b/report.html"));
    run_hibis(0, "plot b --threads 2");
    ck_assert(g_str_equal(scratch_text("a/report.html"), scratch_text("b/report.html")));
    ck_assert_str_eq(scratch_text("a/paths.csv"), scratch_text("b/paths.csv"));

    scratch_file("b/modes.csv", "x\n");
    assert_contains(run_hibis(2, "plot b").err, "modes.csv");
    run_hibis(0, "kernel box.cfg --out a --force --set prior.kernel=rbf --set output.plots=none");
    ck_assert(!scratch_has("a/witness.csv"));
}
END_TEST

static const char *const corner_cases[] = {
    "domain.points = 1;",
    "domain.points = 5; prior.kernel = { type = white; weight = 0; }; data.truth = \"x\";",
    "domain.points = 5; prior.kernel.formula = \"-1\";",
    "domain.points = [3, 1, 4]; prior.kernel = { type = complex_rbf; omega = 2; }; data.truth = x;",
    "data = { file = \"sites.csv\"; coordinates = [\"c\", \"sd\"]; }; prior.kernel = tanh;",
};

START_TEST(corner_cases_are_drawn_without_a_warning)
{
    scratch_file("sites.csv", "c,sd,value\n1,5,2\n1,5,3\n3,4,NA\n2,9,1\n");
    scratch_file("corner.cfg", corner_cases[_i]);
    ck_assert_str_eq(run_hibis(0, "kernel corner.cfg --out a --quiet").err, "");
    ck_assert(scratch_has("a/figures/covariance.png"));
}
END_TEST

START_TEST(a_sweep_lists_its_kernels)
{
    scratch_file("two.cfg", "domain.points = 9; output.plots = none; sweep = { key = "
                            "\"prior.kernel\"; values = [white, tanh]; };");
    run_hibis(0, "kernel two.cfg --out a");
    assert_contains(scratch_text("a/sweep.csv"), "kernel-white,white,true,1,1,");
    assert_contains(scratch_text("a/sweep.csv"), "kernel-tanh,tanh,false,-");
    run_hibis(0, "plot a --set output.plots=svg");
    assert_contains(scratch_text("a/figures/kernels.svg"), ">correlation length<");
}
END_TEST

START_TEST(a_bad_kernel_writes_nothing)
{
    scratch_file("bad.cfg", "\nprior.kernel = { type = \"matern\"; nu = -1; };");
    assert_contains(run_hibis(2, "kernel bad.cfg").err, "bad.cfg:2: error: prior.kernel.nu is -1");
    assert_contains(run_hibis(2, "check bad.cfg").err, "prior.kernel.nu is -1");
    assert_contains(run_hibis(0, "check bad.cfg --set prior.kernel.nu=1").err, "run would stop");
    ck_assert(!scratch_has("results"));
}
END_TEST

void add_tests(TCase *tests)
{
    tcase_add_test(tests, an_invalid_kernel_is_a_finding_that_can_be_repeated_and_drawn_again);
    tcase_add_loop_test(tests, corner_cases_are_drawn_without_a_warning, 0,
                        G_N_ELEMENTS(corner_cases));
    tcase_add_test(tests, a_sweep_lists_its_kernels);
    tcase_add_test(tests, a_bad_kernel_writes_nothing);
}
