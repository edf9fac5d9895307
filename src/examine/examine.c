/* Every point has the same weight w. So if G = U diag(g) U*, the Karhunen-Loeve eigenvalues are
 * w g and the modes are U / sqrt(w), and one decomposition serves for everything. */
#include "examine/examine.h"

#include <cblas.h>
#include <math.h>

#include "base/random.h"
#include "examine/subject.h"

enum { MODES = 50, PATHS = 20, MOST_MATRIX_ROWS = 512 };

/* `im` is NULL if the vector is real. */
typedef struct {
    double *re, *im;
} vector;

static vector new_vector(size_t n, bool is_complex)
{
    return (vector){g_new0(double, n), is_complex ? g_new0(double, n) : NULL};
}

static void clear_vector(vector *v)
{
    g_free(v->re);
    g_free(v->im);
}

G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(vector, clear_vector)

static vector column_of(const hb_square *a, size_t j)
{
    return (vector){a->re + j * a->n, a->im ? a->im + j * a->n : NULL};
}

/* A new vector: A x, or A* x, over the first `columns` of A. */
static vector product(const hb_square *a, size_t columns, bool adjoint, vector x)
{
    const vector y = new_vector(a->n, a->im);
    const double sign = adjoint ? -1 : 1;
    const struct {
        const double *a, *x;
        double *y, factor;
    } terms[] = {{a->re, x.re, y.re, 1},
                 {a->re, x.im, y.im, 1},
                 {a->im, x.re, y.im, sign},
                 {a->im, x.im, y.re, -sign}};
    for (size_t t = 0; t < G_N_ELEMENTS(terms); t++)
        if (terms[t].a && terms[t].x)
            cblas_dgemv(CblasColMajor, adjoint ? CblasTrans : CblasNoTrans, a->n, columns,
                        terms[t].factor, terms[t].a, a->n, terms[t].x, 1, 1, terms[t].y, 1);
    return y;
}

/* Adds a scaled copy as the column NAME, or as NAME_NUMBER unless `number` is 0. */
static void add_column(hb_frame *table, const char *name, size_t number, vector v, double scale)
{
    g_autofree char *real = number ? g_strdup_printf("%s_%zu", name, number) : g_strdup(name);
    g_autofree char *imaginary = g_strconcat(real, "_im", NULL);
    for (int part = 0; part < (v.im ? 2 : 1); part++) {
        double *copy = g_new0(double, table->rows);
        cblas_daxpy(table->rows, scale, part ? v.im : v.re, 1, copy, 1);
        hb_frame_add(table, part ? imaginary : real, copy);
    }
}

/* A table with a row for each point, after its coordinates. */
static hb_frame *add_point_table(hb_examination *exam, const char *name)
{
    return hb_result_add(exam->result, name, hb_frame_copy(&exam->points));
}

static hb_frame *add_mode_table(hb_examination *exam, const char *name, size_t modes)
{
    hb_frame *table = hb_result_add(exam->result, name, (hb_frame){.rows = modes});
    double *numbers = g_new(double, table->rows);
    for (size_t k = 0; k < table->rows; k++)
        numbers[k] = k + 1.0;
    hb_frame_add(table, "mode", numbers);
    return table;
}

