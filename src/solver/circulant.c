/* Any blur of a stationary field, seen through a frame in a periodic plane. If the data filled the
 * plane, S^-1 would be the circulant P = lambda / (lambda + c |k|^2). With U the nodes past the
 * frame,
 *
 *     d^T S^-1 d = the least x^T P x for x = d in the frame,    log det S = log det P_UU - log det
 * P,
 *
 * the mean is the Wiener filter W of that x, and the covariance gains W P_UU^-1 W^T.
 *
 * U is two strips that cross. Each is factored exactly, and together they precondition the search
 * for x. In the determinant and the variances they combine as if P were separable, which is right
 * for the area and the sides of the frame, and slightly off at its corners. */
#include <cblas.h>
#include <complex.h>
#include <math.h>
#include <string.h>

#include "domain/filter.h"
#include "map/convolution.h"
#include "solver/strip.h"
#include "solver/type.h"

enum { MOST_STEPS = 2000, USUAL_STEPS = 15 };

/* Of the log density, from stopping the search. */
static const double tolerance = 1e-4;

typedef struct {
    const hb_circulant *blur;              /* NULL if the map is no such thing. */
    size_t first[2], points[2], widths[2]; /* Of the frame along each axis, and of the rest. */
} framing;

typedef struct {
    const hb_system *system;
    framing frame;
    const hb_grid *grid;
    size_t frequencies, half;   /* Of the plane's transform, and along x. */
    double *variances, *signal; /* c and c |k|^2 */
    size_t count, *outside;     /* U */
} circulant;

