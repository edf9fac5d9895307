#include "sweep/channel.h"

#include <errno.h>
#include <poll.h>
#include <signal.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

void hb_become_worker(void)
{
    signal(SIGINT, SIG_IGN);
    signal(SIGHUP, SIG_IGN);
    signal(SIGTERM, SIG_DFL);
}

static hb_status cannot_start(hb_error *err)
{
    hb_fail(err, HB_NOWHERE, "cannot start a process: %s", g_strerror(errno));
    return hb_hint(err, "fewer --threads, or higher limits in ulimit -n and -u");
}

hb_status hb_channel_fork(hb_channel *channel, hb_error *err)
{
    int ends[2];
    if (socketpair(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC, 0, ends) != 0)
        return cannot_start(err);
    const pid_t parent = getpid(), child = fork();
    if (child < 0) {
        close(ends[0]);
        close(ends[1]);
        return cannot_start(err);
    }
    if (child == 0)
        hb_become_worker();
    if (child == 0 && (prctl(PR_SET_PDEATHSIG, SIGKILL) != 0 || getppid() != parent))
        _exit(HB_FAILED);
    close(ends[child != 0]);
    *channel = (hb_channel){.socket = ends[child == 0], .process = child};
    return HB_OK;
}

static bool read_message(const hb_channel *channel, hb_message *message)
{
    ssize_t size;
    do
        size = recv(channel->socket, message, sizeof *message, 0);
    while (size < 0 && errno == EINTR);
    return size > 0;
}

/* It reads while it waits for room, or two ends that both send could wait for ever. */
void hb_channel_send(hb_channel *channel, const hb_message *message)
{
    const size_t tail = message->kind == HB_NUMBERS       ? message->index * sizeof(double)
                        : message->kind == HB_NEWS_FAILED ? sizeof message->error
                                                          : strlen(message->text) + 1;
    while (send(channel->socket, message, offsetof(hb_message, text) + tail,
                MSG_DONTWAIT | MSG_NOSIGNAL) < 0 &&
           errno == EAGAIN) {
        struct pollfd watch = {channel->socket, POLLIN | POLLOUT, 0};
        hb_message early;
        if (poll(&watch, 1, -1) > 0 && (watch.revents & POLLIN) && read_message(channel, &early))
            g_queue_push_tail(&channel->early, g_memdup2(&early, sizeof early));
    }
}

bool hb_channel_receive(hb_channel *channel, hb_message *message)
{
    g_autofree hb_message *early = g_queue_pop_head(&channel->early);
    if (early)
        *message = *early;
    return early || read_message(channel, message);
}

hb_channel *hb_channel_wait(hb_channel *const *channels, size_t count, int milliseconds)
{
    g_autofree struct pollfd *watches = g_new(struct pollfd, count);
    for (size_t i = 0; i < count; i++) {
        if (channels[i]->early.length > 0)
            return channels[i];
        watches[i] = (struct pollfd){channels[i]->socket, POLLIN, 0};
    }
    poll(watches, count, milliseconds);
    for (size_t i = 0; i < count; i++)
        if (watches[i].revents)
            return channels[i];
    return NULL;
}

int hb_channel_close(hb_channel *channel)
{
    int status = 0;
    if (channel->process > 0) {
        shutdown(channel->socket, SHUT_RDWR); /* Later children may hold copies of it. */
        close(channel->socket);
        waitpid(channel->process, &status, 0);
    }
    g_queue_clear_full(&channel->early, g_free);
    *channel = (hb_channel){0};
    return status;
}
