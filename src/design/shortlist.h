/* Among many candidates, few could take the place of a given point of a D-optimal design. Exchanges
 * among those cost little, and finding them goes through all the candidates by matrix products. */
#pragma once

#include "design/conditional.h"

/* Sets *list to a new array of candidates (size_t): the design's own, in order, and then for each
 * of those the `each` that would best replace it. The design must leave no direction open.
 * *improves says whether any one replacement raises the information by over `least`. Refuses as
 * hb_conditional_observe does; `room` is for its `columns`, of the candidates' rows. */
hb_status hb_shortlist(const hb_conditional *law, const GArray *design, size_t each, double least,
                       double *room, hb_place place, GArray **list, bool *improves, hb_error *err);
