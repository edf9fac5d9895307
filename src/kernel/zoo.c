/* Each function fills out[i] with k(x_i, y_i). Distances come from differences of coordinates, so
 * an offset costs no digits. */
#include "kernel/zoo.h"
#include <stdint.h>

#include "base/simd.h"

static const double FAR = 300;

#define EACH_PAIR(p) _Pragma("omp simd") for (size_t i = 0; i < (p)->count; i++)

/* x < limit ? value : 0. It works on the bits, because the compiler would turn a
 * comparison into a branch, or move it past the function that it guards. */
HB_INLINE double if_below(double x, double limit, double value)
{
    union {
        double real;
        uint64_t bits;
    } sign = {x - limit}, result = {value};
    result.bits &= 0 - (sign.bits >> 63);
    return result.real;
}

/* exp(-x), or 0 where that is under 1e-130: products of such numbers would be subnormal, and slow
 * down all the linear algebra that follows. */
HB_INLINE double decay(double x)
{
    return if_below(x, FAR, exp(-if_below(x, FAR, x)));
}

HB_INLINE double gap(const hb_pairs *p, size_t d, size_t i)
{
    return p->x[d][i] - p->y[d][i];
}

HB_INLINE void fill(const hb_pairs *p, double value, double *out)
{
    EACH_PAIR (p)
        out[i] = value;
}

/* rho^2: the squared distance in lengths, along the turned axes. */
HB_INLINE void squares(const hb_kernel *k, const hb_pairs *p, double *out)
{
    if (p->dimension == 2) {
        const double c = k->cosine, s = k->sine, a = 1 / k->length.at[0], b = 1 / k->length.at[1];
        EACH_PAIR (p) {
            const double along = (c * gap(p, 0, i) + s * gap(p, 1, i)) * a;
            const double across = (c * gap(p, 1, i) - s * gap(p, 0, i)) * b;
            out[i] = along * along + across * across;
        }
        return;
    }
    fill(p, 0, out);
    for (size_t d = 0; d < p->dimension; d++) {
        const double scale = 1 / k->length.at[d];
        EACH_PAIR (p)
            out[i] += (gap(p, d, i) * scale) * (gap(p, d, i) * scale);
    }
}

/* start + scale x . y */
HB_INLINE void dots(const hb_pairs *p, double start, double scale, double *out)
{
    fill(p, start, out);
    for (size_t d = 0; d < p->dimension; d++)
        EACH_PAIR (p)
            out[i] += scale * (p->x[d][i] * p->y[d][i]);
}

/* v . (x - y) */
HB_INLINE void projections(const hb_pairs *p, const double *v, double *out)
{
    fill(p, 0, out);
    for (size_t d = 0; d < p->dimension; d++)
        EACH_PAIR (p)
            out[i] += v[d] * gap(p, d, i);
}

HB_VECTORISED static void rbf(const hb_kernel *k, const hb_pairs *p, double *out)
{
    squares(k, p, out);
    EACH_PAIR (p)
        out[i] = decay(out[i] / 2);
}

HB_VECTORISED static void exponential(const hb_kernel *k, const hb_pairs *p, double *out)
{
    squares(k, p, out);
    EACH_PAIR (p)
        out[i] = decay(sqrt(out[i]));
}

static hb_status prepare_matern(hb_kernel *k, hb_error *err)
{
    const double nu = hb_kernel_number(k, 0);
    if (nu > HB_MOST_NU) {
        hb_reject(err, k->place, "%s.nu is %g, but it can be at most %d", k->key, nu, HB_MOST_NU);
        return hb_hint(err, "type = \"rbf\", which is the limit of a large nu");
    }
    if (k->matern && hb_matern_order(k->matern) != nu)
        g_clear_pointer(&k->matern, g_atomic_rc_box_release);
    if (!k->matern && nu != 0.5 && nu != 1.5 && nu != 2.5)
        k->matern = hb_matern_new(nu);
    return HB_OK;
}

/* With z = sqrt(2 nu) rho, the orders 1/2, 3/2 and 5/2 are (1 + z + z^2 / 3) e^-z cut short. */
HB_VECTORISED static void matern(const hb_kernel *k, const hb_pairs *p, double *out)
{
    const double nu = hb_kernel_number(k, 0), first = nu > 1, second = nu > 2 ? 1.0 / 3 : 0;
    squares(k, p, out);
    EACH_PAIR (p)
        out[i] = sqrt(2 * nu * out[i]);
    if (k->matern) {
        hb_matern_exponents(k->matern, p->count, out);
        EACH_PAIR (p)
            out[i] = decay(out[i]);
    } else {
        EACH_PAIR (p)
            out[i] = if_below(out[i], FAR, 1 + out[i] * (first + second * out[i])) * decay(out[i]);
    }
}

HB_VECTORISED static void rational_quadratic(const hb_kernel *k, const hb_pairs *p, double *out)
{
    const double alpha = hb_kernel_number(k, 0);
    squares(k, p, out);
    EACH_PAIR (p)
        out[i] = decay(alpha * log1p(out[i] / (2 * alpha)));
}

