/* Schur's algorithm, as a lattice filter.
 * Stage j turns the forward and backward errors of prediction from j - 1
 * lines into those from j. Frequencies lie side by side in vector lanes. */
#include "solver/strip.h"

#include <fftw3.h>
#include <math.h>
#include <string.h>

#include "base/simd.h"

enum { LANES = 8 };

typedef struct {
    double re[LANES], im[LANES];
} waves;

typedef struct {
    waves reflection;
    double precision[LANES]; /* Of the innovation. */
} stage;

struct hb_strip {
    size_t first, width, lines, length; /* The last two are the plane's. */
    size_t across, along;               /* Strides. */
    size_t frequencies, blocks;
    stage *stages; /* `width` for each block of lanes. */
    double log_determinant;
    double *line;
    fftw_complex *spectrum;
    fftw_plan forward, backward;
};

/* How many frequencies k stands for, with its conjugate. */
static double multiplicity(const hb_strip *s, size_t k)
{
    return k >= s->frequencies ? 0 : k == 0 || 2 * k == s->length ? 1 : 2;
}

/* A new array: for each block, the transforms of `count` lines. */
static waves *transform(hb_strip *s, const double *plane, size_t first, size_t count)
{
    waves *all = g_new0(waves, s->blocks * count);
    for (size_t i = 0; i < count; i++) {
        const double *from = plane + (first + i) % s->lines * s->across;
        for (size_t x = 0; x < s->length; x++)
            s->line[x] = from[x * s->along];
        fftw_execute(s->forward);
        for (size_t k = 0; k < s->blocks * LANES; k++) {
            waves *to = &all[k / LANES * count + i];
            to->re[k % LANES] = s->spectrum[MIN(k, s->frequencies - 1)][0];
            to->im[k % LANES] = s->spectrum[MIN(k, s->frequencies - 1)][1];
        }
    }
    return all;
}

/* (f, b) = (f - kappa b, b - conj(kappa) f), which is its own adjoint. */
HB_VECTORISED static void reflect(waves kappa, size_t count, waves *restrict f, waves *restrict b)
{
    for (size_t i = 0; i < count; i++) {
#pragma omp simd
        for (size_t l = 0; l < LANES; l++) {
            const double re = f[i].re[l], im = f[i].im[l];
            f[i].re[l] -= kappa.re[l] * b[i].re[l] - kappa.im[l] * b[i].im[l];
            f[i].im[l] -= kappa.re[l] * b[i].im[l] + kappa.im[l] * b[i].re[l];
            b[i].re[l] -= kappa.re[l] * re + kappa.im[l] * im;
            b[i].im[l] -= kappa.re[l] * im - kappa.im[l] * re;
        }
    }
}

static void factor(hb_strip *s, const double *P)
{
    const size_t m = s->width;
    g_autofree waves *all = transform(s, P, 0, m), *b = g_new(waves, m);
    for (size_t block = 0; block < s->blocks; block++) {
        waves *f = all + block * m;
        stage *stages = s->stages + block * m;
        memcpy(b, f, m * sizeof *b);
        for (size_t j = 0; j < m; j++) {
            for (size_t l = 0; j > 0 && l < LANES; l++) {
                stages[j].reflection.re[l] = f[j].re[l] / b->re[l];
                stages[j].reflection.im[l] = f[j].im[l] / b->re[l];
            }
            reflect(stages[j].reflection, m - j, f + j, b);
            for (size_t l = 0; l < LANES; l++) {
                stages[j].precision[l] = 1 / b->re[l];
                s->log_determinant += multiplicity(s, block * LANES + l) * log(b->re[l]);
            }
        }
    }
}

