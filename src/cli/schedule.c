#include "cli/schedule.h"

#include <unistd.h>

#include "cli/ranks.h"
#include "cli/stopping.h"
#include "cli/terminal.h"

/* Cases that wait prepared may take this many processes and this share of a pool's memory. The
 * rest are prepared a second time when their turn comes. */
enum { MOST_HELD = 500 };
#define HELD_SHARE 0.25
/* What any case costs beside its back end's estimate. */
#define LEAST_SECONDS 0.01

typedef struct hb_host {
    int threads, busy, held;
    double memory, bytes;
} hb_host;

static void order(hb_schedule *s, int rank, hb_message message)
{
    message.rank = rank;
    hb_link_send(rank ? &s->relay : &s->local, &message);
}

/* Sets what a case takes up on a host. */
static void book(hb_host *host, hb_booking *c, int threads, double bytes)
{
    host->busy += threads - c->threads;
    host->bytes += bytes - c->bytes;
    c->threads = threads;
    c->bytes = bytes;
}

static void release(hb_schedule *s, size_t index, bool drop)
{
    hb_booking *c = &s->cases[index];
    if (c->holder < 0)
        return;
    if (drop)
        order(s, c->holder, (hb_message){.kind = HB_ORDER_DROP, .index = index});
    book(&s->hosts[c->holder], c, 0, 0);
    s->hosts[c->holder].held--;
    c->holder = -1;
}

/* Waits for a message from any pool, and keeps the bar, if there is one, moving. */
static hb_status hear(hb_schedule *s, const hb_progress *progress, const char *stage, double done,
                      hb_message *news, hb_error *err)
{
    hb_link *links[] = {&s->local, &s->relay}, *link = NULL;
    while (!link) {
        hb_progress_report(progress, stage, done);
        link = hb_link_wait(links, s->ranks > 1 ? 2 : 1, 200);
        HB_TRY(hb_stopping_check(err));
    }
    if (hb_link_receive(link, news))
        return HB_OK;
    return hb_fail(err, HB_NOWHERE, "the process that %s has ended",
                   link == &s->local ? "starts the cases" : "talks to the other ranks");
}

hb_status hb_schedule_open(hb_schedule *s, const hb_pool *pool, int ranks, bool quiet,
                           hb_error *err)
{
    *s = (hb_schedule){.pool = pool, .quiet = quiet, .ranks = ranks};
    s->hosts = g_new0(hb_host, ranks);
    s->cases = g_new0(hb_booking, pool->sweep->count);
    for (size_t i = 0; i < pool->sweep->count; i++)
        s->cases[i].holder = -1;
    HB_TRY(hb_link_fork(&s->local, err));
    if (s->local.process == 0) {
        hb_pool_serve(pool, &s->local);
        _exit(0);
    }
    if (ranks > 1)
        HB_TRY(hb_ranks_connect(&s->relay, err));
    for (int heard = 0; heard < ranks; heard++) {
        hb_message news;
        HB_TRY(hear(s, NULL, NULL, 0, &news, err));
        if (!g_str_equal(news.text, pool->identity)) {
            hb_reject(err, HB_NOWHERE, "rank %d has other settings, input files or another hibis",
                      news.rank);
            return hb_hint(err, "start every rank with the same command, on a shared file system");
        }
        s->hosts[news.rank] = (hb_host){.threads = news.threads, .memory = news.bytes};
    }
    return HB_OK;
}

void hb_schedule_clear(hb_schedule *s)
{
    hb_link_close(&s->local);
    hb_link_close(&s->relay);
    g_clear_pointer(&s->cases, g_free);
    g_clear_pointer(&s->hosts, g_free);
    g_clear_pointer(&s->unused, g_strfreev);
}

static hb_error named_error(const hb_schedule *s, const hb_message *news)
{
    hb_error named = news->error;
    g_snprintf(named.cause, sizeof named.cause, "case %s: %s",
               s->pool->sweep->cases[news->index].folder, news->error.cause);
    return named;
}

static void report_failure(hb_schedule *s, const hb_message *news, hb_bar *bar)
{
    const hb_error named = named_error(s, news);
    hb_bar_erase(bar);
    hb_print_error(&named);
    s->cases[news->index].state = HB_CASE_FAILED;
    s->failures++;
}

static void narrow_unused(hb_schedule *s, const char *list)
{
    g_auto(GStrv) own = g_strsplit(list, " ", -1);
    g_autoptr(GStrvBuilder) common = g_strv_builder_new();
    for (char **key = own; *key; key++)
        if (!s->unused || g_strv_contains((const char *const *)s->unused, *key))
            g_strv_builder_add(common, *key);
    g_strfreev(s->unused);
    s->unused = g_strv_builder_end(common);
}

static void accept_case(hb_schedule *s, const hb_message *news)
{
    hb_host *host = &s->hosts[news->rank];
    hb_booking *c = &s->cases[news->index];
    *c = (hb_booking){HB_CASE_VALID, news->plan, .holder = news->rank};
    c->plan.seconds += LEAST_SECONDS;
    book(host, c, 0, news->bytes);
    if (++host->held > MOST_HELD || host->bytes > HELD_SHARE * host->memory)
        release(s, news->index, true);
    narrow_unused(s, news->text);
}

/* Returns how many were handed out, and moves *next past them. */
static size_t hand_out_new(hb_schedule *s, size_t *next, size_t end)
{
    size_t count = 0;
    for (int rank = 0; rank < s->ranks; rank++)
        for (hb_host *host = &s->hosts[rank]; host->busy < host->threads && *next < end; ++*next)
            if (s->cases[*next].state == HB_CASE_NEW) {
                book(host, &s->cases[*next], 1, 0);
                order(s, rank, (hb_message){.kind = HB_ORDER_HOLD, .index = *next});
                count++;
            }
    return count;
}

