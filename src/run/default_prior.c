/* A climb from the plainest prior, one change at a time. Each is judged by Laplace's approximation
 * to its evidence, on a share of the data if they are very many. */
#include "run/default_prior.h"

#include <float.h>
#include <math.h>

#include "base/machine.h"
#include "model/stand_in.h"
#include "run/models.h"
#include "sampler/stand_in.h"
#include "setup/choices.h"
#include "setup/materns.h"
#include "solver/ordering.h"

/* The log Bayes factors that a rougher field, a smoother one, and more parameters must have. A near
 * tie goes to the rougher: a smooth field takes roughness for noise, and its bands are too narrow.
 */
static const double roughness_odds = -0.5, smoothness_odds = 1, richness_odds = 2;
/* By the solvers' estimates: what the climb may take, and the most for one step of it. */
static const double patience = 10, slow_step = 0.03, slowest_step = 0.2;

typedef struct {
    hb_materns family;
    hb_hyperstate mode;
    size_t count;                  /* Of the learned parameters. */
    double others[HB_MAX_LEARNED]; /* The coordinates of those that are not the family's. */
    double log_evidence;
} candidate;

typedef struct {
    hb_job *job;
    candidate best;
    double *values[HB_MAX_LEARNED]; /* As hb_setup_materns last gave them. */
    const char *backend; /* One for all, so that evidences compare; likewise the share. */
    double share, seconds, slowest_step;
    hb_materns ordered; /* Under whose lengths Vecchia's neighbours were found. */
    double sigma; /* At which it is held, where a stand-in's weights are true of no other; or 0. */
    size_t most_learned;
    json_t *scores;
    hb_error *err;
} climb;

static hb_choice quickest_solver(const climb *c, const char *wanted)
{
    const hb_workload one = {.integrals = 1, .threads = 1, .learns = true};
    return hb_choose_solver(c->job->setup.model->typical, &one, wanted, hb_memory_limit() / 4);
}

/* The ledger keeps the cost of posing one problem, as in a rerun of the config. */
static hb_status set_prior(climb *c, hb_materns *family)
{
    hb_ledger *ledger = &c->job->ledger, booked = *ledger;
    const hb_status status = hb_setup_materns(&c->job->setup, family, c->values, c->err);
    booked.skipped = ledger->skipped;
    *ledger = booked;
    return status;
}

/* Makes it the job's prior, on the solver that suits the climb, and sets the time of a step. */
static hb_status adopt(climb *c, hb_materns *family, double *step)
{
    hb_job *job = c->job;
    *step = INFINITY;
    HB_TRY(set_prior(c, family));
    hb_model *model = job->setup.model;
    if (c->sigma > 0)
        model->typical->sigma = model->precisions[HB_SIGMA] =
            (hb_precision_prior){"sigma", {HB_KNOWN, c->sigma, 0}, .power = 1};
    hb_choice choice = quickest_solver(c, c->backend);
    const hb_choice approximate = quickest_solver(c, "vecchia");
    if (!c->backend && approximate.type && !(choice.type && choice.estimate.seconds < 0.002))
        choice = approximate;
    /* Krylov's evidence is too rough to compare. */
    if (!choice.type || !choice.type->integrate || choice.type == &hb_solver_krylov)
        return HB_OK;
    hb_job_use_solver(job, choice.type);
    *step = job->models.integral_seconds * hb_laplace_rough(&job->models, NULL).models.share;
    return HB_OK;
}

