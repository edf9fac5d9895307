/* A regular grid in one to three dimensions. Between its nodes the field is multilinear. */
#include "domain/domain.h"

static hb_operator *observe(const hb_domain *domain, const hb_frame *places)
{
    return places ? hb_operator_of_matrix(hb_interpolation_to(domain->grid, places))
                  : hb_operator_identity(domain->size);
}

static double *spectrum(const hb_domain *domain)
{
    return hb_grid_spectrum(domain->grid);
}

const hb_domain_type hb_domain_box = {"grid", HB_NODAL | HB_BOX | HB_LAPLACIAN | HB_DISTANCES,
                                      (const char *const[]){"x", "y", "z", NULL}, observe,
                                      .spectrum = spectrum};
