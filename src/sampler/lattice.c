#include "sampler/lattice.h"

#include <gsl/gsl_cdf.h>
#include <gsl/gsl_interp.h>
#include <math.h>

enum { EVIDENCE_STENCIL = 7, QUANTILE_STENCIL = 5, TRUSTED_STENCIL = 4 };

/* The tables of quantiles run this many standard scores either way. */
static const double reach = 4.8;

void hb_lattice_free(hb_lattice *lattice)
{
    for (size_t k = 0; k < lattice->count[0] * lattice->count[1]; k++)
        g_free(lattice->nodes[k]);
    g_free(lattice->nodes);
    g_free(lattice);
}

size_t hb_lattice_gap(const hb_lattice *lattice, int axis, double z)
{
    const double *lines = lattice->z[axis];
    const size_t count = lattice->count[axis];
    if (count == 0 || z < lines[0])
        return 0;
    return z >= lines[count - 1] ? count : gsl_interp_bsearch(lines, z, 0, count - 1) + 1;
}

void hb_lattice_insert(hb_lattice *lattice, int axis, double z)
{
    const size_t at = hb_lattice_gap(lattice, axis, z), width = lattice->count[1],
                 nodes = lattice->count[0] * width;
    for (size_t k = lattice->count[axis]++ + 1; k-- > at;) {
        lattice->z[axis][k] = k == at ? z : lattice->z[axis][k - 1];
        lattice->skipped[axis][k + 1] = lattice->skipped[axis][k];
    }
    g_autofree hb_lattice_node **old = lattice->nodes;
    lattice->nodes = g_new0(hb_lattice_node *, lattice->count[0] * lattice->count[1]);
    for (size_t k = 0; k < nodes; k++) {
        size_t index[] = {k / width, k % width};
        index[axis] += index[axis] >= at;
        lattice->nodes[index[0] * lattice->count[1] + index[1]] = old[k];
    }
}

size_t hb_lattice_serving_gap(const hb_lattice *lattice, int axis, double z)
{
    const size_t gap = CLAMP(hb_lattice_gap(lattice, axis, z), 1, MAX(lattice->count[axis], 2) - 1);
    return gap - (lattice->skipped[axis][gap] && gap > 1 && z == lattice->z[axis][gap - 1]);
}

