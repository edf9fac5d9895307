#include <netcdf.h>
#include <stdio.h>
#include <unistd.h>

#include "io/json.h"
#include "store/load.h"
#include "store/save.h"
#include "support/test.h"

static hb_error err;

static double *numbers(GRand *rng, size_t count)
{
    double *values = g_new(double, count);
    for (size_t i = 0; i < count; i++)
        values[i] = ldexp(g_rand_double_range(rng, -1, 1), g_rand_int_range(rng, -60, 60));
    return values;
}

/* `coordinates` may be NULL; `others` are separated by spaces. */
static hb_frame frame_of(GRand *rng, size_t rows, const char *const *coordinates,
                         const char *others)
{
    hb_frame frame = {.rows = rows};
    for (size_t j = 0; coordinates && j < 2; j++)
        hb_frame_add(&frame, coordinates[j], numbers(rng, rows));
    g_auto(GStrv) names = g_strsplit(others, " ", -1);
    for (char **name = names; *name; name++)
        hb_frame_add(&frame, *name, numbers(rng, rows));
    return frame;
}

/* Only what every result has. */
static hb_result *bare(GRand *rng, const char *const coordinates[2], size_t nx)
{
    hb_result *r = hb_result_new();
    r->name = g_strdup("rain");
    r->config = g_strdup("seed = 1;\n");
    r->method = g_strdup("exact");
    r->backend = g_strdup("dense");
    r->seed = INT64_MIN;
    r->dimension = 2;
    r->points[0] = nx;
    r->points[1] = 2;
    r->unknowns = 2 * nx;
    r->observations = 5;
    r->chains = 2;
    r->draws = 3;
    r->credibility = 0.875;
    r->field = frame_of(rng, r->unknowns, coordinates, "mean sd lower upper");
    r->data = frame_of(rng, r->observations, coordinates, "value");
    r->fit = frame_of(rng, r->observations, NULL, "fitted residual");
    return r;
}

static hb_result *full(GRand *rng, const char *const coordinates[2], size_t nx)
{
    hb_result *r = bare(rng, coordinates, nx);
    r->backend_reason = g_strdup("few \"data\"");
    r->data_in_domain = true;
    r->fit.columns[1].values[0] = NAN;
    r->field.columns[3].values[0] = INFINITY;
    r->field_draws = frame_of(rng, r->unknowns, NULL, "draw_1");
    r->predictions = frame_of(rng, 4, coordinates,
                              "mean sd lower upper data_mean data_sd data_lower data_upper");
    r->parameter_count = 2;
    r->parameters = g_new(hb_parameter, 2);
    r->parameters[0] = (hb_parameter){g_strdup("sigma"),
                                      {HB_GAMMA, 1, 1e-4},
                                      256,
                                      numbers(rng, 6),
                                      1,
                                      2,
                                      3,
                                      4,
                                      5,
                                      6,
                                      7,
                                      8,
                                      9,
                                      10,
                                      11,
                                      true};
    r->parameters[1] = (hb_parameter){
        g_strdup("draw"), {HB_EXPONENTIAL, 0.3, 1e-7}, NAN, numbers(rng, 6), .mean = 1e-300,
        .rhat = NAN};
    r->coefficient_count = 1;
    r->coefficients = g_new(hb_coefficient, 1);
    r->coefficients[0] = (hb_coefficient){g_strdup(coordinates[0]), 0.1, 0.2, 0.3, 0.4};
    r->log_evidence = -1234.5;
    r->interpolation_error = 1e-6;
    r->rmse = 0.03;
    r->coverage = 0.9;
    hb_result_warn(r, "more draws", "R-hat is %g", 1.2);
    hb_result_warn(r, NULL, "100%% of nothing");
    g_ptr_array_add(r->notes, g_strdup("3 rows were left out"));
    r->seconds.setup = 1;
    r->seconds.sampling = 2;
    r->seconds.summaries = 3;
    return r;
}

static const char *const names[][2] = {
    {"x", "y"},
    {"value", "mean"},
    {"truth", "truth_"},
    {"=SUM(A1)", "a,\"b\"\nc"},
    {"2020", "Höhe / m "},
    {"observation", ""},
    {"#a;b", "#a;b"},
};

static hb_result *example(size_t which, size_t nx)
{
    g_autoptr(GRand) rng = g_rand_new_with_seed(1);
    return full(rng, names[which], nx);
}

static void save(hb_result *result, const char *out, int threads)
{
    g_autoptr(hb_folder) folder = NULL;
    assert_ok(hb_folder_begin(scratch_path(out), NULL, true, &folder, &err));
    assert_ok(hb_result_save(result, folder, threads, &err));
    assert_ok(hb_folder_commit(folder, &err));
}

