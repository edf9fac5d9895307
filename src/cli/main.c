#include <cblas.h>
#include <errno.h>
#include <malloc.h>
#include <stdio.h>
#include <string.h>

#include "base/libraries.h"
#include "base/simd.h"
#include "base/version.h"
#include "cli/commands.h"
#include "cli/stopping.h"
#include "cli/terminal.h"

static const hb_command commands[] = {
    {"run", "CONFIG", "Infer the unknown and the hyperparameters, or run a sweep", hb_command_task},
    {"design", "CONFIG", "Choose where to measure, and score the choice", hb_command_task},
    {"kernel", "CONFIG", "Examine the prior's covariance: validity, modes and sample paths",
     hb_command_task},
    {"check", "CONFIG", "Validate all input, and show what a run would do", hb_command_check},
    {"plot", "DIR", "Draw a result's figures and report again", hb_command_plot},
    {"example", "[NAME]", "List the examples, or write one out to start from", hb_command_example},
    {0},
};

static hb_status carry_out(char **argv, hb_error *err)
{
    g_auto(hb_options) options = {0};
    HB_TRY(hb_options_parse(argv, commands, &options, err));
    g_auto(hb_libraries) libraries = hb_libraries_enter(options.threads);
    if (options.command)
        HB_TRY(options.command->carry_out(&options, err));
    else
        printf("hibis %s\nthreads: %d\nvectors: %s\nOpenBLAS kernel: %s\n", HB_VERSION,
               options.threads, hb_vector_width(), openblas_get_corename());
    if (fflush(stdout) != 0 && errno != EPIPE)
        return hb_fail(err, HB_NOWHERE, "cannot write to standard output: %s", g_strerror(errno));
    return HB_OK;
}

/* OpenMP reads its variables before main, so this runs earlier still. Binding would tie the first
 * thread to one core, and with it every case of a sweep and every gnuplot. A list of thread counts
 * would give BLAS threads inside our own. */
static void edit_environment(G_GNUC_UNUSED int argc, G_GNUC_UNUSED char **argv, char **variables)
{
    for (char **v = variables; *v; v++)
        if (g_str_has_prefix(*v, "OMP_PROC_BIND=") || g_str_has_prefix(*v, "OMP_PLACES=") ||
            g_str_has_prefix(*v, "GOMP_CPU_AFFINITY="))
            *v = "OMP_PROC_BIND=false";
        else if (g_str_has_prefix(*v, "OMP_NUM_THREADS="))
            *strchrnul(*v, ',') = '\0';
}
__attribute__((section(".preinit_array"),
               used)) static void (*const before_openmp)(int, char **, char **) = edit_environment;

int main(G_GNUC_UNUSED int argc, char **argv)
{
    /* Else each step's work space goes back to the system, to be faulted in again. */
    mallopt(M_MMAP_THRESHOLD, 32 << 20);
    mallopt(M_TRIM_THRESHOLD, 64 << 20);
    hb_stopping_install();
    hb_error err;
    const hb_status status = carry_out(argv, &err);
    if (status != HB_OK)
        hb_print_error(&err);
    return (int)status;
}
