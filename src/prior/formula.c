/* A covariance or a precision that is a function of A. */
#include "prior/prior.h"

static hb_status at(const hb_prior *prior, const hb_context *context, hb_gaussian **law,
                    hb_error *err)
{
    const hb_domain *domain = context->domain;
    g_autofree double *variances = NULL;
    HB_TRY(hb_given_variances(&prior->given, context,
                              prior->type == &hb_prior_precision ? HB_PRECISION : HB_VARIANCE,
                              &variances, err));
    *law = hb_domain_can(domain, HB_BOX) ? hb_gaussian_from_modes(domain->grid, variances)
                                         : hb_gaussian_independent(domain->size, variances);
    return HB_OK;
}

const hb_prior_type hb_prior_covariance = {HB_LAPLACIAN, hb_spectral_variables, at};
const hb_prior_type hb_prior_precision = {HB_LAPLACIAN, hb_spectral_variables, at};
