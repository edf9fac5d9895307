/* Designs that optimise a criterion: greedy picks, then exchanges. For k points among n candidates:
 *
 *   D       most information about u           n k numbers; a column a pick
 *   A       least total variance at the nodes  (n + nodes) k numbers; also a product with F^T a
 *                                              pick; F is stored whole for a source without
 *                                              products
 *   mutual  most information about the other   n^2 numbers and n^3 operations
 *           candidates' observations
 *
 * A also goes through all n columns, a block at a time: at the start, unless the prior is given by
 * its modes, and whenever the variances have fallen by about 1e5. A sweep of exchanges costs two or
 * three times the greedy picks, and 3 to 20 sweeps are usual. Noise variances under about 1e-13 of
 * the prior's are lost in rounding. From HB_LEAST_SHORTLISTED candidates, D's exchanges run within
 * shortlists (design/shortlist.h), and still end at a local optimum among all the candidates.
 *
 * Flat directions are the limit of an ever wider prior. While p of them are open (the data may
 * have closed some), the gain from measuring one is infinite, so the first p picks close one each;
 * among the candidates that do, the criterion's next, finite term decides. */
#pragma once

#include "base/progress.h"
#include "design/conditional.h"

enum { HB_MAX_MUTUAL_CANDIDATES = 10000, HB_MAX_SWEEPS = 200, HB_LEAST_SHORTLISTED = 10000 };

typedef enum { HB_D_OPTIMAL, HB_A_OPTIMAL, HB_MUTUAL_INFORMATION } hb_criterion;

/* Gains within this fraction of the best are ties, and go to the lowest index. */
#define HB_TIE 1e-10

/* Sets *design to a new array of `count` distinct candidates (size_t, from 0), in the order picked.
 * With `exchange`, each in turn is then replaced by the best candidate given the others, until a
 * whole sweep changes nothing (a local optimum) or HB_MAX_SWEEPS have passed. `progress` may be
 * NULL. Refuses at `place` a count that is above the candidates or below the open directions,
 * a direction that no candidate measures, a negative variance, and too large a problem. */
hb_status hb_optimal_design(const hb_conditional *law, hb_criterion criterion, size_t count,
                            bool exchange, const hb_progress *progress, hb_place place,
                            GArray **design, hb_error *err);
/* Its refusal of too many candidates, which needs no law. */
hb_status hb_optimal_check_size(hb_criterion criterion, size_t candidates, hb_place place,
                                hb_error *err);
