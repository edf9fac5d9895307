#include "base/words.h"

#include <glib.h>
#include <string.h>

enum { LONGEST = 64, MOST_SLIPS = 3 };

static size_t differ(char a, char b)
{
    return g_ascii_tolower(a) != g_ascii_tolower(b);
}

/* The optimal string alignment distance; d[i][j] is that between prefixes of lengths i and j. */
static size_t slips(const char *a, const char *b)
{
    const size_t m = strnlen(a, LONGEST), n = strnlen(b, LONGEST);
    size_t d[LONGEST + 1][LONGEST + 1];
    for (size_t i = 0; i <= m; i++)
        for (size_t j = 0; j <= n; j++) {
            if (i == 0 || j == 0) {
                d[i][j] = i + j;
                continue;
            }
            const size_t gap = MIN(d[i - 1][j], d[i][j - 1]) + 1;
            d[i][j] = MIN(gap, d[i - 1][j - 1] + differ(a[i - 1], b[j - 1]));
            if (i > 1 && j > 1 && !differ(a[i - 1], b[j - 2]) && !differ(a[i - 2], b[j - 1]))
                d[i][j] = MIN(d[i][j], d[i - 2][j - 2] + 1);
        }
    return d[m][n];
}

const char *hb_nearest_word(const char *word, const char *const *choices, size_t count)
{
    const char *nearest = NULL;
    size_t too_many = MIN((strlen(word) + 1) / 3, MOST_SLIPS) + 1;
    for (size_t i = 0; i < count; i++) {
        const size_t distance = slips(word, choices[i]);
        if (distance < too_many) {
            too_many = distance;
            nearest = choices[i];
        }
    }
    return nearest;
}
