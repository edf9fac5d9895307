#include "points/roots_random.h"

#include <cblas.h>
#include <math.h>

static void complex_normals(hb_rng *rng, size_t count, double complex *out)
{
    hb_rng_normals(rng, 2 * count, (double *)out);
    cblas_zdscal(count, M_SQRT1_2, out, 1);
}

/* The length of a vector of `count` CN entries. */
static double normal_length(hb_rng *rng, size_t count)
{
    return sqrt(hb_rng_gamma(rng, count, 1));
}

/* Unitary reduction of CN matrices leaves independent entries: CN, but for the lengths of the
 * vectors that were reflected. With indices from 1, those vectors have k entries for H_(k+1,k),
 * n - k for T_kk, and n for T_nn. */
static hb_pencil reduced_normal_matrices(size_t n, bool with_T, hb_rng *rng)
{
    hb_pencil pencil = hb_pencil_new(n, with_T);
    for (size_t k = 0; k < n; k++) {
        complex_normals(rng, k + 1, pencil.H + k * n);
        if (k + 1 < n)
            pencil.H[k * n + k + 1] = normal_length(rng, k + 1);
        if (with_T) {
            complex_normals(rng, k, pencil.T + k * n);
            pencil.T[k * n + k] = normal_length(rng, k + 1 < n ? n - k - 1 : n);
        }
    }
    return pencil;
}

/* Returns the ratios of the basis in which every coefficient has the same variance: z^m / sqrt(m!)
 * in the plane, sqrt(C(n, m)) z^m on the sphere. Terms m - 1 and m are of a size near the m-th
 * root by modulus, and z gets a spiral of guesses at those radii. */
static double *basis_and_guesses(size_t n, bool spherical, double complex *z)
{
    double *ratio = g_new0(double, n + 1);
    for (size_t m = 1; m <= n; m++) {
        ratio[m] = sqrt((spherical ? n - m + 1.0 : 1) / m);
        z[m - 1] = cexp(I * HB_GOLDEN_ANGLE * m) / ratio[m];
    }
    return ratio;
}

static hb_status eigenvalues(size_t n, bool spherical, hb_rng *rng, double complex *z,
                             hb_error *err)
{
    g_auto(hb_pencil) pencil = reduced_normal_matrices(n, spherical, rng);
    g_autofree double *ratio = basis_and_guesses(n, spherical, z);
    return hb_pencil_roots(&pencil, ratio, z, err);
}

hb_status hb_ginibre_eigenvalues(size_t count, hb_rng *rng, double complex *z, hb_error *err)
{
    return eigenvalues(count, false, rng, z, err);
}

hb_status hb_spherical_eigenvalues(size_t count, hb_rng *rng, double complex *z, hb_error *err)
{
    return eigenvalues(count, true, rng, z, err);
}

hb_status hb_elliptic_zeros(size_t count, hb_rng *rng, double complex *z, hb_error *err)
{
    g_autofree double complex *coefficient = g_new(double complex, count + 1);
    g_autofree double *ratio = basis_and_guesses(count, true, z);
    complex_normals(rng, count + 1, coefficient);
    return hb_polynomial_roots(&(hb_scaled_polynomial){count, ratio, coefficient}, z, err);
}
