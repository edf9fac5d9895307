#include <float.h>
#include <netcdf.h>
#include <stdio.h>
#include <unistd.h>

#include "result/parameter.h"
#include "store/store.h"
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
    hb_result *r = hb_result_new(HB_OF_RUN);
    r->config = g_strdup("seed = 1;\n");
    json_object_update_new(
        r->facts, json_pack("{ss ss ss sI s[ii] si si si si sf s{sf}}", "name", "rain", "method",
                            "exact", "backend", "dense", "seed", (json_int_t)INT64_MIN, "points",
                            (int)nx, 2, "unknowns", 2 * (int)nx, "observations", 5, "chains", 2,
                            "draws", 3, "credibility", 0.875, "seconds", "output", 0.0));
    hb_result_add(r, "field", frame_of(rng, 2 * nx, coordinates, "mean sd lower upper"));
    hb_result_add(r, "data", frame_of(rng, 5, coordinates, "value"));
    hb_result_add(r, "fit", frame_of(rng, 5, NULL, "fitted residual"));
    return r;
}

static hb_result *full(GRand *rng, const char *const coordinates[2], size_t nx)
{
    hb_result *r = bare(rng, coordinates, nx);
    hb_fact_set(r, "backend_reason", json_string("few \"data\""));
    hb_fact_set(r, "data_in_domain", json_true());
    hb_result_table(r, "fit")->columns[1].values[0] = NAN;
    memcpy(hb_result_table(r, "field")->columns[3].values,
           (double[]){INFINITY, -INFINITY, DBL_MAX, DBL_TRUE_MIN, -0.0}, 5 * sizeof(double));
    hb_result_add(r, "field_draws", frame_of(rng, 2 * nx, NULL, "draw_1"));
    hb_result_add(r, "predictions",
                  frame_of(rng, 4, coordinates,
                           "mean sd lower upper data_mean data_sd data_lower data_upper"));
    const hb_parameter parameters[] = {
        {"sigma",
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
         true},
        {"draw", {HB_EXPONENTIAL, 0.3, 1e-7}, NAN, numbers(rng, 6), .mean = 1e-300, .rhat = NAN}};
    hb_result_set_parameters(r, 2, parameters);
    hb_json_add(hb_fact_set(r, "coefficients", json_object()), coordinates[0],
                json_pack("{sf sf}", "mean", 0.1, "sd", 0.2));
    hb_fact_set(r, "log_evidence", json_real(-1234.5));
    hb_result_warn(r, "more draws", "R-hat is %g", 1.2);
    hb_result_warn(r, NULL, "100%% of nothing");
    g_ptr_array_add(r->notes, g_strdup("3 rows were left out"));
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
    {"'=x", "cr\r"},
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

static void assert_frames_eq(const hb_frame *a, const hb_frame *b)
{
    ck_assert(a->rows == b->rows && a->count == b->count);
    for (size_t j = 0; j < a->count; j++) {
        const hb_column *p = &a->columns[j], *q = &b->columns[j];
        ck_assert_str_eq(p->name, q->name);
        if (p->texts)
            ck_assert(g_strv_equal((const char **)p->texts, (const char **)q->texts));
        else
            ck_assert(a->rows == 0 || memcmp(p->values, q->values, a->rows * sizeof(double)) == 0);
    }
}

static void assert_loads_as(const hb_result *a)
{
    g_autoptr(hb_result) b = NULL;
    assert_ok(hb_result_load(scratch_path("out"), &b, &err));
    ck_assert_str_eq(a->config, b->config);
    json_object_del(b->facts, "format");
    json_object_del(b->facts, "version");
    ck_assert(json_equal(a->facts, b->facts));
    ck_assert_uint_eq(a->tables->len, b->tables->len);
    for (guint t = 0; t < a->tables->len; t++) {
        const hb_named_table *table = a->tables->pdata[t];
        assert_frames_eq(&table->frame, hb_result_table(b, table->name));
    }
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
    ck_assert_double_gt(hb_fact(result, "seconds.output"), 0);
    assert_loads_as(result);
}
END_TEST

START_TEST(predictions_of_u_alone_load)
{
    g_autoptr(GRand) rng = g_rand_new_with_seed(1);
    g_autoptr(hb_result) result = bare(rng, names[1], 3);
    hb_result_set_parameters(result, 0, NULL);
    hb_result_add(result, "predictions", frame_of(rng, 1, names[1], "mean sd lower upper"));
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
    hb_result_set_parameters(result, 0, NULL);
    save(result, "out", 1);
    assert_loads_as(result);
    g_autofree char *draws = contents("out/draws.csv"), *summary = contents("out/summary.json");
    ck_assert_str_eq(draws, "chain,draw\n");
    ck_assert(!strstr(summary, "log_evidence") && !strstr(summary, "\"field\""));
    ck_assert_int_ne(access(scratch_path("out/predictions.csv"), F_OK), 0);
}
END_TEST

START_TEST(a_hyperparameter_has_the_promised_keys)
{
    g_autoptr(hb_result) result = example(0, 3);
    hb_result_warn(result, NULL, "Latin-1: \xe9");
    save(result, "out", 1);
    g_autoptr(json_t) summary = json_load_file(scratch_path("out/summary.json"), 0, NULL);
    ck_assert_uint_eq(json_array_size(hb_json_at(summary, "warnings")), 3);
    const char *const keys[] = {"mean",     "sd",       "q05",  "q50",  "q95",  "mcse_mean",
                                "ess_bulk", "ess_tail", "rhat", "lag1", "lag20"};
    for (size_t i = 0; i < G_N_ELEMENTS(keys); i++)
        ck_assert_double_eq(hb_json_number(hb_json_at(summary, "parameters.sigma"), keys[i]),
                            i + 1);
    ck_assert_double_eq(hb_json_number(summary, "parameters.sigma.prior.rate"), 1e-4);
    ck_assert(json_is_null(hb_json_at(summary, "parameters.draw.rhat")) &&
              !hb_json_at(summary, "parameters.draw.truth"));

    const hb_parameter p = hb_parameter_at(result, 1);
    ck_assert(p.prior.family == HB_EXPONENTIAL && p.prior.b == 1e-7 && p.mean == 1e-300 &&
              !p.learned);
}
END_TEST

/* Rows of the last are enough for several threads. */
START_TEST(any_other_table_loads_with_its_texts)
{
    static const char *const texts[] = {
        "007", "", "a,\"b\"\r\n\nc", "=1+1", "'-x", "'plain", "\"", "NaN", " é ", "\n"};
    const size_t rows = (size_t[]){0, 1, 100000}[_i];
    g_autoptr(GRand) rng = g_rand_new_with_seed(2);
    g_autoptr(hb_result) result = example(0, 3);
    hb_frame *groups = hb_result_add(result, "groups_2", frame_of(rng, rows, NULL, "mean"));
    for (size_t j = 0; j < 2; j++) {
        char **column = g_new0(char *, rows + 1);
        for (size_t i = 0; i < rows; i++)
            column[i] = g_strdup(texts[(i + 3 * j) % G_N_ELEMENTS(texts)]);
        hb_frame_add_texts(groups, j ? "note" : "level", column);
    }
    hb_result_add(result, "copy", hb_frame_copy(groups));
    save(result, "out", 2);
    assert_frames_eq(groups, hb_result_table(result, "copy"));
    assert_loads_as(result);
    g_autofree char *file = contents("out/groups_2.csv");
    ck_assert(g_str_has_suffix(file, _i == 1 ? ",\"007\",\"'=1+1\"\n" : "\n"));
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
        "\"''=x\",\"cr\r\",mean,",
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
    assert_variable(file, "posterior", "sigma", 6, hb_parameter_at(r, 0).draws);
    assert_variable(file, "posterior", "draw_", 6, hb_parameter_at(r, 1).draws);
    assert_variable(file, "observed_data", "value", 5,
                    hb_result_table(r, "data")->columns[2].values);
    assert_variable(file, "observed_data", "value_", 5,
                    hb_result_table(r, "data")->columns[0].values);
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
        {"out/summary.json", "\"field_draws.csv\"", "\"../field_draws.csv\"", "../field_draws.csv"},
        {"out/summary.json", "[\n    3,", "[\n    4,", "\"points\""},
        {"out/summary.json", "\"rows\": 4", "\"rows\": 4000000000000", "4000000000000"},
        {"out/summary.json", "\"upper\"\n", "\"top\"\n", "field.csv"},
        {"out/summary.json", "\"fit.csv\"", "\"fat.csv\"", "fit.csv"},
        {"out/draws.csv", "\n2,3,", "\n2,3,word", "word"},
        {"out/draws.csv", "\n2,3,", "\n2,3,4,", "4 cells"},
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
    tcase_add_test(tests, a_hyperparameter_has_the_promised_keys);
    tcase_add_loop_test(tests, any_other_table_loads_with_its_texts, 0, 3);
    tcase_add_loop_test(tests, headers_are_distinct_and_stay_text, 0, G_N_ELEMENTS(names));
    tcase_add_test(tests, netcdf_holds_the_draws_and_the_data);
    tcase_add_test(tests, threads_change_no_byte);
    tcase_add_test(tests, damage_is_named);
    tcase_add_test(tests, a_cut_file_is_refused_and_a_garbled_one_does_no_harm);
}
