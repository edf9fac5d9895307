/* Vecchia's (1988) approximation under a kernel prior. The whitened data d_i = g_i w(x_i) + noise
 * of each site are pooled, exactly, into a value y = sum g d / sum g^2 and contrasts that hold only
 * noise. The density of the values is the product of their conditionals, each given m earlier
 * sites in place of all. With the innovations e = (y - weights . y_near) / sd,
 *
 *     D^T S^-1 D = contrasts^T contrasts + lambda e^T e,    log det S = sum log(sd^2 / noise).
 *
 * A target is conditioned on neighbours among the sites alone, so its variance is that of its
 * mean's error, however few they are. */
#include <cblas.h>
#include <float.h>
#include <math.h>
#include <string.h>

#include "base/golden.h"
#include "base/norm.h"
#include "base/simd.h"
#include "base/sparse_algebra.h"
#include "model/covariance.h"
#include "solver/effects.h"
#include "solver/kriging.h"
#include "solver/simulation.h"
#include "solver/type.h"

enum { CHUNK = 256, SIDES = 4, MOST_STRIPES = 128, MOST_SUMS = 1 << 22 };

typedef struct {
    const hb_system *system;
    hb_ordering *ordering;
    size_t nrhs, sites;
    double *gains, *noise;
    double *values;    /* y: the right-hand sides of each site in turn. */
    double *contrasts; /* Their gram matrix. */
    /* If there are groups: the values of their whitened Z, and its contrasts if sites repeat. */
    hb_matrix *Y, *Z;

    size_t count;    /* Of the conditionals that `integrate` takes. */
    uint32_t *which; /* Their sites, and the weight of each; NULL for all. */
    double *counts;
    bool borrows; /* All of that but the system. */
} vecchia;

static const char *obstacle_to(const hb_problem *problem)
{
    if (!hb_operator_is_diagonal(problem->data.map))
        return "the data are not values of the field at their sites";
    if (!hb_operator_is_diagonal(problem->noise->whiten))
        return "the noise is correlated";
    if (hb_kernel_traits_of(problem->prior->kernel).nodes)
        return "the kernel is a matrix";
    if (problem->data.on_nodes &&
        hb_covariance_has_white(problem->prior->kernel, &problem->data.sites))
        return "the data and the nodes share a white term";
    for (size_t v = 0; v < problem->predictor_count; v++)
        if (problem->predictors[v].K && !hb_operator_is_diagonal(problem->predictors[v].map))
            return "the predictions are not values of the field at their sites";
    return NULL;
}