hb_strip *hb_strip_new(const hb_grid *grid, size_t axis, size_t first, size_t width,
                       const double *P)
{
    const size_t nx = grid->axes[0].points, length = grid->axes[!axis].points;
    hb_strip *s = g_new(hb_strip, 1);
    *s = (hb_strip){first,
                    width,
                    grid->axes[axis].points,
                    length,
                    axis ? nx : 1,
                    axis ? 1 : nx,
                    .frequencies = length / 2 + 1,
                    .blocks = length / 2 / LANES + 1};
    s->stages = g_new0(stage, s->blocks * width);
    s->line = g_aligned_alloc(length, sizeof *s->line, 64);
    s->spectrum = g_aligned_alloc(s->frequencies, sizeof *s->spectrum, 64);
#pragma omp critical(fftw_planner)
    {
        s->forward = fftw_plan_dft_r2c_1d((int)length, s->line, s->spectrum, FFTW_ESTIMATE);
        s->backward = fftw_plan_dft_c2r_1d((int)length, s->spectrum, s->line, FFTW_ESTIMATE);
    }
    if (width)
        factor(s, P);
    if (!isfinite(s->log_determinant))
        g_clear_pointer(&s, hb_strip_free);
    return s;
}

void hb_strip_free(hb_strip *strip)
{
    if (!strip)
        return;
#pragma omp critical(fftw_planner)
    {
        fftw_destroy_plan(strip->forward);
        fftw_destroy_plan(strip->backward);
    }
    g_aligned_free(strip->line);
    g_aligned_free(strip->spectrum);
    g_free(strip->stages);
    g_free(strip);
}

double hb_strip_log_determinant(const hb_strip *strip)
{
    return strip->log_determinant;
}

/* The lattice gives the innovations, and its adjoint takes them back. */
static void solve_block(const stage *stages, size_t m, waves *f, waves *b)
{
    memcpy(b, f, m * sizeof *b);
    for (size_t j = 1; j < m; j++)
        reflect(stages[j].reflection, m - j, f + j, b);
    for (size_t j = 0; j < m; j++)
        for (size_t l = 0; l < LANES; l++)
            f[j].re[l] *= stages[j].precision[l], f[j].im[l] *= stages[j].precision[l];
    memset(b, 0, m * sizeof *b);
    for (size_t j = m; j-- > 1;)
        reflect(stages[j].reflection, m - j, f + j, b);
    for (size_t j = 0; j < m; j++)
        for (size_t l = 0; l < LANES; l++)
            f[j].re[l] += b[j].re[l], f[j].im[l] += b[j].im[l];
}

void hb_strip_solve(hb_strip *s, const double *in, double *out)
{
    const size_t m = s->width;
    if (m == 0)
        return;
    g_autofree waves *all = transform(s, in, s->first, m), *b = g_new(waves, m);
    for (size_t block = 0; block < s->blocks; block++)
        solve_block(s->stages + block * m, m, all + block * m, b);
    const double scale = 1.0 / s->length;
    for (size_t i = 0; i < m; i++) {
        for (size_t k = 0; k < s->frequencies; k++) {
            s->spectrum[k][0] = all[k / LANES * m + i].re[k % LANES];
            s->spectrum[k][1] = all[k / LANES * m + i].im[k % LANES];
        }
        fftw_execute(s->backward);
        double *to = out + (s->first + i) % s->lines * s->across;
        for (size_t x = 0; x < s->length; x++)
            to[x * s->along] += scale * s->line[x];
    }
}

/* The column of V for line first - y starts y lines on in V's first, so one pass of the lattice
 * over that gives the innovations of them all. */
double *hb_strip_diagonal(hb_strip *s, const double *V)
{
    const size_t m = s->width, n = s->lines, count = n + m;
    double *diagonal = g_new0(double, n);
    g_autofree waves *all = transform(s, V, 0, count), *b = g_new(waves, count);
    for (size_t block = 0; block < s->blocks; block++) {
        waves *f = all + block * count;
        memcpy(b, f, count * sizeof *b);
        for (size_t j = 0; j < m; j++) {
            const stage *at = &s->stages[block * m + j];
            reflect(at->reflection, count - j, f + j, b);
            double weights[LANES];
            for (size_t l = 0; l < LANES; l++)
                weights[l] = multiplicity(s, block * LANES + l) * at->precision[l] / s->length;
            for (size_t y = 0; y < n; y++) {
                const waves *e = &f[j + y];
                double sum = 0;
                for (size_t l = 0; l < LANES; l++)
                    sum += weights[l] * (e->re[l] * e->re[l] + e->im[l] * e->im[l]);
                diagonal[(s->first + n - y) % n] += sum;
            }
        }
    }
    return diagonal;
}
