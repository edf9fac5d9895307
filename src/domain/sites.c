#include "domain/sites.h"

#include <math.h>
#include <string.h>

enum { ARRAYS = 6 };

static double **array_of(hb_sites *sites, size_t k)
{
    double **arrays[ARRAYS] = {&sites->values,    &sites->errors, &sites->noise_levels,
                               &sites->exposures, &sites->trials, &sites->censoring};
    return arrays[k];
}

static void select_values(double **values, size_t count, const size_t *chosen)
{
    g_autofree double *all = *values;
    *values = all ? g_new(double, count) : NULL;
    for (size_t i = 0; all && i < count; i++)
        (*values)[i] = all[chosen[i]];
}

void hb_sites_select(hb_sites *sites, size_t count, const size_t *chosen)
{
    hb_frame *frames[] = {&sites->coordinates, &sites->covariates, &sites->rays, &sites->groups,
                          &sites->columns};
    for (size_t f = 0; f < G_N_ELEMENTS(frames); f++) {
        frames[f]->rows = count;
        for (size_t j = 0; j < frames[f]->count; j++)
            select_values(&frames[f]->columns[j].values, count, chosen);
    }
    for (size_t k = 0; k < ARRAYS; k++)
        select_values(array_of(sites, k), count, chosen);
    g_autofree size_t *rows = sites->rows;
    sites->rows = g_new(size_t, count);
    for (size_t i = 0; i < count; i++)
        sites->rows[i] = rows ? rows[chosen[i]] : chosen[i];
    sites->count = count;
}

static double *copy_values(const double *values, size_t count)
{
    return g_memdup2(values, values ? count * sizeof *values : 0);
}

static hb_frame copy_frame(const hb_frame *frame)
{
    hb_frame copy = {.rows = frame->rows};
    for (const hb_column *c = frame->columns; copy.count < frame->count; c++)
        hb_frame_add(&copy, c->name, copy_values(c->values, frame->rows));
    return copy;
}

hb_sites hb_sites_part(const hb_sites *sites, size_t count, const size_t *chosen)
{
    const size_t all = sites->count;
    hb_sites part = *sites;
    part.on_nodes = false;
    part.rows = g_memdup2(sites->rows, sites->rows ? all * sizeof *sites->rows : 0);
    part.formulas = sites->formulas ? g_ptr_array_ref(sites->formulas) : NULL;
    hb_frame *frames[] = {&part.coordinates, &part.covariates, &part.rays, &part.groups,
                          &part.columns};
    for (size_t f = 0; f < G_N_ELEMENTS(frames); f++)
        *frames[f] = copy_frame(frames[f]);
    for (size_t k = 0; k < ARRAYS; k++)
        *array_of(&part, k) = copy_values(*array_of(&part, k), all);
    part.response = hb_formula_keep(sites->response);
    hb_sites_select(&part, count, chosen);
    return part;
}

double hb_sites_multiplier(const hb_sites *sites, size_t i)
{
    return (sites->exposures ? sites->exposures[i] : 1) * (sites->trials ? sites->trials[i] : 1);
}

size_t hb_sites_row(const hb_sites *sites, size_t i)
{
    return sites->rows ? sites->rows[i] : i;
}

hb_matrix *hb_rows_of_sites(const hb_matrix *a, const hb_sites *sites)
{
    g_autofree size_t *rows = g_new(size_t, sites->count);
    for (size_t i = 0; i < sites->count; i++)
        rows[i] = hb_sites_row(sites, i);
    return hb_matrix_select_rows(a, sites->count, rows);
}

bool hb_sites_vary(const hb_sites *sites, size_t j)
{
    return sites->formulas && j < sites->formulas->len && sites->formulas->pdata[j];
}

hb_status hb_sites_column(const hb_sites *sites, size_t j, const double *theta, double *values,
                          hb_error *err)
{
    const bool errors = j == sites->covariates.count;
    if (!hb_sites_vary(sites, j)) {
        memcpy(values, errors ? sites->errors : sites->covariates.columns[j].values,
               sites->count * sizeof *values);
        return HB_OK;
    }
    const hb_formula *formula = sites->formulas->pdata[j];
    g_autofree const double **columns = g_new(const double *, sites->columns.count + 1);
    for (size_t k = 0; k < sites->columns.count; k++)
        columns[k] = sites->columns.columns[k].values;
    hb_formula_evaluate(formula, theta, sites->count, columns, values);
    for (size_t i = 0; i < sites->count; i++) {
        if (errors ? values[i] >= 1e-100 && values[i] <= 1e100 : isfinite(values[i]))
            continue;
        hb_reject_quoted(err, hb_formula_quote(formula), "that comes to %g in row %zu of the table",
                         values[i], hb_sites_row(sites, i) + 1);
        return hb_hint(err, "change the formula, or narrow its parameters' hyperpriors");
    }
    return HB_OK;
}

void hb_sites_clear(hb_sites *sites)
{
    g_free(sites->rows);
    hb_frame *frames[] = {&sites->coordinates, &sites->covariates, &sites->rays, &sites->groups,
                          &sites->columns};
    for (size_t f = 0; f < G_N_ELEMENTS(frames); f++)
        hb_frame_clear(frames[f]);
    for (size_t k = 0; k < ARRAYS; k++)
        g_free(*array_of(sites, k));
    hb_formula_release(sites->response);
    g_clear_pointer(&sites->formulas, g_ptr_array_unref);
    *sites = (hb_sites){0};
}
