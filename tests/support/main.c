#include <ftw.h>
#include <stdio.h>

#include "base/libraries.h"
#include "support/test.h"

static char *scratch_root;
static char *scratch;
static GPtrArray *scratch_paths;

const char *scratch_path(const char *name)
{
    char *path = g_build_filename(scratch, name, NULL);
    g_ptr_array_add(scratch_paths, path);
    return path;
}

const char *scratch_file(const char *name, const char *text)
{
    const char *path = scratch_path(name);
    remove(path);
    ck_assert(g_file_set_contents_full(path, text, -1, G_FILE_SET_CONTENTS_NONE, 0644, NULL));
    return path;
}

static void open_scratch(void)
{
    scratch = g_mkdtemp(g_build_filename(scratch_root, "XXXXXX", NULL));
    scratch_paths = g_ptr_array_new_with_free_func(g_free);
}

static void close_scratch(void)
{
    g_free(scratch);
    g_ptr_array_unref(scratch_paths);
}

static int remove_entry(const char *path, G_GNUC_UNUSED const struct stat *status,
                        G_GNUC_UNUSED int type, G_GNUC_UNUSED struct FTW *walk)
{
    return remove(path);
}

int main(G_GNUC_UNUSED int argc, char **argv)
{
    hb_libraries_enter(1);
    scratch_root = g_dir_make_tmp("hibis-test-XXXXXX", NULL);
    TCase *tests = tcase_create("all");
    tcase_set_timeout(tests, 300);
    tcase_add_checked_fixture(tests, open_scratch, close_scratch);
    add_tests(tests);
    Suite *suite = suite_create(argv[0]);
    suite_add_tcase(suite, tests);
    SRunner *runner = srunner_create(suite);
    srunner_run_all(runner, CK_ENV);
    const int failed = srunner_ntests_failed(runner);
    srunner_free(runner);
    nftw(scratch_root, remove_entry, 16, FTW_DEPTH | FTW_PHYS);
    g_free(scratch_root);
    return failed > 0;
}
