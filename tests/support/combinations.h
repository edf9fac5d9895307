/* What combines with what. A case takes one choice from each group, and must run unless an
 * exclusion holds. The manual's table is made from these. */
#pragma once

typedef struct {
    const char *group, *word;
    const char *phrase; /* For the manual; NULL if no refusal names it. */
    /* Its part of the config. Each $ is a number near 1, which may be learned; cases.c fills in the
     * words in capitals, and writes the files. */
    const char *settings;
} choice;

/* `when` holds if each of its blank-separated clauses does. "a|b" holds if a or b was chosen, and
 * "!a|b" if another of their group was. */
typedef struct {
    const char *when;
    const char
        *cause; /* A regular expression for the error; NULL if no such config can be written. */
} exclusion;

/* Both end with {0}. A group's choices are adjacent, and its first is the plainest. */
extern const choice choices[];
extern const exclusion exclusions[];
