/* GDAL's own programs convert each sample from text. */
#include <arpa/inet.h>
#include <netcdf.h>
#include <stdlib.h>
#include <unistd.h>
#include <zlib.h>

#include "io/crs.h"
#include "io/dataset.h"
#include "support/program.h"

static hb_error err;

static void shell(const char *command)
{
    g_autofree char *line = g_strdup_printf("cd '%s' && %s", scratch_path(""), command);
    ck_assert_msg(system(line) == 0, "%s", command);
}

static hb_dataset *read_in(const char *name, const char *crs)
{
    hb_dataset *dataset = NULL;
    assert_ok(hb_dataset_read(scratch_path(name), crs, &dataset, &err));
    ck_assert_ptr_nonnull(dataset);
    return dataset;
}

static void assert_refused(const char *name, const char *crs, const char *words)
{
    hb_dataset *dataset = NULL;
    ck_assert_int_eq(hb_dataset_read(scratch_path(name), crs, &dataset, &err), HB_BAD_INPUT);
    assert_contains(err.cause, words);
}

static void assert_cut_is_refused(const char *name, int bytes)
{
    g_autofree char *command = g_strdup_printf("truncate -s -%d %s", bytes, name);
    shell(command);
    assert_refused(name, NULL, "cannot be read");
}

static void assert_values(const double *got, size_t count, const double *want, double tolerance)
{
    for (size_t i = 0; i < count; i++)
        ck_assert_msg(isnan(want[i]) ? isnan(got[i]) : fabs(got[i] - want[i]) <= tolerance,
                      "value %zu is %g, not %g", i, got[i], want[i]);
}

static void assert_plane(const hb_dataset *dataset, const double *want, double tolerance)
{
    size_t band;
    g_auto(hb_image) image = {0};
    assert_ok(hb_dataset_band(dataset, "value", &band, &err));
    assert_ok(hb_dataset_image(dataset, band, &image, &err));
    ck_assert(image.width == 3 && image.height == 2);
    assert_values(image.values, 6, want, tolerance);
}

static void write_grid(void)
{
    scratch_file("a.asc", "ncols 3\nnrows 2\nxllcorner 500000\nyllcorner 4000000\ncellsize 10\n"
                          "NODATA_value -9999\n10 20 30\n40 -9999 60\n");
}

START_TEST(rasters_keep_their_place_and_gaps)
{
    static const char *const made[][2] = {
        {"a.asc", "true"},
        {"b.tif", "gdal_translate -q -a_srs EPSG:32632 a.asc b.tif"},
        {"b.tif",
         "gdal_translate -q -a_srs EPSG:32632 -co PROFILE=BASELINE -co TFW=YES a.asc b.tif"},
        {"b.nc", "gdal_translate -q -a_srs EPSG:32632 a.asc b.nc"}};
    write_grid();
    shell(made[_i][1]);
    g_autoptr(hb_dataset) d = read_in(made[_i][0], NULL);
    assert_plane(d, (double[]){40, NAN, 60, 10, 20, 30}, 0);
    ck_assert(d->plane.placed);
    assert_values(d->plane.lower, 2, (double[]){500000, 4000000}, 0);
    assert_values(d->plane.upper, 2, (double[]){500030, 4000020}, 0);
    if (_i % 2) {
        assert_ok(hb_crs_check_same(HB_NOWHERE, d->crs, "EPSG:32632", &err));
        assert_refused(made[_i][0], "EPSG:32633", "but data.crs is EPSG:32633");
    }
    assert_cut_is_refused(made[_i][0], 9);
}
END_TEST

