#include "linalg/neighbours.h"

#include <cblas.h>
#include <float.h>
#include <gsl/gsl_statistics_double.h>
#include <stdbool.h>
#include <string.h>

#include "base/simd.h"

enum { LEAF = 32, DEEPEST = 64 };

/* Node k has the children 2k and 2k + 1, and node 1 is the root. */
typedef struct hb_tree_node {
    double lower[HB_TREE_AXES], upper[HB_TREE_AXES];
    double handicap; /* The least among its points, as is the rank. */
    uint32_t rank, from, to;
} node;

typedef struct {
    double x[HB_TREE_AXES];
    uint32_t index;
} point;

HB_INLINE bool is_leaf(const node *box)
{
    return box->to - box->from <= LEAF;
}

/* Hoare's selection: puts the point that belongs at `middle` there. */
static void split(point *points, ptrdiff_t low, ptrdiff_t high, ptrdiff_t middle, size_t axis)
{
    while (low < high) {
        const double pivot = points[middle].x[axis];
        ptrdiff_t i = low, j = high;
        while (i <= j) {
            while (points[i].x[axis] < pivot)
                i++;
            while (pivot < points[j].x[axis])
                j--;
            if (i > j)
                break;
            const point held = points[i];
            points[i++] = points[j];
            points[j--] = held;
        }
        low = j < middle ? i : low;
        high = middle < i ? j : high;
    }
}

static void grow(hb_tree *tree, point *points, size_t k, uint32_t from, uint32_t to)
{
    node box = {.from = from, .to = to};
    memcpy(box.lower, points[from].x, sizeof box.lower);
    memcpy(box.upper, points[from].x, sizeof box.upper);
    for (size_t i = from; i < to; i++) {
#pragma GCC unroll 4
        for (size_t d = 0; d < HB_TREE_AXES; d++) {
            box.lower[d] = MIN(box.lower[d], points[i].x[d]);
            box.upper[d] = MAX(box.upper[d], points[i].x[d]);
        }
    }
    tree->nodes[k] = box;
    if (is_leaf(&box))
        return;
    size_t widest = 0;
    for (size_t d = 1; d < tree->dimension; d++)
        if (box.upper[d] - box.lower[d] > box.upper[widest] - box.lower[widest])
            widest = d;
    const uint32_t middle = from + (to - from) / 2;
    split(points, from, to - 1, middle, widest);
    grow(tree, points, 2 * k, from, middle);
    grow(tree, points, 2 * k + 1, middle, to);
}

/* Distances are squared throughout. */
HB_INLINE double distance_to_box(const node *box, const double *place)
{
    double sum = 0;
#pragma omp simd reduction(+ : sum)
    for (size_t d = 0; d < HB_TREE_AXES; d++) {
        const double above = MAX(place[d], box->lower[d]);
        const double gap = place[d] - MIN(above, box->upper[d]);
        sum += gap * gap;
    }
    return sum;
}

/* To the LEAF points from a leaf's first; the arrays are padded for that. */
HB_INLINE void distances_in(const hb_tree *tree, const node *leaf, const double *place, double *out)
{
    memset(out, 0, LEAF * sizeof *out);
    for (size_t d = 0; d < tree->dimension; d++) {
        const double *x = tree->axes[d] + leaf->from, at = place[d];
#pragma omp simd
        for (size_t i = 0; i < LEAF; i++)
            out[i] += (x[i] - at) * (x[i] - at);
    }
}

void hb_tree_place(const hb_tree *tree, size_t position, double *place)
{
    for (size_t d = 0; d < HB_TREE_AXES; d++)
        place[d] = d < tree->dimension ? tree->axes[d][position] : 0;
}

/* Lowers the points' distances from those ranked, none being above `reach`, for one more. */
HB_VECTORISED static void approach(const hb_tree *tree, size_t position, double reach, double *gaps)
{
    double place[HB_TREE_AXES], distances[LEAF];
    hb_tree_place(tree, position, place);
    size_t stack[DEEPEST], depth = 0;
    for (stack[depth++] = 1; depth;) {
        const size_t k = stack[--depth];
        const node *box = &tree->nodes[k];
        if (distance_to_box(box, place) >= reach)
            continue;
        if (!is_leaf(box)) {
            stack[depth++] = 2 * k + 1;
            stack[depth++] = 2 * k;
            continue;
        }
        distances_in(tree, box, place, distances);
        double *own = gaps + box->from;
#pragma omp simd
        for (size_t i = 0; i < LEAF; i++)
            own[i] = MIN(own[i], distances[i]);
    }
}

/* A sweep takes each point that is still nearly the furthest, which needs no heap and visits the
 * tree in order. */