static void find_validity(hb_examination *exam, const hb_square *gram, const hb_eigen *eigen)
{
    const size_t n = gram->n;
    exam->semidefinite = hb_eigen_semidefinite(eigen);
    exam->least = hb_eigen_least(eigen);
    size_t negative = 0;
    for (size_t k = 0; k < n; k++) {
        exam->positive += eigen->values[k] > eigen->tolerance;
        negative += eigen->values[k] < -eigen->tolerance;
    }
    hb_result *result = exam->result;
    hb_fact_set(result, "positive_semidefinite", json_boolean(exam->semidefinite));
    hb_fact_set(result, "min_eigenvalue", hb_json_real(exam->least));
    hb_fact_set(result, "max_eigenvalue", hb_json_real(eigen->values[0]));
    hb_fact_set(result, "tolerance", hb_json_real(eigen->tolerance));
    hb_fact_set(result, "positive_rank", json_integer(exam->positive));
    hb_fact_set(result, "negative_rank", json_integer(negative));
    hb_fact_set(result, "positive_norm",
                hb_json_real(cblas_dnrm2(exam->positive, eigen->values, 1)));
    hb_fact_set(result, "negative_norm",
                hb_json_real(cblas_dnrm2(negative, eigen->values + n - negative, 1)));
    if (exam->semidefinite)
        return;
    const vector c = column_of(&eigen->vectors, n - 1);
    g_auto(vector) image = product(gram, n, false, c);
    const double value =
        cblas_ddot(n, c.re, 1, image.re, 1) + (c.im ? cblas_ddot(n, c.im, 1, image.im, 1) : 0);
    hb_fact_set(result, "witness_value", hb_json_real(value));
    add_column(add_point_table(exam, "witness"), "c", 0, c, 1);
}

static void add_matrix(hb_examination *exam, const char *name, const hb_square *a)
{
    hb_frame *table = hb_result_add(exam->result, name, (hb_frame){.rows = a->n});
    for (size_t j = 0; j < a->n; j++)
        add_column(table, "point", j + 1, column_of(a, j), 1);
}

static void find_matrices(hb_examination *exam, const hb_square *gram, const hb_eigen *eigen,
                          hb_repair repair)
{
    const size_t n = gram->n;
    if (n > MOST_MATRIX_ROWS) {
        hb_note(exam->result->notes, "the Krein parts are saved only for up to %d points",
                MOST_MATRIX_ROWS);
        return;
    }
    g_auto(hb_square) part = hb_square_copy(gram), repaired = hb_square_copy(gram);
    hb_square_repair(&part, eigen, HB_CLIP);
    add_matrix(exam, "positive_part", &part);
    cblas_daxpy(n * n, -1, gram->re, 1, part.re, 1);
    if (part.im)
        cblas_daxpy(n * n, -1, gram->im, 1, part.im, 1);
    add_matrix(exam, "negative_part", &part);
    hb_square_repair(&repaired, eigen, repair);
    add_matrix(exam, "repaired", &repaired);
}

static void find_covariance(hb_examination *exam, const hb_square *gram)
{
    const size_t n = gram->n;
    double *sd = g_new(double, n);
    for (size_t i = 0; i < n; i++)
        sd[i] = sqrt(fmax(gram->re[i * n + i], 0));
    exam->sd = cblas_dnrm2(n, sd, 1) / sqrt(n);
    const vector covariance = column_of(gram, exam->centre - 1);
    g_autofree double *size = g_new(double, n);
    for (size_t i = 0; i < n; i++)
        size[i] = covariance.im ? hypot(covariance.re[i], covariance.im[i]) : covariance.re[i];
    if (isnan(exam->correlation_length))
        exam->correlation_length = hb_correlation_length(&exam->points, exam->centre - 1, size, sd);
    hb_fact_set(exam->result, "sd", hb_json_real(exam->sd));
    hb_fact_set(exam->result, "correlation_length", hb_json_real(exam->correlation_length));
    hb_frame *table = add_point_table(exam, "covariance");
    hb_frame_add(table, "sd", sd);
    add_column(table, "covariance", 0, covariance, 1);
}

