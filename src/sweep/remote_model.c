#include "sweep/remote_model.h"

#include <omp.h>
#include <poll.h>
#include <string.h>

enum { LOST = 2 }; /* What a call returns if its rank has gone. */

static void send_numbers(hb_remote_model *remote, int rank, size_t count, const double *values)
{
    hb_message message = {rank, HB_NUMBERS};
    for (size_t sent = 0; sent < count; sent += message.index) {
        message.index = MIN(count - sent, G_N_ELEMENTS(message.numbers));
        memcpy(message.numbers, values + sent, message.index * sizeof *values);
        g_autoptr(GMutexLocker) lock = g_mutex_locker_new(&remote->lock);
        hb_channel_send(&remote->relay, &message);
    }
}

/* The next message from a rank, if it has come; and whether the relay is still there. */
static bool look_for(hb_remote_model *remote, int rank, hb_message **found)
{
    g_autoptr(GMutexLocker) lock = g_mutex_locker_new(&remote->lock);
    for (hb_message next; !remote->lost && hb_channel_wait(&(hb_channel *){&remote->relay}, 1, 0);)
        if (!(remote->lost = !hb_channel_receive(&remote->relay, &next)))
            g_queue_push_tail(&remote->arrived, g_memdup2(&next, sizeof next));
    GList *link = remote->arrived.head;
    while (link && ((hb_message *)link->data)->rank != rank)
        link = link->next;
    *found = link ? link->data : NULL;
    if (link)
        g_queue_delete_link(&remote->arrived, link);
    return *found || !remote->lost;
}

/* Another thread may take the message off the socket, so no wait is long. */
static bool receive_numbers(hb_remote_model *remote, int rank, size_t count, double *values)
{
    for (size_t received = 0; received < count;) {
        g_autofree hb_message *message = NULL;
        if (!look_for(remote, rank, &message))
            return false;
        if (message)
            memcpy(values + received, message->numbers, message->index * sizeof *values);
        else
            poll(&(struct pollfd){remote->relay.socket, POLLIN, 0}, 1, rank == 0 ? -1 : 1);
        received += message ? message->index : 0;
    }
    return true;
}

/* A question is n, m, whether there is an r, u and r. An answer is what was returned, and `out`. */
static int ask(void *context, size_t n, const double *u, size_t m, const double *r, double *out)
{
    hb_remote_model *remote = context;
    const int rank = omp_get_thread_num();
    if (rank == 0)
        return hb_code_call(&remote->local, n, u, m, r, out);
    send_numbers(remote, rank, 3, (double[]){n, m, r != NULL});
    send_numbers(remote, rank, n, u);
    send_numbers(remote, rank, r ? m : 0, r);
    double returned;
    return receive_numbers(remote, rank, 1, &returned) &&
                   receive_numbers(remote, rank, r ? n : m, out)
               ? (int)returned
               : LOST;
}

static int ask_forward(void *context, size_t n, const double *u, size_t m, double *y)
{
    return ask(context, n, u, m, NULL, y);
}

void hb_remote_model_use(hb_remote_model *remote, hb_code *code)
{
    remote->local = *code;
    code->forward = ask_forward;
    code->adjoint = code->adjoint ? ask : NULL;
    code->context = remote;
    code->thread_safe = true;
}

void hb_remote_model_clear(hb_remote_model *remote)
{
    hb_channel_close(&remote->relay);
    g_queue_clear_full(&remote->arrived, g_free);
}

void hb_remote_model_serve(hb_remote_model *remote, const hb_code *code)
{
    for (double head[3]; receive_numbers(remote, 0, 3, head);) {
        const size_t n = (size_t)head[0], m = (size_t)head[1], back = head[2] != 0;
        g_autofree double *u = g_new(double, 2 * (n + m));
        double *r = u + n, *out = r + m;
        if (!receive_numbers(remote, 0, n + back * m, u))
            return;
        send_numbers(remote, 0, 1, (double[]){hb_code_call(code, n, u, m, back ? r : NULL, out)});
        send_numbers(remote, 0, back ? n : m, out);
    }
}
