/* From settings and tables to what the likelihood sees, short of any sampling. */
#include "setup/build.h"
#include "support/test.h"

#define POISSON "noise.distribution = \"poisson\";"
#define BINOMIAL "noise.distribution = \"binomial\"; data.trials = \"n\";"
#define GAMMA "noise.distribution = \"gamma\";"
#define VALUE(formula) "data.value = \"" formula "\";"
#define Y VALUE("y")

static hb_setup setup;
static hb_ledger ledger;
static hb_error err;

static void tear_down(void)
{
    hb_config *config = setup.config;
    hb_result *result = setup.result;
    hb_setup_clear(&setup);
    hb_result_free(result);
    hb_config_free(config);
}

static hb_status set_up(const char *settings)
{
    hb_config *config = NULL;
    assert_ok(hb_config_load(scratch_file("in.cfg", settings), NULL, &config, &err));
    setup = hb_setup_new(config, hb_result_new(HB_OF_RUN), &ledger, 1);
    HB_TRY(hb_setup_begin(&setup, &err));
    return hb_setup_model(&setup, &(hb_sites){0}, &err);
}

/* Twelve sound rows of x, n and y, and then `last` on line 14. */
static hb_status read_with(const char *last, const char *settings)
{
    g_autoptr(GString) table = g_string_new("x,n,flag,y\n");
    for (int i = 0; i < 12; i++)
        g_string_append_printf(table, "%d,%d,,%d\n", i, 12 + i % 3, 1 + i * 7 % 12);
    scratch_file("d.csv", g_string_append(table, last)->str);
    g_autofree char *text =
        g_strconcat("data.file = \"d.csv\"; data.coordinates = \"x\";\n", settings, NULL);
    return set_up(text);
}

static bool says(const GPtrArray *notes, const char *part)
{
    for (guint k = 0; k < notes->len; k++)
        if (strstr(notes->pdata[k], part))
            return true;
    return false;
}

static const struct {
    const char *row, *settings, *where, *cause, *hint;
} faults[] = {
    {"5.5,9,,-1", POISSON, "d.csv:14", "is -1, but", "data.missing"},
    {"5.5,9,,2.5", POISSON, "d.csv:14", "a whole number", "data.exposure"},
    {"5.5,9,,2e12", POISSON, "d.csv:14", "to 1e12", ""},
    {"5.5,9,,10", BINOMIAL, "d.csv:14", "10 out of 9", "data.trials"},
    {"5.5,9.5,,1", BINOMIAL, "d.csv:14", "data.trials is 9.5", ""},
    {"5.5,0,,1", BINOMIAL, "d.csv:14", "nothing can be observed", ""},
    {"5.5,9,,>9", BINOMIAL, "d.csv:14", "above 9 out of 9", "limit"},
    {"5.5,9,,0", GAMMA, "d.csv:14", "must be positive", "<0.5"},
    {"5.5,9,,0", "noise.distribution = \"lognormal\";", "d.csv:14", "must be positive", "<0.5"},
    {"5.5,9,,0", VALUE("log(y)"), "d.csv:14", "infinite", "<0.5"},
    {"5.5,0,,3", POISSON "data.exposure = \"n\";", "d.csv:14", "data.exposure is 0", ""},
    {"5.5,-2,,3", POISSON "data.exposure = \"n\";", "d.csv:14", "must be positive", ""},
    {"5.5,9,,<0", POISSON, "d.csv:14", "below 0", "limit"},
    {"5.5,9,,>=0", POISSON, "d.csv:14", "says nothing", "limit"},
    {"5.5,9,,<0", GAMMA, "d.csv:14", "below 0", "limit"},
    {"5.5,9,,<LOD", "", "d.csv:14", "what the limit is", "data.censored"},
    {"5.5,9,,n.d.", "", "d.csv:14", "not a number", "data.censored"},
    {"<5,9,,1", "", "d.csv:14", "is a limit", "data.value"},
    {"5.5,<9,,1", "data.covariates = \"n\";", "d.csv:14", "is a limit", "data.value"},
    {"5.5,9,,<2", VALUE("y > 4"), "d.csv:14", "neither rises nor falls", "data.censored"},
    {"5.5,<9,,<2", VALUE("y / n"), "d.csv:14", "falls past another", "data.censored"},
    {"5.5,9,2,1", "data.censored = \"flag\";", "d.csv:14", "-1, 0 or 1", ""},
    {"5.5,9,1,<1", "data.censored = \"flag\";", "d.csv:14", "the other side", ""},
    {"5.5,9,TRUE,1", "data.censored = \"flag\";", "d.csv:14", "which side", "\"-flag\""},
    {"5.5,9,,9999", POISSON, "d.csv:14", "missing value", "data.missing"},
    {"5.5,9,,-999", POISSON, "d.csv:14", "missing value", "data.missing"},
    {"", "noise.link = \"logit\";", "d.csv:3", "logit link", "percentages"},
    {"", POISSON "noise.sd = 1;", "in.cfg:2", "noise.sd sizes", "negative_binomial"},
    {"", POISSON "data.error = \"n\";", "in.cfg:2", "data.error sizes", ""},
    {"", POISSON "data.trials = \"n\";", "in.cfg:2", "is for binomial", ""},
    {"", POISSON "data.exposure = \"y\";", "in.cfg:1", "not the measurement", "data.value"},
    {"", POISSON "prior.transform = \"exp(w)\"; data.covariates = \"n\";", "in.cfg:2",
     "add to that or multiply", "noise.link"},
    {"", "noise.degrees = 3;", "in.cfg:2", "is for student", ""},
    {"5.5,9,,<1", "noise.covariance = \"1\";", "in.cfg:2", "none censored", ""},
    {"", "prior.transform = \"w^2\";", "in.cfg:2", "falls", "exp(w)"},
    {"", "prior.transform = \"sqrt(w)\";", "in.cfg:2", "not finite", "exp(w)"},
    {"", "prior.transform = \"2\";", "in.cfg:2", "does not change", "exp(w)"},
    {"", "forward.response = \"n\";", "in.cfg:2", "does not depend", ""},
};

