/* Kernels from text, for the tests in this folder. */
#pragma once

#include "config/load.h"
#include "setup/kernel.h"

/* A kernel with the config that it needs. */
typedef struct {
    hb_config *config;
    hb_kernel *kernel;
} specimen;

static inline void clear_specimen(specimen *s)
{
    hb_kernel_free(s->kernel);
    hb_config_free(s->config);
}

G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(specimen, clear_specimen)

/* `inside` is what stands between the braces of prior.kernel. */
static inline hb_config *kernel_config(const char *inside)
{
    g_autofree char *text = g_strdup_printf("prior.kernel = { %s };", inside);
    return load(text, NULL);
}

static inline specimen make_kernel(const char *inside, size_t dimension)
{
    hb_error err;
    specimen s = {kernel_config(inside), NULL};
    assert_ok(hb_kernel_new(s.config, "prior.kernel", dimension, false, &s.kernel, &err));
    return s;
}

#define ON_A_LINE(n, x) (&(hb_points){(n), 1, (const double *[]){(x)}, 0})

static inline double *gram_of(const hb_kernel *kernel, const hb_points *points)
{
    double *gram = g_new(double, points->count * points->count);
    hb_kernel_gram(kernel, points, gram);
    return gram;
}

static inline double value_at(const hb_kernel *kernel, size_t dimension, const double *x,
                              const double *y)
{
    const double *a[] = {x, x + 1, x + MIN(dimension, 2)}, *b[] = {y, y + 1, y + MIN(dimension, 2)};
    double value;
    hb_kernel_cross(kernel, &(hb_points){1, dimension, a, 0}, &(hb_points){1, dimension, b, 0},
                    &value);
    return value;
}
