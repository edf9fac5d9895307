#include "plot/axis.h"

#include <math.h>
#include <string.h>

#include "plot/labels.h"

static const double LARGEST = 1e280;

hb_axis hb_axis_over(const char *label, size_t count, const double *values)
{
    hb_axis axis = {.label = label, .lower = INFINITY, .upper = -INFINITY};
    hb_axis_cover(&axis, count, values);
    return axis;
}

void hb_axis_cover(hb_axis *axis, size_t count, const double *values)
{
    const double least = axis->log ? 0 : -INFINITY;
    double lower = axis->lower, upper = axis->upper;
    for (size_t i = 0; values && i < count; i++)
        if (values[i] > least && values[i] < INFINITY) {
            lower = MIN(lower, values[i]);
            upper = MAX(upper, values[i]);
        }
    axis->lower = lower;
    axis->upper = upper;
}

/* Keeps an axis clear of overflow and underflow. */
static hb_axis bounded(hb_axis axis)
{
    const double least = axis.log ? 1 / LARGEST : -LARGEST;
    axis.lower = CLAMP(axis.lower, least, LARGEST);
    axis.upper = CLAMP(axis.upper, least, LARGEST);
    return axis;
}

hb_axis hb_axis_padded(hb_axis axis, double share)
{
    if (axis.lower > axis.upper)
        axis.lower = axis.upper = axis.log ? 1 : 0;
    axis = bounded(axis);
    const double size = fmax(fabs(axis.lower), fabs(axis.upper));
    /* Anything shorter is rounding error. */
    if (axis.upper - axis.lower <= 1e-13 * size || size < 1 / LARGEST) {
        const double half = size < 1 / LARGEST || (axis.whole && !axis.log) ? 1 : size / 10;
        axis.lower -= half;
        axis.upper += half;
    } else if (share > 0) {
        const double lower = hb_axis_value(&axis, -share);
        axis.upper = hb_axis_value(&axis, 1 + share);
        axis.lower = lower;
    }
    return axis;
}

double hb_axis_position(const hb_axis *axis, double value)
{
    if (axis->log)
        return (log(value) - log(axis->lower)) / (log(axis->upper) - log(axis->lower));
    return (value - axis->lower) / (axis->upper - axis->lower);
}

double hb_axis_value(const hb_axis *axis, double position)
{
    if (axis->log)
        return exp(log(axis->lower) + position * (log(axis->upper) - log(axis->lower)));
    return axis->lower + position * (axis->upper - axis->lower);
}

/* ..., 0.5, 1, 2, 5, 10, ..., with 1 at rung 0. */
static double ladder(int rung)
{
    const int decade = (int)floor(rung / 3.0);
    return (const double[]){1, 2, 5}[rung - 3 * decade] * pow(10, decade);
}

static int decade_of(double value)
{
    return (int)floor(log10(value) + 1e-9);
}

/* Ticks at the multiples of a step. Their count may pass HB_MOST_TICKS; the rest are not kept. */
static hb_ticks linear_ticks(const hb_axis *axis, double step)
{
    const double first = ceil(axis->lower / step - 1e-6), last = floor(axis->upper / step + 1e-6);
    hb_ticks ticks = {.count = (int)(last - first) + 1};
    const double size = fmax(fmax(fabs(first), fabs(last)), 1) * step;
    const int digits = decade_of(size) - decade_of(step) + 1;
    const bool shifted = digits > (step >= 1 && size < 1e7 ? 7 : 5);
    const double origin = shifted ? first : 0;
    const int top = decade_of(shifted ? fmax(last - first, 1) * step : size);
    const bool scaled = top >= 7 || top < -3 || (top >= 5 && digits <= 2) || step < 0.9e-4;
    const int exponent = scaled && top != 0 ? top : 0;

    g_autofree char *power = hb_label_power(exponent);
    if (shifted)
        g_snprintf(ticks.scale, sizeof ticks.scale, " %s %.15g", origin > 0 ? "−" : "+",
                   fabs(origin) * step);
    if (exponent)
        g_snprintf(ticks.scale + strlen(ticks.scale), 32, " (×%s)", power);
    for (int i = 0; i < MIN(ticks.count, HB_MOST_TICKS); i++) {
        const double shown = (first - origin + i) * step / pow(10, exponent);
        ticks.value[i] = CLAMP((first + i) * step, axis->lower, axis->upper);
        g_snprintf(ticks.text[i], sizeof ticks.text[i], "%s%.*f", shown < 0 ? "−" : "",
                   MAX(exponent - decade_of(step), 0), fabs(shown));
    }
    return ticks;
}

/* Ticks at every stride-th rung of the ladder. */
static hb_ticks log_ticks(const hb_axis *axis, int stride)
{
    hb_ticks ticks = {0};
    const bool plain = axis->lower > 5e-4 && axis->upper < 1e5;
    for (int rung = 3 * decade_of(axis->lower); ladder(rung) <= axis->upper; rung++) {
        const double value = ladder(rung);
        if (rung % stride != 0 || value < axis->lower || ticks.count++ >= HB_MOST_TICKS)
            continue;
        char *text = ticks.text[ticks.count - 1];
        ticks.value[ticks.count - 1] = value;
        g_autofree char *power = hb_label_power(decade_of(value));
        if (plain)
            g_snprintf(text, sizeof ticks.text[0], "%g", value);
        else
            g_snprintf(text, sizeof ticks.text[0], "%s%s",
                       (const char *[]){"", "2×", "5×"}[rung - 3 * decade_of(value)], power);
    }
    return ticks;
}

static bool fit(const hb_axis *axis, const hb_ticks *ticks, double room, bool along)
{
    if (ticks->count > HB_MOST_TICKS)
        return false;
    for (int i = 1; i < ticks->count; i++) {
        const double gap =
            hb_axis_position(axis, ticks->value[i]) - hb_axis_position(axis, ticks->value[i - 1]);
        if (gap * room < (along ? g_utf8_strlen(ticks->text[i], -1) + 2 : 1.4))
            return false;
    }
    return true;
}

static hb_ticks ends_of(hb_ticks ticks)
{
    const int last = MIN(ticks.count, HB_MOST_TICKS) - 1;
    ticks.value[1] = ticks.value[last];
    memmove(ticks.text[1], ticks.text[last], sizeof ticks.text[1]);
    ticks.count = 2;
    return ticks;
}

hb_ticks hb_axis_ticks(const hb_axis *axis, double room, bool along)
{
    const bool decades = axis->log && axis->upper >= 10 * axis->lower;
    int rung = 3 * (decade_of(axis->upper - axis->lower) - 1);
    if (axis->whole)
        rung = MAX(rung, 0);
    hb_ticks finer = {0};
    for (int i = 0;; i++) {
        const hb_ticks ticks =
            decades ? log_ticks(axis, MAX(3 * i, 1)) : linear_ticks(axis, ladder(rung + i));
        if (ticks.count < 2 && i > 0) /* One tick gives no scale. */
            return ends_of(finer);
        if (fit(axis, &ticks, room, along))
            return ticks;
        finer = ticks;
    }
}
