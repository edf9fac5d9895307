#include "setup/domain.h"
#include "setup/data.h"
#include "setup/parts.h"
#include "setup/pictures.h"
#include "setup/rays.h"
#include "survey/survey.h"

enum { EVEN_NODES = 4000 };

/* Whether the prior can do without a grid, and nothing asks for one. */
static bool is_gridless(const hb_design *design)
{
    hb_config *config = design->config;
    const size_t d = design->sphere_dimension;
    if (!design->table || d == 2)
        return false;
    const char *keys[] = {"domain.points", "domain.lower", "domain.upper", "forward",
                          "data.file",     "data.truth",   "prior.scale",  NULL};
    if (hb_first_given(config, keys))
        return false;
    const bool scores_a_set = design->modelled && design->method.kind == HB_GIVEN;
    return hb_prior_is_kernel(config) && !hb_non_gaussian_key(config) &&
           (!scores_a_set || d || design->axes > HB_MAX_DIMENSION);
}

static hb_status check_dimension(const hb_design *design, hb_error *err)
{
    const size_t d = design->sphere_dimension, axes = design->axes;
    const size_t of_data = design->setup.model->data.coordinates.count;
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

static hb_sites candidate_sites(const hb_design *design)
{
    const size_t count = design->candidates.rows;
    hb_sites sites = {count, count, .coordinates.rows = count};
    hb_frame_gather(&sites.coordinates, &design->candidates, 0, design->axes, 0, NULL);
    return sites;
}

/* Without data, the table of candidates is lent to the setup in their place, so that the domain is
 * fitted to them and checked against them. */
static hb_status make_domain(hb_design *design, hb_error *err)
{
    hb_setup *setup = &design->setup;
    HB_TRY(hb_setup_matrices(setup, err));
    HB_TRY(hb_setup_imaging(setup, err));
    const hb_matrix *K = setup->model->map.given.matrix;
    if (design->table && K && K->rows != design->candidates.rows) {
        hb_reject(err, hb_config_place(design->config, "design.candidates"),
                  "there are %zu candidates, but forward.matrix has %zu rows",
                  design->candidates.rows, K->rows);
        return hb_hint(err, "list one for each row, or leave design.candidates out");
    }
    if (!design->table || design->measured || hb_rays_key(design->config))
        return hb_setup_domain(setup, err);
    setup->table = design->table;
    setup->model->data = candidate_sites(design);
    const hb_status status = hb_setup_domain(setup, err);
    setup->table = NULL;
    return status;
}

static hb_status make_measured_domain(hb_design *design, hb_error *err)
{
    hb_setup *setup = &design->setup;
    setup->candidates = design->table ? &design->candidates : NULL;
    HB_TRY(make_domain(design, err));
    design->data = hb_design_places_at(design, &setup->model->data.coordinates);
    if (!design->table || hb_own_rows_key(setup->config))
        return HB_OK;
    HB_TRY(check_dimension(design, err)); /* Data in a list have only now got coordinates. */
    g_auto(hb_sites) sites = candidate_sites(design);
    return hb_data_in_domain(design->config) ? hb_setup_admit(setup, design->table, &sites, err)
                                             : HB_OK;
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
    HB_TRY(design->measured ? make_measured_domain(design, err) : make_domain(design, err));
    design->nodes = hb_design_places_at(design, &setup->model->domain->nodes);
    if (!design->table) {
        if (hb_rays_key(design->config))
            HB_TRY(hb_setup_beams(setup, &design->candidates, err));
        else
            design->candidates = setup->model->map.given.matrix
                                     ? hb_node_frame(NULL, setup->model->map.given.matrix->rows)
                                     : candidate_nodes(design);
        design->axes = hb_design_on_s2(design) ? 2 : design->candidates.count;
    }
    if (!hb_design_on_s2(design))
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
    setup->wants_few_nodes =
        hb_design_is_cubic(design) && !hb_config_has(config, "design.candidates");
    if (design->on_sphere) {
        const hb_value *d = hb_config_get(config, "domain.dimension");
        design->sphere_dimension = d ? (size_t)d->number : 2;
        design->axes = design->sphere_dimension == 2 ? 2 : 0;
    }
    if (design->measured)
        HB_TRY(hb_setup_data(setup, err));
    if (hb_config_has(config, "design.candidates"))
        HB_TRY(hb_design_read_candidates(design, err));
    design->gridless = is_gridless(design);
    if (design->gridless) {
        design->nodes = hb_frame_copy(&design->candidates);
        setup->model->domain = hb_domain_of_points(&design->candidates);
        setup->unknowns = design->nodes.rows;
        return HB_OK;
    }
    const bool needs_nodes =
        design->modelled || (hb_design_has_candidates(design) && !design->table);
    return needs_nodes ? make_nodes(design, err) : HB_OK;
}
