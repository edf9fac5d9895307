#include "base/selected_inverse.h"

#include <cblas.h>
#include <lapacke.h>

struct hb_selected_inverse {
    const hb_cholesky *factor; /* Holds Z = (L L^T)^-1 in place of L. */
    int *position;             /* Of each row of A among those of L. */
    int *owner;                /* The supernode of each column of L. */
};

/* Where the supernode has `row`, which it must have at place `low` or later. */
static int place_of(hb_supernode node, int low, int row)
{
    for (int high = node.height - 1; node.rows[low] != row;) {
        const int middle = (low + high + 1) / 2;
        if (node.rows[middle] <= row)
            low = middle;
        else
            high = middle - 1;
    }
    return low;
}

/* Copies the lower triangle of Z[rows, rows] into a dense matrix. Those columns are all later than
 * the supernode that has these rows, so they are done, and they have all the rows too. */
static void gather(const hb_selected_inverse *inverse, int count, const int *rows, int *places,
                   double *Z)
{
    for (int j = 0; j < count;) {
        const hb_supernode node = hb_cholesky_supernode(inverse->factor, inverse->owner[rows[j]]);
        for (int i = j, place = rows[j] - node.first; i < count; i++, place++)
            places[i] = place = place_of(node, place, rows[i]);
        for (; j < count && rows[j] < node.first + node.width; j++) {
            const double *column = node.values + (size_t)(rows[j] - node.first) * node.height;
            for (int i = j; i < count; i++)
                Z[(size_t)j * count + i] = column[places[i]];
        }
    }
}

/* For the supernode [L1; L2], with Y = L2 L1^-1 and Z22 the part of Z on the rows of L2:
 *     Z21 = -Z22 Y,    Z11 = (L1 L1^T)^-1 - Y^T Z21. */
static void invert_block(hb_supernode node, const double *Z22, double *Y)
{
    const int width = node.width, height = node.height, below = height - width;
    double *top = node.values, *bottom = top + width;
    if (below > 0) {
        LAPACKE_dlacpy_work(LAPACK_COL_MAJOR, 'A', below, width, bottom, height, Y, below);
        cblas_dtrsm(CblasColMajor, CblasRight, CblasLower, CblasNoTrans, CblasNonUnit, below, width,
                    1, top, height, Y, below);
    }
    LAPACKE_dpotri_work(LAPACK_COL_MAJOR, 'L', width, top, height);
    if (below > 0) {
        cblas_dsymm(CblasColMajor, CblasLeft, CblasLower, below, width, -1, Z22, below, Y, below, 0,
                    bottom, height);
        cblas_dgemm(CblasColMajor, CblasTrans, CblasNoTrans, width, width, below, -1, Y, below,
                    bottom, height, 1, top, height);
    }
}

/* The same for a single column, where calling BLAS would cost more than the arithmetic. */
static void invert_column(hb_supernode node, const double *Z22, double *y)
{
    const int below = node.height - 1;
    const double reciprocal = 1 / node.values[0];
    double *z = node.values + 1, diagonal = reciprocal * reciprocal;
    for (int i = 0; i < below; i++) {
        y[i] = z[i] * reciprocal;
        z[i] = 0;
    }
    for (int j = 0; j < below; j++) {
        const double *column = Z22 + (size_t)j * below;
        double sum = z[j] - column[j] * y[j];
        for (int i = j + 1; i < below; i++) {
            sum -= column[i] * y[i];
            z[i] -= column[i] * y[j];
        }
        z[j] = sum;
        diagonal -= y[j] * sum;
    }
    node.values[0] = diagonal;
}

hb_selected_inverse *hb_selected_inverse_new(hb_cholesky *factor)
{
    const size_t size = hb_cholesky_size(factor), count = hb_cholesky_supernodes(factor);
    const int *order = hb_cholesky_order(factor);
    hb_selected_inverse *inverse = g_new(hb_selected_inverse, 1);
    *inverse = (hb_selected_inverse){factor, g_new(int, size), g_new(int, size)};
    size_t room = 1;
    for (size_t s = 0; s < count; s++) {
        const hb_supernode node = hb_cholesky_supernode(factor, s);
        room = MAX(room, (size_t)(node.height - node.width) * node.height);
        for (int j = node.first; j < node.first + node.width; j++) {
            inverse->position[order[j]] = j;
            inverse->owner[j] = (int)s;
        }
    }
    g_autofree int *places = g_new(int, size);
    g_autofree double *work = g_new0(double, room);
    for (size_t s = count; s-- > 0;) {
        const hb_supernode node = hb_cholesky_supernode(factor, s);
        const int below = node.height - node.width;
        gather(inverse, below, node.rows + node.width, places, work);
        (node.width > 1 ? invert_block : invert_column)(node, work, work + (size_t)below * below);
    }
    return inverse;
}

void hb_selected_inverse_free(hb_selected_inverse *inverse)
{
    if (!inverse)
        return;
    g_free(inverse->position);
    g_free(inverse->owner);
    g_free(inverse);
}

static double entry(const hb_selected_inverse *inverse, size_t i, size_t j)
{
    const int a = inverse->position[i], b = inverse->position[j], column = MIN(a, b);
    const hb_supernode node = hb_cholesky_supernode(inverse->factor, inverse->owner[column]);
    const int own = column - node.first;
    return node.values[(size_t)own * node.height + place_of(node, own, MAX(a, b))];
}

double hb_selected_inverse_form(const hb_selected_inverse *inverse, hb_row t)
{
    double sum = 0;
    for (size_t a = 0; a < t.count; a++)
        for (size_t b = 0; b <= a; b++)
            sum += (a == b ? 1 : 2) * t.value[a] * t.value[b] *
                   entry(inverse, hb_row_column(t, a), hb_row_column(t, b));
    return sum;
}
