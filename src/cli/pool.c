#include "cli/pool.h"

#include <signal.h>
#include <string.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

#include "base/libraries.h"
#include "base/machine.h"
#include "cli/ranks.h"
#include "cli/stopping.h"

typedef struct {
    const hb_pool *pool;
    hb_link *scheduler;
    hb_link *cases;     /* To each case's process, if it has one. */
    GPtrArray *watched; /* The links from which a message is due. */
} server;

static double peak_bytes(void)
{
    struct rusage usage;
    getrusage(RUSAGE_SELF, &usage);
    return 1024.0 * usage.ru_maxrss;
}

static void list_unused(const hb_config *config, hb_message *news)
{
    g_autoptr(GPtrArray) keys = hb_config_unused(config);
    g_autofree char *list = g_strjoinv(" ", (char **)keys->pdata);
    g_strlcpy(news->text, list, sizeof news->text);
}

static hb_status work_on(const hb_pool *pool, hb_link *link, hb_message order, hb_error *err)
{
    const hb_case *c = &pool->sweep->cases[order.index];
    hb_message ready = {.kind = HB_NEWS_READY, .index = order.index, .bytes = -peak_bytes()};
    void *work = NULL;
    HB_TRY(pool->task->prepare(c, &work, &ready.plan, err));
    if (order.kind == HB_ORDER_HOLD) {
        ready.bytes += peak_bytes();
        list_unused(c->config, &ready);
        hb_link_send(link, &ready);
        if (!hb_link_receive(link, &order))
            _exit(HB_FAILED);
    }
    g_autofree char *dir = g_build_filename(order.text, c->folder, NULL);
    return pool->task->carry_out(c, work, MIN(order.threads, hb_most_threads()), dir, err);
}

static void end_case(hb_link *link)
{
    if (link->process)
        kill(link->process, SIGKILL);
    hb_link_close(link);
}

/* Where processes or sockets run out, the cases that are held make way, to be prepared again. */
static hb_status fork_case(server *s, hb_link *link, hb_error *err)
{
    hb_link *const end = s->cases + s->pool->sweep->count;
    if (hb_link_fork(link, err) != HB_OK) {
        for (hb_link *other = s->cases; other < end; other++)
            if (!g_ptr_array_find(s->watched, other, NULL))
                end_case(other);
        HB_TRY(hb_link_fork(link, err));
    }
    for (const hb_link *other = s->cases; link->process == 0 && other < end; other++)
        if (other->process)
            close(other->socket);
    return HB_OK;
}

static void begin_case(server *s, const hb_message *order)
{
    hb_link *link = &s->cases[order->index];
    hb_message news = {.kind = HB_NEWS_FAILED, .index = order->index};
    if (link->process) {
        hb_link_send(link, order);
    } else if (fork_case(s, link, &news.error) != HB_OK) {
        hb_link_send(s->scheduler, &news);
        return;
    } else if (link->process == 0) {
        if (work_on(s->pool, link, *order, &news.error) == HB_OK)
            news = (hb_message){.kind = HB_NEWS_DONE, .index = order->index};
        hb_link_send(link, &news);
        _exit(0);
    }
    g_ptr_array_add(s->watched, link);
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

static void pass_on_news(server *s, hb_link *link)
{
    hb_message news;
    g_ptr_array_remove(s->watched, link);
    if (!hb_link_receive(link, &news)) {
        news = (hb_message){.kind = HB_NEWS_FAILED, .index = link - s->cases};
        explain_death(hb_link_close(link), &news.error);
    }
    hb_link_send(s->scheduler, &news);
    if (news.kind != HB_NEWS_READY)
        hb_link_close(link);
}

void hb_pool_serve(const hb_pool *pool, hb_link *scheduler)
{
    g_autofree hb_link *cases = g_new0(hb_link, pool->sweep->count);
    g_autoptr(GPtrArray) watched = g_ptr_array_new();
    g_ptr_array_add(watched, scheduler);
    server s = {pool, scheduler, cases, watched};

    hb_message message = {.kind = HB_NEWS_OPEN,
                          .threads = pool->threads,
                          .bytes = hb_memory_limit() / hb_ranks_here()};
    g_strlcpy(message.text, pool->identity, sizeof message.text);
    hb_link_send(scheduler, &message);
    for (;;) {
        hb_link *link = hb_link_wait((hb_link **)watched->pdata, watched->len, -1);
        if (!link)
            continue;
        if (link != scheduler)
            pass_on_news(&s, link);
        else if (!hb_link_receive(scheduler, &message))
            break;
        else if (message.kind == HB_ORDER_DROP)
            end_case(&cases[message.index]);
        else
            begin_case(&s, &message);
    }
    for (size_t i = 0; i < pool->sweep->count; i++)
        end_case(&cases[i]);
}
