/* Follows each page of the manual as a reader would, from a folder that stands in for a checkout.
 *
 *   ```sh      is run. make only plans its work (make -n); what needs root or installs a package
 *              is only parsed.
 *   ```cfg     is loaded, and given to hibis check if its data are at hand. One that starts with
 *              "# NAME.cfg" is saved under that name.
 *   ```r       is run if RSCRIPT names the program, and ```python if PYTHON does.
 *
 * In sentences, `make TARGET` and a `hibis` command on one of the checkout's files are run too. */
#include <sys/stat.h>

#include "cli/shipped.h"
#include "config/config.h"

#define PAGES "{README.md,docs/*.md}"
#define FENCED "(?ms)^ *```(\\w*)\n(.*?)^ *```$"
#define INLINE_COMMAND                                 \
    "`(make [a-z-]+(?: [^`]*)?|(?:build/)?hibis \\w+ " \
    "(?:configs|experiments)/[^`A-Z]*\\.cfg[^`]*)`"

/* Sanitizers see the same commands, on smaller problems, in the other tests. */
#define SHELL (SANITIZED ? "sh -n" : "sh -e")

/* It also fails if no makefile knows a variable that is set. */
static const char planning_make[] = "#!/bin/sh -e\n"
                                    "cd \"$CHECKOUT\"\n"
                                    "for word; do case $word in [A-Z]*=*)\n"
                                    "    grep -qw \"${word%%=*}\" Makefile */*.mk */*/*.mk || { "
                                    "echo \"unused: $word\" >&2; exit 1; }\n"
                                    "esac; done\n"
                                    "PATH=${PATH#*:} MAKEFLAGS= exec make -n \"$@\" >/dev/null\n";

static void link_into_scratch(const char *target, const char *name)
{
    g_autofree char *absolute = g_canonicalize_filename(target, NULL);
    ck_assert_int_eq(symlink(absolute, scratch_path(name)), 0);
}

static void stand_in_for_checkout(void)
{
    g_autofree char *checkout = g_get_current_dir(),
                    *path = g_strconcat(scratch_path("build"), ":", g_getenv("PATH"), NULL);
    mkdir(scratch_path("build"), 0755);
    link_into_scratch(g_getenv("HIBIS"), "build/hibis");
    copy_into_scratch("configs", "configs");
    copy_into_scratch("configs/data", "data");
    copy_into_scratch("examples", "examples");
    copy_into_scratch("experiments", "experiments");
    chmod(scratch_file("build/make", planning_make), 0755);
    g_setenv("CHECKOUT", checkout, TRUE);
    g_setenv("PATH", path, TRUE);
}

static void interpret(const char *where, const char *interpreter, const char *code)
{
    scratch_file(".block", code);
    g_autofree char *before = g_strdup_printf("exec %s .block #", interpreter);
    program_run run = {.before = before};
    start_hibis(&run, "");
    finish_hibis(&run);
    ck_assert_msg(run.status == 0, "%s gave status %d: %.2000s", where, run.status, run.err);
}

/* The shell's ":" parses a command and does nothing. Open MPI is optional. */
static void run_commands(const char *where, const char *commands)
{
    g_autofree char *mpirun = g_find_program_in_path("mpirun");
    g_autofree char *made = replace_matches(commands, "(?m)^ *(sudo )?(\\./)?make\\b", "make");
    g_autofree char *plain =
        replace_matches(made, "(?m)^ *(?!make )(?=sudo |\\S+ (-m pip )?(install|create) )", ": ");
    g_autofree char *script = g_strconcat(mpirun ? "" : "mpirun() { :; }; ", plain, NULL);
    interpret(where, SHELL, script);
}