static void rank_points(hb_tree *tree)
{
    const double nearly = 0.81;
    g_autofree double *gaps = g_new0(double, tree->count + LEAF);
    for (size_t i = 0; i < tree->count + LEAF; i++)
        gaps[i] = DBL_MAX;
    for (double furthest = DBL_MAX; furthest > 0;) {
        for (size_t i = 0; i < tree->count; i++) {
            if (gaps[i] >= nearly * furthest) {
                tree->rank[i] = tree->distinct++;
                approach(tree, i, furthest, gaps);
            }
        }
        furthest = gaps[cblas_idamax(tree->count, gaps, 1)];
    }
    for (size_t i = 0, next = tree->distinct; i < tree->count; i++)
        if (tree->rank[i] == UINT32_MAX)
            tree->rank[i] = next++;
}

static double handicap_of(const hb_tree *tree, uint32_t rank)
{
    return pow(rank + 1.0, 2 * HB_TREE_REACH / tree->dimension);
}

static uint32_t mark_least(hb_tree *tree, size_t k)
{
    node *box = &tree->nodes[k];
    box->rank = UINT32_MAX;
    for (size_t i = box->from; is_leaf(box) && i < box->to; i++)
        box->rank = MIN(box->rank, tree->rank[i]);
    for (size_t child = 2 * k; !is_leaf(box) && child <= 2 * k + 1; child++) {
        const uint32_t least = mark_least(tree, child);
        box->rank = MIN(box->rank, least);
    }
    box->handicap = handicap_of(tree, box->rank);
    return box->rank;
}

/* Without ranks. */
static hb_tree *plant(size_t count, size_t dimension, const double *places)
{
    g_assert(count > 0 && dimension <= HB_TREE_AXES);
    hb_tree *tree = g_new(hb_tree, 1);
    *tree = (hb_tree){count,
                      dimension,
                      .original = g_new(uint32_t, count),
                      .rank = g_new(uint32_t, count + LEAF),
                      .handicap = g_new0(double, count + LEAF),
                      .nodes = g_new(node, 4 * (count / LEAF + 1))};
    memset(tree->rank, 0xff, (count + LEAF) * sizeof *tree->rank);
    g_autofree point *points = g_new(point, count);
    for (size_t i = 0; i < count; i++) {
        points[i].index = i;
        memcpy(points[i].x, places + HB_TREE_AXES * i, sizeof points[i].x);
    }
    grow(tree, points, 1, 0, count);
    for (size_t d = 0; d < dimension; d++)
        tree->axes[d] = g_new0(double, count + LEAF);
    for (size_t i = 0; i < count; i++) {
        tree->original[i] = points[i].index;
        for (size_t d = 0; d < dimension; d++)
            tree->axes[d][i] = points[i].x[d];
    }
    return tree;
}

static hb_tree *with_handicaps(hb_tree *tree)
{
    for (size_t i = 0; i < tree->count; i++)
        tree->handicap[i] = handicap_of(tree, tree->rank[i]);
    mark_least(tree, 1);
    return tree;
}

hb_tree *hb_tree_new(size_t count, size_t dimension, const double *places)
{
    hb_tree *tree = plant(count, dimension, places);
    rank_points(tree);
    return with_handicaps(tree);
}

hb_tree *hb_tree_joined(const hb_tree *first, const hb_tree *second)
{
    const size_t n = first->count, count = n + second->count;
    g_autofree double *places = g_new(double, (HB_TREE_AXES * count));
    for (size_t i = 0; i < count; i++)
        hb_tree_place(i < n ? first : second, i < n ? i : i - n, places + HB_TREE_AXES * i);
    hb_tree *tree = plant(count, first->dimension, places);
    tree->distinct = count;
    for (size_t i = 0; i < count; i++) {
        const size_t given = tree->original[i];
        tree->rank[i] = given < n ? first->rank[given] : n + second->rank[given - n];
    }
    return with_handicaps(tree);
}

hb_tree *hb_tree_moved(const hb_tree *tree, const double *places)
{
    hb_tree *moved = plant(tree->count, tree->dimension, places);
    moved->distinct = tree->distinct;
    for (size_t i = 0; i < tree->count; i++)
        moved->rank[i] = tree->rank[moved->original[i]];
    return with_handicaps(moved);
}

void hb_tree_free(hb_tree *tree)
{
    if (!tree)
        return;
    for (size_t d = 0; d < tree->dimension; d++)
        g_free(tree->axes[d]);
    g_free(tree->original);
    g_free(tree->rank);
    g_free(tree->handicap);
    g_free(tree->nodes);
    g_free(tree);
}

uint32_t *hb_tree_order(size_t count, size_t dimension, const double *places)
{
    g_autoptr(hb_tree) tree = plant(count, dimension, places);
    return g_steal_pointer(&tree->original);
}