START_TEST(pictures_stand_upright)
{
    const char *name = (const char *[]){"b.jpg", "b.fits"}[_i];
    scratch_file("a.pgm", "P5 3 2 255\n\x10\x20\x30\x40\x50\x60");
    shell(_i ? "gdal_translate -q a.pgm b.fits"
             : "gdal_translate -q -b 1 -b 1 -b 1 -co QUALITY=100 a.pgm b.jpg");
    g_autoptr(hb_dataset) d = read_in(name, NULL);
    assert_plane(d, (double[]){64, 80, 96, 16, 32, 48}, _i ? 0 : 1);
    ck_assert(!d->plane.placed && d->plane.depth == 8 && d->plane.from_below == _i);
    assert_cut_is_refused(name, _i ? 2880 : 20);
}
END_TEST

START_TEST(a_band_is_chosen_and_unpacked)
{
    write_grid();
    shell("gdal_translate -q -b 1 -b 1 -scale_2 0 1 0 2 -a_scale 0.5 -a_offset 1 a.asc b.tif");
    g_autoptr(hb_dataset) both = read_in("b.tif", NULL), second = read_in("b.tif#band2", NULL);
    ck_assert_int_eq(hb_dataset_band(both, "value", &(size_t){0}, &err), HB_BAD_INPUT);
    assert_contains(err.hint, "b.tif#band1");
    assert_plane(second, (double[]){41, NAN, 61, 11, 21, 31}, 0);
    assert_refused("b.tif#band3", NULL, "none is band3");
    shell("sed s/20/NA/ a.asc >word.asc && sed '$a 70' a.asc >long.asc");
    assert_refused("word.asc", NULL, "\"NA\" is not a number");
    assert_refused("long.asc", NULL, "not as many");
    shell("gdal_create -q -outsize 9000 9000 -co SPARSE_OK=YES large.tif");
    assert_refused("large.tif", NULL, "the most is");
}
END_TEST

/* Stored as (x, y), from the top, packed, and with none of the attributes that GDAL needs. */
START_TEST(netcdf_is_placed_by_its_coordinates)
{
    int file, dimensions[2], x, y, v;
    nc_create(scratch_path("a.nc"), _i ? NC_NETCDF4 : 0, &file);
    nc_def_dim(file, "lon", 3, &dimensions[0]);
    nc_def_dim(file, "lat", 2, &dimensions[1]);
    nc_def_var(file, "lon", NC_FLOAT, 1, &dimensions[0], &x);
    nc_def_var(file, "lat", NC_FLOAT, 1, &dimensions[1], &y);
    nc_def_var(file, "t", NC_SHORT, 2, dimensions, &v);
    nc_put_att_short(file, v, "_FillValue", NC_SHORT, 1, &(short){-1});
    nc_put_att_double(file, v, "scale_factor", NC_DOUBLE, 1, &(double){10});
    nc_enddef(file);
    nc_put_var_double(file, x, (double[]){1, 2, 3 + _i});
    nc_put_var_double(file, y, (double[]){50, 48});
    nc_put_var_double(file, v, (double[]){1, 4, 2, -1, 3, 6});
    ck_assert_int_eq(nc_close(file), NC_NOERR);
    g_autoptr(hb_dataset) d = read_in("a.nc", NULL);
    ck_assert_str_eq(d->crs, "EPSG:4326");
    const hb_frame *table = &d->content.table;
    assert_values(hb_frame_find(table, "lat"), 6, (double[]){50, 50, 50, 48, 48, 48}, 0);
    assert_values(hb_frame_find(table, "t"), 6, (double[]){10, 20, 30, 40, NAN, 60}, 0);
    ck_assert_int_eq(d->plane.width, _i ? 0 : 3); /* Uneven axes make no picture. */
    if (!_i)
        assert_plane(d, (double[]){40, NAN, 60, 10, 20, 30}, 0);
    assert_cut_is_refused("a.nc", 4);
}
END_TEST

/* In each version, with one or two variables along the records. Then a header with a name too long,
 * or with more dimensions than bytes, for which the library would make room. */
