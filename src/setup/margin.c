#include "setup/margin.h"
#include "map/psf.h"
#include "setup/choices.h"
#include "setup/files.h"
#include "setup/pictures.h"

/* The setting that rules a margin out, or NULL. */
static const char *margin_obstacle(const hb_setup *setup)
{
    const char *keys[] = {"data.points", "noise.covariance", "noise.covariance_matrix",
                          hb_prior_matrix_key(setup->config), NULL};
    return hb_first_given(setup->config, keys);
}

/* Whether the circulant back end would take the picture, on a periodic grid. */
static bool may_wrap(const hb_setup *setup)
{
    static const char *const obstacles[] = {
        "noise.by",         "noise.distribution", "prior.kernel", "prior.scale", "prior.transform",
        "forward.response", "noise.link",         "design",       NULL};
    hb_config *config = setup->config;
    const char *backend = hb_config_text(config, "sampler.backend"),
               *method = hb_config_text(config, "sampler.method");
    return setup->data_picture.height > 1 && !hb_first_given(config, obstacles) &&
           !hb_non_gaussian_key(config) && (!backend || g_str_equal(backend, "circulant")) &&
           (!method || g_strv_contains((const char *[]){"exact", "importance", NULL}, method));
}

/* With no blur, only that back end can learn the smoothness of a picture that is unevenly seen. */
static bool needs_wrapping(const hb_setup *setup)
{
    const hb_sites *data = &setup->model->data;
    return (data->count < data->listed || hb_config_has(setup->config, "data.error") ||
            hb_config_has(setup->config, "data.mask")) &&
           hb_prior_is_open(setup->config) && may_wrap(setup);
}

/* At least the blur's reach, and more if that makes the transform quick. Where opposite sides meet,
 * the field needs room to pass from one to the other. */
static size_t margin_for(size_t side, size_t reach, bool wraps)
{
    const size_t least = reach + (wraps ? MAX(12, side / 32) : 0);
    for (size_t margin = least;
         (wraps || (reach && side > 256)) && margin < least + MAX(side / 16, 8); margin++)
        if (hb_grid_axis_is_quick(&(hb_grid_axis){HB_NEUMANN, side + 2 * margin, 0, 1}))
            return MIN(margin, HB_MOST_MARGIN);
    return MIN(least, HB_MOST_MARGIN);
}

/* A list of values under a blur is a picture of the grid's shape, with no depth. One on a line is
 * left to a prior in A, whose edges are zero. */
static void find_listed_picture(hb_setup *setup)
{
    hb_config *config = setup->config;
    const size_t count = setup->model->data.listed;
    const hb_value *points = hb_config_get(
        config, hb_config_has(config, "data.points") ? "data.points" : "domain.points");
    const size_t axes = hb_value_count(points);
    const size_t width = points ? (size_t)hb_value_item(points, 0)->number : count;
    const size_t height = axes == 2 ? (size_t)hb_value_item(points, 1)->number : 1;
    if (setup->table && !setup->model->data.coordinates.count && axes < 3 &&
        width * height == count &&
        (height > 1 || !hb_prior_is_formula(config) || hb_config_has(config, "domain.margin")))
        setup->data_picture = (hb_image){width, height};
}

/* A real scene obeys no boundary, so what lies past the frame is inferred. */
static hb_status default_margin(hb_setup *setup, bool line, hb_error *err)
{
    size_t x = 0, y = 0;
    if (hb_config_has(setup->config, "forward.psf")) {
        g_auto(hb_image) image = {0};
        HB_TRY(hb_read_picture(setup->config, "forward.psf", &image, err));
        hb_centre_psf(setup, &image);
        const hb_psf psf = {{image.width, image.height, 1}, image.values};
        x = hb_psf_reach(&psf, 0), y = hb_psf_reach(&psf, 1);
    }
    const hb_image *frame = &setup->data_picture;
    const bool wraps = may_wrap(setup);
    if (wraps)
        hb_config_resolve_text(setup->config, "domain.boundary", "periodic");
    if (line)
        hb_config_resolve(setup->config, "domain.margin", "%zu",
                          margin_for(frame->width, MAX(x, y), false));
    else
        hb_config_resolve(setup->config, "domain.margin", "[%zu, %zu]",
                          margin_for(frame->width, x, wraps), margin_for(frame->height, y, wraps));
    return HB_OK;
}

hb_status hb_setup_margin(hb_setup *setup, hb_error *err)
{
    hb_config *config = setup->config;
    const char *key = "domain.margin", *obstacle = margin_obstacle(setup);
    if (hb_config_has(config, "forward.psf"))
        find_listed_picture(setup);
    const bool blurred = hb_config_has(config, "forward.psf"),
               framed = setup->data_picture.width && (blurred || !hb_chosen_map(config));
    const bool line = setup->table && setup->data_picture.height == 1;
    if (framed && (blurred || needs_wrapping(setup)) && !obstacle && !hb_config_has(config, key) &&
        !hb_config_has(config, "domain.boundary") && !hb_prior_has_files(config))
        HB_TRY(default_margin(setup, line, err));
    const hb_value *margin = hb_config_get(config, key);
    for (size_t d = 0; margin && d < (line ? 1 : 2); d++)
        setup->margin[d] = (size_t)hb_value_item(margin, d)->number;
    if ((framed && !obstacle) || setup->margin[0] + setup->margin[1] == 0)
        return HB_OK;
    if (framed)
        hb_value_reject(err, key, margin, "%s is for the frame alone", obstacle);
    else
        hb_value_reject(
            err, key, margin,
            "that is for a picture or a signal in data.file, as it is or under forward.psf");
    return hb_hint(err, "leave %s out", key);
}
