/* How often a fit raises an alarm, which is any warning: on data drawn from its own model, and on
 * the same data with a fault planted. The data go through a file, as a user's would. */
#include <gsl/gsl_linalg.h>
#include <gsl/gsl_statistics_double.h>
#include <math.h>
#include <stdio.h>

#include "base/libraries.h"
#include "base/random.h"
#include "common/numbers.h"
#include "common/study.h"
#include "run/job.h"

#define KERNEL(nu) \
    "prior = { kernel = { type = \"matern\"; nu = " #nu "; }; mean = \"constant\"; };"
#define LEVEL "domain = { points = SIZE; boundary = \"neumann\"; };"
#define PLANE "domain = { points = [SIZE, SIZE]; boundary = \"neumann\"; };"
#define BLUR "forward = { operator = \"exp(-A * 2e-4)\"; };"

/* Scattered sites have a Matern field of unit sd. Other data are the program's own simulation. */
static const struct family {
    const char *name, *model;
    int least, most; /* Sites, or else the SIZE in the model. */
    int dimension;   /* Of scattered sites; else 0. */
    double nu;
} families[] = {
    {"1-D", "domain = { points = 8; };" KERNEL(1.5), 15, 200, 1, 1.5},
    {"2-D", "domain = { points = [8, 8]; };" KERNEL(1.5), 20, 200, 2, 1.5},
    {"2-D, rough", "domain = { points = [8, 8]; };" KERNEL(0.5), 20, 200, 2, 0.5},
    {"3-D, smooth", "domain = { points = [4, 4, 4]; };" KERNEL(2.5), 30, 200, 3, 2.5},
    {"1-D, a prior in A", "domain = { points = 1000; }; prior = { precision = \"A\"; };", 50, 500,
     1, 0.5},
    {"signal", LEVEL "prior = { precision = \"100 + A\"; };", 32, 20000},
    {"blurred signal", LEVEL BLUR "prior = { precision = \"100 + A\"; };", 32, 20000},
    {"blurred picture", PLANE BLUR "prior = { precision = \"(100 + A)^2\"; };", 12, 128},
    {"tomography",
     PLANE "forward = { radon = { angles = 12; }; }; prior = { precision = \"(100 + A)^2\"; };", 8,
     16},
};

typedef enum { SOUND, OUTLIER, NARROW, WRONG_PRIOR, COARSE, FAULTS } fault;

static const char *const fault_names[FAULTS] = {"sound", "outlier", "narrow", "prior", "grid"};

typedef struct {
    const struct family *family;
    const char *dir;
    int size;
    size_t count;
    double *sites, *values; /* The former has a row a site. */
    double noise;           /* Its sd. */
} sample;

static hb_job *prepare(const sample *s, const char *model, const char *data, hb_config **config)
{
    g_autofree char *path = g_build_filename(s->dir, "case.cfg", NULL),
                    *text = g_strconcat(model, data, NULL);
    hb_error err;
    hb_job *job;
    g_file_set_contents(path, text, -1, NULL);
    hb_study_require(hb_config_load(path, (const char *[]){NULL}, config, &err), &err);
    hb_study_require(hb_job_prepare(*config, 1, &job, &err), &err);
    return job;
}

static char *model_of(const sample *s)
{
    g_autofree char *size = g_strdup_printf("%d", s->size);
    GString *model = g_string_new(s->family->model);
    g_string_replace(model, "SIZE", size, 0);
    return g_string_free(model, FALSE);
}

static double log_uniform(hb_rng *rng, double least, double most)
{
    return least * pow(most / least, hb_rng_uniform(rng));
}

