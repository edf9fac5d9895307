#include <cblas.h>

#include "model/psf.h"
#include "setup/setup.h"

/* While a matrix is put together. */
enum { BYTES_AN_ENTRY = 40 };

/* Whatever the boundary, a real scene does not obey it. */
static void suggest_margin(const hb_setup *setup, const hb_psf *psf)
{
    const hb_image *picture = &setup->data.picture;
    if (picture->width * picture->height != setup->problem->grid->size || hb_psf_size(psf) == 1)
        return;
    g_ptr_array_add(
        setup->result->notes,
        g_strdup_printf(
            "past its frame the picture is continued as domain.boundary says; if its border rings, "
            "domain.points = [%zu, %zu] infers what lies there, more slowly",
            picture->width + psf->points[0] / 2 * 2, picture->height + psf->points[1] / 2 * 2));
}

/* A table is used as it stands. A PNG has no unit, so it is scaled to sum to 1. */
hb_status hb_setup_blur(const hb_setup *setup, hb_matrix *sampling, hb_operator **map,
                        hb_error *err)
{
    hb_config *config = setup->config;
    const char *key = "forward.psf";
    const hb_grid *grid = setup->problem->grid;
    g_autoptr(hb_matrix) rows = sampling;
    g_auto(hb_image) image = {0};
    HB_TRY(hb_read_picture(config, key, &image, err));
    const size_t size = image.width * image.height;
    const bool line = grid->dimension == 1 && image.width == 1;
    const hb_psf psf = {{line ? size : image.width, line ? 1 : image.height, 1}, image.values};
    HB_TRY(hb_psf_check(&psf, grid, hb_file_of(config, key), err));
    if (image.depth)
        cblas_dscal(size, 1 / cblas_dasum(size, image.values, 1), image.values, 1);
    if (!setup->problem->data.map) /* The first time. */
        suggest_margin(setup, &psf);

    const bool spectral = grid == setup->data_grid && setup->data.count == grid->size &&
                          g_strcmp0(hb_config_text(config, "sampler.backend"), "sparse") != 0;
    const hb_psf_form form = hb_psf_best_form(&psf, grid, spectral);
    if (form == HB_PSF_MATRIX)
        HB_TRY(hb_setup_afford(setup, key,
                               (double)BYTES_AN_ENTRY * hb_psf_nonzeros(&psf) * grid->size,
                               "the blur's matrix", err));
    *map = hb_psf_operator(&psf, grid, form, g_steal_pointer(&rows));
    return HB_OK;
}
