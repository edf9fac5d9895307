#include "base/random.h"

#include <gsl/gsl_randist.h>
#include <string.h>

#include "base/simd.h"

/* SplitMix64 (Steele, Lea and Flood 2014): counts, and scrambles the count. */
static uint64_t split_mix(uint64_t *counter)
{
    uint64_t x = *counter += 0x9e3779b97f4a7c15;
    x = (x ^ x >> 30) * 0xbf58476d1ce4e5b9;
    x = (x ^ x >> 27) * 0x94d049bb133111eb;
    return x ^ x >> 31;
}

hb_rng hb_rng_stream(int64_t seed, hb_purpose purpose, uint64_t index)
{
    uint64_t key = seed;
    key = split_mix(&key) + purpose;
    key = split_mix(&key) + index;
    key = split_mix(&key);
    hb_rng rng;
    for (int i = 0; i < 4; i++)
        rng.single[i] = split_mix(&key);
    for (int i = 0; i < 4 * HB_RNG_LANES; i++)
        rng.lanes[i] = split_mix(&key);
    return rng;
}

HB_INLINE uint64_t rotated(uint64_t x, int places)
{
    return x << places | x >> (64 - places);
}

/* xoshiro256++ (Blackman and Vigna 2021), on four words of state that lie `stride` apart. */
HB_INLINE uint64_t next_bits(uint64_t *state, size_t stride)
{
    const uint64_t a = state[0], b = state[stride], c = state[2 * stride], d = state[3 * stride];
    state[0] = a ^ b ^ d;
    state[stride] = a ^ b ^ c;
    state[2 * stride] = a ^ c ^ b << 17;
    state[3 * stride] = rotated(b ^ d, 45);
    return rotated(a + d, 23) + a;
}

typedef union {
    uint64_t bits;
    double real;
} word;

HB_INLINE uint64_t as_bits(double real)
{
    return (word){.real = real}.bits;
}

HB_INLINE double as_double(uint64_t bits)
{
    return (word){.bits = bits}.real;
}

/* The top 52 bits become the fraction of a number in [1, 2), since AVX2 has no conversion from
 * 64-bit integers. */
HB_INLINE double to_uniform(uint64_t bits)
{
    return as_double(as_bits(1) | bits >> 12) - (1 - 0x1p-53);
}

static unsigned long next_integer(void *state)
{
    return next_bits(state, 1) >> 32;
}

static double next_uniform(void *state)
{
    return to_uniform(next_bits(state, 1));
}

static const gsl_rng_type gsl_adapter = {
    .name = "xoshiro256++", .max = UINT32_MAX, .get = next_integer, .get_double = next_uniform};

double hb_rng_uniform(hb_rng *rng)
{
    return next_uniform(rng->single);
}

double hb_rng_normal(hb_rng *rng)
{
    return gsl_ran_gaussian_ziggurat(&(gsl_rng){&gsl_adapter, rng->single}, 1);
}

double hb_rng_gamma(hb_rng *rng, double shape, double rate)
{
    return gsl_ran_gamma(&(gsl_rng){&gsl_adapter, rng->single}, shape, 1) / rate;
}

/* The next two functions halve the cost of a normal against calls to a vector library, which must
 * allow for any argument. Their loops unroll, and the coefficients become constants. */

/* For u = 2^e m with m within a factor sqrt(2) of 1, and f = (m - 1) / (m + 1),
 *     log u = e log 2 + 2 (f + f^3/3 + f^5/5 + ...), to full accuracy at degree 19. */
HB_INLINE double log_of_uniform(double u)
{
    const uint64_t biased_e = (as_bits(u) + as_bits(1) - as_bits(M_SQRT1_2)) >> 52;
    const double e = as_double(as_bits(0x1p52) | biased_e) - (0x1p52 + 1023);
    const double m = as_double(as_bits(u) + as_bits(1) - (biased_e << 52));
    const double f = (m - 1) / (m + 1);
    double series = 2.0 / 19;
#pragma GCC unroll 9
    for (int degree = 17; degree > 0; degree -= 2)
        series = 2.0 / degree + f * f * series;
    return e * M_LN2 + f * series;
}