START_TEST(a_fault_gets_its_line_cause_and_cure)
{
    ck_assert_int_eq(read_with(faults[_i].row, faults[_i].settings), HB_BAD_INPUT);
    assert_contains(err.cause, faults[_i].cause);
    ck_assert_msg(g_str_has_suffix(err.where, faults[_i].where), "%s", err.where);
    assert_contains(err.hint, faults[_i].hint);
    ck_assert(*err.hint);
}

static const struct {
    const char *row, *settings;
    double value, side;
} limits[] = {
    {"5.5,9,,<0.5", "", 0.5, -1},
    {"5.5,9,,< 0.5", Y, 0.5, -1},
    {"5.5,9,,\"<0,5\"", Y, 0.5, -1},
    {"5.5,9,,\u22640.5", Y, 0.5, -1},
    {"5.5,9,,>=9e1", Y, 90, 1},
    {"5.5,9,,<-2", Y, -2, -1},
    {"5.5,9,,<4", VALUE("sqrt(y)"), 2, -1},
    {"5.5,9,,<4", VALUE("n / y"), 2.25, 1},
    {"5.5,9,,<4", Y "data.error = \"0.1 * y\";", 4, -1},
    {"5.5,9,,<=3", POISSON, 4, -1},
    {"5.5,9,,<2.5", POISSON, 3, -1},
    {"5.5,9,,\u22653", POISSON, 2, 1},
    {"5.5,9,<,3", "data.censored = \"flag\";", 3, -1},
    {"5.5,9,1,3", "data.censored = \"flag\";", 3, 1},
    {"5.5,9,TRUE,3", "data.censored = \"-flag\";", 3, -1},
    {"5.5,9,,3", "data.censored = \"flag\";", 3, 0},
    {"5.5,9,,Yes", BINOMIAL, 1, 0},
    {"5.5,9,,no", BINOMIAL, 0, 0},
    {"5.5,9,,99", POISSON, 99, 0}, /* No code, among counts; */
    {"5,99,,3", BINOMIAL, 3, 0},   /* nor among trials; */
    {"11,14,,6", POISSON, 6, 0},   /* and no copy of the row before. */
};

START_TEST(the_last_row_is_read_as_meant)
{
    /* A decimal comma goes only with whole numbers in the other columns. */
    const char *row = strstr(limits[_i].row, "0,5") ? limits[_i].row + 2 : limits[_i].row;
    assert_ok(read_with(row, limits[_i].settings));
    const hb_sites *data = &setup.model->data;
    ck_assert_uint_eq(data->count, 13);
    ck_assert_double_eq(data->values[12], limits[_i].value);
    ck_assert_int_eq(data->censoring != NULL, limits[_i].side != 0);
    for (size_t i = 0; data->censoring && i < 13; i++)
        ck_assert_double_eq(data->censoring[i], i == 12 ? limits[_i].side : 0);
}

static const struct {
    const char *cell, *settings, *said;
} one_sided[] = {{"0", POISSON, "every datum is 0"},
                 {"1", "noise.distribution = \"binomial\";", "how high"},
                 {"<2", "noise.sd = 1; prior.tau = 1;", "how low"},
                 {"<2", GAMMA, NULL}};

