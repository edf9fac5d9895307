#include "sampler/gauss_rule.h"

#include <glib.h>
#include <lapacke.h>
#include <math.h>

/* Stieltjes' recurrence for the polynomials orthogonal under the weights w, which add up to 1, and
 * then Golub and Welsch's eigenproblem. A rule of n nodes errs by about the squared norm of the nth
 * monic polynomial over radius^2n. */
bool hb_gauss_rule(size_t count, const double *x, const double *w, size_t least, size_t most,
                   double allowed, hb_rule *result)
{
    g_autofree double *previous = g_new0(double, count), *current = g_new(double, count);
    double alpha[HB_MOST_RULE_NODES], beta[HB_MOST_RULE_NODES], norm = 1, ratio = 0, error = 1;
    for (size_t i = 0; i < count; i++)
        current[i] = 1;
    size_t n = 0;
    do {
        double moment = 0, next_norm = 0;
        for (size_t i = 0; i < count; i++)
            moment += w[i] * x[i] * current[i] * current[i];
        alpha[n] = moment / norm;
        for (size_t i = 0; i < count; i++) {
            const double next = (x[i] - alpha[n]) * current[i] - ratio * previous[i];
            previous[i] = current[i];
            current[i] = next;
            next_norm += w[i] * next * next;
        }
        ratio = next_norm / norm;
        norm = next_norm;
        error *= ratio / (HB_RULE_RADIUS * HB_RULE_RADIUS);
        beta[n++] = sqrt(ratio);
    } while (n < most && ratio > 1e-16 && (n < least || error > allowed));

    double vectors[HB_MOST_RULE_NODES * HB_MOST_RULE_NODES];
    LAPACKE_dstev(LAPACK_COL_MAJOR, 'V', n, alpha, beta, vectors, n);
    result->count = n;
    for (size_t k = 0; k < n; k++) {
        result->nodes[k] = alpha[k];
        result->weights[k] = vectors[k * n] * vectors[k * n];
    }
    return error <= allowed || ratio <= 1e-16;
}
