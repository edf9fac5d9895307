#include "page/show.h"

#include "base/machine.h"
#include "io/input.h"
#include "page/sections.h"
#include "store/store.h"

static const hb_sections *const kinds[HB_RESULT_KINDS] = {[HB_OF_RUN] = &hb_run_sections,
                                                          [HB_OF_DESIGN] = &hb_design_sections,
                                                          [HB_OF_KERNEL] = &hb_kernel_sections};

char *hb_result_text(const hb_result *result)
{
    GString *text = g_string_new(NULL);
    kinds[result->kind]->headline(text, result);
    kinds[result->kind]->numbers(text, HB_TERMINAL, result);
    g_autofree char *whole = g_string_free(text, FALSE);
    return hb_label_printable(whole);
}

static hb_status write_page(hb_result *result, const hb_output *to, hb_folder *folder,
                            hb_error *err)
{
    const hb_sections *sections = kinds[result->kind];
    g_autoptr(GString) page = hb_page_begin(result);
    sections->opening(page, result);
    if (sections->numbers_first)
        sections->numbers(page, HB_PAGE, result);
    g_auto(hb_figures) figures = {.format = to->plots};
    sections->figures(result, &figures);
    hb_page_figures(page, result, &figures, to->threads);
    if (!sections->numbers_first)
        sections->numbers(page, HB_PAGE, result);
    HB_TRY(hb_page_end(page, result, &figures, folder, err));
    return to->interrupted ? to->interrupted(err) : HB_OK;
}

/* The page goes first, as it may add a warning. */
hb_status hb_result_write(hb_result *result, const hb_output *to, char **path, hb_error *err)
{
    g_autoptr(hb_folder) folder = NULL;
    HB_TRY(hb_folder_begin(to->dir, to->name, to->force, &folder, err));
    const double start = hb_seconds();
    if (!g_str_equal(to->plots, "none"))
        HB_TRY(write_page(result, to, folder, err));
    if (hb_json_at(result->facts, "seconds.output"))
        hb_fact_set(result, "seconds.output", json_real(hb_seconds() - start));
    for (guint i = 0; to->inputs && i < to->inputs->len; i++)
        HB_TRY(hb_input_save(to->inputs->pdata[i], folder, err));
    HB_TRY(hb_result_save(result, folder, to->threads, err));
    if (to->interrupted)
        HB_TRY(to->interrupted(err));
    HB_TRY(hb_folder_commit(folder, err));
    if (path)
        *path = g_strdup(hb_folder_path(folder));
    return HB_OK;
}

hb_status hb_result_redraw(hb_result *result, const hb_output *to, hb_error *err)
{
    g_autoptr(hb_folder) folder = NULL;
    HB_TRY(hb_folder_amend(to->dir, &folder, err));
    HB_TRY(write_page(result, to, folder, err));
    return hb_folder_commit(folder, err);
}
