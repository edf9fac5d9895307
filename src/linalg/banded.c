#include "linalg/banded.h"

#include <string.h>

#include "base/simd.h"

enum { W = 4, GROUP = 3 }; /* Of a tile's side; and the tiles whose sums fit in the registers. */

typedef double lanes __attribute__((vector_size(W * sizeof(double)), aligned(8), may_alias));
typedef lanes tile[W]; /* By columns. */

/* Panel J is four columns of L: the inverse of the tile on the diagonal, and those below it. */
struct hb_banded {
    size_t size, panels, height; /* The last is in tiles. */
    tile *L;
    size_t *start; /* The pattern's entries, panel by panel: where each panel's begin, */
    int *entry;    /* which each is, */
    int *place;    /* and where in the panel it goes. */
};

hb_banded *hb_banded_new(const hb_matrix *lower)
{
    hb_banded *b = g_new0(hb_banded, 1);
    const size_t n = b->size = lower->rows, stored = hb_matrix_stored(lower);
    b->panels = (n + W - 1) / W;
    b->start = g_new0(size_t, b->panels + 2);
    for (size_t i = 0; i < n; i++) {
        for (size_t k = lower->start[i]; k < lower->start[i + 1]; k++) {
            b->start[lower->index[k] / W + 2]++;
            b->height = MAX(b->height, i / W - lower->index[k] / W + 1);
        }
    }
    for (size_t J = 0; J < b->panels; J++)
        b->start[J + 2] += b->start[J + 1];
    b->entry = g_new(int, stored);
    b->place = g_new(int, stored);
    for (size_t i = 0; i < n; i++) {
        for (size_t k = lower->start[i]; k < lower->start[i + 1]; k++) {
            const size_t j = lower->index[k], at = b->start[j / W + 1]++;
            b->entry[at] = (int)k;
            b->place[at] = (int)(((i / W - j / W) * W + j % W) * W + i % W);
        }
    }
    b->L = g_aligned_alloc(b->panels * b->height, sizeof(tile), 64);
    return b;
}

void hb_banded_free(hb_banded *b)
{
    if (!b)
        return;
    g_aligned_free(b->L);
    g_free(b->start);
    g_free(b->entry);
    g_free(b->place);
    g_free(b);
}

/* The last panel is made up with the identity. */
HB_INLINE void fill(const hb_banded *b, size_t J, const double *values, const int *where)
{
    double *panel = memset(b->L + J * b->height, 0, b->height * sizeof(tile));
    for (size_t k = b->start[J]; k < b->start[J + 1]; k++)
        panel[b->place[k]] = values[where[b->entry[k]]];
    for (size_t j = b->size; j < (J + 1) * W; j++)
        panel[j % W * (W + 1)] = 1;
}

/* sums[t] -= left[t] right^T, for t < count. */
HB_INLINE void subtract(int count, const tile *left, const double *right, tile *sums)
{
#pragma GCC unroll 4
    for (int k = 0; k < W; k++)
#pragma GCC unroll 4
        for (int c = 0; c < W; c++)
#pragma GCC unroll 4
            for (int t = 0; t < count; t++)
                sums[t][c] -= left[t][k] * right[k * W + c];
}

/* Takes from `count` tiles of panel J, from `first`, what the earlier panels account for:
 * A(I, J) - sum over K of L(I, K) L(J, K)^T. Panel J - back reaches only some of them. */
HB_INLINE void update(const hb_banded *b, size_t J, size_t first, int count)
{
    const size_t height = b->height;
    tile *out = b->L + J * height + first, sums[GROUP];
#pragma GCC unroll 12
    for (int k = 0; k < count * W; k++)
        sums[k / W][k % W] = out[k / W][k % W];
    size_t back = MIN(J, height - 1 - first);
    const tile *row = b->L + (J - back) * height + back;
#pragma GCC unroll 4
    for (int reached = 1; reached < count; reached++) {
        if (back > 0 && back + first + reached == height) {
            subtract(reached, row + first, (const double *)row, sums);
            back--, row += height - 1;
        }
    }
    for (; back > 0; back--, row += height - 1)
        subtract(count, row + first, (const double *)row, sums);
#pragma GCC unroll 12
    for (int k = 0; k < count * W; k++)
        out[k / W][k % W] = sums[k / W][k % W];
}

/* Replaces a tile's lower triangle A = U D U^T, U having a unit diagonal, by D^(-1/2) U^-1. No
 * division waits for a root. */
