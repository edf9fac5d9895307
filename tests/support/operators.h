/* Operators that several tests put together. */
#pragma once

#include "domain/filter.h"

/* These take over their arguments. */
static inline hb_operator *times(hb_operator *outer, hb_operator *inner)
{
    hb_operator *product = hb_operator_product(outer, inner);
    hb_operator_release(outer);
    hb_operator_release(inner);
    return product;
}

static inline hb_operator *filter(const hb_grid *grid, double *gains)
{
    return hb_filter_new((hb_filter){(hb_grid *)grid, .gains = gains});
}