static hb_estimate estimate(const hb_problem *problem, const hb_workload *workload)
{
    const double size = problem->data.map->rows, targets = hb_problem_targets(problem) - size;
    const double m = problem->ordering ? problem->ordering->data.m : HB_USUAL_NEIGHBOURS,
                 nrhs = problem->flat_count + 1;
    const double levels = problem->data.Z ? problem->data.Z->columns : 0;
    const double dearer = 0.4 + 0.6 * hb_kernel_lane_cost(problem->prior->kernel);
    const double sweep = size * (dearer * hb_conditional_seconds(m) +
                                 nrhs * (m + nrhs / 10) * 1e-9 + (levels > 0) * 1e-6) +
                         pow(levels, 3) / HB_OPERATIONS_A_SECOND;
    const double moments = 2 * sweep + fmax(targets, 0) * 2 * dearer *
                                           hb_conditional_seconds(HB_USUAL_TARGET_NEIGHBOURS);
    return (hb_estimate){
        .obstacle = obstacle_to(problem),
        .seconds =
            workload->integrals * sweep + MIN(workload->moments, 1) * moments +
            (workload->draws ? workload->draws * (sweep + 2 * hb_simulation_seconds(problem)) : 0),
        .bytes = size * (100 + 16 * nrhs + (levels ? 120 : 16) * m) + 8 * levels * levels,
    };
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
    self->values = g_new0(double, (self->sites + 1) * nrhs + SIDES);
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

static void pool_groups(vecchia *self)
{
    const hb_problem *problem = self->system->problem;
    const size_t rows = problem->data.map->rows;
    g_autoptr(hb_operator) whitened = hb_operator_product(problem->noise->whiten, problem->data.Z);
    g_autoptr(hb_matrix) Z = hb_operator_to_sparse(whitened, NULL);
    g_autofree hb_entry *entries = g_new(hb_entry, rows);
    for (size_t i = 0; i < rows; i++)
        entries[i] = (hb_entry){(int)i, (int)self->ordering->site_of[i], self->gains[i]};
    g_autoptr(hb_matrix) G = hb_matrix_sparse(rows, self->sites + 1, rows, entries);
    g_autoptr(hb_matrix) pooling = hb_matrix_transposed(G);
    for (size_t s = 0; s < self->sites; s++)
        for (size_t k = pooling->start[s]; k < pooling->start[s + 1]; k++)
            pooling->value[k] *= self->noise[s];
    self->Y = hb_sparse_product(pooling, Z);
    g_autoptr(hb_matrix) shared = self->sites < rows ? hb_sparse_product(G, self->Y) : NULL;
    self->Z = shared ? hb_sparse_sum(1, Z, -1, shared) : NULL;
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
    g_autofree vecchia *self = backend;
    if (self->borrows)
        return;
    hb_ordering_release(self->ordering);
    g_free(self->gains);
    g_free(self->noise);
    g_free(self->values);
    g_free(self->contrasts);
    hb_matrix_free(self->Y);
    hb_matrix_free(self->Z);
    g_free(self->which);
    g_free(self->counts);
}

/* From the sites' ratios of signal to noise. */
HB_VECTORISED static hb_status find_traits(const vecchia *self, hb_traits *traits, hb_error *err)
{
    const hb_problem *problem = self->system->problem;
    hb_points sites = self->ordering->sites;
    sites.count = hb_kernel_traits_of(problem->prior->kernel).drifts ? sites.count : 1;
    g_autofree double *prior = g_new(double, sites.count);
    hb_kernel_diagonal(problem->prior->kernel, &sites, prior);
    const size_t step = sites.count > 1;
    double sum = 0, most = 0;
#pragma omp simd reduction(+ : sum) reduction(max : most)
    for (size_t s = 0; s < self->sites; s++) {
        const double ratio = prior[s * step] / self->noise[s];
        sum += ratio;
        most = MAX(most, ratio);
    }
    const size_t rows = problem->data.map->rows;
    *traits = (hb_traits){rows, sum / rows, 1024 * DBL_EPSILON * most};
    return sum > 0 && isfinite(sum) ? HB_OK : hb_not_definite(err);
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
    if (problem->data.Z)
        pool_groups(self);
    /* A level's effect would fit a few weighted data too well. */
    const double share = fmax(problem->share * problem->data.map->rows / sites,
                              self->Y ? 200.0 * self->Y->columns / sites : 0);
    if (problem->share > 0 && share < 1 && system->use < HB_ONE_DRAW)
        thin(self, share);
    return find_traits(self, traits, err);
}

static hb_status borrow(const void *lender, const hb_system *system, void **created,
                        hb_traits *traits, hb_error *err)
{
    vecchia *self = *created = g_memdup2(lender, sizeof *self);
    self->system = system;
    self->borrows = true;
    return find_traits(self, traits, err);
}

static hb_evidence evidence_at(const vecchia *self, double lambda, size_t m)
{
    return (hb_evidence){self->system->problem->prior->kernel, self->ordering->sites, self->noise,
                         lambda, m};
}

/* out = weights . the neighbours' values, for each side. It reads SIDES of them at once. */
HB_VECTORISED static void regress(const double *values, size_t nrhs, size_t m,
                                  const double *weights, const uint32_t *near, double *out)
{
    for (size_t first = 0; first < nrhs; first += SIDES) {
        double sums[SIDES] = {0};
        for (size_t j = 0; j < m; j++) {
            const double *row = values + near[j] * nrhs + first;
#pragma omp simd
            for (size_t side = 0; side < SIDES; side++)
                sums[side] += weights[j] * row[side];
        }
        for (size_t side = 0; side < SIDES && first + side < nrhs; side++)
            out[first + side] = sums[side];
    }
}

/* Turns the conditionals' variances into the scales of their innovations, and returns their terms
 * of the log determinant. Each counts so many times. */
HB_VECTORISED static double standardise(size_t count, double lambda, const double *noise,
                                        const double *times, double *variances)
{
    double sum = 0;
#pragma omp simd reduction(+ : sum)
    for (size_t k = 0; k < count; k++) {
        sum += times[k] * log1p(variances[k] / (lambda * noise[k]));
        variances[k] = sqrt(times[k] * lambda / (variances[k] + lambda * noise[k]));
    }
    return sum;
}

/* Adds some conditionals' terms to the gram matrix, and returns those of the log determinant. U, if
 * given, gets their rows: those that take the values to sqrt(lambda) e. */
static double condition(const vecchia *self, double lambda, size_t first, size_t count,
                        double *gram, hb_matrix *U)
{
    const hb_ordering *o = self->ordering;
    const size_t m = o->data.m, nrhs = self->nrhs;
    g_autofree double *weights = g_new(double, (count * m)), *e = g_new(double, (count * nrhs));
    double scales[CHUNK], noise[CHUNK], times[CHUNK];
    uint32_t which[CHUNK];
    for (size_t k = 0; k < count; k++) {
        which[k] = self->which ? self->which[first + k] : first + k;
        times[k] = self->which ? self->counts[first + k] : 1;
        noise[k] = self->noise[which[k]];
    }
    const hb_evidence evidence = evidence_at(self, lambda, m);
    hb_conditionals(&evidence, &o->sites, o->neighbours, count, which, weights, scales);
    const double log_determinant = standardise(count, lambda, noise, times, scales);
    for (size_t k = 0; k < count; k++) {
        const size_t s = which[k];
        const double scale = scales[k];
        regress(self->values, nrhs, m, weights + k * m, o->neighbours + s * m, e + k * nrhs);
        for (size_t side = 0; side < nrhs; side++)
            e[k * nrhs + side] = scale * (self->values[s * nrhs + side] - e[k * nrhs + side]);
        for (size_t j = 0, at = (first + k) * (m + 1); U && j <= m; j++, at++) {
            U->index[at] = (int)(j < m ? o->neighbours[s * m + j] : s);
            U->value[at] = j < m ? -scale * weights[k * m + j] : scale;
        }
    }
    cblas_dgemm(CblasColMajor, CblasNoTrans, CblasTrans, nrhs, nrhs, count, 1, e, nrhs, e, nrhs, 1,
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

/* What a sweep over the conditionals finds; the last three only if they are wanted or needed. */
typedef struct {
    double lambda, *gram, log_determinant;
    hb_matrix *U, *UY;
    hb_effects effects;
} factor;

static void factor_clear(factor *f)
{
    g_free(f->gram);
    hb_matrix_free(f->U);
    hb_matrix_free(f->UY);
    hb_effects_clear(&f->effects);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(factor, factor_clear)

/* e = U y, for one right-hand side. */
static void find_innovations(const vecchia *self, const factor *f, size_t side, double *e)
{
    g_autofree double *y = g_new(double, self->sites + 1);
    cblas_dcopy(self->sites + 1, self->values + side, self->nrhs, y, 1);
    hb_matrix_apply(f->U, false, 1, y, e);
}

static void add_effects(const vecchia *self, factor *f)
{
    g_autofree double *e = g_new(double, (self->nrhs * self->count));
    for (size_t side = 0; side < self->nrhs; side++)
        find_innovations(self, f, side, e + side * self->count);
    f->UY = hb_sparse_product(f->U, self->Y);
    f->effects = hb_effects_new(self->Y->columns, self->nrhs, f->lambda);
    hb_effects_observe(&f->effects, f->UY, e);
    if (self->Z)
        hb_effects_observe(&f->effects, self->Z, self->system->data);
    f->log_determinant += hb_effects_integrate(&f->effects, f->gram);
}

static hb_status sweep(const vecchia *self, double lambda, bool keep, factor *f, hb_error *err)
{
    const size_t entries = self->nrhs * self->nrhs;
    *f = (factor){lambda, g_memdup2(self->contrasts, entries * sizeof *f->gram),
                  .U = keep || self->Y ? new_factor(self) : NULL};
    /* Each stripe of chunks has its own sums, so that none depends on the threads. */
    const size_t stripes = CLAMP(MOST_SUMS / entries, 1, MOST_STRIPES);
    g_autofree double *sums = g_new0(double, (stripes * (entries + 1)));
#pragma omp parallel for schedule(dynamic) num_threads(self->system->threads)
    for (size_t k = 0; k < stripes; k++) {
        double *own = sums + k * (entries + 1);
        for (size_t first = k * CHUNK; first < self->count; first += stripes * CHUNK)
            own[entries] +=
                condition(self, lambda, first, MIN(CHUNK, self->count - first), own, f->U);
    }
    for (size_t k = 0; k < stripes; k++) {
        cblas_daxpy(entries, 1, sums + k * (entries + 1), 1, f->gram, 1);
        f->log_determinant += sums[k * (entries + 1) + entries];
    }
    if (self->Y)
        add_effects(self, f);
    return isfinite(f->log_determinant) ? HB_OK : hb_not_definite(err);
}

static hb_status integrate(void *backend, G_GNUC_UNUSED int thread, double lambda,
                           G_GNUC_UNUSED const double *weights, double *gram,
                           double *log_determinant, hb_error *err)
{
    const vecchia *self = backend;
    g_auto(factor) f = {0};
    HB_TRY(sweep(self, lambda, false, &f, err));
    memcpy(gram, f.gram, self->nrhs * self->nrhs * sizeof *gram);
    if (log_determinant)
        *log_determinant = f.log_determinant;
    return HB_OK;
}

/* Where the moments of some predictors at one lambda go. */
typedef struct {
    const factor *factor;
    size_t targets;
    double *means, *variances;
} request;

/* The effects take S0^-1 Z gamma from the residuals. */
static void take_effects(const vecchia *self, const request *r)
{
    const size_t rows = self->system->problem->data.map->rows;
    g_autoptr(hb_matrix) Ut = hb_matrix_transposed(r->factor->U);
    g_autoptr(hb_matrix) PY = hb_sparse_product(Ut, r->factor->UY);
    g_autofree size_t *sites = g_new(size_t, rows);
    for (size_t i = 0; i < rows; i++)
        sites[i] = self->ordering->site_of[i];
    g_autoptr(hb_matrix) R = hb_matrix_select_rows(PY, rows, sites);
    for (size_t i = 0; i < rows; i++)
        cblas_dscal(R->start[i + 1] - R->start[i], self->gains[i] * self->noise[sites[i]],
                    R->value + R->start[i], 1);
    g_autoptr(hb_matrix) whole = self->Z ? hb_sparse_sum(1, R, 1, self->Z) : NULL;
    hb_effects_add(&r->factor->effects, whole ? whole : R, -1, r->targets, r->means, r->variances);
}

/* With P = U^T U and c = g / sum g^2:
 *     S^-1 d = contrast + c (P y),    diag S^-1 = 1 - c g + c^2 diag P. */
static void find_residuals(const vecchia *self, const request *r)
{
    const size_t n = self->sites + 1, rows = self->system->problem->data.map->rows;
    const hb_matrix *U = r->factor->U;
    g_assert(U);
    const uint32_t *site_of = self->ordering->site_of;
    g_autofree double *y = g_new0(double, n), *e = g_new(double, n);
    for (size_t k = 0; k < U->start[U->rows]; k++)
        y[U->index[k]] += U->value[k] * U->value[k];
    for (size_t i = 0; i < rows; i++) {
        const double c = self->gains[i] * self->noise[site_of[i]];
        r->variances[i] = (self->sites < rows) * (1 - c * self->gains[i]) + c * c * y[site_of[i]];
    }
    for (size_t side = 0; side < self->nrhs; side++) {
        find_innovations(self, r->factor, side, e);
        hb_matrix_apply(U, true, 1, e, y);
        for (size_t i = 0; i < rows; i++)
            r->means[side * r->targets + i] =
                contrast(self, i, side) + self->gains[i] * self->noise[site_of[i]] * y[site_of[i]];
    }
    if (self->Y)
        take_effects(self, r);
}

/* Some predictors in a row that have the same sites, and the order in which those are taken. */
typedef struct {
    const hb_predictor *predictors;
    size_t count;
    double *scales[HB_MAX_PREDICTORS];
    uint32_t *order;
} batch;

/* Some targets gain (Z - scale W Y) gamma, where W holds their weights. */
static void give_effects(const request *r, const hb_predictor *predictor, const size_t *rows,
                         const double *scales, const hb_matrix *WY)
{
    g_autoptr(hb_matrix) Z =
        hb_matrix_select_rows(hb_operator_matrix(predictor->Z), WY->rows, rows);
    g_autoptr(hb_matrix) S = hb_sparse_diagonal(WY->rows, scales);
    g_autoptr(hb_matrix) explained = hb_sparse_product(S, WY);
    g_autoptr(hb_matrix) R = hb_sparse_sum(1, Z, -1, explained);
    hb_effects_add(&r->factor->effects, R, 1, r->targets, r->means, r->variances);
}

static void predict_some(const vecchia *self, const request *r, const batch *b, size_t first,
                         size_t count)
{
    const hb_frame *sites = &b->predictors->sites;
    const size_t all = b->predictors->map->rows, nrhs = self->nrhs;
    const hb_evidence evidence =
        evidence_at(self, r->factor->lambda, hb_ordering_neighbours_for(self->ordering, all));
    size_t rows[CHUNK];
    double x[HB_TREE_AXES][CHUNK], error_bounds[CHUNK], scales[CHUNK], variances[CHUNK];
    for (size_t k = 0; k < count; k++) {
        rows[k] = b->order[first + k];
        for (size_t d = 0; d < sites->count; d++)
            x[d][k] = sites->columns[d].values[rows[k]];
    }
    const hb_points places = {count, sites->count, (const double *[]){x[0], x[1], x[2], x[3]}};
    g_autoptr(hb_matrix) W = hb_krige(self->ordering, &evidence, &places, error_bounds);
    g_autoptr(hb_matrix) WY = self->Y ? hb_sparse_product(W, self->Y) : NULL;
    g_autofree double *kriged = g_new(double, (count * nrhs)),
                      *means = g_new(double, (count * nrhs));
    for (size_t k = 0; k < count; k++)
        regress(self->values, nrhs, W->start[k + 1] - W->start[k], W->value + W->start[k],
                (const uint32_t *)W->index + W->start[k], kriged + k * nrhs);
    for (size_t v = 0; v < b->count; v++) {
        for (size_t k = 0; k < count; k++) {
            scales[k] = b->scales[v][rows[k]];
            variances[k] = scales[k] * scales[k] * error_bounds[k] / evidence.lambda;
            for (size_t side = 0; side < nrhs; side++)
                means[side * count + k] = scales[k] * kriged[k * nrhs + side];
        }
        if (WY)
            give_effects(&(request){r->factor, count, means, variances}, &b->predictors[v], rows,
                         scales, WY);
        for (size_t k = 0; k < count; k++) {
            r->variances[v * all + rows[k]] = variances[k];
            for (size_t side = 0; side < nrhs; side++)
                r->means[side * r->targets + v * all + rows[k]] = means[side * count + k];
        }
    }
}

/* Halves them as their order does, so that those of a chunk lie together. */
static void predict_halves(const vecchia *self, const request *r, const batch *b, size_t first,
                           size_t count)
{
    if (count <= CHUNK) {
#pragma omp task
        predict_some(self, r, b, first, count);
        return;
    }
    predict_halves(self, r, b, first, count / 2);
    predict_halves(self, r, b, first + count / 2, count - count / 2);
}

static void predict(const vecchia *self, const request *r, const hb_predictor *predictors,
                    size_t count)
{
    const double *axes[HB_TREE_AXES];
    const hb_points places = hb_points_of(&predictors->sites, 0, predictors->map->rows, axes);
    if (places.count == 0)
        return;
    batch b = {predictors, count, .order = hb_metric_order(self->ordering->metrics, &places)};
    for (size_t v = 0; v < count; v++)
        b.scales[v] = hb_operator_sums(predictors[v].map, false);
#pragma omp parallel num_threads(self->system->threads)
#pragma omp single
    predict_halves(self, r, &b, 0, places.count);
    for (size_t v = 0; v < count; v++)
        g_free(b.scales[v]);
    g_free(b.order);
}

static bool are_alike(const hb_predictor *a, const hb_predictor *b)
{
    return !b->is_data && b->K && a->map->rows == b->map->rows && hb_share_sites(a, b);
}

static hb_status moments(void *backend, size_t count, const double *lambdas, double *means,
                         double *variances, hb_error *err)
{
    const vecchia *self = backend;
    const hb_problem *problem = self->system->problem;
    const size_t targets = hb_problem_targets(problem);
    const hb_predictor *end = problem->predictors + problem->predictor_count;
    memset(means, 0, count * self->nrhs * targets * sizeof *means);
    memset(variances, 0, count * targets * sizeof *variances);
    for (size_t j = 0; j < count; j++) {
        g_auto(factor) f = {lambdas[j]};
        if (self->Y || hb_problem_predicts_data(problem))
            HB_TRY(sweep(self, lambdas[j], true, &f, err));
        if (self->Y)
            hb_effects_invert(&f.effects);
        request r = {&f, targets, means + j * self->nrhs * targets, variances + j * targets};
        for (const hb_predictor *predictor = problem->predictors; predictor < end;) {
            size_t alike = 1;
            while (predictor + alike < end && are_alike(predictor, predictor + alike))
                alike++;
            if (predictor->is_data)
                find_residuals(self, &r);
            else if (predictor->K)
                predict(self, &r, predictor, alike);
            else /* The effects themselves. */
                hb_effects_add(&f.effects, hb_operator_matrix(predictor->Z), 1, targets, r.means,
                               r.variances);
            r.means += alike * predictor->map->rows;
            r.variances += alike * predictor->map->rows;
            predictor += alike;
        }
    }
    return isfinite(hb_norm1(count * targets, variances, 1)) ? HB_OK : hb_not_definite(err);
}

static hb_status draw(void *backend, G_GNUC_UNUSED int thread, double sigma, double delta,
                      const double *combination, hb_rng *rng, double *w, hb_error *err)
{
    const vecchia *self = backend;
    const hb_problem *problem = self->system->problem;
    const size_t rows = problem->data.map->rows, n = self->sites + 1;
    const double lambda = delta / sigma;
    g_autofree double *y = g_new0(double, n), *values = g_new(double, rows),
                      *noise = g_new(double, rows);
    if (self->Y) {
        g_auto(factor) f = {0};
        g_autofree double *gamma = g_new(double, self->Y->columns);
        HB_TRY(sweep(self, lambda, false, &f, err));
        hb_effects_draw(&f.effects, sigma, combination, rng, gamma);
        hb_matrix_apply(self->Y, false, 1, gamma, y);
    }
    cblas_dgemv(CblasRowMajor, CblasNoTrans, n, self->nrhs, 1, self->values, self->nrhs,
                combination, 1, -1, y, 1);
    for (size_t i = 0; i < rows; i++) {
        values[i] = y[self->ordering->site_of[i]];
        noise[i] = lambda * self->noise[self->ordering->site_of[i]];
    }
    g_autoptr(hb_ordering) path =
        problem->path ? hb_ordering_keep(problem->path) : hb_ordering_of_nodes(problem, lambda, 1);
    return hb_simulate(path, problem, values, noise, delta, rng, w, err);
}

const hb_solver_type hb_solver_vecchia = {
    .name = "vecchia",
    .prior = HB_KERNEL,
    .estimate = estimate,
    .create = create,
    .destroy = destroy,
    .integrate = integrate,
    .moments = moments,
    .draw = draw,
    .borrow = borrow,
};
