/* The user's own code under mpirun. Rank 0 runs a chain on each of its threads, and thread t has
 * rank t call the code. So the code need not be thread-safe, and no result depends on the ranks. */
#pragma once

#include "map/code.h"
#include "sweep/channel.h"

typedef struct {
    hb_channel relay;
    hb_code local;
    GMutex lock;
    GQueue arrived; /* Of hb_message, for threads that have yet to take them. */
    bool lost;
} hb_remote_model;

/* On rank 0, once the relay is connected: puts the ranks in the place of the code's functions. */
void hb_remote_model_use(hb_remote_model *remote, hb_code *code);
/* Hangs up. It may be all zeros. */
void hb_remote_model_clear(hb_remote_model *remote);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(hb_remote_model, hb_remote_model_clear)

/* On the other ranks: answers until rank 0 hangs up. */
void hb_remote_model_serve(hb_remote_model *remote, const hb_code *code);
