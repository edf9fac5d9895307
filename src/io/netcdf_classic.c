/* By the grammar in the netCDF User's Guide, "File Format Specifications". Numbers are doubles, so
 * that no product of them overflows. */
#include "io/netcdf_classic.h"

#include <glib.h>
#include <math.h>
#include <netcdf.h>
#include <stdbool.h>

typedef struct {
    const unsigned char *at, *end;
    int version;
    bool damaged;
} cursor;

static void skip(cursor *c, double bytes)
{
    const double padded = 4 * ceil(bytes / 4);
    c->damaged |= padded > (double)(c->end - c->at);
    c->at += c->damaged ? 0 : (size_t)padded;
}

/* It is 0 once there is damage, which it is to exceed `most`. */
static double number(cursor *c, int bytes, double most)
{
    double value = 0;
    skip(c, bytes);
    for (int k = bytes; k > 0 && !c->damaged; k--)
        value = 256 * value + c->at[-k];
    c->damaged |= value > most;
    return c->damaged ? 0 : value;
}

static double count(cursor *c, double most)
{
    return number(c, c->version == 5 ? 8 : 4, most);
}

static size_t list_length(cursor *c)
{
    skip(c, 4); /* Its tag. */
    return (size_t)count(c, (double)(c->end - c->at) / 8);
}

static void skip_name(cursor *c)
{
    skip(c, count(c, NC_MAX_NAME));
}

static double size_of_type(cursor *c)
{
    static const double sizes[] = {0, 1, 1, 2, 4, 4, 8, 1, 2, 4, 8, 8};
    const double size = sizes[(int)number(c, 4, NC_UINT64)];
    c->damaged |= size == 0;
    return size;
}

static void skip_attributes(cursor *c)
{
    for (size_t left = list_length(c); left > 0; left--) {
        skip_name(c);
        const double each = size_of_type(c);
        skip(c, each * count(c, INFINITY));
    }
}

/* Where the last value ends. A variable whose first dimension has length 0 has a part in each
 * record, which is padded unless it is the only one. */
static double end_of_variables(cursor *c, double records, size_t dimensions, const double *lengths)
{
    double end = 0, end_of_first_record = 0, record = 0, parts = 0, part = 0;
    for (size_t left = list_length(c); left > 0; left--) {
        double size = 1;
        bool recurs = false;
        skip_name(c);
        for (int rank = (int)count(c, NC_MAX_VAR_DIMS); rank > 0; rank--) {
            const double length = lengths[(size_t)count(c, dimensions - 1.0)];
            recurs |= length == 0;
            size *= fmax(length, 1);
        }
        skip_attributes(c);
        size *= size_of_type(c);
        count(c, INFINITY); /* The size again, or a code if that is large. */
        const double last = number(c, c->version == 1 ? 4 : 8, INFINITY) + size;
        if (recurs) {
            end_of_first_record = fmax(end_of_first_record, last);
            record += 4 * ceil(size / 4), parts++, part = size;
        } else {
            end = fmax(end, last);
        }
    }
    return records ? fmax(end, end_of_first_record + (records - 1) * (parts > 1 ? record : part))
                   : end;
}

const char *hb_netcdf_classic_fault(const char *bytes, size_t size)
{
    cursor c = {(const unsigned char *)bytes + 4, (const unsigned char *)bytes + size, bytes[3]};
    const double records = count(&c, INFINITY);
    const size_t dimensions = list_length(&c);
    g_autofree double *lengths = g_new0(double, dimensions + 1);
    for (size_t d = 0; d < dimensions; d++) {
        skip_name(&c);
        lengths[d] = count(&c, 0x1p53);
    }
    skip_attributes(&c);
    const double end = end_of_variables(&c, records, dimensions, lengths);
    return c.damaged ? "its header is damaged" : end > (double)size ? "it is cut short" : NULL;
}
