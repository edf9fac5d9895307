/* A finite set of points, with nothing between them. A place is a point's number, from 1. */
#include "domain/domain.h"

static hb_operator *observe(const hb_domain *domain, const hb_frame *places)
{
    if (!places)
        return hb_operator_identity(domain->size);
    g_autoptr(hb_grid) numbers =
        hb_grid_new(1, &(hb_grid_axis){HB_DIRICHLET, domain->size, 0, domain->size});
    return hb_operator_of_matrix(hb_interpolation_to(numbers, places));
}

const hb_domain_type hb_domain_points = {"set of points", HB_NODAL,
                                         (const char *const[]){"index", NULL}, .observe = observe};

hb_domain *hb_domain_of_points(const hb_frame *points)
{
    hb_domain *domain = g_new(hb_domain, 1);
    *domain = (hb_domain){&hb_domain_points, NULL, hb_frame_copy(points), .size = points->rows};
    return domain;
}

hb_domain *hb_domain_of_indices(size_t count)
{
    g_auto(hb_frame) indices = hb_node_frame(NULL, count);
    return hb_domain_of_points(&indices);
}
