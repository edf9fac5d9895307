/* The root mean square worst-case error against N, for every family on S^2 and S^3. */
#include <gsl/gsl_fit.h>
#include <gsl/gsl_statistics_double.h>

#include "sphere/families.h"

enum { SIZES = 6, SPHERES = 2, MOST_ERRORS = 5 };
/* Counts that the harmonic ensemble can have. */
static const double COUNTS[SPHERES][SIZES] = {{16, 36, 64, 121, 256, 529},
                                              {14, 30, 55, 91, 204, 385}};

typedef struct {
    size_t sizes; /* 0 if the family does not exist on that sphere. */
    double measured[SIZES], expected[SIZES];
    double errors; /* The most standard errors between the two. */
} curve;

static curve measure(const hb_sphere_family *family, int d, int64_t seed)
{
    curve c = {.sizes = family->S2_only && d != 2 ? 0 : SIZES, .errors = NAN};
    const size_t samples = samples_of(family);
    g_autofree double *wce2 = g_new(double, samples);
    for (size_t k = 0; k < c.sizes; k++) {
        const hb_sphere_request request = request_of(family, d, (size_t)COUNTS[d - 2][k]);
#pragma omp parallel for schedule(dynamic) num_threads(g_get_num_processors())
        for (size_t sample = 0; sample < samples; sample++) {
            g_autoptr(hb_matrix) points = draw_set(family, &request, seed, sample);
            wce2[sample] = scores_of(points).wce2;
        }
        const double mean = gsl_stats_mean(wce2, 1, samples);
        const double exact =
            hb_sphere_expected(family, &request, hb_sphere_usual_exponents(d)).wce2;
        c.measured[k] = sqrt(mean);
        c.expected[k] = sqrt(exact);
        c.errors =
            fmax(c.errors, fabs(mean - exact) / gsl_stats_sd(wce2, 1, samples) * sqrt(samples));
    }
    return c;
}

static double slope_of(const double *counts, const double *values)
{
    double x[SIZES], y[SIZES], intercept, slope, unused[4];
    for (int k = 0; k < SIZES; k++) {
        x[k] = log(counts[k]);
        y[k] = log(values[k]);
    }
    gsl_fit_linear(x, 1, y, 1, SIZES, &intercept, &slope, unused, unused + 1, unused + 2,
                   unused + 3);
    return slope;
}

static void draw_row(hb_figure *figure, const curve *curves, bool against_theory)
{
    static const char *const headings[SPHERES] = {"S², s = 3/2", "S³, s = 2"};
    const hb_series_key key = family_key(true);
    hb_figure_layout(figure,
                     (hb_layout){.columns = SPHERES, .aspect = against_theory ? 0.45 : 1.1});
    for (int sphere = 0; sphere < SPHERES; sphere++) {
        double values[FAMILIES][SIZES];
        hb_series lines[FAMILIES];
        for (int f = 0; f < FAMILIES; f++) {
            const curve *c = &curves[sphere * FAMILIES + f];
            for (size_t k = 0; k < c->sizes; k++)
                values[f][k] = c->measured[k] / (against_theory ? c->expected[k] : 1);
            lines[f] = (hb_series){c->sizes, COUNTS[sphere], values[f], NULL};
        }
        if (!against_theory)
            hb_figure_text(figure, "heading", headings[sphere]);
        const hb_axis ratio = {.label = "over closed form", .lower = 0.9, .upper = 1.1};
        hb_panel_series(figure, &key, log_axis("points N"),
                        against_theory ? ratio : log_axis("RMS worst-case error"), lines, NULL);
    }
}

static void add_figures(hb_figures *figures, const void *curves)
{
    hb_figure *figure = hb_figure_add(figures, "sphere-rates", "Worst-case error", "By family.");
    draw_row(figure, curves, false);
    draw_row(figure, curves, true);
    const hb_series_key key = family_key(true);
    hb_series_key_draw(figure, &key);
}

int main(int argc, char **argv)
{
    const int64_t seed = start_study(argc, argv);
    curve curves[SPHERES * FAMILIES];
    bool agree = true;
    puts("| sphere | family | draws | slope | of the closed form | most standard errors apart |\n"
         "|---|---|--:|--:|--:|--:|");
    for (int i = 0; i < SPHERES * FAMILIES; i++) {
        const int sphere = i / FAMILIES;
        const hb_sphere_family *family = &hb_sphere_families[i % FAMILIES];
        const curve c = curves[i] = measure(family, 2 + sphere, seed);
        if (c.sizes == 0)
            continue;
        printf("| S%s | `%s` | %zu | %.3f |", sphere ? "³" : "²", family->name, samples_of(family),
               slope_of(COUNTS[sphere], c.measured));
        if (isnan(c.errors))
            puts(" | |");
        else
            printf(" %.3f | %.1f |\n", slope_of(COUNTS[sphere], c.expected), c.errors);
        agree &= !(c.errors > MOST_ERRORS);
    }
    hb_study_draw(argv[1], add_figures, curves);
    printf("\nThe best possible slopes are -3/4 and -2/3. %s closed form is met to %d standard "
           "errors.\nThe figure sphere-rates is in %s.\n\n",
           agree ? "Every" : "NOT every", MOST_ERRORS, argv[1]);
    return !agree;
}
