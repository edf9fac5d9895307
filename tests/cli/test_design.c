#include "io/csv_reader.h"
#include "io/json.h"
#include "support/program.h"

#define QUIET "output.plots = none;"
#define SIX_POINTS "x\n0\n0.1\n0.25\n0.45\n0.7\n1\n"
#define SIX                                                                         \
    QUIET "prior = { kernel = { type = rbf; length = 0.3; }; mean = 0; tau = 1; };" \
          "noise.sd = 0.1; design = { candidates = \"six.csv\"; count = 3; method = dpp; };"

static double json_at(const char *file, const char *group, const char *name, const char *key)
{
    g_autoptr(json_t) root = json_loads(scratch_text(file), 0, NULL);
    const json_t *value = json_object_get(json_object_get(json_object_get(root, group), name), key);
    ck_assert_msg(value, "%s lacks %s.%s.%s", file, group, name, key);
    return json_is_null(value) ? NAN : json_number_value(value);
}

static double score(const char *name, const char *key)
{
    return json_at("a/design.json", "scores", name, key);
}

/* Not by the reader of users' tables, which refuses the Inf of an unmeasured trend. */
static hb_frame table_in(const char *file)
{
    g_auto(GStrv) lines = g_strsplit(scratch_text(file), "\n", -1);
    g_auto(GStrv) names = g_strsplit(lines[0], ",", -1);
    hb_frame frame = {.rows = g_strv_length(lines) - 2};
    for (size_t j = 0; names[j]; j++)
        hb_frame_add(&frame, names[j], NULL);
    hb_error err;
    assert_ok(hb_csv_read(scratch_path(file), &frame, &err));
    return frame;
}

static double cell(const char *file, const char *column, size_t row)
{
    g_auto(hb_frame) frame = table_in(file);
    ck_assert_uint_lt(row, frame.rows);
    return hb_frame_find(&frame, column)[row];
}

static void design(const char *config, const char *arguments)
{
    scratch_file("six.csv", SIX_POINTS);
    scratch_file("d.cfg", config);
    g_autofree char *line = g_strconcat("design d.cfg --out a --force ", arguments, NULL);
    run_hibis(0, line);
}

/* The optima over all 20 subsets, and the processes' laws by enumeration. */
START_TEST(six_points_give_their_reference_values)
{
    design(SIX, "--set design.method=a_optimal");
    assert_relative(6 * score("mean_variance", "mean"), 0.4000596607, 1e-9);
    ck_assert_str_eq(scratch_text("a/points.csv"),
                     "sample,candidate,x\n1,4,0.45\n1,6,1\n1,2,0.1\n");
    design(SIX, "--set design.method=a_optimal --set design.exchange=false");
    assert_relative(6 * score("mean_variance", "mean"), 0.7370970983, 1e-9);
    design(SIX, "--set design.method=d_optimal");
    assert_relative(score("information_gain", "mean"), 6.849070559, 1e-9);
    design(SIX, "--set design.method=k_dpp --set design.samples=4000");
    assert_relative(cell("a/inclusion.csv", "expected", 0), 0.4905911738, 1e-9);
    ck_assert_double_eq_tol(cell("a/inclusion.csv", "observed", 0), 0.4906,
                            4.5 * sqrt(0.25 / 4000));
    design(SIX, "--set design.method=permanental --set design.count=2");
    assert_relative(cell("a/inclusion.csv", "expected", 5), 0.2398199543, 1e-9);
    ck_assert_double_eq(cell("a/inclusion.csv", "rank", 5), 1);
    ck_assert_double_eq(cell("a/inclusion.csv", "rank", 2), 6);
}
END_TEST

#define GRID "domain = { points = [9, 7]; boundary = [neumann, dirichlet]; };"
#define LINE "domain.points = 6;"
#define GLOBE "domain = { shape = sphere; degree = 4; points = [24, 12]; };"
#define TRUTH "data.truth = \"x\";"

