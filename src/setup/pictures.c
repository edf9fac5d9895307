#include <math.h>

#include "setup/choices.h"
#include "setup/datasets.h"
#include "setup/files.h"
#include "setup/pictures.h"

/* A PNG of data shows the field unless it is a sinogram, or a list of some matrix's rows. */
static hb_status find_picture(hb_setup *setup, hb_error *err)
{
    const hb_image *data = &setup->data_picture;
    hb_image *picture = &setup->picture;
    if (hb_names_picture(setup->config, "data.truth")) {
        HB_TRY(hb_read_picture(setup->config, "data.truth", picture, err));
        hb_image_clear(picture);
    } else if (setup->model->map.given.matrix ? setup->unknowns == data->width * data->height
                                              : !hb_rays_key(setup->config)) {
        *picture = *data;
    }
    return HB_OK;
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

/* Natural scenes have the spectrum of a power of A. The first suits every back end; a picture's is
 * left open, unless other settings count on that one. */
hb_status hb_setup_imaging(hb_setup *setup, hb_error *err)
{
    hb_config *config = setup->config;
    const char *of_one =
        hb_first_given(config, (const char *[]){"output.thresholds", "output.quantities", NULL});
    if (of_one && setup->colours.count) {
        hb_reject(err, hb_config_place(config, of_one),
                  "%s is of one field, but the picture has three colours", of_one);
        return hb_hint(err, "pick one in data.channel, or \"luminance\"");
    }
    HB_TRY(find_picture(setup, err));
    const bool plane = setup->picture.depth || setup->picture.height > 1;
    const bool stated = !hb_prior_is_kernel(config) || hb_config_has(config, "prior.kernel");
    if (setup->picture.placed)
        hb_default_to_pixels(setup, &setup->picture);
    else if (setup->picture.depth || (plane && !stated)) /* A table's own prior has the unit box. */
        fit_domain(config, &setup->picture);
    const bool imaging = plane || hb_rays_key(config);
    const bool open = hb_config_has(config, "forward.rays") && !plane && hb_prior_is_open(config);
    const bool plain = !stated && ((imaging && !open) || hb_bounds_the_nodes(config));
    if (imaging || plain)
        hb_default_edges(config, imaging);
    static const char *const binding[] = {"prior.tau", "prior.delta", "sampler.method",
                                          "sampler.backend", NULL};
    if (plain && plane && hb_prior_is_open(config) && !hb_first_given(config, binding))
        setup->open_keys = g_ptr_array_new_with_free_func(g_free);
    if (plain)
        hb_config_resolve_text(config, "prior.precision", "A");
    return HB_OK;
}

/* The centre is row floor(n/2) of the array that shows the picture. A PNG's is counted from the
 * top, and the grid's from the bottom: a row of zeros below makes them the same. */
void hb_centre_psf(const hb_setup *setup, hb_image *psf)
{
    const hb_image *shown = setup->data_picture.depth ? &setup->data_picture
                            : setup->picture.depth || setup->data_picture.height <= 1
                                ? &setup->picture
                                : psf;
    if (psf->height % 2 || !shown->depth || shown->from_below)
        return;
    g_autofree double *rows = psf->values;
    psf->values = g_new0(double, psf->width *(psf->height + 1));
    memcpy(psf->values + psf->width, rows, psf->width * psf->height++ * sizeof *rows);
}

double *hb_take_channel(hb_setup *setup, hb_image *image)
{
    const char *asked = hb_config_text(setup->config, "data.channel");
    hb_colours *colours = &setup->colours;
    double **taken = &image->values, widest = 0;
    for (int c = 0; image->channels[0] && c < HB_COLOURS; c++) {
        double least = INFINITY, most = -INFINITY;
        for (size_t i = 0; !asked && i < image->width * image->height; i++)
            least = fmin(least, image->channels[c][i]), most = fmax(most, image->channels[c][i]);
        colours->count += colours->varies[c] = most > least;
        colours->least[c] = least;
        if (most - least > widest || g_strcmp0(asked, hb_channel_names[c]) == 0) {
            widest = most - least;
            taken = &image->channels[colours->lead = c];
        }
    }
    double *values = g_steal_pointer(taken);
    hb_image_clear(image);
    return values;
}

/* A picture with a value for each datum. Data that form no plane can take one of any shape. */
static hb_status read_overlay(const hb_setup *setup, const char *key, hb_image *image,
                              hb_error *err)
{
    HB_TRY(hb_read_picture(setup->config, key, image, err));
    const hb_grid *grid = setup->data_grid;
    const size_t count = setup->model->data.listed;
    const size_t width = setup->data_picture.height > 1 ? setup->data_picture.width
                         : grid && grid->dimension == 2 ? grid->axes[0].points
                                                        : 0;
    if (image->width * image->height == count && (!width || image->width == width))
        return grid && setup->on_pixels ? hb_check_placed(setup, key, image, grid, err) : HB_OK;
    g_autofree char *size =
        width ? g_strdup_printf("%zu x %zu", width, count / width) : g_strdup_printf("%zu", count);
    hb_reject(err, hb_file_of(setup->config, key),
              "the %s has %zu x %zu values, but the data have %s", hb_key_leaf(key), image->width,
              image->height, size);
    return hb_hint(err, "give %s the data's size", key);
}

static hb_status apply_mask(hb_setup *setup, hb_error *err)
{
    hb_sites *data = &setup->model->data;
    g_auto(hb_image) mask = {0};
    HB_TRY(read_overlay(setup, "data.mask", &mask, err));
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

static hb_status read_errors(hb_setup *setup, hb_error *err)
{
    hb_sites *data = &setup->model->data;
    g_auto(hb_image) image = {0};
    HB_TRY(read_overlay(setup, "data.error", &image, err));
    data->errors = g_new(double, data->count);
    for (size_t i = 0; i < data->count; i++) {
        const size_t pixel = hb_sites_row(data, i), row = pixel / image.width;
        data->errors[i] = image.values[pixel];
        if (data->errors[i] >= 1e-100 && data->errors[i] <= 1e100)
            continue;
        hb_reject(err, hb_file_of(setup->config, "data.error"),
                  "data.error is %g in column %zu, row %zu, but it must be %s", data->errors[i],
                  pixel % image.width + 1,
                  image.depth && !image.from_below ? image.height - row : row + 1,
                  data->errors[i] > 0 ? "from 1e-100 to 1e100" : "positive");
        return hb_hint(err, "give each pixel a standard deviation, or hide it with data.mask");
    }
    return HB_OK;
}

hb_status hb_setup_overlays(hb_setup *setup, hb_error *err)
{
    if (hb_config_has(setup->config, "data.mask"))
        HB_TRY(apply_mask(setup, err));
    return hb_is_file(setup->config, "data.error") ? read_errors(setup, err) : HB_OK;
}

hb_status hb_place_picture(hb_setup *setup, hb_error *err)
{
    hb_sites *data = &setup->model->data;
    const hb_image *picture = &setup->data_picture;
    const hb_grid *grid = setup->data_grid;
    const size_t nx = grid->axes[0].points, ny = grid->axes[1].points;
    if (nx != picture->width + 2 * setup->margin[0] || ny != picture->height + 2 * setup->margin[1])
        return hb_reject_misfit(setup, picture, grid, err);
    if (data->listed == grid->size)
        return HB_OK;
    g_autofree size_t *pixels = g_steal_pointer(&data->rows);
    data->rows = g_new(size_t, data->count);
    for (size_t i = 0; i < data->count; i++)
        data->rows[i] = hb_image_node(picture, nx, ny, pixels ? pixels[i] : i);
    data->listed = grid->size;
    return HB_OK;
}
