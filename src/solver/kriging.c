#include "solver/kriging.h"

#include <cblas.h>
#include <lapacke.h>
#include <string.h>

enum { FEWEST_MEMBERS = 16 };

/* A patch may take so many times as long as its members would alone. */
static const double dearer = 4;

typedef struct {
    const hb_ordering *ordering;
    const hb_evidence *evidence;
    const hb_points *places;
    uint32_t *own;  /* Each place's m neighbours. */
    uint8_t *taken; /* A bit for each site; all are 0 between patches. */
    hb_matrix *W;
    double *variances;
} kriging;

static hb_points some_of(const hb_points *places, size_t first, size_t count, const double **axes)
{
    for (size_t d = 0; d < places->dimension; d++)
        axes[d] = places->axes[d] + first;
    return (hb_points){count, places->dimension, axes};
}

/* Makes room for some rows of m weights, and returns where they start. */
static size_t add_rows(hb_matrix *W, size_t count, size_t m)
{
    const size_t at = W->start[W->rows];
    W->index = g_renew(int, W->index, at + count * m);
    W->value = g_renew(double, W->value, at + count * m);
    for (size_t k = 1; k <= count; k++)
        W->start[++W->rows] = at + k * m;
    return at;
}

/* The places that have no rows yet, up to `end`, each with its own neighbours. */
static void krige_alone(const kriging *self, size_t end)
{
    const size_t first = self->W->rows, count = end - first, m = self->evidence->m;
    if (count == 0)
        return;
    const double *axes[HB_TREE_AXES];
    const hb_points places = some_of(self->places, first, count, axes);
    const size_t at = add_rows(self->W, count, m);
    memcpy(self->W->index + at, self->own + first * m, count * m * sizeof *self->own);
    hb_conditionals(self->evidence, &places, self->own + first * m, count, NULL,
                    self->W->value + at, self->variances + first);
}

/* Does nothing if so many neighbours cannot be factorised. */
static void krige_together(const kriging *self, size_t first, const hb_points *members, size_t n,
                           const uint32_t *shared)
{
    const hb_evidence *e = self->evidence;
    g_autofree double *x = g_new(double, (members->dimension * n)), *L = g_new(double, (n * n));
    const double *axes[HB_TREE_AXES];
    for (size_t d = 0; d < members->dimension; d++) {
        axes[d] = x + d * n;
        for (size_t j = 0; j < n; j++)
            x[d * n + j] = e->sites.axes[d][shared[j]];
    }
    const hb_points sites = {n, members->dimension, axes};
    hb_kernel_gram(e->kernel, &sites, L);
    for (size_t j = 0; j < n; j++)
        L[j * n + j] += e->lambda * e->noise[shared[j]];
    if (LAPACKE_dpotrf_work(LAPACK_COL_MAJOR, 'L', n, L, n) != 0)
        return;

    krige_alone(self, first);
    const size_t count = members->count, at = add_rows(self->W, count, n);
    double *weights = self->W->value + at, *variances = self->variances + first;
    hb_kernel_cross(e->kernel, &sites, members, weights);
    hb_kernel_diagonal(e->kernel, members, variances);
    cblas_dtrsm(CblasColMajor, CblasLeft, CblasLower, CblasNoTrans, CblasNonUnit, n, count, 1, L, n,
                weights, n);
    for (size_t k = 0; k < count; k++) {
        variances[k] -= cblas_ddot(n, weights + k * n, 1, weights + k * n, 1);
        memcpy(self->W->index + at + k * n, shared, n * sizeof *shared);
    }
    cblas_dtrsm(CblasColMajor, CblasLeft, CblasLower, CblasTrans, CblasNonUnit, n, count, 1, L, n,
                weights, n);
}

/* The most neighbours that so many members can share. */
static size_t affordable(size_t count, size_t m)
{
    const double seconds = dearer * count * hb_conditional_seconds(m);
    size_t n = m;
    while (n + 8 <= HB_MOST_NEIGHBOURS &&
           n * (count * 8e-9 + n * (4e-9 + (2 * count + n / 3.0) * 4e-11)) < seconds)
        n += 8;
    return n;
}

/* Adds to a set of n sites those that it lacks, until it has `most`, and returns its size. */
static size_t unite(const kriging *self, uint32_t *set, size_t n, size_t most, size_t count,
                    const uint32_t *more)
{
    for (size_t j = 0; j < n; j++)
        self->taken[set[j] / 8] |= 1 << set[j] % 8;
    for (const uint32_t *s = more; s < more + count && n < most; s++) {
        if (*s < self->ordering->sites.count && !(self->taken[*s / 8] >> *s % 8 & 1)) {
            self->taken[*s / 8] |= 1 << *s % 8;
            set[n++] = *s;
        }
    }
    for (size_t j = 0; j < n; j++)
        self->taken[set[j] / 8] = 0;
    return n;
}

/* Some places are a patch if their own neighbours leave room for more, which are their centre's.
 * Otherwise each half may be. */
static void find_patches(const kriging *self, size_t first, size_t count)
{
    if (count < FEWEST_MEMBERS)
        return;
    const size_t m = self->evidence->m, most = affordable(count, m), room = most * 4 / 5;
    g_autofree uint32_t *shared = g_new(uint32_t, 2 * most), *wider = g_new(uint32_t, most);
    size_t n = unite(self, shared, 0, room, count * m, self->own + first * m);
    if (n == room) {
        find_patches(self, first, count / 2);
        find_patches(self, first + count / 2, count - count / 2);
        return;
    }
    const double *axes[HB_TREE_AXES];
    const hb_points members = some_of(self->places, first, count, axes);
    double x[HB_TREE_AXES] = {0};
    for (size_t d = 0; d < members.dimension; d++)
        for (size_t k = 0; k < count; k++)
            x[d] += axes[d][k] / count;
    const hb_points centre = {1, members.dimension, (const double *[]){x, x + 1, x + 2, x + 3}};
    hb_ordering_search(self->ordering, &centre, most, wider);
    n = unite(self, shared, n, 2 * most, most, wider);
    krige_together(self, first, &members, n, shared);
}

hb_matrix *hb_krige(const hb_ordering *ordering, const hb_evidence *evidence,
                    const hb_points *places, double *variances)
{
    const size_t sites = ordering->sites.count;
    hb_matrix *W = g_new(hb_matrix, 1);
    *W = (hb_matrix){0, sites + 1, g_new0(size_t, places->count + 1)};
    g_autofree uint32_t *own = g_new(uint32_t, (places->count * evidence->m));
    g_autofree uint8_t *taken = g_new0(uint8_t, sites / 8 + 1);
    kriging self = {ordering, evidence, places, own, taken, W};
    self.variances = variances;
    hb_ordering_search(ordering, places, evidence->m, own);
    if (ordering->targets.error > HB_NEGLIGIBLE_ERROR)
        find_patches(&self, 0, places->count);
    krige_alone(&self, places->count);
    return W;
}
