#include "page/show.h"
#include "support/test.h"

static hb_result *example(void)
{
    hb_result *r = hb_result_new(HB_OF_RUN);
    json_object_update_new(r->facts, json_pack("{ss ss ss si si si si sf s{}}", "name", "reference",
                                               "method", "exact", "backend", "spectral", "unknowns",
                                               8192, "observations", 8192, "chains", 4, "draws",
                                               1000, "credibility", 0.875, "parameters"));
    return r;
}

static json_t *add_parameter(hb_result *r, const char *name, double mean, double sd, double truth)
{
    json_t *p = json_pack("{sf sf sf sf sf sf sf sf sf}", "mean", mean, "sd", sd, "q05",
                          mean - 1.6 * sd, "q50", mean, "q95", mean + 1.6 * sd, "ess_bulk", 3950.4,
                          "ess_tail", 3871.2, "rhat", 1.0004, "lag1", 0.1);
    hb_json_put(p, "truth", hb_json_optional(truth));
    return hb_json_add(hb_json_at(r->facts, "parameters"), name, p);
}

START_TEST(everything_known_is_shown_in_columns)
{
    g_autoptr(hb_result) r = example();
    add_parameter(r, "sigma", 257.123, 4.0321, 256);
    add_parameter(r, "tau", 2.34567e-7, 1.1e-9, NAN);
    hb_fact_set(
        r, "coefficients.Höhe\n(m)",
        json_pack("{sf sf sf sf}", "mean", -0.5, "sd", 0.012, "lower", -0.52, "upper", -0.48));
    hb_fact_set(r, "log_evidence", json_real(-12345.678));
    hb_result_add(r, "draws", (hb_frame){.rows = 4000});
    hb_fact_set(r, "field", json_pack("{sf sf}", "rmse", 0.04321, "coverage", 0.8812));
    g_autofree char *text = hb_result_text(r);
    ck_assert_str_eq(
        text, "The fit was not checked. Look at the residuals to see whether the model suits the "
              "data.\n\n"
              "reference: 8,192 unknowns, 8,192 observations\n"
              "exact sampler, spectral back end, 4 chains of 1,000 draws\n"
              "\n"
              "parameter      mean       sd        5%       50%       95%   ESS  R-hat  truth\n"
              "sigma         257.1     4.03     250.7     257.1     263.6  3871  1.000  256.0\n"
              "tau        2.346e-7  1.10e-9  2.328e-7  2.346e-7  2.363e-7  3871  1.000      -\n"
              "\n"
              "coefficient    mean      sd   6.25%  93.75%\n"
              "Höhe (m)     -0.500  0.0120  -0.520  -0.480\n"
              "\n"
              "log evidence: -12345.68\n"
              "field: RMSE 0.0432; the 87.5% band holds the truth at 88.1% of the points\n");
}
END_TEST

START_TEST(what_is_unknown_is_left_out)
{
    g_autoptr(hb_result) r = example();
    g_autofree char *bare = hb_result_text(r);
    ck_assert(g_str_has_suffix(bare, "back end, every hyperparameter known\n"));
    json_object_update_new(add_parameter(r, "sigma", 257.123, 4.0321, NAN),
                           json_pack("{sn sn sn}", "ess_bulk", "ess_tail", "rhat"));
    g_autofree char *text = hb_result_text(r);
    ck_assert(g_str_has_suffix(text, "263.6    -      -\n"));
    ck_assert(!strstr(text, "truth"));
}
END_TEST

START_TEST(any_magnitude_fits_and_reads_back_within_a_twentieth_of_the_sd)
{
    for (int exponent = -200; exponent <= 200; exponent++) {
        const double mean = 9.87654321 * pow(10, exponent), sd = mean * pow(10, -abs(exponent) % 4);
        g_autoptr(hb_result) r = example();
        add_parameter(r, "noise_sd", mean, sd, mean);
        g_autofree char *text = hb_result_text(r);
        const char *row = strstr(text, "noise_sd");
        ck_assert_int_le(strlen(row), 100);
        ck_assert_double_eq_tol(g_ascii_strtod(row + strlen("noise_sd"), NULL), mean, sd / 20);
    }
}
END_TEST

START_TEST(a_long_table_is_cut_short)
{
    g_autoptr(hb_result) r = example();
    for (int i = 1; i <= 100; i++) {
        g_autofree char *name = g_strdup_printf("p%d", i);
        add_parameter(r, name, 1, 1, NAN);
    }
    g_autofree char *text = hb_result_text(r);
    ck_assert(strstr(text, "\np30 ") && !strstr(text, "\np31 "));
    assert_contains(text, "and 70 more");
}
END_TEST

void add_tests(TCase *tests)
{
    tcase_add_test(tests, a_long_table_is_cut_short);
    tcase_add_test(tests, everything_known_is_shown_in_columns);
    tcase_add_test(tests, what_is_unknown_is_left_out);
    tcase_add_test(tests, any_magnitude_fits_and_reads_back_within_a_twentieth_of_the_sd);
}
