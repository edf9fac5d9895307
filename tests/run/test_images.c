/* Pictures, rays and walks, from the files that a user would write. */
#include "io/image.h"
#include "result/parameter.h"
#include "run/job.h"
#include "support/program.h"
#include "support/trial.h"

enum { WIDTH = 12, HEIGHT = 8, PIXELS = WIDTH * HEIGHT };

static void write_png(const char *name, const hb_image *image)
{
    hb_error err;
    g_autoptr(GBytes) png = NULL;
    assert_ok(hb_image_encode(image, &png, &err));
    ck_assert(g_file_set_contents(scratch_path(name), g_bytes_get_data(png, NULL),
                                  (gssize)g_bytes_get_size(png), NULL));
}

/* Uneven, and with no symmetry. */
static double scene(int x, int y)
{
    return round(100 + 60 * sin(0.9 * x + 0.3 * y * y) + 3 * x);
}

/* Writes y.png: `near` of the scene, and the rest from one pixel to the left and one below. */
static void photograph(int depth, double near)
{
    double values[PIXELS];
    for (int i = 0; i < PIXELS; i++) {
        const int x = i % WIDTH, y = i / WIDTH;
        values[i] =
            (depth == 16 ? 100 : 1) * (near * scene(x, y) + (1 - near) * scene(x - 1, y - 1));
    }
    write_png("y.png", &(hb_image){WIDTH, HEIGHT, depth, values});
}

static const char *picture_config(void)
{
    scratch_file("psf.csv", "0,0,0\n0,0.75,0\n0,0,0.25\n");
    return scratch_file("a.cfg",
                        "data = { file = \"y.png\"; };\noutput = { plots = \"none\"; };\n");
}

static const double *column(const hb_result *result, const char *name)
{
    return hb_result_column(result, "field", name);
}

START_TEST(a_picture_comes_back_as_it_went_in)
{
    hb_error err;
    const int depth = _i ? 16 : 8;
    photograph(depth, 1);
    picture_config();
    run_hibis(0, "run a.cfg --out out --set noise.sd=0.01");
    g_auto(hb_image) in = {0}, out = {0};
    assert_ok(hb_image_read(scratch_path("y.png"), &in, &err));
    assert_ok(hb_image_read(scratch_path("out/mean.png"), &out, &err));
    ck_assert(out.width == WIDTH && out.height == HEIGHT && out.depth == depth);
    ck_assert_mem_eq(in.values, out.values, sizeof(double[PIXELS]));
    assert_contains(scratch_text("out/summary.json"), "\"spectral\"");
    run_hibis(0, "run out/config.cfg --out again");
    ck_assert_str_eq(scratch_text("out/field.csv"), scratch_text("again/field.csv"));
}
END_TEST

/* Green is flat, so it is not run. Red starts from blue's hyperpriors, which hardly matter. */
START_TEST(colour_goes_channel_by_channel)
{
    hb_error err;
    double planes[HB_COLOURS][PIXELS];
    for (int i = 0; i < PIXELS; i++) {
        planes[0][i] = scene(i % WIDTH, i / WIDTH) - 20;
        planes[1][i] = 77;
        planes[2][i] = round(1.2 * scene(i / WIDTH, i % WIDTH));
    }
    write_png("y.png",
              &(hb_image){WIDTH, HEIGHT, 8, .channels = {planes[0], planes[1], planes[2]}});
    const char *config = picture_config();
    run_hibis(0, "run a.cfg --out out --set noise.sd=0.01 --set output.plots=png");
    g_auto(hb_image) mean = {0};
    assert_ok(hb_image_read(scratch_path("out/mean.png"), &mean, &err));
    for (int c = 0; c < HB_COLOURS; c++)
        ck_assert_mem_eq(mean.channels[c], planes[c], sizeof planes[c]);
    ck_assert(!strstr(scratch_text("out/summary.json"), "gnuplot"));
    run_hibis(0, "run out/config.cfg --out again --set output.plots=none");
    ck_assert_str_eq(scratch_text("out/field.csv"), scratch_text("again/field.csv"));
    run_hibis(0, "plot again");

    g_autoptr(hb_result) all = run_config(config, "noise.sd=9 prior.precision=A");
    g_autoptr(hb_result) red = run_config(config, "noise.sd=9 prior.precision=A data.channel=red");
    assert_relative(hb_fact(all, "parameters.tau_red.q50"), hb_fact(red, "parameters.tau.q50"),
                    0.01);
    for (int i = 0; i < PIXELS; i++) {
        ck_assert_double_eq_tol(column(all, "red_mean")[i], column(red, "mean")[i], 0.1);
        assert_relative(column(all, "mean")[i],
                        hb_luminance(column(all, "red_mean")[i], 77, column(all, "blue_mean")[i]),
                        1e-12);
        const double sd =
            hypot(0.2126 * column(all, "red_sd")[i], 0.0722 * column(all, "blue_sd")[i]);
        assert_relative(column(all, "sd")[i], sd, 1e-12);
        assert_relative(column(all, "upper")[i] - column(all, "lower")[i], 3.29 * sd, 0.01);
    }
}
END_TEST

