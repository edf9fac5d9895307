/* A partial Cholesky factorisation whose pivots can be exchanged. Position t holds a column g_t,
 * and conditioning on the picks removes sum_t g_t g_t^T from the matrix. */
#pragma once

#include <glib.h>

typedef struct {
    size_t length, room, filled;
    double *columns;  /* A block of `room` vectors of `length` numbers. */
    double *triangle; /* The factor of the picks' own covariance, noise included. */
} hb_picks;

hb_picks hb_picks_new(size_t length, size_t room);
void hb_picks_clear(hb_picks *picks);

static inline double *hb_picks_column(const hb_picks *picks, size_t position)
{
    return picks->columns + position * picks->length;
}

/* Turns the matrix's column `site`, which the caller has written at `position`, into that of the
 * latest pick, observed with the variance `noise`. `position` is the first free one, or has just
 * been lifted. */
void hb_picks_set(hb_picks *picks, size_t position, size_t site, double noise);

/* Makes the earliest pick, at `position`, the latest, so that the other columns are those that the
 * other picks would have without it. Once all are filled, lift positions 0, 1, ... cyclically. */
void hb_picks_lift(hb_picks *picks, size_t position);
