#include "sampler/joint.h"

#include <gsl/gsl_roots.h>
#include <math.h>

/* No log precision is larger in size, so that its exponential is finite. */
static const double farthest = 650;

typedef struct {
    const hb_problem *problem;
    double freedom;
    hb_extent sigma, delta;
    double t, log_f; /* Of the slice under way. */
    hb_joint_kind kind;
    const hb_surrogate *surrogate;
    GArray *slices;
} tabulation;

static tabulation tabulation_of(const hb_problem *problem, double freedom, hb_joint_kind kind)
{
    return (tabulation){problem, freedom, hb_precision_prior_extent(&problem->sigma),
                        hb_precision_prior_extent(&problem->delta), .kind = kind};
}

static double log_slice(const tabulation *work, double a)
{
    return (work->freedom * a - exp(a + work->log_f)) / 2 +
           hb_precision_prior_log_shape(&work->problem->sigma, a) +
           hb_precision_prior_log_shape(&work->problem->delta, a + work->t);
}

static void slice_integrand(void *context, double a, double logs[HB_CHANNELS])
{
    const tabulation *work = context;
    logs[0] = log_slice(work, a);
    logs[1] = logs[0] + 2 * work->problem->sigma.power * a;
    logs[2] = logs[0] + 2 * work->problem->delta.power * (a + work->t);
}

/* The range of a that both priors allow. */
static hb_extent limits_of_slice(const tabulation *work)
{
    return (hb_extent){.lower = MAX(work->sigma.lower, work->delta.lower - work->t),
                       .upper = MIN(work->sigma.upper, work->delta.upper - work->t)};
}

/* The likelihood and both priors each have one mode in a, so theirs are the seeds. */
static hb_law tabulate_slice(tabulation *work)
{
    const double m = work->freedom, t = work->t;
    const double mode = log(m) - work->log_f, width = sqrt(2 / m);
    const double sigma = work->sigma.centre, delta = work->delta.centre - t;
    double seeds[] = {
        sigma,           delta, mode - 7 * width, mode - 3.5 * width, mode, mode + 3.5 * width,
        mode + 7 * width};
    double lower = fmax(fmin(mode, fmin(sigma, delta)) - 80, -farthest);
    double upper = fmin(fmax(mode, fmax(sigma, delta)) + 80, farthest);
    lower = fmax(lower, limits_of_slice(work).lower);
    upper = fmin(upper, limits_of_slice(work).upper);
    const bool known = work->sigma.width == 0 || work->delta.width == 0;
    if (known)
        lower = upper = work->sigma.width == 0 ? sigma : delta;
    hb_law law =
        work->kind == HB_JOINT_BEST
            ? hb_law_tabulate(slice_integrand, work, lower, upper, G_N_ELEMENTS(seeds), seeds, 5e-3)
            : hb_law_sketch(slice_integrand, work, lower, upper, G_N_ELEMENTS(seeds), seeds, 3);
    for (int c = 0; !known && law.count == 1 && c < HB_CHANNELS; c++)
        law.log_masses[c] = -INFINITY; /* The priors' limits leave no room at this t. */
    return law;
}

/* The law of a when sigma ~ Gamma(shape, shape e^-mode). */
typedef struct {
    double shape, mode;
} log_gamma;

/* Its log density at a, less that at the mode. */
static double fall(log_gamma law, double a)
{
    return law.shape * (1 + (a - law.mode) - exp(a - law.mode));
}

/* By Stirling's series, which at a shape of 3 errs by 3e-6. */
static double log_peak(log_gamma law)
{
    const double k = law.shape;
    return log(k / (2 * G_PI)) / 2 - (1 - 1 / (30 * k * k)) / (12 * k);
}

/* Matches the slice's slope and curvature, at points that close in on its mode. Gamma hyperpriors
 * make that exact. Returns whether the law is a good likeness: narrow, clear of the limits, and not
 * far too thin at the priors' centres or in its short tail. *top is the log density at the mode. */
