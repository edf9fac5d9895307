/* calibrate SEED ROUNDS [DIR]      simulation-based calibration (Talts et al., 2018)
 *
 * If hyperparameters, field and data are drawn from the model, the truth is itself a draw from the
 * posterior, so its rank among hibis's draws is uniform. Exits with 1 if the verdict is against.
 * At 1,000 rounds, a bias of about 0.17 sd in a normal posterior is caught half the time. */
#include <gsl/gsl_cdf.h>
#include <stdio.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

#include "base/libraries.h"
#include "calibrate/cases.h"
#include "common/numbers.h"
#include "common/study.h"
#include "result/parameter.h"
#include "run/job.h"

enum { KEPT = 19, RANKS = KEPT + 1, POLYNOMIALS = 3, BURN_IN = 10 /* Thinned draws. */ };
enum { FIRST_NODE = HYPERPARAMETERS, INNER_NODE, LAST_NODE, MISFIT, QUANTITIES };
static const char *const quantity_names[QUANTITIES] = {
    "noise",      "prior's scale", "length",    "other parameter",
    "first node", "inner node",    "last node", "misfit"};
static const double FALSE_ALARMS = 0.001; /* Of the whole study. */

typedef struct {
    int counts[QUANTITIES][RANKS];
    int rounds;
    double seconds;
} tally;

typedef struct {
    int seed, rounds;
    int next_case; /* That no worker has taken. */
    tally tallies[CASES];
} study;

static bool is_ranked(const model *m, int quantity)
{
    return quantity >= HYPERPARAMETERS || m->laws[quantity].key;
}

static GStrv settings_of(const calibration_case *c, gsl_rng *rng)
{
    const model *m = c->model;
    GString *text = g_string_new(m->settings);
    if (m->domain == SPHERE)
        g_string_append_printf(text, " domain.shape=sphere domain.points=[%d,%d]", LONGITUDES,
                               LATITUDES);
    else
        g_string_append_printf(
            text, " domain.points=%zu domain.lower=0 domain.upper=1 domain.boundary=%s", m->nodes,
            m->domain == NEUMANN ? "neumann" : "dirichlet");
    if (m->sites != EVERY_NODE)
        g_string_append_printf(text, " data.coordinates=[%s]",
                               m->domain == SPHERE ? "\"x\",\"y\"" : "\"x\"");
    for (const law *l = m->laws; l < m->laws + HYPERPARAMETERS; l++)
        if (l->key)
            g_string_append_printf(text, " %s={distribution=\"%s\";%s=%g;%s=%g;}", l->key,
                                   l->family, l->a_name, l->a, l->b_name, l->b);
    g_string_append_printf(text,
                           " seed=%lu sampler.method=%s sampler.backend=%s sampler.chains=1"
                           " sampler.draws=%d sampler.burn_in=%d output.field_draws=%d",
                           gsl_rng_get(rng), c->method, c->backend, KEPT * c->thinning,
                           BURN_IN * c->thinning, KEPT);
    if (c->mistake)
        g_string_append_printf(text, " %s", c->mistake);
    g_autofree char *words = g_string_free(text, FALSE);
    return g_strsplit(words, " ", 0);
}

static bool is_hidden(const model *m, double y)
{
    return m->limit != 0 && y < m->limit;
}

static double reported(const model *m, double y)
{
    return is_hidden(m, y) ? m->limit : y;
}

/* Hands the data over as a user would, in files of the working directory. */
static hb_result *infer(const calibration_case *c, const world *w, gsl_rng *rng)
{
    FILE *table = fopen("data.csv", "w");
    g_assert(table);
    fputs("x,y,value\n", table);
    for (size_t i = 0; i < w->count; i++)
        fprintf(table, "%.17g,%.17g,%s%.17g\n", w->places[i][0], w->places[i][1],
                is_hidden(c->model, w->y[i]) ? "<" : "", reported(c->model, w->y[i]));
    fclose(table);

    g_auto(GStrv) sets = settings_of(c, rng);
    g_autoptr(hb_config) config = NULL;
    g_autoptr(hb_job) job = NULL;
    hb_error err;
    hb_study_require(hb_config_load("case.cfg", (const char *const *)sets, &config, &err), &err);
    hb_study_require(hb_job_prepare(config, 1, &job, &err), &err);
    hb_study_require(hb_job_run(job, NULL, &err), &err);
    remove("data.csv");
    return g_steal_pointer(&job->result);
}

