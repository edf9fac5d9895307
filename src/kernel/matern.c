#include "kernel/matern.h"

#include <glib.h>
#include <stdint.h>
#include <string.h>

#include "base/simd.h"

/* The table has a polynomial for each quarter of a binade of z, so the leading bits of z find it.
 * Below the table the integral is taken directly; above it the correlation underflows. */
enum { LEAST_POWER = -16, GREATEST_POWER = 12, PIECE_BITS = 2, TERMS = 11 };
enum { PIECES = (GREATEST_POWER - LEAST_POWER) << PIECE_BITS, SPARE_BITS = 52 - PIECE_BITS };

struct hb_matern {
    double nu, constant;
    double pieces[PIECES][TERMS]; /* Coefficients of powers of a variable in [-1, 1]. */
};

/* The sum over s = step, 2 step, ... of exp(nu s - p (e^s - 1) - q (e^-s - 1)), which falls. */
HB_VECTORISED static double tail(double nu, double p, double q, double step)
{
    enum { BATCH = 16 };
    double sum = 0, terms[BATCH];
    int first = 1;
    do {
#pragma omp simd reduction(+ : sum)
        for (int m = 0; m < BATCH; m++) {
            const double s = (first + m) * step, grown = exp(s);
            terms[m] = exp(nu * s - p * (grown - 1) - q * (1 / grown - 1));
            sum += terms[m];
        }
        first += BATCH;
    } while (terms[BATCH - 1] > 1e-17);
    return sum;
}

/* The correlation is the integral of exp(nu t - e^t - z^2 e^-t / 4) / Gamma(nu) over all t. The
 * trapezoid rule starts from the peak, where e^t = nu + q. */
static double exponent(const hb_matern *m, double z)
{
    if (z < 1e-150)
        return 0;
    const double nu = m->nu, c = sqrt(nu * nu + z * z), q = z * z / (2 * (c + nu));
    const double step = fmin(0.2, 0.5 / sqrt(c));
    const double sum = 1 + tail(nu, nu + q, q, step) + tail(nu, nu + q, q, -step);
    return 2 * q - nu * log1p(q / nu) - m->constant - log(step * sum);
}

/* Turns values at the nodes into coefficients (Bjorck and Pereyra, 1970). */
static void interpolate(const double *nodes, double *c)
{
    for (int k = 1; k < TERMS; k++)
        for (int i = TERMS - 1; i >= k; i--)
            c[i] = (c[i] - c[i - 1]) / (nodes[i] - nodes[i - k]);
    for (int k = TERMS - 2; k >= 0; k--)
        for (int i = k; i < TERMS - 1; i++)
            c[i] -= nodes[k] * c[i + 1];
}

hb_matern *hb_matern_new(double nu)
{
    hb_matern *m = g_atomic_rc_box_new(hb_matern);
    int sign;
    m->nu = nu;
    m->constant = (double)(nu * logl(nu) - nu - lgammal_r(nu, &sign));
    double nodes[TERMS];
    for (int i = 0; i < TERMS; i++)
        nodes[i] = cos(G_PI * (i + 0.5) / TERMS);
    for (int piece = 0; piece < PIECES; piece++) {
        const int parts = 1 << PIECE_BITS, part = piece % parts;
        const double binade = ldexp(1, LEAST_POWER + piece / parts);
        for (int i = 0; i < TERMS; i++)
            m->pieces[piece][i] = exponent(m, binade * (1 + (part + (nodes[i] + 1) / 2) / parts));
        interpolate(nodes, m->pieces[piece]);
    }
    return m;
}

HB_VECTORISED static void look_up(const hb_matern *m, size_t count, double *z)
{
    for (size_t i = 0; i < count; i++) {
        int64_t bits;
        memcpy(&bits, &z[i], sizeof bits);
        const int64_t piece = (bits >> SPARE_BITS) - ((1023 + LEAST_POWER) << PIECE_BITS);
        if (piece < 0 || piece >= PIECES) {
            z[i] = piece < 0 ? exponent(m, z[i]) : INFINITY;
            continue;
        }
        const int64_t half = INT64_C(1) << (SPARE_BITS - 1);
        const double *c = m->pieces[piece];
        const double t = (double)((bits & (2 * half - 1)) - half) / (double)half;
        double sum = c[TERMS - 1];
#pragma GCC unroll 16
        for (int k = TERMS - 2; k >= 0; k--)
            sum = sum * t + c[k];
        z[i] = sum;
    }
}

double hb_matern_order(const hb_matern *matern)
{
    return matern->nu;
}

void hb_matern_exponents(const hb_matern *matern, size_t count, double *z)
{
    look_up(matern, count, z);
}
