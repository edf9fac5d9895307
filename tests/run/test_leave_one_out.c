/* Each datum predicted from the others: on every back end, in any noise, or a note on why not. */
#include "support/test.h"
#include "support/trial.h"

#define FEW_SITES "dense sparse", "nn", {6, 5}, .precision = "(1 + A / 4)^2", .sites = 11
#define KNOWN(sd) .sigma = {"known", sd, .on_scale = true}, .delta = {"known", 1}

static const trial_recipe recipes[] = {
    {"few sites", FEW_SITES, .mean = "linear", .errors = true, .covariates = true, KNOWN(0.2)},
    {"small noise", FEW_SITES, .mean = "constant", .errors = true, KNOWN(1e-3)},
    {"tiny noise", FEW_SITES, .mean = "linear", .covariates = true, KNOWN(1e-5)},
    {"tiny noise about a known mean", FEW_SITES, .mean = "2 - x", KNOWN(1e-5)},
    {"many sites",
     "dense sparse",
     "dp",
     {3, 3},
     .precision = "A",
     .mean = "constant",
     .sites = 20,
     .errors = true,
     .gaps = true,
     KNOWN(0.2)},
    {"an integral",
     "dense sparse",
     "d",
     {10},
     .integral = "4 * exp(-30 * (s - x)^2)",
     .precision = "1 + A / 10",
     .sites = 12,
     KNOWN(0.2)},
    {"a learned parameter on a grid",
     "spectral dense sparse",
     "n",
     {12},
     "1 + A / 50",
     .precision = "A",
     .covariates = true,
     KNOWN(0.2)},
};

/* With known scales, leaving a datum out is a smaller problem for the oracle. */
START_TEST(it_is_a_refit_without_the_datum)
{
    g_autofree trial *t = trial_new(&recipes[_i]);
    g_autofree oracle_model *model = g_new(oracle_model, 1);
    const size_t rows = t->model.observations, last = rows - 1;
    double squares = 0, covered = 0;
    for (size_t i = 0; i < rows; i++) {
        *model = t->model;
        model->observations = last;
        model->targets = 1;
        model->target[0] = model->data[i];
        model->target[0].noise = model->noise[i][i];
        model->data[i] = model->data[last];
        model->y[i] = model->y[last];
        model->noise[i][i] = model->noise[last][last];
        g_autoptr(oracle) refit = oracle_new(model);
        squares += pow(refit->target_mean[0] - t->model.y[i], 2);
        covered += fabs(oracle_target_below(refit, 0, t->model.y[i]) - 0.5) < 0.3;
    }
    /* Data on a grid have it only if something is learned: here a number that changes nothing. */
    const char *learned =
        recipes[_i].sites ? "seed=1"
                          : "prior.mean=0*a parameters.a={distribution=\"normal\";mean=0;sd=1;}";
    g_auto(GStrv) backends = g_strsplit(recipes[_i].backends, " ", 0);
    for (char **backend = backends; *backend; backend++) {
        g_autoptr(hb_result) result =
            run_config(t->path, "output.credibility=0.6 sampler.backend=%s %s", *backend, learned);
        assert_relative(hb_fact(result, "leave_one_out.rmse"), sqrt(squares / rows), 1e-4);
        ck_assert_double_eq_tol(hb_fact(result, "leave_one_out.coverage"), covered / rows, 1e-12);
    }
}
END_TEST

/* The noise's posterior then reaches down to where 1 - leverage is 10^-12. */
START_TEST(back_ends_agree_when_the_noise_may_be_nothing)
{
    g_autofree trial *t = trial_new(&(trial_recipe){"few sites", FEW_SITES, .mean = "constant"});
    const char *settings = "domain.points=[40,40] sampler.draws=10 sampler.backend=";
    g_autoptr(hb_result) dense = run_config(t->path, "%sdense", settings),
                         sparse = run_config(t->path, "%ssparse", settings);
    assert_relative(hb_fact(dense, "leave_one_out.rmse"), hb_fact(sparse, "leave_one_out.rmse"),
                    1e-3);
    ck_assert_double_eq(hb_fact(dense, "leave_one_out.coverage"),
                        hb_fact(sparse, "leave_one_out.coverage"));
}
END_TEST

static const struct {
    trial_recipe recipe;
    const char *settings, *cause;
} absences[] = {
    {{"", FEW_SITES, .noise_matrix = true}, "seed=1", "it needs independent noise"},
    {{"", FEW_SITES},
     "sampler.backend=iterative sampler.draws=10 sampler.burn_in=10",
     "iterative back end"},
    {{"", FEW_SITES}, "data.covariates=[\"value==0\",\"1\"]", "one datum alone decides"},
    {{"", NULL, "n", {12}, .precision = "1 + A"},
     "data.coordinates=[\"x\"]",
     "sites are the nodes"},
};

START_TEST(a_note_says_why_there_is_none)
{
    g_autofree trial *t = trial_new(&absences[_i].recipe);
    g_autoptr(GString) settings = g_string_new(absences[_i].settings);
    g_autofree char *first = g_strdup_printf("abs(value-(%.17g))<1e-9", t->model.y[0]);
    g_string_replace(settings, "value==0", first, 1);
    g_autoptr(hb_result) result = run_config(t->path, "data.value=value %s", settings->str);
    ck_assert_double_nan(hb_fact(result, "leave_one_out.rmse"));
    bool noted = false;
    for (guint k = 0; k < result->notes->len; k++)
        noted = noted || strstr(result->notes->pdata[k], absences[_i].cause);
    ck_assert(noted);
}
END_TEST

void add_tests(TCase *tests)
{
    tcase_add_loop_test(tests, it_is_a_refit_without_the_datum, 0, G_N_ELEMENTS(recipes));
    tcase_add_test(tests, back_ends_agree_when_the_noise_may_be_nothing);
    tcase_add_loop_test(tests, a_note_says_why_there_is_none, 0, G_N_ELEMENTS(absences));
}
