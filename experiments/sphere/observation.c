/* Whether good cubature points are good observation points: each family's worst-case error beside
 * its efficiency for regression, and the posterior error that it leaves in a global field. */
#include "design/score.h"
#include "domain/harmonics.h"
#include "sphere/families.h"

/* 100 points can be a 12-design, and so can fit the 49 harmonics up to degree 6 perfectly. */
enum { POINTS = 100, PERFECT_DEGREE = 6, DEGREES = 9, FIELD_DEGREE = 40, NOISES = 5 };
static const double DEGREE_VALUES[DEGREES] = {1, 2, 3, 4, 5, 6, 7, 8, 9};
static const double NOISE_SDS[NOISES] = {0.01, 0.03, 0.1, 0.3, 1};

/* Means over a family's draws; the two errors are root mean squares. */
typedef struct {
    double wce, D[DEGREES], A[DEGREES], error[NOISES];
} finding;

/* A multiple of (10 + A)^-2, with variance 1 at every place. */
static hb_gaussian *field_prior(void)
{
    const size_t size = hb_harmonic_count(FIELD_DEGREE);
    g_autofree double *variances = hb_harmonic_spectrum(FIELD_DEGREE);
    double total = 0;
    for (size_t k = 0; k < size; k++)
        total += variances[k] = pow(10 + variances[k], -2);
    for (size_t k = 0; k < size; k++)
        variances[k] /= total;
    return hb_gaussian_independent(size, variances);
}

/* Averaged over the sphere, it is the sum of the coefficients' variances. */
static double posterior_variance(const hb_gaussian *prior, hb_operator *at_points, double noise_sd)
{
    double noise[POINTS];
    g_autoptr(GArray) all = g_array_new(FALSE, FALSE, sizeof(size_t));
    for (size_t i = 0; i < POINTS; i++) {
        noise[i] = noise_sd * noise_sd;
        g_array_append_val(all, i);
    }
    g_autoptr(hb_conditional) law = NULL;
    g_autoptr(hb_operator) coefficients = hb_operator_identity(prior->size);
    hb_design_score score;
    hb_error err;
    const hb_design_problem problem = {hb_source_of_root,
                                       prior,
                                       1,
                                       &(hb_predictor){.map = at_points},
                                       &(hb_predictor){.map = coefficients},
                                       .noise = noise};
    hb_study_require(hb_conditional_new(&problem, &law, &err), &err);
    hb_study_require(hb_score_design(law, all, HB_NOWHERE, &score, NULL, &err), &err);
    return score.mean_variance * prior->size;
}

static void add_set(const hb_gaussian *prior, const hb_matrix *points, double weight, finding *f)
{
    f->wce = sqrt(f->wce * f->wce + weight * scores_of(points).wce2);
    for (int e = 0; e < DEGREES; e++) {
        hb_efficiency efficiency;
        hb_error err;
        hb_study_require(hb_sphere_efficiency(points, e + 1, HB_NOWHERE, &efficiency, &err), &err);
        f->D[e] += weight * efficiency.D;
        f->A[e] += weight * efficiency.A;
    }
    hb_matrix *harmonics = hb_matrix_dense(POINTS, prior->size);
    hb_harmonics_at(FIELD_DEGREE, POINTS, points->value, harmonics->value);
    g_autoptr(hb_operator) at_points = hb_operator_of_matrix(harmonics);
    for (int n = 0; n < NOISES; n++)
        f->error[n] =
            sqrt(pow(f->error[n], 2) + weight * posterior_variance(prior, at_points, NOISE_SDS[n]));
}

static void add_figures(hb_figures *figures, const void *context)
{
    const finding *found = context;
    double excess[FAMILIES][NOISES];
    hb_series D[FAMILIES], A[FAMILIES], by_noise[FAMILIES], by_wce[FAMILIES];
    for (int f = 0; f < FAMILIES; f++) {
        for (int n = 0; n < NOISES; n++)
            excess[f][n] = found[f].error[n] / found[0].error[n];
        D[f] = (hb_series){DEGREES, DEGREE_VALUES, found[f].D, NULL};
        A[f] = (hb_series){DEGREES, DEGREE_VALUES, found[f].A, NULL};
        by_noise[f] = (hb_series){NOISES, NOISE_SDS, excess[f], NULL};
        by_wce[f] = (hb_series){1, &found[f].wce, &found[f].error[NOISES / 2], NULL};
    }
    hb_figure *figure =
        hb_figure_add(figures, "sphere-observation", "Observing a field", "By family.");
    hb_figure_layout(figure, (hb_layout){.columns = 2, .aspect = 0.8});
    const hb_series_key key = family_key(true);
    const hb_axis degree = {
        .label = "degree of the regression", .lower = 1, .upper = DEGREES, .whole = true};
    hb_panel_series(figure, &key, degree, hb_axis_over("D-efficiency", 0, NULL), D, NULL);
    hb_panel_series(figure, &key, degree, hb_axis_over("A-efficiency", 0, NULL), A, NULL);
    hb_panel_series(figure, &key, log_axis("noise sd"),
                    hb_axis_over("posterior error over uniform's", 0, NULL), by_noise, NULL);
    hb_panel_series(figure, &key, log_axis("worst-case error"),
                    hb_axis_over("posterior error, noise sd 0.1", 0, NULL), by_wce, NULL);
    hb_series_key_draw(figure, &key);
}

int main(int argc, char **argv)
{
    const int64_t seed = start_study(argc, argv);
    g_autoptr(hb_gaussian) prior = field_prior();
    finding found[FAMILIES] = {0};
    bool perfect = false;
    printf("| %d points | worst-case error | D-efficiency, degree %d | A-efficiency | posterior "
           "error, noise sd %g |\n|---|--:|--:|--:|--:|\n",
           POINTS, PERFECT_DEGREE, NOISE_SDS[NOISES / 2]);
    for (finding *f = found; f < found + FAMILIES; f++) {
        const hb_sphere_family *family = &hb_sphere_families[f - found];
        const hb_sphere_request request = request_of(family, 2, POINTS);
        for (size_t sample = 0; sample < samples_of(family); sample++) {
            g_autoptr(hb_matrix) points = draw_set(family, &request, seed, sample);
            add_set(prior, points, 1.0 / samples_of(family), f);
        }
        printf("| `%s` | %.4f | %.4f | %.4f | %.4f |\n", family->name, f->wce,
               f->D[PERFECT_DEGREE - 1], f->A[PERFECT_DEGREE - 1], f->error[NOISES / 2]);
        if (family->needs == HB_NEEDS_STRENGTH)
            perfect = f->A[PERFECT_DEGREE - 1] > 1 - 1e-9;
    }
    hb_study_draw(argv[1], add_figures, found);
    printf("\nThe %d-design %s efficiency 1. The figure sphere-observation is in %s.\n\n",
           2 * PERFECT_DEGREE, perfect ? "reaches" : "does NOT reach", argv[1]);
    return !perfect;
}
