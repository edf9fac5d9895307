/* Where a covariance is examined. */
#include <gsl/gsl_statistics_double.h>
#include <math.h>

#include "examine/subject.h"
#include "setup/data.h"
#include "setup/domain.h"
#include "setup/parts.h"

/* The work grows as the cube of the points, so more than MOST are thinned to at most THINNED. */
enum { MOST = 4096, THINNED = 2048 };

static double distance(const hb_frame *points, size_t i, size_t j)
{
    double square = 0;
    for (const hb_column *c = points->columns; c < points->columns + points->count; c++)
        square += (c->values[i] - c->values[j]) * (c->values[i] - c->values[j]);
    return sqrt(square);
}

const hb_grid *hb_subject_grid(const hb_subject *s)
{
    return s->setup.model->domain ? s->setup.model->domain->grid : NULL;
}

bool hb_subject_has_sites(const hb_subject *s)
{
    const hb_config *config = s->setup.config;
    return hb_config_has(config, "data.file") && hb_config_has(config, "data.coordinates") &&
           !hb_config_has(config, "forward.matrix") && !hb_config_has(config, "forward.integral");
}

hb_status hb_subject_read_data(hb_subject *s, size_t *dimension, hb_error *err)
{
    hb_config *config = s->setup.config;
    static const char *const lists[] = {"domain.points", "domain.lower", "domain.upper",
                                        "domain.boundary"};
    *dimension = 1;
    for (size_t k = 0; k < G_N_ELEMENTS(lists); k++)
        *dimension = MAX(*dimension, hb_value_count(hb_config_get(config, lists[k])));
    if (hb_subject_has_sites(s))
        *dimension = hb_value_count(hb_config_get(config, "data.coordinates"));
    if (!hb_config_has(config, "data.file"))
        return HB_OK;
    const hb_status status = hb_setup_data(&s->setup, err);
    if (status == HB_OK || !hb_subject_has_sites(s) || hb_config_has(config, "data.value"))
        return status;
    /* A table of sites alone will do. */
    g_ptr_array_set_size(s->exam->result->notes, 0);
    hb_note(s->exam->result->notes, "only the sites are used: %s", err->cause);
    g_auto(hb_setup) failed = s->setup;
    s->setup = hb_setup_new(config, failed.result, failed.ledger, 1);
    hb_config_resolve(config, "data.value", "0");
    return hb_setup_data(&s->setup, err);
}

/* The volume of the points' bounding box, over the axes along which they vary; and its middle. */
static double measure_box(const hb_frame *points, double *middle)
{
    double volume = 1;
    for (size_t d = 0; d < points->count; d++) {
        double lower, upper;
        gsl_stats_minmax(&lower, &upper, points->columns[d].values, 1, points->rows);
        volume *= upper > lower ? upper - lower : 1;
        middle[d] = (lower + upper) / 2;
    }
    return volume;
}

static size_t central_point(const hb_frame *points)
{
    double middle[HB_MAX_DIMENSION], least = INFINITY;
    measure_box(points, middle);
    size_t centre = 0;
    for (size_t i = 0; i < points->rows; i++) {
        double square = 0;
        for (size_t d = 0; d < points->count; d++)
            square += pow(points->columns[d].values[i] - middle[d], 2);
        centre = square < least ? i : centre;
        least = fmin(least, square);
    }
    return centre;
}

static void default_grid(hb_config *config, size_t dimension)
{
    static const char *const points[] = {"400", "[32, 32]", "[10, 10, 10]"};
    hb_config_resolve(config, "domain.points", "%s", points[dimension - 1]);
}

