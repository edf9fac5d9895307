#include <sys/stat.h>

#include "page/examples.h"
#include "page/show.h"
#include "support/test.h"

static const char *const FORMATS[] = {"png", "svg", "pdf"};
static const example PLAIN = {.points = {32}, .chains = 2, .draws = 200};

/* Writes the page and figures into a new folder, and returns its path. */
static char *report(hb_result *result, const char *format, int threads)
{
    static int count;
    g_autofree char *name = g_strdup_printf("out-%d", ++count);
    char *folder = g_strdup(scratch_path(name));
    ck_assert_int_eq(mkdir(folder, 0777), 0);
    hb_error err;
    assert_ok(hb_result_redraw(result, &(hb_output){folder, .plots = format, threads}, &err));
    return folder;
}

/* NULL if there is no such file. */
static char *read_file(const char *folder, const char *name, size_t *size)
{
    g_autofree char *path = g_build_filename(folder, name, NULL);
    char *text = NULL;
    g_file_get_contents(path, &text, size, NULL);
    return text;
}

static int occurrences(const char *text, const char *part)
{
    int count = 0;
    for (; (text = strstr(text, part)); text++)
        count++;
    return count;
}

static const char *warning_of(const hb_result *result)
{
    return result->warnings->len ? g_array_index(result->warnings, hb_warning, 0).cause : "";
}

/* Puts a shell script in gnuplot's place; $GNUPLOT is the real one. */
static void replace_gnuplot(const char *commands)
{
    g_autofree char *real = g_find_program_in_path("gnuplot");
    g_autofree char *script = g_strdup_printf("#!/bin/sh\nGNUPLOT=%s\n%s\n", real, commands);
    ck_assert_int_eq(chmod(scratch_file("gnuplot", script), 0755), 0);
    g_autofree char *path = g_strconcat(scratch_path(""), ":", g_getenv("PATH"), NULL);
    g_setenv("PATH", path, TRUE);
}

static const struct {
    example shape;
    int figures;
    const char *label; /* In the field's figure. */
} SHAPES[] = {
    {{.points = {5000}, .chains = 1, .draws = 5000, .memory = 0.99}, 5, ">90% band<"},
    {{.points = {1}, .chains = 1, .draws = 1, .constant = true}, 3, ">truth<"},
    {{.points = {1}, .sites = 5, .chains = 2, .draws = 4, .constant = true}, 5, ">truth<"},
    {{.points = {20}, .no_domain = true, .unit = 1e12}, 2, ">field u (×10¹²)<"},
    {{.points = {50}, .sites = 30, .predictions = 5, .data_gain = 100}, 3, ">fit<"},
    {{.points = {50}, .data_gain = 0.6}, 2, ">fit<"},
    {{.points = {5000}}, 2, "fill-opacity = '0.3"},
    {{.points = {50}, .chains = 64, .draws = 200, .unit = 1e-12, .no_truth = true}, 5, ">data<"},
    {{.points = {20, 10}, .sites = 40, .predictions = 9, .offset = 5e6}, 3, ">x − 5000000<"},
    {{.points = {600, 2}, .constant = true}, 2, ">posterior sd<"},
    {{.points = {9}, .chains = 2, .draws = 9, .unit = 1e-153}, 5, ">field u (×10⁻¹⁵³)<"},
    {{.points = {30, 1}, .sites = 9}, 2, ">field u<"},
    {{.points = {8, 8}, .sites = 3000, .unit = 1e-12}, 2, ">data (×10⁻¹²)<"},
    {{.points = {4, 5, 3}, .sites = 9, .predictions = 50}, 4, ">sd at y = 0.625<"},
    {{.points = {12, 6}, .sites = 9, .predictions = 1, .on_sphere = true}, 3, ">truth<"},
    {{.points = {1, 1}, .sites = 5000, .on_sphere = true, .no_truth = true}, 2, ">data<"},
};

START_TEST(every_shape_is_drawn_without_complaint)
{
    g_setenv("LC_ALL", "C", TRUE);
    replace_gnuplot("$GNUPLOT \"$@\" 2>\"$0.errors\"");
    g_autoptr(hb_result) result = make_example(&SHAPES[_i].shape);
    g_autofree char *folder = report(result, "svg", 1);
    g_autofree char *errors = NULL;
    ck_assert(g_file_get_contents(scratch_path("gnuplot.errors"), &errors, NULL, NULL));
    ck_assert_str_eq(errors, "");
    ck_assert_str_eq(warning_of(result), "");
    g_autofree char *page = read_file(folder, "report.html", NULL);
    ck_assert_int_eq(occurrences(page, "src=\"data:image/svg+xml;base64,"), SHAPES[_i].figures);
    g_autofree char *field = read_file(folder, "figures/field.svg", NULL);
    ck_assert_msg(strstr(field, SHAPES[_i].label), "no %s", SHAPES[_i].label);
}
END_TEST

