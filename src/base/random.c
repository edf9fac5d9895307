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

/* The top 52 bits become the fraction of a number in [1, 2): AVX2 cannot convert 64-bit integers.
 */
HB_INLINE double to_uniform(uint64_t bits)
{
    return (word){.bits = bits >> 12 | 0x3ff0000000000000}.real - (1 - 0x1p-53);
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

enum { BATCH = 2 * HB_RNG_LANES };

/* Box and Muller (1958): for uniform u and v, sqrt(-2 log u) (cos 2 pi v, sin 2 pi v) is a pair of
 * independent normals. */
HB_VECTORISED static void fill_batches(uint64_t *restrict lanes, size_t batches,
                                       double *restrict out)
{
    for (; batches > 0; batches--, out += BATCH) {
#pragma omp simd
        for (size_t l = 0; l < HB_RNG_LANES; l++) {
            const double radius = sqrt(-2 * log(to_uniform(next_bits(lanes + l, HB_RNG_LANES))));
            const double angle = 2 * M_PI * to_uniform(next_bits(lanes + l, HB_RNG_LANES));
            out[l] = radius * cos(angle);
            out[HB_RNG_LANES + l] = radius * sin(angle);
        }
    }
}

void hb_rng_normals(hb_rng *rng, size_t count, double *out)
{
    fill_batches(rng->lanes, count / BATCH, out);
    const size_t rest = count % BATCH;
    if (rest > 0) {
        double last[BATCH];
        fill_batches(rng->lanes, 1, last);
        memcpy(out + count - rest, last, rest * sizeof *out);
    }
}
