#include <math.h>

#include "setup/setup.h"

static const char *png_truth(hb_config *config)
{
    const char *path = hb_config_text(config, "data.truth");
    return hb_config_is_path(config, "data.truth") && hb_is_png(path) ? path : NULL;
}

/* A PNG of data shows the field unless it is a sinogram, or a list of some matrix's rows. */
static hb_status find_picture(hb_setup *setup, hb_error *err)
{
    const hb_image *data = &setup->data.picture;
    hb_image *picture = &setup->picture;
    if (png_truth(setup->config)) {
        HB_TRY(hb_image_read(png_truth(setup->config), picture, err));
        g_clear_pointer(&picture->values, g_free);
    } else if (setup->forward_matrix ? setup->unknowns == data->width * data->height
                                     : !hb_rays_key(setup->config)) {
        *picture = *data;
    }
    return HB_OK;
}

static hb_status refuse_on_sphere(const hb_setup *setup, hb_error *err)
{
    hb_config *config = setup->config;
    const char *key = hb_rays_key(config)                    ? hb_rays_key(config)
                      : hb_config_has(config, "forward.psf") ? "forward.psf"
                      : setup->data.picture.depth            ? "data.file"
                      : png_truth(config)                    ? "data.truth"
                                                             : NULL;
    if (!key)
        return HB_OK;
    hb_reject(err, hb_config_place(config, key), "%s%s needs a grid, and the domain is a sphere",
              key, g_str_has_prefix(key, "data") ? ", being a PNG," : "");
    return hb_hint(err, "leave domain.shape out");
}

/* Pixels are square, and the longer side has length 1. */
static void fit_domain(hb_config *config, const hb_image *picture)
{
    if (!hb_config_has(config, "domain.points"))
        hb_config_resolve(config, "domain.points", "[%zu, %zu]", picture->width, picture->height);
    const hb_value *points = hb_config_get(config, "domain.points");
    if (hb_value_count(points) != 2 || hb_config_has(config, "domain.lower") ||
        hb_config_has(config, "domain.upper"))
        return;
    const double nx = hb_value_item(points, 0)->number, ny = hb_value_item(points, 1)->number;
    hb_config_resolve(config, "domain.upper", "[%.17g, %.17g]", nx / fmax(nx, ny),
                      ny / fmax(nx, ny));
}

/* A kernel, the usual default, is dense and has a length to learn. A^-1 has the spectrum of natural
 * scenes, and suits every back end. */
hb_status hb_setup_imaging(hb_setup *setup, hb_error *err)
{
    hb_config *config = setup->config;
    if (hb_wants_sphere(config))
        return refuse_on_sphere(setup, err);
    if (hb_config_has(config, "forward.radon.detectors") &&
        !hb_config_has(config, "forward.radon.angles")) {
        hb_reject(err, hb_config_place(config, "forward.radon"),
                  "forward.radon has detectors, but no angles");
        return hb_hint(err, "add forward.radon.angles, or leave forward.radon out");
    }
    HB_TRY(find_picture(setup, err));
    if (setup->picture.depth)
        fit_domain(config, &setup->picture);
    const bool imaging = setup->picture.depth || hb_rays_key(config);
    if (imaging && !hb_config_has(config, "domain.boundary"))
        hb_config_resolve_text(config, "domain.boundary", "neumann");
    if ((imaging || hb_config_flag(config, "prior.nonnegative")) && hb_prior_is_kernel(config) &&
        !hb_config_has(config, "prior.kernel"))
        hb_config_resolve_text(config, "prior.precision", "A");
    return HB_OK;
}