/* The variance is that of the positive part. */
static void find_modes(hb_examination *exam, const hb_eigen *eigen)
{
    const size_t n = eigen->vectors.n;
    double *explained = g_new(double, n), total = 0;
    for (size_t k = 0; k < n; k++)
        explained[k] = total += k < exam->positive ? eigen->values[k] : 0;
    for (size_t k = n; k-- > 0 && total > 0;) {
        explained[k] /= total;
        exam->modes_90 = explained[k] >= 0.9 ? k + 1 : exam->modes_90;
        exam->modes_99 = explained[k] >= 0.99 ? k + 1 : exam->modes_99;
    }
    hb_frame *spectrum = add_mode_table(exam, "spectrum", n);
    add_column(spectrum, "eigenvalue", 0, (vector){eigen->values, NULL}, exam->weight);
    hb_frame_add(spectrum, "explained", explained);
    hb_fact_set(exam->result, "modes_90", json_integer(exam->modes_90));
    hb_fact_set(exam->result, "modes_99", json_integer(exam->modes_99));
    json_t *eigenvalues = hb_fact_set(exam->result, "eigenvalues", json_array());
    for (size_t k = 0; k < n; k++)
        json_array_append_new(eigenvalues, hb_json_real(spectrum->columns[1].values[k]));
    hb_frame *modes = add_point_table(exam, "modes");
    for (size_t k = 0; k < CLAMP(exam->positive, 1, MODES); k++)
        add_column(modes, "mode", k + 1, column_of(&eigen->vectors, k), 1 / sqrt(exam->weight));
}

/* u = sum of sqrt(g_k) xi_k U_k. A complex xi has variance 1/2 in each part. */
static void find_paths(hb_examination *exam, const hb_eigen *eigen, hb_repair repair, int64_t seed,
                       size_t count)
{
    const size_t n = eigen->vectors.n;
    hb_frame *paths = add_point_table(exam, "paths");
    for (size_t path = 0; path < count; path++) {
        hb_rng rng = hb_rng_stream(seed, HB_STREAM_FIELD, path);
        g_auto(vector) xi = new_vector(n, exam->is_complex);
        for (size_t k = 0; k < n; k++) {
            const double g = eigen->values[k] - (repair == HB_SHIFT ? exam->least : 0);
            const double variance = repair == HB_FLIP ? fabs(g) : g;
            const double sd = variance > eigen->tolerance ? sqrt(variance / (xi.im ? 2 : 1)) : 0;
            xi.re[k] = sd * hb_rng_normal(&rng);
            if (xi.im)
                xi.im[k] = sd * hb_rng_normal(&rng);
        }
        g_auto(vector) u = product(&eigen->vectors, n, false, xi);
        add_column(paths, "path", path + 1, u, 1);
    }
}

/* xi_k = sum of w conj(mode_k) u / sqrt(eigenvalue_k), which is (U* u)_k / sqrt(g_k). */
static void find_transform(hb_examination *exam, const hb_eigen *eigen, double *signal)
{
    const size_t n = eigen->vectors.n, rank = exam->positive;
    const vector u = {signal, NULL};
    g_auto(vector) xi = product(&eigen->vectors, rank, true, u);
    g_auto(vector) truncated = product(&eigen->vectors, exam->modes_99, false, xi);
    hb_frame *kept = add_point_table(exam, "signal");
    add_column(kept, "signal", 0, u, 1);
    add_column(kept, "truncated", 0, truncated, 1);

    const double norm = cblas_dnrm2(n, signal, 1);
    double *explained = g_new(double, rank), share = 0;
    for (size_t k = 0; k < rank; k++) {
        explained[k] = share += pow(hypot(xi.re[k], xi.im ? xi.im[k] : 0) / norm, 2);
        xi.re[k] /= sqrt(eigen->values[k]);
        if (xi.im)
            xi.im[k] /= sqrt(eigen->values[k]);
    }
    hb_frame *table = add_mode_table(exam, "transform", rank);
    add_column(table, "xi", 0, xi, 1);
    hb_frame_add(table, "explained", explained);
}

static void note_scale(hb_config *config, hb_examination *exam)
{
    const bool on_scale = hb_config_has(config, "prior.tau");
    const char *key = on_scale ? "prior.tau" : "prior.delta";
    const hb_value *known = hb_config_get(config, key);
    if (known && known->kind == HB_NUMBER && known->number != 1)
        hb_note(exam->result->notes, "all this is at tau = 1; with %s = %g, the sd of u is %.4g",
                key, known->number, exam->sd * pow(known->number, on_scale ? 1 : -0.5));
}

