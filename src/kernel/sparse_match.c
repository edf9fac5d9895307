#include "kernel/sparse_match.h"

#include <math.h>

#include "kernel/zoo.h"

/* The heaviest part that decays with distance, or NULL. */
static const hb_kernel *main_part(const hb_kernel *k)
{
    if (!k->parts)
        return k->type->length == HB_DISTANCE ? k : NULL;
    const hb_kernel *best = NULL;
    for (size_t i = 0; i < k->parts->len; i++) {
        const hb_kernel *part = main_part(k->parts->pdata[i]);
        if (part && (!best || part->weight > best->weight))
            best = part;
    }
    return best;
}

/* The precision (2 nu / l^2 + A)^(nu + D / 2) has the Matern covariance, and is sparse if the power
 * is whole (Lindgren, Rue and Lindstrom, 2011). Smoother kernels take nu near 5/2, since higher
 * powers lose digits. Wendland's length is the end of its support: about 3.5 of Matern's. */
char *hb_kernel_sparse_match(const hb_kernel *kernel, size_t dimension)
{
    const hb_kernel *k = main_part(kernel);
    if (!k)
        return NULL;
    const char *name = k->type->name;
    double nu = g_str_equal(name, "exponential") ? 0.5 : 2.5, length = 1;
    if (g_str_equal(name, "matern"))
        nu = fmin(nu, hb_kernel_number(k, 0));
    if (g_str_equal(name, "wendland")) {
        nu = hb_kernel_number(k, 0) + 0.5;
        length /= 3.5;
    }
    for (size_t d = 0; d < k->length.count; d++)
        length *= pow(k->length.at[d], 1.0 / k->length.count);
    const double half = dimension / 2.0, power = fmax(ceil(nu + half - 0.5), floor(half) + 1);
    return g_strdup_printf("(%g / %.4g^2 + A)^%g", 2 * (power - half), length, power);
}
