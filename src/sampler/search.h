/* A search for the modes of a density whose model oscillates in some coordinates, as it does in a
 * period. Such modes are too narrow for a local method to meet, but the model's features show
 * cheaply how narrow they can be: the density is scanned on a grid that resolves the features, and
 * climbed from the scan's peaks. Where no feature oscillates, the density is never evaluated. */
#pragma once

#include "base/error.h"
#include "base/progress.h"
#include "model/learned.h"

enum { HB_MOST_COORDINATES = HB_MAX_LEARNED + 1, HB_FEATURES = 1024 };

/* Both methods are thread-safe. They return HB_BAD_INPUT where the model is not valid, which is a
 * density of zero; any other failure ends the search. */
typedef struct {
    size_t size, count; /* Of all coordinates, and of the first ones, which are of `learned`. */
    const hb_learned *learned;
    /* Replaces x[count], if it is NaN, by a typical value. */
    hb_status (*log_density)(const void *context, double *x, double *value, hb_error *err);
    /* Up to HB_FEATURES numbers of the model, through which x acts on the density. */
    hb_status (*features)(const void *context, const double *x, double *features, hb_error *err);
    const void *context;
    size_t most_points; /* Of one scan. */
    int threads;
    hb_stage stage; /* Each evaluation asks it whether to go on, and is kept in its checkpoint. */
} hb_target;

typedef struct {
    double x[HB_MOST_COORDINATES], log_density;
    double scales[HB_MOST_COORDINATES]; /* Steps along which the log density falls by up to 2. */
} hb_mode;

/* The stretch z +- width of one coordinate, and roughly its share of the mass. */
typedef struct {
    double z, width, share;
} hb_cell;

typedef struct {
    GArray *modes; /* Of hb_mode, the highest first. */
    /* Of hb_cell, the heaviest first; NULL for a coordinate in which nothing oscillates. */
    GArray *cells[HB_MAX_LEARNED];
    double unsearched; /* The prior probability of where a scan was too coarse. */
} hb_search;

/* The caller clears *search, even after a failure. */
hb_status hb_search_modes(const hb_target *target, hb_search *search, hb_error *err);
/* Adds the modes that are reached from `count` starts spread over the prior. Fails if there is then
 * none at all. */
hb_status hb_search_from_starts(const hb_target *target, size_t count, hb_search *search,
                                hb_error *err);
/* What a search will scan, from the features alone. */
typedef struct {
    size_t axes, points; /* The latter, of one scan along each. */
} hb_search_effort;

hb_status hb_search_forecast(const hb_target *target, hb_search_effort *effort, hb_error *err);
void hb_search_clear(hb_search *search);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(hb_search, hb_search_clear)