/* From the best of `starts`, which differ only in their values. */
static hb_status climb_from(climb *c, candidate *next, const hb_materns *starts, size_t count,
                            hb_laplace *fit, double floor)
{
    const hb_models *models = &c->job->models;
    const bool first = c->best.log_evidence == -INFINITY;
    for (size_t k = 0; k < count; k++) {
        double x[HB_MOST_COORDINATES];
        next->family = starts[k];
        for (size_t d = 0, other = 0; d < models->count; d++) {
            const hb_learned *learned = &models->learned[d];
            const double *value = c->values[d];
            x[d] = value && *value  ? hb_learned_coordinate(learned, *value)
                   : value || first ? hb_learned_extent(learned).centre
                                    : c->best.others[other++];
        }
        x[models->count] = first ? NAN : c->best.mode.x[c->best.count];
        HB_TRY(hb_laplace_try(fit, x, c->err));
    }
    HB_TRY(hb_laplace_climb(fit, floor, c->err));
    next->mode = fit->mode;
    next->count = models->count;
    for (size_t d = 0, other = 0; d < models->count; d++)
        *(c->values[d] ? c->values[d] : &next->others[other++]) =
            c->values[d] ? hb_learned_value(&models->learned[d], fit->mode.x[d]) : fit->mode.x[d];
    for (size_t d = 0; d < HB_MAX_EMBEDDED; d++)
        for (size_t s = 0; s < 2; s++)
            next->family.lengths[s][d] = next->family.lengths[s][next->family.leaders[d]];
    return HB_OK;
}

/* Exchanges two scales if the short one has become the longer, and says whether it had. */
static bool uncross(hb_materns *family, size_t axes)
{
    const hb_materns was = *family;
    double ratio = 1;
    for (size_t d = 0; was.scales > 1 && d < axes; d++)
        ratio *= was.lengths[0][d] / was.lengths[1][d];
    if (!(ratio > 1))
        return false;
    for (size_t s = 0; s < 2; s++) {
        family->nu[s] = was.nu[!s];
        memcpy(family->lengths[s], was.lengths[!s], sizeof was.lengths[s]);
    }
    family->weight = 1 / was.weight;
    return true;
}

/* Fits a prior, and keeps it if it is better. One that cannot be fitted is passed over. A share of
 * the data, weighted up, flatters each further parameter by about 1 / share. */
static hb_status consider(climb *c, const hb_materns *starts, size_t count)
{
    candidate next = {starts[0]};
    g_autofree char *name = hb_materns_describe(&c->job->setup, &next.family);
    double step = INFINITY;
    hb_status status = c->seconds > patience ? HB_BAD_INPUT : adopt(c, &next.family, &step);
    const hb_models *models = &c->job->models;
    if (status != HB_OK || step > 3 * c->slowest_step || models->count > c->most_learned)
        return status == HB_BAD_INPUT ? HB_OK : status;
    if (models->tune && !c->job->ordering) {
        c->ordered = next.family;
        HB_TRY(models->tune(models, NULL, NAN, c->err));
    }
    hb_laplace fit = hb_laplace_rough(models, NULL);
    c->share = fit.models.share = c->share ? c->share : fit.models.share;
    c->backend = c->job->solver->name;
    const double added = (double)models->count - c->best.count;
    const double *nu = next.family.nu, *old = c->best.family.nu;
    const double odds = added > 0 ? richness_odds + added * (1 / c->share - 1)
                        : nu[0] + nu[1] < old[0] + old[1] ? roughness_odds
                                                          : smoothness_odds;
    const double floor = c->best.mode.log_density + odds - 1.5 * added - 1;
    status = climb_from(c, &next, starts, count, &fit, floor);
    c->seconds += fit.seconds;
    if (status != HB_OK)
        return status == HB_BAD_INPUT ? HB_OK : status;
    if (uncross(&next.family, hb_domain_embedded_axes(c->job->setup.model->domain))) {
        const bool again = count > 1 && next.mode.log_density > floor;
        return again ? consider(c, &next.family, 1) : HB_OK;
    }
    next.log_evidence = hb_laplace_log_evidence(&fit);
    const json_t *earlier = json_object_get(c->scores, name);
    if (!earlier || hb_json_number(earlier, "log_evidence") < next.log_evidence)
        json_object_set_new(c->scores, name,
                            json_pack("{s:o}", "log_evidence", hb_json_real(next.log_evidence)));
    if (next.mode.log_density > floor && next.log_evidence > c->best.log_evidence + odds)
        c->best = next;
    return HB_OK;
}

/* Finds the neighbours again if the best prior's axes have quite other proportions, and fits it
 * anew, so that evidences still compare. */