static const struct {
    const char *model, *method;
} models[] = {
    {GRID TRUTH "forward.operator = \"1 / (1 + A / 50)\"; prior.covariance = \"1 / A\";",
     "a_optimal"},
    {GRID TRUTH "prior = { precision = \"A^2 / 100\"; mean = linear; };", "poisson"},
    {GRID TRUTH "prior.kernel = { type = rbf; length = 0.3; };", "ginibre"},
    {GRID TRUTH
     "prior.kernel = { type = rbf; length = 0.3; }; forward.operator = \"exp(-A / 90)\";",
     "k_dpp"},
    {GRID TRUTH "prior.precision = \"A\"; forward.radon.angles = 3;", "d_optimal"},
    {GRID TRUTH "prior.precision = \"A\"; forward.psf = \"blur.csv\";", "projection_dpp"},
    {GRID TRUTH
     "prior.precision = \"A\"; forward.rays = [a, b, c, d]; design.candidates = \"rays.csv\";",
     "a_optimal"},
    {"domain = { points = 20; boundary = neumann; }; prior.precision = \"A\";" TRUTH, "jittered"},
    {LINE TRUTH "prior.covariance = \"1 / A\"; forward.integral = \"exp(-s * x)\";",
     "mutual_information"},
    {"domain.points = 30; prior.covariance = \"1 / A\"; design.candidates = \"six.csv\";" TRUTH,
     "uniform"},
    {"forward.matrix = \"K.csv\"; prior.covariance_matrix = \"C.csv\"; data.truth = index;",
     "permanental"},
    {GLOBE TRUTH "prior.precision = \"A\"; forward.operator = \"1 / (1 + A / 9)\";",
     "elliptic_zeros"},
    {GLOBE TRUTH "prior = { covariance = \"1 / (1 + A)\"; mean = linear; };", "a_optimal"},
    {GLOBE TRUTH "prior.kernel = { type = rbf; length = 0.8; };", "fibonacci"},
};

static void assert_variances(const char *column, const char *field_file)
{
    g_auto(hb_frame) map = table_in("a/variance.csv"), field = table_in(field_file);
    ck_assert_uint_eq(map.rows, field.rows);
    for (size_t i = 0; i < map.rows; i++)
        assert_relative(hb_frame_find(&map, column)[i], pow(hb_frame_find(&field, "sd")[i], 2),
                        1e-6);
}

static void measure_the_points(void)
{
    g_auto(GStrv) lines = g_strsplit(scratch_text("a/points.csv"), "\n", -1);
    g_autoptr(GString) text = g_string_new(NULL);
    for (size_t i = 0; *lines[i]; i++)
        g_string_append_printf(text, i ? "%s,%zu\n" : "%s,value\n", lines[i], i * i);
    scratch_file("measured.csv", text->str);
}

/* A run finds the posterior by other code, and its variance does not depend on the values. */
START_TEST(design_measure_infer_and_design_again_agree)
{
    scratch_file("K.csv", "1,0,0\n1,1,0\n0,2,1\n0,0,3\n1,1,1\n2,0,1\n");
    scratch_file("C.csv", "2,1,0\n1,2,1\n0,1,2\n");
    scratch_file("blur.csv", "0,1,0\n1,4,2\n0,1,0\n");
    scratch_file("rays.csv",
                 "a,b,c,d\n0,0,1,1\n0,1,1,0\n0,.3,1,.3\n.2,0,.2,1\n.8,0,.7,1\n0,.9,1,.8\n");
    g_autofree char *config = g_strdup_printf(
        "seed = 3; prior.tau = 2; noise.sd = 0.1; design.count = 5; design.method = %s;" QUIET "%s",
        models[_i].method, models[_i].model);
    design(config, "");
    run_hibis(0, "run d.cfg --out simulated");
    assert_variances("after", "simulated/field.csv");
    measure_the_points();
    run_hibis(0, "run d.cfg --out inferred --set data.file=measured.csv");
    assert_variances("after", "inferred/field.csv");
    const double after = score("mean_variance", "mean");

    design(config, "--set data.file=measured.csv");
    assert_variances("before", "inferred/field.csv");
    ck_assert_double_lt(score("mean_variance", "mean"), after);
    g_auto(hb_frame) map = table_in("a/variance.csv");
    const double *lat = hb_frame_find(&map, "lat");
    double sum = 0, area = 0;
    for (size_t i = 0; i < map.rows; i++) {
        const double weight = lat ? cos(lat[i] * G_PI / 180) : 1;
        sum += weight * hb_frame_find(&map, "after")[i];
        area += weight;
    }
    /* On the sphere this is the midpoint rule on 12 latitudes. */
    assert_relative(score("mean_variance", "mean"), sum / area, lat ? 0.01 : 1e-12);
}
END_TEST

