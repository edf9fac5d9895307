/* Every example, made small, with one setting changed to each other prior, sampler, back end,
 * boundary and design. A combination runs, or is refused with the line to change; it is never
 * ignored; and two ways to one posterior agree. SHOW_MATRIX=1 prints what became of each. */
#include <sys/resource.h>
#include <sys/wait.h>

#include "cli/commands.h"
#include "cli/shipped.h"
#include "cli/terminal.h"
#include "config/config.h"
#include "config/settings.h"
#include "result/parameter.h"
#include "store/store.h"

#define EXAMPLES "configs/*.cfg"

/* Sanitizers take every so many combinations, starting elsewhere in each example. */
#ifdef __SANITIZE_ADDRESS__
enum { STRIDE = 9 };
#else
enum { STRIDE = 1 };
#endif

enum { ROWS = 24, WIDTH = 8, HEIGHT = 6 }; /* What is kept of a table of sites, and of an image. */
/* To see that a case runs; to compare it with another. */
enum { FEW_DRAWS = 12, ENOUGH_DRAWS = 1000, GIBBS_DRAWS = 8000 };

typedef struct {
    const char *path, *command;
    GString *shrink; /* The options that make it small. */
    bool simulated;
    bool costly; /* Whether it learns so much that a short chain is quicker than exact draws. */
    int draws;
    int turn;        /* Counts the combinations. */
    hb_result *base; /* Unchanged, in the folder "base"; NULL unless the command is run. */
} example;

static void thin_table(const char *path)
{
    g_autofree char *text = read_text(path);
    g_auto(GStrv) lines = g_strsplit(text, "\n", 0);
    const size_t count = g_strv_length(lines), step = (count / ROWS) | 1;
    g_autoptr(GString) kept = g_string_new("");
    for (size_t i = 0; i < count; i++)
        if (i < 2 || i % step == 0)
            g_string_append_printf(kept, "%s\n", lines[i]);
    ck_assert(g_file_set_contents(path, kept->str, -1, NULL));
}

/* Keeps the middle of the image. */
static void crop_image(const char *path)
{
    g_auto(hb_image) image = {0};
    g_autoptr(GBytes) png = NULL;
    hb_error err;
    assert_ok(hb_image_read(path, &image, &err));
    double values[WIDTH * HEIGHT];
    const hb_image middle = {WIDTH, HEIGHT, image.depth, values};
    for (size_t i = 0; i < G_N_ELEMENTS(values); i++)
        values[i] = image.values[hb_image_node(&middle, image.width, image.height, i)];
    assert_ok(hb_image_encode(&middle, &png, &err));
    ck_assert(g_file_set_contents(path, g_bytes_get_data(png, NULL), (gssize)g_bytes_get_size(png),
                                  NULL));
}

static void shrink(example *e, hb_config *config)
{
    static const char *const grids[] = {"24", "[8,6]", "[4,4,4]"}, *const halves[] = {"12", "[4,3]",
                                                                                      "[2,2,2]"};
    const char *file = hb_config_text(config, "data.file");
    const size_t coordinates = hb_value_count(hb_config_get(config, "data.coordinates"));
    const size_t axes =
        hb_config_has(config, "forward.radon")
            ? 2
            : MAX(hb_value_count(hb_config_get(config, "domain.points")), coordinates);
    if (file && coordinates)
        thin_table(file);
    if (file && hb_is_png(file))
        crop_image(file);
    else if (g_str_equal(hb_config_text(config, "domain.shape"), "sphere"))
        g_string_append(e->shrink, " --set domain.degree=4 --set domain.points=[10,5]");
    else if (axes && (coordinates || !file))
        g_string_append_printf(e->shrink, " --set domain.points=%s", grids[axes - 1]);
    if (axes && hb_config_has(config, "data.points"))
        g_string_append_printf(e->shrink, " --set data.points=%s", halves[axes - 1]);
}

/* Loading the program's libraries would cost more than most cases, so a child of this process
 * carries the command out. */
