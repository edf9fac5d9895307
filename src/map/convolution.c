#include "map/convolution.h"

#include <fftw3.h>
#include <string.h>

#include "domain/filter.h"

/* The field is continued into a periodic box so large that nothing wraps onto the grid. The grid
 * lies at the box's origin, and what comes before it at the far end. */
typedef struct {
    hb_circulant circulant; /* Its grid is NULL unless that is the box. */
    hb_psf psf;
    hb_grid *grid;
    size_t points[HB_MAX_DIMENSION], box[HB_MAX_DIMENSION];
    long *source[HB_MAX_DIMENSION]; /* The node at each position of the box, or -1. */
    size_t size, frequencies;       /* Of the box. */
    fftw_complex *spectrum;
    fftw_plan forward, backward;
} convolution;

/* The next of 1, 3, 5, 9 and 15 times a power of two: FFTW's quickest lengths. */
static size_t quick_length(size_t least)
{
    static const size_t odd[] = {1, 3, 5, 9, 15};
    size_t best = G_MAXSIZE;
    for (size_t i = 0; i < G_N_ELEMENTS(odd); i++) {
        size_t length = odd[i];
        while (length < least)
            length *= 2;
        best = MIN(best, length);
    }
    return best;
}

/* Like GLib's allocators, this does not return without the memory. */
static void *aligned(size_t doubles)
{
    return g_aligned_alloc0(doubles, sizeof(double), 64);
}

static void set_spectrum(convolution *c, const hb_psf *psf)
{
    double *box = aligned(c->size);
    c->spectrum = aligned(2 * c->frequencies);
    const int lengths[] = {(int)c->box[2], (int)c->box[1], (int)c->box[0]};
#pragma omp critical(fftw_planner)
    {
        c->forward = fftw_plan_dft_r2c(3, lengths, box, c->spectrum, FFTW_ESTIMATE);
        c->backward = fftw_plan_dft_c2r(3, lengths, c->spectrum, box, FFTW_ESTIMATE);
    }
    for (size_t j = 0; j < hb_psf_size(psf); j++) {
        size_t at = 0;
        for (size_t d = 0, rest = j, stride = 1; d < HB_MAX_DIMENSION; d++) {
            const size_t n = psf->points[d];
            at += stride * ((rest % n + c->box[d] - n / 2) % c->box[d]);
            rest /= n;
            stride *= c->box[d];
        }
        box[at] = psf->values[j];
    }
    fftw_execute(c->forward);
    g_aligned_free(box);
}

static void destroy(void *self)
{
    convolution *c = self;
#pragma omp critical(fftw_planner)
    {
        fftw_destroy_plan(c->forward);
        fftw_destroy_plan(c->backward);
    }
    for (size_t d = 0; d < HB_MAX_DIMENSION; d++)
        g_free(c->source[d]);
    g_aligned_free(c->spectrum);
    g_free((double *)c->psf.values);
    hb_grid_release(c->grid);
    g_free(c);
}

/* Copies the field into a box of zeros, or adds the box onto a field of zeros, as far as `reach`
 * goes on each axis: over the grid alone, or over its continuation too. */
static void transfer(const convolution *c, const size_t *reach, bool into_box, double *field,
                     double *box)
{
    for (size_t z = 0; z < reach[2]; z++) {
        for (size_t y = 0; y < reach[1]; y++) {
            if (c->source[2][z] < 0 || c->source[1][y] < 0)
                continue;
            double *line =
                field + (c->source[2][z] * c->points[1] + c->source[1][y]) * c->points[0];
            double *row = box + (z * c->box[1] + y) * c->box[0];
            for (size_t x = 0; x < reach[0]; x++) {
                const long node = c->source[0][x];
                if (node >= 0 && into_box)
                    row[x] = line[node];
                else if (node >= 0)
                    line[node] += row[x];
            }
        }
    }
}

static void apply(const hb_operator *op, bool transposed, size_t count, const double *in,
                  double *out)
{
    const convolution *c = op->self;
    const size_t size = op->rows;
    const double scale = 1.0 / c->size, sign = transposed ? -scale : scale;
    double *box = g_aligned_alloc(c->size, sizeof *box, 64);
    fftw_complex *waves = g_aligned_alloc(c->frequencies, sizeof *waves, 64);
    memcpy(out, in, count * size * sizeof *out);
    for (double *x = out; x < out + count * size; x += size) {
        memset(box, 0, c->size * sizeof *box);
        transfer(c, transposed ? c->points : c->box, true, x, box);
        fftw_execute_dft_r2c(c->forward, box, waves);
        for (size_t k = 0; k < c->frequencies; k++) {
            const double re = scale * c->spectrum[k][0], im = sign * c->spectrum[k][1],
                         old = waves[k][0];
            waves[k][0] = re * old - im * waves[k][1];
            waves[k][1] = re * waves[k][1] + im * old;
        }
        fftw_execute_dft_c2r(c->backward, waves, box);
        memset(x, 0, size * sizeof *x);
        transfer(c, transposed ? c->box : c->points, false, x, box);
    }
    g_aligned_free(box);
    g_aligned_free(waves);
}

