/* The program against the table in support/combinations.c: every pair of choices that it allows
 * runs, every refusal names its cause, no choice is ignored, and all ways to one posterior agree.
 */
#include "cli/shipped.h"
#include "support/cases.h"
#include "support/outcome.h"

/* Sanitizers take every so many cases. */
enum { STRIDE = SANITIZED ? 12 : 1 };

#define BRIEFLY                                                                    \
    "--set output.plots=none --set sampler.chains=2 --set sampler.draws=12 --set " \
    "sampler.burn_in=4"

/* Marks the pairs of choices that a case has, if `mark`, and returns how many were new. */
static int cover(bool covered[MOST_CHOICES][MOST_CHOICES], const test_case *c, bool mark)
{
    int fresh = 0;
    for (size_t i = 0; c->chosen[i]; i++) {
        for (size_t j = i + 1; c->chosen[j]; j++) {
            bool *pair = &covered[c->chosen[i] - choices][c->chosen[j] - choices];
            fresh += !*pair;
            *pair |= mark;
        }
    }
    return fresh;
}

START_TEST(every_allowed_pair_runs)
{
    static bool covered[MOST_CHOICES][MOST_CHOICES];
    g_autoptr(GRand) random = g_rand_new_with_seed(1);
    int cases = 0;
    for (const choice *a = choices; a->word; a++) {
        for (const choice *b = a + 1; b->word; b++) {
            if (g_str_equal(a->group, b->group) || covered[a - choices][b - choices])
                continue;
            test_case best = {0};
            for (int attempt = 0; attempt < 8; attempt++) {
                test_case c = {0};
                c.chosen[group_of(a)] = a;
                c.chosen[group_of(b)] = b;
                if (!complete_case(&c, NULL, 0, random))
                    break;
                best = cover(covered, &c, false) > cover(covered, &best, false) ? c : best;
            }
            if (cover(covered, &best, true) == 0 || cases++ % STRIDE)
                continue;
            write_case_files(&best);
            run_case(&best, "out", BRIEFLY);
        }
    }
    ck_assert_int_gt(cases, 100);
}
END_TEST

static void assert_refused(const test_case *c, const exclusion *e)
{
    write_case_files(c);
    const program_run run = launch_case(c, "out", BRIEFLY);
    g_autofree char *message =
        g_strdup_printf("(?m)^case.cfg:\\d+: error: .*(%s).*\n  try: ", e->cause);
    ck_assert_msg(run.status == 2 && matches(run.err, message) && !scratch_has("out"),
                  "%s gave %d, and not \"%s\": %s", case_label(c), run.status, e->cause, run.err);
}

/* With each choice that an exclusion names, in a plain case that nothing else excludes. */
START_TEST(each_refusal_names_its_cause)
{
    const exclusion *e = &exclusions[_i];
    g_autoptr(GRand) random = g_rand_new_with_seed(_i);
    g_auto(GStrv) clauses = g_strsplit(e->when, " ", 0);
    int cases = 0;
    for (const choice *named = choices; named->word; named++) {
        for (char **clause = clauses; *clause; clause++) {
            test_case c = {0};
            choose(&c, named->word);
            if (holds(&c, *clause) && complete_case(&c, e, 0.7, random) && cases++ % STRIDE == 0)
                assert_refused(&c, e);
        }
    }
    ck_assert_msg(cases > 0, "\"%s\" excludes nothing that the others do not", e->when);
}
END_TEST

/* All of a folder's tables, one after another. */
static char *tables_in(const char *folder)
{
    g_autofree char *pattern = g_build_filename(scratch_path(folder), "*.csv", NULL);
    g_auto(GStrv) tables = find_files(pattern);
    for (char **table = tables; *table; table++) {
        g_autofree char *path = *table;
        *table = read_text(path);
    }
    return g_strjoinv("", tables);
}

/* A sampler or a back end is reported. Any other choice changes a table, from the plainest one of
 * its group that the case allows. */
