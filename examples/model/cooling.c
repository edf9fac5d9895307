/* A forward model for hibis: a body cools towards a room at 20 degrees, at a rate u that changes
 * with time. The unknowns are the rate in each of n equal periods of an hour, and the data are the
 * temperature at m equally spaced times, the last at the hour's end.
 *
 *     cc -O2 -shared -fPIC cooling.c -o cooling.so -lm */
#include <math.h>
#include <stddef.h>

int hibis_forward(size_t n, const double *u, size_t m, double *y);
int hibis_adjoint(size_t n, const double *u, size_t m, const double *r, double *g);

/* These functions keep no state, so chains may call them at once. */
const int hibis_thread_safe = 1;

static const double room = 20, start = 90;

/* How much of period j has passed at time i. */
static double passed(size_t n, size_t j, size_t m, size_t i)
{
    const double since = (i + 1.0) / m - (double)j / n;
    return since < 0 ? 0 : since > 1.0 / n ? 1.0 / n : since;
}

static double excess(size_t n, const double *u, size_t m, size_t i)
{
    double integral = 0;
    for (size_t j = 0; j < n; j++)
        integral += u[j] * passed(n, j, m, i);
    return (start - room) * exp(-integral);
}

/* y = F(u) */
int hibis_forward(size_t n, const double *u, size_t m, double *y)
{
    for (size_t i = 0; i < m; i++)
        y[i] = room + excess(n, u, m, i);
    return 0;
}

/* g[j] = the sum over i of r[i] dy[i]/du[j]. It is optional, and g starts at 0. */
int hibis_adjoint(size_t n, const double *u, size_t m, const double *r, double *g)
{
    for (size_t i = 0; i < m; i++) {
        const double weight = r[i] * excess(n, u, m, i);
        for (size_t j = 0; j < n; j++)
            g[j] -= weight * passed(n, j, m, i);
    }
    return 0;
}