static hb_status reorder(climb *c)
{
    const hb_materns best = c->best.family;
    double most = 0, step, values[HB_MAX_LEARNED];
    for (size_t d = 1; d < hb_domain_embedded_axes(c->job->setup.model->domain); d++) {
        const double *was = c->ordered.lengths[0], *is = best.lengths[0];
        most = fmax(most, fabs(log(is[d] / is[0] * was[0] / was[c->ordered.leaders[d]])));
    }
    if (!c->job->ordering || most < log(3))
        return HB_OK;
    c->ordered = best;
    HB_TRY(adopt(c, &c->ordered, &step));
    const hb_models *models = &c->job->models;
    for (size_t d = 0; d < models->count; d++)
        values[d] = hb_learned_value(&models->learned[d], c->best.mode.x[d]);
    HB_TRY(models->tune(models, values, NAN, c->err));
    json_object_clear(c->scores);
    c->best.log_evidence = c->best.mode.log_density = -DBL_MAX;
    return consider(c, &best, 1);
}

static hb_materns rescaled(hb_materns family, size_t scale, double factor)
{
    for (size_t d = 0; d < HB_MAX_EMBEDDED; d++)
        family.lengths[scale][d] *= factor;
    return family;
}

/* Rougher for as long as that is better, and failing that smoother. */
static hb_status try_smoothness(climb *c, size_t scale)
{
    const double first = c->best.family.nu[scale];
    for (int change = -1; change <= 1 && c->best.family.nu[scale] == first; change += 2) {
        for (double nu = first + change;
             nu > 0 && nu < 3 && c->best.family.nu[scale] == nu - change; nu += change) {
            hb_materns starts[] = {rescaled(c->best.family, scale, pow(1.4, -change)),
                                   rescaled(c->best.family, scale, pow(4, -change))};
            starts[0].nu[scale] = starts[1].nu[scale] = nu;
            HB_TRY(consider(c, starts, G_N_ELEMENTS(starts)));
        }
    }
    return HB_OK;
}

/* Axes in other units start from their own extents. */
static hb_status try_stretches(climb *c)
{
    unsigned sets[HB_MAX_EMBEDDED];
    const size_t count =
        c->best.family.in_laplacian ? 0 : hb_materns_stretches(&c->job->setup, sets);
    for (size_t k = 0; k < count; k++) {
        hb_materns starts[2] = {c->best.family};
        bool finer = false;
        for (size_t d = 0; d < HB_MAX_EMBEDDED; d++) {
            finer |= sets[k] >> d & 1 && starts[0].leaders[d] != d;
            starts[0].leaders[d] = sets[k] >> d & 1 ? d : starts[0].leaders[d];
        }
        starts[1] = rescaled(starts[0], 0, 0);
        if (finer)
            HB_TRY(consider(c, starts, G_N_ELEMENTS(starts)));
    }
    return HB_OK;
}

/* Equal lengths are a saddle in the angle, so some starts are already stretched. */
static hb_status try_turning(climb *c)
{
    const hb_setup *setup = &c->job->setup;
    const hb_materns *best = &c->best.family;
    const double ratio = best->lengths[0][0] / best->lengths[0][1];
    if (best->in_laplacian || best->turned || hb_domain_embedded_axes(setup->model->domain) != 2 ||
        hb_materns_plain(setup).leaders[1] == 1 || fabs(log(ratio)) > log(30))
        return HB_OK;
    hb_materns starts[7];
    for (size_t k = 0; k < G_N_ELEMENTS(starts); k++) {
        hb_materns *start = &starts[k];
        *start = *best;
        start->turned = true;
        start->leaders[1] = 1;
        start->angle = (double[]){0, 40, 40, 20, -20, 20, -20}[k];
        for (size_t s = 0; k > 0 && s < best->scales; s++) {
            const double mean = sqrt(best->lengths[s][0] * best->lengths[s][1]),
                         stretch = k == 1 || k == 3 || k == 4 ? 1.25 : 0.8;
            start->lengths[s][0] = mean * stretch;
            start->lengths[s][1] = mean / stretch;
        }
    }
    return consider(c, starts + (ratio == 1), G_N_ELEMENTS(starts) - (ratio == 1));
}

