#include "solver/simulation.h"

#include <math.h>

enum { CHUNK = 256 };

bool hb_simulation_pays(const hb_problem *problem, bool learns)
{
    return problem->prior->kernel && !problem->data.on_nodes &&
           !hb_kernel_traits_of(problem->prior->kernel).nodes &&
           problem->predictors[0].sites.rows > (learns ? 500 : 3000);
}

double hb_simulation_seconds(const hb_problem *problem)
{
    return problem->predictors[0].sites.rows * hb_conditional_seconds(HB_USUAL_NEIGHBOURS);
}

hb_status hb_simulate(const hb_ordering *path, const hb_problem *problem, const double *values,
                      const double *noise, double delta, hb_rng *rng, double *w, hb_error *err)
{
    const size_t data = problem->data.sites.rows, nodes = problem->predictors[0].sites.rows;
    const size_t m = path->data.m;
    g_autofree double *known = g_new0(double, path->sites.count + 1),
                      *weights = g_new(double, (CHUNK * m));
    g_autofree double *nuggets = hb_ordering_nuggets(path, problem, noise);
    for (size_t i = 0; i < data; i++)
        known[path->site_of[i]] = values[i];
    const hb_evidence evidence = {problem->prior->kernel, path->sites, nuggets, 1, m};
    hb_rng_normals(rng, nodes, w);
    for (size_t first = 0; first < nodes; first += CHUNK) {
        const uint32_t *which = path->steps + first;
        double variances[CHUNK];
        const size_t count = MIN(CHUNK, nodes - first);
        hb_conditionals(&evidence, &path->sites, path->neighbours, count, which, weights,
                        variances);
        for (size_t k = 0; k < count; k++) {
            if (isnan(variances[k]))
                return hb_not_definite(err);
            const uint32_t *near = path->neighbours + which[k] * m;
            double sum = sqrt(MAX(variances[k], 0) / delta) * w[first + k];
            for (size_t j = 0; j < m; j++)
                sum += weights[k * m + j] * known[near[j]];
            known[which[k]] = sum;
        }
    }
    for (size_t i = 0; i < nodes; i++)
        w[i] = known[path->site_of[data + i]];
    return HB_OK;
}