static int carry_out(const char *line)
{
    static const hb_command commands[] = {{"run", "CONFIG", "", hb_command_run},
                                          {"design", "CONFIG", "", hb_command_design},
                                          {"kernel", "CONFIG", "", hb_command_kernel},
                                          {0}};
    g_auto(GStrv) words = NULL;
    g_auto(hb_options) options = {0};
    g_assert(g_shell_parse_argv(line, NULL, &words, NULL) && chdir(scratch_path("")) == 0 &&
             freopen(".stdout", "w", stdout) && freopen(".stderr", "w", stderr));
    setrlimit(RLIMIT_CPU, &(struct rlimit){20, 20});
    hb_error err;
    hb_status status = hb_options_parse(words, commands, &options, &err);
    if (status == HB_OK)
        status = options.command->carry_out(&options, &err);
    if (status != HB_OK)
        hb_print_error(&err);
    return (int)status;
}

static program_run launch(const example *e, const char *command, const char *out, const char *more)
{
    g_autofree char *line = g_strdup_printf(
        "hibis %s case.cfg --out %s --set sampler.draws=%d --set sampler.burn_in=%d %s %s %s",
        command, out, e->draws, e->draws / 4, e->shrink->str,
        e->costly && e->draws == FEW_DRAWS ? "--set sampler.method=marginal" : "", more);
    fflush(stdout);
    const pid_t child = fork();
    if (child == 0)
        exit(carry_out(line));
    int status;
    struct rusage used;
    ck_assert_int_eq(wait4(child, &status, 0, &used), child);
    const program_run run = {.status =
                                 WIFEXITED(status) ? WEXITSTATUS(status) : 128 + WTERMSIG(status),
                             .err = scratch_text(".stderr")};
    if (g_getenv("SHOW_MATRIX"))
        printf("%s: %s %s: status %d in %ld ms\n%s", e->path, command, more, run.status,
               used.ru_utime.tv_sec * 1000 + used.ru_utime.tv_usec / 1000, run.err);
    return run;
}

static hb_result *load(const char *folder)
{
    hb_result *result = NULL;
    hb_error err;
    assert_ok(hb_result_load(scratch_path(folder), &result, &err));
    return result;
}

/* Its command is run, unless its comments name only another. */
static example open_example(const char *path)
{
    g_autofree char *text = read_text(path),
                    *single = replace_matches(text, "(?ms)^sweep\\s*=.*\\);", "");
    copy_into_scratch("configs/data", "data");
    g_autoptr(hb_config) config = NULL;
    hb_error err;
    assert_ok(hb_config_load(scratch_file("case.cfg", single), NULL, &config, &err));
    example e = {path,
                 strstr(text, "hibis run")      ? "run"
                 : strstr(text, "hibis kernel") ? "kernel"
                 : strstr(text, "hibis design") ? "design"
                                                : "run",
                 g_string_new("--threads 1 --set output.plots=none --set sampler.chains=2"),
                 .simulated = hb_config_has(config, "data.truth")};
    g_autofree const char **learned = NULL;
    e.costly = hb_config_learned(config, &learned) > 1;
    shrink(&e, config);
    return e;
}

static void run_unchanged(example *e, int draws)
{
    e->draws = draws;
    rename(scratch_path("base"), scratch_path("earlier"));
    const program_run run = launch(e, e->command, "base", "");
    ck_assert_msg(run.status == 0, "%s, made small: %s", e->path, run.err);
    ck_assert_msg(!matches(run.err, "not used: .*output.plots"), "%s: %s", e->path, run.err);
    hb_result_free(e->base);
    e->base = g_str_equal(e->command, "run") ? load("base") : NULL;
}

/* A bound on the Monte Carlo error of a summary, in posterior sds; infinite if the chains are so
 * poor that their ESS cannot be trusted, which the run must then have said. */
static double standard_error(const hb_result *result)
{
    if (g_str_equal(hb_fact_text(result, "method"), "exact"))
        return 0.002;
    double ess = fmin(hb_fact(result, "field.ess"),
                      hb_fact_count(result, "chains") * hb_fact_count(result, "draws"));
    for (size_t i = 0; i < hb_parameter_count(result); i++)
        ess = fmin(ess,
                   hb_parameter_at(result, i).rhat < 1.1 ? hb_parameter_at(result, i).ess_bulk : 0);
    ck_assert(ess >= 30 || result->warnings->len > 0);
    return ess >= 30 ? 1.25 / sqrt(ess) : INFINITY; /* That of a median. */
}

