/* Closed forms for the mean scores of random families of n points on S^d. The scores are those of
 * sphere_scores.h, with p = 2s - d. Use them through hb_sphere_expected in sphere_points.h. */
#pragma once

typedef struct {
    int d, degree; /* The degree is the harmonic ensemble's. */
    double n, p, q;
} hb_sphere_case;

typedef struct {
    double wce2, riesz_energy, log_energy; /* NAN where no form is known. */
} hb_sphere_means;

hb_sphere_means hb_uniform_means(hb_sphere_case c);
hb_sphere_means hb_spherical_means(hb_sphere_case c);
hb_sphere_means hb_elliptic_means(hb_sphere_case c);
hb_sphere_means hb_harmonic_means(hb_sphere_case c);
