#include "sweep/results.h"

#include "store/store.h"

enum { MOST_NAMED = 3 };

static const hb_sweep_column of_runs[] = {
    {"mean", "mean", HB_TO_SD, .of_record = true},
    {"sd", "sd", .of_record = true},
    {"q05", .of_record = true},
    {"q50", .of_record = true},
    {"q95", .of_record = true},
    {"mcse_mean", .of_record = true},
    {"ess_bulk", "ESS", HB_NO_DECIMALS, .of_record = true},
    {"ess_tail", .of_record = true},
    {"rhat", "R-hat", HB_THREE_DECIMALS, .of_record = true},
    {"lag1", .of_record = true},
    {"lag20", .of_record = true},
    {"truth", .of_record = true},
    {"ess_per_draw", .of_record = true},
    {"log_evidence", "log evidence", .digits = HB_ONE_DECIMAL},
    {"loo_rmse", "LOO RMSE", .path = "leave_one_out.rmse"},
    {"loo_coverage", "LOO coverage", HB_THREE_DECIMALS, .path = "leave_one_out.coverage"},
    {"predicted_rmse", "predicted RMSE", .path = "predictions.rmse"},
    {"predicted_coverage", .path = "predictions.coverage"},
    {"rmse", "RMSE", .path = "field.rmse"},
    {"coverage", .path = "field.coverage"},
    {.name = "unknowns"},
    {.name = "observations"},
    {.name = "warnings"},
    {"seconds", "seconds", .path = "seconds.computing"},
    {"seconds_sampling", .path = "seconds.sampling"},
    {"ess_per_second", .of_record = true},
    {.name = "method"},
    {.name = "backend"},
    {0},
};

static const hb_sweep_column of_designs[] = {
    {"mean", "mean", HB_FIVE_DIGITS, .of_record = true},
    {"sd", "sd", .of_record = true},
    {"q05", .of_record = true},
    {"q50", .of_record = true},
    {"q95", .of_record = true},
    {"expected", "expected", HB_FIVE_DIGITS, .of_record = true},
    {.name = "warnings"},
    {"seconds", .heading = "seconds"},
    {0},
};

static const hb_sweep_column of_kernels[] = {
    {"valid", .heading = "valid"},
    {"min_eigenvalue", "least eigenvalue", .digits = HB_FIVE_DIGITS},
    {"sd", "sd", .digits = HB_FIVE_DIGITS},
    {"correlation_length", "correlation length", .digits = HB_FIVE_DIGITS},
    {"modes_90", .heading = "modes for 90%"},
    {"modes_99", .heading = "modes for 99%"},
    {0},
};

/* Writing the files is left out of the time: it tells of the disk, not of the method. */
static void derive_rates(hb_result *run)
{
    const double seconds = hb_fact(run, "seconds.setup") + hb_fact(run, "seconds.sampling") +
                           hb_fact(run, "seconds.summaries");
    hb_fact_set(run, "seconds.computing", hb_json_real(seconds));
    const char *name;
    json_t *parameter;
    json_object_foreach (hb_json_at(run->facts, "parameters"), name, parameter) {
        const double ess = hb_json_number(parameter, "ess_bulk");
        hb_json_put(parameter, "ess_per_second", hb_json_real(ess / seconds));
        hb_json_put(parameter, "ess_per_draw",
                    hb_json_real(ess / (hb_fact(run, "chains") * hb_fact(run, "draws"))));
    }
}

static void derive_validity(hb_result *kernel)
{
    const bool valid =
        hb_fact_flag(kernel, "symmetric") && hb_fact_flag(kernel, "positive_semidefinite");
    hb_fact_set(kernel, "valid", json_boolean(valid));
}

static const struct {
    const char *records, *noun; /* The fact that holds them, and what one is called. */
    const hb_sweep_column *columns;
    void (*derive)(hb_result *result); /* Adds facts that only the columns need; or NULL. */
} kinds[HB_RESULT_KINDS] = {[HB_OF_RUN] = {"parameters", "parameter", of_runs, derive_rates},
                            [HB_OF_DESIGN] = {"scores", "score", of_designs, NULL},
                            [HB_OF_KERNEL] = {"", NULL, of_kernels, derive_validity}};

const json_t *hb_sweep_cell(const hb_sweep_column *column, const hb_sweep_row *row)
{
    const json_t *tree = column->of_record ? row->record : row->result ? row->result->facts : NULL;
    const json_t *value = hb_json_at(tree, column->path ? column->path : column->name);
    return json_is_null(value) ? NULL : value;
}

