/* Observing candidate i lowers the total variance of the nodes by |f_i|^2 / (S_ii + s_i). The
 * lengths |f_i|^2 follow each pick at the price of one product with F^T. */
#include <cblas.h>
#include <math.h>

#include "design/criterion.h"

enum { BLOCK = 64 };

/* F is of the proper part, given the picks that count; the subscript u takes the nodes' rows. */
typedef struct {
    const hb_conditional *law; /* One that has a product. */
    hb_conditional *table;
    double *lengths; /* |f_i|^2. */
    double largest;  /* Of those, when they were last computed without subtraction. */
    double *overlap; /* T = F^T R_u. */
    /* For the pick last studied, with it counting: F^T g_u, R_u^T g_u and |g_u|^2. */
    double *image, *along, square;
} work;

static void destroy(void *opaque)
{
    work *w = opaque;
    hb_conditional_free(w->table);
    g_free(w->lengths);
    g_free(w->overlap);
    g_free(w->image);
    g_free(w->along);
    g_free(w);
}

/* out = F^T in, given all the picks but `ignored`. */
static void product(const hb_search *search, size_t ignored, const double *in, double *out)
{
    const hb_conditional *law = ((const work *)search->work)->law;
    const hb_picks *picks = &search->picks;
    hb_conditional_product(law, 1, in, out);
    for (size_t t = 0; t < picks->filled; t++) {
        const double *g = hb_picks_column(picks, t);
        if (t != ignored)
            cblas_daxpy(law->candidates, -cblas_ddot(law->nodes, g + law->first_node, 1, in, 1), g,
                        1, out, 1);
    }
}

static void compute_overlap(hb_search *search, size_t ignored)
{
    const work *w = search->work;
    const hb_conditional *law = w->law;
    for (size_t a = 0; a < search->spread.flat_count; a++)
        product(search, ignored, search->spread.flat + a * law->size + law->first_node,
                w->overlap + a * law->candidates);
}

static void compute_lengths(hb_search *search, size_t ignored)
{
    work *w = search->work;
    const hb_conditional *law = w->law;
    const hb_picks *picks = &search->picks;
    const size_t n = law->candidates, size = law->size, k = picks->filled;
    g_autofree double *block = g_new(double, (BLOCK * size)), *rows = g_new(double, (BLOCK * k));
    double *F = block + law->first_node;
    for (size_t first = 0; first < n; first += BLOCK) {
        const size_t count = MIN(BLOCK, n - first);
        hb_conditional_column_range(law, first, count, size, block);
        for (size_t t = 0; t < k; t++)
            for (size_t j = 0; j < count; j++)
                rows[t * count + j] = t == ignored ? 0 : hb_picks_column(picks, t)[first + j];
        cblas_dgemm(CblasColMajor, CblasNoTrans, CblasTrans, law->nodes, count, k, -1,
                    picks->columns + law->first_node, picks->length, rows, count, 1, F, size);
        for (size_t j = 0; j < count; j++)
            w->lengths[first + j] = cblas_ddot(law->nodes, F + j * size, 1, F + j * size, 1);
    }
    w->largest = w->lengths[cblas_idamax(n, w->lengths, 1)];
}

static hb_status create(hb_search *search, hb_place place, hb_error *err)
{
    const hb_conditional *law = search->law;
    const size_t n = law->candidates, p = law->spread.flat_count;
    work *w = search->work = g_new(work, 1);
    *w = (work){law, .lengths = g_new(double, n), .overlap = g_new(double, (n * p)),
                .image = g_new(double, n), .along = g_new(double, p)};
    if (!law->type->product) {
        HB_TRY(hb_design_afford((double)n * law->size, "an A-optimal design with this kernel",
                                place, err));
        w->law = w->table = hb_conditional_tabulated(law);
    }
    if (w->law->type->squared_lengths)
        w->largest = hb_conditional_squared_lengths(law, w->lengths);
    else
        compute_lengths(search, SIZE_MAX);
    compute_overlap(search, SIZE_MAX);
    return HB_OK;
}

static void study(hb_search *search, size_t position, bool is_new)
{
    work *w = search->work;
    const size_t nodes = w->law->nodes, size = w->law->size, first = w->law->first_node;
    const double *g = hb_picks_column(&search->picks, position), *e = g + size;
    product(search, SIZE_MAX, g + first, w->image);
    w->square = cblas_ddot(nodes, g + first, 1, g + first, 1);
    for (size_t a = 0; a < search->spread.flat_count; a++)
        w->along[a] = cblas_ddot(nodes, search->spread.flat + a * size + first, 1, g + first, 1) -
                      (is_new ? w->square * e[a] : 0);
}

/* Without the pick, F is F + g_u g^T and R_u is R_u + g_u e^T. */
static void shift(hb_search *search, size_t position, double sign)
{
    const work *w = search->work;
    const size_t n = w->law->candidates;
    const double *g = hb_picks_column(&search->picks, position), *e = g + w->law->size;
    for (size_t i = 0; i < n; i++)
        w->lengths[i] += sign * g[i] * (2 * w->image[i] + w->square * g[i]);
    for (size_t a = 0; a < search->spread.flat_count; a++) {
        cblas_daxpy(n, sign * e[a], w->image, 1, w->overlap + a * n, 1);
        cblas_daxpy(n, sign * (w->along[a] + w->square * e[a]), g, 1, w->overlap + a * n, 1);
    }
}

/* Row i of U = R W splits into an open part o and the rest r. The whole covariance with the nodes
 * is h = f_i + U_u r + tau U_u o, and the gain |h|^2 / (d + tau |o|^2), d being the finite part of
 * S_ii + s_i. The open columns of U_u are orthonormal, so for o != 0 the gain tends to
 * tau + (2 (f_i + U_u r) . U_u o - d) / |o|^2. */
static void gains(hb_search *search, size_t position, double *out)
{
    const work *w = search->work;
    const hb_spread *spread = &search->spread;
    const size_t n = w->law->candidates, size = spread->size, p = spread->flat_count;
    /* Subtraction has left the lengths with about five digits. */
    if (fabs(w->lengths[cblas_idamax(n, w->lengths, 1)]) < 1e-10 * w->largest) {
        compute_lengths(search, position);
        compute_overlap(search, position);
    }
    const double *U = spread->directions, *at_nodes = U + w->law->first_node;
    g_autofree double *gram = g_new0(double, (p * p));
    for (size_t a = 0; a < p * p; a++)
        gram[a] = cblas_ddot(w->law->nodes, at_nodes + a / p * size, 1, at_nodes + a % p * size, 1);
    for (size_t i = 0; i < n; i++) {
        double length = w->lengths[i], with_open = 0;
        for (size_t a = 0; a < p; a++) {
            double proper = 0, flat = 0; /* f_i and U_u r, each times column a of U_u. */
            for (size_t b = 0; b < p; b++) {
                proper += w->overlap[b * n + i] * spread->basis[a * p + b];
                flat += b < spread->open ? 0 : gram[a * p + b] * U[b * size + i];
            }
            if (a < spread->open)
                with_open += U[a * size + i] * (proper + flat);
            else
                length += U[a * size + i] * (2 * proper + flat);
        }
        const double d = hb_spread_finite(spread, i) + w->law->noise[i];
        out[i] = spread->open ? (2 * with_open - d) / hb_spread_openness(spread, i) : length / d;
    }
}

const hb_criterion_type hb_criterion_a = {true, create, study, shift, gains, destroy};
