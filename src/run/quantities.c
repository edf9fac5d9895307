#include "run/quantities.h"

#include <gsl/gsl_sort_double.h>
#include <gsl/gsl_statistics_double.h>
#include <math.h>

#include "base/norm.h"
#include "setup/domain.h"
#include "setup/region.h"

/* A sum under a kernel costs the square of its nodes, at each value of the parameters. */
enum { DRAWS = 400, MOST_KERNEL_NODES = 12000 };

typedef enum { MEAN, INTEGRAL, GREATEST, LEAST, REDUCTIONS } reduction;

typedef struct {
    const char *name;
    hb_quote quote;
    reduction kind;
    hb_formula *formula;
    size_t row; /* Of the model's sums, or SIZE_MAX. */
} quantity;

struct hb_quantities {
    size_t count;
    quantity *items;
    GArray *nodes;
    hb_frame variables; /* At those: the formulas' variables, but for u. */
    double *areas, total;
};

/* In the plane's units; in square km on the Earth, and in steradians on the sphere. */
static void measure_cells(const hb_domain *domain, hb_quantities *q)
{
    const double degree = G_PI / 180, radius = domain->type == &hb_domain_geographic ? 6371 : 1;
    const bool round = domain->grid && domain->type != &hb_domain_box;
    q->areas = g_new(double, q->nodes->len);
    for (guint i = 0; i < q->nodes->len; i++) {
        q->areas[i] = domain->grid ? domain->grid->volume : 1;
        if (round)
            q->areas[i] *=
                pow(radius * degree, 2) * cos(q->variables.columns[1].values[i] * degree);
        q->total += q->areas[i];
    }
}

/* The last bracket must close the first, which it does if the formula within has no stray one. */
static hb_status parse(hb_config *config, const char *key, const char *const *variables,
                       quantity *item, hb_error *err)
{
    static const char *const words[REDUCTIONS] = {"mean", "integral", "max", "min"};
    const hb_value *value = hb_config_get(config, key);
    *item = (quantity){hb_key_leaf(key), hb_config_quote(config, key), .row = SIZE_MAX};
    g_auto(GStrv) parts =
        g_regex_split_simple("^\\s*([a-z]+)\\s*\\((.+)\\)\\s*$", value->text, G_REGEX_RAW, 0);
    bool whole = g_strv_length(parts) >= 3;
    for (int i = 0, depth = 0; whole && parts[2][i]; i++)
        whole = (depth += (parts[2][i] == '(') - (parts[2][i] == ')')) >= 0;
    while (whole && item->kind < REDUCTIONS && !g_str_equal(parts[1], words[item->kind]))
        item->kind++;
    if (!whole || item->kind == REDUCTIONS) {
        hb_value_reject(err, key, value, "it must be one mean, integral, max or min of a formula");
        return hb_hint(err, "\"mean(u)\", or \"integral(u > 5)\" for the area above 5");
    }
    g_autoptr(hb_value) inner = hb_value_new_text(parts[2], value->place);
    HB_TRY(hb_config_formula(config, key, inner, variables, &item->formula, err));
    if (!hb_formula_learned(item->formula))
        return HB_OK;
    hb_value_reject(err, key, value, "it uses a parameter that is learned");
    return hb_hint(err, "keep to u, the coordinates and numbers");
}

hb_status hb_quantities_new(const hb_setup *setup, hb_quantities **quantities, hb_error *err)
{
    g_autoptr(GPtrArray) keys = hb_config_keys_in(setup->config, "output.quantities");
    if (keys->len == 0)
        return HB_OK;
    const hb_domain *domain = setup->model->domain;
    hb_quantities *q = *quantities = g_new(hb_quantities, 1);
    *q = (hb_quantities){keys->len, g_new0(quantity, keys->len),
                         .nodes = hb_nodes_of_interest(setup)};
    q->variables.rows = q->nodes->len;
    hb_frame_gather(&q->variables, &domain->nodes, 0, domain->nodes.count, 0,
                    (size_t *)q->nodes->data);
    measure_cells(domain, q);
    const char *names[HB_MAX_DIMENSION + 2] = {"u"};
    for (size_t d = 0; d < q->variables.count; d++)
        names[1 + d] = domain->type->coordinates[d];
    for (size_t k = 0; k < q->count; k++)
        HB_TRY(parse(setup->config, keys->pdata[k], names, &q->items[k], err));
    return HB_OK;
}

void hb_quantities_free(hb_quantities *q)
{
    if (!q)
        return;
    for (size_t k = 0; k < q->count; k++)
        hb_formula_release(q->items[k].formula);
    g_free(q->items);
    g_array_unref(q->nodes);
    hb_frame_clear(&q->variables);
    g_free(q->areas);
    g_free(q);
}

/* Turns u at the nodes of interest into the terms that are reduced. */
static void find_terms(const hb_quantities *q, const quantity *item, const double *u, double *terms)
{
    const double *columns[HB_MAX_DIMENSION + 1] = {u};
    for (size_t d = 0; d < q->variables.count; d++)
        columns[1 + d] = q->variables.columns[d].values;
    hb_formula_evaluate(item->formula, NULL, q->nodes->len, columns, terms);
    for (guint i = 0; item->kind <= INTEGRAL && i < q->nodes->len; i++)
        terms[i] *= q->areas[i] / (item->kind == MEAN ? q->total : 1);
}