static hb_status load_case(hb_sweep_results *all, size_t i, hb_error *err)
{
    g_autofree char *dir = g_build_filename(all->dir, all->sweep->cases[i].folder, NULL);
    if (!hb_is_result_folder(dir))
        return HB_OK;
    if (hb_result_load_summary(dir, &all->cases[i], err) != HB_OK)
        return hb_hint(err, "remove the case's folder, and run the sweep with --resume");
    hb_result *result = all->cases[i];
    hb_fact_set(result, "warnings", json_integer(result->warnings->len));
    if (kinds[result->kind].derive)
        kinds[result->kind].derive(result);
    all->overall->kind = result->kind;
    hb_fact_set(all->overall, "name", json_string(hb_fact_text(result, "name")));
    return HB_OK;
}

static void list_rows(hb_sweep_results *all)
{
    g_autoptr(GArray) rows = g_array_new(FALSE, FALSE, sizeof(hb_sweep_row));
    g_autoptr(GHashTable) seen = g_hash_table_new(g_str_hash, g_str_equal);
    for (size_t i = 0; i < all->sweep->count; i++) {
        const hb_result *result = all->cases[i];
        hb_sweep_row row = {&all->sweep->cases[i], result, .first = true};
        json_t *records = result ? hb_json_at(result->facts, kinds[result->kind].records) : NULL;
        json_object_foreach (records, row.name, row.record) {
            g_array_append_val(rows, row);
            row.first = false;
            if (g_hash_table_add(seen, (char *)row.name))
                g_ptr_array_add(all->names, (char *)row.name);
        }
        if (row.first)
            g_array_append_val(rows, row);
    }
    all->rows = g_array_steal(rows, &all->row_count);
}

/* Under each text, a list: its hint, then the cases that have it. */
static void tally(json_t *tallies, const char *text, const char *hint, const char *folder)
{
    json_t *list = json_object_get(tallies, text);
    list = list ? list : hb_json_add(tallies, text, json_pack("[s?]", hint));
    json_array_append_new(list, json_string(folder));
}

/* "case a: TEXT", "cases a, b, c and 7 more: TEXT", "all cases: TEXT". */
static char *attribute(const char *text, const json_t *list, size_t all)
{
    const size_t count = json_array_size(list) - 1;
    if (count == all && all > MOST_NAMED)
        return g_strconcat("all cases: ", text, NULL);
    GString *told = g_string_new(count > 1 ? "cases" : "case");
    for (size_t i = 0; i < MIN(count, MOST_NAMED); i++)
        g_string_append_printf(told, "%s %s", i ? "," : "",
                               json_string_value(json_array_get(list, i + 1)));
    if (count > MOST_NAMED)
        g_string_append_printf(told, " and %zu more", count - MOST_NAMED);
    g_string_append_printf(told, ": %s", text);
    return g_string_free(told, FALSE);
}

/* A hint is given only the first time. */
static void gather_remarks(hb_sweep_results *all)
{
    g_autoptr(json_t) notes = json_object(), warnings = json_object();
    for (size_t i = 0; i < all->sweep->count; i++) {
        const hb_result *result = all->cases[i];
        for (guint j = 0; result && j < result->notes->len; j++)
            tally(notes, result->notes->pdata[j], NULL, all->sweep->cases[i].folder);
        for (guint j = 0; result && j < result->warnings->len; j++) {
            const hb_warning *w = &g_array_index(result->warnings, hb_warning, j);
            tally(warnings, w->cause, w->hint, all->sweep->cases[i].folder);
        }
    }
    const char *text;
    json_t *list;
    json_object_foreach (notes, text, list)
        g_ptr_array_add(all->overall->notes, attribute(text, list, all->sweep->count));
    g_autoptr(GHashTable) hints = g_hash_table_new(g_str_hash, g_str_equal);
    json_object_foreach (warnings, text, list) {
        const char *hint = json_string_value(json_array_get(list, 0));
        g_autofree char *cause = attribute(text, list, all->sweep->count);
        hb_result_warn(all->overall, hint && g_hash_table_add(hints, (char *)hint) ? hint : NULL,
                       "%s", cause);
    }
}

hb_status hb_sweep_results_load(const hb_sweep *sweep, const char *dir, hb_sweep_results **results,
                                hb_error *err)
{
    g_autoptr(hb_sweep_results) all = g_new(hb_sweep_results, 1);
    *all = (hb_sweep_results){sweep, dir, g_new0(hb_result *, sweep->count),
                              hb_result_new(HB_OF_RUN), .names = g_ptr_array_new()};
    hb_fact_set(all->overall, "name", json_string("sweep"));
    for (size_t i = 0; i < sweep->count; i++)
        HB_TRY(load_case(all, i, err));
    all->noun = kinds[all->overall->kind].noun;
    all->columns = kinds[all->overall->kind].columns;
    list_rows(all);
    gather_remarks(all);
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
    hb_result_free(results->overall);
    g_ptr_array_unref(results->names);
    g_free(results->rows);
    g_free(results);
}
