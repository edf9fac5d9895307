#include "store/kernel_files.h"

#include "io/csv_reader.h"
#include "io/csv_writer.h"

static const char *const files[HB_EXAM_TABLES] = {[HB_EXAM_COVARIANCE] = "covariance.csv",
                                                  [HB_EXAM_MODES] = "modes.csv",
                                                  [HB_EXAM_PATHS] = "paths.csv",
                                                  [HB_EXAM_WITNESS] = "witness.csv",
                                                  [HB_EXAM_SIGNAL] = "signal.csv",
                                                  [HB_EXAM_SPECTRUM] = "spectrum.csv",
                                                  [HB_EXAM_TRANSFORM] = "transform.csv",
                                                  [HB_EXAM_POSITIVE] = "positive_part.csv",
                                                  [HB_EXAM_NEGATIVE] = "negative_part.csv",
                                                  [HB_EXAM_REPAIRED] = "repaired.csv"};

#define MEMBER(key, kind, member) HB_JSON_KEYED(key, hb_examination, member, kind)

static const hb_json_member members[] = {
    MEMBER("name", TEXT, name),
    MEMBER("subject", TEXT, subject),
    MEMBER("points", COUNT, points.rows),
    MEMBER("weight", REAL, weight),
    MEMBER("complex", FLAG, is_complex),
    MEMBER("symmetric", FLAG, symmetric),
    MEMBER("asymmetry", REAL, asymmetry),
    MEMBER("asymmetry_row", COUNT, asymmetry_row),
    MEMBER("asymmetry_column", COUNT, asymmetry_column),
    MEMBER("positive_semidefinite", FLAG, semidefinite),
    MEMBER("min_eigenvalue", REAL, least),
    MEMBER("max_eigenvalue", REAL, greatest),
    MEMBER("tolerance", REAL, tolerance),
    MEMBER("positive_rank", COUNT, positive),
    MEMBER("negative_rank", COUNT, negative),
    MEMBER("positive_norm", REAL, positive_norm),
    MEMBER("negative_norm", REAL, negative_norm),
    MEMBER("witness_value", OPTIONAL_REAL, witness_value),
    MEMBER("repair", OPTIONAL_TEXT, repair),
    MEMBER("modes_90", COUNT, modes_90),
    MEMBER("modes_99", COUNT, modes_99),
    MEMBER("centre", COUNT, centre),
    MEMBER("sd", REAL, sd),
    MEMBER("correlation_length", REAL, correlation_length),
    {0},
};

static size_t coordinates_in(const hb_examination *exam, hb_exam_table which)
{
    return which <= HB_EXAM_SIGNAL ? exam->points.count : 0;
}

/* A table's file has the coordinates first; one that has the name of a column gains a _. */
static char *header_of(const hb_examination *exam, hb_exam_table which)
{
    const hb_frame *table = &exam->tables[which];
    const size_t lead = coordinates_in(exam, which);
    g_auto(GStrv) names = g_new0(char *, lead + table->count + 1);
    for (size_t j = 0; j < table->count; j++)
        names[lead + j] = g_strdup(table->columns[j].name);
    for (size_t d = 0; d < lead; d++) {
        const char *name = exam->points.columns[d].name;
        names[d] = g_strconcat(
            name, g_strv_contains((const char *const *)names + lead, name) ? "_" : "", NULL);
    }
    return hb_csv_header((const char *const *)names);
}

static json_t *pack(const hb_examination *exam)
{
    json_t *root = hb_json_pack(hb_seal_new(), members, exam);
    hb_json_set(root, "notes", hb_texts_pack(exam->notes));
    json_t *eigenvalues = hb_json_set(root, "eigenvalues", json_array());
    const double *values = hb_frame_find(&exam->tables[HB_EXAM_SPECTRUM], "eigenvalue");
    for (size_t k = 0; k < exam->points.rows; k++)
        json_array_append_new(eigenvalues, hb_json_real(values[k]));
    hb_json_set(root, "coordinates", hb_names_pack(&exam->points));
    json_t *columns = hb_json_set(root, "columns", json_object());
    for (int t = 0; t < HB_EXAM_TABLES; t++)
        if (exam->tables[t].count > 0)
            hb_json_set(columns, files[t], hb_names_pack(&exam->tables[t]));
    return root;
}