/* The misfit |y - K u|^2 depends on the data, so a sampler that ignored them could not pass. */
static void measure_field(const model *m, const world *w, const double *u, double *quantities)
{
    quantities[FIRST_NODE] = u[0];
    quantities[INNER_NODE] = u[m->nodes / 2 - 1];
    quantities[LAST_NODE] = u[m->nodes - 1];
    quantities[MISFIT] = 0;
    for (size_t i = 0; i < w->count; i++)
        quantities[MISFIT] += pow(reported(m, w->y[i]) - observe(m, w, i, u), 2);
}

static void play_round(const calibration_case *c, gsl_rng *rng, tally *t)
{
    world w;
    simulate(c->model, rng, &w);
    g_autoptr(hb_result) result = infer(c, &w, rng);
    double truth[QUANTITIES];
    memcpy(truth, w.hyperparameters, sizeof w.hyperparameters);
    measure_field(c->model, &w, w.u, truth);
    int ranks[QUANTITIES] = {0}, ties[QUANTITIES] = {0};
    for (size_t k = 0; k < KEPT; k++) {
        double draw[QUANTITIES] = {0};
        for (size_t q = 0, i = 0; q < HYPERPARAMETERS; q++)
            draw[q] =
                c->model->laws[q].key ? hb_parameter_at(result, i++).draws[k * c->thinning] : 0;
        measure_field(c->model, &w, hb_result_table(result, "field_draws")->columns[k].values,
                      draw);
        for (int q = 0; q < QUANTITIES; q++) {
            ranks[q] += draw[q] < truth[q];
            ties[q] += draw[q] == truth[q];
        }
    }
    for (int q = 0; q < QUANTITIES; q++)
        t->counts[q][ranks[q] + gsl_rng_uniform_int(rng, ties[q] + 1)]++;
    t->rounds++;
}

/* A learned length costs ten times as much; and even a short study must catch the mistakes. */
static int rounds_of(const calibration_case *c, int rounds)
{
    return c->mistake ? MAX(rounds, 100) : is_ranked(c->model, LENGTH) ? (rounds + 3) / 4 : rounds;
}

/* Takes cases until none is left. Each has its own stream, so it does not matter who takes it. */
static void work(study *s)
{
    g_autofree char *folder = g_dir_make_tmp("hibis-calibrate-XXXXXX", NULL);
    g_assert(folder && chdir(folder) == 0);
    g_file_set_contents("case.cfg", "data = { file = \"data.csv\"; value = \"value\"; };\n", -1,
                        NULL);
    gsl_rng *rng = gsl_rng_alloc(gsl_rng_mt19937);
    for (int i; (i = g_atomic_int_add(&s->next_case, 1)) < CASES;) {
        const clock_t start = clock();
        gsl_rng_set(rng, 1000UL * s->seed + i + 1);
        while (s->tallies[i].rounds < rounds_of(&cases[i], s->rounds))
            play_round(&cases[i], rng, &s->tallies[i]);
        s->tallies[i].seconds = (double)(clock() - start) / CLOCKS_PER_SEC;
    }
    gsl_rng_free(rng);
    remove("case.cfg");
    remove(folder);
}

/* Processes, as two jobs cannot be prepared at once in one. */
static bool work_on_all_cores(study *s)
{
    for (guint core = 0; core < g_get_num_processors(); core++) {
        const pid_t worker = fork();
        g_assert(worker >= 0);
        if (worker == 0) {
            work(s);
            _exit(0);
        }
    }
    bool finished = true;
    for (int status; wait(&status) > 0;)
        finished &= status == 0;
    return finished;
}

/* Neyman's smooth test. Under uniform ranks the sums of the orthonormal polynomials of degree 1, 2
 * and 3, which see a shift, a wrong spread and a skew, are nearly independent normals. */
static double p_value(const tally *t, int quantity)
{
    double chi_square = 0;
    for (int degree = 1; degree <= POLYNOMIALS; degree++) {
        double sum = 0, squares = 0;
        for (int rank = 0; rank < RANKS; rank++) {
            const double x = rank - KEPT / 2.0, n2 = RANKS * RANKS;
            const double gram[] = {x, x * x - (n2 - 1) / 12, x * (x * x - (3 * n2 - 7) / 20)};
            sum += t->counts[quantity][rank] * gram[degree - 1];
            squares += pow(gram[degree - 1], 2) / RANKS;
        }
        chi_square += sum * sum / (t->rounds * squares);
    }
    return gsl_cdf_chisq_Q(chi_square, POLYNOMIALS);
}

