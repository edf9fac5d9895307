#include <math.h>
#include <string.h>

#include "kernel/zoo.h"

const char *const hb_repair_names[HB_REPAIR_COUNT] = {"none", "clip", "flip", "shift"};

void hb_kernel_free(hb_kernel *kernel)
{
    if (!kernel)
        return;
    g_clear_pointer(&kernel->parts, g_ptr_array_unref);
    for (int i = 0; i < HB_KERNEL_NUMBERS; i++) {
        g_free(kernel->numbers[i].at);
        g_clear_pointer(&kernel->numbers[i].formulas, g_ptr_array_unref);
    }
    g_clear_pointer(&kernel->matern, g_atomic_rc_box_release);
    hb_formula_release(kernel->formula);
    g_free(kernel->theta);
    g_free(kernel);
}

hb_kernel_traits hb_kernel_traits_of(const hb_kernel *kernel)
{
    return kernel->traits;
}

hb_status hb_kernel_admits(const hb_kernel *kernel, const hb_points *points, hb_error *err)
{
    for (size_t i = 0; kernel->parts && i < kernel->parts->len; i++)
        HB_TRY(hb_kernel_admits(kernel->parts->pdata[i], points, err));
    return kernel->type && kernel->type->admits ? kernel->type->admits(kernel, points, err) : HB_OK;
}

static void evaluate(const hb_kernel *k, const hb_pairs *p, double *re, double *im);

static void combine(const hb_kernel *k, const hb_pairs *p, double *re, double *im)
{
    evaluate(k->parts->pdata[0], p, re, im);
    for (size_t part = 1; part < k->parts->len; part++) {
        double c[HB_PAIRS], s[HB_PAIRS];
        evaluate(k->parts->pdata[part], p, c, im ? s : NULL);
        if (!im) {
#pragma omp simd
            for (size_t i = 0; i < p->count; i++)
                re[i] = k->is_product ? re[i] * c[i] : re[i] + c[i];
            continue;
        }
        for (size_t i = 0; i < p->count; i++) {
            const double a = re[i], b = im[i];
            re[i] = k->is_product ? a * c[i] - b * s[i] : a + c[i];
            im[i] = k->is_product ? a * s[i] + b * c[i] : b + s[i];
        }
    }
}

static void apply_phase(const hb_kernel *k, const hb_pairs *p, double *re, double *im)
{
    memset(im, 0, p->count * sizeof *im);
    if (!k->type->phase)
        return;
    k->type->phase(k, p, im);
    for (size_t i = 0; i < p->count; i++) {
        const double modulus = re[i];
        re[i] = modulus * cos(im[i]);
        im[i] = modulus * sin(im[i]);
    }
}

static void scale(size_t count, double weight, double *values)
{
#pragma omp simd
    for (size_t i = 0; i < count; i++)
        values[i] *= weight;
}

/* `im` is NULL if the whole kernel is real. */
static void evaluate(const hb_kernel *k, const hb_pairs *p, double *re, double *im)
{
    if (k->parts) {
        combine(k, p, re, im);
    } else {
        k->type->value(k, p, re);
        if (im)
            apply_phase(k, p, re, im);
    }
    if (k->weight != 1)
        scale(p->count, k->weight, re);
    if (im)
        scale(p->count, k->weight, im);
}

void hb_kernel_pairs(const hb_kernel *k, const hb_pairs *pairs, double *out)
{
    double imaginary[HB_PAIRS];
    evaluate(k, pairs, out, k->traits.is_complex ? imaginary : NULL);
}

/* Runs of entries of the matrix [k(a_i, b_j)], down a column or along the diagonal. */
typedef struct {
    const hb_kernel *kernel;
    const hb_points *a, *b;
    bool imaginary;
    hb_pairs pairs;
    double *repeated; /* For each axis, HB_PAIRS copies of the coordinate of b_j. */
} walk;

