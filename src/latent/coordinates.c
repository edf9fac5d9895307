#include "latent/coordinates.h"

#include "base/sparse_algebra.h"

const hb_solver_type *const hb_latent_solvers[] = {&hb_latent_dense,
                                                   &hb_latent_sparse,
                                                   &hb_latent_vecchia,
                                                   &hb_latent_vecchia_dense,
                                                   &hb_latent_vecchia_sparse,
                                                   &hb_latent_spectral,
                                                   NULL};

hb_status hb_no_root(hb_error *err)
{
    hb_reject(err, HB_NOWHERE, "rounding leaves the posterior precision without a factor");
    return hb_hint(err, "keep the noise away from 0 with its hyperprior");
}

static hb_status from_kernel(hb_coordinates *c, const hb_coordinates *like, hb_error *err)
{
    HB_TRY(hb_kernel_factor_new(c->problem, c->type->conditional, like ? like->kernel : NULL,
                                &c->kernel, err));
    const hb_kernel_factor *k = c->kernel;
    const size_t effects = c->problem->data.Z ? c->problem->data.Z->columns : 0;
    g_autoptr(hb_operator) field =
        c->type->white ? hb_operator_product(k->select, k->root) : hb_operator_keep(k->select);
    c->basis = hb_operator_extended(field, effects);
    if (!c->type->white) {
        c->Q = hb_operator_extended(k->precision, effects);
        c->log_determinant = k->log_determinant;
    }
    return HB_OK;
}

/* Flat directions may have any finite variance, as X spans them. */
static void from_precision(hb_coordinates *c, const hb_coordinates *like)
{
    const hb_gaussian *prior = c->problem->prior;
    c->basis = hb_operator_identity(prior->size);
    if (like && like->problem->prior == prior) {
        c->Q = hb_operator_keep(like->Q);
        c->log_determinant = like->log_determinant;
        return;
    }
    g_auto(hb_precision) precision = prior->precision(prior);
    g_autoptr(hb_matrix) Q = hb_operator_to_sparse(precision.Q, NULL);
    c->Q = hb_operator_of_matrix(hb_pinned(Q, prior->flat_count, prior->flat, &c->log_determinant));
    c->log_determinant += precision.log_determinant;
}

hb_status hb_coordinates_new(const hb_root_type *type, hb_problem *problem,
                             const hb_coordinates *like, hb_coordinates **created, hb_error *err)
{
    g_autoptr(hb_coordinates) c = g_atomic_rc_box_new0(hb_coordinates);
    c->type = type;
    c->problem = problem;
    if (problem->prior->kernel)
        HB_TRY(from_kernel(c, like, err));
    else if (type->white)
        c->basis = hb_operator_keep(problem->prior->root);
    else
        from_precision(c, like);
    c->size = c->basis->columns;
    const hb_predictor *data = &problem->data;
    g_autoptr(hb_operator) map =
        c->kernel && data->Z ? hb_operator_beside(data->map, data->Z) : hb_operator_keep(data->map);
    c->H = hb_operator_product(map, c->basis);
    c->G = hb_operator_product(problem->noise->whiten, c->H);
    g_autofree double *rhs = hb_problem_rhs(problem);
    c->rhs = g_new(double, (problem->flat_count + 1) * c->G->rows);
    hb_operator_apply(problem->noise->whiten, false, problem->flat_count + 1, rhs, c->rhs);
    HB_TRY(type->analyse(c, like, err));
    *created = g_steal_pointer(&c);
    return HB_OK;
}

hb_coordinates *hb_coordinates_keep(const hb_coordinates *coordinates)
{
    return g_atomic_rc_box_acquire((hb_coordinates *)coordinates);
}

static void clear(void *coordinates)
{
    hb_coordinates *c = coordinates;
    if (c->destroy)
        c->destroy(c->self);
    hb_operator *operators[] = {c->basis, c->G, c->H, c->Q};
    for (size_t k = 0; k < G_N_ELEMENTS(operators); k++)
        hb_operator_release(operators[k]);
    hb_kernel_factor_free(c->kernel);
    hb_problem_free(c->problem);
    g_free(c->rhs);
}

void hb_coordinates_release(hb_coordinates *coordinates)
{
    if (coordinates)
        g_atomic_rc_box_release_full(coordinates, clear);
}
