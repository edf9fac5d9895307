/* Vecchia's (1988) approximation under a kernel prior. The whitened data d_i = g_i w(x_i) + noise
 * of each site are pooled, exactly, into a value y = sum g d / sum g^2 and contrasts that hold only
 * noise. The density of the values is the product of their conditionals, each given m earlier
 * sites in place of all. With the innovations e = (y - weights . y_near) / sd,
 *
 *     D^T S^-1 D = contrasts^T contrasts + lambda e^T e,    log det S = sum log(sd^2 / noise).
 *
 * A target is conditioned on its own neighbours among the sites, so its variance is that of its
 * mean's error, however few they are. */
#include <cblas.h>
#include <float.h>
#include <math.h>
#include <string.h>

#include "solver/ordering.h"
#include "solver/type.h"

enum { CHUNK = 256 };

typedef struct {
    const hb_system *system;
    hb_ordering *ordering;
    size_t nrhs, sites;
    double *gains, *noise;
    double *values;    /* y: the right-hand sides of each site in turn. */
    double *contrasts; /* Their gram matrix. */

    size_t count;    /* Of the conditionals that `integrate` takes. */
    uint32_t *which; /* Their sites, and the weight of each; NULL for all. */
    double *counts;
} vecchia;

static const char *obstacle_to(const hb_problem *problem, const hb_workload *workload)
{
    if (!hb_operator_is_diagonal(problem->data.map))
        return "the data are not values of the field at their sites";
    if (!hb_operator_is_diagonal(problem->noise->whiten))
        return "the noise is correlated";
    if (hb_kernel_traits_of(problem->prior->kernel).nodes)
        return "the kernel is a matrix";
    if (problem->data.Z || workload->draws)
        return "there are groups or field draws";
    return workload->passes ? "the sampler is one of Gibbs's" : NULL;
}

static hb_estimate estimate(const hb_problem *problem, const hb_workload *workload)
{
    const double size = problem->data.map->rows, targets = hb_problem_targets(problem) - size;
    const double m = HB_USUAL_NEIGHBOURS, nrhs = problem->flat_count + 1;
    const double sweep = size * (hb_conditional_seconds(m) + nrhs * (m + nrhs / 10) * 1e-9);
    const double moments =
        2 * sweep + fmax(targets, 0) * 2 * hb_conditional_seconds(HB_USUAL_TARGET_NEIGHBOURS);
    return (hb_estimate){
        .obstacle = obstacle_to(problem, workload),
        .seconds = workload->integrals * sweep + MIN(workload->moments, 1) * moments,
        .bytes = size * (100 + 16 * nrhs + 16 * m),
    };
}

static hb_status not_definite(hb_error *err)
{
    hb_reject(err, HB_NOWHERE,
              "the kernel is not positive definite at the data's sites, given the noise");
    return hb_hint(err, "see what hibis kernel says of it, and name a repair; or allow more noise");
}

/* Of datum i: what its site's value leaves of it. */
static double contrast(const vecchia *self, size_t i, size_t side)
{
    const size_t rows = self->system->problem->data.map->rows, s = self->ordering->site_of[i];
    return self->sites == rows ? 0
                               : self->system->data[side * rows + i] -
                                     self->gains[i] * self->values[s * self->nrhs + side];
}

static void pool(vecchia *self)
{
    const size_t rows = self->system->problem->data.map->rows, nrhs = self->nrhs;
    self->values = g_new0(double, (self->sites + 1) * nrhs);
    for (size_t i = 0; i < rows; i++) {
        const size_t s = self->ordering->site_of[i];
        for (size_t side = 0; side < nrhs; side++)
            self->values[s * nrhs + side] +=
                self->gains[i] * self->noise[s] * self->system->data[side * rows + i];
    }
    self->contrasts = g_new0(double, (nrhs * nrhs));
    if (self->sites == rows)
        return;
    g_autofree double *left = g_new(double, (rows * nrhs));
    for (size_t side = 0; side < nrhs; side++)
        for (size_t i = 0; i < rows; i++)
            left[side * rows + i] = contrast(self, i, side);
    cblas_dgemm(CblasColMajor, CblasTrans, CblasNoTrans, nrhs, nrhs, rows, 1, left, rows, left,
                rows, 0, self->contrasts, nrhs);
}

