#include <unistd.h>

#include "io/table.h"
#include "support/test.h"

/* Writes "name=1,2 name=3,4" for the columns of a file; one called "note" is not asked for. */
static hb_status describe(const char *path, hb_decimal decimal, GString *out, hb_error *err)
{
    g_autoptr(hb_table) table = NULL;
    HB_TRY(hb_table_read(path, decimal, &table, err));
    g_autofree double *values = g_new(double, hb_table_rows(table));
    for (size_t j = 0; j < hb_table_columns(table); j++) {
        const char *name = hb_table_names(table)[j];
        if (strcmp(name, "note") == 0)
            continue;
        HB_TRY(hb_table_numbers(table, j, values, err));
        g_string_append_printf(out, "%s%s", out->len ? " " : "", name);
        for (size_t i = 0; i < hb_table_rows(table); i++)
            g_string_append_printf(out, "%c%.17g", i ? ',' : '=', values[i]);
    }
    return HB_OK;
}

static void assert_reads(const char *path, hb_decimal decimal, const char *want)
{
    hb_error err;
    g_autoptr(GString) got = g_string_new(NULL);
    assert_ok(describe(path, decimal, got, &err));
    ck_assert_str_eq(got->str, want);
}

static void assert_refused(const char *path, hb_decimal decimal, const char *part)
{
    hb_error err;
    g_autoptr(GString) got = g_string_new(NULL);
    ck_assert_msg(describe(path, decimal, got, &err) == HB_BAD_INPUT, "read as %s", got->str);
    g_autofree char *message = g_strdup_printf("%s: %s; %s", err.where, err.cause, err.hint);
    assert_contains(message, part);
}

#define XY "x=1.5,3 y=-2,4.25"
#define NAMELESS "column1=1.5,3 column2=-2,4.25"

typedef struct {
    const char *text, *want;
    hb_decimal decimal;
} example;

