#include "design/picks.h"

#include <cblas.h>
#include <math.h>
#include <string.h>

hb_picks hb_picks_new(size_t length, size_t room)
{
    return (hb_picks){length, room, 0, g_new0(double, (length * room)),
                      g_new0(double, (room * room))};
}

void hb_picks_clear(hb_picks *picks)
{
    g_free(picks->columns);
    g_free(picks->triangle);
}

void hb_picks_set(hb_picks *picks, size_t position, size_t site, double noise)
{
    const size_t length = picks->length, room = picks->room, next = position + 1;
    double *g = hb_picks_column(picks, position), *row = picks->triangle + position;
    picks->filled = MAX(picks->filled, next);
    cblas_dcopy(picks->filled, picks->columns + site, length, row, room);
    cblas_dgemv(CblasColMajor, CblasNoTrans, length, position, -1, picks->columns, length, row,
                room, 1, g, 1);
    if (next < picks->filled)
        cblas_dgemv(CblasColMajor, CblasNoTrans, length, picks->filled - next, -1, g + length,
                    length, row + next * room, room, 1, g, 1);
    const double pivot = sqrt(fmax(g[site], 0) + noise);
    cblas_dscal(length, 1 / pivot, g, 1);
    memset(picks->triangle + position * room, 0, room * sizeof *row);
    row[position * room] = pivot;
}

/* Rotations are backward stable however small the noise, unlike an update with negative noise. */
void hb_picks_lift(hb_picks *picks, size_t position)
{
    const size_t room = picks->room;
    double *lifted = picks->triangle + position * room;
    for (size_t t = (position + 1) % room; t != position; t = (t + 1) % room) {
        double *other = picks->triangle + t * room;
        const double radius = hypot(other[t], lifted[t]);
        const double c = other[t] / radius, s = lifted[t] / radius;
        cblas_drot(room, other, 1, lifted, 1, c, s);
        cblas_drot(picks->length, hb_picks_column(picks, t), 1, hb_picks_column(picks, position), 1,
                   c, s);
    }
}