START_TEST(classic_netcdf_is_whole_or_refused)
{
    int file, time, v = 0;
    nc_create(scratch_path("a.nc"), (int[]){0, NC_64BIT_OFFSET, NC_64BIT_DATA}[_i / 2], &file);
    nc_def_dim(file, "time", NC_UNLIMITED, &time);
    for (int k = 0; k <= _i % 2; k++)
        nc_def_var(file, k ? "b" : "a", k ? NC_INT : NC_SHORT, 1, &time, &v);
    nc_enddef(file);
    nc_put_vara_double(file, v, &(size_t){0}, &(size_t){4}, (double[]){1, 2, 3, 4});
    ck_assert_int_eq(nc_close(file), NC_NOERR);
    g_autoptr(hb_dataset) d = read_in("a.nc", NULL);
    assert_values(hb_frame_find(&d->content.table, v ? "b" : "a"), 4, (double[]){1, 2, 3, 4}, 0);
    assert_cut_is_refused("a.nc", 1);

    char header[1024] = "CDF\1\0\0\0\0\0\0\0\n\0\0\0\1\0\0\2\0";
    memset(header + 20, 'x', 512);
    header[12] = _i % 2 ? 0x7F : 0;
    g_file_set_contents(scratch_path("a.nc"), header, sizeof header, NULL);
    assert_refused("a.nc", NULL, "its header is damaged");
}
END_TEST

static void write_features(const char *before, const char *first, const char *second)
{
    g_autofree char *text = g_strdup_printf(
        "{%s\"type\": \"FeatureCollection\", \"features\": ["
        "{\"type\": \"Feature\", \"properties\": {\"name\": \"é\", \"v\": 1.5}, \"geometry\": %s},"
        "{\"type\": \"Feature\", \"properties\": {\"name\": \"b\", \"v\": null}, \"geometry\": "
        "%s}]}",
        before, first, second);
    scratch_file("a.geojson", text);
}

#define POINT(x, y) "{\"type\": \"Point\", \"coordinates\": [" #x "," #y "]}"

/* The equator on zone 32's central meridian is at (500000, 0). */
START_TEST(features_are_rows_in_the_wanted_system)
{
    const char *name = (const char *[]){"a.geojson", "a.gpkg", "a.shp"}[_i];
    write_features("", POINT(9, 0), "null");
    g_autofree char *command = g_strdup_printf("ogr2ogr %s a.geojson", name);
    shell(_i ? command : "true");
    g_autoptr(hb_dataset) own = read_in(name, NULL), moved = read_in(name, "EPSG:32632");
    ck_assert_str_eq(own->crs, "EPSG:4326");
    assert_values(hb_frame_find(&own->content.table, "lon"), 2, (double[]){9, NAN}, 0);
    assert_values(hb_frame_find(&own->content.table, "v"), 2, (double[]){1.5, NAN}, 0);
    ck_assert_str_eq(own->content.table.columns[2].texts[0], "é");
    assert_values(hb_frame_find(&moved->content.table, "x"), 1, (double[]){500000}, 1e-6);
    assert_cut_is_refused(name, _i == 1 ? 50000 : 16);
}
END_TEST

START_TEST(polygons_give_their_rings)
{
    write_features(
        "",
        "{\"type\": \"MultiPolygon\", \"coordinates\": [[[[0,0],[600,0],[600,600],[0,600],"
        "[0,0]], [[200,200],[400,200],[400,400],[200,400],[200,200]]]]}",
        POINT(1, 2));
    g_autoptr(hb_dataset) d = read_in("a.geojson", NULL);
    ck_assert(!d->crs && d->rings->len == 2 && d->remark); /* These are no degrees. */
    const hb_ring *rings = (hb_ring *)d->rings->data;
    ck_assert(!rings[0].is_hole && rings[1].is_hole && rings[1].corners.rows == 5);
    assert_values(rings[1].corners.columns[1].values, 5, (double[]){200, 200, 400, 400, 200}, 0);
    assert_values(hb_frame_find(&d->content.table, "x"), 2, (double[]){300, 1}, 1e-9);
}
END_TEST

#define SQUARE(a, b) \
    "[[" #a "," #a "],[" #b "," #a "],[" #b "," #b "],[" #a "," #b "],[" #a "," #a "]]"

