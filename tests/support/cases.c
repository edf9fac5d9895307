#include "support/cases.h"

#include <stdio.h>

size_t group_of(const choice *c)
{
    size_t group = 0;
    for (; c > choices; c--)
        group += !g_str_equal(c->group, c[-1].group);
    return group;
}

const choice *choice_named(const char *word)
{
    const choice *c = choices;
    while (c->word && !g_str_equal(c->word, word))
        c++;
    if (!c->word)
        g_error("no choice is named %s", word);
    return c;
}

void choose(test_case *c, const char *words)
{
    g_auto(GStrv) each = g_strsplit(words, " ", 0);
    for (char **word = each; *word; word++)
        c->chosen[group_of(choice_named(*word))] = choice_named(*word);
}

/* Clauses are parsed once: each becomes a flag for every choice that satisfies it. */
static GPtrArray *clauses_of(const char *when)
{
    static GHashTable *parsed;
    parsed = parsed ? parsed : g_hash_table_new(g_str_hash, g_str_equal);
    GPtrArray *clauses = g_hash_table_lookup(parsed, when);
    if (clauses)
        return clauses;
    g_hash_table_insert(parsed, g_strdup(when), clauses = g_ptr_array_new());
    g_auto(GStrv) texts = g_strsplit(when, " ", 0);
    for (char **text = texts; *text; text++) {
        const bool negated = **text == '!';
        g_auto(GStrv) words = g_strsplit(*text + negated, "|", 0);
        bool *satisfies = g_new0(bool, MOST_CHOICES);
        for (const choice *c = choices; negated && c->word; c++)
            satisfies[c - choices] = g_str_equal(c->group, choice_named(words[0])->group);
        for (char **word = words; *word; word++)
            satisfies[choice_named(*word) - choices] = !negated;
        g_ptr_array_add(clauses, satisfies);
    }
    return clauses;
}

bool holds(const test_case *c, const char *when)
{
    const GPtrArray *clauses = clauses_of(when);
    for (size_t i = 0; i < clauses->len; i++) {
        const bool *satisfies = clauses->pdata[i];
        size_t group = 0;
        while (group < MOST_GROUPS && !(c->chosen[group] && satisfies[c->chosen[group] - choices]))
            group++;
        if (group == MOST_GROUPS)
            return false;
    }
    return true;
}

bool is_excluded(const test_case *c, const exclusion *allowed)
{
    for (const exclusion *e = exclusions; e->when; e++)
        if (e != allowed && holds(c, e->when))
            return true;
    return false;
}

static bool has_number_to_learn(const test_case *c)
{
    for (size_t group = 0; c->chosen[group]; group++)
        if (strchr(c->chosen[group]->settings, '$'))
            return true;
    return holds(c, "kernel");
}

/* Of those that the choices so far allow. */
static bool choose_in_group(test_case *c, const choice *first, const exclusion *allowed,
                            double plain, GRand *random)
{
    const size_t group = group_of(first);
    const choice *picked = NULL;
    int seen = 0;
    for (const choice *next = first; next->word && g_str_equal(next->group, first->group); next++) {
        c->chosen[group] = next;
        if (is_excluded(c, allowed))
            continue;
        if (next == first && g_rand_double(random) < plain)
            return true;
        if (g_rand_int_range(random, 0, ++seen) == 0)
            picked = next;
    }
    return (c->chosen[group] = picked);
}

bool complete_case(test_case *c, const exclusion *allowed, double plain, GRand *random)
{
    for (int attempt = 0; attempt < 400 && !is_excluded(c, allowed); attempt++) {
        test_case made = *c;
        bool possible = true;
        for (const choice *first = choices; possible && first->word; first++)
            if ((first == choices || !g_str_equal(first->group, first[-1].group)) &&
                !made.chosen[group_of(first)])
                possible =
                    choose_in_group(&made, first, allowed, plain * pow(0.99, attempt), random);
        if (possible && (holds(&made, "known") || has_number_to_learn(&made)) &&
            (!allowed || holds(&made, allowed->when))) {
            *c = made;
            c->seed = g_rand_int(random);
            return true;
        }
    }
    return false;
}