static bool fit_slice(const tabulation *work, log_gamma *law, double *top)
{
    const double step = 0.01;
    const hb_extent limits = limits_of_slice(work);
    law->mode = log(work->freedom) - work->log_f;
    for (int attempt = 0; attempt < 5 && limits.lower < limits.upper; attempt++) {
        const double a = law->mode, left = log_slice(work, a - step), middle = log_slice(work, a),
                     right = log_slice(work, a + step),
                     curvature = (2 * middle - left - right) / (step * step);
        law->shape = curvature + (right - left) / (2 * step);
        law->mode += log(law->shape / curvature);
        const double sd = 1 / sqrt(law->shape);
        if (!(fabs(law->mode - a) < sd / 2))
            continue;
        *top = middle - fall(*law, a);
        bool like = law->shape > 3 && law->mode - 3 * sd > limits.lower &&
                    law->mode + 3 * sd < limits.upper;
        const double checks[] = {work->sigma.centre, work->delta.centre - work->t,
                                 law->mode + 3 * sd};
        for (int k = 0; k < 3 && like; k++)
            like = log_slice(work, checks[k]) - *top < fmax(fall(*law, checks[k]) + 2, -10);
        return like;
    }
    return false;
}

/* Right to about a tenth, if it succeeds: E sigma^k is near e^(k mode + k (k - 1) / (2 shape)). */
static bool approximate_slice(const tabulation *work, hb_slice *slice)
{
    log_gamma law;
    double top;
    if (!fit_slice(work, &law, &top))
        return false;
    slice->mean = law.mode;
    const double k[] = {0, 2 * work->problem->sigma.power, 2 * work->problem->delta.power};
    for (int c = 0; c < HB_CHANNELS; c++)
        slice->law.log_masses[c] = top - log_peak(law) + k[c] * (law.mode + (c == 2) * work->t) +
                                   k[c] * (k[c] - 1) / (2 * law.shape);
    return true;
}

double hb_joint_weigh(const hb_solver *solver, double t, double f, hb_rng *rng, double *a)
{
    tabulation work = tabulation_of(solver->problem, solver->freedom, HB_JOINT_BEST);
    work.t = t;
    work.log_f = log(fmax(f, 1e-300));
    log_gamma law;
    double top;
    if (!fit_slice(&work, &law, &top)) {
        g_auto(hb_law) table = tabulate_slice(&work);
        *a = hb_law_quantile(&table, rng ? hb_rng_uniform(rng) : 0.5).x;
        return table.log_masses[0];
    }
    *a = law.mode + (rng ? log(hb_rng_gamma(rng, law.shape, law.shape)) : 0);
    const hb_extent limits = limits_of_slice(&work);
    return *a < limits.lower || *a > limits.upper
               ? -INFINITY
               : log_slice(&work, *a) - fall(law, *a) - log_peak(law);
}

static void joint_integrand(void *context, double t, double logs[HB_CHANNELS])
{
    tabulation *work = context;
    const hb_guess guess = hb_surrogate_guess(work->surrogate, t);
    const bool hopeful = work->kind == HB_JOINT_HOPEFUL;
    work->t = t;
    work->log_f = hopeful ? guess.log_f_low : guess.log_f;
    hb_slice slice = {0};
    if (!hopeful || !approximate_slice(work, &slice)) {
        slice = (hb_slice){.law = tabulate_slice(work)};
        for (size_t i = 0; i < slice.law.count; i++)
            slice.mean += hb_law_weight(&slice.law, i, 0) * slice.law.knots[i].x;
    }
    slice.error = (guess.g_error + exp(slice.mean + work->log_f) * guess.log_f_error) / 2;
    g_array_append_val(work->slices, slice);
    for (int c = 0; c < HB_CHANNELS; c++)
        logs[c] = slice.law.log_masses[c] - (hopeful ? guess.g_low : guess.g) / 2;
}