/* Of the nodes at 0.5, 1.5, ... 9.5 degrees, the ring holds 6 x 6 and its hole 2 x 2. */
START_TEST(a_region_is_a_vector_file_in_any_system)
{
    const char *const cases[][3] = {
        {"a.geojson", "true", "32 of 100"},
        {"b.gpkg", "ogr2ogr -t_srs EPSG:3857 b.gpkg a.geojson", "32 of 100"},
        {"b.shp", "ogr2ogr -t_srs EPSG:32631 b.shp a.geojson", "32 of 100"},
        {"b.shp", "ogr2ogr -nlt MULTILINESTRING b.shp a.geojson", "36 of 100"}};
    write_features("",
                   "{\"type\": \"Polygon\", \"coordinates\": [" SQUARE(2, 8) "," SQUARE(4, 6) "]}",
                   "null");
    shell(cases[_i][1]);
    scratch_file("y.csv", "lat,lon,v\n1,2,3\n4,3,1\n7,8,2\n5,6,4\n");
    scratch_file("a.cfg", "data = { file = \"y.csv\"; coordinates = [\"lat\", \"lon\"]; };"
                          "domain = { points = 10; lower = 0; upper = 10; };");
    g_autofree char *command = g_strconcat("check a.cfg --set domain.region=", cases[_i][0], NULL);
    assert_contains(run_hibis(0, command).err, cases[_i][2]);
}
END_TEST

START_TEST(a_region_that_is_open_or_far_away_is_reported)
{
    scratch_file("y.csv", "x,y,v\n100,200,3\n400,300,1\n700,800,2\n500,600,4\n");
    scratch_file("a.cfg", "data = { file = \"y.csv\"; coordinates = [\"x\", \"y\"]; };"
                          "domain.region = \"a.geojson\";");
    write_features("", "{\"type\": \"LineString\", \"coordinates\": " SQUARE(2, 8) "}", "null");
    assert_contains(run_hibis(0, "check a.cfg").err, "x runs from 2 to 8, and not from 100 to 700");
    write_features("", "{\"type\": \"LineString\", \"coordinates\": [[0,0],[9,0],[9,9],[0,9]]}",
                   "null");
    assert_contains(run_hibis(2, "check a.cfg").err, "no closed line");
}
END_TEST

START_TEST(candidates_lie_at_their_geometry)
{
    write_features("", POINT(9, 0), POINT(9, 1));
    scratch_file("a.cfg", "data.crs = \"EPSG:32632\"; output.plots = none;"
                          "design = { method = uniform; count = 2; candidates = \"a.geojson\"; };");
    run_hibis(0, "design a.cfg --out out");
    assert_contains(scratch_text("out/points.csv"), "candidate,x,y\n");
}
END_TEST

START_TEST(a_file_can_open_no_url_and_no_other_file)
{
    const int server = socket(AF_INET, SOCK_STREAM | SOCK_NONBLOCK, 0);
    struct sockaddr_in address = {AF_INET, .sin_addr = {htonl(INADDR_LOOPBACK)}};
    ck_assert(bind(server, (void *)&address, sizeof address) == 0 && listen(server, 1) == 0 &&
              getsockname(server, (void *)&address, &(socklen_t){sizeof address}) == 0);
    g_setenv("no_proxy", "*", TRUE);
    g_setenv("GDAL_HTTP_TIMEOUT", "1", TRUE);
    g_autofree char *link = g_strdup_printf(
        "\"crs\": {\"type\": \"link\", \"properties\": {\"href\": \"http://127.0.0.1:%d/\"}},",
        ntohs(address.sin_port));
    write_features(link, POINT(9, 0), POINT(9, 1));
    g_autoptr(hb_dataset) d = NULL;
    hb_dataset_read(scratch_path("a.geojson"), NULL, &d, &err);
    ck_assert_int_eq(accept(server, NULL, NULL), -1);
    const char *other = scratch_file("other.prj", "+proj=utm +zone=32 +datum=WGS84");
    ck_assert_int_eq(hb_crs_check_same(HB_NOWHERE, other, "EPSG:32632", &err), HB_BAD_INPUT);
    assert_contains(err.cause, "no reference system");
}
END_TEST