/* clang-format off */
static const example readable[] = {
    {"x,y\n1.5,-2\n3,4.25", .want = XY},
    {"\uFEFF\"x\",\"y\"\r\n\"1.5\",\"-2\"\r\n\" 3 \",\"4.25\"\r\n", .want = XY},
    {"x,y\r1.5,-2\r3,4.25\r", .want = XY},
    {"x;y\n1,5;-2\n3;4,25\n", .want = XY},
    {"sep=;\nx;y\n1.5;-2\n3;4.25\n", .want = XY},
    {"x|y\n1.5|-2\n3|4.25\n", .want = XY},
    {"x y\n1,5 -2\n3 4,25\n", .want = XY},
    {"  x   y\n  1.5\t -2  # first\n\n  3 4.25 \n", .want = XY},
    {"x,y\n\"1,5\",-2\n3,\"4,25\"\n", .want = XY},
    {"x, y\n1, 2\n3, 4\n", .want = "x=1,3 y=2,4"},
    {"x,y,\n1.5,-2,\n3,4.25\n,,\n,,\n\n", .want = XY},
    {"x,y\n1.5,-2,\n3,4.25,\n", .want = XY},
    {"x,y\n15D-1,\u22122\n+3.,4.25e0\n", .want = XY},
    {"Survey of 2020,\n,\n# by hand\nx,y\nm,1/s\n,\n1.5,-2\n% later\n3,4.25\n", .want = XY},
    {"2020 survey; north, south and east\nStation,12\n\nx,y\n1.5,-2\n3,4.25\n", .want = XY},
    {"Two words\n\nx y\n1.5 -2\n3 4.25\n", .want = XY},
    {"Survey 2020\nx\ty\n1\t\n2\t3\n4\t5\n6\t7\n", .want = "x=1,2,4,6 y=nan,3,5,7"},
    {"# x y\n1.5 -2\n3 4.25\n", .want = XY},
    {"x,note,y\n1.5,\"a \"\"b\"\",\n1,2,3\",-2\n3,5\" pipe; \xE9,4.25\n", .want = XY},
    {"note\tx\ty\nplot 1 2\t1.5\t-2\nplot 3 4\t3\t4.25\n", .want = XY},
    {"note,y\nplot 1 2 a,5\nplot 3 4 b,6\n", .want = "y=5,6"},
    {"note,y\nA,\nB,NA\nC,2\n", .want = "y=nan,nan,2"},
    {"x,y,2020\n1,2,3\n", .want = "x=1 y=2 2020=3"},
    {"x,\xE9\n1,2\n", .want = "x=1 \uFFFD=2"},
    {"x,y\n1.500+100,-0.125-101\n", .want = "x=1.4999999999999999e+100 y=-1.2500000000000001e-102"},
    /* Labels that look like comments or quotes. */
    {"note,y\n#1,1\nS2,2\n%3,3\n# S4,4\n#see above\n#A5,5\n", .want = "y=1,2,3,5"},
    {"note x y\n#1 1.5 -2\n#2 3 4.25\n", .want = XY},
    {"note x y\nA 1.5 -2\n#moved in 2020\nB 3 4.25\n", .want = XY},
    {"# note,x,y\n#1,1.5,-2\nS2,3,4.25\n", .want = XY},
    {"x,y\n1.5,-2\n#2,7\n3,4.25\n", .want = XY},
    {"note,y\nA,1\n\",2\nB,3\n\",4\n\",5\n", .want = "y=1,2,3,4,5"},
    {"y\tnote\n1\tA\n2\t\"\n3\t\"\n4\t\"B\"\n", .want = "y=1,2,3,4"},
    {"note y\nA 1\n\" 2\n\" 3\n", .want = "y=1,2,3"},
    /* R and pandas. */
    {"      x     y\nid\n0   1.5 -2.00\n7   3.0  4.25\n", .want = "column1=0,7 " XY},
    {"     x     y\n0  1.5 -2.00\n7  3.0  4.25\n", .want = "column1=0,7 " XY},
    {"\"\",\"x\",\"y\"\n\"1\",1.5,-2\n\"7\",3,4.25\n", .want = "column1=1,7 " XY},
    {"\"x\" \"y\"\n\"1\" 1,5 -2\n\"7\" 3 4,25\n", .want = "column1=1,7 " XY},
    {"x\ty\n1\t1.5\t-2\n2\t3\t4.25\n", .want = "column1=1,2 " XY},
    {",0\n0,1.5\n1,3\n", .want = "column1=0,1 0=1.5,3"},
    {"y\n\"\"\n1\n\"\"\n", .want = "y=nan,1,nan"},
    /* No header. */
    {"1.5,-2\n3,4.25\n", .want = NAMELESS},
    {"My data\n1.5,-2\n3,4.25\n", .want = NAMELESS},
    {"My data,\n,\n1.5,-2\n3,4.25\n", .want = NAMELESS},
    {"0,1\n0.5,0.25\n", .want = "column1=0,0.5 column2=1,0.25"},
    {"NA\n#N/A\nnan\n1\n", .want = "column1=nan,nan,nan,1"},
    /* One column. */
    {"y\n\n1\n\n2\n\n\n", .want = "y=nan,1,nan,2"},
    {"y\r\r\n1\r\r\n2\r\r\n", .want = "y=1,2"},
    {"My data\ny\n[mm]\n1\n2\n", .want = "y=1,2"},
    {"y\n1,5\n\n2\n3,25\n", .want = "y=1.5,nan,2,3.25"},
    {"1,5\n3,25\n", "column1=1.5,3.25", HB_DECIMAL_COMMA},
    {"1,5\n3,25\n", "column1=1,3 column2=5,25", HB_DECIMAL_POINT},
    {"x,y\n1,5\n3,25\n", .want = "x=1,3 y=5,25"},
    /* Thousands. */
    {"x;y\n1,125;0,5\n", .want = "x=1.125 y=0.5"},
    {"x;y\n1.234,5;2\n", .want = "x=1234.5 y=2"},
    {"x;y\n1 234,500;2\n", .want = "x=1234.5 y=2"},
    {"x;y\n1\u202F234,500;2\n", .want = "x=1234.5 y=2"},
    {"x,y\n1 234.5,2 000\n", .want = "x=1234.5 y=2000"},
    {"x\ty\n1 234 567\t2 000 000\n", .want = "x=1234567 y=2000000"},
    {"y\n1 234.5\n-2 000\n", .want = "y=1234.5,-2000"},
    {"y\n12,5\n1 234,5\n2 000 000\n", .want = "y=12.5,1234.5,2000000"},
    {"x y\n1 234\n2 000\n", .want = "x=1,2 y=234,0"},
    {"1 234\n2 34\n", .want = "column1=1,2 column2=234,34"},
    {"note,y\n14 Mar 2020,1200\n25 Jun 2020,1750\n", .want = "y=1200,1750"},
    {"x\ty\n1.125\t2\n", .want = "x=1.125 y=2"},
    {"x;y\n1,125;2\n", "x=1125 y=2", HB_DECIMAL_POINT},
    {"x;y\n1,125;2\n", "x=1.125 y=2", HB_DECIMAL_COMMA},
};