static bool sparsity(const hb_operator *op, hb_sparsity *shape)
{
    const convolution *c = op->self;
    shape->points *= hb_psf_nonzeros(&c->psf);
    for (size_t d = 0; d < HB_MAX_DIMENSION; d++)
        shape->reach[d] += hb_psf_span(&c->psf, d);
    return true;
}

static hb_matrix *to_sparse(const hb_operator *op, const hb_matrix *needed)
{
    const convolution *c = op->self;
    return hb_psf_matrix(&c->psf, c->grid, needed);
}

static const hb_operator_type type = {apply, destroy, sparsity, .to_sparse = to_sparse};

hb_operator *hb_convolution(const hb_psf *psf, const hb_grid *grid)
{
    convolution *c = g_new(convolution, 1);
    c->psf = *psf;
    c->psf.values = g_memdup2(psf->values, hb_psf_size(psf) * sizeof *psf->values);
    c->grid = hb_grid_keep(grid);
    c->size = 1;
    bool wraps = true;
    for (size_t d = 0; d < HB_MAX_DIMENSION; d++) {
        const size_t n = c->points[d] = grid->axes[d].points;
        const size_t width = psf->points[d]; /* Zeros can serve both ends at once. */
        const hb_boundary boundary = grid->axes[d].boundary;
        const bool own = width <= n && (boundary == HB_PERIODIC || d >= grid->dimension);
        const size_t length = c->box[d] =
            own ? n
                : quick_length(boundary == HB_DIRICHLET ? MAX(n + width / 2, width)
                                                        : n + width - 1);
        wraps &= own;
        c->source[d] = g_new(long, length);
        for (size_t j = 0; j < length; j++)
            c->source[d][j] = hb_grid_continued_node(
                &grid->axes[d], j < n + psf->points[d] / 2 ? (long)j : (long)j - (long)length);
        c->size *= length;
    }
    c->frequencies = c->size / c->box[0] * (c->box[0] / 2 + 1);
    set_spectrum(c, psf);
    c->circulant = (hb_circulant){wraps ? grid : NULL, c->frequencies, *c->spectrum};
    return hb_operator_new(
        (hb_operator){&type, grid->size, grid->size, hb_transform_cost(c->size), .self = c});
}

const hb_circulant *hb_circulant_of(const hb_operator *op)
{
    const convolution *c = op->type == &type ? op->self : NULL;
    return c && c->circulant.grid ? &c->circulant : NULL;
}

void hb_circulant_to_waves(const hb_circulant *circulant, const double *field, double *waves)
{
    fftw_execute_dft_r2c(((const convolution *)circulant)->forward, (double *)field,
                         (fftw_complex *)waves);
}

void hb_circulant_to_field(const hb_circulant *circulant, double *waves, double *field)
{
    fftw_execute_dft_c2r(((const convolution *)circulant)->backward, (fftw_complex *)waves, field);
}

/* It must be even and, along a Dirichlet axis, reach one node at most. Blurring the sum of all
 * modes then scales each by its gain. */
hb_operator *hb_convolution_filter(const hb_psf *psf, const hb_grid *grid)
{
    for (size_t d = 0; d < grid->dimension; d++)
        if (grid->axes[d].boundary == HB_DIRICHLET && hb_psf_reach(psf, d) > 1)
            return NULL;
    if (!hb_psf_is_even(psf))
        return NULL;
    g_autoptr(hb_operator) blur = hb_convolution(psf, grid);
    g_autofree double *modes = g_new(double, grid->size);
    for (size_t k = 0; k < grid->size; k++)
        modes[k] = 1;
    hb_grid_to_nodes(grid, 1, modes);
    double *gains = g_new(double, grid->size);
    hb_operator_apply(blur, false, 1, modes, gains);
    hb_grid_to_modes(grid, 1, gains);
    return hb_filter_new((hb_filter){(hb_grid *)grid, gains, .stencil = blur});
}
