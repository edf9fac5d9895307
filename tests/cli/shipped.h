/* What the tests of the examples, the docs and the kept folders share. */
#pragma once

#include <glob.h>
#include <stdio.h>
#include <unistd.h>

#include "support/program.h"

static inline char *read_text(const char *path)
{
    char *text = NULL;
    ck_assert_msg(g_file_get_contents(path, &text, NULL, NULL), "cannot read %s", path);
    return text;
}

static inline bool matches(const char *text, const char *pattern)
{
    return g_regex_match_simple(pattern, text, 0, 0);
}

static inline char *replace_matches(const char *text, const char *pattern, const char *replacement)
{
    g_autoptr(GRegex) regex = g_regex_new(pattern, 0, 0, NULL);
    return g_regex_replace(regex, text, -1, 0, replacement, 0, NULL);
}

/* The paths that fit a shell pattern, in order. */
static inline GStrv find_files(const char *pattern)
{
    glob_t found = {0};
    if (glob(pattern, GLOB_BRACE, NULL, &found) != 0)
        g_error("no file is named %s", pattern);
    GStrv paths = g_strdupv(found.gl_pathv);
    globfree(&found);
    return paths;
}

/* Adds a test that runs once for each file that fits; its _i is the file's place among them. */
static inline void add_test_of_each(TCase *tests, const TTest *test, const char *pattern)
{
    g_auto(GStrv) paths = find_files(pattern);
    tcase_add_loop_test(tests, test, 0, (int)g_strv_length(paths));
}

static inline const char *nth_file(const char *pattern, int n)
{
    g_auto(GStrv) paths = find_files(pattern);
    return g_intern_string(paths[n]);
}

static inline void copy_into_scratch(const char *path, const char *name)
{
    const char *words[] = {"cp", "-R", path, scratch_path(name), NULL};
    int status;
    ck_assert(g_spawn_sync(NULL, (char **)words, NULL, G_SPAWN_SEARCH_PATH, NULL, NULL, NULL, NULL,
                           &status, NULL) &&
              status == 0);
}