static const example refused[] = {
    {"", .want = "is empty"},
    {"# nothing\n\n", .want = "is empty"},
    {"x,y\n", .want = ":1: no row of numbers"},
    {"x,y\n1,2\n3\n4,5\n", .want = ":3: this row, which starts with \"3\", has 1 field, but line 1 has 2"},
    {"x,y\n1,2\n3,4,5\n6,7\n", .want = ":3: this row"},
    {"1,2 3\n4,5,6\n7,8,9\n", .want = ":1: this row"},
    {"x,y\n1,5,2,5\n3,5,4,5\n", .want = ":1: this header has 2 names, but line 2 has 4"},
    {"y\n1,234.5\n7,345.5\n", .want = ":1: this header has 1 name"},
    {"x,note\n1,a\n2,\"b\n3,c\n", .want = ":3: a quote"},
    {"x,note\n1,a\n2,\"b\n3,\"c\"\n", .want = ":3: a quote"},
    {"\"x,y\n1,2\n", .want = ":1: a quote"},
    {"note,y\n\"a\nb\",1\nc,high\nd,2\n", .want = ":4: \"high\" in column \"y\" is not a number"},
    {"x,y\n1,-Inf\n", .want = ":2: \"-Inf\" in column \"y\" is not finite"},
    {"x,y\n1,1e999\n", .want = "is not finite"},
    {"y\n1\n#DIV/0!\n2\n", .want = ":3: \"#DIV/0!\""},
    {"note,y\na,1\nb,2\nTotal:,3\n", .want = ":4: \"Total:\""},
    {"0,1,2\n0.5,1.5,2.0\n", .want = ":1: this row, 0, 1"},
    {"0,1\n0.5,1.5\n0.5,1.5\n0.5,1.5\n0.5,1.5\n0.5,1.0\n", .want = ":1: this row, 0, 1"},
    {"note,y\nA,1\n\"B,2\nC,3\n5\",4\nD,5\n", .want = ":3: a quote (\") on this line makes one field"},
    {"x,y\n1,1.5-200\n2,3\n", .want = "is not a number"},
    /* A faulty datum near the top is no title. */
    {"1.5\nabc\n2\n3\n", .want = ":2: \"abc\" in column 1"},
    {"y\nabc\n2\n3\n", .want = ":2: \"abc\""},
    {"1.5x\n2\n3\n", .want = ":1: \"1.5x\""},
    {"\u20131.5\n2\n3\n", .want = ":1: \"\u20131.5\""},
    {"about 1.5\n2\n3\n", .want = ":1: \"about 1.5\""},
    {"1,abc\n2.5,3\n4,5\n", .want = ":1: \"abc\""},
    {"abc,1\n2.5,3\n4,5\n", .want = ":1: \"abc\""},
    {"1,2.5\nab,cd\n4,5\n6,7\n", .want = ":2: \"ab\""},
    /* Ambiguity. */
    {"\n1\n2\n", .want = ":1: this empty line"},
    {"air temperature\n\n1\n2\n", .want = ":2: this empty line"},
    {"1,5\n3,25\n", .want = ":1: \"1,5\" may be two columns"},
    {"1,5\n1.234,5\n", .want = "may be two columns"},
    {"1 234\n2 000\n", .want = ":1: \"1 234\" may be several columns"},
    {"1 234,5\n2 000\n", "may be several columns", HB_DECIMAL_COMMA},
    {"x,y\n3 Jan 2020,1\n", .want = "data.dates"},
    {"My data\n\"\"\n1\n", .want = ":2: this empty line"},
    {"x;y\n1;2\n1,234;2\n", .want = ":3: \"1,234\" in column \"x\" may mean 1234 or 1.234; set data.decimal"},
    {"x;y\n1.234;2\n", .want = "may mean 1.234 or 1234"},
    {"x,y\n0.5,\"1,234\"\n", .want = "may mean"},
    {"x;y\n1,5;2.5\n", .want = "\"2.5\" in column \"y\" needs a decimal point"},
    {"x;y\n1,5;2\n", "data.decimal asks for a decimal point", HB_DECIMAL_POINT},
};
/* clang-format on */

