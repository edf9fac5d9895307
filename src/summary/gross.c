#include "summary/gross.h"

#include <gsl/gsl_cdf.h>
#include <gsl/gsl_sort_double.h>
#include <gsl/gsl_statistics_double.h>
#include <math.h>

enum { NEIGHBOURS = 4, MOST_EXAMINED = 200 };

/* The sd is the root mean square of those within three sds by the median miss. */
double *hb_robust_misses(size_t count, const double *z)
{
    double *misses = g_memdup2(z, count * sizeof *z), squares = 0, within = 0;
    const double median = gsl_stats_median(misses, 1, count),
                 edge = 3 * gsl_stats_mad(z, 1, count, misses);
    for (size_t i = 0; i < count; i++) {
        misses[i] = z[i] - median;
        squares += fabs(misses[i]) <= edge ? misses[i] * misses[i] : 0;
        within += fabs(misses[i]) <= edge;
    }
    for (size_t i = 0; i < count; i++)
        misses[i] = squares > 0 ? misses[i] / sqrt(squares / within / 0.9733) : 0;
    return misses;
}

/* Among few data the sd is uncertain, and Bonferroni's test at 1% sets the limit. Among many, real
 * tails are long, and a miss of a few sds moves little. */
bool hb_gross_errors_matter(size_t count, size_t freedom, const double *z, double share)
{
    g_autofree double *misses = hb_robust_misses(count, z);
    const double least =
                     share * fmax(HB_GROSS_SDS, gsl_cdf_tdist_Qinv(0.005 / count, freedom / 2.5)),
                 long_tail = cbrt(count);
    double largest = 0, balance = 0;
    for (size_t i = 0; i < count; i++) {
        largest = fmax(largest, fabs(misses[i]));
        balance += (fabs(misses[i]) > fmax(least, long_tail / 2) ? 1 : -1) * misses[i] * misses[i];
    }
    return largest > fmax(least, long_tail) || balance > 0;
}

/* With each axis in units of its own sd. */
static void find_neighbours(const hb_frame *places, size_t i, size_t nearest[NEIGHBOURS])
{
    g_autofree double *squares = g_new(double, places->rows);
    for (size_t j = 0; j < places->rows; j++)
        squares[j] = j == i ? INFINITY : places->count ? 0 : fabs((double)j - i);
    for (size_t d = 0; d < places->count; d++) {
        const double *x = places->columns[d].values,
                     variance = gsl_stats_variance(x, 1, places->rows);
        for (size_t j = 0; variance > 0 && j < places->rows; j++)
            squares[j] += (x[j] - x[i]) * (x[j] - x[i]) / variance;
    }
    gsl_sort_smallest_index(nearest, NEIGHBOURS, squares, 1, places->rows);
}

/* Their sound neighbours' mean square may be 2, or what chance makes it at 0.3%. And the neighbours
 * may share an eighth of their miss, beyond what all the data do; or more, if the errors are all of
 * a size, and far from the rest. */
double hb_share_of_lone_errors(const hb_frame *places, const double *z)
{
    const size_t count = places->rows;
    g_autofree double *misses = hb_robust_misses(count, z);
    const double mean = gsl_stats_mean(misses, 1, count);
    size_t gross = 0, seen = 0;
    for (size_t i = 0; i < count; i++)
        gross += fabs(misses[i]) > HB_GROSS_SDS;
    if (gross == 0 || 3 * gross >= count)
        return 0;
    double sound = 0, squares = 0, own = 0, shared = 0, least = INFINITY, most = 0;
    for (size_t i = 0; i < count; i++) {
        if (fabs(misses[i]) <= HB_GROSS_SDS || seen++ % (1 + gross / MOST_EXAMINED))
            continue;
        size_t nearest[NEIGHBOURS];
        find_neighbours(places, i, nearest);
        for (size_t k = 0; k < NEIGHBOURS; k++) {
            const double miss = misses[nearest[k]];
            sound += fabs(miss) <= HB_GROSS_SDS;
            squares += fabs(miss) <= HB_GROSS_SDS ? miss * miss : 0;
            shared += (miss - mean) * misses[i] / NEIGHBOURS;
        }
        own += misses[i] * misses[i];
        least = fmin(least, fabs(misses[i]));
        most = fmax(most, fabs(misses[i]));
    }
    const bool alone = squares <= fmax(2 * sound, gsl_cdf_chisq_Qinv(0.003, fmax(sound, 1))) &&
                       (shared < own / 8 || least > fmax(2 * HB_GROSS_SDS, most / 3));
    return alone * (double)gross / count;
}
