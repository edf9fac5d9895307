#include "sampler/lattice.h"

#include <gsl/gsl_cdf.h>
#include <math.h>

enum { EVIDENCE_STENCIL = 7, QUANTILE_STENCIL = 5, TRUSTED_STENCIL = 4 };

/* The tables of quantiles run this many standard scores either way. */
static const double reach = 4.8;

void hb_lattice_free(hb_lattice *lattice)
{
    for (size_t i = 0; i < lattice->count[0]; i++)
        for (size_t j = 0; j < lattice->count[1]; j++)
            g_free(lattice->nodes[i][j]);
    g_free(lattice);
}

size_t hb_lattice_gap(const hb_lattice *lattice, int axis, double z)
{
    size_t gap = 0;
    while (gap < lattice->count[axis] && lattice->z[axis][gap] <= z)
        gap++;
    return gap;
}

void hb_lattice_insert(hb_lattice *lattice, int axis, double z)
{
    const size_t at = hb_lattice_gap(lattice, axis, z);
    for (size_t k = lattice->count[axis]++ + 1; k-- > at;) {
        lattice->z[axis][k] = k == at ? z : lattice->z[axis][k - 1];
        for (size_t other = 0; other < HB_LATTICE_SIDE; other++) {
            if (axis == 0)
                lattice->nodes[k][other] = k == at ? NULL : lattice->nodes[k - 1][other];
            else
                lattice->nodes[other][k] = k == at ? NULL : lattice->nodes[other][k - 1];
        }
    }
}

static double level(size_t k, size_t count)
{
    return gsl_cdf_ugaussian_P(reach * (2.0 * k / (count - 1) - 1));
}

/* Bilinear in the two standard scores. */
static double look_up(const hb_lattice_node *node, double first, double second, int which)
{
    const double u = (CLAMP(first / reach, -1, 0.999999) + 1) / 2 * (HB_FIRST_SCORES - 1);
    const double v = (CLAMP(second / reach, -1, 0.999999) + 1) / 2 * (HB_SECOND_SCORES - 1);
    const int i = (int)u, j = (int)v;
    double along[2];
    for (int k = 0; k < 2; k++) {
        const double low = node->quantiles[i + k][j][which],
                     high = node->quantiles[i + k][j + 1][which];
        along[k] = low + (v - j) * (high - low);
    }
    return along[0] + (u - i) * (along[1] - along[0]);
}

void hb_lattice_record(hb_lattice_node *node, const hb_joint *joint)
{
    double seconds[HB_SECOND_SCORES];
    for (size_t j = 0; j < HB_SECOND_SCORES; j++)
        seconds[j] = level(j, HB_SECOND_SCORES);
    for (size_t i = 0; i < HB_FIRST_SCORES; i++) {
        const double first = level(i, HB_FIRST_SCORES);
        for (size_t j = 0; j < HB_SECOND_SCORES; j++)
            hb_joint_draw(joint, first, seconds[j], node->quantiles[i][j]);
    }
    for (int which = 0; which < HB_PRECISIONS; which++)
        node->spread[which] = hypot(look_up(node, 1, 0, which) - look_up(node, -1, 0, which),
                                    look_up(node, 0, 1, which) - look_up(node, 0, -1, which)) /
                              2;
}

/* Neighbouring nodes of one axis, and their Lagrange weights at a point. */
typedef struct {
    size_t first, size;
    double weights[EVIDENCE_STENCIL];
} stencil;

/* From two nodes up, the choice depends only on the gap, so that interpolants are continuous. */
static stencil stencil_at(const hb_lattice *lattice, int axis, double z, size_t size)
{
    const double *nodes = lattice->z[axis];
    const size_t count = lattice->count[axis];
    if (count == 1)
        return (stencil){0, 1, {1}};
    const size_t gap = CLAMP(hb_lattice_gap(lattice, axis, z), 1, count - 1);
    const double middle = size > 1 ? (nodes[gap - 1] + nodes[gap]) / 2 : z;
    stencil s = {.first = gap};
    for (; s.size < MIN(size, count); s.size++) {
        const size_t end = s.first + s.size;
        s.first -=
            s.first > 0 && (end == count || middle - nodes[s.first - 1] <= nodes[end] - middle);
    }
    nodes += s.first;
    for (size_t i = 0; i < s.size; i++) {
        double above = 1, below = 1;
        for (size_t j = 0; j < s.size; j++) {
            above *= i == j ? 1 : z - nodes[j];
            below *= i == j ? 1 : nodes[i] - nodes[j];
        }
        s.weights[i] = above / below;
    }
    return s;
}