START_TEST(tables_read_as_meant)
{
    assert_reads(scratch_file("t.csv", readable[_i].text), readable[_i].decimal, readable[_i].want);
}
END_TEST

START_TEST(faults_are_named)
{
    assert_refused(scratch_file("t.csv", refused[_i].text), refused[_i].decimal, refused[_i].want);
}
END_TEST

START_TEST(what_is_not_text_is_refused)
{
    const char utf16[] = "\xFF\xFEy\0\n\0001\0";
    const char *path = scratch_path("t.csv");
    assert_refused(path, HB_DECIMAL_AUTO, "No such file");
    assert_refused(scratch_path("."), HB_DECIMAL_AUTO, "Is a directory");
    ck_assert(g_file_set_contents(path, utf16, sizeof utf16 - 1, NULL));
    assert_refused(path, HB_DECIMAL_AUTO, "it is UTF-16");
    ck_assert(g_file_set_contents(path, "II*\0\b", 5, NULL));
    assert_refused(path, HB_DECIMAL_AUTO, "it holds zero bytes");
    ck_assert_int_eq(truncate(path, 5000000000), 0);
    assert_refused(path, HB_DECIMAL_AUTO, "larger than the limit");
}
END_TEST

START_TEST(lines_that_may_be_meant_otherwise_are_counted)
{
    hb_error err;
    g_autoptr(hb_table) table = NULL;
    const char *text = "id,y\n,mm\nA,1\n#2,2\n# 3,3\n# by hand\n# 4,4\nB,5\n";
    assert_ok(hb_table_read(scratch_file("t.csv", text), HB_DECIMAL_AUTO, &table, &err));
    g_autoptr(GPtrArray) notes = g_ptr_array_new_with_free_func(g_free);
    hb_table_remark(table, notes);
    ck_assert_uint_eq(notes->len, 3);
    assert_contains((char *)notes->pdata[0], "a title or units: 1, the first on line 2");
    assert_contains((char *)notes->pdata[1], "as comments: 2, the first on line 5");
    assert_contains((char *)notes->pdata[2], "# or %: 1, the first on line 4");
}
END_TEST

START_TEST(a_pipe_reads_like_a_file)
{
    int ends[2];
    ck_assert_int_eq(pipe(ends), 0);
    ck_assert_int_gt(write(ends[1], readable[0].text, strlen(readable[0].text)), 0);
    close(ends[1]);
    g_autofree char *path = g_strdup_printf("/dev/fd/%d", ends[0]);
    assert_reads(path, HB_DECIMAL_AUTO, XY);
}
END_TEST

