/* From settings to the matrix that is examined: points.c and signal.c, then subject.c. */
#pragma once

#include "examine/examine.h"
#include "kernel/hermitian.h"
#include "setup/choices.h"

/* What is found on the way; examine.c makes facts of it. G is the Gram matrix, made symmetric. */
typedef struct {
    hb_result *result;
    const char *subject; /* The setting that is examined. */
    hb_frame points;
    double weight; /* The measure that each point stands for. */
    size_t centre; /* From 1. */
    bool is_complex, semidefinite;
    double least;                  /* Of G's eigenvalues. */
    size_t positive;               /* How many of them exceed the tolerance. */
    size_t modes_90, modes_99;     /* How many modes explain that percentage of the variance. */
    double sd, correlation_length; /* The root mean square; NaN if it never falls to 1/e. */
} hb_examination;

typedef struct {
    hb_setup setup; /* Its result is the examination's. */
    hb_examination *exam;
    hb_frame all;   /* The nodes or sites, before any thinning. */
    size_t *chosen; /* The row there of each point in exam->points. */
    double *signal; /* At the points, less the mean; or NULL. */
    hb_square gram;
    hb_repair repair;
} hb_subject;

/* Fills a subject of which only `exam` and a new setup are set, and what is known of
 * `exam` by then. The caller clears it, even after a failure. */
hb_status hb_subject_read(hb_subject *subject, hb_error *err);
void hb_subject_clear(hb_subject *subject);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(hb_subject, hb_subject_clear)

/* Reads data.file, if there is one, and finds how many coordinates the points will have. */
hb_status hb_subject_read_data(hb_subject *subject, size_t *dimension, hb_error *err);
/* Sets the points, their weight and their centre. A kernel can be evaluated `anywhere`;
 * one that holds a matrix has that many `nodes`, and any other prior has 0. */
hb_status hb_subject_place(hb_subject *subject, size_t dimension, bool anywhere, size_t nodes,
                           hb_error *err);

const hb_grid *hb_subject_grid(const hb_subject *subject); /* NULL at sites, or without a domain. */

/* Sets the signal, once the points are placed. */
hb_status hb_subject_signal(hb_subject *subject, hb_error *err);
/* Whether data.coordinates are places in the field. */
bool hb_subject_has_sites(const hb_subject *subject);

/* How far from point `centre` its `covariance` with the others first falls to 1/e of the product of
 * their sds; NaN if it never does. */
double hb_correlation_length(const hb_frame *points, size_t centre, const double *covariance,
                             const double *sd);
