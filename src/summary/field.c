#include "summary/field.h"

#include <gsl/gsl_cdf.h>

#include "base/simd.h"

enum { BLOCK = 256, BATCH_BYTES = 1 << 25, MOST_STEPS = 60 };

const char *const hb_statistic_names[HB_STATISTICS] = {"mean", "sd", "lower", "upper"};

/* Every component's mean and sd at every target. They are kept in single precision, which is ample
 * once they are measured from the first component's mean and in units of its sd. */
typedef struct {
    size_t targets, count;
    const hb_component *components;
    double *origin, *unit;
    float *means, *sds; /* Blocks with a vector a component; sds are at its first scale. */
} mixture;

static void store(mixture *m, size_t j, const double *mean, const double *variance)
{
    const double scale = m->components[j].scales[0];
    for (size_t i = 0; i < m->targets; i++) {
        const double sd = scale * sqrt(variance[i]);
        if (j == 0) {
            m->origin[i] = mean[i];
            m->unit[i] = sd > 0 ? sd : 1;
        }
        m->means[j * m->targets + i] = (float)((mean[i] - m->origin[i]) / m->unit[i]);
        m->sds[j * m->targets + i] = (float)(sd / m->unit[i]);
    }
}

static hb_status collect(const hb_solver *solver, mixture *m, const hb_progress *progress,
                         hb_error *err)
{
    const size_t each = sizeof(double) * m->targets * (solver->problem->flat_count + 2);
    const size_t batch = MIN(m->count, MAX(BATCH_BYTES / each, 1));
    g_autofree double *lambdas = g_new(double, batch), *means = g_new(double, batch * m->targets);
    g_autofree double *variances = g_new(double, batch * m->targets);
    for (size_t first = 0; first < m->count; first += batch) {
        hb_progress_report(progress, "summarising", (double)first / m->count);
        const size_t count = MIN(batch, m->count - first);
        for (size_t j = 0; j < count; j++)
            lambdas[j] = m->components[first + j].lambda;
        HB_TRY(hb_solver_moments(solver, count, lambdas, means, variances, err));
        for (size_t j = 0; j < count; j++)
            store(m, first + j, means + j * m->targets, variances + j * m->targets);
    }
    return HB_OK;
}

/* The targets from `first` on: the mixture's mean and sd, in the stored units. */
typedef struct {
    size_t first, count;
    float mean[BLOCK], sd[BLOCK];
} block;

HB_VECTORISED static void find_moments(const mixture *m, block *b)
{
    double sum[BLOCK] = {0}, squares[BLOCK] = {0};
    for (size_t j = 0; j < m->count; j++) {
        const hb_component *c = &m->components[j];
        const float *mean = m->means + j * m->targets + b->first,
                    *sd = m->sds + j * m->targets + b->first;
        double mass = 0, spread = 0;
        for (size_t k = 0; k < c->count; k++) {
            mass += c->weights[k];
            spread += c->weights[k] * pow(c->scales[k] / c->scales[0], 2);
        }
#pragma omp simd
        for (size_t i = 0; i < b->count; i++) {
            sum[i] += mass * mean[i];
            squares[i] += mass * mean[i] * mean[i] + spread * sd[i] * sd[i];
        }
    }
    for (size_t i = 0; i < b->count; i++) {
        b->mean[i] = (float)sum[i];
        b->sd[i] = (float)sqrt(MAX(squares[i] - sum[i] * sum[i], 0));
    }
}

/* The probability of lying more than x[i] sds from the mean, on the side `sign`, and its density.
 */
