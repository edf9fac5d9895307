#include "load.h"

static const char *const variables[] = {"x",    "rain (mm)", "Sepal.Length", "",  "2nd",
                                        "höhe", "max",       "both",         NULL};

static hb_status compile(const char *text, hb_formula **formula, hb_error *err)
{
    g_autoptr(hb_config) config = load("parameters = { width = 3; both = 1; };", NULL);
    g_autoptr(hb_value) value = hb_value_new_text(text, (hb_place){"test.cfg", 7});
    return hb_config_formula(config, "prior.mean", value, variables, formula, err);
}

/* The formula's value with every variable at x. */
static double evaluate(const char *text, double x)
{
    hb_error err;
    g_autoptr(hb_formula) formula = NULL;
    assert_ok(compile(text, &formula, &err));
    const double *columns[G_N_ELEMENTS(variables)];
    for (size_t v = 0; v < G_N_ELEMENTS(variables); v++)
        columns[v] = hb_formula_uses(formula, v) ? &x : NULL;
    double result;
    hb_formula_evaluate(formula, NULL, 1, columns, &result);
    return result;
}

START_TEST(formulas_mean_what_they_mean_on_paper)
{
    const double x = 0.2;
    const struct {
        const char *text;
        double value;
    } cases[] = {
        {"pi", G_PI},
        {"-x^2", -x * x},
        {"x^-0.8", pow(x, -0.8)},
        {"2**3**2", 512},
        {"1e3 * x + .5e-1 + 2.e1", 220.05},
        {"sin (width * x)\t+ log(x)", sin(3 * x) + log(x)},
        {"0.75 * (x >= 0.1 && x <= 0.25) + (x == 1) + (x != 1)", 1.75},
        {"x < 0.1 ? 1 : x < 0.3 ? 2 : 3", 2},
        {"max(x > 1, x < 1, 0.5) + min(x, 1)", 1.2},
        {"asinh(-1e9 * x)", asinh(-1e9 * x)},
        {"asinh(1e-20 * x)", 1e-20 * x},
        {"mod(-x, 1) + floor(x) + pow(x, 2) + sign(-x)", 0.8 + x * x - 1},
        {"Sepal.Length + höhe + max(max, 0)", 3 * x},
    };
    /* The expected values are rounded in another order. */
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++)
        assert_relative(evaluate(cases[i].text, x), cases[i].value, 1e-15);
    ck_assert(isinf(evaluate("1 / x", 0)) && isnan(evaluate("sqrt(x)", -1)));
}
END_TEST

/* Appends a random formula, and returns what C makes of it. */
static double random_formula(GRand *random, int depth, double x, GString *text)
{
    static const char *const leaves[] = {"x", "x", "x", "width", "pi", "0", "1", "3", ".5", "1e-1"};
    static const char *const operators[] = {"+", "-", "*", "/", "<", "==", "&&", "||"};
    if (depth == 0) {
        const int k = g_rand_int_range(random, 0, G_N_ELEMENTS(leaves));
        g_string_append(text, leaves[k]);
        return (double[]){x, x, x, 3, G_PI, 0, 1, 3, 0.5, 0.1}[k];
    }
    const size_t k = g_rand_int_range(random, 0, G_N_ELEMENTS(operators) + 2);
    g_string_append(text, k == G_N_ELEMENTS(operators) ? "floor(" : "(");
    const double a = random_formula(random, g_rand_int_range(random, 0, depth), x, text);
    if (k >= G_N_ELEMENTS(operators)) {
        g_string_append(text, k == G_N_ELEMENTS(operators) ? ")" : "^2)");
        return k == G_N_ELEMENTS(operators) ? floor(a) : pow(a, 2);
    }
    g_string_append(text, operators[k]);
    const double b = random_formula(random, g_rand_int_range(random, 0, depth), x, text);
    g_string_append_c(text, ')');
    return (double[]){
        a + b, a - b, a * b, a / b, a < b, a == b, a != 0 && b != 0, a != 0 || b != 0}[k];
}

/* Without a config, which interns its texts: GLib leaks their table whenever that grows. */
static double evaluate_bare(const char *text, double x)
{
    hb_error err;
    g_autoptr(hb_formula) formula = NULL;
    assert_ok(hb_formula_new(text, &(hb_quote){0}, (const char *[]){"x", NULL},
                             (hb_constant[]){{"width", 3}, {0}}, &formula, &err));
    hb_formula_evaluate(formula, NULL, 1, (const double *[]){&x}, &x);
    return x;
}