static hb_status analyse(hb_subject *s, hb_error *err)
{
    hb_examination *exam = s->exam;
    hb_config *config = s->setup.config;
    const int64_t asked = hb_config_integer(config, "output.field_draws");
    const hb_asymmetry worst = hb_symmetrise(&s->gram);
    hb_fact_set(exam->result, "symmetric", json_boolean(worst.hermitian));
    hb_fact_set(exam->result, "asymmetry", hb_json_real(worst.gap));
    hb_fact_set(exam->result, "asymmetry_row", json_integer(worst.row + 1));
    hb_fact_set(exam->result, "asymmetry_column", json_integer(worst.column + 1));
    g_auto(hb_eigen) eigen = {0};
    HB_TRY(hb_eigen_of(&s->gram, &eigen, err));
    find_validity(exam, &s->gram, &eigen);
    const hb_repair repair = exam->semidefinite ? HB_NO_REPAIR : MAX(s->repair, HB_CLIP);
    if (repair != HB_NO_REPAIR) {
        hb_fact_set(exam->result, "repair", json_string(hb_repair_names[repair]));
        find_matrices(exam, &s->gram, &eigen, repair);
    }
    find_covariance(exam, &s->gram);
    find_modes(exam, &eigen);
    find_paths(exam, &eigen, repair, hb_config_integer(config, "seed"), asked ? asked : PATHS);
    if (s->signal && exam->positive > 0)
        find_transform(exam, &eigen, s->signal);
    note_scale(config, exam);
    return HB_OK;
}

static void describe(const hb_examination *exam, hb_config *config)
{
    hb_result *result = exam->result;
    g_autofree char *name = hb_config_name(config);
    hb_fact_set(result, "name", hb_json_text(name));
    hb_fact_set(result, "subject", json_string(exam->subject));
    hb_fact_set(result, "points", json_integer(exam->points.rows));
    hb_fact_set(result, "weight", hb_json_real(exam->weight));
    hb_fact_set(result, "centre", json_integer(exam->centre));
    hb_fact_set(result, "complex", json_boolean(exam->is_complex));
    json_t *coordinates = hb_fact_set(result, "coordinates", json_array());
    for (size_t d = 0; d < exam->points.count; d++)
        json_array_append_new(coordinates, hb_json_text(exam->points.columns[d].name));
}

/* Each table's columns, less the coordinates that those of points begin with. */
static void list_columns(const hb_examination *exam)
{
    static const char *const of_points[] = {"covariance", "modes",  "paths",
                                            "witness",    "signal", NULL};
    json_t *all = hb_fact_set(exam->result, "columns", json_object());
    for (guint t = 0; t < exam->result->tables->len; t++) {
        const hb_named_table *table = exam->result->tables->pdata[t];
        g_autofree char *file = g_strconcat(table->name, ".csv", NULL);
        json_t *names = hb_json_add(all, file, json_array());
        for (size_t j = g_strv_contains(of_points, table->name) ? exam->points.count : 0;
             j < table->frame.count; j++)
            json_array_append_new(names, json_string(table->frame.columns[j].name));
    }
}

hb_status hb_examine(hb_config *config, hb_result **result, hb_error *err)
{
    return hb_examine_within(config, NULL, result, err);
}

hb_status hb_examine_within(hb_config *config, hb_ledger *ledger, hb_result **result, hb_error *err)
{
    *result = NULL;
    g_autoptr(hb_result) found = hb_result_new(HB_OF_KERNEL);
    hb_examination exam = {found, .correlation_length = NAN};
    g_auto(hb_subject) subject = {.setup = hb_setup_new(config, found, ledger, 1), .exam = &exam};
    HB_TRY(hb_subject_read(&subject, err));
    describe(&exam, config);
    if (subject.gram.re)
        HB_TRY(analyse(&subject, err));
    list_columns(&exam);
    hb_config_get(config, "output.plots"); /* For the caller, so not unused. */
    found->config = hb_config_format(config);
    *result = g_steal_pointer(&found);
    return HB_OK;
}