START_TEST(measurements_on_another_scale_get_their_own_panel)
{
    g_autoptr(hb_result) result = make_example(&(example){.points = {9}, .predictions = 3});
    for (size_t j = hb_result_table(result, "predictions")->count - 2;
         j < hb_result_table(result, "predictions")->count; j++)
        hb_result_table(result, "predictions")->columns[j].values[1] += 1000 * _i;
    g_autofree char *folder = report(result, "svg", 1);
    g_autofree char *svg = read_file(folder, "figures/predictions.svg", NULL);
    ck_assert_int_eq(occurrences(svg, ">x<"), 1 + _i);
}
END_TEST

/* From cairo 1.18 on, a PDF's date is compressed within its last stream of objects. */
static size_t undated_size(const char *bytes, size_t size)
{
    size_t end = size;
    for (const char *at = bytes; (at = memmem(at, bytes + size - at, "/ObjStm", 7)); at++)
        end = at - bytes;
    return end;
}

START_TEST(the_bytes_do_not_depend_on_threads_or_time)
{
    g_autoptr(hb_result) result =
        make_example(&(example){.points = {8, 8}, .sites = 2500, .chains = 2, .draws = 50});
    g_autofree char *first = report(result, FORMATS[_i], 1);
    hb_fact_set(result, "seconds.sampling", json_real(12.5));
    g_autofree char *second = report(result, FORMATS[_i], 4);
    const char *names[] = {"field", "residuals", "hyperparameters", "traces", "autocorrelations"};
    for (size_t i = 0; i <= G_N_ELEMENTS(names); i++) {
        g_autofree char *name = i ? g_strdup_printf("figures/%s.%s", names[i - 1], FORMATS[_i])
                                  : g_strdup("report.html");
        size_t size = 0, other_size = 0;
        g_autofree char *one = read_file(first, name, &size);
        g_autofree char *other = read_file(second, name, &other_size);
        ck_assert(one && other);
        const size_t fixed = undated_size(one, size);
        ck_assert_msg(fixed == undated_size(other, other_size) && !memcmp(one, other, fixed),
                      "%s differs", name);
        ck_assert_ptr_null(memmem(one, size, "CreationDate", strlen("CreationDate")));
        if (i)
            ck_assert(g_str_has_prefix(one, ((const char *[]){"\x89PNG", "<?xml", "%PDF"}[_i])));
        else
            ck_assert_int_eq(occurrences(one, _i ? "data:image/svg+xml" : "data:image/png"), 5);
    }
}
END_TEST

static void collect_text(G_GNUC_UNUSED GMarkupParseContext *context, const char *text, size_t size,
                         void *all, G_GNUC_UNUSED GError **error)
{
    g_string_append_len(all, text, size);
}

static const struct {
    const char *name, *shown;
} NAMES[] = {
    {"`echo no` \"it''s\" \\1 @ink $mean", NULL},
    {"<b>a_b^{2}</b> & ~c %s 100% é", NULL},
    {"&#x41;&amp;", "&\u2060#x41;&amp;"},
    {"a[b[1]]>0", "a[b[1]]\u2060>0"},
    {"two\nlines\x01 in \xff", "two lines  in \uFFFD"},
};

START_TEST(names_stay_text)
{
    example shape = PLAIN;
    shape.name = NAMES[_i].name;
    g_autoptr(hb_result) result = make_example(&shape);
    g_ptr_array_add(result->notes, g_strdup(shape.name));
    hb_result_warn(result, shape.name, "%s", shape.name);
    g_autofree char *folder = report(result, "svg", 1);
    g_autofree char *page = read_file(folder, "report.html", NULL);
    ck_assert(g_utf8_validate(page, -1, NULL) && !strstr(page, "<b>") && !strstr(page, "&#x41"));
    for (int i = 0; i < 2; i++) {
        g_autofree char *svg =
            read_file(folder, i ? "figures/field.svg" : "figures/autocorrelations.svg", NULL);
        g_autoptr(GString) text = g_string_new(NULL);
        const GMarkupParser parser = {.text = collect_text};
        g_autoptr(GMarkupParseContext) xml = g_markup_parse_context_new(&parser, 0, text, NULL);
        ck_assert(g_markup_parse_context_parse(xml, svg, -1, NULL));
        ck_assert(strstr(text->str, NAMES[_i].shown ? NAMES[_i].shown : shape.name));
    }
}
END_TEST