START_TEST(no_choice_is_ignored)
{
    const choice *named = &choices[_i];
    if (_i % STRIDE || !*named->settings)
        return;
    g_autoptr(GRand) random = g_rand_new_with_seed(_i);
    test_case c = {0};
    choose(&c, named->word);
    ck_assert(complete_case(&c, NULL, 1, random));
    write_case_files(&c);
    const program_run run = run_case(&c, "out", BRIEFLY);
    ck_assert_msg(!matches(run.err, "not used: (.*, )?(?!sampler.(chains|draws|burn_in))\\w"),
                  "%s: %s", case_label(&c), run.err);
    if (g_str_has_prefix(named->settings, "sampler.")) {
        g_autoptr(outcome) o = read_outcome("out");
        ck_assert_str_eq(json_string_value(member_at(
                             o, strstr(named->settings, "method") ? "method" : "backend")),
                         named->word);
        return;
    }
    g_autofree char *ours = tables_in("out");
    for (const choice *other = choices; other < named; other++) {
        test_case changed = c;
        choose(&changed, other->word);
        if (!g_str_equal(other->group, named->group) || is_excluded(&changed, NULL))
            continue;
        write_case_files(&changed);
        run_case(&changed, "out", BRIEFLY);
        g_autofree char *theirs = tables_in("out");
        ck_assert_msg(!g_str_equal(ours, theirs), "%s is the same with %s", case_label(&c),
                      other->word);
        return;
    }
}
END_TEST

/* Chains grow until they are worth comparing, but only so far. */
static outcome *run_until_mixed(const test_case *c, const char *more)
{
    write_case_files(c);
    for (int draws = 1000;; draws *= 3) {
        g_autofree char *options =
            g_strdup_printf("--set output.plots=none --set sampler.chains=2 --set sampler.draws=%d "
                            "--set sampler.burn_in=%d %s",
                            draws, draws / 4, more);
        run_case(c, "out", options);
        g_autoptr(outcome) o = read_outcome("out");
        const double wanted = holds(c, "known") ? 400 : 128;
        if (effective_draws(o) >= wanted)
            return g_steal_pointer(&o);
        ck_assert_msg(draws < 50000, "%s has an ESS of %g in %d draws", case_label(c),
                      effective_draws(o), draws);
    }
}

/* Their hyperpriors keep the noise away from 0, where no Gibbs sampler mixes. */
static const char *const models[] = {
    "line polynomial precision listed",
    "plane neumann blur intrinsic simulated noise_formula",
    "plane precision trend sites errors covariates withheld",
    "line integral covariance level sites withheld",
    "indices matrix precision_matrix listed gaps",
    "plane radon intrinsic listed",
    "sphere covariance sites predict",
    "around kernel sites noise_matrix",
    "line blur precision listed one",
    "line psf edges listed",
    "line blur precision nonnegative listed",
};

static test_case plain_case(const char *words)
{
    g_autoptr(GRand) random = g_rand_new_with_seed(g_str_hash(words));
    test_case c = {0};
    choose(&c, "run hyperpriors loud");
    choose(&c, words);
    ck_assert_msg(complete_case(&c, NULL, 1, random), "%s is excluded", words);
    return c;
}

START_TEST(samplers_and_back_ends_agree)
{
    if (_i % STRIDE)
        return;
    const test_case base = plain_case(models[_i]);
    g_autoptr(outcome) first = run_until_mixed(&base, "");
    int compared = 0;
    for (const choice *way = choices; way->word; way++) {
        test_case c = base;
        choose(&c, way->word);
        if (!g_str_has_prefix(way->settings, "sampler.") || is_excluded(&c, NULL) ||
            g_str_equal(json_string_value(member_at(first, "method")), way->word))
            continue;
        g_autoptr(outcome) other = run_until_mixed(&c, "");
        assert_agree(case_label(&c), first, other);
        compared++;
    }
    ck_assert_int_ge(compared, 2);
}
END_TEST

static const char *const twins[][2] = {
    {"prior.precision=2+A", "prior.covariance=1/(2+A)"},
    {"prior.precision_matrix=inverse.csv", "prior.covariance_matrix=diagonal.csv"},
    {"prior.kernel={type=\"exponential\";length=0.5;}",
     "prior.kernel={type=\"matern\";nu=0.5;length=0.5;}"},
};