/* Whether each term is offset + slope u, for u of either sign over sixty decades. */
static bool is_linear(const hb_quantities *q, const quantity *item, double *slopes, double *offset)
{
    const size_t n = q->nodes->len;
    g_autofree double *u = g_new0(double, 3 * n);
    double *at_zero = u + n, *terms = at_zero + n;
    find_terms(q, item, u, at_zero);
    bool linear = item->kind <= INTEGRAL;
    for (int k = 0; linear && k < 64; k++) {
        const double value = pow(-9.1, 32 - k);
        for (size_t i = 0; i < n; i++)
            u[i] = value;
        find_terms(q, item, u, terms);
        for (size_t i = 0; i < n; i++) {
            slopes[i] = k ? slopes[i] : (terms[i] - at_zero[i]) / value;
            linear &= isfinite(terms[i]) && fabs(terms[i] - at_zero[i] - slopes[i] * value) <=
                                                1e-9 * (fabs(terms[i]) + fabs(at_zero[i]));
        }
    }
    *offset = 0;
    for (size_t i = 0; i < n; i++)
        *offset += at_zero[i];
    return linear && hb_norm1(n, slopes, 1) > 0;
}

hb_status hb_quantities_make_exact(hb_quantities *q, hb_model *model, hb_error *err)
{
    const size_t n = q->nodes->len;
    const bool kernel = model->law->kernel;
    g_autoptr(GArray) entries = g_array_new(FALSE, FALSE, sizeof(hb_entry));
    g_autofree double *slopes = g_new0(double, n), *offsets = g_new(double, q->count);
    size_t rows = 0;
    for (quantity *item = q->items; item < q->items + q->count; item++) {
        if ((kernel && n > MOST_KERNEL_NODES) || !is_linear(q, item, slopes, &offsets[rows]))
            continue;
        for (size_t i = 0; i < n; i++) {
            const hb_entry entry = {
                (int)rows, (int)(kernel ? i : g_array_index(q->nodes, size_t, i)), slopes[i]};
            g_array_append_val(entries, entry);
        }
        item->row = rows++;
    }
    if (rows == 0)
        return HB_OK;
    model->sums = (hb_field_sums){
        hb_operator_of_matrix(hb_matrix_sparse(rows, kernel ? n : model->domain->nodes.rows,
                                               entries->len, (hb_entry *)entries->data)),
        g_steal_pointer(&offsets), kernel ? hb_frame_copy(&q->variables) : (hb_frame){0}};
    return hb_model_renew_views(model, err);
}

size_t hb_quantities_draws(const hb_quantities *q)
{
    for (size_t k = 0; q && k < q->count; k++)
        if (q->items[k].row == SIZE_MAX)
            return DRAWS;
    return 0;
}

/* Its value in each draw of the field. */
static hb_status evaluate(const hb_quantities *q, const quantity *item, const hb_frame *draws,
                          double *values, hb_error *err)
{
    const size_t n = q->nodes->len;
    g_autofree double *u = g_new(double, 2 * n);
    double *terms = u + n;
    for (size_t j = 0; j < draws->count; j++) {
        for (size_t i = 0; i < n; i++)
            u[i] = draws->columns[j].values[g_array_index(q->nodes, size_t, i)];
        find_terms(q, item, u, terms);
        values[j] = item->kind == GREATEST ? gsl_stats_max(terms, 1, n)
                    : item->kind == LEAST  ? gsl_stats_min(terms, 1, n)
                                           : n * gsl_stats_mean(terms, 1, n);
        if (!isfinite(values[j])) {
            hb_reject_quoted(err, &item->quote, "that is not finite for some draws of u");
            return hb_hint(err, "guard the formula, as in u > 0 ? log(u) : 0");
        }
    }
    return HB_OK;
}

static void summarise(size_t count, const double *draws, double credibility,
                      double statistics[HB_STATISTICS])
{
    g_autofree double *values = g_memdup2(draws, count * sizeof *draws);
    gsl_sort(values, 1, count);
    const double tail = (1 - credibility) / 2;
    statistics[HB_MEAN] = gsl_stats_mean(values, 1, count);
    statistics[HB_SD] = gsl_stats_sd(values, 1, count);
    statistics[HB_LOWER] = gsl_stats_quantile_from_sorted_data(values, 1, count, tail);
    statistics[HB_UPPER] = gsl_stats_quantile_from_sorted_data(values, 1, count, 1 - tail);
}

/* The sums are the last view but for the data's. */
void hb_quantities_find(const hb_quantities *q, const hb_model *model,
                        const hb_field_summary *summary, hb_result *result)
{
    const size_t end = hb_problem_targets(model->typical) - model->wants_fit * model->data.count;
    json_t *facts = hb_fact_set(result, "quantities", json_object());
    const hb_frame *fields = hb_result_table(result, "field_draws");
    g_auto(hb_frame) draws = {.rows = fields->count};
    for (const quantity *item = q->items; item < q->items + q->count; item++) {
        g_autofree double *values = g_new(double, draws.rows);
        hb_error fault; /* The rest of the run is worth keeping. */
        if (evaluate(q, item, fields, values, &fault) != HB_OK) {
            hb_result_warn(result, fault.hint, "%s", fault.cause);
            continue;
        }
        double statistics[HB_STATISTICS] = {0};
        for (int s = 0; item->row != SIZE_MAX && s < HB_STATISTICS; s++)
            statistics[s] = summary->columns[s][end - model->sums.weights->rows + item->row];
        if (item->row == SIZE_MAX) {
            summarise(draws.rows, values, hb_fact(result, "credibility"), statistics);
            hb_note(result->notes, "the quantity %s is from %zu draws of the field", item->name,
                    draws.rows);
        }
        json_t *record = hb_json_add(facts, item->name, json_object());
        for (int s = 0; s < HB_STATISTICS; s++)
            hb_json_put(record, hb_statistic_names[s], hb_json_real(statistics[s]));
        hb_frame_add(&draws, item->name, g_steal_pointer(&values));
    }
    if (draws.rows && draws.count)
        hb_result_add(result, "quantities", hb_frame_copy(&draws));
}