START_TEST(without_gnuplot_the_page_is_still_written)
{
    g_autofree char *path = g_strdup(g_getenv("PATH"));
    g_setenv("PATH", scratch_path(""), TRUE);
    g_autoptr(hb_result) result = make_example(&PLAIN);
    g_autofree char *folder = report(result, "png", 2);
    ck_assert_uint_eq(result->warnings->len, 1);
    assert_contains(g_array_index(result->warnings, hb_warning, 0).hint, "install gnuplot");
    g_autofree char *page = read_file(folder, "report.html", NULL);
    ck_assert(strstr(page, "was not checked") && strstr(page, "<table>") && !strstr(page, "<img"));

    g_setenv("PATH", path, TRUE);
    g_autofree char *again = report(result, "svg", 1);
    ck_assert_str_eq(warning_of(result), "");
}
END_TEST

START_TEST(a_figure_that_fails_loses_no_other)
{
    replace_gnuplot("sed 's/^zero_line.*/no_such_command/' | $GNUPLOT \"$@\"");
    g_autoptr(hb_result) result = make_example(&PLAIN);
    g_autofree char *folder = report(result, "svg", 1);
    assert_contains(warning_of(result), "invalid command");
    ck_assert_ptr_null(read_file(folder, "figures/residuals.svg", NULL));
    g_autofree char *page = read_file(folder, "report.html", NULL);
    ck_assert_int_eq(occurrences(page, "<img"), 4);
}
END_TEST

static const struct {
    example shape;
    const char *warning, *verdict, *reason;
} VERDICTS[] = {
    {{.points = {4}}, NULL, "was not checked", "Every hyperparameter is fixed"},
    {{.points = {4}}, "a doubt", "with care", "<li>a doubt"},
    {{.points = {4}, .chains = 4, .draws = 1000}, NULL, "was not checked", "4,000 independent"},
    {{.points = {4}, .chains = 1, .draws = 1}, NULL, "with care", "too few"},
    {{.points = {4}, .chains = 4, .draws = 1000, .memory = 0.1},
     NULL,
     "was not checked",
     "mixed well:"},
    {{.points = {4}, .chains = 4, .draws = 1000, .memory = 0.99}, NULL, "with care", "not mixed"},
    {{.points = {4}, .chains = 4, .draws = 2, .memory = 0.1}, NULL, "with care", "too short"},
};

START_TEST(the_page_says_whether_to_trust_the_answer)
{
    g_setenv("PATH", scratch_path(""), TRUE); /* Pictures only cost time here. */
    g_autoptr(hb_result) result = make_example(&VERDICTS[_i].shape);
    if (VERDICTS[_i].warning)
        hb_result_warn(result, NULL, "%s", VERDICTS[_i].warning);
    g_autofree char *folder = report(result, "png", 1);
    g_autofree char *page = read_file(folder, "report.html", NULL);
    ck_assert(strstr(page, VERDICTS[_i].verdict));
    ck_assert(strstr(page, VERDICTS[_i].reason));
}
END_TEST

START_TEST(the_page_holds_the_numbers)
{
    g_setenv("PATH", scratch_path(""), TRUE);
    g_autoptr(hb_result) result = make_example(&PLAIN);
    json_object_update_new(hb_json_at(result->facts, "parameters.sigma"),
                           json_pack("{sf sf sf sf sf sf sf sn sf}", "mean", 256.04, "sd", 8.0,
                                     "q05", 243.0, "q50", 256.0, "q95", 269.5, "mcse_mean", 0.13,
                                     "ess_bulk", 3999.7, "ess_tail", "rhat", 1.0012));
    hb_fact_set(result, "field", json_pack("{sf sf}", "rmse", 0.5, "coverage", 0.8751));
    hb_fact_set(result, "coefficients.slope",
                json_pack("{sf sf sf sf}", "mean", 1234.5678, "sd", 0.25, "lower", 1234.1, "upper",
                          1235.0));
    hb_fact_set(result, "checks.skew", json_pack("{sf sb}", "p_value", 0.04321, "passed", 1));
    g_autofree char *folder = report(result, "png", 1);
    g_autofree char *page = read_file(folder, "report.html", NULL);
    ck_assert(strstr(page, "noise precision σ is 256.0 (90% interval 243.0 to 269.5)"));
    ck_assert(strstr(page, "<td>0.130</td><td>4000</td><td>–</td><td>1.001</td>"));
    ck_assert(strstr(page, "<th>slope</th><td>1234.57</td><td>0.250</td>"));
    assert_contains(page, "<th>check</th><th>p_value</th><th>passed</th>");
    assert_contains(page, "<th>skew</th><td>0.0432</td><td>yes</td>");
    ck_assert(strstr(page, "the 90% band holds the truth at 87.5% of"));
}
END_TEST