typedef struct {
    const test_case *c;
    GRand *random;
    int axes, points[3], nodes, rows;
    double unit, noise; /* The sizes of the field, and of the noise beside it. */
} sizes;

static sizes sizes_of(const test_case *c, GRand *random)
{
    sizes s = {c, random,
               holds(c, "volume")                ? 3
               : holds(c, "plane|around|sphere") ? 2
                                                 : 1,
               .nodes = 1};
    for (int d = 0; d < s.axes; d++) {
        s.points[d] = holds(c, "sphere") ? 8 - d
                      : s.axes == 1      ? g_rand_int_range(random, 12, 25)
                                    : g_rand_int_range(random, 6 - s.axes, 10 - 2 * s.axes + 1);
        /* Where it is cheap, far more nodes than data: the noise may then be next to nothing. */
        s.points[d] *= holds(c, "around precision|intrinsic any_sign known") ? 4 : 1;
        s.nodes *= s.points[d];
    }
    const int sites = g_rand_int_range(random, 14, 31);
    s.rows = holds(c, "radon") ? 20 : holds(c, "sites|matrix|rays") ? sites : s.nodes;
    s.unit = holds(c, "drawn") || holds(c, "!usual_law|student")
                 ? 1
                 : pow(10, g_rand_int_range(random, -3, 4));
    s.noise = holds(c, "loud") ? 0.8 : holds(c, "quiet") ? 0.05 : 0.002;
    return s;
}

/* The sum of 12 uniform numbers is near enough. */
static double normal(GRand *random)
{
    double sum = -6;
    for (int i = 0; i < 12; i++)
        sum += g_rand_double(random);
    return sum;
}

/* A value that the case's distribution can have. */
static char *cell_of(const sizes *s, double value)
{
    if (holds(s->c, "limits") && value < 2.4)
        return g_strdup_printf("<%.9g", exp(2.4));
    return g_strdup_printf("%.9g", holds(s->c, "gamma|limits")           ? exp(value)
                                   : holds(s->c, "counts|spread_counts") ? round(exp(value))
                                   : holds(s->c, "successes") ? round(9 / (1 + exp(3 - value)))
                                                              : s->unit * value);
}

/* A table has a site (a, b, c) or (x, y, z), a ray from there to (f, g, h), an error e, a
 * covariate k, labels t and l, and a value v. With `whole` false it has only the site or the ray.
 */
static void write_table(const sizes *s, const char *name, int rows, bool whole, bool gaps)
{
    const bool sphere = holds(s->c, "sphere"), rays = holds(s->c, "rays");
    const char *site = sphere ? "lon,lat" : holds(s->c, "sites") ? "a,b,c" : "x,y,z";
    g_autoptr(GString) text = g_string_new("");
    g_string_printf(text, "%.*s%.*s%s\n", sphere ? 7 : 2 * s->axes - 1, site, rays * 2 * s->axes,
                    ",f,g,h", whole ? ",e,k,t,l,v" : "");
    for (int i = 0; i < rows; i++) {
        double value = 2;
        for (int d = 0, rest = i; d < s->axes * (1 + rays); d++) {
            double x = g_rand_double_range(s->random, 0.02, 0.98);
            g_string_append_printf(text, d ? ",%.6f" : "%.6f",
                                   sphere ? (2 * x - 1) * 180 / (d + 1) : x);
            if (d < s->axes && holds(s->c, "listed !matrix|rays|radon")) {
                x = (double)(rest % s->points[d]) / s->points[d];
                rest /= s->points[d];
            }
            value += sin(3 * x + d);
        }
        const double error = g_rand_double_range(s->random, 0.5, 2),
                     covariate = g_rand_double(s->random);
        value += holds(s->c, "covariates") * covariate +
                 holds(s->c, "groups|known_groups") * (i % 3) / 2.0 + s->noise * normal(s->random);
        g_autofree char *cell = gaps && i % 7 == 3 ? g_strdup("NA") : cell_of(s, value);
        if (whole)
            g_string_append_printf(text, ",%.4f,%.4f,%s,l%d,%s", error, covariate,
                                   i % 5 % 2 ? "old" : "new", i % 3, cell);
        g_string_append_c(text, '\n');
    }
    scratch_file(name, text->str);
}

