#include "setup/refusals.h"

#include "setup/choices.h"

static bool is_on(hb_config *config, const char *key)
{
    const hb_setting *row = hb_setting_find(key);
    return row && row->type == HB_SETTING_FLAG ? hb_config_flag(config, key)
                                               : hb_config_has(config, key);
}

static unsigned needs_of(hb_config *config, const hb_setting *row)
{
    const unsigned needs =
        row->needs | (row->map ? row->map->needs : 0) | (row->prior ? row->prior->needs : 0);
    return needs && is_on(config, row->key) ? needs : 0;
}

unsigned hb_domain_needs(hb_config *config)
{
    unsigned needs = hb_chosen_prior(config)->prior->needs;
    for (const hb_setting *row = hb_settings; row < hb_settings + hb_setting_count; row++)
        needs |= needs_of(config, row);
    return needs;
}

static bool is_picture(hb_config *config, const char *key)
{
    return hb_is_file(config, key) && hb_is_png(hb_config_text(config, key));
}

static hb_status check_domain(hb_config *config, hb_error *err)
{
    const hb_domain_type *shape = hb_chosen_shape(config);
    for (const hb_setting *row = hb_settings; row < hb_settings + hb_setting_count; row++) {
        const bool picture = !(shape->abilities & HB_BOX) && g_str_has_prefix(row->key, "data.") &&
                             is_picture(config, row->key);
        if (!picture && !(needs_of(config, row) & ~shape->abilities))
            continue;
        hb_reject(err, hb_config_place(config, row->key),
                  "%s%s needs a grid, and the domain is a %s", row->key,
                  picture ? ", being a PNG," : "", shape->name);
        return hb_hint(err,
                       "leave it out, or domain.shape; the %s takes formulas in A for K and the "
                       "prior, or a kernel",
                       shape->name);
    }
    return HB_OK;
}

static bool is_known(hb_config *config, const char *key)
{
    return hb_config_has(config, key) && hb_config_hyperprior(config, key).family == HB_KNOWN;
}

static bool reads(hb_config *config, const char *key, const char *text)
{
    return hb_config_has(config, key) && g_strcmp0(hb_config_text(config, key), text) == 0;
}

hb_status hb_refuse_clashes(hb_config *config, hb_error *err)
{
    HB_TRY(check_domain(config, err));
    const bool curved = !(hb_chosen_shape(config)->abilities & HB_NODAL);
    const bool correlated =
        is_on(config, "noise.covariance") || is_on(config, "noise.covariance_matrix");
    const bool tabulated = is_on(config, "data.file") && !is_picture(config, "data.file");
    const bool diffuses = hb_chosen_map(config) && hb_chosen_map(config)->map == &hb_map_diffusion;
    const struct {
        const char *key;
        bool clashes;
        const char *cause, *hint;
    } clashes[] = {
        {"forward.operator", curved && hb_prior_is_kernel(config),
         "on the sphere a forward operator needs a prior in A, not a kernel",
         "give one, such as prior.covariance = \"(10 + A)^(-2)\""},
        {"forward.radon.detectors", !is_on(config, "forward.radon.angles"),
         "forward.radon has detectors, but no angles",
         "add forward.radon.angles, or leave forward.radon out"},
        {"forward.diffusion", !diffuses && hb_chosen_map(config),
         "forward.diffusion is one forward map, and another is given too", "keep one of them"},
        {"forward.diffusion", !diffuses, "forward.diffusion has no source and no edge, so p is 0",
         "give forward.diffusion.source or forward.diffusion.edge"},
        {"forward.diffusion", hb_chosen_shape(config) == &hb_domain_geographic,
         "forward.diffusion needs a flat box, not degrees of longitude and latitude",
         "project the coordinates, and leave domain.shape out"},
        {"forward.library", hb_chosen_map(config) != hb_setting_find("forward.library"),
         "forward.library is one forward map, and another is given too", "keep one of them"},
        {"prior.scale", curved && hb_chosen_map(config),
         "on the sphere prior.scale cannot go with a forward operator", "leave one of them out"},
        {"prior.transform", curved && hb_chosen_map(config),
         "on the sphere prior.transform cannot go with a forward operator",
         "leave one of them out"},
        {"forward.response", curved && hb_chosen_map(config),
         "on the sphere forward.response cannot go with a forward operator",
         "leave one of them out"},
        {"data.truth", is_on(config, "prior.differences") && reads(config, "data.truth", "prior"),
         "a truth cannot be drawn under prior.differences", "give data.truth a formula or a file"},
        {"data.error", correlated,
         "data.error and the noise's covariance both say how large the noise is",
         "keep one of them"},
        {"data.channel", !is_on(config, "data.file"),
         "data.channel picks a colour, but there is no data.file", "leave it out"},
        {"data.groups", !tabulated, "data.groups names columns, but the data are not a table",
         "leave it out, or name a table in data.file"},
        {"noise.degrees",
         reads(config, "sampler.method", "approximate") && !is_known(config, "noise.degrees"),
         "the approximate sampler cannot learn noise.degrees",
         "give it a number, or leave sampler.method out"},
        {"noise.flat_patches",
         correlated || is_on(config, "data.error") || is_on(config, "noise.sd") ||
             is_on(config, "noise.sigma") || hb_chosen_distribution(config) != &hb_normal,
         "noise.flat_patches measures white normal noise, but the noise is stated otherwise",
         "keep one of the two"},
        {"noise.by", !tabulated, "noise.by names a column, but the data are not a table",
         "leave it out, or name a table in data.file"},
        {"noise.by", is_known(config, "noise.sd") || is_known(config, "noise.sigma"),
         "noise.by learns each level's noise, but the noise is given as a number",
         "leave that number out; or give each row's known sd in data.error"},
    };
    for (size_t k = 0; k < G_N_ELEMENTS(clashes); k++) {
        if (clashes[k].clashes && is_on(config, clashes[k].key)) {
            hb_reject(err, hb_config_place(config, clashes[k].key), "%s", clashes[k].cause);
            return hb_hint(err, "%s", clashes[k].hint);
        }
    }
    return HB_OK;
}
