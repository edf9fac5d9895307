/* The steps that hibis cannot do without, on one thread. Each prints its least CPU seconds.
 *     floor cholmod NX NY     factorises (10 + A)^2 on NX x NY nodes, after its analysis
 *     floor dsyevd N          the eigenvalues and vectors of a symmetric N x N matrix
 *     floor dsytrd N          its tridiagonal form
 *     floor dpotrf N          its Cholesky factor
 *     floor dgemm N           its square
 *     floor fft NX NY NZ      a real Fourier transform, after its planning
 *     floor exp N             exponentials, in vectors
 *     floor normals N         standard normal numbers
 *     floor scan FILE         reads the bytes, and adds up their digits
 *     floor write FILE N      puts N bytes on the disk
 *     floor print FILE N      the same, making each a decimal digit first */
#include <fftw3.h> /* Before cblas.h, whose complex.h would change fftw_complex. */

#include <cblas.h>
#include <glib.h>
#include <lapacke.h>
#include <math.h>
#include <omp.h>
#include <stdbool.h>
#include <stdio.h>
#include <string.h>
#include <suitesparse/cholmod.h>
#include <time.h>
#include <unistd.h>

#include "base/libraries.h"
#include "base/random.h"
#include "base/simd.h"

/* Repeats a step for 20 ms and keeps its least time. */
typedef struct {
    double start, least, total;
} watch;

static double now(void)
{
    struct timespec time;
    clock_gettime(CLOCK_THREAD_CPUTIME_ID, &time);
    return (double)time.tv_sec + 1e-9 * (double)time.tv_nsec;
}

static bool again(watch *w)
{
    w->start = now();
    return w->total < 0.02;
}

static void stop(watch *w)
{
    const double taken = now() - w->start;
    w->least = fmin(w->least, taken);
    w->total += taken;
}

static int count(const char *word)
{
    return (int)g_ascii_strtoll(word, NULL, 10);
}

static double *random_numbers(size_t size)
{
    hb_rng rng = hb_rng_stream(1, HB_STREAM_NOISE, 0);
    double *numbers = g_new(double, size);
    hb_rng_normals(&rng, size, numbers);
    return numbers;
}

static void add_entry(cholmod_triplet *entries, int row, int column, double value)
{
    ((int *)entries->i)[entries->nnz] = row;
    ((int *)entries->j)[entries->nnz] = column;
    ((double *)entries->x)[entries->nnz++] = value;
}

/* Bilinear interpolation at any sites adds no entry to this pattern. */
static cholmod_sparse *precision(int side, int rows, cholmod_common *common)
{
    const int nodes = side * rows;
    const double link = -nodes; /* -1 / h^2 */
    cholmod_triplet *entries =
        cholmod_allocate_triplet(nodes, nodes, 3 * (size_t)nodes, -1, CHOLMOD_REAL, common);
    for (int k = 0; k < nodes; k++) {
        add_entry(entries, k, k, 10 - 4 * link);
        if (k % side > 0)
            add_entry(entries, k, k - 1, link);
        if (k >= side)
            add_entry(entries, k, k - side, link);
    }
    cholmod_sparse *root = cholmod_triplet_to_sparse(entries, 0, common);
    cholmod_sparse *square = cholmod_ssmult(root, root, 1, true, true, common);
    cholmod_free_triplet(&entries, common);
    cholmod_free_sparse(&root, common);
    return square;
}

static void time_cholmod(char **words, watch *w)
{
    omp_set_max_active_levels(0); /* Else CHOLMOD starts four threads. */
    cholmod_common common;
    cholmod_start(&common);
    cholmod_sparse *q = precision(count(words[1]), count(words[2]), &common);
    cholmod_factor *factor = cholmod_analyze(q, &common);
    cholmod_factorize(q, factor, &common); /* The first also pays for fresh memory. */
    for (; again(w); stop(w))
        cholmod_factorize(q, factor, &common);
    g_assert(common.status == CHOLMOD_OK);
    cholmod_free_factor(&factor, &common);
    cholmod_free_sparse(&q, &common);
    cholmod_finish(&common);
}

