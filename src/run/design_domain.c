#include "run/design_parts.h"

enum { EVEN_NODES = 4000 };

/* Whether the prior can do without a grid, and nothing asks for one. */
static bool is_gridless(const hb_design *design)
{
    hb_config *config = design->config;
    const size_t d = design->sphere_dimension;
    if (!design->table || d == 2)
        return false;
    const char *keys[] = {"domain.points",
                          "domain.lower",
                          "domain.upper",
                          "forward",
                          "data.file",
                          "data.truth",
                          NULL};
    if (hb_first_given(config, keys))
        return false;
    const bool scores_a_set = design->modelled && design->method.kind == HB_GIVEN;
    return hb_prior_is_kernel(config) && !hb_non_gaussian_key(config) &&
           (!scores_a_set || d || design->axes > HB_MAX_DIMENSION);
}

static hb_status check_dimension(const hb_design *design, hb_error *err)
{
    const size_t d = design->sphere_dimension, axes = design->axes;
    const size_t of_data = design->setup.data.coordinates.count;
    if (d && d != 2) {
        hb_reject(err, hb_config_place(design->config, "domain.dimension"),
                  "on S^%zu there are no nodes, and so no field or data", d);
        return hb_hint(err, "list sites in design.candidates and use a kernel; or leave out prior, "
                            "forward and data, to score the points alone");
    }
    const hb_place place = hb_config_place(design->config, "design.candidates");
    if (hb_config_has(design->config, "forward.rays")) {
        if (design->table)
            return HB_OK;
        hb_reject(err, place, "with forward.rays, a design needs a table of rays to choose from");
        return hb_hint(err, "name one in design.candidates, with the columns of forward.rays");
    }
    if (design->table && hb_rays_key(design->config)) {
        hb_reject(err, place, "with forward.radon, the candidates are its beams");
        return hb_hint(err, "leave design.candidates out, or list rays with forward.rays");
    }
    if (design->table && axes > HB_MAX_DIMENSION) {
        hb_reject(err, place, "the candidates have %zu coordinates, and a grid has at most %d",
                  axes, HB_MAX_DIMENSION);
        return hb_hint(err, "name fewer in design.coordinates; or use a kernel, with no domain, "
                            "forward or data");
    }
    if (design->table && of_data && of_data != axes) {
        hb_reject(err, place, "the candidates have %zu coordinates, and the data %zu", axes,
                  of_data);
        return hb_hint(err, "name the candidates' in design.coordinates");
    }
    return HB_OK;
}

/* The table of candidates is lent to the setup in `slot`, unless that is NULL, so that the domain
 * is fitted to them and checked against them. */
static hb_status make_domain(hb_design *design, hb_setup *setup, hb_sites *slot, hb_error *err)
{
    HB_TRY(hb_setup_matrices(setup, err));
    HB_TRY(hb_setup_imaging(setup, err));
    const size_t count = design->candidates.rows;
    if (design->table && setup->forward_matrix && setup->forward_matrix->rows != count) {
        hb_reject(err, hb_config_place(design->config, "design.candidates"),
                  "there are %zu candidates, but forward.matrix has %zu rows", count,
                  setup->forward_matrix->rows);
        return hb_hint(err, "list one for each row, or leave design.candidates out");
    }
    if (!design->table || !slot || hb_rays_key(design->config))
        return hb_setup_domain(setup, err);
    *slot = (hb_sites){design->table, .listed = count, .count = count, .coordinates.rows = count};
    hb_frame_gather(&slot->coordinates, &design->candidates, 0, design->axes, 0, NULL);
    const hb_status status = hb_setup_domain(setup, err);
    slot->table = NULL;
    return status;
}

static hb_status make_measured_domain(hb_design *design, hb_error *err)
{
    hb_setup *setup = &design->setup;
    setup->candidates = design->table ? &design->candidates : NULL;
    HB_TRY(make_domain(design, setup, NULL, err));
    design->data = hb_design_places_at(design, &setup->data.coordinates);
    if (!design->table || hb_own_rows_key(setup))
        return HB_OK;
    HB_TRY(check_dimension(design, err)); /* Data in a list have only now got coordinates. */
    g_autoptr(hb_result) outline = hb_result_new(HB_OF_DESIGN); /* Only to check the candidates. */
    g_auto(hb_setup) again = {design->config, outline, .problem = g_new0(hb_problem, 1)};
    return make_domain(design, &again, &again.data, err);
}

/* Nobody wants to measure in the margin that the default domain has around the data. */
static hb_frame candidate_nodes(const hb_design *design)
{
    g_autoptr(GArray) within = hb_nodes_within_margin(&design->setup);
    hb_frame nodes = {.rows = within ? within->len : design->nodes.rows};
    hb_frame_gather(&nodes, &design->nodes, 0, design->nodes.count, 0,
                    within ? &g_array_index(within, size_t, 0) : NULL);
    return nodes;
}

static hb_status make_nodes(hb_design *design, hb_error *err)
{
    hb_setup *setup = &design->setup;
    HB_TRY(check_dimension(design, err));
    HB_TRY(design->measured ? make_measured_domain(design, err)
                            : make_domain(design, setup, &setup->data, err));
    design->nodes = hb_design_places_at(design, &setup->nodes);
    if (!design->table) {
        if (hb_rays_key(design->config))
            HB_TRY(hb_setup_beams(setup, &design->candidates, err));
        else
            design->candidates = setup->forward_matrix
                                     ? hb_node_frame(NULL, setup->forward_matrix->rows)
                                     : candidate_nodes(design);
        design->axes = setup->on_sphere ? 2 : design->candidates.count;
    }
    if (!setup->on_sphere)
        return HB_OK;
    g_autoptr(hb_matrix) even = NULL;
    HB_TRY(hb_sphere_draw(hb_sphere_family_named("fibonacci"),
                          &(hb_sphere_request){2, EVEN_NODES, -1, HB_NOWHERE}, NULL, &even, err));
    design->even_nodes = hb_design_places(design, even);
    return HB_OK;
}

hb_status hb_design_read_domain(hb_design *design, hb_error *err)
{
    hb_config *config = design->config;
    hb_setup *setup = &design->setup;
    *setup = (hb_setup){config, design->result, g_new0(hb_problem, 1), .ledger = &design->ledger};
    setup->wants_few_nodes =
        hb_design_is_cubic(design) && !hb_config_has(config, "design.candidates");
    if (design->on_sphere) {
        const hb_value *d = hb_config_get(config, "domain.dimension");
        design->sphere_dimension = d ? (size_t)d->number : 2;
        design->axes = design->sphere_dimension == 2 ? 2 : 0;
    }
    if (design->measured)
        HB_TRY(hb_setup_read_data(setup, err));
    if (hb_config_has(config, "design.candidates"))
        HB_TRY(hb_design_read_candidates(design, err));
    design->gridless = is_gridless(design);
    if (design->gridless) {
        design->nodes = hb_frame_copy(&design->candidates);
        design->setup.nodes = hb_frame_copy(&design->candidates);
        setup->unknowns = design->nodes.rows;
        return HB_OK;
    }
    const bool needs_nodes =
        design->modelled || (hb_design_has_candidates(design) && !design->table);
    return needs_nodes ? make_nodes(design, err) : HB_OK;
}
