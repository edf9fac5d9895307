#include <gsl/gsl_statistics_double.h>
#include <math.h>

#include "setup/choices.h"
#include "setup/data_checks.h"
#include "setup/missing.h"

/* The rows of a picture's data are the nodes of a grid that has a margin around it. */
hb_place hb_datum_place(const hb_setup *setup, size_t i)
{
    const hb_image *picture = &setup->data_picture;
    if (!setup->table)
        return hb_file_of(setup->config, "data.file");
    if (!picture->width)
        return hb_site_place(setup->table, &setup->model->data, i);
    const size_t node = hb_sites_row(&setup->model->data, i), *margin = setup->margin;
    const size_t nx = picture->width + 2 * margin[0];
    const size_t pixel = (node / nx - margin[1]) * picture->width + node % nx - margin[0];
    return hb_table_place(setup->table,
                          pixel * hb_table_rows(setup->table) / (picture->width * picture->height));
}

/* A value too doubtful to refuse lies apart from the others: by their range if it is a usual code,
 * and otherwise by a hundred times that. `side` is -1 for the least value and 1 for the largest. */
static void warn_of_code(const hb_setup *setup, double side)
{
    enum { FEWEST_OTHERS = 10 };
    const hb_sites *data = &setup->model->data;
    size_t first = 0, others = 0;
    for (size_t i = 1; i < data->count; i++)
        first = side * data->values[i] > side * data->values[first] ? i : first;
    const double value = data->values[first];
    double least = INFINITY, most = -INFINITY;
    for (size_t i = 0; i < data->count; i++) {
        if (data->values[i] != value) {
            least = MIN(least, data->values[i]);
            most = MAX(most, data->values[i]);
            others++;
        }
    }
    const double gap = fmax(least - value, value - most);
    if (others < FEWEST_OTHERS || hb_nothing_is_missing(setup->config) || least == most ||
        hb_may_be_tail(setup->config, value, most) ||
        gap <= (most - least) * (hb_is_usual_code(value) ? 1 : 100))
        return;
    hb_result_warn(setup->result, "if it stands for a missing value, list it in data.missing",
                   "the value %.9g lies far from the others, which run from %.4g to %.4g; %zu of "
                   "the data have it, the first on line %ld of data.file",
                   value, least, most, data->count - others, hb_datum_place(setup, first).line);
}

static void note_spare_columns(const hb_setup *setup)
{
    const hb_sites *data = &setup->model->data;
    const size_t used = 1 + data->covariates.count + data->groups.count + (data->errors != NULL) +
                        (data->noise_levels != NULL) + (data->exposures != NULL) +
                        (data->trials != NULL);
    const size_t width = hb_table_columns(setup->table);
    if (hb_config_has(setup->config, "data.coordinates") ||
        data->listed != hb_table_rows(setup->table) || width <= used + data->rays.count)
        return;
    if (!hb_config_has(setup->config, "data.value"))
        hb_note(setup->result->notes, "the values are the last of %zu columns, %s", width,
                hb_table_names(setup->table)[width - 1]);
    if (setup->data_grid)
        hb_note(setup->result->notes,
                "the table's rows are taken as the grid's nodes, in order; if "
                "columns place them, name those in data.coordinates");
}

/* A stray site stretches the default domain, until the others share a few cells. A kernel does
 * not mind. */
static void warn_of_crowding(const hb_setup *setup)
{
    const hb_frame *sites = &setup->model->data.coordinates;
    if (!hb_data_in_domain(setup->config) || setup->data_grid ||
        setup->model->domain->type->modes || !setup->model->domain->grid ||
        hb_prior_is_kernel(setup->config) || sites->rows < 10)
        return;
    double span = 0, step = 0, extent = 0; /* The largest over the axes. */
    for (size_t d = 0; d < sites->count; d++) {
        const hb_grid_axis *axis = &setup->model->domain->grid->axes[d];
        g_autofree double *x = g_memdup2(sites->columns[d].values, sites->rows * sizeof *x);
        const size_t tenth = sites->rows / 10;
        const double high = gsl_stats_select(x, 1, sites->rows, sites->rows - 1 - tenth);
        span = fmax(span, high - gsl_stats_select(x, 1, sites->rows, tenth));
        step = fmax(step, hb_grid_step(axis));
        extent = fmax(extent, axis->upper - axis->lower);
    }
    if (span > 0 && span < fmin(4 * step, extent / 20))
        hb_result_warn(
            setup->result,
            "look for a stray site, such as 0 for a missing coordinate, in data.file and "
            "output.predict; or narrow the domain, or raise domain.points",
            "most sites lie within %.3g of each other, and cells are up to %.3g wide, so the "
            "grid cannot follow the data",
            span, step);
}

void hb_setup_data_checks(const hb_setup *setup)
{
    if (!setup->table)
        return;
    warn_of_code(setup, -1);
    warn_of_code(setup, 1);
    note_spare_columns(setup);
    warn_of_crowding(setup);
}
