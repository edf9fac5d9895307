/* forward.diffusion against exact solutions. */
#include "support/simulators.h"

typedef double field(double x, double y, double z);

static double level(double x, double y, double z)
{
    return (void)x, (void)y, (void)z, 2;
}

/* Two layers in series carry one flow: 1.6, if p rises by 1 across them. */
static double layers(double x, double y, double z)
{
    return (void)y, (void)z, x < 0.5 ? 1 : 4;
}

static double across_layers(double x, double y, double z)
{
    return (void)y, (void)z, x < 0.5 ? 1.6 * x : 0.6 + 0.4 * x;
}

static double along_layers(double x, double y, double z)
{
    return (void)x, (void)z, 3 * y;
}

/* -(2 p')' = 24 x^2, with p(0) = 0 and p'(1) = 0. */
static double quartic(double x, double y, double z)
{
    return (void)y, (void)z, 4 * x - pow(x, 4);
}

static double wave(double x, double y, double z)
{
    return sin(G_PI * x) * sin(G_PI * y / 2) * cos(G_PI * z);
}

#define WAVE "sin(pi * x) * sin(pi * y / 2)"

/* The elements are exact at their vertices where p varies along one axis, and else their error is
 * about (pi h)^2 / 8. The sites are vertices, but for the waves. */
static const struct {
    int dimension;
    const char *domain, *diffusion;
    field *u, *p;
    double tolerance;
} cases[] = {
    {1, "points = 4;", "edge = \"x\";", layers, across_layers, 1e-14},
    {1, "points = 2;", "source = \"24 * x^2\"; insulated = \"right\"; elements = 6;", level,
     quartic, 1e-13},
    {1, "points = 1;", "source = 1; edge = \"3 * x\";", level, NULL, 1e-14},
    {2, "points = [4, 7];", "edge = \"x\"; insulated = [\"top\", \"bottom\"]; elements = 3;",
     layers, across_layers, 1e-13},
    {2, "points = [14, 4];", "edge = \"3 * y\"; insulated = [\"left\", \"right\"];", layers,
     along_layers, 1e-13},
    {3, "points = [4, 2, 3];",
     "edge = \"x\"; insulated = [\"top\", \"bottom\", \"front\", \"back\"];", layers, across_layers,
     1e-13},
    {2, "points = [8, 10]; upper = [1, 2];", "source = \"2.5 * pi^2 * " WAVE "\"; elements = 5;",
     level, wave, 1e-3},
    /* This one is too wide for a band. */
    {3, "points = [20, 19, 19]; upper = [1, 2, 1];",
     "source = \"4.5 * pi^2 * " WAVE " * cos(pi * z)\"; insulated = [\"front\", \"back\"];", level,
     wave, 6e-3},
};

static const double sites[][3] = {{0.25, 0.5, 0.3}, {0.5, 0.75, 0}, {0.75, 1, 0.9}, {1, 0.25, 1}};

static hb_status build(int dimension, const char *domain, const char *diffusion, hb_setup *setup,
                       hb_error *err)
{
    g_autoptr(GString) table = g_string_new("x,y,z,p\n");
    for (size_t i = 0; i < G_N_ELEMENTS(sites); i++)
        g_string_append_printf(table, "%g,%g,%g,%zu\n", sites[i][0], sites[i][1], sites[i][2], i);
    scratch_file("sites.csv", table->str);
    g_autofree char *text = g_strdup_printf(
        "domain = { %s }; forward = { diffusion = { %s }; }; prior = { covariance = 1; };"
        "data = { file = \"sites.csv\"; coordinates = [%.*s]; };",
        domain, diffusion, 4 * dimension - 1, "\"x\",\"y\",\"z\"");
    return build_map(text, NULL, setup, err);
}

START_TEST(p_solves_the_equation)
{
    hb_setup setup;
    hb_error err;
    const int dimension = cases[_i].dimension;
    assert_ok(build(dimension, cases[_i].domain, cases[_i].diffusion, &setup, &err));
    const hb_model *model = setup.model;
    g_autofree double *u = g_new(double, model->domain->size);
    for (size_t j = 0; j < model->domain->size; j++)
        u[j] = cases[_i].u(model->domain->nodes.columns[0].values[j], 0, 0);
    hb_simulator F;
    assert_ok(hb_map_open(&model->map, &(hb_context){model->domain}, &model->data, &F, &err));
    double p[G_N_ELEMENTS(sites)];
    assert_ok(F.apply(F.self, u, p, &err));
    for (size_t i = 0; i < G_N_ELEMENTS(sites); i++) {
        const double *s = sites[i];
        ck_assert_double_eq_tol(
            p[i], cases[_i].p ? cases[_i].p(s[0], s[1], dimension > 2 ? s[2] : 0) : 3 * s[0],
            cases[_i].tolerance);
    }
    u[0] = 0;
    ck_assert_int_eq(F.apply(F.self, u, p, &err), HB_BAD_INPUT);
    assert_contains(err.cause, "positive");
    hb_simulator_clear(&F);
    clear_built(&setup);
}

static const char *const faults[][3] = {
    {"points = [4, 4];", "elements = 2;", "no source and no edge"},
    {"points = [4, 4];", "source = 1; insulated = \"back\";", "only 4 sides"},
    {"points = [4, 4];", "source = 1; insulated = [\"left\", \"right\", \"top\", \"bottom\"];",
     "nothing fixes the level"},
    {"points = [4, 4]; boundary = \"periodic\";", "source = 1;", "centres of its cells"},
    {"points = [40, 40];", "source = 1; elements = 1000;", "are the most"},
    {"points = [4, 4]; upper = 0.6;", "source = 1;", "outside"},
};

START_TEST(a_problem_that_is_not_well_posed_is_refused)
{
    hb_setup setup;
    hb_error err;
    ck_assert_int_eq(build(2, faults[_i][0], faults[_i][1], &setup, &err), HB_BAD_INPUT);
    assert_contains(err.cause, faults[_i][2]);
    clear_built(&setup);
}

void add_tests(TCase *tests)
{
    tcase_add_loop_test(tests, p_solves_the_equation, 0, G_N_ELEMENTS(cases));
    tcase_add_loop_test(tests, a_problem_that_is_not_well_posed_is_refused, 0,
                        G_N_ELEMENTS(faults));
}
