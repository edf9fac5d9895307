/* The posterior of one or two learned parameters, tabulated from a lattice: a law of the first,
 * each knot of which holds a law of the second. */
#pragma once

#include "sampler/lattice.h"

typedef struct {
    const hb_models *models;
    const hb_lattice *lattice;
    bool hopeful; /* Whether it is coarse, and raised by the interpolation's error. */
    hb_law law;
    GArray *slices; /* Of hb_law, by the knots' `call`. */
} hb_surface;

hb_surface hb_surface_tabulate(const hb_models *models, const hb_lattice *lattice, bool hopeful);
void hb_surface_clear(hb_surface *surface);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(hb_surface, hb_surface_clear)

const hb_law *hb_surface_slice(const hb_surface *surface, size_t knot);
/* A new law of the second coordinate at any value of the first. */
hb_law hb_surface_cut(const hb_surface *surface, double first);
/* Maps two independent uniforms to a draw of the two coordinates. */
void hb_surface_draw(const hb_surface *surface, double first, double second, double *z);
