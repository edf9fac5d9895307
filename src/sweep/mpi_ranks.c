#include "sweep/mpi_ranks.h"

#include <fcntl.h>
#include <sched.h>
#include <stdio.h>
#include <unistd.h>

#include "base/machine.h"

static int from_mpirun(const char *variable, int least)
{
    const char *text = g_getenv(variable);
    const int value = text ? (int)strtol(text, NULL, 10) : least;
    return MAX(value, least);
}

int hb_rank(void)
{
    return hb_ranks() > 1 ? from_mpirun("OMPI_COMM_WORLD_RANK", 0) : 0;
}

int hb_ranks(void)
{
    return from_mpirun("OMPI_COMM_WORLD_SIZE", 1);
}

int hb_ranks_here(void)
{
    return from_mpirun("OMPI_COMM_WORLD_LOCAL_SIZE", 1);
}

/* The cores of the job on this machine are mpirun's own, however it binds the ranks. It is the
 * parent of each rank's process group. */
static int cores_of_job(void)
{
    g_autofree char *path = g_strdup_printf("/proc/%d/status", getpgrp()), *status = NULL;
    const char *parent =
        g_file_get_contents(path, &status, NULL, NULL) ? strstr(status, "\nPPid:") : NULL;
    cpu_set_t cores;
    if (parent &&
        sched_getaffinity(strtol(parent + strlen("\nPPid:"), NULL, 10), sizeof cores, &cores) == 0)
        return CPU_COUNT(&cores);
    return (int)sysconf(_SC_NPROCESSORS_ONLN);
}

int hb_ranks_cores(void)
{
    const int ranks = hb_ranks_here(), own = hb_cores(ranks);
    const int share = ranks > 1 ? cores_of_job() / ranks : own;
    return CLAMP(share, 1, own);
}

static char *relay_path(void)
{
    g_autofree char *program = g_file_read_link("/proc/self/exe", NULL);
    g_autofree char *folder = g_path_get_dirname(program ? program : ".");
    return g_build_filename(folder, "hibis-mpi", NULL);
}

bool hb_ranks_can_talk(void)
{
    g_autofree char *path = relay_path();
    return access(path, X_OK) == 0;
}

hb_status hb_ranks_connect(hb_channel *relay, hb_error *err)
{
    g_autofree char *path = relay_path();
    HB_TRY(hb_channel_fork(relay, err));
    if (relay->process)
        return HB_OK;
    dup2(relay->socket, STDIN_FILENO);
    fcntl(STDIN_FILENO, F_SETFD, 0);
    execl(path, path, NULL);
    perror(path);
    _exit(HB_FAILED);
}