static int dense_step(const char *name, int n, double *a, double *work)
{
    if (g_str_equal(name, "dsyevd"))
        return LAPACKE_dsyevd(LAPACK_COL_MAJOR, 'V', 'L', n, a, n, work);
    if (g_str_equal(name, "dsytrd"))
        return LAPACKE_dsytrd(LAPACK_COL_MAJOR, 'L', n, a, n, work, work + n, work + 2L * n);
    if (g_str_equal(name, "dpotrf"))
        return LAPACKE_dpotrf_work(LAPACK_COL_MAJOR, 'L', n, a, n);
    cblas_dgemm(CblasColMajor, CblasNoTrans, CblasNoTrans, n, n, n, 1, a, n, a, n, 0, work, n);
    return 0;
}

static void time_dense(char **words, watch *w)
{
    const int n = count(words[1]);
    const size_t size = (size_t)n * n;
    g_autofree double *work = random_numbers(size);
    for (; again(w); stop(w)) {
        g_autofree double *matrix = random_numbers(size);
        for (size_t k = 0; k < size; k += n + 1)
            matrix[k] += 4 * sqrt(n); /* Twice the spectral radius, so it is positive definite. */
        again(w);
        const int status = dense_step(words[0], n, matrix, work);
        g_assert(status == 0);
    }
}

static void time_fft(char **words, watch *w)
{
    const int nx = count(words[1]), ny = count(words[2]), nz = count(words[3]);
    const size_t size = (size_t)nx * ny * nz;
    g_autofree double *in = random_numbers(size);
    fftw_complex *out = fftw_alloc_complex(size);
    fftw_plan plan = fftw_plan_dft_r2c_3d(nz, ny, nx, in, out, FFTW_ESTIMATE);
    for (; again(w); stop(w))
        fftw_execute(plan);
    fftw_destroy_plan(plan);
    fftw_free(out);
}

HB_VECTORISED static void exponentials(size_t size, const double *in, double *out)
{
#pragma omp simd
    for (size_t i = 0; i < size; i++)
        out[i] = exp(in[i]);
}

static void time_vector(char **words, watch *w)
{
    const size_t size = count(words[1]);
    g_autofree double *in = random_numbers(size), *out = random_numbers(size);
    hb_rng rng = hb_rng_stream(1, HB_STREAM_NOISE, 0);
    for (; again(w); stop(w))
        if (g_str_equal(words[0], "exp"))
            exponentials(size, in, out);
        else
            hb_rng_normals(&rng, size, out);
}

static void time_scan(char **words, watch *w)
{
    for (; again(w); stop(w)) {
        g_autofree char *text = NULL;
        const bool read = g_file_get_contents(words[1], &text, NULL, NULL);
        g_assert(read);
        volatile uint64_t kept = 0;
        for (const char *at = text; *at; at++) {
            uint64_t digits = 0;
            for (; *at >= '0' && at[1]; at++)
                digits = 10 * digits + *at - '0';
            kept += digits;
        }
    }
}

static void time_write(char **words, watch *w)
{
    enum { DIGITS = 16, BLOCK = 4096 * DIGITS };
    const bool printed = g_str_equal(words[0], "print");
    g_autofree char *block = g_malloc0(BLOCK);
    for (; again(w); stop(w)) {
        FILE *file = fopen(words[1], "wbe");
        g_assert(file);
        for (int left = count(words[2]); left > 0; left -= BLOCK) {
            for (int i = 0; printed && i < MIN(left, BLOCK); i += DIGITS)
                for (uint64_t k = 0, rest = (uint64_t)left * left + i; k < DIGITS; k++, rest /= 10)
                    block[i + k] = (char)('0' + rest % 10);
            fwrite(block, 1, MIN(left, BLOCK), file);
        }
        fflush(file);
        fdatasync(fileno(file));
        fclose(file);
        remove(words[1]);
    }
}

static const struct {
    const char *name;
    int arguments;
    void (*time)(char **words, watch *w);
} steps[] = {{"cholmod", 2, time_cholmod}, {"dsyevd", 1, time_dense},   {"dsytrd", 1, time_dense},
             {"dpotrf", 1, time_dense},    {"dgemm", 1, time_dense},    {"fft", 3, time_fft},
             {"exp", 1, time_vector},      {"normals", 1, time_vector}, {"scan", 1, time_scan},
             {"write", 2, time_write},     {"print", 2, time_write}};

int main(int argc, char **argv)
{
    hb_libraries_enter(1);
    watch w = {.least = INFINITY};
    for (size_t i = 0; i < G_N_ELEMENTS(steps); i++)
        if (argc == 2 + steps[i].arguments && g_str_equal(argv[1], steps[i].name))
            steps[i].time(argv + 1, &w);
    g_assert(w.total > 0);
    printf("%g\n", w.least);
    return 0;
}
