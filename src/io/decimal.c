/* Printing is most of the cost of saving a result. Numbers of everyday size need only 128-bit
 * integers, and the rest a long double; both are several times faster than printf. */
#include "io/decimal.h"

#include <math.h>
#include <stdbool.h>
#include <stdint.h>
#include <stdlib.h>
#include <string.h>

typedef unsigned __int128 wide;

/* digits x 10^exponent */
typedef struct {
    uint64_t digits;
    int exponent;
} decimal;

static uint64_t power_of_five(int k)
{
    static const uint32_t powers[] = {1,       5,        25,        125,       625,
                                      3125,    15625,    78125,     390625,    1953125,
                                      9765625, 48828125, 244140625, 1220703125};
    return (uint64_t)powers[k / 2] * powers[k / 2] * powers[k % 2];
}

/* For x = m 2^e, the reals within half a unit of m read back as x. Scaled by 10^k = 5^k 2^k to 17
 * or 18 digits, that interval holds an integer; digits are dropped for as long as it still does.
 * Adams (2018), "Ryu", does the same with tables for the whole range. */
static decimal shortest(double x)
{
    const uint64_t hidden = UINT64_C(1) << 52;
    uint64_t bits;
    memcpy(&bits, &x, sizeof bits);
    const uint64_t m = bits % hidden + hidden;
    const int e = (int)(bits >> 52) - 1075;
    const int k = 16 - (((e + 52) * 1233) >> 12); /* 1233 / 4096 is nearly log10(2). */
    const int shift = 2 - e - k;
    const wide quarter = power_of_five(k), centre = 4 * m * quarter;
    uint64_t below = (centre - (m == hidden ? 1 : 2) * quarter) >> shift; /* Just outside. */
    uint64_t top = (centre + 2 * quarter - 1) >> shift;                   /* Just inside. */
    uint64_t twice = centre >> (shift - 1);
    int exponent = -k;
    for (; top / 10 > below / 10; exponent++) {
        below /= 10;
        top /= 10;
        twice /= 10;
    }
    const uint64_t nearest = (twice + 1) / 2;
    return (decimal){nearest <= below ? below + 1 : nearest > top ? top : nearest, exponent};
}

/* The scaling errs by under 2e-18, and 17 digits read back with 5e-18 to spare. */
static decimal seventeen_digits(double x)
{
    const int k = 16 - (int)floor(log10(x));
    decimal d = {llrintl(x * __builtin_powil(10, k)), -k};
    while (d.digits % 10 == 0)
        d = (decimal){d.digits / 10, d.exponent + 1};
    return d;
}

/* Writes n so that it ends at `end`, and returns its start. */
static char *put_digits(char *end, uint64_t n)
{
    static const char pairs[] = "00010203040506070809101112131415161718192021222324"
                                "25262728293031323334353637383940414243444546474849"
                                "50515253545556575859606162636465666768697071727374"
                                "75767778798081828384858687888990919293949596979899";
    for (; n >= 10000; n /= 10000) {
        const uint32_t four = n % 10000;
        end -= 4;
        memcpy(end, pairs + 2 * (four / 100), 2);
        memcpy(end + 2, pairs + 2 * (four % 100), 2);
    }
    for (; n > 0; n /= 10)
        *--end = (char)('0' + n % 10);
    return end;
}

char *hb_print_decimal(char *out, double x)
{
    if (isnan(x))
        return mempcpy(out, "NaN", 3);
    if (signbit(x))
        *out++ = '-';
    x = fabs(x);
    if (isinf(x))
        return mempcpy(out, "Inf", 3);
    if (x == 0)
        return mempcpy(out, "0", 1);

    const decimal d = x < 1e-10 || x >= 1e15    ? seventeen_digits(x)
                      : (double)(int64_t)x == x ? (decimal){(int64_t)x, 0}
                                                : shortest(x);
    char buffer[HB_DECIMAL_ROOM], *const end = buffer + sizeof buffer;
    const char *digits = put_digits(end, d.digits);
    const int count = end - digits, point = count + d.exponent;
    if (point <= 0 && point > -4)
        return mempcpy(mempcpy(out, "0.000", 2 - point), digits, count);
    const bool fixed = point > 0 && x < 1e15;
    const int leading = fixed ? point : 1;
    out = mempcpy(out, digits, leading);
    if (count > leading)
        out = mempcpy(mempcpy(out, ".", 1), digits + leading, count - leading);
    if (fixed)
        return out;
    const int power = abs(point - 1);
    digits = put_digits(end, power);
    return mempcpy(mempcpy(out, point > 0 ? "e+" : "e-0", 2 + (power < 10)), digits, end - digits);
}