START_TEST(columns_are_found_by_name)
{
    hb_error err;
    size_t column;
    const hb_place asked_at = {"case.cfg", 7};
    g_autoptr(hb_table) table = NULL;
    const char *path = scratch_file("t.csv", "t,T,H\u00D6HE,a,a\n\n1,2,3,4,5\n");
    assert_ok(hb_table_read(path, HB_DECIMAL_AUTO, &table, &err));
    ck_assert(hb_table_has_header(table));
    ck_assert_int_eq(hb_table_place(table, 0).line, 3);
    assert_ok(hb_table_find(table, "T", asked_at, &column, &err));
    ck_assert_uint_eq(column, 1);
    assert_ok(hb_table_find(table, "h\u00F6he", asked_at, &column, &err));
    ck_assert_uint_eq(column, 2);
    ck_assert_int_eq(hb_table_find(table, "a", asked_at, &column, &err), HB_BAD_INPUT);
    assert_contains(err.cause, "more than one column");
    ck_assert_int_eq(hb_table_find(table, "rain", asked_at, &column, &err), HB_BAD_INPUT);
    assert_contains(err.cause, "no column called \"rain\"; its columns are \"t\", \"T\"");
    ck_assert_str_eq(err.where, "case.cfg:7");
}
END_TEST

START_TEST(a_title_as_wide_as_the_header_hides_no_name)
{
    hb_error err;
    size_t column;
    g_autoptr(hb_table) table = NULL;
    const char *path = scratch_file("t.csv", "Rain, north, by hand\nx,y,rain\nm,m,1\n1.5,2,3\n");
    assert_ok(hb_table_read(path, HB_DECIMAL_AUTO, &table, &err));
    assert_ok(hb_table_find(table, "y", HB_NOWHERE, &column, &err));
    ck_assert_uint_eq(column, 1);
    assert_ok(hb_table_find(table, "rain", HB_NOWHERE, &column, &err));
    ck_assert_uint_eq(column, 2);
    ck_assert_int_eq(hb_table_find(table, "m", HB_NOWHERE, &column, &err), HB_BAD_INPUT);
    ck_assert_int_eq(hb_table_find(table, "1", HB_NOWHERE, &column, &err), HB_BAD_INPUT);
}
END_TEST

static const struct {
    const char *text, *format;
    double year; /* 0 if refused. */
} dates[] = {
    {"2020-03-01", NULL, 2020 + 60.0 / 366},
    {"2021/3/1", NULL, 2021 + 59.0 / 365},
    {"1958-02", NULL, 1958 + 31.0 / 365},
    {"2021-01-02 06:00", NULL, 2021 + 1.25 / 365},
    {"2021-01-01T00:00:43.2Z", NULL, 2021 + 0.0005 / 365},
    {"2021-01-01T00:00:00+06:00", NULL, 2021 - 0.25 / 366},
    {"19580329", "%Y%m%d", 1958 + 87.0 / 365},
    {"29 Mar 1958", "%d %b %Y", 1958 + 87.0 / 365},
    {"2020 366", "%Y %j", 2020 + 365.0 / 366},
    {"2021 366", "%Y %j", 0},
    {"2021-02-29", NULL, 0},
    {"2021-13-01", NULL, 0},
    {"2021-01-01 25:00", NULL, 0},
    {"2021-01-01x", NULL, 0},
    {"01/02/2021", NULL, 0},
    {"01/02/21", "%d/%m/%Y", 0},
};

START_TEST(dates_become_decimal_years)
{
    hb_error err;
    double years[2];
    g_autoptr(hb_table) table = NULL;
    g_autofree char *text = g_strdup_printf("day,y\nNA,1\n%s,2\n", dates[_i].text);
    assert_ok(hb_table_read(scratch_file("t.csv", text), HB_DECIMAL_AUTO, &table, &err));
    ck_assert(!hb_table_holds_dates(table, 1));
    if (dates[_i].year == 0) {
        ck_assert_int_eq(hb_table_dates(table, 0, dates[_i].format, years, &err), HB_BAD_INPUT);
        assert_contains(err.where, ":3");
        assert_contains(err.cause, dates[_i].text);
        return;
    }
    ck_assert_int_eq(hb_table_holds_dates(table, 0), !dates[_i].format);
    assert_ok(hb_table_dates(table, 0, dates[_i].format, years, &err));
    ck_assert_double_nan(years[0]);
    assert_relative(years[1], dates[_i].year, 1e-15); /* A few roundings. */
}
END_TEST

