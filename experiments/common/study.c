#include "common/study.h"

#include <errno.h>
#include <stdlib.h>

#include "cli/terminal.h"
#include "plot/gnuplot.h"
#include "store/store.h"

void hb_study_require(hb_status status, const hb_error *err)
{
    if (status == HB_OK)
        return;
    hb_print_error(err);
    exit(status);
}

hb_result *hb_study_case(const char *dir, const char *sweep, int points, const char *name)
{
    g_autofree char *path = g_strdup_printf("%s/%s/points-%d_%s", dir, sweep, points, name);
    hb_result *result = NULL;
    hb_error err;
    hb_study_require(hb_result_load(path, &result, &err), &err);
    return result;
}

static hb_status write_figures(const char *dir, hb_figures *figures, hb_error *err)
{
    HB_TRY(hb_gnuplot_draw(figures, 1, err));
    if (g_mkdir_with_parents(dir, 0777) != 0)
        return hb_fail(err, (hb_place){dir, 0}, "%s", g_strerror(errno));
    for (size_t i = 0; i < figures->count; i++) {
        const hb_figure *figure = figures->items[i];
        g_autofree char *path = g_strdup_printf("%s/%s.%s", dir, figure->name, figures->format);
        g_autoptr(GError) error = NULL;
        if (!g_file_set_contents(path, g_bytes_get_data(figure->picture, NULL),
                                 g_bytes_get_size(figure->picture), &error))
            return hb_fail(err, HB_NOWHERE, "%s", error->message);
    }
    return HB_OK;
}

void hb_study_draw(const char *dir, void (*add)(hb_figures *figures, const void *context),
                   const void *context)
{
    static const char *const formats[] = {"png", "pdf"};
    for (size_t i = 0; i < G_N_ELEMENTS(formats); i++) {
        g_auto(hb_figures) figures = {.format = formats[i]};
        add(&figures, context);
        hb_error err;
        hb_study_require(write_figures(dir, &figures, &err), &err);
    }
}
