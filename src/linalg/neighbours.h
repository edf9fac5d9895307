/* Points in a k-d tree, ranked in max-min order, and the neighbours of any place among them.
 * Points are known by their positions in the tree, where those close in space lie close together.
 * Any number of threads may search a tree at once. */
#pragma once

#include <glib.h>
#include <stdint.h>

enum { HB_TREE_AXES = 4, HB_MOST_NEIGHBOURS = 511 };

typedef struct {
    size_t count, dimension;
    size_t distinct;    /* Ranks from here on are those of points that repeat an earlier one. */
    uint32_t *original; /* Each position's index among the points given. */
    uint32_t *rank;
    double *axes[HB_TREE_AXES];

    /* Private. */
    double *handicap;
    struct hb_tree_node *nodes;
} hb_tree;

/* A place has HB_TREE_AXES coordinates, of which those past the dimension are 0. Each point in rank
 * is, to a tenth, the furthest from those before it (Guinness, 2018). */
hb_tree *hb_tree_new(size_t count, size_t dimension, const double *places);
/* The points of both, those of the second being given and ranked after those of the first, each in
 * the order of its own positions and ranks. */
hb_tree *hb_tree_joined(const hb_tree *first, const hb_tree *second);
/* The same points with the same ranks at other places, which are given in the order of position. */
hb_tree *hb_tree_moved(const hb_tree *tree, const double *places);
void hb_tree_free(hb_tree *tree); /* Accepts NULL. */
G_DEFINE_AUTOPTR_CLEANUP_FUNC(hb_tree, hb_tree_free)
/* A new array: a tree's `original`, without the work of ranking. The first count / 2 lie to one
 * side of the rest, and so on within each half, down to 32 points. */
uint32_t *hb_tree_order(size_t count, size_t dimension, const double *places);

/* Of the points ranked below `before`, the m <= HB_MOST_NEIGHBOURS least in
 *
 *     distance (rank + 1)^(HB_TREE_REACH / dimension),
 *
 * in no order: the nearest, and with them early points from further off, which lie on all sides of
 * a gap and carry the long scales. If there are too few, the rest are tree->count. *guess speeds up
 * a run of searches at like places, and starts as 0. The first `taken` are given, and stay. */
#define HB_TREE_REACH 0.4
void hb_tree_search(const hb_tree *tree, const double *place, size_t before, size_t taken, size_t m,
                    double *guess, uint32_t *found);
void hb_tree_place(const hb_tree *tree, size_t position, double *place);