/* The domain is that of the candidates, whatever was measured or is to be predicted. */
START_TEST(measured_points_keep_the_domain_and_their_coordinates)
{
    scratch_file("near.csv", "x\n0.3\n");
    design(QUIET "prior = { covariance = \"1 / A\"; tau = 1; }; noise.sd = 0.1;"
                 "design = { method = a_optimal; count = 2; candidates = \"six.csv\"; };"
                 "data = { value = \"log(v)\"; error = e; };",
           "");
    g_autofree char *rows =
        g_strdup_printf("sample,candidate,x,v,e\n1,1,%.17g,5,1\n1,2,%.17g,7,1\n",
                        cell("a/points.csv", "x", 0), cell("a/points.csv", "x", 1));
    scratch_file("measured.csv", rows);
    run_hibis(0, "run d.cfg --out b --set data.file=measured.csv --set output.predict=near.csv");
    assert_variances("after", "b/field.csv");
}
END_TEST

START_TEST(a_coordinate_is_told_from_a_value_that_begins_with_its_name)
{
    scratch_file("measured.csv", "sample,candidate,x,y,y.obs\n1,1,0,0,5\n1,2,1,0,7\n1,3,0,1,4\n");
    scratch_file("d.cfg", QUIET "data = { file = \"measured.csv\"; value = \"y.obs\"; };"
                                "prior = { precision = \"1 + A\"; tau = 1; }; noise.sd = 0.1;");
    run_hibis(0, "run d.cfg --out b");
    ck_assert(isfinite(cell("b/field.csv", "y", 0)));
}
END_TEST

#define KNOWN \
    QUIET LINE "prior.tau = 1; noise.sd = 0.1; design = { method = a_optimal; count = 3; };"
#define MEASURED "data = { file = \"y.csv\"; coordinates = t; }; prior.precision = \"A\";"

/* With a step h of 1/6, D^T D is h^2 A, and a formula f gives the nodes the covariance f(A) / h. */
static const struct {
    const char *given, *gaussian, *told;
} stand_ins[] = {
    {TRUTH "prior.differences = laplace; domain.boundary = dirichlet;",
     "prior.covariance = \"12 / A\";", "to be Gaussian"},
    {TRUTH "prior.nonnegative = true; domain.boundary = dirichlet;", "prior.precision = \"A\";",
     "linearise it about"},
};

START_TEST(what_is_not_gaussian_has_a_stand_in_and_a_note)
{
    g_autofree char *gaussian = g_strconcat(KNOWN, stand_ins[_i].gaussian, NULL);
    g_autofree char *given = g_strconcat(KNOWN, stand_ins[_i].given, NULL);
    design(gaussian, "");
    const double variance = score("mean_variance", "mean");
    design(given, "");
    assert_relative(score("mean_variance", "mean"), variance, 1e-9);
    assert_contains(scratch_text("a/design.json"), stand_ins[_i].told);
    run_hibis(0, "run d.cfg --out b --set sampler.draws=50 --set sampler.burn_in=50");
}
END_TEST

#define EFFECTS "data.covariates = [c, kind]; data.groups = g; prior.group_sd = 0.7;"
#define BY_KERNEL "prior.kernel = { type = rbf; length = 2; };"

