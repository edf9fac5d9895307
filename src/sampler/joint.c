#include "sampler/joint.h"

#include <gsl/gsl_roots.h>
#include <math.h>

/* No log precision is larger in size, so that its exponential is finite. */
static const double farthest = 650;

typedef struct {
    const hb_surrogate *surrogate;
    hb_joint *joint;
    hb_joint_kind kind;
    hb_extent sigma, delta;
    double t, log_f; /* Of the slice under way. */
} tabulation;

static void slice_integrand(void *context, double a, double logs[HB_CHANNELS])
{
    const tabulation *work = context;
    const hb_problem *problem = work->joint->problem;
    logs[0] = (work->surrogate->freedom * a - exp(a + work->log_f)) / 2 +
              hb_precision_prior_log_shape(&problem->sigma, a) +
              hb_precision_prior_log_shape(&problem->delta, a + work->t);
    logs[1] = logs[0] + 2 * problem->sigma.power * a;
    logs[2] = logs[0] + 2 * problem->delta.power * (a + work->t);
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
    const double m = work->surrogate->freedom, t = work->t;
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

/* Laplace's approximation, from parabolas that close in on the mode. Returns whether the slice is
 * near enough to a normal density for that to be right to about a tenth. */
static bool approximate_slice(tabulation *work, double *mean, double log_masses[HB_CHANNELS])
{
    const hb_extent limits = limits_of_slice(work);
    double a = log(work->surrogate->freedom) - work->log_f,
           step = sqrt(2 / work->surrogate->freedom);
    for (int attempt = 0; attempt < 4 && limits.lower < limits.upper; attempt++) {
        double logs[3][HB_CHANNELS];
        for (int i = 0; i < 3; i++)
            slice_integrand(work, a + (i - 1) * step, logs[i]);
        const double variance = step * step / (2 * logs[1][0] - logs[0][0] - logs[2][0]);
        const double sd = sqrt(variance), shift = variance * (logs[2][0] - logs[0][0]) / (2 * step);
        *mean = a += shift;
        if (!(sd < 0.5 && fabs(shift) < 0.8 && a - 3 * sd > limits.lower &&
              a + 3 * sd < limits.upper))
            return false;
        if (fabs(shift) < sd && step < 2 * sd) {
            const double log_width = log(sd * sqrt(2 * G_PI));
            for (int c = 0; c < HB_CHANNELS; c++)
                log_masses[c] = logs[1][c] +
                                variance * pow((logs[2][c] - logs[0][c]) / step, 2) / 8 + log_width;
            return true;
        }
        step = sd;
    }
    return false;
}

static void joint_integrand(void *context, double t, double logs[HB_CHANNELS])
{
    tabulation *work = context;
    const hb_guess guess = hb_surrogate_guess(work->surrogate, t);
    const bool hopeful = work->kind == HB_JOINT_HOPEFUL;
    work->t = t;
    work->log_f = hopeful ? guess.log_f_low : guess.log_f;
    hb_slice slice = {0};
    if (!hopeful || !approximate_slice(work, &slice.mean, slice.law.log_masses)) {
        slice = (hb_slice){.law = tabulate_slice(work)};
        for (size_t i = 0; i < slice.law.count; i++)
            slice.mean += hb_law_weight(&slice.law, i, 0) * slice.law.knots[i].x;
    }
    slice.error = (guess.g_error + exp(slice.mean + work->log_f) * guess.log_f_error) / 2;
    g_array_append_val(work->joint->slices, slice);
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
    tabulation work = {surrogate,
                       &joint,
                       kind,
                       hb_precision_prior_extent(&problem->sigma),
                       hb_precision_prior_extent(&problem->delta),
                       .t = 0};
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

hb_marginal hb_joint_marginal(const hb_joint *joint, const GArray *points, int which)
{
    const hb_precision_prior *prior = hb_hyperprior_of(joint->problem, which);
    const hb_extent extent = hb_precision_prior_extent(prior);
    const double slope = which == HB_DELTA, levels[] = {0.05, 0.5, 0.95};
    hb_marginal marginal;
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