START_TEST(a_sheet_reads_as_a_table_does)
{
    scratch_file("a.csv", "\"day, UTC\",level\n[date],[m]\n2020-01-01,1.25\n2021-01-01,\n");
    shell("ogr2ogr a.xlsx a.csv");
    g_autoptr(hb_dataset) d = read_in("a.xlsx", NULL);
    g_autoptr(hb_table) table = NULL;
    size_t column;
    double values[2];
    assert_ok(hb_dataset_table(d, HB_DECIMAL_AUTO, &table, &err));
    assert_ok(hb_table_find(table, "day, UTC", HB_NOWHERE, &column, &err));
    assert_ok(hb_table_dates(table, column, NULL, values, &err));
    assert_values(values, 2, (double[]){2020, 2021}, 0);
    assert_ok(hb_table_numbers(table, 1, values, &err));
    assert_values(values, 2, (double[]){1.25, NAN}, 0);
    ck_assert_int_eq(hb_table_place(table, 1).line, 4);
    assert_cut_is_refused("a.xlsx", 100);
}
END_TEST

static void write_npy(const char *type, const char *order, const char *shape, const char *bytes,
                      size_t size)
{
    g_autoptr(GString) file = g_string_new_len("\x93NUMPY\1\0\x76\0", 10);
    g_string_append_printf(file, "{'descr': '%s', 'fortran_order': %s, 'shape': (%s), }", type,
                           order, shape);
    g_string_append_printf(file, "%*s", (int)(128 - file->len), "\n");
    g_string_append_len(file, bytes, size);
    ck_assert(g_file_set_contents(scratch_path("a.npy"), file->str, file->len, NULL));
}

START_TEST(npy_of_any_type_and_order)
{
    static const struct {
        const char *type, *order, *shape, *bytes;
        size_t size, rows;
        double want[4];
    } cases[] = {{"|i1", "True", "2, 2", "\1\2\3\xFF", 4, 2, {1, 3, 2, -1}},
                 {">u2", "False", "1, 2", "\1\0\xFF\xFF", 4, 1, {256, 65535}},
                 {"<f2", "False", "2,", "\0\xC1\1\0", 4, 2, {-2.5, 0x1p-24}},
                 {"<f4", "False", "1,", "\0\0\xC0\x3F", 4, 1, {1.5}},
                 {">f8", "False", "1,", "\xC0\4\0\0\0\0\0\0", 8, 1, {-2.5}}};
    for (size_t k = 0; k < G_N_ELEMENTS(cases); k++) {
        write_npy(cases[k].type, cases[k].order, cases[k].shape, cases[k].bytes, cases[k].size);
        g_autoptr(hb_dataset) d = read_in("a.npy", NULL);
        ck_assert_int_eq(d->content.array->rows, cases[k].rows);
        assert_values(d->content.array->value, hb_matrix_stored(d->content.array), cases[k].want,
                      0);
    }
    assert_cut_is_refused("a.npy", 1);
    write_npy("|O", "False", "1,", "", 0);
    assert_refused("a.npy", NULL, "plain real numbers");
    write_npy("<f8", "False", "99999999999, 99999999999", "", 0);
    assert_refused("a.npy", NULL, "the most is");
    write_npy("|b1", "False", "1, 1, 1", "", 1);
    assert_refused("a.npy", NULL, "3 axes");
}
END_TEST