START_TEST(of_a_hundred_hyperparameters_the_figures_show_the_slowest)
{
    g_autoptr(hb_result) result = make_example(
        &(example){.points = {4}, .chains = 2, .draws = 200, .more = 98, .memory = 0.95});
    for (int i = 0; i < 100; i++)
        hb_result_warn(result, NULL, "doubt %d", i);
    g_autofree char *folder = report(result, "svg", 1);
    g_autofree char *page = read_file(folder, "report.html", NULL);
    ck_assert_int_eq(occurrences(page, "<tr><th>noise_sd_"), 98);
    ck_assert_int_eq(occurrences(page, " the noise_sd_"), 4);
    assert_contains(page, "<summary>94 more</summary>");
    g_autofree char *traces = read_file(folder, "figures/traces.svg", NULL);
    ck_assert_int_eq(occurrences(traces, ">draw<"), 12);
    ck_assert(strstr(traces, ">noise_sd_99<") && strstr(traces, ">noise_sd_3<"));
}
END_TEST

/* Two sites at the ends of the 70 middle nodes of 98, or with one moved inwards. */
START_TEST(the_opening_leaves_out_only_the_default_margin)
{
    g_setenv("PATH", scratch_path(""), TRUE);
    g_autoptr(hb_result) result = make_example(&(example){.points = {98}, .sites = 2});
    hb_result_table(result, "data")->columns[0].values[0] = 1 / 7.0;
    hb_result_table(result, "data")->columns[0].values[1] = _i ? 0.8 : 6 / 7.0;
    for (size_t i = 0; i < 98; i++) {
        hb_result_table(result, "field")->columns[1].values[i] = i < 11 || i >= 87 ? 900 : 4;
        hb_result_table(result, "field")->columns[2].values[i] = i < 11 || i >= 87 ? 100 : 2;
    }
    g_autofree char *folder = report(result, "png", 1);
    g_autofree char *page = read_file(folder, "report.html", NULL);
    ck_assert(strstr(page, _i ? "to 900, give or take 24.0" : "is 4.00, give or take 2.00"));
}
END_TEST

START_TEST(a_failed_write_is_an_error)
{
    hb_error err;
    g_autoptr(hb_result) result = make_example(&(example){.points = {4}});
    const hb_output output = {scratch_path("out"), .plots = "svg", 1};
    ck_assert_int_eq(mkdir(output.dir, 0777), 0);
    scratch_file("out/figures", "in the way");
    ck_assert_int_ne(hb_result_redraw(result, &output, &err), HB_OK);
}
END_TEST

void add_tests(TCase *tests)
{
    tcase_add_loop_test(tests, every_shape_is_drawn_without_complaint, 0, G_N_ELEMENTS(SHAPES));
    tcase_add_loop_test(tests, the_bytes_do_not_depend_on_threads_or_time, 0,
                        G_N_ELEMENTS(FORMATS));
    tcase_add_loop_test(tests, names_stay_text, 0, G_N_ELEMENTS(NAMES));
    tcase_add_test(tests, without_gnuplot_the_page_is_still_written);
    tcase_add_test(tests, a_figure_that_fails_loses_no_other);
    tcase_add_loop_test(tests, the_page_says_whether_to_trust_the_answer, 0,
                        G_N_ELEMENTS(VERDICTS));
    tcase_add_test(tests, the_page_holds_the_numbers);
    tcase_add_test(tests, of_a_hundred_hyperparameters_the_figures_show_the_slowest);
    tcase_add_loop_test(tests, measurements_on_another_scale_get_their_own_panel, 0, 2);
    tcase_add_loop_test(tests, the_opening_leaves_out_only_the_default_margin, 0, 2);
    tcase_add_test(tests, a_failed_write_is_an_error);
}