static void draw_scattered(sample *s, hb_rng *rng)
{
    const size_t n = s->count = s->size, d = s->family->dimension;
    const double nu = s->family->nu, length = log_uniform(rng, 0.15, 0.6);
    s->sites = g_new0(double, (n * d));
    for (size_t i = 0; i < n * d; i++)
        s->sites[i] = hb_rng_uniform(rng);
    gsl_matrix *C = gsl_matrix_alloc(n, n);
    for (size_t i = 0; i < n * n; i++) {
        double r = 0;
        for (size_t k = 0; k < d; k++)
            r = hypot(r,
                      sqrt(2 * nu) * (s->sites[i / n * d + k] - s->sites[i % n * d + k]) / length);
        C->data[i] = (1 + (nu > 1) * r + (nu > 2) * r * r / 3) * exp(-r) + 1e-9 * (i / n == i % n);
    }
    gsl_linalg_cholesky_decomp1(C);
    g_autofree double *white = g_new(double, n);
    hb_rng_normals(rng, n, white);
    s->values = g_new0(double, n);
    for (size_t i = 0; i < n; i++)
        for (size_t j = 0; j <= i; j++)
            s->values[i] += gsl_matrix_get(C, i, j) * white[j];
    gsl_matrix_free(C);
}

static void draw_listed(sample *s, hb_rng *rng)
{
    g_autofree char *model = model_of(s),
                    *data =
                        g_strdup_printf("seed = %d; data = { truth = \"prior\"; sigma = 1e30; };",
                                        (int)(1e9 * hb_rng_uniform(rng)));
    g_autoptr(hb_config) config = NULL;
    g_autoptr(hb_job) job = prepare(s, model, data, &config);
    s->count = job->setup.model->data.count;
    s->values = g_memdup2(job->setup.model->data.values, s->count * sizeof(double));
}

/* The noise's sd is from 5% to 50% of the signal's. */
static void draw(sample *s, hb_rng *rng)
{
    s->size = (int)log_uniform(rng, s->family->least, s->family->most);
    (s->family->dimension ? draw_scattered : draw_listed)(s, rng);
    s->noise = log_uniform(rng, 0.05, 0.5) * gsl_stats_sd(s->values, 1, s->count);
    for (size_t i = 0; i < s->count; i++)
        s->values[i] += s->noise * hb_rng_normal(rng);
}

static hb_result *fit(const sample *s, const char *model, double outlier)
{
    const int d = s->family->dimension;
    g_autoptr(GString) table = g_string_new(&"z,y,x,v\n"[6 - 2 * d]);
    for (size_t i = 0; i < s->count; i++) {
        for (int k = 0; k < d; k++)
            g_string_append_printf(table, "%.17g,", s->sites[i * d + k]);
        g_string_append_printf(table, "%.17g\n", s->values[i] + outlier * (i == s->count / 2));
    }
    g_autofree char *path = g_build_filename(s->dir, "data.csv", NULL);
    g_file_set_contents(path, table->str, -1, NULL);
    static const char *const columns[] = {"", "coordinates = [\"x\"];",
                                          "coordinates = [\"x\", \"y\"];",
                                          "coordinates = [\"x\", \"y\", \"z\"];"};
    g_autofree char *data =
        g_strdup_printf("data = { file = \"data.csv\"; %s }; %s", columns[d],
                        strstr(model, "noise =") ? "" : "noise = { distribution = \"normal\"; };");
    g_autoptr(hb_config) config = NULL;
    g_autoptr(hb_job) job = prepare(s, model, data, &config);
    hb_error err;
    hb_study_require(hb_job_run(job, NULL, &err), &err);
    return g_steal_pointer(&job->result);
}

