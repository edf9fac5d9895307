#include "sweep/schedule.h"

#include <unistd.h>

#include "sweep/mpi_ranks.h"

/* What any case costs beside its back end's estimate. */
#define LEAST_SECONDS 0.01

/* What a pool has free. */
typedef struct hb_host {
    int threads, cases; /* The cases are those that it is working on. */
    double bytes;
} hb_host;

/* A case takes up its threads, and its memory once for each, from its order until its news. */
static void book(hb_schedule *s, const hb_booking *c, int sign)
{
    hb_host *host = &s->hosts[c->rank];
    host->cases += sign;
    host->threads -= sign * c->threads;
    host->bytes -= sign * c->threads * c->forecast.bytes;
}

static void order(hb_schedule *s, hb_message message)
{
    hb_booking *c = &s->cases[message.index];
    c->rank = message.rank;
    c->threads = message.threads;
    book(s, c, 1);
    message.bytes = s->hosts[c->rank].bytes;
    hb_channel_send(c->rank ? &s->relay : &s->local, &message);
}

/* Waits for a message from any pool, and keeps the progress moving. */
static hb_status hear(hb_schedule *s, const char *stage, double done, hb_message *news,
                      hb_error *err)
{
    hb_channel *channels[] = {&s->local, &s->relay}, *channel = NULL;
    while (!channel) {
        hb_progress_report(stage ? s->progress : NULL, stage, done);
        channel = hb_channel_wait(channels, s->ranks > 1 ? 2 : 1, 200);
        HB_TRY(s->go_on(err));
    }
    if (!hb_channel_receive(channel, news))
        return hb_fail(err, HB_NOWHERE, "the process that %s has ended",
                       channel == &s->local ? "starts the cases" : "talks to the other ranks");
    if (news->kind != HB_NEWS_OPEN)
        book(s, &s->cases[news->index], -1);
    if (news->kind == HB_NEWS_FAILED) {
        g_autofree char *cause = g_strdup(news->error.cause);
        g_snprintf(news->error.cause, sizeof news->error.cause, "case %s: %s",
                   s->pool->sweep->cases[news->index].folder, cause);
    }
    return HB_OK;
}

hb_status hb_schedule_open(hb_schedule *s, hb_error *err)
{
    s->hosts = g_new0(hb_host, s->ranks);
    s->cases = g_new0(hb_booking, s->pool->sweep->count);
    HB_TRY(hb_channel_fork(&s->local, err));
    if (s->local.process == 0) {
        hb_pool_serve(s->pool, &s->local);
        _exit(0);
    }
    if (s->ranks > 1)
        HB_TRY(hb_ranks_connect(&s->relay, err));
    for (int heard = 0; heard < s->ranks; heard++) {
        hb_message news;
        HB_TRY(hear(s, NULL, 0, &news, err));
        if (!g_str_equal(news.text, s->pool->identity)) {
            hb_reject(err, HB_NOWHERE, "rank %d has other settings, input files or another hibis",
                      news.rank);
            return hb_hint(err, "start every rank with the same command, on a shared file system");
        }
        s->hosts[news.rank] = (hb_host){.threads = news.threads, .bytes = news.bytes};
    }
    return HB_OK;
}

void hb_schedule_clear(hb_schedule *s)
{
    hb_channel_close(&s->local);
    hb_channel_close(&s->relay);
    g_clear_pointer(&s->cases, g_free);
    g_clear_pointer(&s->hosts, g_free);
    g_clear_pointer(&s->unused, g_strfreev);
}

static void report_failure(hb_schedule *s, const hb_message *news)
{
    s->report(s->context, &news->error);
    s->cases[news->index].state = HB_CASE_FAILED;
    s->failures++;
}

static void accept_case(hb_schedule *s, const hb_message *news)
{
    hb_booking *c = &s->cases[news->index];
    c->state = HB_CASE_VALID;
    c->forecast = news->forecast;
    c->forecast.seconds += LEAST_SECONDS;
    g_auto(GStrv) own = g_strsplit(news->text, " ", -1);
    g_autoptr(GStrvBuilder) common = g_strv_builder_new();
    for (char **key = own; *key; key++)
        if (!s->unused || g_strv_contains((const char *const *)s->unused, *key))
            g_strv_builder_add(common, *key);
    g_strfreev(s->unused);
    s->unused = g_strv_builder_end(common);
}