START_TEST(data_that_bound_one_side_only_are_warned_of_or_refused)
{
    g_autoptr(GString) table = g_string_new("x,y\n");
    for (int i = 0; i < 8; i++)
        g_string_append_printf(table, "%d,%s\n", i, one_sided[_i].cell);
    scratch_file("d.csv", table->str);
    g_autofree char *text = g_strconcat("data.file = \"d.csv\"; data.coordinates = \"x\";",
                                        one_sided[_i].settings, NULL);
    ck_assert_int_eq(set_up(text), one_sided[_i].said ? HB_OK : HB_BAD_INPUT);
    if (one_sided[_i].said)
        assert_contains(g_array_index(setup.result->warnings, hb_warning, 0).cause,
                        one_sided[_i].said);
    else
        assert_contains(err.cause, "every value is below a limit");
}

START_TEST(one_column_may_hold_limits_with_decimal_commas)
{
    scratch_file("c.csv", "lead\n<0,5\n1,2\n3,1\n");
    assert_ok(set_up("data.file = \"c.csv\";"));
    ck_assert(setup.model->data.values[0] == 0.5 && setup.model->data.censoring[0] == -1);
}

START_TEST(a_row_with_nothing_looked_at_is_left_out)
{
    assert_ok(read_with("5.5,0,,0\n6.5,NA,,2\n7.5,4,,<NA>",
                        _i ? BINOMIAL : POISSON "data.exposure = \"n\";"));
    const hb_sites *data = &setup.model->data;
    ck_assert_uint_eq(data->count, 12);
    ck_assert_double_eq((_i ? data->trials : data->exposures)[11], 14);
    ck_assert(says(setup.result->notes, "no exposure or no trials: 1"));
    ck_assert(hb_precision_prior_known(&setup.model->precisions[HB_SIGMA]));
}

static const struct {
    const char *settings, *distribution, *link;
} choices[] = {
    {"", "normal", "identity"},
    {VALUE("y > 5"), "binomial", "logit"},
    {VALUE("y > 5") "noise.sd = 1;", "normal", "identity"},
    {VALUE("y > 5") "sampler.method = \"exact\";", "normal", "identity"},
    {VALUE("2 * (y > 5)"), "normal", "identity"},
    {GAMMA, "gamma", "log"},
    {POISSON "prior.transform = \"log(1 + exp(w))\";", "poisson", "identity"},
    {POISSON "prior.transform = \"w + w^3\";", "poisson", "log"},
    {POISSON "prior.nonnegative = true; data.covariates = \"n\"; noise.link = \"log\";", "poisson",
     "log"},
    {POISSON "forward.response = \"n * exp(-v)\";", "poisson", "identity"},
    {BINOMIAL "prior.transform = \"exp(w) / (1 + exp(w))\"; noise.link = \"identity\";", "binomial",
     "identity"},
};

START_TEST(the_distribution_and_link_follow_the_data_and_settings)
{
    assert_ok(read_with("", choices[_i].settings));
    ck_assert_str_eq(setup.model->likelihood.distribution->name, choices[_i].distribution);
    ck_assert_str_eq(setup.model->likelihood.link->name, choices[_i].link);
    g_autofree char *saved = hb_config_format(setup.config);
    if (!g_str_equal(choices[_i].distribution, "normal"))
        ck_assert(strstr(saved, choices[_i].distribution) && strstr(saved, choices[_i].link));
}

START_TEST(degrees_are_given_or_learned)
{
    assert_ok(read_with("", _i ? "noise = { distribution = \"student\"; degrees = { distribution = "
                                 "\"uniform\"; lower = 2; upper = 12; }; };"
                               : "noise = { distribution = \"student\"; degrees = 7; };"));
    const hb_constant degrees = setup.model->likelihood.degrees;
    ck_assert_double_eq(degrees.value, 7);
    ck_assert_int_eq(degrees.entry != 0, _i);
    if (_i)
        ck_assert_str_eq(setup.model->learned[degrees.entry - HB_PRECISIONS].name, "degrees");
}

START_TEST(new_sites_have_their_own_terms_and_are_not_scored_on_limits)
{
    scratch_file("new.csv", _i ? "x,n,y\n1,30,<2\n2,40,5\n" : "x\n1\n2\n");
    assert_ok(read_with("", Y POISSON "data.exposure = \"n / 10\"; output.predict = \"new.csv\"; "
                                      "forward.response = \"exp(v) + x\";"));
    const hb_sites *targets = &setup.model->targets;
    ck_assert(targets->response && targets->columns.columns[0].values[1] == 2);
    ck_assert_int_eq(says(setup.result->notes, "data.exposure at 1"), !_i);
    ck_assert(_i ? targets->exposures[1] == 4 && isnan(targets->values[0]) &&
                       targets->values[1] == 5
                 : !targets->exposures);
}

