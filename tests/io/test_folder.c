#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <stdio.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

#include "io/folder.h"
#include "support/test.h"

static hb_error err;

/* The program's calls of these three come here, to act as a file system like NFS, to be killed at a
 * chosen step, and to be recorded. */
static bool can_exchange = true;
static int renames_to_live = -1;
static char steps[4096]; /* The last part of each path that was synced or renamed to. */

static void record(const char *verb, const char *path)
{
    g_autofree char *name = g_path_get_basename(path);
    g_autofree char *step = g_strdup_printf("%s %s; ", verb, name);
    g_strlcat(steps, step, sizeof steps);
}

int fsync(int file) // NOLINT
{
    g_autofree char *link = g_strdup_printf("/proc/self/fd/%d", file);
    g_autofree char *path = g_file_read_link(link, NULL);
    record("sync", path);
    return 0;
}

int renameat2(int from_dir, const char *from, int to_dir, const char *to, unsigned flags) // NOLINT
{
    if (renames_to_live-- == 0)
        raise(SIGKILL);
    record("rename", to);
    errno = EINVAL;
    return flags && !can_exchange ? -1 : syscall(SYS_renameat2, from_dir, from, to_dir, to, flags);
}

int rename(const char *from, const char *to) // NOLINT
{
    return renameat2(AT_FDCWD, from, AT_FDCWD, to, 0);
}

static void enter_scratch(void)
{
    ck_assert_int_eq(chdir(scratch_path(".")), 0);
}

static void put(const char *name, const char *text)
{
    g_autofree char *parent = g_path_get_dirname(scratch_path(name));
    g_mkdir_with_parents(parent, 0777);
    scratch_file(name, text);
}

static bool holds(const char *path, const char *text)
{
    g_autofree char *found = NULL;
    return g_file_get_contents(path, &found, NULL, NULL) && g_str_equal(found, text);
}

static bool absent(const char *path)
{
    return access(path, F_OK) != 0;
}

static int entries(const char *path)
{
    g_autoptr(GDir) dir = g_dir_open(path, 0, NULL);
    int count = 0;
    while (g_dir_read_name(dir))
        count++;
    return count;
}

/* Each file holds `text`, and one figure is named after it. */
static hb_folder *fill(hb_folder *folder, const char *text, bool numbers)
{
    g_autofree char *figure = g_strdup_printf("figures/%s.png", text);
    assert_ok(hb_folder_write(folder, figure, text, strlen(text), &err));
    assert_ok(hb_folder_write(folder, "report.html", text, strlen(text), &err));
    if (numbers) {
        assert_ok(hb_folder_write(folder, "data.csv", text, strlen(text), &err));
        assert_ok(hb_folder_write_marker(folder, "summary.json", text, strlen(text), &err));
    }
    return folder;
}

static hb_folder *staged(const char *out, bool force, const char *text)
{
    hb_folder *folder;
    assert_ok(hb_folder_check(out, "rain", force, &err));
    assert_ok(hb_folder_begin(out, "rain", force, &folder, &err));
    return fill(folder, text, true);
}

static void run(const char *out, bool force, const char *text)
{
    g_autoptr(hb_folder) folder = staged(out, force, text);
    assert_ok(hb_folder_commit(folder, &err));
}

static hb_status redraw(const char *dir, const char *text)
{
    g_autoptr(hb_folder) folder = NULL;
    HB_TRY(hb_folder_amend(dir, &folder, &err));
    return hb_folder_commit(fill(folder, text, false), &err);
}

static bool is_result(const char *dir, const char *text)
{
    g_autofree char *figure = g_strdup_printf("figures/%s.png", text);
    const char *const names[] = {"summary.json", "data.csv", "report.html", figure};
    for (size_t i = 0; i < G_N_ELEMENTS(names); i++) {
        g_autofree char *path = g_build_filename(dir, names[i], NULL);
        if (!holds(path, text))
            return false;
    }
    return true;
}

static void assert_refused(const char *out, bool force, const char *cause)
{
    ck_assert_int_eq(hb_folder_check(out, "rain", force, &err), HB_BAD_INPUT);
    assert_contains(err.cause, cause);
}

START_TEST(nothing_shows_before_the_commit_or_stays_without_one)
{
    assert_ok(hb_folder_check(NULL, "rain", false, &err));
    assert_ok(hb_folder_check("a/b/c", "rain", false, &err));
    ck_assert_int_eq(entries("."), 0);
    hb_folder *folder = staged("out", false, "one");
    g_autofree char *marker = g_build_filename(hb_folder_staging(folder), "summary.json", NULL);
    ck_assert(absent("out") && absent(marker));
    hb_folder_free(folder);
    ck_assert_int_eq(entries("."), 0);
}
END_TEST

