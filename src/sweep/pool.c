#include "sweep/pool.h"

#include <signal.h>
#include <string.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

#include "base/libraries.h"
#include "base/machine.h"
#include "sweep/mpi_ranks.h"

/* A valid case's process is parked until its turn comes. Preparing it again instead makes a sweep
 * of small runs a tenth to a fifth slower, and one of kernels two thirds. So many may be parked, in
 * this share of the memory. */
enum { MOST_PARKED = 500 };
#define PARKED_SHARE 0.25

typedef struct {
    const hb_pool *pool;
    hb_channel *scheduler;
    hb_channel *cases;  /* To each case's process, if it has one. */
    GPtrArray *watched; /* The channels from which a message is due. */
    GPtrArray *parked;  /* The others. */
    double *bytes;      /* That each case holds while it is parked. */
    double memory;
} server;

static double peak_bytes(void)
{
    struct rusage usage;
    getrusage(RUSAGE_SELF, &usage);
    return 1024.0 * usage.ru_maxrss;
}

static hb_status work_on(const hb_pool *pool, hb_channel *channel, hb_message order, hb_error *err)
{
    hb_libraries_enter(1); /* LLVM's OpenMP forgets its settings in a child. */
    const hb_case *c = &pool->sweep->cases[order.index];
    hb_message valid = {.kind = HB_NEWS_VALID, .index = order.index, .bytes = -peak_bytes()};
    void *work = NULL;
    HB_TRY(pool->prepare(pool->context, c, &work, &valid.forecast, err));
    if (order.kind == HB_ORDER_CHECK) {
        valid.bytes += peak_bytes();
        g_autoptr(GPtrArray) keys = hb_config_unused(c->config);
        g_autofree char *list = g_strjoinv(" ", (char **)keys->pdata);
        g_strlcpy(valid.text, list, sizeof valid.text);
        hb_channel_send(channel, &valid);
        if (!hb_channel_receive(channel, &order))
            _exit(HB_FAILED);
    }
    g_autofree char *dir = g_build_filename(order.text, c->folder, NULL);
    return pool->carry_out(c, work, MIN(order.threads, hb_most_threads()), dir, err);
}

static void end_case(hb_channel *channel)
{
    if (channel->process)
        kill(channel->process, SIGKILL);
    hb_channel_close(channel);
}

/* Ends the parked cases beyond so many, or so many bytes; they will be prepared again. */
static void make_way(server *s, guint count, double bytes)
{
    for (guint i = 0; i < s->parked->len;) {
        bytes -= s->bytes[(hb_channel *)s->parked->pdata[i] - s->cases];
        if (i < count && bytes >= 0)
            i++;
        else
            end_case(g_ptr_array_remove_index(s->parked, i));
    }
}

/* Parked cases may have taken the last processes or sockets. */
static hb_status fork_case(server *s, hb_channel *channel, hb_error *err)
{
    if (hb_channel_fork(channel, err) != HB_OK) {
        make_way(s, 0, 0);
        HB_TRY(hb_channel_fork(channel, err));
    }
    for (size_t i = 0; channel->process == 0 && i < s->pool->sweep->count; i++)
        if (s->cases[i].process)
            close(s->cases[i].socket);
    return HB_OK;
}

static void begin_case(server *s, const hb_message *order)
{
    hb_channel *channel = &s->cases[order->index];
    hb_message news = {.kind = HB_NEWS_FAILED, .index = order->index};
    g_ptr_array_remove(s->parked, channel);
    make_way(s, MOST_PARKED, order->bytes);
    if (channel->process) {
        hb_channel_send(channel, order);
    } else if (fork_case(s, channel, &news.error) != HB_OK) {
        hb_channel_send(s->scheduler, &news);
        return;
    } else if (channel->process == 0) {
        if (work_on(s->pool, channel, *order, &news.error) == HB_OK)
            news = (hb_message){.kind = HB_NEWS_DONE, .index = order->index};
        hb_channel_send(channel, &news);
        _exit(0);
    }
    g_ptr_array_add(s->watched, channel);
}

static void explain_death(int status, hb_error *err)
{
    const int number = WIFSIGNALED(status) ? WTERMSIG(status) : 0;
    const bool starved = !number && WEXITSTATUS(status) == HB_EXIT_NO_MEMORY;
    if (number)
        hb_fail(err, HB_NOWHERE, "its process was ended by a signal: %s", strsignal(number));
    else if (starved)
        hb_fail(err, HB_NOWHERE, "out of memory");
    else
        hb_fail(err, HB_NOWHERE, "its process ended with status %d", WEXITSTATUS(status));
    if (starved || number == SIGKILL)
        hb_hint(err, "if memory ran out, --resume with fewer --threads");
}

static void pass_on_news(server *s, hb_channel *channel)
{
    hb_message news;
    g_ptr_array_remove(s->watched, channel);
    if (!hb_channel_receive(channel, &news)) {
        news = (hb_message){.kind = HB_NEWS_FAILED, .index = channel - s->cases};
        explain_death(hb_channel_close(channel), &news.error);
    }
    hb_channel_send(s->scheduler, &news);
    if (news.kind != HB_NEWS_VALID) {
        hb_channel_close(channel);
        return;
    }
    s->bytes[news.index] = news.bytes;
    g_ptr_array_add(s->parked, channel);
    make_way(s, MOST_PARKED, PARKED_SHARE * s->memory);
}

void hb_pool_serve(const hb_pool *pool, hb_channel *scheduler)
{
    g_autofree hb_channel *cases = g_new0(hb_channel, pool->sweep->count);
    g_autofree double *bytes = g_new0(double, pool->sweep->count);
    g_autoptr(GPtrArray) watched = g_ptr_array_new(), parked = g_ptr_array_new();
    g_ptr_array_add(watched, scheduler);
    server s = {
        pool, scheduler, cases, watched, parked, bytes, hb_memory_limit() / hb_ranks_here()};

    hb_message message = {.kind = HB_NEWS_OPEN, .threads = pool->threads, .bytes = s.memory};
    g_strlcpy(message.text, pool->identity, sizeof message.text);
    hb_channel_send(scheduler, &message);
    for (;;) {
        hb_channel *channel = hb_channel_wait((hb_channel **)watched->pdata, watched->len, -1);
        if (!channel)
            continue;
        if (channel != scheduler)
            pass_on_news(&s, channel);
        else if (!hb_channel_receive(scheduler, &message))
            break;
        else
            begin_case(&s, &message);
    }
    for (size_t i = 0; i < pool->sweep->count; i++)
        end_case(&cases[i]);
}