/* Data that form no plane can take a mask of any shape. */
static hb_status check_mask(const hb_setup *setup, const hb_image *mask, hb_error *err)
{
    const hb_grid *grid = setup->data_grid;
    const size_t count = setup->data.listed;
    const size_t width = setup->data.picture.depth      ? setup->data.picture.width
                         : grid && grid->dimension == 2 ? grid->axes[0].points
                                                        : 0;
    if (mask->width * mask->height == count && (!width || mask->width == width))
        return HB_OK;
    g_autofree char *size =
        width ? g_strdup_printf("%zu x %zu", width, count / width) : g_strdup_printf("%zu", count);
    hb_reject(err, hb_file_of(setup->config, "data.mask"),
              "the mask has %zu x %zu values, but the data have %s", mask->width, mask->height,
              size);
    return hb_hint(err, "give data.mask the data's size");
}

hb_status hb_setup_mask(hb_setup *setup, hb_error *err)
{
    hb_sites *data = &setup->data;
    if (!hb_config_has(setup->config, "data.mask"))
        return HB_OK;
    g_auto(hb_image) mask = {0};
    HB_TRY(hb_read_picture(setup->config, "data.mask", &mask, err));
    HB_TRY(check_mask(setup, &mask, err));
    g_autofree size_t *kept = g_new(size_t, data->count);
    size_t count = 0;
    for (size_t i = 0; i < data->count; i++) {
        kept[count] = i;
        count += fabs(mask.values[hb_sites_row(data, i)]) > 0;
    }
    if (count == 0) {
        hb_reject(err, hb_file_of(setup->config, "data.mask"), "the mask hides all the data");
        return hb_hint(err, "make it 0, or black, only where there is no measurement");
    }
    hb_note(setup->result->notes, "data hidden by the mask: %zu of %zu", data->count - count,
            data->count);
    hb_sites_select(data, count, kept);
    return HB_OK;
}

static hb_status misfit(const hb_setup *setup, const hb_image *picture, const hb_grid *grid,
                        hb_error *err)
{
    const char *key = grid == setup->problem->grid ? "domain.points" : "data.points";
    hb_reject(err, hb_config_place(setup->config, key),
              "%s gives %zu x %zu nodes, but the picture has %zu x %zu pixels", key,
              grid->axes[0].points - 2 * setup->margin[0],
              grid->size / grid->axes[0].points - 2 * setup->margin[1], picture->width,
              picture->height);
    return hb_hint(
        err,
        "leave it out; or, for a field on another grid, give the picture's size in data.points");
}

hb_status hb_place_picture(hb_setup *setup, hb_error *err)
{
    hb_sites *data = &setup->data;
    const hb_image *picture = &data->picture;
    const hb_grid *grid = setup->data_grid;
    const size_t nx = grid->axes[0].points, ny = grid->axes[1].points;
    if (nx != picture->width + 2 * setup->margin[0] || ny != picture->height + 2 * setup->margin[1])
        return misfit(setup, picture, grid, err);
    if (data->listed == grid->size)
        return HB_OK;
    g_autofree size_t *pixels = g_steal_pointer(&data->rows);
    data->rows = g_new(size_t, data->count);
    for (size_t i = 0; i < data->count; i++)
        data->rows[i] = hb_image_node(picture, nx, ny, pixels ? pixels[i] : i);
    data->listed = grid->size;
    return HB_OK;
}

hb_status hb_truth_from_picture(const hb_setup *setup, const hb_grid *grid, double **truth,
                                hb_error *err)
{
    g_auto(hb_image) image = {0};
    HB_TRY(hb_read_picture(setup->config, "data.truth", &image, err));
    if (grid->axes[0].points != image.width || grid->size != image.width * image.height)
        return misfit(setup, &image, grid, err);
    for (size_t i = 0; i < grid->size; i++) {
        if (isnan(image.values[i])) {
            hb_reject(err, hb_file_of(setup->config, "data.truth"),
                      "the truth is transparent in column %zu, row %zu", i % image.width + 1,
                      image.height - i / image.width);
            return hb_hint(err, "give it a background; data.mask hides pixels from the data");
        }
    }
    *truth = g_steal_pointer(&image.values);
    return HB_OK;
}