static void load_config(const char *where, const char *text)
{
    g_autofree char *name = replace_matches(text, "(?s)^(?:# (\\S+\\.cfg)\n)?.*", "\\1");
    const char *path = scratch_file(*name ? name : "unnamed.cfg", text);
    g_autoptr(hb_config) config = NULL;
    hb_error err;
    ck_assert_msg(hb_config_load(path, NULL, &config, &err) == HB_OK, "%s: %s", where, err.cause);
    const char *file = hb_config_text(config, "data.file");
    if (file ? access(file, R_OK) == 0 : hb_config_has(config, "data.truth")) {
        g_autofree char *check = g_strdup_printf("hibis check '%s'", path);
        run_commands(where, check);
    }
}

static void follow_block(const char *where, const char *language, const char *code)
{
    ck_assert_msg(*language, "%s: say what this block is: sh, cfg, text, ...", where);
    const char *interpreter = g_str_equal(language, "r")        ? g_getenv("RSCRIPT")
                              : g_str_equal(language, "python") ? g_getenv("PYTHON")
                                                                : NULL;
    if (g_str_equal(language, "sh"))
        run_commands(where, code);
    else if (g_str_equal(language, "cfg"))
        load_config(where, code);
    else if (interpreter && !SANITIZED)
        interpret(where, interpreter, code);
}

/* Calls `visit` with "PAGE:LINE" and the first two groups of each match. */
static void for_each_match(const char *page, const char *pattern,
                           void (*visit)(const char *, const char *, const char *))
{
    g_autofree char *text = read_text(page);
    g_autoptr(GRegex) regex = g_regex_new(pattern, 0, 0, NULL);
    g_autoptr(GMatchInfo) match = NULL;
    for (g_regex_match(regex, text, 0, &match); g_match_info_matches(match);
         g_match_info_next(match, NULL)) {
        int start = 0, line = 1;
        g_match_info_fetch_pos(match, 0, &start, NULL);
        for (int i = 0; i < start; i++)
            line += text[i] == '\n';
        g_autofree char *where = g_strdup_printf("%s:%d", page, line),
                        *first = g_match_info_fetch(match, 1),
                        *second = g_match_info_fetch(match, 2);
        visit(where, first, second);
    }
}

static void follow_sentence(const char *where, const char *command,
                            G_GNUC_UNUSED const char *nothing)
{
    g_autofree char *line = replace_matches(command, "\\s+", " ");
    run_commands(where, line);
}

START_TEST(commands_run_and_configs_load)
{
    stand_in_for_checkout();
    for_each_match(nth_file(PAGES, _i), FENCED, follow_block);
    for_each_match(nth_file(PAGES, _i), INLINE_COMMAND, follow_sentence);
}
END_TEST

/* An anchor is a heading in lower case, without punctuation, and with hyphens for spaces. */
static bool has_anchor(const char *page, const char *anchor)
{
    g_autofree char *text = read_text(page), *prose = replace_matches(text, FENCED, ""),
                    *lower = g_utf8_strdown(prose, -1),
                    *words = replace_matches(lower, "[^\\w\\s#-]", ""),
                    *joined = replace_matches(words, " ", "-"),
                    *heading = g_strconcat("(?m)^#+-\\Q", anchor, "\\E$", NULL);
    return matches(joined, heading);
}

static void follow_link(const char *where, const char *target, const char *anchor)
{
    g_autofree char *page = replace_matches(where, ":\\d+$", ""),
                    *folder = g_path_get_dirname(page),
                    *path = *target ? g_build_filename(folder, target, NULL) : g_strdup(page);
    ck_assert_msg(access(path, R_OK) == 0, "%s: there is no %s", where, path);
    ck_assert_msg(!*anchor || has_anchor(path, anchor), "%s: %s has no #%s", where, path, anchor);
}

START_TEST(relative_links_resolve)
{
    for_each_match(nth_file(PAGES, _i), "\\]\\(([^)#:\\s]*)#?([^):\\s]*)\\)", follow_link);
}
END_TEST

void add_tests(TCase *tests)
{
    add_test_of_each(tests, commands_run_and_configs_load, PAGES);
    add_test_of_each(tests, relative_links_resolve, PAGES);
}
