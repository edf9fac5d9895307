/* Posterior summaries of a solver's targets: each is a mixture of normals over the hyperparameters,
 * so no draw of the field is made, and there is no Monte Carlo error beyond the mixture's own. */
#pragma once

#include "summary/mixture.h"

enum { HB_MEAN, HB_SD, HB_LOWER, HB_UPPER, HB_STATISTICS };

extern const char *const hb_statistic_names[HB_STATISTICS];

typedef struct {
    double *columns[HB_STATISTICS]; /* An entry a target. */
} hb_field_summary;

/* The band is equal-tailed and holds the mass `credibility`. */
hb_status hb_summarise_field(const hb_solver *solver, const GArray *components, double credibility,
                             const hb_progress *progress, hb_field_summary *summary, hb_error *err);
void hb_field_summary_clear(hb_field_summary *summary);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(hb_field_summary, hb_field_summary_clear)
