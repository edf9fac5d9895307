#include "base/golden.h"
#include "result/parameter.h"
#include "run/job.h"
#include "solver/ordering.h"
#include "support/test.h"

typedef struct {
    hb_config *config;
    hb_job *job;
    hb_problem *problem;
} survey;

static void survey_clear(survey *s)
{
    hb_ordering_release(s->problem ? s->problem->ordering : NULL);
    hb_job_free(s->job);
    hb_config_free(s->config);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(survey, survey_clear)

/* Random sites, the last fifth of which repeat others, around a gap. */
static void write_table(const char *name, size_t count, bool gap, GRand *random)
{
    g_autoptr(GString) text = g_string_new("x,y,z,value,error,height,team,shift\n");
    g_autofree double *places = g_new(double, 3 * count);
    for (size_t i = 0; i < count; i++) {
        double *x = places + 3 * i;
        do {
            for (int d = 0; d < 3; d++)
                x[d] = 5 * i < 4 * count ? g_rand_double(random) : places[3 * (i % 7) + d];
        } while (gap && hypot(x[0] - 0.5, x[1] - 0.5) < 0.2);
        const int team = g_rand_int_range(random, 0, 9), shift = g_rand_int_range(random, 0, 3);
        g_string_append_printf(
            text, "%.17g,%.17g,%.17g,%g,%g,%g,t%d,s%d\n", x[0], x[1], x[2],
            sin(7 * x[0]) * cos(5 * x[1]) + g_rand_double(random) / 3 + team / 9.0,
            g_rand_double_range(random, 0.5, 2), g_rand_double(random), team, shift);
    }
    scratch_file(name, text->str);
}

static survey survey_of(size_t count, const char *data, const char *rest)
{
    g_autoptr(GRand) random = g_rand_new_with_seed(count);
    write_table("data.csv", count, true, random);
    write_table("targets.csv", 45, false, random);
    g_autofree char *text =
        g_strdup_printf("data = { file = \"data.csv\"; value = \"value\"; %s };\n"
                        "output.predict = \"targets.csv\"; %s %s",
                        data, rest, strstr(rest, "backend") ? "" : "sampler.backend = vecchia;");
    hb_error err;
    survey s = {0};
    assert_ok(hb_config_load(scratch_file("case.cfg", text), NULL, &s.config, &err));
    assert_ok(hb_job_prepare(s.config, 1, &s.job, &err));
    s.problem = s.job->setup.model->typical;
    return s;
}

typedef struct {
    size_t count;
    double f, g, *means, *variances;
} answer;

static void answer_clear(answer *a)
{
    g_free(a->means);
    g_free(a->variances);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(answer, answer_clear)

static answer answer_of(const hb_problem *problem, const hb_solver_type *type, double lambda,
                        int threads)
{
    hb_error err;
    g_autoptr(hb_solver) solver = NULL;
    assert_ok(hb_solver_new(problem, type, HB_EVERYTHING, threads, &solver, &err));
    const size_t n = solver->targets;
    answer a = {n, .means = g_new(double, 2 * n), g_new(double, 2 * n)};
    assert_ok(hb_solver_integrate(solver, 0, lambda, &a.f, &a.g, &err));
    assert_ok(
        hb_solver_moments(solver, 2, (double[]){lambda, 3 * lambda}, a.means, a.variances, &err));
    return a;
}

#define LINE "coordinates = [\"x\"];"
#define PLANE "coordinates = [\"x\", \"y\"];"
#define SPACE "coordinates = [\"x\", \"y\", \"z\"];"
#define GRID "domain.points = [9, 8];"
#define TWO_SCALES                                                                        \
    GRID "prior.kernel = { sum = ({ type = matern; length = [0.05, 0.12]; angle = 30; }," \
         "{ type = matern; nu = 0.5; length = 0.6; weight = 2; }); };"
#define CROSSED                                                                   \
    GRID "prior.kernel = { sum = ({ type = exponential; length = [3.0, 0.03]; }," \
         "{ type = exponential; length = [0.03, 3.1]; }); };"

static const struct {
    const char *data, *rest;
} models[] = {
    {PLANE, TWO_SCALES},
    {PLANE "error = \"error\"; covariates = [\"height\"];", TWO_SCALES "prior.mean = linear;"},
    {PLANE "error = \"error\"; groups = [\"team\", \"shift\"];", TWO_SCALES},
    {PLANE "groups = [\"team\"];", GRID "noise.by = \"shift\"; prior.scale = \"1 + x\";"
                                        "prior.kernel = { sum = ({ type = matern; length = 0.2; },"
                                        "{ type = white; weight = 0.1; }); };"},
    {LINE, "domain.points = 30; prior.kernel = { type = matern; nu = 2.5; length = 0.1; };"},
    {SPACE, "domain.points = [4, 4, 4];"
            "prior.kernel = { type = exponential; length = [0.3, 0.5, 2.0]; };"},
    {PLANE, CROSSED},
    {PLANE, GRID "prior.kernel = { type = matern; nu = 0.8; length = 0.3; };"
                 "prior.scale = \"max(x - 0.2, 0)\";"},
    {PLANE, GRID "prior.kernel = { sum = ({ type = rbf; length = 0.2; },"
                 "{ type = white; weight = 0.1; }); };"},
    {PLANE, GRID "prior.kernel = { product = ({ type = linear; offset = 1; },"
                 "{ type = matern; length = 0.3; }); };"},
};

START_TEST(with_all_neighbours_it_is_exact)
{
    g_auto(survey) s = survey_of(58, models[_i].data, models[_i].rest);
    s.problem->ordering = hb_ordering_new(s.problem, s.problem, NAN, 59, 1);
    g_auto(answer) want = answer_of(s.problem, &hb_solver_dense_kernel, 0.05, 1);
    for (int patches = 0; patches < 2; patches++) {
        s.problem->ordering->targets.error = patches;
        g_auto(answer) got = answer_of(s.problem, &hb_solver_vecchia, 0.05, 1);
        assert_relative(got.f, want.f, 1e-10);
        assert_relative(got.g, want.g, 1e-10);
        for (size_t i = 0; i < 2 * got.count; i++) {
            ck_assert_double_eq_tol(got.means[i], want.means[i], 1e-9);
            ck_assert_double_eq_tol(got.variances[i], want.variances[i], 1e-8);
        }
    }
}
END_TEST

/* The long scale fills the gap, and only many data on its rim tell that from the short. An estimate
 * whose variance is too large by the share e^2 is off by e sds, under the model. */
START_TEST(a_gap_is_filled_as_by_all_the_data)
{
    enum { SIDE = 48 };
    const double lambda = 0.01;
    g_auto(survey) s =
        survey_of(900, PLANE,
                  "domain.points = [48, 48]; prior.mean = 0; prior.kernel = { sum = ("
                  "{ type = matern; length = 0.01; },"
                  "{ type = matern; length = 0.3; weight = 5; }); };");
    hb_ordering *o = s.problem->ordering = hb_ordering_new(s.problem, s.problem, lambda, 0, 1);
    g_auto(answer) want = answer_of(s.problem, &hb_solver_dense_kernel, lambda, 1);
    g_auto(answer) got = answer_of(s.problem, &hb_solver_vecchia, lambda, 1);
    g_auto(answer) threaded = answer_of(s.problem, &hb_solver_vecchia, lambda, 3);
    ck_assert_mem_eq(threaded.means, got.means, got.count * sizeof(double));
    o->targets.error = 0;
    g_auto(answer) alone = answer_of(s.problem, &hb_solver_vecchia, lambda, 1);

    const hb_column *nodes = s.problem->predictors[0].sites.columns;
    double count = 0, excess[2] = {0}, shift[2] = {0};
    for (size_t i = 0; i < (size_t)SIDE * SIDE; i++) {
        ck_assert_double_ge(got.variances[i], want.variances[i] * (1 - 1e-8));
        ck_assert_double_le(got.variances[i], alone.variances[i] * (1 + 1e-8));
        if (hypot(nodes[0].values[i] - 0.5, nodes[1].values[i] - 0.5) > 0.2)
            continue;
        count++;
        for (int k = 0; k < 2; k++) {
            const answer *a = k ? &alone : &got;
            excess[k] += a->variances[i] / want.variances[i] - 1;
            shift[k] += pow(a->means[i] - want.means[i], 2);
        }
    }
    ck_assert_double_lt(sqrt(excess[0] / count), 0.05);
    ck_assert_double_gt(sqrt(excess[1] / count), 0.1);
    ck_assert_double_lt(sqrt(shift[0] / shift[1]), 0.5);
}
END_TEST

/* The root mean square shift of the nodes' means, in sds, is of the size that is reported. That
 * holds m against twice as many, and so leaves some of it out. */
START_TEST(the_error_is_as_reported)
{
    static const struct {
        const char *prior;
        double lambda, most;
    } cases[] = {{TWO_SCALES, 0.01, 0.02}, {TWO_SCALES, 3, 0.08}, {CROSSED, 0.01, 0.45}};
    const double lambda = cases[_i].lambda;
    g_auto(survey) s = survey_of(900, PLANE, cases[_i].prior);
    const hb_ordering *o = s.problem->ordering =
        hb_ordering_new(s.problem, s.problem, lambda, 0, 1);
    g_auto(answer) got = answer_of(s.problem, &hb_solver_vecchia, lambda, 1);
    g_auto(answer) want = answer_of(s.problem, &hb_solver_dense_kernel, lambda, 1);
    const size_t nodes = s.problem->predictors[0].map->rows;
    double excess = 0;
    for (size_t i = 0; i < nodes; i++)
        excess += log(got.variances[i] / want.variances[i]) / nodes;
    ck_assert_double_lt(o->targets.error, cases[_i].most);
    ck_assert_double_lt(sqrt(fabs(excess)), 2 * o->targets.error + 0.01);
    ck_assert_double_lt(fabs(got.g - want.g), 3 * 900 * pow(o->data.error, 2) + 0.1);

    g_auto(answer) threaded = answer_of(s.problem, &hb_solver_vecchia, lambda, 3);
    ck_assert(threaded.f == got.f && threaded.g == got.g);
    ck_assert_mem_eq(threaded.means, got.means, got.count * sizeof(double));
}
END_TEST

static hb_result *result_by(survey *s, const char *backend, bool groups)
{
    g_autofree char *rest = g_strdup_printf(
        GRID
        "prior.kernel = { type = matern; }; sampler.backend = %s; output.validate_by = shift; %s",
        backend, groups ? "prior.group_sd = 0.3; sampler.method = importance;" : "");
    *s = survey_of(groups ? 150 : 300,
                   groups ? PLANE "groups = team;" : PLANE "covariates = height;", rest);
    hb_error err;
    assert_ok(hb_job_run(s->job, NULL, &err));
    s->problem = NULL;
    return s->job->result;
}

START_TEST(the_posterior_is_the_dense_one)
{
    g_auto(survey) a = {0}, b = {0};
    const hb_result *got = result_by(&a, "vecchia", _i), *want = result_by(&b, "dense", _i);
    ck_assert_double_lt(hb_fact(got, "vecchia.likelihood.error"), 0.02);
    ck_assert_double_eq_tol(hb_fact(got, "log_evidence"), hb_fact(want, "log_evidence"), 0.5);
    assert_relative(hb_fact(got, "leave_one_out.rmse"), hb_fact(want, "leave_one_out.rmse"), 0.005);
    assert_relative(hb_fact(got, "validation.rmse"), hb_fact(want, "validation.rmse"), 0.005);
    assert_relative(hb_fact(got, "predictions.rmse"), hb_fact(want, "predictions.rmse"), 0.005);
    for (size_t k = 0; k < hb_parameter_count(want); k++) {
        const hb_parameter p = hb_parameter_at(got, k), q = hb_parameter_at(want, k);
        ck_assert_double_eq_tol(p.q50, q.q50, 0.15 * q.sd);
        assert_relative(p.sd, q.sd, 0.1);
    }
    const hb_frame *u = hb_result_table(got, "field"), *v = hb_result_table(want, "field");
    const double *sds = v->columns[3].values;
    for (size_t j = 2; j < v->count; j++)
        for (size_t i = 0; i < v->rows; i++)
            ck_assert_double_eq_tol(u->columns[j].values[i], v->columns[j].values[i], 0.1 * sds[i]);
}
END_TEST

/* Far data tell of a cycle, and of the next one, what near ones do not. */
START_TEST(a_large_error_is_mended_or_told)
{
    g_autofree char *rest =
        g_strdup_printf("domain.points = 20; noise.sd = 1; prior.tau = 1; sampler.backend = %s;"
                        "prior.kernel = { type = periodic; period = 0.003; length = 0.02; };",
                        _i ? "vecchia" : "[]");
    g_auto(survey) s = survey_of(1001, LINE, rest);
    s.problem = NULL;
    hb_error err;
    ck_assert_ptr_eq(s.job->solver, &hb_solver_vecchia);
    assert_ok(hb_job_run(s.job, NULL, &err));
    const hb_result *result = s.job->result;
    ck_assert_str_eq(hb_fact_text(result, "backend"), _i ? "vecchia" : "dense");
    ck_assert(_i || strstr(result->config, "backend = \"dense\""));
    bool warns = false;
    for (guint k = 0; k < result->warnings->len; k++)
        warns |= strstr(g_array_index(result->warnings, hb_warning, k).cause, "Vecchia") != NULL;
    ck_assert_int_eq(warns, _i);
}
END_TEST

/* Each node's mean hangs on most of the data, far more than it has neighbours. */
START_TEST(a_smooth_field_in_much_noise_is_pooled)
{
    const double lambda = 5;
    g_auto(survey) s =
        survey_of(900, LINE "error = error;",
                  "domain.points = 30; prior.kernel = { type = rbf; length = 0.3; };");
    const hb_ordering *o = s.problem->ordering =
        hb_ordering_new(s.problem, s.problem, lambda, 0, 1);
    ck_assert_uint_lt(o->sites.count, 200);
    ck_assert_double_lt(o->targets.error, 0.07);
    g_auto(answer) got = answer_of(s.problem, &hb_solver_vecchia, lambda, 1);
    g_auto(answer) want = answer_of(s.problem, &hb_solver_dense_kernel, lambda, 1);
    ck_assert_double_eq_tol(got.g, want.g, 0.1);
    assert_relative(got.f, want.f, 0.005);
    g_autoptr(hb_ordering) path = s.problem->path = hb_ordering_of_nodes(s.problem, lambda, 1);
    ck_assert_uint_eq(path->sites.count, o->sites.count + 30);
    for (size_t i = 0; i < 30; i++) {
        ck_assert_double_eq_tol(got.means[i], want.means[i], 0.1 * sqrt(want.variances[i]));
        assert_relative(got.variances[i], want.variances[i], 0.01);
    }
}
END_TEST

/* Their mode lies at the least lambda, which is another for each prior. */
START_TEST(data_without_noise_find_a_prior)
{
    g_autoptr(GString) text = g_string_new("x,y,value\n");
    for (int i = 0; i < 400; i++) {
        const double x = fmod(i * HB_GOLDEN, 1), y = i / 400.0;
        g_string_append_printf(text, "%.17g,%.17g,%.17g\n", x, y, sin(5 * x) * y);
    }
    scratch_file("data.csv", text->str);
    hb_error err;
    g_auto(survey) s = {0};
    assert_ok(hb_config_load(scratch_file("case.cfg", "data = { file = \"data.csv\";" PLANE "};"),
                             NULL, &s.config, &err));
    assert_ok(hb_job_prepare(s.config, 1, &s.job, &err));
    ck_assert(strstr(hb_fact_text(s.job->result, "default_prior"), "5/2"));
}
END_TEST

#define LEARNS "parameters.a = { distribution = lognormal; meanlog = -1; sdlog = 1; };"
#define FIXED GRID "prior.kernel = { type = matern; length = 0.3; };"

/* Only in the first does nothing but the kernel vary. */
START_TEST(a_borrowing_solver_is_as_a_new_one)
{
    static const char *const cases[][2] = {{PLANE "covariates = height;", GRID LEARNS
                                            "prior.kernel = { type = matern; length = a; };"},
                                           {PLANE "covariates = \"height^a\";", FIXED LEARNS},
                                           {PLANE "error = \"error + a\";", FIXED LEARNS},
                                           {PLANE, FIXED LEARNS "prior.mean = \"a * x\";"},
                                           {PLANE, FIXED LEARNS "prior.scale = \"a + x\";"},
                                           {PLANE "groups = team;", FIXED}};
    g_auto(survey) s = survey_of(100, cases[_i][0], cases[_i][1]);
    s.problem = NULL;
    hb_error err;
    hb_models *family = &s.job->models;
    assert_ok(family->tune(family, NULL, NAN, &err));
    for (int k = 0; k < 4; k++) {
        double f[2], g[2];
        family->share = k < 2 ? 0.5 : 1;
        for (int anew = 0; anew < 2; anew++) {
            g_autoptr(hb_solver) solver = NULL;
            assert_ok(family->build(family, &(double){0.2 + 0.1 * k},
                                    anew ? HB_MANY_LAMBDAS : HB_ONE_LAMBDA, 1, &solver, &err));
            assert_ok(hb_solver_integrate(solver, 0, 0.1, &f[anew], &g[anew], &err));
            ck_assert_int_eq(solver->borrows, _i == 0 && !anew);
        }
        ck_assert(f[0] == f[1] && g[0] == g[1]);
    }
}
END_TEST

/* Of the nodes, and then of the steps from each to the next, which hang on their covariance. */
static answer drawn_by(const hb_problem *problem, const hb_solver_type *type, hb_use use)
{
    enum { DRAWS = 1000 };
    hb_error err;
    g_autoptr(hb_solver) solver = NULL;
    assert_ok(hb_solver_new(problem, type, use, 1, &solver, &err));
    const size_t n = problem->predictors[0].map->rows;
    answer a = {2 * n - 1, .means = g_new0(double, 2 * n), g_new0(double, 2 * n)};
    g_autofree double *u = g_new(double, n);
    hb_rng rng = hb_rng_stream(1, HB_STREAM_FIELD, 2 * use + !problem->path);
    for (int k = 0; k < DRAWS; k++) {
        assert_ok(hb_solver_draw(solver, 0, 4, 4 * 0.05, &rng, u, &err));
        for (size_t i = 0; i < a.count; i++) {
            const double x = i < n ? u[i] : u[i - n + 1] - u[i - n], miss = x - a.means[i];
            a.means[i] += miss / (k + 1);
            a.variances[i] += miss * (x - a.means[i]) / DRAWS;
        }
    }
    return a;
}

/* A mean has a standard error of 0.03 sd, and a log variance one of 0.045; between two sets of
 * draws they are 1.4 times that. Each is allowed 4.5 of them. */
START_TEST(draws_have_the_posterior_law)
{
    g_auto(survey) s = survey_of(40, models[_i].data, models[_i].rest);
    g_auto(answer) want = answer_of(s.problem, &hb_solver_dense_kernel, 0.05, 1);
    g_auto(answer) exact = drawn_by(s.problem, &hb_solver_dense_kernel, HB_EVERYTHING);
    for (size_t i = 0; i < s.problem->predictors[0].map->rows; i++) {
        const double variance = want.variances[i] / 4;
        ck_assert_double_eq_tol(exact.means[i], want.means[i], 0.15 * sqrt(variance));
        ck_assert_double_eq_tol(log(exact.variances[i] / variance), 0, 0.2);
    }
    s.problem->ordering = hb_ordering_new(s.problem, s.problem, NAN, 15, 1);
    for (int noisy = 0; noisy < 2; noisy++) {
        g_autoptr(hb_ordering) path = s.problem->path =
            hb_ordering_of_nodes(s.problem, 0.05 * noisy, 1);
        g_auto(answer) got =
            drawn_by(s.problem, noisy ? &hb_solver_vecchia : &hb_solver_dense_kernel, HB_ONE_DRAW);
        for (size_t i = 0; i < got.count; i++) {
            const double variance = exact.variances[i] + 1e-20;
            ck_assert_double_eq_tol(got.means[i], exact.means[i], 0.2 * sqrt(variance));
            ck_assert_double_eq_tol(log((got.variances[i] + 1e-20) / variance), 0, 0.29);
        }
    }
}
END_TEST

void add_tests(TCase *tests)
{
    tcase_add_loop_test(tests, with_all_neighbours_it_is_exact, 0, G_N_ELEMENTS(models));
    tcase_add_test(tests, a_gap_is_filled_as_by_all_the_data);
    tcase_add_loop_test(tests, the_error_is_as_reported, 0, SANITIZED ? 1 : 3);
    tcase_add_loop_test(tests, the_posterior_is_the_dense_one, 0, SANITIZED ? 1 : 2);
    tcase_add_loop_test(tests, a_large_error_is_mended_or_told, 0, 2);
    tcase_add_test(tests, a_smooth_field_in_much_noise_is_pooled);
    tcase_add_test(tests, data_without_noise_find_a_prior);
    tcase_add_loop_test(tests, a_borrowing_solver_is_as_a_new_one, 0, 6);
    tcase_add_loop_test(tests, draws_have_the_posterior_law, SANITIZED ? 3 : 2, 5);
}
