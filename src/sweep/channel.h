/* The processes of a sweep, and the messages that pass between them on local sockets. */
#pragma once

#include <limits.h>
#include <stdbool.h>
#include <sys/types.h>

#include "base/error.h"

/* What a case will take, on one thread. */
typedef struct {
    double seconds, bytes;
    char outline[200]; /* For `check`: cells between tabs. */
} hb_forecast;

typedef enum {
    /* To a pool. */
    HB_ORDER_CHECK, /* Prepare the case, which validates it. */
    HB_ORDER_START, /* Carry it out on `threads`, in the sweep's folder `text`. */
    /* From a pool. */
    HB_NEWS_OPEN,  /* The pool has `threads` and `bytes`; `text` identifies its sweep. */
    HB_NEWS_VALID, /* The case has a `forecast`; `text` lists its unused settings. */
    HB_NEWS_DONE,
    HB_NEWS_FAILED,
    /* Between rank 0 and one that runs the user's code: `index` of the `numbers`. */
    HB_NUMBERS,
} hb_message_kind;

typedef struct {
    int rank; /* To a relay, whom it is for; from a relay, who sent it. */
    hb_message_kind kind;
    size_t index; /* Of the case. */
    int threads;
    double bytes; /* What a valid case holds, or what is left for such cases once one starts. */
    hb_forecast forecast;
    union {
        char text[PATH_MAX];
        double numbers[PATH_MAX / sizeof(double)];
        hb_error error; /* Of HB_NEWS_FAILED. */
    };
} hb_message;

/* One end of a socket, and the process at the other. */
typedef struct {
    int socket;
    pid_t process;
    GQueue early; /* Messages that came while one was being sent. */
} hb_channel;

/* Leaves Ctrl-C to the process that this one works for, which speaks for both. */
void hb_become_worker(void);
enum { HB_EXIT_NO_MEMORY = 3 }; /* How a child says so. */

/* Forks, and returns in both processes with their own end; channel->process is 0 in the child, a
 * worker that does not outlive its parent. OpenMP hangs in a child once the parent has used its
 * threads. */
hb_status hb_channel_fork(hb_channel *channel, hb_error *err);
/* If the other end has gone, the message is lost; receiving tells. */
void hb_channel_send(hb_channel *channel, const hb_message *message);
/* Waits for a message; false if the other end has gone. */
bool hb_channel_receive(hb_channel *channel, hb_message *message);
/* The first of the channels on which hb_channel_receive would not wait, or NULL after a signal or
 * so many milliseconds. */
hb_channel *hb_channel_wait(hb_channel *const *channels, size_t count, int milliseconds);
/* Hangs up, waits for the child to end, and returns its status as waitpid does. Does nothing to a
 * channel that is all zeros, as it is afterwards. */
int hb_channel_close(hb_channel *channel);