enum { PAGE = 128 };

/* Fine print above a smooth slope, and a clipped corner; or, if `even`, the slope alone. */
static double printed(int i, bool even)
{
    const int x = i % PAGE, y = i / PAGE;
    if (even || (y < 48 && x >= 32))
        return 90 + 0.3 * x + 0.2 * y;
    return y < 48 ? 300 : (x * x / 7 + y * y / 5) % 3 ? 190 : 60;
}

static void add_noise(double sd, bool even, hb_rng *rng, double *values)
{
    for (int i = 0; i < PAGE * PAGE; i++)
        values[i] = printed(i, even) + sd * hb_rng_normal(rng);
}

/* The sd comes from 336 values, so its error is 4%; the band's coverage follows it. */
START_TEST(flat_patches_tell_noise_from_detail)
{
    static double planes[HB_COLOURS][PAGE * PAGE];
    const double sds[] = {4, 8, 2};
    hb_rng rng = hb_rng_stream(5, HB_STREAM_CHAIN, 0);
    for (int c = 0; c < HB_COLOURS; c++)
        add_noise(sds[c], false, &rng, planes[c]);
    write_png("y.png", &(hb_image){PAGE, PAGE, 8, .channels = {planes[0], planes[1], planes[2]}});
    g_autoptr(hb_result) result = run_config(picture_config(), "sampler.draws=100");
    assert_contains(result->config, "flat_patches = true");
    for (int c = 0; c < HB_COLOURS; c++) {
        g_autofree char *name = g_strconcat(hb_channel_names[c], "_sd", NULL);
        assert_relative(column(result, name)[PAGE * PAGE / 2], sds[c], 0.15);
    }
    run_hibis(0, "run a.cfg --out out --set data.channel=red");
    run_hibis(0, "run out/config.cfg --out again");
    ck_assert_str_eq(scratch_text("out/field.csv"), scratch_text("again/field.csv"));

    add_noise(4, true, &rng, planes[0]);
    write_png("y.png", &(hb_image){PAGE, PAGE, 8, planes[0]});
    g_autoptr(hb_result) even = run_config(picture_config(), "sampler.draws=100");
    assert_relative(hb_parameter_at(even, 0).q50, 4.0, 0.03);
}
END_TEST

/* A part of the slope has been painted over, without noise. */
START_TEST(flat_patches_leave_out_what_the_mask_hides)
{
    static double values[PAGE * PAGE], mask[PAGE * PAGE];
    hb_rng rng = hb_rng_stream(5, HB_STREAM_CHAIN, 0);
    add_noise(4, false, &rng, values);
    for (int i = 0; i < PAGE * PAGE; i++) {
        mask[i] = i / PAGE < 48 && i % PAGE >= 96 ? 0 : 255;
        values[i] = mask[i] ? values[i] : printed(i, true);
    }
    write_png("y.png", &(hb_image){PAGE, PAGE, 8, values});
    write_png("mask.png", &(hb_image){PAGE, PAGE, 8, mask});
    g_autoptr(hb_result) result = run_config(
        picture_config(),
        "prior.precision=A prior.tau=9 noise.flat_patches=true domain.margin=3 data.mask=%s",
        scratch_path("mask.png"));
    assert_relative(hb_fact(result, "known.noise_sd"), 4.0, 0.15);
}
END_TEST

START_TEST(errors_may_be_a_picture)
{
    double errors[PIXELS];
    g_autoptr(GString) table = g_string_new("e,v\n");
    for (int i = 0; i < PIXELS; i++)
        g_string_append_printf(table, "%g,%g\n", errors[i] = 1 + i % 7,
                               scene(i % WIDTH, i / WIDTH));
    photograph(8, 1);
    write_png("e.png", &(hb_image){WIDTH, HEIGHT, 8, errors});
    const char *config = picture_config(), *model =
                                               "prior.precision=A domain.boundary=neumann "
                                               "domain.upper=1 domain.points=[12,8] noise.sd=3";
    g_autoptr(hb_result) drawn =
        run_config(config, "%s data.error=%s", model, scratch_path("e.png"));
    g_autoptr(hb_result) listed = run_config(config, "%s data.error=e data.file=%s", model,
                                             scratch_file("y.csv", table->str));
    for (int i = 0; i < PIXELS; i++)
        assert_relative(column(drawn, "sd")[i], column(listed, "sd")[i], 1e-9);
    errors[WIDTH + 2] = 0;
    write_png("e.png", &(hb_image){WIDTH, HEIGHT, 8, errors});
    assert_contains(run_hibis(2, "run a.cfg --set data.error=e.png").err, "0 in column 3, row 7");
    run_hibis(0, "run a.cfg --out out --set data.error=e.png --set data.mask=e.png");
    assert_contains(scratch_text("out/config.cfg"), "smoothness");
}
END_TEST

