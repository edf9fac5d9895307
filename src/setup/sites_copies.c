/* Rows that only repeat an earlier one. */
#include "setup/setup.h"

static int compare_in(const hb_frame *frame, size_t a, size_t b)
{
    for (const hb_column *c = frame->columns; c < frame->columns + frame->count; c++)
        if (c->values[a] != c->values[b])
            return c->values[a] < c->values[b] ? -1 : 1;
    return 0;
}

static int compare_rows(hb_row a, hb_row b)
{
    if (a.count != b.count)
        return a.count < b.count ? -1 : 1;
    for (size_t k = 0; k < a.count; k++) {
        if (hb_row_column(a, k) != hb_row_column(b, k))
            return hb_row_column(a, k) < hb_row_column(b, k) ? -1 : 1;
        if (a.value[k] != b.value[k])
            return a.value[k] < b.value[k] ? -1 : 1;
    }
    return 0;
}

/* What a datum measures is set by its row of K, if K is a matrix; else by its ray or its site. */
typedef struct {
    const hb_sites *sites;
    const hb_matrix *K;
} measurements;

static int compare_sites(const void *first, const void *second, void *context)
{
    const hb_sites *sites = ((measurements *)context)->sites;
    const hb_matrix *K = ((measurements *)context)->K;
    const size_t a = *(const size_t *)first, b = *(const size_t *)second;
    const int order = K ? compare_rows(hb_matrix_row(K, hb_sites_row(sites, a)),
                                       hb_matrix_row(K, hb_sites_row(sites, b)))
                        : compare_in(sites->rays.count ? &sites->rays : &sites->coordinates, a, b);
    return order ? order : compare_in(&sites->covariates, a, b);
}

/* If every repeated site repeats its value too, the likelihood grows without bound as the noise
 * vanishes. One pair that differs shows the repeats to be real measurements. */
void hb_sites_drop_copies(hb_sites *sites, const hb_matrix *K, GPtrArray *notes)
{
    measurements what = {sites, K};
    g_autofree size_t *order = g_new(size_t, sites->count);
    g_autofree bool *copy = g_new0(bool, sites->count);
    for (size_t i = 0; i < sites->count; i++)
        order[i] = i;
    g_qsort_with_data(order, (int)sites->count, sizeof *order, compare_sites, &what);
    for (size_t i = 1; i < sites->count; i++) {
        copy[order[i]] = compare_sites(&order[i - 1], &order[i], &what) == 0;
        if (copy[order[i]] && sites->values[order[i]] != sites->values[order[i - 1]])
            return;
    }
    size_t count = 0;
    for (size_t i = 0; i < sites->count; i++)
        if (!copy[i])
            order[count++] = i;
    if (count == sites->count)
        return;
    hb_note(notes, "rows left out as copies of an earlier one, in both site and value: %zu",
            sites->count - count);
    hb_sites_select(sites, count, order);
}
