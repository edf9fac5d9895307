#include "setup/domain.h"
#include "setup/data.h"
#include "setup/listed.h"
#include "setup/parts.h"
#include "setup/pictures.h"
#include "setup/rays.h"
#include "setup/region.h"
#include "survey/survey.h"

enum { EVEN_NODES = 4000 };

/* Whether the prior can do without a grid, and nothing asks for one. */
static bool is_gridless(const hb_survey *survey)
{
    hb_config *config = survey->config;
    const size_t d = survey->sphere_dimension;
    if (!survey->table || d == 2)
        return false;
    const char *keys[] = {"domain.points", "domain.lower", "domain.upper",  "forward", "data.file",
                          "data.truth",    "prior.scale",  "domain.region", NULL};
    if (hb_first_given(config, keys))
        return false;
    const bool scores_a_set = survey->modelled && survey->method.kind == HB_GIVEN;
    return hb_prior_is_kernel(config) && !hb_non_gaussian_key(config) &&
           (!scores_a_set || d || survey->axes > HB_MAX_DIMENSION);
}

static hb_status check_dimension(const hb_survey *survey, hb_error *err)
{
    const size_t d = survey->sphere_dimension, axes = survey->axes;
    const size_t of_data = survey->setup.model->data.coordinates.count;
    if (d && d != 2) {
        hb_reject(err, hb_config_place(survey->config, "domain.dimension"),
                  "on S^%zu there are no nodes, and so no field or data", d);
        return hb_hint(err, "list sites in design.candidates and use a kernel; or leave out prior, "
                            "forward and data, to score the points alone");
    }
    const hb_place place = hb_config_place(survey->config, "design.candidates");
    if (hb_config_has(survey->config, "forward.rays")) {
        if (survey->table)
            return HB_OK;
        hb_reject(err, place, "with forward.rays, a design needs a table of rays to choose from");
        return hb_hint(err, "name one in design.candidates, with the columns of forward.rays");
    }
    if (survey->table && hb_rays_key(survey->config)) {
        hb_reject(err, place, "with forward.radon, the candidates are its beams");
        return hb_hint(err, "leave design.candidates out, or list rays with forward.rays");
    }
    if (survey->table && axes > HB_MAX_DIMENSION) {
        hb_reject(err, place, "the candidates have %zu coordinates, and a grid has at most %d",
                  axes, HB_MAX_DIMENSION);
        return hb_hint(err, "name fewer in design.coordinates; or use a kernel, with no domain, "
                            "forward or data");
    }
    if (survey->table && of_data && of_data != axes) {
        hb_reject(err, place, "the candidates have %zu coordinates, and the data %zu", axes,
                  of_data);
        return hb_hint(err, "name the candidates' in design.coordinates");
    }
    return HB_OK;
}

static hb_sites candidate_sites(const hb_survey *survey)
{
    const size_t count = survey->candidates.rows;
    hb_sites sites = {count, count, .coordinates.rows = count};
    hb_frame_gather(&sites.coordinates, &survey->candidates, 0, survey->axes, 0, NULL);
    return sites;
}

/* Without data, the table of candidates is lent to the setup in their place, so that the domain is
 * fitted to them and checked against them. */
static hb_status make_domain(hb_survey *survey, hb_error *err)
{
    hb_setup *setup = &survey->setup;
    HB_TRY(hb_setup_matrices(setup, err));
    HB_TRY(hb_setup_imaging(setup, err));
    const size_t rows = hb_listed_outputs(setup);
    if (survey->table && rows && rows != survey->candidates.rows) {
        hb_reject(err, hb_config_place(survey->config, "design.candidates"),
                  "there are %zu candidates, but %s has %zu rows", survey->candidates.rows,
                  hb_own_rows_key(survey->config), rows);
        return hb_hint(err, "list one for each row, or leave design.candidates out");
    }
    if (!survey->table || survey->measured || hb_rays_key(survey->config))
        return hb_setup_domain(setup, err);
    setup->table = survey->table;
    setup->model->data = candidate_sites(survey);
    const hb_status status = hb_setup_domain(setup, err);
    setup->table = NULL;
    return status;
}

