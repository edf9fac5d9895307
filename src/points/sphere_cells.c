#include "points/sphere_cells.h"

#include <cblas.h>
#include <math.h>

#include "points/roots_random.h"
#include "points/sphere_zonal.h"

/* A uniform point of S^d. */
static void direction(int d, hb_rng *rng, double *x)
{
    double square = 0;
    while (square == 0) {
        for (int a = 0; a <= d; a++) {
            x[a] = hb_rng_normal(rng);
            square += x[a] * x[a];
        }
    }
    cblas_dscal(d + 1, 1 / sqrt(square), x, 1);
}

void hb_sphere_uniform(hb_rng *rng, hb_matrix *points)
{
    for (size_t i = 0; i < points->rows; i++)
        direction(hb_sphere_dimension(points), rng, points->value + i * points->columns);
}

/* I_(d-1)(angle) / I_(d-1)(pi), where I_n, the integral of sin^n, obeys
 * n I_n = (n - 1) I_(n-2) - sin^(n-1) cos. */
double hb_cap_measure(int d, double angle)
{
    const double sine = sin(angle), cosine = cos(angle);
    const bool odd = d % 2;
    double part = odd ? angle : 1 - cosine, whole = odd ? G_PI : 2;
    double power = odd ? sine : sine * sine;
    for (int n = odd ? 2 : 3; n < d; n += 2) {
        part = ((n - 1) * part - power * cosine) / n;
        whole *= (n - 1.0) / n;
        power *= sine * sine;
    }
    return part / whole;
}

double hb_cap_angle(int d, double measure)
{
    if (d == 2)
        return 2 * asin(sqrt(measure));
    double angle = G_PI_2;
    for (int halvings = 2; halvings < 50; halvings++)
        angle += ldexp(hb_cap_measure(d, angle) < measure ? G_PI : -G_PI, -halvings);
    return angle;
}

/* Exact halves occur, and must go up whatever the rounding error. */
static size_t nearest(double x)
{
    return floor(x + 0.5 + 1e-9);
}

/* Two polar cells, and between them collars about as tall as a cell is wide. */
size_t *hb_partition_zones(int d, size_t count)
{
    if (count <= 2)
        return g_memdup2((size_t[]){1, 2}, 2 * sizeof(size_t));
    const double area = 2 * pow(G_PI, (d + 1) / 2.0) / tgamma((d + 1) / 2.0);
    const double cap = hb_cap_angle(d, 1.0 / count), between = G_PI - 2 * cap;
    const size_t collars = MAX(1, nearest(between / pow(area / count, 1.0 / d)));
    size_t *ends = g_new(size_t, collars + 2);
    for (size_t i = 0; i <= collars; i++)
        ends[i] = nearest(count * hb_cap_measure(d, cap + i * between / collars));
    ends[collars + 1] = count;
    return ends;
}

/* Fills the first d + 1 entries of `count` rows. A zone is cut like the sphere S^(d-1). */
static void jitter(int d, size_t count, hb_rng *rng, size_t stride, double *x)
{
    if (d == 1) {
        for (size_t i = 0; i < count; i++) {
            const double angle = 2 * G_PI * (i + hb_rng_uniform(rng)) / count;
            x[i * stride] = cos(angle);
            x[i * stride + 1] = sin(angle);
        }
        return;
    }
    g_autofree size_t *ends = hb_partition_zones(d, count);
    for (size_t zone = 0, first = 0; first < count; first = ends[zone++]) {
        const size_t cells = ends[zone] - first;
        jitter(d - 1, cells, rng, stride, x + first * stride);
        for (size_t i = first; i < ends[zone]; i++) {
            const double angle = hb_cap_angle(d, (first + cells * hb_rng_uniform(rng)) / count);
            cblas_dscal(d, sin(angle), x + i * stride, 1);
            x[i * stride + d] = cos(angle);
        }
    }
}

void hb_sphere_spiral(hb_matrix *points)
{
    for (size_t i = 0; i < points->rows; i++) {
        const double depth = (2 * i + 1.0) / points->rows, radius = sqrt(depth * (2 - depth));
        double *x = points->value + 3 * i;
        x[0] = radius * cos(i * HB_GOLDEN_ANGLE);
        x[1] = radius * sin(i * HB_GOLDEN_ANGLE);
        x[2] = 1 - depth;
    }
}

void hb_sphere_jittered(hb_rng *rng, hb_matrix *points)
{
    jitter(hb_sphere_dimension(points), points->rows, rng, points->columns, points->value);
}