START_TEST(angles_may_be_listed)
{
    const char *path = scratch_file("a.cfg", "domain.points = [6, 6]; noise.sd = 0.1;\n"
                                             "data = { truth = \"x + y^2\"; sigma = 100; };\n");
    g_autoptr(hb_result) counted = run_config(path, "forward.radon.angles=4");
    g_autoptr(hb_result) listed = run_config(path, "forward.radon.angles=[0,45,90,135]");
    ck_assert_mem_eq(column(counted, "mean"), column(listed, "mean"), sizeof(double[36]));
    g_autoptr(hb_result) one = run_config(path, "forward.radon.angles=[22.5]");
    ck_assert_double_eq(hb_result_column(one, "data", "angle")[8], 22.5);
    g_autoptr(hb_result) radians = run_config(path, "forward.radon.angles=[0,1,2,3]");
    assert_contains(g_array_index(radians->warnings, hb_warning, 0).hint, "radians");
    assert_contains(run_hibis(2, "run a.cfg --set forward.radon.angles=22.5").err, "brackets");
}
END_TEST

/* The data hold 16 bits of a blur that damps no mode by more than a half. */
START_TEST(a_margin_takes_up_what_lies_past_the_frame)
{
    hb_error err;
    photograph(16, 0.75);
    picture_config();
    run_hibis(0, "run a.cfg --out out --set forward.psf=psf.csv --set noise.sd=0.3 --set "
                 "output.field_draws=1");
    g_auto(hb_image) mean = {0}, sd = {0};
    assert_ok(hb_image_read(scratch_path("out/mean.png"), &mean, &err));
    assert_ok(hb_image_read(scratch_path("out/sd.png"), &sd, &err));
    ck_assert(mean.width == WIDTH && mean.height == HEIGHT);
    for (int i = 0; i < PIXELS; i++)
        ck_assert_double_eq_tol(mean.values[i], 100 * scene(i % WIDTH, i / WIDTH),
                                3 * sd.values[i] + 2);
    ck_assert_double_lt(100 * sd.values[PIXELS - 1], sd.values[0]);
    assert_contains(scratch_text("out/config.cfg"), "margin = [14, 14]");
    run_hibis(0, "run out/config.cfg --out again");
    ck_assert_str_eq(scratch_text("out/field.csv"), scratch_text("again/field.csv"));
    run_hibis(0, "plot out");
}
END_TEST

START_TEST(a_named_boundary_takes_the_place_of_the_margin)
{
    photograph(16, 0.75);
    const char *config = picture_config(), *psf = scratch_path("psf.csv");
    g_autoptr(hb_result) inferred = run_config(config, "forward.psf=%s", psf);
    g_autoptr(hb_result) bare = run_config(config, "forward.psf=%s domain.margin=0", psf);
    g_autoptr(hb_result) named = run_config(config, "forward.psf=%s domain.boundary=neumann", psf);
    ck_assert_mem_eq(column(named, "mean"), column(bare, "mean"), sizeof(double[PIXELS]));
    ck_assert_uint_eq(hb_result_table(inferred, "field")->rows, PIXELS);
    for (int i = 0; i < PIXELS; i++) {
        ck_assert_double_eq_tol(column(inferred, "x")[i], column(bare, "x")[i], 1e-14);
        ck_assert_double_eq_tol(column(inferred, "y")[i], column(bare, "y")[i], 1e-14);
    }
}
END_TEST

static const struct {
    const char *sets;
    double first_node;
} edges[] = {
    {"prior.precision=A", 1 / 16.0},
    {"prior.covariance=1/A", 1 / 16.0},
    {"seed=1", 0.5 / 16},
    {"prior.kernel=rbf", 0.5 / 16},
    {"prior.differences=laplace", 0.5 / 16},
    {"prior.nonnegative=true", 0.5 / 16},
    {"forward.operator=exp(-A/1e4)", 0.5 / 16},
    {"forward.operator=100/A", 1 / 16.0}, /* These two have no value on a constant. */
    {"prior.differences=laplace noise.covariance=1/A", 1 / 16.0},
};

