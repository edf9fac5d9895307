/* By the alternating direction method of multipliers, with a sweep there and back for each update
 * of x: the split Bregman method of Goldstein and Osher (2009), SIAM J. Imaging Sci. 2(2). With a =
 * D x / tau and psi = -log phi, the steps are
 *
 *     x towards the least of  -log likelihood + r |a - z + b|^2 / 2,
 *     z = a + b, shrunk by psi'(|z|) / r,      b += a - z. */
#include "edges/mode.h"

#include "edges/single_site.h"

/* r; and the root mean square of the last changes, in conditional standard deviations. */
static const double penalty = 12, tolerance = 1e-3;

/* psi' is tabulated evenly in a / (1 + a). */
enum { KNOTS = 1024 };

static void tabulate_slopes(const hb_gaussian *prior, double *slopes)
{
    for (int k = 0; k <= KNOTS; k++) {
        const double place = CLAMP(k, 1e-3, KNOTS - 1e-3);
        slopes[k] = prior->law->slope(place / (KNOTS - place), prior->share);
    }
}

static double slope_at(const double *slopes, double a)
{
    const double place = (KNOTS - 1e-9) * a / (1 + a);
    const int k = (int)place;
    return slopes[k] + (place - k) * (slopes[k + 1] - slopes[k]);
}

hb_status hb_find_mode(const hb_graph *g, const double *theta, const double *beta, size_t most,
                       const hb_progress *progress, double *u, bool *settled, hb_error *err)
{
    g_autoptr(hb_local) local = NULL;
    HB_TRY(hb_local_new(g, theta + HB_PRECISIONS, &local, err));
    HB_TRY(hb_local_find_columns(local, (hb_stage){progress, "finding the mode", 0}, err));
    const size_t n = g->unknowns, edges = g->model->law->D->rows;
    const double tau = 1 / sqrt(theta[HB_DELTA]);
    g_autofree double *x = g_new0(double, 2 * (n + 1)), *a = g_new0(double, 3 * g->edges);
    double *pull = x + n + 1, *z = a + g->edges, *b = z + g->edges, slopes[KNOTS + 1];
    tabulate_slopes(g->model->law, slopes);
    hb_local_unknowns(local, u, beta, x);
    for (size_t j = 0; j < n; j++)
        x[j] = MAX(x[j], local->floors[j]);
    hb_graph_differences(g, 1 / tau, x, z);
    g_auto(hb_sweeper) s = hb_sweeper_new(g);
    s.sigma = theta[HB_SIGMA];
    for (size_t e = 0; e < g->edges; e++)
        s.weights[e] = theta[HB_DELTA] * (e < edges ? penalty : 1);
    *settled = false;
    for (size_t k = 0; k < most && !*settled; k++) {
        if (k % 32 == 0) {
            HB_TRY(hb_progress_check(progress, "finding the mode", (double)k / most, err));
            hb_sweeper_start(&s, local, x);
        }
        hb_graph_differences(g, 1 / tau, x, a);
        memset(pull, 0, n * sizeof *pull);
        double gaps = 0;
        for (size_t e = 0; e < edges; e++) {
            const double v = a[e] + b[e], limit = slope_at(slopes, fabs(z[e])) / penalty;
            b[e] = CLAMP(v, -limit, limit);
            z[e] = v - b[e];
            gaps += (a[e] - z[e]) * (a[e] - z[e]);
            const double force = penalty * (z[e] - b[e]) / tau;
            pull[g->ends[0][e]] += force;
            pull[g->ends[1][e]] -= force;
        }
        const double moved = hb_sweep_uphill(&s, pull);
        *settled = moved + penalty * gaps < tolerance * tolerance * n;
    }
    hb_local_targets(local, x, s.sigma, NULL, u);
    return HB_OK;
}