/* The nodes, points between them no further apart than f and g have features, and points that
 * spread out past them. */
static GArray *seeds_in_t(const hb_surrogate *surrogate)
{
    GArray *seeds = g_array_new(FALSE, FALSE, sizeof(double));
    const hb_node *first = (const hb_node *)surrogate->nodes->data;
    const hb_node *last = first + surrogate->nodes->len - 1;
    for (const hb_node *node = first; node < last; node++) {
        const double width = node[1].t - node[0].t;
        const int parts = (int)fmin(ceil(width / 2), 6);
        for (int part = 0; part < parts; part++)
            g_array_append_vals(seeds, &(double){node->t + width * part / parts}, 1);
    }
    for (int step = 1; step < 1000; step *= 3)
        g_array_append_vals(seeds, (double[]){first->t - step + 1, last->t + step - 1}, 2);
    return seeds;
}

static void clear_slice(void *slice)
{
    hb_law_clear(&((hb_slice *)slice)->law);
}

hb_joint hb_joint_tabulate(const hb_problem *problem, const hb_surrogate *surrogate, double lower,
                           double upper, hb_joint_kind kind)
{
    hb_joint joint = {problem, .slices = g_array_new(FALSE, FALSE, sizeof(hb_slice))};
    g_array_set_clear_func(joint.slices, clear_slice);
    tabulation work = tabulation_of(problem, surrogate->freedom, kind);
    work.surrogate = surrogate;
    work.slices = joint.slices;
    g_autoptr(GArray) seeds = seeds_in_t(surrogate);
    double *starts = (double *)seeds->data;
    joint.law =
        kind == HB_JOINT_BEST
            ? hb_law_tabulate(joint_integrand, &work, lower, upper, seeds->len, starts, 2e-4)
            : hb_law_sketch(joint_integrand, &work, lower, upper, seeds->len, starts, 1e-4);
    return joint;
}

void hb_joint_clear(hb_joint *joint)
{
    hb_law_clear(&joint->law);
    g_clear_pointer(&joint->slices, g_array_unref);
}

const hb_slice *hb_joint_slice(const hb_joint *joint, size_t knot)
{
    return &g_array_index(joint->slices, hb_slice, joint->law.knots[knot].call);
}

void hb_joint_draw(const hb_joint *joint, double first, double second, double x[HB_PRECISIONS])
{
    const hb_quantile t = hb_law_quantile(&joint->law, first);
    double a = hb_law_quantile(&hb_joint_slice(joint, t.cell)->law, second).x;
    if (t.along > 0)
        a += t.along * (hb_law_quantile(&hb_joint_slice(joint, t.cell + 1)->law, second).x - a);
    x[HB_SIGMA] = a;
    x[HB_DELTA] = a + t.x;
}

void hb_joint_points(const hb_joint *joint, GArray *points)
{
    for (size_t i = 0; i < joint->law.count; i++) {
        const hb_law *slice = &hb_joint_slice(joint, i)->law;
        double outer[HB_CHANNELS];
        for (int c = 0; c < HB_CHANNELS; c++)
            outer[c] = hb_law_weight(&joint->law, i, c);
        if (outer[0] + outer[1] + outer[2] < 1e-13)
            continue;
        for (size_t j = 0; j < slice->count; j++) {
            const hb_hyperpoint point = {joint->law.knots[i].x, slice->knots[j].x,
                                         outer[0] * hb_law_weight(slice, j, 0)};
            if (point.weight > 0)
                g_array_append_val(points, point);
        }
    }
}

typedef struct {
    const hb_joint *joint;
    double slope; /* The log precision is a + slope t. */
    double level;
} quantile_search;

