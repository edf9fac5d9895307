/* The importance sampler where its points are dear, or its weights poor. test_learned.c holds it to
 * the oracle elsewhere. */
#include "run/fields.h"
#include "run/job.h"

static const matern rough[] = {{0.5, {0.5, 0.5}, 0, 1}, {0}};

/* Runs a config as if an integral took so long, and the sampler were the default. */
static hb_result *run_at_cost(const char *path, double seconds, const char *setting)
{
    hb_error err;
    g_autoptr(hb_config) config = NULL;
    g_autoptr(hb_job) job = NULL;
    assert_ok(hb_config_load(path, (const char *[]){"sampler.method=importance", setting, NULL},
                             &config, &err));
    assert_ok(hb_job_prepare(config, 1, &job, &err));
    job->models.integral_seconds = seconds;
    job->sampling.may_decline = true;
    assert_ok(hb_job_run(job, NULL, &err));
    return g_steal_pointer(&job->result);
}

/* The climb starts far up the ridge of tau^2 / length^3, on a share of the conditionals. The normal
 * law misses that ridge's skew, which is some tenths of an sd. */
START_TEST(laplaces_draws_stand_in_on_many_data)
{
    const char *path = write_field(2200, (matern[]){{1.5, {0.1, 0.1}, 0, 1}, {0}},
                                   "prior.kernel.nu = 1.5; sampler.backend = \"vecchia\";");
    g_autoptr(hb_result) exact = run_config(path, "sampler.method=exact");
    g_autoptr(hb_result) normal = run_at_cost(path, 1, "sampler.start.point=[5,1e-3]");
    ck_assert_double_lt(hb_fact(normal, "interpolation_error"), 1);
    ck_assert_double_eq_tol(hb_fact(normal, "log_evidence"), hb_fact(exact, "log_evidence"), 2);
    for (size_t i = 0; i < hb_parameter_count(exact); i++) {
        const hb_parameter want = hb_parameter_at(exact, i), got = hb_parameter_at(normal, i);
        ck_assert_double_eq_tol(got.q50, want.q50, 0.4 * want.sd);
        assert_relative(got.q95 - got.q05, want.q95 - want.q05, 0.2);
    }
}
END_TEST

/* The data fix a^2 + b^2 + c^2 alone, so the posterior is a thin shell. Few points are allowed, as
 * many may settle on a patch of it and weigh well there. */
START_TEST(poor_weights_give_way_to_the_marginal_sampler)
{
#define NORMAL " = { distribution = \"normal\"; mean = 0.1; sd = 1; };"
    const char *path =
        write_field(20, rough,
                    "prior.kernel.length = 0.01; prior.mean = \"30 * (a^2 + b^2 + c^2 - 2)\";\n"
                    "parameters = { a" NORMAL "b" NORMAL "c" NORMAL "};");
    g_autoptr(hb_result) result = run_at_cost(path, 0.016, "sampler.draws=250");
    ck_assert_str_eq(hb_fact_text(result, "method"), "marginal");
    assert_contains(result->config, "method = \"marginal\"");
}
END_TEST

void add_tests(TCase *tests)
{
    tcase_add_test(tests, laplaces_draws_stand_in_on_many_data);
    tcase_add_test(tests, poor_weights_give_way_to_the_marginal_sampler);
}