static char *contents(const char *name)
{
    char *text;
    ck_assert(g_file_get_contents(scratch_path(name), &text, NULL, NULL));
    return text;
}

static void assert_starts(const char *name, const char *start)
{
    g_autofree char *text = contents(name);
    ck_assert_msg(g_str_has_prefix(text, start), "%s starts \"%.100s\"", name, text);
}

/* Compares the bytes of a struct from one member to another. */
#define assert_span_eq(a, b, first, last) \
    ck_assert_mem_eq(&(a)->first, &(b)->first, (char *)(&(a)->last + 1) - (char *)&(a)->first)

static void assert_frames_eq(const hb_frame *a, const hb_frame *b)
{
    assert_span_eq(a, b, rows, count);
    for (size_t j = 0; j < a->count; j++) {
        ck_assert_str_eq(a->columns[j].name, b->columns[j].name);
        ck_assert_mem_eq(a->columns[j].values, b->columns[j].values, a->rows * sizeof(double));
    }
}

static void assert_estimates_eq(const hb_result *a, const hb_result *b)
{
    assert_span_eq(a, b, parameter_count, coefficient_count);
    for (size_t i = 0; i < a->parameter_count; i++) {
        const hb_parameter *p = &a->parameters[i], *q = &b->parameters[i];
        ck_assert_str_eq(p->name, q->name);
        ck_assert_int_eq(p->prior.family, q->prior.family);
        assert_span_eq(p, q, prior.a, truth);
        assert_span_eq(p, q, mean, lag20);
        ck_assert_mem_eq(p->draws, q->draws, a->chains * a->draws * sizeof(double));
    }
    for (size_t i = 0; i < a->coefficient_count; i++) {
        ck_assert_str_eq(a->coefficients[i].name, b->coefficients[i].name);
        assert_span_eq(&a->coefficients[i], &b->coefficients[i], mean, upper);
    }
}

static void assert_loads_as(const hb_result *a)
{
    g_autoptr(hb_result) b = NULL;
    assert_ok(hb_result_load(scratch_path("out"), &b, &err));
    ck_assert_str_eq(a->name, b->name);
    ck_assert_str_eq(a->config, b->config);
    ck_assert_str_eq(a->method, b->method);
    ck_assert_str_eq(a->backend, b->backend);
    ck_assert_pstr_eq(a->backend_reason, b->backend_reason);
    ck_assert(a->seed == b->seed && a->data_in_domain == b->data_in_domain);
    assert_span_eq(a, b, unknowns, points);
    assert_span_eq(a, b, log_evidence, coverage);
    assert_span_eq(a, b, seconds, seconds);
    assert_frames_eq(&a->field, &b->field);
    assert_frames_eq(&a->field_draws, &b->field_draws);
    assert_frames_eq(&a->data, &b->data);
    assert_frames_eq(&a->fit, &b->fit);
    assert_frames_eq(&a->predictions, &b->predictions);
    assert_estimates_eq(a, b);
    ck_assert(a->warnings->len == b->warnings->len && a->notes->len == b->notes->len);
    for (guint i = 0; i < a->warnings->len; i++) {
        const hb_warning *v = &g_array_index(a->warnings, hb_warning, i);
        const hb_warning *w = &g_array_index(b->warnings, hb_warning, i);
        ck_assert_str_eq(v->cause, w->cause);
        ck_assert_pstr_eq(v->hint, w->hint);
    }
    for (guint i = 0; i < a->notes->len; i++)
        ck_assert_str_eq(a->notes->pdata[i], b->notes->pdata[i]);
}

START_TEST(a_result_loads_as_it_was_saved_whatever_its_names)
{
    g_autoptr(hb_result) result = example(_i, 3);
    save(result, "out", 1);
    ck_assert_double_gt(result->seconds.output, 0);
    assert_loads_as(result);
}
END_TEST

START_TEST(predictions_of_u_alone_load)
{
    g_autoptr(GRand) rng = g_rand_new_with_seed(1);
    g_autoptr(hb_result) result = bare(rng, names[1], 3);
    result->predictions = frame_of(rng, 1, names[1], "mean sd lower upper");
    save(result, "out", 1);
    assert_starts("out/predictions.csv", "value_,mean_,mean,sd,");
    assert_loads_as(result);

    /* Some folders of format 1 have the underscore on the later column. */
    g_autofree char *sound = contents("out/predictions.csv");
    g_autoptr(GString) text = g_string_new(sound);
    g_string_replace(text, "value_,mean_,mean,", "value,mean,mean_,", 1);
    scratch_file("out/predictions.csv", text->str);
    assert_loads_as(result);
}
END_TEST

