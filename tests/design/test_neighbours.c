#include "design/optimal.h"
#include "design/score.h"
#include "run/job.h"
#include "support/program.h"

/* Random sites; those with a value leave a gap of radius 0.2 in the middle. */
static void write_table(const char *name, size_t count, bool gap)
{
    g_autoptr(GRand) random = g_rand_new_with_seed(count);
    g_autoptr(GString) text = g_string_new("x,y,value,error,height,team\n");
    for (size_t i = 0; i < count;) {
        const double x = g_rand_double(random), y = g_rand_double(random);
        if (!gap || hypot(x - 0.5, y - 0.5) > 0.2)
            g_string_append_printf(text, "%.6f,%.6f,%g,%g,%g,t%zu\n", x, y, sin(7 * x) * y,
                                   1 + x * y, 1e4 * g_rand_double(random), i++ % 3);
    }
    scratch_file(name, text->str);
}

#define MATERN "prior.kernel = { type = matern; length = 0.2; };"

static const struct {
    const char *data, *rest;
} models[] = {
    {"", MATERN "prior.mean = 0;"},
    {"error = \"error\"; covariates = height;", MATERN "prior.mean = linear;"},
    {"groups = team; covariates = height;", MATERN "prior.group_sd = 0.5; prior.tau = 2;"},
    {"", MATERN "prior.scale = \"0.5 + x\";"},
    {"", "prior.kernel = { sum = ({ type = exponential; length = [0.2, 0.6]; },"
         "{ type = white; weight = 0.1; }); };"},
};

/* The approximate law and the exact one, with the targets of a run for candidates. */
static void condition(size_t model, size_t data, size_t candidates, size_t side,
                      hb_conditional **got, hb_conditional **want)
{
    write_table("data.csv", data, true);
    write_table("targets.csv", candidates, false);
    g_autofree char *text =
        g_strdup_printf("data = { file = \"data.csv\"; coordinates = [x, y]; value = value; %s };"
                        "output.predict = \"targets.csv\"; domain.points = [%zu, %zu]; %s",
                        models[model].data, side, side, models[model].rest);
    hb_error err;
    g_autoptr(hb_config) config = NULL;
    g_autoptr(hb_job) job = NULL;
    assert_ok(hb_config_load(scratch_file("case.cfg", text), NULL, &config, &err));
    assert_ok(hb_job_prepare(config, 1, &job, &err));
    const hb_problem *run = job->setup.model->typical;
    const hb_predictor *targets = run->predictors;
    while (!targets->noise)
        targets++;
    ck_assert(hb_neighbours_can_condition(run));
    const hb_design_problem problem = {hb_source_of_kernel,
                                       run->prior,
                                       4,
                                       targets,
                                       run->predictors,
                                       &run->data,
                                       run->flat_count,
                                       job->setup.model->data.covariates.count,
                                       targets->noise,
                                       run->noise,
                                       0.03};
    assert_ok(hb_conditional_by_neighbours(&problem, got, &err));
    assert_ok(hb_conditional_new(&problem, want, &err));
}

static GArray *design_under(const hb_conditional *law)
{
    hb_error err;
    GArray *design = NULL;
    assert_ok(hb_optimal_design(law, HB_A_OPTIMAL, 4, true, NULL, HB_NOWHERE, &design, &err));
    return design;
}

static hb_design_score score_under(const hb_conditional *law, const GArray *design)
{
    hb_error err;
    hb_design_score score;
    assert_ok(hb_score_design(law, design, HB_NOWHERE, &score, NULL, &err));
    return score;
}

/* But for the white term of each site, 1e-7 of the noise. */
START_TEST(with_all_neighbours_it_is_exact)
{
    g_autoptr(hb_conditional) got = NULL, want = NULL;
    condition(_i, 11, 17, 4, &got, &want);
    g_autoptr(GArray) design = design_under(got), best = design_under(want);
    ck_assert_mem_eq(design->data, best->data, 4 * sizeof(size_t));
    const hb_design_score a = score_under(got, design), b = score_under(want, design);
    assert_relative(a.mean_variance, b.mean_variance, 1e-6);
    assert_relative(a.information_gain, b.information_gain, 1e-6);
}
END_TEST

START_TEST(with_few_neighbours_its_design_is_as_good)
{
    g_autoptr(hb_conditional) got = NULL, want = NULL;
    condition(_i, 600, 200, 15, &got, &want);
    g_autoptr(GArray) design = design_under(got), best = design_under(want);
    const double least = score_under(want, best).mean_variance;
    ck_assert_double_lt(score_under(want, design).mean_variance, 1.01 * least);
    assert_relative(score_under(got, best).mean_variance, least, 0.02);
}
END_TEST

START_TEST(a_design_on_very_many_data_goes_to_their_gap)
{
    write_table("data.csv", 17000, true);
    scratch_file("d.cfg",
                 MATERN "data = { file = \"data.csv\"; coordinates = [x, y]; value = value; };"
                        "prior.tau = 1; noise.sd = 0.1; domain.points = [21, 21];"
                        "design = { method = d_optimal; count = 1; }; output.plots = none;");
    run_hibis(0, "design d.cfg --out a");
    const char *row = strstr(scratch_text("a/points.csv"), "\n1,");
    char *end = strchr(row + 3, ',');
    const double x = strtod(end + 1, &end);
    const double y = strtod(end + 1, NULL);
    ck_assert_double_lt(hypot(x - 0.5, y - 0.5), 0.01);
}
END_TEST

void add_tests(TCase *tests)
{
    tcase_add_loop_test(tests, with_all_neighbours_it_is_exact, 0, G_N_ELEMENTS(models));
    tcase_add_loop_test(tests, with_few_neighbours_its_design_is_as_good, 0, G_N_ELEMENTS(models));
    tcase_add_test(tests, a_design_on_very_many_data_goes_to_their_gap);
}