START_TEST(gzipped_tables_are_whole_or_refused)
{
    gzFile file = gzopen(scratch_path("a.csv.gz"), "wb");
    ck_assert(gzputs(file, "y\r\n1\r\n2\r\n") > 0 && gzclose(file) == Z_OK);
    g_autoptr(hb_table) table = NULL, cut = NULL;
    assert_ok(hb_table_read(scratch_path("a.csv.gz"), HB_DECIMAL_AUTO, &table, &err));
    ck_assert_int_eq(hb_table_rows(table), 2);
    shell("truncate -s -1 a.csv.gz");
    ck_assert(hb_table_read(scratch_path("a.csv.gz"), HB_DECIMAL_AUTO, &cut, &err));
    assert_contains(err.cause, "cut short");
}
END_TEST

/* With so little noise the field is the data, wherever there are any. */
START_TEST(gdal_finds_the_field_where_the_raster_was)
{
    static const char *const more[] = {
        "", "--set domain.boundary=dirichlet",
        "--set 'data.error=1 + 0 * x' --set domain.boundary=periodic"};
    write_grid();
    shell("gdal_translate -q -a_srs EPSG:32632 a.asc a.tif");
    scratch_file("a.cfg", "data.file = \"a.tif\"; noise.sd = 1e-4; output.plots = none;"
                          "prior = { covariance = \"1 / (1 + A)\"; tau = 100; };");
    g_autofree char *arguments = g_strconcat("run a.cfg --out out ", more[_i], NULL);
    run_hibis(0, arguments);
    shell("gdal_translate -q -of AAIGrid -co DECIMAL_PRECISION=0 NETCDF:out/field.nc:mean b.asc");
    ck_assert_msg(g_regex_match_simple("xllcorner +500000\\.0+\nyllcorner +4000000\\.0+\ncellsize "
                                       "+10\\.0+\n.*\n *10\\S* 20 30 *\n *40 \\S+ 60",
                                       scratch_text("b.asc"), 0, 0),
                  "%s", scratch_text("b.asc"));
    assert_contains(scratch_text("b.prj"), "UTM_Zone_32N");
    run_hibis(0, "run out/config.cfg --out again");
    ck_assert_str_eq(scratch_text("out/field.csv"), scratch_text("again/field.csv"));
    if (_i)
        return;
    run_hibis(0, "check a.cfg --set prior.mean=out/field.nc");
    scratch_file("b.cfg", "data.file = \"a.tif\";");
    assert_contains(run_hibis(0, "check b.cfg").out, "Matérn");
    shell("gdal_translate -q -a_ullr 0 20 30 0 -a_nodata none a.asc elsewhere.tif");
    assert_contains(run_hibis(2, "check a.cfg --set data.mask=elsewhere.tif").err, "from 0 to 30");
    assert_contains(run_hibis(2, "check a.cfg --set data.file=elsewhere.tif").err, "[-9999]");
}
END_TEST

void add_tests(TCase *tests)
{
    tcase_add_loop_test(tests, rasters_keep_their_place_and_gaps, 0, 4);
    tcase_add_loop_test(tests, pictures_stand_upright, 0, 2);
    tcase_add_test(tests, a_band_is_chosen_and_unpacked);
    tcase_add_loop_test(tests, netcdf_is_placed_by_its_coordinates, 0, 2);
    tcase_add_loop_test(tests, classic_netcdf_is_whole_or_refused, 0, 6);
    tcase_add_loop_test(tests, features_are_rows_in_the_wanted_system, 0, 3);
    tcase_add_test(tests, polygons_give_their_rings);
    tcase_add_loop_test(tests, a_region_is_a_vector_file_in_any_system, 0, 4);
    tcase_add_test(tests, a_region_that_is_open_or_far_away_is_reported);
    tcase_add_test(tests, candidates_lie_at_their_geometry);
    tcase_add_test(tests, a_file_can_open_no_url_and_no_other_file);
    tcase_add_test(tests, a_sheet_reads_as_a_table_does);
    tcase_add_test(tests, npy_of_any_type_and_order);
    tcase_add_test(tests, gzipped_tables_are_whole_or_refused);
    tcase_add_loop_test(tests, gdal_finds_the_field_where_the_raster_was, 0, 3);
}
