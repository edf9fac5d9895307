/* Whatever is done to one value of a summary, its folder is refused or else can be shown. */
#include "cli/shipped.h"
#include "page/show.h"
#include "store/store.h"

static const struct {
    const char *folder;
    hb_result_kind kind;
} kept[] = {{"tests/cli/format-1/run", HB_OF_RUN},
            {"tests/cli/format-1/design", HB_OF_DESIGN},
            {"tests/cli/format-1/kernel", HB_OF_KERNEL}};

typedef struct {
    const char *path;
    json_t *summary;
    int shown, refused;
} trial;

static void try_summary(trial *t)
{
    ck_assert_int_eq(json_dump_file(t->summary, t->path, 0), 0);
    hb_error err;
    g_autoptr(hb_result) result = NULL;
    const hb_status status = hb_result_load(scratch_path("old"), &result, &err);
    if (status != HB_OK) {
        ck_assert_int_eq(status, HB_BAD_INPUT);
        t->refused++;
        return;
    }
    g_autofree char *text = hb_result_text(result);
    ck_assert_ptr_null(strstr(text, "(null)"));
    assert_ok(hb_result_redraw(result, &(hb_output){scratch_path("old"), .plots = "svg", 1}, &err));
    t->shown++;
}

static void damage(trial *t, json_t *object)
{
    g_autoptr(json_t) others =
        json_pack("[n i i I s [] [i] b]", 0, 2, (json_int_t)1 << 62, "", 1, 1);
    const char *key;
    json_t *value;
    json_object_foreach (object, key, value) {
        json_incref(value);
        for (size_t i = 0; i < json_array_size(others) && !json_is_real(value); i++) {
            json_object_set(object, key, json_array_get(others, i));
            try_summary(t);
        }
        json_object_set_new(object, key, value);
        damage(t, value);
    }
}

START_TEST(a_damaged_summary_is_refused_or_does_no_harm)
{
    copy_into_scratch(kept[_i].folder, "old");
    g_setenv("PATH", scratch_path(""), TRUE); /* Figures are composed, but not drawn. */
    g_autofree char *path =
        g_build_filename(scratch_path("old"), hb_result_marker(kept[_i].kind), NULL);
    g_autoptr(json_t) summary = json_load_file(path, 0, NULL);
    trial t = {path, summary, 0, 0};
    try_summary(&t);
    ck_assert_int_eq(t.shown, 1);
    damage(&t, summary);
    ck_assert(t.shown > 20 && t.refused > 50);
}
END_TEST

void add_tests(TCase *tests)
{
    tcase_add_loop_test(tests, a_damaged_summary_is_refused_or_does_no_harm, 0, G_N_ELEMENTS(kept));
}