START_TEST(racing_runs_take_different_free_names)
{
    g_autoptr(hb_folder) slow = staged(NULL, false, "slow");
    run(NULL, false, "quick");
    put("results/rain-2", "a file");
    assert_ok(hb_folder_commit(slow, &err));
    ck_assert_str_eq(hb_folder_path(slow), "results/rain-3");
    ck_assert(is_result("results/rain", "quick") && is_result("results/rain-3", "slow"));
    ck_assert_int_eq(entries("results"), 3);
}
END_TEST

START_TEST(the_loser_of_a_race_for_one_folder_keeps_its_result)
{
    g_autoptr(hb_folder) slow = staged("out", false, "slow");
    run("out", false, "quick");
    ck_assert_int_eq(hb_folder_commit(slow, &err), HB_BAD_INPUT);
    assert_contains(err.hint, "out-2");
    ck_assert(is_result("out", "quick") && is_result("out-2", "slow"));
}
END_TEST

START_TEST(forced_runs_at_once_leave_one_whole_result)
{
    enum { RUNS = 4 };
    can_exchange = _i;
    const char *const texts[RUNS] = {"a", "b", "c", "d"};
    hb_folder *folders[RUNS];
    for (int i = 0; i < RUNS; i++)
        folders[i] = staged("out", true, texts[i]);
    for (int i = 0; i < RUNS; i++)
        if (fork() == 0)
            _exit(hb_folder_commit(folders[i], &err));
    int whole = 0;
    for (int status; wait(&status) > 0;)
        ck_assert_int_eq(status, 0);
    for (int i = 0; i < RUNS; i++) {
        whole += is_result("out", texts[i]);
        hb_folder_free(folders[i]);
    }
    ck_assert_int_eq(whole, 1);
    ck_assert_int_eq(entries("out/figures"), 1);
}
END_TEST

START_TEST(any_spelling_of_a_folder_works)
{
    can_exchange = _i;
    ck_assert(mkdir("private", 0700) == 0 && mkdir("real", 0777) == 0);
    ck_assert_int_eq(symlink("real", "link"), 0);
    const char *const spellings[] = {"new/", "dot/./", "a/b/c", "private", "link", "real/../up"};
    for (size_t i = 0; i < G_N_ELEMENTS(spellings); i++) {
        run(spellings[i], false, "one");
        run(spellings[i], true, "two");
        ck_assert(is_result(spellings[i], "two"));
        ck_assert_int_eq(entries(spellings[i]), 5);
    }
    struct stat status;
    ck_assert(stat("private", &status) == 0 && (status.st_mode & 0777) == 0700);
    ck_assert(g_file_test("link", G_FILE_TEST_IS_SYMLINK));
    ck_assert_int_eq(entries("."), 7);
}
END_TEST

START_TEST(the_current_folder_stays_current)
{
    run(".", false, "one");
    run(".", true, "two");
    ck_assert(is_result(".", "two") && is_result(scratch_path("."), "two"));
    ck_assert_int_eq(entries("."), 5);
}
END_TEST

START_TEST(unusable_places_are_refused_at_once)
{
    run("out", false, "one");
    put("mine/data.csv", "mine");
    ck_assert_int_eq(symlink("nowhere", "dangling"), 0);
    assert_refused("out", false, "already holds a result");
    assert_contains(err.hint, "--force");
    assert_refused("mine", false, "not empty");
    assert_refused("mine", true, "no hibis result");
    assert_refused("mine/data.csv", true, "is a file");
    assert_refused("mine/data.csv/out", true, "Not a directory");
    assert_refused("dangling", true, "link");
    assert_refused("", true, "empty");
    put("results", "a file");
    assert_refused(NULL, false, "cannot make a folder in \"results\"");
}
END_TEST

START_TEST(force_spares_the_users_files)
{
    can_exchange = _i % 2;
    const bool with_folder = _i / 2;
    run("out", false, "one");
    put("out/notes.txt", "mine");
    put("out/figures/mine.png", "mine");
    put("elsewhere/file", "mine");
    ck_assert_int_eq(symlink("../elsewhere", "out/link"), 0);
    if (with_folder)
        put("out/paper/draft.tex", "mine");
    run("out", true, "two");
    run("out", true, "three");
    ck_assert(is_result("out", "three"));
    ck_assert(holds("out/notes.txt", "mine") && holds("out/figures/mine.png", "mine"));
    ck_assert(holds("out/link/file", "mine"));
    ck_assert(holds("out/paper/draft.tex", "mine") == with_folder);
    ck_assert_int_eq(entries("out/figures"), 2);
    ck_assert_int_eq(entries("."), 2);
}
END_TEST