/* Tables longer than the part that the layout is judged from, saved in a random style. */
START_TEST(every_style_gives_the_same_numbers)
{
    g_autoptr(GRand) random = g_rand_new_with_seed(_i);
    const char *delimiter = (const char *[]){";", "\t", "  ", ",", ", "}[_i % 5];
    const char *end = (const char *[]){"\n", "\r\n", "\r"}[_i % 3];
    const char *quote = g_rand_boolean(random) ? "\"" : "";
    const bool header = g_rand_boolean(random);
    const bool comma = *delimiter != ',' && g_rand_boolean(random);
    const int rows = g_rand_int_range(random, 1, 1500), columns = g_rand_int_range(random, 1, 5);
    g_autoptr(GString) text = g_string_new(g_rand_boolean(random) ? "# 2020, 1; 2\n" : "");
    char *wanted[5] = {NULL};
    for (int i = -header; i < rows; i++) {
        for (int j = 0; j < columns; j++) {
            const bool missing = i > 0 && g_rand_int_range(random, 0, 10) == 0;
            const double value = missing ? NAN : g_rand_double_range(random, -1e3, 1e3);
            g_autofree char *field =
                i < 0 ? g_strdup_printf("column%d", j + 1) : g_strdup_printf("%.17g", value);
            if (i >= 0) {
                g_autofree char *before = wanted[j];
                wanted[j] = before ? g_strjoin(",", before, field, NULL)
                                   : g_strdup_printf("column%d=%s", j + 1, field);
            }
            g_strdelimit(field, ".", comma ? ',' : '.');
            g_string_append_printf(text, "%s%s%s%s", quote, field, quote,
                                   j + 1 < columns ? delimiter : end);
        }
    }
    g_autofree char *want = g_strjoinv(" ", wanted);
    for (int j = 0; j < columns; j++)
        g_free(wanted[j]);
    const bool ambiguous = comma && columns == 1 && !header;
    hb_error err;
    g_autoptr(GString) got = g_string_new(NULL);
    assert_ok(describe(scratch_file("t.csv", text->str),
                       ambiguous ? HB_DECIMAL_COMMA : HB_DECIMAL_AUTO, got, &err));
    ck_assert(strcmp(got->str, want) == 0);
}
END_TEST

START_TEST(damaged_files_are_read_or_refused)
{
    g_autoptr(GRand) random = g_rand_new_with_seed(3);
    const char noise[] = ",;\t \n\r\"#%.-e1x\xE2";
    for (size_t i = 0; i < 40 * G_N_ELEMENTS(readable); i++) {
        g_autofree char *text = g_strdup(readable[i % G_N_ELEMENTS(readable)].text);
        for (int k = g_rand_int_range(random, 1, 6); k > 0 && *text; k--)
            text[g_rand_int_range(random, 0, strlen(text))] =
                noise[g_rand_int_range(random, 0, sizeof noise)];
        hb_error err = {0};
        g_autoptr(GString) got = g_string_new(NULL);
        if (describe(scratch_file("t.csv", text), i % 3, got, &err) == HB_OK)
            assert_contains(got->str, "=");
        else
            ck_assert(*err.where && *err.cause && g_utf8_validate(err.cause, -1, NULL));
    }
}
END_TEST

void add_tests(TCase *tests)
{
    tcase_add_loop_test(tests, tables_read_as_meant, 0, G_N_ELEMENTS(readable));
    tcase_add_loop_test(tests, faults_are_named, 0, G_N_ELEMENTS(refused));
    tcase_add_test(tests, what_is_not_text_is_refused);
    tcase_add_test(tests, lines_that_may_be_meant_otherwise_are_counted);
    tcase_add_test(tests, a_pipe_reads_like_a_file);
    tcase_add_test(tests, columns_are_found_by_name);
    tcase_add_test(tests, a_title_as_wide_as_the_header_hides_no_name);
    tcase_add_loop_test(tests, dates_become_decimal_years, 0, G_N_ELEMENTS(dates));
    tcase_add_loop_test(tests, every_style_gives_the_same_numbers, 0, 30);
    tcase_add_test(tests, damaged_files_are_read_or_refused);
}
