#include "model/groups.h"

#include <math.h>

double hb_ratio_at(hb_ratio ratio, const double *theta, int unit)
{
    return ratio.entry && theta ? theta[ratio.entry] / theta[unit] : ratio.known;
}

size_t hb_group_size(const hb_factor *group)
{
    return group->levels->len + group->has_new;
}

static size_t count_effects(const hb_model *model)
{
    size_t count = 0;
    for (size_t g = 0; g < model->groups->len; g++)
        count += hb_group_size(&g_array_index(model->groups, hb_factor, g));
    return count;
}

hb_gaussian *hb_law_with_effects(const hb_model *model, const hb_gaussian *law)
{
    return model->groups->len && !law->kernel ? hb_gaussian_extended(law, count_effects(model))
                                              : hb_gaussian_keep(law);
}

/* Z for some sites; or for the effects, a row each; or zeros. */
static hb_operator *incidence(const hb_model *model, const double *theta, size_t rows,
                              const hb_sites *sites, bool effects)
{
    g_autoptr(GArray) entries = g_array_new(FALSE, FALSE, sizeof(hb_entry));
    int first = 0;
    for (size_t g = 0; g < model->groups->len; g++) {
        const hb_factor *group = &g_array_index(model->groups, hb_factor, g);
        const double sd = 1 / sqrt(hb_ratio_at(group->ratio, theta, HB_DELTA));
        for (int i = 0; sites && i < (int)rows; i++)
            g_array_append_vals(
                entries, &(hb_entry){i, first + (int)sites->groups.columns[g].values[i], sd}, 1);
        for (int k = first; effects && k < first + (int)hb_group_size(group); k++)
            g_array_append_vals(entries, &(hb_entry){k, k, sd}, 1);
        first += (int)hb_group_size(group);
    }
    return hb_operator_of_matrix(
        hb_matrix_sparse(rows, first, entries->len, (hb_entry *)entries->data));
}

/* Takes over Z. A kernel has no unknowns to put the effects after, so there Z stays apart. */
static void attach(const hb_model *model, const double *theta, hb_operator *Z,
                   hb_predictor *predictor)
{
    const double sd = 1 / sqrt(hb_ratio_at(model->field, theta, HB_DELTA));
    g_autoptr(hb_operator) map = hb_operator_times(predictor->map, sd);
    hb_operator_release(predictor->map);
    predictor->map = predictor->sites.count ? hb_operator_keep(map) : hb_operator_beside(map, Z);
    predictor->Z = Z;
}

void hb_add_group_effects(const hb_model *model, const double *theta, const hb_sites *sites,
                          hb_predictor *predictor)
{
    if (model->groups->len)
        attach(model, theta, incidence(model, theta, predictor->map->rows, sites, false),
               predictor);
}

hb_predictor hb_group_effects(const hb_model *model, const double *theta, const hb_predictor *data)
{
    const size_t rows = count_effects(model),
                 p = model->direction_count + model->data.covariates.count;
    hb_predictor effects = {
        .offset = g_new0(double, rows), .flat = g_new0(double, p *rows + 1), .sites.rows = 1};
    hb_frame_gather(&effects.sites, &data->sites, 0, data->sites.count, 0, NULL);
    effects.map = hb_operator_of_matrix(
        hb_matrix_sparse(rows, model->law->kernel ? 1 : model->law->size, 0, NULL));
    attach(model, theta, incidence(model, theta, rows, NULL, true), &effects);
    return effects;
}