/* Bonferroni's bound shares the false alarms among the tests of the sound cases. */
static double least_p_allowed(void)
{
    int tests = 0;
    for (int i = 0; i < CASES; i++)
        for (int q = 0; q < QUANTITIES; q++)
            tests += !cases[i].mistake && is_ranked(cases[i].model, q);
    return FALSE_ALARMS / tests;
}

static bool print_case(const calibration_case *c, const tally *t)
{
    int worst = MISFIT;
    for (int q = 0; q < QUANTITIES; q++)
        if (is_ranked(c->model, q) && p_value(t, q) < p_value(t, worst))
            worst = q;
    const double p = p_value(t, worst);
    const bool uniform = p >= least_p_allowed();
    printf("| %s%s%s | %s | %s | %d | %d | %.2g, %s | %.1f | %s |\n", c->model->name,
           c->mistake ? ", told " : "", c->mistake ? c->mistake : "", c->method, c->backend,
           c->thinning, t->rounds, p, quantity_names[worst], t->seconds,
           c->mistake ? (uniform ? "MISSED" : "caught") : (uniform ? "passes" : "FAILS"));
    return uniform == !c->mistake;
}

static bool print_verdict(const study *s)
{
    puts("| model | sampler | back end | thinning | rounds | least p | CPU seconds | verdict |\n"
         "|---|---|---|--:|--:|---|--:|---|");
    bool sound = true;
    for (int i = 0; i < CASES; i++)
        sound &= print_case(&cases[i], &s->tallies[i]);
    printf("\n%s. A p under %.1e fails, so a correct program fails about one "
           "seed in %.0f.\n",
           sound ? "Calibrated" : "NOT CALIBRATED", least_p_allowed(), 1 / FALSE_ALARMS);
    return sound;
}

/* The share of ranks up to each, less a uniform law's, in standard errors at the median. */
static void add_panel(hb_figure *figure, const study *s, int which)
{
    const calibration_case *c = &cases[which];
    const tally *t = &s->tallies[which];
    double x[RANKS + 1] = {0}, y[QUANTITIES][RANKS + 1] = {0};
    hb_series lines[QUANTITIES];
    for (int q = 0; q < QUANTITIES; q++) {
        for (int rank = 0; rank < RANKS; rank++) {
            x[rank + 1] = rank + 1;
            y[q][rank + 1] = y[q][rank] + (t->counts[q][rank] - (double)t->rounds / RANKS) /
                                              (sqrt(t->rounds) / 2);
        }
        lines[q] = (hb_series){.count = is_ranked(c->model, q) ? RANKS + 1 : 0, .x = x, .y = y[q]};
    }
    g_autofree char *heading = g_strconcat(c->mistake ? "misstated " : "", c->model->name, NULL);
    g_autofree char *label = g_strconcat(c->method, ", ", c->backend, NULL);
    hb_figure_text(figure, "heading", heading);
    hb_panel_lines(figure, &(hb_lines_panel){hb_axis_over(label, 0, NULL),
                                             hb_axis_over("", 2, (double[]){-5, 5}), QUANTITIES,
                                             .lines = lines});
}

static void add_figures(hb_figures *figures, const void *context)
{
    hb_figure *all = hb_figure_add(figures, "ranks", "Ranks", "Every case.");
    hb_figure *some = hb_figure_add(figures, "calibration", "Ranks", "Three cases.");
    hb_figure_layout(all, (hb_layout){.columns = 3, .aspect = 0.5});
    hb_figure_layout(some, (hb_layout){.columns = 3, .aspect = 0.8});
    for (int i = 0; i < CASES; i++) {
        add_panel(all, context, i);
        if (i == 0 || i == CASES - 1 ||
            (cases[i].model == &horseshoe && g_str_equal(cases[i].method, "interwoven")))
            add_panel(some, context, i);
    }
}

int main(int argc, char **argv)
{
    g_assert(argc == 3 || argc == 4);
    hb_libraries_enter(1);
    study *s = mmap(NULL, sizeof *s, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
    g_assert(s != MAP_FAILED);
    s->seed = (int)hb_study_whole(argv[1], 0, G_MAXINT);
    s->rounds = (int)hb_study_whole(argv[2], 1, G_MAXINT);
    if (!work_on_all_cores(s))
        return 1;
    const bool sound = print_verdict(s);
    if (argc == 4) {
        hb_study_draw(argv[3], add_figures, s);
        printf("The rank plots are in %s.\n", argv[3]);
    }
    return !sound;
}