START_TEST(what_is_unknown_is_left_out)
{
    g_autoptr(GRand) rng = g_rand_new_with_seed(1);
    g_autoptr(hb_result) result = bare(rng, names[0], 3);
    save(result, "out", 1);
    assert_loads_as(result);
    g_autofree char *draws = contents("out/draws.csv"), *summary = contents("out/summary.json");
    ck_assert_str_eq(draws, "chain,draw\n");
    ck_assert(!strstr(summary, "log_evidence") && !strstr(summary, "\"field\""));
    ck_assert_int_ne(access(scratch_path("out/predictions.csv"), F_OK), 0);
}
END_TEST

START_TEST(the_summary_has_the_promised_keys)
{
    g_autoptr(hb_result) result = example(0, 3);
    hb_result_warn(result, NULL, "Latin-1: \xe9");
    save(result, "out", 1);
    g_autoptr(json_t) summary = json_load_file(scratch_path("out/summary.json"), 0, NULL);
    json_error_t fault;
    ck_assert_msg(json_unpack_ex(summary, &fault, JSON_VALIDATE_ONLY,
                                 "{si ss si ss ss si si s[sss!] sf}", "format", "version", "seed",
                                 "method", "backend", "unknowns", "observations", "warnings",
                                 "log_evidence") == 0 &&
                      json_unpack_ex(summary, &fault, JSON_VALIDATE_ONLY,
                                     "{s{sf sf sf sf} s{sf sf}}", "seconds", "setup", "sampling",
                                     "summaries", "output", "field", "rmse", "coverage") == 0,
                  "%s", fault.text);
    const json_t *sigma = json_object_get(json_object_get(summary, "parameters"), "sigma");
    const char *const keys[] = {"mean",      "sd",       "q05",      "q50", "q95",
                                "mcse_mean", "ess_bulk", "ess_tail", "rhat"};
    for (size_t i = 0; i < G_N_ELEMENTS(keys); i++)
        ck_assert_double_eq(json_real_value(json_object_get(sigma, keys[i])), i + 1);
}
END_TEST

START_TEST(headers_are_distinct_and_stay_text)
{
    const char *const starts[G_N_ELEMENTS(names)] = {
        "x,y,mean,",
        "value_,mean_,mean,",
        "truth_,truth__,mean,",
        "\"'=SUM(A1)\",\"a,\"\"b\"\"\nc\",mean,",
        "\"2020\",\"Höhe / m \",mean,",
        "observation,\"\",mean,",
        "\"#a;b\",\"#a;b_\",mean,",
    };
    g_autoptr(hb_result) result = example(_i, 3);
    save(result, "out", 1);
    assert_starts("out/field.csv", starts[_i]);
    assert_starts("out/draws.csv", "chain,draw,sigma,draw_\n1,1,");
    g_autofree char *draws = contents("out/draws.csv");
    assert_contains(draws, "\n2,3,");
}
END_TEST

static void assert_variable(int file, const char *group_name, const char *name, size_t count,
                            const double *want)
{
    int group, variable;
    double got[8];
    ck_assert_int_eq(nc_inq_ncid(file, group_name, &group), NC_NOERR);
    ck_assert_int_eq(nc_inq_varid(group, name, &variable), NC_NOERR);
    ck_assert_int_eq(nc_get_var_double(group, variable, got), NC_NOERR);
    ck_assert_int_eq(memcmp(got, want, count * sizeof(double)), 0);
}

START_TEST(netcdf_holds_the_draws_and_the_data)
{
    g_autoptr(hb_result) r = example(1, 3);
    save(r, "out", 1);
    int file;
    ck_assert_int_eq(nc_open(scratch_path("out/posterior.nc"), NC_NOWRITE, &file), NC_NOERR);
    assert_variable(file, "posterior", "chain", 2, (double[]){1, 2});
    assert_variable(file, "posterior", "draw", 3, (double[]){1, 2, 3});
    assert_variable(file, "posterior", "sigma", 6, r->parameters[0].draws);
    assert_variable(file, "posterior", "draw_", 6, r->parameters[1].draws);
    assert_variable(file, "observed_data", "value", 5, r->data.columns[2].values);
    assert_variable(file, "observed_data", "value_", 5, r->data.columns[0].values);
    nc_close(file);
}
END_TEST

START_TEST(threads_change_no_byte)
{
    g_autoptr(hb_result) result = example(0, 37001);
    save(result, "one", 1);
    save(result, "out", 3);
    g_autofree char *one = contents("one/field.csv"), *three = contents("out/field.csv");
    ck_assert(g_str_equal(one, three));
    assert_loads_as(result);
}
END_TEST