/* Within five standard errors, over some 10,000 comparisons that are far from independent. */
static void assert_agree(const char *label, const hb_result *a, const hb_result *b)
{
    const double tolerance = 5 * hypot(standard_error(a), standard_error(b));
    if (g_getenv("SHOW_MATRIX"))
        printf("%s: compared to %.2g sd\n", label, tolerance);
    ck_assert_uint_eq(hb_parameter_count(a), hb_parameter_count(b));
    for (size_t i = 0; i < hb_parameter_count(a); i++) {
        const hb_parameter p = hb_parameter_at(a, i), q = hb_parameter_at(b, i);
        ck_assert_msg(fabs(p.q50 - q.q50) <= tolerance * fmax(p.sd, q.sd), "%s: %s is %g, not %g",
                      label, p.name, q.q50, p.q50);
    }
    const double *means[] = {hb_result_column(a, "field", "mean"),
                             hb_result_column(b, "field", "mean")},
                 *sds[] = {hb_result_column(a, "field", "sd"), hb_result_column(b, "field", "sd")};
    ck_assert_uint_eq(hb_result_table(a, "field")->rows, hb_result_table(b, "field")->rows);
    for (size_t i = 0; i < hb_result_table(a, "field")->rows; i++)
        ck_assert_msg(fmax(fabs(means[0][i] - means[1][i]), fabs(sds[0][i] - sds[1][i])) <=
                          tolerance * fmax(sds[0][i], sds[1][i]),
                      "%s: node %zu is %g +- %g, not %g +- %g", label, i, means[1][i], sds[1][i],
                      means[0][i], sds[0][i]);
}

/* Whether the example had that setting already, if only by default. */
static bool is_no_change(const char *set)
{
    g_autoptr(hb_config) before = NULL, after = NULL;
    const char *path = scratch_path("base/config.cfg");
    hb_error err;
    assert_ok(hb_config_load(path, NULL, &before, &err));
    assert_ok(hb_config_load(path, (const char *[]){set, NULL}, &after, &err));
    g_autofree char *one = hb_config_format(before), *other = hb_config_format(after);
    return g_str_equal(one, other);
}

/* Whether any table differs from the unchanged example's. */
static bool has_effect(const char *folder)
{
    g_autofree char *pattern = g_build_filename(scratch_path(folder), "*.csv", NULL);
    g_auto(GStrv) tables = find_files(pattern);
    for (char **path = tables; *path; path++) {
        g_autofree char *ours = read_text(*path),
                        *base = g_strconcat("base", strrchr(*path, '/'), NULL);
        if (!scratch_has(base) || !g_str_equal(ours, scratch_text(base)))
            return true;
    }
    return false;
}

/* Returns the result of a run that honoured the setting; else NULL. */
static hb_result *change(example *e, const char *key, const char *value)
{
    if (e->turn++ % STRIDE)
        return NULL;
    const bool design = g_str_equal(key, "design.method");
    const char *command = design && !(e->base && e->simulated) ? "design" : e->command;
    g_autofree char *set = g_strconcat(key, "=", value, NULL),
                    *label = g_strconcat(e->path, " with ", set, NULL),
                    *folder = g_strdup_printf("case-%d", e->turn),
                    *more = g_strdup_printf("--set '%s'%s", set,
                                            design ? " --set design.count=9 --set design.samples=1"
                                                     " --set design.strength=2"
                                                   : "");
    if (!design && is_no_change(set))
        return NULL;
    const program_run run = launch(e, command, folder, more);
    if (run.status != 0) {
        ck_assert_msg(run.status == 2 && !scratch_has(folder) &&
                          matches(run.err, "(?m)^(--set .*|case.cfg:\\d+): error: .*\n  try: "),
                      "%s gave status %d: %s", label, run.status, run.err);
        return NULL;
    }
    g_autofree char *noted = g_strconcat("given but not used: .*\\b", key, "\\b", NULL);
    if (matches(run.err, noted)) {
        ck_assert_msg(design || !has_effect(folder), "%s was used, but said otherwise", label);
        return NULL;
    }
    hb_result *result = g_str_equal(command, "run") ? load(folder) : NULL;
    const bool honoured = result && g_str_equal(key, "sampler.method")
                              ? g_str_equal(hb_fact_text(result, "method"), value)
                          : result && g_str_equal(key, "sampler.backend")
                              ? g_str_equal(hb_fact_text(result, "backend"), value)
                              : has_effect(folder);
    ck_assert_msg(honoured, "%s was ignored in silence", label);
    return result;
}