static walk start_walk(const hb_kernel *kernel, const hb_points *a, const hb_points *b,
                       bool one_set)
{
    const size_t dimension = kernel->dimension;
    g_assert(a->dimension == dimension && b->dimension == dimension);
    return (walk){kernel, a, b,
                  .pairs = {.dimension = dimension,
                            .x = g_new(const double *, dimension),
                            .y = g_new(const double *, dimension),
                            .one_set = one_set},
                  .repeated = g_new(double, (dimension * HB_PAIRS))};
}

static void end_walk(walk *w)
{
    g_free(w->pairs.x);
    g_free(w->pairs.y);
    g_free(w->repeated);
}

G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(walk, end_walk)

/* Fills out[i] from i = `from` on, with entry (i, j) if step is 0, or (i, i) if it is 1. */
static void run(walk *w, size_t from, size_t j, size_t step, double *out)
{
    hb_pairs *p = &w->pairs;
    const size_t end = w->a->count;
    for (size_t d = 0; step == 0 && d < p->dimension; d++) {
        double *copies = w->repeated + d * HB_PAIRS;
        const double y = w->b->axes[d][j];
        const size_t count = MIN(end - from, HB_PAIRS);
#pragma omp simd
        for (size_t i = 0; i < count; i++)
            copies[i] = y;
    }
    for (size_t i = from; i < end; i += HB_PAIRS) {
        p->count = MIN(end - i, HB_PAIRS);
        p->row = w->a->first + i;
        p->column = w->b->first + (step ? i : j);
        p->step = step;
        for (size_t d = 0; d < p->dimension; d++) {
            p->x[d] = w->a->axes[d] + i;
            p->y[d] = step ? p->x[d] : w->repeated + d * HB_PAIRS;
        }
        double other[HB_PAIRS];
        if (w->imaginary)
            evaluate(w->kernel, p, other, out + i);
        else
            hb_kernel_pairs(w->kernel, p, out + i);
    }
}

/* Copies the triangle i > j to the other, times `sign`, in tiles that fit the cache. */
static void mirror(size_t n, double sign, double *out)
{
    enum { TILE = 32 };
    for (size_t left = 0; left < n; left += TILE)
        for (size_t i = left; i < n; i++)
            for (size_t j = left; j < MIN(left + TILE, i); j++)
                out[i * n + j] = sign * out[j * n + i];
}

static void gram(const hb_kernel *kernel, const hb_points *points, bool imaginary, double *out)
{
    g_auto(walk) w = start_walk(kernel, points, points, true);
    w.imaginary = imaginary;
    const bool whole = kernel->traits.asymmetric;
    for (size_t j = 0; j < points->count; j++)
        run(&w, whole ? 0 : j, j, 0, out + j * points->count);
    if (!whole)
        mirror(points->count, imaginary ? -1 : 1, out);
}

void hb_kernel_gram(const hb_kernel *kernel, const hb_points *points, double *out)
{
    gram(kernel, points, false, out);
}

void hb_kernel_gram_imaginary(const hb_kernel *kernel, const hb_points *points, double *out)
{
    gram(kernel, points, true, out);
}

void hb_kernel_cross(const hb_kernel *kernel, const hb_points *a, const hb_points *b, double *out)
{
    g_auto(walk) w = start_walk(kernel, a, b, false);
    for (size_t j = 0; j < b->count; j++)
        run(&w, 0, j, 0, out + j * a->count);
}

void hb_kernel_diagonal(const hb_kernel *kernel, const hb_points *points, double *out)
{
    g_auto(walk) w = start_walk(kernel, points, points, true);
    run(&w, 0, 0, 1, out);
}

hb_points hb_points_of(const hb_frame *sites, size_t first, size_t count, const double **axes)
{
    for (size_t d = 0; d < sites->count; d++)
        axes[d] = sites->columns[d].values + first;
    return (hb_points){.count = count, .dimension = sites->count, .axes = axes, .first = first};
}

hb_place hb_kernel_place(const hb_kernel *kernel)
{
    return kernel->place;
}