static const char *const with_effects[] = {
    EFFECTS BY_KERNEL,
    EFFECTS "prior.precision = \"A\";",
    EFFECTS BY_KERNEL "forward.operator = \"1 / (1 + A)\";",
    EFFECTS BY_KERNEL "prior.scale = \"2 + x / 3\";",
    BY_KERNEL "prior.scale = \"2 + x / 3\";",
};

/* A run on the old rows and the new finds the same variance. The second site's group is new. */
START_TEST(covariates_groups_and_scales_are_honoured)
{
    const char *old = "t,c,kind,g,y\n0,1,a,p,1\n1,0,b,p,2\n2,0,a,q,4\n3,7,b,q,1\n5,3,a,r,2\n";
    const char *next = "t,c,kind,g,y\n0.5,4,b,q,0\n4,2,a,s,0\n";
    g_autofree char *both = g_strconcat(old, strchr(next, '\n') + 1, NULL);
    scratch_file("y.csv", old);
    scratch_file("next.csv", next);
    scratch_file("both.csv", both);
    g_autofree char *config = g_strconcat(
        QUIET "domain = { points = 12; lower = -1; upper = 6; boundary = neumann; };"
              "data = { file = \"y.csv\"; coordinates = t; }; prior.tau = 2; noise.sd = 0.1;"
              "design = { method = file; candidates = \"next.csv\"; };",
        with_effects[_i], NULL);
    design(config, "");
    run_hibis(0, "run d.cfg --out old");
    assert_variances("before", "old/field.csv");
    run_hibis(0, "run d.cfg --out both --set data.file=both.csv");
    assert_variances("after", "both/field.csv");
}
END_TEST

/* Where the field is nearly known, one measurement gains log(1 + v / s) / 2, about v / 2 s. */
START_TEST(a_candidate_has_the_noise_of_its_level)
{
    scratch_file("y.csv", "t,by,y\n0,a,.1\n1,a,-.1\n2,a,.1\n3,b,3\n4,b,-3\n5,b,3\n");
    const char *files[] = {"t,by\n2.5,a\n", "t,by\n2.5,b\n"},
               *names[] = {"noise_sd_a", "noise_sd_b"};
    for (size_t k = 0; k < 2; k++) {
        scratch_file("next.csv", files[k]);
        design(QUIET
               "data = { file = \"y.csv\"; coordinates = t; }; noise.by = by; sampler.draws = 100;"
               "prior = { kernel = { type = rbf; length = 1; }; tau = 1e-5; mean = 0; };"
               "design = { method = file; candidates = \"next.csv\"; };",
               "");
        const double sd = json_at("a/design.json", "hyperparameters", names[k], "value");
        assert_relative(score("information_gain", "mean"), 1e-10 / (2 * sd * sd), 1e-4);
    }
}
END_TEST

START_TEST(a_candidate_without_covariates_has_the_mean_ones)
{
    scratch_file("y.csv", "t,c,y\n0,1,1\n1,0,2\n2,0,4\n5,3,2\n");
    const char *config = KNOWN MEASURED "data.covariates = c; design.candidates = \"next.csv\";";
    scratch_file("next.csv", "t,c\n3,1\n4,1\n1.5,1\n");
    design(config, "");
    const double variance = score("mean_variance", "mean");
    ck_assert_ptr_null(strstr(scratch_text("a/design.json"), "mean covariates"));
    scratch_file("next.csv", "t\n3\n4\n1.5\n");
    design(config, "");
    assert_relative(score("mean_variance", "mean"), variance, 1e-9);
    assert_contains(scratch_text("a/design.json"), "mean covariates");
}
END_TEST

