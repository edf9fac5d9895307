/* A figure is rows of panels, as wide as a paper's text. A panel is a script from plots/ and what
 * it reads: axes, variables, blocks of points and at most one raster. Give it those, then call
 * hb_figure_panel; nothing carries over to the next panel. Names are the program's own; texts may
 * be anyone's. plot/panels.h has the usual panels ready made, and plot/gnuplot.h draws. */
#pragma once

#include "plot/thin.h"

#define HB_FIGURE_WIDTH 6.5 /* Inches. */
#define HB_PIXELS_AN_INCH 144

typedef struct {
    char *name;            /* Of its file, without the ending. */
    char *title, *caption; /* For a page. */
    const char *format;
    GBytes *picture; /* NULL until drawn. */
    GBytes *preview; /* The picture as a browser can show it; NULL until drawn. */
    const char *preview_type;
    struct hb_canvas *canvas;
} hb_figure;

/* Figures that are drawn together. Start from {.format = ...}: "png", "svg" or "pdf", borrowed. */
typedef struct {
    const char *format;
    size_t count;
    hb_figure **items;
} hb_figures;

void hb_figures_clear(hb_figures *figures);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(hb_figures, hb_figures_clear)

/* Appends an empty figure, which the list owns. */
hb_figure *hb_figure_add(hb_figures *figures, const char *name, const char *title,
                         const char *caption, ...) G_GNUC_PRINTF(4, 5);

typedef struct {
    int columns;
    double aspect;   /* A panel's height over its width. */
    bool colour_bar; /* Whether to leave room for one above each panel. */
    bool large;      /* Whether a panel may be as tall as the figure is wide. */
} hb_layout;

/* Starts a new row. The panels that follow fill it, and further rows like it. */
void hb_figure_layout(hb_figure *figure, hb_layout layout);
/* The same for panels that have no axes, and so need no room for them. */
void hb_figure_layout_bare(hb_figure *figure, hb_layout layout);
/* A panel's width and height in inches, under the present layout. */
hb_point hb_figure_panel_size(const hb_figure *figure);
/* The dots an inch that an image needs: more in a format that can be enlarged. */
double hb_figure_resolution(const hb_figure *figure);

/* `name` is "x", "y", or "cb" for the colour bar. */
void hb_figure_axis(hb_figure *figure, const char *name, const hb_axis *axis);
void hb_figure_number(hb_figure *figure, const char *name, double value);
void hb_figure_whole(hb_figure *figure, const char *name, long value); /* Also for a truth value. */
/* Every script shows the variable "heading", if there is one, above its panel. */
void hb_figure_text(hb_figure *figure, const char *name, const char *text);
void hb_figure_tick(hb_figure *figure, size_t number, const char *text); /* Sets tickNUMBER. */
/* Defines $name as three columns, unless `points` is empty; and unrefs `points`. A point of NaNs
 * breaks a line. */
void hb_figure_block(hb_figure *figure, const char *name, GArray *points);
/* Bins a series with hb_thin_raster, in at least 2 x 2 cells, and defines the variable "raster" as
 * the data source of an image. The script's last line must be the command that plots it. */
void hb_figure_raster(hb_figure *figure, hb_series series, hb_cells x, hb_cells y);
/* The same for values that are in their cells already, x varying fastest. */
void hb_figure_image(hb_figure *figure, const double *values, hb_cells x, hb_cells y);
/* Ends the panel with plots/SCRIPT.gp. */
void hb_figure_panel(hb_figure *figure, const char *script);

double hb_figure_height(const hb_figure *figure); /* Inches. */
/* Appends the gnuplot commands that draw the figure on the present terminal. */
void hb_figure_commands(const hb_figure *figure, GString *commands);
