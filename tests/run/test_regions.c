/* domain.region, output.quantities and output.thresholds; and the columns that predictions keep. */
#include <gsl/gsl_cdf.h>
#include <gsl/gsl_statistics_double.h>

#include "support/program.h"
#include "support/trial.h"

enum { SIDE = 10, NODES = SIDE * SIDE, DRAWS = 1000 };

/* The region is a triangle, listed clockwise, and an island of one node. */
static bool is_inside(double x, double y)
{
    return (x > 0.1 && y > 0.1 && x + y < 0.95) || (fabs(x - 0.85) < 0.04 && fabs(y - 0.85) < 0.04);
}

static const char *survey(void)
{
    g_autoptr(GString) table = g_string_new("east,north,v\n");
    for (int i = 1; i <= 20; i++) {
        const double x = fmod(i * 0.618, 1), y = fmod(i * 0.755, 1);
        g_string_append_printf(table, "%g,%g,%g\n", x, y, 3 + 2 * x + sin(5 * y));
    }
    scratch_file("y.csv", table->str);
    scratch_file("shore.csv", "north,east\n0.1,0.1\n0.85,0.1\n0.1,0.85\nNA,NA\n"
                              "0.81,0.81\n0.81,0.89\n0.89,0.89\n0.89,0.81\n0.81,0.81\n");
    return scratch_file("a.cfg",
                        "data = { file = \"y.csv\"; coordinates = [\"east\", \"north\"]; };\n"
                        "domain = { points = 10; lower = 0; upper = 1; boundary = \"neumann\";\n"
                        "           region = \"shore.csv\"; };\n"
                        "noise.sd = 0.2; prior.tau = 1; output.thresholds = [4.0, 4.5];\n"
                        "output.quantities = { level = \"mean(u)\"; mass = \"integral(2 * x * u + "
                        "1)\"; };\n");
}

static const char *const models[] = {
    "prior.kernel={type=\"matern\";nu=1.5;length=0.3;}",
    "prior.precision=(9+A)^2/400 sampler.backend=sparse",
    "prior.precision=(9+A)^2/400 sampler.backend=dense prior.mean=linear",
    "prior.precision=(9+A)^2/400 sampler.backend=iterative sampler.draws=500 sampler.burn_in=10",
};

/* All is normal here. The draws are independent, and five of their standard errors are allowed. */
START_TEST(quantities_and_thresholds_follow_the_posterior)
{
    const bool exact = _i < 3;
    g_autoptr(hb_result) result = run_config(
        survey(), "%s output.field_draws=%d output.quantities.peak=max(u)", models[_i], DRAWS);
    const hb_column *field = hb_result_table(result, "field")->columns,
                    *draws = hb_result_table(result, "field_draws")->columns;
    const double *mean = hb_result_column(result, "field", "mean"),
                 *sd = hb_result_column(result, "field", "sd");
    double count = 0, level = 0, mass = 0, sums[DRAWS] = {0}, peaks[DRAWS] = {0};
    for (int i = 0; i < NODES; i++) {
        const double x = field[0].values[i];
        ck_assert(is_inside(x, field[1].values[i]) == !isnan(mean[i]));
        if (isnan(mean[i]))
            continue;
        count++, level += mean[i], mass += (2 * x * mean[i] + 1) / NODES;
        for (int j = 0; j < DRAWS; j++)
            sums[j] += draws[j].values[i], peaks[j] = fmax(peaks[j], draws[j].values[i]);
        ck_assert_double_eq_tol(hb_result_column(result, "field", "above_4.5")[i],
                                gsl_cdf_gaussian_Q(4.5 - mean[i], sd[i]), exact ? 1e-5 : 0.06);
    }
    assert_relative(hb_fact(result, "quantities.level.mean"), level / count, exact ? 1e-6 : 5e-3);
    assert_relative(hb_fact(result, "quantities.mass.mean"), mass, exact ? 1e-6 : 5e-3);
    assert_relative(hb_fact(result, "quantities.level.sd"), gsl_stats_sd(sums, 1, DRAWS) / count,
                    5 / sqrt(2 * DRAWS));
    assert_relative(hb_fact(result, "quantities.peak.mean"), gsl_stats_mean(peaks, 1, DRAWS),
                    1e-12);
}
END_TEST

START_TEST(the_mode_keeps_to_the_region)
{
    g_autoptr(hb_result) result =
        run_config(survey(), "prior.differences=laplace sampler.draws=20");
    const hb_column *field = hb_result_table(result, "field")->columns;
    const double *mode = hb_result_column(result, "field", "mode");
    for (int i = 0; i < NODES; i++)
        ck_assert(is_inside(field[0].values[i], field[1].values[i]) == !isnan(mode[i]));
}
END_TEST

