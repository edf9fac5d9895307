/* Posterior summaries of many targets: each is a mixture of normals over the hyperparameters,
 * so no draw of the field is made, and there is no Monte Carlo error beyond the mixture's own. */
#pragma once

#include "summary/mixture.h"

enum { HB_MEAN, HB_SD, HB_LOWER, HB_UPPER, HB_STATISTICS };

extern const char *const hb_statistic_names[HB_STATISTICS];

enum { HB_MOST_THRESHOLDS = 12 };

typedef struct {
    size_t count;
    double levels[HB_MOST_THRESHOLDS];
} hb_thresholds;

typedef struct {
    double *columns[HB_STATISTICS]; /* An entry a target. */
    /* The most, over the targets, of the variance between components over that within them. */
    double separation;
    double group_separation;           /* Likewise, between and within groups of components. */
    double *above[HB_MOST_THRESHOLDS]; /* The probabilities of exceeding each threshold. */
} hb_field_summary;

/* Every component's mean and sd at every target. */
typedef struct hb_field_mixture hb_field_mixture;

hb_field_mixture *hb_field_mixture_new(size_t targets);
void hb_field_mixture_free(hb_field_mixture *mixture); /* Accepts NULL. */
G_DEFINE_AUTOPTR_CLEANUP_FUNC(hb_field_mixture, hb_field_mixture_free)

/* Holds a new mixture's components in the checkpoint, if there is one, and takes back the first
 * `count` that are there under that name. */
void hb_field_mixture_keep(hb_field_mixture *mixture, hb_checkpoint *checkpoint, const char *name,
                           size_t count);
size_t hb_field_mixture_count(const hb_field_mixture *mixture); /* 0 for NULL. */

/* The variances are at sigma = 1. The weights of all components add up to about 1. */
void hb_field_mixture_add(hb_field_mixture *mixture, const hb_component *component,
                          const double *means, const double *variances);
/* Components added from now on are of another group. */
void hb_field_mixture_next_group(hb_field_mixture *mixture);
/* Call it once. The band is equal-tailed and holds the mass `credibility`. */
hb_field_summary hb_field_mixture_summarise(hb_field_mixture *mixture, double credibility,
                                            const hb_thresholds *thresholds, int threads);
void hb_field_summary_clear(hb_field_summary *summary);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(hb_field_summary, hb_field_summary_clear)
