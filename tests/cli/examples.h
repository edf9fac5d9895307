/* What the tests of the command line run. */
#pragma once

#include <signal.h>
#include <stdio.h>
#include <sys/stat.h>
#include <unistd.h>

#include "support/program.h"

#define SMALL_PROBLEM                                         \
    "domain = { points = 32; };\n"                            \
    "forward = { operator = \"1 / (1 + A / 1000)\"; };\n"     \
    "prior = { covariance = \"A^(-1)\"; };\n"                 \
    "data = { truth = \"sin(2 * pi * x)\"; sigma = 400; };\n" \
    "sampler = { chains = 2; draws = 300; };\n"               \
    "output = { plots = \"none\"; };\n"

#define MPIRUN "ASAN_OPTIONS=detect_leaks=0 exec mpirun -n 2 --bind-to none"

static inline bool has_mpi(void)
{
    g_autofree char *relay = g_strconcat(g_getenv("HIBIS"), "-mpi", NULL);
    g_autofree char *mpirun = g_find_program_in_path("mpirun");
    return relay && mpirun && access(relay, X_OK) == 0;
}

#define WITHOUT_GNUPLOT "PATH=/nonexistent exec"

/* Starts hibis with a gnuplot that never answers, and returns once that has been called. */
static inline program_run start_until_drawing(const char *arguments)
{
    chmod(scratch_file("gnuplot", "#!/bin/sh\ntouch drawing\n"
                                  "while kill -0 $PPID && ! test -e go-on; do sleep 0.02; done\n"),
          0755);
    remove(scratch_path("drawing"));
    program_run run = {.before = "PATH=\"$PWD:$PATH\" exec"};
    start_hibis(&run, arguments);
    while (!scratch_has("drawing"))
        g_usleep(2000);
    return run;
}

static inline int count_entries(const char *folder)
{
    g_autoptr(GDir) entries = g_dir_open(scratch_path(folder), 0, NULL);
    int count = 0;
    while (entries && g_dir_read_name(entries))
        count++;
    return count;
}
