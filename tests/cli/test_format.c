/* The folders in format-1 were written by hibis, and later versions must open them: never make them
 * again. Only posterior.nc, which is not text and is not read back, was taken out. */
#include "cli/shipped.h"

static const struct {
    const char *name;
    const char *shown; /* A part of its report that comes from its numbers. */
} kept[] = {
    {"run", "0.114 (90% interval 0.00965 to 0.507)"},
    {"design", "from 0.751 to 0.406"},
    {"kernel", "0.5324, 0.2701"},
    {"sweep", "from 0.326 to 0.608"},
};

START_TEST(plot_opens_a_folder_of_format_1)
{
    g_autofree char *path = g_build_filename("tests/cli/format-1", kept[_i].name, NULL);
    copy_into_scratch(path, "old");
    const program_run run = run_hibis(0, "plot old --set output.plots=svg");
    ck_assert_msg(!strstr(run.err, "gnuplot"), "%s", run.err);
    g_auto(GStrv) figures = find_files(scratch_path("old/figures/*.svg"));
    ck_assert_uint_ge(g_strv_length(figures), 2);
    ck_assert_msg(strstr(scratch_text("old/report.html"), kept[_i].shown), "%s's report lacks %s",
                  kept[_i].name, kept[_i].shown);
    ck_assert(!strstr(scratch_text("old/report.html"), "(null)"));
}
END_TEST

void add_tests(TCase *tests)
{
    tcase_add_loop_test(tests, plot_opens_a_folder_of_format_1, 0, G_N_ELEMENTS(kept));
}