/* Returns how many were handed out, and moves *next past them. */
static size_t hand_out_new(hb_schedule *s, size_t *next, size_t end)
{
    size_t count = 0;
    for (int rank = 0; rank < s->ranks; rank++)
        for (; s->hosts[rank].threads > 0 && *next < end; ++*next)
            if (s->cases[*next].state == HB_CASE_NEW) {
                order(s, (hb_message){rank, HB_ORDER_CHECK, *next, .threads = 1});
                count++;
            }
    return count;
}

/* Cases go out in order and all are heard, so the fault named does not depend on timing. */
hb_status hb_schedule_validate(hb_schedule *s, hb_error *err)
{
    const size_t count = s->pool->sweep->count;
    size_t next = 0, first_bad = count;
    for (size_t due = 0; (due += hand_out_new(s, &next, first_bad)) > 0; due--) {
        hb_message news;
        HB_TRY(hear(s, "checking", (double)(next - due) / count, &news, err));
        if (news.kind == HB_NEWS_VALID) {
            accept_case(s, &news);
        } else if (news.error.status != HB_BAD_INPUT) {
            report_failure(s, &news);
        } else if (news.index < first_bad) {
            first_bad = news.index;
            *err = news.error;
        }
    }
    return first_bad < count ? HB_BAD_INPUT : HB_OK;
}

static int longest_first(const void *a, const void *b)
{
    const double first = (*(hb_booking *const *)a)->forecast.seconds;
    const double second = (*(hb_booking *const *)b)->forecast.seconds;
    return (first < second) - (first > second);
}

/* The longest case that fits, or one nearly as long that this rank has prepared already. An idle
 * rank takes a case in any event. */
static hb_booking *choose(const hb_host *host, int rank, const GPtrArray *queue)
{
    hb_booking *longest = NULL;
    for (guint i = 0; host->threads > 0 && i < queue->len; i++) {
        hb_booking *c = queue->pdata[i];
        if (longest && c->forecast.seconds < 0.8 * longest->forecast.seconds)
            break;
        if (host->cases > 0 && c->forecast.bytes > host->bytes)
            continue;
        if (c->rank == rank)
            return c;
        longest = longest ? longest : c;
    }
    return longest;
}

/* The last cases share out the threads, each of which may need the memory over again. */
static void start(hb_schedule *s, int rank, const hb_booking *c, size_t waiting, const char *dir)
{
    const size_t rivals = (waiting + s->ranks - 1) / s->ranks;
    const size_t share = (s->hosts[rank].threads + rivals - 1) / rivals;
    const double spare = MIN((double)share, s->hosts[rank].bytes / c->forecast.bytes);
    hb_message message = {rank, HB_ORDER_START, c - s->cases, .threads = MAX(spare, 1)};
    g_autofree char *path = rank ? g_canonicalize_filename(dir, NULL) : g_strdup(dir);
    g_strlcpy(message.text, path, sizeof message.text);
    order(s, message);
}

/* A case to each rank in turn, until none can take another. Returns how many were started. */
static size_t hand_out_valid(hb_schedule *s, GPtrArray *queue, const char *dir)
{
    const size_t waiting = queue->len;
    for (size_t before = 0; before != queue->len;) {
        before = queue->len;
        for (int rank = 0; rank < s->ranks; rank++) {
            hb_booking *c = choose(&s->hosts[rank], rank, queue);
            if (c) {
                start(s, rank, c, queue->len, dir);
                g_ptr_array_remove(queue, c);
            }
        }
    }
    return waiting - queue->len;
}

hb_status hb_schedule_run(hb_schedule *s, const char *dir, hb_error *err)
{
    g_autoptr(GPtrArray) queue = g_ptr_array_new();
    double total = 0, done = 0;
    for (hb_booking *c = s->cases; c < s->cases + s->pool->sweep->count; c++)
        if (c->state == HB_CASE_VALID) {
            g_ptr_array_add(queue, c);
            total += c->forecast.seconds;
        }
    g_ptr_array_sort(queue, longest_first);
    g_autofree char *stage = g_strdup_printf("%u cases", queue->len);
    for (size_t due = 0; (due += hand_out_valid(s, queue, dir)) > 0; due--) {
        hb_message news;
        HB_TRY(hear(s, stage, done / total, &news, err));
        done += s->cases[news.index].forecast.seconds;
        s->cases[news.index].state = HB_CASE_DONE;
        if (news.kind == HB_NEWS_FAILED)
            report_failure(s, &news);
    }
    return HB_OK;
}