/* The field varies along lat alone, which the plainest prior would not know. */
START_TEST(an_open_prior_is_the_one_that_a_run_chooses)
{
    g_autoptr(GString) table = g_string_new(_i ? "lon,lat,v\n" : "east,north,v\n");
    for (int i = 0; i < 40; i++) {
        const double x = 10 * fmod(i * 0.618034, 1), y = 50 + i / 4.0;
        g_string_append_printf(table, "%g,%g,%g\n", x, y, sin(y) + sin(i * i) / 20);
    }
    scratch_file("y.csv", table->str);
    design(QUIET
           "data = { file = \"y.csv\"; value = v; }; domain.points = [8, 8]; sampler.draws = 100;"
           "design = { method = a_optimal; count = 3; };",
           _i ? "--set data.coordinates=[lon,lat]" : "--set data.coordinates=[east,north]");
    run_hibis(0, _i ? "run d.cfg --out b --set data.coordinates=[lon,lat]"
                    : "run d.cfg --out b --set data.coordinates=[east,north]");
    g_autoptr(json_t) a = json_loads(scratch_text("a/design.json"), 0, NULL),
                      b = json_loads(scratch_text("b/summary.json"), 0, NULL);
    ck_assert_str_eq(hb_json_string(a, "default_prior"), hb_json_string(b, "default_prior"));
    ck_assert_int_eq(strstr(scratch_text("a/config.cfg"), "geographic") != NULL, _i);
    assert_relative(json_at("a/design.json", "hyperparameters", "noise_sd", "value"),
                    json_at("b/summary.json", "parameters", "noise_sd", "q50"), 1e-9);
    g_autofree char *points = g_strdup(scratch_text("a/points.csv"));
    run_hibis(0, "design a/config.cfg --out c");
    ck_assert_str_eq(scratch_text("c/points.csv"), points);
}
END_TEST

/* A degree of longitude is shorter in the north, so covariances do not depend on the lag alone. */
START_TEST(nodes_on_the_earth_are_as_any_candidates)
{
    const char *config = QUIET "domain = { shape = geographic; points = [6, 6]; lower = [0, 0];"
                               "upper = [60, 80]; }; noise.sd = 0.1; prior.tau = 1;"
                               "prior.kernel = { type = matern; length = 2000; };"
                               "design = { method = a_optimal; count = 4; };";
    design(config, "");
    const double variance = score("mean_variance", "mean");
    scratch_file("nodes.csv", scratch_text("a/variance.csv"));
    design(config, "--set design.candidates=nodes.csv --set design.coordinates=[x,y]");
    assert_relative(score("mean_variance", "mean"), variance, 1e-6);
}
END_TEST

static const char *const spellings[][3] = {
    {"", "x,y\n0.1,0.5\n0.9,0.6\n", "name,y,x,\nW1,0.5,0.1,\nW2,0.6,0.9,\n"},
    {"domain.shape = sphere;", "lon,lat\n10,20\n40,50\n",
     "id,Latitude,Longitude\n1,20,10\n2,50,40\n"},
    {"", "t\n2020\n2021\n", "t\n2020-01-01\n2021-01-01\n"},
};

START_TEST(candidates_are_read_as_people_list_them)
{
    g_autofree char *config = g_strconcat(
        QUIET "design = { method = file; candidates = \"sites.csv\"; };", spellings[_i][0], NULL);
    scratch_file("sites.csv", spellings[_i][1]);
    design(config, "");
    const char *rows = strchr(scratch_text("a/points.csv"), '\n');
    scratch_file("sites.csv", spellings[_i][2]);
    design(config, "");
    ck_assert_str_eq(strchr(scratch_text("a/points.csv"), '\n'), rows);
}
END_TEST

START_TEST(a_column_that_is_left_out_is_noted)
{
    scratch_file("sites.csv", "x,y\n1,\n2,\n");
    design(QUIET "design = { method = file; candidates = \"sites.csv\"; };", "");
    assert_contains(scratch_text("a/design.json"), "coordinates are taken to be x;");
}
END_TEST

