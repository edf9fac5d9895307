#include "io/matrix_file.h"
#include "support/test.h"

#define MARKET "%%MatrixMarket matrix "
#define GENERAL MARKET "coordinate real general\n"
#define WIDE "1.5 0 3/0 -2 4"

typedef struct {
    const char *text, *want;
} example;

/* clang-format off */
static const example readable[] = {
    {GENERAL "% note\n\n2 3 5\n1 1 1\n2 3 4\n\n2 2 -2\n1 3 .3D1\n1 1 0.5", WIDE},
    {"\uFEFF%%matrixmarket MATRIX Array Real General\r\n2 3\r\n1.5\r\n0\r\n0\r\n-2\r\n3\r\n4\r\n", WIDE},
    {MARKET "array unsigned-integer general\n1 2\n5\n3\n", "5 3"},
    {MARKET "coordinate integer symmetric\n2 2 2\n1 1 5\n2 1 3\n", "5 3/3 0"},
    {MARKET "coordinate real symmetric\n2 2 1\n1 2 3\n", "0 3/3 0"},
    {MARKET "coordinate real skew-symmetric\n2 2 1\n2 1 3\n", "0 -3/3 0"},
    {MARKET "coordinate pattern symmetric\n2 2 2\n2 1\n2 2\n", "0 1/1 1"},
    {MARKET "array real symmetric\n3 3\n1\n2\n3\n4\n5\n6\n", "1 2 3/2 4 5/3 5 6"},
    {MARKET "array real skew-symmetric\n3 3\n1\n2\n3\n", "0 -1 -2/1 0 -3/2 3 0"},
    {GENERAL "1 2 0\n", "0 0"},
    {"1.5,0,3\n0,-2,4\n", WIDE},
    {"Kernel,,\n,,\n1.5,0,3,\n0,-2,4,\n", WIDE},
    {"V1;V2;V3\n1,5;0;3\n0;-2;4\n", WIDE},
    {"\"\",\"V1\",\"V2\",\"V3\"\n\"1\",1.5,0,3\n\"2\",0,-2,4\n", WIDE},
    {"\"V1\" \"V2\" \"V3\"\n\"1\" 1.5 0 3\n\"2\" 0 -2 4\n", WIDE},
    {"ray,a,b,c\nr1,1.5,0,3\nr2,0,-2,4\n", WIDE},
    {",0,1,2\n0,1.5,0,3\n1,0,-2,4\n", WIDE},
    {",0.1,0.2,0.3\n10,1.5,0,3\n20,0,-2,4\n", WIDE},
    {"0,1,2\n1.5,0.0,3.0\n0.0,-2.0,4.0\n", WIDE},
    {"0,1,2\n1,0,1\n", "0 1 2/1 0 1"},
};

static const example refused[] = {
    {MARKET "coordinate complex general\n1 1 1\n1 1 1 0\n", ":1: \"complex\""},
    {MARKET "array pattern general\n1 1\n1\n", ":1: \"pattern\""},
    {MARKET "coordinate real\n1 1 1\n1 1 1\n", ":1: a Matrix Market banner has 5 words"},
    {GENERAL, "the numbers of rows, columns and entries"},
    {GENERAL "100000000 100000000 1\n1 1 1\n", ":2: \"100000000\" is not a number of rows"},
    {GENERAL "9 9 1000000000\n1 1 1\n", ":2: the file is too short"},
    {MARKET "array real general\n1000000 1000000\n1\n", ":2: the file is too short"},
    {GENERAL "2 2 2\n1 1 1\n", ":3: the file ends after 1 of the 2"},
    {GENERAL "2 2 1\n1 1 1\n2 2 1\n", ":4: this line comes after"},
    {GENERAL "2 2 1\n0 1 1\n", ":3: \"0\" is not a row, a whole number from 1 to 2"},
    {GENERAL "2 2 1\n1 3 1\n", ":3: \"3\" is not a column"},
    {GENERAL "2 2 1\n1.5 1 1\n", ":3: \"1.5\" is not a row"},
    {GENERAL "2 2 1\n1 1 1,5\n", ":3: \"1,5\" is not a finite number"},
    {GENERAL "2 2 1\n1 1 1e999\n", ":3: \"1e999\""},
    {GENERAL "2 2 1\n1 1 1 0\n", ":3: this line should give a row, a column and a value"},
    {MARKET "coordinate real symmetric\n2 3 0\n", ":2: a matrix with a symmetry is square"},
    {MARKET "coordinate real symmetric\n2 2 2\n2 1 1\n1 2 1\n", ":4: entry (1, 2)"},
    {MARKET "coordinate real skew-symmetric\n2 2 1\n1 1 1\n", ":3: a skew-symmetric"},
    {"1,2,3\n4,NA,6\n", ":2: \"NA\" in column 2 is a missing entry"},
    {",2,-3\n4,5,6\n7,8,9\n", ":1: \"\" in column 1 is a missing entry"},
    {"1,2,3\nfour,5,6\n7,8,9\n", ":2: \"four\""},
};
/* clang-format on */

static hb_status read_text(const char *name, const char *text, hb_matrix **matrix, hb_error *err)
{
    return hb_matrix_read(scratch_file(name, text), HB_DECIMAL_AUTO, matrix, err);
}

START_TEST(matrices_read_as_meant)
{
    hb_error err;
    g_autoptr(hb_matrix) a = NULL;
    assert_ok(read_text("a.txt", readable[_i].text, &a, &err));
    g_autoptr(hb_matrix) dense = hb_matrix_to_dense(a);
    g_autoptr(GString) got = g_string_new(NULL);
    for (size_t k = 0; k < a->rows * a->columns; k++)
        g_string_append_printf(got, "%c%g", k % a->columns ? ' ' : '/', dense->value[k]);
    ck_assert_str_eq(got->str + 1, readable[_i].want);
}
END_TEST

START_TEST(faults_in_a_matrix_are_named)
{
    hb_error err;
    hb_matrix *a = NULL;
    ck_assert_int_eq(read_text("a.txt", refused[_i].text, &a, &err), HB_BAD_INPUT);
    ck_assert_ptr_null(a);
    g_autofree char *message = g_strjoin(": ", err.where, err.cause, NULL);
    assert_contains(message, refused[_i].want);
}
END_TEST

START_TEST(triplets_without_a_banner_are_not_a_table)
{
    hb_error err;
    hb_matrix *a = NULL;
    ck_assert_int_eq(read_text("a.mtx", "2 2 1\n1 1 5\n", &a, &err), HB_BAD_INPUT);
    assert_contains(err.cause, "lacks the Matrix Market banner");
}
END_TEST

START_TEST(storage_follows_the_share_of_zeros)
{
    hb_error err;
    g_autoptr(hb_matrix) sparse = NULL, dense = NULL;
    assert_ok(read_text("a.csv", "0,0,0,0\n0,0,7,0\n0,0,0,0\n", &sparse, &err));
    ck_assert_uint_eq(hb_matrix_stored(sparse), 1);
    assert_ok(read_text("a.mtx", GENERAL "2 2 1\n1 1 7\n", &dense, &err));
    ck_assert_ptr_null(dense->start);
}
END_TEST

void add_tests(TCase *tests)
{
    tcase_add_loop_test(tests, matrices_read_as_meant, 0, G_N_ELEMENTS(readable));
    tcase_add_loop_test(tests, faults_in_a_matrix_are_named, 0, G_N_ELEMENTS(refused));
    tcase_add_test(tests, triplets_without_a_banner_are_not_a_table);
    tcase_add_test(tests, storage_follows_the_share_of_zeros);
}
