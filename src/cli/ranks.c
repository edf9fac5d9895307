#include "cli/ranks.h"

#include <fcntl.h>
#include <omp.h>
#include <stdio.h>
#include <unistd.h>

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

int hb_ranks_threads(void)
{
    const int share = (int)sysconf(_SC_NPROCESSORS_ONLN) / hb_ranks_here();
    return CLAMP(share, 1, omp_get_num_procs());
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

hb_status hb_ranks_connect(hb_link *relay, hb_error *err)
{
    g_autofree char *path = relay_path();
    HB_TRY(hb_link_fork(relay, err));
    if (relay->process)
        return HB_OK;
    dup2(relay->socket, STDIN_FILENO);
    fcntl(STDIN_FILENO, F_SETFD, 0);
    execl(path, path, NULL);
    perror(path);
    _exit(HB_FAILED);
}
