/* The prior of the field: u = mean + trend + scale w, where w has the law of the prior's type. */
#pragma once

#include "domain/given.h"
#include "prior/gaussian.h"

typedef struct hb_prior hb_prior;

typedef struct {
    unsigned needs;               /* The domain's abilities. */
    const char *const *variables; /* Of its formula, if it takes one. */
    /* The law of w at theta, which the caller releases. Pure, and thread-safe. */
    hb_status (*at)(const hb_prior *prior, const hb_context *context, hb_gaussian **law,
                    hb_error *err);
} hb_prior_type;

struct hb_prior {
    const hb_prior_type *type;
    hb_given given;
    hb_kernel *kernel; /* Or a kernel, */
    const char *word;  /* or a word. */
    bool nonnegative;
    hb_given mean, scale; /* Without a formula or a matrix, they are 0 and 1. */
    hb_given transform;   /* A formula in w, which makes u of their sum; or nothing. */
    size_t trend_terms;
};

extern const hb_prior_type hb_prior_covariance, hb_prior_precision, hb_prior_covariance_matrix,
    hb_prior_precision_matrix, hb_prior_kernel, hb_prior_differences;

/* Replaces a law that is a kernel by its Gram matrix at the nodes, which has a root. */
hb_status hb_prior_take_root(const hb_context *context, hb_gaussian **law, hb_error *err);
/* Refuses a kernel that is not valid at these places. */
hb_status hb_prior_check_kernel(const hb_kernel *kernel, const hb_domain *domain,
                                const hb_frame *places, hb_error *err);
