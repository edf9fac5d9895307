#include "domain/synthesis.h"

#include <cblas.h>
#include <math.h>

#include "domain/harmonics.h"

/* Y_lm(lon, lat) = P_lm(lat) T_m(lon), where T_m is cos(m lon), or sin(-m lon) if m < 0. */
typedef struct {
    int degree;
    size_t longitudes, latitudes;
    hb_matrix *P; /* A row for each harmonic, by m and then by l. */
    hb_matrix *T; /* A row for each m. */
} factors;

/* In both directions, `waves` holds for each m, vector and parallel the amplitude of T_m. */
static void to_nodes(const factors *s, size_t count, const double *in, double *waves,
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

static void from_nodes(const factors *s, size_t count, const double *in, double *waves,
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

static void synthesise(const factors *s, bool transposed, size_t count, const double *in,
                       double *out)
{
    g_autofree double *waves = g_new(double, (s->T->rows * count * s->latitudes));
    g_autofree double *of_order = g_new(double, (count * (s->degree + 1)));
    (transposed ? from_nodes : to_nodes)(s, count, in, waves, of_order, out);
}

static void apply(const hb_operator *op, bool transposed, size_t count, const double *in,
                  double *out)
{
    synthesise(op->self, transposed, count, in, out);
}

static void destroy(void *self)
{
    factors *s = self;
    hb_matrix_free(s->P);
    hb_matrix_free(s->T);
    g_free(s);
}

static hb_matrix *squared(const hb_matrix *a)
{
    hb_matrix *squares = hb_matrix_dense(a->rows, a->columns);
    for (size_t i = 0; i < a->rows * a->columns; i++)
        squares->value[i] = a->value[i] * a->value[i];
    return squares;
}

static bool row_squares(const hb_operator *outer, const hb_operator *op, const double *weights,
                        double *out)
{
    const factors *s = op->self;
    if (!weights || !hb_operator_is_diagonal(outer))
        return false;
    g_autoptr(hb_matrix) P = squared(s->P), T = squared(s->T);
    g_autofree double *between = g_new(double, op->rows);
    synthesise(&(factors){s->degree, s->longitudes, s->latitudes, P, T}, false, 1, weights,
               between);
    return hb_operator_quick_row_squares(outer, between, out);
}

static const hb_operator_type type = {apply, destroy, .row_squares = row_squares};

hb_operator *hb_synthesis(int degree, const hb_grid *grid)
{
    const size_t width = grid->axes[0].points, height = grid->axes[1].points;
    factors *s = g_new(factors, 1);
    *s = (factors){degree, width, height, hb_matrix_dense(hb_harmonic_count(degree), height),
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
            cblas_dcopy(height, meridian->value + l * l + l + abs(m), meridian->columns, P, 1);
    }
    const double cost = 2.0 * height * (s->P->rows + s->T->rows * width);
    return hb_operator_new((hb_operator){&type, grid->size, s->P->rows, cost, s, .blocked = true});
}