/* A product over the axes: a sine of the Euclidean distance would not be valid. */
HB_VECTORISED static void periodic(const hb_kernel *k, const hb_pairs *p, double *out)
{
    fill(p, 0, out);
    for (size_t d = 0; d < p->dimension; d++) {
        const double rate = G_PI / k->numbers[0].at[d], scale = 1 / k->length.at[d];
        EACH_PAIR (p) {
            const double sine = scale * sin(rate * gap(p, d, i));
            out[i] += 2 * sine * sine;
        }
    }
    EACH_PAIR (p)
        out[i] = decay(out[i]);
}

static hb_status prepare_wendland(hb_kernel *k, hb_error *err)
{
    const double q = hb_kernel_number(k, 0);
    if (q == 0 || q == 1 || q == 2)
        return HB_OK;
    return hb_reject(err, k->place, "%s.q is %g, but it must be 0, 1 or 2", k->key, q);
}

/* (1 - rho)^(j + q) times a polynomial of degree q, where j = floor(D / 2) + q + 1. */
HB_VECTORISED static void wendland(const hb_kernel *k, const hb_pairs *p, double *out)
{
    const int q = (int)hb_kernel_number(k, 0), j = (int)p->dimension / 2 + q + 1;
    const double first = q > 0 ? j + q : 0, second = q > 1 ? (j + 1) * (j + 3) / 3.0 : 0;
    double rho[HB_PAIRS];
    squares(k, p, rho);
    EACH_PAIR (p) {
        rho[i] = 1 + if_below(rho[i], 1, sqrt(rho[i]) - 1);
        out[i] = 1 + rho[i] * (first + second * rho[i]);
    }
    for (int power = 0; power < j + q; power++)
        EACH_PAIR (p)
            out[i] *= 1 - rho[i];
}

static hb_status prepare_mixture(hb_kernel *k, hb_error *err)
{
    const size_t wanted = k->numbers[0].count * k->dimension;
    for (int which = 1; which <= 2; which++)
        if (k->numbers[which].count != wanted)
            return hb_reject(
                err, k->place,
                "%s.%s has %zu numbers, but it needs %zu: one for each weight and axis", k->key,
                k->type->keys[which].name, k->numbers[which].count, wanted);
    return HB_OK;
}

/* The sum of w exp(-2 pi^2 v . tau^2) cos(2 pi mu . tau) (Wilson and Adams, 2013). */
HB_VECTORISED static void spectral_mixture(const hb_kernel *k, const hb_pairs *p, double *out)
{
    fill(p, 0, out);
    for (size_t q = 0; q < k->numbers[0].count; q++) {
        const double w = k->numbers[0].at[q], *v = k->numbers[2].at + q * p->dimension;
        double cycles[HB_PAIRS], spread[HB_PAIRS];
        projections(p, k->numbers[1].at + q * p->dimension, cycles);
        fill(p, 0, spread);
        for (size_t d = 0; d < p->dimension; d++)
            EACH_PAIR (p)
                spread[i] += v[d] * gap(p, d, i) * gap(p, d, i);
        EACH_PAIR (p)
            out[i] += w * decay(2 * G_PI * G_PI * spread[i]) * cos(2 * G_PI * cycles[i]);
    }
}

HB_VECTORISED static void constant(G_GNUC_UNUSED const hb_kernel *k, const hb_pairs *p, double *out)
{
    fill(p, 1, out);
}

HB_VECTORISED static void linear(const hb_kernel *k, const hb_pairs *p, double *out)
{
    dots(p, hb_kernel_number(k, 0), 1, out);
}

/* When the bridge returns to 0; for plain Brownian motion, never. */
static double end_of(const hb_kernel *k)
{
    return k->numbers[0].count ? hb_kernel_number(k, 0) : INFINITY;
}

static hb_status admits_brownian(const hb_kernel *k, const hb_points *points, hb_error *err)
{
    for (size_t d = 0; d < points->dimension; d++)
        for (size_t i = 0; i < points->count; i++) {
            const double x = points->axes[d][i];
            if (x >= 0 && x <= end_of(k))
                continue;
            hb_reject(err, k->place,
                      "%s is %s, which %s at %g, but a point has the coordinate %.9g", k->key,
                      k->type->name, x < 0 ? "starts" : "ends", x < 0 ? 0 : end_of(k), x);
            return hb_hint(err, x < 0 ? "shift the coordinates or the domain" : "a later `end`");
        }
    return HB_OK;
}

/* The product over the axes of min(x, y) - x y / T. */
HB_VECTORISED static void brownian(const hb_kernel *k, const hb_pairs *p, double *out)
{
    const double end = end_of(k);
    fill(p, 1, out);
    for (size_t d = 0; d < p->dimension; d++)
        EACH_PAIR (p)
            out[i] *= MIN(p->x[d][i], p->y[d][i]) * (1 - MAX(p->x[d][i], p->y[d][i]) / end);
}

/* The stationary chain on {0, 1} that leaves 0 at rate a and 1 at rate b. */
HB_VECTORISED static void markov(const hb_kernel *k, const hb_pairs *p, double *out)
{
    const double a = hb_kernel_number(k, 0), b = hb_kernel_number(k, 1), rate = a + b;
    EACH_PAIR (p)
        out[i] = a / rate * (b / rate) * decay(rate * fabs(gap(p, 0, i)));
}