START_TEST(edges_are_zero_only_where_a_formula_asks)
{
    const char *path = scratch_file("a.cfg", "domain = { points = 16; };\n"
                                             "data = { truth = \"10 + x\"; sigma = 100; };\n"
                                             "sampler = { draws = 20; burn_in = 20; };\n");
    g_autoptr(hb_result) result = run_config(path, "%s", edges[_i].sets);
    ck_assert_double_eq(column(result, "x")[0], edges[_i].first_node);
}
END_TEST

/* scipy.ndimage.convolve with [[0.25], [0.75]] takes a quarter from the next row of the array: in a
 * PNG the one below, and in a table the one above. Either way the frame is a scene's crop. */
START_TEST(an_even_sized_blur_is_centred_as_on_the_array)
{
    const bool png = _i;
    double values[PIXELS];
    g_autoptr(GString) table = g_string_new("");
    for (int i = 0; i < PIXELS; i++) {
        const int x = i % WIDTH, y = i / WIDTH;
        values[i] = 75 * scene(x, y) + 25 * scene(x, png ? y - 1 : y + 1);
        g_string_append_printf(table, "%g%c", values[i], x + 1 < WIDTH ? ',' : '\n');
    }
    write_png("y.png", &(hb_image){WIDTH, HEIGHT, 16, values});
    g_autoptr(hb_result) result =
        run_config(picture_config(), "forward.psf=%s data.file=%s noise.sd=0.1",
                   scratch_file("two.csv", png ? "0.75\n0.25\n" : "0.25\n0.75\n"),
                   png ? scratch_path("y.png") : scratch_file("y.csv", table->str));
    assert_contains(result->config, "margin = [");
    ck_assert_uint_eq(hb_result_table(result, "field")->rows, PIXELS);
    /* What is not known past the frame, of sd 4000, falls by 3 with each row. */
    for (int i = 3 * WIDTH; i < 5 * WIDTH; i++)
        ck_assert_double_eq_tol(column(result, "mean")[i], 100 * scene(i % WIDTH, i / WIDTH), 200);
}
END_TEST

/* A mean of 7 leaves a ramp as it is, which no mirror image at the ends could explain. */
START_TEST(a_blurred_signal_has_a_margin_too)
{
    g_autoptr(GString) table = g_string_new("");
    for (int i = 0; i < 30; i++)
        g_string_append_printf(table, "%d\n", 100 + i);
    scratch_file("y.csv", table->str);
    scratch_file("box.csv", "1\n1\n1\n1\n1\n1\n1\n");
    g_autoptr(hb_result) result =
        run_config(scratch_file("a.cfg", "data.file = \"y.csv\"; forward.psf = \"box.csv\";"),
                   "noise.sd=0.01");
    ck_assert_uint_eq(hb_result_table(result, "field")->rows, 30);
    for (int i = 0; i < 30; i++)
        ck_assert_double_eq_tol(7 * column(result, "mean")[i], 100 + i, 0.1);
}
END_TEST

START_TEST(a_suspect_value_in_a_blurred_table_keeps_its_line)
{
    g_autoptr(GString) table = g_string_new("");
    for (int i = 0; i < PIXELS; i++)
        g_string_append_printf(table, "%g%c", i == 7 * WIDTH ? 1e7 : scene(i % WIDTH, i / WIDTH),
                               (i + 1) % WIDTH ? ',' : '\n');
    scratch_file("y.csv", table->str);
    picture_config();
    const char *command = "check a.cfg --set data.file=y.csv --set forward.psf=psf.csv";
    assert_contains(run_hibis(0, command).err, "the first on line 8 of");
}
END_TEST

