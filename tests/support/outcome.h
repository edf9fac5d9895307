/* A run's folder as another program would read it, using none of the product's code. */
#pragma once

#include <jansson.h>

#include "support/program.h"

/* summary.json, with each CSV file added under its name, as an object of columns. */
typedef json_t outcome;
G_DEFINE_AUTOPTR_CLEANUP_FUNC(outcome, json_decref)

outcome *read_outcome(const char *folder);
/* The member at a path such as "parameters/tau/mean", or NULL. */
const json_t *member_at(const outcome *o, const char *path);
/* Whether a line of its "notes" or "warnings" holds `part`. */
bool remarks(const outcome *o, const char *list, const char *part);
/* The least over all that its chains carry: infinite for independent draws, and 0 if the chains
 * disagree or cannot be judged. */
double effective_draws(const outcome *o);

/* Asserts that every estimate is a number, and that they fit each other. */
void assert_sound(const char *label, const outcome *o);
/* Asserts that two runs of one model agree in every number that both report, to the accuracy that
 * the manual gives and five standard errors; and that a note excuses one that only `exact` has. */
void assert_agree(const char *label, const outcome *exact, const outcome *other);