/* Fills s->all, and gives the measure of what the points cover. */
static hb_status find_all(hb_subject *s, size_t dimension, bool anywhere, size_t nodes,
                          double *measure, hb_error *err)
{
    hb_setup *setup = &s->setup;
    hb_config *config = setup->config;
    if (anywhere && hb_subject_has_sites(s) && !hb_config_has(config, "domain.points")) {
        s->all = hb_frame_copy(&setup->model->data.coordinates);
        *measure = measure_box(&s->all, (double[HB_MAX_DIMENSION]){0});
        return HB_OK;
    }
    HB_TRY(hb_setup_matrices(setup, err));
    setup->unknowns = nodes ? nodes : setup->unknowns;
    const bool listed = setup->table && !hb_config_has(config, "data.coordinates");
    if (!hb_config_has(config, "domain.points") && !setup->unknowns && !listed &&
        !hb_subject_has_sites(s))
        default_grid(config, dimension);
    if (!nodes || hb_config_has(config, "domain"))
        HB_TRY(hb_setup_domain(setup, err));
    const hb_grid *grid = hb_subject_grid(s);
    s->all = hb_node_frame(grid, setup->unknowns);
    *measure = s->all.rows * (grid ? grid->volume : 1);
    return HB_OK;
}

/* Takes every `stride`-th position along each axis, or every such site; returns how many. */
static size_t choose(hb_subject *s, size_t stride)
{
    const hb_grid *grid = hb_subject_grid(s);
    size_t count = 0, extent[HB_MAX_DIMENSION], steps[HB_MAX_DIMENSION], total = 1;
    for (size_t d = 0; d < HB_MAX_DIMENSION; d++) {
        extent[d] = grid ? grid->axes[d].points : d == 0 ? s->all.rows : 1;
        steps[d] = MAX(extent[d] / stride, 1);
        total *= steps[d];
    }
    if (stride > 1 && total > THINNED)
        return choose(s, MAX(stride + 1, (size_t)(stride * cbrt((double)total / THINNED))));
    s->chosen = g_new(size_t, total);
    for (; count < total; count++) {
        size_t row = 0, rest = count, below = 1;
        for (size_t d = 0; d < HB_MAX_DIMENSION; d++) {
            const size_t margin = (extent[d] - 1 - (steps[d] - 1) * stride) / 2;
            row += below * (margin + rest % steps[d] * stride);
            rest /= steps[d];
            below *= extent[d];
        }
        s->chosen[count] = row;
    }
    return count;
}

hb_status hb_subject_place(hb_subject *s, size_t dimension, bool anywhere, size_t nodes,
                           hb_error *err)
{
    hb_examination *exam = s->exam;
    double measure;
    HB_TRY(find_all(s, dimension, anywhere, nodes, &measure, err));
    if (nodes && nodes != s->all.rows) {
        hb_reject(err, hb_config_place(s->setup.config, exam->subject),
                  "%s has a matrix of %zu rows, but there are %zu sites", exam->subject, nodes,
                  s->all.rows);
        return hb_hint(err, "a row and a column for each site");
    }
    const size_t count = choose(s, s->all.rows > MOST && !nodes ? 2 : 1);
    HB_TRY(hb_setup_afford(&s->setup, exam->subject, 48.0 * count * count, "examining this matrix",
                           err));
    if (count < s->all.rows)
        hb_note(exam->result->notes, "of the %zu points, %zu were taken at even steps", s->all.rows,
                count);
    exam->points.rows = count;
    hb_frame_gather(&exam->points, &s->all, 0, s->all.count, 0, s->chosen);
    exam->weight = measure / count;
    exam->centre = central_point(&exam->points) + 1;
    return HB_OK;
}

/* It interpolates between the nearest point below 1/e and that point's nearest neighbour above. */
double hb_correlation_length(const hb_frame *points, size_t centre, const double *covariance,
                             const double *sd)
{
    g_autofree double *excess = g_new(double, points->rows);
    size_t outside = centre, inside = centre;
    double far = INFINITY, gap = INFINITY;
    for (size_t i = 0; i < points->rows; i++) {
        excess[i] = covariance[i] / sd[i] / sd[centre] - exp(-1);
        if (excess[i] < 0 && distance(points, i, centre) < far)
            far = distance(points, outside = i, centre);
    }
    if (outside == centre)
        return NAN;
    for (size_t i = 0; i < points->rows; i++)
        if (excess[i] >= 0 && distance(points, i, centre) < far &&
            distance(points, i, outside) < gap)
            gap = distance(points, inside = i, outside);
    const double near = distance(points, inside, centre);
    return near + (far - near) * excess[inside] / (excess[inside] - excess[outside]);
}