/* The prior's modes alone take about 250 steps a draw here, and with Schwarz's method 100. */
START_TEST(the_border_of_a_picture_costs_few_steps)
{
    enum { SIDE = 48, DRAWS = 4 };
    hb_error err;
    double values[SIDE * SIDE];
    for (int i = 0; i < SIDE * SIDE; i++)
        values[i] = scene(i % SIDE / 4, i / SIDE / 4);
    write_png("y.png", &(hb_image){SIDE, SIDE, 8, values});
    g_autoptr(GString) psf = g_string_new("");
    for (int j = 0; j < 35; j++)
        g_string_append_printf(psf, "%g%c", (40 + j) / 2000.0, j % 7 == 6 ? '\n' : ',');
    scratch_file("wide.csv", psf->str);
    const char *path = scratch_file(
        "wide.cfg",
        "data = { file = \"y.png\"; }; forward = { psf = \"wide.csv\"; };\n"
        "noise = { sd = 0.5; }; prior = { tau = 40; }; sampler = { backend = \"iterative\"; };\n");
    g_autoptr(hb_config) config = NULL;
    assert_ok(hb_config_load(path, (const char *[]){NULL}, &config, &err));
    g_autoptr(hb_job) job = NULL;
    assert_ok(hb_job_prepare(config, 1, &job, &err));
    g_autoptr(hb_solver) solver = NULL;
    assert_ok(hb_solver_new(job->models.problem, job->solver, HB_EVERYTHING, 1, &solver, &err));
    job->models.fixed = solver;
    job->models.threads = 1;
    g_auto(hb_posterior) posterior = {0};
    assert_ok(hb_sample(job->sampler, &job->models,
                        &(hb_sampling){1, 1, DRAWS, .start = {NAN, NAN}}, &posterior, &err));
    ck_assert(posterior.effort > 1 && posterior.effort < 130);
}
END_TEST

START_TEST(a_mask_is_the_same_as_missing_values)
{
    photograph(8, 1);
    double mask[PIXELS];
    g_autoptr(GString) table = g_string_new("");
    for (int i = 0; i < PIXELS; i++) {
        mask[i] = i % 7 && i > 20 ? 255 : 0;
        g_string_append_printf(table, mask[i] ? "%g\n" : "NA\n", scene(i % WIDTH, i / WIDTH));
    }
    write_png("mask.png", &(hb_image){WIDTH, HEIGHT, 8, mask});
    g_autoptr(hb_result) masked =
        run_config(picture_config(), "data.mask=%s domain.upper=1 prior.precision=A",
                   scratch_path("mask.png"));
    g_autoptr(hb_result) listed =
        run_config(picture_config(),
                   "data.file=%s domain.points=[12,8] domain.boundary=neumann prior.precision=A",
                   scratch_file("y.csv", table->str));
    ck_assert_uint_eq(hb_fact_count(masked, "observations"), 64);
    ck_assert_mem_eq(column(masked, "mean"), column(listed, "mean"), sizeof(double[PIXELS]));
}
END_TEST

/* A function this wide is applied by transforms, which each back end must allow for. */
START_TEST(every_back_end_agrees_on_a_wide_blur)
{
    photograph(8, 1);
    g_autoptr(GString) psf = g_string_new("");
    for (int j = 0; j < 30; j++)
        g_string_append_printf(psf, "%g%c", 0.5 / (1 + abs(j - 15) * (j % 4 + 1)),
                               j % 6 == 5 ? '\n' : ',');
    g_autofree char *sets = g_strdup_printf(
        "forward.psf=%s domain.margin=%s noise.sd=5 sampler.burn_in=50 sampler.draws=500",
        scratch_file("wide.csv", psf->str), _i ? "1" : "0");
    g_autoptr(hb_result) dense = run_config(picture_config(), "%s sampler.backend=dense", sets);
    g_autoptr(hb_result) sparse = run_config(picture_config(), "%s sampler.backend=sparse", sets);
    g_autoptr(hb_result) walk =
        run_config(picture_config(), "%s sampler.backend=iterative sampler.chains=2", sets);
    ck_assert_double_eq_tol(hb_fact(sparse, "log_evidence"), hb_fact(dense, "log_evidence"), 1e-3);
    ck_assert_double_gt(hb_fact(walk, "field.ess"), 400);
    for (size_t i = 0; i < hb_fact_count(dense, "unknowns"); i++) {
        const double mean = column(dense, "mean")[i], sd = column(dense, "sd")[i];
        ck_assert_double_eq_tol(column(sparse, "mean")[i], mean, 1e-3 * sd);
        ck_assert_double_eq_tol(column(sparse, "sd")[i], sd, 1e-3 * sd);
        /* Five standard errors, at an ESS of 400. */
        ck_assert_double_eq_tol(column(walk, "mean")[i], mean, 0.25 * sd);
        ck_assert_double_eq_tol(column(walk, "sd")[i], sd, 0.18 * sd);
    }
    for (size_t i = 0; i < PIXELS; i++) /* The fit's sd is below the noise's. */
        ck_assert_double_eq_tol(hb_result_table(walk, "fit")->columns[0].values[i],
                                hb_result_table(dense, "fit")->columns[0].values[i], 0.25 * 5);
}
END_TEST