/* The second scale has another smoothness, and is either longer or shorter than the first. */
static hb_status try_two_scales(climb *c)
{
    hb_materns one = c->best.family;
    one.scales = 2;
    memcpy(one.lengths[1], one.lengths[0], sizeof one.lengths[0]);
    for (size_t added = 2; added-- > 0;) {
        hb_materns starts[3];
        one.nu[!added] = c->best.family.scales == 1 ? c->best.family.nu[0] : one.nu[added];
        one.nu[added] = one.nu[!added] < 1 ? 1.5 : 0.5;
        for (size_t k = 0; k < G_N_ELEMENTS(starts); k++) {
            starts[k] = added ? rescaled(rescaled(one, 0, 0.8), 1, pow(5, k + 1))
                              : rescaled(one, 0, pow(0.25, k + 1));
            starts[k].weight = added ? 0.7 : 3;
        }
        HB_TRY(consider(c, starts, G_N_ELEMENTS(starts)));
    }
    return HB_OK;
}

static hb_status climb_all(climb *c, hb_materns plain)
{
    const hb_materns starts[] = {plain};
    HB_TRY(consider(c, starts, 1));
    if (c->best.log_evidence == -INFINITY)
        return HB_OK;
    HB_TRY(reorder(c));
    HB_TRY(try_smoothness(c, 0));
    const double round = c->best.log_evidence;
    HB_TRY(try_stretches(c));
    HB_TRY(try_turning(c));
    const bool reshaped = c->best.log_evidence > round + 10;
    HB_TRY(reorder(c));
    if (reshaped)
        HB_TRY(try_smoothness(c, 0));
    HB_TRY(try_two_scales(c));
    if (c->best.family.scales == 1)
        return HB_OK;
    for (size_t scale = 2; scale-- > 0;)
        HB_TRY(try_smoothness(c, scale));
    HB_TRY(try_stretches(c));
    HB_TRY(try_turning(c));
    return HB_OK;
}

/* A picture's power of A is learned if transforms solve the problem. Otherwise only whole powers
 * are sparse, and they are tried for as long as that is better. */
static hb_status climb_powers(climb *c)
{
    const hb_materns plain = c->best.family;
    hb_materns starts[] = {plain, plain};
    starts[1].power = plain.learns_power ? 3 : plain.power;
    HB_TRY(consider(c, starts, 1 + plain.learns_power));
    for (int power = 2; !plain.learns_power && power <= 3 && c->best.family.power == power - 1;
         power++)
        HB_TRY(consider(c, &(hb_materns){true, .power = power}, 1));
    return HB_OK;
}

static hb_status find_plainest_power(climb *c, hb_materns *plain, double *step)
{
    *plain = (hb_materns){true, .learns_power = true, .power = 1.5};
    const hb_status status = adopt(c, plain, step);
    const hb_solver_type *solver = c->job->solver;
    if (status == HB_OK && (solver == &hb_solver_spectral || solver == &hb_solver_circulant))
        c->slowest_step = INFINITY;
    if (status != HB_BAD_INPUT && *step <= c->slowest_step)
        return status;
    *plain = (hb_materns){true, .power = 1};
    return adopt(c, plain, step);
}

/* A kernel is the richer, but a formula in A keeps a large grid's fast solvers. If even that is too
 * slow, rays get the precision A, which has nothing to learn. A design can build on more data under
 * a kernel. */
static hb_status find_plainest(climb *c, hb_materns *plain, double *step)
{
    const hb_setup *setup = &c->job->setup;
    const hb_model *model = setup->model;
    HB_TRY(adopt(c, plain, step));
    const bool gridded = hb_domain_can(model->domain, HB_BOX) &&
                         ((model->data.gridded && !hb_config_has(setup->config, "design")) ||
                          hb_chosen_map(setup->config));
    hb_materns formula = {true, 1, {1.5}};
    double quicker;
    if (gridded && (*step > slow_step || model->data.on_nodes * model->data.count > 4000)) {
        HB_TRY(adopt(c, &formula, &quicker));
        *plain = quicker < fmax(*step, slow_step) ? formula : *plain;
        *step = fmin(*step, quicker);
    }
    if (*step > slowest_step && hb_rays_key(setup->config))
        *plain = (hb_materns){true};
    return HB_OK;
}