/* Takes the site of rank r with the probability max(early / r, share / 2), so that each term has
 * half of the sample; the weights of those taken by chance add up to their population. */
static void thin(vecchia *self, double share)
{
    const double early = share * self->sites / (2 * (1 + log(2 / share)));
    self->which = g_new(uint32_t, self->sites);
    self->counts = g_new(double, self->sites);
    self->count = 0;
    double certain = 0, others = 0;
    for (size_t s = 0; s < self->sites; s++) {
        const double rank = self->ordering->tree->rank[s] + 1.0;
        const double u = (uint32_t)(s * (uint32_t)(HB_GOLDEN * 0x1p32)) * 0x1p-32;
        if (u * rank >= early && u >= share / 2)
            continue;
        const double weight = CLAMP(rank / early, 1, 2 / share);
        *(weight == 1 ? &certain : &others) += weight;
        self->which[self->count] = s;
        self->counts[self->count++] = weight;
    }
    for (size_t k = 0; k < self->count; k++)
        self->counts[k] *= self->counts[k] == 1 ? 1 : (self->sites - certain) / others;
}

static void destroy(void *backend)
{
    vecchia *self = backend;
    hb_ordering_release(self->ordering);
    g_free(self->gains);
    g_free(self->noise);
    g_free(self->values);
    g_free(self->contrasts);
    g_free(self->which);
    g_free(self->counts);
    g_free(self);
}

/* From the sites' ratios of signal to noise. */
static hb_traits traits_of(const vecchia *self)
{
    const hb_problem *problem = self->system->problem;
    hb_points sites = self->ordering->sites;
    sites.count = hb_kernel_traits_of(problem->prior->kernel).drifts ? sites.count : 1;
    g_autofree double *prior = g_new(double, sites.count);
    hb_kernel_diagonal(problem->prior->kernel, &sites, prior);
    double sum = 0, most = 0;
#pragma omp simd reduction(+ : sum) reduction(max : most)
    for (size_t s = 0; s < self->sites; s++) {
        const double ratio = prior[sites.count > 1 ? s : 0] / self->noise[s];
        sum += ratio;
        most = MAX(most, ratio);
    }
    const size_t rows = problem->data.map->rows;
    return (hb_traits){rows, sum / rows, 1024 * DBL_EPSILON * most};
}

static hb_status create(const hb_system *system, void **created, hb_traits *traits, hb_error *err)
{
    const hb_problem *problem = system->problem;
    hb_ordering *ordering = problem->ordering
                                ? hb_ordering_keep(problem->ordering)
                                : hb_ordering_new(problem, problem, NAN, 0, system->threads);
    const size_t sites = ordering->sites.count;
    vecchia *self = *created = g_new(vecchia, 1);
    *self =
        (vecchia){system, ordering, system->nrhs, sites, hb_data_gains(problem), .count = sites};
    self->noise = hb_ordering_noise(ordering, problem->data.map->rows, self->gains);
    pool(self);
    if (problem->share > 0 && problem->share < 1 && system->use != HB_EVERYTHING)
        thin(self, problem->share);
    *traits = traits_of(self);
    return traits->typical > 0 && isfinite(traits->typical) ? HB_OK : not_definite(err);
}

static hb_evidence evidence_at(const vecchia *self, double lambda, size_t m)
{
    return (hb_evidence){self->system->problem->prior->kernel, self->ordering->sites, self->noise,
                         lambda, m};
}

/* out = weights . the neighbours' values, for each side. */
static void regress(const double *values, size_t nrhs, size_t m, const double *weights,
                    const uint32_t *near, double *out)
{
    for (size_t side = 0; side < nrhs; side++) {
        double sum = 0;
#pragma omp simd reduction(+ : sum)
        for (size_t j = 0; j < m; j++)
            sum += weights[j] * values[near[j] * nrhs + side];
        out[side] = sum;
    }
}

/* Some conditionals' terms of the gram matrix and, returned, of the log determinant. U, if given,
 * gets their rows: those that take the values to sqrt(lambda) e. */
