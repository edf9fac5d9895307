#include "map/mesh.h"

#include <math.h>

/* A product of the stiffness along one axis and the mass along the others, summed over the axes. */
static double stiffness(const hb_mesh *mesh, size_t differing)
{
    double sum = 0;
    for (size_t along = 0; along < mesh->dimension; along++) {
        double term = 1;
        for (size_t d = 0; d < mesh->dimension; d++) {
            const bool apart = differing >> d & 1;
            term *= d == along ? (apart ? -1 : 1) / mesh->step[d] : mesh->step[d] / (apart ? 6 : 3);
        }
        sum += term;
    }
    return sum;
}

hb_mesh hb_mesh_of(const hb_grid *grid, size_t division)
{
    const hb_grid_axis *axes = grid->axes;
    hb_mesh mesh = {grid->dimension, 1U << grid->dimension, 1, division};
    for (size_t d = 0; d < mesh.dimension; d++) {
        mesh.elements[d] = axes[d].points * division;
        mesh.lower[d] = axes[d].lower;
        mesh.step[d] = (axes[d].upper - axes[d].lower) / mesh.elements[d];
        mesh.count *= mesh.elements[d] + 1;
        mesh.stride[d] = 1;
        for (size_t e = 0; e < mesh.dimension; e++)
            if (axes[e].points < axes[d].points + (e < d))
                mesh.stride[d] *= axes[e].points * division + 1;
    }
    for (size_t a = 0; a < mesh.corners; a++) {
        for (size_t d = 0; d < mesh.dimension; d++)
            mesh.corner[a] += (a >> d & 1) * mesh.stride[d];
        for (size_t b = 0; b < mesh.corners; b++)
            mesh.stiffness[a][b] = stiffness(&mesh, a ^ b);
    }
    return mesh;
}

size_t hb_mesh_position(const hb_mesh *mesh, size_t vertex, size_t axis)
{
    return vertex / mesh->stride[axis] % (mesh->elements[axis] + 1);
}

int hb_mesh_cell(const hb_mesh *mesh, size_t element)
{
    size_t cell = 0;
    for (size_t d = mesh->dimension; d-- > 0;) {
        const size_t position = hb_mesh_position(mesh, element, d);
        if (position == mesh->elements[d])
            return -1;
        cell = (cell * mesh->elements[d] + position) / mesh->division;
    }
    return (int)cell;
}

hb_frame hb_mesh_places(const hb_mesh *mesh, size_t count, const int *vertices,
                        const double *shares)
{
    hb_frame places = {.rows = count};
    for (size_t d = 0; d < mesh->dimension; d++) {
        double *x = g_new(double, count + 1);
        for (size_t i = 0; i < count; i++)
            x[i] = mesh->lower[d] +
                   mesh->step[d] * (hb_mesh_position(mesh, vertices[i], d) + shares[d]);
        hb_frame_add(&places, (char[]){"xyz"[d], 0}, x);
    }
    return places;
}

double hb_mesh_shape(const hb_mesh *mesh, size_t corner, const double *shares)
{
    double value = 1;
    for (size_t d = 0; d < mesh->dimension; d++)
        value *= corner >> d & 1 ? shares[d] : 1 - shares[d];
    return value;
}

hb_matrix *hb_mesh_interpolation(const hb_mesh *mesh, const hb_frame *places)
{
    g_autofree hb_entry *entries = g_new(hb_entry, places->rows * mesh->corners);
    for (size_t i = 0; i < places->rows; i++) {
        size_t element = 0;
        double shares[HB_MAX_DIMENSION];
        for (size_t d = 0; d < mesh->dimension; d++) {
            const double t = (places->columns[d].values[i] - mesh->lower[d]) / mesh->step[d];
            const size_t position = (size_t)fmin(fmax(t, 0), mesh->elements[d] - 1);
            shares[d] = t - position;
            element += position * mesh->stride[d];
        }
        for (size_t a = 0; a < mesh->corners; a++)
            entries[i * mesh->corners + a] = (hb_entry){(int)i, (int)(element + mesh->corner[a]),
                                                        hb_mesh_shape(mesh, a, shares)};
    }
    return hb_matrix_sparse(places->rows, mesh->count, places->rows * mesh->corners, entries);
}