/* The priors are compared under one stand-in, which is fitted under the plainest. */
static hb_status fit_stand_in(climb *c)
{
    HB_TRY(hb_setup_materns(&c->job->setup, &c->best.family, c->values, c->err));
    const hb_workload workload = {
        .moves = 8, .threads = 1, .learns = true, .types = hb_latent_solvers};
    const hb_choice choice =
        hb_choose_solver(c->job->setup.model->typical, &workload, NULL, hb_memory_limit() / 4);
    if (!choice.type)
        return HB_OK;
    hb_job_use_solver(c->job, choice.type);
    g_auto(hb_fit) fit = {0};
    const hb_status status = hb_fit_stand_in(&c->job->models, NULL, NULL, &fit, c->err);
    const hb_model *model = c->job->setup.model;
    c->sigma = model->stand_in.shares && !model->noise_levels ? model->stand_in.sigma : 0;
    return status == HB_BAD_INPUT ? HB_OK : status;
}

static void record_start(const climb *c)
{
    hb_config *config = c->job->setup.config;
    const hb_model *model = c->job->setup.model;
    g_autoptr(GString) list = g_string_new("");
    for (size_t d = 0; d <= model->learned_count; d++)
        g_string_append_printf(list, "%s%.5e", d ? ", " : "",
                               d < model->learned_count
                                   ? hb_learned_value(&model->learned[d], c->best.mode.x[d])
                                   : exp(c->best.mode.x[d]));
    if (!hb_config_has(config, "sampler.start.point"))
        hb_config_resolve(config, "sampler.start.point", "[%s]", list->str);
}

hb_status hb_choose_default_prior(hb_job *job, hb_error *err)
{
    hb_setup *setup = &job->setup;
    const hb_sampler *named = hb_sampler_named(hb_config_text(setup->config, "sampler.method"));
    g_autoptr(json_t) scores = json_object();
    climb c = {job,
               {hb_materns_plain(setup), .mode.log_density = -INFINITY, .log_evidence = -INFINITY},
               .backend = hb_config_text(setup->config, "sampler.backend"),
               .most_learned = named ? named->most_learned : HB_MAX_LEARNED,
               .slowest_step = slowest_step,
               .scores = scores,
               .err = err};
    const guint warnings = setup->result->warnings->len;
    double step;
    const bool picture = !hb_prior_is_kernel(setup->config);
    HB_TRY((picture ? find_plainest_power : find_plainest)(&c, &c.best.family, &step));
    const double seconds = step <= c.slowest_step ? fmin(400 * step, patience) : 0;
    const double booked = job->ledger.seconds; /* That is spent again on each problem posed. */
    const bool climbs =
        seconds > 0 && hb_undertake(&job->ledger, "choosing the default prior", seconds, 0);
    job->ledger.seconds = booked;
    job->choosing_seconds = seconds;
    const bool stands_in = climbs && !hb_model_is_gaussian(setup->model);
    if (stands_in)
        HB_TRY(fit_stand_in(&c));
    if (climbs)
        HB_TRY(picture ? climb_powers(&c) : climb_all(&c, c.best.family));
    if (stands_in)
        HB_TRY(hb_stand_in_start(setup->model, err));
    g_clear_pointer(&job->ordering, hb_ordering_release); /* As a rerun of the config starts. */
    HB_TRY(set_prior(&c, &c.best.family));
    g_array_set_size(setup->result->warnings, warnings);
    g_autofree char *name = hb_materns_describe(setup, &c.best.family);
    g_autofree char *line = g_strconcat(
        name, setup->model->domain->type == &hb_domain_geographic ? ", in km on the globe" : "",
        NULL);
    hb_fact_set(job->result, "default_prior", hb_json_text(line));
    if (c.best.log_evidence > -INFINITY) {
        record_start(&c);
        hb_fact_set(job->result, "priors_compared", json_incref(scores));
    }
    return HB_OK;
}
