#include "page/kernel_report.h"

#include <math.h>

#include "page/page.h"
#include "plot/places.h"

char *hb_examination_verdict(const hb_examination *exam)
{
    const char *symmetric = exam->is_complex ? "Hermitian" : "symmetric";
    if (exam->symmetric && exam->semidefinite)
        return g_strdup_printf("%s is %s and positive semidefinite at these points.", exam->subject,
                               symmetric);
    if (exam->symmetric || exam->semidefinite)
        return g_strdup_printf("%s is no covariance: it is not %s.", exam->subject,
                               exam->symmetric ? "positive semidefinite" : symmetric);
    return g_strdup_printf("%s is no covariance: it is neither %s nor positive semidefinite.",
                           exam->subject, symmetric);
}

G_GNUC_PRINTF(3, 4) static void add(GPtrArray *facts, const char *name, const char *format, ...)
{
    va_list values;
    va_start(values, format);
    g_ptr_array_add(facts, g_strdup(name));
    g_ptr_array_add(facts, g_strdup_vprintf(format, values));
    va_end(values);
}

static void add_faults(GPtrArray *facts, const hb_examination *exam)
{
    if (!exam->symmetric)
        add(facts, "asymmetry", "%.3g, between points %zu and %zu; the rest is about the %s part",
            exam->asymmetry, exam->asymmetry_row, exam->asymmetry_column,
            exam->is_complex ? "Hermitian" : "symmetric");
    if (exam->semidefinite)
        return;
    add(facts, "witness", "c%sGc = %.4g for the unit vector c in witness.csv",
        exam->is_complex ? "*" : "'", exam->witness_value);
    add(facts, "Krein split", "G = P - N, with ranks %zu and %zu and norms %.4g and %.4g",
        exam->positive, exam->negative, exam->positive_norm, exam->negative_norm);
    const double percent = 100 / hypot(exam->positive_norm, exam->negative_norm);
    add(facts, "repairs", "clip changes G by %.3g%%, flip by %.3g%%, shift by %.4g%%",
        percent * exam->negative_norm, 2 * percent * exam->negative_norm,
        -percent * exam->least * sqrt(exam->points.rows));
}

bool hb_examination_sd_varies(const hb_examination *exam)
{
    const hb_axis sd = hb_axis_over_column(&exam->tables[HB_EXAM_COVARIANCE], "sd");
    return exam->semidefinite && sd.upper - sd.lower > 1e-4 * exam->sd;
}

static void add_spread(GPtrArray *facts, const hb_examination *exam)
{
    const hb_axis sd = hb_axis_over_column(&exam->tables[HB_EXAM_COVARIANCE], "sd");
    if (hb_examination_sd_varies(exam))
        add(facts, "sd", "%.4g (root mean square), from %.4g to %.4g", exam->sd, sd.lower,
            sd.upper);
    else
        add(facts, "sd", "%.4g", exam->sd);
    if (isnan(exam->correlation_length))
        add(facts, "correlation", "does not fall to 1/e anywhere, from the central point");
    else
        add(facts, "correlation", "falls to 1/e at a distance of %.4g from the central point",
            exam->correlation_length);
}

GPtrArray *hb_examination_facts(const hb_examination *exam)
{
    GPtrArray *facts = g_ptr_array_new_with_free_func(g_free);
    add(facts, "points", "%zu in %zu-D, each of weight %.4g", exam->points.rows, exam->points.count,
        exam->weight);
    add(facts, "Gram matrix G", "rank %zu, eigenvalues from %.4g to %.4g (rounding: %.1g)",
        exam->positive + exam->negative, exam->least, exam->greatest, exam->tolerance);
    add_faults(facts, exam);
    if (exam->semidefinite)
        add_spread(facts, exam);
    if (exam->positive == 0)
        return facts;
    g_autoptr(GString) values = g_string_new(NULL);
    const double *eigenvalues = exam->tables[HB_EXAM_SPECTRUM].columns[1].values;
    for (size_t k = 0; k < MIN(exam->positive, 5); k++)
        g_string_append_printf(values, "%s%.4g", k ? ", " : "", eigenvalues[k]);
    add(facts, "K-L eigenvalues", "%s%s", values->str, exam->positive > 5 ? ", ..." : "");
    add(facts, "modes needed", "%zu for 90%% of the variance, %zu for 99%%", exam->modes_90,
        exam->modes_99);
    const hb_frame *transform = &exam->tables[HB_EXAM_TRANSFORM];
    const double *explained = hb_frame_find(transform, "explained");
    if (explained && exam->modes_99 - 1 < transform->rows)
        add(facts, "signal", "%.4g%% of its energy lies in those %zu",
            100 * explained[exam->modes_99 - 1], exam->modes_99);
    return facts;
}

hb_status hb_examination_report(const hb_examination *exam, const char *format, int threads,
                                hb_folder *folder, hb_error *missing, hb_error *err)
{
    g_autoptr(GString) page = hb_page_new(exam->name);
    const bool valid = exam->symmetric && exam->semidefinite;
    g_autofree char *verdict = hb_examination_verdict(exam);
    hb_page_add(page, "<div class=\"%s\">\n<p><strong>%s</strong> %s</p>\n</div>\n<dl>\n",
                valid ? "sound" : "doubtful", verdict,
                valid ? "The numbers below are for C₀, that is, at τ = 1."
                      : "A run refuses such a prior, unless it is a kernel that names a repair.");
    g_autoptr(GPtrArray) facts = hb_examination_facts(exam);
    for (size_t i = 0; i < facts->len; i += 2)
        hb_page_add(page, "<dt>%s</dt><dd>%s</dd>\n", (char *)facts->pdata[i],
                    (char *)facts->pdata[i + 1]);
    for (size_t i = 0; i < exam->notes->len; i++)
        hb_page_add(page, "<dt>note</dt><dd>%s</dd>\n", (char *)exam->notes->pdata[i]);
    g_string_append(page, "</dl>\n");

    g_auto(hb_figures) figures = {.format = format};
    hb_figures_kernel(exam, &figures);
    hb_page_figures(page, &figures, threads, missing);
    hb_page_add(page, "<h2>Settings</h2>\n<pre>%s</pre>\n", exam->config);
    return hb_page_write(page, &figures, folder, err);
}