HB_VECTORISED static void find_tails(const mixture *m, const block *b, float sign, const float *x,
                                     float *tail, float *density)
{
    for (size_t i = 0; i < b->count; i++)
        tail[i] = density[i] = 0;
    for (size_t j = 0; j < m->count; j++) {
        const hb_component *c = &m->components[j];
        const float *mean = m->means + j * m->targets + b->first,
                    *sd = m->sds + j * m->targets + b->first;
        for (size_t k = 0; k < c->count; k++) {
            const float weight = (float)c->weights[k],
                        width = (float)(M_SQRT2 * c->scales[k] / c->scales[0]);
#pragma omp simd
            for (size_t i = 0; i < b->count; i++) {
                const float inverse = 1 / (width * sd[i] + 1e-20F);
                float z = (x[i] * b->sd[i] + sign * (b->mean[i] - mean[i])) * inverse;
                z = z > 8 ? 8 : z < -8 ? -8 : z;
                tail[i] += weight / 2 * erfcf(z);
                density[i] += weight * (float)(M_2_SQRTPI / 2) * expf(-z * z) * inverse * b->sd[i];
            }
        }
    }
}

/* Newton's method from the normal quantile, kept inside a bracket from Cantelli's inequality. */
static void find_edge(const mixture *m, const block *b, float sign, double level, float *x)
{
    float low[BLOCK], high[BLOCK], tail[BLOCK], density[BLOCK];
    const float start = (float)gsl_cdf_ugaussian_Qinv(level);
    for (size_t i = 0; i < b->count; i++) {
        x[i] = start;
        low[i] = -1;
        high[i] = (float)sqrt(1 / level);
    }
    float largest = 1;
    for (int step = 0; step < MOST_STEPS && largest > 1e-3F; step++) {
        find_tails(m, b, sign, x, tail, density);
        largest = 0;
        for (size_t i = 0; i < b->count; i++) {
            *(tail[i] > level ? &low[i] : &high[i]) = x[i];
            float next = x[i] + (tail[i] - (float)level) / density[i];
            next = next >= low[i] && next <= high[i] ? next : (low[i] + high[i]) / 2;
            largest = MAX(largest, fabsf(next - x[i]));
            x[i] = next;
        }
    }
}

/* Overwrites the block's origin and unit with its mean and sd. */
static void summarise_block(const mixture *m, size_t first, double credibility,
                            hb_field_summary *summary)
{
    block b = {.first = first, .count = MIN(BLOCK, m->targets - first)};
    float below[BLOCK], above[BLOCK];
    find_moments(m, &b);
    find_edge(m, &b, -1, (1 - credibility) / 2, below);
    find_edge(m, &b, 1, (1 - credibility) / 2, above);
    for (size_t i = 0, at = first; i < b.count; i++, at++) {
        const double mean = m->origin[at] + m->unit[at] * b.mean[i], sd = m->unit[at] * b.sd[i];
        summary->columns[HB_MEAN][at] = mean;
        summary->columns[HB_SD][at] = sd;
        summary->columns[HB_LOWER][at] = mean - sd * below[i];
        summary->columns[HB_UPPER][at] = mean + sd * above[i];
    }
}

hb_status hb_summarise_field(const hb_solver *solver, const GArray *components, double credibility,
                             const hb_progress *progress, hb_field_summary *summary, hb_error *err)
{
    const size_t targets = solver->targets, count = components->len;
    for (int s = 0; s < HB_STATISTICS; s++)
        summary->columns[s] = g_new(double, targets);
    g_autofree float *means = g_new(float, count *targets), *sds = g_new(float, count *targets);
    mixture m = {targets,
                 count,
                 (const hb_component *)components->data,
                 summary->columns[HB_MEAN],
                 summary->columns[HB_SD],
                 means,
                 sds};
    HB_TRY(collect(solver, &m, progress, err));
#pragma omp parallel for schedule(dynamic, 8) num_threads(solver->threads)
    for (size_t first = 0; first < targets; first += BLOCK)
        summarise_block(&m, first, credibility, summary);
    return HB_OK;
}

void hb_field_summary_clear(hb_field_summary *summary)
{
    for (int s = 0; s < HB_STATISTICS; s++)
        g_clear_pointer(&summary->columns[s], g_free);
}
