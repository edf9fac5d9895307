#include <math.h>

#include "setup/choices.h"
#include "setup/kernel.h"
#include "setup/likelihood.h"
#include "setup/parameters.h"

/* The largest distance between two rows; for very many, the diagonal of their bounding box. */
static double diameter(const hb_frame *sites)
{
    double box = 0, largest = 0;
    for (const hb_column *c = sites->columns; c < sites->columns + sites->count; c++) {
        double least = INFINITY, most = -INFINITY;
        for (size_t i = 0; i < sites->rows; i++) {
            least = MIN(least, c->values[i]);
            most = MAX(most, c->values[i]);
        }
        box += (most - least) * (most - least);
    }
    if (sites->count == 1 || sites->rows > 12000)
        return sqrt(box);
    for (size_t i = 0; i < sites->rows; i++) {
        for (size_t j = 0; j < i; j++) {
            double squares = 0;
            for (const hb_column *c = sites->columns; c < sites->columns + sites->count; c++)
                squares += (c->values[i] - c->values[j]) * (c->values[i] - c->values[j]);
            largest = MAX(largest, squares);
        }
    }
    return sqrt(largest);
}

bool hb_resolve_length(hb_config *config, const hb_frame *places)
{
    const double median =
        hb_kernel_omits_relative_length(config, "prior.kernel") ? 1 : diameter(places) / 5;
    hb_config_resolve_hyperprior(config, "parameters.length",
                                 &(hb_hyperprior){HB_LOGNORMAL, median > 0 ? log(median) : 0, 1.5});
    return median > 0;
}

hb_status hb_setup_default_length(hb_setup *setup, hb_error *err)
{
    hb_config *config = setup->config;
    bool omitted = false;
    if (hb_prior_is_kernel(config))
        HB_TRY(hb_kernel_omits_length(config, "prior.kernel", &omitted, err));
    if (!omitted || hb_config_has(config, "parameters.length"))
        return HB_OK;
    const hb_frame *places = hb_data_in_domain(setup->config) && setup->model->data.count
                                 ? &setup->model->data.coordinates
                                 : &setup->model->domain->nodes;
    g_auto(hb_frame) embedded = hb_domain_embed(setup->model->domain, places);
    if (hb_resolve_length(config, &embedded))
        return HB_OK;
    hb_reject(err, hb_config_place(config, "data.coordinates"),
              "all data are at one site, which says nothing of the kernel's length");
    return hb_hint(err, "check data.coordinates, or give the kernel a length");
}

hb_status hb_setup_learned(hb_setup *setup, hb_error *err)
{
    hb_model *model = setup->model;
    g_autofree const char **names = NULL;
    hb_config_learned(setup->config, &names);
    for (const char **name = names; *name; name++) {
        g_autofree char *key = g_strconcat("parameters.", *name, NULL);
        const hb_hyperprior law = hb_config_hyperprior(setup->config, key);
        if (model->learned_count == HB_MAX_LEARNED) {
            hb_reject(err, hb_config_place(setup->config, key),
                      "at most %d parameters can be learned", HB_MAX_LEARNED);
            return hb_hint(err, "give it a number, or try several with a sweep");
        }
        if (setup->truth)
            setup->true_values[HB_PRECISIONS + model->learned_count] = hb_hyperprior_median(law);
        model->learned[model->learned_count++] =
            (hb_learned){*name, .law = law, .key = g_intern_string(key)};
    }
    return hb_setup_dispersion(setup, err);
}
