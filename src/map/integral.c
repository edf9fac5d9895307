/* y(s) = the integral of k(s, x) u(x) dx. The datum's coordinates are s (or s1), s2 and s3. */
#include <math.h>

#include "map/map.h"

enum { S, S1, X = S1 + HB_MAX_DIMENSION, VARIABLES = X + HB_MAX_DIMENSION };

static const char *const variables[] = {"s", "s1", "s2", "s3", "x", "y", "z", NULL};

/* K_ij = vol k(s_i, x_j) */
static hb_status at(const hb_map *map, const hb_context *context, const hb_sites *sites,
                    hb_operator **K, hb_error *err)
{
    const hb_domain *domain = context->domain;
    const hb_frame *s = &sites->coordinates;
    const size_t size = domain->size;
    g_autofree double *repeated = g_new(double, (s->count * size));
    const double *columns[VARIABLES] = {[S] = repeated};
    for (size_t d = 0; d < s->count; d++)
        columns[S1 + d] = repeated + d * size;
    for (size_t d = 0; d < domain->nodes.count; d++)
        columns[X + d] = domain->nodes.columns[d].values;
    for (size_t v = 0; v < VARIABLES; v++) {
        if (hb_formula_uses(map->given.formula, v) && !columns[v]) {
            hb_reject_quoted(err, &map->given.quote, "%s is not a name it can use", variables[v]);
            return hb_hint(err, "add that axis to %s",
                           v < X ? "data.coordinates" : "domain.points");
        }
    }
    const double count = (double)s->rows * size;
    HB_TRY(hb_afford(&domain->resolution, 8 * count, "the integral's matrix", err));
    if (!hb_undertake(context->ledger, "evaluating forward.integral", 2e-8 * count, 8 * count)) {
        *K = hb_operator_stand_in(s->rows, size);
        return HB_OK;
    }
    g_autoptr(hb_matrix) entries = hb_matrix_dense(s->rows, size);
    for (size_t i = 0; i < s->rows; i++) {
        double *row = entries->value + i * size;
        for (size_t d = 0; d < s->count; d++)
            for (size_t j = 0; j < size; j++)
                repeated[d * size + j] = s->columns[d].values[i];
        hb_formula_evaluate(map->given.formula, context->theta, size, columns, row);
        for (size_t j = 0; j < size; j++) {
            if (isfinite(row[j] *= domain->grid->volume))
                continue;
            hb_reject(err, map->given.quote.place,
                      "forward.integral is not finite at s = %.9g, x = %.9g", repeated[0],
                      columns[X][j]);
            return hb_hint(err, "guard the singular point, as in s > x ? 1 / sqrt(s - x) : 0");
        }
    }
    *K = hb_operator_of_matrix(g_steal_pointer(&entries));
    return HB_OK;
}

const hb_map_type hb_map_integral = {HB_BY_COORDINATE, HB_BOX, variables, at};