static double score(size_t k, size_t count)
{
    return reach * (2.0 * k / (count - 1) - 1);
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

/* The trapezoid rule in the two standard scores. */
static void record_moments(hb_lattice_node *node, int which, double power)
{
    double across[HB_SECOND_SCORES], mass = 0, sum = 0, squares = 0;
    for (size_t j = 0; j < HB_SECOND_SCORES; j++)
        across[j] = exp(-pow(score(j, HB_SECOND_SCORES), 2) / 2);
    const double centre = look_up(node, 0, 0, which);
    for (size_t i = 0; i < HB_FIRST_SCORES; i++) {
        const double along = exp(-pow(score(i, HB_FIRST_SCORES), 2) / 2);
        for (size_t j = 0; j < HB_SECOND_SCORES; j++) {
            const double excess = exp(power * (node->quantiles[i][j][which] - centre)) - 1;
            mass += along * across[j];
            sum += along * across[j] * excess;
            squares += along * across[j] * excess * excess;
        }
    }
    node->log_moments[which][power < 0][0] = power * centre + log1p(sum / mass);
    node->log_moments[which][power < 0][1] =
        power * centre + log(fmax(squares / mass - pow(sum / mass, 2), 1e-30)) / 2;
}

void hb_lattice_record(hb_lattice_node *node, const hb_joint *joint)
{
    double seconds[HB_SECOND_SCORES];
    for (size_t j = 0; j < HB_SECOND_SCORES; j++)
        seconds[j] = gsl_cdf_ugaussian_P(score(j, HB_SECOND_SCORES));
    for (size_t i = 0; i < HB_FIRST_SCORES; i++) {
        const double first = gsl_cdf_ugaussian_P(score(i, HB_FIRST_SCORES));
        for (size_t j = 0; j < HB_SECOND_SCORES; j++)
            hb_joint_draw(joint, first, seconds[j], node->quantiles[i][j]);
    }
    for (int which = 0; which < HB_PRECISIONS; which++) {
        const hb_precision_prior *prior = hb_hyperprior_of(joint->problem, which);
        record_moments(node, which, prior->power);
        for (const hb_tie *tie = prior->ties; tie < prior->ties + prior->tie_count; tie++)
            if (tie->parameter->power != prior->power)
                record_moments(node, which, tie->parameter->power);
        node->spread[which] = hypot(look_up(node, 1, 0, which) - look_up(node, -1, 0, which),
                                    look_up(node, 0, 1, which) - look_up(node, 0, -1, which)) /
                              2;
    }
}

/* Some nodes of one axis, the nearest first, and their Lagrange weights at a point. */
typedef struct {
    size_t size, nodes[EVIDENCE_STENCIL];
    double weights[EVIDENCE_STENCIL];
} stencil;

static void find_weights(stencil *s, const double *lines, double z)
{
    for (size_t i = 0; i < s->size; i++) {
        double above = 1, below = 1;
        for (size_t j = 0; j < s->size; j++) {
            above *= i == j ? 1 : z - lines[s->nodes[j]];
            below *= i == j ? 1 : lines[s->nodes[i]] - lines[s->nodes[j]];
        }
        s->weights[i] = above / below;
    }
}

/* The first line on one side that is at least `apart` from line `from`; past the end if none is. */
static size_t next_apart(const hb_lattice *lattice, int axis, size_t from, int side, double apart)
{
    const double *lines = lattice->z[axis];
    size_t next = from + side;
    for (; next < lattice->count[axis]; next += side) {
        if (lattice->skipped[axis][next + (side < 0)])
            return lattice->count[axis];
        if (fabs(lines[next] - lines[from]) >= apart)
            break;
    }
    return next;
}

/* From two nodes up, the choice depends only on the gap, so that interpolants are continuous. It
 * skips nodes that are much closer together than the gap is wide: a polynomial through such a
 * cluster swings wildly across the gap. */
static stencil stencil_at(const hb_lattice *lattice, int axis, double z, size_t size)
{
    const double *lines = lattice->z[axis];
    const size_t count = lattice->count[axis];
    if (count == 1)
        return (stencil){1, {0}, {1}};
    size_t right = hb_lattice_serving_gap(lattice, axis, z), left = right - 1;
    const double middle = (lines[left] + lines[right]) / 2,
                 apart = 0.45 * (lines[right] - lines[left]);
    stencil s = {MIN(size, 2), {size == 1 && z > middle ? right : left, right}, {0}};
    left = next_apart(lattice, axis, left, -1, apart);
    right = next_apart(lattice, axis, right, 1, apart);
    while (s.size < size && (left < count || right < count)) {
        const bool leftward =
            left < count && (right >= count || middle - lines[left] <= lines[right] - middle);
        size_t *end = leftward ? &left : &right;
        s.nodes[s.size++] = *end;
        *end = next_apart(lattice, axis, *end, leftward ? -1 : 1, apart);
    }
    find_weights(&s, lines, z);
    return s;
}

static const hb_lattice_node *node_of(const hb_lattice *lattice, const stencil *s, size_t i,
                                      size_t j)
{
    return lattice->nodes[s[0].nodes[i] * lattice->count[1] + s[1].nodes[j]];
}

static bool all_valid(const hb_lattice *lattice, const stencil *s)
{
    for (size_t i = 0; i < s[0].size; i++)
        for (size_t j = 0; j < s[1].size; j++)
            if (node_of(lattice, s, i, j)->log_evidence == -INFINITY)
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

/* What is interpolated; all but the first are of one precision. */
typedef struct {
    enum { LOG_EVIDENCE, LOG_MEAN, LOG_SD, QUANTILE } kind;
    int which;
    double first, second; /* A quantile's standard scores. */
    bool of_scale;        /* Whether a moment is. */
} quantity;

static double at_node(const hb_lattice_node *node, quantity q)
{
    return q.kind == LOG_EVIDENCE ? node->log_evidence
           : q.kind == QUANTILE   ? look_up(node, q.first, q.second, q.which)
                                  : node->log_moments[q.which][q.of_scale][q.kind == LOG_SD];
}

static double combine(const hb_lattice *lattice, const stencil *s, quantity q)
{
    double sum = 0;
    for (size_t i = 0; i < s[0].size; i++)
        for (size_t j = 0; j < s[1].size; j++)
            sum += s[0].weights[i] * s[1].weights[j] * at_node(node_of(lattice, s, i, j), q);
    return sum;
}

/* How far the interpolant moves when one axis gives up its farthest node. */
static double shift(const hb_lattice *lattice, const double *z, const stencil *s, int axis,
                    quantity q, double value)
{
    if (s[axis].size == 1)
        return 0;
    stencil fewer[] = {s[0], s[1]};
    fewer[axis].size--;
    find_weights(&fewer[axis], lattice->z[axis], z[axis]);
    return fabs(combine(lattice, fewer, q) - value);
}

hb_interpolated hb_lattice_log_evidence(const hb_lattice *lattice, const double *z)
{
    for (int axis = 0; axis < HB_LATTICE_AXES; axis++)
        if (lattice->skipped[axis][hb_lattice_serving_gap(lattice, axis, z[axis])])
            return (hb_interpolated){.value = -INFINITY};
    stencil s[HB_LATTICE_AXES];
    const size_t size = valid_stencils(lattice, z, EVIDENCE_STENCIL, s);
    if (size == 0)
        return (hb_interpolated){.value = -INFINITY, .blocked = true};
    const quantity q = {.kind = LOG_EVIDENCE};
    hb_interpolated result = {combine(lattice, s, q), .blocked = size < EVIDENCE_STENCIL};
    for (int axis = 0; axis < HB_LATTICE_AXES; axis++) {
        /* Beside a node that is not valid, a low order is all there is. */
        const bool sparse =
            lattice->count[axis] > 1 && (size == 1 || s[axis].size < MIN(size, TRUSTED_STENCIL));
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
    const hb_lattice_node *near = node_of(lattice, s, 0, 0);
    for (int which = 0; which < HB_PRECISIONS; which++) {
        for (size_t k = 0; k < G_N_ELEMENTS(scores) && near->spread[which] > 1e-9; k++) {
            const quantity q = {QUANTILE, which, .first = scores[k]};
            const double value = combine(lattice, s, q);
            for (int axis = 0; axis < HB_LATTICE_AXES; axis++)
                errors[axis] += shift(lattice, z, s, axis, q, value) / near->spread[which] / 8;
        }
    }
}

void hb_lattice_moments(const hb_lattice *lattice, const double *z, int which, double power,
                        double moments[2])
{
    stencil s[HB_LATTICE_AXES];
    valid_stencils(lattice, z, QUANTILE_STENCIL, s);
    for (int k = 0; k < 2; k++)
        moments[k] = exp(
            combine(lattice, s, (quantity){k ? LOG_SD : LOG_MEAN, which, .of_scale = power < 0}));
}

void hb_lattice_draw(const hb_lattice *lattice, const double *z, double first, double second,
                     double x[HB_PRECISIONS])
{
    stencil s[HB_LATTICE_AXES];
    const bool valid = valid_stencils(lattice, z, QUANTILE_STENCIL, s) > 0;
    quantity q = {QUANTILE, 0, gsl_cdf_ugaussian_Pinv(first),
                  .second = gsl_cdf_ugaussian_Pinv(second)};
    for (; q.which < HB_PRECISIONS; q.which++)
        x[q.which] = valid ? combine(lattice, s, q) : NAN;
}
