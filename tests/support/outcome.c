#include "support/outcome.h"

/* JSON has no NaN or infinity, so they become null. */
static json_t *read_columns(const char *path)
{
    g_autofree char *text = NULL;
    ck_assert_msg(g_file_get_contents(path, &text, NULL, NULL), "there is no %s", path);
    g_auto(GStrv) lines = g_strsplit(g_strchomp(text), "\n", 0),
                  names = g_strsplit(lines[0], ",", 0);
    json_t *columns = json_object();
    for (char **name = names; *name; name++)
        json_object_set_new(columns, *name, json_array());
    for (char **line = lines + 1; *line; line++) {
        char *next = *line - 1;
        for (char **name = names; *name; name++) {
            const double value = g_ascii_strtod(++next, NULL); /* A text counts as 0. */
            next += strcspn(next, ",");
            json_array_append_new(json_object_get(columns, *name),
                                  isfinite(value) ? json_real(value) : json_null());
        }
    }
    return columns;
}

outcome *read_outcome(const char *folder)
{
    g_autofree char *summary = g_build_filename(scratch_path(folder), "summary.json", NULL);
    json_t *o = json_load_file(summary, 0, NULL), *table;
    ck_assert_msg(o, "%s cannot be read", summary);
    const char *name;
    json_object_foreach (json_object_get(o, "tables"), name, table) {
        g_autofree char *path = g_build_filename(scratch_path(folder), name, NULL);
        if (json_number_value(json_object_get(table, "rows")) > 0)
            json_object_set_new(o, name, read_columns(path));
    }
    return o;
}

const json_t *member_at(const outcome *o, const char *path)
{
    g_auto(GStrv) keys = g_strsplit(path, "/", 0);
    for (char **key = keys; *key; key++)
        o = json_object_get(o, *key);
    return o;
}

static double number(const json_t *value)
{
    return json_is_number(value) ? json_number_value(value) : NAN;
}

static double number_at(const outcome *o, const char *path)
{
    return number(member_at(o, path));
}

/* A row of a table's column; a lone number is a column of one row. */
static double entry(const json_t *table, const char *prefix, const char *name, size_t row)
{
    g_autofree char *key = g_strconcat(prefix, name, NULL);
    const json_t *column = json_object_get(table, key);
    return number(json_is_array(column) ? json_array_get(column, row) : column);
}

bool remarks(const outcome *o, const char *list, const char *part)
{
    const json_t *lines = json_object_get(o, list);
    for (size_t i = 0; i < json_array_size(lines); i++)
        if (strstr(json_string_value(json_array_get(lines, i)), part))
            return true;
    return false;
}

static double judged(double ess, double rhat)
{
    return ess > 0 && rhat < 1.05 ? ess : 0;
}

double effective_draws(const outcome *o)
{
    if (g_str_equal(json_string_value(member_at(o, "method")), "exact"))
        return INFINITY;
    double least = number_at(o, "chains") * number_at(o, "draws");
    if (member_at(o, "field/ess"))
        least = fmin(least, judged(number_at(o, "field/ess"), number_at(o, "field/rhat")));
    const char *name;
    json_t *p;
    json_object_foreach (json_object_get(o, "parameters"), name, p) {
        least = fmin(least, judged(fmin(number_at(p, "ess_bulk"), number_at(p, "ess_tail")),
                                   number_at(p, "rhat")));
        /* The field is then averaged over only so many of the draws. */
        const bool precision =
            g_strv_contains((const char *[]){"noise_sd", "sigma", "tau", "delta", NULL}, name);
        least = precision && !member_at(o, "groups.csv") ? least : fmin(least, 128);
    }
    return least;
}

/* Two results, or one twice; and how far apart their numbers may be, in posterior sds. */
typedef struct {
    const char *label;
    const outcome *a, *b;
    double tolerance;
} comparison;

static void assert_close(const comparison *c, const char *what, const char *name, size_t row,
                         double a, double b, double margin)
{
    if (!(fabs(a - b) <= margin))
        ck_abort_msg(
            "%s: %s %s, row %zu, is %.7g by %s on %s, but %.7g by %s on %s; %.2g is allowed",
            c->label, what, name, row + 1, a, json_string_value(member_at(c->a, "method")),
            json_string_value(member_at(c->a, "backend")), b,
            json_string_value(member_at(c->b, "method")),
            json_string_value(member_at(c->b, "backend")), margin);
}

/* The mean, sd and quantiles in each row. Heavy tails make the sd and the outer quantiles less
 * certain. */
static void compare_laws(const comparison *c, const char *path, const char *prefix)
{
    static const char *const names[] = {"mean", "sd", "q50", "lower", "upper", "q05", "q95"};
    static const double laxity[] = {1, 2, 1, 4, 4, 4, 4};
    const json_t *a = member_at(c->a, path), *b = member_at(c->b, path);
    for (size_t k = 0; k < G_N_ELEMENTS(names); k++) {
        g_autofree char *key = g_strconcat(prefix, names[k], NULL);
        const json_t *column = json_object_get(a, key);
        ck_assert_msg(!column == !json_object_get(b, key), "%s: only one has %s %s", c->label, path,
                      key);
        for (size_t row = 0; column && row < MAX(json_array_size(column), 1); row++) {
            const double sd = fmax(entry(a, prefix, "sd", row), entry(b, prefix, "sd", row));
            const double first = entry(a, prefix, names[k], row);
            assert_close(c, path, key, row, first, entry(b, prefix, names[k], row),
                         laxity[k] * c->tolerance * sd + 1e-9 * fabs(first));
        }
    }
}