static hb_status make_measured_domain(hb_survey *survey, hb_error *err)
{
    hb_setup *setup = &survey->setup;
    setup->candidates = hb_frame_copy(&survey->candidates);
    HB_TRY(make_domain(survey, err));
    if (!survey->table || hb_own_rows_key(setup->config))
        return HB_OK;
    HB_TRY(check_dimension(survey, err)); /* Data in a list have only now got coordinates. */
    g_auto(hb_sites) sites = candidate_sites(survey);
    return hb_data_in_domain(survey->config) ? hb_setup_admit(setup, survey->table, &sites, err)
                                             : HB_OK;
}

static hb_frame places_at_nodes(const hb_survey *survey, const GArray *which)
{
    const hb_frame *all = &survey->setup.model->domain->nodes;
    g_auto(hb_frame) nodes = {.rows = which ? which->len : all->rows};
    hb_frame_gather(&nodes, all, 0, all->count, 0, which ? (size_t *)which->data : NULL);
    return hb_survey_places_at(survey, &nodes);
}

/* Nobody wants to measure in the margin that the default domain has around the data. */
static hb_frame candidate_nodes(const hb_survey *survey)
{
    g_autoptr(GArray) within = hb_nodes_of_interest(&survey->setup);
    return places_at_nodes(survey, within);
}

static hb_status make_nodes(hb_survey *survey, hb_error *err)
{
    hb_setup *setup = &survey->setup;
    HB_TRY(check_dimension(survey, err));
    HB_TRY(survey->measured ? make_measured_domain(survey, err) : make_domain(survey, err));
    survey->nodes = places_at_nodes(survey, setup->region);
    if (!survey->table) {
        if (hb_rays_key(survey->config))
            HB_TRY(hb_setup_beams(setup, &survey->candidates, err));
        else
            survey->candidates = hb_listed_outputs(setup)
                                     ? hb_node_frame(NULL, hb_listed_outputs(setup))
                                     : candidate_nodes(survey);
        survey->axes = hb_survey_on_s2(survey) ? 2 : survey->candidates.count;
    }
    if (!hb_survey_on_s2(survey))
        return HB_OK;
    g_autoptr(hb_matrix) even = NULL;
    HB_TRY(hb_sphere_draw(hb_sphere_family_named("fibonacci"),
                          &(hb_sphere_request){2, EVEN_NODES, -1, HB_NOWHERE}, NULL, &even, err));
    survey->even_nodes = hb_survey_places(survey, even);
    return HB_OK;
}

hb_status hb_survey_read_domain(hb_survey *survey, hb_error *err)
{
    hb_config *config = survey->config;
    hb_setup *setup = &survey->setup;
    if (hb_config_has(config, "domain.region") &&
        (survey->on_sphere || !hb_survey_has_candidates(survey))) {
        hb_reject(err, hb_config_place(config, "domain.region"), "%s fills the whole domain",
                  survey->on_sphere ? "a design on the sphere" : survey->method.name);
        return hb_hint(err, "leave domain.region out; or %s",
                       survey->on_sphere ? "take domain.shape = \"geographic\""
                                         : "take a design.method that picks among candidates");
    }
    setup->wants_few_nodes =
        hb_survey_is_cubic(survey) && !hb_config_has(config, "design.candidates");
    if (survey->measured)
        HB_TRY(hb_setup_data(setup, err));
    if (hb_config_has(config, "design.candidates"))
        HB_TRY(hb_survey_read_candidates(survey, err));
    survey->gridless = is_gridless(survey);
    if (survey->gridless) {
        survey->nodes = hb_frame_copy(&survey->candidates);
        setup->model->domain = hb_domain_of_points(&survey->candidates);
        setup->unknowns = survey->nodes.rows;
        return HB_OK;
    }
    const bool needs_nodes =
        survey->modelled || (hb_survey_has_candidates(survey) && !survey->table);
    return needs_nodes ? make_nodes(survey, err) : HB_OK;
}
