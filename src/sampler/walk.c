#include "sampler/walk.h"

#include <cblas.h>
#include <math.h>

#include "sampler/update.h"

/* Bouncing costs the cube of the unknowns an iteration, but does not mind ill conditioning. */
enum { MOST_BOUNCING = 600 };

static const hb_walk_methods *methods_for(const hb_gaussian *prior, const hb_walk_options *options)
{
    if (!prior->nonnegative)
        return prior->law ? &hb_walk_edges : &hb_walk_gaussian;
    const bool dense =
        options->backend ? g_str_equal(options->backend, "dense") : prior->size <= MOST_BOUNCING;
    return dense || !prior->precision ? &hb_walk_bouncing : &hb_walk_leaping;
}

/* The log precisions at which signal and noise would each explain about half of the data. */
static void find_centre(hb_walk *walk)
{
    const hb_whitened *data = &walk->data;
    const hb_gaussian *prior = walk->problem->prior;
    g_autofree double *z = g_new(double, prior->root->columns), *image = g_new(double, data->rows);
    hb_rng rng = hb_rng_stream(0, HB_STREAM_PROBES, 0);
    hb_rng_normals(&rng, prior->root->columns, z);
    hb_whitened_apply(data, data->B, false, z, image);
    const double half = cblas_ddot(data->rows, data->d, 1, data->d, 1) / 2;
    const double signal = cblas_ddot(data->rows, image, 1, image, 1);
    walk->centre[HB_SIGMA] = half > 0 ? log(data->freedom / half) : 0;
    walk->centre[HB_DELTA] = half > 0 && signal > 0 ? log(signal / half) : 0;
}

hb_status hb_walk_new(const hb_problem *problem, const hb_walk_options *options, hb_walk **walk,
                      hb_error *err)
{
    const size_t held = problem->prior->nonnegative ? problem->prior->flat_count : 0;
    g_autoptr(hb_walk) made = g_new(hb_walk, 1);
    *made = (hb_walk){problem, *options, hb_whitened_of(problem, held),
                      .methods = methods_for(problem->prior, options)};
    hb_whitened_add_maps(&made->data);
    if (options->rehearsal)
        made->data.probes = 1;
    find_centre(made);
    HB_TRY(made->methods->create(made, err));
    *walk = g_steal_pointer(&made);
    return HB_OK;
}

void hb_walk_free(hb_walk *walk)
{
    if (!walk)
        return;
    if (walk->self)
        walk->methods->destroy(walk->self);
    hb_whitened_clear(&walk->data);
    g_free(walk);
}

hb_status hb_walk_claim_backend(hb_walk *walk, const char *backend, hb_error *err)
{
    const char *wanted = walk->options.backend;
    walk->options.backend = backend;
    if (!wanted || g_str_equal(wanted, backend))
        return HB_OK;
    hb_reject(err, walk->options.place, "the %s back end cannot run this prior and sampler",
              wanted);
    return hb_hint(err, "use \"%s\", or leave sampler.backend out", backend);
}

size_t hb_walk_state_size(const hb_walk *walk)
{
    return sizeof(hb_walker) + (walk->problem->prior->size + walk->latent_count) * sizeof(double);
}

hb_walker *hb_walker_new(const hb_walk *walk, hb_rng rng, const double start[HB_PRECISIONS])
{
    const hb_problem *problem = walk->problem;
    hb_walker *walker = g_malloc0(hb_walk_state_size(walk));
    walker->sigma =
        hb_starting_precision(&problem->sigma, start[HB_SIGMA], walk->centre[HB_SIGMA], &rng);
    walker->tau = 1 / sqrt(hb_starting_precision(&problem->delta, start[HB_DELTA],
                                                 walk->centre[HB_DELTA], &rng));
    walker->rng = rng;
    if (walk->methods->start)
        walk->methods->start(walk, walker);
    return walker;
}

void hb_walker_update_tau(const hb_walk *walk, hb_walker *walker, double count, double squares)
{
    walker->tau = 1 / sqrt(hb_update_precision(&walk->problem->delta, hb_walker_delta(walker),
                                               count, squares, &walker->rng));
}

/* Every prior here is a scale family, so given v = w / tau the likelihood of a new tau' is
 * exp(sigma tau' <J v, d> - sigma tau'^2 |J v|^2 / 2), times tau' for each flat direction in w. */
static void rescale(const hb_walk *walk, hb_walker *walker, const double *image)
{
    const hb_whitened *data = &walk->data;
    const hb_precision_prior *prior = &walk->problem->delta;
    const double tau = walker->tau, sigma = walker->sigma;
    const double pull = sigma * cblas_ddot(data->rows, image, 1, data->d, 1) / tau;
    const double stiffness = sigma * cblas_ddot(data->rows, image, 1, image, 1) / (tau * tau);
    walker->tau =
        walk->options.update == HB_NONCENTRED
            ? hb_update_scale(prior, tau, pull, stiffness, &walker->rng)
            : hb_update_positive_scale(prior, tau, pull, stiffness, data->held, &walker->rng);
    cblas_dscal(walk->problem->prior->size + (walk->latent_scales ? walk->latent_count : 0),
                walker->tau / tau, walker->w, 1);
}

hb_status hb_walk_step(const hb_walk *walk, hb_walker *walker, bool tuning, hb_error *err)
{
    const hb_whitened *data = &walk->data;
    HB_TRY(walk->methods->move(walk, walker, tuning, err));

    g_autofree double *image = g_new(double, data->rows);
    hb_whitened_apply(data, data->G, false, walker->w, image);
    double misfit = 0;
    for (size_t i = 0; i < data->rows; i++)
        misfit += (data->d[i] - image[i]) * (data->d[i] - image[i]);
    walker->sigma = hb_update_precision(&walk->problem->sigma, walker->sigma, data->freedom, misfit,
                                        &walker->rng);

    if (!hb_precision_prior_known(&walk->problem->delta)) {
        if (walk->options.update != HB_CENTRED)
            rescale(walk, walker, image);
        if (walk->options.update != HB_NONCENTRED)
            walk->methods->update_tau(walk, walker);
    }
    if (isnormal(walker->sigma) && isnormal(hb_walker_delta(walker)))
        return HB_OK;
    hb_fail(err, HB_NOWHERE, "a chain reached sigma = %g and delta = %g", walker->sigma,
            hb_walker_delta(walker));
    return hb_hint(err, "set sampler.start nearer the answer, or narrow the hyperpriors");
}