/* Cases go out in order and all are heard, so the fault named does not depend on timing. */
static hb_status validate(hb_schedule *s, hb_bar *bar, hb_error *err)
{
    const hb_progress *progress = hb_bar_start(bar, s->quiet);
    const size_t count = s->pool->sweep->count;
    size_t next = 0, first_bad = count;
    for (size_t due = 0; (due += hand_out_new(s, &next, first_bad)) > 0; due--) {
        hb_message news;
        HB_TRY(hear(s, progress, "checking", (double)(next - due) / count, &news, err));
        book(&s->hosts[news.rank], &s->cases[news.index], 0, 0);
        if (news.kind == HB_NEWS_READY) {
            accept_case(s, &news);
        } else if (news.error.status != HB_BAD_INPUT) {
            report_failure(s, &news, bar);
        } else if (news.index < first_bad) {
            first_bad = news.index;
            *err = named_error(s, &news);
        }
    }
    return first_bad < count ? HB_BAD_INPUT : HB_OK;
}

hb_status hb_schedule_validate(hb_schedule *s, hb_error *err)
{
    hb_bar bar;
    const hb_status status = validate(s, &bar, err);
    hb_bar_erase(&bar);
    return status;
}

static int longest_first(const void *a, const void *b)
{
    const double first = (*(hb_booking *const *)a)->plan.seconds;
    const double second = (*(hb_booking *const *)b)->plan.seconds;
    return (first < second) - (first > second);
}

static double room_for(const hb_schedule *s, int rank, const hb_booking *c)
{
    return s->hosts[rank].memory - s->hosts[rank].bytes + (c->holder == rank ? c->bytes : 0);
}

/* The longest case that fits, or one nearly as long that this rank has prepared already. An idle
 * rank takes a case in any event. */
static hb_booking *choose(const hb_schedule *s, int rank, const GPtrArray *queue)
{
    hb_booking *longest = NULL;
    for (guint i = 0; i < queue->len; i++) {
        hb_booking *c = queue->pdata[i];
        if (longest && (!s->hosts[rank].held || c->plan.seconds < 0.8 * longest->plan.seconds))
            break;
        if (s->hosts[rank].busy > 0 && c->plan.bytes > room_for(s, rank, c))
            continue;
        if (c->holder == rank)
            return c;
        longest = longest ? longest : c;
    }
    return longest;
}

static void start(hb_schedule *s, int rank, hb_booking *c, size_t waiting, const char *dir)
{
    hb_host *host = &s->hosts[rank];
    for (size_t i = 0; c->plan.bytes > room_for(s, rank, c) && i < s->pool->sweep->count; i++)
        if (s->cases[i].holder == rank && &s->cases[i] != c)
            release(s, i, true);
    /* The last cases share out the threads, each of which may need the memory over again. */
    const size_t rivals = (waiting + s->ranks - 1) / s->ranks;
    const size_t share = (host->threads - host->busy + rivals - 1) / rivals;
    const double spare = MIN((double)share, room_for(s, rank, c) / c->plan.bytes);
    hb_message message = {.kind = HB_ORDER_START, .index = c - s->cases, .threads = MAX(spare, 1)};
    g_autofree char *path = rank ? g_canonicalize_filename(dir, NULL) : g_strdup(dir);
    g_strlcpy(message.text, path, sizeof message.text);
    release(s, message.index, c->holder != rank);
    book(host, c, message.threads, message.threads * c->plan.bytes);
    order(s, rank, message);
}

/* A case to each rank in turn, until none can take another. Returns how many were started. */
static size_t hand_out_valid(hb_schedule *s, GPtrArray *queue, const char *dir)
{
    const size_t waiting = queue->len;
    for (size_t before = 0; before != queue->len;) {
        before = queue->len;
        for (int rank = 0; rank < s->ranks; rank++) {
            const hb_host *host = &s->hosts[rank];
            hb_booking *c = host->busy < host->threads ? choose(s, rank, queue) : NULL;
            if (c) {
                start(s, rank, c, queue->len, dir);
                g_ptr_array_remove(queue, c);
            }
        }
    }
    return waiting - queue->len;
}

static hb_status run(hb_schedule *s, const char *dir, hb_bar *bar, hb_error *err)
{
    const hb_progress *progress = hb_bar_start(bar, s->quiet);
    g_autoptr(GPtrArray) queue = g_ptr_array_new();
    double total = 0, done = 0;
    for (hb_booking *c = s->cases; c < s->cases + s->pool->sweep->count; c++)
        if (c->state == HB_CASE_VALID) {
            g_ptr_array_add(queue, c);
            total += c->plan.seconds;
        }
    g_ptr_array_sort(queue, longest_first);
    g_autofree char *stage = g_strdup_printf("%u cases", queue->len);
    for (size_t due = 0; (due += hand_out_valid(s, queue, dir)) > 0; due--) {
        hb_message news;
        HB_TRY(hear(s, progress, stage, done / total, &news, err));
        hb_booking *c = &s->cases[news.index];
        book(&s->hosts[news.rank], c, 0, 0);
        done += c->plan.seconds;
        c->state = HB_CASE_DONE;
        if (news.kind == HB_NEWS_FAILED)
            report_failure(s, &news, bar);
    }
    return HB_OK;
}

hb_status hb_schedule_run(hb_schedule *s, const char *dir, hb_error *err)
{
    hb_bar bar;
    const hb_status status = run(s, dir, &bar, err);
    hb_bar_erase(&bar);
    return status;
}
