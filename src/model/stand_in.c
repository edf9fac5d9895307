#include "model/stand_in.h"

#include <cblas.h>
#include <gsl/gsl_statistics_double.h>
#include <math.h>
#include <string.h>

#include "model/forward.h"
#include "model/predictor.h"

/* Gauss-Hermite, for the standard normal law. */
static const double nodes[] = {-2.856970013872806, -1.355626179974266, 0, 1.355626179974266,
                               2.856970013872806},
                    masses[] = {0.01125741132772069, 0.2220759220056126, 0.5333333333333333,
                                0.2220759220056126, 0.01125741132772069};

static void replace(double **array, const double *values, size_t count)
{
    if (values)
        memcpy(*array = *array ? *array : g_new(double, count), values, count * sizeof *values);
}

/* The data's log density about one point. */
typedef struct {
    hb_model *model;
    const double *theta;
    size_t count;
    hb_forward forward;
    double *variances;
    hb_observed observed;
    double *weights;
    double *response, *eta, *scores, *curvatures;
    double value;
} expansion;

static void expansion_clear(expansion *e)
{
    hb_forward_clear(&e->forward);
    hb_observed_clear(&e->observed);
    g_free(e->variances);
    g_free(e->weights);
    g_free(e->response);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(expansion, expansion_clear)

static hb_status begin(hb_model *model, const double *theta, expansion *e, hb_error *err)
{
    const size_t count = model->data.count;
    double *room = g_new0(double, 4 * count);
    *e = (expansion){model,
                     theta,
                     count,
                     .response = room,
                     .eta = room + count,
                     .scores = room + 2 * count,
                     .curvatures = room + 3 * count};
    if (hb_model_is_nonlinear(model))
        e->forward = hb_forward_of(model, &model->data);
    HB_TRY(hb_model_variances(model, theta, &e->variances, err));
    double typical[HB_MAX_THETA] = {1, 1};
    typical[MAX(model->likelihood.degrees.entry, HB_DELTA)] = model->likelihood.degrees.value;
    e->observed = hb_observed_at(&model->likelihood, &model->data, theta ? theta : typical,
                                 e->variances, NULL);
    return HB_OK;
}

static hb_status predict(expansion *e, const hb_working_point *at, hb_error *err)
{
    if (e->forward.model)
        HB_TRY(hb_forward_apply(&e->forward, e->theta, at->f, at->f_sds, e->response, err));
    for (size_t i = 0; i < e->count; i++)
        e->eta[i] = e->response[i] + at->effects[i];
    return HB_OK;
}

/* Fisher's information on eta; under a link that is not the distribution's own, no more than at a
 * mean that the datum could tell from its limit. */
static double information(const expansion *e, size_t i, double eta)
{
    const hb_observed *o = &e->observed;
    const hb_distribution *distribution = o->weights ? &hb_normal : o->likelihood->distribution;
    const hb_datum d = hb_observed_datum(o, i);
    double slope, t = hb_observed_t(o, i, eta, &slope);
    if (!o->shifts && distribution->scale != &hb_link_identity) {
        const double start = distribution->start(d);
        const double most = distribution->scale == &hb_link_logit ? fmax(start + 1, 0) : INFINITY;
        t = CLAMP(t, fmin(start - 1, most == INFINITY ? most : 0), most);
        hb_observed_t(o, i, hb_observed_eta(o, i, t), &slope);
    }
    return distribution->information(d, t) * slope * slope;
}

/* Student's weights at their means: (nu + 1) / (nu + the squared standard residual). */
static void weigh(expansion *e, const double *sds)
{
    hb_observed *o = &e->observed;
    const hb_model *model = e->model;
    if (model->likelihood.distribution != &hb_student)
        return;
    e->weights = e->weights ? e->weights : g_new(double, e->count);
    for (size_t i = 0; i < e->count; i++) {
        double slope;
        const double r = o->data.y[i] - hb_observed_t(o, i, e->eta[i], &slope),
                     k = e->theta[HB_SIGMA] / (e->variances ? e->variances[i] : 1);
        e->weights[i] = (o->data.degrees + 1) /
                        (o->data.degrees + k * (r * r + (sds ? pow(slope * sds[i], 2) : 0)));
        if (model->data.censoring && model->data.censoring[i])
            e->weights[i] = 1;
    }
    hb_observed_clear(o);
    *o = hb_observed_at(&model->likelihood, &model->data, e->theta, e->variances, e->weights);
}

/* Under the distribution's own link the log density is concave, and is averaged over eta's law:
 * the curvature is then -E[score z] / sd, by Stein's lemma. Under another it is Fisher's. */
static void expand(expansion *e, const double *given_sds)
{
    const hb_observed *o = &e->observed;
    const size_t count = e->count;
    g_autofree double *values = g_new0(double, 4 * count);
    double *scores = values + count, *at = scores + count, *sds = at + count;
    for (size_t i = 0; i < count; i++)
        sds[i] = e->curvatures[i] = information(e, i, e->eta[i]);
    if (!o->shifts) {
        e->value = hb_observed_log_density(o, e->eta, values, e->scores);
        return;
    }
    g_autofree double *least = g_new(double, count);
    const bool linear = o->likelihood->link == &hb_link_identity;
    for (size_t i = 0; i < count; i++) {
        least[i] = 1e-4 * e->curvatures[i] + (linear ? 0 : 1e-10);
        sds[i] = fmax(fmin(0.02 / sqrt(sds[i]), linear ? INFINITY : 0.02),
                      given_sds ? fmin(given_sds[i], linear ? INFINITY : 3) : 0);
        e->scores[i] = e->curvatures[i] = 0;
    }
    e->value = 0;
    for (size_t k = 0; k < G_N_ELEMENTS(nodes); k++) {
        for (size_t i = 0; i < count; i++)
            at[i] = e->eta[i] + nodes[k] * sds[i];
        e->value += masses[k] * hb_observed_log_density(o, at, values, scores);
        for (size_t i = 0; i < count; i++) {
            e->scores[i] += masses[k] * scores[i];
            e->curvatures[i] -= masses[k] * scores[i] * nodes[k] / sds[i];
        }
    }
    for (size_t i = 0; i < count; i++)
        e->curvatures[i] = fmax(e->curvatures[i], least[i]);
}

/* The share of a working value's variance that no precision lessens: what comes of counting, or of
 * knowing only a limit. */
static double *fixed_shares(const expansion *e)
{
    const hb_distribution *distribution = e->model->likelihood.distribution;
    const double *censoring = e->model->data.censoring;
    if (!distribution->dispersed || !(distribution->whole || censoring))
        return NULL;
    double *shares = g_new0(double, e->count);
    for (size_t i = 0; i < e->count; i++) {
        hb_datum d = hb_observed_datum(&e->observed, i), exact = d;
        const double t = hb_observed_t(&e->observed, i, e->eta[i], &(double){0});
        exact.precision = INFINITY;
        if (distribution->whole)
            shares[i] = distribution->information(d, t) / distribution->information(exact, t);
        if (censoring && censoring[i])
            shares[i] =
                1 - (1 - shares[i]) * fmin(e->curvatures[i] / information(e, i, e->eta[i]), 1);
    }
    return shares;
}

/* Makes the expansion the stand-in, whose point it must be at. */
static hb_status adopt(expansion *e, const double *values, hb_error *err)
{
    hb_model *model = e->model;
    hb_stand_in *s = &model->stand_in;
    const bool normal = hb_likelihood_is_gaussian(&model->likelihood, &model->data);
    replace(&s->values, normal && model->data.values ? model->data.values : values, e->count);
    s->sigma = e->theta ? e->theta[HB_SIGMA] : 1;
    s->version++;
    replace(&s->sds, normal ? NULL : values, e->count);
    for (size_t i = 0; !normal && i < e->count; i++)
        s->sds[i] = sqrt(s->sigma / (e->curvatures[i] * (e->variances ? e->variances[i] : 1)));
    replace(&s->weights, e->weights, e->count);
    g_free(s->shares);
    s->shares = fixed_shares(e);
    if (e->forward.model) {
        g_clear_pointer(&s->J, hb_operator_release);
        HB_TRY(hb_forward_jacobian(&e->forward, &s->J, err));
        replace(&s->intercept, e->response, e->count);
        hb_operator_apply(s->J, false, 1, s->point.f, s->intercept);
        for (size_t i = 0; i < e->count; i++)
            s->intercept[i] = e->response[i] - s->intercept[i];
    }
    return hb_model_renew_typical(model, err);
}

/* Each datum's own estimate of eta. Under Student's noise, none is far from the middle half. */
static void estimate_each(const expansion *e, double *eta)
{
    const hb_observed *o = &e->observed;
    g_autofree double *sorted = g_new(double, e->count);
    size_t finite = 0;
    for (size_t i = 0; i < e->count; i++) {
        eta[i] = !o->data.y
                     ? 0
                     : hb_observed_eta(o, i,
                                       o->likelihood->distribution->start(hb_observed_datum(o, i)));
        sorted[finite] = eta[i];
        finite += isfinite(eta[i]) && fabs(hb_observed_t(o, i, eta[i], &(double){0})) < INFINITY;
    }
    const double low = finite ? gsl_stats_select(sorted, 1, finite, finite / 4) : 0,
                 high = finite ? gsl_stats_select(sorted, 1, finite, finite * 3 / 4) : 0;
    const double reach =
        o->likelihood->distribution == &hb_student && high > low ? 3 * (high - low) : INFINITY;
    for (size_t i = 0; i < e->count; i++)
        eta[i] = isfinite(eta[i]) ? CLAMP(eta[i], low - reach, high + reach) : low;
}

/* The squared misses of the response to the prior's mean plus a constant. */
static hb_status miss_of_level(expansion *e, const double *mean, double level, const double *eta,
                               double *squares, hb_error *err)
{
    hb_working_point *point = &e->model->stand_in.point;
    for (size_t j = 0; j < e->forward.size; j++)
        point->f[j] = mean[j] + level;
    const hb_status status = predict(e, point, err);
    *squares = status == HB_OK ? 0 : INFINITY;
    for (size_t i = 0; status == HB_OK && i < e->count; i++)
        *squares += pow(eta[i] - e->eta[i], 2);
    return status == HB_BAD_INPUT ? HB_OK : status;
}

/* Gauss-Newton in that constant. It leaves the expansion there, and the slope of the response. */
static hb_status find_level(expansion *e, const double *eta, double *slope, hb_error *err)
{
    const hb_model *model = e->model;
    hb_stand_in *s = &e->model->stand_in;
    const hb_frame *places = hb_model_inner_places(model, &model->data);
    g_autofree double *mean = NULL, *ahead = g_new(double, e->count);
    HB_TRY(hb_given_field(&model->prior.mean, &(hb_context){.domain = model->domain}, places, &mean,
                          err));
    s->point.f = g_new(double, e->forward.size);
    double squares, level = 0, tried;
    HB_TRY(miss_of_level(e, mean, level, eta, &squares, err));
    if (squares == INFINITY)
        HB_TRY(miss_of_level(e, mean, level = 1, eta, &squares, err));
    for (int round = 0; round < 30 && squares < INFINITY; round++) {
        const double h = 1e-4 * (1 + fabs(level)), before = squares;
        HB_TRY(miss_of_level(e, mean, level + h, eta, &tried, err));
        memcpy(ahead, e->eta, e->count * sizeof *ahead);
        HB_TRY(miss_of_level(e, mean, level, eta, &squares, err));
        cblas_daxpy(e->count, -1, e->eta, 1, ahead, 1);
        const double norm = cblas_dnrm2(e->count, ahead, 1);
        *slope = norm / h / sqrt(e->count);
        double step =
            h *
            (cblas_ddot(e->count, ahead, 1, eta, 1) - cblas_ddot(e->count, ahead, 1, e->eta, 1)) /
            (norm * norm);
        if (!model->data.values || !isfinite(step) ||
            (model->prior.nonnegative && level + step < 0))
            break;
        for (int halvings = 0; halvings < 30 && squares == before; halvings++, step /= 2) {
            HB_TRY(miss_of_level(e, mean, level + step, eta, &tried, err));
            level += tried < squares ? step : 0;
            squares = fmin(squares, tried);
        }
        if (squares > 0.999 * before)
            break;
    }
    s->levels[0] = level;
    HB_TRY(miss_of_level(e, mean, level, eta, &squares, err));
    return squares < INFINITY ? HB_OK : err->status;
}

hb_status hb_stand_in_start(hb_model *model, hb_error *err)
{
    hb_stand_in *s = &model->stand_in;
    hb_stand_in_clear(s);
    g_auto(expansion) e = {0};
    HB_TRY(begin(model, NULL, &e, err));
    g_autofree double *eta = g_new0(double, e.count);
    estimate_each(&e, eta);
    const double mean = gsl_stats_mean(eta, 1, e.count),
                 sd = gsl_stats_sd_with_fixed_mean(eta, 1, e.count, mean);
    s->units[1] = model->likelihood.link != &hb_link_identity ? fmax(sd, 1)
                  : sd > 0                                    ? sd
                                                              : fmax(fabs(mean), 1);
    s->point.effects = g_new0(double, e.count);
    if (e.forward.model) {
        double slope = 0;
        HB_TRY(find_level(&e, eta, &slope, err));
        s->units[0] = slope > 0 ? s->units[1] / slope : 1;
        s->units[1] = hypot(s->units[1], mean);
    } else {
        s->levels[1] = mean;
        replace(&s->point.effects, eta, e.count);
    }
    replace(&e.eta, eta, e.count);
    for (size_t i = 0; i < e.count; i++)
        e.curvatures[i] = model->data.values ? information(&e, i, eta[i]) : 1;
    return adopt(&e, eta, err);
}

static void blend(size_t count, const double *from, const double *to, double share, double *out)
{
    for (size_t i = 0; from && i < count; i++)
        out[i] = from[i] + share * (to[i] - from[i]);
}

/* A step s rises by at least s^T W s / 2 in the stand-in, of which it may lose a half. */
hb_status hb_stand_in_advance(hb_model *model, const double *theta, const hb_working_point *to,
                              double *distance, hb_error *err)
{
    hb_stand_in *s = &model->stand_in;
    hb_working_point *point = &s->point;
    g_auto(expansion) e = {0};
    HB_TRY(begin(model, theta, &e, err));
    const size_t count = e.count, size = e.forward.size;
    replace(&point->f_sds, to->f_sds, size);
    replace(&point->eta_sds, to->eta_sds, count);
    g_autofree double *f = g_memdup2(point->f, size * sizeof *f), *step = g_new0(double, count),
                      *effects = g_memdup2(point->effects, count * sizeof *effects);
    HB_TRY(predict(&e, point, err));
    weigh(&e, point->eta_sds);
    expand(&e, point->eta_sds);
    if (f) {
        g_autofree double *change = g_memdup2(to->f, size * sizeof *change);
        cblas_daxpy(size, -1, f, 1, change, 1);
        hb_operator_apply(s->J, false, 1, change, step);
    }
    double slope = *distance = 0;
    for (size_t i = 0; i < count; i++) {
        step[i] += to->effects[i] - effects[i];
        slope += e.scores[i] * step[i];
        *distance += e.curvatures[i] * step[i] * step[i];
    }
    const double before = e.value;
    for (int halvings = 0; halvings <= 20; halvings++) {
        const double share = halvings < 20 ? ldexp(1, -halvings) : 0;
        blend(size, f, to->f, share, point->f);
        blend(count, effects, to->effects, share, point->effects);
        const hb_status status = predict(&e, point, err);
        if (status == HB_BAD_INPUT)
            continue;
        HB_TRY(status);
        expand(&e, point->eta_sds);
        if (e.value > -INFINITY &&
            !(e.value < before + share * (slope - (share / 2 + 0.25) * *distance) - 0.5))
            break;
    }
    if (e.weights) {
        weigh(&e, point->eta_sds);
        expand(&e, point->eta_sds);
    }
    for (size_t i = 0; i < count; i++) {
        step[i] = e.eta[i] + e.scores[i] / e.curvatures[i];
        if (!isfinite(step[i])) { /* The point is one that this datum rules out. */
            step[i] = s->values[i];
            e.curvatures[i] = information(&e, i, step[i]);
        }
    }
    return adopt(&e, step, err);
}

double *hb_stand_in_gains(const hb_model *model, double sigma, const double *weights)
{
    const hb_stand_in *s = &model->stand_in;
    if (!s->shares && !weights)
        return NULL;
    double *gains = g_new(double, model->data.count);
    for (size_t i = 0; i < model->data.count; i++)
        gains[i] = (weights ? weights[i] / s->weights[i] : 1) /
                   (1 + (s->shares ? s->shares[i] * (sigma / s->sigma - 1) : 0));
    return gains;
}
