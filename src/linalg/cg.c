#include "linalg/cg.h"

#include <cblas.h>
#include <math.h>
#include <string.h>

enum { MOST_STEPS = 20000 };

hb_status hb_cg_solve(const hb_cg_system *system, double *residual, double *x, double *steps,
                      hb_error *err)
{
    const size_t n = system->size;
    g_autofree double *direction = g_new0(double, n), *z = g_new(double, n);
    double previous = INFINITY, error = NAN;
    int step = 0;
    while (step < MOST_STEPS) {
        memcpy(z, residual, n * sizeof *z);
        system->precondition(system->context, z);
        const double along = cblas_ddot(n, residual, 1, z, 1), kept = along / previous;
#pragma omp simd
        for (size_t i = 0; i < n; i++)
            direction[i] = z[i] + kept * direction[i];
        system->multiply(system->context, direction, z);
        const double length = along / cblas_ddot(n, direction, 1, z, 1);
        if (!(length > 0 && isfinite(length)))
            break;
        cblas_daxpy(n, length, direction, 1, x, 1);
        cblas_daxpy(n, -length, z, 1, residual, 1);
        previous = along;
        step++;
        error = sqrt(system->bound(system->context, residual));
        if (error <= HB_CG_TOLERANCE) {
            *steps += step;
            return HB_OK;
        }
    }
    hb_fail(err, HB_NOWHERE,
            "conjugate gradients did not converge: after %d steps a draw may still be off by %.3g "
            "standard deviations",
            step, error);
    return hb_hint(err, "the noise is probably very small beside the signal: give noise.sd a "
                        "number or a lower limit, or use fewer unknowns");
}