START_TEST(a_users_file_under_one_of_our_names_stops_force)
{
    run("edited", false, "one");
    put("edited/data.csv", "own");
    assert_refused("edited", true, "changed since");
    ck_assert_str_eq(err.where, "edited/data.csv");

    run("out", false, "one");
    put("out/figures/two.png", "mine");
    g_autoptr(hb_folder) folder = staged("out", true, "two");
    ck_assert_int_eq(hb_folder_commit(folder, &err), HB_BAD_INPUT);
    ck_assert_str_eq(err.where, "out/figures/two.png");
    ck_assert(holds("out/figures/two.png", "mine"));
    ck_assert(is_result("out", "one") && is_result("out-2", "two"));
}
END_TEST

START_TEST(amending_replaces_only_our_drawings)
{
    run("out", false, "one");
    put("out/figures/mine.png", "mine");
    assert_ok(redraw("out", "two"));
    assert_ok(redraw("out", "two"));
    ck_assert(holds("out/figures/two.png", "two") && holds("out/report.html", "two"));
    ck_assert(holds("out/summary.json", "one") && holds("out/data.csv", "one"));
    ck_assert(absent("out/figures/one.png"));
    ck_assert_int_eq(redraw("out", "mine"), HB_BAD_INPUT);
    ck_assert_int_eq(redraw("missing", "two"), HB_BAD_INPUT);
    ck_assert_int_eq(entries("out"), 5);
    run("out", true, "three");
    ck_assert(absent("out/figures/two.png") && holds("out/figures/mine.png", "mine"));
}
END_TEST

/* As a sweep does: it grows in a subfolder, and then replaces the earlier result. */
static void run_nested(const char *inner, const char *text)
{
    g_autoptr(hb_folder) outer = staged("sweep/next", true, text);
    hb_folder_expect(outer, inner);
    assert_ok(hb_folder_commit(outer, &err));
    g_autofree char *out = g_build_filename("sweep/next", inner, NULL);
    run(out, false, text);
    assert_ok(hb_folder_promote("sweep", "next", &err));
}

START_TEST(nested_results_go_with_the_outer_one)
{
    can_exchange = _i;
    run("sweep", false, "earlier");
    run_nested("größe 1", "one");
    assert_ok(redraw("sweep/größe 1", "redrawn"));
    run("sweep/mine", false, "mine");
    run_nested("b", "two");
    ck_assert(absent("sweep/größe 1") && is_result("sweep/b", "two"));
    put("sweep/b/notes.txt", "mine");
    run_nested("b", "three");
    ck_assert(is_result("sweep/b", "three") && is_result("sweep/mine", "mine"));
    ck_assert(holds("sweep/b/notes.txt", "mine"));
}
END_TEST

START_TEST(a_kill_at_any_step_leaves_no_mixture_that_looks_complete)
{
    can_exchange = _i;
    for (int step = 0, status = 1; status != 0; step++) {
        run("out", true, "old");
        ck_assert_int_eq(entries("."), 1);
        ck_assert_int_eq(entries("out/figures"), 1);
        if (step == 0)
            put("out/notes.txt", "mine");
        if (fork() == 0) {
            renames_to_live = step;
            run("out", true, "new");
            _exit(0);
        }
        wait(&status);
        ck_assert(status == 0 || WTERMSIG(status) == SIGKILL);
        ck_assert(is_result("out", "old") || is_result("out", "new") ||
                  (!can_exchange && absent("out/summary.json")));
        ck_assert(holds("out/notes.txt", "mine"));
    }
}
END_TEST

START_TEST(force_refills_a_folder_that_a_kill_emptied)
{
    run("out", false, "old");
    put("out/notes.txt", "mine");
    const char *const names[] = {"out/summary.json", "out/data.csv", "out/report.html",
                                 "out/figures/old.png"};
    for (size_t i = 0; i < G_N_ELEMENTS(names); i++)
        ck_assert_int_eq(unlink(names[i]), 0);
    ck_assert_int_eq(hb_folder_check("out", "rain", false, &err), HB_BAD_INPUT);
    run("out", true, "new");
    ck_assert(is_result("out", "new") && holds("out/notes.txt", "mine"));
}
END_TEST

