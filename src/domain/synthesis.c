#include "domain/synthesis.h"

#include <cblas.h>
#include <math.h>

#include "domain/harmonics.h"

/* Y_lm(lon, lat) = P_lm(lat) T_m(lon), where T_m is cos(m lon), or sin(-m lon) if m < 0. */
struct hb_synthesis {
    int degree;
    size_t longitudes, latitudes;
    hb_matrix *P; /* A row for each harmonic, by m and then by l. */
    hb_matrix *T; /* A row for each m. */
};

hb_synthesis *hb_synthesis_new(int degree, const hb_grid *grid, const double *filter)
{
    const size_t width = grid->axes[0].points, height = grid->axes[1].points;
    hb_synthesis *s = g_new(hb_synthesis, 1);
    *s = (hb_synthesis){degree, width, height, hb_matrix_dense(hb_harmonic_count(degree), height),
                        hb_matrix_dense(2 * degree + 1, width)};
    g_autofree double *lon = hb_grid_coordinates(grid, 0), *lat = hb_grid_coordinates(grid, 1);
    g_autofree double *zeros = g_new0(double, height);
    for (size_t j = 0; j < height; j++)
        lat[j] = lat[j * width];
    g_autoptr(hb_matrix) meridian = hb_harmonic_matrix(degree, height, zeros, lat);
    double *P = s->P->value, *T = s->T->value;
    for (int m = -degree; m <= degree; m++) {
        for (size_t i = 0; i < width; i++)
            *T++ = (m < 0 ? sin : cos)(abs(m) * lon[i] * G_PI / 180);
        for (int l = abs(m); l <= degree; l++, P += height)
            cblas_daxpy(height, filter ? filter[l * l + l + m] : 1,
                        meridian->value + l * l + l + abs(m), meridian->columns, P, 1);
    }
    return s;
}

static hb_matrix *squared(const hb_matrix *a)
{
    hb_matrix *squares = hb_matrix_dense(a->rows, a->columns);
    for (size_t i = 0; i < a->rows * a->columns; i++)
        squares->value[i] = a->value[i] * a->value[i];
    return squares;
}

hb_synthesis *hb_synthesis_squared(const hb_synthesis *s)
{
    return g_memdup2(
        &(hb_synthesis){s->degree, s->longitudes, s->latitudes, squared(s->P), squared(s->T)},
        sizeof *s);
}

void hb_synthesis_free(hb_synthesis *s)
{
    if (!s)
        return;
    hb_matrix_free(s->P);
    hb_matrix_free(s->T);
    g_free(s);
}

/* In both directions, `waves` holds for each m, vector and parallel the amplitude of T_m. */
static void to_nodes(const hb_synthesis *s, size_t count, const double *in, double *waves,
                     double *of_order, double *out)
{
    const size_t parallels = count * s->latitudes;
    const double *P = s->P->value;
    for (int m = -s->degree; m <= s->degree; m++) {
        const size_t degrees = s->degree + 1 - abs(m);
        for (int l = abs(m); l <= s->degree; l++)
            cblas_dcopy(count, in + l * l + l + m, s->P->rows, of_order + l - abs(m), degrees);
        cblas_dgemm(CblasRowMajor, CblasNoTrans, CblasNoTrans, count, s->latitudes, degrees, 1,
                    of_order, degrees, P, s->latitudes, 0, waves + (m + s->degree) * parallels,
                    s->latitudes);
        P += degrees * s->latitudes;
    }
    cblas_dgemm(CblasRowMajor, CblasTrans, CblasNoTrans, parallels, s->longitudes, s->T->rows, 1,
                waves, parallels, s->T->value, s->longitudes, 0, out, s->longitudes);
}

static void from_nodes(const hb_synthesis *s, size_t count, const double *in, double *waves,
                       double *of_order, double *out)
{
    const size_t parallels = count * s->latitudes;
    cblas_dgemm(CblasRowMajor, CblasNoTrans, CblasTrans, s->T->rows, parallels, s->longitudes, 1,
                s->T->value, s->longitudes, in, s->longitudes, 0, waves, parallels);
    const double *P = s->P->value;
    for (int m = -s->degree; m <= s->degree; m++) {
        const size_t degrees = s->degree + 1 - abs(m);
        cblas_dgemm(CblasRowMajor, CblasNoTrans, CblasTrans, count, degrees, s->latitudes, 1,
                    waves + (m + s->degree) * parallels, s->latitudes, P, s->latitudes, 0, of_order,
                    degrees);
        for (int l = abs(m); l <= s->degree; l++)
            cblas_dcopy(count, of_order + l - abs(m), degrees, out + l * l + l + m, s->P->rows);
        P += degrees * s->latitudes;
    }
}

void hb_synthesis_apply(const hb_synthesis *s, bool transposed, size_t count, const double *in,
                        double *out)
{
    g_autofree double *waves = g_new(double, (s->T->rows * count * s->latitudes));
    g_autofree double *of_order = g_new(double, (count * (s->degree + 1)));
    (transposed ? from_nodes : to_nodes)(s, count, in, waves, of_order, out);
}

double hb_synthesis_operations(const hb_synthesis *s)
{
    return 2.0 * s->latitudes * (s->P->rows + s->T->rows * s->longitudes);
}