/* The mean and variance of each datum, where the truth is 0.5 everywhere. */
static const struct {
    const char *settings;
    double mean, variance;
} simulations[] = {
    {POISSON "data.exposure = 4;", 6.594885, 6.594885},
    {POISSON "prior.transform = \"exp(w)\"; data.exposure = \"3 + 0 * x\";", 1.5, 1.5},
    {POISSON "forward = { operator = \"2\"; response = \"100 * exp(-v)\"; };", 36.78794, 36.78794},
    {"noise.distribution = \"binomial\"; data.trials = 10;", 6.224593, 2.350037},
    {"noise = { distribution = \"negative_binomial\"; sd = 0.5; };", 1.648721, 2.328292},
    {GAMMA "noise.link = \"identity\"; data.sigma = 4;", 0.5, 0.0625},
    {"noise = { distribution = \"lognormal\"; sd = 0.2; };", 1.648721, 0.110935},
    {"noise = { distribution = \"student\"; sd = 2; degrees = 12; };", 0.5, 4.8},
    {"noise = { link = \"logit\"; sd = 0.1; };", 0.6224593, 0.01},
    {"noise.sd = 0.1; forward.response = \"v^3\";", 0.125, 0.01},
};

/* Five standard errors, for kurtoses of up to 6. */
START_TEST(simulated_data_have_their_laws_moments)
{
    enum { N = 8192 };
    g_autofree char *text =
        g_strconcat("domain.points = 8192; prior.precision = \"1 + A\"; data.truth = 0.5;",
                    simulations[_i].settings, NULL);
    assert_ok(set_up(text));
    double mean = 0, squares = 0;
    for (size_t i = 0; i < N; i++) {
        const double z =
            (setup.model->data.values[i] - simulations[_i].mean) / sqrt(simulations[_i].variance);
        mean += z / N, squares += z * z / N;
    }
    ck_assert_double_eq_tol(mean, 0, 5 / sqrt(N));
    ck_assert_double_eq_tol(squares, 1, 5 * sqrt(5.0 / N));
}

START_TEST(a_truth_from_the_prior_is_transformed)
{
    assert_ok(set_up(
        _i ? "forward.operator = \"1\"; domain.points = 16; data.truth = \"prior\"; noise.sd = "
             "1e-6; prior = { precision = \"1 + A\"; transform = \"5 + exp(w)\"; };"
           : "domain.points = 16; data.truth = \"prior\"; noise.sd = 1e-6; prior = { precision = "
             "\"1 + A\"; transform = \"5 + exp(w)\"; };"));
    for (size_t i = 0; i < 16; i++) {
        ck_assert_double_gt(setup.truth[i], 5);
        ck_assert_double_eq_tol(setup.model->data.values[i], setup.truth[i], 1e-5);
    }
}

START_TEST(a_truth_that_no_count_can_have_is_refused)
{
    ck_assert_int_eq(
        set_up("domain.points = 8; data.truth = \"x - 0.5\"; noise.link = \"identity\";" POISSON),
        HB_BAD_INPUT);
    assert_contains(err.cause, "datum 1 a mean of -0.4");
}

void add_tests(TCase *tests)
{
    tcase_add_checked_fixture(tests, NULL, tear_down);
    tcase_add_loop_test(tests, a_fault_gets_its_line_cause_and_cure, 0, G_N_ELEMENTS(faults));
    tcase_add_loop_test(tests, the_last_row_is_read_as_meant, 0, G_N_ELEMENTS(limits));
    tcase_add_loop_test(tests, data_that_bound_one_side_only_are_warned_of_or_refused, 0,
                        G_N_ELEMENTS(one_sided));
    tcase_add_test(tests, one_column_may_hold_limits_with_decimal_commas);
    tcase_add_loop_test(tests, a_row_with_nothing_looked_at_is_left_out, 0, 2);
    tcase_add_loop_test(tests, the_distribution_and_link_follow_the_data_and_settings, 0,
                        G_N_ELEMENTS(choices));
    tcase_add_loop_test(tests, degrees_are_given_or_learned, 0, 2);
    tcase_add_loop_test(tests, new_sites_have_their_own_terms_and_are_not_scored_on_limits, 0, 2);
    tcase_add_loop_test(tests, simulated_data_have_their_laws_moments, 0,
                        G_N_ELEMENTS(simulations));
    tcase_add_loop_test(tests, a_truth_from_the_prior_is_transformed, 0, 2);
    tcase_add_test(tests, a_truth_that_no_count_can_have_is_refused);
}
