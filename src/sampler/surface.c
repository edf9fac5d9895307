#include "sampler/surface.h"

#include <math.h>
#include <string.h>

typedef struct {
    const hb_surface *surface;
    double z[HB_LATTICE_AXES];
} cut;

/* What a value weighs in a variance, where that is far from even: its square if it grows as e^z,
 * and among many modes its squared distances from the ends of the heaviest. */
static double log_square(const hb_surface *surface, size_t axis, double z)
{
    const hb_learned *parameter = &surface->models->learned[axis];
    if (!surface->lattice->scanned[axis])
        return hb_learned_is_logarithmic(parameter) ? 2 * z : 0;
    const double value = hb_learned_value(parameter, z), *peak = surface->lattice->peak[axis];
    return 2 * log(hypot(value - hb_learned_value(parameter, peak[0]),
                         value - hb_learned_value(parameter, peak[1])));
}

static void cut_integrand(void *context, double second, double logs[HB_CHANNELS])
{
    cut *at = context;
    const hb_models *models = at->surface->models;
    at->z[1] = second;
    const hb_interpolated evidence = hb_lattice_log_evidence(at->surface->lattice, at->z);
    logs[0] = evidence.value + (at->surface->hopeful ? evidence.errors[0] + evidence.errors[1] : 0);
    for (size_t d = 0; d < models->count; d++)
        logs[0] += hb_learned_log_density(&models->learned[d], at->z[d]);
    for (size_t d = 0; d < HB_LATTICE_AXES; d++)
        logs[1 + d] = logs[0] + (d < models->count ? log_square(at->surface, d, at->z[d]) : 0);
}

static hb_law tabulate_axis(const hb_surface *surface, int axis, hb_integrand *integrand,
                            void *context)
{
    const size_t count = surface->lattice->count[axis];
    double seeds[HB_LATTICE_SIDE];
    memcpy(seeds, surface->lattice->z[axis], count * sizeof *seeds);
    return hb_law_tabulate(integrand, context, seeds[0], seeds[count - 1], count, seeds,
                           surface->hopeful ? 3e-2 : 3e-5);
}

hb_law hb_surface_cut(const hb_surface *surface, double first)
{
    return tabulate_axis(surface, 1, cut_integrand, &(cut){surface, {first, 0}});
}

static void surface_integrand(void *context, double first, double logs[HB_CHANNELS])
{
    hb_surface *surface = context;
    const hb_law slice = hb_surface_cut(surface, first);
    g_array_append_val(surface->slices, slice);
    memcpy(logs, slice.log_masses, sizeof slice.log_masses);
}

static void clear_slice(void *slice)
{
    hb_law_clear(slice);
}

hb_surface hb_surface_tabulate(const hb_models *models, const hb_lattice *lattice, bool hopeful)
{
    hb_surface surface = {models, lattice, hopeful,
                          .slices = g_array_new(FALSE, FALSE, sizeof(hb_law))};
    g_array_set_clear_func(surface.slices, clear_slice);
    surface.law = tabulate_axis(&surface, 0, surface_integrand, &surface);
    return surface;
}

void hb_surface_clear(hb_surface *surface)
{
    hb_law_clear(&surface->law);
    g_clear_pointer(&surface->slices, g_array_unref);
}

const hb_law *hb_surface_slice(const hb_surface *surface, size_t knot)
{
    return &g_array_index(surface->slices, hb_law, surface->law.knots[knot].call);
}

void hb_surface_draw(const hb_surface *surface, double first, double second, double *z)
{
    const hb_quantile q = hb_law_quantile(&surface->law, first);
    z[0] = q.x;
    z[1] = (1 - q.along) * hb_law_quantile(hb_surface_slice(surface, q.cell), second).x +
           q.along * hb_law_quantile(hb_surface_slice(surface, q.cell + 1), second).x;
}
