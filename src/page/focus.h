/* A run's tables as they are drawn. Around scattered sites the default domain has a margin, there
 * only to keep the boundary away, and figures and summaries in words leave it out. A domain of any
 * other extent is the user's choice, and is kept whole. Under a link, the field is
 * drawn as the data's mean, and the data as rates on that scale. */
#pragma once

#include "plot/places.h"
#include "result/result.h"

/* Borrows from the result all that is not in `owned`, but a field that is cropped. */
typedef struct {
    hb_frame field, data, fit, predictions;
    size_t dimension, points[3]; /* Of the field's grid. */
    double credibility;
    bool on_sphere, data_in_domain, omits_covariates, cropped;
    bool centred;  /* Whether the field has the covariates at their means, and not at 0. */
    bool picture;  /* Whether the nodes are pixels. */
    int depth;     /* Of a PNG; else 0. */
    bool from_top; /* Whether its rows count from there. */
    bool linked, approximate, has_gross_errors;
    const char *subject, *label; /* What the field is: in a sentence, and on an axis. */
    const char *data_label;
    GPtrArray *owned;
} hb_focus;

hb_focus hb_focus_of(const hb_result *result);
void hb_focus_clear(hb_focus *focus);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(hb_focus, hb_focus_clear)

/* A frame's places as a map; in a picture, by column and row. The caller frees *room. */
hb_map_panel hb_focus_plane(const hb_focus *run, const hb_places *at, double **room);

/* Sentences, each with a blank before it, on where the field has the covariates, and on whether it
 * is approximate. */
const char *hb_focus_caveat(const hb_focus *run);

/* Each appends to a list the figures that the run has data for. */
void hb_figures_field(const hb_focus *run, hb_figures *figures);
void hb_figures_predictions(const hb_focus *run, hb_figures *figures);
void hb_figures_residuals(const hb_focus *run, hb_figures *figures);