/* P(log precision <= x) within one cell of t, over which the two end slices slide and blend. */
static double cell_probability(const quantile_search *search, size_t cell, double x)
{
    const hb_knot *k = search->joint->law.knots + cell;
    const hb_slice *from = hb_joint_slice(search->joint, cell);
    const hb_slice *to = hb_joint_slice(search->joint, cell + 1);
    const double x_from = x - search->slope * k[0].x, x_to = x - search->slope * k[1].x;
    const double slide = (to->mean - x_to) - (from->mean - x_from);
    const double at_from = hb_law_probability(&from->law, x_from);
    const double at_to = hb_law_probability(&to->law, x_to);
    if (fabs(at_to - at_from) < 1e-5)
        return (at_from + at_to) / 2;
    const int steps = 2 + (int)(200 * pow(at_to - at_from, 2));
    double sum = 0;
    for (int step = 0; step < steps; step++) {
        const double s = hb_law_along(&search->joint->law, cell, (step + 0.5) / steps);
        sum += (1 - s) * hb_law_probability(&from->law, x_from - s * slide) +
               s * hb_law_probability(&to->law, x_to + (1 - s) * slide);
    }
    return sum / steps;
}

static double excess_probability(double x, void *context)
{
    const quantile_search *search = context;
    const hb_law *law = &search->joint->law;
    double sum = 0;
    for (size_t cell = 0; cell + 1 < law->count; cell++) {
        const double mass = law->knots[cell + 1].below - law->knots[cell].below;
        sum += mass > 1e-8 ? mass * cell_probability(search, cell, x) : 0;
    }
    return sum - search->level;
}

/* By Cantelli's inequality, the 5% and 95% points lie within 4.4 sd of the mean. */
static double find_quantile(quantile_search search, double mean, double sd)
{
    gsl_root_fsolver *brent = gsl_root_fsolver_alloc(gsl_root_fsolver_brent);
    gsl_function excess = {excess_probability, &search};
    double root = mean;
    if (gsl_root_fsolver_set(brent, &excess, mean - 5 * sd, mean + 5 * sd) == 0)
        for (int step = 0; step < 100 && brent->x_upper - brent->x_lower > 1e-5 * sd; step++) {
            gsl_root_fsolver_iterate(brent);
            root = brent->root;
        }
    gsl_root_fsolver_free(brent);
    return root;
}

/* The mean and sd of the log precision x or, unless power is 0, of e^(power x). */
static void moments(const GArray *points, double slope, double power, double *mean, double *sd)
{
    const hb_hyperpoint *p = (const hb_hyperpoint *)points->data;
    g_autofree double *values = g_new(double, points->len);
    double total = 0, sum = 0, squares = 0;
    for (size_t i = 0; i < points->len; i++) {
        const double x = p[i].log_sigma + slope * p[i].log_lambda;
        values[i] = power != 0 ? exp(power * x) : x;
        total += p[i].weight;
        sum += p[i].weight * values[i];
    }
    *mean = sum / total;
    const double unit = power != 0 ? *mean : 1;
    for (size_t i = 0; i < points->len; i++)
        squares += p[i].weight * (values[i] - *mean) / unit * (values[i] - *mean) / unit;
    *sd = unit * sqrt(squares / total);
}

hb_scalar_summary hb_joint_marginal(const hb_joint *joint, const GArray *points, int which)
{
    const hb_precision_prior *prior = hb_hyperprior_of(joint->problem, which);
    const hb_extent extent = hb_precision_prior_extent(prior);
    const double slope = which == HB_DELTA, levels[] = {0.05, 0.5, 0.95};
    hb_scalar_summary marginal;
    double *quantiles[] = {&marginal.q05, &marginal.q50, &marginal.q95}, mean, sd;
    moments(points, slope, prior->power, &marginal.mean, &marginal.sd);
    moments(points, slope, 0, &mean, &sd);
    for (int i = 0; i < 3; i++) {
        const double level = prior->power > 0 ? levels[i] : 1 - levels[i];
        const double x = find_quantile((quantile_search){joint, slope, level}, mean, sd);
        *quantiles[i] = exp(prior->power * CLAMP(x, extent.lower, extent.upper));
    }
    return marginal;
}
