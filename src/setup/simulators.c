#include "setup/simulators.h"

#include <math.h>

#include "base/machine.h"
#include "model/forward.h"
#include "setup/choices.h"

/* Loose enough for a model in single precision. */
static const double adjoint_tolerance = 2e-3;
static const double most_vertices = 2e7;

static bool chooses(const hb_config *config, const hb_map_type *type)
{
    const hb_setting *row = hb_chosen_map(config);
    return row && row->map == type;
}

/* The box is part of the equation, so the sites do not move it. */
static void default_diffusion(hb_setup *setup)
{
    hb_config *config = setup->config;
    const char *const defaults[][2] = {
        {"domain.boundary", "neumann"}, {"domain.lower", "0"}, {"domain.upper", "1"}};
    for (size_t k = 0; k < G_N_ELEMENTS(defaults); k++)
        if (!hb_config_has(config, defaults[k][0]))
            hb_config_resolve(config, defaults[k][0], "%s", defaults[k][1]);
    setup->wants_few_nodes = true;
    if (hb_first_given(
            config, (const char *[]){"prior.transform", "prior.nonnegative", "prior.mean", NULL}))
        return;
    hb_config_resolve_text(config, "prior.transform", "exp(w)");
    if (!hb_prior_matrix_key(config))
        hb_config_resolve_text(config, "prior.mean", "constant");
    hb_note(setup->result->notes,
            "u must be positive, so it is exp(w), and the prior is that of w");
}

hb_status hb_setup_simulator_defaults(hb_setup *setup, hb_error *err)
{
    hb_config *config = setup->config;
    if (chooses(config, &hb_map_diffusion))
        default_diffusion(setup);
    if (!chooses(config, &hb_map_code))
        return HB_OK;
    if (!hb_config_has(config, "domain.points") && !hb_prior_matrix_key(config)) {
        hb_reject(err, hb_config_place(config, "forward.library"),
                  "nothing says how many unknowns the model has");
        return hb_hint(err, "give their number, as in domain = { points = 64; };");
    }
    if (hb_config_has(config, "data.file") || hb_config_has(config, "forward.outputs"))
        return HB_OK;
    hb_reject(err, hb_config_place(config, "forward.library"),
              "without data.file, nothing says how many values the model gives");
    return hb_hint(err, "give their number in forward.outputs");
}

static hb_status find_insulated(hb_config *config, size_t dimension, unsigned *sides, hb_error *err)
{
    const char *key = "forward.diffusion.insulated";
    const hb_value *given = hb_config_get(config, key);
    for (size_t k = 0; k < hb_value_count(given); k++)
        for (size_t side = 0; hb_setting_find(key)->choices[side]; side++)
            if (g_str_equal(hb_setting_find(key)->choices[side], hb_value_item(given, k)->text))
                *sides |= 1U << side;
    const unsigned all = (1U << 2 * dimension) - 1;
    if (*sides > all) {
        hb_value_reject(err, key, given, "the domain has only %zu sides", 2 * dimension);
        return hb_hint(err, "left and right end x, bottom and top end y, front and back end z");
    }
    if (*sides < all)
        return HB_OK;
    hb_value_reject(err, key, given, "then nothing fixes the level of p");
    return hb_hint(err, "leave out a side, on which p is forward.diffusion.edge");
}

static hb_status check_mesh(hb_setup *setup, hb_error *err)
{
    hb_config *config = setup->config;
    const hb_model *model = setup->model;
    const hb_grid *grid = model->domain->grid;
    double vertices = 1;
    for (size_t d = 0; d < grid->dimension; d++) {
        vertices *= (double)grid->axes[d].points * model->map.elements + 1;
        if (grid->axes[d].boundary == HB_NEUMANN)
            continue;
        hb_value_reject(err, "domain.boundary", hb_config_get(config, "domain.boundary"),
                        "forward.diffusion needs the nodes at the centres of its cells");
        return hb_hint(err, "leave it out: it is about u; forward.diffusion.edge and "
                            "forward.diffusion.insulated are about p");
    }
    const char *key = model->map.elements > 1 ? "forward.diffusion.elements" : "domain.points";
    if (vertices <= most_vertices)
        return hb_setup_afford(setup, key, model->map.type->cost(&model->map, model->domain).bytes,
                               "the finite elements", err);
    hb_reject(err, hb_config_place(config, key),
              "the finite elements would have %.3g vertices, and %.3g are the most", vertices,
              most_vertices);
    return hb_hint(err, "fewer domain.points or forward.diffusion.elements");
}

/* It is dense, and the stand-in has two or three such matrices at a time. */
static hb_status afford_derivative(const hb_setup *setup, hb_error *err)
{
    return hb_setup_afford(setup, "domain.points",
                           24.0 * setup->model->data.count * setup->model->domain->size,
                           "the derivative of every datum in every unknown", err);
}