/* Positive definite if it is square; else its entries are positive. */
static void write_matrix(const sizes *s, const char *name, int rows, int columns)
{
    const double decay = g_rand_double_range(s->random, 0.2, 0.8);
    g_autoptr(GString) text = g_string_new("");
    for (int i = 0; i < rows; i++)
        for (int j = 0; j < columns; j++)
            g_string_append_printf(text, "%.17g%c",
                                   rows == columns ? pow(decay, abs(i - j))
                                                   : g_rand_double(s->random) / columns,
                                   j + 1 < columns ? ',' : '\n');
    scratch_file(name, text->str);
}

/* Under a tenth of it is filled, so it is held as sparse; an integral makes a dense one. Rows
 * start in successive columns, which gives a design the full rank to choose from. */
static void write_forward_matrix(const sizes *s)
{
    const int each = (s->nodes - 1) / 10;
    g_autoptr(GString) text = g_string_new("%%MatrixMarket matrix coordinate real general\n");
    g_string_append_printf(text, "%d %d %d\n", s->rows, s->nodes, each * s->rows);
    for (int i = 0, j = g_rand_int_range(s->random, 0, s->nodes); i < s->rows; i++, j++)
        for (int k = 0; k < each; k++)
            g_string_append_printf(text, "%d %d %.4f\n", i + 1, (j + 3 * k) % s->nodes + 1,
                                   g_rand_double_range(s->random, 0.5, 1));
    scratch_file("forward.mtx", text->str);
}

G_GNUC_PRINTF(3, 4) static void fill(GString *config, const char *word, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    g_autofree char *text = g_strdup_vprintf(format, arguments);
    va_end(arguments);
    g_string_replace(config, word, text, 0);
}

static void fill_words(GString *config, const sizes *s)
{
    static const char *const kernels[] = {"{ type = \"matern\"; nu = 2.5; length = \"0.4 * $\"; }",
                                          "{ type = \"exponential\"; length = \"0.6 * $\"; }",
                                          "{ sum = ({ type = \"rbf\"; length = \"0.5 * $\"; }, { "
                                          "type = \"white\"; weight = \"0.1 * $\"; }); }"};
    static const char *const laws[] = {"laplace", "cauchy", "horseshoe"};
    static const char *const distances[] = {"(s - x)^2", "(s - x)^2 + (s2 - y)^2",
                                            "(s - x)^2 + (s2 - y)^2 + (s3 - z)^2"};
    const int n = s->axes;
    fill(config, "KERNEL", "%s", kernels[g_rand_int_range(s->random, 0, G_N_ELEMENTS(kernels))]);
    fill(config, "LAW", "\"%s\"", laws[g_rand_int_range(s->random, 0, G_N_ELEMENTS(laws))]);
    fill(config, "POINTS",
         n == 1   ? "%d"
         : n == 2 ? "[%d, %d]"
                  : "[%d, %d, %d]",
         s->points[0], s->points[1], s->points[2]);
    fill(config, "COORDINATES", "[%.*s]", holds(s->c, "sphere") ? 12 : 4 * n,
         holds(s->c, "sphere") ? "\"lon\",\"lat\"," : "\"a\",\"b\",\"c\",");
    fill(config, "RAYS", "[%.*s%.*s]", 4 * n, "\"x\",\"y\",\"z\",", 4 * n, "\"f\",\"g\",\"h\",");
    /* A kernel that the grid does not resolve is slow to integrate over many axes. */
    fill(config, "DISTANCE", "%d * (%s)", 30 / (n * n * n), distances[n - 1]);
    fill(config, "PLACE", "%s", holds(s->c, "indices") ? "index / 9" : "x");
    fill(config, "NOISE", "%g", s->unit * s->noise);
    fill(config, "RATE", "%g", 4 / (s->unit * s->noise));
    fill(config, "SIGMA", "%g", pow(s->unit * s->noise, -2));
    fill(config, "UNIT", "%g", s->unit);
}