hb_status hb_examination_save(const hb_examination *exam, hb_folder *folder, int threads,
                              hb_error *err)
{
    HB_TRY(hb_settings_save(folder, exam->config, err));
    for (int t = 0; t < HB_EXAM_TABLES; t++) {
        const hb_frame *table = &exam->tables[t];
        if (table->count == 0)
            continue;
        const size_t lead = coordinates_in(exam, t), count = lead + table->count;
        g_autofree hb_column *columns = g_new(hb_column, count);
        for (size_t j = 0; j < count; j++)
            columns[j] = j < lead ? exam->points.columns[j] : table->columns[j - lead];
        g_autofree char *header = header_of(exam, t);
        HB_TRY(hb_csv_write(folder, files[t], header, &(hb_frame){table->rows, count, columns},
                            threads, err));
    }
    g_autoptr(json_t) root = pack(exam);
    return hb_seal_save(folder, HB_KERNEL_SEAL, root, err);
}

static hb_status load_table(const char *dir, hb_examination *exam, hb_exam_table which,
                            hb_error *err)
{
    hb_frame *table = &exam->tables[which];
    const size_t lead = coordinates_in(exam, which);
    table->rows = which == HB_EXAM_TRANSFORM ? exam->positive : exam->points.rows;
    g_auto(hb_frame) whole = {.rows = table->rows};
    for (size_t j = 0; j < lead + table->count; j++)
        hb_frame_add(&whole, "", NULL);
    g_autofree char *path = g_build_filename(dir, files[which], NULL),
                    *header = header_of(exam, which);
    HB_TRY(hb_csv_read(path, header, &whole, err));
    for (size_t j = 0; j < whole.count; j++) {
        hb_column *column = j < lead ? &exam->points.columns[j] : &table->columns[j - lead];
        if (!column->values)
            column->values = g_steal_pointer(&whole.columns[j].values);
    }
    return HB_OK;
}

/* NULL, or the key that is missing or does not fit the rest. */
static const char *unpack(const json_t *root, hb_examination *exam)
{
    const char *wrong = hb_json_unpack(root, members, exam);
    if (wrong)
        return wrong;
    if (!hb_texts_unpack(json_object_get(root, "notes"), exam->notes))
        return "notes";
    if (!hb_names_unpack(json_object_get(root, "coordinates"), &exam->points) ||
        exam->points.count == 0)
        return "coordinates";
    const json_t *columns = json_object_get(root, "columns");
    for (int t = 0; t < HB_EXAM_TABLES; t++)
        if (!hb_names_unpack(json_object_get(columns, files[t]), &exam->tables[t]))
            return "columns";
    if (exam->tables[HB_EXAM_COVARIANCE].count == 0 || exam->tables[HB_EXAM_SPECTRUM].count != 3)
        return "columns";
    const size_t n = exam->points.rows;
    return exam->centre < 1 || exam->centre > n || exam->positive > n || exam->negative > n
               ? "points"
               : NULL;
}

static hb_status load_tables(const char *dir, hb_examination *exam, hb_error *err)
{
    for (int t = 0; t < HB_EXAM_TABLES; t++)
        if (exam->tables[t].count > 0)
            HB_TRY(load_table(dir, exam, t, err));
    return hb_settings_load(dir, &exam->config, err);
}

hb_status hb_examination_load(const char *dir, hb_examination **result, hb_error *err)
{
    *result = NULL;
    g_autofree char *path = g_build_filename(dir, HB_KERNEL_SEAL, NULL);
    g_autoptr(json_t) root = NULL;
    HB_TRY(hb_seal_load(path, &root, err));
    g_autoptr(hb_examination) exam = hb_examination_new();
    const char *wrong = unpack(root, exam);
    if ((wrong ? hb_seal_reject(path, wrong, err) : load_tables(dir, exam, err)) != HB_OK)
        return hb_hint_damaged(err);
    *result = g_steal_pointer(&exam);
    return HB_OK;
}