START_TEST(check_looks_at_the_next_sites_too)
{
    scratch_file("y.csv", "t,y\n0,1\n1,2\n2,4\n5,2\n");
    scratch_file("d.cfg", KNOWN MEASURED);
    assert_contains(run_hibis(0, "check d.cfg").out, "3 points among 5 candidates");
    assert_contains(run_hibis(0, "check d.cfg --set design.count=7").err, "at most 5");

    scratch_file("y.csv", "x,y,v\n0,0,1\n1,0,2\n0,1,4\n1,1,2\n");
    scratch_file("d.cfg", "data = { file = \"y.csv\"; coordinates = [x, y]; };"
                          "design = { method = mutual_information; count = 3; };");
    assert_contains(run_hibis(0, "check d.cfg").out, "among 2,025 candidates");
}
END_TEST

START_TEST(the_next_sites_keep_out_of_the_default_margin)
{
    scratch_file("y.csv", "t,y\n0,1\n1,2\n2,4\n5,2\n");
    design(KNOWN MEASURED, "--set domain.points=70");
    g_auto(hb_frame) points = table_in("a/points.csv");
    for (size_t i = 0; i < points.rows; i++)
        ck_assert_double_eq_tol(hb_frame_find(&points, "t")[i], 2.5, 2.5 + 0.05);
    run_hibis(0, "design a/config.cfg --out b");
    ck_assert_str_eq(scratch_text("a/points.csv"), scratch_text("b/points.csv"));
    run_hibis(0, "run d.cfg --set domain.points=70 --out c");
    assert_variances("before", "c/field.csv");
}
END_TEST

/* Of two instruments at one site, the one whose error is less. */
START_TEST(candidates_have_their_own_errors)
{
    scratch_file("y.csv", "t,y,e\n0,1,1\n1,2,2\n2,4,1\n5,2,3\n");
    scratch_file("c.csv", _i ? "t,e\n3.5,0.5\n3.5,9\n" : "t,e\n3.5,9\n3.5,0.5\n");
    design(KNOWN MEASURED, "--set design.candidates=c.csv --set design.count=1 --set data.error=e "
                           "--set data.value=y");
    ck_assert_double_eq(cell("a/points.csv", "candidate", 0), 2 - _i);
}
END_TEST

START_TEST(only_settings_that_play_no_part_are_called_unused)
{
    scratch_file("d.cfg", KNOWN "design.exchange = false;");
    ck_assert(!strstr(run_hibis(0, "check d.cfg").out, "not used"));
    assert_contains(run_hibis(0, "design d.cfg --set design.samples=9").err,
                    "not used: design.samples\n");
}
END_TEST

START_TEST(unknown_hyperparameters_are_medians)
{
    design(
        QUIET LINE
        "design = { method = d_optimal; count = 2; };"
        "prior = { covariance = \"1 / A\"; tau = { distribution = normal; mean = 0; sd = 2; }; };"
        "noise.sigma = { distribution = gamma; shape = 1; rate = 0.5; };",
        "");
    assert_relative(json_at("a/design.json", "hyperparameters", "tau", "value"), 2 * 0.6744897502,
                    1e-9);
    assert_relative(json_at("a/design.json", "hyperparameters", "sigma", "value"), 2 * G_LN2, 1e-9);

    scratch_file("y.csv", "t,y\n0,1\n1,2.2\n2,2.8\n3,2.9\n4,2\n5,1.2\n7,0.3\n8,0.9\n9,1.7\n");
    design(QUIET
           "data = { file = \"y.csv\"; coordinates = t; }; domain.points = 12; sampler.draws = 100;"
           "design = { method = a_optimal; count = 2; };",
           "");
    assert_contains(scratch_text("a/design.json"), "posterior median");
    run_hibis(0, "run d.cfg --out learned");
    g_autoptr(GString) known = g_string_new("run d.cfg --out known");
    const char *names[][2] = {
        {"tau", "prior.tau"}, {"noise_sd", "noise.sd"}, {"length", "parameters.length"}};
    for (size_t k = 0; k < G_N_ELEMENTS(names); k++) {
        const double median = json_at("learned/summary.json", "parameters", names[k][0], "q50");
        ck_assert_double_eq(json_at("a/design.json", "hyperparameters", names[k][0], "value"),
                            median);
        g_string_append_printf(known, " --set %s=%.17g", names[k][1], median);
    }
    run_hibis(0, known->str);
    assert_variances("before", "known/field.csv");
}
END_TEST