/* The points met so far whose scores are below the bound. */
typedef struct {
    size_t count;
    double bound;
    double scores[3 * HB_MOST_NEIGHBOURS + LEAF];
    uint32_t positions[3 * HB_MOST_NEIGHBOURS + LEAF];
} shortlist;

/* Keeps the best m, and of equals the first met. */
static void shorten(shortlist *list, size_t m)
{
    double copy[G_N_ELEMENTS(list->scores)];
    memcpy(copy, list->scores, list->count * sizeof *copy);
    list->bound = gsl_stats_select(copy, 1, list->count, m - 1);
    size_t equals = m, kept = 0;
    for (size_t i = 0; i < list->count; i++)
        equals -= list->scores[i] < list->bound;
    for (size_t i = 0; i < list->count; i++) {
        const bool equal = list->scores[i] == list->bound && equals > 0;
        const bool keep = (list->scores[i] < list->bound) | equal;
        list->scores[kept] = list->scores[i];
        list->positions[kept] = list->positions[i];
        kept += keep;
        equals -= equal;
    }
    list->count = kept;
}

HB_INLINE void shortlist_leaf(const hb_tree *tree, const node *leaf, const double *place,
                              uint32_t before, shortlist *list)
{
    double scores[LEAF];
    distances_in(tree, leaf, place, scores);
    const double *handicap = tree->handicap + leaf->from, bound = list->bound;
    const uint32_t *rank = tree->rank + leaf->from;
    uint64_t wanted = 0;
#pragma omp simd reduction(| : wanted)
    for (uint64_t i = 0; i < LEAF; i++) {
        scores[i] *= handicap[i];
        wanted |= (uint64_t)((scores[i] < bound) & (rank[i] < before)) << i;
    }
    size_t count = list->count;
    for (wanted &= (UINT64_C(1) << (leaf->to - leaf->from)) - 1; wanted; wanted &= wanted - 1) {
        const int i = __builtin_ctzll(wanted);
        list->scores[count] = scores[i];
        list->positions[count++] = leaf->from + i;
    }
    list->count = count;
}

HB_VECTORISED static void collect(const hb_tree *tree, const double *place, uint32_t before,
                                  size_t m, shortlist *list)
{
    struct {
        size_t k;
        double score;
    } stack[DEEPEST];
    stack[0].k = 1;
    stack[0].score = 0;
    list->count = 0;
    for (size_t depth = 1; depth;) {
        const size_t k = stack[--depth].k;
        if (stack[depth].score >= list->bound)
            continue;
        if (is_leaf(&tree->nodes[k])) {
            shortlist_leaf(tree, &tree->nodes[k], place, before, list);
            if (list->count > 3 * m)
                shorten(list, m);
            continue;
        }
        const node *children = &tree->nodes[2 * k];
        const double scores[] = {distance_to_box(children, place) * children[0].handicap,
                                 distance_to_box(children + 1, place) * children[1].handicap};
        const size_t further = scores[1] > scores[0];
        for (size_t turn = 0; turn < 2; turn++) {
            const size_t c = further ^ turn;
            stack[depth].k = 2 * k + c;
            stack[depth].score = scores[c];
            depth += (scores[c] < list->bound) & (children[c].rank < before);
        }
    }
}

static void strike_out(shortlist *list, size_t count, const uint32_t *taken)
{
    size_t kept = 0;
    for (size_t i = 0; i < list->count; i++) {
        uint32_t hits = 0;
#pragma omp simd reduction(+ : hits)
        for (size_t j = 0; j < count; j++)
            hits += taken[j] == list->positions[i];
        list->scores[kept] = list->scores[i];
        list->positions[kept] = list->positions[i];
        kept += !hits;
    }
    list->count = kept;
}

void hb_tree_search(const hb_tree *tree, const double *place, size_t before, size_t taken, size_t m,
                    double *guess, uint32_t *found)
{
    /* Scores shrink as more points compete, by this factor. */
    const double crowding = pow(before + 1.0, 2 * (HB_TREE_REACH - 1) / tree->dimension);
    const size_t wanted = MIN(m, before);
    shortlist list;
    list.count = 0;
    for (int tries = 0; list.count < wanted; tries++) {
        list.bound = *guess > 0 && tries < 2 ? *guess * crowding * (tries ? 4 : 1.4) : INFINITY;
        collect(tree, place, before, wanted, &list);
    }
    if (wanted > 0) {
        shorten(&list, wanted);
        *guess = list.bound / crowding;
    }
    if (taken > 0)
        strike_out(&list, taken, found);
    if (list.count > m - taken)
        shorten(&list, m - taken);
    for (size_t j = 0; j < m - taken; j++)
        found[taken + j] = j < list.count ? list.positions[j] : tree->count;
}