/* Cells of side 1 hold 1 and 2, and above them 4 and 8; every ray has an offset of 10. */
static const char *rays_config(void)
{
    scratch_file("rays.csv", "x0,y0,x1,y1,v\n-1,0.5,3,0.5,13\n-1,1.5,3,1.5,22\n0.5,3,0.5,-1,15\n"
                             "1.5,0,1.5,1.5,16\n0,0,2,2,22.7279221\n5,5,6,6,10\n0,0,NA,1,3\n");
    return scratch_file("a.cfg", "domain = { points = 2; lower = 0; upper = 2; };\n"
                                 "forward = { rays = [\"x0\", \"y0\", \"x1\", \"y1\"]; };\n"
                                 "data = { file = \"rays.csv\"; covariates = [\"1\"]; };\n"
                                 "noise = { sd = 1e-4; };\n");
}

START_TEST(rays_find_the_cells_and_the_offset)
{
    g_autoptr(hb_result) result = run_config(rays_config(), "seed=1");
    for (int i = 0; i < 4; i++)
        ck_assert_double_eq_tol(column(result, "mean")[i], 1 << i, 1e-3);
    ck_assert_double_eq_tol(coefficient_at(result, 1).mean, 10, 1e-3);
    assert_contains((char *)result->notes->pdata[1], "miss the domain: 1 of 6");
}
END_TEST

START_TEST(rays_that_leave_the_domain_are_counted)
{
    const char *path = rays_config();
    scratch_file("rays.csv",
                 "x0,y0,x1,y1,t\n0,0.5,2,0.5,3\n0,1.5,4,1.5,4\n0.5,-2,0.5,2,2\n0,0,2,2,5\n");
    g_autoptr(hb_result) result = run_config(path, "seed=1");
    bool noted = false;
    for (guint k = 0; k < result->notes->len; k++)
        noted = noted || strstr(result->notes->pdata[k], "leave the domain: 2 of 4, for 50% of");
    ck_assert(noted);
}
END_TEST

/* A wave of 5 readings a period would pass for noise on 2,000 nodes. */
START_TEST(the_default_grid_follows_many_sites)
{
    g_autoptr(GString) table = g_string_new("t,v\n");
    for (int i = 0; i < 6000; i++)
        g_string_append_printf(table, "%d,%g\n", i, sin(i * 1.25));
    scratch_file("v.csv", table->str);
    g_autoptr(hb_result) result = run_config(
        scratch_file("a.cfg", "data = { file = \"v.csv\"; coordinates = [\"t\"]; };\n"
                              "prior = { precision = \"A\"; tau = 1; }; noise = { sd = 0.01; };\n"),
        "seed=1");
    const double *t = column(result, "t"), *mean = column(result, "mean");
    for (size_t i = 10000; i < 10020; i++) /* Chords miss a sine by 1.25^2 / 8. */
        ck_assert_double_eq_tol(mean[i], sin(t[i] * 1.25), 0.25);
}
END_TEST

/* Through the unit square of u = 1 + x, at 0 degrees the beam at x sums to 1 + x, and at 90 to 3/2.
 */
START_TEST(parallel_beams_keep_their_places_under_a_mask)
{
    const char *path =
        scratch_file("a.cfg", "domain = { points = 8; };\n"
                              "forward = { radon = { angles = 2; detectors = 4; }; };\n"
                              "data = { truth = \"1 + x\"; sigma = 1e12; mask = \"mask.csv\"; };\n"
                              "noise = { sd = 0.01; };\n");
    scratch_file("mask.csv", "0,0,1,0\n0,1,0,0\n");
    g_autoptr(hb_result) result = run_config(path, "seed=1");
    const double *values = hb_result_column(result, "data", "value");
    ck_assert_double_eq_tol(hb_result_column(result, "data", "offset")[0], G_SQRT2 / 8, 1e-12);
    ck_assert_double_eq(hb_result_column(result, "data", "angle")[1], 90);
    ck_assert_double_eq_tol(values[0], 1 + 5.5 / 8, 1e-5);
    ck_assert_double_eq_tol(values[1], 1.5, 1e-5);
}
END_TEST

static const char *line_config(void)
{
    return scratch_file("a.cfg", "domain = { points = 16; };\n"
                                 "data = { truth = \"x > 0.5\"; sigma = 100; };\n"
                                 "sampler = { draws = 20; burn_in = 20; };\n"
                                 "output = { plots = \"none\"; };\n");
}

START_TEST(a_chain_keeps_draws_and_warns_of_the_field)
{
    g_autoptr(hb_result) result =
        run_config(line_config(), "prior.nonnegative=true output.field_draws=3 %s",
                   _i ? "prior.kernel.type=rbf prior.kernel.length=0.05" : "seed=1");
    ck_assert_uint_eq(hb_result_table(result, "field_draws")->count, 3);
    for (size_t i = 0; i < hb_fact_count(result, "unknowns"); i++)
        ck_assert(column(result, "lower")[i] >= 0 &&
                  hb_result_table(result, "field_draws")->columns[2].values[i] >= 0);
    const hb_warning *last =
        &g_array_index(result->warnings, hb_warning, result->warnings->len - 1);
    assert_contains(last->cause, "mix poorly in the field");
}
END_TEST

