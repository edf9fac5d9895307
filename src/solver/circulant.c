/* Any blur of a stationary field, seen through a frame in a periodic plane. If the data filled the
 * plane with equal noise, S^-1 would be the circulant P = lambda / (lambda + c |k|^2). Let each
 * node have the weight 1 - t^2, its datum's precision over the greatest, and let U be the nodes
 * where t > 0. With y the data, x = y + T z, and N = T P T + I - T^2 on U,
 *
 *     d^T S^-1 d = the least x^T P x + z^T (I - T^2) z,    log det S = log det N - log det P,
 *
 * the mean is the Wiener filter W of that x, and the covariance gains W T N^-1 T W^T.
 *
 * Past the frame, U is two strips that cross. Each is factored exactly, and together they
 * precondition the search for z. In the determinant and the variances they combine as if P were
 * separable, which is right for the area and the sides of the frame, and slightly off at its
 * corners. What the rest of U adds to those comes from fixed probes and draws. */
#include <cblas.h>
#include <complex.h>
#include <gsl/gsl_statistics_double.h>
#include <math.h>
#include <string.h>

#include "domain/filter.h"
#include "linalg/krylov.h"
#include "map/convolution.h"
#include "solver/holes.h"
#include "solver/strip.h"
#include "solver/type.h"

enum { MOST_STEPS = 5000, USUAL_STEPS = 15, DRAWS = 64 };

/* Of the log density, and of a draw's, from stopping a search. */
static const double tolerance = 1e-3, draw_tolerance = 0.2;

typedef struct {
    const hb_operator *blur;               /* NULL if there is none. */
    size_t *nodes;                         /* Each datum's; NULL if the map is of another kind. */
    size_t first[2], points[2], widths[2]; /* Of the frame along each axis, and of the rest. */
    double least, weight;                  /* The least variance of a datum, and the mean weight. */
    bool even;                             /* Whether the frame is full of data of weight 1. */
} framing;

typedef struct {
    const hb_system *system;
    framing frame;
    hb_operator *convolution;
    const hb_circulant *blur;
    const hb_grid *grid;
    size_t rows, frequencies, half; /* The last two are of the plane's transform, and along x. */
    double *variances, *signal;     /* c and c |k|^2 */
    size_t count, outer, *U;        /* The first `outer` lie past the frame. */
    double *t;                      /* On U. */
    hb_holes *holes;                /* May be NULL. */
} circulant;

/* The equations at one lambda, on the first `count` nodes of U, and room to solve them. */
typedef struct {
    const circulant *self;
    size_t count;
    double lambda, *P, diagonal; /* Of P. */
    hb_strip *strips[2];
    double *plane, *other;
    double complex *waves;
} equations;

