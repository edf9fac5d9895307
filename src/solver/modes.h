/* The diagonal form that the spectral and dense back ends both reach. With G R = U diag(s) V^T,
 * w = R xi and z = U^T d, the modes are independent: z_k = s_k (V^T xi)_k + noise. */
#pragma once

#include "solver/type.h"

typedef struct {
    size_t count, nrhs;
    double *s;     /* None is zero. */
    double *z;     /* A block of `nrhs` vectors. */
    double *rest;  /* The gram matrix of the part of the right-hand sides that no mode explains. */
    size_t unseen; /* Directions of the prior that the data do not see. */
    double *scratch; /* A vector a thread. */
} hb_modes;

/* Takes ownership of s[0..size-1] and the block z. Modes with s = 0 are dropped, their z going
 * into `rest`; the others keep their order. */
void hb_modes_init(hb_modes *modes, const hb_system *system, size_t size, double *s, double *z,
                   hb_traits *traits);
void hb_modes_clear(hb_modes *modes);

/* z for the right-hand side D combination, valid until that thread's next call. */
const double *hb_modes_combine(const hb_modes *modes, int thread, const double *combination);

/* Fills the data's rows of `moments`, from a square U whose last vectors are the modes. */
void hb_modes_residuals(const hb_modes *modes, const hb_system *system, const double *U,
                        size_t count, const double *lambdas, double *means, double *variances);

/* The methods of a back end whose state begins with its hb_modes. */
hb_status hb_modes_integrate(void *self, int thread, double lambda, const double *weights,
                             double *gram, double *log_determinant, hb_error *err);
hb_status hb_modes_pass(void *self, int thread, double sigma, double delta,
                        const double *combination, hb_rng *rng, hb_sums *sums, hb_error *err);

/* Seconds that the integrals and passes of a workload take on that many modes. */
double hb_modes_seconds(const hb_problem *problem, const hb_workload *workload, size_t count);
