/* Moving candidate i from the rest into the design changes their mutual information by
 * log((S_ii + s_i) P_ii) / 2, where P is the precision of the rest's observations. Taking a
 * candidate out of the rest is a step of Cholesky's method on P.
 * Krause, Singh and Guestrin (2008), J. Mach. Learn. Res. 9, 235-284. */
#include <cblas.h>
#include <lapacke.h>
#include <math.h>
#include <string.h>

#include "design/criterion.h"

typedef struct {
    double *precision; /* Of all the candidates; the lower triangle. */
    double *diagonal;  /* Of P. */
    hb_picks picks;
} work;

static void destroy(void *opaque)
{
    work *w = opaque;
    g_free(w->precision);
    g_free(w->diagonal);
    hb_picks_clear(&w->picks);
    g_free(w);
}

/* P = Y^-1 - Y^-1 R (J + R^T Y^-1 R)^-1 R^T Y^-1, from the Cholesky factor of Y. */
static void invert(const hb_spread *spread, double *P)
{
    const size_t n = spread->size, p = spread->flat_count;
    g_auto(hb_spread) all = hb_spread_leading(spread, n);
    if (p > 0) {
        LAPACKE_dpotrs(LAPACK_COL_MAJOR, 'L', n, p, P, n, all.flat, n);
        cblas_dgemm(CblasColMajor, CblasTrans, CblasNoTrans, p, p, n, 1, spread->flat, n, all.flat,
                    n, 1, all.precision, p);
        hb_spread_resolve(&all);
    }
    LAPACKE_dpotri(LAPACK_COL_MAJOR, 'L', n, P, n);
    cblas_dsyrk(CblasColMajor, CblasLower, CblasNoTrans, n, p - all.open, -1,
                all.directions + all.open * n, n, 1, P, n);
}

static hb_status create(hb_search *search, hb_place place, hb_error *err)
{
    const hb_conditional *law = search->law;
    const size_t n = law->candidates, k = search->picks.room, open = law->spread.open;
    if (k + open > n) {
        hb_reject(err, place, "%zu points would leave too few candidates to show the trend", k);
        return hb_hint(err, "ask for at most %zu", n - open);
    }
    HB_TRY(hb_design_afford((double)n * (n + 2 * k), "mutual information", place, err));
    work *w = search->work = g_new(work, 1);
    *w = (work){g_new(double, (n * n)), g_new(double, n), hb_picks_new(n, k)};
    hb_conditional_column_range(law, 0, n, n, w->precision);
    cblas_daxpy(n, 1, law->noise, 1, w->precision, n + 1);
    if (LAPACKE_dpotrf(LAPACK_COL_MAJOR, 'L', n, w->precision, n) != 0)
        return hb_design_reject_indefinite(place, err);
    invert(&search->spread, w->precision);
    cblas_dcopy(n, w->precision, n + 1, w->diagonal, 1);
    return HB_OK;
}

static void study(hb_search *search, size_t position, bool is_new)
{
    work *w = search->work;
    const size_t n = w->picks.length, site = search->chosen[position];
    if (!is_new) {
        hb_picks_lift(&w->picks, position);
        return;
    }
    double *column = hb_picks_column(&w->picks, position);
    cblas_dcopy(site, w->precision + site, n, column, 1);
    cblas_dcopy(n - site, w->precision + site * (n + 1), 1, column + site, 1);
    hb_picks_set(&w->picks, position, site, 0);
}

static void shift(hb_search *search, size_t position, double sign)
{
    const work *w = search->work;
    const double *column = hb_picks_column(&w->picks, position);
    for (size_t i = 0; i < w->picks.length; i++)
        w->diagonal[i] += sign * column[i] * column[i];
}

static void gains(hb_search *search, G_GNUC_UNUSED size_t position, double *out)
{
    const work *w = search->work;
    const hb_spread *spread = &search->spread;
    for (size_t i = 0; i < spread->size; i++) {
        const double variance = spread->open ? hb_spread_openness(spread, i)
                                             : hb_spread_finite(spread, i) + search->law->noise[i];
        out[i] = log(variance * fmax(w->diagonal[i], 0)) / 2;
    }
}

const hb_criterion_type hb_criterion_mutual = {false, create, study, shift, gains, destroy};
