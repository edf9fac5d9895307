#include "base/simd.h"

const char *hb_vector_width(void)
{
#ifdef HB_SEVERAL_WIDTHS
#ifndef HB_NO_AVX512
    if (__builtin_cpu_supports("x86-64-v4"))
        return "AVX-512";
#endif
    if (__builtin_cpu_supports("x86-64-v3"))
        return "AVX2";
#endif
    return "baseline";
}
