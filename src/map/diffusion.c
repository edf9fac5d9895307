/* p at the sites, where -div(u grad p) = source, with u constant on each cell. p = edge on the
 * boundary, but for the insulated sides, through which nothing flows.
 *
 * By finite elements A(u) p = load, and A is linear in u. So with A q = B^T r, B being the
 * interpolation to the sites, and q = 0 where p is given, (F'(u)^T r)_c = -q^T A(cell c) p. */
#include <cblas.h>
#include <string.h>

#include "base/cholesky.h"
#include "base/simd.h"
#include "linalg/banded.h"
#include "map/map.h"
#include "map/mesh.h"

/* Up to this half-width a band is quicker than CHOLMOD: on a plane, and in a volume. */
enum { WIDEST_IN_PLANE = 220, WIDEST_IN_VOLUME = 400 };

/* A's entry (v, v + reach) is at v in the diagonal of that reach. */
typedef struct {
    size_t count, reach[HB_MOST_CORNERS * HB_MOST_CORNERS];
    size_t of[HB_MOST_CORNERS][HB_MOST_CORNERS]; /* Which joins two corners. */
} diagonals;

typedef struct {
    hb_mesh mesh;
    diagonals diagonals;
    size_t cells;
    hb_place place;
    hb_matrix *B;
    int *cell; /* Of each element, or -1. */
    /* The vertices in order: those at which p is `unknown`, and then the others. */
    size_t unknown;
    int *vertices;
    bool lifted; /* Whether the edge is other than 0. */

    hb_matrix *A; /* Among the unknown; its lower triangle alone for a band. */
    int *where;   /* Of its entries, in `entries`. */
    hb_banded *band;
    hb_analysis *analysis;
    hb_cholesky *factor;

    /* At the vertices, each with zeros on both sides as far as an element reaches. */
    double *room, *load, *edge, *u, *p, *q, *work;
    double *entries; /* The diagonals. */
} diffusion;

static void close_diffusion(void *self)
{
    diffusion *s = self;
    hb_matrix_free(s->B);
    hb_matrix_free(s->A);
    hb_banded_free(s->band);
    hb_analysis_free(s->analysis);
    hb_cholesky_free(s->factor);
    void *arrays[] = {s->cell, s->vertices, s->where, s->room, s->entries, s};
    for (size_t k = 0; k < G_N_ELEMENTS(arrays); k++)
        g_free(arrays[k]);
}

/* out += factor x y */
HB_VECTORISED static void add_products(size_t count, double factor, const double *x,
                                       const double *y, double *out)
{
#pragma omp simd
    for (size_t i = 0; i < count; i++)
        out[i] += factor * x[i] * y[i];
}

static void assemble(diffusion *s)
{
    const hb_mesh *m = &s->mesh;
    memset(s->entries, 0, s->diagonals.count * m->count * sizeof *s->entries);
    for (size_t a = 0; a < m->corners; a++)
        for (size_t b = 0; b < m->corners; b++)
            if (m->corner[a] <= m->corner[b])
                cblas_daxpy(m->count, m->stiffness[a][b], s->u - m->corner[a], 1,
                            s->entries + s->diagonals.of[a][b] * m->count, 1);
}

static hb_status factor(diffusion *s, hb_error *err)
{
    assemble(s);
    bool definite = s->band && hb_banded_factor(s->band, s->entries, s->where);
    if (!s->band) {
        for (size_t k = 0; k < hb_matrix_stored(s->A); k++)
            s->A->value[k] = s->entries[s->where[k]];
        HB_TRY(hb_cholesky_factor(s->analysis, s->A, &s->factor, &definite, err));
    }
    return definite ? HB_OK : hb_reject(err, s->place, "u varies too much for p to be found");
}

/* Solves for x where p is unknown, from the loads that it holds there; elsewhere x = given. */
static void solve(diffusion *s, const double *given, double *x)
{
    for (size_t i = 0; i < s->unknown; i++)
        s->work[i] = x[s->vertices[i]];
    memset(s->work + s->unknown, 0, HB_BANDED_ROOM * sizeof *s->work);
    if (s->band)
        hb_banded_solve(s->band, s->work);
    else
        hb_cholesky_solve(s->factor, 1, s->work);
    for (size_t i = 0; i < s->unknown; i++)
        x[s->vertices[i]] = s->work[i];
    for (size_t i = s->unknown; i < s->mesh.count; i++)
        x[s->vertices[i]] = given ? given[s->vertices[i]] : 0;
}