static void compare_members(const comparison *c, const char *group)
{
    ck_assert_uint_eq(json_object_size(member_at(c->a, group)),
                      json_object_size(member_at(c->b, group)));
    const char *name;
    json_t *member;
    json_object_foreach (json_object_get(c->a, group), name, member) {
        g_autofree char *path = g_strconcat(group, "/", name, NULL);
        compare_laws(c, path, "");
    }
}

static double root_mean_square(const json_t *column)
{
    double sum = 0;
    for (size_t i = 0; i < json_array_size(column); i++)
        sum += pow(number(json_array_get(column, i)), 2);
    return sqrt(sum / json_array_size(column));
}

/* A fit's sd is at most the noise's. Residuals are in that, at the mean of its logarithm over the
 * draws, and so share their Monte Carlo error. */
static void compare_fits(const comparison *c)
{
    const json_t *a = member_at(c->a, "fit.csv"), *b = member_at(c->b, "fit.csv"),
                 *data = member_at(c->a, "data.csv");
    const size_t rows = json_array_size(member_at(a, "fitted"));
    double squares = 0;
    for (size_t row = 0; row < rows; row++)
        squares += pow(entry(data, "", "value", row) - entry(a, "", "fitted", row), 2) / rows;
    const double noise = sqrt(squares) / root_mean_square(member_at(a, "residual"));
    const double spread = fmax(1, number_at(c->a, "parameters/noise_sd/q95") /
                                      number_at(c->a, "parameters/noise_sd/q50"));
    for (size_t row = 0; row < rows; row++) {
        const double residual = entry(a, "", "residual", row), fitted = entry(a, "", "fitted", row);
        assert_close(c, "data.csv", "value", row, entry(data, "", "value", row),
                     entry(member_at(c->b, "data.csv"), "", "value", row), 0);
        assert_close(c, "fit.csv", "fitted", row, fitted, entry(b, "", "fitted", row),
                     3 * spread * c->tolerance * noise + 1e-9 * fabs(fitted));
        assert_close(c, "fit.csv", "residual", row, residual, entry(b, "", "residual", row),
                     3 * spread * c->tolerance * (1 + fabs(residual)));
    }
}

/* An RMSE moves no more than the means do, whose sds it is near or above. Coverage moves by steps.
 */
static void compare_score(const comparison *c, const char *name, double count, double sd)
{
    const json_t *a = member_at(c->a, name), *b = member_at(c->b, name);
    const double rmse = number_at(a, "rmse");
    if (isnan(rmse) && isnan(number_at(b, "rmse")))
        return;
    assert_close(c, name, "rmse", 0, rmse, number_at(b, "rmse"), c->tolerance * fmax(rmse, sd));
    assert_close(c, name, "coverage", 0, number_at(a, "coverage"), number_at(b, "coverage"),
                 2.001 / count + 2 * c->tolerance);
}

static void compare(const comparison *c)
{
    compare_members(c, "parameters");
    compare_members(c, "coefficients");
    compare_laws(c, "field.csv", "");
    compare_laws(c, "groups.csv", "");
    compare_laws(c, "predictions.csv", "");
    compare_laws(c, "predictions.csv", "data_");
    compare_fits(c);
    compare_score(c, "field", number_at(c->a, "unknowns"),
                  root_mean_square(member_at(c->a, "field.csv/sd")));
    compare_score(c, "predictions", json_array_size(member_at(c->a, "predictions.csv/value")),
                  root_mean_square(member_at(c->a, "predictions.csv/data_sd")));
    if (!remarks(c->a, "notes", "leave-one-out") && !remarks(c->b, "notes", "leave-one-out"))
        compare_score(c, "leave_one_out", number_at(c->a, "observations"), 0);
}

void assert_sound(const char *label, const outcome *o)
{
    compare(&(comparison){label, o, o, 0}); /* Only a NaN differs from itself. */
    const json_t *field = member_at(o, "field.csv"), *draws = member_at(o, "field_draws.csv");
    for (size_t row = 0; row < json_array_size(member_at(field, "mean")); row++) {
        const double mean = entry(field, "", "mean", row), sd = entry(field, "", "sd", row);
        /* By Cantelli's inequality, which leaves 5% beyond 4.4 sds; and by Chebyshev's. */
        const double lower = entry(field, "", "lower", row), upper = entry(field, "", "upper", row);
        if (!(lower <= upper && fmax(mean - lower, upper - mean) <= 4.5 * sd))
            ck_abort_msg("%s: node %zu is %g +- %g, in %g to %g", label, row + 1, mean, sd, lower,
                         upper);
        if (draws && !(fabs(entry(draws, "", "draw_1", row) - mean) <= 30 * sd))
            ck_abort_msg("%s: a draw at node %zu is far from %g +- %g", label, row + 1, mean, sd);
    }
}

void assert_agree(const char *label, const outcome *exact, const outcome *other)
{
    const double error = sqrt(1 / effective_draws(exact) + 1 / effective_draws(other));
    ck_assert_msg(error <= 0.15, "%s: too few effective draws to compare", label);
    /* A median's standard error is 1.25 times a mean's. */
    const comparison c = {label, exact, other, 0.01 + 5 * 1.25 * error};
    compare(&c);
    const char *method = json_string_value(member_at(other, "method"));
    const bool gibbs =
        !g_strv_contains((const char *[]){"exact", "marginal", "importance", NULL}, method);
    if (!gibbs && !remarks(other, "notes", "log evidence"))
        assert_close(&c, "log", "evidence", 0, number_at(exact, "log_evidence"),
                     number_at(other, "log_evidence"), error > 0 ? 0.5 : 0.006);
}