/* The first numbers are learned, and the last of them takes any parameters that are left. */
static void fill_numbers(GString *config, const test_case *c)
{
    const int learned = holds(c, "three") ? 3 : holds(c, "two") ? 2 : holds(c, "one");
    for (int i = 1; i <= learned; i++) {
        const bool last = strchr(config->str, '$') == strrchr(config->str, '$');
        g_autofree char *name = g_strdup_printf(last && i < learned ? "(p%d * $)" : "p%d", i);
        g_string_replace(config, "$", name, 1);
        g_string_append_printf(
            config,
            "parameters.p%d = { distribution = \"lognormal\"; meanlog = 0; sdlog = 0.2; };\n", i);
    }
    g_string_replace(config, "$", "1", 0);
}

void write_case_files(const test_case *c)
{
    g_autoptr(GRand) random = g_rand_new_with_seed(c->seed);
    const sizes s = sizes_of(c, random);
    g_autoptr(GString) config = g_string_new("");
    for (size_t group = 0; c->chosen[group]; group++)
        if (*c->chosen[group]->settings)
            g_string_append_printf(config, "%s\n", c->chosen[group]->settings);
    fill_words(config, &s);
    fill_numbers(config, c);
    scratch_file("case.cfg", config->str);

    write_table(&s, "data.csv", s.rows, true, holds(c, "gaps"));
    write_table(&s, "places.csv", holds(c, "candidates") ? 30 : g_rand_int_range(random, 1, 5),
                false, false);
    write_table(&s, "withheld.csv", 5, true, holds(c, "gaps"));
    write_matrix(&s, "psf.csv", s.axes == 1 ? 1 : 2, 3);
    if (holds(c, "matrix"))
        write_forward_matrix(&s);
    if (holds(c, "covariance_matrix|precision_matrix"))
        write_matrix(&s, "prior.csv", s.nodes, s.nodes);
    if (holds(c, "noise_matrix"))
        write_matrix(&s, "noise.csv", s.rows, s.rows);
}

const char *case_label(const test_case *c)
{
    g_autoptr(GString) label = g_string_new(c->chosen[0]->word);
    for (size_t group = 1; c->chosen[group]; group++)
        if (g_str_equal(c->chosen[group]->group, c->chosen[group][-1].group) ||
            *c->chosen[group]->settings)
            g_string_append_printf(label, " %s", c->chosen[group]->word);
    return g_intern_string(label->str);
}

program_run launch_case(const test_case *c, const char *out, const char *options)
{
    g_autofree char *arguments =
        g_strdup_printf("%s case.cfg --threads 1 --out %s %s",
                        holds(c, "examine") ? "kernel" : c->chosen[0]->word, out, options);
    g_autofree char *before =
        g_strdup_printf("%s%s; ulimit -t 60; exec", scratch_has(out) ? "rm -r " : ": ", out);
    program_run run = {.before = before};
    start_hibis(&run, arguments);
    finish_hibis(&run);
    run.before = NULL;
    return run;
}

program_run run_case(const test_case *c, const char *out, const char *options)
{
    const program_run run = launch_case(c, out, options);
    ck_assert_msg(run.status == 0, "%s, with %s, gave %d: %.1000s\n%s", case_label(c), options,
                  run.status, run.err, scratch_text("case.cfg"));
    return run;
}
