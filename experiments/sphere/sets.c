/* Uniform points beside the spherical ensemble, and the strengths of the Platonic solids. */
#include <string.h>

#include "domain/harmonics.h"
#include "plot/globe.h"
#include "sphere/families.h"

enum { SETS = 4, SOLIDS = 5 };
static const char *const SET_FAMILIES[] = {"uniform", "spherical_ensemble"};
static const size_t SET_COUNTS[] = {100, 500};

#define PHI 1.6180339887498949

/* A solid's vertices are the cyclic shifts of these, with every choice of signs; or, for the
 * tetrahedron, with an even number of minus signs. */
static const struct {
    const char *name;
    int strength;
    double seeds[2][3];
} solids[SOLIDS] = {{"tetrahedron", 2, {{1, 1, 1}}},
                    {"octahedron", 3, {{1, 0, 0}}},
                    {"cube", 3, {{1, 1, 1}}},
                    {"icosahedron", 5, {{0, 1, PHI}}},
                    {"dodecahedron", 5, {{1, 1, 1}, {0, 1 / PHI, PHI}}}};

static void add_vertex(hb_matrix *points, const double x[3])
{
    for (const double *y = points->value; y < points->value + 3 * points->rows; y += 3)
        if (x[0] == y[0] && x[1] == y[1] && x[2] == y[2])
            return;
    memcpy(points->value + 3 * points->rows++, x, 3 * sizeof *x);
}

static hb_matrix *vertices_of(int solid)
{
    hb_matrix *points = hb_matrix_dense(20, 3);
    points->rows = 0;
    for (int choice = 0; choice < 2 * 3 * 8; choice++) {
        const double *seed = solids[solid].seeds[choice / 24];
        double x[3];
        for (int d = 0; d < 3; d++)
            x[d] = seed[(d + choice / 8) % 3] * (choice >> d & 1 ? -1 : 1);
        if (seed[0] + seed[1] > 0 && (solid > 0 || x[0] * x[1] * x[2] > 0))
            add_vertex(points, x);
    }
    hb_error err;
    hb_study_require(hb_sphere_normalise(points, HB_NOWHERE, &err), &err);
    return points;
}

typedef struct {
    hb_matrix *points;
    char heading[64];
} exhibit;

static void draw_exhibits(hb_figure *figure, int columns, int count, const exhibit *exhibits)
{
    hb_globe_layout(figure, columns, false);
    for (const exhibit *e = exhibits; e < exhibits + count; e++) {
        const size_t n = e->points->rows;
        g_autofree double *lon = g_new(double, n), *lat = g_new(double, n);
        for (size_t i = 0; i < n; i++)
            hb_unit_to_lonlat(e->points->value + 3 * i, &lon[i], &lat[i]);
        hb_figure_text(figure, "heading", e->heading);
        hb_panel_globe(figure, &(hb_map_panel){.sites = {n, lon, lat, NULL}});
    }
}

static void add_figures(hb_figures *figures, const void *context)
{
    const exhibit *exhibits = context;
    draw_exhibits(hb_figure_add(figures, "sphere-sets", "Point sets", "One draw each."), 2, SETS,
                  exhibits);
    draw_exhibits(hb_figure_add(figures, "sphere-solids", "Platonic solids", "Their vertices."), 3,
                  SOLIDS, exhibits + SETS);
}

static void show_set(int set, int64_t seed, exhibit *e)
{
    const hb_sphere_family *family = hb_sphere_family_named(SET_FAMILIES[set % 2]);
    const hb_sphere_request request = request_of(family, 2, SET_COUNTS[set / 2]);
    e->points = draw_set(family, &request, seed, 0);
    g_snprintf(e->heading, sizeof e->heading, "%s, %zu points", family->name, request.count);
    const hb_sphere_scores got = scores_of(e->points);
    const hb_sphere_scores mean =
        hb_sphere_expected(family, &request, hb_sphere_usual_exponents(2));
    printf("| %s | %.4f (%.4f) | %.0f (%.0f) | %.4f |\n", e->heading, sqrt(got.wce2),
           sqrt(mean.wce2), got.log_energy, mean.log_energy, got.separation);
}

/* Returns whether it has its known strength. */
static bool show_solid(int solid, exhibit *e)
{
    e->points = vertices_of(solid);
    int strength;
    hb_error err;
    hb_study_require(hb_sphere_strength(e->points, 1, HB_NOWHERE, &strength, &err), &err);
    g_snprintf(e->heading, sizeof e->heading, "%s: strength %d", solids[solid].name, strength);
    printf("| %s | %zu | %d | %d |\n", solids[solid].name, e->points->rows, strength,
           solids[solid].strength);
    return strength == solids[solid].strength;
}

int main(int argc, char **argv)
{
    const int64_t seed = start_study(argc, argv);
    exhibit exhibits[SETS + SOLIDS];
    puts("| one draw (expected) | worst-case error | log energy | separation |\n|---|--:|--:|--:|");
    for (int set = 0; set < SETS; set++)
        show_set(set, seed, &exhibits[set]);
    puts("\n| solid | vertices | strength | known |\n|---|--:|--:|--:|");
    bool right = true;
    for (int solid = 0; solid < SOLIDS; solid++)
        right &= show_solid(solid, &exhibits[SETS + solid]);
    hb_study_draw(argv[1], add_figures, exhibits);
    printf("\nThe figures sphere-sets and sphere-solids are in %s.\n\n", argv[1]);
    for (int i = 0; i < SETS + SOLIDS; i++)
        hb_matrix_free(exhibits[i].points);
    return !right;
}
