/* A covariance or a precision that is the user's matrix, with a row for each node. */
#include "prior/prior.h"

/* One that is singular takes ten times as long as is booked, for its eigenvectors. */
static hb_status covariance_at(const hb_prior *prior, const hb_context *context, hb_gaussian **law,
                               hb_error *err)
{
    const char *step = "factorising the covariance";
    const double n = context->domain->size;
    HB_TRY(hb_afford(&prior->given.quote, 32 * n * n, step, err));
    if (hb_undertake(context->ledger, step, n * n * (n / 3 + 200) / HB_OPERATIONS_A_SECOND,
                     8 * n * n))
        return hb_gaussian_from_covariance(prior->given.matrix, prior->given.file, law, err);
    *law = hb_gaussian_stand_in(context->domain->size, context->domain->size);
    return HB_OK;
}

static hb_status precision_at(const hb_prior *prior, G_GNUC_UNUSED const hb_context *context,
                              hb_gaussian **law, hb_error *err)
{
    return hb_gaussian_from_precision(prior->given.matrix, prior->given.file, law, err);
}

const hb_prior_type hb_prior_covariance_matrix = {HB_NODAL, .at = covariance_at};
const hb_prior_type hb_prior_precision_matrix = {HB_NODAL, .at = precision_at};
