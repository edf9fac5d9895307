/* The law of the field at targets, given neighbours among an ordering's sites:
 *
 *     mean = weights . values,    weights = (K + noise)^-1 k,    variance = k0 - weights . k.
 *
 * A target in a gap hangs on the whole rim, which is far more sites than it can afford alone. But
 * the targets there have much the same neighbours, so a patch of them shares one large set, and one
 * factorisation. That set holds each member's own, so no variance is the greater for it. */
#pragma once

#include "solver/ordering.h"

/* The weights, with a row for each place and a column for each site and one more. The rows are not
 * sorted. Places share if they follow each other as in hb_tree_order. Each has evidence->m
 * neighbours or more, and a variance of NaN if the kernel is not positive definite. */
hb_matrix *hb_krige(const hb_ordering *ordering, const hb_evidence *evidence,
                    const hb_points *places, double *variances);