static bool all_valid(const hb_lattice *lattice, const stencil *s)
{
    for (size_t i = 0; i < s[0].size; i++)
        for (size_t j = 0; j < s[1].size; j++)
            if (lattice->nodes[s[0].first + i][s[1].first + j]->log_evidence == -INFINITY)
                return false;
    return true;
}

/* The largest stencils, up to `size`, that hold only valid nodes; returns their size, or 0. */
static size_t valid_stencils(const hb_lattice *lattice, const double *z, size_t size, stencil *s)
{
    for (; size > 0; size--) {
        for (int axis = 0; axis < HB_LATTICE_AXES; axis++)
            s[axis] = stencil_at(lattice, axis, z[axis], size);
        if (all_valid(lattice, s))
            break;
    }
    return size;
}

/* What is interpolated: the log evidence, or one precision at two standard scores. */
typedef struct {
    int which; /* Negative for the log evidence. */
    double first, second;
} quantity;

static double combine(const hb_lattice *lattice, const stencil *s, quantity q)
{
    double sum = 0;
    for (size_t i = 0; i < s[0].size; i++) {
        for (size_t j = 0; j < s[1].size; j++) {
            const hb_lattice_node *node = lattice->nodes[s[0].first + i][s[1].first + j];
            sum += s[0].weights[i] * s[1].weights[j] *
                   (q.which < 0 ? node->log_evidence : look_up(node, q.first, q.second, q.which));
        }
    }
    return sum;
}

/* How far the interpolant moves when one axis gives up its farthest node. */
static double shift(const hb_lattice *lattice, const double *z, const stencil *s, int axis,
                    quantity q, double value)
{
    if (s[axis].size == 1)
        return 0;
    stencil fewer[] = {s[0], s[1]};
    fewer[axis] = stencil_at(lattice, axis, z[axis], s[axis].size - 1);
    return fabs(combine(lattice, fewer, q) - value);
}

hb_interpolated hb_lattice_log_evidence(const hb_lattice *lattice, const double *z)
{
    stencil s[HB_LATTICE_AXES];
    const size_t size = valid_stencils(lattice, z, EVIDENCE_STENCIL, s);
    if (size == 0)
        return (hb_interpolated){.value = -INFINITY, .blocked = true};
    const quantity q = {.which = -1};
    hb_interpolated result = {combine(lattice, s, q), .blocked = size < EVIDENCE_STENCIL};
    for (int axis = 0; axis < HB_LATTICE_AXES; axis++) {
        const bool sparse =
            lattice->count[axis] > 1 && (size == 1 || lattice->count[axis] < TRUSTED_STENCIL);
        result.errors[axis] = shift(lattice, z, s, axis, q, result.value) + sparse;
    }
    return result;
}

void hb_lattice_draw_errors(const hb_lattice *lattice, const double *z, double *errors)
{
    static const double scores[] = {-1.3, -0.4, 0.4, 1.3};
    stencil s[HB_LATTICE_AXES];
    errors[0] = errors[1] = 0;
    if (valid_stencils(lattice, z, QUANTILE_STENCIL, s) == 0)
        return;
    const hb_lattice_node *middle =
        lattice->nodes[s[0].first + s[0].size / 2][s[1].first + s[1].size / 2];
    for (int which = 0; which < HB_PRECISIONS; which++) {
        for (size_t k = 0; k < G_N_ELEMENTS(scores) && middle->spread[which] > 1e-9; k++) {
            const quantity q = {which, scores[k], 0};
            const double value = combine(lattice, s, q);
            for (int axis = 0; axis < HB_LATTICE_AXES; axis++)
                errors[axis] += shift(lattice, z, s, axis, q, value) / middle->spread[which] / 8;
        }
    }
}

void hb_lattice_draw(const hb_lattice *lattice, const double *z, double first, double second,
                     double x[HB_PRECISIONS])
{
    stencil s[HB_LATTICE_AXES];
    const bool valid = valid_stencils(lattice, z, QUANTILE_STENCIL, s) > 0;
    quantity q = {0, gsl_cdf_ugaussian_Pinv(first), gsl_cdf_ugaussian_Pinv(second)};
    for (; q.which < HB_PRECISIONS; q.which++)
        x[q.which] = valid ? combine(lattice, s, q) : NAN;
}
