/* Panels of several series with one key for the whole figure, drawn by plots/series.gp. */
#pragma once

#include "plot/plot.h"

enum { HB_MOST_SERIES = 12, HB_SERIES_COLOURS = 7, HB_SERIES_STYLES = 4 };

typedef struct {
    size_t count;
    bool joined, marked;
    struct {
        const char *title;
        size_t colour, style; /* From 0; a style is a mark and a kind of dash. */
    } of[HB_MOST_SERIES];
} hb_series_key;

/* Gives each series its own look: a colour for each `run` in a row if there are enough. */
void hb_series_key_style(hb_series_key *key, size_t run);
/* Adds the key as a row of its own, unless there is only one series. */
void hb_series_key_draw(hb_figure *figure, const hb_series_key *key);
/* Ends a panel of key->count lines, on axes that are widened to cover them. `bars`, from y up to z,
 * may be NULL. */
void hb_panel_series(hb_figure *figure, const hb_series_key *key, hb_axis x, hb_axis y,
                     const hb_series *lines, const hb_series *bars);
