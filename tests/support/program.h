/* Runs the program that HIBIS names, as a user would, in the test's scratch folder. Paths here are
 * relative to that folder, and texts last until the test ends. */
#pragma once

#include <stdbool.h>
#include <sys/types.h>

#include "support/test.h"

typedef struct {
    const char *before; /* Shell words in front of the program, such as "ulimit -f 1; exec". */
    bool on_terminal;   /* Whether stderr is one. */
    pid_t process;      /* Which leads a process group of its own. */
    int errors;         /* Its stderr. */
    int status;         /* As a shell gives it: 128 + N after signal N. */
    const char *out, *err;
} program_run;

/* `arguments` are split as a shell would. Set only the first two members of *run beforehand. */
void start_hibis(program_run *run, const char *arguments);
/* Reads run->err until it holds `part`. */
void await_error_text(program_run *run, const char *part);
/* Waits for the program, and for every process that has its stderr. */
void finish_hibis(program_run *run);
/* Starts and finishes it, and asserts its exit status. */
program_run run_hibis(int status, const char *arguments);
program_run run_hibis_after(const char *before, int status, const char *arguments);

bool scratch_has(const char *name);
const char *scratch_text(const char *name);
/* Asserts that two result folders hold the same files with the same bytes, timings aside. */
void assert_same_results(const char *first, const char *second);
