/* NumPy's .npy: a signature, a version, the header's length, the header as a Python dict, and the
 * values. */
#include <math.h>
#include <stdint.h>
#include <string.h>

#include "io/source.h"

typedef struct {
    char kind; /* b, i, u or f. */
    size_t width;
    bool big_endian, by_columns;
    double rows, columns;
} layout;

/* A new string: the pattern's group in the header, or NULL. */
static char *entry(const char *header, const char *pattern)
{
    g_autoptr(GRegex) regex = g_regex_new(pattern, G_REGEX_RAW, 0, NULL);
    g_autoptr(GMatchInfo) match = NULL;
    return g_regex_match(regex, header, 0, &match) ? g_match_info_fetch(match, 1) : NULL;
}

static hb_status read_header(const hb_source *source, const char *header, layout *a, hb_error *err)
{
    g_autofree char *type = entry(header, "'descr': *'([<>|](b1|[iu][1248]|f[248]))'"),
                    *order = entry(header, "'fortran_order': *(True|False)"),
                    *shape = entry(header, "'shape': *\\(([\\dL, ]{0,200})\\)");
    if (!order || !shape)
        return hb_source_damaged(source, "its header gives no order or no shape", err);
    if (!type) {
        hb_reject(err, source->place, "this array does not hold plain real numbers");
        return hb_hint(err, "save it after .astype(float); save named columns as CSV");
    }
    *a = (layout){type[1], type[2] - '0', type[0] == '>', order[0] == 'T', 1, 1};
    size_t axes = 0;
    for (char *c = shape; *(c += strcspn(c, G_CSET_DIGITS)); axes++)
        *(axes ? &a->columns : &a->rows) = g_ascii_strtod(c, &c);
    if (axes == 1 || axes == 2)
        return HB_OK;
    hb_reject(err, source->place, "this array has %zu axes, and may have one or two", axes);
    return hb_hint(err, "save a volume with .ravel(), x varying fastest, and give domain.points");
}

static uint64_t bits_at(const char *bytes, size_t width, bool big_endian)
{
    uint64_t bits = 0;
    for (size_t k = 0; k < width; k++)
        bits = bits << 8 | (unsigned char)bytes[big_endian ? k : width - 1 - k];
    return bits;
}

static double half_precision(uint64_t bits)
{
    const int exponent = bits >> 10 & 31, fraction = bits & 1023;
    const double size = exponent == 31  ? (fraction ? NAN : INFINITY)
                        : exponent == 0 ? ldexp(fraction, -24)
                                        : ldexp(1024 + fraction, exponent - 25);
    return bits >> 15 ? -size : size;
}

static double value_of(const layout *a, uint64_t bits)
{
    const uint64_t sign = UINT64_C(1) << (8 * a->width - 1);
    if (a->kind != 'f')
        return a->kind == 'i' ? (double)(int64_t)((bits ^ sign) - sign) : (double)bits;
    const union {
        uint64_t bits;
        double value;
    } wide = {bits};
    const union {
        uint32_t bits;
        float value;
    } narrow = {(uint32_t)bits};
    return a->width == 8 ? wide.value : a->width == 4 ? narrow.value : half_precision(bits);
}

hb_status hb_npy_read(const hb_source *source, hb_dataset *dataset, hb_error *err)
{
    if (source->size < 12)
        return hb_source_damaged(source, "it is cut short", err);
    const size_t start = source->bytes[6] == 1 ? 10 : 12;
    const size_t end = start + bits_at(source->bytes + 8, start - 8, false);
    if (end > source->size)
        return hb_source_damaged(source, "it is cut short", err);
    g_autofree char *header = g_strndup(source->bytes + start, end - start);
    layout a = {.width = 1};
    HB_TRY(read_header(source, header, &a, err));
    HB_TRY(hb_source_afford(source, a.rows, a.columns, err));
    const size_t rows = a.rows, columns = a.columns, needed = end + rows * columns * a.width;
    if (source->size != needed)
        return hb_source_damaged(
            source, source->size < needed ? "it is cut short" : "more follows its array", err);
    double *value = (dataset->content.array = hb_matrix_dense(rows, columns))->value;
    for (size_t i = 0; i < rows; i++) {
        for (size_t j = 0; j < columns; j++) {
            const size_t k = a.by_columns ? j * rows + i : i * columns + j;
            *value++ =
                value_of(&a, bits_at(source->bytes + end + k * a.width, a.width, a.big_endian));
        }
    }
    return HB_OK;
}
