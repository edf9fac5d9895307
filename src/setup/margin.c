#include "setup/margin.h"
#include "map/convolution.h"
#include "setup/choices.h"
#include "setup/files.h"

/* The setting that rules a margin out, or NULL. */
static const char *margin_obstacle(const hb_setup *setup)
{
    const char *keys[] = {"data.points", "noise.covariance", hb_prior_matrix_key(setup->config),
                          NULL};
    return hb_first_given(setup->config, keys);
}

/* At least the blur's reach; on a long side, a little more if that makes its transform quick. */
static size_t margin_for(size_t side, size_t reach)
{
    for (size_t margin = reach; reach && side > 256 && margin < reach + side / 20; margin++)
        if (hb_grid_axis_is_quick(&(hb_grid_axis){HB_NEUMANN, side + 2 * margin, 0, 1}))
            return MIN(margin, HB_MOST_MARGIN);
    return MIN(reach, HB_MOST_MARGIN);
}

/* A real scene obeys no boundary. Mirroring it rings little under an even blur, which then takes
 * the spectral back end; under any other it rings, so what lies past the frame is inferred. */
static hb_status default_margin(hb_setup *setup, hb_error *err)
{
    hb_config *config = setup->config;
    g_auto(hb_image) image = {0};
    HB_TRY(hb_read_picture(config, "forward.psf", &image, err));
    const hb_psf psf = {{image.width, image.height, 1}, image.values};
    const size_t x = margin_for(setup->data_picture.width, hb_psf_reach(&psf, 0));
    const size_t y = margin_for(setup->data_picture.height, hb_psf_reach(&psf, 1));
    if (!hb_psf_is_even(&psf))
        hb_config_resolve(config, "domain.margin", "[%zu, %zu]", x, y);
    else if (x || y)
        hb_note(setup->result->notes,
                "the picture is mirrored at its frame; domain.margin = "
                "[%zu, %zu] infers what lies past it, more slowly",
                x, y);
    return HB_OK;
}

hb_status hb_setup_margin(hb_setup *setup, hb_error *err)
{
    hb_config *config = setup->config;
    const char *key = "domain.margin", *obstacle = margin_obstacle(setup);
    const bool blurred = setup->data_picture.depth && hb_config_has(config, "forward.psf");
    if (blurred && !obstacle && !hb_config_has(config, key) &&
        !hb_config_has(config, "domain.boundary"))
        HB_TRY(default_margin(setup, err));
    const hb_value *margin = hb_config_get(config, key);
    for (size_t d = 0; margin && d < 2; d++)
        setup->margin[d] =
            (size_t)hb_value_item(margin, hb_value_count(margin) > 1 ? d : 0)->number;
    if ((blurred && !obstacle) || setup->margin[0] + setup->margin[1] == 0)
        return HB_OK;
    if (blurred)
        hb_value_reject(err, key, margin, "%s is for the frame alone", obstacle);
    else
        hb_value_reject(err, key, margin, "that is for a PNG in data.file, under forward.psf");
    return hb_hint(err, "leave %s out", key);
}
