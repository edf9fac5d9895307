#include "support/test.h"
#include "sweep/chart.h"

#define AXIS(key, values) "{ key = \"" key "\"; values = [" values "]; }"
#define METHODS AXIS("sampler.method", "\"exact\", \"standard\"")
#define NAMED \
    "{ cases = ({ name = \"a\"; sampler.draws = 10; }, { name = \"b\"; sampler.draws = 20; }); }"

static const struct {
    const char *axes, *horizontal;
    bool numeric, log;
    const char *series;
    hb_sweep_spot last; /* Of the last case. */
} examples[] = {
    {METHODS "," AXIS("domain.points", "512, 32, 128"),
     "domain.points",
     true,
     true,
     "exact|standard",
     {1, 1}},
    {AXIS("domain.points", "10, 40, 70, 100"), "domain.points", true, false, "", {3, 0}},
    {AXIS("prior.mean", "-1, 0, 100"), "prior.mean", true, false, "", {2, 0}},
    {AXIS("seed", "1, 2, 3") "," METHODS, "sampler.method", false, false, "", {1, 0}},
    {AXIS("seed", "7, 900"), "seed", false, false, "", {1, 0}},
    {AXIS("domain.points", "8"), "domain.points", true, false, "", {0, 0}},
    {NAMED "," AXIS("data.sigma", "1, 2, 3"), "data.sigma", true, false, "a|b", {2, 1}},
    {METHODS "," AXIS("sampler.chains", "1, 2") "," AXIS("data.sigma", "1, 2, 3"),
     "data.sigma",
     true,
     false,
     "exact, chains = 1|exact, chains = 2|standard, chains = 1|standard, chains = 2",
     {2, 3}},
};

START_TEST(settings_become_the_axis_and_the_series)
{
    g_autofree char *text = g_strdup_printf("sweep = (%s);", examples[_i].axes);
    hb_error err;
    g_autoptr(hb_config) config = NULL;
    assert_ok(hb_config_load(scratch_file("a.cfg", text), NULL, &config, &err));
    g_autoptr(hb_sweep) sweep = NULL;
    assert_ok(hb_sweep_expand(config, &sweep, &err));
    g_auto(hb_sweep_chart) chart = hb_sweep_chart_of(sweep);

    ck_assert_str_eq(chart.x.label, examples[_i].horizontal);
    ck_assert_int_eq(chart.numeric, examples[_i].numeric);
    ck_assert_int_eq(chart.x.log, examples[_i].log);
    g_ptr_array_add(chart.series, NULL);
    g_autofree char *titles = g_strjoinv("|", (char **)chart.series->pdata);
    ck_assert_str_eq(titles, examples[_i].series);
    ck_assert_uint_eq(chart.spots[sweep->count - 1].level, examples[_i].last.level);
    ck_assert_uint_eq(chart.spots[sweep->count - 1].series, examples[_i].last.series);
}

void add_tests(TCase *tests)
{
    tcase_add_loop_test(tests, settings_become_the_axis_and_the_series, 0, G_N_ELEMENTS(examples));
}
