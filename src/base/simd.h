/* One source for several vector widths.
 *
 *     HB_VECTORISED static double total(size_t count, const double *x)
 *     {
 *         double sum = 0;
 *     #pragma omp simd reduction(+ : sum)
 *         for (size_t k = 0; k < count; k++)
 *             sum += log(x[k]);
 *         return sum;
 *     }
 *
 * compiles `total` for AVX-512, for AVX2 with FMA and for any x86-64; the loader picks one. Such a
 * loop may call sqrt, the functions declared below, and HB_INLINE functions. An OpenMP parallel
 * region belongs outside the function. The last bits of a result depend on the width and on an
 * element's place in its loop, so divide work into blocks that do not depend on the threads.
 *
 * This takes gcc 12 and glibc 2.22 on x86-64; elsewhere the same source is compiled once.
 * CPPFLAGS=-DHB_NO_AVX512 leaves out the widest version, so that AVX2 can be timed anywhere. */
#pragma once

#include <math.h>

#if defined(__x86_64__) && !defined(__clang__) && __GNUC__ >= 12 && __GLIBC__ == 2 && \
    __GLIBC_MINOR__ >= 22 && !defined(__SANITIZE_THREAD__)
#define HB_SEVERAL_WIDTHS

#ifdef HB_NO_AVX512
#define HB_VECTORISED __attribute__((target_clones("arch=x86-64-v3", "default")))
#else
#define HB_VECTORISED __attribute__((target_clones("arch=x86-64-v4", "arch=x86-64-v3", "default")))
#endif

/* glibc has vector versions of these, good to 4 ulp, but declares them only under -ffast-math.
 * A loop with both sin and cos of one angle needs -fno-builtin-sin, or it calls scalar sincos. */
#define HB_LIBMVEC __attribute__((simd("notinbranch"), const))
HB_LIBMVEC double log(double), exp(double), sin(double), cos(double);
HB_LIBMVEC float expf(float);
#if __GLIBC_MINOR__ >= 35
HB_LIBMVEC double log1p(double);
HB_LIBMVEC float erfcf(float), log1pf(float);
#endif

#else
#define HB_VECTORISED
#endif

#ifdef __clang__ /* It warns of each loop that stays scalar for want of those functions. */
#pragma clang diagnostic ignored "-Wpass-failed"
#endif

/* For functions called in a vector loop: gcc does not otherwise inline across instruction sets. */
#define HB_INLINE static inline __attribute__((always_inline))

/* Which version runs on this CPU: "AVX-512", "AVX2" or "baseline". */
const char *hb_vector_width(void);
