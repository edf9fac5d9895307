/* Every example runs as it is shipped, but briefly. */
#include "cli/shipped.h"

#define EXAMPLES "configs/*.cfg"

/* Its command is run, unless its comments name only another. */
START_TEST(each_example_runs)
{
    g_autofree char *path = g_canonicalize_filename(nth_file(EXAMPLES, _i), NULL),
                    *text = read_text(path);
    const char *command = strstr(text, "hibis run")      ? "run"
                          : strstr(text, "hibis kernel") ? "kernel"
                          : strstr(text, "hibis design") ? "design"
                                                         : "run";
    if (SANITIZED) /* They see the same work, on smaller problems, in the other tests. */
        command = "check";
    g_autofree char *arguments =
        g_strdup_printf("%s '%s' --out out --set output.plots=none --set sampler.chains=1 --set "
                        "sampler.draws=8 --set sampler.burn_in=2",
                        command, path);
    const program_run run = run_hibis(0, arguments);
    ck_assert_msg(!matches(run.err, "not used: (.*, )?(?!sampler.(chains|draws|burn_in|ess))\\w"),
                  "%s: %s", path, run.err);
}
END_TEST

void add_tests(TCase *tests)
{
    add_test_of_each(tests, each_example_runs, EXAMPLES);
}
