/* Random designs among the candidates. The kernel L is the law's covariance of the candidates'
 * noiseless observations, given the data; its scale, the noise and the nodes play no part. For
 * another L, pass a law made from that kernel.
 *
 *   kind            size     the probability of a set X is proportional to
 *   uniform subset  exact    1
 *   L-ensemble      mean     det (c L)_X, with the c that gives the mean
 *   k-DPP           exact    det L_X
 *   projection DPP  exact    det (Q Q^T)_X, Q being L's leading eigenvectors; if the last of them
 *                            ties with the next, the choice between the two is arbitrary
 *   permanental     mean     per (c L)_X / (product of the counts' factorials); points may repeat
 *
 * The determinantal kinds take flat directions as the limit of an ever wider prior, so each sample
 * measures every open direction that the candidates can. The permanental process drops them, since
 * in that limit it would see nothing else. points/spectrum.h gives the cost of preparing. */
#pragma once

#include "base/random.h"
#include "points/spectrum.h"

enum { HB_MAX_PERMANENTAL_MEAN = 1000000 };

typedef enum {
    HB_UNIFORM_SUBSET,
    HB_L_ENSEMBLE,
    HB_K_DPP,
    HB_PROJECTION_DPP,
    HB_PERMANENTAL
} hb_process_kind;

typedef struct {
    hb_process_kind kind;
    size_t candidates;
    double size;
    double *expected; /* Each candidate's exact mean count: without repeats, its chance. */
    double scale;     /* c, or 0 where there is none. */

    hb_spectrum spectrum;
    double *shares;  /* Each eigenvector's mean number of points. */
    double *chances; /* k-DPP: of taking eigenvector m with j + 1 still to take, at m k + j. */
} hb_process;

/* Prepares a process, which keeps no pointer to the law. Refuses at `place`, saying what is
 * possible, a size that is not whole where it is exact, or that the candidates, the rank of L or
 * the open directions rule out; also an indefinite L, and one too large for the memory. */
hb_status hb_process_new(const hb_conditional *law, hb_process_kind kind, double size,
                         hb_place place, hb_process **result, hb_error *err);
void hb_process_free(hb_process *process); /* Accepts NULL. */
G_DEFINE_AUTOPTR_CLEANUP_FUNC(hb_process, hb_process_free)

/* A new array of candidates (size_t, from 0), ascending, each as often as its count; a random size
 * may be 0. Thread-safe. Give sample d the stream (seed, HB_STREAM_DESIGN, d). */
GArray *hb_process_draw(const hb_process *process, hb_rng *rng);

/* A new array with each candidate's rank, from 1 for the least expected count, which under the
 * permanental process is the most isolated. Ties (HB_TIE) go in the candidates' order. */
size_t *hb_process_ranking(const hb_process *process);