/* The fit with a fault, given the sound one; NULL if the fault is not one for this family. */
static hb_result *fit_faulty(const sample *s, fault which, const hb_result *sound)
{
    const int d = s->family->dimension;
    g_autofree char *own = model_of(s);
    g_autoptr(GString) model = g_string_new(own);
    if (which ==
        OUTLIER) { /* In sds of its prediction, which is about noise / sqrt(1 - leverage). */
        const double miss = hb_fact(sound, "leave_one_out.rmse"),
                     kept = gsl_stats_sd(hb_result_column(sound, "fit", "residual"), 1, s->count);
        return fit(s, own,
                   8 * (isnan(miss) ? hb_fact(sound, "parameters.noise_sd.q50") / kept : miss));
    }
    if (which == NARROW) { /* 90% intervals that are 1.76 times too narrow hold 65%. */
        g_autofree char *tau =
            g_strdup_printf("prior = { tau = %g;", hb_fact(sound, "parameters.tau.q50") / 1.76);
        g_autofree char *length =
            g_strdup_printf("length = %g; nu =", hb_fact(sound, "parameters.length.q50"));
        g_string_replace(model, "nu =", length, 1);
        g_string_append_printf(model, "noise = { sd = %g; };",
                               hb_fact(sound, "parameters.noise_sd.q50") / 1.76);
        if (!g_string_replace(model, "prior = {", tau, 1))
            g_string_append_printf(model, "%s };", tau);
        return fit(s, model->str, 0);
    }
    if (d == 0 || d == 3)
        return NULL;
    g_string_printf(model,
                    "domain = { points = %s; lower = 0; upper = 1; boundary = \"neumann\"; };",
                    which == COARSE ? (d == 1 ? "4" : "[3, 3]") : (d == 1 ? "200" : "[8, 8]"));
    g_string_append(model, which == COARSE ? "prior = { precision = \"A\"; };"
                                           : "prior = { mean = \"constant\"; kernel = { type = "
                                             "\"rbf\"; length = 2; }; };");
    return fit(s, model->str, 0);
}

/* Adds to how many fits of each fault were made, and how many raised an alarm. */
static void try_sample(sample *s, hb_rng *rng, bool faults, int *made, int *alarmed)
{
    draw(s, rng);
    g_autofree char *model = model_of(s);
    g_autoptr(hb_result) sound = fit(s, model, 0);
    made[SOUND]++;
    alarmed[SOUND] += sound->warnings->len > 0;
    if (sound->warnings->len)
        fprintf(stderr, "%s, %zu data: %s\n", s->family->name, s->count,
                g_array_index(sound->warnings, hb_warning, 0).cause);
    for (fault f = OUTLIER; faults && f < FAULTS; f++) {
        g_autoptr(hb_result) faulty = fit_faulty(s, f, sound);
        made[f] += faulty != NULL;
        alarmed[f] += faulty && faulty->warnings->len > 0;
    }
    g_free(s->sites);
    g_free(s->values);
}

static void print_row(const char *name, const int *made, const int *alarmed)
{
    printf("%-18s", name);
    for (int f = 0; f < FAULTS; f++)
        printf(" %4d/%-4d", alarmed[f], made[f]);
    putchar('\n');
    fflush(stdout);
}

int main(int argc, char **argv)
{
    if (argc != 4 || g_mkdir_with_parents(argv[3], 0777) != 0) {
        fputs("usage: alarms SEED FITS FOLDER\n", stderr);
        return 2;
    }
    hb_libraries_enter(1);
    const int seed = (int)hb_study_whole(argv[1], 0, G_MAXINT),
              fits = (int)hb_study_whole(argv[2], 1, G_MAXINT);
    printf("%-18s", "alarms/fits");
    for (int f = 0; f < FAULTS; f++)
        printf(" %7s  ", fault_names[f]);
    putchar('\n');
    int all_made[FAULTS] = {0}, all_alarmed[FAULTS] = {0};
    for (size_t k = 0; k < G_N_ELEMENTS(families); k++) {
        int made[FAULTS] = {0}, alarmed[FAULTS] = {0};
        hb_rng rng = hb_rng_stream(seed, HB_STREAM_TRUTH, k);
        for (int j = 0; j < fits; j++)
            try_sample(&(sample){&families[k], argv[3]}, &rng, j % 3 == 0, made, alarmed);
        print_row(families[k].name, made, alarmed);
        for (int f = 0; f < FAULTS; f++) {
            all_made[f] += made[f];
            all_alarmed[f] += alarmed[f];
        }
    }
    print_row("all", all_made, all_alarmed);
    return all_alarmed[SOUND] > 0.05 * all_made[SOUND];
}
