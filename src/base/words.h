/* Suggestions for misspelt names. */
#pragma once

#include <stddef.h>

/* The first of the choices that `word` is the fewest slips away from, or NULL if none is close.
 * A slip is a letter added, dropped, changed, or swapped with its neighbour; case is ignored. */
const char *hb_nearest_word(const char *word, const char *const *choices, size_t count);
