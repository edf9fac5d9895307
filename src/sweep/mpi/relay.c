/* hibis-mpi: carries messages between the hibis that started it, which is at the other end of the
 * socket on standard input, and those of the other ranks. It is all that channels MPI. */
#include <mpi.h>
#include <poll.h>
#include <stdio.h>
#include <sys/socket.h>
#include <unistd.h>

#include "sweep/channel.h"

/* MPI can only be asked whether a message has come, so the relay sleeps between questions, for
 * longer as the silence lasts. The buffer holds two orders for every case of the largest sweep. */
enum { LONGEST_SLEEP_MS = 20, QUESTIONS_A_STEP = 50, BUFFER_BYTES = 100 << 20 };

typedef enum { NOTHING, PASSED, ENDED } event;

static event pass_outward(int milliseconds)
{
    if (poll(&(struct pollfd){STDIN_FILENO, POLLIN, 0}, 1, milliseconds) <= 0)
        return NOTHING;
    hb_message message;
    const ssize_t size = recv(STDIN_FILENO, &message, sizeof message, 0);
    if (size <= 0)
        return ENDED;
    MPI_Bsend(&message, (int)size, MPI_BYTE, message.rank, 0, MPI_COMM_WORLD);
    return PASSED;
}

/* An empty message is the last. */
static event pass_inward(void)
{
    int arrived, size;
    MPI_Status status;
    MPI_Iprobe(MPI_ANY_SOURCE, 0, MPI_COMM_WORLD, &arrived, &status);
    if (!arrived)
        return NOTHING;
    hb_message message;
    MPI_Recv(&message, sizeof message, MPI_BYTE, status.MPI_SOURCE, 0, MPI_COMM_WORLD, &status);
    MPI_Get_count(&status, MPI_BYTE, &size);
    if (size == 0)
        return ENDED;
    message.rank = status.MPI_SOURCE;
    send(STDIN_FILENO, &message, size, MSG_NOSIGNAL);
    return PASSED;
}

static void relay(void)
{
    for (int silence = 0;;) {
        const event in = pass_inward();
        const event out = pass_outward(in ? 0 : 1 + silence / QUESTIONS_A_STEP);
        if (in == ENDED || out == ENDED)
            return;
        silence = in || out ? 0 : MIN(silence + 1, LONGEST_SLEEP_MS * QUESTIONS_A_STEP);
    }
}

int main(int argc, char **argv)
{
    if (getsockname(STDIN_FILENO, &(struct sockaddr){0}, &(socklen_t){0}) != 0) {
        fputs("hibis starts this program itself; run: mpirun hibis run CONFIG\n", stderr);
        return HB_BAD_INPUT;
    }
    static char buffer[BUFFER_BYTES];
    int rank, ranks;
    MPI_Init(&argc, &argv);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Comm_size(MPI_COMM_WORLD, &ranks);
    MPI_Buffer_attach(buffer, sizeof buffer);
    relay();
    shutdown(STDIN_FILENO, SHUT_RDWR);
    for (int other = 1; rank == 0 && other < ranks; other++)
        MPI_Bsend(NULL, 0, MPI_BYTE, other, 0, MPI_COMM_WORLD);
    MPI_Finalize();
    return HB_OK;
}