START_TEST(formulas_are_evaluated_as_written)
{
    ck_assert_double_eq(evaluate("floor((x - 1) / 3)", 7), 2);
    ck_assert_double_eq(evaluate("0.5 && 1", 0), 1);
    g_autoptr(GRand) random = g_rand_new_with_seed(1);
    for (int i = 0; i < 2000; i++) {
        g_autoptr(GString) text = g_string_new(NULL);
        const double x = g_rand_int_range(random, 1, 120) / (i % 2 ? 10.0 : 1);
        const double want = random_formula(random, 5, x, text), got = evaluate_bare(text->str, x);
        ck_assert_msg(got == want || (isnan(got) && isnan(want)), "%s at %g is %.17g, not %.17g",
                      text->str, x, got, want);
    }
}
END_TEST

START_TEST(every_documented_function_works)
{
    g_autofree char *list = hb_formula_functions();
    g_auto(GStrv) names = g_strsplit(list, ", ", 0);
    for (char **name = names; *name; name++) {
        const bool binary = g_strv_contains(SETS("atan2", "hypot", "mod", "pow"), *name);
        g_autofree char *text = g_strconcat(*name, binary ? "(x, 2)" : "(x)", NULL);
        ck_assert_msg(isfinite(evaluate(text, 0.5)) || isfinite(evaluate(text, 1.5)), "%s", text);
    }
}
END_TEST

START_TEST(each_row_takes_its_own_values)
{
    hb_error err;
    g_autoptr(hb_formula) formula = NULL;
    assert_ok(compile("Sepal.Length - x * x", &formula, &err));
    ck_assert(hb_formula_uses(formula, 0) && hb_formula_uses(formula, 2));
    ck_assert(!hb_formula_uses(formula, 1));
    double x[] = {1, 2, 3};
    hb_formula_evaluate(formula, NULL, 3, (const double *[]){x, NULL, (double[]){10, 20, 30}}, x);
    ck_assert(x[0] == 9 && x[1] == 16 && x[2] == 21);
}
END_TEST

START_TEST(a_number_is_a_formula)
{
    hb_error err;
    g_autoptr(hb_formula) formula = NULL;
    g_autoptr(hb_config) config = load("prior.mean = -1.2345678901234567e-12;", NULL);
    assert_ok(hb_config_formula(config, "prior.mean", hb_config_get(config, "prior.mean"),
                                SETS("x"), &formula, &err));
    double result;
    hb_formula_evaluate(formula, NULL, 1, NULL, &result);
    ck_assert_double_eq(result, -1.2345678901234567e-12);
}
END_TEST

static const char *const faults[][2] = {
    {"0.75 * (x = 1)", "single ="},
    {"x => 1", "single ="},
    {"1,5 * x", "a point in decimals"},
    {"(1,5) * x", "not a formula"},
    {"0.1 < x < 0.25", "chained"},
    {"2 * (0.1 <= abs(x) <= 0.25)", "chained"},
    {"widht * x", "try: width;"},
    {"y + 1", "one of x, Sepal.Length, höhe, max, both, width"},
    {"_pi", "try: pi;"},
    {"1 − x", "keyboard's"},
    {"sin x", "sin(...)"},
    {"x (1 + x)", "x is not a function"},
    {"both", "both a column and a parameter"},
    {"2 x", "* in every product"},
    {"(1 + x", "not a formula"},
    {"1 + x)", "not a formula"},
    {"pow(x)", "not a formula"},
    {"\"x\"", "not a formula"},
    {" ", "not a formula"},
};

START_TEST(doubtful_formulas_are_refused)
{
    hb_error err;
    hb_formula *formula;
    assert_error(compile(faults[_i][0], &formula, &err), &err, "test.cfg:7", faults[_i][1]);
    assert_contains(err.cause, "prior.mean");
}
END_TEST

START_TEST(long_formulas_work_or_are_refused)
{
    g_autofree char *longest = repeat("", "x+", HB_FORMULA_LENGTH / 2 - 1, "10");
    assert_relative(evaluate(longest, 1), 509.0, 1e-15);
    hb_error err;
    hb_formula *formula;
    for (const char *const *piece = SETS("(", "$", "9"); *piece; piece++) {
        g_autofree char *full = repeat("", *piece, HB_FORMULA_LENGTH, "");
        assert_error(compile(full, &formula, &err), &err, ":7", "not a formula");
        g_autofree char *over = repeat(full, *piece, 1, "");
        assert_error(compile(over, &formula, &err), &err, ":7", "at most 1000 characters");
    }
}
END_TEST

void add_tests(TCase *tests)
{
    tcase_add_test(tests, formulas_mean_what_they_mean_on_paper);
    tcase_add_test(tests, every_documented_function_works);
    tcase_add_test(tests, each_row_takes_its_own_values);
    tcase_add_test(tests, formulas_are_evaluated_as_written);
    tcase_add_test(tests, a_number_is_a_formula);
    tcase_add_loop_test(tests, doubtful_formulas_are_refused, 0, G_N_ELEMENTS(faults));
    tcase_add_test(tests, long_formulas_work_or_are_refused);
}