/* The equations at one lambda, and room to solve them. */
typedef struct {
    const circulant *self;
    double lambda, *P;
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

static framing framing_of(const hb_operator *map)
{
    const hb_operator *observe;
    framing f = {hb_circulant_of(hb_operator_last_factor(map, &observe))};
    const hb_matrix *picks = observe ? hb_operator_matrix(observe) : NULL;
    if (!f.blur || f.blur->grid->dimension != 2 || (observe && !picks))
        return (framing){0};
    const size_t nx = f.blur->grid->axes[0].points, rows = map->rows;
    const size_t first = picks ? node_of(picks, 0) : 0,
                 last = picks ? node_of(picks, rows - 1) : rows - 1;
    for (size_t d = 0; d < 2; d++) {
        f.first[d] = d ? first / nx : first % nx;
        f.points[d] = (d ? last / nx : last % nx) + 1 - f.first[d];
        f.widths[d] = f.blur->grid->axes[d].points - f.points[d];
    }
    bool whole = last != SIZE_MAX && first <= last && f.points[0] * f.points[1] == rows;
    for (size_t y = 0, i = 0; whole && picks && y < f.points[1]; y++)
        for (size_t x = 0; x < f.points[0]; x++)
            whole &= node_of(picks, i++) == first + y * nx + x;
    return whole ? f : (framing){0};
}

/* Between the data and their place in the plane. */
static void copy_frame(const circulant *self, bool into_plane, const double *in, double *out)
{
    const framing *f = &self->frame;
    for (size_t y = 0; y < f->points[1]; y++) {
        const size_t datum = y * f->points[0],
                     node = (f->first[1] + y) * self->grid->axes[0].points + f->first[0];
        memcpy(out + (into_plane ? node : datum), in + (into_plane ? datum : node),
               f->points[0] * sizeof *in);
    }
}

static hb_estimate estimate(const hb_problem *problem, const hb_workload *workload)
{
    const framing frame = framing_of(problem->data.map);
    if (!frame.blur)
        return (hb_estimate){.obstacle =
                                 "the data are not a whole blurred picture on a periodic grid"};
    if (!hb_filter_of(problem->prior->root))
        return (hb_estimate){.obstacle = "the prior is not a formula in A"};
    if (!hb_operator_is_identity(problem->noise->whiten))
        return (hb_estimate){.obstacle = "the noise is not white"};
    if (workload->passes)
        return (hb_estimate){.obstacle = "it serves the samplers that integrate the field out"};
    for (size_t v = 0; v < problem->view_count; v++)
        if (!problem->views[v].is_data && !hb_operator_is_identity(problem->views[v].map))
            return (hb_estimate){.obstacle = "it gives the field only at the nodes"};
    const double size = problem->prior->size, nrhs = problem->flat_count + 1;
    const double strips = pow(frame.widths[0], 2) * problem->grid->axes[1].points +
                          pow(frame.widths[1], 2) * problem->grid->axes[0].points;
    const double solves = nrhs * (workload->integrals + 2 * workload->moments + workload->draws);
    const double seconds = 1e-4 + solves * USUAL_STEPS * (1e-8 * size + 4e-10 * strips);
    /* Corners count most in a small picture, where an exact back end is worth a short wait. */
    return (hb_estimate){.seconds = seconds,
                         .bytes = 8 * size * (8 + nrhs) * workload->threads,
                         .handicap = 0.05 / seconds};
}

/* Rounding spoils P_UU once P is negligible on the longest waves that fit in a strip. */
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

/* A flat level gets the variance of the longest wave, which keeps P smooth. */
static hb_status create(const hb_system *system, void **created, hb_traits *traits,
                        G_GNUC_UNUSED hb_error *err)
{
    const hb_gaussian *prior = system->problem->prior;
    const framing frame = framing_of(system->problem->data.map);
    const hb_circulant *blur = frame.blur;
    g_assert(blur);
    const size_t nx = blur->grid->axes[0].points, ny = blur->grid->axes[1].points,
                 n = blur->frequencies;
    circulant *self = *created = g_new(circulant, 1);
    *self = (circulant){system,
                        frame,
                        blur->grid,
                        n,
                        nx / 2 + 1,
                        g_new0(double, n),
                        g_new0(double, n),
                        .outside = g_new(size_t, nx * ny - system->problem->data.map->rows + 1)};
    const double *sd = hb_filter_of(prior->root)->gains;
    const bool level = sd[0] == 0 && prior->rank + prior->flat_count == prior->size;
    for (size_t y = 0, k = 0; y < ny; y++) {
        for (size_t x = 0; x < self->half; x++, k++) {
            const double s =
                k == 0 && level ? sd[cblas_idamax(prior->size, sd, 1)] : sd[y * nx + x];
            self->variances[k] = s * s;
            self->signal[k] = s * s * (pow(blur->gains[2 * k], 2) + pow(blur->gains[2 * k + 1], 2));
        }
        for (size_t x = 0; x < nx; x++)
            if (x - frame.first[0] >= frame.points[0] || y - frame.first[1] >= frame.points[1])
                self->outside[self->count++] = y * nx + x;
    }
    find_traits(self, traits);
    return HB_OK;
}

static void destroy(void *solver)
{
    circulant *self = solver;
    g_free(self->variances);
    g_free(self->signal);
    g_free(self->outside);
    g_free(self);
}

/* How many frequencies k stands for, with its conjugate, over their number. */
static double share_of(const circulant *self, size_t k)
{
    const size_t kx = k % self->half;
    return (kx == 0 || 2 * kx == self->grid->axes[0].points ? 1.0 : 2.0) / self->grid->size;
}

static double complex wiener_gain(const equations *e, size_t k)
{
    return e->P[k] / e->lambda * e->self->variances[k] *
           conj(((const double complex *)e->self->frame.blur->gains)[k]);
}

typedef enum { PRECISION, WIENER, WIENER_TRANSPOSED } filter;

/* other = that circulant times `in`; or, if that is NULL, its first column. */
static const double *apply(const equations *e, filter which, const double *in)
{
    const circulant *self = e->self;
    const double scale = 1.0 / self->grid->size;
    if (in)
        hb_circulant_to_waves(self->frame.blur, in, (double *)e->waves);
    for (size_t k = 0; !in && k < self->frequencies; k++)
        e->waves[k] = 1;
    for (size_t k = 0; which == PRECISION && k < self->frequencies; k++)
        e->waves[k] *= scale * e->P[k];
    for (size_t k = 0; which != PRECISION && k < self->frequencies; k++)
        e->waves[k] *= scale * (which == WIENER ? wiener_gain(e, k) : conj(wiener_gain(e, k)));
    hb_circulant_to_field(self->frame.blur, (double *)e->waves, e->other);
    return e->other;
}

static hb_status give_up(const equations *e, hb_error *err)
{
    hb_fail(err, HB_NOWHERE, "at delta/sigma = %.3g, rounding hides what lies past the frame",
            e->lambda);
    return hb_hint(err, "give noise.sd a number or a larger lower limit");
}

static hb_status factorise(const circulant *self, double lambda, equations *e, hb_error *err)
{
    const framing *frame = &self->frame;
    *e = (equations){self,
                     lambda,
                     g_new(double, self->frequencies),
                     .plane = g_aligned_alloc(self->grid->size, sizeof(double), 64),
                     g_aligned_alloc(self->grid->size, sizeof(double), 64),
                     g_aligned_alloc(self->frequencies, sizeof(double complex), 64)};
    for (size_t k = 0; k < self->frequencies; k++)
        e->P[k] = lambda / (lambda + self->signal[k]);
    const double *P = apply(e, PRECISION, NULL);
    for (size_t d = 0; d < 2; d++)
        if (!(e->strips[d] = hb_strip_new(self->grid, d, frame->first[d] + frame->points[d],
                                          self->frame.widths[d], P)))
            return give_up(e, err);
    return HB_OK;
}

static void scatter(const circulant *self, const double *values, double *plane)
{
    for (size_t i = 0; i < self->count; i++)
        plane[self->outside[i]] = values ? values[i] : 0;
}

static void gather(const circulant *self, const double *plane, double *values)
{
    for (size_t i = 0; i < self->count; i++)
        values[i] = plane[self->outside[i]];
}

/* Fills a plane x with d in the frame, and past it with what makes x^T P x least, by conjugate
 * gradients. */
static hb_status complete(const equations *e, const double *d, double *x, hb_error *err)
{
    const circulant *self = e->self;
    const size_t n = self->count, size = self->grid->size, rows = size - n;
    double mean = 0;
    for (size_t i = 0; i < rows; i++)
        mean += d[i] / rows;
    for (size_t i = 0; i < size; i++)
        e->plane[i] = mean;
    copy_frame(self, true, d, e->plane);
    memcpy(x, e->plane, size * sizeof *x);
    g_autofree double *r = g_new0(double, 3 * n + 1);
    double *z = r + n, *p = z + n, before = INFINITY;
    double energy = cblas_ddot(size, x, 1, apply(e, PRECISION, e->plane), 1);
    const double least = 1e-28 * cblas_ddot(size, x, 1, x, 1);
    gather(self, e->other, r);
    memset(e->plane, 0, size * sizeof *x);
    for (int step = 0; step < MOST_STEPS; step++) {
        scatter(self, r, e->plane);
        scatter(self, NULL, e->other);
        hb_strip_solve(e->strips[0], e->plane, e->other);
        hb_strip_solve(e->strips[1], e->plane, e->other);
        gather(self, e->other, z);
        const double excess = cblas_ddot(n, r, 1, z, 1);
        if (excess <= fmax(tolerance * energy / rows, least))
            return HB_OK;
        cblas_dscal(n, excess / before, p, 1);
        cblas_daxpy(n, 1, z, 1, p, 1);
        scatter(self, p, e->plane);
        gather(self, apply(e, PRECISION, e->plane), z);
        const double length = excess / cblas_ddot(n, p, 1, z, 1);
        cblas_daxpy(n, -length, z, 1, r, 1);
        for (size_t i = 0; i < n; i++)
            x[self->outside[i]] -= length * p[i];
        energy -= length * excess;
        before = excess;
    }
    return give_up(e, err);
}

/* The crossing is counted twice. It is taken to weigh as its share of each strip, less its share
 * of the plane. */
static double find_log_determinant(const equations *e)
{
    const circulant *self = e->self;
    double whole = 0, sum = 0, crossing = 1;
    for (size_t k = 0; k < self->frequencies; k++)
        whole -= share_of(self, k) * log(e->P[k]);
    for (size_t d = 0; d < 2; d++) {
        const double share = (double)self->frame.widths[!d] / self->grid->axes[!d].points;
        sum += (1 - share) * hb_strip_log_determinant(e->strips[d]);
        crossing *= share;
    }
    return sum + (1 - crossing) * whole * self->grid->size;
}

/* As sums over frequencies, in which nothing cancels and the searches' errors multiply. */
static hb_status integrate(void *solver, G_GNUC_UNUSED int thread, double lambda,
                           G_GNUC_UNUSED const double *weights, double *gram,
                           double *log_determinant, hb_error *err)
{
    const circulant *self = solver;
    const size_t nrhs = self->system->nrhs, n = self->frequencies, size = self->grid->size;
    g_auto(equations) e = {0};
    HB_TRY(factorise(self, lambda, &e, err));
    g_autofree double complex *roots = g_new(double complex, nrhs *n);
    g_autofree double *x = g_new(double, size);
    for (size_t j = 0; j < nrhs; j++) {
        HB_TRY(complete(&e, self->system->data + j * (size - self->count), x, err));
        hb_circulant_to_waves(self->frame.blur, memcpy(e.plane, x, size * sizeof *x),
                              (double *)e.waves);
        for (size_t k = 0; k < n; k++)
            roots[j * n + k] = sqrt(share_of(self, k) * e.P[k]) * e.waves[k];
    }
    cblas_dgemm(CblasColMajor, CblasTrans, CblasNoTrans, nrhs, nrhs, 2 * n, 1, (double *)roots,
                2 * n, (double *)roots, 2 * n, 0, gram, nrhs);
    if (log_determinant)
        *log_determinant = find_log_determinant(&e);
    return HB_OK;
}

/* plane = centre + a + b, a and b being what each strip alone adds through the circulant. What they
 * take from P's own diagonal goes by shares instead, so that it stays positive. */
static void spread(const equations *e, filter which, double centre)
{
    const hb_grid *grid = e->self->grid;
    const double *V = apply(e, which, NULL);
    g_autofree double *a = hb_strip_diagonal(e->strips[0], V),
                      *b = hb_strip_diagonal(e->strips[1], V);
    for (size_t y = 0, i = 0; y < grid->axes[1].points; y++)
        for (size_t x = 0; x < grid->axes[0].points; x++)
            e->plane[i++] =
                which == PRECISION ? (centre - a[x]) * (1 - b[y] / centre) : centre + a[x] + b[y];
}

/* Gives the plane to each view of the field, or its frame to the view of the data. */
static void fill_views(const circulant *self, bool of_data, const double *plane, double *out)
{
    const hb_problem *problem = self->system->problem;
    for (const hb_view *view = problem->views; view < problem->views + problem->view_count;
         out += view++->map->rows) {
        if (view->is_data && of_data)
            copy_frame(self, false, plane, out);
        else if (!view->is_data && !of_data)
            memcpy(out, plane, self->grid->size * sizeof *out);
    }
}

static hb_status moments_at(const circulant *self, double lambda, double *means, double *variances,
                            hb_error *err)
{
    const size_t size = self->grid->size, targets = hb_problem_targets(self->system->problem);
    g_auto(equations) e = {0};
    HB_TRY(factorise(self, lambda, &e, err));
    g_autofree double *x = g_new(double, size);
    for (size_t j = 0; j < self->system->nrhs; j++) {
        HB_TRY(complete(&e, self->system->data + j * (size - self->count), x, err));
        memcpy(e.plane, x, size * sizeof *x);
        fill_views(self, false, apply(&e, WIENER, e.plane), means + j * targets);
        fill_views(self, true, apply(&e, PRECISION, e.plane), means + j * targets);
    }
    double variance = 0, complement = 0;
    for (size_t k = 0; k < self->frequencies; k++) {
        complement += share_of(self, k) * e.P[k];
        variance += share_of(self, k) * e.P[k] * self->variances[k] / lambda;
    }
    spread(&e, WIENER_TRANSPOSED, variance);
    fill_views(self, false, e.plane, variances);
    spread(&e, PRECISION, complement);
    fill_views(self, true, e.plane, variances);
    return HB_OK;
}

static hb_status moments(void *solver, size_t count, const double *lambdas, double *means,
                         double *variances, hb_error *err)
{
    const circulant *self = solver;
    const size_t targets = hb_problem_targets(self->system->problem);
    for (size_t j = 0; j < count; j++)
        HB_TRY(moments_at(self, lambdas[j], means + j * self->system->nrhs * targets,
                          variances + j * targets, err));
    return HB_OK;
}

/* Matheron's rule: a draw of the prior, plus the mean given what that leaves of the data. */
static hb_status draw(void *solver, G_GNUC_UNUSED int thread, double sigma, double delta,
                      const double *combination, hb_rng *rng, double *w, hb_error *err)
{
    const circulant *self = solver;
    const size_t size = self->grid->size, rows = size - self->count;
    g_auto(equations) e = {0};
    HB_TRY(factorise(self, delta / sigma, &e, err));
    hb_rng_normals(rng, size, e.plane);
    hb_circulant_to_waves(self->frame.blur, e.plane, (double *)e.waves);
    for (size_t k = 0; k < self->frequencies; k++)
        e.waves[k] *= sqrt(self->variances[k] / delta) / size;
    hb_circulant_to_field(self->frame.blur, (double *)e.waves, e.plane);
    memcpy(w, e.plane, size * sizeof *w);
    g_autofree double *d = g_new(double, rows), *x = g_new(double, size);
    hb_operator_apply(self->system->problem->data.map, false, 1, w, d);
    hb_rng_normals(rng, rows, x);
    cblas_daxpy(rows, 1 / sqrt(sigma), x, 1, d, 1);
    cblas_dgemv(CblasColMajor, CblasNoTrans, rows, self->system->nrhs, 1, self->system->data, rows,
                combination, 1, -1, d, 1);
    HB_TRY(complete(&e, d, x, err));
    cblas_daxpy(size, 1, apply(&e, WIENER, memcpy(e.plane, x, size * sizeof *x)), 1, w, 1);
    return HB_OK;
}

const hb_solver_type hb_solver_circulant = {"circulant", HB_GAUSSIAN, estimate, create,
                                            destroy,     integrate,   moments,  .draw = draw};