START_TEST(a_kill_while_promoting_leaves_the_new_result_whole)
{
    can_exchange = _i;
    for (int step = 0, status = 1; status != 0; step++) {
        run("out", true, "old");
        run("out/next", true, "new");
        if (fork() == 0) {
            renames_to_live = step;
            _exit(hb_folder_promote("out", "next", &err));
        }
        wait(&status);
        ck_assert(status == 0 || WTERMSIG(status) == SIGKILL);
        ck_assert(!can_exchange || is_result("out", "old") || is_result("out", "new"));
        if (!absent("out/next")) {
            ck_assert(is_result("out/next", "new"));
            assert_ok(hb_folder_promote("out", "next", &err));
        }
        ck_assert(is_result("out", "new") && absent("out/next"));
    }
    run("out/later", true, "newest");
    put("out/later/notes.txt", "mine");
    assert_ok(hb_folder_promote("out", "later", &err));
    ck_assert(is_result("out", "newest") && holds("out/later/notes.txt", "mine"));
}
END_TEST

START_TEST(a_failed_write_names_the_file_and_spares_the_earlier_result)
{
    run("out", false, "one");
    hb_folder *folder = staged("out", true, "two");
    static const char bytes[1 << 20];
    signal(SIGXFSZ, SIG_IGN);
    ck_assert_int_eq(setrlimit(RLIMIT_FSIZE, &(struct rlimit){1 << 19, 1 << 19}), 0);
    ck_assert_int_eq(hb_folder_write(folder, "draws.csv", bytes, sizeof bytes, &err), HB_FAILED);
    ck_assert_str_eq(err.where, "out/draws.csv");
    assert_contains(err.cause, "File too large");
    hb_folder_free(folder);
    ck_assert(is_result("out", "one"));
    ck_assert_int_eq(entries("."), 1);
}
END_TEST

START_TEST(force_syncs_all_that_is_new_before_it_replaces_and_the_place_after)
{
    can_exchange = _i;
    run("home/out", false, "one");
    ck_assert_ptr_null(strstr(steps, "sync"));
    *steps = '\0';
    run("home/out", true, "two");
    g_autofree char *before = g_strndup(steps, strstr(steps, "rename out; ") - steps);
    const char *const synced[] = {"sync two.png", "sync figures", "sync summary.json",
                                  "sync .hibis-files", "sync .hibis-partial-"};
    for (size_t i = 0; i < G_N_ELEMENTS(synced); i++)
        assert_contains(before, synced[i]);
    const char *last = can_exchange ? "rename out; sync home; "
                                    : "sync .hibis-files; rename .hibis-files; sync out; ";
    ck_assert_msg(g_str_has_suffix(steps, last), "%s", steps);
}
END_TEST

void add_tests(TCase *tests)
{
    tcase_add_checked_fixture(tests, enter_scratch, NULL);
    tcase_add_test(tests, nothing_shows_before_the_commit_or_stays_without_one);
    tcase_add_test(tests, racing_runs_take_different_free_names);
    tcase_add_test(tests, the_loser_of_a_race_for_one_folder_keeps_its_result);
    tcase_add_loop_test(tests, forced_runs_at_once_leave_one_whole_result, 0, 2);
    tcase_add_loop_test(tests, any_spelling_of_a_folder_works, 0, 2);
    tcase_add_test(tests, the_current_folder_stays_current);
    tcase_add_test(tests, unusable_places_are_refused_at_once);
    tcase_add_loop_test(tests, force_spares_the_users_files, 0, 4);
    tcase_add_test(tests, a_users_file_under_one_of_our_names_stops_force);
    tcase_add_test(tests, amending_replaces_only_our_drawings);
    tcase_add_loop_test(tests, nested_results_go_with_the_outer_one, 0, 2);
    tcase_add_loop_test(tests, a_kill_at_any_step_leaves_no_mixture_that_looks_complete, 0, 2);
    tcase_add_test(tests, force_refills_a_folder_that_a_kill_emptied);
    tcase_add_loop_test(tests, a_kill_while_promoting_leaves_the_new_result_whole, 0, 2);
    tcase_add_test(tests, a_failed_write_names_the_file_and_spares_the_earlier_result);
    tcase_add_loop_test(tests, force_syncs_all_that_is_new_before_it_replaces_and_the_place_after,
                        0, 2);
}