START_TEST(a_result_with_a_region_is_drawn_and_keeps_its_ids)
{
    survey();
    scratch_file("sites.csv", "id,east,north,mean\n007,0.2,0.3,a\n=x,0.5,0.1,b\n");
    run_hibis(0, "run a.cfg --out out --set output.predict=sites.csv --set prior.precision=A "
                 "--set 'output.quantities.area=integral(u > 4)'");
    ck_assert(scratch_has("out/figures/thresholds.png") && !scratch_has("out/field_draws.csv"));
    assert_contains(scratch_text("out/predictions.csv"), ",data_above_4.5,id,mean_\n");
    assert_contains(scratch_text("out/predictions.csv"), ",\"007\",a\n");
    assert_contains(scratch_text("out/predictions.csv"), ",\"'=x\",b\n");
    ck_assert(!strstr(scratch_text("out/report.html"), "give or take –"));
    run_hibis(0, "plot out");
    run_hibis(0, "run out/config.cfg --out again --set output.plots=none");
    ck_assert_str_eq(scratch_text("out/field.csv"), scratch_text("again/field.csv"));
}
END_TEST

/* With one point, the best can be found by trying each. */
START_TEST(a_design_keeps_to_the_region)
{
    survey();
    scratch_file("d.cfg",
                 "domain = { points = 10; lower = 0; upper = 1; region = \"shore.csv\"; };\n"
                 "prior = { kernel = { type = \"rbf\"; length = 0.2; }; tau = 1; mean = "
                 "0; };\nnoise.sd = 0.1; output.plots = \"none\";\n"
                 "design = { method = \"a_optimal\"; count = 1; };\n");
    run_hibis(0, "design d.cfg --out out");
    double best = 0, place[2] = {0};
    for (int i = 0; i < NODES; i++) {
        const double x = (i % SIDE + 0.5) / SIDE, y = (floor(i / 10.0) + 0.5) / SIDE;
        double gain = 0;
        for (int j = 0; j < NODES; j++) {
            const double s = (j % SIDE + 0.5) / SIDE, t = (floor(j / 10.0) + 0.5) / SIDE;
            gain += is_inside(s, t) * exp(-pow(hypot(x - s, y - t) / 0.2, 2));
        }
        if (is_inside(x, y) && gain > best)
            best = gain, place[0] = x, place[1] = y;
    }
    g_auto(GStrv) cells = g_strsplit_set(scratch_text("out/points.csv"), ",\n", -1);
    ck_assert_double_eq_tol(g_ascii_strtod(cells[6], NULL) + g_ascii_strtod(cells[7], NULL),
                            place[0] + place[1], 1e-9);
    assert_contains(run_hibis(2, "design d.cfg --set design.method=jittered").err, "whole domain");
}
END_TEST

static const char *const faults[][3] = {
    {"x,y\n0,0\n1,1\n", "seed=1", "shore.csv:2: error: the ring that starts here has 2 corners"},
    {"x,y\n0,0\n1,0\n1,1\nNA,1\n", "seed=1", "shore.csv:5: error: this corner lacks"},
    {"x,y\n5,5\n6,5\n6,6\n", "seed=1", "holds no node"},
    {"a,b,c\n0,0,0\n1,0,0\n1,1,0\n", "seed=1", "names of the coordinates"},
    {"x,y\n0,0\n1,0\n1,1\n", "'output.quantities.q=mean(u) - min(u)'", "one mean, integral"},
    {"x,y\n0,0\n1,0\n1,1\n", "'output.quantities.q=sum(u)'", "one mean, integral"},
    {"x,y\n0,0\n1,0\n1,1\n", "'output.quantities.q=mean(w)'", "output.quantities.q"},
};

START_TEST(faults_are_refused)
{
    survey();
    scratch_file("shore.csv", faults[_i][0]);
    g_autofree char *arguments = g_strconcat("check a.cfg --set ", faults[_i][1], NULL);
    assert_contains(run_hibis(2, arguments).err, faults[_i][2]);
}
END_TEST

void add_tests(TCase *tests)
{
    tcase_add_loop_test(tests, quantities_and_thresholds_follow_the_posterior, 0,
                        G_N_ELEMENTS(models));
    tcase_add_test(tests, the_mode_keeps_to_the_region);
    tcase_add_test(tests, a_result_with_a_region_is_drawn_and_keeps_its_ids);
    tcase_add_test(tests, a_design_keeps_to_the_region);
    tcase_add_loop_test(tests, faults_are_refused, 0, G_N_ELEMENTS(faults));
}
