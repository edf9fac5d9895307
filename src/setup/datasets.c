#include "setup/datasets.h"

#include <math.h>

#include "io/crs.h"
#include "setup/choices.h"
#include "setup/missing.h"

/* The band that data.value names, or 0. */
static size_t named_band(hb_config *config, const hb_dataset *dataset)
{
    const hb_frame *frame = &dataset->content.table;
    const char *name = hb_config_text(config, "data.value");
    for (size_t j = dataset->axes; name && j < frame->count; j++)
        if (frame->columns[j].values && g_str_equal(frame->columns[j].name, name))
            return j;
    return 0;
}

static bool differs(hb_config *config, const char *key, const double *own)
{
    const hb_value *given = hb_config_has(config, key) ? hb_config_get(config, key) : NULL;
    return given && (hb_value_count(given) > 2 || hb_value_item(given, 0)->number != own[0] ||
                     hb_value_item(given, 1)->number != own[1]);
}

static bool has_own_domain(hb_config *config, const hb_image *plane)
{
    return plane->placed &&
           (differs(config, "domain.lower", plane->lower) ||
            differs(config, "domain.upper", plane->upper) ||
            (differs(config, "domain.points", (double[]){plane->width, plane->height}) &&
             !hb_config_has(config, "data.points")));
}

static hb_status find_band(hb_config *config, const hb_dataset *dataset, size_t *band,
                           hb_error *err)
{
    *band = named_band(config, dataset);
    return *band ? HB_OK : hb_dataset_band(dataset, NULL, band, err);
}

/* The default prior of scattered data fills a map's gaps far better than a picture's does. */
static bool is_survey(hb_config *config, const hb_dataset *dataset)
{
    size_t band;
    if (!dataset->plane.placed || !hb_prior_is_open(config) || hb_chosen_map(config) ||
        hb_first_given(config, (const char *[]){"data.mask", "data.points", "data.error", NULL}) ||
        find_band(config, dataset, &band, &(hb_error){0}) != HB_OK)
        return false;
    const hb_frame *frame = &dataset->content.table;
    bool gaps = hb_config_has(config, "data.missing") && !hb_nothing_is_missing(config);
    for (size_t i = 0; !gaps && i < frame->rows; i++)
        gaps = isnan(frame->columns[band].values[i]);
    return gaps;
}

bool hb_dataset_is_picture(hb_config *config, const hb_dataset *dataset)
{
    static const char *const naming[] = {
        "data.coordinates", "data.covariates", "data.groups",  "data.exposure",      "data.trials",
        "data.censored",    "noise.by",        "forward.rays", "output.validate_by", NULL};
    return dataset->plane.width && !hb_first_given(config, naming) &&
           (!hb_config_has(config, "data.error") || hb_is_file(config, "data.error")) &&
           (!hb_config_has(config, "data.value") || named_band(config, dataset)) &&
           hb_chosen_shape(config) == &hb_domain_box && !has_own_domain(config, &dataset->plane) &&
           !is_survey(config, dataset);
}

hb_status hb_read_dataset_picture(hb_config *config, const hb_dataset *dataset, hb_image *picture,
                                  hb_error *err)
{
    size_t band;
    HB_TRY(find_band(config, dataset, &band, err));
    HB_TRY(hb_dataset_image(dataset, band, picture, err));
    const hb_frame *bands = &dataset->content.table;
    bool coloured = !hb_config_has(config, "data.value") && band == bands->count - 1 &&
                    band == dataset->axes + HB_COLOURS;
    for (size_t c = 0; c < HB_COLOURS; c++)
        coloured &= hb_frame_find(bands, hb_channel_names[c]) != NULL;
    for (size_t c = 0; coloured && c < HB_COLOURS; c++) {
        size_t own = 0;
        while (!g_str_equal(bands->columns[own].name, hb_channel_names[c]))
            own++;
        g_auto(hb_image) channel = {0};
        HB_TRY(hb_dataset_image(dataset, own, &channel, err));
        for (size_t i = 0; i < bands->rows; i++) /* All have the same gaps. */
            channel.values[i] += 0 * picture->values[i];
        picture->channels[c] = g_steal_pointer(&channel.values);
    }
    return hb_check_pixel_codes(config, picture, err);
}

void hb_default_to_pixels(hb_setup *setup, const hb_image *picture)
{
    setup->on_pixels = true;
    hb_default_axes(setup->config, "domain.points", 2, (double[]){picture->width, picture->height});
    hb_default_axes(setup->config, "domain.lower", 2, picture->lower);
    hb_default_axes(setup->config, "domain.upper", 2, picture->upper);
}

/* Whether data.coordinates starts with its two own, by their names or as x and y. */
static bool is_placed_by(hb_config *config, const hb_dataset *dataset)
{
    const hb_value *terms = hb_config_get(config, "data.coordinates");
    const hb_frame *frame = &dataset->content.table;
    bool own = dataset->axes > 1 && hb_value_count(terms) > 1;
    for (size_t d = 0; own && d < 2; d++) {
        const char *name = hb_value_item(terms, d)->text;
        own = g_str_equal(name, frame->columns[d].name) ||
              (g_str_equal(name, d ? "y" : "x") && !hb_frame_find(frame, name));
    }
    return own;
}

hb_status hb_default_to_dataset(hb_setup *setup, const hb_dataset *dataset, hb_error *err)
{
    hb_config *config = setup->config;
    if (dataset->axes == 0 || !hb_data_in_domain(config))
        return HB_OK;
    if (!hb_config_has(config, "data.coordinates")) {
        g_autoptr(hb_value) terms = hb_value_new(HB_LIST, HB_NOWHERE);
        for (size_t d = 0; d < dataset->axes; d++)
            g_ptr_array_add(terms->items,
                            hb_value_new_text(dataset->content.table.columns[d].name, HB_NOWHERE));
        g_autofree char *text = hb_value_format(terms);
        if (dataset->axes > HB_MOST_AXES) {
            hb_reject(err, hb_file_of(config, "data.file"),
                      "these data run along %s, but a domain has at most %d axes", text,
                      HB_MOST_AXES);
            return hb_hint(err, "save a slice of them");
        }
        hb_config_resolve(config, "data.coordinates", "%s", text);
    }
    if (dataset->plane.width && dataset->plane.placed && is_placed_by(config, dataset) &&
        hb_value_count(hb_config_get(config, "data.coordinates")) == 2 &&
        !hb_wants_sphere(config) && !has_own_domain(config, &dataset->plane))
        hb_default_to_pixels(setup, &dataset->plane);
    return HB_OK;
}

void hb_adopt_crs(const hb_setup *setup, const hb_dataset *dataset)
{
    hb_config *config = setup->config;
    if (dataset->crs && !hb_config_has(config, "data.crs") &&
        (setup->table ? is_placed_by(config, dataset) : hb_data_in_domain(config)))
        hb_config_resolve_text(config, "data.crs", dataset->crs);
}

hb_status hb_setup_crs(const hb_setup *setup, hb_error *err)
{
    const char *crs = hb_config_text(setup->config, "data.crs");
    json_t *description = NULL;
    if (crs)
        HB_TRY(hb_crs_describe(hb_config_place(setup->config, "data.crs"), crs, &description, err));
    else if (hb_chosen_shape(setup->config) != &hb_domain_box)
        description = json_pack("{s:b}", "geographic", true);
    hb_fact_set(setup->result, "crs", description);
    return HB_OK;
}
