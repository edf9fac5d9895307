/* What the search in optimal.c asks of a criterion. */
#pragma once

#include "design/conditional.h"
#include "design/picks.h"

typedef struct {
    const hb_conditional *law;
    hb_spread spread; /* Given the picks that count. */
    hb_picks picks;   /* A column is g at the spread's sites, then e: R loses g e^T. */
    size_t *chosen;
    void *work; /* The criterion's own. */
} hb_search;

/* All but `gains` may be NULL. */
typedef struct {
    bool needs_field;
    hb_status (*create)(hb_search *search, hb_place place, hb_error *err);
    /* The pick at `position` is now the latest: it is new, or else has been lifted. */
    void (*study)(hb_search *search, size_t position, bool is_new);
    /* The pick last studied has stopped counting (sign = 1), or counts (again) (sign = -1). */
    void (*shift)(hb_search *search, size_t position, double sign);
    /* The gain from each candidate, as the pick at `position`, whose column must be ignored. While
     * a direction is open, less the infinite part common to the candidates that measure it. */
    void (*gains)(hb_search *search, size_t position, double *gains);
    void (*destroy)(void *work);
} hb_criterion_type;

extern const hb_criterion_type hb_criterion_a, hb_criterion_mutual;