static double condition(const vecchia *self, double lambda, size_t first, size_t count,
                        double *gram, hb_matrix *U)
{
    const hb_ordering *o = self->ordering;
    const size_t m = o->data.m, nrhs = self->nrhs;
    g_autofree double *weights = g_new(double, (count * m)), *e = g_new(double, (count * nrhs));
    double variances[CHUNK], log_determinant = 0;
    uint32_t which[CHUNK];
    for (size_t k = 0; k < count; k++)
        which[k] = self->which ? self->which[first + k] : first + k;
    const hb_evidence evidence = evidence_at(self, lambda, m);
    hb_conditionals(&evidence, &o->sites, o->neighbours, count, which, weights, variances);
    for (size_t k = 0; k < count; k++) {
        const size_t s = which[k];
        const double noise = lambda * self->noise[s],
                     times = self->which ? self->counts[first + k] : 1;
        const double scale = sqrt(times * lambda / (variances[k] + noise));
        log_determinant += times * log1p(variances[k] / noise);
        regress(self->values, nrhs, m, weights + k * m, o->neighbours + s * m, e + k * nrhs);
        for (size_t side = 0; side < nrhs; side++)
            e[k * nrhs + side] = scale * (self->values[s * nrhs + side] - e[k * nrhs + side]);
        for (size_t j = 0, at = (first + k) * (m + 1); U && j <= m; j++, at++) {
            U->index[at] = (int)(j < m ? o->neighbours[s * m + j] : s);
            U->value[at] = j < m ? -scale * weights[k * m + j] : scale;
        }
    }
    cblas_dgemm(CblasColMajor, CblasNoTrans, CblasTrans, nrhs, nrhs, count, 1, e, nrhs, e, nrhs, 0,
                gram, nrhs);
    return log_determinant;
}

/* Its rows are not sorted, so it can only be applied or transposed. */
static hb_matrix *new_factor(const vecchia *self)
{
    const size_t width = self->ordering->data.m + 1;
    hb_matrix *U = g_new(hb_matrix, 1);
    *U = (hb_matrix){self->count, self->sites + 1, g_new(size_t, self->count + 1),
                     g_new(int, (self->count * width)), g_new(double, (self->count * width))};
    for (size_t k = 0; k <= self->count; k++)
        U->start[k] = k * width;
    return U;
}

static hb_status sweep(const vecchia *self, double lambda, double *gram, double *log_determinant,
                       hb_matrix *U, hb_error *err)
{
    const size_t entries = self->nrhs * self->nrhs;
    double sum = 0;
    memcpy(gram, self->contrasts, entries * sizeof *gram);
#pragma omp parallel for ordered schedule(dynamic) num_threads(self->system->threads)
    for (size_t first = 0; first < self->count; first += CHUNK) {
        g_autofree double *part = g_new(double, entries);
        const double term =
            condition(self, lambda, first, MIN(CHUNK, self->count - first), part, U);
#pragma omp ordered
        {
            sum += term;
            cblas_daxpy(entries, 1, part, 1, gram, 1);
        }
    }
    if (log_determinant)
        *log_determinant = sum;
    return isfinite(sum) ? HB_OK : not_definite(err);
}

static hb_status integrate(void *backend, G_GNUC_UNUSED int thread, double lambda,
                           G_GNUC_UNUSED const double *weights, double *gram,
                           double *log_determinant, hb_error *err)
{
    return sweep(backend, lambda, gram, log_determinant, NULL, err);
}

/* Where the moments of some views at one lambda go. */
typedef struct {
    double lambda;
    size_t targets;
    double *means, *variances;
} request;

/* With P = U^T U and c = g / sum g^2:
 *     S^-1 d = contrast + c (P y),    diag S^-1 = 1 - c g + c^2 diag P. */
