/* Running under mpirun. hibis itself never loads MPI, which would slow every start and does not
 * bear forking: in a sweep each rank starts hibis-mpi, which carries its messages. */
#pragma once

#include "sweep/channel.h"

/* Without mpirun, this is rank 0 of 1. */
int hb_rank(void);
int hb_ranks(void);
int hb_ranks_here(void); /* On this machine. */
/* The cores that this rank may use, or its share of the job's if that is less. */
int hb_ranks_cores(void);

/* Whether hibis-mpi was built, and is beside the program. */
bool hb_ranks_can_talk(void);
/* Starts it. Once rank 0 closes its channel, the others find theirs closed. */
hb_status hb_ranks_connect(hb_channel *relay, hb_error *err);
