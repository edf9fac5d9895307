#include "map/psf.h"

#include <math.h>

size_t hb_psf_size(const hb_psf *psf)
{
    return psf->points[0] * psf->points[1] * psf->points[2];
}

size_t hb_psf_nonzeros(const hb_psf *psf)
{
    size_t count = 0;
    for (size_t j = 0; j < hb_psf_size(psf); j++)
        count += psf->values[j] != 0;
    return count;
}

/* How far value j lies from the centre along axis d. */
static long offset(const hb_psf *psf, size_t j, size_t d)
{
    for (size_t e = 0; e < d; e++)
        j /= psf->points[e];
    return (long)(j % psf->points[d]) - (long)(psf->points[d] / 2);
}

size_t hb_psf_span(const hb_psf *psf, size_t axis)
{
    long low = G_MAXINT, high = -G_MAXINT;
    for (size_t j = 0; j < hb_psf_size(psf); j++) {
        if (psf->values[j] != 0) {
            low = MIN(low, offset(psf, j, axis));
            high = MAX(high, offset(psf, j, axis));
        }
    }
    return high - low;
}

hb_status hb_psf_check(const hb_psf *psf, const hb_grid *grid, hb_place place, hb_error *err)
{
    for (size_t d = grid->dimension; d < HB_MAX_DIMENSION; d++) {
        if (psf->points[d] > 1) {
            hb_reject(err, place, "the point-spread function has %zu axes, but the domain has %zu",
                      d + 1, grid->dimension);
            return hb_hint(err, "give domain.points a number for each axis");
        }
    }
    for (size_t j = 0; j < hb_psf_size(psf); j++) {
        if (!isfinite(psf->values[j])) {
            hb_reject(err, place, "the point-spread function lacks a value in column %zu",
                      j % psf->points[0] + 1);
            return hb_hint(err, "write 0 where it vanishes; in an image, use black");
        }
    }
    if (hb_psf_nonzeros(psf) > 0)
        return HB_OK;
    hb_reject(err, place, "the point-spread function is zero everywhere");
    return hb_hint(err, "check that it was not rounded to whole numbers when it was saved");
}

size_t hb_psf_reach(const hb_psf *psf, size_t axis)
{
    long reach = 0;
    for (size_t j = 0; j < hb_psf_size(psf); j++)
        if (psf->values[j] != 0)
            reach = MAX(reach, labs(offset(psf, j, axis)));
    return reach;
}

bool hb_psf_is_even(const hb_psf *psf)
{
    for (size_t j = 0; j < hb_psf_size(psf); j++) {
        const double value = psf->values[j];
        for (size_t d = 0, stride = 1; value != 0 && d < HB_MAX_DIMENSION;
             stride *= psf->points[d++]) {
            const long away = offset(psf, j, d), n = (long)psf->points[d];
            if (n / 2 - away >= n ||
                fabs(psf->values[(long)j - 2 * away * (long)stride] - value) > 1e-12 * fabs(value))
                return false;
        }
    }
    return true;
}

/* The node that value j carries to node i, or -1. */
static long source_of(const hb_psf *psf, const hb_grid *grid, size_t i, size_t j)
{
    size_t position[HB_MAX_DIMENSION];
    hb_grid_position(grid, i, position);
    long node = 0;
    for (size_t d = grid->dimension; d-- > 0;) {
        const long along =
            hb_grid_continued_node(&grid->axes[d], (long)position[d] - offset(psf, j, d));
        if (along < 0)
            return -1;
        node = node * (long)grid->axes[d].points + along;
    }
    return node;
}

hb_matrix *hb_psf_matrix(const hb_psf *psf, const hb_grid *grid, const hb_matrix *needed)
{
    g_autoptr(GArray) entries = g_array_new(FALSE, FALSE, sizeof(hb_entry));
    for (size_t j = 0; j < hb_psf_size(psf); j++) {
        for (size_t i = 0; psf->values[j] != 0 && i < grid->size; i++) {
            const hb_entry entry = {(int)i, (int)source_of(psf, grid, i, j), psf->values[j]};
            if (entry.column >= 0 && (!needed || hb_matrix_row(needed, entry.column).count))
                g_array_append_val(entries, entry);
        }
    }
    return hb_matrix_sparse(grid->size, grid->size, entries->len, (hb_entry *)entries->data);
}
