/* Random valid configs, through the command alone. Each must run; its figures must be drawn again
 * from its folder; and every back end must report the same numbers.
 *
 * CASES says how many, SEED the first one's seed, and FIGURES how often they are drawn: one case in
 * so many. A failure names its seed, which CASES=1 repeats; KEEP then names a new folder for its
 * files. */
#include "cli/shipped.h"
#include "support/cases.h"
#include "support/outcome.h"

enum { CASES = SANITIZED ? 12 : 40 };

#define NO_FIGURES " --set output.plots=none"

static guint32 from_environment(const char *name, guint32 otherwise)
{
    return g_getenv(name) ? g_ascii_strtoull(g_getenv(name), NULL, 10) : otherwise;
}

static void check_figures(const char *label, const program_run *run)
{
    ck_assert_msg(!matches(run->err, "warning: .*(figure|gnuplot)"), "%s: %s", label, run->err);
    copy_into_scratch(scratch_path("out"), "copy");
    g_autofree char *pattern =
        g_build_filename(scratch_path("copy"), "{figures/*,report.html}", NULL);
    g_auto(GStrv) drawn = find_files(pattern);
    ck_assert_uint_gt(g_strv_length(drawn), 1);
    for (char **path = drawn; *path; path++)
        ck_assert_int_eq(remove(*path), 0);
    program_run again = {0};
    start_hibis(&again, "plot copy --threads 1");
    finish_hibis(&again);
    ck_assert_msg(again.status == 0, "%s: plot gave %d: %s", label, again.status, again.err);
    assert_same_results("out/figures", "copy/figures");
}

/* The exact sampler on each back end that applies, beside the case's own run. Its chains, if it has
 * any, must be right unless either warns. */
static void check_back_ends(const char *label, test_case c, const outcome *own)
{
    static const char *const backends[] = {"dense", "spectral", "sparse"};
    g_autoptr(outcome) first = NULL;
    for (size_t i = 0; i < G_N_ELEMENTS(backends); i++) {
        choose(&c, "exact");
        choose(&c, backends[i]);
        if (is_excluded(&c, NULL))
            continue;
        const bool done = isinf(effective_draws(own)) &&
                          g_str_equal(json_string_value(member_at(own, "backend")), backends[i]);
        if (!done) {
            write_case_files(&c);
            run_case(&c, "other", "--set sampler.chains=2 --set sampler.draws=1000" NO_FIGURES);
        }
        g_autoptr(outcome) other = read_outcome(done ? "out" : "other");
        if (first)
            assert_agree(label, first, other);
        else
            first = g_steal_pointer(&other);
    }
    if (first && isfinite(effective_draws(own)) && !remarks(own, "warnings", "the chains") &&
        !remarks(first, "warnings", "may be off"))
        assert_agree(label, first, own);
}

START_TEST(a_valid_config_runs_is_drawn_again_and_back_ends_agree)
{
    const guint32 seed = from_environment("SEED", 1) + _i;
    g_autoptr(GRand) random = g_rand_new_with_seed(seed);
    test_case c = {0};
    choose(&c, seed % 7 == 0 ? "design" : seed % 17 == 0 ? "examine" : "run");
    if (seed % 8 == 1 && holds(&c, "run")) /* Scattered data are the commonest use. */
        choose(&c, "around precision any_sign known usual_scales white");
    ck_assert(complete_case(&c, NULL, 0.25, random));
    g_autofree char *label = g_strdup_printf("SEED=%u (%s)", seed, case_label(&c));
    write_case_files(&c);
    if (g_getenv("KEEP"))
        ck_assert(g_spawn_sync(
            NULL, (char *[]){"cp", "-R", (char *)scratch_path(""), getenv("KEEP"), NULL}, NULL,
            G_SPAWN_SEARCH_PATH, NULL, NULL, NULL, NULL, NULL, NULL));

    const bool figures = seed % from_environment("FIGURES", 4) == 0;
    const int draws = holds(&c, "edges|nonnegative|three") ? 50 : 1000;
    g_autofree char *options =
        g_strdup_printf("--set sampler.chains=2 --set sampler.draws=%d --set sampler.burn_in=%d "
                        "--set output.plots=%s # SEED=%u",
                        draws, draws / 4, figures ? "svg" : "none", seed);
    const program_run run = run_case(&c, "out", options);
    if (figures)
        check_figures(label, &run);
    if (!holds(&c, "run"))
        return;
    g_autoptr(outcome) own = read_outcome("out");
    assert_sound(label, own);
    check_back_ends(label, c, own);
}
END_TEST

void add_tests(TCase *tests)
{
    tcase_add_loop_test(tests, a_valid_config_runs_is_drawn_again_and_back_ends_agree, 0,
                        (int)from_environment("CASES", CASES));
}