START_TEST(two_ways_to_write_a_prior_agree)
{
    const test_case c = plain_case("line integral precision level sites withheld");
    scratch_file("diagonal.csv", "1,0,0\n0,2,0\n0,0,4\n");
    scratch_file("inverse.csv", "1,0,0\n0,0.5,0\n0,0,0.25\n");
    g_autofree char *first = g_strdup_printf("--set domain.points=3 --set '%s'", twins[_i][0]),
                    *second = g_strdup_printf("--set domain.points=3 --set '%s'", twins[_i][1]);
    g_autoptr(outcome) one = run_until_mixed(&c, first), other = run_until_mixed(&c, second);
    assert_agree(twins[_i][1], one, other);
}
END_TEST

static gboolean is_within(const void *listed, const void *phrase)
{
    return g_str_has_suffix(phrase, listed);
}

/* A phrase that only narrows an earlier one is left out. */
static char *describe(const char *clause)
{
    const bool negated = *clause == '!';
    g_auto(GStrv) words = g_strsplit(clause + negated, "|", 0);
    g_autoptr(GPtrArray) phrases = g_ptr_array_new_null_terminated(0, NULL, TRUE);
    for (char **word = words; *word; word++) {
        const char *phrase = choice_named(*word)->phrase;
        ck_assert_msg(phrase, "%s has no phrase", *word);
        if (!g_ptr_array_find_with_equal_func(phrases, phrase, is_within, NULL))
            g_ptr_array_add(phrases, (char *)phrase);
    }
    g_autofree char *list = g_strjoinv(", ", (char **)phrases->pdata);
    if (negated && g_str_has_prefix(list, "no "))
        return g_strconcat("a ", list + strlen("no "), NULL);
    return g_strconcat(!negated ? "" : *list == '`' ? "no " : "anything but ", list, NULL);
}

START_TEST(the_manuals_table_is_current)
{
    g_autoptr(GString) table =
        g_string_new("| any of these | is refused with any of these | given |\n|---|---|---|\n");
    for (const exclusion *e = exclusions; e->cause; e++) {
        g_auto(GStrv) clauses = g_strsplit(e->when, " ", 0);
        for (size_t i = 0; i < MAX(g_strv_length(clauses), 3); i++) {
            g_autofree char *text = i < g_strv_length(clauses) ? describe(clauses[i]) : NULL;
            g_string_append_printf(table, "%s%s ", i < 3 ? "| " : "and ", text ? text : "");
        }
        g_string_append(table, "|\n");
    }
    const char *path = "docs/problems.md";
    g_autofree char *page = read_text(path),
                    *current =
                        replace_matches(page, "(?m)^\\| any of these .*\n(\\|.*\n)*", table->str);
    assert_contains(current, table->str);
    if (g_getenv("UPDATE_DOCS"))
        ck_assert(g_file_set_contents(path, current, -1, NULL));
    else
        ck_assert_msg(g_str_equal(page, current),
                      "%s is out of date; write it again with UPDATE_DOCS=1 make "
                      "build/tests/cli/test_combinations.run",
                      path);
}
END_TEST

void add_tests(TCase *tests)
{
    int refusals = 0, count = 0;
    while (exclusions[refusals].cause)
        refusals++;
    while (choices[count].word)
        count++;
    g_assert(count <= MOST_CHOICES);
    tcase_add_test(tests, the_manuals_table_is_current);
    tcase_add_test(tests, every_allowed_pair_runs);
    tcase_add_loop_test(tests, each_refusal_names_its_cause, 0, refusals);
    tcase_add_loop_test(tests, no_choice_is_ignored, 0, count);
    tcase_add_loop_test(tests, samplers_and_back_ends_agree, 0, G_N_ELEMENTS(models));
    tcase_add_loop_test(tests, two_ways_to_write_a_prior_agree, 0, G_N_ELEMENTS(twins));
}