hb_status hb_setup_diffusion(hb_setup *setup, hb_error *err)
{
    hb_config *config = setup->config;
    hb_map *map = &setup->model->map;
    const hb_domain *domain = setup->model->domain;
    const char *const keys[] = {"forward.diffusion.source", "forward.diffusion.edge"};
    g_auto(GStrv) variables = hb_field_variables(domain);
    for (size_t k = 0; k < G_N_ELEMENTS(keys); k++)
        if (hb_config_has(config, keys[k]))
            HB_TRY(hb_given_formula(config, keys[k], (const char *const *)variables,
                                    k ? &map->edge : &map->given, err));
    map->elements = hb_config_has(config, "forward.diffusion.elements")
                        ? hb_config_integer(config, "forward.diffusion.elements")
                        : 1;
    HB_TRY(find_insulated(config, domain->grid->dimension, &map->insulated, err));
    HB_TRY(check_mesh(setup, err));
    return afford_derivative(setup, err);
}

hb_status hb_setup_code(hb_setup *setup, hb_error *err)
{
    HB_TRY(afford_derivative(setup, err));
    return hb_config_code(setup->config, "forward.library", &setup->model->map.code, err);
}

/* Near the mean, or failing that 1 above it; but not level, as that hides many a slip. */
static hb_status find_trial(const hb_model *model, hb_forward *forward, double *f, double *sizes,
                            double *y, hb_error *err)
{
    g_autofree double *mean = NULL;
    HB_TRY(hb_given_field(&model->prior.mean, &(hb_context){model->domain}, &model->domain->nodes,
                          &mean, err));
    hb_rng rng = hb_rng_stream(0, HB_STREAM_PROBES, 0);
    hb_status status = HB_BAD_INPUT;
    for (int k = 0; k < 6 && status == HB_BAD_INPUT; k++) {
        for (size_t j = 0; j < forward->size; j++) {
            const double level = model->prior.nonnegative && mean[j] <= 0 ? 1 : mean[j] + k % 2;
            sizes[j] = (model->prior.transform.formula || !level ? 1 : fabs(level)) *
                       pow(0.03, floor(k / 2.0));
            f[j] = level + sizes[j] * (hb_rng_uniform(&rng) - 0.5) / 2;
        }
        status = hb_forward_apply(forward, NULL, f, NULL, y, err);
    }
    if (status != HB_BAD_INPUT)
        return status;
    g_strlcat(err->cause, " near the prior's mean", sizeof err->cause);
    return hb_hint(err, "set every y[i], and give a prior.mean at which the model holds; "
                        "prior.transform = \"exp(w)\" keeps u positive");
}

hb_status hb_try_code(hb_setup *setup, hb_error *err)
{
    hb_model *model = setup->model;
    hb_code *code = &model->map.code;
    if (!code->forward)
        return HB_OK;
    const size_t n = model->domain->size, m = model->data.count;
    const hb_place place = model->map.given.quote.place;
    g_auto(hb_forward) forward = hb_forward_of(model, &model->data);
    g_autofree double *f = g_new(double, 3 * n + 2 * m);
    double *sizes = f + n, *g = sizes + n, *y = g + n, *again = y + m, change = 0, size = 0, miss;
    HB_TRY(find_trial(model, &forward, f, sizes, y, err));
    const double start = hb_seconds();
    HB_TRY(hb_forward_apply(&forward, NULL, f, NULL, again, err));
    if (code->adjoint)
        HB_TRY(hb_forward_adjoint(&forward, y, g, err));
    code->seconds = hb_seconds() - start;
    g_autofree char *digest =
        g_compute_checksum_for_data(G_CHECKSUM_MD5, (const guchar *)y, m * sizeof *y);
    code->digest = g_intern_string(digest);
    for (size_t i = 0; i < m; i++)
        change = fmax(change, fabs(again[i] - y[i])), size = fmax(size, fabs(y[i]));
    if (change > 1e-6 * size) {
        hb_reject(err, place, "two calls of the model at one u give values %.2g apart", change);
        return hb_hint(err, "make y depend on u alone: seed any random numbers in each call, and "
                            "leave the noise to the settings under `noise`");
    }
    if (!code->adjoint)
        return HB_OK;
    HB_TRY(hb_forward_test_adjoint(&forward, f, sizes, adjoint_tolerance, &miss, err));
    if (miss <= adjoint_tolerance)
        return HB_OK;
    hb_reject(err, place,
              "the model's adjoint is wrong: it misses differences of its forward "
              "function by %.3g%%",
              100 * miss);
    return hb_hint(err, "make g[j] the sum over i of r[i] dy[i]/du[j]; or leave the adjoint out, "
                        "which is slower but as exact");
}