static hb_status try_load(void)
{
    g_autoptr(hb_result) result = NULL;
    const hb_status status = hb_result_load(scratch_path("out"), &result, &err);
    ck_assert((status == HB_OK) == (result != NULL));
    return status;
}

START_TEST(damage_is_named)
{
    /* A file, a text in it, what replaces that, and a part of the message. */
    const char *const damages[][4] = {
        {"out/summary.json", "\"format\": 1", "\"format\": 2", "later version"},
        {"out/summary.json", "\"format\": 1", "\"form\": 1", "\"format\""},
        {"out/summary.json", "\"chains\": 2", "\"chains\": -2", "\"chains\""},
        {"out/summary.json", "\"chains\": 2", "\"chains\": 9223372036854775807", "\"chains\""},
        {"out/summary.json", "\"method\": \"exact\"", "\"method\": 3", "\"method\""},
        {"out/summary.json", "\"gamma\"", "\"beta\"", "\"prior\""},
        {"out/summary.json", "[\n    3,", "[\n    4,", "\"points\""},
        {"out/summary.json", "\"rows\": 4", "\"rows\": 4000000000000", "4000000000000"},
        {"out/summary.json", "\"upper\"\n", "\"top\"\n", "field.csv"},
        {"out/summary.json", "\"fit.csv\"", "\"fat.csv\"", "fit.csv"},
        {"out/draws.csv", "\n2,3,", "\n2,3,word", "word"},
        {"out/draws.csv", "\n2,3,", "\n2,3,4,", "4 numbers"},
        {"out/draws.csv", "\n2,3,", "\n2,3,4,5\n2,4,", "6 rows"},
        {"out/draws.csv", "\n1,2,", "\n2,2,", "order"},
        {"out/field.csv", "mean,sd", "sd,mean", "header"},
    };
    g_autoptr(hb_result) result = example(0, 3);
    save(result, "out", 1);
    for (size_t i = 0; i < G_N_ELEMENTS(damages); i++) {
        g_autofree char *sound = contents(damages[i][0]);
        g_autoptr(GString) text = g_string_new(sound);
        ck_assert_int_eq(g_string_replace(text, damages[i][1], damages[i][2], 1), 1);
        scratch_file(damages[i][0], text->str);
        ck_assert_int_eq(try_load(), HB_BAD_INPUT);
        assert_contains(err.cause, damages[i][3]);
        scratch_file(damages[i][0], sound);
    }
    ck_assert_int_eq(remove(scratch_path("out/summary.json")), 0);
    ck_assert_int_eq(try_load(), HB_BAD_INPUT);
    assert_contains(err.cause, "no finished result");
}
END_TEST

START_TEST(a_cut_file_is_refused_and_a_garbled_one_does_no_harm)
{
    const char *const files[] = {"out/summary.json", "out/draws.csv", "out/field.csv",
                                 "out/fit.csv"};
    g_autoptr(GRand) rng = g_rand_new_with_seed(3);
    g_autoptr(hb_result) result = example(3, 3);
    save(result, "out", 1);
    for (size_t i = 0; i < 400; i++) {
        const char *name = files[i % G_N_ELEMENTS(files)];
        g_autofree char *sound = contents(name), *text = g_strdup(sound);
        const int at = g_rand_int_range(rng, 0, strlen(text) - 1);
        text[at] = "09-,\"\n[}e"[g_rand_int_range(rng, 0, 9)];
        scratch_file(name, text);
        ck_assert_int_ne(try_load(), HB_FAILED);
        text[at] = '\0';
        scratch_file(name, text);
        ck_assert_int_eq(try_load(), HB_BAD_INPUT);
        assert_contains(err.where, name);
        scratch_file(name, sound);
    }
}
END_TEST

void add_tests(TCase *tests)
{
    tcase_add_loop_test(tests, a_result_loads_as_it_was_saved_whatever_its_names, 0,
                        G_N_ELEMENTS(names));
    tcase_add_test(tests, predictions_of_u_alone_load);
    tcase_add_test(tests, what_is_unknown_is_left_out);
    tcase_add_test(tests, the_summary_has_the_promised_keys);
    tcase_add_loop_test(tests, headers_are_distinct_and_stay_text, 0, G_N_ELEMENTS(names));
    tcase_add_test(tests, netcdf_holds_the_draws_and_the_data);
    tcase_add_test(tests, threads_change_no_byte);
    tcase_add_test(tests, damage_is_named);
    tcase_add_test(tests, a_cut_file_is_refused_and_a_garbled_one_does_no_harm);
}
