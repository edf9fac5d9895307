#include "solver/conditionals.h"

#include "base/simd.h"
#include "kernel/lanes.h"

/* A tile of so many rows and columns is held in registers. So is a vector of WIDTH lanes, which a
 * loop over lanes would send through memory. */
enum { ROWS = 2, PANEL = 4, WIDTH = 4, STEP = HB_LANES / WIDTH };
typedef double lanes __attribute__((vector_size(WIDTH * sizeof(double)), may_alias));

#define EACH_LANE(l) _Pragma("omp simd") for (size_t l = 0; (l) < HB_LANES; (l)++)
#define UNROLLED(head) _Pragma("GCC unroll 4") for (head)
#define EACH(i, count) UNROLLED (size_t i = 0; (i) < (count); (i)++)

HB_INLINE double *entry(double *A, size_t i, size_t j)
{
    return A + hb_lane_row(i) + j * HB_LANES;
}

/* Takes from a tile at (i, first) the products of the columns before it. The tile at the diagonal
 * is a triangle. */
HB_INLINE void reduce(double *A, size_t i, size_t first, size_t rows, lanes tile[][PANEL])
{
    EACH (r, rows)
        EACH (j, PANEL)
            if (j <= r || rows < PANEL)
                tile[r][j] = *(lanes *)entry(A, i + r, first + j);
    for (size_t k = 0; k < first; k++)
        EACH (r, rows)
            EACH (j, PANEL)
                if (j <= r || rows < PANEL)
                    tile[r][j] -= *(lanes *)entry(A, i + r, k) * *(lanes *)entry(A, first + j, k);
}

/* The panel's own triangle. It leaves the reciprocals of the diagonal, but for entry m. */
HB_INLINE void factorise_corner(double *A, size_t first, size_t m)
{
    lanes tile[PANEL][PANEL];
    reduce(A, first, first, PANEL, tile);
    EACH (r, PANEL) {
        EACH (j, r + 1) {
            EACH (k, j)
                tile[r][j] -= tile[r][k] * tile[j][k];
            if (j < r) {
                tile[r][j] *= tile[j][j];
            } else if (r < PANEL - 1 || first + r < m) {
                lanes root;
#pragma omp simd
                for (size_t l = 0; l < WIDTH; l++)
                    root[l] = sqrt(tile[r][r][l]);
                tile[r][r] = 1 / root;
            }
            *(lanes *)entry(A, first + r, first + j) = tile[r][j];
        }
    }
}

HB_INLINE void eliminate(double *A, size_t first, size_t i)
{
    lanes tile[ROWS][PANEL];
    reduce(A, i, first, ROWS, tile);
    EACH (j, PANEL) {
        const lanes *corner = (lanes *)entry(A, first + j, first);
        EACH (r, ROWS) {
            EACH (k, j)
                tile[r][j] -= tile[r][k] * corner[k * STEP];
            *(lanes *)entry(A, i + r, first + j) = tile[r][j] *= corner[j * STEP];
        }
    }
}

/* The last row's weights for so many rows of the panel, and their share of the earlier ones. */
HB_INLINE void substitute(double *A, size_t first, size_t rows, size_t m)
{
    lanes weights[PANEL], *last = (lanes *)entry(A, m, 0);
    EACH (back, rows) {
        const size_t j = rows - 1 - back;
        weights[j] = last[(first + j) * STEP];
        EACH (r, back)
            weights[j] -= weights[j + 1 + r] * *(lanes *)entry(A, first + j + 1 + r, first + j);
        last[(first + j) * STEP] = weights[j] *= *(lanes *)entry(A, first + j, first + j);
    }
    for (size_t k = 0; k < first; k++) {
        lanes sum = last[k * STEP];
        EACH (r, rows)
            sum -= weights[r] * *(lanes *)entry(A, first + r, k);
        last[k * STEP] = sum;
    }
}

/* Cholesky's L, whose last row then becomes the weights and the variance. */
HB_VECTORISED static void regress(size_t m, double *A)
{
    for (size_t first = 0; first < m; first += PANEL) {
        EACH (part, STEP)
            factorise_corner(A + part * WIDTH, first, m);
        for (size_t i = first + PANEL; i <= m; i += ROWS)
            for (size_t l = 0; l < HB_LANES; l += WIDTH)
                eliminate(A + l, first, i);
    }
    for (size_t first = m + 1; first > 0; first -= PANEL)
        for (size_t l = 0; l < HB_LANES; l += WIDTH)
            first > m ? substitute(A + l, first - PANEL, PANEL - 1, m)
                      : substitute(A + l, first - PANEL, PANEL, m);
}

void hb_conditionals(const hb_evidence *evidence, const hb_points *places,
                     const uint32_t *neighbours, size_t count, const uint32_t *which,
                     double *weights, double *variances)
{
    const size_t m = evidence->m, span = (m + 1) * HB_LANES, dimension = places->dimension;
    g_autofree double *room = g_new(double, hb_lane_row(m + 1) + (dimension + 1) * span + HB_LANES);
    double *A = room + -(uintptr_t)room / sizeof *room % HB_LANES, *x = A + hb_lane_row(m + 1);
    for (size_t first = 0; first < count; first += HB_LANES) {
        for (size_t k = first + HB_LANES; k < MIN(first + 2 * (size_t)HB_LANES, count); k++)
            for (size_t j = 0; j < m + 15; j += 16)
                __builtin_prefetch(neighbours + (which ? which[k] : k) * m + MIN(j, m - 1));
        uint32_t near[HB_LANE_POINTS * HB_LANES];
        for (size_t l = 0; l < HB_LANES; l++) {
            const size_t k = MIN(first + l, count - 1), place = which ? which[k] : k;
            for (size_t j = 0; j < m; j++)
                near[j * HB_LANES + l] = neighbours[place * m + j];
            for (size_t d = 0; d < dimension; d++)
                x[d * span + m * HB_LANES + l] = places->axes[d][place];
        }
        for (size_t d = 0; d <= dimension; d++) {
            const double *from = d < dimension ? evidence->sites.axes[d] : evidence->noise;
            UNROLLED (size_t k = 0; k < m * HB_LANES; k++)
                x[d * span + k] = from[near[k]];
        }
        hb_kernel_lanes(evidence->kernel, m + 1, x, A);
        for (size_t j = 0; j < m; j++)
            EACH_LANE (l)
                entry(A, j, j)[l] += evidence->lambda * x[dimension * span + j * HB_LANES + l];
        regress(m, A);
        for (size_t l = 0; l < MIN(HB_LANES, count - first); l++) {
            for (size_t j = 0; j < m; j++)
                weights[(first + l) * m + j] = entry(A, m, j)[l];
            variances[first + l] = entry(A, m, m)[l];
        }
    }
}

hb_status hb_not_definite(hb_error *err)
{
    hb_reject(err, HB_NOWHERE,
              "the kernel is not positive definite at the data's sites, given the noise");
    return hb_hint(err, "see what hibis kernel says of it, and name a repair; or allow more noise");
}

double hb_conditional_seconds(size_t m)
{
    return m * (6e-9 + m * (7e-10 + m * 1e-11));
}
