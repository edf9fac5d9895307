/* Random numbers in independent streams. One thread uses a stream at a time. */
#pragma once

#include <stddef.h>
#include <stdint.h>

enum { HB_RNG_LANES = 16 };

/* A stream is a plain value: a copy repeats the original's draws. It holds one generator for
 * single draws and one for each vector lane, so neither kind of draw disturbs the other. */
typedef struct {
    uint64_t single[4];
    uint64_t lanes[4 * HB_RNG_LANES]; /* Word w of lane l is at w * HB_RNG_LANES + l. */
} hb_rng;

typedef enum {
    HB_STREAM_TRUTH,
    HB_STREAM_NOISE,
    HB_STREAM_CHAIN,
    HB_STREAM_FIELD,
    HB_STREAM_PROBES,
    HB_STREAM_DESIGN,
    HB_STREAM_SCORES
} hb_purpose;

/* Streams that differ in any of the three arguments are independent. */
hb_rng hb_rng_stream(int64_t seed, hb_purpose purpose, uint64_t index);

/* An odd multiple of 2^-53 in (0, 1), so never 0 or 1. */
double hb_rng_uniform(hb_rng *rng);
/* A standard normal. */
double hb_rng_normal(hb_rng *rng);
/* Needs shape > 0 and rate > 0. At shapes under about 0.05 a draw can underflow to 0. */
double hb_rng_gamma(hb_rng *rng, double shape, double rate);

/* Fills out[0..count-1] with standard normals, whose tails reach 8.5. It makes 2 HB_RNG_LANES at
 * a time and drops those left over, so prefer few long calls to many short ones. */
void hb_rng_normals(hb_rng *rng, size_t count, double *out);
/* Likewise uniforms; and gammas of rate 1, which are as quick at the shapes 1/2 and 1. */
void hb_rng_uniforms(hb_rng *rng, size_t count, double *out);
void hb_rng_gammas(hb_rng *rng, double shape, size_t count, double *out);