static void equations_clear(equations *e)
{
    g_free(e->P);
    hb_strip_free(e->strips[0]);
    hb_strip_free(e->strips[1]);
    g_aligned_free(e->plane);
    g_aligned_free(e->other);
    g_aligned_free(e->waves);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(equations, equations_clear)

/* The node that a row of an interpolation picks out, or SIZE_MAX. */
static size_t node_of(const hb_matrix *picks, size_t i)
{
    const hb_row row = hb_matrix_row(picks, i);
    for (size_t k = 0; k < row.count; k++)
        if (fabs(row.value[k] - 1) < 1e-9)
            return hb_row_column(row, k);
    return SIZE_MAX;
}

/* A new array of the nodes that the rows pick out, if they do so in order. */
static size_t *nodes_of(const hb_operator *observe, size_t rows)
{
    const hb_matrix *picks = observe ? hb_operator_matrix(observe) : NULL;
    if (observe && !picks && !hb_operator_is_identity(observe))
        return NULL;
    g_autofree size_t *nodes = g_new(size_t, rows);
    for (size_t i = 0; i < rows; i++) {
        nodes[i] = picks ? node_of(picks, i) : i;
        if (nodes[i] == SIZE_MAX || (i > 0 && nodes[i] <= nodes[i - 1]))
            return NULL;
    }
    return g_steal_pointer(&nodes);
}

/* The caller frees its nodes. */
static framing framing_of(const hb_problem *problem)
{
    const hb_grid *grid = problem->grid;
    const hb_operator *map = problem->data.map, *observe;
    if (!grid || grid->dimension != 2 || grid->axes[0].boundary != HB_PERIODIC ||
        grid->axes[1].boundary != HB_PERIODIC)
        return (framing){0};
    const hb_operator *last = hb_operator_last_factor(map, &observe);
    const size_t nx = grid->axes[0].points, rows = map->rows;
    const double *variances = problem->noise->variances;
    framing f = {hb_circulant_of(last) ? last : NULL,
                 nodes_of(hb_circulant_of(last) ? observe : map, rows),
                 {SIZE_MAX, SIZE_MAX},
                 .least = gsl_stats_min(variances, 1, rows)};
    size_t end[2] = {0};
    for (size_t i = 0; f.nodes && i < rows; i++) {
        const size_t at[] = {f.nodes[i] % nx, f.nodes[i] / nx};
        for (size_t d = 0; d < 2; d++)
            f.first[d] = MIN(f.first[d], at[d]), end[d] = MAX(end[d], at[d] + 1);
        f.weight += f.least / variances[i];
    }
    for (size_t d = 0; d < 2; d++) {
        f.points[d] = end[d] - f.first[d];
        f.widths[d] = grid->axes[d].points - f.points[d];
    }
    f.even = f.weight == (double)(f.points[0] * f.points[1]);
    f.weight /= rows;
    return f;
}

/* A large picture's hyperparameters are known too closely for their error to matter. */
static size_t probes_for(size_t rows)
{
    return rows > 100000 ? 1 : rows > 20000 ? 2 : rows > 3000 ? 5 : 13;
}

static size_t probe_steps(const framing *frame)
{
    return (size_t)fmin(36 + 4 / sqrt(frame->weight), MOST_STEPS);
}

static bool is_of_nodes(const hb_predictor *predictor)
{
    return !predictor->is_data && hb_operator_is_identity(predictor->map);
}

static hb_estimate estimate(const hb_problem *problem, const hb_workload *workload)
{
    const framing frame = framing_of(problem);
    g_autofree size_t *nodes = frame.nodes;
    if (!nodes)
        return (hb_estimate){.obstacle = "the data are not a picture on a periodic grid"};
    if (!hb_filter_of(problem->prior->root))
        return (hb_estimate){.obstacle = "the prior is not a formula in A"};
    if (!hb_operator_is_diagonal(problem->noise->whiten))
        return (hb_estimate){.obstacle = "the noise is correlated"};
    const double size = problem->prior->size, nrhs = problem->flat_count + 1;
    double each_moment = 2 * nrhs + DRAWS * !frame.even;
    for (const hb_predictor *predictor = problem->predictors;
         predictor < problem->predictors + problem->predictor_count; predictor++)
        each_moment += predictor->is_data || is_of_nodes(predictor) ? 0 : predictor->map->rows;
    const double strips = pow(frame.widths[0], 2) * problem->grid->axes[1].points +
                          pow(frame.widths[1], 2) * problem->grid->axes[0].points;
    const double solves =
        (nrhs + !frame.even * probes_for(problem->data.map->rows)) * workload->integrals +
        each_moment * (frame.even ? workload->moments : fmin(workload->moments, 1)) +
        nrhs * workload->draws;
    const double steps = frame.even ? USUAL_STEPS : probe_steps(&frame);
    const double seconds = 1e-4 + solves * steps * (1e-8 * size + 4e-10 * strips);
    /* Its errors count most in a small picture, where an exact back end is worth a short wait. */
    return (hb_estimate){.seconds = seconds,
                         .bytes = 8 * size * (frame.even ? 10 + nrhs : 30) * workload->threads,
                         .handicap = 0.05 / seconds + !frame.even,
                         .climbs = !frame.even};
}

/* Rounding spoils N once P is negligible on the longest waves that fit in a strip. */
static void find_traits(const circulant *self, hb_traits *traits)
{
    const size_t nx = self->grid->axes[0].points, ny = self->grid->axes[1].points;
    double largest = 0, roots = 0;
    for (size_t y = 0, k = 0; y < ny; y++) {
        for (size_t x = 0; x < self->half; x++, k++) {
            if (2 * x * (self->frame.widths[0] + 2) >= nx ||
                2 * MIN(y, ny - y) * (self->frame.widths[1] + 2) >= ny)
                largest = MAX(largest, self->signal[k]);
            roots += sqrt(sqrt(sqrt(self->signal[k]))) / self->frequencies;
        }
    }
    traits->rank = self->system->problem->prior->rank;
    traits->typical = roots > 0 ? pow(roots, 8) : 1;
    traits->lowest = 1e-12 * largest;
}

static double weight_of(const circulant *self, size_t datum)
{
    return self->frame.least / self->system->problem->noise->variances[datum];
}

static void find_unknowns(circulant *self)
{
    const framing *frame = &self->frame;
    const size_t nx = self->grid->axes[0].points, size = self->grid->size;
    self->outer = self->count = size - frame->points[0] * frame->points[1];
    self->U = g_new(size_t, (frame->even ? self->outer : size) + 1);
    self->t = g_new(double, (frame->even ? self->outer : size) + 1);
    for (size_t y = 0, node = 0, outer = 0, i = 0; node < size; y++) {
        for (size_t x = 0; x < nx; x++, node++) {
            const double weight =
                i < self->rows && frame->nodes[i] == node ? weight_of(self, i++) : 0;
            if (weight == 1)
                continue;
            const bool inside =
                x - frame->first[0] < frame->points[0] && y - frame->first[1] < frame->points[1];
            const size_t at = inside ? self->count++ : outer++;
            self->U[at] = node;
            self->t[at] = sqrt(1 - weight);
        }
    }
}

/* A flat level gets the variance of the longest wave, which keeps P smooth. */
static hb_status create(const hb_system *system, void **created, hb_traits *traits, hb_error *err)
{
    const hb_gaussian *prior = system->problem->prior;
    const hb_grid *grid = system->problem->grid;
    const framing frame = framing_of(system->problem);
    g_assert(frame.nodes);
    hb_operator *convolution = frame.blur
                                   ? hb_operator_keep(frame.blur)
                                   : hb_convolution(&(hb_psf){{1, 1, 1}, &(double){1}}, grid);
    const hb_circulant *blur = hb_circulant_of(convolution);
    const size_t nx = grid->axes[0].points, ny = grid->axes[1].points, n = blur->frequencies;
    circulant *self = *created = g_new(circulant, 1);
    *self = (circulant){system,
                        frame,
                        convolution,
                        blur,
                        grid,
                        system->problem->data.map->rows,
                        n,
                        nx / 2 + 1,
                        g_new0(double, n),
                        .signal = g_new0(double, n)};
    const double *sd = hb_filter_of(prior->root)->gains;
    const bool level = sd[0] == 0 && prior->rank + prior->flat_count == prior->size;
    for (size_t y = 0, k = 0; y < ny; y++) {
        for (size_t x = 0; x < self->half; x++, k++) {
            const double s =
                k == 0 && level ? sd[cblas_idamax(prior->size, sd, 1)] : sd[y * nx + x];
            self->variances[k] = s * s;
            self->signal[k] =
                s * s / frame.least * (pow(blur->gains[2 * k], 2) + pow(blur->gains[2 * k + 1], 2));
        }
    }
    find_unknowns(self);
    find_traits(self, traits);
    g_autofree double *unblurred = g_memdup2(self->variances, self->half * sizeof *unblurred);
    cblas_dscal(self->half, pow(blur->gains[0], 2) / frame.least, unblurred, 1);
    return hb_holes_new(grid, self->count, self->outer, self->U, self->t, unblurred, &self->holes,
                        err);
}

static void destroy(void *solver)
{
    circulant *self = solver;
    hb_operator_release(self->convolution);
    g_free(self->frame.nodes);
    g_free(self->variances);
    g_free(self->signal);
    g_free(self->U);
    g_free(self->t);
    hb_holes_free(self->holes);
    g_free(self);
}

/* How many frequencies k stands for, with its conjugate, over their number. */
static double share_of(const circulant *self, size_t k)
{
    const size_t kx = k % self->half;
    return (kx == 0 || 2 * kx == self->grid->axes[0].points ? 1.0 : 2.0) / self->grid->size;
}

typedef enum { PRECISION, PRECISION_ROOT, WIENER, WIENER_TRANSPOSED, COVARIANCE } filter;

/* The covariance is that given a whole plane of data. */
static double complex gain_of(const equations *e, filter which, size_t k)
{
    const double covariance = e->P[k] / e->lambda * e->self->variances[k];
    const double complex blur =
        ((const double complex *)e->self->blur->gains)[k] / sqrt(e->self->frame.least);
    return which == PRECISION_ROOT ? sqrt(e->P[k])
           : which == COVARIANCE   ? covariance
                                   : covariance * (which == WIENER ? conj(blur) : blur);
}

/* other = that circulant times `in`; or, if that is NULL, its first column. */
static double *apply(const equations *e, filter which, const double *in)
{
    const circulant *self = e->self;
    const double scale = 1.0 / self->grid->size;
    if (in)
        hb_circulant_to_waves(self->blur, in, (double *)e->waves);
    for (size_t k = 0; !in && k < self->frequencies; k++)
        e->waves[k] = 1;
    for (size_t k = 0; which == PRECISION && k < self->frequencies; k++)
        e->waves[k] *= scale * e->P[k];
    for (size_t k = 0; which != PRECISION && k < self->frequencies; k++)
        e->waves[k] *= scale * gain_of(e, which, k);
    hb_circulant_to_field(self->blur, (double *)e->waves, e->other);
    return e->other;
}

static hb_status give_up(const equations *e, hb_error *err)
{
    hb_fail(err, HB_NOWHERE, "at delta/sigma = %.3g, rounding hides what the picture does not show",
            e->lambda);
    return hb_hint(err, "give noise.sd a number or a larger lower limit");
}

static hb_status factorise(const circulant *self, double lambda, equations *e, hb_error *err)
{
    const framing *frame = &self->frame;
    *e = (equations){self,
                     self->count,
                     lambda,
                     g_new(double, self->frequencies),
                     .plane = g_aligned_alloc(self->grid->size, sizeof(double), 64),
                     g_aligned_alloc(self->grid->size, sizeof(double), 64),
                     g_aligned_alloc(self->frequencies, sizeof(double complex), 64)};
    for (size_t k = 0; k < self->frequencies; k++)
        e->P[k] = lambda / (lambda + self->signal[k]);
    const double *P = apply(e, PRECISION, NULL);
    e->diagonal = P[0];
    for (size_t d = 0; d < 2; d++)
        if (!(e->strips[d] = hb_strip_new(self->grid, d, frame->first[d] + frame->points[d],
                                          self->frame.widths[d], P)))
            return give_up(e, err);
    return HB_OK;
}

/* plane = T z, and z = T plane */
static const double *scatter(const equations *e, const double *z)
{
    memset(e->plane, 0, e->self->grid->size * sizeof *z);
    for (size_t i = 0; i < e->count; i++)
        e->plane[e->self->U[i]] = e->self->t[i] * z[i];
    return e->plane;
}

static void gather(const equations *e, const double *plane, double *z)
{
    for (size_t i = 0; i < e->count; i++)
        z[i] = e->self->t[i] * plane[e->self->U[i]];
}

static void multiply(const void *context, G_GNUC_UNUSED size_t one, const double *in, double *out)
{
    const equations *e = context;
    const double *t = e->self->t;
    gather(e, apply(e, PRECISION, scatter(e, in)), out);
    for (size_t i = e->self->outer; i < e->count; i++)
        out[i] += (1 - t[i] * t[i]) * in[i];
}

static void precondition(const void *context, const double *in, double *out)
{
    const equations *e = context;
    const circulant *self = e->self;
    for (size_t i = 0; i < self->outer; i++)
        e->plane[self->U[i]] = in[i], e->other[self->U[i]] = 0;
    hb_strip_solve(e->strips[0], e->plane, e->other);
    hb_strip_solve(e->strips[1], e->plane, e->other);
    for (size_t i = 0; i < self->outer; i++)
        out[i] = e->other[self->U[i]];
    for (size_t i = self->outer; i < e->count; i++)
        out[i] = in[i] / (1 - self->t[i] * self->t[i] * (1 - e->diagonal));
    if (self->holes && e->count > self->outer)
        hb_holes_add(self->holes, e->lambda, in, out);
}

/* z = N^-1 r, which spoils r. */
static hb_status solve(const equations *e, double *r, double *z, hb_descent *descent, hb_error *err)
{
    const hb_krylov N = {e->count, MOST_STEPS, e, multiply, precondition};
    return hb_krylov_solve(&N, 1, r, z, descent) ? HB_OK : give_up(e, err);
}

/* Finds the best x for the data d, and leaves it in e->plane. Sets slack = (I - T^2)^1/2 z. */
static hb_status complete(const equations *e, const double *d, double *slack, hb_error *err)
{
    const circulant *self = e->self;
    const size_t size = self->grid->size;
    g_autofree double *x = g_new(double, size), *r = g_new(double, e->count + 1);
    double sum = 0;
    for (size_t i = 0; i < self->rows; i++)
        sum += d[i];
    const double mean = sum / self->rows / sqrt(self->frame.weight);
    for (size_t i = 0; i < size; i++)
        x[i] = mean;
    for (size_t i = 0; i < self->rows; i++)
        x[self->frame.nodes[i]] = self->frame.even ? d[i] : d[i] / sqrt(weight_of(self, i));
    gather(e, apply(e, PRECISION, memcpy(e->plane, x, size * sizeof *x)), r);
    hb_descent descent = {cblas_ddot(size, x, 1, e->other, 1), tolerance / self->rows,
                          1e-28 * cblas_ddot(size, x, 1, x, 1)};
    HB_TRY(solve(e, r, slack, &descent, err));
    memcpy(e->plane, x, size * sizeof *x);
    for (size_t i = 0; i < e->count; i++) {
        e->plane[self->U[i]] -= self->t[i] * slack[i];
        slack[i] *= -sqrt(1 - self->t[i] * self->t[i]);
    }
    return HB_OK;
}

/* log det N, less that past the frame. Both are probed alike, so that the errors there cancel. */
static double probe_log_determinant(equations e)
{
    const circulant *self = e.self;
    const size_t probes = probes_for(self->rows), size = self->grid->size;
    g_autofree double *planes = g_new(double, (probes * size)), *r = g_new(double, 2 * e.count);
    hb_grid_probes(self->grid, probes, planes);
    double sum = 0;
    for (size_t j = 0; j < 2 * probes; j++) {
        e.count = j % 2 ? self->outer : self->count;
        for (size_t i = 0; i < e.count; i++)
            r[i] = planes[j / 2 * size + self->U[i]];
        hb_descent descent = {.least = tolerance / 10};
        hb_krylov_solve(&(hb_krylov){e.count, probe_steps(&self->frame), &e, .multiply = multiply},
                        1, r, r + e.count, &descent);
        sum += j % 2 ? -descent.log_form : descent.log_form;
    }
    return sum;
}

/* The crossing is counted twice. It is taken to weigh as its share of each strip, less its share
 * of the plane. */
static double find_log_determinant(const equations *e)
{
    const circulant *self = e->self;
    double whole = 0, sum = self->frame.even ? 0 : probe_log_determinant(*e), crossing = 1;
    for (size_t k = 0; k < self->frequencies; k++)
        whole -= share_of(self, k) * log(e->P[k]);
    for (size_t d = 0; d < 2; d++) {
        const double share = (double)self->frame.widths[!d] / self->grid->axes[!d].points;
        sum += (1 - share) * hb_strip_log_determinant(e->strips[d]);
        crossing *= share;
    }
    return sum + (1 - crossing) * whole * self->grid->size;
}

/* As sums of squares, in which nothing cancels and the searches' errors multiply. */
static hb_status integrate(void *solver, G_GNUC_UNUSED int thread, double lambda,
                           G_GNUC_UNUSED const double *weights, double *gram,
                           double *log_determinant, hb_error *err)
{
    const circulant *self = solver;
    const size_t nrhs = self->system->nrhs, n = self->frequencies, length = 2 * n + self->count;
    g_auto(equations) e = {0};
    HB_TRY(factorise(self, lambda, &e, err));
    g_autofree double *roots = g_new(double, (nrhs * length));
    for (size_t j = 0; j < nrhs; j++) {
        double *root = roots + j * length;
        HB_TRY(complete(&e, self->system->data + j * self->rows, root + 2 * n, err));
        hb_circulant_to_waves(self->blur, e.plane, (double *)e.waves);
        for (size_t k = 0; k < n; k++)
            e.waves[k] *= sqrt(share_of(self, k) * e.P[k]);
        memcpy(root, e.waves, n * sizeof *e.waves);
    }
    cblas_dgemm(CblasColMajor, CblasTrans, CblasNoTrans, nrhs, nrhs, length, 1, roots, length,
                roots, length, 0, gram, nrhs);
    if (log_determinant)
        *log_determinant = find_log_determinant(&e);
    return HB_OK;
}

/* plane = centre + a + b, a and b being what each strip alone adds through the circulant. What they
 * take from P's own diagonal goes by shares instead, so that it stays positive. */
static void spread(const equations *e, filter which, double centre, double *plane)
{
    const hb_grid *grid = e->self->grid;
    const double *V = apply(e, which, NULL);
    g_autofree double *a = hb_strip_diagonal(e->strips[0], V),
                      *b = hb_strip_diagonal(e->strips[1], V);
    for (size_t y = 0; y < grid->axes[1].points; y++)
        for (size_t x = 0; x < grid->axes[0].points; x++)
            *plane++ =
                which == PRECISION ? (centre - a[x]) * (1 - b[y] / centre) : centre + a[x] + b[y];
}

/* Adds what U within the frame gives to the variances of the field and of the fit, by draws of
 * z ~ N(0, N^-1), each less its part that the strips alone would have. */
static hb_status add_draws(const equations *e, double *field, double *fit, hb_error *err)
{
    const circulant *self = e->self;
    const size_t n = self->count, size = self->grid->size;
    equations outer = *e;
    outer.count = self->outer;
    g_autofree double *r = g_new(double, 4 * n);
    double *z = r + n, *outer_r = z + n, *outer_z = outer_r + n;
    hb_rng rng = hb_rng_stream(0, HB_STREAM_PROBES, 1);
    for (int j = 0; j < DRAWS; j++) {
        hb_rng_normals(&rng, size, e->plane);
        hb_rng_normals(&rng, n, z);
        gather(e, apply(e, PRECISION_ROOT, e->plane), r);
        for (size_t i = 0; i < n; i++)
            outer_r[i] = r[i] += sqrt(1 - self->t[i] * self->t[i]) * z[i];
        HB_TRY(solve(e, r, z, &(hb_descent){.least = draw_tolerance}, err));
        HB_TRY(solve(&outer, outer_r, outer_z, &(hb_descent){.least = draw_tolerance / 20}, err));
        cblas_daxpy(outer.count, -1, outer_z, 1, z, 1);
        const double *moved = apply(e, WIENER, scatter(e, z));
        for (size_t i = 0; i < size; i++)
            field[i] += moved[i] * moved[i] / DRAWS;
        moved = apply(e, PRECISION, e->plane);
        for (size_t i = 0; i < size; i++)
            fit[i] += pow(e->plane[i] - moved[i], 2) / DRAWS;
    }
    return HB_OK;
}

/* A search for each row. */
static hb_status find_row_variances(const equations *e, const hb_operator *map, double *variances,
                                    hb_error *err)
{
    g_autofree double *r = g_new(double, 2 * e->count + 1);
    for (size_t i = 0; i < map->rows; i++) {
        g_autofree double *unit = hb_unit_vectors(map->rows, i, 1);
        hb_operator_apply(map, true, 1, unit, e->plane);
        const double whole =
            cblas_ddot(map->columns, e->plane, 1, apply(e, COVARIANCE, e->plane), 1);
        gather(e, apply(e, WIENER_TRANSPOSED, e->plane), r);
        hb_descent descent = {-whole, 1e-6};
        HB_TRY(solve(e, r, r + e->count, &descent, err));
        variances[i] = -descent.energy;
    }
    return HB_OK;
}

/* A datum's leverage is its weight times the variance of its fit. */
static hb_status find_variances(const equations *e, double *variances, hb_error *err)
{
    const circulant *self = e->self;
    const hb_problem *problem = self->system->problem;
    const size_t size = self->grid->size;
    double variance = 0, complement = 0;
    for (size_t k = 0; k < self->frequencies; k++) {
        complement += share_of(self, k) * e->P[k];
        variance += share_of(self, k) * creal(gain_of(e, COVARIANCE, k));
    }
    g_autofree double *field = g_new0(double, 3 * size);
    double *complements = field + size, *more = complements + size;
    spread(e, WIENER_TRANSPOSED, variance, field);
    spread(e, PRECISION, complement, complements);
    if (!self->frame.even)
        HB_TRY(add_draws(e, field, more, err));
    for (const hb_predictor *predictor = problem->predictors;
         predictor < problem->predictors + problem->predictor_count;
         variances += predictor++->map->rows) {
        for (size_t i = 0; predictor->is_data && i < self->rows; i++) {
            const size_t node = self->frame.nodes[i];
            const double weight = weight_of(self, i),
                         most = 1 - weight + weight * complements[node];
            variances[i] = fmax(most - weight * more[node], most / 20);
        }
        if (is_of_nodes(predictor))
            memcpy(variances, field, size * sizeof *field);
        else if (!predictor->is_data)
            HB_TRY(find_row_variances(e, predictor->map, variances, err));
    }
    return HB_OK;
}

/* The residual is both P x / weight^1/2 and -slack / t. Each counts where it is well determined. */
static hb_status find_means(const equations *e, const double *d, double *means, hb_error *err)
{
    const circulant *self = e->self;
    const hb_problem *problem = self->system->problem;
    g_autofree double *slack = g_new(double, e->count + 1);
    HB_TRY(complete(e, d, slack, err));
    const double *w = apply(e, WIENER, e->plane);
    for (const hb_predictor *predictor = problem->predictors;
         predictor < problem->predictors + problem->predictor_count && !predictor->is_data;
         means += predictor++->map->rows)
        hb_operator_apply(predictor->map, false, 1, w, means);
    if (!hb_problem_predicts_data(problem))
        return HB_OK;
    const double *Px = apply(e, PRECISION, e->plane), *shaded = scatter(e, slack);
    for (size_t i = 0; i < self->rows; i++)
        means[i] =
            sqrt(weight_of(self, i)) * Px[self->frame.nodes[i]] - shaded[self->frame.nodes[i]];
    return HB_OK;
}

static hb_status moments(void *solver, size_t count, const double *lambdas, double *means,
                         double *variances, hb_error *err)
{
    const circulant *self = solver;
    const size_t targets = hb_problem_targets(self->system->problem);
    for (size_t k = 0; k < count; k++) {
        g_auto(equations) e = {0};
        HB_TRY(factorise(self, lambdas[k], &e, err));
        for (size_t j = 0; j < self->system->nrhs; j++, means += targets)
            HB_TRY(find_means(&e, self->system->data + j * self->rows, means, err));
        HB_TRY(find_variances(&e, variances + k * targets, err));
    }
    return HB_OK;
}

/* Matheron's rule: a draw of the prior, plus the mean given what that leaves of the data. */
static hb_status draw(void *solver, G_GNUC_UNUSED int thread, double sigma, double delta,
                      const double *combination, hb_rng *rng, double *w, hb_error *err)
{
    const circulant *self = solver;
    const size_t size = self->grid->size, rows = self->rows;
    g_auto(equations) e = {0};
    HB_TRY(factorise(self, delta / sigma, &e, err));
    hb_rng_normals(rng, size, e.plane);
    hb_circulant_to_waves(self->blur, e.plane, (double *)e.waves);
    for (size_t k = 0; k < self->frequencies; k++)
        e.waves[k] *= sqrt(self->variances[k] / delta) / size;
    hb_circulant_to_field(self->blur, (double *)e.waves, e.plane);
    memcpy(w, e.plane, size * sizeof *w);
    g_autofree double *d = g_new(double, rows), *room = g_new(double, size);
    g_autoptr(hb_operator) G = hb_problem_whitened_map(self->system->problem);
    hb_operator_apply(G, false, 1, w, d);
    hb_rng_normals(rng, rows, room);
    cblas_daxpy(rows, 1 / sqrt(sigma), room, 1, d, 1);
    cblas_dgemv(CblasColMajor, CblasNoTrans, rows, self->system->nrhs, 1, self->system->data, rows,
                combination, 1, -1, d, 1);
    HB_TRY(complete(&e, d, room, err));
    cblas_daxpy(size, 1, apply(&e, WIENER, e.plane), 1, w, 1);
    return HB_OK;
}

const hb_solver_type hb_solver_circulant = {"circulant", HB_GAUSSIAN, estimate, create,
                                            destroy,     integrate,   moments,  .draw = draw};