typedef struct {
    double x, y;
} point;

/* A uniform point of the unit circle. The high bits give an angle within pi/4 of zero, where
 * Taylor's series reach full accuracy at degree 16; two low bits reflect it into any quarter. */
HB_INLINE point on_circle(uint64_t bits)
{
    const double angle = M_PI_2 * (to_uniform(bits) - 0.5), square = angle * angle;
    double factorial = 87178291200; /* 14! */
    double cosine = 1 / factorial - square * (1 / (15 * 16 * factorial));
    double sinc = 1 / (15 * factorial);
#pragma GCC unroll 7
    for (int degree = 14; degree > 0; degree -= 2) {
        factorial /= degree;
        sinc = 1 / factorial - square * sinc;
        factorial /= degree - 1;
        cosine = 1 / factorial - square * cosine;
    }
    const uint64_t x = as_bits(cosine) ^ bits << 63, y = as_bits(angle * sinc);
    /* Shifts spread the bit, as gcc 14 does not vectorise a mask that is made by negation. */
    const uint64_t swap = (x ^ y) & (uint64_t)((int64_t)(bits << 62) >> 63);
    return (point){as_double(x ^ swap), as_double(y ^ swap)};
}

enum { BATCH = 2 * HB_RNG_LANES };

/* Box and Muller (1958): a uniform direction times sqrt(-2 log u), for a uniform u, is a pair of
 * independent normals. */
HB_VECTORISED static void fill_batches(uint64_t *restrict lanes, size_t batches,
                                       double *restrict out)
{
    for (; batches > 0; batches--, out += BATCH) {
#pragma omp simd
        for (size_t l = 0; l < HB_RNG_LANES; l++) {
            const double u = to_uniform(next_bits(lanes + l, HB_RNG_LANES));
            const double radius = sqrt(-2 * log_of_uniform(u));
            const point direction = on_circle(next_bits(lanes + l, HB_RNG_LANES));
            out[l] = radius * direction.x;
            out[HB_RNG_LANES + l] = radius * direction.y;
        }
    }
}

HB_VECTORISED static void fill_uniforms(uint64_t *restrict lanes, size_t batches,
                                        double *restrict out)
{
    for (batches *= 2; batches > 0; batches--, out += HB_RNG_LANES)
#pragma omp simd
        for (size_t l = 0; l < HB_RNG_LANES; l++)
            out[l] = to_uniform(next_bits(lanes + l, HB_RNG_LANES));
}

static void fill(void (*batches)(uint64_t *, size_t, double *), hb_rng *rng, size_t count,
                 double *out)
{
    batches(rng->lanes, count / BATCH, out);
    const size_t rest = count % BATCH;
    if (rest > 0) {
        double last[BATCH];
        batches(rng->lanes, 1, last);
        memcpy(out + count - rest, last, rest * sizeof *out);
    }
}

void hb_rng_normals(hb_rng *rng, size_t count, double *out)
{
    fill(fill_batches, rng, count, out);
}

void hb_rng_uniforms(hb_rng *rng, size_t count, double *out)
{
    fill(fill_uniforms, rng, count, out);
}

HB_VECTORISED static void fill_gammas(hb_rng *rng, double shape, size_t count, double *out)
{
    if (shape == 1) {
        hb_rng_uniforms(rng, count, out);
#pragma omp simd
        for (size_t k = 0; k < count; k++)
            out[k] = -log_of_uniform(out[k]);
    } else if (shape == 0.5) {
        hb_rng_normals(rng, count, out);
#pragma omp simd
        for (size_t k = 0; k < count; k++)
            out[k] *= out[k] / 2;
    } else {
        for (size_t k = 0; k < count; k++)
            out[k] = hb_rng_gamma(rng, shape, 1);
    }
}

void hb_rng_gammas(hb_rng *rng, double shape, size_t count, double *out)
{
    fill_gammas(rng, shape, count, out);
}
