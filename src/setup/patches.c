#include "setup/patches.h"

#include <cblas.h>
#include <math.h>

#include "base/order.h"
#include "setup/choices.h"
#include "setup/hyperpriors.h"

/* The cosine with i and j half-waves is fine if i + j > SIDE, as FINE of them are. One patch in
 * SHARE is taken, and at least FEWEST. */
enum { SIDE = 8, FINE = 21, SHARE = 20, FEWEST = 16 };

typedef struct {
    double coarse, fine; /* Sums of squares, without the constant. */
} energy;

static energy energy_of(const double *cosines, const double *corner, size_t width)
{
    double rows[SIDE * SIDE], both[SIDE * SIDE];
    cblas_dgemm(CblasRowMajor, CblasNoTrans, CblasNoTrans, SIDE, SIDE, SIDE, 1, cosines, SIDE,
                corner, width, 0, rows, SIDE);
    cblas_dgemm(CblasRowMajor, CblasNoTrans, CblasTrans, SIDE, SIDE, SIDE, 1, rows, SIDE, cosines,
                SIDE, 0, both, SIDE);
    energy e = {0, 0};
    for (int k = 1; k < SIDE * SIDE; k++)
        *(k / SIDE + k % SIDE > SIDE ? &e.fine : &e.coarse) += both[k] * both[k];
    return e;
}

/* A patch that is clipped or painted in one tone would understate the noise. */
static bool is_clipped(const double *corner, size_t width, double least, double most)
{
    int extreme = 0, same = 0;
    for (int k = 0; k < SIDE * SIDE; k++) {
        const double value = corner[k / SIDE * width + k % SIDE];
        extreme += value == least || value == most;
        same += value == *corner;
    }
    return extreme > 1 || same == SIDE * SIDE;
}

typedef struct {
    double sd;   /* Of the fine cosines in the flattest patches; 0 if too few patches serve. */
    bool uneven; /* Whether those of all patches are larger, beyond chance. */
} patch_noise;

static patch_noise measure(const hb_sites *data, const hb_image *picture, const size_t *margin)
{
    const size_t across = picture->width / SIDE, patches = across * (picture->height / SIDE);
    const size_t width = picture->width + 2 * margin[0], height = picture->height + 2 * margin[1];
    if (patches == 0)
        return (patch_noise){0};
    g_autofree double *values = g_new(double, (width * height));
    double cosines[SIDE * SIDE], least = INFINITY, most = -INFINITY, total = 0;
    for (int i = 0; i < SIDE; i++)
        for (int x = 0; x < SIDE; x++)
            cosines[i * SIDE + x] = sqrt((i ? 2.0 : 1.0) / SIDE) * cos(M_PI * i * (x + 0.5) / SIDE);
    for (size_t k = 0; k < width * height; k++)
        values[k] = NAN;
    for (size_t i = 0; i < data->count; i++) {
        values[hb_sites_row(data, i)] = data->values[i];
        least = fmin(least, data->values[i]), most = fmax(most, data->values[i]);
    }
    g_autofree double *coarse = g_new(double, patches), *fine = g_new(double, patches);
    size_t count = 0;
    for (size_t p = 0; p < patches; p++) {
        const double *corner =
            values + (margin[1] + p / across * SIDE) * width + margin[0] + p % across * SIDE;
        const energy e = energy_of(cosines, corner, width);
        if (!isfinite(e.coarse + e.fine) || is_clipped(corner, width, least, most))
            continue;
        coarse[count] = e.coarse;
        total += fine[count++] = e.fine;
    }
    if (count < (size_t)2 * FEWEST)
        return (patch_noise){0};
    g_autofree hb_ranked *flattest = hb_ranked_sort(count, coarse);
    const size_t taken = MAX(count / SHARE, FEWEST);
    double variance = 0;
    for (size_t k = 0; k < taken; k++)
        variance += fine[flattest[k].place] / (double)(taken * FINE);
    /* A variance from m values has the relative error sqrt(2 / m). */
    const double chance = 4 * sqrt(2.0 / (double)(taken * FINE));
    return (patch_noise){sqrt(variance), log(total / (double)(count * FINE) / variance) > chance};
}

/* With no blur, a prior that is the same everywhere cannot tell the noise from the detail of an
 * uneven scene. */
hb_status hb_setup_flat_patches(hb_setup *setup, hb_error *err)
{
    hb_config *config = setup->config;
    const char *key = "noise.flat_patches";
    const bool open = setup->open_keys && !hb_chosen_map(config) &&
                      !hb_first_given(config, (const char *[]){"noise", "data.error", NULL});
    if (!open && !hb_config_flag(config, key))
        return HB_OK;
    const patch_noise noise = measure(&setup->model->data, &setup->data_picture, setup->margin);
    if (open && !(noise.uneven && noise.sd > 0))
        return HB_OK;
    if (noise.sd == 0) {
        hb_reject(
            err, hb_config_place(config, key),
            "the noise cannot be measured in flat patches: that takes a picture with %d noisy "
            "patches of %d x %d pixels that are neither missing nor clipped",
            2 * FEWEST, SIDE, SIDE);
        return hb_hint(err, "set %s = false", key);
    }
    if (open)
        hb_config_resolve(config, key, "true");
    setup->measured_noise = noise.sd;
    hb_setup_given_hyperpriors(setup);
    hb_note(setup->result->notes, "the noise's sd is %.3g, as the picture's flattest patches show",
            noise.sd);
    return HB_OK;
}
