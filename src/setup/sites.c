#include "setup/sites.h"

static void select_values(double **values, size_t count, const size_t *chosen)
{
    g_autofree double *all = *values;
    *values = all ? g_new(double, count) : NULL;
    for (size_t i = 0; all && i < count; i++)
        (*values)[i] = all[chosen[i]];
}

void hb_sites_select(hb_sites *sites, size_t count, const size_t *chosen)
{
    hb_frame *frames[] = {&sites->coordinates, &sites->covariates, &sites->rays};
    for (size_t f = 0; f < G_N_ELEMENTS(frames); f++) {
        frames[f]->rows = count;
        for (size_t j = 0; j < frames[f]->count; j++)
            select_values(&frames[f]->columns[j].values, count, chosen);
    }
    select_values(&sites->values, count, chosen);
    select_values(&sites->errors, count, chosen);
    g_autofree size_t *rows = sites->rows;
    sites->rows = g_new(size_t, count);
    for (size_t i = 0; i < count; i++)
        sites->rows[i] = rows ? rows[chosen[i]] : chosen[i];
    sites->count = count;
}

size_t hb_sites_row(const hb_sites *sites, size_t i)
{
    return sites->rows ? sites->rows[i] : i;
}

hb_place hb_sites_place(const hb_sites *sites, size_t i)
{
    const size_t a_row = sites->listed / hb_table_rows(sites->table);
    return hb_table_place(sites->table, hb_sites_row(sites, i) / a_row);
}

void hb_sites_clear(hb_sites *sites)
{
    hb_table_free(sites->table);
    g_free(sites->rows);
    hb_frame_clear(&sites->coordinates);
    hb_frame_clear(&sites->covariates);
    hb_frame_clear(&sites->rays);
    g_free(sites->values);
    g_free(sites->errors);
    *sites = (hb_sites){0};
}