static hb_status apply(void *self, const double *u, double *v, hb_error *err)
{
    diffusion *s = self;
    const hb_mesh *m = &s->mesh;
    for (size_t c = 0; c < s->cells; c++) {
        if (!(u[c] > 1e-100 && u[c] < 1e100)) {
            hb_reject(err, s->place, "forward.diffusion needs a positive u, and cell %zu has %.3g",
                      c + 1, u[c]);
            return hb_hint(err, "prior.transform = \"exp(w)\" keeps it positive");
        }
    }
    for (size_t e = 0; e < m->count; e++)
        s->u[e] = s->cell[e] < 0 ? 0 : u[s->cell[e]];
    HB_TRY(factor(s, err));
    memcpy(s->p, s->load, m->count * sizeof *s->p);
    for (size_t a = 0; s->lifted && a < m->corners; a++)
        for (size_t b = 0; b < m->corners; b++)
            add_products(m->count, -m->stiffness[a][b], s->u, s->edge + m->corner[b],
                         s->p + m->corner[a]);
    solve(s, s->edge, s->p);
    hb_matrix_apply(s->B, false, 1, s->p, v);
    return HB_OK;
}

/* The rows of an element's matrix k sum to 0, so -q^T k p is the sum over pairs of its corners of
 * k_ab (q_a - q_b) (p_a - p_b). */
HB_VECTORISED static void find_energies(const hb_mesh *m, const double *p, const double *q,
                                        double *out)
{
    memset(out, 0, m->count * sizeof *out);
    for (size_t a = 0; a < m->corners; a++) {
        for (size_t b = 0; b < a; b++) {
            const size_t i = m->corner[a], j = m->corner[b];
            const double k = m->stiffness[a][b];
#pragma omp simd
            for (size_t e = 0; e < m->count; e++)
                out[e] += k * (q[e + i] - q[e + j]) * (p[e + i] - p[e + j]);
        }
    }
}

static hb_status adjoint(void *self, const double *r, double *g, G_GNUC_UNUSED hb_error *err)
{
    diffusion *s = self;
    hb_matrix_apply(s->B, true, 1, r, s->q);
    solve(s, NULL, s->q);
    find_energies(&s->mesh, s->p, s->q, s->work);
    memset(g, 0, s->cells * sizeof *g);
    for (size_t e = 0; e < s->mesh.count; e++)
        if (s->cell[e] >= 0)
            g[s->cell[e]] += s->work[e];
    return HB_OK;
}

static bool is_given(const hb_mesh *m, unsigned insulated, size_t vertex)
{
    unsigned sides = 0;
    for (size_t d = 0; d < m->dimension; d++) {
        const size_t position = hb_mesh_position(m, vertex, d);
        sides |= ((position == 0) | (position == m->elements[d]) << 1) << 2 * d;
    }
    return sides & ~insulated;
}

static void lay_out(diffusion *s, unsigned insulated)
{
    const hb_mesh *m = &s->mesh;
    s->cell = g_new(int, m->count);
    s->vertices = g_new(int, m->count);
    for (size_t v = 0, last = m->count; v < m->count; v++) {
        s->cell[v] = hb_mesh_cell(m, v);
        s->vertices[is_given(m, insulated, v) ? --last : s->unknown++] = (int)v;
    }
    diagonals *d = &s->diagonals;
    for (size_t a = 0; a < m->corners; a++) {
        for (size_t b = 0; b < m->corners; b++) {
            d->reach[d->count] = labs((long)m->corner[a] - (long)m->corner[b]);
            while (d->reach[d->of[a][b]] != d->reach[d->count])
                d->of[a][b]++;
            d->count += d->of[a][b] == d->count;
        }
    }
    s->entries = g_new(double, d->count * m->count);
    double **arrays[] = {&s->load, &s->edge, &s->u, &s->p, &s->q, &s->work};
    const size_t margin = m->corner[m->corners - 1] + HB_BANDED_ROOM;
    s->room = g_new0(double, G_N_ELEMENTS(arrays) * (m->count + margin) + margin);
    for (size_t k = 0; k < G_N_ELEMENTS(arrays); k++)
        *arrays[k] = s->room + margin + k * (m->count + margin);
}

/* The entries are those that u = 1 fills; each holds its own place in the diagonals. */
static void find_pattern(diffusion *s, bool whole)
{
    const hb_mesh *m = &s->mesh;
    g_autofree int *number = g_new0(int, 2 * m->count); /* From 1. */
    for (size_t i = 0; i < s->unknown; i++)
        number[s->vertices[i]] = (int)i + 1;
    g_autofree bool *filled = g_new0(bool, s->diagonals.count * m->count);
    g_autoptr(GArray) list = g_array_new(false, false, sizeof(hb_entry));
    for (size_t e = 0; e < m->count; e++) {
        for (size_t ab = 0; s->cell[e] >= 0 && ab < m->corners * m->corners; ab++) {
            const size_t a = ab % m->corners, b = ab / m->corners,
                         at = s->diagonals.of[a][b] * m->count + e + m->corner[a];
            const int column = number[e + m->corner[a]] - 1, row = number[e + m->corner[b]] - 1;
            if (column < 0 || row < column || filled[at])
                continue;
            filled[at] = true;
            const hb_entry pair[] = {{row, column, at}, {column, row, at}};
            g_array_append_vals(list, pair, whole && row > column ? 2 : 1);
        }
    }
    s->A = hb_matrix_sparse(s->unknown, s->unknown, list->len, (hb_entry *)list->data);
    s->where = g_new(int, list->len);
    for (size_t k = 0; k < list->len; k++)
        s->where[k] = (int)s->A->value[k];
}