static hb_status find_residuals(const vecchia *self, const request *r, hb_error *err)
{
    const size_t nrhs = self->nrhs, n = self->sites + 1;
    g_autoptr(hb_matrix) U = new_factor(self);
    g_autofree double *gram = g_new(double, (nrhs * nrhs)), *y = g_new0(double, n),
                      *e = g_new(double, n);
    HB_TRY(sweep(self, r->lambda, gram, NULL, U, err));
    const size_t rows = self->system->problem->data.map->rows;
    const uint32_t *site_of = self->ordering->site_of;
    for (size_t k = 0; k < hb_matrix_stored(U); k++)
        y[U->index[k]] += U->value[k] * U->value[k];
    for (size_t i = 0; i < rows; i++) {
        const double c = self->gains[i] * self->noise[site_of[i]];
        r->variances[i] = (self->sites < rows) * (1 - c * self->gains[i]) + c * c * y[site_of[i]];
    }
    for (size_t side = 0; side < nrhs; side++) {
        cblas_dcopy(n, self->values + side, nrhs, y, 1);
        hb_matrix_apply(U, false, 1, y, e);
        hb_matrix_apply(U, true, 1, e, y);
        for (size_t i = 0; i < rows; i++)
            r->means[side * r->targets + i] =
                contrast(self, i, side) + self->gains[i] * self->noise[site_of[i]] * y[site_of[i]];
    }
    return HB_OK;
}

/* For `count` views in a row that have the same sites. */
static void predict(const vecchia *self, const request *r, const hb_view *views, size_t count)
{
    const size_t rows = views->map->rows, m = self->ordering->targets.m, nrhs = self->nrhs;
    const hb_evidence evidence = evidence_at(self, r->lambda, m);
    double *scales[HB_MAX_VIEWS];
    for (size_t v = 0; v < count; v++)
        scales[v] = hb_view_scales(&views[v]);
#pragma omp parallel for schedule(dynamic) num_threads(self->system->threads)
    for (size_t first = 0; first < rows; first += CHUNK) {
        const double *axes[HB_TREE_AXES];
        const hb_points places = hb_points_of(&views->sites, first, MIN(CHUNK, rows - first), axes);
        g_autofree uint32_t *near = g_new(uint32_t, (places.count * m));
        g_autofree double *weights = g_new(double, (places.count * m)), *mean = g_new(double, nrhs);
        double variances[CHUNK];
        hb_ordering_search(self->ordering, &places, m, near);
        hb_conditionals(&evidence, &places, near, places.count, NULL, weights, variances);
        for (size_t k = 0; k < places.count; k++) {
            regress(self->values, nrhs, m, weights + k * m, near + k * m, mean);
            for (size_t v = 0, i = first + k; v < count; v++, i += rows) {
                const double scale = scales[v][first + k];
                r->variances[i] = scale * scale * variances[k] / r->lambda;
                for (size_t side = 0; side < nrhs; side++)
                    r->means[side * r->targets + i] = scale * mean[side];
            }
        }
    }
    for (size_t v = 0; v < count; v++)
        g_free(scales[v]);
}

static bool share_sites(const hb_view *a, const hb_view *b)
{
    bool same = !b->is_data && a->sites.rows == b->sites.rows && a->map->rows == b->map->rows;
    for (size_t d = 0; same && d < a->sites.count; d++)
        same = memcmp(a->sites.columns[d].values, b->sites.columns[d].values,
                      a->sites.rows * sizeof(double)) == 0;
    return same;
}

static hb_status moments(void *backend, size_t count, const double *lambdas, double *means,
                         double *variances, hb_error *err)
{
    const vecchia *self = backend;
    const hb_problem *problem = self->system->problem;
    const size_t targets = hb_problem_targets(problem);
    const hb_view *end = problem->views + problem->view_count;
    for (size_t j = 0; j < count; j++) {
        request r = {lambdas[j], targets, means + j * self->nrhs * targets,
                     variances + j * targets};
        for (const hb_view *view = problem->views; view < end;) {
            size_t alike = 1;
            while (view + alike < end && share_sites(view, view + alike))
                alike++;
            if (view->is_data)
                HB_TRY(find_residuals(self, &r, err));
            else
                predict(self, &r, view, alike);
            r.means += alike * view->map->rows;
            r.variances += alike * view->map->rows;
            view += alike;
        }
    }
    return isfinite(cblas_dasum(count * targets, variances, 1)) ? HB_OK : not_definite(err);
}

const hb_solver_type hb_solver_vecchia = {
    .name = "vecchia",
    .prior = HB_KERNEL,
    .estimate = estimate,
    .create = create,
    .destroy = destroy,
    .integrate = integrate,
    .moments = moments,
};