START_TEST(sphere_scores_lie_beside_their_expectations)
{
    design(QUIET "domain.shape = sphere; design = { method = spherical_ensemble; count = 100; "
                 "samples = 30; };",
           "");
    assert_relative(score("wce2", "expected"), 0.001765841586, 1e-9);
    ck_assert_double_eq_tol(score("wce2", "mean"), 0.001765841586,
                            4.5 * score("wce2", "sd") / sqrt(30));
    design(QUIET "domain.shape = sphere; design = { method = t_design; strength = 4; };",
           "--set domain.dimension=3");
    ck_assert_double_ge(score("strength", "mean"), 4);
    assert_relative(score("a_efficiency", "mean"), 1.0, 1e-6);
    scratch_file("set.csv", scratch_text("a/points.csv"));
    const char *own =
        QUIET "domain.shape = sphere; design = { method = file; candidates = \"set.csv\"; };";
    design(own, "");
    ck_assert_double_ge(score("strength", "mean"), 4);

    scratch_file("set.csv", "name,lat,lon\na,0,0\nb,0,90\nc,0,180\nd,0,270\ne,90,5\nf,-90,0\n");
    design(own, "");
    ck_assert_double_eq(score("strength", "mean"), 3);
    assert_relative(score("wce2", "mean"), 0.05719095842, 1e-9);
    scratch_file("set.csv", "0 0 2\n0 0 1\n");
    design(own, "");
    ck_assert_double_nan(score("log_energy", "mean"));
    ck_assert_int_eq(score("log_energy", "infinite"), 1);
}
END_TEST

static const char *const drawn[] = {
    GRID "prior.precision = \"A\"; design = { method = poisson; count = 1; samples = 9; };",
    "design = { method = dpp; candidates = \"wide.csv\"; count = 2; samples = 5; };",
    "design = { method = k_dpp; candidates = \"six.csv\"; count = 2; samples = 5; };",
    GLOBE
    "prior.precision = \"A\"; design = { method = harmonic_ensemble; count = 9; samples = 3; };",
};

START_TEST(a_design_repeats_from_its_config_and_is_drawn_again)
{
    scratch_file("wide.csv",
                 "rank,b,c,d,e\n1,2,3,4,5\n1,2,3,4,5\n0,1,0,1,9\n5,1,2,2,2\n3,3,3,3,3\n");
    design(drawn[_i], "--threads 3");
    scratch_file("d.cfg", scratch_text("a/config.cfg"));
    run_hibis(0, "design d.cfg --out b --threads 1 --set output.plots=none");
    ck_assert_str_eq(scratch_text("a/points.csv"), scratch_text("b/points.csv"));
    ck_assert_str_eq(scratch_text("a/scores.csv"), scratch_text("b/scores.csv"));
    const char *page = scratch_text("a/report.html");
    ck_assert(!strstr(page, "missing") && scratch_has("a/figures/points.png"));
    remove(scratch_path("a/report.html"));
    run_hibis(0, "plot a");
    ck_assert(g_str_equal(page, scratch_text("a/report.html")));
    scratch_file("a/design.json", "{}");
    assert_contains(run_hibis(2, "plot a").err, "damaged");
}
END_TEST

START_TEST(a_sweep_tabulates_and_draws_the_scores)
{
    design(SIX "sweep = { key = \"design.method\"; values = [d_optimal, uniform]; };", "");
    assert_contains(scratch_text("a/sweep.csv"), "d_optimal,information_gain,6.84907055");
    assert_contains(run_hibis(0, "check d.cfg").out, "uniform");
    ck_assert(!strstr(run_hibis(0, "check d.cfg --set output.plots=svg").out, "output.plots"));
    run_hibis(0, "plot a");
    ck_assert(scratch_has("a/figures/scores.png") && scratch_has("a/method-uniform/report.html"));
}
END_TEST