/* By Gauss's rule with two points an axis, which lie in an element as its corners do. */
static hb_status find_load(diffusion *s, const hb_given *source, const hb_context *context,
                           hb_error *err)
{
    const hb_mesh *m = &s->mesh;
    g_autofree int *elements = g_new(int, m->count);
    size_t count = 0;
    for (size_t e = 0; e < m->count; e++)
        if (s->cell[e] >= 0)
            elements[count++] = (int)e;
    for (size_t point = 0; point < m->corners; point++) {
        double shares[HB_MAX_DIMENSION], weight = 1;
        for (size_t d = 0; d < m->dimension; d++) {
            shares[d] = 0.5 + (point >> d & 1 ? 1 : -1) / sqrt(12);
            weight *= m->step[d] / 2;
        }
        g_auto(hb_frame) places = hb_mesh_places(m, count, elements, shares);
        g_autofree double *values = NULL;
        HB_TRY(hb_given_field(source, context, &places, &values, err));
        for (size_t a = 0; a < m->corners; a++) {
            const double share = weight * hb_mesh_shape(m, a, shares);
            for (size_t i = 0; i < count; i++)
                s->load[elements[i] + m->corner[a]] += share * values[i];
        }
    }
    return HB_OK;
}

static hb_status find_edge(diffusion *s, const hb_given *edge, const hb_context *context,
                           hb_error *err)
{
    const int *given = s->vertices + s->unknown;
    g_auto(hb_frame) places =
        hb_mesh_places(&s->mesh, s->mesh.count - s->unknown, given, (double[HB_MAX_DIMENSION]){0});
    g_autofree double *values = NULL;
    HB_TRY(hb_given_field(edge, context, &places, &values, err));
    for (size_t i = 0; i < places.rows; i++)
        s->lifted |= (s->edge[given[i]] = values[i]) != 0;
    return HB_OK;
}

static size_t width_of(const hb_mesh *m)
{
    return m->corner[m->corners - 1];
}

static bool is_narrow(const hb_mesh *m)
{
    return width_of(m) <= (m->dimension < 3 ? WIDEST_IN_PLANE : WIDEST_IN_VOLUME);
}

static hb_status open_diffusion(const hb_map *map, const hb_context *context, const hb_sites *sites,
                                hb_simulator *F, hb_error *err)
{
    diffusion *s = g_new0(diffusion, 1);
    s->mesh = hb_mesh_of(context->domain->grid, map->elements);
    s->cells = context->domain->size;
    s->place = map->given.quote.place;
    s->B = hb_mesh_interpolation(&s->mesh, &sites->coordinates);
    lay_out(s, map->insulated);
    const bool narrow = is_narrow(&s->mesh) || s->unknown == 0;
    find_pattern(s, !narrow);
    s->band = narrow ? hb_banded_new(s->A) : NULL;
    hb_status status = narrow ? HB_OK : hb_analysis_new(s->A, &s->analysis, err);
    if (status == HB_OK)
        status = find_load(s, &map->given, context, err);
    if (status == HB_OK)
        status = find_edge(s, &map->edge, context, err);
    if (status == HB_OK)
        *F = (hb_simulator){s, apply, adjoint, close_diffusion};
    else
        close_diffusion(s);
    return status;
}

/* A band takes n w^2 operations. Nested dissection takes about 20 n w on a plane, and 8 n^2 in a
 * cube. */
static hb_map_cost cost(const hb_map *map, const hb_domain *domain)
{
    const hb_mesh m = hb_mesh_of(domain->grid, map->elements);
    const double n = m.count, w = width_of(&m);
    const double entries = is_narrow(&m) ? n * w : n * (m.dimension < 3 ? 8 * log2(w) : w / 2);
    const double operations = n * w * (is_narrow(&m) ? w : m.dimension < 3 ? 200 : 20 * sqrt(w));
    return (hb_map_cost){operations / 3e10 + 1e-9 * entries + 1e-8 * n,
                         8 * entries + 150.0 * m.corners * n};
}

const hb_map_type hb_map_diffusion = {HB_BY_PLACE, HB_BOX, .open = open_diffusion, .cost = cost};