HB_INLINE bool invert_root(double *a)
{
    double u[W][W], inverse[W][W] = {{1}, {0, 1}, {0, 0, 1}, {0, 0, 0, 1}}, roots[W];
    bool definite = true;
#pragma GCC unroll 4
    for (int j = 0; j < W; j++)
#pragma GCC unroll 4
        for (int i = j; i < W; i++)
            u[j][i] = a[j * W + i];
#pragma GCC unroll 4
    for (int j = 0; j < W; j++) {
        const double reciprocal = 1 / u[j][j];
        definite &= u[j][j] > 0;
        roots[j] = sqrt(reciprocal);
#pragma GCC unroll 4
        for (int i = j + 1; i < W; i++) {
#pragma GCC unroll 4
            for (int k = j + 1; k <= i; k++)
                u[k][i] -= u[j][i] * u[j][k] * reciprocal;
#pragma GCC unroll 4
            for (int k = 0; k <= j; k++)
                inverse[k][i] -= u[j][i] * reciprocal * inverse[k][j];
        }
    }
#pragma GCC unroll 16
    for (int k = 0; k < W * W; k++)
        a[k] = k % W < k / W ? 0 : inverse[k / W][k % W] * roots[k % W];
    return definite;
}

/* out = out inverse^T */
HB_INLINE void divide(const double *restrict inverse, lanes *restrict out)
{
#pragma GCC unroll 4
    for (int c = W - 1; c >= 0; c--) {
        lanes sum = out[c] * inverse[c * W + c];
#pragma GCC unroll 4
        for (int k = 0; k < c; k++)
            sum += out[k] * inverse[k * W + c];
        out[c] = sum;
    }
}

/* Each panel is filled a step ahead, so that its scattered stores are done before it is read. */
HB_VECTORISED static bool factor(const hb_banded *b, const double *values, const int *where)
{
    bool definite = true;
    fill(b, 0, values, where);
    for (size_t J = 0; J < b->panels && definite; J++) {
        tile *panel = b->L + J * b->height;
        const size_t tiles = MIN(b->height, b->panels - J);
        for (size_t t = 0; t < tiles; t += GROUP) {
            if (t + 1 == tiles)
                update(b, J, t, 1);
            else if (t + 2 == tiles)
                update(b, J, t, 2);
            else
                update(b, J, t, GROUP);
            if (t == 0)
                definite = invert_root((double *)panel);
        }
        if (J + 1 < b->panels)
            fill(b, J + 1, values, where);
        for (size_t t = 1; t < tiles; t++)
            divide((const double *)panel, panel[t]);
    }
    return definite;
}

bool hb_banded_factor(hb_banded *b, const double *values, const int *where)
{
    return b->size == 0 || factor(b, values, where);
}

/* *out = a x */
HB_INLINE void multiply(const lanes *a, const lanes *x, lanes *out)
{
    *out = (a[0] * (*x)[0] + a[1] * (*x)[1]) + (a[2] * (*x)[2] + a[3] * (*x)[3]);
}

/* *out = the sum down each column of a. */
HB_INLINE void add_down(const lanes *a, lanes *out)
{
    const lanes front = (lanes){a[0][0], a[1][0], a[0][2], a[1][2]} +
                        (lanes){a[0][1], a[1][1], a[0][3], a[1][3]},
                rear = (lanes){a[2][0], a[3][0], a[2][2], a[3][2]} +
                       (lanes){a[2][1], a[3][1], a[2][3], a[3][3]};
    *out = (lanes){front[0], front[1], rear[2], rear[3]} +
           (lanes){front[2], front[3], rear[0], rear[1]};
}

HB_VECTORISED static void substitute(const hb_banded *b, lanes *x)
{
    const size_t panels = b->panels, height = b->height;
    const tile *L = b->L;
    for (size_t J = 0; J < panels; J++) {
        const tile *panel = L + J * height;
        lanes solved, part;
        multiply(panel[0], x + J, &solved);
        x[J] = solved;
        for (size_t t = 1; t < MIN(height, panels - J); t++) {
            multiply(panel[t], &solved, &part);
            x[J + t] -= part;
        }
    }
    for (size_t J = panels; J-- > 0;) {
        const tile *panel = L + J * height;
        tile sums = {{0}};
        lanes known;
        for (size_t t = MIN(height, panels - J) - 1; t > 0; t--)
#pragma GCC unroll 4
            for (int c = 0; c < W; c++)
                sums[c] += panel[t][c] * x[J + t];
        add_down(sums, &known);
#pragma GCC unroll 4
        for (int c = 0; c < W; c++)
            sums[c] = panel[0][c] * (x[J] - known);
        add_down(sums, x + J);
    }
}

void hb_banded_solve(const hb_banded *b, double *x)
{
    substitute(b, (lanes *)x);
}