static const struct {
    const char *config, *where, *told;
} faults[] = {
    {LINE "design.method = d_optimal;\ndesign.count = 7;", ":2:", "at most 6"},
    {LINE "design = { method = k_dpp; kernel = linear;\ncount = 3; };", ":2:", "at most"},
    {"domain.points = 30; design = { method = dpp; count = 2;\nkernel.formula = \"r < 0.3\"; };",
     ":2:", "semidefinite"},
    {LINE "design.count = 2;\ndesign.method = fibonacci;", ":2:", "sphere"},
    {LINE "design = { method = d_optimal; count = 2; };\nnoise.covariance = \"A\";",
     ":2:", "independent"},
    {LINE "design.method = uniform;", ":1:", "design.count is missing"},
    {"domain.upper = 0.5; prior.precision = \"A\"; design = { method = file; candidates = "
     "\"six.csv\"; };",
     "six.csv:6:", "outside"},
    {"domain.shape = sphere; design = { method = file; candidates = \"far.csv\"; };",
     "far.csv:3:", "swapped"},
    {"domain = { shape = sphere; dimension = 3; }; prior.tau = 1; design = { method = uniform; "
     "count = 5; };",
     ":1:", "no nodes"},
};

START_TEST(check_and_design_refuse_alike)
{
    scratch_file("six.csv", SIX_POINTS);
    scratch_file("far.csv", "lon,lat\n10,20\n40,120\n");
    scratch_file("d.cfg", faults[_i].config);
    const char *told = run_hibis(2, "design d.cfg --out a").err;
    assert_contains(told, faults[_i].where);
    assert_contains(told, faults[_i].told);
    ck_assert_str_eq(run_hibis(2, "check d.cfg").err, told);
    ck_assert(!scratch_has("a"));
}
END_TEST

void add_tests(TCase *tests)
{
    tcase_add_test(tests, six_points_give_their_reference_values);
    tcase_add_loop_test(tests, design_measure_infer_and_design_again_agree, 0,
                        G_N_ELEMENTS(models));
    tcase_add_test(tests, measured_points_keep_the_domain_and_their_coordinates);
    tcase_add_test(tests, a_coordinate_is_told_from_a_value_that_begins_with_its_name);
    tcase_add_loop_test(tests, what_is_not_gaussian_has_a_stand_in_and_a_note, 0,
                        G_N_ELEMENTS(stand_ins));
    tcase_add_loop_test(tests, covariates_groups_and_scales_are_honoured, 0,
                        G_N_ELEMENTS(with_effects));
    tcase_add_loop_test(tests, an_open_prior_is_the_one_that_a_run_chooses, 0, 2);
    tcase_add_test(tests, nodes_on_the_earth_are_as_any_candidates);
    tcase_add_test(tests, a_candidate_has_the_noise_of_its_level);
    tcase_add_test(tests, a_candidate_without_covariates_has_the_mean_ones);
    tcase_add_loop_test(tests, candidates_are_read_as_people_list_them, 0, G_N_ELEMENTS(spellings));
    tcase_add_test(tests, a_column_that_is_left_out_is_noted);
    tcase_add_test(tests, check_looks_at_the_next_sites_too);
    tcase_add_test(tests, the_next_sites_keep_out_of_the_default_margin);
    tcase_add_loop_test(tests, candidates_have_their_own_errors, 0, 2);
    tcase_add_test(tests, only_settings_that_play_no_part_are_called_unused);
    tcase_add_test(tests, unknown_hyperparameters_are_medians);
    tcase_add_test(tests, sphere_scores_lie_beside_their_expectations);
    tcase_add_loop_test(tests, a_design_repeats_from_its_config_and_is_drawn_again, 0,
                        G_N_ELEMENTS(drawn));
    tcase_add_test(tests, a_sweep_tabulates_and_draws_the_scores);
    tcase_add_loop_test(tests, check_and_design_refuse_alike, 0, G_N_ELEMENTS(faults));
}