static hb_status prepare_hawkes(hb_kernel *k, hb_error *err)
{
    const double alpha = hb_kernel_number(k, 1), beta = hb_kernel_number(k, 2);
    if (alpha < beta)
        return HB_OK;
    return hb_reject(err, k->place,
                     "%s.alpha is %g, but it must be below beta, %g, or the process explodes",
                     k->key, alpha, beta);
}

/* The covariance density is R delta(r) + A exp(-g r). Counts in bins of width h have its double
 * integral, where bins at a distance r overlap by h - r. Without bins, the delta is left out. */
static void hawkes(const hb_kernel *k, const hb_pairs *p, double *out)
{
    const double alpha = hb_kernel_number(k, 1), beta = hb_kernel_number(k, 2);
    const double g = beta - alpha, R = hb_kernel_number(k, 0) * beta / g;
    const double A = R * alpha * (2 * beta - alpha) / (2 * g), h = hb_kernel_number(k, 3);
    const double apart = h > 0 ? A * pow(expm1(-g * h) / g, 2) : A;
    for (size_t i = 0; i < p->count; i++) {
        const double r = fabs(gap(p, 0, i)), overlap = h - r;
        out[i] = overlap <= 0 ? apart * decay(-g * overlap)
                              : R * overlap + A / (g * g) *
                                                  (2 * g * overlap + expm1(-g * overlap) +
                                                   expm1(-g * (h + r)) - 2 * expm1(-g * r));
    }
}

static void white(G_GNUC_UNUSED const hb_kernel *k, const hb_pairs *p, double *out)
{
    for (size_t i = 0; i < p->count; i++)
        out[i] = p->one_set && p->row + i == p->column + i * p->step;
}

static void plane_wave(const hb_kernel *k, const hb_pairs *p, double *out)
{
    projections(p, k->numbers[0].at, out);
}

static void sigmoid(const hb_kernel *k, const hb_pairs *p, double *out)
{
    dots(p, hb_kernel_number(k, 1), hb_kernel_number(k, 0), out);
    for (size_t i = 0; i < p->count; i++)
        out[i] = tanh(out[i]);
}

#define KEY(word, within, otherwise, ...)                                              \
    {                                                                                  \
        .name = (word), .range = HB_KEY_##within, .fallback = (otherwise), __VA_ARGS__ \
    }
#define NEEDED NAN

const hb_kernel_type hb_zoo[] = {
    {"matern", matern, HB_DISTANCE, .keys = {KEY("nu", POSITIVE, 1.5, )},
     .prepare = prepare_matern},
    {"rbf", rbf, .length = HB_DISTANCE},
    {"exponential", exponential, .length = HB_DISTANCE},
    {"rational_quadratic", rational_quadratic, HB_DISTANCE, .keys = {KEY("alpha", POSITIVE, 1, )}},
    {"wendland", wendland, HB_DISTANCE, .keys = {KEY("q", ANY, 1, )}, .prepare = prepare_wendland},
    {"periodic", periodic, HB_RELATIVE_LENGTH,
     .keys = {KEY("period", POSITIVE, NEEDED, .shape = HB_KEY_PER_AXIS)}},
    {"spectral_mixture", spectral_mixture,
     .keys = {KEY("weights", NOT_NEGATIVE, 1, .shape = HB_KEY_LIST),
              KEY("means", ANY, NEEDED, .shape = HB_KEY_LIST),
              KEY("variances", NOT_NEGATIVE, NEEDED, .shape = HB_KEY_LIST)},
     .prepare = prepare_mixture},
    {"constant", .value = constant},
    {"linear", linear, .keys = {KEY("offset", NOT_NEGATIVE, 0, )}, .drifts = true},
    {"brownian", brownian, .admits = admits_brownian, .off_sphere = true, .drifts = true},
    {"brownian_bridge", brownian, .keys = {KEY("end", POSITIVE, 1, )}, .admits = admits_brownian,
     .off_sphere = true, .drifts = true},
    {"markov", markov, .keys = {KEY("a", POSITIVE, NEEDED, ), KEY("b", POSITIVE, NEEDED, )},
     .in_time = true},
    {"hawkes", hawkes,
     .keys = {KEY("mu", POSITIVE, NEEDED, ), KEY("alpha", NOT_NEGATIVE, NEEDED, ),
              KEY("beta", POSITIVE, NEEDED, ), KEY("bin", NOT_NEGATIVE, 0, )},
     .prepare = prepare_hawkes, .in_time = true},
    {"white", .value = white},
    {"complex_rbf", rbf, HB_DISTANCE, .keys = {KEY("omega", ANY, NEEDED, .shape = HB_KEY_PER_AXIS)},
     .phase = plane_wave},
    {"tanh", sigmoid, .keys = {KEY("a", ANY, 1, ), KEY("b", ANY, 0, )}, .indefinite = true,
     .drifts = true},
};

const size_t hb_zoo_count = G_N_ELEMENTS(hb_zoo);
