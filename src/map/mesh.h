/* Multilinear finite elements that divide a grid's cells evenly.
 *
 * Values at the vertices are arrays of `count`, in which the longest axis varies slowest, so that
 * the stiffness matrix has a narrow band. An element has the number of its lowest corner. */
#pragma once

#include "base/frame.h"
#include "domain/grid.h"

enum { HB_MOST_CORNERS = 1 << HB_MAX_DIMENSION };

typedef struct {
    size_t dimension, corners, count;
    size_t division;                   /* Elements along a cell. */
    size_t elements[HB_MAX_DIMENSION]; /* Along each axis. */
    size_t stride[HB_MAX_DIMENSION];
    double lower[HB_MAX_DIMENSION], step[HB_MAX_DIMENSION];
    /* From an element to its corner a, whose bit d says which end of axis d it is at. The last is
     * the largest. */
    size_t corner[HB_MOST_CORNERS];
    double stiffness[HB_MOST_CORNERS][HB_MOST_CORNERS]; /* Of an element in which u = 1. */
} hb_mesh;

hb_mesh hb_mesh_of(const hb_grid *grid, size_t division);

size_t hb_mesh_position(const hb_mesh *mesh, size_t vertex, size_t axis);
/* The grid's cell that holds an element; -1 if the vertex is no element's lowest corner. */
int hb_mesh_cell(const hb_mesh *mesh, size_t element);
/* The places at shares[d] of a step past some vertices. */
hb_frame hb_mesh_places(const hb_mesh *mesh, size_t count, const int *vertices,
                        const double *shares);
double hb_mesh_shape(const hb_mesh *mesh, size_t corner, const double *shares); /* Its function. */
/* From the vertices to some places within the mesh. */
hb_matrix *hb_mesh_interpolation(const hb_mesh *mesh, const hb_frame *places);
