/* A regular grid in one to three dimensions. Between its nodes the field is multilinear. */
#include <cblas.h>
#include <gsl/gsl_sort_double.h>
#include <math.h>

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

/* In km from the Earth's centre, followed by any third coordinate as it is. */
static hb_frame on_the_earth(const hb_frame *places)
{
    const double radius = 6371;
    hb_frame embedded = hb_domain_sphere.embed(places);
    for (size_t d = 0; d < embedded.count; d++)
        cblas_dscal(places->rows, radius, embedded.columns[d].values, 1);
    hb_frame_gather(&embedded, places, 2, places->count, 0, NULL);
    return embedded;
}

/* Longitudes that straddle the seam of their spelling, such as the date line, move by a turn so
 * that the widest gap between them lies outside. */
static void join_longitudes(const hb_frame *places)
{
    double *lon = places->columns[0].values;
    g_autofree double *sorted = g_memdup2(lon, places->rows * sizeof *lon);
    size_t count = 0, after = 0;
    for (size_t i = 0; i < places->rows; i++)
        if (!isnan(lon[i]))
            sorted[count++] = lon[i];
    gsl_sort(sorted, 1, count);
    double widest = count ? fmax(sorted[0] + 360 - sorted[count - 1], 30) : 0;
    for (size_t i = 1; i < count; i++) {
        if (sorted[i] - sorted[i - 1] > widest) {
            widest = sorted[i] - sorted[i - 1];
            after = i;
        }
    }
    for (size_t i = 0; after && i < places->rows; i++)
        lon[i] -= sorted[0] < 0 ? -360 * (lon[i] < sorted[after]) : 360 * (lon[i] >= sorted[after]);
}

/* A box of longitude, latitude and perhaps time or height, in which a kernel measures chords. */
const hb_domain_type hb_domain_geographic = {"region of the Earth",
                                             HB_NODAL | HB_BOX | HB_LAPLACIAN | HB_DISTANCES,
                                             (const char *const[]){"x", "y", "z", NULL},
                                             observe,
                                             spectrum,
                                             on_the_earth,
                                             .normalise = join_longitudes};