START_TEST(a_finer_simulation_keeps_its_truth_under_a_mask)
{
    g_autoptr(hb_result) result = run_config(
        line_config(), "prior.precision=A domain.points=4 data.points=8 data.truth=x data.mask=%s",
        scratch_file("mask.csv", "0\n1\n0\n1\n"));
    for (size_t i = 0; i < 4; i++)
        ck_assert_double_eq_tol(column(result, "truth")[i], column(result, "x")[i], 1e-12);
}
END_TEST

static const struct {
    const char *sets, *backend;
} choices[] = {
    {"domain.points=[64,64]", "sparse"},
    {"domain.points=[64,64] --set sampler.draws=5 --set sampler.chains=1", "iterative"},
    {"domain.points=[64,64] --set sampler.draws=5 --set sampler.chains=1 --set "
     "sampler.method=exact",
     "sparse"},
};

START_TEST(the_back_end_is_chosen_by_cost)
{
    line_config();
    g_autoptr(GString) psf = g_string_new("");
    for (int j = 0; j < 81; j++)
        g_string_append_printf(psf, "%d%c", j + 1, j % 9 == 8 ? '\n' : ',');
    scratch_file("psf.csv", psf->str);
    g_autofree char *command = g_strconcat("check a.cfg --set prior.precision=A --set "
                                           "forward.psf=psf.csv --set sampler.draws=1000 --set ",
                                           choices[_i].sets, NULL);
    g_autofree char *line = g_strdup_printf("back end   %s: ", choices[_i].backend);
    assert_contains(run_hibis(0, command).out, line);
}
END_TEST

static const char *a_picture(void)
{
    photograph(8, 1);
    g_autofree char *bytes = NULL;
    g_file_get_contents(scratch_path("y.png"), &bytes, NULL, NULL);
    g_file_set_contents(scratch_path("cut.png"), bytes, 60, NULL);
    write_png("black.png", &(hb_image){WIDTH, HEIGHT, 8, (double[PIXELS]){0}});
    write_png("turned.png", &(hb_image){HEIGHT, WIDTH, 8, (double[PIXELS]){1}});
    return picture_config();
}

static const struct {
    const char *(*config)(void);
    const char *sets, *message;
} refusals[] = {
    {a_picture, "data.file=cut.png", "cut.png: error"},
    {a_picture, "forward.psf=black.png", "zero everywhere"},
    {a_picture, "data.mask=black.png", "hides all the data"},
    {a_picture, "data.mask=turned.png", "8 x 12 values, but the data have 12 x 8"},
    {a_picture, "domain.points=[8,12]", "the picture has 12 x 8 pixels"},
    {a_picture, "domain.margin=2 forward.operator=1+A", "under forward.psf"},
    {a_picture, "domain.margin=2 forward.psf=psf.csv noise.covariance=1+A", "for the frame alone"},
    {a_picture, "forward.psf=psf.csv domain.points=[14,10]", "gives 14 x 10 nodes"},
    {a_picture, "domain.points=20", "the picture has 12 x 8 pixels"},
    {a_picture, "noise.flat_patches=true", "a picture with 32 noisy patches"},
    {line_config, "noise.flat_patches=true", "a picture with 32 noisy patches"},
    {a_picture, "noise.flat_patches=true noise.sd=1", "the noise is stated otherwise"},
    {a_picture, "data.value=v", "data.file is a PNG"},
    {a_picture, "domain.shape=sphere", "needs a grid"},
    {a_picture, "data.truth=y.png data.sigma=1 domain.points=12", "the picture has 12 x 8"},
    {a_picture, "data.truth=x data.sigma=1 domain.points=[4,4] data.points=8 forward.psf=psf.csv",
     "in nodes"},
    {rays_config, "domain.lower=20 domain.upper=30", "a.cfg:2: error: all 6 rays miss"},
    /* These two come before the prior, which is wrong too, and slow to make on a large grid. */
    {rays_config, "domain.lower=20 domain.upper=30 prior.precision=-A", "all 6 rays miss"},
    {line_config, "domain.points=[4000,4000] forward.radon.angles=20 prior.precision=-A",
     "the rays cross"},
    {rays_config, "forward.rays=x0", "two ends"},
    {rays_config, "data.truth=x", "no data.file"},
    {rays_config, "data.points=2", "forward.rays places these"},
    {rays_config, "forward.radon.angles=3", "7 values, but forward.radon has 9"},
    {line_config, "forward.radon.detectors=3", "no angles"},
    {line_config, "prior.differences=laplace prior.nonnegative=true prior.mean=linear",
     "a known prior.mean"},
    {line_config, "prior.differences=laplace prior.transform=exp(w)", "no prior.transform"},
    {line_config, "prior.differences=laplace noise.distribution=student",
     "normal noise or Poisson"},
    {line_config, "prior.precision=A sampler.method=single_site", "needs prior.differences"},
    {line_config, "prior.differences=laplace sampler.method=exact", "needs a Gaussian prior"},
    {line_config, "prior.differences=laplace sampler.backend=spectral",
     "spectral does not apply to prior.differences"},
    {line_config, "prior.differences=laplace data.truth=prior", "cannot be drawn"},
    {line_config, "prior.differences=laplace output.field_draws=81", "only 80 draws"},
    {line_config, "prior.nonnegative=true sampler.method=interwoven",
     "leave sampler.method out, for the hamiltonian sampler"},
    {line_config, "prior.precision=A sampler.backend=iterative sampler.method=marginal",
     "cannot run"},
    {line_config, "prior.differences=laplace sampler.backend=dense sampler.method=exact",
     "leave sampler.method out"},
    {line_config, "prior.differences=laplace sampler.backend=spectral sampler.method=exact",
     "leave sampler.method and sampler.backend out"},
    {line_config, "sampler.backend=iterative", "does not apply to a kernel prior"},
    {line_config, "prior.differences=laplace sampler.method=interwoven sampler.backend=columns",
     "columns does not apply to this sampler"},
    {line_config, "prior.precision=A sampler.backend=krylov sampler.method=standard",
     "integrate the field out"},
    {line_config, "prior.precision=A sampler.backend=vecchia",
     "vecchia does not apply to a prior given as a formula"},
    {line_config, "domain.shape=sphere domain.points=[16,8] prior.differences=laplace", "sphere"},
};