static void try_choices(example *e, const char *key)
{
    for (const char *const *choice = hb_setting_find(key)->choices; *choice; choice++)
        hb_result_free(change(e, key, *choice));
}

/* The Gibbs samplers' steps are cheap and short, unless each is a solve. */
static void try_solvers(example *e, const char *key)
{
    const bool solves = e->base && g_str_equal(hb_fact_text(e->base, "method"), "interwoven");
    for (const char *const *choice = hb_setting_find(key)->choices; *choice; choice++) {
        const bool gibbs =
            g_str_equal(*choice, "standard") || g_str_equal(*choice, "reparametrized");
        e->draws = gibbs && !solves ? GIBBS_DRAWS : ENOUGH_DRAWS;
        g_autoptr(hb_result) result = change(e, key, *choice);
        g_autofree char *label = g_strconcat(e->path, " by ", *choice, NULL);
        if (result)
            assert_agree(label, e->base, result);
    }
}

/* Two ways to write one prior. */
static void try_twins(example *e, const char *key, const char *value, const char *other_key,
                      const char *other_value)
{
    g_autoptr(hb_result) one = change(e, key, value), other = change(e, other_key, other_value);
    g_autofree char *label = g_strconcat(e->path, " with ", other_key, NULL);
    if (one && other)
        assert_agree(label, one, other);
}

static const char *diagonal_file(const char *name, size_t size, double power)
{
    g_autoptr(GString) text = g_string_new("%%MatrixMarket matrix coordinate real general\n");
    g_string_append_printf(text, "%zu %zu %zu\n", size, size, size);
    for (size_t i = 1; i <= size; i++)
        g_string_append_printf(text, "%zu %zu %.17g\n", i, i, pow(1 + i % 3, power));
    return scratch_file(name, text->str);
}

static void try_gaussian_priors(example *e)
{
    const size_t size = e->base ? hb_result_table(e->base, "field")->rows : 24;
    try_twins(e, "prior.precision", "2 + A", "prior.covariance", "1 / (2 + A)");
    try_twins(e, "prior.precision_matrix", diagonal_file("precision.mtx", size, -1),
              "prior.covariance_matrix", diagonal_file("covariance.mtx", size, 1));
    try_twins(e, "prior.kernel", "{ type = \"exponential\"; length = 0.5; }", "prior.kernel",
              "{ type = \"matern\"; nu = 0.5; length = 0.5; }");
    hb_result_free(change(e, "prior.kernel", "{ type = \"matern\"; nu = 2.5; }"));
    hb_result_free(change(e, "prior.mean", "linear"));
}

static void try_other_priors(example *e)
{
    try_choices(e, "prior.differences");
    g_autoptr(hb_result) positive = change(e, "prior.nonnegative", "true");
    for (size_t i = 0; positive && i < hb_result_table(positive, "field")->rows; i++)
        ck_assert_double_ge(hb_result_column(positive, "field", "lower")[i], 0);
}

START_TEST(each_change_runs_and_agrees_or_is_refused)
{
    example e = open_example(nth_file(EXAMPLES, _i));
    e.turn = _i;
    run_unchanged(&e, FEW_DRAWS);
    try_gaussian_priors(&e);
    try_other_priors(&e);
    try_choices(&e, "domain.boundary");
    try_choices(&e, "design.method");
    run_unchanged(&e, ENOUGH_DRAWS);
    try_solvers(&e, "sampler.method");
    try_solvers(&e, "sampler.backend");
    hb_result_free(e.base);
    g_string_free(e.shrink, TRUE);
}
END_TEST

void add_tests(TCase *tests)
{
    add_test_of_each(tests, each_change_runs_and_agrees_or_is_refused, EXAMPLES);
}
