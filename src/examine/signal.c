/* The signal that is expanded in the modes: the data, or else data.truth. */
#include <math.h>

#include "examine/subject.h"
#include "setup/columns.h"
#include "setup/files.h"
#include "setup/parts.h"

/* Whether the data are values of the field itself. */
static bool measures_field(const hb_subject *s)
{
    return s->setup.table && !hb_config_has(s->setup.config, "forward");
}

/* A formula at all the points. It knows their coordinates as x, y and z, unless they are numbered.
 */
static hb_status evaluate(const hb_subject *s, const char *key, double **values, hb_error *err)
{
    const char *names[HB_MAX_DIMENSION + 1] = {0};
    for (size_t d = 0; d < s->all.count; d++)
        names[d] = hb_subject_grid(s) || hb_subject_has_sites(s) ? hb_coordinate_names[d] : "index";
    const hb_domain points = {&hb_domain_points, .nodes = s->all};
    g_auto(hb_given) given = {0};
    HB_TRY(hb_given_formula(s->setup.config, key, names, &given, err));
    return hb_given_field(&given, &(hb_context){.domain = &points}, &s->all, values, err);
}

static hb_status read_mean(const hb_subject *s, double **mean, hb_error *err)
{
    const hb_domain points = {&hb_domain_points, (hb_grid *)hb_subject_grid(s), .nodes = s->all};
    return hb_config_is_path(s->setup.config, "prior.mean")
               ? hb_read_field(&s->setup, "prior.mean", &points, mean, err)
               : evaluate(s, "prior.mean", mean, err);
}

/* A column of values at all the points, or none. */
static hb_status read_signal(hb_subject *s, double **values, hb_error *err)
{
    hb_setup *setup = &s->setup;
    hb_config *config = setup->config;
    const hb_grid *grid = hb_subject_grid(s);
    const hb_sites *data = &setup->model->data;
    if (setup->table) {
        if (measures_field(s) && data->count == s->all.rows && (!grid || setup->data_grid == grid))
            *values = g_memdup2(data->values, data->count * sizeof(double));
        else
            hb_note(s->exam->result->notes, "the data are not transformed, since they are "
                                            "not values of u at each of these points");
        return HB_OK;
    }
    const char *truth = hb_config_text(config, "data.truth");
    if (!truth || g_str_equal(truth, "prior"))
        return HB_OK;
    if (!hb_config_is_path(config, "data.truth"))
        return evaluate(s, "data.truth", values, err);
    g_autoptr(hb_table) table = NULL;
    HB_TRY(hb_read_table(config, "data.truth", &table, err));
    if (hb_table_is_plane(table, hb_config_get(config, "domain.points")))
        return hb_table_cells(table, values, err);
    if (hb_table_rows(table) == s->all.rows)
        return hb_table_numbers(table, hb_table_columns(table) - 1,
                                *values = g_new(double, s->all.rows), err);
    hb_note(s->exam->result->notes,
            "data.truth is not transformed, since it has %zu rows for %zu points",
            hb_table_rows(table), s->all.rows);
    return HB_OK;
}

/* An unknown mean, which is the default for measurements, is taken to be the signal's average. */
hb_status hb_subject_signal(hb_subject *s, hb_error *err)
{
    hb_config *config = s->setup.config;
    const hb_frame *points = &s->exam->points;
    g_autofree double *values = NULL, *mean = NULL;
    HB_TRY(read_signal(s, &values, err));
    if (!values)
        return HB_OK;
    const char *given = hb_config_text(config, "prior.mean");
    const bool unknown = given ? g_str_equal(given, "constant") || g_str_equal(given, "linear")
                               : s->setup.table != NULL;
    if (given && !unknown)
        HB_TRY(read_mean(s, &mean, err));
    double average = 0, size = 0;
    for (size_t i = 0; unknown && i < points->rows; i++)
        average += values[s->chosen[i]] / points->rows;
    s->signal = g_new(double, points->rows);
    for (size_t i = 0; i < points->rows; i++) {
        s->signal[i] = values[s->chosen[i]] - (mean ? mean[s->chosen[i]] : average);
        size += fabs(s->signal[i]);
    }
    if (isnan(size))
        hb_note(s->exam->result->notes, "data.truth is not transformed, since it has gaps");
    if (!(size > 0))
        g_clear_pointer(&s->signal, g_free);
    else if (unknown)
        hb_note(s->exam->result->notes, "the signal's average, %.6g, was taken off", average);
    return HB_OK;
}