START_TEST(what_cannot_be_honoured_is_refused)
{
    refusals[_i].config();
    g_auto(GStrv) sets = g_strsplit(refusals[_i].sets, " ", -1);
    g_autofree char *joined = g_strjoinv("' --set '", sets);
    g_autofree char *command = g_strdup_printf("check a.cfg --set '%s'", joined);
    assert_contains(run_hibis(2, command).err, refusals[_i].message);
}
END_TEST

void add_tests(TCase *tests)
{
    tcase_add_loop_test(tests, a_picture_comes_back_as_it_went_in, 0, 2);
    tcase_add_test(tests, colour_goes_channel_by_channel);
    tcase_add_test(tests, flat_patches_tell_noise_from_detail);
    tcase_add_test(tests, flat_patches_leave_out_what_the_mask_hides);
    tcase_add_test(tests, errors_may_be_a_picture);
    tcase_add_test(tests, angles_may_be_listed);
    tcase_add_test(tests, a_margin_takes_up_what_lies_past_the_frame);
    tcase_add_test(tests, a_named_boundary_takes_the_place_of_the_margin);
    tcase_add_loop_test(tests, edges_are_zero_only_where_a_formula_asks, 0, G_N_ELEMENTS(edges));
    tcase_add_loop_test(tests, an_even_sized_blur_is_centred_as_on_the_array, 0, 2);
    tcase_add_test(tests, a_blurred_signal_has_a_margin_too);
    tcase_add_test(tests, a_suspect_value_in_a_blurred_table_keeps_its_line);
    tcase_add_test(tests, the_border_of_a_picture_costs_few_steps);
    tcase_add_test(tests, a_mask_is_the_same_as_missing_values);
    tcase_add_loop_test(tests, every_back_end_agrees_on_a_wide_blur, 0, 2);
    tcase_add_test(tests, rays_find_the_cells_and_the_offset);
    tcase_add_test(tests, rays_that_leave_the_domain_are_counted);
    tcase_add_test(tests, the_default_grid_follows_many_sites);
    tcase_add_test(tests, parallel_beams_keep_their_places_under_a_mask);
    tcase_add_loop_test(tests, a_chain_keeps_draws_and_warns_of_the_field, 0, 2);
    tcase_add_test(tests, a_finer_simulation_keeps_its_truth_under_a_mask);
    tcase_add_loop_test(tests, the_back_end_is_chosen_by_cost, 0, G_N_ELEMENTS(choices));
    tcase_add_loop_test(tests, what_cannot_be_honoured_is_refused, 0, G_N_ELEMENTS(refusals));
}
