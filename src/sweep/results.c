#include "sweep/results.h"

#include <unistd.h>

#include "store/design_files.h"
#include "store/summary_json.h"

enum { MOST_NAMED = 3 };

static hb_status load_case(const char *dir, const hb_case *c, hb_result **result, hb_error *err)
{
    g_autofree char *path = g_build_filename(dir, c->folder, HB_RUN_SEAL, NULL);
    if (access(path, F_OK) != 0)
        return HB_OK;
    g_autoptr(json_t) summary = json_load_file(path, 0, NULL);
    if (summary && !hb_summary_unpack(summary, *result = hb_result_new()))
        return HB_OK;
    hb_reject(err, (hb_place){path, 0}, "this file is damaged");
    return hb_hint(err, "remove the case's folder, and run the sweep with --resume");
}

static hb_status load_design(const char *dir, const hb_case *c, hb_result **result, hb_error *err)
{
    g_autofree char *within = g_build_filename(dir, c->folder, NULL);
    g_autofree char *path = g_build_filename(within, HB_DESIGN_SEAL, NULL);
    if (access(path, F_OK) != 0)
        return HB_OK;
    g_autoptr(hb_design_result) design = NULL;
    HB_TRY(hb_design_load(within, false, &design, err));
    hb_result *r = *result = g_steal_pointer(&design->outline);
    r->seconds.setup = design->seconds;
    r->parameters = g_new(hb_parameter, design->scores->len);
    for (guint k = 0; k < design->scores->len; k++) {
        const hb_score *s = &g_array_index(design->scores, hb_score, k);
        r->parameters[r->parameter_count++] =
            (hb_parameter){g_strdup(s->name), .truth = s->expected, .mean = s->mean, .sd = s->sd,
                           .q05 = s->q05,     .q50 = s->q50,        .q95 = s->q95};
    }
    return HB_OK;
}

hb_status hb_sweep_results_load(const hb_sweep *sweep, const char *dir, hb_sweep_results **results,
                                hb_error *err)
{
    g_autoptr(hb_sweep_results) all = g_new(hb_sweep_results, 1);
    *all = (hb_sweep_results){sweep, dir, "sweep", .cases = g_new0(hb_result *, sweep->count)};
    all->parameters = g_ptr_array_new();
    g_autoptr(GArray) rows = g_array_new(FALSE, FALSE, sizeof(hb_sweep_row));
    for (size_t i = 0; i < sweep->count; i++) {
        HB_TRY(load_design(dir, &sweep->cases[i], &all->cases[i], err));
        all->of_designs |= all->cases[i] != NULL;
        if (!all->of_designs)
            HB_TRY(load_case(dir, &sweep->cases[i], &all->cases[i], err));
        const hb_result *result = all->cases[i];
        const size_t count = result ? result->parameter_count : 0;
        if (result)
            all->name = result->name;
        for (size_t j = 0; j < MAX(count, 1); j++) {
            const hb_sweep_row row = {&sweep->cases[i], result,
                                      count ? &result->parameters[j] : NULL, j == 0};
            g_array_append_val(rows, row);
            if (count && !g_ptr_array_find_with_equal_func(all->parameters, row.parameter->name,
                                                           g_str_equal, NULL))
                g_ptr_array_add(all->parameters, row.parameter->name);
        }
    }
    all->rows = g_array_steal(rows, &all->row_count);
    *results = g_steal_pointer(&all);
    return HB_OK;
}

void hb_sweep_results_free(hb_sweep_results *results)
{
    if (!results)
        return;
    for (size_t i = 0; i < results->sweep->count; i++)
        hb_result_free(results->cases[i]);
    g_free(results->cases);
    g_ptr_array_unref(results->parameters);
    g_free(results->rows);
    g_free(results);
}

const char *hb_sweep_row_heading(const hb_sweep_results *results)
{
    return results->of_designs ? "score" : "parameter";
}

const char *hb_sweep_row_name(const hb_sweep_row *row)
{
    return row->parameter ? row->parameter->name : row->result ? "(all known)" : "(failed)";
}

typedef struct {
    hb_sweep_remark remark;
    size_t count;
    const char *named[MOST_NAMED + 1];
} tally;

static void tally_free(void *pointer)
{
    tally *t = pointer;
    g_free(t->remark.cases);
    g_free(t);
}

static void count_remark(GPtrArray *tallies, GHashTable *by_text, const char *folder,
                         hb_sweep_remark remark)
{
    tally *t = g_hash_table_lookup(by_text, remark.text);
    if (!t) {
        t = g_new0(tally, 1);
        t->remark = remark;
        g_ptr_array_add(tallies, t);
        g_hash_table_insert(by_text, (char *)remark.text, t);
    }
    if (t->count < MOST_NAMED)
        t->named[t->count] = folder;
    t->count++;
}

static char *name_cases(tally *t, size_t all)
{
    if (t->count == all && all > MOST_NAMED)
        return g_strdup("all cases");
    g_autofree char *names = g_strjoinv(", ", (char **)t->named);
    if (t->count > MOST_NAMED)
        return g_strdup_printf("cases %s and %zu more", names, t->count - MOST_NAMED);
    return g_strconcat(t->count > 1 ? "cases " : "case ", names, NULL);
}

GPtrArray *hb_sweep_remarks(const hb_sweep_results *results)
{
    GPtrArray *tallies = g_ptr_array_new_with_free_func(tally_free);
    g_autoptr(GHashTable) by_text = g_hash_table_new(g_str_hash, g_str_equal);
    for (size_t i = 0; i < results->sweep->count; i++) {
        const hb_result *result = results->cases[i];
        const char *folder = results->sweep->cases[i].folder;
        for (guint j = 0; result && j < result->notes->len; j++)
            count_remark(tallies, by_text, folder,
                         (hb_sweep_remark){.text = result->notes->pdata[j]});
        for (guint j = 0; result && j < result->warnings->len; j++) {
            const hb_warning *w = &g_array_index(result->warnings, hb_warning, j);
            count_remark(tallies, by_text, folder,
                         (hb_sweep_remark){true, w->cause, w->hint, NULL});
        }
    }
    g_autoptr(GHashTable) hints = g_hash_table_new(g_str_hash, g_str_equal);
    for (guint i = 0; i < tallies->len; i++) {
        tally *t = tallies->pdata[i];
        if (t->remark.hint && !g_hash_table_add(hints, (char *)t->remark.hint))
            t->remark.hint = NULL;
        t->remark.cases = name_cases(t, results->sweep->count);
    }
    return tallies;
}
